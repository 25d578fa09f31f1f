"""The pattern set on show, as a table that can be edited."""

import csv
import io
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    Qt,
)
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QAbstractItemView

from nnsim.errors import NnsimError, Report
from nnsim.formats.snns.snns_text import number, spelled
from nnsim.formats.tables import sheet
from nnsim.formats.tables.writer import as_text, from_text
from nnsim.gui.background import Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.clipboard import CELLS_AT_ONCE, copy_cells
from nnsim.gui.tables.grid import ROOT, Grid, Index, Role
from nnsim.patterns import pattern_edits
from nnsim.patterns.naming import output_names
from nnsim.patterns.patterns import Patterns

_CLASS = 0  # the first column; the inputs and the targets follow


class PatternModel(QAbstractTableModel):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.patterns: Patterns | None = None
        self._titles: list[str] = []

    def follow(self) -> None:
        patterns, network = self._document.patterns, self._document.network
        titles = []
        if patterns is not None:
            inputs = network.units.name[network.input_units].tolist()
            if len(set(inputs) - {""}) != patterns.n_inputs or len(inputs) != patterns.n_inputs:
                inputs = [f"x{k + 1}" for k in range(patterns.n_inputs)]
            fits = 0 < network.n_outputs == patterns.n_outputs
            outputs = output_names(network, patterns, sign="") if fits else range(1, patterns.n_outputs + 1)
            titles = ["class", *inputs, *(f"→ {name}" for name in outputs)]
        if titles != self._titles or len(patterns or ()) != self.rowCount():
            self.beginResetModel()
            self.patterns, self._titles = patterns, titles
            self.endResetModel()
        elif patterns is not self.patterns:
            self.patterns = patterns
            if patterns:
                self.dataChanged.emit(self.index(0, 0), self.index(len(patterns) - 1, len(titles) - 1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.patterns or ())

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole:
            return None
        return self._titles[section] if orientation == Qt.Orientation.Horizontal else str(section + 1)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable

    def text(self, row: int, column: int, is_exact: bool = True) -> str:
        patterns = self.patterns
        assert patterns is not None
        if column == _CLASS:
            return "" if patterns.classes is None else str(patterns.classes[row])
        is_input = patterns.targets is None or column <= patterns.n_inputs
        table = patterns.inputs if is_input or patterns.targets is None else patterns.targets
        value = table[row, column - 1 - (0 if is_input else patterns.n_inputs)]
        return str(value).removesuffix(".0") if is_exact else f"{value:.4g}"

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return self.text(index.row(), index.column(), role == Role.EditRole)
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role == Role.BackgroundRole and self.patterns and index.column() > self.patterns.n_inputs:
            return QColor(theme.current().panel)
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        row, column = index.row(), index.column()
        return value != self.text(row, column) and self._document.edit_patterns(
            "Edit pattern", lambda patterns: _with_cells(patterns, row, column, [[str(value).strip()]])
        )


def _with_cells(patterns: Patterns, row: int, column: int, cells: list[list[str]]) -> Patterns:
    if len({len(each) for each in cells}) > 1:
        raise NnsimError("The pasted rows differ in length. Copy a block without empty cells.")
    numbers = [[number(cell) for cell in each[column == _CLASS :]] for each in cells]
    patterns = pattern_edits.set_values(patterns, row, max(column - 1, 0), numbers)
    if column == _CLASS:
        patterns = pattern_edits.set_classes(patterns, row, [from_text(each[0]) for each in cells])
    return patterns


def _spelled_cells(patterns: Patterns, rows: range, columns: range, report: Report) -> str:
    text, step = io.StringIO(), max(1, CELLS_AT_ONCE // len(columns))
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for start in rows[::step]:
        report((start - rows.start) / len(rows))
        part = slice(start, min(start + step, rows.stop))
        values = np.hstack([each[part] for each in (patterns.inputs, patterns.targets) if each is not None])
        values = values[:, max(columns.start - 1, 0) : columns.stop - 1]
        words, width = spelled(values), values.shape[1]
        for k in range(len(values)):
            name = "" if patterns.classes is None else as_text(patterns.classes[start + k])
            cells = words[k * width : (k + 1) * width]
            writer.writerow([name, *cells] if columns.start == _CLASS else cells)
    return text.getvalue()


class PatternTable(Grid):
    def __init__(self, document: Document, tasks: Tasks) -> None:
        super().__init__("Pattern table")
        self._document, self._tasks, self.cells = document, tasks, PatternModel(document)
        self.setModel(self.cells)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ContiguousSelection)
        self.horizontalHeader().setDefaultSectionSize(62)
        self.selectionModel().currentRowChanged.connect(self._show_row)

    def follow(self) -> None:
        self.cells.follow()
        if self.cells.patterns and self.currentIndex().row() != self._document.pattern_index:
            self.setCurrentIndex(self.cells.index(self._document.pattern_index, max(self.currentIndex().column(), 0)))

    def _show_row(self, index: QModelIndex) -> None:
        if index.isValid():
            self._document.show_pattern(index.row())

    def _block(self) -> tuple[range, range]:
        """The selected rows and columns."""
        if not (selection := self.selectionModel().selection()).isEmpty():
            each = selection.first()
            return range(each.top(), each.bottom() + 1), range(each.left(), each.right() + 1)
        return range(0), range(0)

    def _select_rows(self, first: int, count: int) -> None:
        self._document.show_pattern(first)
        corners = (
            self.cells.index(first, 0),
            self.cells.index(first + count - 1, self.cells.columnCount() - 1),
        )
        self.selectionModel().select(QItemSelection(*corners), QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def add_row(self) -> None:
        at = self._block()[0].stop or self.cells.rowCount()
        if self._document.patterns is not None and self._document.edit_patterns(
            "Add pattern", lambda p: pattern_edits.insert(p, Patterns(np.zeros((1, p.n_inputs))), at)
        ):
            self._document.show_pattern(at)

    def move_rows(self, step: int) -> None:
        rows = self._block()[0]
        if rows and 0 <= rows.start + step <= self.cells.rowCount() - len(rows):
            self._document.edit_patterns("Move patterns", lambda p: pattern_edits.move(p, rows, rows.start + step))
            self._select_rows(rows.start + step, len(rows))

    def delete(self) -> None:
        if rows := self._block()[0]:
            self._document.edit_patterns("Delete patterns", lambda patterns: pattern_edits.remove(patterns, rows))

    def duplicate(self) -> None:
        rows = self._block()[0]
        if rows and self._document.edit_patterns(
            "Duplicate patterns", lambda p: pattern_edits.insert(p, p.take(rows), rows.stop)
        ):
            self._select_rows(rows.stop, len(rows))

    def select_all(self) -> None:
        self.selectAll()

    def copy(self) -> None:
        (rows, columns), patterns = self._block(), self.cells.patterns
        if rows and patterns:
            copy_cells(self._tasks, len(rows) * len(columns), partial(_spelled_cells, patterns, rows, columns))

    def paste(self) -> None:
        """Cells go in from the current one on. A table with titles, or with no set to go into, becomes a set."""
        text, document, (rows, columns) = QGuiApplication.clipboard().text(), self._document, self._block()
        before, n_inputs, width = document.patterns, document.network.n_inputs or None, self.cells.columnCount()

        def pasted() -> tuple[Patterns | None, bool]:
            """The patterns, and whether they are a new set."""
            try:
                cells = sheet.pasted_cells(text)
                if not cells:
                    return None, False
                if before is None or sheet.has_titles(cells):
                    return sheet.parse_sheet(text, n_inputs, "Pasted"), True
            except NnsimError as error:
                raise NnsimError(f"Cannot paste this. {error}") from None
            # Numbers pasted at the left edge are values. If there is one more than fits, the first is the class.
            has_class = len(cells[0]) == width or not sheet.is_numeric(cells[0][0])
            return _with_cells(before, rows.start, columns.start if columns.start or has_class else 1, cells), False

        def take(result: tuple[Patterns | None, bool]) -> None:
            patterns, is_new = result
            if patterns is None:
                return
            if is_new:
                document.add_patterns("Paste", patterns)
            elif document.patterns is before:
                document.edit_patterns("Paste", lambda _: patterns)
            else:
                document.refused.emit("The set was changed meanwhile, so nothing was pasted. Paste again.")

        if len(text) > 4 * CELLS_AT_ONCE:
            self._tasks.start("Pasting", lambda _: pasted(), take)
            return
        try:
            take(pasted())
        except NnsimError as error:
            document.refused.emit(str(error))
