"""Paints a `Figure`, on the screen or into a file."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from nnsim.core.arrays import Array
from nnsim.gui.canvas.paint_links import arrow
from nnsim.gui.canvas.scene import polygon
from nnsim.gui.parts import theme
from nnsim.views.figure import Band, Boxes, Colour, Dots, Figure, Line, Picture, Text, round_ticks

_ALIGN = Qt.AlignmentFlag
_FAR = 1e4  # pixels; Qt is slow or wrong with lines that reach much further
_MOST_IN_LEGEND = 8


def colour_of(colour: Colour) -> str:
    colours = theme.current()
    return colours.curves[colour % len(colours.curves)] if isinstance(colour, int) else str(getattr(colours, colour))


def _image(picture: Picture) -> QImage:
    colours, levels = theme.current(), np.nan_to_num(picture.levels)
    stops = {
        "grey": (colours.off, colours.on),
        "signed": (colours.negative, colours.off, colours.positive),
        "tint": (colours.negative, colours.paper, colours.positive),
        "height": ("#3d6f96", "#8db4cf", "#d3e3ee", "#f7f3e8")
        if colours.paper == "#ffffff"
        else ("#0c1722", "#23415a", "#4a6c85", "#8494a0"),
        "classes": colours.curves,
    }[picture.palette]
    rgb = np.array([QColor(each).getRgb() for each in stops], float)[:, :3]
    if picture.palette == "classes":
        table, places = rgb, levels.astype(int) % len(rgb)
    else:
        table = np.stack(
            [np.interp(np.linspace(0, len(rgb) - 1, 255), range(len(rgb)), channel) for channel in rgb.T], axis=1
        )
        places = (((levels + 1) / 2 if len(rgb) == 3 else levels).clip(0, 1) * 254).astype(np.uint8)
    opacity = 100 if picture.palette in ("tint", "classes") else 255
    pixels = (opacity << 24 | table.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32))[places]
    pixels[np.isnan(picture.levels)] = 0
    return QImage(pixels.tobytes(), levels.shape[1], levels.shape[0], QImage.Format.Format_ARGB32).copy()


def _named(figure: Figure) -> list[Line | Dots]:
    return [mark for mark in figure.marks if isinstance(mark, Line | Dots) and mark.label][:_MOST_IN_LEGEND]


def _entry_width(mark: Line | Dots) -> float:
    return QFontMetricsF(theme.font(11)).horizontalAdvance(mark.label[:50]) + 38


def _legend_width(figure: Figure) -> float:
    return sum(map(_entry_width, _named(figure)))


@dataclass(frozen=True)
class Frame:
    """A figure's place among the pixels."""

    figure: Figure
    area: QRectF
    ticks: tuple[dict[float, str], dict[float, str]]
    has_inline_legend: bool  # in one line above the plot, where it hides nothing

    @classmethod
    def within(cls, figure: Figure, room: QRectF) -> Frame:
        metrics, (given_x, given_y) = QFontMetricsF(theme.font(11)), figure.ticks
        line = metrics.height() + 2
        up = round_ticks(figure.up, room.height() / line / 4) if given_y is None else given_y
        left = (
            min(max(map(metrics.horizontalAdvance, up.values()), default=0), room.width() / 4)
            + 10
            + line * bool(figure.titles[1])
        )
        is_inline = _legend_width(figure) < room.width() - 20
        numbers = round_ticks(figure.across, 6).values() if given_x is None else ()
        right = max(
            12, max(map(metrics.horizontalAdvance, numbers), default=0) / 2 + 2
        )  # the last may stand on the edge
        area = room.adjusted(
            left,
            8 + line * (is_inline and _legend_width(figure) > 0),
            -right,
            -4 - line * ((given_x != {}) + bool(figure.titles[0])),
        )
        area.setSize(area.size().expandedTo(QRectF(0, 0, 10, 10).size()))
        if figure.is_square:
            width, height = np.ptp(figure.across), np.ptp(figure.up)
            scale, centre = min(area.width() / width, area.height() / height), area.center()
            area = QRectF(0, 0, width * scale, height * scale)
            area.moveCenter(centre)
        return cls(
            figure,
            area,
            (round_ticks(figure.across, area.width() / line / 4) if given_x is None else given_x, up),
            is_inline,
        )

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
            if isinstance(mark, Picture):
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, mark.is_smooth)
                image, (rect,) = (
                    _image(mark),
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
        painter.restore()
        self._paint_axes(painter)
        self._paint_legend(painter)

    def _paint_axes(self, painter: QPainter) -> None:
        colours, area, (across, up) = theme.current(), self.area, self.ticks
        painter.setFont(theme.font(11))
        metrics, line = painter.fontMetrics(), painter.fontMetrics().height() + 2
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor(colours.line))
        if any(self.figure.titles):
            painter.drawRect(area)
        painter.setPen(QColor(colours.muted))
        end, widest = (
            -_FAR,
            min(max(map(metrics.horizontalAdvance, up.values()), default=0), int(area.left()) - line - 6),
        )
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
        below = QRectF(area.center().x() - 300, area.bottom() + 2 + line * bool(across), 600, line)
        painter.drawText(below, _ALIGN.AlignCenter, self.figure.titles[0])
        painter.save()
        painter.translate(area.left() - widest - 8, area.center().y())
        painter.rotate(-90)
        painter.drawText(QRectF(-300, -line, 600, line), _ALIGN.AlignCenter, self.figure.titles[1])
        painter.restore()

    def _paint_legend(self, painter: QPainter) -> None:
        named, colours, line = _named(self.figure), theme.current(), painter.fontMetrics().height() + 1
        if self.has_inline_legend:
            x, y = max(self.area.center().x() - _legend_width(self.figure) / 2 - 12, 0), self.area.top() - line / 2 - 3
        else:
            x, y = self.area.left() + 4, self.area.top() + 7 + line / 2
            painter.fillRect(
                QRectF(x, y - line / 2 - 3, max(map(_entry_width, named), default=0), line * len(named) + 6),
                theme.alpha(colours.paper, 0.8),
            )
        for mark in named:
            sample = [[x + 6, y], [x + 24, y]] if isinstance(mark, Line) else [[x + 18, y]]
            _paint_series(painter, mark._replace(size=8) if isinstance(mark, Dots) else mark, np.array(sample))
            painter.setPen(QColor(colours.ink))
            painter.drawText(
                QRectF(x + 30, y - line, _entry_width(mark), 2 * line), _ALIGN.AlignVCenter, mark.label[:50]
            )
            x, y = (x + _entry_width(mark), y) if self.has_inline_legend else (x, y + line)


