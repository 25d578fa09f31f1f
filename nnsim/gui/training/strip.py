"""Thumbnails of the patterns, with the mistakes outlined."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.frame import colour_of, image_of
from nnsim.gui.patterns.plane import classes_of, fits_the_plane, paint_point, places_of
from nnsim.gui.training.probe import Probe
from nnsim.patterns.naming import input_grid, output_names, pattern_name, picture_shape_of
from nnsim.patterns.patterns import Patterns
from nnsim.views.figure import Picture, evenly
from nnsim.views.mosaic import as_pictures

_PITCH, _SIDE, _MARGIN = 52, 42, 10


class _Plane:
    """Shows a pattern as a point, over a faint picture of all the points."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns, self.colours = patterns, theme.current()
        self.is_two_valued = len(np.unique(patterns.inputs[:1000])) <= 2
        places, self._classes = places_of(patterns).astype(np.float64), classes_of(patterns)
        shares = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-30)
        self._pixels = np.abs((0, 1) - shares) * (_SIDE - 10) + 5
        self._all = QPixmap(3 * _SIDE, 3 * _SIDE)
        self._all.setDevicePixelRatio(3)
        self._all.fill(Qt.GlobalColor.transparent)
        with QPainter(self._all) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row in evenly(np.arange(len(patterns)), 400).tolist():
                painter.setPen(QPen(theme.alpha(colour_of(int(self._classes[row])), 0.3), 1.5))
                painter.drawPoint(QPointF(*self._pixels[row].tolist()))

    def paint(self, painter: QPainter, frame: QRectF, index: int) -> None:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawPixmap(frame.topLeft(), self._all)
        painter.setPen(QColor(self.colours.paper))
        paint_point(painter, frame.topLeft() + QPointF(*self._pixels[index].tolist()), int(self._classes[index]), 4)


class PatternStrip(QAbstractScrollArea):
    double_clicked = Signal()

    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__()
        self._document, self._probe = document, probe
        self._verdicts: object = None
        self._plane: _Plane | None = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedHeight(80)
        self.setAccessibleName("Patterns")
        document.pattern_changed.connect(self._reveal)
        probe.updated.connect(self._follow_verdicts)

    def rect_of(self, index: int) -> QRectF:
        return QRectF(_MARGIN + (index - self.horizontalScrollBar().value()) * _PITCH, 8, _SIDE, _SIDE)

    def _follow_verdicts(self) -> None:
        reading = self._probe.reading
        correct = reading.whole_set.correct if reading.whole_set else None
        first = self.horizontalScrollBar().value()
        verdicts = (
            id(reading.network.layers),
            id(reading.network.units.name),
            correct is not None and correct[first : first + 200].tobytes(),
        )
        if verdicts != self._verdicts:
            self._verdicts = verdicts
            self.viewport().update()

    def _reveal(self) -> None:
        bar, index = self.horizontalScrollBar(), self._document.pattern_index
        count, fitting = (
            len(self._document.patterns or ()),
            max(1, (self.viewport().width() - _MARGIN) // _PITCH),
        )
        bar.setRange(0, max(0, count - fitting))
        bar.setPageStep(fitting)
        bar.setValue(min(max(bar.value(), index - fitting + 1), index))
        self.setVisible(self._document.patterns is not None)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._reveal()

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar()
        bar.setValue(bar.value() - round((event.angleDelta().y() + event.angleDelta().x()) / 40))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.horizontalScrollBar().value() + int((event.position().x() - _MARGIN / 2) // _PITCH)
        if 0 <= index < len(self._document.patterns or ()):
            self._document.show_pattern(index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def _plane_of(self, patterns: Patterns) -> _Plane | None:
        """Two-valued inputs, as in a truth table, are read better as tiles."""
        if not fits_the_plane(patterns.n_inputs, patterns.n_outputs) or patterns.input_extent:
            return None
        if not (self._plane and self._plane.patterns is patterns and self._plane.colours is theme.current()):
            self._plane = _Plane(patterns)
        return None if self._plane.is_two_valued else self._plane

    def paintEvent(self, event: QPaintEvent) -> None:
        document, colours, reading = self._document, theme.current(), self._probe.reading
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(colours.panel))
            if not (patterns := document.patterns):
                return
            width, height, cells = input_grid(document.network, patterns)
            if width == 1 and height <= 4:
                width, height = height, 1
            correct = reading.whole_set.correct if reading.whole_set and reading.patterns is patterns else None
            names, (low, high) = output_names(document.network, patterns), patterns.input_range
            first = self.horizontalScrollBar().value()
            painter.setFont(theme.font(11))
            plane, shape = self._plane_of(patterns), picture_shape_of(document.network, patterns)
            is_colour = shape is not None and shape[0][2] == 3
            for index in range(first, min(len(patterns), first + self.width() // _PITCH + 1)):
                frame, is_wrong = self.rect_of(index), correct is not None and not correct[index]
                cell = (_SIDE - 4) / max(width, height)
                inner = QRectF(0, 0, max(width * cell, 10), max(height * cell, 10))
                inner.moveCenter(frame.center())
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                if index == document.pattern_index:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(theme.alpha(colours.gold, 0.55))
                    painter.drawRoundedRect(frame.adjusted(-4, -4, 4, 18), 6, 6)
                painter.setPen(QPen(QColor(colours.negative if is_wrong else colours.line), 2 if is_wrong else 1))
                painter.setBrush(QColor(colours.paper if plane or width != height else colours.off))
                painter.drawRoundedRect(frame, 3, 3)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                if is_colour:
                    picture = as_pictures(document.network, patterns, patterns.inputs[index : index + 1])[0]
                    painter.drawImage(
                        frame.adjusted(2, 2, -2, -2), image_of(Picture(picture, (0, 1), (0, 1), "colour"))
                    )
                elif plane:
                    plane.paint(painter, frame, index)
                else:
                    levels = (patterns.inputs[index].astype(np.float64) - low) / (high - low)
                    painter.drawImage(inner, theme.picture(levels, cells, width, height))
                    painter.setPen(QColor(colours.muted))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    if width != height:
                        painter.drawRect(inner.toRect())
                name = painter.fontMetrics().elidedText(
                    pattern_name(patterns, index, names), Qt.TextElideMode.ElideRight, _PITCH - 4
                )
                painter.setPen(QColor(colours.negative if is_wrong else colours.ink))
                painter.drawText(
                    QRectF(frame.left() - 5, frame.bottom() + 1, _PITCH, 16),
                    Qt.AlignmentFlag.AlignCenter,
                    name,
                )
