"""The commands for tables."""

import io
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnsim.autofit import modelling
from nnsim.cli.outputs import interrupted, save_work, saved, stop_requests
from nnsim.cli.report import Command, Report, add_options, aligned, assignments, given
from nnsim.core.progress import progress
from nnsim.errors import NnsimError, counted
from nnsim.evaluation import prediction, summary
from nnsim.evaluation.effects import effects
from nnsim.evaluation.importance import importance
from nnsim.evaluation.reasons import explanations
from nnsim.evaluation.scores import Scores
from nnsim.evaluation.scoring import score
from nnsim.formats import registry
from nnsim.formats.files import FileError, blaming, kind_of
from nnsim.formats.model_report import check_report_destination, save_report
from nnsim.formats.tables.options import TableOptions
from nnsim.formats.tables.reader import load_table
from nnsim.formats.tables.writer import check_table_destination, save_table, write_rows
from nnsim.project.assessment import Effect
from nnsim.project.project import Project
from nnsim.tables import cleaning, table_edits
from nnsim.tables.payoffs import Payoffs, payoffs_for
from nnsim.tables.recipe import Recipe
from nnsim.tables.study import Shares, Study
from nnsim.tables.table import Kind, Table, spelled_values
from nnsim.tables.treatments import LEAVE_OUT, Treatment

_MOST_CLASSES_SHOWN = 12


def declare_reading(parser: ArgumentParser) -> None:
    add_options(parser, TableOptions)
    parser.add_argument("--kind", action="append", default=[], metavar="COLUMN=KIND", help="number, date or text")


def declare_payoffs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--payoffs", type=Path, metavar="TABLE", help="a row per action, doing nothing first, and a column per class"
    )


def read(path: Path, arguments: Namespace, needed: Mapping[str, Kind] | None = None) -> Table:
    kinds: Any = assignments(arguments.kind, "--kind zip=text")
    with progress(f"Reading {path.name}") as report:
        return load_table(path, kinds, needed, report, **given(arguments, TableOptions))


def _payoffs(arguments: Namespace, recipe: Recipe) -> Payoffs | None:
    if arguments.payoffs is None:
        return None
    with blaming(arguments.payoffs):
        return payoffs_for(Payoffs.from_table(load_table(arguments.payoffs, header="yes")), recipe)


def _title(table: Table) -> str:
    """The encoding is named if it was a guess that may be wrong."""
    encoding = table.read_as.encoding
    doubt = f", read as {encoding}; if letters look wrong, set --encoding" if encoding[:3] not in ("", "utf") else ""
    return f"Table {table.name}: {counted(len(table), 'row')}{doubt}"


def describe(table: Table) -> Report:
    columns, rows = [], []
    for each in table.columns:
        gaps = int(each.gaps.sum())
        columns.append({"name": each.name, "kind": each.kind, "unit": each.unit, "gaps": gaps})
        example = each.cells(np.flatnonzero(~each.gaps)[:1])
        rows.append((each.name, each.kind, each.unit, counted(gaps, "gap") if gaps else "", "".join(example)[:40]))
    facts = {"name": table.name, "rows": len(table), "columns": columns, "encoding": table.read_as.encoding}
    return Report("\n".join([_title(table), *aligned(rows)]), facts)


def _declare_fit(parser: ArgumentParser) -> None:
    parser.add_argument("tables", type=Path, nargs="+", metavar="TABLE", help="further tables are appended")
    parser.add_argument(
        "--target",
        required=True,
        action="append",
        metavar="COLUMN",
        help="its title, or its number from 1; may be repeated",
    )
    parser.add_argument("-o", "--output", type=Path, help="where to save the model: .nnsim")
    parser.add_argument("--report", type=Path, help="where to save a report of the model: .html")
    parser.add_argument(
        "--rows", action=BooleanOptionalAction, default=False, help="save the whole table with the model"
    )
    parser.add_argument(
        "--join", nargs=2, type=Path, action="append", default=[], metavar=("TABLE", "KEY"), help="add its columns"
    )
    parser.add_argument(
        "--where", action="append", default=[], metavar="CONDITION", help="keep the rows with, say, 'age >= 18'"
    )
    for name, declared in Treatment.parameters().items():
        text = f"{declared.help} {declared.range.capitalize()}."
        parser.add_argument(
            f"--{name.replace('_', '-')}", action="append", default=[], metavar="COLUMN=VALUE", help=text
        )
    add_options(parser, Shares)
    declare_reading(parser)
    declare_payoffs(parser)


