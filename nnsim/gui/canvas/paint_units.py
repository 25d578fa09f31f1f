"""Paints layers: circles for a few units, a picture for many."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.canvas.scene import CAPTION_WIDTH, Block
from nnsim.gui.canvas.stage import TITLE_HEIGHT, Stage
from nnsim.gui.parts import theme
from nnsim.network.activations import ACTIVATIONS
from nnsim.network.network import Network, Role

_CENTRE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


def _levels(network: Network, members: Array, values: Array, input_range: tuple[float, float]) -> Array:
    """A layer's outputs as shades from 0 to 1."""
    own = np.nan_to_num(values[members].astype(np.float64), posinf=1e38, neginf=-1e38)
    function = ACTIVATIONS.get(network.units.activation[members[0]].partition("(")[0])
    is_input = network.units.role[members[0]] == Role.INPUT
    low, high = input_range if is_input else (function and function.range) or (0, 1)
    low, high = min(low, own.min()), max(high, own.max())
    return np.asarray((own - low) / (high - low))


def paint_frames(painter: QPainter, stage: Stage) -> None:
    """Beneath the links."""
    colours = theme.current()
    painter.setPen(QColor(colours.line))
    painter.setBrush(QColor(colours.panel))
    for block in stage.scene.blocks.values():
        radius = min(14 if block.is_large else 6, 20 * stage.camera.zoom)
        painter.drawRoundedRect(stage.camera.rect(block.frame), radius, radius)


def paint_layer(
    painter: QPainter,
    stage: Stage,
    block: Block,
    values: Array,
    names: Array,
    input_range: tuple[float, float],
) -> None:
    frame = stage.camera.rect(block.frame)
    if not frame.adjusted(-80, -TITLE_HEIGHT, 80, 0).intersects(stage.view):
        return
    levels = _levels(stage.network, block.members, values, input_range)
    if stage.scene.has_captions(block):
        _paint_captions(painter, stage, block, names)
        names = np.broadcast_to(np.array("", object), names.shape)
    if stage.has_circles(block):
        _paint_circles(painter, stage, block, values, levels, names)
    else:
        _paint_picture(painter, stage, block, levels, names)
    layer, room = block.layer, max(frame.width(), 190 * stage.camera.zoom) + 24 * theme.current().weight
    size = (
        f"{layer.width}×{layer.height}"
        if layer.width * layer.height == len(block.members) and layer.width > 1
        else f"{len(block.members):,}"
    )
    painter.setFont(theme.font(12, bold=True))
    painter.setPen(QColor(theme.current().muted))
    title = f"{layer.name} · {size}"
    title = layer.name if block.is_large or painter.fontMetrics().horizontalAdvance(title) > room else title
    painter.drawText(
        QRectF(frame.center().x() - room / 2, frame.top() - TITLE_HEIGHT, room, TITLE_HEIGHT - 2),
        Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextDontClip,
        painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, int(room)),
    )


def _paint_captions(painter: QPainter, stage: Stage, block: Block, names: Array) -> None:
    zoom, right = stage.camera.zoom, stage.camera.rect(block.frame).left() - 6
    width = int(CAPTION_WIDTH * zoom) + 16
    if block.pitch * zoom >= max(11, theme.current().least_text):
        painter.setFont(theme.font(int(min(max(20 * zoom, 11), 16))))
        painter.setPen(QColor(theme.current().ink))
        for row in block.members[stage.is_visible[block.members]].tolist():
            text = painter.fontMetrics().elidedText(names[row], Qt.TextElideMode.ElideMiddle, width)
            box = QRectF(right - width, float(stage.pixels[row, 1]) - 12, width, 24)
            painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)


def _paint_circles(painter: QPainter, stage: Stage, block: Block, values: Array, levels: Array, names: Array) -> None:
    colours, units, radius = theme.current(), stage.network.units, block.radius * stage.camera.zoom
    visible = stage.is_visible[block.members]
    rows, shades = block.members[visible].tolist(), colours.shades(levels[visible]).tolist()
    for row, (x, y), level, shade in zip(rows, stage.pixels[rows].tolist(), levels[visible], shades, strict=True):
        is_dashed = units.frozen[row] and block.is_large
        painter.setPen(
            QPen(
                QColor(colours.muted),
                1.4 if block.is_large else 1,
                Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine,
            )
        )
        painter.setBrush(QColor.fromRgba(shade))
        painter.drawEllipse(QPointF(x, y), radius, radius)
        if radius < max(13, 1.15 * colours.least_text):
            continue
        painter.setPen(colours.text_on(level))
        box, name = (
            QRectF(x - radius, y - radius, 2 * radius, 2 * radius),
            names[row] if radius >= max(17, 1.6 * colours.least_text) else "",
        )
        if name:
            painter.setFont(theme.font(int(min(radius * 0.46, 22))))
            name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(radius * 1.6))
            painter.drawText(box.translated(0, -0.42 * radius), _CENTRE, name)
        painter.setFont(theme.font(int(min(radius * 0.58, 30)), bold=block.is_large))
        painter.drawText(box.translated(0, 0.2 * radius * bool(name)), _CENTRE, theme.short(values[row]))
        if block.is_large and radius >= 17 and units.role[row] in (Role.HIDDEN, Role.OUTPUT):
            function = ACTIVATIONS.get(units.activation[row])
            painter.setFont(theme.font(int(min(max(10, radius * 0.36), 20))))
            painter.setPen(QColor(colours.muted))
            symbol = "θ" if function and function.bias_sign < 0 else "b"
            painter.drawText(
                QRectF(x - 2 * radius, y + radius, 4 * radius, radius * 0.7),
                _CENTRE,
                f"{symbol} {theme.short(units.bias[row])}",
            )


