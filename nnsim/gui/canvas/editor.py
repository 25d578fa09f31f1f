"""What the menus and keys do to the network and the selection."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter

from nnsim.core.arrays import Array
from nnsim.families.context.layers import add_context
from nnsim.gui.canvas.view import Canvas
from nnsim.gui.document import NO_ROWS
from nnsim.gui.parts import theme
from nnsim.gui.parts.pictures import Paint
from nnsim.network import edits, layers, layout, placing
from nnsim.network.network import Network
from nnsim.project.project import Project
from nnsim.rules import JE_BP

_MIME = "application/x-nnsim-units"


class NetworkEditor:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._document = canvas, canvas.document
        self._marked_ids: Array = NO_ROWS
        self._cursor = -1  # the row that the keyboard reached last

    def copy(self) -> None:
        from nnsim.formats.project.writer import pack

        if len(self._document.units):
            packed, data = io.BytesIO(), QMimeData()
            pack(Project(layers.copy(self._document.network, self._document.units)), packed)
            data.setData(_MIME, packed.getvalue())
            QGuiApplication.clipboard().setMimeData(data)

    def paste(self) -> None:
        from nnsim.formats.project.reader import unpack

        data, bounds = QGuiApplication.clipboard().mimeData(), self._canvas.viewport.scene.bounds

        def pasted(network: Network) -> Network:
            part = unpack(io.BytesIO(data.data(_MIME).data()), Path("The clipboard")).network
            top = min(layer.y - layout.size(layer)[1] / 2 for layer in part.layers)
            return layers.paste(network, part, (0, bounds.bottom() + 60 - top if network.n_units else 0))

        if data is not None and data.hasFormat(_MIME):
            before = self._document.network.n_units
            self._document.edit_network("Paste", pasted)
            self._select_from(before)

    def duplicate(self) -> None:
        before, units = self._document.network.n_units, self._document.units
        if len(units):
            self._document.edit_network("Duplicate", lambda network: layers.duplicate(network, units))
            self._select_from(before)

    def _select_from(self, first: int) -> None:
        self._document.select(np.arange(first, self._document.network.n_units))

    def delete(self) -> None:
        units, links = self._document.units, self._document.links
        if len(units):
            self._document.edit_network(
                "Delete units", lambda network: layers.remove_from_chain(network, units, self._document.fresh_seed)
            )
        elif len(links):
            self._document.edit_network("Delete links", lambda network: edits.remove_links(network, links))
        elif self._document.note is not None:
            self._document.commit("Delete note", self._document.project.with_note(self._document.note, None))

    def select_all(self) -> None:
        self._select_from(0)

    def select_layer(self, step: int, adds: bool = False) -> None:
        """The next layer from left to right."""
        document = self._document
        ordered = sorted(document.network.layers, key=lambda layer: (layer.x, layer.y))
        places = [ordered.index(layer) for layer in document.selected_layers]
        if ordered:
            place = (max(places, default=-1) if step > 0 else min(places, default=0)) + step
            members = document.network.members(ordered[place % len(ordered)].id)
            document.select(np.union1d(members, document.units) if adds else members)

    def select_next(self, step: int, adds: bool = False) -> None:
        """The next unit, or the next link while links are selected."""
        document, network = self._document, self._document.network
        is_link = len(document.links) > 0
        rows, count = (document.links, network.n_links) if is_link else (document.units, network.n_units)
        if count:
            goes_on = len(rows) == 1 or (adds and len(rows) > 0)
            last = self._cursor if self._cursor in rows else int(rows[0]) if len(rows) else 0
            self._cursor = (last + step) % count if goes_on else int(rows[0]) if len(rows) else 0
            chosen = np.append(rows if adds else NO_ROWS, self._cursor)
            document.select(*((NO_ROWS, chosen) if is_link else (chosen, NO_ROWS)))

    def select_links(self, incoming: bool) -> None:
        links = self._document.network.links
        self._document.select(
            links=np.flatnonzero(np.isin(links.target if incoming else links.source, self._document.units))
        )

    def mark_source(self) -> None:
        self._marked_ids = self._document.network.units.id[self._document.units]

    def link(self) -> None:
        """From the marked units to the selection; else from the selection to the next layer."""
        document, network = self._document, self._document.network
        ordered = [network.members(a.id) for a in sorted(network.layers, key=lambda layer: (layer.x, layer.y))]
        chosen = [rows for members in ordered if len(rows := np.intersect1d(members, document.units))] or ordered[:1]
        marked, self._marked_ids = np.flatnonzero(np.isin(network.units.id, self._marked_ids)), NO_ROWS
        if len(marked):
            self._canvas.ask_for_links(marked, np.concatenate(chosen))
        elif len(chosen) > 1:
            self._canvas.ask_for_links(chosen[0], np.concatenate(chosen[1:]))
        elif chosen:
            place = next(k for k, members in enumerate(ordered) if chosen[0][0] in members)
            self._canvas.ask_for_links(chosen[0], ordered[min(place + 1, len(ordered) - 1)])

    def insert_layer(self) -> None:
        """Put the selected layer into the links that pass nearest to it."""
        chosen, seed = self._document.selected_layers[0], self._document.fresh_seed
        ribbons = [
            r
            for r in self._canvas.viewport.scene.ribbons
            if chosen.id not in (r.projection.source, r.projection.target)
        ]
        if not ribbons:
            self._document.refused.emit("There are no links to insert this layer into. Link two other layers first.")
            return
        ends = min(ribbons, key=lambda r: float(np.linalg.norm(r.middle - (chosen.x, chosen.y)))).projection
        self._document.edit_network(
            "Insert layer",
            lambda n: layout.arrange(layers.insert_layer(n, chosen.id, ends.source, ends.target, seed)),
        )

    def add_shortcuts(self) -> None:
        self._document.edit_network(
            "Add shortcuts", lambda network: edits.add_shortcuts(network, self._document.fresh_seed)
        )

    def add_context(self) -> None:
        layer, seed = self._document.selected_layers[0].id, self._document.fresh_seed

        def added(project: Project) -> Project:
            project = project.with_network(add_context(project.network, layer, seed=seed))
            return project.with_rule(JE_BP()) if project.rule.unmet_need(project.network) else project

        self._document.edit("Add context layer", added)
        self._canvas.fit()

    def arrange(self) -> None:
        self._document.edit_network("Lay out", layout.arrange)
        self._canvas.fit()

    def arrange_as_in_snns(self) -> None:
        if self._document.edit_network("Lay out as in SNNS", placing.as_in_snns):
            self._canvas.fit()

    def back_in_grid(self) -> None:
        self._document.edit_network("Put back", lambda network: placing.back_in_grid(network, self._document.units))

    def relink(self) -> None:
        """Ask anew how to link the two layers that the first selected link joins."""
        network, row = self._document.network, self._document.links[0]
        ends = network.links.source[row], network.links.target[row]
        sources, targets = (network.members(int(network.units.layer[end])) for end in ends)
        self._canvas.ask_for_links(sources, targets)

    def align(self, edge: layers.Edge) -> None:
        keys = [layer.id for layer in self._document.selected_layers]
        self._document.edit_network("Align", lambda network: layers.align_layers(network, keys, edge))

    def move(self, dx: int, dy: int) -> None:
        """Move the selected units or the selected note by a step."""
        document, rows = self._document, self._document.units
        if (index := document.note) is not None:
            moved = document.project.notes[index].moved(20 * dx, 20 * dy)
            document.commit("Move note", document.project.with_note(index, moved), ("move note", index))
        else:
            key = "move", rows.tobytes()
            document.edit_network("Move", lambda network: placing.move_units(network, rows, 20 * dx, 20 * dy), key)

    def slide(self) -> tuple[Paint, QSize]:
        """The network as a figure in its own proportions, on white, with thick lines."""
        size = (
            self._canvas.viewport.scene.bounds.size().scaled(1180, 640, Qt.AspectRatioMode.KeepAspectRatio)
        ).toSize() + QSize(100, 80)

        def paint(painter: QPainter) -> None:
            with theme.using(replace(theme.PRESENTATION, least_text=16)):
                painter.fillRect(QRectF(QPointF(), size), QColor(theme.current().paper))
                self._canvas.painting.paint_figure(painter, QRectF(QPointF(), size))

        return paint, size

    def pan(self, dx: int, dy: int) -> None:
        self._canvas.look(self._canvas.camera.panned(QPointF(-60 * dx, -60 * dy)))
