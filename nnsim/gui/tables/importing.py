"""The preview of a table that is being imported, where the guesses can be corrected."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from nnsim.errors import NnsimError, Report, collect_warnings, counted
from nnsim.formats.tables.options import GUESS, Hints, Imported, TableOptions
from nnsim.gui.background import Latest, Task, Tasks
from nnsim.gui.parts.forms import Form
from nnsim.gui.parts.widgets import Choice, boxed, button, column, label, later, row
from nnsim.gui.tables.grid import RowsView
from nnsim.tables.table import KINDS, Kind, Table

Reader = Callable[[TableOptions, Hints, Report], Imported]
Uses = Mapping[str, Callable[[Table], object]]  # by caption; the last is the usual one


class ImportDialog(QDialog):
    def __init__(
        self, parent: QWidget, tasks: Tasks, name: str, read: Reader, uses: Uses, needed: Mapping[str, Kind]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._read, self._needed, self._reading = read, needed, Latest(tasks, f"Reading {name}")
        self._kinds: dict[str, Kind] = {}
        self.form, self.preview = Form(TableOptions()), RowsView("Preview")
        self.preview.cells.shows_kinds = True
        self.preview.setSortingEnabled(False)
        self.preview.selectionModel().currentChanged.connect(self._show_kind)
        self.form.edited.connect(self._start_afresh)
        self.kind, self._column = Choice((kind, kind) for kind in KINDS), label(style="heading", wrap=True)
        self.kind.setAccessibleName("Kind")
        self.kind.on_choice(self._set_kind)
        self.summary, self.problem = label(style="muted", wrap=True), label(style="fault", wrap=True)
        self._progress = QProgressBar(textVisible=False, maximum=0)
        self._uses = [
            button(title, partial(self._use, use), ("primary" if title == list(uses)[-1] else ""))
            for title, use in uses.items()
        ]
        self._uses[-1].setDefault(True)
        side = boxed(column(self.form, self._column, self.kind, None))
        side.setFixedWidth(240)
        left = column(self.preview, self._progress, self.summary, self.problem)
        left.setStretch(0, 1)
        self.setLayout(
            column(row(left, side, spacing=14), row(None, button("Cancel", self.reject), *self._uses), margin=14)
        )
        self.resize(1040, 560)
        self.finished.connect(self._reading.cancel)
        self._refresh()

    def _start_afresh(self) -> None:
        self._kinds = {}  # the columns may be others now
        self._refresh()

    def _refresh(self) -> None:
        options, hints = self.form.value, Hints(dict(self._kinds), self._needed, is_preview=True)

        def read(task: Task) -> tuple[Imported, list[str]]:
            with collect_warnings() as warnings:
                try:
                    return self._read(options, hints, task.report), warnings
                except (NnsimError, MemoryError) as error:
                    return Imported(Table(()), options, str(error) or "There is not enough memory for this table."), []

        self._progress.show()
        for each in self._uses:
            each.setEnabled(False)
        self._reading.start(read, lambda result: self._show(*result))

    def _show(self, imported: Imported, warnings: list[str]) -> None:
        table, parameters = imported.table, TableOptions.parameters()
        self.preview.show_rows(table)
        found = [
            f"{parameters[key].label.lower()}: {value}"
            for key, value in imported.guesses.values().items()
            if value not in (GUESS, 0)
        ]
        sizes = f"{counted(len(table), 'row')}, {counted(len(table.columns), 'column')}. Read with {', '.join(found)}."
        self.summary.setText("\n".join([sizes, *warnings]) if table.columns else "")
        self.problem.setText(imported.problem)
        self._progress.hide()
        for each in self._uses:
            each.setEnabled(not imported.problem)
        self._show_kind()

    def _show_kind(self) -> None:
        columns = self.preview.cells.table.columns
        self.kind.setEnabled(bool(columns))
        if columns:
            current = columns[max(self.preview.currentIndex().column(), 0)]
            self._column.setText(f"Kind of {current.name[:60]}")
            self.kind.show_value(current.kind)

    def _set_kind(self, kind: Kind) -> None:
        self._kinds[self.preview.cells.table.names[max(self.preview.currentIndex().column(), 0)]] = kind
        self._refresh()

    def _use(self, use: Callable[[Table], object]) -> None:
        self.accept()
        later(partial(use, self.preview.cells.table))
