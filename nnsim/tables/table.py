"""A table of named columns: numbers, dates or text, with gaps. Immutable, like everything in a project."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from nnsim.core.arrays import Array, Bools, Ints, freeze
from nnsim.errors import NnsimError

Kind = Literal["number", "date", "text"]
KINDS: tuple[Kind, ...] = ("number", "date", "text")
GAP_WORDS = (
    "",
    "?",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "null",
    "#n/a",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
    "#nv",
)
TRUE_WORDS = {"true", "yes", "1", "1.0", "t", "y", "wahr", "ja"}
FALSE_WORDS = {"false", "no", "0", "0.0", "f", "n", "falsch", "nein"}
NO_CATEGORY = -1
SECONDS_A_DAY = 86_400
_MOST_LETTERS_FOLDED = 10


def tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def folded(text: str) -> str:
    """What two spellings of one word have in common."""
    return tidied(text).casefold()


def spelled_values(values: Array, kind: Kind) -> list[str]:
    """Numbers in full and dates as in ISO 8601; a gap is empty."""
    if len(values) > 1000 and 2 * len(distinct := np.unique(values)) < len(values):
        return list(np.array(spelled_values(distinct, kind), object)[distinct.searchsorted(values)].tolist())
    if kind == "number":
        return ["" if value != value else repr(value).removesuffix(".0") for value in (values + 0.0).tolist()]
    moments = np.rint(values * SECONDS_A_DAY).astype("datetime64[s]").astype(str).tolist()
    return ["" if each == "NaT" else each.removesuffix("T00:00:00").replace("T", " ") for each in moments]


@dataclass(frozen=True, eq=False)
class Categories:
    names: tuple[str, ...]  # each in its commonest spelling
    codes: Ints  # per row; NO_CATEGORY in a gap

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes[self.codes != NO_CATEGORY], minlength=len(self.names))


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Array  # float64 with NaN for a gap, dates in days since 1970; for text, places in `levels`
    levels: tuple[str, ...] = ()  # the distinct cells, as they were written
    unit: str = ""  # that stood beside the numbers, such as kg
    gap_code: float | None = None  # a number such as -999 that stood for a gap
    is_declared: bool = False  # its file lists the categories, so 'NA' is one, and 'a' is not 'A'
    written: Column | None = None  # the cells, where reading them dropped something such as a unit

    def __post_init__(self) -> None:
        freeze(self.values)

    @classmethod
    def of_text(cls, name: str, cells: Sequence[str]) -> Self:
        places = {cell: k for k, cell in enumerate(dict.fromkeys(cells))}
        return cls(name, "text", np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)), tuple(places))

    @classmethod
    def of_floats(cls, name: str, values: Array) -> Self:
        """A float32 becomes its shortest spelling: 0.1, not 0.10000000149."""
        distinct, places = np.unique(values.astype(np.float32), return_inverse=True)
        return cls(name, "number", distinct.astype(str).astype(np.float64)[places])

    def __len__(self) -> int:
        return len(self.values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and (self.name, self.kind, self.cells()) == (
            other.name,
            other.kind,
            other.cells(),
        )

    def take(self, rows: Array | slice) -> Self:
        written = None if self.written is None else self.written.take(rows)
        return replace(self, values=self.values[rows], written=written)

    def cells(self, rows: Array | slice = slice(None)) -> list[str]:
        if self.kind == "text":
            return [self.levels[place] for place in self.values[rows].tolist()]
        return spelled_values(self.values[rows], self.kind)

    def among(self, known: Sequence[str], otherwise: int) -> Array:
        """Per row, its place among these names: the same spelling, or else the same word. A gap is NO_CATEGORY."""
        names, codes = (
            (self.levels, self.values) if self.kind == "text" else (self.categories.names, self.categories.codes)
        )
        places = dict.fromkeys(("",) if self.is_declared else GAP_WORDS, NO_CATEGORY)
        for k, name in enumerate(known):
            for words in (TRUE_WORDS, FALSE_WORDS):
                # Two classes are TRUE and FALSE in one export, and 1 and 0 in the next.
                if len(known) <= 2 and folded(name) in words and set(map(folded, known)) <= TRUE_WORDS | FALSE_WORDS:
                    places |= dict.fromkeys(words, k)
        places |= {folded(name): k for k, name in enumerate(known)}
        places |= {tidied(name): k for k, name in enumerate(known)}
        found = [places.get(tidied(name), places.get(folded(name), otherwise)) for name in names]
        return np.asarray(np.array([*found, NO_CATEGORY], np.int32)[codes])

    @cached_property
    def gaps(self) -> Bools:
        return np.asarray(self.categories.codes == NO_CATEGORY if self.kind == "text" else np.isnan(self.values))

    @cached_property
    def categories(self) -> Categories:
        """Numbers in rising order, and words by the alphabet, whatever their letter case and spacing."""
        if self.kind != "text":
            distinct = np.unique(self.values[~self.gaps])
            codes = np.where(self.gaps, NO_CATEGORY, distinct.searchsorted(self.values)).astype(np.int32)
            return Categories(tuple(spelled_values(distinct, self.kind)), codes)
        counts = np.bincount(self.values, minlength=len(self.levels))
        used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        is_alphabet = len(used) > _MOST_LETTERS_FOLDED and all(len(self.levels[k].strip()) < 2 for k in used)
        key_of: Callable[[str], str] = tidied if is_alphabet or self.is_declared else folded
        # Among codes such as EU and APAC, NA is North America.
        words = {self.levels[k].strip() for k in used[:300]} - {"", "?"}
        are_codes = len(words) > 2 and "YES" not in words and all(re.fullmatch("[A-Z]{2,5}", word) for word in words)
        gap_words = {""} if self.is_declared else set(GAP_WORDS) - ({"na"} if are_codes else set())
        keys = {place: key for place in used if (key := key_of(self.levels[place])) not in gap_words}
        names = {key: place for place, key in reversed(keys.items())}
        numbers = {key: number for number, key in enumerate(sorted(names))}
        code_of = np.full(len(self.levels), NO_CATEGORY, np.int32)
        code_of[list(keys)] = [numbers[key] for key in keys.values()]
        return Categories(tuple(tidied(self.levels[names[key]]) for key in numbers), code_of[self.values])


def distinct_names(names: Iterable[str]) -> list[str]:
    """An empty name becomes `column 3`, and a second `age` becomes `age 2`."""
    taken: dict[str, str] = {}
    for number, given in enumerate(names, 1):
        name = stem = tidied(given) or f"column {number}"
        copies = 1
        while name in taken:
            name = f"{stem} {(copies := copies + 1)}"
        taken[name] = name
    return list(taken)


class Dialect(NamedTuple):
    """How a text file spells its table."""

    separator: str = ","
    decimal_mark: str = "."
    encoding: str = ""


@dataclass(frozen=True, repr=False)
class Table:
    columns: tuple[Column, ...]
    name: str = ""
    read_as: Dialect = field(default=Dialect(), compare=False)
    dialect: Dialect = field(default=Dialect(), compare=False)  # for saving it as CSV
    index: Any = field(default=None, compare=False)  # of the DataFrame that it came from

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self):,} rows of {', '.join(self.names)}>"

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {folded(each.name): each for each in reversed(self.columns)} | {each.name: each for each in self.columns}

    def find(self, name: str) -> Column | None:
        """The column with this `name` in any letter case, or None."""
        found = self._by_name.get(name)
        return self._by_name.get(folded(name)) if found is None else found

    def column(self, name: str | int) -> Column:
        """The column with this `name`, or with this number from 1."""
        found = self.find(str(name))
        if found is None and str(name).isdecimal() and 0 < int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        if found is None:
            raise NnsimError(f"There is no column '{name}'. The table has: {', '.join(self.names[:60])}.")
        return found

    def __getitem__(self, name: str | int) -> Array:
        """A column as floats, or as an array of texts."""
        column = self.column(name)
        return column.values if column.kind == "number" else np.array(column.cells(), object)

    def to_pandas(self) -> Any:
        import pandas as pd

        dates = {
            c.name: np.rint(c.values * SECONDS_A_DAY).astype("datetime64[s]") for c in self.columns if c.kind == "date"
        }
        return pd.DataFrame(
            {name: dates[name] if name in dates else self[name] for name in self.names}, index=self.index
        )

    def take(self, rows: Array | slice) -> Table:
        index = None if self.index is None else self.index[rows]
        return replace(self, columns=tuple(column.take(rows) for column in self.columns), index=index)

    def with_column(self, column: Column) -> Table:
        """This table with a `column` in place of the one with that name."""
        return replace(self, columns=tuple(column if each.name == column.name else each for each in self.columns))

    def beside(self, more: Sequence[Column]) -> Table:
        names = distinct_names([*self.names, *(column.name for column in more)])[len(self.columns) :]
        return replace(self, columns=self.columns + tuple(replace(c, name=n) for c, n in zip(more, names, strict=True)))
