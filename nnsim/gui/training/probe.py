"""Runs the patterns on show through the network, off the window's thread, whenever either changes."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.gui.background import Kernels
from nnsim.gui.document import Document
from nnsim.network.family import is_sequential, traits_of
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns

if TYPE_CHECKING:
    from nnsim.engine.evaluator import Evaluation, Evaluator

_FIELD_SIDE, _MOST_WITH_FIELDS = 28, 120
_RUN_UP = 200_000  # unit outputs
_WHOLE_SET_SHARE = 0.1  # of the time, at most, goes into running the whole set
_QUIET_SECONDS = 0.6  # without a change, after which it is run in any case


@dataclass(frozen=True)
class Reading:
    network: Network
    patterns: Patterns | None
    values: Array  # each unit's output for the current pattern
    has_run: bool = False  # False: the values are only the inputs and the initial activations
    whole_set: Evaluation | None = None  # may be of slightly earlier weights
    fields: Array | None = None  # for points in the plane, each unit's outputs over it, with the top row first


def fitting_inputs(network: Network, patterns: Patterns | None, index: int) -> Array | None:
    return patterns.inputs[index] if patterns and patterns.n_inputs == network.n_inputs else None


def _fields(run: Evaluator, network: Network, patterns: Patterns | None) -> Array | None:
    """Each unit's outputs over the plane of two inputs. A truth table is read better from the numbers."""
    if not patterns or not network.n_inputs == patterns.n_inputs == 2 or network.n_units > _MOST_WITH_FIELDS:
        return None
    if not traits_of(network).is_feed_forward or len(np.unique(patterns.inputs[:1000])) <= 2:
        return None
    sample = patterns.inputs[:: len(patterns) // 2000 + 1]
    x, y = np.linspace(sample.min(axis=0), sample.max(axis=0), _FIELD_SIDE).T
    places = np.stack(np.meshgrid(x, y[::-1]), axis=-1).reshape(-1, 2)
    return run(network, Patterns(places), np.arange(network.n_units)).outputs.T.reshape(-1, _FIELD_SIDE, _FIELD_SIDE)


class Probe(QObject):
    updated = Signal()
    inputs_drawn = Signal()
    _done = Signal(object)

    def __init__(self, document: Document, kernels: Kernels, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._kernels = document, kernels
        self._pool = ThreadPoolExecutor(1, "probe")
        self._evaluator: Evaluator | None = None
        self._is_busy = self._is_stale = self._is_closed = False
        self._whole_set_due, self._whole_set_of = 0.0, document.network
        self._whole_set_seconds, self._changed_at = 0.0, 0.0
        self.own_inputs: Array | None = None
        self._catch_up = QTimer(self, singleShot=True, interval=100)
        self.reading = Reading(document.network, None, document.network.units.initial)
        self._done.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        for signal in (document.changed, kernels.progressed, self._catch_up.timeout):
            signal.connect(self.refresh)
        document.pattern_changed.connect(self.show_inputs)

    @property
    def is_settled(self) -> bool:
        return self._kernels.is_ready and not (self._is_busy or self._catch_up.isActive())

    @property
    def is_behind(self) -> bool:
        """Whether the whole set takes so long that it is run only every few seconds."""
        return self._whole_set_seconds / _WHOLE_SET_SHARE > 1

    @property
    def shows_own_inputs(self) -> bool:
        return self.own_inputs is not None

    def show_inputs(self, inputs: Array | None = None) -> None:
        """Show these instead of the current pattern, until that changes."""
        before, self.own_inputs = self.own_inputs, inputs
        if before is not inputs:
            self.inputs_drawn.emit()
        self.refresh()

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown()

    def refresh(self) -> None:
        self._is_stale = self._is_busy
        if self._is_busy or self._is_closed:
            return
        network, patterns = self._document.network, self._document.patterns
        inputs = self.own_inputs
        if inputs is None or len(inputs) != network.n_inputs:
            inputs = fitting_inputs(network, patterns, self._document.pattern_index)
        self._is_busy = True
        # In a sequence, the state comes from the patterns before.
        index = self._document.pattern_index
        has_past = patterns and inputs is not None and patterns.n_inputs == len(inputs) and is_sequential(network)
        past = patterns.inputs[max(index - _RUN_UP // network.n_units, 0) : index] if patterns and has_past else ()
        self._pool.submit(self._read, network, patterns, inputs, past, self.reading).add_done_callback(self._done.emit)

    def _read(
        self, network: Network, patterns: Patterns | None, inputs: Array | None, past: Any, last: Reading
    ) -> Reading:
        values = network.units.initial.copy()
        if inputs is not None:
            values[network.input_units] = inputs
        if not self._kernels.is_ready:
            return Reading(network, patterns, values)
        from nnsim.engine.evaluator import Evaluator

        self._evaluator = run = self._evaluator or Evaluator()
        fields = None
        has_run, whole_set = False, last.whole_set if last.patterns is patterns else None
        try:
            values, has_run = (
                run(network, Patterns([*past, values[network.input_units]]), np.arange(network.n_units)).outputs[-1],
                True,
            )
            is_same = last.network is network and last.patterns is patterns
            fields = last.fields if is_same and last.has_run else _fields(run, network, patterns)
            self._changed_at = self._changed_at if last.network is network else time.perf_counter()
            due = min(self._whole_set_due, self._changed_at + _QUIET_SECONDS)
            is_due = time.perf_counter() >= due or not network.same_structure(self._whole_set_of)
            if patterns is not None and (whole_set is None or (is_due and network is not self._whole_set_of)):
                started = time.perf_counter()
                whole_set, self._whole_set_of = run(network, patterns), network
                self._whole_set_seconds = time.perf_counter() - started
                self._whole_set_due = started + self._whole_set_seconds / _WHOLE_SET_SHARE
        except NnsimError:
            whole_set = None  # the problems bar says why
        return Reading(network, patterns, values, has_run, whole_set, fields)

    def _receive(self, future: Future[Reading]) -> None:
        self._is_busy = False
        self.reading = future.result()
        if self.reading.whole_set and self._whole_set_of is not self.reading.network:
            self._catch_up.start()
        self.updated.emit()
        if self._is_stale:
            self.refresh()
