"""The back end of formulas for the kernels: values on which numpy functions emit LLVM instructions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.lib.mixins import NDArrayOperatorsMixin

from nnsim.engine.jit.internals import cgutils

FLOAT, INT = ir.FloatType(), ir.IntType(32)


def width_of(value: Any) -> int:
    """The lanes of an LLVM value; 0 for a scalar."""
    return int(getattr(value.type, "count", 0))


def shaped(element: Any, width: int) -> Any:
    return ir.VectorType(element, width) if width else element


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INT, len(lanes)), list(lanes)))


def broadcast(builder: Any, value: Any, width: int) -> Any:
    """An LLVM value or a Python number, in every lane."""
    if not isinstance(value, ir.Value):
        if isinstance(value, bool):
            return ir.Constant(shaped(ir.IntType(1), width), int(value))
        return ir.Constant(shaped(FLOAT, width), float(np.float32(value)))
    if width_of(value) == width:
        return value
    one = builder.insert_element(ir.Constant(shaped(value.type, 1), ir.Undefined), value, INT(0))
    return shuffle(builder, one, one, [0] * width)


def call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, **options)


class Traced(NDArrayOperatorsMixin):
    """A float32 or a truth value, scalar or vector, that numpy functions accept."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        return self._apply(ufunc, inputs)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        return self._apply(function, inputs)

    def _apply(self, function: Any, inputs: Any) -> Any:
        if function in _COMPOSED:
            return _COMPOSED[function](*inputs)
        values = [each.value if isinstance(each, Traced) else each for each in inputs]
        width = max(width_of(each.value) for each in inputs if isinstance(each, Traced))
        operands = [broadcast(self.builder, value, width) for value in values]
        return Traced(self.builder, _INSTRUCTIONS[function](self.builder, *operands))


def untraced(builder: Any, result: Any, width: int) -> Any:
    """The LLVM vector for what a formula returned, which may be a plain number."""
    return broadcast(builder, result.value if isinstance(result, Traced) else result, width)


def _arithmetic(name: str) -> Callable[..., Any]:
    # Fusing a multiply with an add is the only liberty: sums keep their order, and NaN stays NaN.
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _intrinsic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *operands: Any) -> Any:
        width = width_of(operands[0])
        return call(builder, f"llvm.{name}.{f'v{width}' if width else ''}f32", operands[0].type, *operands)

    return emit


_INSTRUCTIONS: dict[Any, Callable[..., Any]] = {
    np.add: _arithmetic("fadd"),
    np.subtract: _arithmetic("fsub"),
    np.multiply: _arithmetic("fmul"),
    np.true_divide: _arithmetic("fdiv"),
    np.negative: lambda builder, a: builder.fneg(a),
    np.less: _comparison("<"),
    np.less_equal: _comparison("<="),
    np.greater: _comparison(">"),
    np.greater_equal: _comparison(">="),
    np.equal: _comparison("=="),
    np.not_equal: lambda builder, a, b: builder.fcmp_unordered("!=", a, b),
    np.bitwise_and: lambda builder, a, b: builder.and_(a, b),
    np.bitwise_or: lambda builder, a, b: builder.or_(a, b),
    np.bitwise_xor: lambda builder, a, b: builder.xor(a, b),
    np.invert: lambda builder, a: builder.xor(a, ir.Constant(a.type, 1)),
    np.where: lambda builder, condition, a, b: builder.select(condition, a, b),
    np.absolute: _intrinsic("fabs"),
    np.copysign: _intrinsic("copysign"),
    np.sqrt: _intrinsic("sqrt"),
    np.floor: _intrinsic("floor"),
    np.sin: _intrinsic("sin"),
    np.cos: _intrinsic("cos"),
    np.power: _intrinsic("pow"),
}

# Adding this rounds a small float to a whole number and leaves it, plus the exponent bias, in the low bits.
_ROUNDER = 1.5 * 2**23 + 127
_BITS_OF_ROOT_HALF = 0x3F3504F3


def _exp(x: Any) -> Any:
    """LLVM would call the C library once per lane. This is e^x = 2^n · e^r with r small, to 2 ulp."""
    x = np.minimum(np.maximum(x, -88), 88.3)
    rounded = x * np.log2(np.e) + _ROUNDER
    n = rounded - _ROUNDER
    r = x - n * 0.693359375 - n * (np.log(2) - 0.693359375)
    r2 = r * r
    # The Taylor series, grouped so that the processor works on the pairs at once.
    tail = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120)) + (r2 * r2) * (1 / 720 + r * (1 / 5040))
    builder, whole = x.builder, shaped(INT, width_of(x.value))
    power = builder.shl(builder.bitcast(rounded.value, whole), ir.Constant(whole, 23))
    return (1 + (r + r2 * tail)) * Traced(builder, builder.bitcast(power, x.value.type))


def _log(x: Any) -> Any:
    """This is ln x = n·ln 2 + ln m with m near 1, by the series of the inverse hyperbolic tangent."""
    builder, whole = x.builder, shaped(INT, width_of(x.value))
    bits = builder.bitcast(x.value, whole)
    n = builder.ashr(builder.sub(bits, ir.Constant(whole, _BITS_OF_ROOT_HALF)), ir.Constant(whole, 23))
    m: Any = Traced(builder, builder.bitcast(builder.sub(bits, builder.shl(n, ir.Constant(whole, 23))), x.value.type))
    s = (m - 1) / (m + 1)
    s2 = s * s
    series = s * (2 + s2 * (2 / 3 + s2 * (2 / 5 + s2 * (2 / 7 + s2 * (2 / 9)))))
    result = Traced(builder, builder.sitofp(n, x.value.type)) * np.log(2) + series
    return np.where(x > 0, np.where(x < np.inf, result, x), np.where(x == 0, -np.inf, np.nan))


def _tanh(x: Any) -> Any:
    e, x2 = _exp(-2 * np.abs(x)), x * x
    near_zero = x + x * x2 * (-1 / 3 + x2 * (2 / 15 - x2 * (17 / 315)))  # where 1 - e would cancel
    return np.where(x2 < 0.04, near_zero, np.copysign((1 - e) / (1 + e), x))


_COMPOSED: dict[Any, Callable[..., Any]] = {
    np.minimum: lambda a, b: np.where(b < a, b, a),
    np.maximum: lambda a, b: np.where(b > a, b, a),
    np.square: lambda a: a * a,
    np.sign: lambda a: np.where(a > 0, 1, np.where(a < 0, -1, 0)),
    np.exp: _exp,
    np.log: _log,
    np.tanh: _tanh,
}