def _paint_picture(painter: QPainter, stage: Stage, block: Block, levels: Array, names: Array) -> None:
    colours, layer, grid = theme.current(), block.layer, stage.camera.rect(block.grid)
    step, cells = block.pitch * stage.camera.zoom, stage.network.units.cell[block.members]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    picture = theme.picture(levels, cells, layer.width, layer.height)
    # Viewers of vector files smooth every image, so there the cells are enlarged first.
    is_on_screen = painter.paintEngine().type() == QPaintEngine.Type.Raster
    painter.drawImage(grid, picture if is_on_screen else picture.scaled((grid.size() * 2).toSize()))
    if step >= 6:
        shown = grid & stage.view
        xs, ys = (
            start + np.arange(count + 1) * step
            for start, count in ((grid.left(), layer.width), (grid.top(), layer.height))
        )
        painter.setPen(QPen(theme.alpha(colours.faint, 0.3), 0))
        painter.drawLines(
            [QLineF(x, shown.top(), x, shown.bottom()) for x in xs[(xs >= 0) & (xs <= stage.view.right())].tolist()]
            + [QLineF(shown.left(), y, shown.right(), y) for y in ys[(ys >= 0) & (ys <= stage.view.bottom())].tolist()]
        )
    painter.restore()
    if step >= max(12, colours.least_text) and stage.network.units.role[block.members[0]] == Role.OUTPUT:
        painter.setFont(theme.font(int(min(max(step * 0.55, 9), 15))))
        visible = stage.is_visible[block.members]
        for row, level in zip(block.members[visible].tolist(), levels[visible].tolist(), strict=True):
            if names[row] and painter.fontMetrics().horizontalAdvance(names[row]) < step:
                painter.setPen(colours.text_on(level))
                x, y = stage.pixels[row].tolist()
                painter.drawText(QRectF(x - step, y - step, 2 * step, 2 * step), _CENTRE, names[row])


def paint_marked(painter: QPainter, stage: Stage, rows: Array, colour: str, frames_layers: bool = True) -> None:
    """Rings around circles, a tint on pictures, and a frame around a layer that is marked as a whole."""
    is_marked = np.zeros(stage.network.n_units, bool)
    is_marked[rows] = True
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for block in stage.scene.blocks.values():
        marked, layer = block.members[is_marked[block.members]], block.layer
        painter.setPen(QPen(QColor(colour), 2.5))
        if frames_layers and len(marked) == len(block.members):
            radius = min(14 if block.is_large else 6, 20 * stage.camera.zoom)
            painter.drawRoundedRect(stage.camera.rect(block.frame), radius, radius)
        elif stage.has_circles(block):
            radius = block.radius * stage.camera.zoom + 2
            for x, y in stage.pixels[marked[stage.is_visible[marked]]].tolist():
                painter.drawEllipse(QPointF(x, y), radius, radius)
        elif len(marked):
            pixels = np.zeros(layer.width * layer.height, np.uint32)
            pixels[stage.network.units.cell[marked]] = theme.alpha(
                colour, 0.75 if frames_layers else 0.22 if len(marked) == len(block.members) else 0.5
            ).rgba()
            painter.drawImage(
                stage.camera.rect(block.grid),
                QImage(pixels.tobytes(), layer.width, layer.height, QImage.Format.Format_ARGB32),
            )


def paint_handles(painter: QPainter, stage: Stage, block: Block) -> None:
    """The port that links are drawn from, and the corner that resizes."""
    colours, port = theme.current(), stage.camera.point(block.port)
    painter.setPen(QPen(QColor(colours.paper), 1.5))
    painter.setBrush(QColor(colours.accent))
    painter.drawEllipse(port, 8, 8)
    painter.drawPolyline([port + QPointF(-1.5, -3.5), port + QPointF(2, 0), port + QPointF(-1.5, 3.5)])
    painter.setPen(QPen(QColor(colours.accent), 1.5))
    painter.setBrush(QColor(colours.paper))
    painter.drawRoundedRect(QRectF(-6, -6, 9, 9).translated(stage.camera.rect(block.frame).bottomRight()), 2, 2)
