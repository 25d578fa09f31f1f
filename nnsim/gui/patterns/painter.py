"""Making patterns by hand: a pixel painter, and a pad that classifies what is drawn."""

import numpy as np
from PIL import Image, ImageDraw
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLineEdit, QWidget

from nnsim.core.arrays import Array
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import ARROWS, button, column, label, row
from nnsim.gui.training.answers import paint_top_three
from nnsim.gui.training.probe import Probe
from nnsim.network.family import traits_of
from nnsim.patterns import pattern_edits, pictures
from nnsim.patterns.naming import input_grid, output_names
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project

_PAD_PIXELS = 160
_MOST_EXAMPLES = 200


class Surface(QWidget):
    """Something to draw on, shaped like the input layer."""

    drawn = Signal()
    lifted = Signal()

    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__()
        self.document, self.probe = document, probe
        self.columns, self.rows, self.cells = 1, 1, np.arange(1)
        self.ink: Array = np.zeros((1, 1), np.float32)  # 0 to 1 per cell
        self._last = QPointF()
        self.setMinimumSize(120, 100)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def reshape(self, columns: int, rows: int, cells: Array) -> None:
        self.cells = cells
        if (columns, rows) != (self.columns, self.rows):
            self.columns, self.rows = columns, rows
            self.clear()

    def clear(self) -> None:
        self.ink = np.zeros((self.rows, self.columns), np.float32)
        self.update()

    @property
    def input_range(self) -> tuple[float, float]:
        return self.document.patterns.input_range if self.document.patterns else (0, 1)

    def inputs(self) -> Array:
        """What is drawn, as a pattern."""
        low, high = self.input_range
        return np.asarray(low + (high - low) * self.ink.ravel()[self.cells])

    def fitted_into(self, room: QRectF) -> QRectF:
        cell = min(room.width() / self.columns, room.height() / self.rows, 56)
        area = QRectF(0, 0, cell * self.columns, cell * self.rows)
        area.moveCenter(room.center())
        return area

    @property
    def area(self) -> QRectF:
        return self.fitted_into(QRectF(self.rect()).adjusted(2, 2, -2, -2))

    def _share(self, event: QMouseEvent) -> QPointF:
        area, at = self.area, event.position()
        return QPointF((at.x() - area.left()) / area.width(), (at.y() - area.top()) / area.height())

    def stroke(self, start: QPointF, end: QPointF, erases: bool, is_first: bool) -> None:
        """The ends are shares of the area's width and height."""
        raise NotImplementedError

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = self._share(event)
        self._draw(event, is_first=True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self._draw(event, is_first=False)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.lifted.emit()

    def _draw(self, event: QMouseEvent, is_first: bool) -> None:
        start, self._last = self._last, self._share(event)
        self.stroke(start, self._last, bool(event.buttons() & Qt.MouseButton.RightButton), is_first)
        self.update()
        self.drawn.emit()

    def paint_cells(self, painter: QPainter, area: QRectF) -> None:
        painter.drawImage(area, theme.picture(self.ink.ravel()[self.cells], self.cells, self.columns, self.rows))
        painter.setPen(QColor(theme.current().line))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)


class PixelGrid(Surface):
    """A click flips a cell, a stroke paints, and one with the right button erases.

    The arrow keys move a cursor, and X flips its cell.
    """

    wants_arrows = True

    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__(document, probe)
        self._touched, self._cursor = set[tuple[int, ...]](), (0, 0)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Pixel painter")

    def stroke(self, start: QPointF, end: QPointF, erases: bool, is_first: bool) -> None:
        path = np.linspace((start.y(), start.x()), (end.y(), end.x()), 2 * max(self.ink.shape)) * self.ink.shape
        cells = np.floor(path[((path >= 0) & (path < self.ink.shape)).all(axis=1)]).astype(int)
        self._touched = (set() if is_first else self._touched) | set(map(tuple, cells.tolist()))
        if erases or len(self._touched) > 1:
            self.ink[tuple(np.array([*self._touched], int).reshape(-1, 2).T)] = not erases
        elif is_first and len(cells):
            self.ink[tuple(cells[0])] = self.ink[tuple(cells[0])] <= 0.5

    def keyPressEvent(self, event: QKeyEvent) -> None:
        dx, dy = ARROWS.get(Qt.Key(event.key()), (0, 0))
        self._cursor = (self._cursor[0] + dy) % self.rows, (self._cursor[1] + dx) % self.columns
        if event.key() == Qt.Key.Key_X:
            self.ink[self._cursor] = self.ink[self._cursor] <= 0.5
            self.drawn.emit()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, colours = self.area, theme.current()
        cell = area.width() / self.columns
        with QPainter(self) as painter:
            self.paint_cells(painter, area)
            if cell >= 5:
                for k in range(1, max(self.columns, self.rows)):
                    x, y = min(area.left() + k * cell, area.right()), min(area.top() + k * cell, area.bottom())
                    painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
                    painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            if self.hasFocus():
                painter.setPen(QPen(QColor(colours.gold), 2))
                painter.drawRect(
                    QRectF(area.left() + self._cursor[1] * cell, area.top() + self._cursor[0] * cell, cell, cell)
                )


