"""What each column does: the mean answer if all rows had one value in it, which is called partial dependence."""

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.errors import NnsimError, Report
from nnsim.evaluation.prediction import Predictor, place_of_target
from nnsim.patterns.patterns import Patterns
from nnsim.project.assessment import Effect
from nnsim.project.project import Project
from nnsim.tables.recipe import Coder
from nnsim.tables.table import Column

_ROWS, _POINTS, _MOST_COLUMNS = 100, 20, 30
_WEEK, _A_MONDAY = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"), 4  # in days since 1970


def _histogram(coder: Coder, column: Column) -> tuple[Column, Array]:
    """Values to try, and the share of the rows at or around each."""
    if not coder.is_scaled:
        places = coder.places(column)
        counts = np.bincount(places[places >= 0], minlength=len(coder.values))[: len(coder.values)]
        common = np.sort(np.argsort(-counts, kind="stable")[:_POINTS])
        return Column.of_text(coder.name, [coder.values[k] for k in common]), counts[common] / len(column)
    values = coder.read(column).values
    values = values[~np.isnan(values)] if not np.isnan(values).all() else np.array([coder.low])
    low, high = np.quantile(values, [0.01, 0.99])
    points = np.linspace(*((low, high) if low < high else (values.min(), values.max())), _POINTS)
    if not np.any(values % 1):
        points = points.round()
    points = np.unique(points)
    nearest = ((points[1:] + points[:-1]) / 2).searchsorted(values)
    return Column(coder.name, coder.kind, points), np.bincount(nearest, minlength=len(points)) / len(column)


def effects(project: Project, target: str | None = None, report: Report = lambda _: None) -> dict[str, Effect]:
    """For each column of a `project`'s model, how the mean answer for the `target` follows it.

    Of a wide table these are the 30 columns that matter most. `report` hears the progress.
    """
    predictor = Predictor.of(project, place=place_of_target(project, target))
    recipe, own = predictor.recipe, predictor.target
    if recipe is None or own is None:
        raise NnsimError("This network has no recipe for a table's columns. Fit one to a table first.")
    kept = next((each for each in project.current_assessments if each.target == own.name), None)
    if kept and kept.effects:
        return kept.effects
    if project.study is None:
        raise NnsimError("This model has neither its rows nor their effects. Make one with nnsim.fit.")
    table, found = project.study.cases.take(project.study.usable_rows), dict[str, Effect]()
    inputs = recipe.encode(table.take(np.random.default_rng(0).permutation(len(table))[:_ROWS]))
    importance = kept.importance if kept else {}
    columns = sorted(zip(recipe.inputs, recipe.spans, strict=True), key=lambda pair: -importance.get(pair[0].name, 0))

    def means(places: Array, units: Array, is_set: Array) -> tuple[tuple[float, ...], ...]:
        varied = np.tile(inputs, (len(units), 1, 1))
        varied[:, :, places[is_set]] = units[:, None, is_set]
        answers = predictor.answers(predictor.outputs(Patterns(freeze(varied.reshape(-1, inputs.shape[1])))))
        return tuple(map(tuple, answers.reshape(len(units), len(inputs), -1).mean(axis=1).tolist()))

    for coder, span in columns[:_MOST_COLUMNS]:
        report(len(found) / min(len(columns), _MOST_COLUMNS))
        tried, shares = _histogram(coder, table.column(coder.name))
        # A few dates far apart fall on any weekday and hour. So these stay the rows' own, and the week gets a plot.
        units, places = coder.encode(tried), np.arange(span.start, span.stop)
        cycles = np.array(["", *np.repeat(coder.cycles, 2), *[""] * len(places)][: len(places)], str)
        in_week, in_day = np.char.startswith(cycles, "week"), np.char.startswith(cycles, "day")
        values, names = (tuple(tried.values.tolist()), ()) if coder.is_scaled else ((), tuple(tried.cells()))
        found[coder.name] = Effect(
            coder.name, values, names, tuple(shares.tolist()), means(places, units, ~(in_week | in_day))
        )
        if in_week.any():
            days = coder.read(table.column(coder.name)).values
            counts = np.bincount(((days[~np.isnan(days)] - _A_MONDAY) % 7).astype(int), minlength=7)
            units = coder.encode(Column(coder.name, "date", _A_MONDAY + np.arange(7.0) + np.nanmean(days % 1)))
            found[f"{coder.name}, weekday"] = Effect(
                coder.name, (), _WEEK, tuple((counts / len(days)).tolist()), means(places, units, in_week)
            )
    return found
