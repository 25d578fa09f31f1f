"""Shows on the canvas where a worked step stands: the flow along links, and each δ found so far."""

import time
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.gui.canvas import paint_links, paint_units
from nnsim.gui.canvas.scene import bezier
from nnsim.gui.canvas.stage import Stage, strongest
from nnsim.gui.parts import theme
from nnsim.network.network import Network

_SECONDS = 2.4  # of movement after each step
_TRIPS = 2
_MOST_LINKS = 60


class Spotlight(NamedTuple):
    network: Network
    units: Array
    links: Array
    is_backward: bool
    unknown: Array  # units whose outputs are not worked out yet
    deltas: dict[int, float]


class Lighting:
    def __init__(self, canvas: QWidget) -> None:
        self._canvas, self._since = canvas, 0.0
        self.light: Spotlight | None = None
        self._timer = QTimer(canvas, interval=25)
        self._timer.timeout.connect(canvas.update)

    def show(self, light: Spotlight | None) -> None:
        if light and not (
            self.light and np.array_equal(light.links, self.light.links) and light.is_backward == self.light.is_backward
        ):
            self._since = time.perf_counter()
            self._timer.start()
        self.light = light
        self._canvas.update()

    def on(self, stage: Stage) -> Spotlight | None:
        return self.light if self.light and stage.scene.is_wired_like(self.light.network) else None

    def paint(self, painter: QPainter, stage: Stage) -> None:
        light, colours, passed = self.on(stage), theme.current(), (time.perf_counter() - self._since) / _SECONDS
        if light is None or passed > 1:
            self._timer.stop()
        if light is None:
            return
        colour, rows = (
            colours.signal if light.is_backward else colours.accent,
            strongest(stage.network, light.links, _MOST_LINKS),
        )
        paint_units.paint_marked(painter, stage, light.units, colour, frames_layers=False)
        share = passed * _TRIPS % 1 if passed < 1 else 0.85
        places = stage.camera.points(bezier(stage.scene.curves(rows), 61))[
            :, round(60 * (1 - share if light.is_backward else share))
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        for x, y in places.tolist():
            painter.drawEllipse(QPointF(x, y), *[(6 if len(rows) < 12 else 3) * colours.weight**0.5] * 2)
        for unit, delta in light.deltas.items():
            x, y = stage.pixels[unit].tolist()
            radius = stage.scene.radii[unit] * stage.camera.zoom
            above = QPointF(x - radius - 2.2 * theme.font(12).pixelSize(), y - radius)
            paint_links.pill(painter, above, f"δ {delta:.3g}".replace("-", "−"), colours.signal, colours.signal)
