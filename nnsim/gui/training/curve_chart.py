"""One plot of the error graph: a readout follows the pointer, and a curve can be dragged to go back in time."""

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent

from nnsim.core.arrays import Array
from nnsim.gui.parts import theme
from nnsim.gui.parts.chart import ZoomChart
from nnsim.gui.parts.frame import Frame, colour_of
from nnsim.views.curves import Curves, Key

_REACH = 10  # pixels from a curve, within which a drag takes hold of it


class CurveChart(ZoomChart):
    scrubbed = Signal(int, float, object)  # run, epoch, and a key for the whole drag

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.source: Curves | None = None
        self.curves: dict[Key, tuple[Array, Array]] = {}
        self._pointer: QPointF | None = None
        self._held: tuple[int, object] | None = None

    def _run_near(self, frame: Frame, at: QPointF) -> int | None:
        gaps = {}
        for (number, is_validation), (x, y) in self.curves.items():
            if len(x) and not is_validation:
                pixels = frame.pixels(x, y)
                around = at.x() + np.arange(-_REACH, _REACH + 1)
                heights = np.interp(around, *pixels.T)
                if pixels[0, 0] - _REACH <= at.x() <= pixels[-1, 0] + _REACH:
                    gaps[number] = np.hypot(around - at.x(), heights - at.y()).min()
        nearest = min(reversed(gaps), key=gaps.__getitem__, default=None)
        return nearest if nearest is not None and gaps[nearest] <= _REACH else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Only a drag goes back in time, so a stray click changes nothing."""
        frame, self._held = self.frame, None
        number = self._run_near(frame, event.position()) if frame else None
        if number is not None and event.button() == Qt.MouseButton.LeftButton:
            self._held = number, object()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        frame, self._pointer = self.frame, event.position()
        if frame and self._held and event.buttons():
            self.scrubbed.emit(self._held[0], float(frame.place(event.position())[0]), self._held[1])
        elif event.buttons():
            super().mouseMoveEvent(event)
        elif frame:
            can_scrub = self._run_near(frame, event.position()) is not None
            self.setCursor(Qt.CursorShape.SizeHorCursor if can_scrub else Qt.CursorShape.ArrowCursor)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()  # the graph as a whole is maximised

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def readout(self) -> tuple[int, dict[Key, float]]:
        """The epoch nearest to the pointer, and the height of each curve that has it."""
        frame = self.frame
        if not (frame and self._pointer and frame.area.contains(self._pointer)):
            return 0, {}
        wanted = frame.place(self._pointer)[0]
        epochs = np.concatenate([np.empty(0), *(x for x, _ in self.curves.values())])
        if not len(epochs):
            return 0, {}
        epoch = int(epochs[np.abs(epochs - wanted).argmin()])
        passing = {key: (x, y) for key, (x, y) in self.curves.items() if len(x) and x[0] <= epoch <= x[-1]}
        return epoch, {key: float(y[np.abs(x - epoch).argmin()]) for key, (x, y) in passing.items()}

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        (epoch, heights), frame, colours = self.readout(), self.frame, theme.current()
        if not (heights and frame and self.source):
            return
        lines = [(f"Epoch {epoch:,}", colours.ink)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            x = float(frame.pixels(epoch, 0)[0, 0])
            painter.setPen(QColor(colours.faint))
            painter.drawLine(QLineF(x, frame.area.top(), x, frame.area.bottom()))
            painter.setPen(QColor(colours.paper))
            for (number, is_validation), height in heights.items():
                value = 10**height if self.source.is_logarithmic else height
                name = f"{number + 1}, validation" if is_validation else f"{number + 1}"
                lines.append((f"{name}:  {float(f'{value:.5g}'):,g}", colour_of(number)))
                painter.setBrush(QColor(colour_of(number)))
                if frame.area.contains(place := QPointF(*frame.pixels(epoch, height)[0].tolist())):
                    painter.drawEllipse(place, 4, 4)
            self._paint_lines(painter, frame, x, lines)

    def _paint_lines(self, painter: QPainter, frame: Frame, x: float, lines: list[tuple[str, str]]) -> None:
        """In a box beside the pointer, in several columns if the plot is low."""
        metrics, colours = QFontMetricsF(theme.font(11)), theme.current()
        line, width = metrics.height(), max(metrics.horizontalAdvance(text) for text, _ in lines) + 14
        rows = min(len(lines), max(int((self.height() - 12) / line), 1))
        box = QRectF(x + 12, 2, width * -(-len(lines) // rows), rows * line + 8)
        if box.right() > frame.area.right():
            box.moveRight(x - 12)
        painter.setPen(QColor(colours.line))
        painter.setBrush(theme.alpha(colours.paper, 0.92))
        painter.drawRoundedRect(box, 5, 5)
        painter.setFont(theme.font(11))
        for number, (text, colour) in enumerate(lines):
            across, down = divmod(number, rows)
            painter.setPen(QColor(colour))
            place = QRectF(box.left() + 7 + across * width, box.top() + 4 + down * line, width, line)
            painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, text)
