"""Vectors of float32 lanes, and masks of them, as Numba types.

Explicit vectors make the kernels' speed predictable and the order of every sum fixed. Indices never wrap
around, and are checked when NUMBA_BOUNDSCHECK is set.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from nnsim.engine.jit.compiler import entry_point
from nnsim.engine.jit.internals import cgutils
from nnsim.engine.jit.machine import IS_X86, LANES
from nnsim.engine.jit.tracing import FLOAT, INT, Traced, broadcast, call, shuffle, untraced

Vector = Any
Mask = Any
_BIT, _INDEX = ir.IntType(1), ir.IntType(64)
_EVERY_LANE = ir.Constant(ir.VectorType(_BIT, LANES), 1)


class LanesType(types.Type):
    def __init__(self, element: str, width: int = LANES) -> None:
        self.element, self.width = element, width
        super().__init__(f"{element}x{width}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(FLOAT if kind.element == "float" else _BIT, kind.width))


VECTOR, MASK = LanesType("float"), LanesType("mask")


def traced(context: Any, builder: Any, kinds: Sequence[Any], values: Sequence[Any]) -> list[Traced]:
    """Numba values in the form that formulas work on. Plain numbers become float32."""
    return [
        Traced(
            builder,
            value if isinstance(kind, LanesType) else context.cast(builder, value, kind, types.float32),
        )
        for kind, value in zip(kinds, values, strict=True)
    ]


def _extend(function: Any, formula: Any, arity: int, result: LanesType | None = None) -> None:
    """Let kernels apply an operator or a function to vectors."""

    def result_of(*kinds: Any) -> Any:
        vectors = [kind for kind in kinds if isinstance(kind, LanesType)]
        return (result or vectors[0]) if vectors else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return formula(*traced(context, builder, signature.args, values)).value

    type_callable(function)(lambda _: (lambda a: result_of(a)) if arity == 1 else (lambda a, b: result_of(a, b)))
    mixed = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]
    for kinds in [(LanesType,)] if arity == 1 else mixed:
        lower_builtin(function, *kinds)(emit)


for _name in ("add", "sub", "mul", "truediv", "and_", "or_", "xor"):
    _extend(getattr(operator, _name), getattr(operator, _name), 2)
    _extend(getattr(operator, f"i{_name.rstrip('_')}"), getattr(operator, _name), 2)
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _extend(getattr(operator, _name), getattr(operator, _name), 2, MASK)
for _function in (operator.neg, operator.invert, abs):
    _extend(_function, _function, 1)


def _primitive(result: Any, emit: Callable[..., Any], *kinds: Any) -> Any:
    """Signature and code of an intrinsic. `emit` gets the context, the builder and (type, value) pairs."""
    return result(*kinds), lambda context, builder, signature, values: emit(
        context, builder, *zip(signature.args, values, strict=True)
    )


def address_of(context: Any, builder: Any, array: Any, index: Any, width: int, reach: Any = None) -> Any:
    """A pointer to `width` elements (0: one scalar), of which the first `reach` are touched."""
    data = context.make_array(array[0])(context, builder, array[1])
    first = context.cast(builder, index[1], index[0], types.intp)
    if context.enable_boundscheck:
        for end in (first, builder.add(first, builder.sub(reach or _INDEX(max(width, 1)), _INDEX(1)))):
            cgutils.do_boundscheck(context, builder, end, data.nitems)
    element = context.get_data_type(array[0].dtype)
    return builder.bitcast(
        builder.gep(data.data, [first]), (ir.VectorType(element, width) if width else element).as_pointer()
    )


def _as_index(context: Any, builder: Any, number: Any) -> Any:
    return context.cast(builder, number[1], number[0], types.intp)


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = ir.Constant(ir.VectorType(INT, LANES), list(range(LANES)))
    return builder.icmp_signed("<", lanes, broadcast(builder, builder.trunc(count, INT), LANES))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    return _primitive(VECTOR, lambda c, b, a, i: b.load(address_of(c, b, a, i, LANES), align=4), array, index)


@intrinsic
def load_first(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Up to `count` values, then zeros. Reads nothing past them."""

    def emit(context: Any, builder: Any, array: Any, index: Any, count: Any) -> Any:
        wanted = _as_index(context, builder, count)
        reach = builder.select(builder.icmp_signed("<", wanted, _INDEX(LANES)), wanted, _INDEX(LANES))
        pointer, zeros = address_of(context, builder, array, index, LANES, reach), broadcast(builder, 0, LANES)
        name = f"llvm.masked.load.v{LANES}f32.p0"
        return call(builder, name, zeros.type, pointer, INT(4), _first_lanes(builder, wanted), zeros)

    return _primitive(VECTOR, emit, array, index, count)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, array: Any, index: Any, vector: Any) -> None:
        builder.store(vector[1], address_of(context, builder, array, index, LANES), align=4)

    return _primitive(types.void, emit, array, index, vector)


