"""Reads Excel and OpenDocument workbooks, and the web pages that some programs export under their names."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from typing import BinaryIO

from nnsim.core.limits import MAX_TABLE_BYTES, check_table_size, check_unpacked_size
from nnsim.errors import NnsimError, Report, warn
from nnsim.formats.files import ZIP_DAMAGE, located
from nnsim.formats.tables.layout import Row, table_from
from nnsim.formats.tables.options import Hints, Imported, TableOptions
from nnsim.tables.cells import POINT, cell_of

_SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # a zip, and the compound file of .xls


def is_workbook(path: Path) -> bool:
    """Whether a file is a workbook. Its content decides, as a name such as .xls is also given to text."""
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def _check_unpacked(file: BinaryIO) -> None:
    """The workbook library would unpack without end."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(sum(member.file_size for member in archive.infolist()), MAX_TABLE_BYTES)
            if damaged := archive.testzip():  # which also finds a size that is understated
                raise zipfile.BadZipFile(f"{damaged} is damaged")
    file.seek(0)


def read_workbook(path: Path, options: TableOptions, hints: Hints, report: Report) -> Imported:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            _check_unpacked(file)
            book = CalamineWorkbook.from_filelike(file)
        if options.sheet > len(book.sheet_names):
            raise NnsimError(f"There is no sheet {options.sheet}. The sheets are: {', '.join(book.sheet_names)}.")
        visible = [k for k, each in enumerate(book.sheets_metadata, 1) if each.visible == SheetVisibleEnum.Visible]
        numbers = [options.sheet] if options.sheet else visible or [1]
        sheets = {number: book.get_sheet_by_index(number - 1, load_merged_cells=False) for number in numbers}
        number, sheet = max(sheets.items(), key=lambda pair: pair[1].height * pair[1].width)
    except (CalamineError, *ZIP_DAMAGE) as error:
        raise NnsimError(
            f"This workbook cannot be read ({error}). Save it again, without a password or cells far from the table."
        ) from None
    if sum(each.height > 1 for each in sheets.values()) > 1:
        chosen = f"Read sheet {number}, '{sheet.name}', which is the largest."
        warn(located(path, None, f"{chosen} Set the sheet to read another."))
    check_table_size(sheet.height, sheet.width)

    def rows() -> Iterator[Row]:
        for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            yield line, list(map(cell_of, cells))
            report(min(line / sheet.height, 1) / 2)

    return table_from(path, rows(), replace(options, sheet=number), hints, POINT, report, is_typed=True)


class _Page(HTMLParser):
    """Gathers the rows of each table of a web page."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[list[Row]] = []
        self._cell: list[str] | None = None

    def handle_starttag(self, tag: str, attributes: object) -> None:
        if tag in ("table", "tr", "td", "th"):
            self.handle_endtag("td")  # which may be left out
        if tag == "table":
            self.tables.append([])
        elif tag == "tr" and self.tables:
            self.tables[-1].append((self.getpos()[0], []))
        elif tag in ("td", "th") and self.tables and self.tables[-1]:
            self._cell = []
        elif tag == "br":
            self.handle_data(" ")

    def handle_data(self, data: str) -> None:
        if self._cell is not None:
            self._cell.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag in ("table", "tr", "td", "th") and self._cell is not None:
            self.tables[-1][-1][1].append(" ".join("".join(self._cell).split()))
            self._cell = None


def parse_page(text: str, path: Path, options: TableOptions, hints: Hints, report: Report) -> Imported:
    """The largest table of a web page."""
    page = _Page()
    try:
        page.feed(text)
    except AssertionError as error:  # which is how the parser refuses
        raise NnsimError(f"This is a damaged web page ({error}). Export it again.") from None
    if not any(page.tables):
        raise NnsimError(
            "This is XML or a web page without a table, not a workbook. Open it in a spreadsheet, and save it as .xlsx."
        )
    largest = max(page.tables, key=len)
    return table_from(path, iter(largest), options, hints, "", report)
