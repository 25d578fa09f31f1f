"""The forward pass, for a single pattern or for a block."""

from typing import Any

import numpy as np

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import call_with
from nnsim.engine.jit.simd import first_lanes, item, load, mask_of, splat, store, where
from nnsim.engine.kernels import random_numbers
from nnsim.engine.kernels.activation import activation_and_slope, output_of
from nnsim.engine.kernels.products import Matrix, add_product
from nnsim.engine.workspace import DROP_OUT, SHIFT, SLIDE_FORWARD, Source, Workspace
from nnsim.network.combiners import COMBINERS, SUM, Combiner


def _ending(combiner: Combiner) -> Any:
    return lambda total, has_links: [np.where(has_links, combiner.finish(total), combiner.empty)]


_PLAIN_SUM = COMBINERS.index(SUM)
_start = simd.switch([lambda each=each: [each.start] for each in COMBINERS], 1)
_fold = simd.switch([lambda *operands, each=each: [each.fold(*operands)] for each in COMBINERS], 1)
_finish = simd.switch([_ending(each) for each in COMBINERS], 1)


@subroutine
def forward(work: Workspace, source: Source, position: int, count: int, single: Any, first: Any, end: int) -> None:
    """Run `count` patterns from this place in the order through some stages. `single` takes the path tuned for one."""
    if first == 0:
        _present(work, source, position, count)
        if source.shift or source.flips:
            call_with(work.extra, SHIFT, work, source, position, count)
    for number in range(first, end):
        stage = work.stages[number]
        if number > 0:
            for index in range(stage.first_bundle, stage.end_bundle):
                bundle = work.bundles[index]
                if not bundle.dense:
                    if len(source.lined_up) and bundle.source < work.n_lined_up:
                        _copy_operands(work, source, bundle, position, count)
                    else:
                        _fetch_operands(work, bundle, count)
                    _sum_sparse(work, bundle, count)
                elif single or bundle.mostly_zeros:
                    for p in range(count):
                        _sum_dense_single(work, bundle, p * work.n_slots)
                else:
                    _sum_dense(work, bundle, count)
            if stage.first_window < stage.end_window:
                call_with(work.extra, SLIDE_FORWARD, work, number, count, 0)
            else:
                activate(work, stage, stage.function, 0, count, 0)
        if stage.softmax:
            _normalise(work, stage, count)
        if stage.has_output_function:
            _apply_output_functions(work, stage, count)
        if source.drops_out and stage.dropout > 0:
            call_with(work.extra, DROP_OUT, work, number, position, count)
        if stage.feeds_sparse and (number > 0 or len(source.lined_up) == 0 or work.n_lined_up < len(work.sources)):
            _turn_outputs(work, stage, count)


@inline
def _present(work: Workspace, source: Source, position: int, count: int) -> None:
    inputs, outputs, width = source.inputs, work.outputs, work.n_inputs
    whole = width - width % LANES
    for p in range(count):
        start, here = item(source.order, position + p) * width, p * work.n_slots
        coming = item(source.order, min(position + p + 4, len(source.order) - 1)) * width
        for k in range(0, whole, LANES):
            simd.prefetch(inputs, coming + k)
            store(outputs, here + k, load(inputs, start + k))
        if whole < width:
            store(outputs, here + whole, simd.load_first(inputs, start + whole, width - whole))
        if source.noise > 0:
            stream = random_numbers.stream(work.seed, work.epoch, random_numbers.NOISE)
            for k in range(width):
                outputs[here + k] += source.noise * (2 * random_numbers.uniform(stream, (position + p) * width + k) - 1)


@inline
def _sum_dense(work: Workspace, bundle: Any, count: int) -> None:
    nets = Matrix(work.nets, bundle.slot, work.n_slots, LANES)
    outputs = Matrix(work.outputs, bundle.source, work.n_slots, 1)
    weights = Matrix(work.weights, bundle.first_row * LANES, LANES, bundle.rows * LANES)
    add_product(nets, outputs, weights, count, bundle.tiles, bundle.rows)


@inline
def _sum_dense_single(work: Workspace, bundle: Any, here: int) -> None:
    outputs, weights, live, nets = work.outputs, work.weights, work.live, work.nets
    source, target, rows, first = here + bundle.source, here + bundle.slot, bundle.rows, bundle.live + 1
    count = live[bundle.live] = list_live_sources(work, bundle, here) if bundle.skips_zeros else rows
    if 2 * count >= rows:  # going by the list costs twice as much per row
        count = live[bundle.live] = rows
    for tile in range(bundle.tiles):
        base = (bundle.first_row + tile * rows) * LANES
        # Four sums, as each addition has to wait for the one before it.
        a, b, c, d = load(nets, target + tile * LANES), splat(0), splat(0), splat(0)
        if count < rows:
            for k in range(first, first + count):
                row = item(live, k)
                a, b, c, d = b, c, d, a + load(weights, base + row * LANES) * item(outputs, source + row)
        else:
            for row in range(0, rows - 3, 4):
                a += load(weights, base + row * LANES) * item(outputs, source + row)
                b += load(weights, base + (row + 1) * LANES) * item(outputs, source + row + 1)
                c += load(weights, base + (row + 2) * LANES) * item(outputs, source + row + 2)
                d += load(weights, base + (row + 3) * LANES) * item(outputs, source + row + 3)
            for row in range(rows & ~3, rows):
                a += load(weights, base + row * LANES) * item(outputs, source + row)
        store(nets, target + tile * LANES, (a + b) + (c + d))


