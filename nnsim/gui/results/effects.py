"""The effect curve of one column of a model."""

from PySide6.QtWidgets import QWidget

from nnsim.errors import NnsimError
from nnsim.evaluation.effects import effects
from nnsim.evaluation.scores import Scores
from nnsim.gui.background import Latest, Task, Tasks
from nnsim.gui.parts.chart import Chart
from nnsim.gui.parts.widgets import Choice, column, label, row
from nnsim.project.assessment import Effect
from nnsim.project.project import Project
from nnsim.tables.recipe import Recipe
from nnsim.views.effects import effect_figure

_HELP = "The mean answer if all rows had this value. The grey bars show how common the values are."


class Effects(QWidget):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._working = Latest(tasks, "Working out the effects")
        self._shown: tuple[Recipe, Scores] | None = None
        self._found: dict[str, Effect] = {}
        self.column, self.focus, self.chart, self._help = (
            Choice(),
            Choice(),
            Chart("Effect"),
            label(style="help", wrap=True),
        )
        for choice, name in ((self.column, "Effect of"), (self.focus, "Effect on")):
            choice.setAccessibleName(name)
            choice.setFixedWidth(200)
            choice.activated.connect(self._draw)
        layout = column(row(label("Effect of", "heading"), self.column, self.focus, None), self.chart, self._help)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def follow(self, project: Project, scores: Scores) -> None:
        self.setVisible(project.recipe is not None)
        if project.recipe is None or (self._shown and self._shown[1] is scores):
            return
        self._shown = project.recipe, scores

        def work(task: Task) -> dict[str, Effect] | str:
            try:
                return effects(project, scores.target or None, task.report)
            except NnsimError as error:
                return str(error)

        self._show("")
        self._working.start(work, self._show)

    def choose(self, name: str) -> None:
        if name in self._found:
            self.column.setCurrentIndex(list(self._found).index(name))
            self._draw()

    def _show(self, result: dict[str, Effect] | str) -> None:
        assert self._shown
        self._found, scores = {} if isinstance(result, str) else result, self._shown[1]
        self._help.setText(result if isinstance(result, str) else _HELP)
        self.column.set_items((name, name) for name in self._found)
        self.focus.set_items((f"on '{name}'", k) for k, name in enumerate(scores.classes))
        self.focus.setCurrentIndex(scores.focus if scores.classes else -1)
        self.focus.setVisible(bool(scores.classes))
        self._draw()

    def _draw(self) -> None:
        if not (self._shown and self._found):
            self.chart.show_figure(None)
            return
        (recipe, scores), name = self._shown, self.column.value
        coder = next(each for each in recipe.inputs if each.name == self._found[name].column)
        target = next((each for each in recipe.targets if each.name == scores.target), recipe.target)
        self.chart.show_figure(
            effect_figure(self._found[name], coder, target, self.focus.currentIndex(), list(self._found.values()))
        )
