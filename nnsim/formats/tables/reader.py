"""Reads tables: delimited text here, and other files through their own readers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnsim.core.limits import MAX_TABLE_BYTES
from nnsim.errors import NnsimError, Report
from nnsim.formats.files import FileError, PathLike, blaming, encoding_of, kind_of, unpacked
from nnsim.formats.snns.res_file import TITLE, is_result_file
from nnsim.formats.tables.arff_reader import parse_arff
from nnsim.formats.tables.layout import Row, table_from
from nnsim.formats.tables.options import GUESS, SEPARATORS, Hints, Imported, TableOptions
from nnsim.formats.tables.simulator_tables import parse_fann, results_table
from nnsim.formats.tables.workbook_reader import is_workbook, parse_page, read_workbook
from nnsim.tables.cells import COMMA, POINT
from nnsim.tables.dates import is_one_date
from nnsim.tables.table import KINDS, Dialect, Kind, Table

_END = "\uffff"
_SAMPLE = 200_000  # characters


def _decoded(path: Path, encoding: str) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    with unpacked(path, MAX_TABLE_BYTES) as file:
        data = file.read()
    encoding = encoding_of(data) if encoding.strip() in (GUESS, "") else encoding.strip()
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding.removesuffix("_sig").replace("_", "-")
    except LookupError:
        raise NnsimError(f"There is no encoding '{encoding}'. Use one such as utf-8, cp1250 or shift-jis.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, f"This is not {encoding}. Set another encoding, or save it as UTF-8.") from None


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


def _is_one_column(lines: list[str], mark: str) -> bool:
    """Whether the mark lies within the cells under a single title: a decimal comma, or a date's or a name's blank."""
    if len(lines) > 1 and all(map(is_one_date, lines[1:50])):
        return True
    if mark == " " and " " not in lines[0]:
        return len({len(line.split()) for line in lines[1:]}) > 1 and not re.search(r"\d", "".join(lines))
    return mark == "," and mark not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", each) for each in lines[1:])


def _likeliest_separator(text: str) -> str:
    """The first that parts most rows into the same number of cells, and is not a decimal comma."""
    lines = [line.strip(" ") for line in re.sub(r'"[^"]*"', "x", text[:_SAMPLE]).splitlines() if line.strip()]
    lines = lines[: max(len(lines) - (len(text) > _SAMPLE), 1)]
    for name, mark in SEPARATORS.items():
        if mark == ":":  # which is more often in a time of day
            continue
        counts = Counter(len(line.split(None if mark == " " else mark)) for line in lines)
        width, times = max(counts.items(), key=lambda pair: (pair[1], pair[0]), default=(1, 0))
        if width > 1 and 2 * times >= len(lines) - counts[1] / 2 and not _is_one_column(lines, mark):
            return name
    return "tab"


def parse_table(
    text: str, path: Path, options: TableOptions, hints: Hints, report: Report = lambda _: None
) -> Imported:
    """`path` names the text in messages."""
    text = text.replace("\0", "").removesuffix("\x1a")
    separator = SEPARATORS.get(options.separator)
    if declared := re.match(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])', text):  # as Excel writes it
        separator, text = separator or declared[1], text[declared.end() :]
    separator = separator or SEPARATORS[_likeliest_separator(text)]
    options = replace(options, separator={mark: name for name, mark in SEPARATORS.items()}.get(separator, GUESS))
    mark = POINT if separator in ", " and not re.search(r'"[^"\n]*\d,\d', text[:_SAMPLE]) else ""
    imported = table_from(path, _split(path, text, separator, report), options, hints, mark, report)
    # With semicolons and nothing but whole numbers, the reader's spreadsheet most likely wants decimal commas.
    has_comma = imported.guesses.decimal == COMMA or (separator == ";" and imported.guesses.decimal == GUESS)
    return replace(imported, table=replace(imported.table, read_as=Dialect(separator, "," if has_comma else ".")))


def _parse_any(text: str, path: Path, options: TableOptions, hints: Hints, report: Report) -> Imported:
    if kind_of(path) == ".arff":
        return parse_arff(text, path, options, hints, report)
    if TITLE.match(text):
        return Imported(results_table(text, path), options)
    if kind_of(path) == ".res":
        raise NnsimError("This is not an SNNS result file, whose first line says so. Give it another extension.")
    if re.match(r"\s*<(!doctype|\?xml|html|head|meta|style|table|body|div)\b", text, re.IGNORECASE):
        return parse_page(text, path, options, hints, report)
    if options.header == GUESS and (table := parse_fann(text, path)):
        return Imported(table, options)
    return parse_table(text, path, options, hints, report)


TABLE_KINDS = (
    *(".csv", ".tsv", ".txt", ".tab", ".data", ".train", ".test"),
    *(".xlsx", ".xlsm", ".xls", ".ods"),
    *(".arff", ".res"),
)


def is_table(path: Path) -> bool:
    """By its extension. SNNS's results are tables whatever they are named."""
    return kind_of(path) in TABLE_KINDS or is_result_file(path)


def read_table(path: Path, options: TableOptions, hints: Hints, report: Report = lambda _: None) -> Imported:
    with blaming(path):
        if not is_table(path):
            raise NnsimError(f"nnsim knows a table by its extension. Use {', '.join(TABLE_KINDS)}.")
        if is_workbook(path):
            return read_workbook(path, options, hints, report)
        text, encoding = _decoded(path, options.encoding)
        imported = _parse_any(text, path, options, hints, report)
    table = replace(imported.table, read_as=imported.table.read_as._replace(encoding=encoding))
    return replace(imported, table=table, guesses=replace(imported.guesses, encoding=encoding))


def load_table(
    path: PathLike,
    kinds: Mapping[str, Kind] | None = None,
    needed: Mapping[str, Kind] | None = None,
    report: Report = lambda _: None,
    **options: Any,
) -> Table:
    """The table in the file at `path`.

    `kinds` by column, and the `options` of `TableOptions`, correct the guesses. `needed` is a model's `recipe.kinds`,
    and `report` hears the progress.
    """
    if unknown := set((kinds or {}).values()) - set(KINDS):
        raise NnsimError(f"There is no kind '{unknown.pop()}'. Use one of: {', '.join(KINDS)}.")
    return read_table(Path(path), TableOptions.of(options), Hints(kinds or {}, needed or {}), report).table
