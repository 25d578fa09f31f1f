"""Answers for the rows of a new table."""

from dataclasses import replace

from nnsim.errors import NnsimError, Report
from nnsim.evaluation.prediction import Predictor, answers_for
from nnsim.evaluation.reasons import explanations, reason_columns
from nnsim.project.project import Project
from nnsim.tables.table import Dialect, Table


def score(project: Project, table: Table, reasons: int = 0, report: Report = lambda _: None) -> Table:
    """Every row with its answers, so many `reasons`, and the columns in which it lies outside what the model knows."""
    if reasons < 0:
        raise NnsimError(f"There cannot be {reasons} reasons. Ask for 0 or more.")
    recipe = project.recipe
    inputs = recipe.aligned(table) if recipe else table
    for coder in recipe.inputs if recipe else ():
        coder.check_present(inputs.column(coder.name))
    answers = [column for columns in answers_for(project, inputs) for column in columns]
    assert recipe
    for place, target in enumerate(recipe.targets if reasons and len(table) else ()):
        found = explanations(Predictor.of(project, place=place), inputs, report)
        answers += reason_columns(found, reasons, f"_{target.name}" if recipe.more_targets else "")
    # A number goes back with its unit, and a file with semicolons as such.
    own = tuple(each.written if each.written is not None and each.kind == "number" else each for each in table.columns)
    dialect = table.read_as if table.read_as.separator == ";" else Dialect()
    return replace(table, columns=own, dialect=dialect).beside([*answers, recipe.outside(inputs)])
