"""Paints links: singly, or as ribbons."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.canvas.scene import Ribbon, bezier, polygon
from nnsim.gui.canvas.stage import Stage, strongest
from nnsim.gui.parts import theme

_MOST_NUMBERED = 20
_MOST_WIDE = 120  # wide lines take many times longer than thin ones
_MOST_MARKED = 250
_SHADES = 6


def pill(painter: QPainter, centre: QPointF, text: str, colour: str, border: str | None = None) -> None:
    painter.setFont(theme.font(12))
    box = QRectF(
        0,
        0,
        painter.fontMetrics().horizontalAdvance(text) + (14 if border else 8),
        painter.fontMetrics().height() + (6 if border else 2),
    )
    box.moveCenter(centre)
    visible = painter.transform().inverted()[0].mapRect(QRectF(painter.window()))
    if visible.contains(centre) and box.right() > visible.right():  # a loop's label lies beyond the last layer
        box.moveRight(visible.right() - 1)
    painter.setPen(QPen(QColor(border)) if border else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(theme.alpha(theme.current().paper, 0.94))
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _sign_colour(weight: float) -> str:
    colours = theme.current()
    return colours.positive if weight > 0 else colours.negative if weight < 0 else colours.faint


def _strengths(weights: Array) -> Array:
    """From 0 to 1. The scale grows only slowly with the weights, so that they are seen to grow."""
    sizes = np.abs(weights.astype(np.float64))
    return np.asarray(np.minimum(sizes / (1.6 * np.sqrt(max(sizes.max(initial=0), 1e-6))), 1))


def _lines(stage: Stage, controls: Array) -> list[Array]:
    """Two points for a straight link, more for a curved one."""
    controls = stage.camera.points(controls)
    span, lead = controls[:, 3] - controls[:, 0], controls[:, 1] - controls[:, 0]
    is_straight = np.abs(span[:, 0] * lead[:, 1] - span[:, 1] * lead[:, 0]) < 1e-3 * (span * span).sum(axis=1)
    curved = iter(bezier(controls[~is_straight], 24))
    return [each[::3] if straight else next(curved) for each, straight in zip(controls, is_straight, strict=True)]


def _stroke(painter: QPainter, lines: list[Array]) -> None:
    painter.drawLines([QLineF(*line.ravel().tolist()) for line in lines if len(line) == 2])
    for line in lines:
        if len(line) > 2:
            painter.drawPolyline(polygon(line))


def arrow(painter: QPainter, line: Array, size: float, colour: QColor) -> None:
    heading = line[-1] - line[-2]
    heading = heading * size / max(float(np.linalg.norm(heading)), 1e-9)
    side = heading[::-1] * (0.42, -0.42)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(polygon(line[-1] - np.array([heading * 0, heading + side, heading - side])))


def _thin(painter: QPainter, lines: list[Array], weights: Array, opacity: float) -> None:
    """Magnitude as opacity, in a few batches of one pen each."""
    shades = (np.ceil(_strengths(weights) * _SHADES) * np.sign(weights)).astype(int)
    for shade in sorted(set(shades.tolist()), key=abs):
        painter.setPen(QPen(theme.alpha(_sign_colour(shade), opacity * (0.12 + 0.88 * abs(shade) / _SHADES)), 0))
        _stroke(painter, [lines[k] for k in np.flatnonzero(shades == shade)])


def paint_single_links(painter: QPainter, stage: Stage, rows: Array, opacity: float = 1) -> None:
    weights, lines = stage.network.weights[rows], _lines(stage, stage.scene.curves(rows))
    if len(rows) > _MOST_WIDE or stage.camera.zoom < 0.3:
        _thin(painter, lines, weights, opacity * 0.8)
        return
    scale, strengths = (
        min(stage.camera.zoom, 1.4) * (1 if len(rows) <= 40 else 0.6) * theme.current().weight ** 0.5,
        _strengths(weights),
    )
    for k in np.argsort(strengths).tolist():
        line, width = lines[k], (0.9 + 3.6 * strengths[k]) * scale
        colour = theme.alpha(_sign_colour(weights[k]), opacity * (0.5 + 0.5 * strengths[k]))
        style = Qt.PenStyle.DashLine if stage.network.links.frozen[rows[k]] else Qt.PenStyle.SolidLine
        head = 7 * scale + 1.6 * width
        shaft = line[np.linalg.norm(line - line[-1], axis=1) > head]
        if len(shaft):
            back = shaft[-1] - line[-1]
            painter.setPen(QPen(colour, width, style, Qt.PenCapStyle.FlatCap))
            painter.drawPolyline(polygon(np.vstack([shaft, line[-1] + back * head / np.linalg.norm(back)])))
            arrow(painter, np.array([shaft[-1], line[-1]]), head, colour)


def paint_weights(painter: QPainter, stage: Stage, rows: Array) -> None:
    """Each number goes where it covers no earlier one."""
    if len(rows) > _MOST_NUMBERED:
        return
    taken = np.empty((0, 2))
    candidates = stage.camera.points(bezier(stage.scene.curves(rows), 21))[:, [6, 14, 10, 4, 16, 8, 12]]
    for weight, places in zip(stage.network.weights[rows].tolist(), candidates, strict=True):
        room = (
            (np.abs(places[:, None] - taken) / (42, 17) / (theme.font(12).pixelSize() / 12))
            .max(axis=2)
            .min(axis=1, initial=1)
        )
        taken = np.vstack([taken, places[room.argmax()]])
        pill(painter, QPointF(*taken[-1].tolist()), theme.short(weight), _sign_colour(weight))


def paint_marked(painter: QPainter, stage: Stage, rows: Array, colour: str) -> None:
    """A halo for selected or faulty links; a whole ribbon is filled instead."""
    is_marked = np.zeros(stage.network.n_links, bool)
    is_marked[rows] = True
    for ribbon in stage.scene.ribbons:
        if not ribbon.is_few and is_marked[ribbon.bundle.rows].all():
            paint_band(painter, stage, ribbon, colour)
            is_marked[ribbon.bundle.rows] = False
    rows = strongest(stage.network, np.flatnonzero(is_marked), _MOST_MARKED)
    painter.setPen(
        QPen(
            theme.alpha(colour, 0.5),
            11 if len(rows) <= _MOST_NUMBERED else 4 if len(rows) <= _MOST_WIDE else 0,
        )
    )
    _stroke(painter, _lines(stage, stage.scene.curves(rows)))


def paint_band(painter: QPainter, stage: Stage, ribbon: Ribbon, colour: str) -> None:
    painter.setPen(QPen(QColor(colour), 1))
    painter.setBrush(theme.alpha(colour, 0.25))
    painter.drawPolygon(polygon(stage.camera.points(ribbon.outline)))


def paint_preview(painter: QPainter, stage: Stage, sources: Array, targets: Array) -> None:
    """Links that are not there yet."""
    painter.setPen(QPen(theme.alpha(theme.current().accent, 0.8 if len(sources) < 60 else 0.3), 0))
    _stroke(painter, _lines(stage, stage.scene.curves_between(sources, targets)))


def paint_all_links(painter: QPainter, stage: Stage) -> None:
    colours, camera = theme.current(), stage.camera
    ribbons = [ribbon for ribbon in stage.scene.ribbons if not (ribbon.is_few or stage.is_revealed(ribbon))]
    for ribbon in ribbons:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.alpha(colours.faint, 0.16))
        painter.drawPolygon(polygon(camera.points(ribbon.outline)))
        _thin(
            painter,
            list(camera.points(stage.scene.strand_lines(ribbon))),
            stage.network.weights[ribbon.strands],
            0.85,
        )
        if not ribbon.is_forward:
            arrow(painter, camera.points((ribbon.upper + ribbon.lower)[-2:] / 2), 16, QColor(colours.muted))
    paint_single_links(painter, stage, stage.revealed_links[0], 0.8)
    paint_single_links(painter, stage, stage.scene.few_links)
    if camera.zoom >= 0.6:
        paint_weights(painter, stage, stage.single_links)
    for ribbon in ribbons:
        room = (ribbon.upper[-1, 0] - ribbon.upper[0, 0]) * camera.zoom if ribbon.is_forward else np.inf
        count = f"{len(ribbon.bundle.rows):,}"
        fitting = (
            text
            for text in (f"{ribbon.bundle.kind} · {count}", count)
            if QFontMetrics(theme.font(12)).horizontalAdvance(text) + 10 < room
        )
        if text := next(fitting, ""):
            pill(painter, QPointF(*camera.points(ribbon.middle).tolist()), text, colours.ink, colours.line)
    shown, total = stage.revealed_links
    if len(shown) < total:
        text = f"The {len(shown)} strongest of {total:,} links in view"
        pill(
            painter,
            QPointF(stage.view.center().x(), stage.view.bottom() - 16),
            text,
            colours.muted,
            colours.line,
        )
