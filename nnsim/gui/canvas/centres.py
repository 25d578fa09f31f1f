"""Paints the centres of radial units: in the plane of the inputs, or else as little pictures."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.canvas.viewport import TITLE_HEIGHT, Viewport
from nnsim.gui.parts import theme
from nnsim.network.network import Network
from nnsim.patterns.naming import input_grid
from nnsim.patterns.patterns import Patterns
from nnsim.views.figure import evenly

_MOST_IN_THE_PLANE, _MOST_PICTURES, _MOST_POINTS = 200, 36, 250


def centres_of(network: Network, units: Array) -> Array:
    """A row for each of these radial `units`: its weights from the inputs, which are its centre."""
    links, inputs = network.links, network.input_units
    rows = np.flatnonzero(np.isin(links.target, units) & np.isin(links.source, inputs))
    centres = np.zeros((len(units), len(inputs)))
    centres[units.searchsorted(links.target[rows]), inputs.searchsorted(links.source[rows])] = links.weight[rows]
    return centres


def paint_centres(painter: QPainter, viewport: Viewport, patterns: Patterns | None) -> None:
    if viewport.scene.radial is None:
        return
    (block, place), network, colours = viewport.scene.radial, viewport.network, theme.current()
    area, is_plane = viewport.camera.rect(place), network.n_inputs <= 2
    units = block.members[: _MOST_IN_THE_PLANE if is_plane else _MOST_PICTURES]
    painter.save()
    painter.setPen(QColor(colours.line))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(area, 6, 6)
    painter.setFont(theme.font(12, bold=True))
    painter.setPen(QColor(colours.muted))
    title = "Centres" if len(units) == len(block.members) else f"The first {len(units)} centres"
    above = QRectF(area.left(), area.top() - TITLE_HEIGHT, area.width(), TITLE_HEIGHT - 2)
    painter.drawText(
        above, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextDontClip, title
    )
    painter.setClipRect(area)
    if is_plane:
        fits = patterns is not None and patterns.n_inputs == network.n_inputs
        points = evenly(patterns.inputs, _MOST_POINTS) if patterns and fits else np.empty((0, network.n_inputs))
        _paint_plane(painter, area, network, units, points)
    else:
        _paint_pictures(painter, area.adjusted(4, 4, -4, -4), network, units)
    painter.restore()


def _paint_plane(painter: QPainter, area: QRectF, network: Network, units: Array, points: Array) -> None:
    """The patterns as faint dots, and around each centre the ring where a Gaussian has fallen to a half."""
    centres, points = (np.pad(a, ((0, 0), (0, 2 - a.shape[1]))) for a in (centres_of(network, units), points))
    everything, colours = np.vstack([centres, points]), theme.current()
    middle = (everything.min(axis=0) + everything.max(axis=0)) / 2
    scale = 0.86 * area.width() / max(np.ptp(everything, axis=0).max(), 1e-9)

    def pixels(places: Array) -> list[QPointF]:
        return [area.center() + QPointF(x, -y) for x, y in ((places - middle) * scale).tolist()]

    painter.setPen(QPen(QColor(colours.faint), 3, c=Qt.PenCapStyle.RoundCap))
    painter.drawPoints(pixels(points))
    painter.setPen(QPen(theme.alpha(colours.accent, 0.55), 1))
    painter.setBrush(theme.alpha(colours.accent, 0.05))
    for unit, pixel in zip(units.tolist(), pixels(centres), strict=True):
        if network.units.activation[unit] == "Act_RBF_Gaussian" and network.biases[unit] > 0:
            radius = min(math.sqrt(math.log(2) / float(network.biases[unit])) * scale, 4 * area.width())
            painter.drawEllipse(pixel, radius, radius)
    painter.setPen(QPen(QColor(colours.accent), 6, c=Qt.PenCapStyle.RoundCap))
    painter.drawPoints(pixels(centres))


def _paint_pictures(painter: QPainter, area: QRectF, network: Network, units: Array) -> None:
    centres, (width, height, cells) = centres_of(network, units), input_grid(network)
    levels = (centres - centres.min()) / max(np.ptp(centres), 1e-9)
    across = math.ceil(math.sqrt(len(units)))
    side = area.width() / across
    painter.setPen(QColor(theme.current().line))
    for number, each in enumerate(levels):
        box = QRectF(0, 0, max(width, height / 3), max(height, width / 3))
        box.setSize(box.size().scaled(0.88 * side, 0.88 * side, Qt.AspectRatioMode.KeepAspectRatio))
        box.moveCenter(area.topLeft() + QPointF(number % across + 0.5, number // across + 0.5) * side)
        painter.drawImage(box, theme.picture(each, cells, width, height))
        painter.drawRect(box)
