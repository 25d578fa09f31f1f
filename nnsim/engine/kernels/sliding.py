"""Convolution and pooling, forwards and backwards. `engine/windows.py` describes the layout."""

from typing import Any, NamedTuple

import numpy as np

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import first_lanes, item, load, load_tiles, splat, store, store_tiles, where
from nnsim.engine.kernels.activation import selector_of
from nnsim.engine.kernels.forward import activate
from nnsim.engine.kernels.products import Matrix
from nnsim.engine.windows import AVERAGE, CONVOLUTION
from nnsim.engine.workspace import Workspace
from nnsim.network.activations import parse_activation
from nnsim.network.network import LINEAR

_WORD = 64  # δs that are searched at once
_RELU, _LINEAR = (selector_of(parse_activation(name)[0]) for name in ("Act_ReLU", LINEAR))


class Run(NamedTuple):
    """Numbers from some place of an array on."""

    values: Any
    start: int


class Cells(NamedTuple):
    """A matrix whose rows and columns lie where two tables say."""

    values: Any
    start: int
    rows: int  # places in `Workspace.tables`
    columns: Any


@inline
def _fetch(work: Workspace, values: Any, start: int, table: int, shortcuts: int, at: int) -> simd.Vector:
    """A vector of the numbers that a `table` lists. Most lie side by side, and then one load will do."""
    first = item(work.tables, shortcuts + at // LANES)
    if first >= 0:
        return load(values, start + first)
    return simd.gather(values, start, work.tables, table + at)


@inline
def _picture(work: Workspace, window: Any, here: int) -> Run:
    """The source's outputs for the pattern whose slots start `here`."""
    if not window.is_copied:
        return Run(work.outputs, here + window.source)
    for at in range(0, window.size, LANES):
        store(work.picture, at, _fetch(work, work.outputs, here, window.gather, window.gather_shortcuts, at))
    return Run(work.picture, 0)


@subroutine
def slide_forward(work: Workspace, stage: Any, count: int) -> None:
    """Maps are large, so each of `count` patterns' are finished while they are in the cache."""
    for p in range(count):
        nets = p * work.n_slots if stage.first_bundle < stage.end_bundle else 0
        _add_windows(work, stage, p, nets)
        # Given a constant, the compiler makes a loop for that function alone.
        if stage.function == _RELU:
            activate(work, stage, _RELU, p, 1, nets)
        elif stage.function == _LINEAR:
            activate(work, stage, _LINEAR, p, 1, nets)
        else:
            activate(work, stage, stage.function, p, 1, nets)


@inline
def _add_windows(work: Workspace, stage: Any, p: int, nets: int) -> None:
    """Add what the windows give a stage for the pattern `p` to the net inputs, whose slots start at `nets`."""
    for number in range(stage.first_window, stage.end_window):
        window = work.windows[number]
        picture = _picture(work, window, p * work.n_slots)
        is_first = number == stage.first_window and stage.first_bundle == stage.end_bundle
        sums = Run(work.nets, nets + stage.slot) if is_first else Run(work.sums, 0)
        if window.kind == CONVOLUTION:
            _convolve(work, window, picture, sums)
        else:
            _pool(work, window, picture, sums)
        if not is_first:
            for k in range(0, stage.size, LANES):
                at = nets + stage.slot + k
                store(work.nets, at, load(work.nets, at) + where(first_lanes(stage.size - k), load(work.sums, k), 0))


def _six_rows(tiles: int) -> Any:
    """The matrix product of `products.py`, for one or two `tiles` of a matrix that tables describe."""

    @inline
    def put(c: Cells, at: int, sums: Any, adds: bool) -> None:
        store_tiles(c.values, at, c.columns, sums + load_tiles(c.values, at, c.columns, tiles) if adds else sums)

    @subroutine
    def multiply(tables: Any, c: Cells, a: Cells, b: Matrix, rows: int, depth: int, adds: bool) -> None:
        """c = a·b, or c += a·b. Here `c.columns` is the distance from tile to tile."""
        values, last = a.values, rows - 1
        for row in range(0, rows, 6):
            a0, a1 = a.start + item(tables, a.rows + row), a.start + item(tables, a.rows + min(row + 1, last))
            a2, a3 = (
                a.start + item(tables, a.rows + min(row + 2, last)),
                a.start + item(tables, a.rows + min(row + 3, last)),
            )
            a4, a5 = (
                a.start + item(tables, a.rows + min(row + 4, last)),
                a.start + item(tables, a.rows + min(row + 5, last)),
            )
            vector, column = load_tiles(b.values, b.start, b.column_step, tiles), item(tables, a.columns)
            s0, s1 = vector * item(values, a0 + column), vector * item(values, a1 + column)
            s2, s3 = vector * item(values, a2 + column), vector * item(values, a3 + column)
            s4, s5 = vector * item(values, a4 + column), vector * item(values, a5 + column)
            for k in range(1, depth):
                vector = load_tiles(b.values, b.start + k * b.row_step, b.column_step, tiles)
                column = item(tables, a.columns + k)
                s0 += vector * item(values, a0 + column)
                s1 += vector * item(values, a1 + column)
                s2 += vector * item(values, a2 + column)
                s3 += vector * item(values, a3 + column)
                s4 += vector * item(values, a4 + column)
                s5 += vector * item(values, a5 + column)
            put(c, c.start + item(tables, c.rows + row), s0, adds)
            if row + 1 < rows:
                put(c, c.start + item(tables, c.rows + row + 1), s1, adds)
            if row + 2 < rows:
                put(c, c.start + item(tables, c.rows + row + 2), s2, adds)
            if row + 3 < rows:
                put(c, c.start + item(tables, c.rows + row + 3), s3, adds)
            if row + 4 < rows:
                put(c, c.start + item(tables, c.rows + row + 4), s4, adds)
            if row + 5 < rows:
                put(c, c.start + item(tables, c.rows + row + 5), s5, adds)

    return multiply


_one_tile, _two_tiles = _six_rows(1), _six_rows(2)


@inline
def _multiply(tables: Any, c: Cells, a: Cells, b: Matrix, rows: int, depth: int, adds: Any, is_pair: Any) -> None:
    if is_pair:
        _two_tiles(tables, c, a, b, rows, depth, adds)
    else:
        _one_tile(tables, c, a, b, rows, depth, adds)


@inline
def _convolve(work: Workspace, window: Any, picture: Run, sums: Run) -> None:
    """Net inputs = windows · kernels."""
    windows, depth = Cells(picture.values, picture.start, window.corners, window.offsets), window.depth
    # The last tile's spare lanes spill zeros over the next place. So it goes first, and the others write over them.
    for tile in range((window.tiles - 1) // 2 * 2, -1, -2):
        nets = Cells(sums.values, sums.start + tile * LANES, window.firsts, np.int64(LANES))
        kernels = Matrix(work.weights, (window.first_row + tile * depth) * LANES, LANES, depth * LANES)
        _multiply(work.tables, nets, windows, kernels, window.places, depth, np.bool_(False), tile + 1 < window.tiles)


@inline
def _pool(work: Workspace, window: Any, picture: Run, sums: Run) -> None:
    tables, values, depth, offsets, n_maps = work.tables, picture.values, window.depth, window.offsets, window.maps
    is_average, share = window.kind == AVERAGE, splat(1 / window.depth)
    for place in range(window.places):
        corner = picture.start + item(tables, window.corners + place)
        for first in range(0, n_maps, LANES):
            result = load(values, corner + first)
            for k in range(1, depth):
                other = load(values, corner + first + item(tables, offsets + k))
                result = result + other if is_average else simd.maximum(result, other)
            result = result * share if is_average else result
            store(sums.values, sums.start + place * n_maps + first, where(first_lanes(n_maps - first), result, 0))


@subroutine
def slide_backward(work: Workspace, stage: Any, count: int) -> None:
    """For `count` patterns: turn a stage's errors into δs, add its gradient, and send the errors to the sources."""
    for number in range(stage.first_window, stage.end_window):
        window = work.windows[number]
        if window.goes_by_delta or window.backward:
            for at in range(0, window.maps * window.vectors * LANES, LANES):
                store(work.patches, at, simd.gather(work.weights, 0, work.tables, window.from_weights + at))
        if window.goes_by_delta:
            for at in range(0, window.maps * window.vectors * LANES, LANES):
                store(work.patch_gradient, at, simd.gather(work.gradient, 0, work.tables, window.from_weights + at))
        for here in range(0, count * work.n_slots, work.n_slots):
            if number == stage.first_window:
                _to_deltas(work, stage, here)
            _back_from_pattern(work, window, here + stage.slot, here)
        if window.goes_by_delta:
            for k in range(0, window.tiles * window.depth * LANES, LANES):
                summed = simd.gather(work.patch_gradient, 0, work.tables, window.to_weights + k)
                store(work.gradient, window.first_row * LANES + k, summed)


@inline
def _to_deltas(work: Workspace, stage: Any, here: int) -> None:
    """The biases get their gradient here too, while the δs are in the cache."""
    errors, slopes, gradient = work.errors, work.slopes, work.gradient
    flat_spot, is_plain = splat(work.flat_spot if stage.has_kernels else 0), stage.plain_delta
    for slot in range(stage.slot, stage.slot + stage.size, LANES):
        delta = load(errors, here + slot)
        if not is_plain:
            delta *= load(slopes, here + slot) + flat_spot
            store(errors, here + slot, delta)
        store(gradient, slot, load(gradient, slot) + delta)


@inline
def _back_from_pattern(work: Workspace, window: Any, deltas: int, here: int) -> None:
    if not (window.backward or window.kind == CONVOLUTION):
        return
    picture, errors = _picture(work, window, here), Run(work.errors, here + window.source)
    if window.is_copied and window.backward:
        errors = Run(work.picture_errors, 0)
        for at in range(0, window.size + LANES, LANES):
            store(errors.values, at, splat(0))
    if window.goes_by_delta:
        _back_by_delta(work, window, picture, errors, deltas)
    elif window.kind == CONVOLUTION:
        _back_by_products(work, window, picture, errors, deltas)
    else:
        _pool_back(work, window, picture, errors, deltas)
    if window.is_copied and window.backward:
        for k in range(0, window.span, LANES):
            at = here + window.source + k
            store(
                work.errors,
                at,
                load(work.errors, at) + _fetch(work, errors.values, 0, window.scatter, window.scatter_shortcuts, k),
            )


@inline
def _back_by_products(work: Workspace, window: Any, picture: Run, errors: Run, deltas: int) -> None:
    """Gradient += windows, transposed, · δs. The windows' errors += δs · patches."""
    tables, depth, vectors, adds = work.tables, window.depth, window.vectors, np.bool_(True)
    transposed = Cells(picture.values, picture.start, window.offsets, window.corners)
    for tile in range(0, window.tiles, 2):
        gradient = Cells(work.gradient, (window.first_row + tile * depth) * LANES, window.weight_rows, depth * LANES)
        by_place = Matrix(work.errors, deltas + tile * LANES, window.maps, LANES)
        _multiply(tables, gradient, transposed, by_place, depth, window.places, adds, tile + 1 < window.tiles)
    all_deltas, k = Cells(work.errors, deltas, window.firsts, window.counting), 0
    while window.backward and k < vectors:
        offset = item(tables, window.strides + k)
        distance = np.int64(item(tables, window.strides + min(k + 1, vectors - 1)) - offset)
        is_pair = distance >= LANES  # two vectors that overlap cannot be added to at once
        sent = Cells(errors.values, errors.start + offset, window.corners, distance)
        patches = Matrix(work.patches, k * LANES, vectors * LANES, LANES)
        _multiply(tables, sent, all_deltas, patches, window.places, window.maps, adds, is_pair)
        k += 2 if is_pair else 1


@inline
def _back_by_delta(work: Workspace, window: Any, picture: Run, errors: Run, deltas: int) -> None:
    """The same, for each δ that is not zero."""
    tables, values, patches, gradient, all_deltas = (
        work.tables,
        picture.values,
        work.patches,
        work.patch_gradient,
        work.errors,
    )
    size, vectors, strides, owners, goes_back = (
        window.places * window.maps,
        window.vectors,
        window.strides,
        window.owners,
        window.backward,
    )
    for first in range(0, size, _WORD):
        bits = 0
        for k in range(0, min(_WORD, size - first), LANES):
            bits |= simd.bits_of((load(all_deltas, deltas + first + k) != 0) & first_lanes(size - first - k)) << k
        while bits:
            unit = first + simd.lowest_bit(bits)
            bits &= bits - 1
            delta, corner = splat(item(all_deltas, deltas + unit)), np.int64(item(tables, owners + 2 * unit))
            patch, seen, sent = (
                np.int64(item(tables, owners + 2 * unit + 1)),
                picture.start + corner,
                errors.start + corner,
            )
            for k in range(vectors):
                at, offset = patch + k * LANES, item(tables, strides + k)
                store(gradient, at, load(gradient, at) + delta * load(values, seen + offset))
                if goes_back:
                    store(errors.values, sent + offset, load(errors.values, sent + offset) + delta * load(patches, at))


@inline
def _pool_back(work: Workspace, window: Any, picture: Run, errors: Run, deltas: int) -> None:
    """The error goes to the first of the largest outputs, or in equal shares to all."""
    tables, values, winners, n_maps = work.tables, picture.values, work.sums, window.maps
    depth, offsets, corners, is_average = window.depth, window.offsets, window.corners, window.kind == AVERAGE
    for first in range(0, n_maps, LANES):
        real = first_lanes(n_maps - first)
        for place in range(0 if is_average else window.places):
            corner = picture.start + item(tables, corners + place) + first
            highest, winner = load(values, corner), splat(0)
            for k in range(1, depth):
                other = load(values, corner + item(tables, offsets + k))
                winner, highest = where(other > highest, k, winner), simd.maximum(highest, other)
            store(winners, place * LANES, winner)
        # One cell of the window at a time: a load that overlaps the store just before it has to wait.
        for k in range(depth):
            start, share = errors.start + first + item(tables, offsets + k), splat(1 / depth if is_average else 1)
            for place in range(window.places):
                gets = real if is_average else real & (load(winners, place * LANES) == k)
                at, delta = start + item(tables, corners + place), load(work.errors, deltas + place * n_maps + first)
                store(errors.values, at, load(errors.values, at) + where(gets, delta * share, 0))
