"""A widget that shows one figure, and a kind of it that zooms and pans."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from nnsim.gui.parts.frame import Frame
from nnsim.views.figure import Figure, Span

_ZOOM_PER_NOTCH = 1.25


class Chart(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.figure: Figure | None = None
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_figure(self, figure: Figure | None) -> None:
        self.figure = figure
        self.update()

    @property
    def frame(self) -> Frame | None:
        return Frame.within(self.figure, QRectF(self.rect())) if self.figure else None

    def paintEvent(self, event: QPaintEvent) -> None:
        if frame := self.frame:
            with QPainter(self) as painter:
                frame.paint(painter)


def kept_within(span: Span, whole: Span, least: float) -> Span | None:
    """The `span`, at `least` so wide and pushed inside the `whole`. None once it covers the whole."""
    width = max(span[1] - span[0], least)
    if width >= (whole[1] - whole[0]) * 0.999:
        return None
    low = min(max((span[0] + span[1] - width) / 2, whole[0]), whole[1] - width)
    return low, low + width


class ZoomChart(Chart):
    """Scrolling zooms and a drag pans. It only asks for new spans: its owner makes the figure for them."""

    zoomed = Signal(object, object, bool)  # across and up; whether Ctrl was held, or the pointer beside the plot
    panned = Signal(object, object)
    menu_wanted = Signal(QPoint)  # after a click, as a drag with the right button pans

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._grip: tuple[Frame, QPointF] | None = None
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if frame := self.frame:
            factor = _ZOOM_PER_NOTCH ** (-(event.angleDelta().y() or event.angleDelta().x()) / 120)
            spans, about = np.array([frame.figure.across, frame.figure.up]), frame.place(event.position())[:, None]
            across, up = (about + (spans - about) * factor).tolist()
            is_held = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            self.zoomed.emit(tuple(across), tuple(up), is_held or event.position().x() < frame.area.left())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        frame = self.frame
        self._grip = (frame, event.position()) if frame else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip and event.buttons():
            frame, start = self._grip
            shift = frame.place(start) - frame.place(event.position())
            across, up = (np.array([frame.figure.across, frame.figure.up]) + shift[:, None]).tolist()
            self.panned.emit(tuple(across), tuple(up))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grip, self._grip = self._grip, None
        if grip and event.button() == Qt.MouseButton.RightButton and (event.position() - grip[1]).manhattanLength() < 5:
            self.menu_wanted.emit(event.position().toPoint())
