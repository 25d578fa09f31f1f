"""Passes of Dynamic LVQ and of RBF-DDA. `points` are tiled, and the other arrays of the units padded."""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import types

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import first_lanes, item, load, splat, store, where
from nnsim.engine.kernels.products import place_of_largest, tile_distance, tile_sum

REALS, GIVEN = types.float32[::1], types.Array(types.float32, 1, "C", readonly=True)
_INDICES, _WIDEST, _NARROWEST = types.int32[::1], 1e-20, 1e20


@inline
def _place(unit: int, k: int, width: int) -> int:
    return (unit // LANES * width + k) * LANES + unit % LANES


@inline
def _pull(points: Any, unit: int, inputs: Any, start: int, width: int, rate: float) -> None:
    square = 0.0
    for k in range(width):
        at = _place(unit, k, width)
        points[at] = item(points, at) + rate * (item(inputs, start + k) - item(points, at))
        square += item(points, at) ** 2
    scale = 1 / math.sqrt(square) if square > 0 else 1.0
    for k in range(width):
        points[_place(unit, k, width)] *= scale


def _quantise(
    inputs: Any, classes: Any, order: Any, points: Any, labels: Any, count: int, scores: Any, rivals: Any, rates: Any
) -> None:
    """`rivals` gets the class that each pattern is mistaken for, or -1."""
    width, room = len(inputs) // len(classes), len(labels)
    for pattern in order:
        for at in range(0, count, LANES):
            score, is_own = (
                tile_sum(points, at * width, inputs, pattern * width, width),
                load(labels, at) == classes[pattern],
            )
            store(scores, at, where(is_own, score, -np.inf))
            store(scores, room + at, where(is_own, -np.inf, score))
        own, other = place_of_largest(scores, np.int64(0), count), place_of_largest(scores, room, count)
        is_wrong = scores[own] <= scores[room + other]
        rivals[pattern] = labels[other] if is_wrong else -1
        if is_wrong and (rates[0] or rates[1]):
            _pull(points, own, inputs, pattern * width, width, rates[0])
            _pull(points, other, inputs, pattern * width, width, -rates[1])


def _cover(
    inputs: Any,
    classes: Any,
    order: Any,
    points: Any,
    labels: Any,
    count: int,
    scores: Any,
    widths: Any,
    votes: Any,
    limits: Any,
) -> int:
    """Gives the new count of units. `limits` are −ln θ⁺ and −ln θ⁻, to compare with b·q."""
    width = len(inputs) // len(classes)
    for pattern in order:
        label, nearest = classes[pattern], splat(np.inf)
        for at in range(0, count, LANES):
            q, b = tile_distance(points, at * width, inputs, pattern * width, width), load(widths, at)
            is_own = load(labels, at) == label
            is_other = first_lanes(count - at) & ~is_own
            store(scores, at, where(is_own, -(b * q), -np.inf))
            nearest = where(is_other & (q < nearest), q, nearest)
            if simd.bits_of(is_other & (b * q < limits[1])):
                narrowed = where(q > 0, limits[1] / q, _NARROWEST)
                store(
                    widths, at, where(is_other & (narrowed > b), where(narrowed < _NARROWEST, narrowed, _NARROWEST), b)
                )
        best = place_of_largest(scores, np.int64(0), count)
        if label >= 0 and count and -scores[best] <= limits[0]:
            votes[best] += 1
        elif label >= 0 and count < len(labels):
            for k in range(width):
                points[_place(count, k, width)] = item(inputs, pattern * width + k)
            widths[count] = min(max(limits[1] / -simd.largest(-nearest), _WIDEST), _NARROWEST)
            labels[count], votes[count], count = label, 1, count + 1
    return count


@cache
def prototype_kernels() -> tuple[Any, Any]:
    shared, pair = (GIVEN, GIVEN, _INDICES, REALS, REALS, types.int64, REALS), types.UniTuple(types.float64, 2)
    return (
        entry_point(_quantise, types.void(*shared, _INDICES, pair)),
        entry_point(_cover, types.int64(*shared, REALS, REALS, pair)),
    )
