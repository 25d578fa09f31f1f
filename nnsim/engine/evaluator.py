"""Runs patterns through a network without changing it."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

import numpy as np
from numba import types

from nnsim.core.arrays import Array, Bools, Floats
from nnsim.engine.driver import driver_kind, make_driver, run_driver
from nnsim.engine.extras import extra_kernel
from nnsim.engine.jit.compiler import entry_point
from nnsim.engine.jit.shared import Shared, attacher
from nnsim.engine.jit.simd import FLUSH_DENORMALS, item, swap_float_mode
from nnsim.engine.kernels.comparing import compare_outputs
from nnsim.engine.kernels.forward import forward
from nnsim.engine.plan import Plan, make_plan
from nnsim.engine.requirements import check_patterns, check_runnable
from nnsim.engine.workspace import (
    NO_VERDICT,
    Indices,
    Reals,
    attach_source,
    attach_workspace,
    load_weights,
    make_source,
    make_workspace,
)
from nnsim.errors import NnsimError
from nnsim.network.family import answering_units
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns

_MOST_RECALLED = 4_000_000  # values
_LINK_VISITS_PER_CALL = 10**9  # lets Python see Ctrl+C several times a second
_per_thread = threading.local()


@dataclass(frozen=True)
class Evaluation:
    outputs: Floats  # a row per pattern
    sse: float  # NaN without targets
    correct: Bools | None  # per pattern; None unless the targets are classes

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean()) if self.correct is not None and len(self.correct) else float("nan")


class Answers(Shared):
    slots: Indices
    values: Reals
    correct: Annotated[Array, np.uint8]


_attach_answers = attacher(Answers)


def _evaluate(work_address: int, source_address: int, answers_address: int, start: int, end: int) -> None:
    work, source = attach_workspace(work_address), attach_source(source_address)
    answers = _attach_answers(answers_address)
    slots, values, outputs = answers.slots, answers.values, work.outputs
    mode = swap_float_mode(FLUSH_DENORMALS)
    for position in range(start, end, work.block):
        count = min(work.block, end - position)
        before = source.correct
        if work.driver:
            run_driver(work, source_address, position, count, np.bool_(False))
        else:
            forward(work, source, position, count, np.bool_(False), np.int64(0), len(work.stages))
        for p in range(count):
            for k in range(len(slots)):
                values[(position + p) * len(slots) + k] = item(outputs, p * work.n_slots + item(slots, k))
            if len(source.targets):
                if not work.driver:
                    compare_outputs(work, source, position, p, np.int64(1), work.dmax)
                answers.correct[position + p], before = source.correct - before, source.correct
    swap_float_mode(mode)


@cache
def evaluation_kernel() -> Any:
    return entry_point(_evaluate, types.void(*[types.int64] * 5))


class Evaluator:
    """Keeps its plan while only the weights change. For one thread at a time."""

    _plan: Plan

    def __init__(self, steps: int | None = None, free_from: int | None = None) -> None:
        """For an associative network, `steps` is the most sweeps. With contexts, `free_from` feeds the outputs back."""
        self._network: Network | None = None
        self._options = {name: n for name, n in (("steps", steps), ("free_from", free_from)) if n is not None}

    @classmethod
    def for_thread(cls) -> Evaluator:
        kept: Evaluator = vars(_per_thread).setdefault("evaluator", cls())
        return kept

    def _load(self, network: Network, patterns: Patterns) -> None:
        if self._network is None or not (network.same_structure(self._network) and self._plan.is_current):
            self._network, self._family = None, check_runnable(network)
            name = self._family.driver
            self._plan = make_plan(network, acyclic_view=driver_kind(name).acyclic_view(network) if name else None)
            self._work = make_workspace(network, self._plan, 1 if name else 2**31)
            self._work.extra = extra_kernel().address if network.slidings else 0
            self._driver = make_driver(name, network, self._plan, self._work) if name else None
            if self._driver:
                self._driver.adjust(self._options, self._work)
            self._network = network
        else:
            load_weights(self._work, network, self._plan)
        check_patterns(network, patterns)

    def errors(self, network: Network, patterns: Patterns, origin: Array, directions: Array, places: Array) -> Array:
        """The SSE with the weights, then the biases, set to `origin + place @ directions` for each place."""
        self._load(network, patterns)
        plan, work = self._plan, self._work
        source, answers = (
            make_source(network, plan, patterns, np.arange(len(patterns), dtype=np.int32)),
            Answers(correct=np.zeros(len(patterns), np.uint8)),
        )
        basis, old = np.zeros((1 + len(directions), len(work.weights)), np.float32), work.old.copy()
        basis[:, np.concatenate([plan.place_of, plan.slot_of])] = np.vstack([origin, directions])
        kernel, addresses, found = evaluation_kernel(), (work.address, source.address, answers.address), []
        for place in np.c_[np.ones(len(places)), places].astype(np.float32):
            np.einsum("k,kn->n", place, basis, out=work.weights)
            work.old[:], source.sse = old, 0
            kernel(*addresses, 0, len(patterns))
            found.append(source.sse)
        return np.array(found)

    def __call__(self, network: Network, patterns: Patterns, units: Array | None = None) -> Evaluation:
        """The outputs of `units`, by default the output units. Activations start from their initial values."""
        self._load(network, patterns)
        patterns, error = self._family.taught(patterns), self._family.error
        has_error = patterns.targets is not None or self._family.is_unsupervised
        count, slots = len(patterns), self._plan.slot_of[answering_units(network) if units is None else units]
        source = make_source(network, self._plan, patterns, np.arange(count, dtype=np.int32))
        answers = Answers(
            slots=slots, values=np.empty(count * len(slots), np.float32), correct=np.zeros(count, np.uint8)
        )
        stride = max(1, _LINK_VISITS_PER_CALL // max(len(self._work.weights), network.n_products))
        for start in range(0, count, stride):
            evaluation_kernel()(self._work.address, source.address, answers.address, start, min(count, start + stride))
        return Evaluation(
            answers.values.reshape(count, len(slots)),
            error(network, patterns) if error else source.sse if has_error else float("nan"),
            None if source.verdict == NO_VERDICT else answers.correct.view(bool),
        )

    def recall(self, network: Network, inputs: Array) -> Floats:
        """The states that an associative network goes through from one pattern, a row for each change."""
        self._load(network, patterns := Patterns([inputs]))
        driver: Any = self._driver
        if not self._family.recalls:
            raise NnsimError("Only a Hopfield network or an auto-associator recalls. Make one under File › New.")
        driver.frames, driver.n_frames = np.empty(max(_MOST_RECALLED, len(inputs)), np.float32), 0
        last = self(network, patterns).outputs
        frames = driver.frames[: driver.n_frames * len(inputs)].reshape(-1, len(inputs))
        driver.frames = np.empty(0, np.float32)
        return np.vstack([frames[:-1], last])
