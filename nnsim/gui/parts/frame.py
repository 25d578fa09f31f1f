"""Paints a `Figure`, on the screen or into a file."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.parts import theme
from nnsim.gui.parts.shapes import arrow, polygon, segments
from nnsim.views.figure import Band, Boxes, Colour, Dots, Figure, Line, Picture, Text, round_ticks

_ALIGN = Qt.AlignmentFlag
_FAR = 1e4  # pixels; Qt is slow or wrong with lines that reach much further
_MOST_IN_LEGEND = 12
_SAMPLE_WIDTH = 30  # of the line or dot before a label


def colour_of(colour: Colour) -> str:
    colours = theme.current()
    return colours.curves[colour % len(colours.curves)] if isinstance(colour, int) else str(getattr(colours, colour))


@cache
def _colour_table(palette: str, colours: theme.Theme) -> Array:
    """A `palette` as RGB values: one for each class, or else 255 from its low end to its high."""
    is_light = colours.paper == "#ffffff"
    stops = {
        "grey": (colours.off, colours.on),
        "signed": (colours.negative, colours.off, colours.positive),
        "tint": (colours.negative, colours.paper, colours.positive),
        "height": ("#3d6f96", "#8db4cf", "#d3e3ee", "#f7f3e8")
        if is_light
        else ("#0c1722", "#23415a", "#4a6c85", "#8494a0"),
        "classes": colours.curves,
    }[palette]
    rgb = np.array([QColor(each).getRgb() for each in stops], float)[:, :3]
    if palette != "classes":
        rgb = np.stack([np.interp(np.linspace(0, len(rgb) - 1, 255), range(len(rgb)), part) for part in rgb.T], axis=1)
    return np.asarray(rgb.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32))


def image_of(picture: Picture) -> QImage:
    colours, levels = theme.current(), np.nan_to_num(picture.levels)
    if picture.palette == "colour":
        rgb = np.ascontiguousarray(levels.clip(0, 1) * 255, np.uint8)
        return QImage(rgb.tobytes(), rgb.shape[1], len(rgb), 3 * rgb.shape[1], QImage.Format.Format_RGB888).copy()
    table = _colour_table(picture.palette, colours)
    if picture.palette == "classes":
        places = levels.astype(int) % len(table)
    else:
        places = (((levels + 1) / 2 if picture.palette in ("signed", "tint") else levels).clip(0, 1) * 254).astype(
            np.uint8
        )
    opacity = 100 if picture.palette in ("tint", "classes") else 255
    pixels = (opacity << 24 | table)[places]
    pixels[np.isnan(picture.levels)] = 0
    return QImage(pixels.tobytes(), levels.shape[1], levels.shape[0], QImage.Format.Format_ARGB32).copy()


def _entry_width(mark: Line | Dots) -> float:
    return QFontMetricsF(theme.font(11)).horizontalAdvance(mark.label) + _SAMPLE_WIDTH + 8


Legend = list[tuple[Line | Dots, QRectF]]


def legend_for(figure: Figure, room: QRectF) -> tuple[Legend, QRectF]:
    """A box for each entry of the legend, and the room that is left. It lies outside the plot, to hide nothing."""
    named = [mark for mark in figure.marks if isinstance(mark, Line | Dots) and mark.label][:_MOST_IN_LEGEND]
    widths = [min(_entry_width(mark), room.width() - 8) for mark in named]
    if not named:
        return [], room
    line = QFontMetricsF(theme.font(11)).height() + 2
    if (
        room.width() > max(4 * room.height(), 700) and len(named) * line <= room.height()
    ):  # height is scarce: to the right
        width = min(max(widths), room.width() * 0.36)
        left = room.right() - width
        boxes = [QRectF(left, room.top() + 6 + k * line, width, line) for k in range(len(named))]
        return list(zip(named, boxes, strict=True)), room.adjusted(0, 0, -width, 0)
    boxes, x, y = [], room.left(), room.top() + 2
    for width in widths:
        if x + width > room.right():
            x, y = room.left(), y + line
        boxes.append(QRectF(x, y, width, line))
        x += width
    spare = room.right() - max(box.right() for box in boxes)
    boxes = [box.translated(spare / 2, 0) for box in boxes]
    return list(zip(named, boxes, strict=True)), room.adjusted(0, y + line - room.top() - 2, 0, 0)


@dataclass(frozen=True)
class Frame:
    """A figure's place among the pixels."""

    figure: Figure
    area: QRectF  # of the plot alone
    ticks: tuple[dict[float, str], dict[float, str]]
    legend: Legend
    tick_width: float  # of the texts on the upright axis
    aside: Frame | None

    @classmethod
    def within(cls, figure: Figure, room: QRectF) -> Frame:
        """Lay a `figure` out in this `room`, with its axes and its legend."""
        metrics, (given_x, given_y) = QFontMetricsF(theme.font(11)), figure.ticks
        line = metrics.height() + 2
        legend, room = legend_for(figure, room)
        aside, third = None, 0.3 * room.width()
        if figure.aside:
            aside, room = (
                cls.within(figure.aside, room.adjusted(room.width() - third, 0, 0, 0)),
                room.adjusted(0, 0, -third, 0),
            )
        up = round_ticks(figure.up, max(room.height() / line / 4, min(room.height() / line / 2, 5)))
        up = up if given_y is None else given_y
        tick_width = min(max(map(metrics.horizontalAdvance, up.values()), default=0), room.width() / 4)
        if given_y is None:  # so that the plot stands still while the numbers change
            tick_width = max(tick_width, metrics.horizontalAdvance("0.00"))
        numbers = round_ticks(figure.across, 6).values() if given_x is None else ()
        widest = max(map(metrics.horizontalAdvance, numbers), default=0)
        left = tick_width + 10 + (line if figure.titles[1] else 0)
        below = 4 + (line if given_x != {} else 0) + (line if figure.titles[0] else 0)
        area = room.adjusted(left, 8, -max(12, widest / 2 + 2), -below)  # the last number may stand on the edge
        area.setSize(area.size().expandedTo(QRectF(0, 0, 10, 10).size()))
        if figure.is_square:
            width, height = np.ptp(figure.across), np.ptp(figure.up)
            scale, centre = min(area.width() / width, area.height() / height), area.center()
            area = QRectF(0, 0, width * scale, height * scale)
            area.moveCenter(centre)
            if legend and legend[0][1].bottom() < area.top():  # it stays next to the plot
                drop = max(area.top() - 6 - legend[-1][1].bottom(), 0)
                legend = [(mark, box.translated(0, drop)) for mark, box in legend]
        across = round_ticks(figure.across, area.width() / max(line * 4, widest + line)) if given_x is None else given_x
        return cls(figure, area, (across, up), legend, tick_width, aside)

    def pixels(self, x: Array | float, y: Array | float) -> Array:
        (left, right), (bottom, top), area = self.figure.across, self.figure.up, self.area
        shares = np.c_[(np.asarray(x, float) - left) / (right - left), (top - np.asarray(y, float)) / (top - bottom)]
        return np.asarray(
            np.nan_to_num(shares * (area.width(), area.height()) + (area.left(), area.top())).clip(-_FAR, _FAR)
        )

    def place(self, pixel: QPointF) -> Array:
        share = (
            (pixel.x() - self.area.left()) / self.area.width(),
            (self.area.bottom() - pixel.y()) / self.area.height(),
        )
        low, high = np.array([self.figure.across, self.figure.up], float).T
        return np.asarray(low + (high - low) * share)

    def _rects(self, corners: Array) -> list[QRectF]:
        first, second = self.pixels(corners[:, 0], corners[:, 3]), self.pixels(corners[:, 2], corners[:, 1])
        return [QRectF(*each) for each in np.hstack([first, second - first]).tolist()]

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.save()
        painter.setClipRect(self.area.adjusted(-1, -1, 1, 1))
        for mark in self.figure.marks:
            if isinstance(mark, Text) and mark.is_flag:
                continue
            if isinstance(mark, Picture):
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, mark.is_smooth)
                image, (rect,) = (
                    image_of(mark),
                    self._rects(np.array([[mark.across[0], mark.up[0], mark.across[1], mark.up[1]]])),
                )
                # Viewers of vector files smooth every image, so cells are enlarged here.
                painter.drawImage(rect, image if mark.is_smooth else image.scaled((rect.size() * 2).toSize()))
            elif isinstance(mark, Band):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.alpha(colour_of(mark.colour), 0.15))
                painter.drawPolygon(
                    polygon(self.pixels(np.append(mark.x, mark.x[::-1]), np.append(mark.low, mark.high[::-1])))
                )
            elif isinstance(mark, Text):
                painter.setPen(QColor(colour_of(mark.colour)))
                painter.setFont(theme.font(12))
                x, y = self.pixels(mark.x, mark.y)[0].tolist()
                painter.drawText(QRectF(x - 200, y - 30, 400, 60), _ALIGN.AlignCenter, mark.text)
            elif isinstance(mark, Boxes):
                painter.setPen(
                    QPen(QColor(colour_of(mark.colour)), 2 if mark.colour == "gold" else 1)
                    if mark.is_outline
                    else Qt.PenStyle.NoPen
                )
                painter.setBrush(Qt.BrushStyle.NoBrush if mark.is_outline else QColor(colour_of(mark.colour)))
                painter.drawRects(self._rects(mark.corners))
            else:
                _paint_series(painter, mark, self.pixels(mark.x, mark.y))
        self._paint_flags(painter)
        painter.restore()
        self._paint_axes(painter)
        paint_legend(painter, self.legend)
        if self.aside:
            self.aside.paint(painter)

    def _paint_flags(self, painter: QPainter) -> None:
        painter.setFont(theme.font(11))
        metrics, taken = QFontMetricsF(painter.font()), list[QRectF]()
        for mark in self.figure.marks:
            if isinstance(mark, Text) and mark.is_flag:
                x, y = self.pixels(mark.x, mark.y)[0].tolist()
                box = QRectF(x + 3, y + 1, metrics.horizontalAdvance(mark.text) + 4, metrics.height())
                box.moveRight(min(box.right(), self.area.right()))
                lower = (box.translated(0, k * box.height()) for k in range(3))
                if free := next((each for each in lower if not any(map(each.intersects, taken))), None):
                    taken.append(free)
                    painter.fillRect(free, theme.alpha(theme.current().paper, 0.75))
                    painter.setPen(QColor(colour_of(mark.colour)))
                    painter.drawText(free, _ALIGN.AlignCenter, mark.text)

    def _paint_axes(self, painter: QPainter) -> None:
        colours, area, (across, up) = theme.current(), self.area, self.ticks
        painter.setFont(theme.font(11))
        metrics, line = painter.fontMetrics(), painter.fontMetrics().height() + 2
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor(colours.line))
        if any(self.figure.titles):
            painter.drawRect(area)
        painter.setPen(QColor(colours.muted))
        end, widest = -_FAR, int(self.tick_width)
        for value, text in across.items():
            x, half = float(self.pixels(value, 0)[0, 0]), metrics.horizontalAdvance(text[:14]) / 2 + 3
            if x - half > end:
                painter.drawText(QRectF(x - half, area.bottom() + 2, 2 * half, line), _ALIGN.AlignCenter, text[:14])
                end = x + half
        end = _FAR
        for value, text in sorted(up.items()):
            if (y := float(self.pixels(0, value)[0, 1])) < end - line + 4:
                text, end = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, widest + 2), y
                painter.drawText(
                    QRectF(0, y - line, area.left() - 5, 2 * line), _ALIGN.AlignRight | _ALIGN.AlignVCenter, text
                )
        below = QRectF(area.center().x() - 300, area.bottom() + 2 + (line if across else 0), 600, line)
        painter.drawText(below, _ALIGN.AlignCenter, self.figure.titles[0])
        painter.save()
        painter.translate(area.left() - widest - 8, area.center().y())
        painter.rotate(-90)
        painter.drawText(QRectF(-300, -line, 600, line), _ALIGN.AlignCenter, self.figure.titles[1])
        painter.restore()


