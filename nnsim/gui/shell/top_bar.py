"""The training buttons and the pace, then epoch, error and accuracy."""

import math

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QToolBar

from nnsim.engine.history import ACCURACY, SSE
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import Choice, boxed, label, row, tool_button, tooltip
from nnsim.gui.training.controller import Controller, percent
from nnsim.gui.training.probe import Probe
from nnsim.gui.training.worker import Pace
from nnsim.project.project import PatternSet

_BUTTONS = {"train": "train", "step": "step", "reset": "reset", "new-weights": "dice"}  # icons by command


def _name_of(measured: PatternSet) -> str:
    name = measured.patterns.name
    if measured.use == "unused" or not name:
        return f"on {name or f'the {measured.use} set'}"
    return f"on {name}" if measured.use in name else f"on {name} ({measured.use})"


class TopBar(QToolBar):
    def __init__(self, document: Document, controller: Controller, probe: Probe, actions: dict[str, QAction]) -> None:
        super().__init__("Training", movable=False)
        self.setObjectName("top")
        self._document, self._controller, self._probe = document, controller, probe
        self.buttons = {
            each: tool_button(actions[each], Qt.ToolButtonStyle.ToolButtonTextBesideIcon) for each in _BUTTONS
        }
        self.buttons["train"].setObjectName("primary")
        self.pace = Choice((pace.value, pace) for pace in Pace)
        self.pace.setAccessibleName("Pace")
        self.pace.setFixedWidth(176)
        self.pace.on_choice(controller.set_pace)
        self.figures: dict[str, QLabel] = {}
        pacing = boxed(row(label("   Pace", "muted"), self.pace))
        self.extras = pacing, self.buttons["new-weights"], self.buttons["step"]  # a presentation does without
        layout = row(*self.buttons.values(), pacing, None)
        self.set_name = label(style="muted")
        self.set_name.setAccessibleName("Measured set")
        figures = row(spacing=14)
        for title, width in (("Epoch", 96), ("SSE", 92), ("Accuracy", 62)):
            self.figures[title] = label("–", "figure")
            self.figures[title].setAccessibleName(title)
            self.figures[title].setMinimumWidth(width)
            figures.addLayout(row(label(title, "muted"), self.figures[title]))
        figures.addWidget(self.set_name)
        figures.setContentsMargins(0, 0, 10, 0)
        self.readings = boxed(figures)
        layout.addWidget(self.readings)
        layout.setContentsMargins(6, 1, 0, 1)
        self.addWidget(content := boxed(layout))
        content.setMinimumWidth(600)  # or large letters would widen the window beyond the screen
        controller.state_changed.connect(self._show_state)
        probe.updated.connect(self._show_figures)
        self._show_state()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "figures"):
            self._show_state()
        super().changeEvent(event)

    def _show_state(self) -> None:
        for command, name in _BUTTONS.items():
            self.buttons[command].setIcon(theme.icon(name, theme.current().ink))
        text = "Pause" if self._controller.is_running else "Train"
        self.buttons["train"].setText(text)
        self.buttons["train"].setIcon(theme.icon(text.lower(), "white"))
        self.pace.show_value(self._controller.pace)

    def _show_figures(self) -> None:
        result, patterns = self._probe.reading.whole_set, self._probe.reading.patterns
        epochs, position = self._document.network.progress.epochs, self._controller.position
        within = f" + {position}" if position and self._controller.pace is Pace.PATTERN else ""
        self.figures["Epoch"].setText(f"{epochs:,}{within}")
        sse, accuracy = (result.sse, result.accuracy) if result else (math.nan, math.nan)
        how, under_way = (
            f"Of the weights as they are now, over all {len(patterns or ()):,} patterns",
            self._controller.under_way,
        )
        # Running a large set takes seconds, so meanwhile the training's own figures are fresher.
        if (
            self._probe.is_behind
            and self._controller.is_running
            and len(under_way)
            and patterns is self._document.project.patterns()
        ):
            sse, accuracy = under_way[-1, 1 + SSE], under_way[-1, 1 + ACCURACY]
            how = "Estimated from this epoch's patterns so far"
        self.figures["SSE"].setText("–" if math.isnan(sse) else f"{sse:,.0f}" if 1000 <= sse < 1e7 else f"{sse:.4g}")
        self.figures["Accuracy"].setText("–" if math.isnan(accuracy) else percent(accuracy))
        measured = next((each for each in self._document.project.sets if each.patterns is patterns), None)
        name, widest = "" if measured is None else _name_of(measured), int(200 * theme.current().weight)
        self.set_name.setText(self.set_name.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, widest))
        for each in (self.figures["SSE"], self.figures["Accuracy"], self.set_name):
            each.setToolTip(tooltip(f"{how}, {name}"))
