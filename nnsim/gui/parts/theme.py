"""Colours, fonts and icons, light or dark after the system."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from string import Template

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QImage, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from nnsim.core.arrays import Array
from nnsim.gui.shell import preferences
from nnsim.locations import resources


@cache
def _shade_table(lowest: str, highest: str) -> Array:
    low, high = (np.array(QColor(end).getRgb(), np.float32)[:3] for end in (lowest, highest))
    rgb = (low + np.linspace(0, 1, 256)[:, None] * (high - low)).astype(np.uint32)
    return np.asarray(0xFF000000 | rgb[:, 0] << 16 | rgb[:, 1] << 8 | rgb[:, 2])


@dataclass(frozen=True)
class Theme:
    paper: str
    panel: str
    hover: str
    line: str
    faint: str
    muted: str
    ink: str
    accent: str
    tint: str
    caution: str
    positive: str
    negative: str
    gold: str
    off: str  # a unit at its lowest activation
    on: str
    curves: tuple[str, ...]
    signal: str  # errors on their way back
    weight: float = 1  # of lines
    least_text: int = 1  # pixels

    def shades(self, levels: Array) -> Array:
        """ARGB values for levels from 0 to 1."""
        table = _shade_table(self.off, self.on)
        return np.asarray(table[(np.clip(np.nan_to_num(levels), 0, 1) * 255).astype(np.uint8)])

    def shade(self, level: float) -> QColor:
        """The colour for one `level` from 0 to 1."""
        return QColor.fromRgba(int(_shade_table(self.off, self.on)[int(min(max(level, 0), 1) * 255)]))

    def text_on(self, level: float) -> QColor:
        return QColor(self.paper if level > 0.52 else self.ink)


# fmt: off
LIGHT = Theme(
    paper="#ffffff", panel="#f5f6f8", hover="#e9ecf0", line="#d9dde3", faint="#a9b0ba", muted="#5f6875", ink="#1b2129",
    accent="#0072b2", tint="#e1eff8", caution="#fdf0e3", positive="#0072b2", negative="#d55e00", gold="#e6a700",
    off="#fbfcfd", on="#20262e", curves=("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00"),
    signal="#7b3fb5",
)
DARK = Theme(
    paper="#15191f", panel="#1d222a", hover="#2a313b", line="#333b47", faint="#5d6776", muted="#9aa4b2", ink="#e8ecf1",
    accent="#4aa9e4", tint="#1b3548", caution="#3d2a18", positive="#3d9fdc", negative="#ee7d24", gold="#f2c037",
    off="#222831", on="#f1f4f7", curves=("#3d9fdc", "#ee7d24", "#2bbf96", "#dd8fba", "#9bd4f5", "#e6b23a"),
    signal="#bd93f0",
)
# fmt: on
PRESENTATION = replace(LIGHT, panel="#ffffff", line="#a9b0ba", muted="#39414c", weight=2, least_text=20)

_current, _is_presenting = LIGHT, False


def current() -> Theme:
    return _current


def follow_system(application: QApplication) -> None:
    """Apply the system's theme, unless the user has chosen light or dark."""
    wanted = preferences.settings().value("theme") or os.environ.get("NNSIM_THEME")
    is_dark = wanted == "dark" if wanted else application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    apply(application, PRESENTATION if _is_presenting else DARK if is_dark else LIGHT)


def is_presenting() -> bool:
    return _is_presenting


def present(is_on: bool) -> None:
    global _is_presenting
    _is_presenting = is_on
    _reapply()


def choose(name: str) -> None:
    preferences.settings().setValue("theme", name)
    _reapply()


def _reapply() -> None:
    if isinstance(application := QApplication.instance(), QApplication):
        follow_system(application)


@contextmanager
def using(theme: Theme) -> Iterator[None]:
    """Make a `theme` the current one for a while, to paint something that is not on the screen."""
    global _current
    usual, _current = _current, theme
    try:
        yield
    finally:
        _current = usual


def apply(application: QApplication, theme: Theme) -> None:
    global _current
    _current = theme
    palette, role = QPalette(QColor(theme.panel)), QPalette.ColorRole
    for colour, roles in (
        (theme.ink, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText)),
        (theme.paper, (role.Base,)),
        (theme.tint, (role.Highlight,)),
        (theme.faint, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    application.setPalette(palette)
    sheet = Template((resources() / "style.qss").read_text("utf-8"))
    large = f"QWidget, #help, #figure, #fault {{ font-size: {theme.least_text}px; }}" if theme.least_text > 1 else ""
    application.setStyleSheet(sheet.safe_substitute(asdict(theme), icons=(resources() / "icons").as_posix()) + large)


def alpha(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(min(1.0, max(0.0, opacity)))
    return result


def font(pixels: int, bold: bool = False) -> QFont:
    return _font(max(pixels, _current.least_text), bold)


@cache
def _font(pixels: int, bold: bool) -> QFont:
    result = QFont(QApplication.font())
    result.setPixelSize(pixels)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return result


@cache
def icon(name: str, colour: str) -> QIcon:
    drawing = (resources() / "icons" / f"{name}.svg").read_text("utf-8").replace("currentColor", colour)
    pixmap = QPixmap(96, 96)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.encode()).render(painter)
    return QIcon(pixmap)


def picture(levels: Array, cells: Array, width: int, height: int) -> QImage:
    """A pixel per unit; cells without one stay clear."""
    pixels = np.zeros(width * height, np.uint32)
    pixels[cells] = current().shades(levels)
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()


def short(value: float, decimals: int = 2) -> str:
    """A number in few characters, with a proper minus."""
    if np.isnan(value):
        return "–"
    text = f"{value:.{decimals}f}" if abs(value) < 100 else f"{value:.0f}" if abs(value) < 1e5 else f"{value:.0e}"
    return text.lstrip("-") if float(text) == 0 else text.replace("-", "−")
