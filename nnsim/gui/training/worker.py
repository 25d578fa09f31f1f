"""The thread that trains. It shares nothing mutable with the window: requests go in, snapshots come out."""

import math
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from nnsim.core.arrays import Array
from nnsim.engine.history import Stop
from nnsim.network.network import Network
from nnsim.optimisers.rule import Procedure, Rule
from nnsim.project.timeline import next_moment
from nnsim.training.settings import Settings

if TYPE_CHECKING:
    from nnsim.training.trainer import Trainer

_SPREAD_SECONDS = 4.0
_RESHAPINGS_A_SECOND = 4.0  # such rules finish within a few epochs, however many are set
_SNAPSHOT_SECONDS = 1 / 30
_PAINTING_SECONDS = 6e-6  # between snapshots for each unit, as painting them takes a core from the training
_SNAPSHOT_SHARE = 0.04  # of the time, at most, goes into copying weights


class Pace(Enum):
    PATTERN = "One pattern at a time"
    SLOW = "1 epoch a second"
    STEADY = "10 epochs a second"
    SPREAD = "Over a few seconds"
    UNLIMITED = "Unlimited"

    def per_second(self, done: int, total: int, epoch_length: int) -> float:
        """Patterns a second."""
        if self is Pace.SPREAD:
            # Slowly at first, where most happens.
            return max(10 * epoch_length, 2.5 * total / _SPREAD_SECONDS * float((done + 1) / (total + 1)) ** 0.6)
        return {Pace.PATTERN: 2.0, Pace.SLOW: epoch_length, Pace.STEADY: 10.0 * epoch_length}.get(self, 1e18)


@dataclass(frozen=True)
class Request:
    rule: Rule
    settings: Settings
    pace: Pace


@dataclass(frozen=True)
class Snapshot:
    network: Network
    position: int  # in the epoch
    pattern: int
    estimate: list[float]  # the epoch with its fraction, then the history's columns as far as they can be judged


class Worker(threading.Thread):
    """Runs until the trainer stops, `pause` is called, or one step is done."""

    def __init__(self, trainer: Callable[[], Trainer], request: Request, one_step: bool) -> None:
        super().__init__(name="training", daemon=True)
        self.request = request
        self.snapshot: Snapshot | None = None
        self.history: queue.SimpleQueue[Array] = queue.SimpleQueue()
        self.moments: queue.SimpleQueue[Network] = queue.SimpleQueue()
        self.adjustments: queue.SimpleQueue[tuple[float, Request]] = queue.SimpleQueue()  # each with its epoch
        self.trainer: Trainer | None = None  # the window may touch it only once the thread has ended
        self.accuracy = math.nan  # of the last weights on the training set, once the epochs are over
        self.error: Exception | None = None
        self._make_trainer, self._one_step, self._paused = trainer, one_step, threading.Event()

    def pause(self) -> None:
        self._paused.set()

    def run(self) -> None:
        try:
            self.trainer = trainer = self._make_trainer()
            self._train(trainer)
            self._round_off(trainer)
            self._publish(trainer, is_last=True)
            if trainer.stop is Stop.EPOCHS:
                self.accuracy = trainer.accuracy()
        except Exception as error:
            self.error = error

    def _train(self, trainer: Trainer) -> None:
        request, length, moment = None, trainer.epoch_length, next_moment(trainer.epochs_done)
        allowance = 1 if self.request.pace is Pace.PATTERN or not self._one_step else length - trainer.position
        credit, clock, due = float(allowance), time.perf_counter(), 0.0
        while not self._paused.is_set():
            if request is not self.request:
                credit = credit if request is None else min(credit, 1)
                if request is not None:
                    self._round_off(trainer)
                request = self.request
                trainer.adjust(request.rule, request.settings)
                self.adjustments.put((trainer.epochs_behind, request))
            if trainer.stop is not Stop.RUNNING or (self._one_step and credit < 1):
                return
            now = time.perf_counter()
            if not self._one_step:
                done = trainer.epochs_done * length + trainer.position
                rate = request.pace.per_second(done, request.settings.epochs * length, length)
                if request.pace is Pace.SPREAD and isinstance(request.rule, Procedure):
                    rate = _RESHAPINGS_A_SECOND * length
                credit, clock = min(credit + rate * (now - clock), rate + 1), now
            if credit >= 1:
                until_moment = (moment - trainer.epochs_done) * length - trainer.position
                credit -= trainer.advance(min(int(credit), until_moment))
                if trainer.epochs_done >= moment and trainer.stop is Stop.RUNNING:
                    self.moments.put(trainer.network(with_memory=False))
                    moment = next_moment(trainer.epochs_done)
                if now >= due:
                    copying = time.perf_counter()
                    n_units = self._publish(trainer).network.n_units
                    painting = min(n_units * _PAINTING_SECONDS, 0.2)
                    due = now + max(_SNAPSHOT_SECONDS, painting, (time.perf_counter() - copying) / _SNAPSHOT_SHARE)
            if credit < 1 and not self._one_step:
                self._paused.wait(0.01)

    def _round_off(self, trainer: Trainer) -> None:
        """Pauses and changes fall between two epochs where nobody can tell, so that a script can repeat the run."""
        if self.request.pace is not Pace.PATTERN:
            trainer.finish_short_epoch()

    def _publish(self, trainer: Trainer, is_last: bool = False) -> Snapshot:
        self.history.put(trainer.take_history())
        estimate = [trainer.epochs_behind, *trainer.estimate()]
        self.snapshot = Snapshot(trainer.network(with_memory=is_last), trainer.position, trainer.last_pattern, estimate)
        return self.snapshot
