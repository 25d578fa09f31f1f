"""A form that answers for one case, in the table's own words."""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from nnsim.errors import NnsimError
from nnsim.evaluation import prediction
from nnsim.evaluation.reasons import Explanation, explanations
from nnsim.evaluation.summary import amount
from nnsim.gui.background import Kernels, Latest, Task, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.widgets import Choice, Field, boxed, column, label, row
from nnsim.gui.results.bars import Bars
from nnsim.gui.results.why import Why
from nnsim.project.assessment import LEVEL
from nnsim.tables.cells import value_of
from nnsim.tables.recipe import Coder, Recipe
from nnsim.tables.table import Column, Table, spelled_values

_MOST_FIELDS = 400
_ACROSS = 3


class _Answer(NamedTuple):
    columns: list[list[Column]]  # for each target
    doubted: list[str]  # the columns whose values are unlike any that was trained on
    explanation: Explanation  # for the first target


def _typed(coder: Coder, text: str) -> Column:
    """What was typed for a quantity or a date. Another unit than the model's is refused."""
    value = value_of(coder.name, text, coder.kind)
    if coder.unit and text.strip():
        coder.read(Column.of_text(coder.name, [text]))
    return Column(coder.name, coder.kind, np.array([value]))


class Asking(QWidget):
    def __init__(self, document: Document, tasks: Tasks, kernels: Kernels) -> None:
        super().__init__()
        self._document, self._kernels, self._asking = document, kernels, Latest(tasks, "Answering")
        self._recipe: Recipe | None = None
        self._fields: dict[str, Choice | Field] = {}
        self._form = QScrollArea(widgetResizable=True)
        self.answer, self.decision = label(style="figure", wrap=True), label(wrap=True)
        self.chances = Bars("Probabilities", fills=False)
        self.why = Why()
        result = column(label("Answer", "heading"), self.answer, self.decision, self.chances, self.why, spacing=10)
        result.setStretch(4, 1)
        side = boxed(result)
        side.setFixedWidth(440)
        hint = label("Describe a case. What you leave open counts as a gap.", "help")
        self.setLayout(row(column(hint, self._form), side, margin=10, spacing=22))

    def follow(self) -> None:
        recipe = self._document.project.recipe
        if recipe and recipe is not self._recipe:
            self._recipe, grid = recipe, QGridLayout()
            grid.setSpacing(10)
            self._fields = {coder.name: self._field(coder) for coder in recipe.inputs[:_MOST_FIELDS]}
            for number, (name, field) in enumerate(self._fields.items()):
                field.setAccessibleName(name)
                unit = recipe.inputs[number].unit
                grid.addLayout(
                    column(label(f"{name[:26]} in {unit}" if unit else name[:34], "muted"), field, spacing=2),
                    *divmod(number, _ACROSS),
                )
            for number in range(_ACROSS):
                grid.setColumnStretch(number, 1)
            self._form.setWidget(boxed(column(grid, None, margin=2), "sheet"))
        self._ask()

    def _field(self, coder: Coder) -> Choice | Field:
        if coder.is_scaled:
            field = Field(lambda _: self._ask())
            field.setPlaceholderText(" to ".join(spelled_values(np.array([coder.low, coder.high]), coder.kind)))
            return field
        choice = Choice([("–", ""), *((value, value) for value in coder.values)])
        choice.activated.connect(self._ask)
        return choice

    def _ask(self) -> None:
        project, recipe = self._document.project, self._recipe
        if recipe is None or recipe is not project.recipe:
            return
        texts = {
            name: field.value if isinstance(field, Choice) else field.text() for name, field in self._fields.items()
        }

        coders = {each.name: each for each in recipe.inputs}

        def answered(task: Task) -> _Answer | str:
            self._kernels.wait(task)
            try:
                case = [
                    _typed(c, texts.get(c.name, "")) if c.is_scaled else Column.of_text(c.name, [texts.get(c.name, "")])
                    for c in recipe.inputs
                ]
                given = [each for each in case if not each.gaps[0]]
                doubted = [each.name for each in given if coders[each.name].is_outside(each)[0]]
                (why,) = explanations(prediction.Predictor.of(project), Table(tuple(case)))
                return _Answer(prediction.answers_for(project, Table(tuple(case))), doubted, why)
            except NnsimError as error:
                return str(error)

        self._asking.start(answered, lambda result: self._show(recipe, result))

    def _show(self, recipe: Recipe, result: _Answer | str) -> None:
        self.why.show_explanation(None if isinstance(result, str) else result.explanation)
        if isinstance(result, str):
            self.answer.clear()
            self.decision.setText(result)
            self.chances.show_shares({})
            return
        answers, chances, notes = [], dict[str, float](), []
        for target, (answer, *others) in zip(recipe.targets, result.columns, strict=True):
            is_quantity = not target.values and answer.kind == "number"
            text = f"{amount(answer.values[0])} {target.unit}".strip() if is_quantity else answer.cells()[0]
            answers.append(f"{target.name}: {text}")
            own = {name: float(each.values[0]) for name, each in zip(target.values, others, strict=False)}
            for name in sorted(own, key=lambda name: -own[name]):
                chances[f"{target.name}: {name}" if recipe.more_targets else name] = own[name]
            if others and not target.values:
                low, high = (amount(each.values[0]) if is_quantity else each.cells()[0] for each in others)
                notes.append(f"With a chance of {LEVEL:.0%}, {target.name} lies from {low} to {high}.")
            elif money := others[len(own) :]:
                notes.append(f"Decision: {money[0].cells()[0]}. Expected gain: {amount(money[1].values[0])}.")
        if result.doubted:
            notes.append(f"Outside what the model knows: {', '.join(result.doubted)}.")
        self.answer.setText("\n".join(answers))
        self.chances.show_shares(chances)
        self.chances.setFixedHeight(26 * min(len(chances), 6))
        self.decision.setText(" ".join(notes))