@intrinsic(prefer_literal=True)
def load_tiles(_: Any, array: Any, index: Any, stride: Any, tiles: Any) -> Any:
    """One vector, or two that lie `stride` apart as one wide vector. `tiles` must be a constant."""

    def emit(context: Any, builder: Any, array: Any, index: Any, stride: Any, _: Any) -> Any:
        parts = [
            builder.load(place, align=4)
            for place in _tiles(context, builder, array, index, stride, tiles.literal_value)
        ]
        return parts[0] if len(parts) == 1 else shuffle(builder, parts[0], parts[1], range(2 * LANES))

    if not isinstance(tiles, types.IntegerLiteral):
        return None
    return _primitive(LanesType("float", LANES * tiles.literal_value), emit, array, index, stride, tiles)


@intrinsic
def store_tiles(_: Any, array: Any, index: Any, stride: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, array: Any, index: Any, stride: Any, wide: Any) -> None:
        for tile, place in enumerate(_tiles(context, builder, array, index, stride, vector.width // LANES)):
            builder.store(shuffle(builder, wide[1], wide[1], range(tile * LANES, (tile + 1) * LANES)), place, align=4)

    return _primitive(types.void, emit, array, index, stride, vector)


def _tiles(context: Any, builder: Any, array: Any, index: Any, stride: Any, count: int) -> list[Any]:
    first = _as_index(context, builder, index)
    starts = [first, builder.add(first, _as_index(context, builder, stride))][:count]
    return [address_of(context, builder, array, (types.intp, start), LANES) for start in starts]


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` without the test for a negative index."""
    return _primitive(array.dtype, lambda c, b, a, i: b.load(address_of(c, b, a, i, 0)), array, index)


@intrinsic
def gather(_: Any, array: Any, base: Any, offsets: Any, index: Any) -> Any:
    """Lane k is `array[base + offsets[index + k]]`, with int32 offsets."""

    def emit(context: Any, builder: Any, array: Any, base: Any, offsets: Any, index: Any) -> Any:
        result = broadcast(builder, 0, LANES)
        places = builder.bitcast(address_of(context, builder, offsets, index, LANES), INT.as_pointer())
        for lane in range(LANES):
            offset = builder.zext(builder.load(builder.gep(places, [INT(lane)])), _INDEX)
            at = types.intp, builder.add(_as_index(context, builder, base), offset)
            result = builder.insert_element(result, builder.load(address_of(context, builder, array, at, 0)), INT(lane))
        return result

    return _primitive(VECTOR, emit, array, base, offsets, index)


@intrinsic
def transpose(_: Any, to: Any, at: Any, step: Any, array: Any, base: Any, offsets: Any, index: Any, scale: Any) -> Any:
    """Lane k of the vector stored at `at + j * step` is `array[base + offsets[index + k] * scale + j]`."""

    def emit(
        context: Any,
        builder: Any,
        to: Any,
        at: Any,
        step: Any,
        array: Any,
        base: Any,
        offsets: Any,
        index: Any,
        scale: Any,
    ) -> None:
        def place(array: Any, start: Any, count: Any, stride: Any) -> Any:
            offset = builder.mul(count, _as_index(context, builder, stride))
            return address_of(
                context, builder, array, (types.intp, builder.add(_as_index(context, builder, start), offset)), LANES
            )

        listed = builder.bitcast(address_of(context, builder, offsets, index, LANES), INT.as_pointer())
        counts = (builder.zext(builder.load(builder.gep(listed, [INT(k)])), _INDEX) for k in range(LANES))
        vectors, half = [builder.load(place(array, base, count, scale), align=4) for count in counts], LANES // 2
        # Each round of perfect shuffles moves one bit of the vector's number into the lane's.
        zipped = [[side * half + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for side in (0, 1)]
        for _ in range(half.bit_length()):
            vectors = [shuffle(builder, vectors[k], vectors[k + half], lanes) for k in range(half) for lanes in zipped]
        for number, vector in enumerate(vectors):
            builder.store(vector, place(to, at, _INDEX(number), step), align=4)

    return _primitive(types.void, emit, to, at, step, array, base, offsets, index, scale)


@intrinsic
def first_lanes(_: Any, count: Any) -> Any:
    """The mask of the lanes below `count`."""
    return _primitive(MASK, lambda c, b, n: _first_lanes(b, _as_index(c, b, n)), count)


@intrinsic
def mask_of(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, bits: Any) -> Any:
        return builder.bitcast(builder.trunc(_as_index(context, builder, bits), ir.IntType(LANES)), _EVERY_LANE.type)

    return _primitive(MASK, emit, bits)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), _INDEX)


@intrinsic
def bits_of(_: Any, mask: Any) -> Any:
    return _primitive(types.intp, lambda c, b, m: _bits(b, m[1]), mask)


@intrinsic
def count_of(_: Any, mask: Any) -> Any:
    return _primitive(types.intp, lambda c, b, m: b.ctpop(_bits(b, m[1])), mask)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest of the `bits` that is set. One must be."""
    return _primitive(types.intp, lambda c, b, n: b.cttz(n[1], _BIT(1)), types.int64)


@intrinsic
def append_lanes(_: Any, array: Any, index: Any, first: Any, mask: Any) -> Any:
    """Write `first` + the number of each set lane, one after another. May write junk up to a full vector."""

    def emit(context: Any, builder: Any, array: Any, index: Any, first: Any, mask: Any) -> None:
        start = broadcast(builder, builder.trunc(_as_index(context, builder, first), INT), LANES)
        numbers = builder.add(start, ir.Constant(start.type, list(range(LANES))))
        name = f"llvm.experimental.vector.compress.v{LANES}i32"
        packed = call(builder, name, start.type, numbers, mask[1], ir.Constant(start.type, ir.Undefined))
        builder.store(packed, address_of(context, builder, array, index, LANES), align=4)

    return _primitive(types.void, emit, array, index, first, mask)


def _reduction(combine: Callable[[Any, Any], Any]) -> Any:
    def emit(context: Any, builder: Any, vector: Any) -> Any:
        value, width = vector[1], LANES
        while width > 1:
            width //= 2
            halves = (Traced(builder, shuffle(builder, value, value, range(k, k + width))) for k in (0, width))
            value = combine(*halves).value
        return builder.extract_element(value, INT(0))

    return intrinsic(lambda _, vector: _primitive(types.float32, emit, vector))


total, largest = _reduction(np.add), _reduction(np.maximum)


@intrinsic
def four_totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The totals of four vectors, repeated in each group of four lanes, at a third of the cost of four `total`."""

    def emit(context: Any, builder: Any, *vectors: Any) -> Any:
        def added(first: Any, second: Any, picks: Callable[[int], int], partner: int) -> Any:
            lanes = [picks(lane) for lane in range(LANES)]
            return builder.fadd(*(shuffle(builder, first, second, [k ^ flip for k in lanes]) for flip in (0, partner)))

        a, b, c, d = (value for _, value in vectors)
        pairs = [
            added(x, y, lambda lane: lane // 4 * 4 + lane % 4 // 2 + lane % 2 * LANES, 2) for x, y in ((a, b), (c, d))
        ]
        result = added(pairs[0], pairs[1], lambda lane: lane // 4 * 4 + lane % 2 + lane % 4 // 2 * LANES, 2)
        for distance in (4, 8)[: LANES // 8]:
            result = added(result, result, lambda lane: lane, distance)
        return result

    return _primitive(VECTOR, emit, a, b, c, d)


def hidden(builder: Any, vector: Any) -> Any:
    """The same LLVM vector, with its origin hidden from the compiler."""
    return call(builder, f"llvm.arithmetic.fence.v{LANES}f32", vector.type, vector)


@intrinsic
def opaque(_: Any, vector: Any) -> Any:
    return _primitive(VECTOR, lambda c, b, v: hidden(b, v[1]), vector)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, array: Any, index: Any) -> None:
        call(
            builder,
            "llvm.prefetch.p0",
            ir.VoidType(),
            address_of(context, builder, array, index, 0),
            INT(0),
            INT(3),
            INT(1),
        )

    return _primitive(types.void, emit, array, index)


def formula(function: Callable[..., Any]) -> Any:
    """A numpy formula from vectors and numbers to one vector, for kernels to call."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = traced(context, builder, signature.args[0], cgutils.unpack_tuple(builder, values[0]))
        return untraced(builder, function(*operands), LANES)

    return intrinsic(lambda _, *kinds: (VECTOR(types.StarArgTuple.from_types(kinds)), emit))


splat = formula(lambda number: number)
where, maximum, exp, sqrt = formula(np.where), formula(np.maximum), formula(np.exp), formula(np.sqrt)


def switch(formulas: Sequence[Callable[..., Sequence[Any]]], results: int, has_callable_cases: bool = False) -> Any:
    """A kernel function `(number, *operands)` that applies the numbered formula and gives a tuple of vectors.

    With `has_callable_cases`, a number past the `formulas` is an address that `callable_case` has given.
    """
    returned = types.UniTuple(VECTOR, results)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = traced(context, builder, signature.args[1], cgutils.unpack_tuple(builder, values[1]))
        result = cgutils.alloca_once(builder, context.get_value_type(returned))
        cases, done = [builder.append_basic_block() for _ in formulas], builder.append_basic_block()
        other = builder.append_basic_block() if has_callable_cases else cases[0]
        choice = builder.switch(values[0], other)
        for number, (case, function) in enumerate(zip(cases, formulas, strict=True)):
            choice.add_case(values[0].type(number), case)
            builder.position_at_end(case)
            vectors = [untraced(builder, each, LANES) for each in function(*operands)]
            builder.store(context.make_tuple(builder, returned, vectors), result)
            builder.branch(done)
        if has_callable_cases:
            builder.position_at_end(other)
            vectors = _call_case(builder, values[0], [untraced(builder, each, LANES) for each in operands], results)
            builder.store(context.make_tuple(builder, returned, vectors), result)
            builder.branch(done)
        builder.position_at_end(done)
        return builder.load(result)

    return intrinsic(lambda _, number, *kinds: (returned(types.intp, types.StarArgTuple.from_types(kinds)), emit))


def _call_case(builder: Any, address: Any, operands: list[Any], results: int) -> list[Any]:
    """The operands go in a buffer, and the results come back in it."""
    buffer = cgutils.alloca_once(builder, operands[0].type, max(len(operands), results))
    for k, operand in enumerate(operands):
        builder.store(operand, builder.gep(buffer, [INT(k)]))
    kernel = builder.inttoptr(address, ir.FunctionType(ir.VoidType(), [_INDEX]).as_pointer())
    builder.call(kernel, [builder.ptrtoint(buffer, _INDEX)])
    return [builder.load(builder.gep(buffer, [INT(k)])) for k in range(results)]


_case_formulas: dict[str, tuple[Callable[..., Sequence[Any]], int]] = {}
_case_kernels: dict[str, Any] = {}


@intrinsic(prefer_literal=True)
def _run_case(_: Any, key: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        function, n_operands = _case_formulas[key.literal_value]
        buffer = builder.inttoptr(values[1], ir.VectorType(FLOAT, LANES).as_pointer())
        operands = [Traced(builder, builder.load(builder.gep(buffer, [INT(k)]), align=4)) for k in range(n_operands)]
        for k, result in enumerate(function(*operands)):
            builder.store(untraced(builder, result, LANES), builder.gep(buffer, [INT(k)]), align=4)

    return types.void(key, types.int64), emit


def callable_case(function: Callable[..., Sequence[Any]], n_operands: int, key: str) -> int:
    """Compile a further case for a `switch`, and give its number. `key` names what the `function` computes."""
    if key not in _case_kernels:
        _case_formulas[key] = function, n_operands

        def case(address: int) -> None:
            _run_case(key, address)

        case.__qualname__ = f"case_{key}"  # names its file in the cache
        _case_kernels[key] = entry_point(case, types.void(types.int64), by_address=True)
    return int(_case_kernels[key].address)


@intrinsic
def swap_float_mode(_: Any, mode: Any) -> Any:
    """Set the x86 floating-point mode and return the old one. Does nothing on other processors."""

    def emit(context: Any, builder: Any, mode: Any) -> Any:
        old, new = (cgutils.alloca_once_value(builder, builder.trunc(mode[1], INT)) for _ in range(2))
        if IS_X86:
            call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), old)
            call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), new)
        return builder.zext(builder.load(old), _INDEX)

    return _primitive(types.intp, emit, types.intp)


# Numbers below 1e-38 count as zero: many processors take a hundred times longer over them.
FLUSH_DENORMALS, KEEP_DENORMALS = 0x9FC0, 0x1F80
