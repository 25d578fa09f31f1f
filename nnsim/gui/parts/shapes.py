"""Shapes that the canvas and the figures share, made from arrays of points."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from pyqtgraph import functions  # isort: skip  (after PySide6, which tells it the binding)

from nnsim.core.arrays import Array
from nnsim.gui.parts import theme

_DASH = 7  # pixels, and half as many lie between two dashes
_MOST_DASHES = 3000


def polygon(points: Array) -> QPolygonF:
    """These `points`, a row of x and y each, as Qt takes them."""
    made: QPolygonF = functions.arrayToQPolygonF(points[:, 0], points[:, 1]) if len(points) else QPolygonF()
    return made


def bezier(controls: Array, steps: int) -> Array:
    """So many points along each cubic curve, from control points of shape (…, 4, 2)."""
    t = np.linspace(0, 1, steps)[:, None]
    return np.asarray(np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3]) @ controls)


def segments(points: Array, is_dashed: bool = False) -> QPainterPath:
    """The line through these `points`, in separate pieces. Qt draws those twenty times as fast as one jagged line."""
    is_drawn = np.ones(len(points) - 1, bool)
    if is_dashed:
        along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        gap = max(_DASH / 2 * theme.current().weight, along[-1] / _MOST_DASHES / 3)
        knots = np.union1d(along, np.arange(0, along[-1], gap))
        points = np.c_[np.interp(knots, along, points[:, 0]), np.interp(knots, along, points[:, 1])]
        is_drawn = (knots[:-1] + knots[1:]) / 2 // gap % 3 < 2
    ends = np.stack([points[:-1], points[1:]], axis=1)[is_drawn].reshape(-1, 2)
    path: QPainterPath = functions.arrayToQPath(ends[:, 0], ends[:, 1], "pairs", finiteCheck=False)
    return path


def arrow(painter: QPainter, line: Array, size: float, colour: QColor) -> None:
    """Paint an arrowhead of this `size` at the last point of a `line`."""
    heading = line[-1] - line[-2]
    heading = heading * size / max(float(np.linalg.norm(heading)), 1e-9)
    side = heading[::-1] * (0.42, -0.42)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(polygon(line[-1] - np.array([heading * 0, heading + side, heading - side])))


def pill_box(centre: QPointF, text: str, has_border: bool) -> QRectF:
    """The room that `pill` takes."""
    metrics, (across, down) = QFontMetricsF(theme.font(12)), (14, 6) if has_border else (8, 2)
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + across, metrics.height() + down)
    box.moveCenter(centre)
    return box


def pill(painter: QPainter, centre: QPointF, text: str, colour: str, border: str | None = None) -> None:
    """Paint a short `text` on a rounded patch of paper, so that it can be read over lines."""
    box = pill_box(centre, text, border is not None)
    visible = painter.transform().inverted()[0].mapRect(QRectF(painter.window()))
    if visible.contains(centre):  # a loop's label lies beyond the last layer
        box.moveRight(min(box.right(), visible.right() - 1))
        box.moveLeft(max(box.left(), visible.left() + 1))
    painter.setFont(theme.font(12))
    painter.setPen(QPen(QColor(border)) if border else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(theme.alpha(theme.current().paper, 0.94))
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
