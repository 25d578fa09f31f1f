"""The commands for tables."""

import io
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnsim.analysis import answering, modelling, summary
from nnsim.analysis.importance import importance
from nnsim.analysis.scores import Scores
from nnsim.cli.report import Command, Report, add_options, aligned, assignments, given, progress
from nnsim.data import cleaning, table_edits
from nnsim.data.payoffs import Payoffs
from nnsim.data.study import Shares, Study
from nnsim.data.table import Kind, Table
from nnsim.data.treatments import LEAVE_OUT, Treatment
from nnsim.errors import counted
from nnsim.formats import registry
from nnsim.formats.files import FileError, blaming, kind_of
from nnsim.formats.table_layout import TableOptions
from nnsim.formats.table_reader import load_table
from nnsim.formats.table_writer import check_table_destination, save_table, write_rows
from nnsim.training.project import Project

_MOST_CROSS_VALIDATED = 3000  # rows; a larger table's test set says enough
_MOST_CLASSES_SHOWN = 12


def declare_reading(parser: ArgumentParser) -> None:
    add_options(parser, TableOptions)
    parser.add_argument("--kind", action="append", default=[], metavar="COLUMN=KIND", help="number, date or text")
    parser.add_argument(
        "--payoffs", type=Path, metavar="TABLE", help="a row per action, doing nothing first, and a column per class"
    )


def read(path: Path, arguments: Namespace, needed: Mapping[str, Kind] | None = None) -> Table:
    kinds: Any = assignments(arguments.kind, "--kind zip=text")
    with progress(f"Reading {path.name}") as report:
        return load_table(path, kinds, needed, report, **given(arguments, TableOptions))


def _payoffs(arguments: Namespace, classes: tuple[str, ...]) -> Payoffs | None:
    if arguments.payoffs is None:
        return None
    with blaming(arguments.payoffs):
        return Payoffs.from_table(load_table(arguments.payoffs, header="yes")).ordered(classes)


def describe(table: Table) -> Report:
    columns = [{"name": each.name, "kind": each.kind, "gaps": int(each.gaps.sum())} for each in table.columns]
    lines = aligned(
        [
            (each["name"], each["kind"], counted(int(c.gaps.sum()), "gap") * bool(each["gaps"]))
            for each, c in zip(columns, table.columns, strict=True)
        ]
    )
    return Report(
        "\n".join([f"Table {table.name}: {counted(len(table), 'row')}", *lines]),
        {"name": table.name, "rows": len(table), "columns": columns},
    )


