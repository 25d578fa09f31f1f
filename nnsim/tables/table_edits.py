"""Selection and integration: making, appending, joining, filtering and correcting tables."""

import operator
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.core.arrays import Array, Bools
from nnsim.core.limits import check_table_size
from nnsim.errors import NnsimError, counted, warn
from nnsim.tables.cells import as_kind, cell_of, typed, value_of, with_coded_gaps
from nnsim.tables.dates import DATE_TITLE, days_of
from nnsim.tables.table import NO_CATEGORY, Column, Kind, Table, distinct_names, folded
from nnsim.tables.units import unit_key

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(rf"(.+?)({'|'.join(_COMPARISONS)})(.*)", re.DOTALL)
_NO_MATCH = -2


def as_table(data: Any, needed: Mapping[str, Kind] | None = None) -> Table:
    """From a pandas DataFrame, a dict of columns, a list of dicts, or a dict or Series for one row.

    `needed` has the kinds of a model's columns. With it nothing is guessed, and other columns stay as they are.
    """
    if isinstance(data, Table):
        return data
    import pandas as pd

    try:
        is_row = isinstance(data, pd.Series) or (
            isinstance(data, Mapping) and all(np.ndim(each) == 0 for each in data.values())
        )
        label = [data.name] if isinstance(data, pd.Series) and data.name is not None else None
        frame = pd.DataFrame([dict(data)], index=label) if is_row else pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise NnsimError(f"This is not a table ({error}). Pass a DataFrame, or what nnsim.load_table gives.") from None
    check_table_size(*frame.shape)
    kinds, columns = {folded(name): kind for name, kind in (needed or {}).items()}, []
    for name, (_, series) in zip(distinct_names(map(str, frame.columns)), frame.items(), strict=True):
        column = _column_of(name, series, kinds.get(folded(name), "text") if needed else None)
        columns.append(column if needed else with_coded_gaps(column))
    table = Table(tuple(columns), index=frame.index)
    # A series through time usually has its dates in the index.
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        name = str(frame.index.name or "date")
        if table.find(name) is None and (not needed or folded(name) in kinds):
            table = table.beside([_column_of(name, frame.index.to_series(), None)])
    return table


def _column_of(name: str, series: Any, kind_of_texts: Kind | None) -> Column:
    import pandas as pd

    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype.kind == "m":
        series = series.dt.total_seconds() / 3600
    if series.dtype.kind == "M":
        return Column(name, "date", days_of(series.dt.tz_localize(None).to_numpy()))
    is_long_code = series.dtype.kind in "iu" and (series.abs() > 2**53).any()  # a float would round it
    may_be_dates = series.dtype.kind in "iu" and kind_of_texts is None and DATE_TITLE.search(name)
    if series.dtype.kind in "iuf" and not is_long_code and not may_be_dates:
        values = series.to_numpy(np.float64, copy=True, na_value=np.nan)
        return Column(name, "number", np.where(np.isinf(values), np.nan, values))
    cells = ["" if is_gap else cell_of(cell) for cell, is_gap in zip(series, series.isna(), strict=True)]
    return typed(name, cells, kind_of_texts or ("text" if series.dtype == "category" else None))


def _stacked(upper: Column, lower: Column) -> Column:
    kinds = {each.kind for each in (upper, lower) if not each.gaps.all()} or {upper.kind}
    kind = kinds.pop() if len(kinds) == 1 else "text"
    if kind == "text":
        cells = [cell for each in (upper, lower) for cell in as_kind(each, "text").cells()]
        return replace(Column.of_text(upper.name, cells), is_declared=upper.is_declared)
    if upper.unit and lower.unit and unit_key(upper.unit) != unit_key(lower.unit):
        raise NnsimError(
            f"'{upper.name}' is in {upper.unit} in one table and in {lower.unit} in the other. Convert one."
        )
    values = np.concatenate([as_kind(each, kind).values for each in (upper, lower)])
    return Column(upper.name, kind, values, unit=upper.unit or lower.unit, gap_code=upper.gap_code or lower.gap_code)


def _or_gaps(column: Column | None, name: str, count: int) -> Column:
    return Column(name, "number", np.full(count, np.nan)) if column is None else column


