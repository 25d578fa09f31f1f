"""The training buttons and the pace, then epoch, error and accuracy."""

import math

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLabel, QToolBar, QToolButton

from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import Choice, boxed, label, row
from nnsim.gui.training.controller import Controller
from nnsim.gui.training.probe import Probe
from nnsim.gui.training.worker import Pace

_BUTTONS = {"Train or pause": "train", "Step": "step", "Reset": "reset", "New weights": "dice"}


def tool_button(action: QAction, style: Qt.ToolButtonStyle) -> QToolButton:
    """Keeps its own text and icon, which a default action would overwrite."""
    result = QToolButton(toolButtonStyle=style)
    result.setText(action.text())
    result.setIconSize(QSize(18, 18))
    result.setToolTip(f"{action.text()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.setEnabled(action.isEnabled())
    result.clicked.connect(action.trigger)
    action.enabledChanged.connect(result.setEnabled)
    return result


class TopBar(QToolBar):
    def __init__(self, document: Document, controller: Controller, probe: Probe, actions: dict[str, QAction]) -> None:
        super().__init__("Training", movable=False)
        self.setObjectName("top")
        self._document, self._controller, self._probe = document, controller, probe
        self.buttons = {
            title: tool_button(actions[title], Qt.ToolButtonStyle.ToolButtonTextBesideIcon) for title in _BUTTONS
        }
        self.buttons["Train or pause"].setObjectName("primary")
        self.pace = Choice((pace.value, pace) for pace in Pace)
        self.pace.setAccessibleName("Pace")
        self.pace.setFixedWidth(176)
        self.pace.on_choice(controller.set_pace)
        self.figures: dict[str, QLabel] = {}
        pacing = boxed(row(label("   Pace", "muted"), self.pace))
        self.extras = pacing, self.buttons["New weights"], self.buttons["Step"]  # a presentation does without
        layout = row(*self.buttons.values(), pacing, None)
        figures = row(spacing=14)
        for title, width in (("Epoch", 110), ("SSE", 112), ("Accuracy", 70)):
            self.figures[title] = label("–", "figure")
            self.figures[title].setAccessibleName(title)
            self.figures[title].setMinimumWidth(width)
            figures.addLayout(row(label(title, "muted"), self.figures[title]))
        self.readings = boxed(figures)
        layout.addWidget(self.readings)
        self.addWidget(boxed(layout))
        controller.state_changed.connect(self._show_state)
        probe.updated.connect(self._show_figures)
        self._show_state()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "figures"):
            self._show_state()
        super().changeEvent(event)

    def _show_state(self) -> None:
        for title, name in _BUTTONS.items():
            self.buttons[title].setIcon(theme.icon(name, theme.current().ink))
        text = "Pause" if self._controller.is_running else "Train"
        self.buttons["Train or pause"].setText(text)
        self.buttons["Train or pause"].setIcon(theme.icon(text.lower(), "white"))
        self.pace.show_value(self._controller.pace)

    def _show_figures(self) -> None:
        result, patterns = self._probe.reading.whole_set, self._probe.reading.patterns
        epochs, position = self._document.network.progress.epochs, self._controller.position
        within = f" + {position}" if position and self._controller.pace is Pace.PATTERN else ""
        self.figures["Epoch"].setText(f"{epochs:,}{within}")
        self.figures["SSE"].setText("–" if result is None or math.isnan(result.sse) else f"{result.sse:.4g}")
        self.figures["Accuracy"].setText(
            "–" if result is None or math.isnan(result.accuracy) else f"{math.floor(result.accuracy * 1000) / 10:g}%"
        )
        for title in ("SSE", "Accuracy"):
            self.figures[title].setToolTip(
                f"Of the weights as they are now, on all {len(patterns or ()):,} patterns on show"
            )
