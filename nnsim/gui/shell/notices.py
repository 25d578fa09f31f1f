"""Bars above the page: hints, offers, warnings and problems, each with its buttons."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from nnsim.gui.parts.widgets import button, close_button, column, discard, label, row

Offer = tuple[str, Callable[[], object]]


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._layout = column(spacing=0)
        self.setLayout(self._layout)
        self.bars: dict[str, QFrame] = {}
        self.texts: dict[str, str] = {}

    def post(self, key: str, text: str, offers: Sequence[Offer] = (), is_problem: bool = False) -> None:
        """Replaces the notice with the same key."""
        self.withdraw(key)
        message = label(text, wrap=True)
        message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close = close_button("Dismiss", lambda: self.withdraw(key))
        layout = row(message, *(button(title, action) for title, action in offers), close)
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 3, 4, 3)
        bar = QFrame()
        bar.setObjectName("problem" if is_problem else "notice")
        bar.setLayout(layout)
        self.bars[key], self.texts[key] = bar, text
        self._layout.addWidget(bar)

    def withdraw(self, prefix: str = "") -> None:
        for key in [key for key in self.bars if key.startswith(prefix)]:
            discard(self.bars.pop(key))
            del self.texts[key]
