"""Paints the whole canvas: the links, which are kept as a picture, and over them all that changes often."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from nnsim.core.arrays import Array
from nnsim.gui.canvas import paint_links, paint_units
from nnsim.gui.canvas.camera import Camera
from nnsim.gui.canvas.centres import paint_centres
from nnsim.gui.canvas.notes import paint_note
from nnsim.gui.canvas.scene import Scene
from nnsim.gui.canvas.tools import Tool
from nnsim.gui.canvas.viewport import Part, Viewport, strongest
from nnsim.gui.document import NO_ROWS
from nnsim.gui.parts import theme
from nnsim.gui.parts.shapes import pill
from nnsim.gui.training.probe import Probe
from nnsim.network.maps import kernel_rows, receptive_field
from nnsim.network.network import Network, Role

if TYPE_CHECKING:
    from nnsim.gui.canvas.view import Canvas

_MOST_LIT = 200
_MOST_NUMBERED = 40


class Painting:
    def __init__(self, canvas: Canvas, probe: Probe) -> None:
        self._canvas, self._document, self._probe = canvas, canvas.document, probe
        self._backdrop, self._backdrop_of = QPixmap(), tuple[object, ...]()

    def paint(self, painter: QPainter) -> None:
        canvas, document, colours = self._canvas, self._document, theme.current()
        viewport = canvas.viewport
        painter.drawPixmap(0, 0, self._links_picture(viewport))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        marks = [(each.units, each.links, colours.negative) for each in canvas.problems]
        marks.append((document.units, document.links, colours.gold))
        for _, links, colour in marks:
            if len(links):
                paint_links.paint_marked(painter, viewport, links, colour)
        paint_links.paint_weights(painter, viewport, document.links if len(document.links) == 1 else NO_ROWS)
        lit = self._lit_links(viewport)
        if len(lit):
            painter.fillRect(canvas.rect(), theme.alpha(colours.paper, 0.85))

        light = canvas.spotlight.on(viewport)
        self._paint_layers(painter, viewport, light.unknown if light else NO_ROWS, is_numbered=light is not None)
        canvas.spotlight.paint(painter, viewport)
        self._paint_hover(painter, viewport, lit)
        for units, _, colour in marks:
            if len(units):
                paint_units.paint_marked(painter, viewport, units, colour)
        for number, note in enumerate(viewport.scene.notes):
            paint_note(painter, viewport.camera, note, number == document.note)
        if canvas.popover:
            paint_links.paint_preview(painter, viewport, *canvas.popover.preview)
        if canvas.gesture:
            canvas.gesture.paint(painter)
        else:
            self._paint_handles(painter, viewport)
            self._paint_advice(painter, viewport)

    def paint_figure(
        self,
        painter: QPainter,
        area: QRectF,
        unknown: Array = NO_ROWS,
        is_numbered: bool = False,
        other: Network | None = None,
    ) -> None:
        """Paint the whole network and its notes into an `area` of a slide or of paper.

        The units in the rows `unknown` get no value. With `is_numbered`, units show their numbers. An `other`
        network, which differs in its weights, takes the place of the one on the canvas.
        """
        viewport = self._canvas.viewport
        if other:
            viewport = replace(viewport, scene=Scene(other, viewport.scene.outputs, viewport.scene.notes))
        viewport = replace(viewport, camera=Camera.fitting(viewport.scene.bounds, area), area=area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_beneath(painter, viewport)
        self._paint_layers(painter, viewport, unknown, is_numbered)
        for note in viewport.scene.notes:
            paint_note(painter, viewport.camera, note)

    def _paint_beneath(self, painter: QPainter, viewport: Viewport) -> None:
        paint_units.paint_frames(painter, viewport)
        paint_centres(painter, viewport, self._document.patterns)
        paint_links.paint_all_links(painter, viewport)

    def _paint_layers(self, painter: QPainter, viewport: Viewport, unknown: Array, is_numbered: bool) -> None:
        reading, patterns, units = self._probe.reading, self._document.patterns, viewport.network.units
        values = (reading.values if len(reading.values) == len(units) else units.initial).copy()
        values[unknown if reading.has_run else units.role != Role.INPUT] = np.nan
        input_range, is_numbered = (
            patterns.input_range if patterns else (0, 1),
            is_numbered and len(units) <= _MOST_NUMBERED,
        )
        has_fields = reading.fields is not None and len(reading.fields) == len(units) and not is_numbered
        fields = reading.fields if has_fields else None
        for block in viewport.scene.blocks.values():
            paint_units.paint_layer(painter, viewport, block, values, input_range, is_numbered, fields)

    def _links_picture(self, viewport: Viewport) -> QPixmap:
        """The picture beneath the units. It is kept while only activations, the hover or the selection change."""
        canvas, colours = self._canvas, theme.current()
        is_draft = canvas.is_in_motion and len(viewport.single_links) > 40
        shown = viewport, colours, is_draft, self._document.patterns
        if list(map(id, shown)) != list(map(id, self._backdrop_of)):
            self._backdrop, self._backdrop_of = QPixmap(canvas.size() * canvas.devicePixelRatioF()), shown
            self._backdrop.setDevicePixelRatio(canvas.devicePixelRatioF())
            self._backdrop.fill(QColor(colours.paper))
            with QPainter(self._backdrop) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_draft)
                self._paint_beneath(painter, viewport)
        return self._backdrop

    def _lit_links(self, viewport: Viewport) -> Array:
        """The rows of the links into and out of the unit under the pointer. While drawing, nothing is dimmed."""
        hover, links = self._canvas.hover, viewport.network.links
        if hover.part is not Part.UNIT or self._canvas.tool is not Tool.SELECT or self._canvas.popover:
            return NO_ROWS
        rows = np.flatnonzero((links.source == hover.row) | (links.target == hover.row))
        for each in viewport.network.slidings:  # a kernel's links stand for many
            rows = np.setdiff1d(rows, kernel_rows(viewport.network, each))
        return rows

    def _paint_hover(self, painter: QPainter, viewport: Viewport, lit: Array) -> None:
        hover, links, colours = self._canvas.hover, viewport.network.links, theme.current()
        if hover.part is Part.LINK:
            paint_links.paint_weights(painter, viewport, np.array([hover.row]))
        elif hover.part is Part.UNIT:
            ends = np.concatenate([links.source[lit], links.target[lit], [hover.row]])
            paint_units.paint_marked(painter, viewport, ends, colours.accent, frames_layers=False)
            shown = strongest(viewport.network, lit, _MOST_LIT)
            paint_links.paint_single_links(painter, viewport, shown, 1 if len(lit) < 30 else 0.6)
            paint_links.paint_weights(painter, viewport, lit)
            if viewport.network.slidings:
                paint_links.paint_windows(painter, viewport, hover.row, receptive_field(viewport.network, hover.row))
            if name := viewport.scene.names[hover.row][:60]:
                x, y = viewport.pixels[hover.row].tolist()
                above = QPointF(x, y - viewport.scene.radii[hover.row] * viewport.camera.zoom - 14)
                pill(painter, above, name, colours.ink, colours.accent)

    def _paint_handles(self, painter: QPainter, viewport: Viewport) -> None:
        """Paint handles on the hovered and the selected layers, and on those that wait for their first link."""
        hovered = self._canvas.hover.block
        active = {layer.id for layer in self._document.selected_layers} | {hovered.layer.id if hovered else None}
        for key, block in viewport.scene.blocks.items():
            if key in active or key not in viewport.scene.linked_layers:
                paint_units.paint_handles(painter, viewport, block)

    def _paint_advice(self, painter: QPainter, viewport: Viewport) -> None:
        """Say what the chosen tool does, or how to begin on an empty canvas."""
        colours, area, tool = theme.current(), viewport.area, self._canvas.tool
        if self._canvas.popover:
            return
        if tool.hint:
            pill(painter, QPointF(area.center().x(), 16), tool.hint, colours.ink, colours.accent)
        elif viewport.scene.bounds.isEmpty():
            for offset, size, colour, text in (
                (-16, 19, colours.ink, "Double-click and type 2-2-1"),
                (16, 13, colours.muted, "or draw with the tools on the left, or drop a .net file here"),
            ):
                painter.setFont(theme.font(size))
                painter.setPen(QColor(colour))
                painter.drawText(area.translated(0, offset), Qt.AlignmentFlag.AlignCenter, text)