def append(table: Table, more: Table) -> Table:
    """The rows of a `table` and then `more`, with the columns matched by name."""
    names = table.names + [name for name in more.names if table.find(name) is None]
    if len(names) == len(table.names) + len(more.names):
        raise NnsimError("The two tables have no column in common. Give their columns the same titles.")
    check_table_size(len(table) + len(more), len(names))
    if lone := [name for name in names if table.find(name) is None or more.find(name) is None]:
        warn(f"Only one of the tables has {', '.join(lone)}. The other's rows have gaps there.")
    pairs = ([_or_gaps(each.find(name), name, len(each)) for each in (table, more)] for name in names)
    return replace(table, columns=tuple(_stacked(upper, lower) for upper, lower in pairs), index=None)


def join(table: Table, other: Table, key: str) -> Table:
    """Every row of a `table`, with the columns of the row of `other` that has the same value in the column `key`."""
    theirs = other.column(key)
    keys = theirs.categories
    if len(repeated := np.flatnonzero(keys.counts > 1)):
        code = repeated[0]
        raise NnsimError(
            f"The key '{keys.names[code]}' is in {keys.counts[code]} rows of "
            f"{other.name or 'the other table'}. Keep one."
        )
    row_of = np.full(len(keys.names) + 1, len(other))
    row_of[keys.codes[~theirs.gaps]] = np.flatnonzero(~theirs.gaps)
    rows = row_of[table.column(key).among(keys.names, NO_CATEGORY)]
    if unmatched := int((rows == len(other)).sum()):
        if unmatched == len(table):
            raise NnsimError(f"The two tables have no value of '{key}' in common. Choose another key.")
        warn(f"No match was found for {counted(unmatched, 'row')}. The new columns have gaps there.")
    added = [_stacked(each, _or_gaps(None, each.name, 1)).take(rows) for each in other.columns if each is not theirs]
    return table.beside(added)


def matching(table: Table, condition: str) -> Bools:
    """The rows for which `age >= 18` or `region != north` holds. `debt =` finds the gaps. `and` joins conditions."""
    parts = re.split(r"\s+and\s+", condition, flags=re.IGNORECASE)
    if len(parts) > 1 and all(map(_CONDITION.fullmatch, parts)):
        return np.asarray(np.all([matching(table, part) for part in parts], axis=0))
    match = _CONDITION.fullmatch(condition)
    if not match:
        raise NnsimError(f"'{condition}' is not a condition. Write a column, one of = != < <= > >=, and a value.")
    column, compare, text = table.column(match[1].strip()), _COMPARISONS[match[2]], match[3].strip().strip("'\"")
    if compare in (operator.eq, operator.ne) and not text:
        return np.asarray(compare(column.gaps, True))
    if column.kind != "text":
        return np.asarray(compare(column.values, value_of(column.name, text, column.kind)))
    if compare not in (operator.eq, operator.ne):
        raise NnsimError(f"'{column.name}' holds text, which has no order. Compare it with = or !=.")
    places = column.among([text], _NO_MATCH)
    if not np.any(places == 0):
        some = ", ".join(column.categories.names[:5])
        raise NnsimError(f"No row has '{text}' in '{column.name}'. Use one of its values, such as: {some}.")
    return np.asarray(compare(places, 0))


def rows_where(table: Table, condition: str) -> Bools:
    """Like `matching`, but it refuses a `condition` that no row meets."""
    kept = matching(table, condition)
    if not kept.any():
        raise NnsimError(f"No row has {condition}. Change the condition.")
    return kept


def where(table: Table, condition: str) -> Table:
    """The rows of a `table` that meet a `condition`, such as "age >= 18 and region != north"."""
    return table.take(rows_where(table, condition))


def with_cell(table: Table, row: int, name: str, text: str) -> Table:
    column = table.column(name)
    values: Array = column.values.copy()
    if column.kind != "text":
        values[row] = value_of(column.name, text, column.kind)
        return table.with_column(replace(column, values=values, written=None))
    levels = column.levels if text in column.levels else (*column.levels, text)
    values[row] = levels.index(text)
    return table.with_column(replace(column, values=values, levels=levels))
