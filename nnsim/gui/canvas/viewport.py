"""A scene seen through a camera: what is visible, in how much detail, and what lies under the pointer."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt

from nnsim.core.arrays import Array, Bools
from nnsim.gui.canvas import notes
from nnsim.gui.canvas.camera import Camera
from nnsim.gui.canvas.scene import Block, Ribbon, Scene
from nnsim.gui.parts.shapes import bezier, polygon
from nnsim.network.network import Network

_CIRCLE_PITCH = 52  # pixels; from here on a layer's units are circles, and its links are drawn singly
_MOST_REVEALED = 350
_REACH = 7
TITLE_HEIGHT = 20


class Part(Enum):
    NOTHING = auto()
    PORT = auto()
    CORNER = auto()
    UNIT = auto()
    LAYER = auto()
    LINK = auto()
    RIBBON = auto()
    NOTE = auto()
    TIP = auto()  # of a note's arrow


@dataclass(frozen=True)
class Hit:
    part: Part = Part.NOTHING
    block: Block | None = None
    row: int = -1  # of the unit or the link, or the place of the note
    ribbon: Ribbon | None = None


def strongest(network: Network, rows: Array, most: int) -> Array:
    return rows if len(rows) <= most else rows[np.argpartition(-np.abs(network.weights[rows]), most)[:most]]


def inside(points: Array, area: QRectF) -> Bools:
    x, y = points.T
    return np.asarray((x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom()))


@dataclass(frozen=True)
class Viewport:
    scene: Scene
    network: Network  # wired like the scene's, with the weights of now
    camera: Camera
    area: QRectF

    def has_circles(self, block: Block) -> bool:
        """Whether the units in a `block`'s grid are drawn as circles. Loose ones always are."""
        if block.is_large:
            return not len(block.gridded) or block.pitch * self.camera.zoom >= 8
        # An enlarged picture stays one for as long as it is merely fitted.
        return block.pitch * self.camera.zoom >= _CIRCLE_PITCH and (not block.layer.pitch or self.camera.zoom > 2.5)

    def is_circle(self, hit: Hit) -> bool:
        """Whether a `hit` is on a unit that is drawn by itself."""
        return (
            hit.part is Part.UNIT
            and hit.block is not None
            and (self.has_circles(hit.block) or hit.row in hit.block.loose)
        )

    @cached_property
    def pixels(self) -> Array:
        """Each unit's centre on the screen."""
        return self.camera.points(self.scene.centres)

    @cached_property
    def is_visible(self) -> Bools:
        margin = float(self.scene.radii.max(initial=0)) * self.camera.zoom
        return inside(self.pixels, self.area.adjusted(-margin, -margin, margin, margin))

    def is_revealed(self, ribbon: Ribbon) -> bool:
        """Whether the camera is so close that the ribbon has come apart into links."""
        blocks = (self.scene.blocks[key] for key in (ribbon.projection.source, ribbon.projection.target))
        return not (ribbon.is_few or ribbon.projection.sliding) and any(
            self.has_circles(block)
            and (not block.is_large or self.camera.zoom > 1.5)
            and self.is_visible[block.members].any()
            for block in blocks
        )

    @cached_property
    def revealed_links(self) -> tuple[Array, int]:
        """The strongest of the links that touch a visible unit, and how many those are in all."""
        parts = [ribbon.projection.rows for ribbon in self.scene.ribbons if self.is_revealed(ribbon)]
        rows, links = np.concatenate([np.empty(0, np.intp), *parts]), self.network.links
        rows = rows[self.is_visible[links.source[rows]] | self.is_visible[links.target[rows]]]
        return strongest(self.network, rows, _MOST_REVEALED), len(rows)

    @cached_property
    def single_links(self) -> Array:
        return np.concatenate([self.scene.few_links, self.revealed_links[0]])

    def hit(self, pixel: QPointF) -> Hit:
        """What lies under a `pixel`, topmost first."""
        for number, note in reversed(list(enumerate(self.scene.notes))):
            if note.tip and (pixel - self.camera.point(QPointF(*note.tip))).manhattanLength() <= _REACH + 5:
                return Hit(Part.TIP, row=number)
            if notes.is_at(note, self.camera, pixel):
                return Hit(Part.NOTE, row=number)
        blocks = list(reversed(self.scene.blocks.values()))
        for block in blocks:
            if (unit := self._circle_at(block.loose, pixel)) >= 0:
                return Hit(Part.UNIT, block, unit)
        for block in blocks:
            frame = self.camera.rect(block.frame)
            # A layer of one small circle must not be all handles.
            if (unit := self._circle_at(block.gridded, pixel) if block.is_large else -1) >= 0:
                return Hit(Part.UNIT, block, unit)
            if (pixel - self.camera.point(block.port)).manhattanLength() <= _REACH + 5:
                return Hit(Part.PORT, block)
            if (
                not len(block.loose)
                and block.layer.maps == 1
                and (pixel - frame.bottomRight()).manhattanLength() <= _REACH + 5
            ):
                return Hit(Part.CORNER, block)
            if not len(block.gridded):  # its links can be reached through the frame
                frame.setHeight(_REACH)
            if frame.adjusted(0, -TITLE_HEIGHT, 0, 0).contains(pixel):
                unit = self._circle_at(block.gridded, pixel) if self.has_circles(block) else self._cell_at(block, pixel)
                return Hit(Part.LAYER if unit < 0 else Part.UNIT, block, unit)
        link = self._link_at(pixel)
        if link >= 0:
            return Hit(Part.LINK, row=link)
        ribbon = self.ribbon_at(pixel)
        return Hit(Part.RIBBON, ribbon=ribbon) if ribbon and not (ribbon.is_few or self.is_revealed(ribbon)) else Hit()

    def ribbon_at(self, pixel: QPointF) -> Ribbon | None:
        place, rule = self.camera.place(pixel), Qt.FillRule.WindingFill
        return next((r for r in self.scene.ribbons if polygon(r.outline).containsPoint(place, rule)), None)

    def _circle_at(self, rows: Array, pixel: QPointF) -> int:
        distances = np.linalg.norm(self.pixels[rows] - (pixel.x(), pixel.y()), axis=1)
        found = rows[distances <= self.scene.radii[rows] * self.camera.zoom + 2]
        return int(found[-1]) if len(found) else -1

    def _cell_at(self, block: Block, pixel: QPointF) -> int:
        offsets = np.abs(self.pixels[block.gridded] - (pixel.x(), pixel.y())) / self.camera.zoom
        found = block.gridded[offsets.max(axis=1) <= block.pitch / 2]
        return int(found[0]) if len(found) else -1

    def _link_at(self, pixel: QPointF) -> int:
        rows = self.single_links
        if not len(rows):
            return -1
        points = self.camera.points(bezier(self.scene.curves(rows), 12)) - (pixel.x(), pixel.y())
        start, step = points[:, :-1], np.diff(points, axis=1)
        along = np.clip(-(start * step).sum(axis=2) / np.maximum((step * step).sum(axis=2), 1e-9), 0, 1)
        distance = np.linalg.norm(start + step * along[:, :, None], axis=2).min(axis=1)
        return int(rows[distance.argmin()]) if distance.min() <= _REACH else -1

    def units_in(self, area: QRectF) -> Array:
        return np.flatnonzero(inside(self.pixels, area))

    def links_in(self, area: QRectF) -> Array:
        """The single links that pass through a rubber band."""
        rows = self.single_links
        points = self.camera.points(bezier(self.scene.curves(rows), 80))
        return np.asarray(rows[inside(points.reshape(-1, 2), area).reshape(len(rows), 80).any(axis=1)])
