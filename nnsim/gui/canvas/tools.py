"""The drawing tools, and the palette that offers them."""

from enum import Enum

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import column, tool_button

_LABELLED_HEIGHT = 320  # in less room the tools have only their icons


class Tool(Enum):
    """Each with its key, and what the canvas says while it is chosen."""

    SELECT = "V", ""
    UNIT = "U", "Click to add a unit: inputs on the left, outputs on the right."
    LAYER = "Y", "Click where the layer should go."
    LINK = "K", "Drag from a unit or a layer to another."
    NOTE = "T", "Click to write a note, or drag to draw an arrow."

    def __init__(self, key: str, hint: str) -> None:
        self.key, self.hint = key, hint

    @property
    def id(self) -> str:
        """Of its command, and of its icon."""
        return f"tool-{self.name.lower()}"


class Palette(QWidget):
    def __init__(self, actions: dict[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        commands = *(tool.id for tool in Tool), "zoom-in", "zoom-out", "fit"
        self._buttons = {each: tool_button(actions[each], Qt.ToolButtonStyle.ToolButtonIconOnly) for each in commands}
        for each in self._buttons.values():
            each.setFixedWidth(40)
            each.setIconSize(QSize(17, 17))
        for tool in Tool:
            self._buttons[tool.id].setText(tool.name.title())
            self._buttons[tool.id].setAccessibleName(f"{tool.name.title()} tool")
            self._buttons[tool.id].setCheckable(True)
            self._buttons[tool.id].setAutoExclusive(True)
        self._card = QFrame(self)
        self._card.setObjectName("palette")
        self._card.setLayout(column(*self._buttons.values(), margin=3, spacing=0))
        self._card.move(6, 6)
        self.setFixedWidth(54)
        self.show_tool(Tool.SELECT)
        self._show_icons()

    def show_tool(self, tool: Tool) -> None:
        self._buttons[tool.id].setChecked(True)

    def _show_icons(self) -> None:
        for command, each in self._buttons.items():
            each.setIcon(theme.icon(command, theme.current().ink))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_card"):
            self._show_icons()

    def resizeEvent(self, event: QResizeEvent) -> None:
        styles = Qt.ToolButtonStyle
        style = styles.ToolButtonTextUnderIcon if self.height() >= _LABELLED_HEIGHT else styles.ToolButtonIconOnly
        for tool in Tool:
            self._buttons[tool.id].setToolButtonStyle(style)
        self._card.adjustSize()
