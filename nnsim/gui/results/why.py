"""The reasons for one answer, as bars to either side."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nnsim.evaluation.reasons import Explanation
from nnsim.gui.parts import theme

_PITCH, _HEAD, _NUMBERS = 24, 44, 100


class Why(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Why this answer")
        self.setMinimumSize(340, _HEAD + 3 * _PITCH)
        self.explanation: Explanation | None = None

    def show_explanation(self, explanation: Explanation | None) -> None:
        self.explanation = explanation
        self.setAccessibleDescription(repr(explanation) if explanation else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (explanation := self.explanation) is None:
            return
        colours, right = theme.current(), Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
        lines = explanation.lines(max((self.height() - _HEAD) // _PITCH, 2))
        low, high = min(0, *(value for _, value in lines)), max(0, *(value for _, value in lines))
        left = 0.44 * self.width()
        scale = (self.width() - left - _NUMBERS) / (high - low or 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.ink))
            painter.drawText(QRectF(0, 0, self.width(), _HEAD), Qt.TextFlag.TextWordWrap, explanation.title)
            for number, (name, value) in enumerate(lines):
                top = _HEAD + number * _PITCH
                bar = QRectF(left + (min(value, 0) - low) * scale, top + 5, max(abs(value) * scale, 1), _PITCH - 10)
                painter.fillRect(bar, QColor(colours.positive if value > 0 else colours.negative))
                painter.setPen(QColor(colours.ink))
                text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, int(left) - 10)
                painter.drawText(QRectF(0, top, left - 10, _PITCH), right, text)
                painter.setPen(QColor(colours.muted))
                painter.drawText(QRectF(0, top, self.width(), _PITCH), right, explanation.change(value))
