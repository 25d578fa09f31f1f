"""Reads a column of written cells as numbers or dates, however people spell them.

A column may have two readings, as 1.234 and 01/02/2024 do. The other columns of its table decide, or else the user.
"""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.tables import dates
from nnsim.tables.dates import NUMERIC_DAY
from nnsim.tables.table import GAP_WORDS, TRUE_WORDS, Column, Kind
from nnsim.tables.units import are_measures, split_units, unit_key

POINT, COMMA = "point", "comma"
_SAMPLE, _LONG = 300, 5000  # cells
_MOST_CATEGORIES = 20  # so few amounts in several units, such as 3 months and 1 year, are names
_GAP_CODES = {float(f"{sign}{'9' * n}{end}") for sign in "+-" for n in range(2, 10) for end in ("", ".9", ".99")} - {
    99,
    99.9,
    99.99,
}
_STRAY_SHARE = 0.02  # up to so many unreadable cells are mistakes in a column of numbers; more make it text

_NUMBER = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{1}' ]\d{{3}})+)(?:[{0}]\d*)?|[{0}]\d+)(?:e[-+]?\d+)?%?"
_MARKS = {POINT: (".", ","), COMMA: (",", ".")}
_NOT_A_NUMBER = {way: re.compile(rf"^(?!{_NUMBER.format(*marks)}$).+", re.M | re.A) for way, marks in _MARKS.items()}
_NO_VALUE = "none", "unknown", "missing", "unbekannt", "k.a.", "n.d.", "-"  # among numbers and dates
_GAP = re.compile(rf"^(?:{'|'.join(map(re.escape, [*GAP_WORDS[1:], *_NO_VALUE, '--', '–', '.']))})$", re.M)


def _hours(time: re.Match[str]) -> str:
    days, hours, minutes, seconds = (float(part or 0) for part in time.groups())
    return f"{24 * days + hours + minutes / 60 + seconds / 3600:.6f}"


_DRESS: tuple[tuple[re.Pattern[str], Any], ...] = (
    (re.compile(r" ?[$€£¥] ?| (?=%)|^'"), ""),
    (re.compile("[−–]"), "-"),
    (re.compile("’"), "'"),
    (re.compile(r"^(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$", re.M), _hours),
    (re.compile(r"^\(([\d., ]+)\)$", re.M), r"-\1"),
    (re.compile(r"^([\d., ]+)-$", re.M), r"-\1"),
)
_ISO_DURATION = re.compile(r"PT(?P<hours>\d{1,7})H(?P<minutes>\d\d?)M(?P<seconds>\d\d?(?:\.\d+)?)S")
_TRUTH = re.compile(r"^(?:true|false|yes|no|wahr|falsch|ja|nein)$", re.M)
_CODE = re.compile(r"^(?:0\d+|\d{16,}|\+\d{7,})$", re.M)  # would not survive being a number


class NumberCell(str):
    """A cell that its source declares a number. It is spelled as Python spells it, and never guessed at."""


class DateCell(str):
    """Likewise a date, in ISO 8601."""


TYPED_KINDS: dict[type, Kind] = {NumberCell: "number", DateCell: "date"}


def cell_of(value: Any) -> str:
    """For a value from a workbook or a DataFrame. A duration or a time of day counts in hours."""
    if isinstance(value, str) and (duration := _ISO_DURATION.fullmatch(value)):  # as OpenDocument has those past a day
        value = datetime.timedelta(**{name: float(part or 0) for name, part in duration.groupdict().items()})
    if isinstance(value, bool | np.bool_ | str) or value is None:
        return "" if value is None else str(value).replace("\0", "")
    if isinstance(value, datetime.date):
        zone = getattr(value, "tzinfo", None)
        moment = value.astimezone(datetime.UTC).replace(tzinfo=None) if zone else value  # type: ignore[attr-defined]
        return DateCell(str(moment).removesuffix(" 00:00:00"))
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds() / 3600
    # A float would round a longer whole number, which is a code.
    if isinstance(value, Real | Decimal) and not (isinstance(value, Integral) and abs(int(value)) > 2**53):
        return NumberCell(repr(float(value)).removesuffix(".0"))
    return str(value)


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
    has_hours = bool(re.search(r"\d:\d", text)) and "," not in text
    if re.search(r"[^\d\n.,e+-]|-$", text, re.M | re.A):
        for dress, bare in _DRESS:
            text = dress.sub(bare, text)
    ways = list(_MARKS) if ("," in text or "." in text) and not has_hours else [POINT]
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