class Pad(Surface):
    """Free drawing, beside what the network sees of it and what it answers."""

    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__(document, probe)
        self.setAccessibleName("Drawing pad")
        self.clear()
        probe.updated.connect(self.update)

    def clear(self) -> None:
        super().clear()
        self._drawing = Image.new("L", (_PAD_PIXELS, _PAD_PIXELS))

    @property
    def area(self) -> QRectF:
        side = min(self.width() - 110, self.height() - 4)
        return QRectF(2, (self.height() - side) / 2, side, side)

    def stroke(self, start: QPointF, end: QPointF, erases: bool, is_first: bool) -> None:
        if erases:
            self.clear()
            return
        pen, radius = (
            ImageDraw.Draw(self._drawing),
            _PAD_PIXELS * max(0.06, 0.3 / max(self.columns, self.rows)),
        )
        points = [(each.x() * _PAD_PIXELS, each.y() * _PAD_PIXELS) for each in (start, end)]
        pen.line(points, 255, round(2 * radius))
        pen.circle(points[1], radius, 255)
        patterns, examples = self.document.project.patterns(), None
        if patterns and patterns.n_inputs == len(self.cells):
            picked, (low, high) = (
                patterns.inputs[:: -(-len(patterns) // _MOST_EXAMPLES)],
                patterns.input_range,
            )
            examples = np.zeros((len(picked), self.ink.size), np.float32)
            examples[:, self.cells] = (picked - low) / (high - low)
        self.ink = pictures.fitted(np.asarray(self._drawing) / 255, self.columns, self.rows, examples)
        if examples is not None and np.isin(examples, (0, 1)).all():
            self.ink = (self.ink > 0.45).astype(np.float32)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        area, reading, drawing = self.area, self.probe.reading, np.asarray(self._drawing).ravel() / 255
        self.paint_cells(
            painter,
            self.fitted_into(QRectF(area.right() + 12, area.top(), 92, min(92, area.height() - 120))),
        )
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, theme.picture(drawing, np.arange(len(drawing)), _PAD_PIXELS, _PAD_PIXELS))
        painter.drawRect(area)
        if reading.has_run and self.ink.any():
            names = output_names(reading.network, self.document.project.patterns())
            paint_top_three(
                painter,
                QRectF(area.right() + 12, area.bottom() - 112, 92, 120),
                reading.values[reading.network.output_units],
                names,
            )


class Sketcher(QWidget):
    """Draw, name the class, Enter."""

    def __init__(self, surface: Surface, hint: str) -> None:
        super().__init__()
        self.surface, self._document = surface, surface.document
        self.name = QLineEdit(placeholderText="Class, then Enter")
        self.name.setAccessibleName("Class")
        self.name.returnPressed.connect(self.add)
        for forget in (surface.clear, self.name.clear):
            self._document.replaced.connect(forget)
        surface.lifted.connect(self.name.setFocus)
        surface.drawn.connect(lambda: surface.probe.show_inputs(self.surface.inputs()))
        tools = row(button("Clear", self._clear), button("Load", self._load), button("Replace", self._replace))
        for k, tip in (
            (1, "Start from the current pattern"),
            (2, "Put this in place of the current pattern"),
        ):
            if (item := tools.itemAt(k)) and (widget := item.widget()):
                widget.setToolTip(tip)
                widget.setVisible(isinstance(surface, PixelGrid))
        layout = column(
            label(hint, "help", wrap=True),
            surface,
            row(self.name, button("Add", self.add, "primary")),
            tools,
            margin=8,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def follow(self) -> None:
        self.surface.reshape(*input_grid(self._document.network, self._document.patterns))

    def _clear(self) -> None:
        self.surface.clear()
        self.surface.probe.show_inputs()

    def _load(self) -> None:
        if patterns := self._document.patterns:
            (low, high), self.surface.ink = self.surface.input_range, np.zeros_like(self.surface.ink)
            self.surface.ink.flat[self.surface.cells] = (patterns.inputs[self._document.pattern_index] - low) / (
                high - low
            )
            self.surface.update()

    def _replace(self) -> None:
        if self._document.patterns:
            index = self._document.pattern_index
            self._document.edit_patterns(
                "Repaint pattern", lambda p: pattern_edits.set_values(p, index, 0, self.surface.inputs())
            )

    def add(self) -> None:
        index = self._document.set_index

        def added(project: Project) -> Project:
            network = project.network
            project = (
                project
                if project.sets
                else project.with_set(Patterns.blank(network.n_inputs, network.n_outputs, "Painted"))
            )
            patterns = project.sets[index].patterns
            names = network.units.name[network.output_units].tolist() if network.n_outputs == patterns.n_outputs else []
            names = output_names(network) if all(names) and names else names
            is_numbered = traits_of(network).answers_class_number
            patterns = pattern_edits.add_example(
                patterns, self.surface.inputs(), self.name.text().strip(), names, patterns.levels or (0, 1), is_numbered
            )
            return project.with_patterns(index, patterns).with_network(
                pattern_edits.with_class_names(network, patterns)
            )

        if self._document.edit("Add pattern", added):
            self._document.show_pattern(-1)
            self.name.clear()
            self.surface.setFocus()
            self._clear()
