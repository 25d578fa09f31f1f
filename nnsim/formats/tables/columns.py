"""Reads the written cells of a whole table as numbers, dates and text. The columns settle each other's doubts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError, Report, counted, warn
from nnsim.formats.files import FileError, located
from nnsim.formats.tables.options import GUESS, Hints, TableOptions
from nnsim.tables.cells import COMMA, POINT, CellError, Reading, with_coded_gaps
from nnsim.tables.dates import DAY_FIRST, MONTH_FIRST
from nnsim.tables.table import Column, Kind, folded

BETWEEN = "\0"  # cells that wait for the end of the file; one long text takes a tenth of the memory of many short ones


def check_named(kinds: Mapping[str, Kind], names: list[str]) -> None:
    if unknown := [name for name in kinds if folded(name) not in map(folded, names)]:
        raise NnsimError(f"There is no column '{unknown[0]}'. The table has: {', '.join(names[:60])}.")


@dataclass(frozen=True)
class WrittenColumns:
    """The cells of a table, column by column, that are yet to be read as numbers, dates or text."""

    path: Path
    names: list[str]
    parts: list[list[str]]
    types: list[list[Array]]
    lines: list[int]

    def _cells(self, number: int) -> list[str]:
        return BETWEEN.join(self.parts[number]).split(BETWEEN)

    def _warn(self, row: int, message: str) -> None:
        warn(located(self.path, self.lines[row], message))

    def read(
        self, options: TableOptions, hints: Hints, texts: Mapping[str, Kind], usual_mark: str, report: Report
    ) -> tuple[list[Column], str, str, str]:
        """The columns, the decimal mark, the order of day and month, and in a preview the first problem."""
        check_named(hints.kinds, self.names)
        kinds, needed, known = (
            {folded(name): kind for name, kind in each.items()} for each in (hints.kinds, hints.needed, texts)
        )
        readings = []
        for number, name in enumerate(self.names):
            report(0.5 + number / len(self.names) / 2)
            types = np.concatenate(self.types[number]) if self.types[number] else None
            readings.append(Reading.of(name, self._cells(number), (known | needed | kinds).get(folded(name)), types))
        told = {reading.telling for reading in readings}
        marks = {options.decimal} - {GUESS} or told & {POINT, COMMA} or {usual_mark}
        orders = {options.dates} - {GUESS} or told & {DAY_FIRST, MONTH_FIRST}
        columns, problem = [], ""
        for number, reading in enumerate(readings):
            key = folded(reading.name)
            is_carried = bool(needed) and key not in needed and key not in kinds
            cells = self._cells(number) if reading.needs_cells or is_carried else []
            try:
                column = reading.column(cells, marks | orders, forgiving=key in kinds)
            except CellError as error:
                columns.append(Column.of_text(reading.name, cells))
                if not is_carried and not hints.is_preview:
                    raise FileError(self.path, self.lines[error.row], error.problem) from None
                if not is_carried:
                    problem = problem or f"Line {self.lines[error.row]}: {error.problem}"
                continue
            if is_carried and not _survives(column, cells, COMMA in marks):
                column = Column.of_text(reading.name, cells)  # 1.10 may be a code, so it goes through as written
            elif len(reading.strays):
                count = counted(len(reading.strays), "cell")
                self._warn(reading.strays[0], f"{count} of '{reading.name}' could not be read, and became gaps.")
            if not needed and key not in kinds:
                column = self._with_coded_gaps(column)
            columns.append(column)
        mark, order = (next(iter(each)) if len(each - {""}) == 1 else GUESS for each in (marks, orders))
        return columns, mark, order, problem

    def _with_coded_gaps(self, column: Column) -> Column:
        coded = with_coded_gaps(column)
        if coded is not column:
            rows = np.flatnonzero(column.values == coded.gap_code)
            found = f"{coded.gap_code:.12g} in {counted(len(rows), 'cell')} of '{column.name}' is taken for a gap."
            self._warn(rows[0], f"{found} To keep it as a value, set the column's kind to number.")
        return coded


def _survives(column: Column, cells: list[str], has_decimal_comma: bool) -> bool:
    """Whether saving the column would spell its cells as they were."""
    return column.cells() == [cell.strip().replace(",", ".") if has_decimal_comma else cell.strip() for cell in cells]
