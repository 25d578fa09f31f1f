"""Sets an experiment up, and shows its results as they come in."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QTabWidget, QWidget

from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError, counted
from nnsim.experiments import plans
from nnsim.experiments.charts import charts
from nnsim.experiments.factors import declared_factors
from nnsim.experiments.outcome import Outcome
from nnsim.experiments.report import save_outcome
from nnsim.experiments.trials import replayed, with_trial
from nnsim.experiments.values import split_values, suggested_values
from nnsim.gui.background import Kernels, Latest, Task, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.chart import Chart
from nnsim.gui.parts.forms import Form
from nnsim.gui.parts.widgets import Choice, boxed, button, column, label, row
from nnsim.gui.shell.files import Files
from nnsim.gui.tables.grid import RowsView
from nnsim.project.experiment import Experiment, Trial
from nnsim.project.project import Project
from nnsim.rules import Rule
from nnsim.tables.table import Table
from nnsim.views.figure import Figure

_SWEEP, _RESTARTS, _COURSE, _SIZE, _COUNT, _CAPACITY, _GENETIC = _KINDS = (
    "Compare and sweep",
    "Restarts",
    "The course's four font settings",
    "Generalisation by network size",
    "Generalisation by patterns",
    "Memory capacity",
    "Genetic search",
)
_MOST_FACTORS = 4


class Repeats(Declared):
    seeds: int = parameter(5, "Seeds", "Trials of each setting, from new weights.", 1, plans.MOST_TRIALS)


class _Shown(NamedTuple):
    """Worked out off the window's thread."""

    outcome: Outcome
    figures: list[Figure]
    tables: tuple[Table, Table]
    opens: tuple[list[Trial], list[Trial]]  # for each row of each table
    verdict: str

    @classmethod
    def of(cls, outcome: Outcome) -> _Shown:
        bests = outcome.front if outcome.population else [min(group, key=outcome.error_of) for group in outcome.groups]
        with np.errstate(all="ignore"):
            return cls(
                outcome, charts(outcome), (outcome.summary, outcome.table), (bests, outcome.trials), outcome.verdict
            )


def _summary(experiment: Experiment) -> str:
    factors = ["genetic search"] if experiment.population else list(experiment.trials[0].variant)
    return f"{', '.join(factors) or 'restarts'} ({counted(len(experiment.trials), 'trial')})"


