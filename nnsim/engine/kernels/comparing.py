"""Compares outputs with targets: the errors to learn from, and the totals to report."""

import math
from typing import Any

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import count_of, first_lanes, item, load, splat, store, where
from nnsim.engine.workspace import BY_WINNER, Source, Workspace
from nnsim.formula.graph import evaluate
from nnsim.network.losses import LOSSES

_error_of = simd.switch(
    [lambda o, t, loss=loss: evaluate([loss.error], {"o": o, "t": t}) for loss in LOSSES.values()], 1
)


@subroutine
def compare_outputs(work: Workspace, source: Source, position: int, first: Any, count: Any, dmax: float) -> None:
    """Judge `count` patterns of the block, from its `first` on. `position` is the block's place in the order."""
    outputs, errors, targets, stages = work.outputs, work.errors, source.targets, work.stages
    by_winner, threshold = source.verdict == BY_WINNER, source.threshold
    sse, correct, scale = source.sse, source.correct, splat(work.error_scale)
    for p in range(first, first + count):
        pattern, here = item(source.order, position + p), p * work.n_slots
        # With one-of-n targets only the winner may reach this; otherwise output and target must agree on it.
        line = item(outputs, here + item(source.winners, pattern)) if by_winner else threshold
        squares, faults = splat(0), 0
        for number in range(1, len(stages)):
            stage = stages[number]
            if stage.column < 0:
                continue
            start = pattern * work.n_outputs + stage.column
            for k in range(0, stage.size, LANES):
                at, real = here + stage.slot + k, first_lanes(stage.size - k)
                output, target = load(outputs, at), simd.load_first(targets, start + k, stage.size - k)
                error = target - output
                counted = real if stage.softmax else real & ~(abs(error) <= dmax)
                error = where(counted, error, 0)
                squares += error * error
                faults += count_of(real & (~(output < line) if by_winner else (output > line) ^ (target > line)))
                if stage.loss:
                    error = where(counted, _error_of(stage.loss, output, target)[0], 0)
                if work.linear_error:
                    error = where(real, _linear_error(work, stage, target, at, stage.slot + k), 0)
                elif stage.can_skip:
                    work.active[(stage.slot + k) // LANES] = simd.bits_of(counted)
                store(errors, at, error * scale)
            if stage.softmax:
                source.cross_entropy += _cross_entropy(outputs, here + stage.slot, targets, start, stage.size)
        sse += simd.total(squares)
        correct += faults == (1 if by_winner else 0)
    source.sse, source.correct = sse, correct


@inline
def _linear_error(work: Workspace, stage: Any, target: simd.Vector, at: int, slot: int) -> simd.Vector:
    """A unit that answers 0 or 1 is taught a sum of -1 or 1, so that its threshold lies between them."""
    linear_sum = load(work.slopes, at) + load(work.weights, slot) * load(work.bias_input, slot)
    return (target - stage.middle) / stage.half_range - linear_sum


@inline
def _cross_entropy(outputs: Any, at: int, targets: Any, start: int, size: int) -> float:
    total = 0.0
    for k in range(size):
        if item(targets, start + k) > 0:
            total -= item(targets, start + k) * math.log(max(item(outputs, at + k), 1e-38))
    return total
