"""Train, pause, step, reset and new weights: the window's side of training."""

import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.engine.history import ACCURACY, N_COLUMNS, SSE, VALIDATION_SSE, Stop
from nnsim.errors import NnsimError
from nnsim.gui.background import Kernels
from nnsim.gui.document import Document
from nnsim.gui.parts.forms import FormDialog
from nnsim.gui.training.worker import Pace, Request, Snapshot, Worker
from nnsim.patterns.patterns import Patterns
from nnsim.project import timeline
from nnsim.project.project import Project
from nnsim.project.runs import Cause, Change, RunRecord, describe
from nnsim.training.fitting import advice_if_stuck, initialised_for
from nnsim.training.initialisers import SnnsStart

if TYPE_CHECKING:
    from nnsim.training.trainer import Trainer


_MOST_ESTIMATES = 400
_LOGGED_IN_A_RUN = 10  # as in JavaNNS
_LOG_SECONDS = 5


def _have_same_numbers(first: Patterns | None, second: Patterns | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.inputs is second.inputs and first.targets is second.targets


def percent(share: float) -> str:
    """An accuracy in words. 100% means all."""
    return "100%" if share == 1 else f"{min(round(100 * share, 1), 99.9):g}%"


def _logged_epoch(epoch: int, row: Array, run: RunRecord) -> str:
    parts = [f"SSE {row[SSE]:.5g}", f"MSE {row[SSE] / run.n_patterns:.4g}"]
    if not np.isnan(row[ACCURACY]):
        parts.append(f"{percent(row[ACCURACY])} right")
    if run.n_validation:
        parts.append(f"validation MSE {row[VALIDATION_SSE] / run.n_validation:.4g}")
    return f"Epoch {epoch:,}: {', '.join(parts)}"


class Controller(QObject):
    state_changed = Signal()
    said = Signal(str)
    refused = Signal(str)
    stuck = Signal(str)
    logged = Signal(str)

    def __init__(self, document: Document, kernels: Kernels, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._kernels = document, kernels
        self._pace = Pace.SPREAD
        self._worker: Worker | None = None
        self._trainer: Trainer | None = None  # a paused one
        self._shown: Snapshot | None = None
        self._wanted: bool | None = None  # one step, or a run, once the kernels are there
        self._made_for: Project | None = None
        self._epochs_before = 0  # of this run, by trainers that an edit has ended
        self._step_key = object()
        self._cause: Cause | None = None  # of the next change in the run's record, if a new trainer goes on with it
        self._estimates: list[list[float]] = []
        self._logged_at = 0.0
        self._timer = QTimer(self, interval=33)
        self._timer.timeout.connect(self._poll)
        document.about_to_edit.connect(self.pause)
        document.changed.connect(self._follow_document)
        kernels.progressed.connect(self._start_if_wanted)

    @property
    def is_running(self) -> bool:
        return self._worker is not None or self._wanted is not None

    @property
    def position(self) -> int:
        """Patterns presented in the epoch under way."""
        return self._shown.position if self._shown and self._shown.network is self._document.network else 0

    @property
    def is_under_way(self) -> bool:
        """Whether a run is going on or paused, rather than over."""
        return self.is_running or self._trainer is not None

    @property
    def under_way(self) -> Array:
        """For a long epoch, the estimates so far: rows of the epoch with its fraction, then the history's columns."""
        is_current = self._shown is not None and self._shown.network is self._document.network
        return np.array(self._estimates if is_current else []).reshape(-1, 1 + N_COLUMNS)

    @property
    def pace(self) -> Pace:
        return self._pace

    def set_pace(self, pace: Pace) -> None:
        self._pace = pace
        self._follow_document()
        self.state_changed.emit()

    def toggle(self) -> None:
        if self.is_running:
            self.pause()
        else:
            self._start(one_step=False)

    def step(self) -> None:
        self.pause()
        self._start(one_step=True)

    def pause(self) -> None:
        if not self.is_running:
            return
        worker, self._wanted = self._worker, None
        if worker:
            worker.pause()
            if worker.trainer is None:  # still planning a large network, so nothing is lost
                self._worker = None
            else:
                worker.join()
                self._poll()
        self.state_changed.emit()

    def rewind(self, run: int, epoch: float, merge_key: object = None) -> None:
        self._document.edit("Go back in time", lambda project: timeline.rewound(project, run, epoch), merge_key)

    def step_in_time(self, steps: int) -> None:
        """To an earlier or later state of the run that the network is from."""
        project = self._document.project
        run, place = timeline.place_of(project) or (len(project.runs) - 1, len(project.runs[-1].states))
        if states := project.runs[run].states:
            self.rewind(run, states[min(max(place + steps, 0), len(states) - 1)].progress.epochs, "step in time")

    def reset(self) -> None:
        self._document.edit("Reset", lambda p: replace(p, network=p.origin, origin=None) if p.origin else p)

    def new_weights(self) -> None:
        def initialised(project: Project) -> Project:
            settings = replace(project.settings, seed=(project.settings.seed + 1) % 2**53)
            return replace(
                project,
                network=initialised_for(project.network, project.rule, project.patterns(), settings.seed),
                settings=settings,
                origin=None,
            )

        self._document.edit("New weights", initialised)

    def ask_for_snns_start(self, parent: QWidget) -> None:
        def initialised(start: SnnsStart, project: Project) -> Project:
            return replace(project, network=start.apply(project.network, project.patterns()), origin=None)

        FormDialog(
            parent, SnnsStart(), lambda start: self._document.edit("New weights", partial(initialised, start))
        ).open()

    def _start_if_wanted(self) -> None:
        if self._wanted is not None and self._kernels.is_ready:
            one_step, self._wanted = self._wanted, None
            self._start(one_step)
            self.state_changed.emit()

    def _request(self) -> Request:
        project = self._document.project
        settings = replace(project.settings, epochs=max(project.settings.epochs - self._epochs_before, 0))
        return Request(project.rule, settings, self._pace)

    def _start(self, one_step: bool) -> None:
        project = self._document.project
        if project.network.n_units == 0:
            self.refused.emit("There is no network to train. Double-click the canvas and type 2-2-1, or open a file.")
            return
        try:
            patterns = project.training_set()
        except NnsimError as error:
            self.refused.emit(str(error))
            return
        if not self._kernels.is_ready:
            self._wanted = one_step
        else:
            if self._epochs_before >= project.settings.epochs:
                self._epochs_before = 0
            paused, request = self._trainer, self._request()

            def trainer() -> Trainer:
                from nnsim.training.trainer import Trainer

                return paused or Trainer(
                    project.network, patterns, request.rule, request.settings, project.patterns("validation")
                )

            self._cause = None if paused else self._cause_in(project)
            self._estimates = self._estimates if paused else []
            self._trainer, self._made_for, self._step_key = None, project, object()
            self._worker = Worker(trainer, request, one_step)
            self._worker.start()
            self._timer.start()
        self.state_changed.emit()

    def _cause_in(self, project: Project) -> Cause:
        """Why a new trainer is needed to go on with the project's last run."""
        run, sets = project.open_run, (project.patterns(), project.patterns("validation"))
        if run is None or run.network is None:
            return "again"
        has_same_sets = run.sets is None or all(map(_have_same_numbers, run.sets, sets, strict=True))
        was_cut = self._shown is not None and self._shown.network is run.network and self._shown.position > 0
        return "again" if has_same_sets and run.network.computes_like(project.network) and not was_cut else "edit"

    def _follow_document(self) -> None:
        project, made_for = self._document.project, self._made_for
        if self._worker:
            if (request := self._request()) != self._worker.request:
                self._worker.request = request
            return
        fits = (
            made_for is not None
            and project.network is made_for.network
            and type(project.rule) is type(made_for.rule)
            and all(project.patterns(use) is made_for.patterns(use) for use in ("training", "validation"))
        )
        if self._trainer and not fits:
            self._epochs_before += self._trainer.epochs_done
            self._trainer = None
        if project.origin is None or project.is_branch:
            self._epochs_before = 0

    def _poll(self) -> None:
        worker = self._worker
        if worker is None:
            self._timer.stop()
            return
        is_over = not worker.is_alive()
        if worker.snapshot and worker.snapshot is not self._shown:
            self._show(worker, worker.snapshot)
        if is_over:
            self._worker = None
            self._conclude(worker)
            self.state_changed.emit()

    def _show(self, worker: Worker, snapshot: Snapshot) -> None:
        project, self._shown = self._document.project, snapshot
        runs, patterns = project.runs, project.patterns()
        assert patterns is not None
        if (run := project.open_run) is None:
            # The parameters may have been changed since the first epoch.
            rule, settings = (self._made_for or project).rule, (self._made_for or project).settings
            run = RunRecord.start(runs, rule, settings, patterns, project.patterns("validation"), project.network)
            project = replace(project, origin=project.origin or project.network, is_branch=False)
            runs, self._cause = (*runs, run), None
            self.logged.emit(
                f"Run {len(runs)}: {rule!r} on {patterns.name or 'the training set'}, seed {settings.seed}"
            )
        while not worker.adjustments.empty():
            run = self._with_change(run, *worker.adjustments.get())
        while not worker.history.empty():
            rows = worker.history.get()
            self._log(run, rows)
            run = replace(run, curve=run.curve.extended(rows))
        moments = (*run.moments, *(worker.moments.get() for _ in range(worker.moments.qsize())))
        runs = (*runs[:-1], replace(run, moments=moments, network=snapshot.network))
        same_epoch = [each for each in self._estimates if int(each[0]) == int(snapshot.estimate[0])]
        thinned = same_epoch[::2] if len(same_epoch) > _MOST_ESTIMATES else same_epoch
        self._estimates = [*thinned, snapshot.estimate] if snapshot.position else []
        self._made_for = replace(project, network=snapshot.network, runs=timeline.thinned(runs))
        self._document.commit("Training", self._made_for, self._step_key)
        if self._pace is Pace.PATTERN and self._document.patterns is patterns:
            self._document.show_pattern(snapshot.pattern)

    def _with_change(self, run: RunRecord, epoch: float, request: Request) -> RunRecord:
        """The `run` with a record of the `request` that took effect at this `epoch`, if that made a difference."""
        cause, self._cause = self._cause, None
        change = Change(epoch, cause or "parameters", request.rule, request.settings)
        return replace(run, changes=(*run.changes, change)) if cause or describe(run.stretches[-1], change) else run

    def _log(self, run: RunRecord, rows: Array) -> None:
        """Log the error of some of these new `rows`: ten in a run, and more if that would leave long silences."""
        interval = max(self._document.project.settings.epochs // _LOGGED_IN_A_RUN, 1)
        picks = list(range(-(run.curve.epochs + 1) % interval, len(rows), interval))
        if len(rows) and not run.curve.epochs:
            picks = sorted({0, *picks})
        if len(rows) and not picks and time.perf_counter() > self._logged_at + _LOG_SECONDS:
            picks = [len(rows) - 1]
        for pick in picks:
            self.logged.emit(_logged_epoch(run.first_epoch + run.curve.epochs + pick + 1, rows[pick], run))
            self._logged_at = time.perf_counter()

    def _conclude(self, worker: Worker) -> None:
        if isinstance(worker.error, NnsimError):
            self.refused.emit(str(worker.error))
        elif worker.error:
            raise worker.error
        elif worker.trainer and worker.trainer.stop is Stop.RUNNING:
            self._trainer = worker.trainer
            self.said.emit("Paused.")
        elif worker.trainer:
            self._epochs_before = 0
            curve = self._document.project.runs[-1].curve
            if worker.trainer.stop is Stop.DIVERGED:
                self.refused.emit(worker.trainer.message)
            else:
                if worker.trainer.stop is Stop.EPOCHS and (
                    advice := advice_if_stuck(
                        curve, self._document.project.rule, self._document.project.training_set(), worker.accuracy
                    )
                ):
                    self.stuck.emit(advice)
                self.said.emit(
                    worker.trainer.message + (f" SSE in the last epoch: {curve.last[SSE]:.5g}." if curve.epochs else "")
                )
