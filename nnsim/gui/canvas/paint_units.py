"""Paints layers: circles for a few units, a picture for many."""

import re

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPaintEngine, QPainter, QPen, QTransform

from nnsim.core.arrays import Array
from nnsim.gui.canvas.scene import Block
from nnsim.gui.canvas.viewport import TITLE_HEIGHT, Viewport
from nnsim.gui.parts import theme
from nnsim.gui.parts.frame import image_of
from nnsim.gui.parts.shapes import pill
from nnsim.network import layout
from nnsim.network.activations import ACTIVATIONS, bias_name
from nnsim.network.maps import mapped_layers
from nnsim.network.network import Network, Role
from nnsim.views.figure import Picture

_ALIGN = Qt.AlignmentFlag
_CENTRE = _ALIGN.AlignCenter | Qt.TextFlag.TextDontClip


def _levels(network: Network, members: Array, values: Array, input_range: tuple[float, float]) -> Array:
    """A layer's outputs as shades from 0 to 1."""
    own = np.nan_to_num(values[members].astype(np.float64), posinf=1e38, neginf=-1e38)
    function = ACTIVATIONS.get(network.units.activation[members[0]].partition("(")[0])
    is_input = network.units.role[members[0]] == Role.INPUT
    low, high = input_range if is_input else (function and function.range) or (0, 1)
    low, high = min(low, own.min()), max(high, own.max())
    return np.asarray((own - low) / (high - low))


def paint_frames(painter: QPainter, viewport: Viewport) -> None:
    """Paint the layers' frames, which lie beneath the links."""
    colours = theme.current()
    painter.setPen(QColor(colours.line))
    for block in viewport.scene.blocks.values():
        radius = min(14 if block.is_large else 6, 20 * viewport.camera.zoom)
        painter.setBrush(theme.alpha(colours.panel, 1 if len(block.gridded) else 0.45))
        painter.drawRoundedRect(viewport.camera.rect(block.frame), radius, radius)


def paint_layer(
    painter: QPainter,
    viewport: Viewport,
    block: Block,
    values: Array,
    input_range: tuple[float, float],
    is_numbered: bool,
    fields: Array | None,
) -> None:
    """Paint a layer's units with their `values`, and its title.

    With `is_numbered`, circles show their numbers. With `fields`, each shows its outputs over the plane of the inputs.
    """
    frame, scene = viewport.camera.rect(block.frame), viewport.scene
    if not (len(block.loose) or frame.adjusted(-80, -TITLE_HEIGHT, 80, 0).intersects(viewport.area)):
        return
    levels = _levels(viewport.network, block.members, values, input_range)
    is_circle = viewport.network.units.is_loose[block.members] | viewport.has_circles(block)
    if scene.captions[block.layer.id]:
        _paint_captions(painter, viewport, block)
    if not is_circle.all():
        _paint_picture(painter, viewport, block, levels[~is_circle])
    is_shown = is_circle & viewport.is_visible[block.members]
    for row, level in zip(block.members[is_shown].tolist(), levels[is_shown].tolist(), strict=True):
        if fields is None:
            _paint_circle(painter, viewport, block, row, values[row], level, is_numbered)
        else:
            _paint_field(painter, viewport, row, fields[row])
    layer, room = block.layer, max(frame.width(), 190 * viewport.camera.zoom) + 24 * theme.current().weight
    size = (
        f"{layer.width}×{layer.height}"
        if layer.width * layer.height == len(block.members) and layer.width > 1
        else f"{len(block.members):,}"
    )
    painter.setFont(theme.font(12, bold=True))
    painter.setPen(QColor(theme.current().muted))
    title = f"{layer.name} · {f'{layer.maps} of {layer.width}×{layer.height}' if layer.maps > 1 else size}"
    title = layer.name if block.is_large or painter.fontMetrics().horizontalAdvance(title) > room else title
    if painter.fontMetrics().horizontalAdvance(title) > room - 20 * theme.current().weight:
        title = re.sub(
            r"^(Hidden|Conv|Pool) (\d+)$", lambda name: name[1][0] + name[2], title
        )  # crowded titles would overlap
    painter.drawText(
        QRectF(frame.center().x() - room / 2, frame.top() - TITLE_HEIGHT, room, TITLE_HEIGHT - 2),
        Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextDontClip,
        painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, int(room)),
    )