@inline
def list_live_sources(work: Workspace, bundle: Any, here: int) -> int:
    """Pictures and codes are mostly zeros, which add nothing and change no weight later. Gives how many are listed."""
    count, rows = 0, bundle.rows
    for k in range(0, rows, LANES):
        nonzero = (load(work.outputs, here + bundle.source + k) != 0) & first_lanes(rows - k)
        simd.append_lanes(work.live, bundle.live + 1 + count, k, nonzero)
        count += simd.count_of(nonzero)
    return count


@inline
def _turn_outputs(work: Workspace, stage: Any, count: int) -> None:
    """Each whole group of patterns gets a vector per unit, with a lane per pattern."""
    for p in range(0, count - LANES + 1, LANES):
        for slot in range(stage.slot, stage.slot + stage.size, LANES):
            here = p * work.n_slots
            simd.transpose(
                work.turned, here + slot * LANES, LANES, work.outputs, here + slot, work.lanes, 0, work.n_slots
            )


@inline
def _fetch_operands(work: Workspace, bundle: Any, count: int) -> None:
    """Turning vectors for a group of patterns at once takes a fifth of the time of fetching lane by lane."""
    sources, operands, grouped = work.sources, work.operands, count - count % LANES
    first, end = bundle.source, bundle.source + bundle.rows * LANES
    for p in range(0, grouped, LANES):
        for at in range(first, end, LANES):
            simd.transpose(
                operands, p * len(sources) + at, len(sources), work.turned, p * work.n_slots, sources, at, LANES
            )
    for p in range(grouped, count):
        for at in range(first, end, LANES):
            store(operands, p * len(sources) + at, simd.gather(work.outputs, p * work.n_slots, sources, at))


@inline
def _copy_operands(work: Workspace, source: Source, bundle: Any, position: int, count: int) -> None:
    operands, lined_up = work.operands, source.lined_up
    for p in range(count):
        origin, kept = item(source.order, position + p) * work.n_lined_up, p * len(work.sources)
        for at in range(bundle.source, bundle.source + bundle.rows * LANES, LANES):
            store(operands, kept + at, load(lined_up, origin + at))


@inline
def _sum_sparse(work: Workspace, bundle: Any, count: int) -> None:
    weights, operands, combiner, first_row = work.weights, work.operands, bundle.combiner, bundle.first_row
    for p in range(count):
        kept, (total,) = p * len(work.sources) + bundle.source, _start(combiner)
        if combiner == _PLAIN_SUM:  # a missing link has the weight 0, so it needs no mask
            # Four sums, as each addition has to wait for the one before it.
            a, b, c, at, whole = splat(0), splat(0), splat(0), first_row * LANES, bundle.rows // 4 * 4 * LANES
            for k in range(0, whole, 4 * LANES):
                total += load(weights, at + k) * load(operands, kept + k)
                a += load(weights, at + k + LANES) * load(operands, kept + k + LANES)
                b += load(weights, at + k + 2 * LANES) * load(operands, kept + k + 2 * LANES)
                c += load(weights, at + k + 3 * LANES) * load(operands, kept + k + 3 * LANES)
            for k in range(whole, bundle.rows * LANES, LANES):
                total += load(weights, at + k) * load(operands, kept + k)
            total = (total + a) + (b + c)
        else:
            has_links = first_lanes(0)
            for row in range(bundle.rows):
                linked = mask_of(item(work.present, first_row + row))
                (folded,) = _fold(
                    combiner, total, load(weights, (first_row + row) * LANES), load(operands, kept + row * LANES)
                )
                total, has_links = where(linked, folded, total), has_links | linked
            (total,) = _finish(combiner, total, has_links)
        at = p * work.n_slots + bundle.slot
        store(work.nets, at, load(work.nets, at) + where(mask_of(bundle.members), total, 0))


@inline
def activate(work: Workspace, stage: Any, function: int, first: int, count: int, first_net: int) -> None:
    """For `count` patterns from the `first` on, whose net inputs start at `first_net`."""
    nets, outputs, slopes, errors, old = work.nets, work.outputs, work.slopes, work.errors, work.old
    parameter, remembers, n_slots = stage.parameter, stage.remembers, work.n_slots
    keeps_sum, weights = work.linear_error, work.weights
    for slot in range(stage.slot, stage.slot + stage.size, LANES):
        bias = load(weights, slot)
        for k in range(slot, slot + count * n_slots, n_slots):
            at, net = first * n_slots + k, load(nets, first_net + k)
            activation, slope = activation_and_slope(function, net, bias, load(old, slot), parameter)
            store(outputs, at, activation)
            # Adaline has no use for the slope, but needs the sum.
            store(slopes, at, net if keeps_sum else slope)
            store(nets, first_net + k, splat(0))
            store(errors, at, splat(0))
            if remembers:
                store(old, slot, activation)


@inline
def _normalise(work: Workspace, stage: Any, count: int) -> None:
    outputs = work.outputs
    for p in range(count):
        start = p * work.n_slots + stage.slot
        end = start + stage.size
        highest, total = splat(-np.inf), splat(0)
        for at in range(start, end, LANES):
            highest = simd.maximum(highest, where(first_lanes(end - at), load(outputs, at), -np.inf))
        top = simd.largest(highest)
        for at in range(start, end, LANES):
            power = where(first_lanes(end - at), simd.exp(load(outputs, at) - top), 0)
            store(outputs, at, power)
            total += power
        divisor = simd.total(total)
        for at in range(start, end, LANES):
            store(outputs, at, load(outputs, at) / divisor)


@inline
def _apply_output_functions(work: Workspace, stage: Any, count: int) -> None:
    for p in range(count):
        for slot in range(stage.slot, stage.slot + stage.size, LANES):
            at = p * work.n_slots + slot
            store(work.outputs, at, output_of(load(work.output_function, slot), load(work.outputs, at)))
