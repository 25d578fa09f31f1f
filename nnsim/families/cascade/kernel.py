"""Trains one tile of units on fixed inputs by Rprop: output units, or a pool of Cascade-Correlation's candidates."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import entry_point
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import first_lanes, item, load, splat, store, where
from nnsim.engine.kernels.activation import activation_and_slope
from nnsim.engine.kernels.products import tile_sum
from nnsim.engine.kernels.prototypes import GIVEN, REALS
from nnsim.formula.graph import evaluate
from nnsim.optimisers.gradient import GRADIENT, WEIGHT, state_variable
from nnsim.optimisers.rprop import Rprop

_FLAT_SPOT = 0.1


def _rprop_step(w: Any, g: Any, last_change: Any, size: Any) -> list[Any]:
    rule = Rprop(delta_max=5)
    given = {WEIGHT: w, GRADIENT: g, state_variable("last_change"): last_change, state_variable("size"): size}
    return evaluate([rule.traced.new_weight, *rule.traced.new_state], rule.values() | given)


_rprop = simd.switch([_rprop_step], 3)


def _iterate(
    inputs: Any,
    wanted: Any,
    state: Any,
    signs: Any,
    sums: Any,
    scores: Any,
    shape: Any,
    function: int,
    parameter: float,
    times: int,
) -> None:
    """`state` is the weights, the gradient and Rprop's two memories; the last input is 1, for the bias.

    With `signs`, each unit climbs Σ |covariance| with the columns of `wanted`, which is then its score. Without, each
    has a column of its own as its target, and scores minus its SSE.
    """
    n_patterns, width, n_columns = shape
    size, mode = width * LANES, simd.swap_float_mode(simd.FLUSH_DENORMALS)
    for _ in range(times):
        score = splat(0)
        for p in range(n_patterns):
            net = tile_sum(state, np.int64(0), inputs, p * width, width - 1)
            value, slope = activation_and_slope(function, net, load(state, size - LANES), splat(0), parameter)
            error = splat(0)
            if len(signs):
                for column in range(n_columns):
                    residual = item(wanted, p * n_columns + column)
                    error += load(signs, column * LANES) * residual
                    store(sums, column * LANES, load(sums, column * LANES) + value * residual)
            else:
                error = where(first_lanes(n_columns), simd.load_first(wanted, p * n_columns, n_columns) - value, 0)
                score, slope = score - error * error, slope + _FLAT_SPOT
            for k in range(width):
                at = size + k * LANES
                store(state, at, load(state, at) + error * slope * item(inputs, p * width + k))
        for at in range(0, len(signs), LANES):
            score += abs(load(sums, at))
            store(signs, at, where(load(sums, at) < 0, -1, 1))
            store(sums, at, splat(0))
        store(scores, 0, score)
        for at in range(0, size, LANES):
            memory = load(state, 2 * size + at), load(state, 3 * size + at)
            weight, change, step = _rprop(0, load(state, at), load(state, size + at), memory[0], memory[1])
            store(state, at, weight)
            store(state, size + at, splat(0))
            store(state, 2 * size + at, change)
            store(state, 3 * size + at, step)
    simd.swap_float_mode(mode)


@cache
def cascade_kernel() -> Any:
    numbers = types.UniTuple(types.int64, 3), types.int64, types.float64, types.int64
    return entry_point(_iterate, types.void(GIVEN, GIVEN, *[REALS] * 4, *numbers))