def _paint_captions(painter: QPainter, viewport: Viewport, block: Block) -> None:
    """Write the units' names beside their column."""
    zoom, frame, room = viewport.camera.zoom, viewport.camera.rect(block.frame), viewport.scene.captions[block.layer.id]
    width = int(abs(room) * zoom) + 16
    left, side = (frame.right() + 9, _ALIGN.AlignLeft) if room > 0 else (frame.left() - 6 - width, _ALIGN.AlignRight)
    if block.pitch * zoom >= max(11, theme.current().least_text):
        painter.setFont(theme.font(int(min(max(20 * zoom, 11), 18, max(block.pitch * zoom - 2, 11)))))
        painter.setPen(QColor(theme.current().ink))
        for row in block.members[viewport.is_visible[block.members]].tolist():
            text = painter.fontMetrics().elidedText(viewport.scene.names[row], Qt.TextElideMode.ElideMiddle, width)
            box = QRectF(left, float(viewport.pixels[row, 1]) - 14, width, 28)
            painter.drawText(box, side | _ALIGN.AlignVCenter, text)


def _paint_field(painter: QPainter, viewport: Viewport, row: int, field: Array) -> None:
    """Paint a unit as a heat map: blue above the middle of its range, and orange below."""
    units, (x, y), colours = viewport.network.units, viewport.pixels[row].tolist(), theme.current()
    function, radius = (
        ACTIVATIONS.get(units.activation[row].partition("(")[0]),
        viewport.scene.radii[row] * viewport.camera.zoom,
    )
    low, high = function.range if function and function.range and units.role[row] != Role.INPUT else (0, 0)
    centred = np.nan_to_num(field, posinf=0, neginf=0) - (low + high) / 2
    image = image_of(Picture(centred / ((high - low) / 2 or np.abs(centred).max() or 1), (0, 1), (0, 1), "signed"))
    box, brush = QRectF(x - radius, y - radius, 2 * radius, 2 * radius), QBrush(image)
    brush.setTransform(
        QTransform(box.width() / image.width(), 0, 0, box.height() / image.height(), box.left(), box.top())
    )
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DashLine if units.frozen[row] else Qt.PenStyle.SolidLine))
    painter.setBrush(brush)
    painter.drawRoundedRect(box, 0.45 * radius, 0.45 * radius)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    if (name := units.name[row]) and radius >= 9 and not viewport.scene.captions[units.layer[row]]:
        painter.setPen(QColor(colours.ink))
        painter.setFont(theme.font(11))
        painter.drawText(box.translated(0, radius + 7), _CENTRE, name[:8])