def paint_legend(painter: QPainter, legend: Legend) -> None:
    painter.setFont(theme.font(11))
    for mark, box in legend:
        x, y = box.left(), box.center().y()
        sample = [[x + 6, y], [x + 24, y]] if isinstance(mark, Line) else [[x + 18, y]]
        _paint_series(painter, mark._replace(size=8) if isinstance(mark, Dots) else mark, np.array(sample))
        painter.setPen(QColor(theme.current().ink))
        words = box.adjusted(_SAMPLE_WIDTH, 0, 0, 0)
        text = painter.fontMetrics().elidedText(mark.label, Qt.TextElideMode.ElideMiddle, int(words.width()))
        painter.drawText(words, _ALIGN.AlignVCenter, text)


def _paint_series(painter: QPainter, mark: Line | Dots, points: Array) -> None:
    colour, weight = QColor(colour_of(mark.colour)), theme.current().weight
    if isinstance(mark, Dots):
        size = mark.size * weight**0.5
        painter.setPen(QPen(QColor(theme.current().paper), 1) if 6 < mark.size < 15 else Qt.PenStyle.NoPen)
        painter.setBrush(theme.alpha(colour.name(), 0.6 if mark.size >= 15 or len(points) > 500 else 1))
        rects = [QRectF(x - size / 2, y - size / 2, size, size) for x, y in points.tolist()]
        for rect in rects:
            (painter.drawRect if mark.is_square else painter.drawEllipse)(rect)
        return
    if len(points) < 2:
        return
    pen = QPen(colour, mark.width * weight, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
    painter.strokePath(segments(points, mark.is_dashed), pen)
    if mark.has_arrow:
        arrow(painter, np.array([points[-2], points[-1] + (points[-1] - points[-2]) * 0.1]), 10 * weight, colour)
