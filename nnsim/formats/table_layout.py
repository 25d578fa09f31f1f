"""Finds a table among the rows of a file: below any title, with or without a header, above any totals."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from nnsim.data.cells import COMMA, DAY_FIRST, MONTH_FIRST, POINT, CellError, Reading, likely_kind
from nnsim.data.table import GAP_WORDS, Column, Kind, Table, distinct_names, folded
from nnsim.errors import NnsimError, counted, warn
from nnsim.formats.files import FileError, located, quoted, stem_of
from nnsim.model.limits import check_table_size
from nnsim.model.parameters import Declared, parameter

GUESS = "guess"
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
Row = tuple[int, list[str]]  # its line, and its cells
Report = Callable[[float], object]
_TEXT: Kind = "text"
_LOOKED_AT = 200  # rows
_CELLS_AT_ONCE = 50_000
_BETWEEN = "\0"  # cells that wait for the end of the file; one long text takes a tenth of the memory of many short ones
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?")


@dataclass(frozen=True)
class TableOptions(Declared):
    """What is otherwise guessed from the file."""

    title: ClassVar[str] = "Import a table"
    separator: str = parameter(GUESS, "Separator", "Between the cells of a text file.", choices=(GUESS, *SEPARATORS))
    decimal: str = parameter(GUESS, "Decimal mark", "For numbers such as 1.234.", choices=(GUESS, POINT, COMMA))
    dates: str = parameter(GUESS, "Dates", "For dates such as 01/02/2026.", choices=(GUESS, DAY_FIRST, MONTH_FIRST))
    header: str = parameter(GUESS, "Header", "Whether the first row holds titles.", choices=(GUESS, "yes", "no"))
    line: int = parameter(0, "First line", "Where the table starts; 0 guesses.", 0, 10**6)
    sheet: int = parameter(0, "Sheet", "Of a workbook, from 1; 0 takes the largest.", 0, 10_000)


@dataclass(frozen=True)
class Hints:
    kinds: Mapping[str, Kind]  # chosen by the user: cells that do not fit become gaps
    needed: Mapping[str, Kind]  # by a model: cells must fit, and a doubt about any other column leaves it text
    words: tuple[str, ...] = ()  # columns that are text, if the table has them
    is_preview: bool = False  # a doubt leaves any column text, and is handed back


@dataclass(frozen=True)
class Imported:
    table: Table
    guesses: TableOptions  # what was found, where anything was
    problem: str = ""  # in a preview


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _reach(cells: list[str]) -> int:
    return max((k for k, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _first_of_table(top: list[Row]) -> int:
    """Titles above a table are shorter than its rows."""
    width = Counter(_reach(cells) for _, cells in top[len(top) // 2 :]).most_common(1)[0][0]
    return next(
        k
        for k, (_, cells) in enumerate(top)
        if (len(cells) >= width and _filled(cells) >= min(width, max(2, width // 2))) or k == len(top) - 1
    )


def _has_header(first: list[str], body: list[list[str]], hints: Hints) -> bool:
    if {folded(cell) for cell in first} & {folded(name) for name in hints.needed}:
        return True
    # Years, or the columns' own numbers.
    counting = [int(cell) for cell in first if re.fullmatch(r"\s*\d{1,4}\s*", cell)]
    is_run = len(counting) > 1 and counting == list(range(counting[0], counting[0] + len(counting)))
    if is_run and (counting[0] > 1900 or (counting[0] == 0 and len(counting) > 2 and len(body) > 2)):
        return True
    words_above_numbers = repeats = words = 0
    for cell, below in zip(
        first, itertools.zip_longest(*body, fillvalue="") if body else [()] * len(first), strict=False
    ):
        if folded(cell) not in GAP_WORDS:
            is_word = likely_kind([cell]) == "text"
            words += is_word
            words_above_numbers += is_word and any(below) and likely_kind(below) != "text"
            repeats += folded(cell) in map(folded, below)
    return words_above_numbers > 0 or (
        not repeats and (2 * words > len(first) or (words > 0 and len(body) > 20)) and not hints.needed
    )


def _is_row_of_units(cells: list[str], body: list[list[str]]) -> bool:
    """Such as `years` and `€` between the titles and the numbers."""
    if body and all(re.fullmatch(r"\s*([(\[]\D*[)\]]|[$€£¥%])?\s*", cell) for cell in cells):
        return True
    numeric = [
        cell
        for cell, below in zip(cells, zip(*body, strict=False), strict=False)
        if any(below) and likely_kind(below) == "number"
    ]
    written = [cell for cell in numeric if folded(cell) not in GAP_WORDS]
    return (
        len(body) > 1
        and len(written) > 1
        and not any(re.search(r"^\W*\d", cell) or likely_kind([cell]) != "text" for cell in written)
    )


def _ends_table(rows: list[Row], width: int, is_scoring: bool) -> bool:
    """Whether the last row is a note or a total. When scoring, it takes an empty cell to doubt a row."""
    last = rows[-1][1]
    is_total = _TOTAL.fullmatch(folded(last[0])) and all(folded(cells[0]) != folded(last[0]) for _, cells in rows[:-1])
    return len(last) == 1 < width - 1 or bool(is_total and (_filled(last) < width or not is_scoring))


def _written_rows(path: Path, rows: Iterator[Row], first_line: int, is_scoring: bool) -> Iterator[Row]:
    """Answers pasted beside the file would be out of step after an empty row, so scoring warns of one."""
    empty, has_begun = 0, False
    for line, cells in rows:
        if line >= first_line and "".join(cells).strip():
            if empty and is_scoring:
                warn(located(path, empty, "This row is empty. Empty rows get no answer."))
                is_scoring = False
            has_begun = True
            yield line, cells
        elif has_begun and cells:
            empty = empty or line


def _gathered(
    path: Path, rows: Iterator[Row], width: int, header: list[str] | None, is_scoring: bool
) -> tuple[list[list[str]], list[int]]:
    """For each column some long texts of cells, and each row's line."""
    parts: list[list[str]] = [[] for _ in range(width)]
    lines: list[int] = []
    batch = list(itertools.islice(rows, 2 + _CELLS_AT_ONCE // width))
    while batch:
        following = list(itertools.islice(rows, 2 + _CELLS_AT_ONCE // width))
        while not following and len(batch) > 1 and width > 1 and _ends_table(batch, width, is_scoring):
            line, cells = batch.pop()
            warn(located(path, line, f"{quoted(cells[0])} ends the table, and is not taken for a row."))
        for line, cells in batch:
            if len(cells) != width:
                if len(cells) < width or _reach(cells) > width:
                    found = counted(max(min(len(cells), width), _reach(cells)), "cell")
                    raise FileError(
                        path,
                        line,
                        f"This row has {found}, not {width}. Add or remove cells, "
                        "or put quotes around a text that holds the separator.",
                    )
                del cells[width:]
        batch = [row for row in batch if row[1] != header]
        lines += [line for line, _ in batch]
        check_table_size(len(lines), width)
        for part, column in zip(parts, zip(*(cells for _, cells in batch), strict=True), strict=False):
            part.append(_BETWEEN.join(column))
        batch = following
    return parts, lines


def table_from(
    path: Path, rows: Iterator[Row], options: TableOptions, hints: Hints, usual_mark: str, report: Report
) -> Imported:
    """`usual_mark` is the decimal mark of such files, if nothing shows another."""
    rows = _written_rows(path, rows, options.line, bool(hints.needed))
    top = list(itertools.islice(rows, _LOOKED_AT))
    if not top:
        raise NnsimError("There is no table here. Choose a file with a row per case.")
    top = top[0 if options.line else _first_of_table(top) :]
    line, first = top[0]
    width = min(len(first), max(_reach(cells) for _, cells in top))
    check_table_size(1, width)
    body = [cells for _, cells in top[1:]]
    has_header = _has_header(first[:width], body, hints) if options.header == GUESS else options.header == "yes"
    names = distinct_names(first[:width] if has_header else [""] * width)
    top = top[has_header:]
    if has_header and top and _is_row_of_units(top[0][1], body[1:]):
        warn(located(path, top.pop(0)[0], "This row holds units or notes, and is not taken for a case."))
    parts, lines = _gathered(
        path, itertools.chain(top, rows), width, first[:width] if has_header else None, bool(hints.needed)
    )
    if not lines:
        raise FileError(path, line, "There are no rows below these titles. Add some, or set the header to no.")
    kinds, needed = ({folded(name): kind for name, kind in each.items()} for each in (hints.kinds, hints.needed))
    for name in kinds.keys() - set(map(folded, names)):
        raise NnsimError(f"There is no column '{name}'. The table has: {', '.join(names[:60])}.")

    def cells_of(number: int) -> list[str]:
        report(0.5 + number / width / 2)
        return _BETWEEN.join(parts[number]).split(_BETWEEN)

    readings = [
        Reading.of(name, cells_of(k), (dict.fromkeys(hints.words, _TEXT) | needed | kinds).get(folded(name)))
        for k, name in enumerate(names)
    ]
    told = {reading.telling for reading in readings}
    marks = {options.decimal} - {GUESS} or told & {POINT, COMMA} or {usual_mark}
    orders = {options.dates} - {GUESS} or told & {DAY_FIRST, MONTH_FIRST}
    columns, taken_for_gaps, problem = [], [], ""
    for number, reading in enumerate(readings):
        key = folded(reading.name)
        is_carried = bool(needed) and key not in needed and key not in kinds
        is_plain = len(reading.ways) == 1 and not len(reading.strays) and not is_carried
        cells = [] if is_plain else _BETWEEN.join(parts[number]).split(_BETWEEN)
        try:
            columns.append(reading.column(cells, marks | orders, forgiving=key in kinds))
            if is_carried and columns[-1].cells() != [cell.strip() for cell in cells]:
                columns[-1] = Column.of_text(reading.name, cells)  # 1.10 may be a code, so it goes through as written
            taken_for_gaps += [reading] * bool(len(reading.strays))
        except CellError as error:
            columns.append(Column.of_text(reading.name, cells))
            if not needed or key in needed:
                if not hints.is_preview:
                    raise FileError(path, lines[error.row], error.problem) from None
                problem = problem or f"Line {lines[error.row]}: {error.problem}"
    for reading in taken_for_gaps:
        warn(
            located(
                path,
                lines[reading.strays[0]],
                f"{counted(len(reading.strays), 'cell')} of '{reading.name}' could not be read, and became gaps.",
            )
        )
    # A column with neither title nor content is only spacing.
    columns = [
        each
        for each, title in zip(columns, first, strict=False)
        if not has_header or title.strip() or not each.gaps.all()
    ]
    mark, order = (next(iter(each)) if len(each - {""}) == 1 else GUESS for each in (marks, orders))
    guesses = TableOptions(options.separator, mark, order, "yes" if has_header else "no", line, options.sheet)
    return Imported(Table(tuple(columns), stem_of(path)), guesses, problem)
