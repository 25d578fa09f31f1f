"""Reads tables from delimited text, workbooks and ARFF files."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from nnsim.data.cells import POINT
from nnsim.data.table import KINDS, Kind, Table
from nnsim.errors import NnsimError, warn
from nnsim.formats.files import (
    ZIP_DAMAGE,
    FileError,
    PathLike,
    blaming,
    encoding_of,
    kind_of,
    located,
    unpacked,
)
from nnsim.formats.table_layout import GUESS, SEPARATORS, Hints, Imported, Report, Row, TableOptions, table_from
from nnsim.model.limits import MAX_TABLE_BYTES, check_table_size, check_unpacked_size

_END = "\uffff"
_SAMPLE = 200_000  # characters


def _text_of(path: Path) -> str:
    with unpacked(path, MAX_TABLE_BYTES) as file:
        data = file.read()
    return data.decode(encoding_of(data))


def _split(path: Path, text: str, separator: str, report: Report) -> Iterator[Row]:
    # A quote that is never closed swallows the end mark.
    lines = io.StringIO(f"{text}\n{_END}", newline=None)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t"), 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                raise csv.Error("a quote is never closed")
            yield line, cells
            line = reader.line_num + 1
            if line % 4096 == 0:
                report(lines.tell() / len(text) / 2)
    except csv.Error as error:
        raise FileError(path, line, f"This row cannot be read ({error}). Check its quotation marks.") from None


def _likeliest_separator(text: str) -> str:
    """The first that parts most rows into the same number of cells, and is not a decimal comma."""
    lines = [line.strip(" ") for line in re.sub(r'"[^"]*"', "x", text[:_SAMPLE]).splitlines() if line.strip()]
    lines = lines[: max(len(lines) - (len(text) > _SAMPLE), 1)]
    for name, mark in SEPARATORS.items():
        counts = Counter(len(line.split(None if mark == " " else mark)) for line in lines)
        width, times = max(counts.items(), key=lambda pair: (pair[1], pair[0]), default=(1, 0))
        is_one_column = (
            mark == "," and mark not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", each) for each in lines[1:])
            if lines
            else False
        )
        if width > 1 and 2 * times >= len(lines) - counts[1] / 2 and not is_one_column:
            return name
    return "tab"


def parse_table(
    text: str, path: Path, options: TableOptions, hints: Hints, report: Report = lambda _: None
) -> Imported:
    """`path` names the text in messages."""
    text = text.replace("\0", "").removesuffix("\x1a")
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # as Excel writes it
        named = {mark: name for name, mark in SEPARATORS.items()}.get(declared[1], GUESS)
        options, text = (
            replace(options, separator=named if options.separator == GUESS else options.separator),
            text[declared.end() :],
        )
    if options.separator == GUESS:
        options = replace(options, separator=_likeliest_separator(text))
    mark = POINT if options.separator in ("comma", "space") and not re.search(r'"[^"\n]*\d,\d', text[:_SAMPLE]) else ""
    return table_from(path, _split(path, text, SEPARATORS[options.separator], report), options, hints, mark, report)


def _read_text(path: Path, options: TableOptions, hints: Hints, report: Report) -> Imported:
    return parse_table(_text_of(path), path, options, hints, report)


def _written(cell: Any) -> str:
    return (
        ""
        if cell is None
        else repr(cell).removesuffix(".0")
        if isinstance(cell, float)
        else str(cell).replace("\0", "")
    )


def _check_unpacked(file: BinaryIO) -> None:
    """The workbook library would unpack without end."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(sum(member.file_size for member in archive.infolist()), MAX_TABLE_BYTES)
            if damaged := archive.testzip():  # which also finds a size that is understated
                raise zipfile.BadZipFile(f"{damaged} is damaged")
    file.seek(0)


def _read_workbook(path: Path, options: TableOptions, hints: Hints, report: Report) -> Imported:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            _check_unpacked(file)
            book = CalamineWorkbook.from_filelike(file)
        numbers = [options.sheet] if options.sheet else range(1, len(book.sheet_names) + 1)
        if options.sheet > len(book.sheet_names):
            raise NnsimError(f"There is no sheet {options.sheet}. The sheets are: {', '.join(book.sheet_names)}.")
        sheets = {number: book.get_sheet_by_index(number - 1, load_merged_cells=False) for number in numbers}
        number, sheet = max(sheets.items(), key=lambda pair: pair[1].height * pair[1].width)
    except (CalamineError, *ZIP_DAMAGE) as error:
        raise NnsimError(
            f"This workbook cannot be read ({error}). Save it again, without a password or cells far from the table."
        ) from None
    if sum(each.height > 1 for each in sheets.values()) > 1:
        warn(
            located(
                path, None, f"Read sheet {number}, '{sheet.name}', which is the largest. Set the sheet to read another."
            )
        )
    check_table_size(sheet.height, sheet.width)

    def rows() -> Iterator[Row]:
        for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            yield line, list(map(_written, cells))
            report(min(line / sheet.height, 1) / 2)

    return table_from(path, rows(), replace(options, sheet=number), hints, POINT, report)


def _read_arff(path: Path, options: TableOptions, hints: Hints, report: Report) -> Imported:
    import arff

    # The library knows no dates, which are found in text like anywhere else.
    dates = re.compile(r"""(?im)^(\s*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)date\b.*""")
    try:
        content = arff.load(io.StringIO(dates.sub(r"\1string", _text_of(path)), newline=None))
    except arff.ArffException as error:  # whose own text fails on a value with a % in it
        raise NnsimError(
            f"This is not valid ARFF: {str(error.line).join(error.message.rsplit('%d', 1))} Correct it."
        ) from None
    except (ValueError, IndexError) as error:
        raise NnsimError(f"This is not valid ARFF: {error} Correct it.") from None
    rows = [[name for name, _ in content["attributes"]], *(list(map(_written, cells)) for cells in content["data"])]
    nominal: dict[str, Kind] = {name: "text" for name, kind in content["attributes"] if isinstance(kind, list)}
    hints = replace(hints, kinds={**nominal, **hints.kinds})
    return table_from(path, enumerate(rows, 1), replace(options, header="yes", line=1), hints, POINT, report)


TABLE_READERS: dict[str, Callable[[Path, TableOptions, Hints, Report], Imported]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".data"), _read_text),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_workbook),
    ".arff": _read_arff,
}


def read_table(path: Path, options: TableOptions, hints: Hints, report: Report = lambda _: None) -> Imported:
    with blaming(path):
        if kind_of(path) not in TABLE_READERS:
            raise NnsimError(f"nnsim knows a table by its extension. Use {', '.join(TABLE_READERS)}.")
        return TABLE_READERS[kind_of(path)](path, options, hints, report)


def load_table(
    path: PathLike,
    kinds: Mapping[str, Kind] | None = None,
    needed: Mapping[str, Kind] | None = None,
    report: Report = lambda _: None,
    **options: Any,
) -> Table:
    """`kinds` and `options` correct the guesses. `needed` is a model's `recipe.kinds`."""
    for kind in set((kinds or {}).values()) - set(KINDS):
        raise NnsimError(f"There is no kind '{kind}'. Use one of: {', '.join(KINDS)}.")
    return read_table(Path(path), TableOptions.of(options), Hints(kinds or {}, needed or {}), report).table
