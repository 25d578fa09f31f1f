"""The training loop. It is compiled, as an epoch can be shorter than one line of Python."""

from functools import cache
from typing import Annotated, Any

import numpy as np
from numba import types

from nnsim.core.arrays import Array
from nnsim.engine.driver import run_driver
from nnsim.engine.history import N_COLUMNS, Stop
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import Shared, attacher, call_with
from nnsim.engine.jit.simd import item, load, splat
from nnsim.engine.kernels import random_numbers
from nnsim.engine.kernels.backward import add_gradient, backward, transpose_weights
from nnsim.engine.kernels.comparing import compare_outputs
from nnsim.engine.kernels.forward import forward
from nnsim.engine.kernels.products import copy
from nnsim.engine.workspace import NO_VERDICT, Indices, Reals, Source, Workspace, attach_source, attach_workspace

RUNNING, EPOCHS, GOAL, PATIENCE, DIVERGED, FINISHED, CONVERGED = (int(stop) for stop in Stop)


class LoopState(Shared):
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
    converges: int  # after an epoch without error, no weight would change again
    uses_cross_entropy: int
    pauses_to_prune: int
    measures_only: int  # the network is changed between the epochs, from outside
    unrolled: int  # the address of a tiny network's own loop
    pauses_at: int  # updates, after which it gets one
    is_share: int  # of a batch: it only sums the gradient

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


attach_loop = attacher(LoopState)


def _advance(address: int, budget: int) -> None:
    """Present up to `budget` patterns. Where the calls begin and end never changes the result."""
    loop = attach_loop(address)
    work = attach_workspace(loop.work)
    training, validation = attach_source(loop.training), attach_source(loop.validation)
    n_training, n_all = len(training.order), len(training.order) + len(validation.order)
    mode = simd.swap_float_mode(simd.FLUSH_DENORMALS)
    while loop.stop == RUNNING:
        if not loop.begun:
            _begin_epoch(loop, work, training, validation)
        learning = loop.position < n_training
        if learning:
            count = min(n_training - loop.position, max(loop.period - loop.pending, 0))
        else:
            count = n_all - loop.position
        if learning and loop.unrolled and budget > 0:
            count = min(n_training - loop.position, budget)
            call_with(loop.unrolled, work, training, loop.position, count)
            loop.position += count
            budget -= count
            count = 0
        count = min(count, work.block, budget)
        if count > 0:
            source = training if learning else validation
            position = loop.position if learning else loop.position - n_training
            changes = learning and loop.measures_only == 0
            if work.driver:
                run_driver(work, loop.training if learning else loop.validation, position, count, changes)
                loop.pending += count if changes and work.update else 0
            else:
                single = changes and work.online != 0
                forward(work, source, position, count, single, np.int64(0), len(work.stages))
                compare_outputs(work, source, position, np.int64(0), count, work.dmax if changes else -1.0)
                if changes:
                    _learn(loop, work, count, single)
            loop.position += count
            budget -= count
            if work.again:
                work.again, loop.position = 0, 0
                training.sse, training.cross_entropy, training.correct = 0.0, 0.0, 0
        if loop.is_share:
            if budget == 0:
                break
            continue
        if loop.pending > 0 and (loop.pending >= loop.period or loop.position == n_training):
            _update(loop, work, training)
        if loop.position == n_all:
            _end_epoch(loop, work, training, validation)
            is_full = (loop.recorded + 1) * N_COLUMNS > len(loop.history)
            if (
                is_full
                or 0 < loop.pauses_at <= work.updates
                or loop.measures_only
                or (loop.pauses_to_prune and (work.pruned or loop.done == 1))
            ):
                break
        if budget == 0:
            break
    simd.swap_float_mode(mode)


@inline
def _learn(loop: LoopState, work: Workspace, count: int, single: bool) -> None:
    if not single and loop.pending == 0:
        transpose_weights(work)
    backward(work, count, single)
    if not single:
        add_gradient(work, count)
    loop.pending += count


