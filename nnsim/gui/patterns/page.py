"""The Data page: the sets, the table of one, and the tools that paint patterns."""

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from nnsim.gui.background import Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.widgets import boxed, button, column, label, row
from nnsim.gui.patterns.painter import Pad, PixelGrid, Sketcher
from nnsim.gui.patterns.plane import PlanePainter, fits_the_plane
from nnsim.gui.patterns.sets import SetList
from nnsim.gui.patterns.table import PatternTable
from nnsim.gui.training.probe import Probe
from nnsim.patterns.naming import picture_shape_of


class DataPage(QWidget):
    def __init__(self, document: Document, probe: Probe, tasks: Tasks) -> None:
        super().__init__()
        self._document = document
        self.sets, self.table = SetList(document, tasks), PatternTable(document, tasks)
        self.painter = Sketcher(PixelGrid(document, probe), "Paint a pattern and name its class.")
        self.pad = Sketcher(Pad(document, probe), "Draw at any size; the network answers as you go.")
        self.plane = PlanePainter(document, probe)
        self.tools = QTabWidget()
        self.tools.setFixedWidth(330)
        for tool, title in ((self.painter, "Paint"), (self.pad, "Pad"), (self.plane, "Plane")):
            self.tools.addTab(tool, title)
        self._row_tools = boxed(
            row(
                button("Add row", self.table.add_row),
                button("Delete", self.table.delete),
                button("Up", lambda: self.table.move_rows(-1)),
                button("Down", lambda: self.table.move_rows(1)),
                None,
            )
        )
        self._hint = label(style="help", wrap=True)
        middle = column(self._hint, self.table, self._row_tools)
        middle.setContentsMargins(0, 10, 10, 10)
        self.setLayout(row(self.sets, middle, self.tools, spacing=0))
        document.changed.connect(self._follow)
        document.pattern_changed.connect(self._follow)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The painting tools grow with the window."""
        self.tools.setFixedWidth(max(330, min(int(0.36 * self.width()), self.height() - 40)))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        if not self.isVisible():
            return
        patterns = self._document.patterns
        sizes = self._document.network if patterns is None else patterns
        self.sets.follow()
        self.table.follow()
        self._row_tools.setEnabled(patterns is not None)
        self._hint.setText("No patterns yet. Paint some, paste cells from a spreadsheet, or choose New set.")
        self._hint.setVisible(not patterns)
        is_plain = patterns is None or not (patterns.input_extent or patterns.target_extent)
        shape = picture_shape_of(self._document.network, patterns)
        is_grey = is_plain and (shape is None or shape[0][2] == 1)
        usable = [
            is_grey and sizes.n_inputs > 2,
            is_grey and sizes.n_inputs > 8,
            is_plain and fits_the_plane(sizes.n_inputs, sizes.n_outputs),
        ]
        before = [self.tools.isTabVisible(index) for index in range(len(usable))]
        followers = self.painter.follow, self.pad.follow, self.plane.follow
        for index, (follow, is_usable) in enumerate(zip(followers, usable, strict=True)):
            if self.tools.isTabVisible(index) != is_usable:
                self.tools.setTabVisible(index, is_usable)
            if is_usable:
                follow()
        if any(usable) and usable != before:
            self.tools.setCurrentIndex(usable.index(True))
        self.tools.setVisible(any(usable))
