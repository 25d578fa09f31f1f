"""Snaps what is dragged into line with the rest, and shows the line."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.canvas.scene import Scene
from nnsim.gui.canvas.viewport import Viewport
from nnsim.gui.parts import theme

_SNAP = 6  # pixels


def corners_of(frame: QRectF) -> Array:
    """The centre of a `frame`, its top left and its bottom right."""
    return np.array([(each.x(), each.y()) for each in (frame.center(), frame.topLeft(), frame.bottomRight())])


@dataclass
class Guides:
    """Like snaps to like: centres to centres and, for a layer, each edge to the same edge of another."""

    anchors: Array  # of what is dragged, at its start: its centre, and perhaps two corners
    targets: list[Array]  # for each anchor, the points that it can line up with
    lines: tuple[float | None, float | None] = None, None  # the x and the y that it has snapped to

    @classmethod
    def of(cls, scene: Scene, anchors: Array, moving: Array, own_cell: Array | None = None) -> Guides:
        """For dragging these `anchors`, while the units in the rows `moving` come along."""
        is_still = np.ones(scene.network.n_units, bool)
        is_still[moving] = False
        blocks = [block for block in scene.blocks.values() if is_still[block.members].all()]
        circles = np.concatenate([moving[:0], *(b.members if b.is_large else b.loose for b in scene.blocks.values())])
        frames = np.array([corners_of(block.frame) for block in blocks]).reshape(-1, 3, 2)
        centres = [frames[:, 0], scene.centres[circles[is_still[circles]]], *([] if own_cell is None else [own_cell])]
        return cls(anchors, [np.vstack(centres), frames[:, 1], frames[:, 2]][: len(anchors)])

    def snapped(self, shift: Array, zoom: float) -> Array:
        """The `shift`, corrected along each axis on which it nearly lines something up."""
        shift, lines = shift.copy(), list[float | None]([None, None])
        for axis in (0, 1):
            targets = np.concatenate([each[:, axis] for each in self.targets])
            starts = np.repeat(self.anchors[:, axis], [len(each) for each in self.targets])
            gaps = targets - starts - shift[axis]
            if len(gaps) and abs(gaps[nearest := np.abs(gaps).round(3).argmin()]) * zoom <= _SNAP:
                shift[axis], lines[axis] = shift[axis] + gaps[nearest], float(targets[nearest])
        self.lines = lines[0], lines[1]
        return shift

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        (x, y), camera, area = self.lines, viewport.camera, viewport.area
        painter.setPen(QPen(QColor(theme.current().signal), 1, Qt.PenStyle.DashLine))
        if x is not None:
            painter.drawLine(QLineF(x * camera.zoom + camera.x, 0, x * camera.zoom + camera.x, area.bottom()))
        if y is not None:
            painter.drawLine(QLineF(0, y * camera.zoom + camera.y, area.right(), y * camera.zoom + camera.y))
