"""The training loop. It is compiled, as an epoch can be shorter than one line of Python."""

from functools import cache
from typing import Annotated, Any

import numpy as np
from numba import types

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import Shared, attacher, call_with
from nnsim.engine.jit.simd import item, load, splat
from nnsim.engine.kernels import chance
from nnsim.engine.kernels.backward import add_gradient, backward, transpose_weights
from nnsim.engine.kernels.forward import forward
from nnsim.engine.kernels.judge import judge
from nnsim.engine.kernels.products import copy
from nnsim.engine.lessons.base import give_lesson
from nnsim.engine.workspace import (
    NO_VERDICT,
    Indices,
    Reals,
    Source,
    Workspace,
    attach_source,
    attach_workspace,
)
from nnsim.model.arrays import Array
from nnsim.training.history import N_COLUMNS, Stop

RUNNING, EPOCHS, GOAL, PATIENCE, DIVERGED, FINISHED = (int(stop) for stop in Stop)


class Course(Shared):
    """Where a run stands, and when it stops."""

    work: int  # addresses
    training: int
    validation: int

    file_order: Indices
    shuffle: int
    jog: float
    period: int
    averages: int
    epochs: int
    goal: float
    patience: int
    uses_cross_entropy: int
    pauses_to_tidy: int
    measures_only: int  # the network is changed between the epochs, from outside

    stop: int
    done: int  # epochs
    begun: int
    position: int  # in this epoch: the training patterns, then the validation patterns
    pending: int  # patterns in the gradient
    last_finite: Reals  # weights
    best: Reals
    best_error: float
    best_epoch: int
    history: Annotated[Array, np.float64]
    recorded: int  # rows


_attach_course = attacher(Course)


def _advance(address: int, budget: int) -> None:
    """Present up to `budget` patterns. Where the calls begin and end never changes the result."""
    course = _attach_course(address)
    work = attach_workspace(course.work)
    training, validation = attach_source(course.training), attach_source(course.validation)
    n_training, n_all = len(training.order), len(training.order) + len(validation.order)
    mode = simd.swap_float_mode(simd.FLUSH_DENORMALS)
    while course.stop == RUNNING:
        if not course.begun:
            _begin_epoch(course, work, training, validation)
        learning = course.position < n_training
        if learning:
            count = min(n_training - course.position, max(course.period - course.pending, 0))
        else:
            count = n_all - course.position
        count = min(count, work.block, budget)
        if count > 0:
            source = training if learning else validation
            position = course.position if learning else course.position - n_training
            changes = learning and course.measures_only == 0
            if work.lesson:
                give_lesson(work, course.training if learning else course.validation, position, count, changes)
                course.pending += count if changes and work.update else 0
            else:
                single = changes and work.online != 0
                forward(work, source, position, count, single, np.int64(0), len(work.stages))
                judge(work, source, position, np.int64(0), count, work.dmax if changes else -1.0)
                if changes:
                    _learn(course, work, count, single)
            course.position += count
            budget -= count
            if work.again:
                work.again, course.position = 0, 0
                training.sse, training.cross_entropy, training.correct = 0.0, 0.0, 0
        if course.pending > 0 and (course.pending >= course.period or course.position == n_training):
            _update(course, work, training)
        if course.position == n_all:
            _end_epoch(course, work, training, validation)
            is_full = (course.recorded + 1) * N_COLUMNS > len(course.history)
            if is_full or course.measures_only or (course.pauses_to_tidy and (work.pruned or course.done == 1)):
                break
        if budget == 0:
            break
    simd.swap_float_mode(mode)


@inline
def _learn(course: Course, work: Workspace, count: int, single: bool) -> None:
    if not single and course.pending == 0:
        transpose_weights(work)
    backward(work, count, single)
    if not single:
        add_gradient(work, count)
    course.pending += count


@inline
def _update(course: Course, work: Workspace, training: Source) -> None:
    if work.online:
        call_with(work.update, work)
    else:
        whole_epoch = course.pending == len(training.order)
        work.gradient_scale = 1 / (work.error_scale * (course.pending if course.averages else 1))
        mode = simd.swap_float_mode(simd.KEEP_DENORMALS if whole_epoch else simd.FLUSH_DENORMALS)
        # A whole epoch has measured the weights as they are: one more step could lose the goal again.
        if not (whole_epoch and 0 < course.goal >= training.sse):
            call_with(work.update, work)
        simd.swap_float_mode(mode)
    course.pending = 0


@inline
def _begin_epoch(course: Course, work: Workspace, training: Source, validation: Source) -> None:
    course.begun = 1
    for source in (training, validation):
        source.sse, source.cross_entropy, source.correct = 0.0, 0.0, 0
    if course.shuffle:
        order, stream = training.order, chance.stream(work.seed, work.epoch, chance.SHUFFLE)
        for k in range(len(order)):
            other = int(chance.uniform(stream, k) * (k + 1))
            order[k] = item(order, other)
            order[other] = item(course.file_order, k)
    if course.jog > 0:
        stream = chance.stream(work.seed, work.epoch, chance.JOG)
        for k in range(work.n_slots, len(work.weights)):
            if item(work.trainable, k // LANES) >> (k % LANES) & 1:
                work.weights[k] *= 1 + course.jog * (2 * chance.uniform(stream, k) - 1)


@inline
def _end_epoch(course: Course, work: Workspace, training: Source, validation: Source) -> None:
    course.begun, course.position = 0, 0
    weights, check = work.weights, splat(training.sse * 0)
    for at in range(0, len(weights), LANES):
        check += load(weights, at) * 0  # NaN for anything but a finite number
    # A rule whose state has overflowed stops learning, although its weights stay finite.
    memory = work.memory
    for at in range(0, len(memory), LANES):
        check += load(memory, at) * 0
    if simd.bits_of(check != 0):
        copy(course.last_finite, weights)
        course.stop = DIVERGED
        return

    _record(course, training, 0)
    _record(course, validation, N_COLUMNS // 2)
    course.recorded += 1
    course.done += 1
    work.epoch += 1
    if course.patience > 0:
        watched = validation if len(validation.order) else training
        error = watched.cross_entropy if course.uses_cross_entropy else watched.sse
        if error < course.best_error:
            course.best_error, course.best_epoch = error, course.done
            measured_before = len(validation.order) == 0 and course.period >= len(training.order) and work.update
            copy(course.last_finite if measured_before else weights, course.best)
    copy(weights, course.last_finite)

    if 0 < course.goal >= training.sse:
        course.stop = GOAL
    elif work.finished:
        course.stop = FINISHED
    elif 0 < course.patience <= course.done - course.best_epoch:
        course.stop = PATIENCE
    elif course.done >= course.epochs:
        course.stop = EPOCHS


@inline
def _record(course: Course, source: Source, column: int) -> None:
    history, at, count = course.history, course.recorded * N_COLUMNS + column, len(source.order)
    history[at] = source.sse if count else np.nan
    history[at + 1] = source.correct / count if source.verdict != NO_VERDICT else np.nan
    history[at + 2] = source.cross_entropy if count and course.uses_cross_entropy else np.nan


@cache
def training_kernel() -> Any:
    return entry_point(_advance, types.void(types.int64, types.int64))