def _study(arguments: Namespace) -> Study:
    table, *more = (read(path, arguments) for path in arguments.tables)
    for other in more:
        table = table_edits.append(table, other)
    for path, key in arguments.join:
        table = table_edits.join(table, load_table(path), str(key))
    for condition in arguments.where:
        table = table_edits.where(table, condition)
    study = Study.of(table, arguments.target, **given(arguments, Shares))
    for name in Treatment.parameters():
        for column, value in assignments(getattr(arguments, name), "--coding debt=thermometer").items():
            study = study.treating(column, **{name: value})
    return study


def _recipe_lines(study: Study) -> Iterator[str]:
    units = {coder.name: counted(len(coder.unit_names), "unit") for coder in study.recipe.inputs}
    rows = []
    for name, (treatment, reason) in study.treatments.items():
        if treatment.coding != LEAVE_OUT and (gaps := int(study.cases.column(name).gaps.sum())):
            reason += f" {counted(gaps, 'gap')}: {treatment.gaps}."
        rows.append((name, treatment.coding, units.get(name, ""), reason))
    yield from aligned(rows)
    for noun, marked in cleaning.suspects(study).items():
        if marked.any() and noun != cleaning.GAPS:
            yield f"  {noun}: {counted(int(marked.sum()), 'row')}, kept."


def _result_lines(scores: Scores, payoffs: Payoffs | None) -> Iterator[str]:
    yield f"\nResults for '{scores.target}' on {scores.name}, {counted(len(scores), 'row')}, with 95% intervals"
    yield f"  {summary.in_a_line(scores.estimates)}"
    yield from (f"  {caveat}" for caveat in summary.caveats(scores))
    if 0 < len(scores.classes) <= _MOST_CLASSES_SHOWN:
        rows = [
            (name, *scores.confusion[k].tolist(), *map(summary.share, scores.precision_and_recall(k)))
            for k, name in enumerate(scores.classes)
        ]
        yield from aligned([("true \\ answer", *scores.answer_names, "precision", "recall"), *rows], right=True)
    if payoffs and payoffs.covers(scores.classes):
        money = scores.money(payoffs)
        yield f"  Income {summary.amount(money.income)}; with perfect knowledge {summary.amount(money.perfect)}"
        yield from (f"  {title}: {text}" for title, text in summary.lifts(money, payoffs).items())
        yield "  Decisions: " + ", ".join(f"{count:,} × {action}" for action, count in money.decisions.items())
    if scores.assessment:
        shares = list(scores.assessment.importance.items())[:8]
        yield "  Importance: " + ", ".join(f"{name} {share:.0%}" for name, share in shares)


def results_of(project: Project) -> Report:
    """The results of a model, for each of its targets."""
    targets = project.recipe.targets if project.recipe else ()
    results = [prediction.assess(project, target=each.name) for each in targets]
    lines = [line for scores in results for line in _result_lines(scores, project.payoffs)]
    facts = {scores.target: summary.facts(scores, project.payoffs) for scores in results}
    return Report(
        "\n".join(lines), {"results": next(iter(facts.values())), "targets": facts, "importance": importance(project)}
    )


def fit(arguments: Namespace) -> Report:
    """Make a model of some columns of a table from the others, and report how good it is."""
    if arguments.output and kind_of(arguments.output) not in (".nnsim", ".onnx", ".c"):
        raise FileError(
            arguments.output, None, "Only a .nnsim file holds a model with its recipe. Use that, .onnx or .c."
        )
    if arguments.output:
        registry.check_destination(arguments.output)
    if arguments.report:
        check_report_destination(arguments.report)
    study = _study(arguments)
    with blaming(arguments.tables[0]):
        recipe = study.recipe
    project = Project(study=study, payoffs=_payoffs(arguments, recipe), saves_rows=arguments.rows)
    with progress("Fitting") as show, stop_requests() as stop:
        project = modelling.fit(project, show, stop.is_set)
    if stop.is_set():
        raise interrupted(project, arguments.output, "before the model was as good as it could be")
    if arguments.output:
        save_work(project, arguments.output, arguments)
    if arguments.report:
        with progress("Reporting") as show:
            save_report(project, arguments.report, show)
    network, results = project.network, results_of(project)
    sizes = {"training": len(study.usable_rows), "dropped for gaps": len(study.table) - len(study.usable_rows)}
    lines = [
        _title(study.table),
        *_recipe_lines(study),
        results.text,
        f"\nThe model has learned from all {counted(sizes['training'], 'usable row')}: "
        f"{counted(network.n_inputs, 'input')}, {counted(network.n_units, 'unit')}, "
        f"{counted(network.n_links, 'link')}.",
        saved(project, arguments.output),
    ]
    if arguments.output and not arguments.rows:
        lines[-1] += " It holds no rows."
    lines += [f"The report is in {arguments.report}."] if arguments.report else []
    facts = {
        "target": study.target,
        "rows": sizes,
        "columns": {name: each.values() | {"reason": reason} for name, (each, reason) in study.treatments.items()},
        "inputs": recipe.input_names,
    }
    return Report("\n".join(lines), facts | results.facts)