@inline
def _update(loop: LoopState, work: Workspace, training: Source) -> None:
    if work.online:
        call_with(work.update, work)
    else:
        share_gradient(work)
        whole_epoch = loop.pending == len(training.order)
        work.gradient_scale = 1 / (work.error_scale * (loop.pending if loop.averages else 1))
        mode = simd.swap_float_mode(simd.KEEP_DENORMALS if whole_epoch else simd.FLUSH_DENORMALS)
        # A whole epoch has measured the weights as they are: one more step could lose the goal again.
        if not (whole_epoch and 0 < loop.goal >= training.sse):
            call_with(work.update, work)
        simd.swap_float_mode(mode)
    loop.pending = 0


@inline
def share_gradient(work: Workspace) -> None:
    """With the same gradient, the links of a shared weight take the same step and keep the same state."""
    gradient, shared, starts = work.gradient, work.shared, work.shared_starts
    for group in range(len(starts) - 1):
        total = np.float32(0)
        for k in range(item(starts, group), item(starts, group + 1)):
            total += item(gradient, item(shared, k))
        if work.averages_copies:
            total /= np.float32(item(starts, group + 1) - item(starts, group))
        for k in range(item(starts, group), item(starts, group + 1)):
            gradient[item(shared, k)] = total


@inline
def _begin_epoch(loop: LoopState, work: Workspace, training: Source, validation: Source) -> None:
    loop.begun = 1
    for source in (training, validation):
        source.sse, source.cross_entropy, source.correct = 0.0, 0.0, 0
    if loop.shuffle:
        order, stream = training.order, random_numbers.stream(work.seed, work.epoch, random_numbers.SHUFFLE)
        for k in range(len(order)):
            other = int(random_numbers.uniform(stream, k) * (k + 1))
            order[k] = item(order, other)
            order[other] = item(loop.file_order, k)
    if loop.jog > 0:
        stream = random_numbers.stream(work.seed, work.epoch, random_numbers.JOG)
        for k in range(work.n_slots, len(work.weights)):
            if item(work.trainable, k // LANES) >> (k % LANES) & 1:
                work.weights[k] *= 1 + loop.jog * (2 * random_numbers.uniform(stream, k) - 1)
        for group in range(len(work.shared_starts) - 1):
            first, end = item(work.shared_starts, group), item(work.shared_starts, group + 1)
            for k in range(first + 1, end):
                work.weights[item(work.shared, k)] = item(work.weights, item(work.shared, first))


@inline
def _end_epoch(loop: LoopState, work: Workspace, training: Source, validation: Source) -> None:
    loop.begun, loop.position = 0, 0
    weights, check = work.weights, splat(training.sse * 0)
    for at in range(0, len(weights), LANES):
        check += load(weights, at) * 0  # NaN for anything but a finite number
    # A rule whose state has overflowed stops learning, although its weights stay finite.
    memory = work.memory
    for at in range(0, len(memory), LANES):
        check += load(memory, at) * 0
    if simd.bits_of(check != 0):
        copy(loop.last_finite, weights)
        loop.stop = DIVERGED
        return

    _record(loop, training, 0)
    _record(loop, validation, N_COLUMNS // 2)
    loop.recorded += 1
    loop.done += 1
    work.epoch += 1
    if loop.patience > 0:
        watched = validation if len(validation.order) else training
        error = watched.cross_entropy if loop.uses_cross_entropy else watched.sse
        if error < loop.best_error:
            loop.best_error, loop.best_epoch = error, loop.done
            measured_before = len(validation.order) == 0 and loop.period >= len(training.order) and work.update
            copy(loop.last_finite if measured_before else weights, loop.best)
    copy(weights, loop.last_finite)

    if 0 < loop.goal >= training.sse:
        loop.stop = GOAL
    elif loop.converges and training.sse == 0:
        loop.stop = CONVERGED
    elif work.finished:
        loop.stop = FINISHED
    elif 0 < loop.patience <= loop.done - loop.best_epoch:
        loop.stop = PATIENCE
    elif loop.done >= loop.epochs:
        loop.stop = EPOCHS


@inline
def _record(loop: LoopState, source: Source, column: int) -> None:
    history, at, count = loop.history, loop.recorded * N_COLUMNS + column, len(source.order)
    history[at] = source.sse if count else np.nan
    history[at + 1] = source.correct / count if source.verdict != NO_VERDICT else np.nan
    history[at + 2] = source.cross_entropy if count and loop.uses_cross_entropy else np.nan


@cache
def training_kernel() -> Any:
    return entry_point(_advance, types.void(types.int64, types.int64))
