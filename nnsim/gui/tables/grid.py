"""Shows some rows of a table of any length."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QHeaderView, QTableView, QWidget

from nnsim.core.arrays import Array
from nnsim.errors import Report
from nnsim.formats.tables.writer import write_rows
from nnsim.gui.background import Tasks
from nnsim.gui.parts import theme
from nnsim.gui.parts.clipboard import copy_cells
from nnsim.tables.table import Table

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
_SIZED_COLUMNS = 60


class Grid(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.verticalHeader().setDefaultSectionSize(24)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def setModel(self, model: QAbstractItemModel | None) -> None:
        super().setModel(model)
        # A header asks whether its whole column is selected, which would call the model for each cell at each paint.
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSelectionModel(QItemSelectionModel(self.model(), header))

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Tab goes to the next cell without opening it, as the edit may rebuild the table under an open one."""
        step = {hint.EditNextItem: 1, hint.EditPreviousItem: -1}.get(hint, 0)
        super().closeEditor(editor, hint.NoHint if step else hint)
        if step and (current := self.currentIndex()).isValid():
            row, column = divmod(current.column() + step, self.model().columnCount())
            if (following := self.model().index(current.row() + row, column)).isValid():
                self.setCurrentIndex(following)


class RowsModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.rows = Table(()), np.empty(0, np.intp)
        self.numbers: Array | None = None  # what to call the table's rows, from 0
        self.marked: dict[str, Array] = {}  # by column: the cells that stand out
        self.edit: Callable[[int, str, str], object] | None = None
        self.shows_kinds = False

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str((self.rows[section] if self.numbers is None else self.numbers[self.rows[section]]) + 1)
        column = self.table.columns[section]
        return f"{column.name}\n{column.kind} {column.unit}".strip() if self.shows_kinds else column.name

    def flags(self, index: Index) -> Qt.ItemFlag:
        usual = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return usual | Qt.ItemFlag.ItemIsEditable if self.edit else usual

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, row = self.table.columns[index.column()], self.rows[index.row()]
        if role in (Role.DisplayRole, Role.EditRole):
            return column.cells(slice(row, row + 1))[0]
        if role == Role.TextAlignmentRole and column.kind == "number":
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.BackgroundRole and column.name in self.marked and self.marked[column.name][row]:
            return QColor(theme.current().caution)
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if self.edit and value != self.data(index):
            self.edit(int(self.rows[index.row()]), self.table.names[index.column()], str(value))
        return True

    def sort(self, section: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= section < len(self.table.columns):
            column = self.table.columns[section]
            keys = (column.categories.codes if column.kind == "text" else column.values)[self.rows]
            self.beginResetModel()
            self.rows = self.rows[np.argsort(keys if order == Qt.SortOrder.AscendingOrder else -keys, kind="stable")]
            self.endResetModel()


class RowsView(Grid):
    """A click on a title sorts the view, and leaves the table as it is."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.cells = RowsModel()
        self.setModel(self.cells)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ContiguousSelection)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def show_rows(self, table: Table, rows: Array | None = None, numbers: Array | None = None) -> None:
        cells, header, current = self.cells, self.horizontalHeader(), self.currentIndex()
        is_alike = table.names == cells.table.names
        cells.beginResetModel()
        cells.table, cells.rows, cells.numbers = table, np.arange(len(table)) if rows is None else rows, numbers
        cells.endResetModel()
        if is_alike:
            cells.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
            self.setCurrentIndex(cells.index(current.row(), current.column()))
        else:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        for number, column in enumerate(table.columns[:_SIZED_COLUMNS]):
            longest = max(column.cells(slice(200)), key=len, default="")
            widest = max(map(self.fontMetrics().horizontalAdvance, [column.name, column.kind, longest]))
            self.setColumnWidth(number, max(min(widest + 26, 340), self.columnWidth(number) if is_alike else 0))

    @property
    def selected_rows(self) -> Array:
        """The selected rows, by their numbers in the table."""
        selection = self.selectionModel().selection()
        return (
            self.cells.rows[:0]
            if selection.isEmpty()
            else self.cells.rows[selection.first().top() : selection.first().bottom() + 1]
        )

    def select_all(self) -> None:
        self.selectAll()

    def copy(self, tasks: Tasks) -> None:
        """Whole rows, with the titles."""
        table, rows = self.cells.table, self.selected_rows

        def spelled(report: Report) -> str:
            write_rows(table.take(rows), text := io.StringIO(), "\t", report)
            return text.getvalue()

        if len(rows):
            copy_cells(tasks, len(rows) * len(table.columns), spelled)
