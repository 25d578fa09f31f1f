"""Smudge a stored picture, and watch it come back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QPainter

from nnsim.gui.parts.frame import Frame
from nnsim.gui.parts.widgets import Choice, button
from nnsim.gui.views.pane import Pane, Surroundings
from nnsim.network.family import RANDOM_ORDERS, SYNCHRONOUS_ORDERS, traits_of
from nnsim.tables.table import Table
from nnsim.views.figure import Subject
from nnsim.views.recall import Recall

_SMUDGED_SHARE = 0.2
_SECONDS = 2.0
_ORDERS = {"One by one": ("Serial_Order",), "In random order": RANDOM_ORDERS, "All at once": SYNCHRONOUS_ORDERS}


class RecallPane(Pane):
    ID, TITLE = "recall", "Recall"

    def __init__(self, around: Surroundings) -> None:
        super().__init__(self.TITLE, around)
        self.recall: Recall | None = None
        self.flipped, self._stroke, self.frame = frozenset[int](), set[int](), 0
        self._rng, self._player = np.random.default_rng(0), QTimer(self)
        self._player.timeout.connect(self._play)
        self.order = Choice(_ORDERS.items())
        self.order.setAccessibleName("Update order")
        self.order.on_choice(self._set_order)
        for widget in (button("Smudge", self.smudge), button("Clean", self._clean), self.order):
            self.tools.addWidget(widget)
        self.tools.setStretch(2, 1)
        self.document.pattern_changed.connect(self._clean)

    def smudge(self) -> None:
        count = self.document.network.n_inputs
        self._flip(frozenset(self._rng.permutation(count)[: round(count * _SMUDGED_SHARE)].tolist()))

    def _clean(self) -> None:
        self._flip(frozenset())

    def _flip(self, places: frozenset[int]) -> None:
        self.flipped = places
        self.refresh()

    def _set_order(self, names: tuple[str, ...]) -> None:
        if traits_of(self.document.network).has_update_orders:
            self.document.edit_network(
                "Change update order", lambda n: replace(n, snns=replace(n.snns, update_function=names[0]))
            )

    def work(self, subject: Subject) -> Callable[[], Recall]:
        flipped = self.flipped
        return lambda: Recall.of(subject, flipped)

    def show_result(self, result: Recall) -> None:
        network, self.recall, self.frame = self.document.network, result, 0
        self.caption.setText(f"{result.verdict} Drag over the left picture to smudge it.")
        self.order.setVisible(traits_of(network).has_update_orders)
        self.order.show_value(
            next((each for each in _ORDERS.values() if network.snns.update_function in each), _ORDERS["One by one"])
        )
        self._player.start(int(np.clip(1000 * _SECONDS / len(result.steps), 15, 400)))

    def _play(self) -> None:
        if self.recall and self.frame + 1 < len(self.recall.steps) and self.isVisible():
            self.frame += 1
            self.body.update()
        else:
            self._player.stop()

    def frames(self) -> list[Frame]:
        if not (recall := self.recall):
            return []
        width, top = self.body.width(), self.body.height() * 0.58
        return [
            Frame.within(recall.picture(recall.start, "Given"), QRectF(0, 0, width / 2, top)),
            Frame.within(recall.picture(recall.states[self.frame], "Recalled"), QRectF(width / 2, 0, width / 2, top)),
            Frame.within(recall.curve(self.frame), QRectF(0, top, width, self.body.height() - top)),
        ]

    def paint(self, painter: QPainter) -> None:
        for frame in self.frames():
            frame.paint(painter)

    def table(self) -> Table:
        return self.recall.curve(0).table if self.recall else Table(())

    def press(self, at: QPointF) -> None:
        self._stroke = set()
        self.drag(at)

    def drag(self, to: QPointF) -> None:
        if self.recall and (given := self.frames()[0]).area.contains(to):
            (width, height, cells), (x, y) = self.recall.grid, given.place(to)
            touched = set(np.flatnonzero(cells == int(height - y) * width + int(x)).tolist()) - self._stroke
            self._stroke |= touched
            self._flip(self.flipped ^ touched)
