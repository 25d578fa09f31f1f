"""The payoff matrix, the income that follows from it, and income against the threshold."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QSlider, QWidget

from nnsim.errors import NnsimError, counted
from nnsim.evaluation.scores import Scores
from nnsim.evaluation.summary import amount, lifts
from nnsim.gui.document import Document
from nnsim.gui.parts.chart import Chart
from nnsim.gui.parts.widgets import boxed, button, column, label, later, row
from nnsim.gui.tables.grid import Grid
from nnsim.project.project import Project
from nnsim.tables.cells import value_of
from nnsim.tables.payoffs import Payoffs
from nnsim.tables.table import distinct_names
from nnsim.views.figure import Dots, Figure, Line

_THRESHOLDS = np.linspace(0, 1, 1001)


class Money(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._scores: Scores | None = None
        self._payoffs: Payoffs | None = None
        self._cells, self.matrix = QStandardItemModel(), Grid("Payoffs")
        self.matrix.setModel(self._cells)
        self.matrix.setFixedHeight(170)
        self.matrix.verticalHeader().hide()
        self.matrix.verticalHeader().setDefaultSectionSize(28)
        self._cells.itemChanged.connect(lambda: later(self._take_cells))
        self.lift, self.incomes = label(style="figure", wrap=True), label(wrap=True)
        self.rule, self.reading, self._doubt = (
            label(wrap=True),
            label(style="muted", wrap=True),
            label(style="fault", wrap=True),
        )
        self.plot, self.slider = (
            Chart("Income against threshold"),
            QSlider(Qt.Orientation.Horizontal),
        )
        self.slider.setMaximum(len(_THRESHOLDS) - 1)
        self.slider.setSingleStep(5)
        self.slider.setAccessibleName("Threshold")
        self.slider.valueChanged.connect(self._show_threshold)
        self._remove = button("Remove action", self._remove_action)
        left = boxed(
            column(
                label("Payoffs", "heading"),
                label(
                    "What each action earns for a row of each class. The first is doing nothing. Costs are negative.",
                    "help",
                    wrap=True,
                ),
                self.matrix,
                row(button("Add action", self._add_action), self._remove, None),
                self.lift,
                self.incomes,
                self._doubt,
                None,
                spacing=8,
            )
        )
        left.setFixedWidth(430)
        right = column(label("Income against threshold", "heading"), self.rule, self.plot, self.slider, self.reading)
        right.setStretch(2, 1)
        self.setLayout(row(left, right, margin=10, spacing=22))

    def show_scores(self, scores: Scores) -> None:
        given = self._document.project.payoffs
        if given and given.covers(scores.classes):
            payoffs = given.ordered(scores.classes)
        else:
            gains = [1 if k == scores.focus else -1 for k in range(len(scores.classes))]
            payoffs = Payoffs.of(scores.classes, {"do nothing": [0] * len(gains), "act": gains})
        is_new, self._scores, self._payoffs = payoffs != self._payoffs, scores, payoffs
        money, focus, threshold = scores.money(payoffs), payoffs.focus, payoffs.threshold(payoffs.focus)
        self.lift.setText(f"Lift over the best single action: {amount(money.over_best_action.value)}")
        lines = {
            "Best decision for each row": money.income,
            **{f"Always '{action}'": income for action, income in money.always.items()},
            "With perfect knowledge": money.perfect,
        }
        texts = lifts(money, payoffs) | {title: amount(value) for title, value in lines.items()}
        decisions = ", ".join(f"{count:,} × {action}" for action, count in money.decisions.items())
        self.incomes.setText(
            "\n".join([*(f"{title}: {text}" for title, text in texts.items()), f"Decisions: {decisions}"])
        )
        self._doubt.setText(
            ""
            if scores.is_calibrated
            else "The probabilities are not calibrated. That takes a validation set of 20 rows or more."
        )
        action, name = payoffs.actions[payoffs.best_action(focus)], payoffs.classes[focus]
        self.rule.setText(
            f"'{action}' pays above a probability of {threshold:.3f} for '{name}'. That follows from the payoffs alone."
            if threshold is not None
            else f"Each row gets the action with the highest expected payoff. The curve is for '{action}' alone."
        )
        self._thresholds = _THRESHOLDS.copy()
        if threshold is not None:
            self._thresholds[round(threshold * self.slider.maximum())] = threshold
        self._incomes = payoffs.income_by_threshold(scores.answers, scores.actual, focus, self._thresholds)
        marks = [
            Line(_THRESHOLDS[[0, -1]], np.full(2, money.nothing), "muted", 1, True),
            Line(_THRESHOLDS, self._incomes),
        ]
        if threshold is not None:
            marks.append(
                Line(np.full(2, threshold), np.array([self._incomes.min(), self._incomes.max()]), "gold", 1, True)
            )
        figure = Figure.of(*marks, titles=(f"Threshold on the probability of '{name[:30]}'", "Income"))
        self._figure = replace(figure, across=(-0.01, 1.01))
        if is_new:
            self._show_cells(payoffs)
            best = int(self._incomes.argmax()) if threshold is None else round(threshold * self.slider.maximum())
            self.slider.setValue(best)
        self._show_threshold()

    def _show_threshold(self) -> None:
        if self._scores is not None and self._payoffs:
            threshold, income = self._thresholds[self.slider.value()], self._incomes[self.slider.value()]
            dot = Dots(np.array([threshold]), np.array([income]), "gold", 12)
            self.plot.show_figure(replace(self._figure, marks=[*self._figure.marks, dot]))
            picked = counted(int((self._scores.answers[:, self._payoffs.focus] > threshold).sum()), "row")
            self.reading.setText(
                f"Above {threshold:.3f}: {picked}, income {amount(income)}, lift {amount(income - self._incomes[-1])}. "
                "The slider changes no decision: a threshold picked on these rows would look better than it is."
            )

    def _show_cells(self, payoffs: Payoffs) -> None:
        current = self.matrix.currentIndex().row(), self.matrix.currentIndex().column()
        self._cells.clear()
        self._cells.setHorizontalHeaderLabels(["Action", *payoffs.classes])
        for action, values in zip(payoffs.actions, payoffs.values, strict=True):
            items = [QStandardItem(f"{value:.10g}") for value in values]
            for item in items:
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            self._cells.appendRow([QStandardItem(action), *items])
        self.matrix.setCurrentIndex(self._cells.index(*current))
        self._remove.setEnabled(len(payoffs.actions) > 2)

    def _set(self, payoffs: Payoffs, actions: list[str], values: list[tuple[float, ...]]) -> Project:
        changed = Payoffs(payoffs.classes, tuple(distinct_names(actions)), tuple(values))
        return replace(self._document.project, payoffs=changed)

    def _take_cells(self) -> None:
        if payoffs := self._payoffs:
            texts = [
                [self._cells.item(r, c).text() for c in range(self._cells.columnCount())]
                for r in range(self._cells.rowCount())
            ]
            try:
                values = [tuple(value_of("Payoffs", text, "number") for text in each[1:]) for each in texts]
                values = [tuple(0 if math.isnan(value) else value for value in each) for each in values]
                self._document.commit("Change payoffs", self._set(payoffs, [each[0] for each in texts], values))
            except NnsimError as error:
                self._document.refused.emit(str(error))
                self._show_cells(payoffs)

    def _add_action(self) -> None:
        if payoffs := self._payoffs:
            self._document.commit(
                "Add action", self._set(payoffs, [*payoffs.actions, "new action"], [*payoffs.values, payoffs.values[0]])
            )

    def _remove_action(self) -> None:
        if payoffs := self._payoffs:
            actions, values, place = list(payoffs.actions), list(payoffs.values), self.matrix.currentIndex().row()
            del actions[place], values[place]
            self._document.commit("Remove action", self._set(payoffs, actions, values))
