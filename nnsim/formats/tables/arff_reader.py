"""Reads Weka's ARFF files. Each column is what its declaration says, and nothing is guessed.

As in Weka, commas and blanks both part the values, `%` starts a comment, and a row in braces is sparse.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import check_table_size
from nnsim.errors import NnsimError, Report, counted, warn
from nnsim.formats.files import FileError, blaming, located, quoted, stem_of
from nnsim.formats.tables.columns import check_named
from nnsim.formats.tables.options import Hints, Imported, TableOptions
from nnsim.tables import dates
from nnsim.tables.cells import as_kind
from nnsim.tables.table import Column, Kind, Table, distinct_names, folded

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}'"]|[^\s,{}'"%]+""")
_SPECIAL = re.compile(r"""[{}'"%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_GAP = "?"
_ISO = "yyyy-MM-dd'T'HH:mm:ss"
# The letters of Java's SimpleDateFormat, which the declarations use.
_DATE_PARTS = {
    "yyyy": "%Y", "yy": "%y", "M": "%m", "d": "%d", "D": "%j", "H": "%H", "h": "%H", "m": "%M", "s": "%S", "S": "%f",
    "Z": "%z", "X": "%z",
}  # fmt: skip
_CELLS_AT_ONCE = 100_000


def _tokens(line: str) -> list[str]:
    """Quoted ones keep their quotes, as '?' is a value and ? a gap."""
    if not _SPECIAL.search(line):
        return line.replace(",", " ").split()
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise NnsimError("A quote is never closed. Close it, or put a backslash before it.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _days(cells: list[str], declared: str) -> Array:
    """A format with names, such as `dd MMM yyyy`, has one reading, and is read like any written date."""
    pieces = [each[0] for each in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", declared)]
    if any(piece.startswith(("MMM", "E")) for piece in pieces):
        return dates.read_dates("\n".join(cells).lower(), takes_serials=False)[dates.DAY_FIRST]
    spelling = ""
    for piece in pieces:
        if not piece[0].isalpha():
            spelling += piece.strip("'").replace("%", "%%")
        elif piece[0] == "a":  # the hours are turned into those of 24 below
            spelling, cells = spelling.rstrip(), dates.in_numbers("\n".join(cells).lower()).split("\n")
        elif code := _DATE_PARTS.get("yyyy" if piece[0] == "y" and piece != "yy" else piece, _DATE_PARTS.get(piece[0])):
            spelling += code
        else:
            raise NnsimError(f"nnsim cannot read '{piece}' in the date format '{declared}'. Declare it as a string.")
    try:
        return dates.parsed(np.array(cells, object), spelling)
    except ValueError, re.error:
        raise NnsimError(f"The date format '{declared}' names a part twice, or no date. Correct it.") from None


@dataclass
class _Attribute:
    name: str
    kind: Kind
    categories: dict[str, int] | None = None  # with their places; a string has any
    date_format: str = _ISO
    texts: dict[str, int] = field(default_factory=lambda: {"": 0})
    parts: list[Array] = field(default_factory=list)

    @classmethod
    def of(cls, tokens: list[str]) -> _Attribute:
        if len(tokens) < 2 or tokens[0] in "{}":
            raise NnsimError("An attribute needs a name and a type. Write it like '@attribute age numeric'.")
        name, declared = _unquoted(tokens[0]), tokens[1].lower()
        if declared == "{":
            if tokens[-1] != "}":
                raise NnsimError(f"The values of '{name}' must end with a brace on this line. Add it.")
            return cls(name, "text", {_unquoted(token): k for k, token in enumerate(tokens[2:-1])})
        if declared.partition("[")[0] in ("numeric", "real", "integer"):  # a range may follow
            return cls(name, "number")
        if declared == "date":
            return cls(name, "date", date_format=_unquoted(tokens[2]) if len(tokens) > 2 else _ISO)
        if declared == "string":
            return cls(name, "text")
        raise NnsimError(
            f"'{name}' has the unknown type {quoted(tokens[1])}. Use numeric, string, date or a list in braces."
        )

    @property
    def zero(self) -> str:
        """What a sparse row means by leaving it out."""
        if self.categories:
            return "'" + next(iter(self.categories)).replace("\\", "\\\\") + "'"
        return "0" if self.kind == "number" else _GAP

    def take(self, tokens: tuple[str, ...]) -> int | None:
        """Add these values. Returns the place of the first that does not fit, if any."""
        distinct = list(dict.fromkeys(tokens))
        cells = ["" if token == _GAP else _unquoted(token) for token in distinct]
        if self.kind == "text":
            values = np.array([self.texts.setdefault(cell, len(self.texts)) for cell in cells], np.int32)
            fits = [self.categories is None or cell in self.categories for cell in cells]
        else:
            values = _days(cells, self.date_format) if self.kind == "date" else np.array([*map(_number, cells)])
            fits = [is_finite or cell == "NaN" for is_finite, cell in zip(np.isfinite(values), cells, strict=True)]
        if faulty := [token for token, fit in zip(distinct, fits, strict=True) if not fit and token != _GAP]:
            return tokens.index(faulty[0])
        place_of = {token: k for k, token in enumerate(distinct)}
        self.parts.append(values[[place_of[token] for token in tokens]])
        return None

    def column(self, name: str) -> Column:
        if self.kind == "text":
            return Column(
                name, "text", np.concatenate(self.parts), tuple(self.texts), is_declared=bool(self.categories)
            )
        return Column(name, self.kind, np.concatenate(self.parts))


def _number(cell: str) -> float:
    try:
        return np.nan if "_" in cell else float(cell)
    except ValueError:
        return np.nan


def _row(tokens: list[str], attributes: list[_Attribute]) -> tuple[list[str], bool]:
    """A token per attribute, and whether the row has a weight."""
    has_weight = len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
    if has_weight:
        tokens = tokens[:-3]
    if tokens[0] == "{":
        places, row = tokens[1:-1:2], [each.zero for each in attributes]
        if tokens[-1] != "}" or len(tokens) % 2 or not all(k.isdecimal() and int(k[:9]) < len(row) for k in places):
            raise NnsimError(f"A sparse row has pairs of a place, from 0 to {len(row) - 1}, and a value. Correct it.")
        for place, token in zip(places, tokens[2:-1:2], strict=True):
            row[int(place)] = token
        return row, has_weight
    if len(tokens) != len(attributes):
        raise NnsimError(
            f"This row has {counted(len(tokens), 'value')}, not {len(attributes)}. "
            "Write ? for a gap, and put quotes around a text with a blank or a comma."
        )
    return tokens, has_weight


def _lines(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if tokens := _tokens(line):
                yield number, tokens
        except NnsimError as error:
            raise FileError(path, number, str(error)) from None


def _header(path: Path, lines: Iterator[tuple[int, list[str]]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for line, (keyword, *rest) in lines:
        with blaming(path, line):
            if keyword.lower() == "@attribute":
                attributes.append(_Attribute.of(rest))
                check_table_size(1, len(attributes))
            elif keyword.lower() == "@data" and attributes:
                return attributes
            elif keyword.lower() not in (
                "@relation",
                "@inputs",
                "@outputs",
                "@input",
                "@output",
            ):  # the last are KEEL's
                raise NnsimError(f"This is not valid ARFF: {quoted(keyword)} stands where an @attribute should.")
    raise NnsimError("This is not valid ARFF: there is no @data line. Copy the file again.")


def _take_rows(path: Path, attributes: list[_Attribute], rows: dict[int, list[str]]) -> None:
    for attribute, tokens in zip(attributes, zip(*rows.values(), strict=True), strict=False):
        if (place := attribute.take(tokens)) is not None:
            wanted = {"number": "a number", "date": f"a date like {attribute.date_format}", "text": "declared"}
            problem = f"{quoted(_unquoted(tokens[place]))} of '{attribute.name}' is not {wanted[attribute.kind]}."
            raise FileError(path, list(rows)[place], f"{problem} Correct it, or the attribute.")
    rows.clear()


def parse_arff(text: str, path: Path, options: TableOptions, hints: Hints, report: Report) -> Imported:
    lines, n_lines = _lines(path, text.removesuffix("\x1a")), text.count("\n") + 1
    attributes, rows, count, weighted = _header(path, lines), dict[int, list[str]](), 0, 0
    for line, tokens in lines:
        try:
            rows[line], has_weight = _row(tokens, attributes)
        except NnsimError as error:
            raise FileError(path, line, str(error)) from None
        count, weighted = count + 1, weighted or (line if has_weight else 0)
        if len(rows) * len(attributes) >= _CELLS_AT_ONCE:
            check_table_size(count, len(attributes))
            report(line / n_lines)
            _take_rows(path, attributes, rows)
    if not count:
        raise NnsimError("There are no rows below @data. Add some.")
    _take_rows(path, attributes, rows)
    if weighted:
        warn(located(path, weighted, "This row has a weight. nnsim counts every row once."))
    names = distinct_names(each.name for each in attributes)
    check_named(hints.kinds, names)
    kinds, columns = {folded(name): kind for name, kind in hints.kinds.items()}, []
    for attribute, name in zip(attributes, names, strict=True):
        column = attribute.column(name)
        columns.append(as_kind(column, kinds.get(folded(name), column.kind)))
    return Imported(Table(tuple(columns), stem_of(path)), replace(options, header="yes"))
