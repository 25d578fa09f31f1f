"""Sets the equations of a worked step, for the pane and for paper."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import tostring

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter
from PySide6.QtSvg import QSvgRenderer

from nnsim.formula.typesetting import tex
from nnsim.gui.parts import theme
from nnsim.optimisers.explaining import Equation
from nnsim.views.worked import WorkedStep

_GAP = 5


class Piece(NamedTuple):
    svg: str
    width: float
    height: float
    ascent: float


@lru_cache(maxsize=2000)
def _set(latex: str, size: int, colour: str) -> Piece:
    from ziamath.config import config
    from ziamath.zmath import Latex

    config.svg2 = False  # Qt reads SVG Tiny
    drawing = Latex(latex, size=size, color=colour).svgxml()
    drawing.set("stroke-width", "0")  # or Qt outlines each letter in a PDF
    _, top, width, height = map(float, drawing.attrib["viewBox"].split())
    return Piece(tostring(drawing, encoding="unicode"), width, height, -top)


def pieces_of(equation: Equation, size: int, colours: theme.Theme, is_question: bool = False) -> list[Piece]:
    """A question keeps its formula, and leaves the numbers to the reader."""
    result = r"\;?" if is_question else tex(equation.result, bracket=False)
    parts = [equation.formula, "" if is_question or equation.filled == result else equation.filled]
    pieces = [
        _set(equation.left, size, colours.ink),
        *(_set(f"{{}}= {part}", size, colours.ink) for part in parts if part),
    ]
    return [*pieces, _set(f"{{}}= {result}", size, colours.accent)]


class SetStep(NamedTuple):
    """Made off the window's thread, as typesetting takes its time."""

    step: WorkedStep
    lines: list[list[Piece]]

    @classmethod
    def of(cls, step: WorkedStep, size: int, colours: theme.Theme, is_question: bool = False) -> SetStep:
        is_question &= step.phase != "pattern"
        lines = [pieces_of(each, size, colours, is_question) for each in step.equations]
        return cls(step, lines)

    def _placed(self, width: float) -> Iterator[tuple[QRectF, Piece | str]]:
        """A line too long goes on below, at its next equals sign."""
        top, metrics = 0.0, QFontMetricsF(theme.font(11))
        for equation, (left, *rest) in zip(self.step.equations, self.lines, strict=True):
            rows, used = [[left]], left.width
            for piece in rest:
                if used + piece.width > width and len(rows[-1]) > (len(rows) == 1):
                    rows, used = [*rows, []], left.width
                rows[-1].append(piece)
                used += piece.width
            for number, pieces in enumerate(rows):
                x = left.width if number else 0
                scale = min(1, (width - x) / sum(each.width for each in pieces))
                ascent = max(each.ascent for each in pieces) * scale
                for each in pieces:
                    yield QRectF(x, top + ascent - each.ascent * scale, each.width * scale, each.height * scale), each
                    x += each.width * scale
                top += ascent + max(each.height - each.ascent for each in pieces) * scale + _GAP
            if equation.remark:
                box = metrics.boundingRect(QRectF(0, top - 2, width, 1000), Qt.TextFlag.TextWordWrap, equation.remark)
                yield QRectF(0, box.top(), width, box.height()), equation.remark
                top += box.height()
            top += _GAP * (3 if equation.left.endswith("}'") else 1)

    def height(self, width: float) -> float:
        return max((box.bottom() for box, _ in self._placed(width)), default=0) + _GAP

    def paint(self, painter: QPainter, left: float, top: float, width: float) -> None:
        painter.setFont(theme.font(11))
        painter.setPen(QColor(theme.current().muted))
        for box, content in self._placed(width):
            if isinstance(content, str):
                painter.drawText(box.translated(left, top), Qt.TextFlag.TextWordWrap, content)
            else:
                QSvgRenderer(content.svg.encode()).render(painter, box.translated(left, top))
