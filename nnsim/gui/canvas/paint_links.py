"""Paints links: singly, or as ribbons."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.canvas.scene import Ribbon
from nnsim.gui.canvas.viewport import Viewport, strongest
from nnsim.gui.parts import theme
from nnsim.gui.parts.shapes import arrow, bezier, pill, polygon

_MOST_NUMBERED = 20
_MOST_WIDE = 120  # wide lines take many times longer than thin ones
_MOST_MARKED = 250
_SHADES = 6


def _sign_colour(weight: float) -> str:
    colours = theme.current()
    return colours.positive if weight > 0 else colours.negative if weight < 0 else colours.faint


def _strengths(weights: Array) -> Array:
    """From 0 to 1. The scale grows only slowly with the weights, so that they are seen to grow."""
    sizes = np.abs(weights.astype(np.float64))
    return np.asarray(np.minimum(sizes / (1.6 * np.sqrt(max(sizes.max(initial=0), 1e-6))), 1))


def _lines(viewport: Viewport, controls: Array) -> list[Array]:
    """Two points for a straight link, more for a curved one."""
    controls = viewport.camera.points(controls)
    span, lead = controls[:, 3] - controls[:, 0], controls[:, 1] - controls[:, 0]
    is_straight = np.abs(span[:, 0] * lead[:, 1] - span[:, 1] * lead[:, 0]) < 1e-3 * (span * span).sum(axis=1)
    curved = iter(bezier(controls[~is_straight], 24))
    return [each[::3] if straight else next(curved) for each, straight in zip(controls, is_straight, strict=True)]


def _stroke(painter: QPainter, lines: list[Array]) -> None:
    painter.drawLines([QLineF(*line.ravel().tolist()) for line in lines if len(line) == 2])
    for line in lines:
        if len(line) > 2:
            painter.drawPolyline(polygon(line))


def _thin(painter: QPainter, lines: list[Array], weights: Array, opacity: float) -> None:
    """Magnitude as opacity, in a few batches of one pen each."""
    shades = (np.ceil(_strengths(weights) * _SHADES) * np.sign(weights)).astype(int)
    for shade in sorted(set(shades.tolist()), key=abs):
        painter.setPen(QPen(theme.alpha(_sign_colour(shade), opacity * (0.12 + 0.88 * abs(shade) / _SHADES)), 0))
        _stroke(painter, [lines[k] for k in np.flatnonzero(shades == shade)])


def paint_single_links(painter: QPainter, viewport: Viewport, rows: Array, opacity: float = 1) -> None:
    weights, lines = viewport.network.weights[rows], _lines(viewport, viewport.scene.curves(rows))
    if len(rows) > _MOST_WIDE or viewport.camera.zoom < 0.3:
        _thin(painter, lines, weights, opacity * 0.8)
        return
    scale, strengths = (
        min(viewport.camera.zoom, 1.4) * (1 if len(rows) <= 40 else 0.6) * theme.current().weight ** 0.5,
        _strengths(weights),
    )
    for k in np.argsort(strengths).tolist():
        line, width = lines[k], (0.9 + 3.6 * strengths[k]) * scale
        colour = theme.alpha(_sign_colour(weights[k]), opacity * (0.5 + 0.5 * strengths[k]))
        style = Qt.PenStyle.DashLine if viewport.network.links.frozen[rows[k]] else Qt.PenStyle.SolidLine
        head = 7 * scale + 1.6 * width
        shaft = line[np.linalg.norm(line - line[-1], axis=1) > head]
        if len(shaft):
            back = shaft[-1] - line[-1]
            painter.setPen(QPen(colour, width, style, Qt.PenCapStyle.FlatCap))
            painter.drawPolyline(polygon(np.vstack([shaft, line[-1] + back * head / np.linalg.norm(back)])))
            arrow(painter, np.array([shaft[-1], line[-1]]), head, colour)


def paint_weights(painter: QPainter, viewport: Viewport, rows: Array) -> None:
    """Write the weights of the links in these `rows`, each where it covers no earlier one."""
    if len(rows) > _MOST_NUMBERED:
        return
    taken = np.empty((0, 2))
    candidates = viewport.camera.points(bezier(viewport.scene.curves(rows), 21))[:, [6, 14, 10, 4, 16, 8, 12]]
    for weight, places in zip(viewport.network.weights[rows].tolist(), candidates, strict=True):
        room = (
            (np.abs(places[:, None] - taken) / (42, 17) / (theme.font(12).pixelSize() / 12))
            .max(axis=2)
            .min(axis=1, initial=1)
        )
        taken = np.vstack([taken, places[room.argmax()]])
        pill(painter, QPointF(*taken[-1].tolist()), theme.short(weight), _sign_colour(weight))


def paint_marked(painter: QPainter, viewport: Viewport, rows: Array, colour: str) -> None:
    """A halo for selected or faulty links; a whole ribbon is filled instead."""
    is_marked = np.zeros(viewport.network.n_links, bool)
    is_marked[rows] = True
    for ribbon in viewport.scene.ribbons:
        if not ribbon.is_few and len(ribbon.projection.rows) and is_marked[ribbon.projection.rows].all():
            paint_band(painter, viewport, ribbon, colour)
            is_marked[ribbon.projection.rows] = False
    rows = strongest(viewport.network, np.flatnonzero(is_marked), _MOST_MARKED)
    painter.setPen(
        QPen(
            theme.alpha(colour, 0.5),
            11 if len(rows) <= _MOST_NUMBERED else 4 if len(rows) <= _MOST_WIDE else 0,
        )
    )
    _stroke(painter, _lines(viewport, viewport.scene.curves(rows)))


def paint_windows(painter: QPainter, viewport: Viewport, row: int, field: Array) -> None:
    """Outline the part of each map that reaches the unit in this `row`, and join the nearest to it."""
    network, colours = viewport.network, theme.current()
    sources = {each.source for each in network.slidings if each.target == network.units.layer[row]}
    apex = QPointF(*viewport.pixels[row].tolist())
    for key in np.unique(network.units.layer[field]).tolist():
        block, rows = viewport.scene.blocks[key], field[network.units.layer[field] == key]
        number, half = (
            network.units.cell[rows] // (block.layer.width * block.layer.height),
            block.pitch * viewport.camera.zoom / 2,
        )
        for each in np.unique(number)[:64]:
            pixels = viewport.pixels[rows[number == each]]
            box = QRectF(QPointF(*(pixels.min(axis=0) - half).tolist()), QPointF(*(pixels.max(axis=0) + half).tolist()))
            painter.setPen(QPen(QColor(colours.gold), 1.5))
            painter.setBrush(theme.alpha(colours.gold, 0.25))
            painter.drawRect(box)
            if key in sources:
                painter.setPen(QPen(theme.alpha(colours.gold, 0.7), 0))
                painter.drawLines([QLineF(box.topRight(), apex), QLineF(box.bottomRight(), apex)])


def paint_band(painter: QPainter, viewport: Viewport, ribbon: Ribbon, colour: str) -> None:
    painter.setPen(QPen(QColor(colour), 1))
    painter.setBrush(theme.alpha(colour, 0.25))
    painter.drawPolygon(polygon(viewport.camera.points(ribbon.outline)))


def paint_preview(painter: QPainter, viewport: Viewport, sources: Array, targets: Array) -> None:
    """Links that are not there yet."""
    painter.setPen(QPen(theme.alpha(theme.current().accent, 0.8 if len(sources) < 60 else 0.3), 0))
    _stroke(painter, _lines(viewport, viewport.scene.curves_between(sources, targets)))


def paint_all_links(painter: QPainter, viewport: Viewport) -> None:
    colours, camera = theme.current(), viewport.camera
    ribbons = [ribbon for ribbon in viewport.scene.ribbons if not (ribbon.is_few or viewport.is_revealed(ribbon))]
    for ribbon in ribbons:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.alpha(colours.faint, 0.16))
        painter.drawPolygon(polygon(camera.points(ribbon.outline)))
        _thin(
            painter,
            list(camera.points(viewport.scene.strand_lines(ribbon))),
            viewport.network.weights[ribbon.strands],
            0.85,
        )
        if not ribbon.is_forward:
            arrow(painter, camera.points((ribbon.upper + ribbon.lower)[-2:] / 2), 16, QColor(colours.muted))
    paint_single_links(painter, viewport, viewport.revealed_links[0], 0.8)
    paint_single_links(painter, viewport, viewport.scene.few_links)
    if camera.zoom >= 0.6 and not ribbons:
        paint_weights(painter, viewport, viewport.single_links)
    for ribbon in ribbons:
        room = (ribbon.upper[-1, 0] - ribbon.upper[0, 0]) * camera.zoom if ribbon.is_forward else np.inf
        count = f"{len(ribbon.projection.rows):,}"
        texts = f"{ribbon.projection.kind} · {count}", count
        if sliding := ribbon.projection.sliding:
            texts = ribbon.projection.kind, f"{sliding.size[0]}×{sliding.size[1]}"
        fitting = (text for text in texts if QFontMetrics(theme.font(12)).horizontalAdvance(text) + 10 < room)
        if text := next(fitting, ""):
            pill(painter, QPointF(*camera.points(ribbon.middle).tolist()), text, colours.ink, colours.line)
    shown, total = viewport.revealed_links
    if len(shown) < total:
        text = f"The {len(shown)} strongest of {total:,} links in view"
        pill(
            painter,
            QPointF(viewport.area.center().x(), viewport.area.bottom() - 16),
            text,
            colours.muted,
            colours.line,
        )
