"""What a drag does. Each gesture is one object: Escape drops it, and finishing it is one undo step."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.canvas import paint_units
from nnsim.gui.canvas.scene import Block
from nnsim.gui.canvas.viewport import Hit, Part
from nnsim.gui.parts import theme
from nnsim.gui.parts.shapes import pill
from nnsim.network import edits, layers, layout, wiring
from nnsim.network.network import Network
from nnsim.project.project import Project

if TYPE_CHECKING:
    from nnsim.gui.canvas.view import Canvas


class Gesture:
    def __init__(self, canvas: Canvas, start: QPointF) -> None:
        self.canvas, self.document, self.start, self.now = canvas, canvas.document, start, start

    def move(self, to: QPointF) -> None:
        self.now = to

    def finish(self) -> None:
        pass

    def preview(self, project: Project) -> Project:
        """The `project` as the canvas shows it meanwhile."""
        return project

    def paint(self, painter: QPainter) -> None:
        pass


class Pan(Gesture):
    def move(self, to: QPointF) -> None:
        self.canvas.look(self.canvas.camera.panned(to - self.now))
        self.now = to


class RubberBand(Gesture):
    """Selects units; where it holds none, the links that cross it."""

    def __init__(self, canvas: Canvas, start: QPointF, adds: bool) -> None:
        super().__init__(canvas, start)
        self._adds = adds

    @property
    def _area(self) -> QRectF:
        return QRectF(self.start, self.now).normalized()

    def finish(self) -> None:
        viewport, document = self.canvas.viewport, self.document
        units = viewport.units_in(self._area)
        if len(units):
            document.select(np.union1d(units, document.units) if self._adds else units)
        else:
            links = viewport.links_in(self._area)
            document.select(links=np.union1d(links, document.links) if self._adds else links)

    def paint(self, painter: QPainter) -> None:
        gold = theme.current().gold
        paint_units.paint_marked(painter, self.canvas.viewport, self.canvas.viewport.units_in(self._area), gold)
        painter.setPen(QColor(gold))
        painter.setBrush(theme.alpha(gold, 0.1))
        painter.drawRect(self._area)


class Resize(Gesture):
    def __init__(self, canvas: Canvas, start: QPointF, block: Block) -> None:
        super().__init__(canvas, start)
        self._block = block

    @property
    def _shape(self) -> tuple[int, int]:
        layer, cells = (
            self._block.layer,
            (self.now - self.start) / (self.canvas.camera.zoom * self._block.pitch),
        )
        return max(1, layer.width + round(cells.x())), max(1, layer.height + round(cells.y()))

    def finish(self) -> None:
        layer, corner = self._block.layer, self._block.grid.topLeft()

        def resized(network: Network) -> Network:
            network = layers.resize_layer(network, layer.id, self._shape, self.document.fresh_seed)
            width, height = layout.size(network.layer(layer.id))
            return layers.move_layers(
                network, [layer.id], corner.x() + width / 2 - layer.x, corner.y() + height / 2 - layer.y
            )

        if self._shape != (layer.width, layer.height) and self.document.edit_network("Resize layer", resized):
            self.document.select(self.document.network.members(layer.id))
            self.canvas.keep_in_view()

    def paint(self, painter: QPainter) -> None:
        (width, height), block, colours = self._shape, self._block, theme.current()
        area = self.canvas.camera.rect(
            QRectF(block.grid.left(), block.grid.top(), width * block.pitch, height * block.pitch)
        )
        painter.setPen(QPen(QColor(colours.accent), 1.5, Qt.PenStyle.DashLine))
        painter.setBrush(theme.alpha(colours.accent, 0.12))
        painter.drawRect(area)
        pill(painter, self.now + QPointF(34, 16), f"{width}×{height}", colours.ink, colours.accent)


class DrawLink(Gesture):
    """From unit to unit one link; from a port, or to a whole layer, the popover asks how."""

    def __init__(self, canvas: Canvas, start: QPointF, hit: Hit) -> None:
        super().__init__(canvas, start)
        is_one = canvas.viewport.is_circle(hit) or (
            hit.part is Part.UNIT and np.array_equal(self.document.units, [hit.row])
        )
        self._from_unit, self._has_left, self._origin = is_one, False, hit
        self._sources = self._units(hit)
        self._targets: Array | None = None

    def _units(self, hit: Hit) -> Array:
        assert hit.block
        if self._from_unit and hit.part is Part.UNIT:
            return np.array([hit.row])
        selected = np.intersect1d(hit.block.members, self.document.units)
        return selected if len(selected) > 1 else hit.block.members

    def move(self, to: QPointF) -> None:
        self.aim(to, self.canvas.viewport.hit(to))

    def aim(self, to: QPointF, hit: Hit) -> None:
        """Follow the pointer `to` a pixel, under which lies this `hit`."""
        self.now = to
        # Linking something to itself takes a trip out and back, so that a shaky click makes no link.
        self._has_left |= (hit.part, hit.row) != (self._origin.part, self._origin.row)
        is_near_start = not self._from_unit and (to - self.start).manhattanLength() < 24
        self._targets = self._units(hit) if hit.block and self._has_left and not is_near_start else None

    def finish(self) -> None:
        sources, targets = self._sources, self._targets
        if targets is None:
            return
        if len(sources) > 1 or len(targets) > 1:
            self.canvas.ask_for_links(sources, targets, self.now)
            return
        if not len(edits.links_between(self.document.network, sources, targets)):
            seed = self.document.fresh_seed
            self.document.edit_network(
                "Add link", lambda n: edits.connect(n, sources, targets, wiring.OneToOne(), seed)
            )
        self.document.select(links=edits.links_between(self.document.network, sources, targets))

    def paint(self, painter: QPainter) -> None:
        accent = theme.current().accent
        for units in (self._sources, self._targets):
            if units is not None:
                paint_units.paint_marked(painter, self.canvas.viewport, units, accent)
        painter.setPen(QPen(QColor(accent), 2.5, Qt.PenStyle.DashLine, Qt.PenCapStyle.RoundCap))
        painter.drawLine(self.start, self.now)
