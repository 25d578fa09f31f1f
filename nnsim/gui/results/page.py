"""Chooses the rows to report on, and keeps the results true to the project while the page is on show."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from nnsim.autofit import modelling
from nnsim.errors import NnsimError, counted
from nnsim.evaluation import prediction, summary
from nnsim.evaluation.importance import importance
from nnsim.evaluation.scores import Scores
from nnsim.gui.background import Kernels, Latest, Task, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.widgets import Choice, boxed, button, column, label, row
from nnsim.gui.results.asking import Asking
from nnsim.gui.results.bars import Bars
from nnsim.gui.results.effects import Effects
from nnsim.gui.results.money import Money
from nnsim.gui.results.quality import Quality
from nnsim.gui.results.scored import Scored
from nnsim.gui.tables.actions import TableActions
from nnsim.gui.tables.grid import RowsView
from nnsim.project.project import Project
from nnsim.tables.table import Table

_OF_FIT, _OF_NETWORK = "Cross-validation of the automatic fit", "Cross-validation of this network and rule"


class _Source(NamedTuple):
    """Rows to report on: a set by its place, those that the fit held out if there is none, or a cross-validation."""

    place: int | None = None
    target: str | None = None
    folds_of: str = ""
    file: Scores | None = None  # of an SNNS result file, which needs no network


class _Results(NamedTuple):
    scores: Scores
    table: Table  # a row per answer
    project: Project  # that they are of; the document may have gone on

    @classmethod
    def of(cls, project: Project, scores: Scores) -> _Results:
        return cls(scores, prediction.answered_rows(project, scores, answers_first=True), project)


class ResultsPage(QWidget):
    pattern_shown = Signal()

    def __init__(self, document: Document, tasks: Tasks, kernels: Kernels, actions: TableActions) -> None:
        super().__init__()
        self._document, self._tasks, self._kernels, self._actions = document, tasks, kernels, actions
        self._judging, self._weighing = Latest(tasks, "Working out the results"), Latest(tasks, "Weighing the inputs")
        self._judged: tuple[object, ...] = ()
        self._weighed: tuple[object, ...] = ()
        self._offered: list[tuple[str, _Source]] = []
        self._shown = Project()
        self._files: list[Scores] = []
        self.results: _Results | None = None
        self.source = Choice()
        self.source.setAccessibleName("Rows reported on")
        self.source.setFixedWidth(270)
        self.source.activated.connect(self._follow)
        self.figures = [(label(style="muted"), label(style="figure"), label(style="help")) for _ in range(3)]
        for *_, interval in self.figures:
            interval.setToolTip("With 95% confidence, the figure for new rows like these lies in this range.")
        self.caveats, self.message = label(style="muted", wrap=True), label(style="muted", wrap=True)
        self.quality, self.money, self.asking = Quality(), Money(document), Asking(document, tasks, kernels)
        self.importance = Bars("Importance", fills=True)
        weights = column(
            label(
                "How much the error grows when an input is shuffled among the rows, as a share of all.",
                "help",
                wrap=True,
            ),
            self.importance,
            margin=10,
        )
        weights.setStretch(1, 1)
        self.effects, self.scored = Effects(tasks), Scored(tasks, actions)
        self.effects.setContentsMargins(0, 10, 16, 10)
        self.importance.chosen.connect(self.effects.choose)
        columns = row(weights, self.effects, spacing=20)
        columns.setStretch(0, 2)
        columns.setStretch(1, 3)
        self.tabs, self._weights = QTabWidget(), boxed(columns)
        for tab, title in (
            (self.quality, "Answers"),
            (self._weights, "Importance"),
            (self.money, "Money"),
            (self.asking, "Ask"),
            (self.scored, "Scored rows"),
        ):
            self.tabs.addTab(tab, title)
        self._show_scored_tab(False)
        actions.scored.connect(self._show_scored)
        self.tabs.currentChanged.connect(self._show_tab)
        self.quality.rows.activated.connect(self._show_pattern)
        self._score, self._export = button("Score a table…", actions.score_file), button("Export…", self.export)
        self._report = button("Report…", actions.save_report)
        top = row(
            self.source,
            *(column(row(title, value), interval, spacing=0) for title, value, interval in self.figures),
            None,
            row(self._score, self._report, self._export),
            margin=10,
            spacing=20,
        )
        top.setStretch(1 + len(self.figures), 1)
        self._stack = QStackedWidget()
        self._stack.addWidget(boxed(column(None, row(None, self.message, None), None)))
        self._stack.addWidget(self.tabs)
        self.caveats.setContentsMargins(12, 0, 12, 6)
        self.setLayout(whole := column(top, self.caveats, self._stack, spacing=0))
        whole.setStretch(2, 1)
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._timer = QTimer(self, singleShot=True, interval=250)  # training changes the project many times a second
        self._timer.timeout.connect(self._follow)
        document.changed.connect(self._schedule)
        document.replaced.connect(self._forget)

    @property
    def is_settled(self) -> bool:
        return not self._timer.isActive()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and getattr(self, "results", None):
            self._show_tab()

    def _show_scored_tab(self, is_shown: bool) -> None:
        self.tabs.setTabVisible(self.tabs.indexOf(self.scored), is_shown)

    def _show_scored(self, model: Project, given: Table, answered: Table) -> None:
        self.scored.show_table(model, given, answered)
        self._show_scored_tab(True)
        self.tabs.setCurrentWidget(self.scored)

    def show_file(self, scores: Scores) -> None:
        """The `scores` of a result file join the list, in the place of an earlier file of their name."""
        self._files = [*(each for each in self._files if each.name != scores.name), scores]
        self._offer_sources(self._document.project)
        self.source.setCurrentIndex(len(self._offered) - 1)
        self.tabs.setCurrentIndex(0)
        self._follow()

    def _forget(self) -> None:
        self._judged = ()
        self._judging.cancel()
        self._show("")
        self.tabs.setCurrentIndex(0)
        self._follow()

    def _schedule(self) -> None:
        if self._document.project.network is self._shown.network:
            self._follow()
        elif self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def _offer_sources(self, project: Project) -> None:
        sets = sorted(enumerate(project.sets), key=lambda pair: prediction.HONESTY.index(pair[1].use))
        targets = (
            [each.name for each in project.recipe.targets] if project.recipe and project.recipe.more_targets else []
        )
        sources = [
            (
                f"{each.name.removeprefix('the ').capitalize()}: {counted(len(each.actual), 'row')}",
                _Source(None, each.target),
            )
            for each in project.current_assessments
        ]
        for place, each in sets:
            name = each.patterns.name if each.use == "unused" else each.use.title()
            sources += [(f"{name}: {counted(len(each.patterns), 'row')}", _Source(place, t)) for t in targets or [""]]
        offered = [(f"{each.target} – {title}" if targets else title, each) for title, each in sources]
        is_done = any(each.fold_figures for each in project.current_assessments)
        if project.study and project.recipe and project.study.target == project.recipe.target.name and not is_done:
            offered.append((_OF_FIT, _Source(folds_of=_OF_FIT)))
        if project.patterns() and (project.runs or not project.recipe):
            offered.append((_OF_NETWORK, _Source(folds_of=_OF_NETWORK)))
        offered += [(f"{each.name}: {counted(len(each), 'row')}", _Source(file=each)) for each in self._files]
        if offered != self._offered:
            self._offered = offered
            self.source.set_items(offered)

    def _follow(self) -> None:
        project = self._document.project
        if not self.isVisible():
            return
        if project.network is not self._shown.network and self._offered and self.source.value.folds_of == _OF_NETWORK:
            self.source.setCurrentIndex(0)  # too long a job to start over unasked
        self._offer_sources(project)
        is_new_payoffs, self._shown = project.payoffs != self._shown.payoffs, project
        for each in (self._score, self._report):
            each.setVisible(project.recipe is not None)
        if self.scored.scoring and self.scored.scoring.model.network is not project.network:
            self._show_scored_tab(False)
        self.source.setVisible(bool(self._offered))
        if not self._offered or not (project.network.n_units or self.source.value.file):
            self._judged = ()
            self._judging.cancel()
            self._show(
                "Results need a network and patterns with targets. Open or draw them, or fit a table under Data."
            )
            return
        source = self.source.value
        basis = {
            _OF_FIT: (project.study,),
            _OF_NETWORK: (project.network, project.sets, project.rule, project.settings),
        }
        key = (
            self._offered[self.source.currentIndex()],
            *basis.get(source.folds_of, (project.network, project.sets, project.recipe, project.assessments)),
        )
        if not _are_same(key, self._judged):
            if source.folds_of:
                self._show("Cross-validating…")
            self._judged = key
            self._judging.start(partial(self._judge, project, source), self._show)
        elif is_new_payoffs and self.results:
            self._show(_Results.of(replace(self.results.project, payoffs=project.payoffs), self.results.scores))

    def _judge(self, project: Project, source: _Source, task: Task) -> _Results | str:
        if source.file:
            summary.facts(source.file)
            return _Results.of(Project(), source.file)
        self._kernels.wait(task)
        try:
            if source.folds_of == _OF_FIT:
                scores = modelling.cross_validate_fit(modelling.study_in(project), report=task.report)
            elif source.folds_of:
                scores = modelling.cross_validate_network(project, report=task.report)
            else:
                scores = prediction.assess(project, source.place, source.target or None)
            summary.facts(scores)  # worked out here, and kept
            return _Results.of(project, scores)
        except NnsimError as error:
            return str(error)

    def _show(self, results: _Results | str) -> None:
        self.results = None if isinstance(results, str) else results
        self._stack.setCurrentIndex(self.results is not None)
        self._export.setVisible(self.results is not None and not self.results.scores.is_pooled)
        figures = {} if isinstance(results, str) else summary.spelled_estimates(results.scores.estimates)
        shown = [(title, *texts) for title, texts in figures.items()] or [("", "", "")] * len(self.figures)
        for widgets, texts in zip(self.figures, shown, strict=True):
            for widget, text in zip(widgets, texts, strict=True):
                widget.setText(text)
        self.caveats.hide()
        if isinstance(results, str):
            self.message.setText(results)
            return
        is_file = self.source.value.file is not None
        study, recipe = (None, None) if is_file else (self._shown.study, self._shown.recipe)
        stale = (
            [f"This model is still for '{recipe.target.name}'."]
            if study and recipe and study.target != recipe.target.name
            else []
        )
        if study and recipe and not results.scores.of_table:
            stale.append("These are not the table's present rows. Fit again to use those.")
        self.caveats.setText("\n".join(stale + summary.caveats(results.scores)))
        self.caveats.setVisible(bool(self.caveats.text()))
        for tab, is_wanted in (
            (self._weights, not is_file),
            (self.money, results.scores.classes and not is_file),
            (self.asking, recipe),
        ):
            self.tabs.setTabVisible(self.tabs.indexOf(tab), bool(is_wanted))
        self._show_tab()

    def _show_tab(self) -> None:
        if (results := self.results) is None:
            return
        showing: dict[QWidget, Callable[[], object]] = {
            self.quality: lambda: self.quality.show_scores(results.scores, results.table),
            self.money: lambda: self.money.show_scores(results.scores),
            self.asking: self.asking.follow,
            self.scored: lambda: None,
        }
        showing.get(self.tabs.currentWidget(), self._weigh)()

    def _weigh(self) -> None:
        project, source = self._shown, self.source.value
        if self.results:
            self.effects.follow(self.results.project, self.results.scores)
        if self.results and (kept := self.results.scores.assessment):
            self._weighed = ()
            self._weighing.cancel()
            self.importance.show_shares(kept.importance)
            return
        patterns = None if source.place is None else project.sets[source.place].patterns
        if not _are_same(key := (project.network, patterns), self._weighed) and not self._weighing.is_running:
            self._weighed = key
            self._weighing.start(lambda task: importance(project, patterns, task.report), self._show_importance)

    def _show_importance(self, shares: dict[str, float]) -> None:
        self.importance.show_shares(shares)
        self._show_tab()

    def _show_pattern(self, index: QModelIndex) -> None:
        """Takes the row to the canvas."""
        place, row = self.source.value.place, int(self.quality.rows.cells.rows[index.row()])
        if place is None and self.results and self.results.scores.of_table:
            for number, each in enumerate(self._document.project.sets):
                found = (
                    np.flatnonzero(each.rows == self.results.scores.rows[row]) if each.rows is not None else np.empty(0)
                )
                if len(found):
                    place, row = number, int(found[0])
                    break
        if place is not None:
            self._document.show_pattern(row, place)
            self.pattern_shown.emit()

    def export(self) -> None:
        if self.results:
            table = prediction.answered_rows(
                replace(self.results.project, payoffs=self._shown.payoffs), self.results.scores
            )
            self._actions.export("Export the scored rows", replace(table, name=f"{self._shown.network.name}_scored"))

    @property
    def _rows(self) -> RowsView:
        return self.scored.rows if self.scored.isVisible() else self.quality.rows

    def copy(self) -> None:
        self._rows.copy(self._tasks)

    def select_all(self) -> None:
        self._rows.select_all()


def _are_same(first: tuple[object, ...], second: tuple[object, ...]) -> bool:
    return len(first) == len(second) and all(a is b for a, b in zip(first, second, strict=True))
