"""Bars with hints, offers, warnings and problems, each with its buttons."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QFrame, QLayout, QWidget

from nnsim.gui.parts.widgets import button, close_button, column, discard, label, row

Offer = tuple[str, Callable[[], object]]


class Notices(QWidget):
    """They stand above a page, or float over the foot of the canvas so that nothing moves when they come and go."""

    resized = Signal(int)  # the height that they hide of the canvas

    def __init__(self) -> None:
        super().__init__()
        self._layout = column(spacing=0)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._layout)
        self.bars: dict[str, QFrame] = {}
        self.texts: dict[str, str] = {}
        self._floats_over: QWidget | None = None

    def stand_in(self, layout: QBoxLayout, index: int) -> None:
        """Take room of their own, at this `index` of a `layout`."""
        if layout.indexOf(self) < 0:
            self._floats_over = None
            layout.insertWidget(index, self)
            self.show()

    def float_over(self, page: QWidget) -> None:
        if self._floats_over is not page:
            self._floats_over = page
            self.setParent(page)
            page.installEventFilter(self)
            self.show()
            self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        if page := self._floats_over:
            height = sum(bar.heightForWidth(page.width()) for bar in self.bars.values())
            self.setGeometry(0, page.height() - height, page.width(), height)
            self.resized.emit(height)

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
        # Floating bars pile up from below, so there a new one goes on top and moves no button.
        self._layout.insertWidget(0 if self._floats_over and key != "offer" else -1, bar)
        bar.show()
        self._place()

    def withdraw(self, prefix: str = "") -> None:
        for key in [key for key in self.bars if key.startswith(prefix)]:
            discard(self.bars.pop(key))
            del self.texts[key]
        self._place()
