"""A model as one HTML page for those who decide on it. It holds no row."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np

from nnsim.autofit.baselines import baselines
from nnsim.errors import NnsimError, Report, counted
from nnsim.evaluation import summary
from nnsim.evaluation.effects import effects
from nnsim.evaluation.importance import importance
from nnsim.evaluation.prediction import assess
from nnsim.evaluation.scores import Scores
from nnsim.formats.files import FileError, PathLike, kind_of, writing
from nnsim.project.assessment import Estimates
from nnsim.project.project import Project
from nnsim.tables.recipe import Coder, Recipe
from nnsim.views.effects import effect_figure
from nnsim.views.figure import Dots, Figure, Line, Mark
from nnsim.views.html import html_page, html_table, svg

_MOST_EFFECTS, _MOST_CLASSES = 8, 12
_MEANINGS = {
    "Accuracy": "the share of right answers",
    "Majority baseline": "that of always answering the commonest class",
    "AUC": "the chance that a case of a class is ranked above another case, where 0.5 is guessing",
    "RMS error": "the typical error",
    "Mean as baseline": "that of always answering the mean",
    "R²": "the share of the variation that is explained",
}


def check_report_destination(path: Path) -> None:
    if kind_of(path) != ".html":
        raise FileError(path, None, "A report is saved as .html. Use that extension.")


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


def figures_table(results: dict[str, Estimates]) -> str:
    """A row for each model, with its figures and their intervals."""
    spelled = {name: summary.spelled_estimates(each) for name, each in results.items()}
    rows = [[name, *(f"{a} ({b})" if b else a for a, b in each.values())] for name, each in spelled.items()]
    return html_table(["", *next(iter(spelled.values()))], rows)


def _verdict(project: Project, scores: Scores) -> str:
    figures = scores.figures
    if scores.classes:
        accuracy, baseline = (summary.share(figures[key]) for key in ("accuracy", "baseline"))
        return (
            f"The model is right in {accuracy} of the cases. Always giving the commonest answer is right in {baseline}."
        )
    unit = (
        next((each.unit for each in project.recipe.targets if each.name == scores.target), "") if project.recipe else ""
    )
    error, baseline = (f"{summary.amount(figures[key])} {unit}".strip() for key in ("rmse", "baseline"))
    return f"The model is typically off by {error}. Always giving the mean is off by {baseline}."


def _quality(project: Project, scores: Scores, report: Report) -> Iterator[str]:
    results, study = {"This model": scores.estimates}, project.study
    is_comparable = study and scores.assessment and scores.target in study.targets
    results |= baselines(study.only(scores.target), report) if study and is_comparable else {}
    yield f"<h2>How well it predicts {escape(scores.target)}</h2>"
    yield f"<p><strong>{escape(_verdict(project, scores))}</strong></p>"
    yield _paragraphs(f"Judged on {counted(len(scores), 'row')}: {scores.name}.", *summary.caveats(scores))
    yield figures_table(results)
    meanings = "; ".join(f"{title} is {_MEANINGS[title]}" for title in summary.spelled_estimates(scores.estimates))
    others = "The others are scikit-learn's at their usual settings, on the same rows."
    if len(results) == 1:
        others = "A comparison with other models needs the rows. Make the report while fitting."
    yield f"<p class=help>In brackets are 95% intervals. {escape(meanings)}. {others}</p>"
    if 0 < len(scores.classes) <= _MOST_CLASSES:
        rows = [
            [name, f"{scores.counts[k]:,}", *map(summary.share, scores.precision_and_recall(k))]
            for k, name in enumerate(scores.classes)
        ]
        yield html_table(["Class", "Cases", "Right when answered (precision)", "Found (recall)"], rows)
    if scores.classes:
        x, y = (100 * each for each in scores.calibration(scores.focus))
        titles = f"Chance given to '{scores.classes[scores.focus][:20]}', in %", "How often it was so, in %"
        marks: list[Mark] = [Line(np.array([0, 100]), np.array([0, 100]), "faint", is_dashed=True), Dots(x, y)]
        yield svg(
            Figure(
                marks,
                (-2, 102),
                (-2, 102),
                titles,
                "Only where the dots lie near the diagonal can the chances be taken at their word.",
            )
        )


def _money(project: Project, scores: Scores) -> Iterator[str]:
    if not (project.payoffs and project.payoffs.covers(scores.classes)):
        return
    money = scores.money(project.payoffs)
    rows = [["Following the model", summary.amount(money.income)]]
    rows += [[f"'{action}' for everyone", summary.amount(income)] for action, income in money.always.items()]
    rows += [
        ["With perfect knowledge", summary.amount(money.perfect)],
        *map(list, summary.lifts(money, project.payoffs).items()),
    ]
    yield "<h2>What it earns</h2>" + html_table([f"On these {counted(len(scores), 'row')}", "Income"], rows)
    yield _paragraphs(
        "Decisions: " + ", ".join(f"{count:,} × {action}" for action, count in money.decisions.items()) + "."
    )


def _effects(project: Project, recipe: Recipe, target: Coder, scores: Scores) -> Iterator[str]:
    shares = scores.assessment.importance if scores.assessment else importance(project)
    found, coders = effects(project, target.name), {each.name: each for each in recipe.inputs}
    main = list(shares)[:_MOST_EFFECTS]
    shown = [title for name in main for title, each in found.items() if each.column == name]
    yield "<h2>What drives it</h2>" + _paragraphs(
        "Each plot shows the mean answer if all cases had that value. The grey bars show how common the values are. "
        "These are the model's patterns, and need not be causes."
    )
    yield html_table(["Column", "Share of the importance"], [[name, summary.share(shares[name])] for name in main])
    for name in shown:
        figure = effect_figure(
            found[name],
            coders[found[name].column],
            target,
            scores.focus if scores.classes else 0,
            [found[a] for a in shown],
        )
        yield svg(figure, name)


def _data(project: Project, recipe: Recipe) -> Iterator[str]:
    yield "<h2>The data</h2>"
    if study := project.study:
        yield _paragraphs(
            f"The model has learned from {len(study.usable_rows):,} of the table's {counted(len(study.table), 'row')}."
        )
        unused = [name for name in study.table.names if name not in recipe.kinds and name not in study.targets]
        yield _paragraphs(f"Left out: {', '.join(unused)}." if unused else "")
    rows = []
    for each in recipe.inputs:
        content = (
            counted(len(each.values), "category") + (" and rarer ones" if each.pools else "")
            if each.values
            else "dates"
        )
        if each.is_scaled and each.kind == "number":
            content = f"{summary.amount(each.low)} to {summary.amount(each.high)} {each.unit}"
        rows.append([each.name, content, summary.share(each.gap_share) if each.gap_share else ""])
    yield html_table(["Column", "Values", "Gaps"], rows)


def save_report(model: Project, path: PathLike, report: Report = lambda _: None) -> None:
    """Save a `model`'s report at `path`, as one HTML file without any row. `report` hears the progress.

    A model that has its rows is compared with a linear model and with gradient boosting.
    """
    check_report_destination(Path(path))
    if (recipe := model.recipe) is None:
        raise NnsimError("Only a model of a table has a report. Fit one first.")
    parts = list[str]()
    for target in recipe.targets:
        scores = assess(model, target=target.name)
        parts += [*_quality(model, scores, report), *_money(model, scores), *_effects(model, recipe, target, scores)]
    title = f"A model of {' and '.join(each.name for each in recipe.targets)}"
    page = html_page(
        f"{title}, from {model.network.name}" if model.network.name else title, [*parts, *_data(model, recipe)]
    )
    with writing(Path(path)) as file:
        file.write(page)
