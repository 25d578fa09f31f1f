"""Compiles a rule's formula into the loop over all weights."""

import hashlib
from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.internals import cgutils
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import VECTOR, bits_of, item, load, mask_of, splat, store, where
from nnsim.engine.jit.tracing import FLOAT, Traced, untraced
from nnsim.engine.workspace import Workspace, attach_workspace
from nnsim.formula.graph import Formula, evaluate, key_of


class UpdateFormula(NamedTuple):
    """What the engine needs to know of a rule."""

    results: tuple[Formula, ...]  # the new weight, then the new state
    operands: tuple[str, ...]  # the names of the variables for the weight, the gradient, the updates and the state
    parameters: tuple[tuple[str, int], ...]  # each other variable, with its place in `Workspace.parameters`
    rests: bool  # a gradient of zero changes nothing
    prunes: bool


_steps: dict[str, UpdateFormula] = {}
_kernels: dict[str, Any] = {}


def update_kernel(step: UpdateFormula) -> int:
    """The address of the kernel for a `step`. It is kept under what it computes, so it can never be stale."""
    key = hashlib.sha256(repr((key_of(step.results), step[1:])).encode()).hexdigest()[:16]
    if key not in _kernels:
        _steps[key] = step

        def update(address: int) -> None:
            _update(attach_workspace(address), key)

        update.__qualname__ = f"update_{key}"  # names its file in the cache
        _kernels[key] = entry_point(update, types.void(types.int64), by_address=True)
    return int(_kernels[key].address)


@intrinsic(prefer_literal=True)
def _parameters(_: Any, key: Any, array: Any) -> Any:
    """Those that the step uses, as a tuple. It ends in a 0, as it must not be empty."""
    places = [place for _, place in _steps[key.literal_value].parameters]
    kind = types.UniTuple(types.float32, len(places) + 1)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        indices = [(types.intp, context.get_constant(types.intp, place)) for place in places]
        loaded = [builder.load(simd.address_of(context, builder, (array, values[1]), each, 0)) for each in indices]
        return context.make_tuple(builder, kind, [*loaded, FLOAT(0)])

    return kind(key, array), emit


@intrinsic(prefer_literal=True)
def _step(
    _: Any,
    key: Any,
    parameters: Any,
    weight: Any,
    gradient: Any,
    updates: Any,
    state: Any,
    at: Any,
    size: Any,
    mask: Any,
) -> Any:
    """Gives the new weight. The state of the lanes in `mask` is stored anew; its numbers lie `size` apart."""
    step = _steps[key.literal_value]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, numbers, *operands, memory, first, stride, learning = values
        places = []
        for number in range(len(step.results) - 1):
            index = builder.add(first, builder.mul(stride, stride.type(number)))
            places.append(simd.address_of(context, builder, (state, memory), (types.intp, index), LANES))
        old = [builder.load(place, align=4) for place in places]
        given = dict(zip(step.operands, [*operands, *old], strict=True))
        given |= zip((name for name, _ in step.parameters), cgutils.unpack_tuple(builder, numbers), strict=False)
        results = evaluate(step.results, {name: Traced(builder, value) for name, value in given.items()})
        new_weight, *new = (untraced(builder, each, LANES) for each in results)
        for place, before, after in zip(places, old, new, strict=True):
            builder.store(builder.select(learning, after, simd.hidden(builder, before)), place, align=4)
        return new_weight

    return VECTOR(key, parameters, VECTOR, VECTOR, types.float32, state, types.intp, types.intp, mask), emit


@intrinsic(prefer_literal=True)
def _traits(_: Any, key: Any) -> Any:
    """Whether the step rests and prunes. As constants, they let the compiler drop what a rule does not use."""
    kind, step = types.UniTuple(types.intp, 2), _steps[key.literal_value]
    numbers = int(step.rests), int(step.prunes)
    return kind(key), lambda context, builder, *_: context.get_constant_generic(builder, kind, numbers)


class _Sweep(NamedTuple):
    """Read once, so that the loops keep it in registers."""

    weights: Any
    memory: Any
    trainable: Any
    parameters: Any
    updates: int


@inline
def _update(work: Workspace, key: str) -> None:
    sweep = _Sweep(work.weights, work.memory, work.trainable, _parameters(key, work.parameters), work.updates)
    if work.online:
        _update_from_deltas(work, sweep, key)
    else:
        gradient, scale = work.gradient, splat(work.gradient_scale)
        for row in range(max(work.stages[1].slot // LANES, work.first_row), work.end_row or len(work.trainable)):
            _update_row(work, sweep, key, row, load(gradient, row * LANES) * scale, 0xFFFF)
            store(gradient, row * LANES, splat(0))
    work.updates += 1


@inline
def _update_from_deltas(work: Workspace, sweep: _Sweep, key: str) -> None:
    """After a single pattern: the gradient δ·o is used as it is made, and never stored."""
    errors, outputs, operands, live = work.errors, work.outputs, work.operands, work.live
    rests, prunes = _traits(key)
    for slot in range(work.stages[1].slot, work.n_slots, LANES):
        gradient = load(errors, slot) * load(work.bias_input, slot)
        _update_row(work, sweep, key, slot // LANES, gradient, item(work.active, slot // LANES))

    for bundle in work.bundles:
        source, rows, listed = bundle.source, bundle.rows, bundle.live + 1
        for tile in range(bundle.tiles):
            slot, first = bundle.slot + tile * LANES, bundle.first_row + tile * rows
            delta, active = load(errors, slot), item(work.active, slot // LANES)
            if active == 0:
                continue
            if not bundle.dense and bundle.all_learn and not prunes:
                learning = mask_of(item(sweep.trainable, first) & active)
                for k in range(rows):
                    _update_lanes(work, sweep, key, first + k, delta * load(operands, source + k * LANES), learning)
            elif not bundle.dense:
                for k in range(rows):
                    _update_row(work, sweep, key, first + k, delta * load(operands, source + k * LANES), active)
            elif rests and item(live, bundle.live) < rows:
                for k in range(listed, listed + item(live, bundle.live)):
                    row = item(live, k)
                    _update_row(work, sweep, key, first + row, delta * item(outputs, source + row), active)
            elif bundle.all_learn and not prunes:
                learning = mask_of(item(sweep.trainable, first) & active)
                for row in range(rows):
                    _update_lanes(work, sweep, key, first + row, delta * item(outputs, source + row), learning)
            else:
                for row in range(rows):
                    _update_row(work, sweep, key, first + row, delta * item(outputs, source + row), active)


@inline
def _update_row(work: Workspace, sweep: _Sweep, key: str, row: int, gradient: simd.Vector, active: int) -> None:
    _update_lanes(work, sweep, key, row, gradient, mask_of(item(sweep.trainable, row) & active))


@inline
def _update_lanes(
    work: Workspace, sweep: _Sweep, key: str, row: int, gradient: simd.Vector, learning: simd.Mask
) -> None:
    _, prunes = _traits(key)
    at, size = row * LANES, len(sweep.weights)
    old = load(sweep.weights, at)
    weight = _step(key, sweep.parameters, old, gradient, sweep.updates, sweep.memory, at, size, learning)
    if prunes:
        cut = bits_of(learning & (abs(weight) < work.prune_below)) & item(work.present, row)
        if cut:
            work.present[row] &= ~cut
            sweep.trainable[row] &= ~cut
            work.pruned = 1
            weight = where(mask_of(cut), 0, weight)
    # Knowing that the other lanes stay, the compiler would mask the store, and the next load would stall on it.
    store(sweep.weights, at, where(learning, weight, simd.opaque(old)))
