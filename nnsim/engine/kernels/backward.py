"""The backward pass: from the output errors to each unit's δ, and from the δs to the gradient."""

from typing import Any

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import call_with
from nnsim.engine.jit.simd import item, load, mask_of, splat, store, where
from nnsim.engine.kernels.forward import list_live_sources
from nnsim.engine.kernels.products import Matrix, add_product
from nnsim.engine.workspace import SLIDE_BACKWARD, Workspace


@subroutine
def backward(work: Workspace, count: int, single: bool) -> None:
    for number in range(len(work.stages) - 1, 0, -1):
        stage = work.stages[number]
        if stage.first_window < stage.end_window:
            call_with(work.extra, SLIDE_BACKWARD, work, number, count, 0)
        elif stage.plain_delta:
            pass
        elif stage.softmax:
            _through_softmax(work, stage, count)
        else:
            _through_slopes(work, stage, count)
        for index in range(stage.first_bundle, stage.end_bundle):
            bundle = work.bundles[index]
            if not bundle.backward:
                continue
            if not bundle.dense:
                _spread_sparse(work, bundle, count)
            elif single:
                _spread_dense_single(work, bundle)
            else:
                _spread_dense(work, bundle, count)


@inline
def _through_slopes(work: Workspace, stage: Any, count: int) -> None:
    errors, slopes, flat_spot = work.errors, work.slopes, splat(work.flat_spot)
    for p in range(count):
        start = p * work.n_slots + stage.slot
        for at in range(start, start + stage.size, LANES):
            store(errors, at, load(errors, at) * (load(slopes, at) + flat_spot))


@inline
def _through_softmax(work: Workspace, stage: Any, count: int) -> None:
    errors, outputs = work.errors, work.outputs
    for p in range(count):
        start = p * work.n_slots + stage.slot
        weighted = splat(0)
        for at in range(start, start + stage.size, LANES):
            weighted += load(errors, at) * load(outputs, at)
        mean = simd.total(weighted)
        for at in range(start, start + stage.size, LANES):
            store(errors, at, load(outputs, at) * (load(errors, at) - mean))


@inline
def _spread_dense(work: Workspace, bundle: Any, count: int) -> None:
    errors = Matrix(work.errors, bundle.source, work.n_slots, LANES)
    deltas = Matrix(work.errors, bundle.slot, work.n_slots, 1)
    weights = Matrix(work.transposed, bundle.transposed, LANES, bundle.size * LANES)
    add_product(errors, deltas, weights, count, (bundle.rows + LANES - 1) // LANES, bundle.size)


@inline
def _spread_dense_single(work: Workspace, bundle: Any) -> None:
    errors, weights, rows = work.errors, work.weights, bundle.rows
    for first in range(0, rows, LANES):
        arriving = splat(0)
        for lane in range(0, min(LANES, rows - first), 4):
            # Past the end the last row is taken again. It lands in padding, which feeds nothing.
            r0, r1 = first + lane, min(first + lane + 1, rows - 1)
            r2, r3 = min(first + lane + 2, rows - 1), min(first + lane + 3, rows - 1)
            a = b = c = d = splat(0)
            for tile in range(bundle.tiles):
                base, delta = bundle.first_row + tile * rows, load(errors, bundle.slot + tile * LANES)
                a += load(weights, (base + r0) * LANES) * delta
                b += load(weights, (base + r1) * LANES) * delta
                c += load(weights, (base + r2) * LANES) * delta
                d += load(weights, (base + r3) * LANES) * delta
            arriving = where(mask_of(0b1111 << lane), simd.four_totals(a, b, c, d), arriving)
        store(errors, bundle.source + first, load(errors, bundle.source + first) + arriving)


@inline
def _spread_sparse(work: Workspace, bundle: Any, count: int) -> None:
    errors, weights, sources = work.errors, work.weights, work.sources
    for p in range(count):
        here = p * work.n_slots
        for k in range(bundle.rows * LANES):
            delta = item(errors, here + bundle.slot + k % LANES)
            errors[here + item(sources, bundle.source + k)] += item(weights, bundle.first_row * LANES + k) * delta


@subroutine
def add_gradient(work: Workspace, count: int) -> None:
    gradient, errors, operands, n_slots = work.gradient, work.errors, work.operands, work.n_slots
    for number in range(1, len(work.stages)):
        stage = work.stages[number]
        if stage.first_window < stage.end_window:  # its biases were done on the way back
            continue
        for slot in range(stage.slot, stage.slot + stage.size, LANES):
            total, bias_input = load(gradient, slot), load(work.bias_input, slot)
            for p in range(count):
                total += load(errors, p * n_slots + slot) * bias_input
            store(gradient, slot, total)

    for bundle in work.bundles:
        first, rows = bundle.first_row * LANES, bundle.rows
        if bundle.mostly_zeros:
            _add_gradient_by_list(work, bundle, count)
            continue
        if bundle.dense:
            sums = Matrix(gradient, first, LANES, rows * LANES)
            outputs = Matrix(work.outputs, bundle.source, 1, n_slots)
            add_product(sums, outputs, Matrix(errors, bundle.slot, n_slots, LANES), rows, bundle.tiles, count)
            continue
        for p in range(count):
            delta, kept = load(errors, p * n_slots + bundle.slot), p * len(work.sources) + bundle.source
            for k in range(0, rows * LANES, LANES):
                store(gradient, first + k, load(gradient, first + k) + delta * load(operands, kept + k))


@inline
def _add_gradient_by_list(work: Workspace, bundle: Any, count: int) -> None:
    gradient, live = work.gradient, work.live
    for here in range(0, count * work.n_slots, work.n_slots):
        for k in range(list_live_sources(work, bundle, here)):
            row = item(live, bundle.live + 1 + k)
            output = item(work.outputs, here + bundle.source + row)
            for tile in range(bundle.tiles):
                at = (bundle.first_row + tile * bundle.rows + row) * LANES
                store(gradient, at, load(gradient, at) + load(work.errors, here + bundle.slot + tile * LANES) * output)


@inline
def transpose_weights(work: Workspace) -> None:
    transposed, weights, origins = work.transposed, work.weights, work.transposed_from
    for at in range(0, len(transposed), LANES):
        store(transposed, at, simd.gather(weights, 0, origins, at))
