"""The gestures that move things: units, layers and notes."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication, QPainter

from nnsim.core.arrays import Array
from nnsim.gui.canvas import paint_links, paint_units
from nnsim.gui.canvas.gestures import DrawLink, Gesture
from nnsim.gui.canvas.guides import Guides, corners_of
from nnsim.gui.canvas.notes import note_at, paint_note
from nnsim.gui.canvas.scene import Block, Ribbon
from nnsim.gui.canvas.tools import Tool
from nnsim.gui.canvas.viewport import Hit, Part
from nnsim.gui.document import NO_ROWS
from nnsim.gui.parts import theme
from nnsim.gui.parts.shapes import pill
from nnsim.network import layers, layout, placing
from nnsim.network.network import Network
from nnsim.project.notes import Note
from nnsim.project.project import Project

if TYPE_CHECKING:
    from nnsim.gui.canvas.view import Canvas

_HOME = 14  # pixels from its cell, within which a unit falls back into its grid


class _Guided(Gesture):
    """A drag that snaps to guides, unless Alt is held."""

    def __init__(self, canvas: Canvas, start: QPointF, guides: Guides) -> None:
        super().__init__(canvas, start)
        self.guides, self.shift, self._from = guides, np.zeros(2), canvas.camera.place(start)

    def move(self, to: QPointF) -> None:
        self.now, shift = to, self.canvas.camera.place(to) - self._from
        self.shift, self.guides.lines = np.array([shift.x(), shift.y()]), (None, None)
        if not QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.AltModifier:
            self.shift = self.guides.snapped(self.shift, self.canvas.camera.zoom)

    def paint(self, painter: QPainter) -> None:
        self.guides.paint(painter, self.canvas.viewport)


class Move(_Guided):
    """Moves the units in some rows. Where they are dropped decides what happens.

    On another layer they join it. One unit on another gets a link to it instead. An unlinked layer on a ribbon is
    put into that.
    """

    def __init__(self, canvas: Canvas, start: QPointF, hit: Hit, rows: Array) -> None:
        assert hit.block
        self._before, self._rows, self._grabbed = canvas.viewport, rows, hit
        network, scene = self._before.network, self._before.scene
        whole = placing.whole_layers(network, rows)
        self._home: Array | None = None  # the shift that takes the grabbed unit to its cell
        if hit.block.layer.id in whole:
            guides = Guides.of(scene, corners_of(hit.block.frame), rows)
        else:
            cell = layout.cell_centres(network)[[hit.row]]
            guides, self._home = (
                Guides.of(scene, scene.centres[[hit.row]], rows, cell),
                cell[0] - scene.centres[hit.row],
            )
        super().__init__(canvas, start, guides)
        self._can_insert = (
            len(whole) == 1 and len(rows) == len(hit.block.members) and whole[0] not in scene.linked_layers
        )
        self._can_join = hit.part is Part.UNIT and (not whole or len(rows) == 1)
        self._link = DrawLink(canvas, start, hit) if len(rows) == 1 and hit.part is Part.UNIT else None
        self._is_linking = False
        self._ribbon: Ribbon | None = None
        self._joined: Block | None = None

    def move(self, to: QPointF) -> None:
        super().move(to)
        if self._before.camera != self.canvas.camera:
            self._before = replace(self._before, camera=self.canvas.camera)
        if self._home is not None and np.linalg.norm(self.shift - self._home) * self.canvas.camera.zoom <= _HOME:
            self.shift = self._home
        hit = self._before.hit(to) if self._can_join else Hit()
        is_other = hit.part is Part.UNIT and hit.row != self._grabbed.row
        is_own = hit.block is self._grabbed.block
        self._is_linking = self._link is not None and is_other and (self._before.is_circle(hit) or not is_own)
        if self._link and self._is_linking:
            self._link.aim(to, hit)
        self._joined = None if self._is_linking or is_own else hit.block
        self._ribbon = self._before.ribbon_at(to) if self._can_insert and not hit.block else None

    def _moved(self, network: Network) -> Network:
        return placing.move_units(network, self._rows, *self.shift.tolist()) if self.shift.any() else network

    def preview(self, project: Project) -> Project:
        is_too_many = len(self._rows) > placing.MOST_LOOSE // 2 and self._home is not None
        return project if self._is_linking or is_too_many else replace(project, network=self._moved(project.network))

    def _inserted(self, network: Network) -> Network:
        assert self._ribbon and self._grabbed.block
        ends, seed = self._ribbon.projection, self.document.fresh_seed
        return layout.arrange(
            layers.insert_layer(network, self._grabbed.block.layer.id, ends.source, ends.target, seed)
        )

    def finish(self) -> None:
        if self._link and self._is_linking:
            self._link.finish()
            return
        self.document.select(self._rows)
        if self._joined:
            key, y = self._joined.layer.id, self.canvas.camera.place(self.now).y()
            self.document.edit_network("Move into layer", lambda n: placing.move_into(n, self._rows, key, y))
        elif self._ribbon:
            self.document.edit_network("Insert layer", self._inserted)
            self.canvas.keep_in_view()
        else:
            self.document.edit_network("Move", self._moved)

    def paint(self, painter: QPainter) -> None:
        colours, outcome = theme.current(), ""
        if self._link and self._is_linking:
            self._link.paint(painter)
            outcome = "Link"
        elif self._joined:
            paint_units.paint_marked(painter, self.canvas.viewport, self._joined.members, colours.accent)
            outcome = f"Move into {self._joined.layer.name[:30]}"
        elif self._ribbon:
            paint_links.paint_band(painter, self.canvas.viewport, self._ribbon, colours.accent)
            outcome = "Insert here"
        else:
            super().paint(painter)
        if outcome:
            pill(painter, self.now + QPointF(0, -46), outcome, colours.ink, colours.accent)


class MoveNote(_Guided):
    """Moves a note, or only the tip of its arrow."""

    def __init__(self, canvas: Canvas, start: QPointF, hit: Hit) -> None:
        self._index, self._note = hit.row, canvas.document.project.notes[hit.row]
        self._tip = self._note.tip if hit.part is Part.TIP else None
        guides = Guides.of(canvas.viewport.scene, np.array([self._tip or (self._note.x, self._note.y)]), NO_ROWS)
        super().__init__(canvas, start, guides)
        canvas.document.select(note=hit.row)

    def preview(self, project: Project) -> Project:
        dx, dy = self.shift.tolist()
        moved = (
            replace(self._note, tip=(self._tip[0] + dx, self._tip[1] + dy)) if self._tip else self._note.moved(dx, dy)
        )
        return project.with_note(self._index, moved)

    def finish(self) -> None:
        self.document.commit("Move note", self.preview(self.document.project))


class DrawArrow(Gesture):
    """Draws an arrow, and then offers words for its tail."""

    @property
    def _note(self) -> Note:
        camera = self.canvas.camera
        return note_at(camera, camera.place(self.start), camera.place(self.now))

    def paint(self, painter: QPainter) -> None:
        paint_note(painter, self.canvas.camera, self._note)

    def finish(self) -> None:
        index, key = len(self.document.project.notes), object()
        self.document.commit("Draw arrow", self.document.project.with_note(index, self._note), key)
        self.canvas.choose_tool(Tool.SELECT)
        self.canvas.entries.write_note(index, self._note, key)
