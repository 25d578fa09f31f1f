"""What the right button offers on the canvas, the graph and the strip."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu, QWidget

from nnsim.gui.canvas.viewport import Hit, Part

if TYPE_CHECKING:
    from nnsim.gui.shell.window import Window

Ids = tuple[str | None, ...]  # of commands; None is a separator

_CLIPBOARD: Ids = None, "copy-delete", "copy", "duplicate", "delete"
_LAYER: Ids = (
    "rename", "inspect", "type-number", None, "link", "mark-source", "add-unit", "add-context", "insert-layer",
    "back-in-grid", None, "incoming", "outgoing", *_CLIPBOARD,
)  # fmt: skip
_NOTE: Ids = "rename", "delete"
_ON_CANVAS: dict[Part, Ids] = {
    Part.NOTHING: (None, "paste", "select_all", None, "add-shortcuts", "arrange", "as-in-snns", "fit", "export-canvas"),
    Part.UNIT: (
        "rename",
        "type-number",
        "back-in-grid",
        None,
        "link",
        "mark-source",
        "incoming",
        "outgoing",
        *_CLIPBOARD,
    ),
    Part.LINK: ("type-number", "matrix", "relink", None, "delete"),
    Part.RIBBON: ("matrix", "relink", "type-number", None, "delete"),
    Part.NOTE: _NOTE,
    Part.TIP: _NOTE,
}
_ON_GRAPH: Ids = "show-all-epochs", "maximise-graph", None, "runs", "log", "clear-runs", None, "export-graph", "script"
_ON_STRIP: Ids = "next-pattern", "previous-pattern", None, "data", "export-patterns", "maximise-page"


class ContextMenus:
    def __init__(self, window: Window) -> None:
        self._window, self.menu = window, QMenu(window)
        window.canvas.menu_wanted.connect(self._offer_on_canvas)
        window.strip.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        window.strip.customContextMenuRequested.connect(partial(self._offer_on, window.strip, _ON_STRIP))
        for chart in window.graph.charts:
            chart.menu_wanted.connect(partial(self._offer_on, chart, _ON_GRAPH))

    def _show(self, ids: Ids, at: QPoint) -> None:
        """Open the menu with those of these commands that can be run."""
        commands = self._window.commands
        commands.refresh()
        commands.fill(self.menu, (each for each in ids if each is None or commands.actions[each].isEnabled())).popup(at)

    def _offer_on(self, widget: QWidget, ids: Ids, at: QPoint) -> None:
        self.menu.clear()
        self._show(ids, widget.mapToGlobal(at))

    def _offer_on_canvas(self, at: QPoint, hit: Hit) -> None:
        canvas = self._window.canvas
        self.menu.clear()
        if hit.part is Part.NOTHING:
            pixel = QPointF(canvas.mapFromGlobal(at))
            self.menu.addAction("Add a unit here", partial(canvas.add_unit, pixel))
            self.menu.addAction("Add a layer or network here…", partial(canvas.ask_for_size, pixel))
            self.menu.addAction("Add a note here…", partial(canvas.add_note, pixel))
        self._show(_ON_CANVAS.get(hit.part, _LAYER), at)