def _paint_series(painter: QPainter, mark: Line | Dots, points: Array) -> None:
    colour, weight = QColor(colour_of(mark.colour)), theme.current().weight
    if isinstance(mark, Dots):
        size = mark.size * weight**0.5
        painter.setPen(QPen(QColor(theme.current().paper), 1) if 6 < mark.size < 15 else Qt.PenStyle.NoPen)
        painter.setBrush(theme.alpha(colour.name(), 1 if mark.size < 15 else 0.6))
        rects = [QRectF(x - size / 2, y - size / 2, size, size) for x, y in points.tolist()]
        for rect in rects:
            (painter.drawRect if mark.is_square else painter.drawEllipse)(rect)
        return
    painter.setPen(
        QPen(
            colour,
            mark.width * weight,
            Qt.PenStyle.DashLine if mark.is_dashed else Qt.PenStyle.SolidLine,
            Qt.PenCapStyle.FlatCap,
        )
    )
    if mark.is_dashed:
        painter.drawPolyline(polygon(points))
    else:  # separate segments are drawn many times faster than one wide, jagged path
        painter.drawLines([QPointF(x, y) for x, y in np.repeat(points, 2, axis=0)[1:-1].tolist()])
    if mark.has_arrow:
        arrow(painter, np.array([points[-2], points[-1] + (points[-1] - points[-2]) * 0.1]), 10 * weight, colour)
