"""Named shares as horizontal bars."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nnsim.gui.parts import theme

_PITCH = 26


class Bars(QWidget):
    """Shows as many of the first as there is room for."""

    chosen = Signal(str)

    def __init__(self, name: str, fills: bool) -> None:
        """With `fills`, the largest share is a full bar."""
        super().__init__()
        self.setAccessibleName(name)
        self.shares: dict[str, float] = {}
        self._fills = fills

    def show_shares(self, shares: dict[str, float]) -> None:
        self.shares = shares
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for name in list(self.shares)[int(event.position().y()) // _PITCH :][:1]:
            self.chosen.emit(name)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, middle = theme.current(), Qt.AlignmentFlag.AlignVCenter
        shown = list(self.shares.items())[: self.height() // _PITCH]
        full = max(self.shares.values(), default=1) or 1 if self._fills else 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            metrics = painter.fontMetrics()
            left = min(max((metrics.horizontalAdvance(name) for name, _ in shown), default=0), self.width() // 3) + 12
            for number, (name, share) in enumerate(shown):
                bar = QRectF(
                    left, number * _PITCH + 5, max((min(self.width(), 1000) - left - 60) * share / full, 2), _PITCH - 10
                )
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colours.accent))
                painter.drawRoundedRect(bar, 3, 3)
                painter.setPen(QColor(colours.ink))
                text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, left - 10)
                painter.drawText(
                    QRectF(0, number * _PITCH, left - 10, _PITCH), middle | Qt.AlignmentFlag.AlignRight, text
                )
                painter.setPen(QColor(colours.muted))
                painter.drawText(QRectF(bar.right() + 8, number * _PITCH, 60, _PITCH), middle, f"{share:.1%}")
