"""Shows on the canvas where a worked step stands: the flow along links, and each δ found so far."""

import time
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.gui.canvas import paint_units
from nnsim.gui.canvas.viewport import Viewport, inside, strongest
from nnsim.gui.parts import theme
from nnsim.gui.parts.shapes import bezier, pill, pill_box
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

    def on(self, viewport: Viewport) -> Spotlight | None:
        return self.light if self.light and viewport.scene.is_wired_like(self.light.network) else None

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        light, colours, passed = self.on(viewport), theme.current(), (time.perf_counter() - self._since) / _SECONDS
        if light is None or passed > 1:
            self._timer.stop()
        if light is None:
            return
        colour, rows = (
            colours.signal if light.is_backward else colours.accent,
            strongest(viewport.network, light.links, _MOST_LINKS),
        )
        paint_units.paint_marked(painter, viewport, light.units, colour, frames_layers=False)
        share = passed * _TRIPS % 1 if passed < 1 else 0.85
        places = viewport.camera.points(bezier(viewport.scene.curves(rows), 61))[
            :, round(60 * (1 - share if light.is_backward else share))
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        for x, y in places.tolist():
            painter.drawEllipse(QPointF(x, y), *[(6 if len(rows) < 12 else 3) * colours.weight**0.5] * 2)
        _paint_deltas(painter, viewport, light.deltas)


def delta_boxes(viewport: Viewport, deltas: dict[int, float]) -> list[tuple[QRectF, str]]:
    """A badge for each unit's δ, at the place around it that covers the fewest arrowheads, units and other badges."""
    scene, zoom, found = viewport.scene, viewport.camera.zoom, list[tuple[QRectF, str]]()
    curves = viewport.camera.points(bezier(scene.curves(viewport.single_links), 21))
    heads, lines = curves[:, -2:].reshape(-1, 2), curves[:, [4, 6, 10, 14]].reshape(-1, 2)
    titles = np.array([(b.frame.center().x(), b.frame.top()) for b in scene.blocks.values()])
    titles = viewport.camera.points(titles) - np.array([0, theme.font(12).pixelSize() / 2])
    for unit, delta in deltas.items():
        text, centre = f"δ {delta:.3g}".replace("-", "−"), QPointF(*viewport.pixels[unit].tolist())
        box, radius = pill_box(centre, text, has_border=True), float(scene.radii[unit]) * zoom
        across, up = box.width() / 2 + radius, box.height() / 2 + radius
        shifts = (
            (across - 0.4 * radius, 0.3 * radius - up),
            (across + 4, 0),
            (0, -up - 4),
            (0, up + max(0.8 * radius, theme.current().least_text + 2)),
        )

        def cost(place: QRectF, radius: float = radius, unit: int = unit) -> float:
            near = inside(viewport.pixels, place.adjusted(-radius, -radius, radius, radius))
            clashes = inside(heads, place.adjusted(-5, -5, 5, 5)).sum() + near.sum() - near[unit]
            clashes += sum(place.intersects(other) for other, _ in found) + (not viewport.area.contains(place))
            return float(
                clashes + 0.1 * inside(lines, place).sum() + 0.5 * inside(titles, place.adjusted(-30, -8, 30, 8)).sum()
            )

        found.append((min((box.translated(*shift) for shift in shifts), key=cost), text))
    return found


def _paint_deltas(painter: QPainter, viewport: Viewport, deltas: dict[int, float]) -> None:
    for box, text in delta_boxes(viewport, deltas):
        pill(painter, box.center(), text, theme.current().signal, theme.current().signal)
