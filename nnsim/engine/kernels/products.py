"""The matrix product behind all three passes over a block of patterns, and the sums over one tile."""

from typing import Any, NamedTuple

import numpy as np

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import first_lanes, item, load, load_tiles, splat, store, store_tiles, where


class Matrix(NamedTuple):
    """A view into a flat array."""

    values: Any
    start: int
    row_step: int
    column_step: int  # from number to number in `a`, from tile to tile in `b` and `c`


def _six_rows(tiles: int) -> Any:
    """Six rows by two tiles keep twelve sums in registers, which every vector unit has room for."""

    @inline
    def add(c: Matrix, a: Matrix, b: Matrix, row: int, last_row: int, tile: int, depth: int) -> None:
        # Past the end the last row is computed again, which stores the same result twice.
        r0, r1, r2 = row, min(row + 1, last_row), min(row + 2, last_row)
        r3, r4, r5 = min(row + 3, last_row), min(row + 4, last_row), min(row + 5, last_row)
        sums, at, down, across = c.values, c.start + tile * c.column_step, c.row_step, c.column_step
        s0 = load_tiles(sums, at + r0 * down, across, tiles)
        s1 = load_tiles(sums, at + r1 * down, across, tiles)
        s2 = load_tiles(sums, at + r2 * down, across, tiles)
        s3 = load_tiles(sums, at + r3 * down, across, tiles)
        s4 = load_tiles(sums, at + r4 * down, across, tiles)
        s5 = load_tiles(sums, at + r5 * down, across, tiles)
        left, right = a.start, b.start + tile * b.column_step
        for _ in range(depth):
            vector = load_tiles(b.values, right, b.column_step, tiles)
            s0 += vector * item(a.values, left + r0 * a.row_step)
            s1 += vector * item(a.values, left + r1 * a.row_step)
            s2 += vector * item(a.values, left + r2 * a.row_step)
            s3 += vector * item(a.values, left + r3 * a.row_step)
            s4 += vector * item(a.values, left + r4 * a.row_step)
            s5 += vector * item(a.values, left + r5 * a.row_step)
            left += a.column_step
            right += b.row_step
        store_tiles(sums, at + r0 * down, across, s0)
        store_tiles(sums, at + r1 * down, across, s1)
        store_tiles(sums, at + r2 * down, across, s2)
        store_tiles(sums, at + r3 * down, across, s3)
        store_tiles(sums, at + r4 * down, across, s4)
        store_tiles(sums, at + r5 * down, across, s5)

    return add


_add_one_tile, _add_two_tiles = _six_rows(1), _six_rows(2)


@subroutine
def add_product(c: Matrix, a: Matrix, b: Matrix, rows: int, tiles: int, depth: int) -> None:
    """c += a·b. Each sum runs in order of depth, so the size of a block never changes a result."""
    for tile in range(0, tiles, 2):
        for row in range(0, rows, 6):
            if tile + 1 < tiles:
                _add_two_tiles(c, a, b, row, rows - 1, tile, depth)
            else:
                _add_one_tile(c, a, b, row, rows - 1, tile, depth)


@inline
def tile_sum(weights: Any, at: Any, values: Any, start: int, rows: int) -> simd.Vector:
    """Σ w·value over the rows of one tile."""
    a = b = c = d = splat(0)
    for row in range(rows):  # four sums, as each addition has to wait for the one before it
        a, b, c, d = b, c, d, a + load(weights, at + row * LANES) * item(values, start + row)
    return (a + b) + (c + d)


@inline
def tile_distance(weights: Any, at: int, values: Any, start: int, rows: int) -> simd.Vector:
    """Σ (w − value)² over the rows of one tile."""
    a = b = c = d = splat(0)
    for row in range(rows):
        gap = load(weights, at + row * LANES) - item(values, start + row)
        a, b, c, d = b, c, d, a + gap * gap
    return (a + b) + (c + d)


@inline
def place_of_largest(values: Any, start: Any, count: int) -> int:
    """The first of them. There must be room for whole vectors."""
    highest = splat(-np.inf)
    for at in range(0, count, LANES):
        highest = simd.maximum(highest, where(first_lanes(count - at), load(values, start + at), -np.inf))
    top = simd.largest(highest)
    for at in range(0, count, LANES):
        bits = simd.bits_of(first_lanes(count - at) & (load(values, start + at) == top))
        if bits:
            return int(at + simd.count_of(simd.mask_of((bits & -bits) - 1)))
    return 0


@inline
def copy(origin: Any, destination: Any) -> None:
    for at in range(0, len(origin), LANES):
        store(destination, at, load(origin, at))
