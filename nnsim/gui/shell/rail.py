"""The buttons down the window's left edge: its pages, the views and the exercises."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton

from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import tool_button

_PAGES = "network", "data", "experiments", "results"  # their commands and their icons
_STYLE = Qt.ToolButtonStyle.ToolButtonTextUnderIcon


class Rail(QToolBar):
    def __init__(self, actions: dict[str, QAction], views: QMenu) -> None:
        super().__init__("Pages", movable=False)
        self.setObjectName("rail")
        inside = QToolButton(toolButtonStyle=_STYLE, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        inside.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        inside.setMenu(views)
        inside.setText("Inside")
        self._buttons = {command: tool_button(actions[command], _STYLE) for command in _PAGES}
        self._buttons |= {"inside": inside, "exercises": tool_button(actions["exercises"], _STYLE)}
        for command, each in self._buttons.items():
            if each is inside:
                self.addSeparator()
            each.setText(each.text().rstrip("…"))
            each.setCheckable(command in _PAGES)
            each.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self.addWidget(each)

    def show_page(self, current: int) -> None:
        colours = theme.current()
        for number, (command, each) in enumerate(self._buttons.items()):
            each.setChecked(number == current)
            each.setIcon(theme.icon(command, colours.accent if number == current else colours.muted))
