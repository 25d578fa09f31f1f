"""Patterns painted in the plane: points of some classes over two inputs, or a curve over one."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.frame import colour_of
from nnsim.gui.parts.shapes import polygon
from nnsim.gui.parts.widgets import Choice, column, label, row
from nnsim.gui.training.probe import Probe
from nnsim.patterns import pattern_edits
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project

_SPACING = 11  # pixels between the points of a stroke
_CURVE_STEPS = 50
_MOST_SHOWN = 3000


class Plane(QWidget):
    def __init__(self, document: Document, probe: Probe, brush: Choice) -> None:
        super().__init__()
        self._document, self._probe, self._brush = document, probe, brush
        self._last, self._stroke = QPointF(), object()
        self.setMinimumSize(120, 100)
        self.setCursor(Qt.CursorShape.CrossCursor)
        probe.updated.connect(self.update)

    @property
    def patterns(self) -> Patterns:
        network, patterns = self._document.network, self._document.patterns
        return Patterns.blank(network.n_inputs, network.n_outputs, "Painted") if patterns is None else patterns

    @property
    def area(self) -> QRectF:
        side = min(self.width(), self.height()) - 12
        return QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)

    def _range(self) -> tuple[float, float]:
        places = places_of(self.patterns)
        return float(np.floor(places.min(initial=0))), float(np.ceil(places.max(initial=1)))

    def _pixels(self, places: Array) -> Array:
        (low, high), area = self._range(), self.area
        return np.asarray((places - low) / (high - low) * (area.width(), -area.height()) + (area.left(), area.bottom()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last, self._stroke = event.position(), object()
        self._draw(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and (
            self.patterns.n_inputs == 1 or (event.position() - self._last).manhattanLength() >= _SPACING
        ):
            self._draw(event)

    def _draw(self, event: QMouseEvent) -> None:
        (low, high), area, index = self._range(), self.area, self._document.set_index
        ends = np.array([(at.x() - area.left(), area.bottom() - at.y()) for at in (self._last, event.position())])
        ends = low + (high - low) * np.clip(ends / area.width(), 0, 1)
        self._last, patterns = event.position(), self.patterns

        def painted(project: Project) -> Project:
            if event.buttons() & Qt.MouseButton.RightButton:
                near = np.linalg.norm(places_of(patterns) - ends[1], axis=1) < 0.05 * (high - low)
                changed = patterns.take(~near)
            elif patterns.n_inputs == 1:
                changed = pattern_edits.paint_curve(patterns, ends, (high - low) / _CURVE_STEPS)
            else:
                off, on = patterns.levels or (0, 1)
                is_on = np.arange(patterns.n_outputs) == self._brush.value
                changed = pattern_edits.insert(patterns, Patterns([ends[1].round(3)], [np.where(is_on, on, off)]))
            return project.with_patterns(index, changed) if project.sets else project.with_set(changed)

        self._document.edit("Paint", painted, self._stroke)

    def paintEvent(self, event: QPaintEvent) -> None:
        patterns, colours, reading = self.patterns, theme.current(), self._probe.reading
        if patterns.targets is None or not fits_the_plane(patterns.n_inputs, patterns.n_outputs):
            return
        rows = np.arange(0, len(patterns), len(patterns) // _MOST_SHOWN + 1)
        places, classes = places_of(patterns)[rows], classes_of(patterns)[rows]
        result = reading.whole_set if reading.patterns is patterns else None
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.line))
            painter.setBrush(QColor(colours.paper))
            painter.drawRect(self.area)
            painter.setFont(theme.font(11))
            painter.setPen(QColor(colours.muted))
            corners = Qt.AlignmentFlag.AlignBottom, Qt.AlignmentFlag.AlignRight
            for corner, value in zip(corners, self._range(), strict=True):
                painter.drawText(self.area.adjusted(6, 4, -6, -4), corner, f"({value:g}, {value:g})")
            if patterns.n_inputs == 1 and result:
                painter.setPen(QPen(QColor(colours.negative), 2))
                answers = np.hstack([places[:, :1], np.nan_to_num(result.outputs[rows])])
                painter.drawPolyline(polygon(self._pixels(answers[np.argsort(answers[:, 0])])))
            painter.setPen(Qt.PenStyle.NoPen)
            for (x, y), kind in zip(self._pixels(places).tolist(), classes.tolist(), strict=True):
                paint_point(painter, QPointF(x, y), kind, 3.5)


def places_of(patterns: Patterns) -> Array:
    """Each pattern's x and y: its two inputs, or its input and its target."""
    if patterns.targets is None or patterns.n_inputs == 2:
        return patterns.inputs
    return np.hstack([patterns.inputs, patterns.targets])


def classes_of(patterns: Patterns) -> Array:
    """For each pattern, the number of its colour and shape. The points of a curve all have the first."""
    if patterns.targets is None or patterns.n_inputs == 1:
        return np.zeros(len(patterns), int)
    if patterns.n_outputs > 1:
        return np.asarray(patterns.targets.argmax(axis=1))
    return np.asarray(patterns.targets[:, 0] <= sum(patterns.levels or (0, 1)) / 2, int)


def paint_point(painter: QPainter, at: QPointF, kind: int, radius: float) -> None:
    """Paint a point of the class `kind`, in the colour and the shape that the decision regions give it."""
    rounding = 1 if kind % 2 else radius
    painter.setBrush(QColor(colour_of(kind)))
    painter.drawRoundedRect(QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius), rounding, rounding)


def fits_the_plane(n_inputs: int, n_outputs: int) -> bool:
    return (n_inputs == 2 and n_outputs > 0) or n_inputs == n_outputs == 1


class PlanePainter(QWidget):
    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__()
        self.brush = Choice()
        self.brush.setAccessibleName("Class to paint")
        self.plane = Plane(document, probe, self.brush)
        layout = column(
            label("Click or drag to paint. The right button erases.", "help", wrap=True),
            self.plane,
            row(self.brush),
            margin=8,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def follow(self) -> None:
        patterns = self.plane.patterns
        self.brush.setVisible(patterns.n_inputs == 2)
        # Named, shaped and coloured as in the decision regions.
        names = ["On", "Off"] if patterns.n_outputs < 2 else [f"Class {k + 1}" for k in range(patterns.n_outputs)]
        titles = [f"{'●■'[k % 2]}  {name}" for k, name in enumerate(names)]
        if titles != [self.brush.itemText(k) for k in range(self.brush.count())]:
            self.brush.set_items((title, k) for k, title in enumerate(titles))
        self.plane.update()
