"""A list of tensor operations, which is the back end of formulas for exports. ONNX and C are written from it."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nnsim.core.arrays import Array
from nnsim.network.network import Sliding

# For each elementwise function: its ONNX operator, and its spelling in C.
ELEMENTWISE: dict[Any, tuple[str, str]] = {
    np.add: ("Add", "{} + {}"),
    np.subtract: ("Sub", "{} - {}"),
    np.multiply: ("Mul", "{} * {}"),
    np.true_divide: ("Div", "{} / {}"),
    np.negative: ("Neg", "-{}"),
    np.absolute: ("Abs", "fabs({})"),
    np.minimum: ("Min", "fmin({}, {})"),
    np.maximum: ("Max", "fmax({}, {})"),
    **{getattr(np, name): (name.title(), name + "({})") for name in ("exp", "log", "sqrt", "sin", "tanh", "floor")},
    np.power: ("Pow", "pow({}, {})"),
    np.where: ("Where", "{} ? {} : {}"),
}
TESTS: dict[Any, tuple[str, str]] = {
    np.less: ("Less", "{} < {}"),
    np.less_equal: ("LessOrEqual", "{} <= {}"),
    np.greater: ("Greater", "{} > {}"),
    np.greater_equal: ("GreaterOrEqual", "{} >= {}"),
    np.equal: ("Equal", "{} == {}"),
    np.bitwise_and: ("And", "{} && {}"),
    np.bitwise_or: ("Or", "{} || {}"),
    np.invert: ("Not", "!{}"),
    np.isnan: ("IsNaN", "isnan({}) != 0"),
}
_COMPOSED: dict[Any, Any] = {np.square: lambda a: a * a, np.cos: lambda a: np.sin(a + np.pi / 2)}


class Operation(NamedTuple):
    """`kind` is an elementwise function, or input, constant, cast, take, join, product, window, sum, max or argmax."""

    kind: Any
    result: Value
    operands: tuple[Value, ...] = ()
    data: Any = None


class Window(NamedTuple):
    """A convolution or a pooling. Its source and its result go map by map, and in each map row by row."""

    sliding: Sliding
    source: tuple[int, int, int]  # maps, height and width
    result: tuple[int, int, int]
    kernels: Array | None  # by the result's map, the source's map, down and across


@dataclass
class Program:
    name: str
    steps: list[Operation] = field(default_factory=list)
    outputs: dict[str, Value] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)  # lists of names that go with it
    picture: tuple[int, int, int] | None = None  # maps, height and width, if a window slides over the inputs

    def add(self, kind: Any, width: int, dtype: Any, *operands: Value, data: Any = None) -> Value:
        real = dtype if dtype in (np.float32, np.float64) else operands[0].real if operands else np.float64
        self.steps.append(Operation(kind, Value(self, f"v{len(self.steps)}", width, dtype, real), operands, data))
        return self.steps[-1].result

    def constant(self, values: Any, dtype: Any) -> Value:
        row = np.array(values, dtype, ndmin=1)
        return self.add("constant", len(row), dtype, data=row)

    def trimmed(self) -> Program:
        """This program without the steps that no output needs."""
        needed = {value.name for value in self.outputs.values()}
        for step in reversed(self.steps):
            needed.update(operand.name for operand in step.operands if step.result.name in needed)
        return replace(self, steps=[step for step in self.steps if step.result.name in needed or step.kind == "input"])

    def join(self, parts: list[Value]) -> Value:
        return parts[0] if len(parts) == 1 else self.add("join", sum(a.width for a in parts), parts[0].dtype, *parts)


@dataclass(eq=False)
class Value(NDArrayOperatorsMixin):
    """A row of `width` values for each pattern. A width of 1 is repeated as needed."""

    program: Program
    name: str
    width: int
    dtype: Any  # float32, float64, bool or object, for text
    real: Any  # the precision of the numbers that it came from

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        return self.__array_function__(ufunc, (), inputs, options)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function in _COMPOSED:
            return _COMPOSED[function](*inputs)
        real = next((each.real for each in inputs if isinstance(each, Value) and each.dtype is not bool), self.real)
        operands = [
            each
            if isinstance(each, Value)
            else self.program.constant(each, {"b": bool, "U": object}.get(np.asarray(each).dtype.kind, real))
            for each in inputs
        ]
        result = self.program.add(
            function, max(each.width for each in operands), bool if function in TESTS else real, *operands
        )
        result.real = real
        return result

    def cast(self, dtype: Any) -> Value:
        return self.program.add("cast", self.width, dtype, self)

    def slid(self, window: Window) -> Value:
        return self.program.add("window", math.prod(window.result), self.dtype, self, data=window)

    def ordered(self, columns: Array) -> Value:
        """Like `take`, but no step is added if these are all columns in their order."""
        return self if np.array_equal(columns, np.arange(self.width)) else self.take(columns)

    def take(self, columns: Array) -> Value:
        return self.program.add("take", len(columns), self.dtype, self, data=np.asarray(columns, np.int64))

    def times(self, matrix: Any) -> Value:
        return self.program.add("product", np.shape(matrix)[1], self.dtype, self, data=np.asarray(matrix, self.dtype))

    def reduced(self, kind: str) -> Value:
        return self.program.add(kind, 1, self.dtype, self)

    def softmax(self) -> Value:
        powers: Any = np.exp(self - self.reduced("max"))
        result: Value = powers / powers.reduced("sum")
        return result
