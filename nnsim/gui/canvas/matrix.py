"""The links between two layers as a matrix, in which they are painted on and off, and their weights typed."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.errors import counted
from nnsim.formats.snns.snns_text import number
from nnsim.gui.canvas.popovers import Popover
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.chart import ZoomChart, kept_within
from nnsim.gui.parts.widgets import NumberField, button, close_button, column, label, row
from nnsim.network import edits
from nnsim.network.maps import grid_of, sliding_between
from nnsim.network.network import Network
from nnsim.views.figure import Boxes, Figure, Mark, Picture, Span, Text

MOST_CELLS = 4_000_000
_CELL_WIDTH, _CELL_HEIGHT = 46, 26  # pixels, from which a cell shows its weight
_MOST_TICKS = 30


class _Cells(ZoomChart):
    """The left button paints, and the others pan."""

    stroked = Signal(object, bool)  # the cells so far, as rows of down and across; whether the stroke is over
    clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__("Matrix of links")
        self._path: list[QPointF] = []
        self.setCursor(Qt.CursorShape.CrossCursor)

    def _touched(self) -> Array:
        frame = self.frame
        assert frame
        places = np.array([frame.place(pixel) for pixel in self._path])
        along = np.append(0, np.abs(np.diff(places, axis=0)).max(axis=1).cumsum())
        steps = np.append(np.arange(0, along[-1], 0.25), along[-1])
        x, y = (np.interp(steps, along, axis) for axis in places.T)
        (left, right), (bottom, top) = frame.figure.across, frame.figure.up
        return np.asarray(np.floor(np.c_[-y, x][(left <= x) & (x < right) & (bottom < y) & (y <= top)]), np.intp)

    @property
    def _is_stroke(self) -> bool:
        return any((each - self._path[0]).manhattanLength() > 4 for each in self._path)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        frame, is_left = self.frame, event.button() == Qt.MouseButton.LeftButton
        self._path = [event.position()] if is_left and frame and frame.area.contains(event.position()) else []
        if not self._path:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self._path:
            self._path.append(event.position())
            if self._is_stroke:
                self.stroked.emit(self._touched(), False)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._path and len(cells := self._touched()):
            if self._is_stroke:
                self.stroked.emit(cells, True)
            else:
                self.clicked.emit(*cells[0].tolist())
        self._path = []


class MatrixPopover(Popover):
    """A row for each unit of the target layer, and a column for each of the source.

    A convolution shows its kernels side by side instead, with those for further maps of the source below.
    """

    def __init__(self, canvas: QWidget, at: QPointF, document: Document, source: int, target: int) -> None:
        super().__init__(canvas, at)
        self._document, self._keys = document, (source, target)
        self._wired: Network | None = None
        self._members = [document.network.members(key) for key in self._keys]
        self._sliding = sliding_between(document.network, source, target)
        self._sources, self._targets = self._ends(document.network)  # of each cell's link
        self._height, self._width = self._sources.shape
        self._rows: Array = np.empty((0, 0), np.int32)  # each cell's link, or -1
        self._across: Span | None = None
        self._up: Span | None = None
        self._stroke: Array | None = None
        self.cells, self._heading, self._chosen = _Cells(), label(style="title"), label(style="muted")
        self.weight, self._remove = NumberField(self._set_weight), button("Remove", self._remove_link, "small")
        self.weight.setAccessibleName("Weight in the matrix")
        self.weight.setFixedWidth(84)
        width = min(max(self._width * _CELL_WIDTH + 110, 380), canvas.width() - 32, 900)
        self.cells.setFixedSize(width, min(self._height * _CELL_HEIGHT + 64, max(canvas.height() - 120, 90)))
        advice = "Blue is positive, orange negative, blank no link. Drag to paint links; click to type; scroll to zoom."
        if self._sliding:
            advice = (
                "Click a weight to type it, and drag to paint it onto others. Scroll to zoom; the right button pans."
            )
            wide, tall = self._sliding.size  # whole kernels, large enough for their numbers
            self._across = kept_within((0, max((width - 90) // (39 * wide), 1) * wide), (0, self._width), 1)
            self._up = kept_within(
                (-max((self.cells.height() - 50) // (17 * tall), 1) * tall, 0), (-self._height, 0), 1
            )
        hint = label(advice, "help", wrap=True)
        for text in (self._heading, self._chosen):
            text.setMaximumWidth(width - 170)
        footer = row(self._chosen, None, self.weight, self._remove)
        heading = row(self._heading, None, close_button("Close the matrix", self.closed.emit))
        self.open_with(column(heading, self.cells, hint, footer, margin=10, spacing=2), canvas)
        self.cells.stroked.connect(self._paint_stroke)
        self.cells.clicked.connect(self._choose)
        self.cells.zoomed.connect(self._look)
        self.cells.panned.connect(self._look)
        document.changed.connect(self._refresh)
        document.selection_changed.connect(self._refresh)
        self._refresh()

    def accept(self) -> None:
        """Enter has set the weight already, and the matrix stays."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            return False  # Space trains, and the weights can be watched
        return super().event(event)

    def _look(self, across: Span, up: Span) -> None:
        if self.cells.frame and self.cells.figure:
            # The axis with the narrower cells zooms in first.
            old, area = self.cells.figure, self.cells.frame.area
            wide, tall = area.width() / np.ptp(old.across), area.height() / np.ptp(old.up)
            is_closer = np.ptp(across) < 0.99 * np.ptp(old.across)
            across = old.across if is_closer and wide > max(2.2 * tall, 0) and tall < _CELL_HEIGHT else across
            up = old.up if is_closer and tall > 0.8 * wide and wide < _CELL_WIDTH else up
        self._across = kept_within(across, (0, self._width), 3)
        self._up = kept_within(up, (-self._height, 0), 3)
        self._refresh()

    def _ends(self, network: Network) -> tuple[Array, Array]:
        sources, targets = self._members[0][None], self._members[1][:, None]
        if self._sliding:
            (wide, tall), firsts = self._sliding.size, grid_of(network, self._keys[1])[:, 0, 0]
            corner = grid_of(network, self._keys[0])[:, :tall, :wide].reshape(-1, wide)
            sources, targets = np.tile(corner, len(firsts)), firsts.repeat(wide)[None]
        ends = np.broadcast_arrays(sources, targets)
        return ends[0], ends[1]

    def _link_rows(self, network: Network) -> Array:
        if self._wired is None or network.links.source is not self._wired.links.source:
            self._wired, rows = network, edits.links_between(network, *self._members)
            keys, wanted = network.links.keys()[rows], self._targets.astype(np.int64) << 32 | self._sources
            order = np.argsort(keys)
            found = np.append(order, -1)[keys[order].searchsorted(wanted)]
            self._rows = np.where(np.append(keys, -1)[found] == wanted, np.append(rows, -1)[found], -1)
        return self._rows

    @property
    def _selected(self) -> tuple[int, int] | None:
        """The cell of the one selected link."""
        chosen = self._document.links
        cells = np.argwhere(self._rows == chosen[0]).tolist() if len(chosen) == 1 else []
        return (cells[0][0], cells[0][1]) if cells else None

    def _refresh(self) -> None:
        network = self._document.network
        members = (np.flatnonzero(network.units.layer == key) for key in self._keys)
        if (
            self.isHidden()
            or not all(map(np.array_equal, members, self._members, strict=True))
            or self._sliding != sliding_between(network, *self._keys)
        ):
            if not self.isHidden():
                self.closed.emit()
            return
        rows, selected = self._link_rows(network), self._selected
        source, target = (network.layer(key).name[:30] for key in self._keys)
        self._heading.setText(
            f"{source} → {target}: {counted(int((rows >= 0).sum()), 'weight' if self._sliding else 'link')}"
        )
        self.cells.show_figure(self._figure(network, (f"from {source}", f"to {target}")))
        for widget in (self.weight, self._remove):
            widget.setEnabled(selected is not None)
        ends = selected and (network.label(self._sources[selected]), network.label(self._targets[selected]))
        self._chosen.setText(f"From {ends[0]} to {ends[1]}" if ends and not self._sliding else "")
        self.weight.show_text(f"{network.weights[rows[selected]]:.6g}" if selected else "")

    def _figure(self, network: Network, titles: tuple[str, str]) -> Figure:
        """Only the cells in view. Their height is the row's number, downwards."""
        across, up = self._across or (0, self._width), self._up or (-self._height, 0)
        left, right, top, bottom = math.floor(across[0]), math.ceil(across[1]), math.floor(-up[1]), math.ceil(-up[0])
        rows = self._rows.copy() if self._stroke is not None else self._rows
        weights = np.append(network.weights, [0, np.nan])  # of a link being painted, and of none
        if self._stroke is not None and self._sliding:
            rows[tuple(self._stroke.T)] = rows[tuple(self._stroke[0])]
        elif self._stroke is not None:
            was_linked = self._rows[tuple(self._stroke[0])] >= 0
            touched = tuple(self._stroke.T)
            rows[touched] = -1 if was_linked else np.where(rows[touched] < 0, -2, rows[touched])
        shown = weights[rows[top:bottom, left:right]]
        bottom, right = top + shown.shape[0], left + shown.shape[1]
        # Even a weight of 0 is tinted, so that it differs from no link.
        sizes = np.abs(shown[~np.isnan(shown)])
        strengths = np.minimum(np.abs(shown) / max(np.percentile(sizes, 90) if len(sizes) else 0, 1e-9), 1)
        levels = np.where(shown < 0, -1, 1) * (0.75 * strengths if self._sliding else 0.22 + 0.5 * strengths)
        marks: list[Mark] = [Picture(levels, (left, right), (-bottom, -top), "signed")]
        wide, tall = (self.cells.width() - 90) / np.ptp(across), (self.cells.height() - 50) / np.ptp(up)
        if min(wide, tall) >= 7:
            columns = [(x, -bottom, x + 1, -top) for x in range(left, right)]
            lines = [(left, -y - 1, right, -y) for y in range(top, bottom)]
            marks.append(Boxes(np.array([*columns, *lines], float), "line", is_outline=True))
        if wide >= 38 and tall >= 15:
            cells = np.argwhere(~np.isnan(shown)).tolist()
            marks += [Text(left + x + 0.5, -top - y - 0.5, theme.short(shown[y, x])) for y, x in cells]
        if selected := self._selected:
            y, x = selected
            marks.append(Boxes(np.array([[x, -y - 1, x + 1, -y]], float), "gold", is_outline=True))
        if self._sliding:
            wide, tall = self._sliding.size
            xs, ys = range(left // wide * wide, right, wide), range(top // tall * tall, bottom, tall)
            marks.insert(
                -1 if selected else len(marks),
                Boxes(
                    np.array([(x, -y - tall, x + wide, -y) for x in xs[:40] for y in ys[:40]], float),
                    "ink",
                    is_outline=True,
                ),
            )
            ticks = (
                {x + wide / 2: f"map {x // wide + 1}" for x in xs if across[0] < x + wide / 2 < across[1]},
                {-y - tall / 2: f"{y // tall + 1}" for y in ys if up[0] < -y - tall / 2 < up[1]},
            )
            more = f", {self._width // wide} maps: pan for the rest" if np.ptp(across) < self._width else ""
            return Figure(marks, across, up, (titles[1] + more, titles[0]), ticks=ticks)
        ticks = _ticks(network, self._sources[0], across, 1), _ticks(network, self._targets[:, 0], (-up[1], -up[0]), -1)
        return Figure(marks, across, up, titles, ticks=ticks)

    def _set_linked(self, cells: Array, is_linked: bool) -> None:
        ends, seed = (self._sources[tuple(cells.T)], self._targets[tuple(cells.T)]), self._document.fresh_seed
        self._document.edit_network(
            "Add links" if is_linked else "Delete links", lambda n: edits.set_linked(n, *ends, is_linked, seed)
        )

    def _paint_stroke(self, cells: Array, is_over: bool) -> None:
        """A stroke from a link erases, and one from an empty cell paints. In a kernel it spreads its first weight."""
        self._stroke = None if is_over or not len(cells) else cells
        if is_over and self._sliding:
            self.weight.clearFocus()
            rows = self._rows[tuple(cells.T)]
            if len(rows := rows[rows >= 0]):
                self._document.edit_network(
                    "Paint kernel", lambda n: edits.set_links(n, rows, weight=n.weights[rows[0]])
                )
        elif is_over:
            self._set_linked(cells, bool(self._rows[tuple(cells[0])] < 0))
        self._refresh()

    def _choose(self, down: int, across: int) -> None:
        self.weight.clearFocus()  # what was typed belongs to the link before
        if self._rows[down, across] < 0:
            self._set_linked(np.array([[down, across]]), True)
        if self._rows[down, across] >= 0:
            self._document.select(links=self._rows[down, across : across + 1])
            self.weight.setFocus()
            self.weight.selectAll()

    def _set_weight(self, text: str) -> None:
        rows = self._document.links
        if self._selected:
            self._document.edit_network("Change weight", lambda n: edits.set_links(n, rows, weight=number(text)))

    def _remove_link(self) -> None:
        if selected := self._selected:
            self._set_linked(np.array([selected]), False)

    def focusNextPrevChild(self, next: bool, /) -> bool:
        """Tab goes on to the next link."""
        if not (selected := self._selected):
            return super().focusNextPrevChild(next)
        linked = np.flatnonzero(self._rows >= 0)
        linked = linked[np.argsort(self._targets.ravel()[linked], kind="stable")]  # one kernel after the other
        place = np.flatnonzero(linked == np.ravel_multi_index(selected, self._rows.shape))[0] + (1 if next else -1)
        self._choose(*divmod(int(linked[place % len(linked)]), self._width))
        return True


def _ticks(network: Network, units: Array, span: Span, sign: int) -> dict[float, str]:
    """Some of the `units` within a `span` of their places, each by its name or else its number."""
    places = [k for k in range(math.floor(span[0]), math.ceil(span[1])) if span[0] <= k + 0.5 <= span[1]]
    names, ids = network.units.name[units], network.units.id[units]
    are_named = all(names) and len(set(names)) == len(names)
    return {sign * (k + 0.5): names[k] if are_named else str(ids[k]) for k in places[:: len(places) // _MOST_TICKS + 1]}
