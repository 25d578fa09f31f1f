"""Typing on the canvas itself: weights and biases, names, and the words of notes."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent

from nnsim.core.arrays import Array
from nnsim.formats.snns.snns_text import number
from nnsim.gui.canvas.popovers import EntryPopover
from nnsim.gui.document import NO_ROWS
from nnsim.gui.parts.shapes import bezier
from nnsim.gui.parts.widgets import plain_number
from nnsim.network import edits, layers
from nnsim.network.activations import bias_name
from nnsim.network.network import Network, Role
from nnsim.project.notes import LONGEST_NOTE, Note

if TYPE_CHECKING:
    from nnsim.gui.canvas.view import Canvas


def _with_bias(network: Network) -> Array:
    return np.flatnonzero(~np.isin(network.units.role, (Role.INPUT, Role.CONSTANT)))


class Entries:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._document = canvas, canvas.document

    @property
    def _units(self) -> Array:
        """The selected units that have a bias."""
        return np.intersect1d(self._document.units, _with_bias(self._document.network))

    @property
    def has_number(self) -> bool:
        """Whether the selection has a weight or a bias to set."""
        return len(self._document.links) > 0 or (len(self._document.units) > 0 and len(self._units) > 0)

    def begins_number(self, event: QKeyEvent) -> bool:
        """Whether a key starts a number for the selection. The full stop does not, as it steps the training."""
        is_plain = not event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
        return is_plain and len(event.text()) == 1 and event.text() in "0123456789-−," and self.has_number

    def _beside_unit(self, row: int) -> QPointF:
        viewport = self._canvas.viewport
        x, y = viewport.pixels[row].tolist()
        return QPointF(x - 60, y + float(viewport.scene.radii[row]) * viewport.camera.zoom + 6)

    def type_number(self, typed: str = "") -> None:
        """Ask for the weight of the selected links, or the bias of the selected units. `typed` is its beginning."""
        document, viewport, links, units = self._document, self._canvas.viewport, self._document.links, self._units
        network = document.network
        if len(links):
            title, value = "Weight", network.weights[links[0]]
            middle = viewport.camera.points(bezier(viewport.scene.curves(links[:1]), 3))[0, 1]
            at = QPointF(*middle.tolist()) + QPointF(-60, 12)
        else:
            title, value = "  ".join(bias_name(network.units.activation[units[0]])), network.biases[units[0]]
            at = self._beside_unit(int(units[0]))
        if len(links) + len(units) > 1:
            title += f" of all {len(links) + len(units):,}"

        def take(text: str) -> None:
            given = number(plain_number(text))
            if len(links):
                document.edit_network("Change weight", lambda n: edits.set_links(n, links, weight=given))
            else:
                document.edit_network("Change bias", lambda n: edits.set_units(n, units, bias=given))

        popover = EntryPopover(self._canvas, at, title, f"{value:.6g}", take, width=84)
        popover.tabbed.connect(self._type_next)
        self._canvas.open_popover(popover)
        if typed:
            popover.entry.insert(typed)

    def select_next(self, step: int) -> None:
        """Select the next link, or the next unit that has a bias."""
        document = self._document
        if len(document.links):
            last = document.links[-1 if step > 0 else 0]
            document.select(NO_ROWS, np.array([(last + step) % document.network.n_links]))
        elif len(rows := _with_bias(document.network)):
            place = rows.searchsorted(self._units[-1 if step > 0 else 0]) + step if len(self._units) else 0
            document.select(rows[[place % len(rows)]])

    def _type_next(self, step: int) -> None:
        self.select_next(step)
        self.type_number()

    def rename(self) -> None:
        """Ask for the name of the one selected unit, or else of the selected layer, or for a note's words."""
        document, network = self._document, self._document.network
        if document.note is not None:
            self.write_note(document.note, document.project.notes[document.note])
        elif len(document.units) == 1:
            rows = document.units

            def take(text: str) -> None:
                document.edit_network("Rename", lambda n: edits.set_units(n, rows, name=text.strip()))

            at = self._beside_unit(int(rows[0]))
            self._canvas.open_popover(EntryPopover(self._canvas, at, "Name", network.units.name[rows[0]], take))
        elif document.selected_layers:
            self.rename_layer(document.selected_layers[0].id)

    def rename_layer(self, key: int) -> None:
        """Ask for the name of the layer with the id `key`."""
        document, viewport = self._document, self._canvas.viewport
        frame = viewport.camera.rect(viewport.scene.blocks[key].frame)

        def take(text: str) -> None:
            document.edit_network("Rename layer", lambda network: layers.rename_layer(network, key, text))

        at = QPointF(frame.center().x() - 100, frame.top() - 36)
        self._canvas.open_popover(EntryPopover(self._canvas, at, "Layer", document.network.layer(key).name, take))

    def write_note(self, index: int, note: Note, merge_key: object = None) -> None:
        """Ask for the words of the `note` at this `index`, which may be a new one. Without words or arrow it goes."""
        document = self._document

        def take(text: str) -> None:
            project = document.project.with_note(index, replace(note, text=text.strip()))
            document.commit("Write note", project, merge_key)

        at = self._canvas.camera.point(QPointF(note.x, note.y)) - QPointF(150, 20)
        popover = EntryPopover(self._canvas, at, "Note", note.text, take, width=250)
        popover.entry.setMaxLength(LONGEST_NOTE)
        popover.entry.setPlaceholderText("Words for the arrow, if any" if note.tip else "")
        self._canvas.open_popover(popover)
