"""What is to be done with each column, and what nnsim proposes."""

import re
from typing import ClassVar

import numpy as np

from nnsim.core.parameters import Declared, parameter
from nnsim.errors import counted
from nnsim.tables.identifiers import KEY_TITLE, has_id_title, is_personal, is_whole
from nnsim.tables.table import Column

LEAVE_OUT, STANDARDISE, ZERO_TO_ONE, PLUS_MINUS_ONE, LOGARITHMIC = (
    "leave out",
    "standardise",
    "0 to 1",
    "-1 to 1",
    "logarithmic",
)
ONE_OF_N, ORDERED, THERMOMETER, BINARY = "one of n", "ordered", "thermometer", "binary"
SCALINGS = (STANDARDISE, ZERO_TO_ONE, PLUS_MINUS_ONE, LOGARITHMIC)
CODES = (ONE_OF_N, ORDERED, THERMOMETER, BINARY)
MEAN, FLAG, MOST_FREQUENT, MOST_PROBABLE, CONSTANT, DROP_ROW = (
    "mean",
    "mean and flag",
    "most frequent",
    "most probable",
    "constant",
    "drop the row",
)

MOST_VALUES = 40
_COMMON, MOST_COMMON = 8, 200  # more values get a unit, if each is in so many rows
_FEW_ROWS = 20  # too few to tell a key from an attribute by its values
_TIME = re.compile(r"(?i)year|month|week|day|hour|time|period|age|jahr|^t$|^x$")
_PERSONAL = re.compile(r"(?i)(^|first|last|sur|full|customer|vor|nach)[ _]?name$|mail|phone|address|street|iban")


class Treatment(Declared):
    """How a column becomes units."""

    title: ClassVar[str] = "Treatment"
    coding: str = parameter(
        LEAVE_OUT,
        "Coding",
        "A scaling gives a number one unit; a code takes values as categories.",
        choices=(LEAVE_OUT, *SCALINGS, *CODES),
    )
    gaps: str = parameter(
        MEAN,
        "Gaps",
        "Most probable is estimated from the row's other columns.",
        choices=(MEAN, FLAG, MOST_FREQUENT, MOST_PROBABLE, CONSTANT, DROP_ROW),
    )
    constant: str = parameter("", "Constant", "What fills a gap, if Gaps is constant.")
    order: str = parameter("", "Order", "For ordered values, lowest first: low; medium; high.")
    most_values: int = parameter(MOST_VALUES, "Most values", "Rarer ones share one unit.", 2, 10_000)


def _is_key(column: Column, n_values: int, count: int) -> bool:
    if count > 3 and n_values == count and KEY_TITLE.search(column.name):
        return column.kind == "text" or bool(np.all(column.values[~column.gaps] % 1 == 0))
    if column.kind == "text":
        return (len(column) > 5 and n_values == count) or (count >= _FEW_ROWS and n_values > 0.9 * count)
    # A running number, of which some may have been filtered or held out.
    values = column.values[~column.gaps]
    if _TIME.search(column.name) or 1800 <= values.min() <= values.max() <= 2200:
        return False
    return count >= _FEW_ROWS and n_values == count and bool(np.all(values % 1 == 0) and np.ptp(values) < 1.5 * count)


def _has_long_tail(column: Column) -> bool:
    values = column.values[~column.gaps]
    middle, high = np.percentile(values, [50, 99])
    return column.kind == "number" and bool(values.min() >= 0 and high > 10 * middle > 0)


def propose(column: Column, is_alone: bool = False, is_category: bool = False) -> tuple[Treatment, str]:
    """For an input, with the reason. The only input is not taken for a key."""
    count = len(column) - int(column.gaps.sum())
    gaps = FLAG if len(column) - count >= max(5, len(column) / 100) else MEAN
    values = column.values[~column.gaps]
    n_values = len(column.categories.names if column.kind == "text" else np.unique(values))
    if n_values == 0 or (n_values == 1 and gaps != FLAG):
        return Treatment(), "Constant: it tells the rows nothing apart." if n_values else "Empty."
    could_identify = column.kind == "text" or (column.kind == "number" and values.min() >= 1e6)
    if is_personal(column) or (could_identify and _PERSONAL.search(column.name) and n_values > max(count / 3, 5)):
        return Treatment(), "Personal: it identifies people."
    if column.kind != "date" and not is_alone and _is_key(column, n_values, count):
        return Treatment(), "A key: every row has its own value."
    # Shop 7 does not lie between shops 6 and 8.
    if column.kind == "text" or is_category or (has_id_title(column) and is_whole(column) and 2 < n_values < count):
        if n_values <= MOST_VALUES:
            return Treatment(ONE_OF_N, gaps), f"{counted(n_values, 'category')} without an order."
        most = int(np.clip(np.count_nonzero(column.categories.counts >= _COMMON) + 1, MOST_VALUES, MOST_COMMON))
        share = np.sort(column.categories.counts)[-most:].sum() / count
        if share < 0.25:
            return Treatment(), f"{n_values:,} values, none of them common."
        return Treatment(
            ONE_OF_N, gaps, most_values=most
        ), f"{n_values:,} values: the commonest get a unit, and cover {share:.0%}."
    if n_values <= 2:
        return Treatment(ZERO_TO_ONE, gaps), "Two values." if n_values == 2 else "One value, and gaps."
    if _has_long_tail(column):
        return Treatment(LOGARITHMIC, gaps), "A long tail: the largest would dwarf the rest."
    return Treatment(
        STANDARDISE, gaps
    ), "A date: its day, and its place in the week and the year." if column.kind == "date" else "A quantity."
