"""Train, pause, step, reset and new weights: the window's side of training."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from nnsim.engine.history import SSE, Stop
from nnsim.errors import NnsimError
from nnsim.gui.background import Kernels
from nnsim.gui.document import Document
from nnsim.gui.training.worker import Pace, Request, Snapshot, Worker
from nnsim.project import timeline
from nnsim.project.project import Project, RunRecord
from nnsim.training.fitting import advice_if_stuck, initialised_for

if TYPE_CHECKING:
    from nnsim.training.trainer import Trainer


class Controller(QObject):
    state_changed = Signal()
    said = Signal(str)
    refused = Signal(str)
    stuck = Signal(str)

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
        places = [
            (k, n) for k, run in enumerate(project.runs) for n, each in enumerate(run.states) if each is project.network
        ]
        run, place = (places or [(len(project.runs) - 1, len(project.runs[-1].states))])[-1]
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

            self._trainer, self._made_for, self._step_key = None, project, object()
            self._worker = Worker(trainer, request, one_step)
            self._worker.start()
            self._timer.start()
        self.state_changed.emit()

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
        if project.origin is None or not runs or not runs[-1].continues(project):
            record = RunRecord.start(
                runs, project.rule, project.settings, patterns, project.patterns("validation"), project.network
            )
            project, runs = replace(project, origin=project.origin or project.network, is_branch=False), (*runs, record)
        curve = runs[-1].curve
        while not worker.history.empty():
            curve = curve.extended(worker.history.get())
        moments = (*runs[-1].moments, *(worker.moments.get() for _ in range(worker.moments.qsize())))
        runs = (*runs[:-1], replace(runs[-1], curve=curve, moments=moments, network=snapshot.network))
        self._made_for = replace(project, network=snapshot.network, runs=timeline.thinned(runs))
        self._document.commit("Training", self._made_for, self._step_key)
        if self._pace is Pace.PATTERN and self._document.patterns is patterns:
            self._document.show_pattern(snapshot.pattern)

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
