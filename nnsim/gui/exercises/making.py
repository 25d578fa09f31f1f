"""Turns the current project into an exercise to hand out."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from nnsim.core.parameters import Declared, parameter
from nnsim.errors import counted
from nnsim.gui.parts.forms import Form
from nnsim.gui.parts.widgets import button, column, label, row
from nnsim.project.exercise import Exercise, Goal
from nnsim.project.project import Project

_UNTRAINED = "untrained network"


class Demands(Declared):
    start: str = parameter(
        _UNTRAINED, "Students start from", "The patterns are always there.", choices=(_UNTRAINED, "empty canvas")
    )
    accuracy: float = parameter(
        100.0, "Least accuracy in %", "On the test set, or else the training set.", 0, 100, zero="none"
    )
    sse: float = parameter(0.0, "Greatest SSE", "On the same set.", 0, 1e12, zero="none")
    most_units: int = parameter(0, "Most hidden units", "A limit for every goal.", 0, 10**9, zero="any")
    most_links: int = parameter(0, "Most links", "Likewise.", 0, 10**9, zero="any")
    same_size: bool = parameter(False, "Same size", "As many units and links as this network.")
    accuracy_points: float = parameter(1.0, "Points for accuracy", "When it is marked.", 0, 10**6)
    sse_points: float = parameter(1.0, "Points for SSE", "Likewise.", 0, 10**6)
    size_points: float = parameter(1.0, "Points for size", "Likewise.", 0, 10**6)

    @property
    def keeps_network(self) -> bool:
        return self.start == _UNTRAINED

    def goals(self, project: Project) -> tuple[Goal, ...]:
        use, network, goals = "test" if project.patterns("test") else "training", project.network, []
        limits = [counted(n, noun) for n, noun in ((self.most_units, "hidden unit"), (self.most_links, "link")) if n]
        within = f", with at most {' and '.join(limits)}" if limits else ""
        limited = partial(Goal, set=use, most_units=self.most_units, most_links=self.most_links)
        if self.same_size:
            text = f"Build {network.n_units:,} units and {network.n_links:,} links."
            goals.append(Goal(text, units=network.n_units, links=network.n_links, points=self.size_points))
        if self.accuracy:
            text = f"Get {self.accuracy:g}% of the {use} set right{within}."
            goals.append(limited(text, accuracy=self.accuracy, points=self.accuracy_points))
        if self.sse:
            text = f"Bring the SSE on the {use} set to {self.sse:g}{within}."
            goals.append(limited(text, sse=self.sse, points=self.sse_points))
        return tuple(goals)


class ExerciseDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        project: Project,
        old: Exercise,
        demands: Demands,
        action: Callable[[Exercise, Demands], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Make an exercise")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._project, self._action = project, action
        self._title, self._form, fields = QLineEdit(old.title), Form(demands), QFormLayout()
        self._texts = {name: QPlainTextEdit(getattr(old, name.lower())) for name in ("Task", "Hint", "Solution")}
        self._texts["Questions"] = QPlainTextEdit("\n".join(old.questions))
        self._texts["Questions"].setPlaceholderText("One to a line. Students answer them in words when they hand in.")
        for name, field in {"Title": self._title, **self._texts}.items():
            field.setAccessibleName(name)
            fields.addRow(name, field)
        for text in self._texts.values():
            text.setTabChangesFocus(True)
            text.setMinimumHeight(52)
        self._form.fields["start"].setFixedWidth(170)
        self._form.setFixedWidth(350)
        about = label(
            "The project as it stands becomes the worked solution. The open views open for the students too. "
            "Keep the file, and give them its handout.",
            "muted",
            wrap=True,
        )
        self.setLayout(
            column(
                about,
                row(fields, self._form, spacing=24),
                row(None, button("Cancel", self.reject), button("Save…", self.accept, "primary")),
                margin=16,
                spacing=12,
            )
        )
        self.setFixedWidth(860)
        self.resize(860, 480)

    def accept(self) -> None:
        self.setFocus()  # a field that is being typed in reports its value
        if self._form.confirm():
            super().accept()
            task, hint, solution, questions = (text.toPlainText().strip() for text in self._texts.values())
            demands = self._form.value
            title, asked = (
                self._title.text().strip() or "Exercise",
                tuple(filter(None, map(str.strip, questions.splitlines()))),
            )
            self._action(Exercise(title, task, demands.goals(self._project), hint, solution, questions=asked), demands)
