"""Small pieces that the panels share. All of them show users' text as plain text."""

import html
from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QEvent, QLocale, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSlider,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from nnsim.gui.parts import theme

ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
Part = QWidget | QLayout | None  # None is a stretch


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """`style` names a rule of the style sheet."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap, indent=0)
    result.setObjectName(style)
    return result


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>")


def without_mnemonics(text: str) -> str:
    return text.replace("&", "&&")


def button(text: str, action: Callable[[], object] | None = None, style: str = "") -> QPushButton:
    result = QPushButton(without_mnemonics(text), autoDefault=False)
    result.setObjectName(style)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that Space still trains after a click
    if action:
        result.clicked.connect(lambda: action())
    return result


def close_button(name: str, action: Callable[[], object]) -> QToolButton:
    result = QToolButton()
    result.setIcon(theme.icon("close", theme.current().muted))
    result.setAccessibleName(name)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.clicked.connect(lambda: action())
    return result


def tool_button(action: QAction, style: Qt.ToolButtonStyle) -> QToolButton:
    """A button for an `action`. It keeps its own text and icon, which a default action would overwrite."""
    result = QToolButton(toolButtonStyle=style)
    result.setText(action.text())
    result.setIconSize(QSize(18, 18))
    result.setToolTip(f"{action.text()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.setEnabled(action.isEnabled())
    result.clicked.connect(action.trigger)
    action.enabledChanged.connect(result.setEnabled)
    return result


def _fill[Box: QBoxLayout](box: Box, parts: Iterable[Part], margin: int, spacing: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def boxed(layout: QLayout, style: str = "") -> QWidget:
    widget = QWidget()
    widget.setObjectName(style)
    widget.setLayout(layout)
    return widget


def uses_key(focus: QWidget | None, event: QKeyEvent) -> bool:
    """Whether the focused widget needs a key that is also one of the window's shortcuts."""
    key, is_plain = Qt.Key(event.key()), not event.modifiers() & Qt.KeyboardModifier.ControlModifier
    if isinstance(focus, QAbstractButton | QComboBox):
        return is_plain and (key == Qt.Key.Key_Space or key in ARROWS)
    if isinstance(focus, QLineEdit):
        return key in (Qt.Key.Key_Escape, Qt.Key.Key_Up, Qt.Key.Key_Down)
    if isinstance(focus, QAbstractItemView | QSlider | QTabBar) or getattr(focus, "wants_arrows", False):
        return is_plain and (key in ARROWS or key == Qt.Key.Key_Period)
    return False


def later(action: Callable[[], object]) -> None:
    """Once the current event is over, so that its widget may be deleted by the action."""
    QTimer.singleShot(0, action)


def invitation(title: str, hint: str, *offers: QWidget) -> QWidget:
    """A `title`, a `hint` and some buttons, centred on a page that has nothing to show yet."""
    lines = row(None, label(title, "figure"), None), row(None, label(hint, "muted"), None), row(None, *offers, None)
    return boxed(column(None, *lines, None, spacing=12))


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


class Check(QCheckBox):
    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def hitButton(self, pos: QPoint) -> bool:
        return self.rect().contains(pos)


class Choice(QComboBox):
    def __init__(self, items: Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__(maxVisibleItems=20, minimumContentsLength=8)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.values: list[Any] = []
        self.set_items(items)

    def set_items(self, items: Iterable[tuple[str, Any]]) -> None:
        pairs = list(items)
        self.clear()
        self.values = [value for _, value in pairs]
        self.addItems([title for title, _ in pairs])

    @property
    def value(self) -> Any:
        return self.values[self.currentIndex()]

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self.values.index(value) if value in self.values else -1)

    def on_choice(self, action: Callable[[Any], object]) -> None:
        self.activated.connect(lambda: action(self.value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change what passes under the pointer


class Field(QLineEdit):
    """Reports its text when the user has changed it and is done."""

    def __init__(self, action: Callable[[str], object]) -> None:
        super().__init__()
        self._action, self._shown = action, ""
        self.editingFinished.connect(self._report)

    def _report(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._action(self.text())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter and Escape hand the keyboard back, so that Space trains again."""
        if event.key() == Qt.Key.Key_Escape and self.isModified():
            self.setText(self._shown)
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.window().setFocus()  # first, as the edit may hide this field and pass the focus to the next
        super().keyPressEvent(event)

    def show_text(self, text: str) -> None:
        self._shown = text
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)


def plain_number(text: str, whole: bool = False) -> str:
    """A typed number as Python spells it. 1,000 epochs are a thousand, being `whole`, and a rate of 0,5 is a half."""
    text = text.strip().replace("−", "-")
    for locale in (QLocale(QLocale.Language.English), QLocale(QLocale.Language.German)) if whole else ():
        number, is_valid = locale.toLongLong(text)
        if is_valid:
            return str(number)
    return text.replace(",", ".")


class NumberField(Field):
    """Space applies the number and goes on to the window, which trains."""

    def __init__(self, action: Callable[[str], object], whole: bool = False) -> None:
        super().__init__(lambda text: action(plain_number(text, whole)))
        self.setAlignment(Qt.AlignmentFlag.AlignRight)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A word such as "off" is selected by a click, so that a number takes its place."""
        super().mousePressEvent(event)
        if self.text().isalpha():
            self.selectAll()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_undo = event.key() in (Qt.Key.Key_Z, Qt.Key.Key_Y) and not self.isModified()
            if event.key() == Qt.Key.Key_Space or is_undo:
                self._report()
                return False
        return super().event(event)