def predict(project: Project, arguments: Namespace) -> Report:
    recipe = project.recipe
    assert recipe
    if arguments.output:
        check_table_destination(arguments.output)
    project = replace(project, payoffs=_payoffs(arguments, recipe) or project.payoffs)
    with blaming(arguments.network):
        prediction.Predictor.of(project)
    with blaming(arguments.data):
        table = read(arguments.data, arguments, recipe.kinds)
        with progress("Scoring") as report:
            scored = score(project, table, arguments.reasons, report)
    if arguments.output:
        with progress("Saving") as report:
            save_table(scored, arguments.output, report)
        return Report(
            f"Saved {counted(len(scored), 'row')} in {arguments.output}.",
            {"rows": len(scored), "columns": scored.names},
        )
    write_rows(scored, text := io.StringIO())
    return Report(
        text.getvalue().rstrip("\n"),
        {
            "rows": len(scored),
            "columns": scored.names,
            "table": {name: scored[name].tolist() for name in scored.names} if arguments.json else None,
        },
    )


def _declare_explain(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help=".nnsim")
    parser.add_argument("table", type=Path, nargs="?", help="default: say what each column does")
    parser.add_argument("--row", type=int, default=1, help="of the table, counted from 1 (default 1)")
    parser.add_argument("--target", metavar="COLUMN", help="one of several")
    parser.add_argument("--report", type=Path, help="where to save a report of the model: .html")
    declare_reading(parser)


def _effect_lines(project: Project, target: str | None, found: dict[str, Effect]) -> Iterator[str]:
    assert project.recipe
    scores = prediction.assess(project, target=target)
    focus, spelled = (scores.focus, summary.share) if scores.classes else (0, summary.amount)
    subject = f"chance of '{scores.classes[focus]}'" if scores.classes else scores.target
    yield f"The mean {subject} if all rows had each value. The bars show how common the values are."
    for name, effect in found.items():
        is_date = project.recipe.kinds[effect.column] == "date"
        values = (
            spelled_values(np.round(effect.values), "date") if is_date else list(map(summary.amount, effect.values))
        )
        bars = ("▪" * round(20 * share / (max(effect.shares) or 1)) for share in effect.shares)
        yield f"\n{name}"
        yield from aligned(
            list(zip(effect.names or values, (spelled(each[focus]) for each in effect.answers), bars, strict=True))
        )


def explain(arguments: Namespace) -> Report:
    """Say why a model gives its answer for a row, or what each column does."""
    with blaming(arguments.model):
        project = registry.load_project(arguments.model)
        if project.recipe is None:
            raise NnsimError("This is no model of a table. Make one with nnsim fit.")
        predictor = prediction.Predictor.of(project, place=prediction.place_of_target(project, arguments.target))
    if arguments.report:
        with progress("Reporting") as show:
            save_report(project, arguments.report, show)
        if arguments.table is None:
            return Report(f"The report is in {arguments.report}.", {})
    if arguments.table is None:
        found = effects(project, arguments.target)
        return Report(
            "\n".join(_effect_lines(project, arguments.target, found)),
            {"effects": {name: each._asdict() for name, each in found.items()}},
        )
    with blaming(arguments.table):
        table = read(arguments.table, arguments, project.recipe.kinds)
        if not 1 <= arguments.row <= len(table):
            raise NnsimError(f"There is no row {arguments.row}. Choose one from 1 to {len(table):,}.")
        (why,) = explanations(predictor, table.take(np.array([arguments.row - 1])))
    return Report(repr(why), vars(why) | {"reasons": [each._asdict() for each in why.reasons]})


COMMANDS = {"fit": Command(_declare_fit, fit), "explain": Command(_declare_explain, explain)}
