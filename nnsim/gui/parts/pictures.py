"""Saves or prints what a painter draws: PNG for slides, SVG and PDF to scale."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QImageWriter, QPageLayout, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from nnsim.formats.files import FileError, replacing
from nnsim.gui.parts import theme

Paint = Callable[[QPainter], object]
PICTURES = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF document"}
_DPI = 96
_SHARPNESS = 3


def _draw(device: QPaintDevice, paint: Paint, size: QSize) -> None:
    with QPainter(device) as painter:
        painter.fillRect(QRect(0, 0, size.width(), size.height()), QColor(theme.current().paper))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint(painter)


def pdf_of(pages: Sequence[Paint], size: QSize) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(_DPI)
    writer.setPageSize(QPageSize(QSizeF(size) * 72 / _DPI, QPageSize.Unit.Point))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        for number, paint in enumerate(pages):
            if number:
                writer.newPage()
            painter.save()
            painter.fillRect(QRect(0, 0, size.width(), size.height()), QColor(theme.current().paper))
            paint(painter)
            painter.restore()
    return bytes(buffer.data().data())


def picture_of(paint: Paint, size: QSize, path: Path) -> bytes:
    """The bytes of what `paint` draws at this `size`, in the format of the path's extension."""
    kind, buffer = path.suffix.lower(), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if kind == ".pdf":
        return pdf_of([paint], size)
    if kind == ".svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        drawing.setOutputDevice(buffer)
        drawing.setResolution(_DPI)
        drawing.setSize(size)
        drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
        _draw(drawing, paint, size)
    elif kind == ".png":
        image = QImage(size * _SHARPNESS, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_SHARPNESS)
        _draw(image, paint, size)
        QImageWriter(buffer, b"png").write(image)
    else:
        raise FileError(path, None, f"A picture is saved as {', '.join(PICTURES)}. Use one of these extensions.")
    return bytes(buffer.data().data())


def save_bytes(content: bytes, path: Path) -> None:
    with replacing(path) as file:
        file.write(content)


def print_picture(parent: QWidget, paint: Paint, size: QSize) -> None:
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter

    printer = QPrinter()
    printer.setPageOrientation(QPageLayout.Orientation.Landscape)
    if QPrintDialog(printer, parent).exec():
        with QPainter(printer) as painter:
            page = QRectF(painter.viewport())
            painter.scale(*[min(page.width() / size.width(), page.height() / size.height())] * 2)
            paint(painter)