def _declare_fit(parser: ArgumentParser) -> None:
    parser.add_argument("tables", type=Path, nargs="+", metavar="TABLE", help="further tables are appended")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="its title, or its number from 1")
    parser.add_argument("-o", "--output", type=Path, help="where to save the model: .nnsim")
    parser.add_argument("--no-rows", action="store_true", help="save the model without the table and its patterns")
    parser.add_argument(
        "--folds", type=int, help=f"cross-validate; default 5 up to {_MOST_CROSS_VALIDATED:,} rows, else 0"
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


def _study(arguments: Namespace) -> Study:
    table, *more = (read(path, arguments) for path in arguments.tables)
    for other in more:
        table = table_edits.append(table, other)
    for path, key in arguments.join:
        table = table_edits.join(table, load_table(path), str(key))
    for condition in arguments.where:
        table = table_edits.where(table, condition)
    study = Study.of(table, arguments.target)
    study = replace(study, shares=Shares.of(study.shares.values() | given(arguments, Shares)))
    for name in Treatment.parameters():
        for column, value in assignments(getattr(arguments, name), "--coding debt=thermometer").items():
            study = study.treating(column, **{name: value})
    return study


def _recipe_lines(study: Study) -> Iterator[str]:
    units = {coder.name: counted(len(coder.unit_names), "unit") for coder in study.recipe.inputs}
    rows = []
    for name, (treatment, reason) in study.treatments.items():
        gaps = int(study.table.column(name).gaps.sum()) * (treatment.coding != LEAVE_OUT)
        rows.append(
            (
                name,
                treatment.coding,
                units.get(name, ""),
                reason + (f" {counted(gaps, 'gap')}: {treatment.gaps}." if gaps else ""),
            )
        )
    yield from aligned(rows)
    for noun, marked in cleaning.suspects(study).items():
        if marked.any() and noun != cleaning.GAPS:
            yield f"  {noun}: {counted(int(marked.sum()), 'row')}, kept."


def _result_lines(scores: Scores, payoffs: Payoffs | None) -> Iterator[str]:
    yield f"\nResults of {scores.name}, {counted(len(scores), 'row')}"
    yield "  " + ", ".join(f"{name} {text}" for name, text in summary.headline(scores).items())
    yield from (f"  {caveat}" for caveat in summary.caveats(scores))
    if 0 < len(scores.classes) <= _MOST_CLASSES_SHOWN:
        rows = [(name, *counts) for name, counts in zip(scores.classes, scores.confusion.tolist(), strict=True)]
        yield from aligned([("true \\ answer", *scores.answer_names), *rows], right=True)
    if payoffs:
        money = scores.money(payoffs)
        yield (
            f"  Income {summary.amount(money.income)}, "
            f"a lift of {summary.amount(money.lift)} over '{payoffs.actions[0]}'; perfect: "
            f"{summary.amount(money.perfect)}"
        )
        yield "  Decisions: " + ", ".join(f"{count:,} × {action}" for action, count in money.decisions.items())


def fit(arguments: Namespace) -> Report:
    """Make a model of one column of a table from the others, and report how good it is."""
    if arguments.output and kind_of(arguments.output) not in (".nnsim", ".onnx", ".c"):
        raise FileError(
            arguments.output, None, "Only a .nnsim file holds a model with its recipe. Use that, .onnx or .c."
        )
    if arguments.output:
        registry.check_destination(arguments.output)
    with blaming(arguments.tables[0]):
        study = _study(arguments)
        payoffs = _payoffs(arguments, study.recipe.classes)
        with progress("Fitting") as report:
            project = modelling.fit(Project(study=study, payoffs=payoffs), report)
        results = {"results": answering.assess(project)}
        if (
            folds := 5 * (10 <= len(study.usable_rows) <= _MOST_CROSS_VALIDATED)
            if arguments.folds is None
            else arguments.folds
        ):
            with progress("Cross-validating") as report:
                results["cross_validation"] = modelling.cross_validate_fit(study, folds, report)
    if arguments.output:
        registry.save_project(replace(project, sets=(), study=None) if arguments.no_rows else project, arguments.output)
    shares, network = importance(project), project.network
    sizes = dict(zip(("training", "validation", "test"), map(len, study.parts), strict=True))
    sizes["dropped for gaps"] = len(study.table) - len(study.usable_rows)
    lines = [
        f"Table {study.table.name}: {counted(len(study.table), 'row')} "
        f"({', '.join(f'{n:,} {use}' for use, n in sizes.items() if n)})",
        *_recipe_lines(study),
        f"Network: {counted(network.n_inputs, 'input')}, {counted(network.n_units, 'unit')}, "
        f"{counted(network.n_links, 'link')}",
        *(line for scores in results.values() for line in _result_lines(scores, payoffs)),
        "\nImportance: " + ", ".join(f"{name} {share:.0%}" for name, share in list(shares.items())[:8]),
        f"Saved {arguments.output}." if arguments.output else "Not saved: name a file with -o.",
    ]
    facts = {
        "target": study.target,
        "rows": sizes,
        "columns": {name: each.values() | {"reason": reason} for name, (each, reason) in study.treatments.items()},
        "inputs": study.recipe.input_names,
        **{key: summary.facts(scores, payoffs) for key, scores in results.items()},
        "importance": shares,
    }
    return Report("\n".join(lines), facts)


def predict(project: Project, arguments: Namespace) -> Report:
    recipe = project.recipe
    assert recipe
    if arguments.output:
        check_table_destination(arguments.output)
    project = replace(project, payoffs=_payoffs(arguments, recipe.classes) or project.payoffs)
    with blaming(arguments.data):
        scored = answering.score(project, read(arguments.data, arguments, recipe.kinds))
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


COMMANDS = {"fit": Command(_declare_fit, fit)}