class ExperimentsPage(QWidget):
    trial_opened = Signal()
    _progressed = Signal(object, object)

    def __init__(self, document: Document, tasks: Tasks, kernels: Kernels, files: Files) -> None:
        super().__init__()
        self._document, self._kernels, self._files = document, kernels, files
        self._running, self._opening = Latest(tasks, "Running trials"), Latest(tasks, "Opening the trial")
        self.shown: _Shown | None = None
        self._rule: type[Rule] | None = None
        self._listed: tuple[Experiment, ...] = ()
        self._summing_up = Latest(tasks, "Summing up the trials")
        self._tasks = tasks
        self.charts = [(Chart("Chart of the trials"), label(style="help", wrap=True)) for _ in range(2)]
        self.grids, self.tabs = (RowsView("Settings compared"), RowsView("Trials")), QTabWidget()
        for grid, title in zip(self.grids, ("Summary", "Every trial"), strict=True):
            self.tabs.addTab(grid, title)
            grid.activated.connect(self._open)
        self.tabs.setCornerWidget(label("Double-click a row to open its best network.", "help"))
        self.verdict, self._export = label(style="heading", wrap=True), button("Export…", self.export)
        self.earlier, self._delete = Choice(), button("Delete", self._delete_shown)
        self.earlier.setAccessibleName("Experiment shown")
        self.earlier.setFixedWidth(190)
        self.earlier.activated.connect(self._show_chosen)
        heading = row(self.verdict, self.earlier, self._delete, self._export)
        heading.setStretch(0, 1)
        self._frames = [boxed(column(*pair)) for pair in self.charts]
        results = column(heading, row(*self._frames), self.tabs, margin=10)
        results.setStretch(1, 3)
        results.setStretch(2, 2)
        self.setLayout(row(self._set_up(), boxed(results, "sheet"), spacing=0))
        self._progressed.connect(self._take, Qt.ConnectionType.QueuedConnection)
        document.replaced.connect(self._clear)
        document.changed.connect(self._follow_rule)
        document.changed.connect(self._follow_experiments)
        self._clear()

    def _set_up(self) -> QWidget:
        self.kind = Choice((each, each) for each in _KINDS)
        self.kind.setAccessibleName("Experiment")
        self.kind.currentIndexChanged.connect(self._show_forms)
        self.factors = [(Choice(), QLineEdit()) for _ in range(_MOST_FACTORS)]
        for number, (choice, values) in enumerate(self.factors, 1):
            choice.setAccessibleName(f"Vary {number}")
            values.setAccessibleName(f"Values {number}")
            choice.on_choice(partial(self._vary, number - 1))
        self._varying = boxed(
            column(label("Vary", "heading"), *(column(*pair, spacing=2) for pair in self.factors), spacing=8)
        )
        self.repeats, self.evolution = Form(Repeats()), Form(plans.Evolution())
        self.cluster = QLineEdit(placeholderText="Dask cluster address, if any")
        self.cluster.setAccessibleName("Cluster")
        hint = label("All else is as in the panel on the right.", "help", wrap=True)
        side = boxed(
            column(
                self.kind,
                self._varying,
                self.repeats,
                self.evolution,
                self.cluster,
                button("Run", self.run, "primary"),
                hint,
                None,
                margin=10,
                spacing=8,
            )
        )
        side.setFixedWidth(250)
        self._show_forms()
        return side

    def _vary(self, place: int, name: str) -> None:
        choice, values = self.factors[place]
        choice.show_value(name)
        values.setText(name and suggested_values(name, self._document.project))
        values.setCursorPosition(0)
        values.setPlaceholderText(name and declared_factors(type(self._document.project.rule))[name].help)
        values.setVisible(bool(name))

    def _follow_rule(self) -> None:
        """Factors that are no rule's parameters stay."""
        kind, before = type(self._document.project.rule), self._rule
        if kind is before:
            return
        self._rule, declared = kind, declared_factors(kind)
        titles = [
            name if name == each.label.lower() else f"{name}: {each.label.lower()}" for name, each in declared.items()
        ]
        for place, (choice, _) in enumerate(self.factors):
            name = choice.value if before else ""
            choice.set_items([("–", ""), *zip(titles, declared, strict=True)])
            if before and name not in before.parameters():
                choice.show_value(name)
            else:
                self._vary(place, "" if place else next(iter(kind.parameters()), "epochs"))

    def _show_forms(self) -> None:
        self._varying.setVisible(self.kind.value == _SWEEP)
        self.repeats.setVisible(self.kind.value not in (_COURSE, _GENETIC))
        self.evolution.setVisible(self.kind.value == _GENETIC)

    def _plan(self, project: Project) -> tuple[Project, plans.Sweep | plans.Evolution]:
        kind, seeds = self.kind.value, self.repeats.value.seeds
        project = plans.with_validation(project) if kind in (_SIZE, _COUNT) else project
        factors = {
            choice.value: split_values(choice.value, values.text())
            for choice, values in self.factors
            if choice.value and kind == _SWEEP
        }
        makers: dict[str, Callable[[], plans.Sweep | plans.Evolution]] = {
            _SWEEP: lambda: plans.Sweep.over(project, factors, seeds),
            _RESTARTS: lambda: plans.Sweep(seeds=seeds),
            _COURSE: lambda: plans.Sweep(plans.COURSE_SETTINGS, 1),
            _SIZE: lambda: plans.Sweep.over(project, {"hidden": plans.rising(1, 64, 7)}, seeds),
            _COUNT: lambda: plans.Sweep.over(
                project, {"patterns": plans.rising(2, len(project.patterns() or ()), 8)}, seeds
            ),
            _CAPACITY: lambda: plans.capacity_sweep(project, seeds),
            _GENETIC: lambda: self.evolution.value,
        }
        return project, makers[kind]()

    def compare_course_settings(self) -> None:
        self.kind.show_value(_COURSE)
        self.run()

    def run(self) -> None:
        self.setFocus()  # a field that is being typed in reports its value
        self._document.about_to_edit.emit()
        try:
            project, plan = self._plan(self._document.project)
        except NnsimError as error:
            self._document.refused.emit(str(error))
            return
        cluster, due = self.cluster.text().strip(), 0.0

        def conducted(task: Task) -> _Shown:
            def show(outcome: Outcome) -> None:
                nonlocal due
                task.report(len(outcome.trials) / outcome.size)
                if (now := time.perf_counter()) >= due:
                    self._progressed.emit(task, _Shown.of(replace(outcome, trials=list(outcome.trials))))
                    due = now + max(0.2, 10 * (time.perf_counter() - now))

            self._kernels.wait(task)
            return _Shown.of(plans.conduct(project, plan, 0, cluster, show, lambda: task.report(task.share or 0)))

        started = self._running.start(conducted, lambda shown: self._take(started, shown))

    def _take(self, task: Task, shown: _Shown) -> None:
        """The trials go into the project as they come, so that they are saved, recovered and undone with it."""
        if not task.cancelled:
            self.shown = shown
            self._document.commit("Experiment", self._document.project.with_experiment(shown.outcome), task)

    @property
    def outcome(self) -> Outcome | None:
        return self.shown.outcome if self.shown else None

    def _follow_experiments(self) -> None:
        experiments = self._document.project.experiments
        if experiments is self._listed:
            return
        self._listed = experiments
        self.earlier.set_items((f"{k}: {_summary(each)}", each) for k, each in enumerate(experiments, 1))
        self.earlier.setCurrentIndex(len(experiments) - 1)
        self.earlier.setVisible(len(experiments) > 1)
        self._show_chosen()

    def _show_chosen(self) -> None:
        self._summing_up.cancel()
        if not self._listed:
            self._show_nothing()
        elif self.shown and self.shown.outcome is self.earlier.value:
            self._show(self.shown)
        else:
            outcome = Outcome.of(self.earlier.value)
            self._summing_up.start(lambda _: _Shown.of(outcome), self._show, can_cancel=False)

    def _delete_shown(self) -> None:
        self._running.cancel()
        others = tuple(each for each in self._listed if each is not self.earlier.value)
        self._document.commit("Delete experiment", replace(self._document.project, experiments=others))

    def _clear(self) -> None:
        self._running.cancel()
        self._opening.cancel()
        project = self._document.project
        actions = [step.action for step in project.exercise.steps] if project.exercise else []
        self.kind.show_value(_CAPACITY if "capacity" in actions else _SIZE if "evolve" in actions else _SWEEP)
        self.repeats.show_value(Repeats())
        self.evolution.show_value(plans.Evolution())
        self.cluster.clear()  # or the next project's data would be sent there too
        self._rule = None
        self._follow_rule()
        self._show_nothing()
        self._show_chosen()

    def _show_nothing(self) -> None:
        self.shown = None
        self.verdict.setText("Choose what to compare for the network on the canvas, and press Run.")
        self.earlier.setVisible(len(self._listed) > 1)
        for widget in (self._delete, self._export, *self._frames):
            widget.hide()
        for grid in self.grids:
            grid.show_rows(Table(()))

    def _show(self, shown: _Shown) -> None:
        self.shown = shown
        self.verdict.setText(shown.verdict)
        self._export.show()
        self._delete.show()
        for number, (frame, (chart, caption)) in enumerate(zip(self._frames, self.charts, strict=True)):
            chart.figure = shown.figures[number] if number < len(shown.figures) else None
            caption.setText(chart.figure.caption if chart.figure else "")
            frame.setVisible(chart.figure is not None)
            chart.update()
        for grid, table in zip(self.grids, shown.tables, strict=True):
            grid.show_rows(table)

    def _open(self, index: QModelIndex) -> None:
        def opened(trial: Project) -> None:
            self._document.edit("Open trial", lambda project: with_trial(project, trial))
            sets = self._document.project.sets
            self._document.show_pattern(0, next(k for k, each in enumerate(sets) if each.use == "training"))
            self.trial_opened.emit()

        if shown := self.shown:
            tab = self.tabs.currentIndex()
            trial = shown.opens[tab][self.grids[tab].cells.rows[index.row()]]
            self._opening.start(lambda task: replayed(shown.outcome.project, trial, lambda: task.report(0)), opened)

    def export(self) -> None:
        if shown := self.shown:
            self._files.export(
                "Export the experiment",
                (".html", ".csv", ".xlsx"),
                "experiment",
                lambda path, _: save_outcome(shown.outcome, path),
            )

    def copy(self) -> None:
        self.grids[self.tabs.currentIndex()].copy(self._tasks)

    def select_all(self) -> None:
        self.grids[self.tabs.currentIndex()].select_all()