def _paint_circle(
    painter: QPainter, viewport: Viewport, block: Block, row: int, value: float, level: float, is_numbered: bool
) -> None:
    colours, units, zoom = theme.current(), viewport.network.units, viewport.camera.zoom
    (x, y), radius = viewport.pixels[row].tolist(), float(viewport.scene.radii[row]) * zoom
    style = Qt.PenStyle.DashLine if units.frozen[row] and block.is_large else Qt.PenStyle.SolidLine
    painter.setPen(QPen(QColor(colours.muted), 1.4 if block.is_large and radius > 12 else 1, style))
    painter.setBrush(colours.shade(level))
    painter.drawEllipse(QPointF(x, y), radius, radius)
    box = QRectF(x - radius, y - radius, 2 * radius, 2 * radius)
    holds_value, holds_name = radius >= max(13, 1.15 * colours.least_text), radius >= max(17, 1.6 * colours.least_text)
    name = "" if viewport.scene.captions[block.layer.id] else viewport.scene.names[row]
    name = f"{units.id[row]} {name if holds_value else ''}".strip() if is_numbered else name
    painter.setPen(colours.text_on(level))
    if name and holds_name:
        painter.setFont(theme.font(int(min(radius * 0.46, 22))))
        shown = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(radius * 1.6))
        painter.drawText(box.translated(0, -0.42 * radius), _CENTRE, shown)
        box.translate(0, 0.2 * radius)
    if holds_value:
        painter.setFont(theme.font(int(min(radius * 0.58, 30)), bold=block.is_large))
        painter.drawText(box, _CENTRE, theme.short(value))
    is_badged = bool(name) and holds_value and not holds_name and (is_numbered or block.is_large)
    if is_badged:
        pill(painter, QPointF(x, y - radius - 0.35 * colours.least_text - 2), name[:12], colours.ink, colours.muted)
    elif is_numbered and not holds_value:  # the formulas speak of units by their numbers
        painter.setFont(theme.font(11, bold=True))
        painter.drawText(box, _CENTRE, name)
    painter.setPen(QColor(colours.muted))
    if (
        units.is_loose[row]
        and len(block.gridded)
        and radius >= 12
        and len(block.loose) <= 12
        and not (is_numbered or is_badged)
    ):
        painter.setFont(theme.font(11))
        painter.drawText(QRectF(x - 80, y - radius - 11, 160, 1), _CENTRE, block.layer.name[:24])
    has_room = block.is_large and radius >= 17 and (block.pitch >= layout.LARGE_PITCH or units.is_loose[row])
    if has_room and units.role[row] in (Role.HIDDEN, Role.OUTPUT):
        painter.setFont(theme.font(int(min(max(10, radius * 0.36), 20))))
        below = QRectF(x - 2 * radius, y + radius, 4 * radius, max(radius * 0.7, colours.least_text))
        painter.drawText(below, _CENTRE, f"{bias_name(units.activation[row])[1]} {theme.short(units.bias[row])}")


def _paint_maps(
    painter: QPainter, viewport: Viewport, block: Block, picture: QImage, is_outlined: bool = False
) -> None:
    """Paint a layer's maps, which lie below each other in the `picture`, each in its place."""
    layer, grid, step = block.layer, viewport.camera.rect(block.grid), block.pitch * viewport.camera.zoom
    columns, gap, _, _ = layout.tiling(layer)
    is_on_screen = painter.paintEngine().type() == QPaintEngine.Type.Raster
    painter.setPen(QPen(theme.alpha(theme.current().faint, 0.6), 0))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for number in range(layer.maps):
        down, across = divmod(number, columns)
        corner = grid.topLeft() + QPointF(across * (layer.width + gap), down * (layer.height + gap)) * step
        place, part = (
            QRectF(corner, QSizeF(layer.width, layer.height) * step),
            QRect(0, number * layer.height, layer.width, layer.height),
        )
        if place.intersects(viewport.area):
            if is_on_screen:
                painter.drawImage(place, picture, part)
            else:
                painter.drawImage(place, picture.copy(part).scaled((place.size() * 2).toSize()))
            if is_outlined:
                painter.drawRect(place)


