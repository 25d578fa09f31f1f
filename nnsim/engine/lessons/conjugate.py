"""Scaled conjugate gradients (Møller, 1993). An epoch is one iteration, of up to two passes through the patterns."""

import math
from typing import Any

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item, load, mask_of, splat, store, where
from nnsim.engine.kernels.products import copy
from nnsim.engine.lessons import passes
from nnsim.engine.lessons.base import Lesson
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Reals, Source, Workspace, attach_source, attach_workspace, learning_numbers
from nnsim.model.network import Network

_AT_START, _AT_PROBE, _AT_STEP, _BETWEEN = range(4)  # what the pass under way measures


class ConjugateLesson(Lesson):
    sigma: float
    first_damping: float
    tolerance: float

    iterations: int  # since the direction was last the slope
    damping: float  # λ
    applied: float  # the part of it that `curvature` holds already
    curvature: float
    has_failed: int
    idle: int  # iterations in a row without a gain

    phase: int
    n_numbers: int
    error: float
    along: float  # direction · downhill
    origin: Reals
    direction: Reals
    downhill: Reals

    remembered = ("iterations", "damping", "applied", "curvature", "has_failed", "idle")
    sums_gradient = tries_weights = True

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.n_numbers = int(learning_numbers(work, plan).sum())
        self.origin, self.downhill, self.direction = work.weights.copy(), work.weights.copy(), work.memory


LESSON, _attach = ConjugateLesson, attacher(ConjugateLesson)


def teach(address: int) -> None:
    lesson = _attach(address)
    work, source = attach_workspace(lesson.work), attach_source(lesson.source)
    if lesson.learning and lesson.phase == _BETWEEN:
        _set_out(lesson, work)
    passes.run_block(lesson, work)
    passes.compare(lesson, work, lesson.position, lesson.count)
    if not lesson.learning:
        return
    passes.learn_from_block(lesson, work)
    if passes.ends_pass(lesson):
        for at in range(0, len(work.weights), LANES):  # now the slope of the SSE, downhill
            learns = mask_of(item(work.trainable, at // LANES))
            store(work.gradient, at, where(learns, load(work.gradient, at) * (2 / work.error_scale), 0))
        _conclude(lesson, work, source)
        for at in range(0, len(work.weights), LANES):
            store(work.gradient, at, splat(0))


@inline
def _dot(first: Any, second: Any) -> float:
    total = splat(0)
    for at in range(0, len(first), LANES):
        total += load(first, at) * load(second, at)
    return float(simd.total(total))


@inline
def _move(lesson: ConjugateLesson, work: Workspace, distance: float) -> None:
    for at in range(0, len(work.weights), LANES):
        store(work.weights, at, load(lesson.origin, at) + load(lesson.direction, at) * distance)


@inline
def _set_out(lesson: ConjugateLesson, work: Workspace) -> None:
    copy(work.weights, lesson.origin)
    for at in range(0, len(work.weights), LANES):  # a weight may have been frozen since the last run
        store(lesson.direction, at, where(mask_of(item(work.trainable, at // LANES)), load(lesson.direction, at), 0))
    if lesson.iterations == 0:
        copy(lesson.downhill, lesson.direction)
        lesson.damping, lesson.applied, lesson.has_failed = lesson.first_damping, 0.0, 0
    lesson.along = _dot(lesson.direction, lesson.downhill)
    if lesson.has_failed:
        _step(lesson, work)
    else:
        _move(lesson, work, lesson.sigma / max(math.sqrt(_dot(lesson.direction, lesson.direction)), 1e-30))
        lesson.phase = _AT_PROBE


@inline
def _step(lesson: ConjugateLesson, work: Workspace) -> None:
    square = max(_dot(lesson.direction, lesson.direction), 1e-60)
    lesson.curvature += (lesson.damping - lesson.applied) * square
    if lesson.curvature <= 0:  # damp until the error curves upwards
        raised = 2 * (lesson.damping - lesson.curvature / square)
        lesson.curvature, lesson.damping = lesson.damping * square - lesson.curvature, raised
    _move(lesson, work, lesson.along / lesson.curvature)
    lesson.phase = _AT_STEP


@inline
def _conclude(lesson: ConjugateLesson, work: Workspace, source: Source) -> None:
    square, slope = _dot(lesson.direction, lesson.direction), work.gradient
    work.again = lesson.phase != _AT_STEP
    if lesson.phase == _AT_START:
        copy(slope, lesson.downhill)
        lesson.error, lesson.phase = source.sse, _BETWEEN
        return
    if lesson.phase == _AT_PROBE:
        for at in range(0, len(slope), LANES):
            store(slope, at, load(lesson.downhill, at) - load(slope, at))
        lesson.curvature = _dot(lesson.direction, slope) * math.sqrt(square) / lesson.sigma
        _step(lesson, work)
        return

    gain = lesson.error - source.sse
    agreement = 2 * lesson.curvature * gain / lesson.along**2  # of the gain with the parabola's
    agreement = agreement if math.isfinite(agreement) else -1.0
    lesson.phase, lesson.has_failed, lesson.iterations = _BETWEEN, agreement < 0, lesson.iterations + 1
    lesson.applied = lesson.damping if lesson.has_failed else 0.0
    if lesson.has_failed:
        copy(lesson.origin, work.weights)
        source.sse = lesson.error
    else:
        share = (_dot(slope, slope) - _dot(slope, lesson.downhill)) / lesson.along
        for at in range(0, len(slope), LANES):
            store(lesson.direction, at, load(slope, at) + load(lesson.direction, at) * share)
        copy(slope, lesson.downhill)
        lesson.error, lesson.idle = source.sse, (lesson.idle + 1) * (gain <= lesson.tolerance * lesson.error)
        lesson.iterations *= lesson.iterations < lesson.n_numbers
    if agreement >= 0.75:
        lesson.damping = max(lesson.damping / 4, 1e-30)
    elif agreement < 0.25:
        lesson.damping += lesson.curvature * (1 - agreement) / max(square, 1e-60)
    is_flat = math.sqrt(_dot(lesson.downhill, lesson.downhill)) <= lesson.tolerance
    if lesson.idle > 2 or is_flat or not lesson.damping < 1e30:
        work.finished = is_flat or lesson.iterations <= 10  # else the direction may be to blame
        lesson.iterations, lesson.idle = 0, 0
