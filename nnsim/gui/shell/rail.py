"""The buttons down the window's left edge: its pages, the views and the exercises."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton

from nnsim.gui.parts import theme
from nnsim.gui.shell.top_bar import tool_button

_PAGES = "Network", "Data", "Experiments", "Results"
_STYLE = Qt.ToolButtonStyle.ToolButtonTextUnderIcon


class Rail(QToolBar):
    def __init__(self, actions: dict[str, QAction], views: QMenu) -> None:
        super().__init__("Pages", movable=False)
        self.setObjectName("rail")
        inside = QToolButton(toolButtonStyle=_STYLE, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        inside.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        inside.setMenu(views)
        self._buttons = {title: tool_button(actions[title], _STYLE) for title in _PAGES}
        self._buttons |= {"Inside": inside, "Exercises": tool_button(actions["Exercises"], _STYLE)}
        for title, each in self._buttons.items():
            if each is inside:
                self.addSeparator()
            each.setText(title)
            each.setCheckable(title in _PAGES)
            each.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self.addWidget(each)

    def show_page(self, current: int) -> None:
        for number, (title, each) in enumerate(self._buttons.items()):
            each.setChecked(number == current)
            each.setIcon(
                theme.icon(title.lower(), theme.current().accent if number == current else theme.current().muted)
            )
