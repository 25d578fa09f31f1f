"""The exercises and demonstrations that come with nnsim, as pictures to choose from."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QDialog, QListView, QListWidget, QListWidgetItem, QTabWidget, QWidget

from nnsim.experiments.exercises import SECTIONS, shipped
from nnsim.gui.parts.widgets import column, tooltip
from nnsim.gui.shell import preferences

PICTURE = QSize(192, 120)


class Gallery(QDialog):
    def __init__(self, parent: QWidget, action: Callable[[Path], object]) -> None:
        from nnsim.formats.project.reader import read_cover

        super().__init__(parent)
        self.setWindowTitle("Exercises and demonstrations")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._action, self.tabs = action, QTabWidget()
        solved = preferences.texts("solved")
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
                exercise, picture, icon = read_cover(path), QPixmap(), QIcon()
                picture.loadFromData(exercise.picture)
                for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
                    icon.addPixmap(picture, mode)
                card = QListWidgetItem(icon, ("✓ " if exercise.title in solved else "") + exercise.title, cards)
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
