"""Reads a column of written cells as numbers or dates, however people spell them.

A column may have two readings, as 1.234 and 01/02/2024 do. The other columns of its table decide, or else the user.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnsim.data.table import GAP_WORDS, SECONDS_A_DAY, Column, Kind
from nnsim.errors import NnsimError
from nnsim.model.arrays import Array

POINT, COMMA, DAY_FIRST, MONTH_FIRST = "point", "comma", "day first", "month first"
_SAMPLE = 300
_LAST_SHORT_YEAR = 2049
_STRAY_SHARE = 0.02  # up to so many unreadable cells are mistakes in a column of numbers; more make it text

_NUMBER = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{1}' ]\d{{3}})+)(?:[{0}]\d*)?|[{0}]\d+)(?:e[-+]?\d+)?%?"
_MARKS = {POINT: (".", ","), COMMA: (",", ".")}
_NOT_A_NUMBER = {way: re.compile(rf"^(?!{_NUMBER.format(*marks)}$).+", re.M | re.A) for way, marks in _MARKS.items()}
_NO_VALUE = "none", "unknown", "missing", "unbekannt", "k.a.", "n.d.", "-"  # among numbers and dates
_GAP = re.compile(rf"^(?:{'|'.join(map(re.escape, [*GAP_WORDS[1:], *_NO_VALUE, '--', '–', '.']))})$", re.M)


def _hours(time: re.Match[str]) -> str:
    return f"{int(time[1]) + int(time[2]) / 60 + int(time[3] or 0) / 3600:.6f}"


_DRESS: tuple[tuple[re.Pattern[str], Any], ...] = (
    (re.compile(r" ?[$€£¥] ?| (?=%)|^'"), ""),
    (re.compile("[−–]"), "-"),
    (re.compile("’"), "'"),
    (re.compile(r"^(\d\d?):([0-5]\d)(?::([0-5]\d))?$", re.M), _hours),
    (re.compile(r"^\(([\d., ]+)\)$", re.M), r"-\1"),
    (re.compile(r"^([\d., ]+)-$", re.M), r"-\1"),
)
_CODE = re.compile(r"^(?:0\d+|\d{16,}|\+\d{7,})$", re.M)  # would not survive being a number

_DATE_LIKE = re.compile(
    r"\d{1,4}([-./])\d\d?\1\d{1,4}([ t].*)?|\d\d?\.?[- ][a-z]{3,9}\.?[- ]\d{2,4}.*|[a-z]{3,9}\.? \d\d?, \d{4}.*"
)
_PLAIN_DATES = (
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
)
_ORDERED_DATES = {DAY_FIRST: ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"), MONTH_FIRST: ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def days_of(moments: Array) -> Array:
    return np.asarray((moments.astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(SECONDS_A_DAY, "s"))


class CellError(NnsimError):
    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem

    def __str__(self) -> str:
        return f"Row {self.row + 1}: {self.problem}"


def _plain(cells: Sequence[str]) -> str:
    """A line per cell, in lower case, with gaps empty. One text is searched many times faster than many."""
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        text = "\n".join(cell.replace("\n", " ") for cell in cells)
    text = (text if text.isascii() else unicodedata.normalize("NFKC", text)).lower()
    return _GAP.sub("", "\n".join(map(str.strip, text.split("\n"))))


def _numbers(text: str) -> dict[str, Array]:
    if re.search(r"[^\d\n.,e+-]|-$", text, re.M | re.A):
        for dress, bare in _DRESS:
            text = dress.sub(bare, text)
    ways = list(_MARKS) if "," in text or "." in text else [POINT]
    fitting = [way for way in ways if not _NOT_A_NUMBER[way].search(text)]
    readings = {}
    for way in fitting or ways:
        mark, grouping = _MARKS[way]
        kept = text if fitting else _NOT_A_NUMBER[way].sub("", text)
        words = kept.translate(str.maketrans(mark, ".", f"{grouping}' ")).split("\n")
        if "%" in kept:
            words = [str(float(word[:-1]) / 100) if word.endswith("%") else word for word in words]
        values = np.array([word or "nan" for word in words], np.float64)
        readings[way] = np.where(np.isinf(values), np.nan, values)
    return readings


def _dates(text: str) -> dict[str, Array]:
    import pandas as pd

    codes, distinct = pd.factorize(np.array(text.upper().split("\n"), object))
    is_date = np.array([bool(_DATE_LIKE.fullmatch(each.lower())) for each in distinct])
    times, readings = _TIMES if ":" in text else _TIMES[:1], {}
    for way, ordered in _ORDERED_DATES.items():
        days = np.full(len(distinct), np.nan)
        for spelling in ("ISO8601", *(date + time for date in (*ordered, *_PLAIN_DATES) for time in times)):
            if (waiting := np.isnan(days) & is_date).any():
                moments = pd.to_datetime(distinct[waiting], format=spelling, errors="coerce", utc=True)
                if "%y" in spelling:  # 65 is a year of birth
                    moments = moments.where(moments.year <= _LAST_SHORT_YEAR, moments - pd.DateOffset(years=100))
                days[waiting] = days_of(moments.tz_localize(None).to_numpy())
        readings[way] = days[codes]
    return readings


def likely_kind(cells: Sequence[str]) -> Kind:
    """From a sample. A column of gaps holds numbers."""
    text = _plain(cells[:: len(cells) // _SAMPLE + 1]).strip() or _plain(cells).strip()
    lines = [line for line in text.split("\n") if line][:_SAMPLE]
    if 2 * sum(bool(_DATE_LIKE.fullmatch(line)) for line in lines) > len(lines):
        return "date"
    found = max(int(np.isfinite(values).sum()) for values in _numbers("\n".join(lines)).values())
    return "number" if 2 * found >= len(lines) else "text"


@dataclass
class Reading:
    """The ways in which the cells of a column can be read, less those that fail on more cells than another."""

    name: str
    kind: Kind
    ways: dict[str, Array]
    strays: Array = field(default_factory=lambda: np.empty(0, np.intp))  # rows that are neither a value nor a gap
    telling: str = ""  # the way that the cells prove, if they do

    @classmethod
    def of(cls, name: str, cells: Sequence[str], kind: Kind | None = None) -> "Reading":
        """As the given kind, or else as what the cells look like."""
        chosen = kind or likely_kind(cells)
        if chosen == "text" or not cells:
            return cls(name, chosen, {})
        text = _plain(cells)
        if not kind and chosen == "number" and _CODE.search(text) and not re.search("[.,]", text):
            return cls(name, "text", {})
        ways, is_written = (_numbers if chosen == "number" else _dates)(text), np.array([*map(bool, text.split("\n"))])
        strays = {way: np.flatnonzero(is_written & np.isnan(values)) for way, values in ways.items()}
        fewest = min(strays.values(), key=len)
        ways = {way: values for way, values in ways.items() if len(strays[way]) == len(fewest)}
        if not kind and len(fewest) > 1:
            # A scale such as 1, 2, 3+ is text, and so are mixed codes. A word or two among many numbers is a fault.
            is_short_scale = len(np.unique(next(iter(ways.values())))) < 8
            is_mixed = len(fewest) > _STRAY_SHARE * is_written.sum() and len({cells[row] for row in fewest[:200]}) > 3
            if is_short_scale or is_mixed:
                return cls(name, "text", {})
        is_telling = len(ways) == 1 and (chosen == "date" or bool(re.search("[.,]", text)))
        return cls(name, chosen, ways, fewest, next(iter(ways)) if is_telling else "")

    def column(self, cells: Sequence[str], preferred: set[str], forgiving: bool = False) -> Column:
        """With `forgiving`, cells that cannot be read become gaps."""
        if not self.ways:
            return (
                Column.of_text(self.name, [cell.strip() for cell in cells])
                if self.kind == "text"
                else Column(self.name, self.kind, np.empty(0))
            )
        if len(self.strays) and not forgiving:
            row = int(self.strays[0])
            raise CellError(
                row,
                f"'{cells[row].strip()[:40]}' in column '{self.name}' is not a {self.kind}. Correct it, or set the "
                f"column's kind: text, or {self.kind} to take such cells for gaps.",
            )
        first, *others = [values for way, values in self.ways.items() if way in preferred] or self.ways.values()
        for other in others:
            for row in np.flatnonzero((first != other) & ~(np.isnan(first) & np.isnan(other)))[:1].tolist():
                doubt = "may have a decimal mark or a thousands separator. Set the decimal mark to point or comma"
                if self.kind == "date":
                    doubt = "may have the day or the month first. Set the dates to day first or month first"
                raise CellError(row, f"'{cells[row].strip()[:40]}' in column '{self.name}' {doubt}.")
        return Column(self.name, self.kind, first)


def typed(name: str, cells: Sequence[str], kind: Kind | None = None) -> Column:
    """For cells that a user has typed or a program has made: in doubt, a point is the decimal mark."""
    return Reading.of(name, cells, kind).column(cells, {POINT} if "," not in "".join(cells) else set())


def as_kind(column: Column, kind: Kind) -> Column:
    return column if column.kind == kind else typed(column.name, column.cells(), kind)


def value_of(name: str, text: str, kind: Kind) -> float:
    """One number or date; NaN for a gap."""
    try:
        return float(typed(name, [text], kind).values[0])
    except CellError:
        example = "1234.5" if kind == "number" else "2026-12-31"
        raise NnsimError(f"'{text}' is not clearly a {kind}, which '{name}' needs. Write it like {example}.") from None
