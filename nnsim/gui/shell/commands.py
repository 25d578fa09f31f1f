"""Commands are data. The menus, the shortcuts and the Ctrl+K search are all made from one list."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QLineEdit,
    QMainWindow,
    QMenu,
    QTreeWidget,
    QTreeWidgetItem,
)

from nnsim.gui.parts.widgets import column, later


@dataclass(frozen=True)
class Command:
    title: str
    run: Callable[[], object]
    shortcut: str = ""  # alternatives are parted by "; "
    is_enabled: Callable[[], object] = lambda: True
    id: str = ""  # for buttons and context menus to find it by, so that its title is free to change


# By menu: "Network/Align" is a submenu, "Network/" or "Network//" goes on after it, and None a separator.
Menus = dict[str, list[Command | None]]


class Commands:
    def __init__(self, window: QMainWindow, menus: Menus) -> None:
        self.all: list[QAction] = []
        self.actions: dict[str, QAction] = {}  # those with an id
        self.menus: dict[str, QMenu] = {}
        self._conditions: list[tuple[QAction, Callable[[], object]]] = []
        for path, commands in menus.items():
            parent, _, title = path.partition("/")
            if parent not in self.menus:
                self.menus[parent.replace("&", "")] = window.menuBar().addMenu(parent)
            menu = self.menus[parent.replace("&", "")]
            if title.strip("/"):
                menu = self.menus[path] = menu.addMenu(title)
            for command in commands:
                if command is None:
                    menu.addSeparator()
                else:
                    menu.addAction(self._action(window, command, path.replace("&", "").rstrip("/").replace("/", " › ")))
        self.refresh()

    def _action(self, window: QMainWindow, command: Command, place: str) -> QAction:
        self.all.append(action := QAction(command.title, window))
        if command.id:
            self.actions[command.id] = action
        action.setShortcuts(QKeySequence.listFromString(command.shortcut))
        action.setData(place)
        action.triggered.connect(lambda: command.run())
        self._conditions.append((action, command.is_enabled))
        return action

    def add(self, window: QMainWindow, menu: str, command: Command) -> QAction:
        self.menus[menu].addAction(action := self._action(window, command, menu))
        return action

    def refresh(self) -> None:
        for action, is_enabled in self._conditions:
            action.setEnabled(bool(is_enabled()))

    def fill(self, menu: QMenu, ids: Iterable[str | None]) -> QMenu:
        """The `menu` with the commands of these `ids` added. None is a separator."""
        for each in ids:
            if each is None:
                menu.addSeparator()
            else:
                menu.addAction(self.actions[each])
        return menu


class Finder(QDialog):
    """Finds any command by a few letters, and lists the shortcuts."""

    def __init__(self, window: QMainWindow, actions: Iterable[QAction]) -> None:
        super().__init__(window)
        self.setWindowTitle("Find a command")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._actions, self._found = list(actions), list[QAction]()
        self.entry = QLineEdit(placeholderText="Type a command")
        self.list = QTreeWidget(columnCount=3)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.itemClicked.connect(self._run)
        self.entry.returnPressed.connect(self._run)
        self.entry.textChanged.connect(self._search)
        self.entry.installEventFilter(self)
        self.setLayout(column(self.entry, self.list, margin=10))
        self.resize(560, 400)
        self._search("")

    def _search(self, text: str) -> None:
        def rank(action: QAction) -> tuple[bool, ...]:
            title = action.text().lower()
            return not action.isEnabled(), not title.startswith(text.lower()), text.lower() not in title

        words = text.lower().split()
        self._found = sorted(
            (a for a in self._actions if all(w in f"{a.text()} {a.data()}".lower() for w in words)), key=rank
        )
        self.list.clear()
        for action in self._found:
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            QTreeWidgetItem(self.list, [action.text(), action.data(), keys]).setDisabled(not action.isEnabled())
        self.list.setCurrentIndex(self.list.model().index(0, 0))

    def _run(self) -> None:
        if (index := self.list.currentIndex().row()) >= 0:
            self.accept()
            later(self._found[index].trigger)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.KeyPress
            and isinstance(event, QKeyEvent)
            and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down)
        ):
            self.list.keyPressEvent(event)
            return True
        return False
