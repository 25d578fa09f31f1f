"""The forward pass, for a single pattern or for a block."""

from typing import Any

import numpy as np

from nnsim.engine.activations import OUTPUT_FUNCTIONS, Activation, Unit
from nnsim.engine.combiners import COMBINERS, Combiner
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import first_lanes, item, load, mask_of, splat, store, where
from nnsim.engine.kernels import chance
from nnsim.engine.kernels.products import Matrix, add_product
from nnsim.engine.plan import FUNCTIONS
from nnsim.engine.workspace import Source, Workspace


def _value_and_slope(function: Activation) -> Any:
    def both(*operands: Any) -> tuple[Any, Any]:
        activation = function.value(Unit(*operands))
        return activation, function.slope(Unit(*operands), activation)

    return both


def _ending(combiner: Combiner) -> Any:
    return lambda total, has_links: [np.where(has_links, combiner.finish(total), combiner.empty)]


def _any_output_function(number: Any, activation: Any) -> Any:
    output = activation
    for place, function in enumerate(OUTPUT_FUNCTIONS.values()):
        output = np.where(number == place, function(activation), output)
    return output


_activation = simd.switch([_value_and_slope(function) for function in FUNCTIONS], 2)
_output = simd.formula(_any_output_function)
_start = simd.switch([lambda each=each: [each.start] for each in COMBINERS], 1)
_fold = simd.switch([lambda *operands, each=each: [each.fold(*operands)] for each in COMBINERS], 1)
_finish = simd.switch([_ending(each) for each in COMBINERS], 1)


@subroutine
def forward(work: Workspace, source: Source, position: int, count: int, single: bool | np.bool_) -> None:
    """Run `count` patterns from this place in the order. `single` takes the path tuned for one."""
    _present(work, source, position, count)
    for number in range(len(work.stages)):
        stage = work.stages[number]
        if number > 0:
            for index in range(stage.first_bundle, stage.end_bundle):
                bundle = work.bundles[index]
                if not bundle.dense:
                    _sum_sparse(work, bundle, count)
                elif single:
                    _sum_dense_single(work, bundle)
                else:
                    _sum_dense(work, bundle, count)
            _activate(work, stage, count)
        if stage.softmax:
            _normalise(work, stage, count)
        if stage.has_output_function:
            _apply_output_functions(work, stage, count)


@inline
def _present(work: Workspace, source: Source, position: int, count: int) -> None:
    inputs, outputs, width = source.inputs, work.outputs, work.n_inputs
    for p in range(count):
        start, here = item(source.order, position + p) * width, p * work.n_slots
        for k in range(0, width, LANES):
            store(outputs, here + k, simd.load_first(inputs, start + k, width - k))
        if source.noise > 0:
            stream = chance.stream(work.seed, work.epoch, chance.NOISE)
            for k in range(width):
                outputs[here + k] += source.noise * (2 * chance.uniform(stream, (position + p) * width + k) - 1)


@inline
def _sum_dense(work: Workspace, bundle: Any, count: int) -> None:
    nets = Matrix(work.nets, bundle.slot, work.n_slots, LANES)
    outputs = Matrix(work.outputs, bundle.source, work.n_slots, 1)
    weights = Matrix(work.weights, bundle.first_row * LANES, LANES, bundle.rows * LANES)
    add_product(nets, outputs, weights, count, bundle.tiles, bundle.rows)


@inline
def _sum_dense_single(work: Workspace, bundle: Any) -> None:
    outputs, weights, live, nets = work.outputs, work.weights, work.live, work.nets
    source, rows, first = bundle.source, bundle.rows, bundle.live + 1
    # Pictures and codes are mostly zeros, which add nothing here and change no weight later.
    end = first
    for k in range(0, rows, LANES):
        nonzero = (load(outputs, source + k) != 0) & first_lanes(rows - k)
        simd.append_lanes(live, end, k, nonzero)
        end += simd.count_of(nonzero)
    live[bundle.live] = end - first

    for tile in range(bundle.tiles):
        base = (bundle.first_row + tile * rows) * LANES
        # Two sums, as each addition has to wait for the one before it.
        even, odd = load(nets, bundle.slot + tile * LANES), splat(0)
        for k in range(first, end):
            row = item(live, k)
            even, odd = odd, even + load(weights, base + row * LANES) * item(outputs, source + row)
        store(nets, bundle.slot + tile * LANES, even + odd)


@inline
def _sum_sparse(work: Workspace, bundle: Any, count: int) -> None:
    outputs, weights, sources, operands, present = (
        work.outputs,
        work.weights,
        work.sources,
        work.operands,
        work.present,
    )
    combiner, first_row, first_source = bundle.combiner, bundle.first_row, bundle.source
    for p in range(count):
        here, kept = p * work.n_slots, p * len(sources) + first_source
        (total,), has_links = _start(combiner), first_lanes(0)
        for row in range(bundle.rows):
            operand = simd.gather(outputs, here, sources, first_source + row * LANES)
            store(operands, kept + row * LANES, operand)
            linked = mask_of(item(present, first_row + row))
            (folded,) = _fold(combiner, total, load(weights, (first_row + row) * LANES), operand)
            total, has_links = where(linked, folded, total), has_links | linked
        (total,) = _finish(combiner, total, has_links)
        at = here + bundle.slot
        store(work.nets, at, load(work.nets, at) + where(mask_of(bundle.members), total, 0))


@inline
def _activate(work: Workspace, stage: Any, count: int) -> None:
    nets, outputs, slopes, errors, old = work.nets, work.outputs, work.slopes, work.errors, work.old
    function, parameter, remembers, n_slots = stage.function, stage.parameter, stage.remembers, work.n_slots
    keeps_sum = work.linear_error
    for slot in range(stage.slot, stage.slot + stage.size, LANES):
        bias = load(work.weights, slot)
        for at in range(slot, slot + count * n_slots, n_slots):
            net = load(nets, at)
            activation, slope = _activation(function, net, bias, load(old, slot), parameter)
            store(outputs, at, activation)
            # Adaline has no use for the slope, but needs the sum.
            store(slopes, at, net if keeps_sum else slope)
            store(nets, at, splat(0))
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
            store(work.outputs, at, _output(load(work.output_function, slot), load(work.outputs, at)))
