"""Turns the current project into an exercise to hand out."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from nnsim.core.parameters import Declared, parameter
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
        100.0, "Least accuracy in %", "On the test set, or else the training set. 0 for none.", 0, 100
    )
    sse: float = parameter(0.0, "Greatest SSE", "On the same set. 0 for none.", 0, 1e12)
    same_size: bool = parameter(False, "Same size", "As many units and links as this network.")

    @property
    def keeps_network(self) -> bool:
        return self.start == _UNTRAINED

    def goals(self, project: Project) -> tuple[Goal, ...]:
        use, network = "test" if project.patterns("test") else "training", project.network
        wanted = {
            Goal(
                f"Build {network.n_units:,} units and {network.n_links:,} links.",
                units=network.n_units,
                links=network.n_links,
            ): self.same_size,
            Goal(f"Get {self.accuracy:g}% of the {use} set right.", use, accuracy=self.accuracy): self.accuracy > 0,
            Goal(f"Bring the SSE on the {use} set to {self.sse:g}.", use, sse=self.sse): self.sse > 0,
        }
        return tuple(goal for goal, is_wanted in wanted.items() if is_wanted)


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
        for name, field in {"Title": self._title, **self._texts}.items():
            field.setAccessibleName(name)
            fields.addRow(name, field)
        for text in self._texts.values():
            text.setTabChangesFocus(True)
            text.setFixedHeight(64)
        self._form.fields["start"].setFixedWidth(170)
        about = label(
            "The project as it stands becomes the worked solution. The open views open for the students too.",
            "muted",
            wrap=True,
        )
        self.setLayout(
            column(
                about,
                fields,
                self._form,
                row(None, button("Cancel", self.reject), button("Save…", self.accept, "primary")),
                margin=16,
                spacing=12,
            )
        )
        self.setFixedWidth(560)

    def accept(self) -> None:
        self.setFocus()  # a field that is being typed in reports its value
        if self._form.confirm():
            super().accept()
            task, hint, solution = (text.toPlainText().strip() for text in self._texts.values())
            demands = self._form.value
            self._action(
                Exercise(self._title.text().strip() or "Exercise", task, demands.goals(self._project), hint, solution),
                demands,
            )
