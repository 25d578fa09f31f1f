"""Writes tables as CSV or Excel. Text stays text, even if it starts like a formula."""

import csv
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from nnsim.errors import Report
from nnsim.formats.files import FileError, PathLike, is_gzip, kind_of, quoted, replacing, writing
from nnsim.tables.dates import EXCEL_1970
from nnsim.tables.table import Column, Table

TABLE_WRITTEN = {".csv": "CSV", ".xlsx": "Excel workbook", ".tsv": "Tab-separated text"}
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")
_SIGNED_NUMBER = re.compile(r"[-+][\d.,]+")
_ROWS_AT_ONCE = 5000
_EXCEL_ROWS, _EXCEL_COLUMNS = 2**20 - 1, 2**14
_EXCEL_LETTERS = 2**15 - 1
_EXCEL_FIRST_DAY = 61  # Excel counts the days before March 1900 wrongly


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip(" ").startswith(_FORMULA) else cell


def _batches(table: Table, report: Report) -> Iterator[slice]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        report(start / len(table))
        yield slice(start, start + _ROWS_AT_ONCE)


def write_rows(table: Table, file: TextIO, separator: str = "", report: Report = lambda _: None) -> None:
    """Write a `table` to a `file` in its own dialect, unless another `separator` is given."""
    columns = [replace(column, levels=tuple(map(as_text, column.levels))) for column in table.columns]
    separator = separator or table.dialect.separator
    mark = table.dialect.decimal_mark if separator != "," else "."

    def spelled(column: Column, rows: slice) -> list[str]:
        if column.kind == "number" and mark != ".":
            return [cell.replace(".", mark) for cell in column.cells(rows)]
        return column.cells(rows)

    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(as_text, table.names))
    for rows in _batches(table, report):
        writer.writerows(zip(*(spelled(column, rows) for column in columns), strict=True))


def _write_text(table: Table, path: Path, report: Report) -> None:
    with writing(path) as file:
        # Without the mark Excel takes UTF-8 for Windows text. Plain ASCII needs none.
        if not all(text.isascii() for column in table.columns for text in (column.name, *column.levels)):
            file.write("\ufeff")
        write_rows(table, file, "\t" if kind_of(path) == ".tsv" else "", report)


def _check_lengths(table: Table, path: Path) -> None:
    for column in table.columns:
        # Excel counts in UTF-16, where an emoji is two characters.
        lengths = np.array([len(text.encode("utf-16-le", "replace")) // 2 for text in (*column.levels, column.name)])
        rows = np.flatnonzero(lengths[column.values] > _EXCEL_LETTERS) if column.kind == "text" else np.empty(0)
        if len(rows) or lengths[-1] > _EXCEL_LETTERS:
            where = f"Row {rows[0] + 1} of {quoted(column.name)}" if len(rows) else f"The title {quoted(column.name)}"
            raise FileError(path, None, f"{where} is longer than Excel's {_EXCEL_LETTERS:,} characters. Save as .csv.")


def _excel_cells(column: Column, rows: slice) -> list[Any]:
    if column.kind == "text":
        return [*column.cells(rows)]
    values = (column.values[rows] + (EXCEL_1970 if column.kind == "date" else 0)).tolist()
    if column.kind == "date":
        return [day if day >= _EXCEL_FIRST_DAY else text for day, text in zip(values, column.cells(rows), strict=True)]
    return ["" if value != value else value for value in values]


def _write_excel(table: Table, path: Path, report: Report) -> None:
    import xlsxwriter

    if len(table) > _EXCEL_ROWS or len(table.columns) > _EXCEL_COLUMNS:
        raise FileError(path, None, f"Excel holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns. Save as .csv.")
    _check_lengths(table, path)
    with replacing(path) as file, tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        day, moment = (book.add_format({"num_format": each}) for each in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
        sheet.freeze_panes(1, 0)
        for number, column in enumerate(table.columns):
            style = None
            if column.kind == "date":
                style = moment if np.any(column.values % 1 > 0) else day
            sheet.set_column(number, number, min(max(len(column.name) + 2, 20 if style is moment else 12), 40), style)
            sheet.write_string(0, number, column.name, bold)
        try:
            for rows in _batches(table, report):
                for row, cells in enumerate(
                    zip(*(_excel_cells(c, rows) for c in table.columns), strict=True), rows.start + 1
                ):
                    for number, cell in enumerate(cells):
                        if cell != "":
                            (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, number, cell)
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None


def _sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            return book.sheet_names
    except CalamineError, OSError:
        return []


def check_table_destination(path: Path) -> None:
    if kind_of(path) not in TABLE_WRITTEN or (kind_of(path) == ".xlsx" and is_gzip(path)):
        raise FileError(path, None, f"A table is saved as {' or '.join(TABLE_WRITTEN)}. Use one of these extensions.")
    # nnsim writes one sheet, so a workbook with more is somebody's own work.
    if kind_of(path) == ".xlsx" and path.is_file() and len(sheets := _sheet_names(path)) > 1:
        raise FileError(path, None, f"Saving would drop its sheets {', '.join(sheets[:9])}. Choose another name.")


def save_table(table: Table, path: PathLike, report: Report = lambda _: None) -> None:
    """Save a `table` at `path`, in the format of its extension. `report` hears the progress."""
    check_table_destination(Path(path))
    (_write_excel if kind_of(Path(path)) == ".xlsx" else _write_text)(table, Path(path), report)