def likely_kind(cells: Sequence[str], title: str = "") -> Kind:
    """The kind of a column, judged from a sample of its `cells`. A column of gaps holds numbers."""
    text = _plain(cells[:: len(cells) // _SAMPLE + 1]).strip() or _plain(cells).strip()
    lines = [line for line in text.split("\n") if line][:_SAMPLE]
    if dates.look_like_dates(lines, title):
        return "date"
    bare = split_units("\n".join(lines))[0] if title else "\n".join(lines)
    found = max(int(np.isfinite(values).sum()) for values in _numbers(bare).values())
    return "number" if 2 * found >= len(lines) else "text"


def with_coded_gaps(column: Column) -> Column:
    """A number such as -999 that lies far from all the others stands for a gap."""
    values = column.values[~column.gaps] if column.kind == "number" else np.empty(0)
    for code in {values.min(), values.max()} & _GAP_CODES if len(values) else ():
        rest, count = values[values != code], int(np.sum(values == code))
        if len(rest) < 3 or np.ptp(rest) == 0:
            continue
        distance = np.abs(rest - code).min() / np.ptp(rest)
        # 999 may well be a price, so it must come more than once, and lie further out.
        if (code < 0 <= rest.min() or distance > 1) if code < 0 else (distance > 3 and count > 1):
            values = np.where(column.values == code, np.nan, column.values)
            written = column.written or Column.of_text(column.name, column.cells())
            return replace(column, values=values, gap_code=float(code), written=written)
    return column


@dataclass
class Reading:
    """The ways in which the cells of a column can be read, less those that fail on more cells than another."""

    name: str
    kind: Kind
    ways: dict[str, Array]
    strays: Array = field(default_factory=lambda: np.empty(0, np.intp))  # rows that are neither a value nor a gap
    telling: str = ""  # the way that the cells prove, if they do
    units: Counter[str] = field(default_factory=Counter)
    is_respelled: bool = False  # the values no longer show how the cells were written

    @classmethod
    def of(cls, name: str, cells: Sequence[str], kind: Kind | None = None, types: Array | None = None) -> Reading:
        """As the given kind, or else as what the cells look like. `types` has the kind of each typed cell."""
        if not cells:
            return cls(name, kind or "number", {})
        chosen = kind or _likeliest(name, cells, types)
        if len(cells) > _LONG and types is None and chosen != "text" and len(set(cells[:2000])) < 1500:
            # Most long columns have few different cells. If these are all clean, their number changes nothing.
            distinct = Column.of_text(name, cells)
            clean = cls._as(chosen, name, distinct.levels, kind is not None, None)
            if clean and not (len(clean.strays) or clean.units):
                return replace(clean, ways={way: values[distinct.values] for way, values in clean.ways.items()})
        reading = cls._as(chosen, name, cells, kind is not None, types)
        if reading is None and chosen == "date" and likely_kind(cells, "id") == "number":
            reading = cls._as("number", name, cells, False, types)  # eight digits, of which some are no date
        return reading or cls(name, "text", {})

    @classmethod
    def _as(cls, kind: Kind, name: str, cells: Sequence[str], is_given: bool, types: Array | None) -> Reading | None:
        """The `cells` as a column of this `kind`, or None if they turn out to be text."""
        if kind == "text":
            return None
        is_typed = np.zeros(len(cells), bool) if types is None else types == kind
        text = _plain(np.where(is_typed, "", np.array(cells, object)).tolist() if is_typed.any() else cells)
        is_written, units = np.array([*map(bool, text.split("\n"))]), Counter[str]()
        if kind == "date":
            ways = dates.read_dates(text, takes_serials=is_given or bool(is_typed.any()))
        elif not is_given and _CODE.search(text) and not re.search("[.,]", text):
            return None
        else:
            text, units = split_units(_TRUTH.sub(_as_digit, text) if is_given and re.search("[a-z]", text) else text)
            ways = _numbers(text)
        strays = {way: np.flatnonzero(is_written & np.isnan(values)) for way, values in ways.items()}
        fewest = min(strays.values(), key=len)
        ways = {way: values for way, values in ways.items() if len(strays[way]) == len(fewest)}
        if is_typed.any():
            exact = [cell for cell, is_exact in zip(cells, is_typed, strict=True) if is_exact]
            for values in ways.values():
                values[is_typed] = np.array(exact, np.float64) if kind == "number" else _iso_days(exact)
        if not is_given:
            if len(fewest) and kind == "date" and not (is_typed.any() or dates.has_whole_days(text)):
                return None
            if len(units) > 1 and (not are_measures(units) or len(set(cells)) <= _MOST_CATEGORIES):
                return None
            # A scale such as 1, 2, 3+ is text, and so are mixed codes. A word or two among many numbers is a fault.
            if len(fewest) > 1:
                is_short_scale = len(np.unique(next(iter(ways.values())))) < 8
                is_common = len(fewest) > _STRAY_SHARE * np.sum(is_written | is_typed)
                if is_short_scale or (is_common and len({cells[row] for row in fewest[:200]}) > 3):
                    return None
        # 5k beside 800 is five thousand, not five.
        if units.keys() & {"k", "m"} and units.total() < is_written.sum() - len(fewest):
            units[""] = 1
        is_telling = len(ways) == 1 and (kind == "date" or (bool(re.search("[.,]", text)) and ":" not in text))
        first = text.lstrip("\n").partition("\n")[0]
        is_respelled = (
            bool(units) or ":" in text if kind == "number" else bool(first and not NUMERIC_DAY.fullmatch(first))
        )
        return cls(name, kind, ways, fewest, next(iter(ways)) if is_telling else "", units, is_respelled)

    @property
    def needs_cells(self) -> bool:
        return len(self.ways) != 1 or len(self.strays) > 0 or self.is_respelled

    def _unit(self, cells: Sequence[str]) -> str:
        """As the cells spell it. Two units in one column are refused, as nnsim converts none."""
        usual, spelling = next(iter(self.units.most_common(1)), ("", 0))[0], ""
        for row, cell in enumerate(cells if self.units else ()):
            own = next(iter(split_units(_plain([cell]))[1]), "")
            if own == usual and not spelling:
                spelling = re.sub(r"[-+−(\d.,' ’)]{2,}|^\d|\d$", "", cell).strip()
                spelling = spelling if unit_key(spelling) == usual else usual
            if own != usual and own in self.units and _plain([cell]):
                problem = f"'{cell.strip()[:40]}' in column '{self.name}' is not in {usual}, as the other cells are."
                raise CellError(row, f"{problem} Convert them to one unit, or set the column's kind to text.")
            if spelling and len(self.units) == 1:
                break
        return spelling

    def column(self, cells: Sequence[str], preferred: set[str], forgiving: bool = False) -> Column:
        """The `cells` as a column. With `forgiving`, those that cannot be read become gaps."""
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
            if len(faulty := np.flatnonzero((first != other) & ~(np.isnan(first) & np.isnan(other)))):
                row = int(faulty[0])
                doubt = "may have a decimal mark or a thousands separator. Set the decimal mark to point or comma"
                if self.kind == "date":
                    doubt = "may have the day or the month first. Set the dates to day first or month first"
                raise CellError(row, f"'{cells[row].strip()[:40]}' in column '{self.name}' {doubt}.")
        written = Column.of_text(self.name, [cell.strip() for cell in cells]) if self.is_respelled else None
        return Column(
            self.name, self.kind, np.where(np.isinf(first), np.nan, first), unit=self._unit(cells), written=written
        )


def _iso_days(cells: list[str]) -> Array:
    return dates.days_of(np.array(cells, "datetime64[us]"))


def _as_digit(word: re.Match[str]) -> str:
    return "1" if word[0] in TRUE_WORDS else "0"


def _likeliest(name: str, cells: Sequence[str], types: Array | None) -> Kind:
    """Typed cells decide if they are the most. Only a title such as `date` makes dates of numbers such as 20260131."""
    if types is not None:
        kind: Kind = "date" if np.sum(types == "date") > np.sum(types == "number") else "number"
        if np.any(types == kind) and 2 * np.sum(types == kind) >= sum(map(bool, cells)):
            return "date" if dates.DATE_TITLE.search(name) and likely_kind(cells, name) == "date" else kind
    return likely_kind(cells, name)


def types_of(cells: Sequence[str]) -> Array:
    return np.array([TYPED_KINDS.get(type(cell), "") for cell in cells], "U6")


def typed(name: str, cells: Sequence[str], kind: Kind | None = None) -> Column:
    """For cells that a user has typed or a program has made: in doubt, a point is the decimal mark."""
    types = types_of(cells)
    has_comma = any("," in cell for cell in cells)
    return Reading.of(name, cells, kind, types if any(types) else None).column(cells, set() if has_comma else {POINT})


def as_kind(column: Column, kind: Kind) -> Column:
    if column.kind == kind:
        return column
    if column.written is not None:
        return as_kind(column.written, kind)
    return typed(column.name, column.cells(), kind)


def value_of(name: str, text: str, kind: Kind) -> float:
    """One number or date; NaN for a gap."""
    try:
        return float(typed(name, [text], kind).values[0])
    except CellError:
        example = "1234.5" if kind == "number" else "2026-12-31"
        raise NnsimError(f"'{text}' is not clearly a {kind}, which '{name}' needs. Write it like {example}.") from None
