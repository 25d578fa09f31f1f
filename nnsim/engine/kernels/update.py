"""Compiles a rule's formula into the loop over all weights."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import VECTOR, bits_of, item, load, mask_of, splat, store, where
from nnsim.engine.jit.tracing import FLOAT, Traced, untraced
from nnsim.engine.workspace import Workspace, attach_workspace

N_PARAMETERS = 8


class Formula(NamedTuple):
    """What the engine needs to know of a rule."""

    # (parameters, weight, gradient, updates so far, memory) -> (weight, *memory)
    step: Callable[..., tuple[Any, ...]]
    n_memories: int
    rests: bool  # a gradient of zero changes nothing
    prunes: bool


_formulas: dict[str, Formula] = {}
_kernels: dict[str, Any] = {}


def update_kernel(formula: Formula) -> int:
    """The address of the kernel. Rules with the same formula share one."""
    key = _fingerprint(formula)
    if key not in _kernels:
        _formulas[key] = formula

        def update(address: int) -> None:
            _update(attach_workspace(address), key)

        update.__qualname__ = f"update_{key}"  # names its file in the cache
        _kernels[key] = entry_point(update, types.void(types.int64), by_address=True)
    return int(_kernels[key].address)


def _trace(formula: Formula, builder: Any, parameters: Any, *operands: Any) -> list[Any]:
    """The new weight and both memories, from LLVM values for the weight, gradient, update count and memories."""
    weight, gradient, updates, *memory = (Traced(builder, value) for value in operands)
    stand_ins = [Traced(builder, value) for value in parameters]
    results = formula.step(stand_ins, weight, gradient, updates, memory[: formula.n_memories])
    return [untraced(builder, result, LANES) for result in (*results, *memory[formula.n_memories :])]


def _fingerprint(formula: Formula) -> str:
    """A hash of the instructions that the formula makes, so that the cache can never serve a stale rule."""
    vector = ir.VectorType(FLOAT, LANES)
    signature = ir.FunctionType(ir.VoidType(), [FLOAT] * N_PARAMETERS + [vector, vector, FLOAT, vector, vector])
    function = ir.Function(ir.Module(), signature, "step")
    builder = ir.IRBuilder(function.append_basic_block())
    results = _trace(formula, builder, function.args[:N_PARAMETERS], *function.args[N_PARAMETERS:])
    text = f"{function} {[result.get_reference() for result in results]} {formula[1:]}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@intrinsic(prefer_literal=True)
def _step(_: Any, key: Any, parameters: Any, weight: Any, gradient: Any, updates: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        results = _trace(_formulas[key.literal_value], builder, cgutils.unpack_tuple(builder, values[1]), *values[2:])
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(VECTOR, 3)(key, parameters, VECTOR, VECTOR, types.float32, VECTOR, VECTOR), emit


@intrinsic(prefer_literal=True)
def _traits(_: Any, key: Any) -> Any:
    """The formula's constants, which let the compiler drop what a rule does not use."""
    kind = types.UniTuple(types.intp, 3)
    numbers = [int(trait) for trait in _formulas[key.literal_value][1:]]
    return kind(key), lambda context, builder, *_: context.get_constant_generic(builder, kind, tuple(numbers))


class _Sweep(NamedTuple):
    """Read once, so that the loops keep it in registers."""

    weights: Any
    memory: Any
    trainable: Any
    parameters: Any
    updates: int


@inline
def _update(work: Workspace, key: str) -> None:
    p = work.parameters
    sweep = _Sweep(
        work.weights,
        work.memory,
        work.trainable,
        (p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]),
        work.updates,
    )
    if work.online:
        _update_from_deltas(work, sweep, key)
    else:
        gradient, scale = work.gradient, splat(work.gradient_scale)
        for row in range(work.stages[1].slot // LANES, len(work.trainable)):
            _update_row(work, sweep, key, row, load(gradient, row * LANES) * scale, 0xFFFF)
            store(gradient, row * LANES, splat(0))
    work.updates += 1


@inline
def _update_from_deltas(work: Workspace, sweep: _Sweep, key: str) -> None:
    """After a single pattern: the gradient δ·o is used as it is made, and never stored."""
    errors, outputs, operands, live = work.errors, work.outputs, work.operands, work.live
    _, rests, prunes = _traits(key)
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
            if not bundle.dense:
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
    n_memories, _, prunes = _traits(key)
    at, size = row * LANES, len(sweep.weights)
    old = load(sweep.weights, at)
    first = load(sweep.memory, at) if n_memories > 0 else old
    second = load(sweep.memory, size + at) if n_memories > 1 else old
    weight, new_first, new_second = _step(key, sweep.parameters, old, gradient, sweep.updates, first, second)
    if prunes:
        cut = bits_of(learning & (abs(weight) < work.prune_below)) & item(work.present, row)
        if cut:
            work.present[row] &= ~cut
            sweep.trainable[row] &= ~cut
            work.pruned = 1
            weight = where(mask_of(cut), 0, weight)
    # Knowing that the other lanes stay, the compiler would mask the store, and the next load would stall on it.
    store(sweep.weights, at, where(learning, weight, simd.opaque(old)))
    if n_memories > 0:
        store(sweep.memory, at, where(learning, new_first, simd.opaque(first)))
    if n_memories > 1:
        store(sweep.memory, size + at, where(learning, new_second, simd.opaque(second)))
