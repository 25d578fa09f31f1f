"""Paints the user's notes, and finds them under the pointer."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from nnsim.gui.canvas.camera import Camera
from nnsim.gui.parts import theme
from nnsim.gui.parts.shapes import arrow
from nnsim.project.notes import Note

_TEXT_SIZE, _WIDEST, _PADDING = 20, 440, 6  # at a scale of 1
_WRITTEN_SIZE = 15  # pixels, at the zoom at which a note is written
_FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_REACH = 6  # pixels


def note_at(camera: Camera, place: QPointF, tip: QPointF | None = None) -> Note:
    """A note without words at this `place` of the canvas, whose letters suit the camera's zoom."""
    scale = round(_WRITTEN_SIZE / _TEXT_SIZE / camera.zoom, 4)
    return Note("", place.x(), place.y(), None if tip is None else (tip.x(), tip.y()), scale)


def box_of(note: Note) -> QRectF:
    """The room that a `note`'s words take on the canvas."""
    box = QRectF(0, 0, 2, 2)
    if note.text:
        box = QFontMetricsF(theme.font(_TEXT_SIZE)).boundingRect(QRectF(0, 0, _WIDEST, 0), _FLAGS, note.text)
        box.setSize((box.size() + QSizeF(2 * _PADDING, _PADDING)) * note.scale)
    box.moveCenter(QPointF(note.x, note.y))
    return box


def _shaft(note: Note, camera: Camera) -> QLineF | None:
    """The arrow on the screen, from the edge of the words."""
    box = box_of(note)
    if note.tip is None or box.contains(tip := QPointF(*note.tip)):
        return None
    span = tip - box.center()
    inside = 1 / max(abs(span.x()) / (box.width() / 2), abs(span.y()) / (box.height() / 2), 1)
    return QLineF(camera.point(box.center() + span * inside), camera.point(tip))


def is_at(note: Note, camera: Camera, pixel: QPointF) -> bool:
    """Whether a `note`'s words or its arrow lie under a `pixel`."""
    if camera.rect(box_of(note)).contains(pixel):
        return True
    if (shaft := _shaft(note, camera)) is None:
        return False
    span, offset = shaft.p2() - shaft.p1(), pixel - shaft.p1()
    along = min(max(QPointF.dotProduct(offset, span) / max(shaft.length() ** 2, 1e-9), 0), 1)
    return QLineF(pixel, shaft.pointAt(along)).length() <= _REACH


def paint_note(painter: QPainter, camera: Camera, note: Note, is_selected: bool = False) -> None:
    colours, box = theme.current(), box_of(note)
    if shaft := _shaft(note, camera):
        colour, width = QColor(colours.gold if is_selected else colours.ink), 1.6 * colours.weight**0.5
        head = min(7 * width, shaft.length())
        painter.setPen(QPen(colour, width))
        painter.drawLine(QLineF(shaft.p1(), shaft.pointAt(1 - 0.8 * head / max(shaft.length(), 1e-9))))
        arrow(painter, np.array([(shaft.x1(), shaft.y1()), (shaft.x2(), shaft.y2())]), head, colour)
    if note.text:
        painter.setPen(QPen(QColor(colours.gold), 2) if is_selected else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(theme.alpha(colours.paper, 0.85))
        painter.drawRoundedRect(camera.rect(box), 5, 5)
        painter.save()
        painter.translate(camera.point(box.center()))
        painter.scale(camera.zoom * note.scale, camera.zoom * note.scale)
        painter.setFont(theme.font(_TEXT_SIZE))
        painter.setPen(QColor(colours.ink))
        # Wrapped at the same width as it was measured.
        painter.drawText(QRectF(-_WIDEST / 2, -1, _WIDEST, 2), _FLAGS | Qt.TextFlag.TextDontClip, note.text)
        painter.restore()
