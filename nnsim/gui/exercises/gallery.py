"""The exercises and demonstrations that come with nnsim, as pictures to choose from."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QListView, QListWidget, QListWidgetItem, QTabWidget, QWidget

from nnsim.experiments.exercises import SECTIONS, shipped
from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import column, tooltip
from nnsim.gui.shell import preferences

PICTURE = QSize(192, 120)


def _in_theme(picture: QImage) -> QPixmap:
    """The pictures are drawn on white. For dark paper their lightness is turned round, and their hues are kept."""
    paper = QColor(theme.current().paper)
    if paper.lightness() < 128 and not picture.isNull():
        picture = picture.convertToFormat(QImage.Format.Format_RGBX8888)
        pixels = np.frombuffer(picture.bits(), np.uint8).reshape(-1, 4)[:, :3]
        turned = pixels + (255.0 - pixels.max(axis=1) - pixels.min(axis=1))[:, None]
        darkest = np.array([paper.red(), paper.green(), paper.blue()])
        pixels[:] = darkest + turned * (240 - darkest) / 255
    return QPixmap.fromImage(picture)


class Gallery(QDialog):
    def __init__(self, parent: QWidget, action: Callable[[Path], object]) -> None:
        from nnsim.formats.project.reader import read_cover

        super().__init__(parent)
        self.setWindowTitle("Exercises and demonstrations")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._action, self.tabs = action, QTabWidget()
        for section, title in SECTIONS.items():
            cards = QListWidget()
            cards.setViewMode(QListView.ViewMode.IconMode)
            cards.setIconSize(PICTURE)
            cards.setGridSize(PICTURE + QSize(20, 52))
            cards.setObjectName("gallery")
            cards.setAccessibleName(title)
            cards.setMovement(QListView.Movement.Static)
            cards.setResizeMode(QListView.ResizeMode.Adjust)
            cards.setWordWrap(True)
            for path in shipped(section):
                exercise, icon = read_cover(path), QIcon()
                picture = _in_theme(QImage.fromData(exercise.picture))
                for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
                    icon.addPixmap(picture, mode)
                card = QListWidgetItem(icon, ("✓ " if preferences.is_solved(exercise) else "") + exercise.title, cards)
                card.setSizeHint(PICTURE + QSize(14, 46))
                card.setToolTip(tooltip(exercise.task))
                card.setData(Qt.ItemDataRole.UserRole, str(path))
            cards.setCurrentRow(next((k for k in range(cards.count()) if cards.item(k).text()[0] != "✓"), 0))
            for chosen in (cards.itemClicked, cards.itemActivated):
                chosen.connect(self._open)
            self.tabs.addTab(cards, title)
        self.setLayout(column(self.tabs, margin=8))
        self.resize(QSize(1104, 590).boundedTo(self.screen().availableSize()))
        self.tabs.currentWidget().setFocus()

    def _open(self, card: QListWidgetItem) -> None:
        if self.isVisible():
            self.accept()
            self._action(Path(card.data(Qt.ItemDataRole.UserRole)))
