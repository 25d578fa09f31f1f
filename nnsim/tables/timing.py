"""Tells a table that runs through time from one that merely has a date, such as a birthday."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.tables.dates import MONTH_NUMBERS
from nnsim.tables.table import Column, folded

_BIRTH = re.compile(r"birth|born|dob|geburt|bday")
_EVENT = "order|transaction|txn|invoice|sales?|purchase|booking|visit|measure\\w*|record\\w*|obs\\w*|trade|event|report"
_MOMENT = "date|datum|day|week|month|quarter|time|timestamp|date ?time|period|dt|ds|zeit|monat"
_TIME_TITLE = re.compile(rf"(({_EVENT}|year) ?)?({_MOMENT})( (utc|local|of ({_EVENT})))?")
_COUNTER_TITLE = re.compile(rf"t|step|trend|({_MOMENT})( (no|nr|number|index|id|s|sec|ms))?")
# The parts of a date that stands in several columns, each with a little more than its length in days.
_PARTS = {
    "month|mnth|mon|mo|monat|quarter|qtr|week": 32.0,
    "day|tag": 1.0,
    "hour|hr|stunde": 1 / 25,
    "minute": 1 / 1525,
}
_YEAR_TITLE = re.compile(r"year|yr|jahr|yyyy")
_LEAST_ROWS = 12
_KNOTS = 8


class Time(NamedTuple):
    column: str  # the one that carries a trend
    moments: Array  # per row, rising with time; NaN in a gap
    evidence: str


def title_words(name: str) -> str:
    """`OrderDate` and `order_date` are `order date`."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _share_in_order(moments: Array) -> float:
    """Of the steps from row to row, the share that go the same way; 0 if that may be chance."""
    steps = np.diff(moments)
    steps = np.sign(steps[steps != 0])
    lead = abs(steps.sum())
    is_sorted = lead == len(steps) and (len(steps) >= 8 or len(moments) >= 4 * (len(steps) + 1))
    return 0.5 + lead / len(steps) / 2 if is_sorted or lead > 5 * np.sqrt(len(steps)) else 0.0


def _is_regular(moments: Array) -> bool:
    """Whether they follow each other evenly, each in the same number of rows."""
    distinct, counts = np.unique(moments, return_counts=True)
    steps = np.diff(distinct)
    is_even = np.mean(np.abs(steps / np.median(steps) - 1) < 0.11) > 0.9
    return len(distinct) >= 8 and bool(is_even and np.mean(counts == np.median(counts)) > 0.9)


def _are_neighbours_alike(moments: Array, target: Array) -> bool:
    """Whether the target goes up and down from date to date, beyond a smooth curve such as an effect of age."""
    distinct, places = np.unique(moments, return_inverse=True)
    if len(distinct) < 5 * _KNOTS:
        return False
    means = np.bincount(places, target) / np.bincount(places)
    shares = (distinct - distinct[0]) / np.ptp(distinct)
    curve = np.c_[
        np.ones(len(shares)), np.maximum(shares[:, None] - np.quantile(shares, np.arange(_KNOTS) / _KNOTS), 0)
    ]
    rest = means - curve @ np.linalg.lstsq(curve, means, rcond=None)[0]
    if rest.var() <= 0.01 * means.var():  # what is left of a smooth curve is smooth too
        return False
    return bool(rest[1:] @ rest[:-1] / (rest @ rest) > max(0.25, 4 / np.sqrt(len(rest))))


def _numbers_of(column: Column) -> Array:
    if column.kind != "text":
        return column.values
    return np.array([MONTH_NUMBERS.get(folded(level), np.nan) for level in column.levels])[column.values]


def moments_of(column: Column, columns: Sequence[Column]) -> tuple[Array, bool]:
    """A year is refined by the month, the day and the hour beside it. Also says whether it was."""
    if column.kind != "number" or not _YEAR_TITLE.fullmatch(title_words(column.name)):
        return _numbers_of(column), False
    moments, is_refined = column.values * 32.0 * 54, False
    for title, days in _PARTS.items():
        part = next((each for each in columns if re.fullmatch(title, title_words(each.name))), None)
        if part is None or part.kind == "date":
            break
        moments, is_refined = moments + days * np.nan_to_num(_numbers_of(part)), True
    return moments, is_refined


def _evidence(column: Column, moments: Array, is_refined: bool, target: Array, has_groups: bool) -> str:
    words, is_known = title_words(column.name), ~np.isnan(moments)
    known = moments[is_known]
    n_moments = len(np.unique(known))
    if _BIRTH.search(words) or len(known) < max(_LEAST_ROWS, 0.8 * len(moments)) or n_moments < 3:
        return ""
    in_order, is_date = _share_in_order(known), column.kind == "date" or is_refined
    if not is_date and not _YEAR_TITLE.fullmatch(words):
        # A count that starts again and again is a day of the month, or the time since a patient came.
        is_running = in_order == 1 or (in_order > 0.95 and n_moments > 60 and not has_groups)
        return "the rows follow it" if is_running and n_moments >= 8 else ""
    if in_order > (0.65 if is_date or _is_regular(known) else 0.75):
        return "the rows follow it"
    if _is_regular(known):
        return "it goes on in even steps"
    if is_refined or (is_date and _TIME_TITLE.fullmatch(words)):
        return "it dates each row"
    has_target = ~np.isnan(target[is_known])
    if is_date and _are_neighbours_alike(known[has_target], target[is_known][has_target]):
        return "rows that are close in it are alike"
    return ""


def _carrier(column: Column, columns: Sequence[Column]) -> Column:
    """Within a single year, the time runs in the month."""
    if np.nanmin(column.values) < np.nanmax(column.values):
        return column
    parts = (each for title in _PARTS for each in columns if re.fullmatch(title, title_words(each.name)))
    return next((each for each in parts if len(each.categories.names) > 1), column)


def find_time(columns: Sequence[Column], target: Array, has_groups: bool) -> Time | None:
    """`target` is a number for each row."""
    found = []
    for column in columns:
        words = title_words(column.name)
        is_named = _YEAR_TITLE.fullmatch(words) or _COUNTER_TITLE.fullmatch(words)
        if column.kind == "date" or (column.kind == "number" and is_named):
            moments, is_refined = moments_of(column, columns)
            if evidence := _evidence(column, moments, is_refined, target, has_groups):
                # A date goes before a number, and one that the rows follow before any other.
                rank = column.kind == "date", is_refined, _share_in_order(moments[~np.isnan(moments)])
                found.append((rank, Time(_carrier(column, columns).name, moments, evidence)))
    return max(found, key=lambda pair: pair[0])[1] if found else None