def _paint_picture(painter: QPainter, viewport: Viewport, block: Block, levels: Array) -> None:
    colours, layer, grid, names = theme.current(), block.layer, viewport.camera.rect(block.grid), viewport.scene.names
    step, cells = block.pitch * viewport.camera.zoom, viewport.network.units.cell[block.gridded]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    picture = theme.picture(levels, cells, layer.width, layer.height * layer.maps)
    if layer.maps > 1:
        _paint_maps(painter, viewport, block, picture, is_outlined=True)
        painter.restore()
        return
    # Viewers of vector files smooth every image, so there the cells are enlarged first.
    is_on_screen = painter.paintEngine().type() == QPaintEngine.Type.Raster
    painter.drawImage(grid, picture if is_on_screen else picture.scaled((grid.size() * 2).toSize()))
    if step >= 6:
        shown = grid & viewport.area & viewport.camera.rect(block.frame)
        xs, ys = (
            start + np.arange(count + 1) * step
            for start, count in ((grid.left(), layer.width), (grid.top(), layer.height))
        )
        painter.setPen(QPen(theme.alpha(colours.faint, 0.3), 0))
        painter.drawLines(
            [QLineF(x, shown.top(), x, shown.bottom()) for x in xs[(xs >= 0) & (xs <= viewport.area.right())].tolist()]
            + [
                QLineF(shown.left(), y, shown.right(), y)
                for y in ys[(ys >= 0) & (ys <= viewport.area.bottom())].tolist()
            ]
        )
    painter.restore()
    is_named = viewport.network.units.role[block.members[0]] == Role.OUTPUT and not viewport.scene.captions[layer.id]
    is_named = (
        is_named and layer.id not in mapped_layers(viewport.network) and len(block.members) != viewport.network.n_inputs
    )
    if is_named and step >= max(12, colours.least_text):
        painter.setFont(theme.font(int(min(max(step * 0.55, 9), 15))))
        visible = viewport.is_visible[block.gridded]
        for row, level in zip(block.gridded[visible].tolist(), levels[visible].tolist(), strict=True):
            if names[row] and painter.fontMetrics().horizontalAdvance(names[row]) < step:
                painter.setPen(colours.text_on(level))
                x, y = viewport.pixels[row].tolist()
                painter.drawText(QRectF(x - step, y - step, 2 * step, 2 * step), _CENTRE, names[row])


def paint_marked(painter: QPainter, viewport: Viewport, rows: Array, colour: str, frames_layers: bool = True) -> None:
    """Rings around circles, a tint on pictures, and a frame around a layer that is marked as a whole."""
    is_marked = np.zeros(viewport.network.n_units, bool)
    is_marked[rows] = True
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for block in viewport.scene.blocks.values():
        marked, layer = block.members[is_marked[block.members]], block.layer
        painter.setPen(QPen(QColor(colour), 2.5))
        is_loose = viewport.network.units.is_loose[marked]
        is_framed = frames_layers and len(marked) == len(block.members) > 1
        if is_framed:
            radius = min(14 if block.is_large else 6, 20 * viewport.camera.zoom)
            painter.drawRoundedRect(viewport.camera.rect(block.frame), radius, radius)
        ringed = marked if viewport.has_circles(block) and not is_framed else marked[is_loose]
        for row in ringed[viewport.is_visible[ringed]].tolist():
            radius = viewport.scene.radii[row] * viewport.camera.zoom + 2
            painter.drawEllipse(QPointF(*viewport.pixels[row].tolist()), radius, radius)
        if not (is_framed or viewport.has_circles(block) or is_loose.all()):
            pixels = np.zeros(layer.n_cells, np.uint32)
            pixels[viewport.network.units.cell[marked[~is_loose]]] = theme.alpha(
                colour, 0.75 if frames_layers else 0.22 if len(marked) == len(block.members) else 0.5
            ).rgba()
            tint = QImage(pixels.tobytes(), layer.width, layer.height * layer.maps, QImage.Format.Format_ARGB32).copy()
            _paint_maps(painter, viewport, block, tint)


def paint_handles(painter: QPainter, viewport: Viewport, block: Block) -> None:
    """The port that links are drawn from, and the corner that resizes."""
    colours, port = theme.current(), viewport.camera.point(block.port)
    painter.setPen(QPen(QColor(colours.paper), 1.5))
    painter.setBrush(QColor(colours.accent))
    painter.drawEllipse(port, 8, 8)
    painter.drawPolyline([port + QPointF(-1.5, -3.5), port + QPointF(2, 0), port + QPointF(-1.5, 3.5)])
    if len(block.loose) or block.layer.maps > 1:
        return
    painter.setPen(QPen(QColor(colours.accent), 1.5))
    painter.setBrush(QColor(colours.paper))
    painter.drawRoundedRect(QRectF(-6, -6, 9, 9).translated(viewport.camera.rect(block.frame).bottomRight()), 2, 2)
