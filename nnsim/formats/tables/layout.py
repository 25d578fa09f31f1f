"""Finds a table among the rows of a file: below any title, with or without a header, above any totals."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nnsim.core.arrays import Array
from nnsim.core.limits import check_table_size
from nnsim.errors import NnsimError, Report, counted, warn
from nnsim.formats.files import FileError, located, quoted, stem_of
from nnsim.formats.tables.columns import BETWEEN, WrittenColumns
from nnsim.formats.tables.options import GUESS, Hints, Imported, TableOptions
from nnsim.tables.cells import likely_kind, types_of
from nnsim.tables.table import GAP_WORDS, Kind, Table, distinct_names, folded

Row = tuple[int, list[str]]  # its line, and its cells
_TEXT: Kind = "text"
_LOOKED_AT = 200  # rows
_CELLS_AT_ONCE = 50_000
_RULE = re.compile(r"[-–—=_\s]*")
_ORANGE_TYPES: dict[str, Kind | None] = {
    **dict.fromkeys(("continuous", "c", "time", "t", ""), None),
    **dict.fromkeys(("discrete", "d", "string", "s", "text"), _TEXT),
}
_ORANGE_ROLES = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+) ?)*")
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?")


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _reach(cells: list[str]) -> int:
    return max((k for k, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _first_of_table(top: list[Row]) -> int:
    """Titles above a table are shorter than its rows."""
    width = Counter(_reach(cells) for _, cells in top[len(top) // 2 :]).most_common(1)[0][0]
    first = next(
        k
        for k, (_, cells) in enumerate(top)
        if (len(cells) >= width and _filled(cells) >= min(width, max(2, width // 2))) or k == len(top) - 1
    )
    # R gives its row names no title.
    above, body = top[first - 1][1] if first else [], [cells for _, cells in top[first:]]
    has_row_names = len(above) == _filled(above) == width - 1 > 1 and len({cells[0] for cells in body}) == len(body)
    if has_row_names and not _has_header(body[0], body[1:], Hints({}, {})):
        above.insert(0, "row")
        return first - 1
    return first


def _orange_kinds(top: list[Row], names: list[str]) -> dict[str, Kind]:
    """Orange writes a row of types and one of roles below the titles. They are taken off the `top`."""
    types = [cell.strip().lower() for cell in top[0][1]] if top else []
    is_known = [each in _ORANGE_TYPES for each in types]  # the others list a column's values
    is_spelled_out = bool({"continuous", "discrete"} & set(types))
    has_roles = len(top) > 1 and all(_ORANGE_ROLES.fullmatch(cell.strip()) for cell in top[1][1])
    has_roles = has_roles and (is_spelled_out or _filled(top[1][1]) < len(names))
    if not (
        types and 2 * sum(is_known) > len(types) and (is_spelled_out or (has_roles and _filled(types) == len(names)))
    ):
        return {}
    del top[: 2 if has_roles else 1]
    return {name: _TEXT for name, each in zip(names, types, strict=False) if _ORANGE_TYPES.get(each, "text") == "text"}


def _has_header(first: list[str], body: list[list[str]], hints: Hints) -> bool:
    if {folded(cell) for cell in first} & {folded(name) for name in hints.needed}:
        return True
    # Years, or the columns' own numbers.
    counting = [int(cell) for cell in first if re.fullmatch(r"\s*\d{1,4}\s*", cell)]
    is_run = len(counting) > 1 and counting == list(range(counting[0], counting[0] + len(counting)))
    if is_run and (counting[0] > 1900 or (counting[0] == 0 and len(counting) > 2 and len(body) > 2)):
        return True
    words_above_numbers = words_above_classes = repeats = words = 0
    for cell, below in zip(
        first, itertools.zip_longest(*body, fillvalue="") if body else [()] * len(first), strict=False
    ):
        if folded(cell) not in GAP_WORDS:
            is_word = likely_kind([cell], "cell") == "text"
            words += is_word
            words_above_numbers += is_word and any(below) and likely_kind(below, cell) != "text"
            words_above_classes += is_word and 0 < 3 * len(set(below)) <= len(below)
            repeats += folded(cell) in map(folded, below)
    has_new_words = 2 * words > len(first) or (words > 0 and len(body) > 20) or words_above_classes > 0
    return words_above_numbers > 0 or (not repeats and has_new_words and not hints.needed)


def _is_row_of_units(cells: list[str], body: list[list[str]]) -> bool:
    """Whether these `cells` are units, such as `years` and `€`, between the titles and the numbers."""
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
        content = "".join(cells).strip()
        if len(cells) > 1 and content and _RULE.fullmatch(content):
            if has_begun:
                warn(located(path, line, "This row holds only dashes, and is not taken for a case."))
        elif line >= first_line and content:
            if empty and is_scoring:
                warn(located(path, empty, "This row is empty. Empty rows get no answer."))
                is_scoring = False
            has_begun = True
            yield line, cells
        elif has_begun and cells:
            empty = empty or line


def _gathered(
    path: Path, rows: Iterator[Row], width: int, header: list[str] | None, is_scoring: bool, is_typed: bool
) -> tuple[list[list[str]], list[list[Array]], list[int]]:
    """For each column some long texts of cells, and if `is_typed` their types; and each row's line."""
    parts: list[list[str]] = [[] for _ in range(width)]
    types: list[list[Array]] = [[] for _ in range(width)]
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
        for number, column in enumerate(zip(*(cells for _, cells in batch), strict=True)):
            parts[number].append(BETWEEN.join(column))
            if is_typed:
                types[number].append(types_of(column))
        batch = following
    return parts, types, lines


def table_from(
    path: Path,
    rows: Iterator[Row],
    options: TableOptions,
    hints: Hints,
    usual_mark: str,
    report: Report,
    is_typed: bool = False,
) -> Imported:
    """`usual_mark` is the decimal mark of such files, if nothing shows another. A workbook `is_typed`."""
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
    declared = _orange_kinds(top, names) if has_header else {}
    if has_header and top and _is_row_of_units(top[0][1], [cells for _, cells in top[1:]]):
        warn(located(path, top.pop(0)[0], "This row holds units or notes, and is not taken for a case."))
    parts, types, lines = _gathered(
        path, itertools.chain(top, rows), width, first[:width] if has_header else None, bool(hints.needed), is_typed
    )
    if not lines:
        raise FileError(path, line, "There are no rows below these titles. Add some, or set the header to no.")
    texts = dict.fromkeys(hints.words, _TEXT) | declared
    columns, mark, order, problem = WrittenColumns(path, names, parts, types, lines).read(
        options, hints, texts, usual_mark, report
    )
    # A column with neither title nor content is only spacing.
    columns = [
        each
        for each, title in zip(columns, first, strict=False)
        if not has_header or title.strip() or not each.gaps.all()
    ]
    guesses = replace(options, decimal=mark, dates=order, header="yes" if has_header else "no", line=line)
    return Imported(Table(tuple(columns), stem_of(path)), guesses, problem)
