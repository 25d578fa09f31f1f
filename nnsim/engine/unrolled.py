"""A loop of its own for one tiny network that learns after each pattern.

The general kernels spend most of such a network's time on finding their way. Here each stage is one vector, all
weights stay in registers, and the activations and the rule come from the same formulas.
"""

import itertools
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from nnsim.engine.jit.internals import cgutils, compiled_module
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import field_in
from nnsim.engine.jit.tracing import FLOAT, INT, Traced, broadcast, shuffle, untraced
from nnsim.engine.kernels.update import UpdateFormula
from nnsim.engine.plan import Plan
from nnsim.engine.signal import Signal
from nnsim.engine.workspace import BY_WINNER, Source, Workspace
from nnsim.formula.graph import evaluate, key_of
from nnsim.network.activations import CONSTANT, Activation, Unit

FROM_UPDATES = 50_000  # a shorter run would not repay the compiling
_MOST_ROWS, _MOST_UNITS = 40, min(LANES, 16)
_WORD = ir.IntType(64)


class _Stage(NamedTuple):
    slot: int
    size: int
    function: Activation
    parameter: float
    is_output: bool
    can_skip: bool
    feeders: tuple[
        tuple[int, int], ...
    ]  # for each earlier stage that feeds it: its number, and the first row of weights

    @property
    def width(self) -> int:
        return max(4, 1 << (self.size - 1).bit_length())


class _Shape(NamedTuple):
    """All that the code depends on."""

    stages: tuple[_Stage, ...]
    trainable: tuple[int, ...]  # a bit for each lane of each row
    by_winner: bool


def shape_of(plan: Plan, work: Workspace, source: Source) -> _Shape | None:
    """None unless the network is tiny and plain."""
    stages, bundles = plan.stages, plan.bundles
    is_special = any(stages[name][1:].any() for name in ("softmax", "remembers", "loss", "plain_delta", "dropout"))
    is_special |= (
        bool(stages["has_output_function"].any())
        or CONSTANT in plan.functions[1:]
        or plan.signal is not Signal.GRADIENT
    )
    is_small = bundles["rows"].sum() <= _MOST_ROWS and stages["size"][1:].max() <= _MOST_UNITS
    is_disturbed = source.noise or source.shift or source.flips or work.prune_below or work.driver or not work.online
    if is_special or is_disturbed or not (is_small and bundles["dense"].all()) or (stages["column"] >= 0).sum() != 1:
        return None
    made = []
    for stage, function in zip(stages, plan.functions, strict=True):
        own = bundles[stage["first_bundle"] : stage["end_bundle"]]
        feeders = tuple(
            zip(stages["slot"].searchsorted(own["source"]).tolist(), own["first_row"].tolist(), strict=True)
        )
        numbers = int(stage["slot"]), int(stage["size"])
        made.append(
            _Stage(
                *numbers,
                function,
                float(stage["parameter"]),
                bool(stage["column"] >= 0),
                bool(stage["can_skip"]),
                feeders,
            )
        )
    return _Shape(tuple(made), tuple(work.trainable.tolist()), source.verdict == BY_WINNER)


class _Writer:
    """Writes `train(work, source, position, count)`, which presents so many patterns and learns from each."""

    def __init__(self, name: str, shape: _Shape, step: UpdateFormula) -> None:
        self.module, self._shape, self._step = ir.Module(), shape, step
        function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), [_WORD] * 4), name)
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        self._work, self._source, position, count = function.args
        self._parameters = {
            name: self._number(self._work_field("parameters"), _WORD(place)) for name, place in step.parameters
        }
        self._dmax, self._flat_spot = (self._single(self._work_field(name)) for name in ("dmax", "flat_spot"))
        self._threshold = self._single(self._source_field("threshold"))
        self._arrays = {name: self._source_field(name) for name in ("order", "inputs", "targets", "winners")}
        # What changes lives in variables during the loop, each with the place in memory that it goes back to.
        homes = {row: self._homes(row, stage.width) for stage in shape.stages[1:] for row in self._rows_of(stage)}
        totals = [field_in(builder, Source, self._source, name) for name in ("sse", "correct")]
        homes[-1] = [*totals, field_in(builder, Workspace, self._work, "updates")]
        self._kept = {
            row: [cgutils.alloca_once_value(builder, builder.load(a, align=4)) for a in own]
            for row, own in homes.items()
        }
        with cgutils.for_range(builder, count) as loop:
            self._learn(self._whole(self._arrays["order"], builder.add(position, loop.index)))
        for row, own in homes.items():
            for home, variable in zip(own, self._kept[row], strict=True):
                builder.store(builder.load(variable), home, align=4)
        builder.ret_void()

    def _work_field(self, name: str) -> Any:
        return self._builder.load(field_in(self._builder, Workspace, self._work, name))

    def _source_field(self, name: str) -> Any:
        return self._builder.load(field_in(self._builder, Source, self._source, name))

    def _single(self, double: Any) -> Any:
        return Traced(self._builder, self._builder.fptrunc(double, FLOAT))

    def _number(self, array: Any, index: Any) -> Any:
        return Traced(self._builder, self._builder.load(self._builder.gep(array, [index])))

    def _whole(self, array: Any, index: Any) -> Any:
        return self._builder.sext(self._builder.load(self._builder.gep(array, [index])), _WORD)

    def _rows_of(self, stage: _Stage) -> list[int]:
        """That of its biases, then those of its weights."""
        weights = (first + k for number, first in stage.feeders for k in range(self._shape.stages[number].size))
        return [stage.slot // LANES, *weights]

    def _homes(self, row: int, width: int) -> list[Any]:
        """Where a row of weights lies, and then each part of the rule's state for it."""
        size, vector = len(self._shape.trainable) * LANES, ir.VectorType(FLOAT, width).as_pointer()
        places = [("weights", 0), *(("memory", k * size) for k in range(len(self._step.results) - 1))]
        return [
            self._builder.bitcast(self._builder.gep(self._work_field(name), [_WORD(start + row * LANES)]), vector)
            for name, start in places
        ]

    def _weights(self, row: int) -> Any:
        return Traced(self._builder, self._builder.load(self._kept[row][0]))

    def _lane(self, vector: Any, lane: Any) -> Any:
        return Traced(self._builder, self._builder.extract_element(vector.value, lane))

    def _mask(self, bits: int, width: int) -> Any:
        return Traced(
            self._builder, ir.Constant(ir.VectorType(ir.IntType(1), width), [bits >> k & 1 for k in range(width)])
        )

    def _vector(self, numbers: list[Any], width: int) -> Any:
        vector = broadcast(self._builder, 0.0, width)
        for lane, number in enumerate(numbers):
            vector = self._builder.insert_element(vector, number.value, INT(lane))
        return Traced(self._builder, vector)

    def _total(self, vector: Any, size: int) -> Any:
        """Of the first lanes, by halves. The other lanes are 0."""
        width, half = vector.value.type.count, (1 << (size - 1).bit_length()) // 2
        while half:
            vector = vector + Traced(
                self._builder, shuffle(self._builder, vector.value, vector.value, [k ^ half for k in range(width)])
            )
            half //= 2
        return self._lane(vector, INT(0))

    def _learn(self, pattern: Any) -> None:
        builder, stages = self._builder, self._shape.stages
        start = builder.mul(pattern, _WORD(stages[0].size))
        outputs = [[self._number(self._arrays["inputs"], builder.add(start, _WORD(k))) for k in range(stages[0].size)]]
        vectors, slopes = [None], [None]
        for stage in stages[1:]:
            terms = [
                self._weights(first + k) * each
                for number, first in stage.feeders
                for k, each in enumerate(outputs[number])
            ]
            zeros = self._vector([], stage.width)
            # Two sums, as each addition has to wait for the one before it.
            halves = [
                sum(part[1:], part[0])
                for part in ((terms[::2], terms[1::2]) if len(terms) > 3 else (terms or [zeros],))
            ]
            unit = Unit(sum(halves[1:], halves[0]), self._weights(stage.slot // LANES), zeros, zeros + stage.parameter)
            value, slope = (
                Traced(builder, untraced(builder, a, stage.width)) for a in stage.function.value_and_slope(unit)
            )
            vectors.append(value)  # type: ignore[arg-type]
            slopes.append(slope)  # type: ignore[arg-type]
            outputs.append([self._lane(value, INT(k)) for k in range(stage.size)])
        arriving = {number: list[Any]() for number in range(len(stages))}
        for number, stage in reversed(list(enumerate(stages))[1:]):
            real = active = self._mask(2**stage.size - 1, stage.width)
            if stage.is_output:
                error, counted = self._judge(stage, pattern, vectors[number], real)
                arriving[number].append(error)
                active = counted if stage.can_skip else real
            parts = arriving[number] or [self._vector([], stage.width)]
            delta = sum(parts[1:], parts[0]) * np.where(real, slopes[number] + self._flat_spot, 0)
            for source, first in (each for each in stage.feeders if each[0] > 0):
                sums = [self._total(self._weights(first + k) * delta, stage.size) for k in range(stages[source].size)]
                arriving[source].append(self._vector(sums, stages[source].width))
            operands = [1, *(each for source, _ in stage.feeders for each in outputs[source])]
            for row, operand in zip(self._rows_of(stage), operands, strict=True):
                self._update(row, delta * operand, active & self._mask(self._shape.trainable[row], stage.width))
        self._add(2, _WORD(1))

    def _add(self, total: int, amount: Any) -> None:
        """To the SSE, the count of right answers, or that of the updates."""
        variable, builder = self._kept[-1][total], self._builder
        builder.store((builder.add if total else builder.fadd)(builder.load(variable), amount), variable)

    def _judge(self, stage: _Stage, pattern: Any, output: Any, real: Any) -> tuple[Any, Any]:
        """The errors, and which of them count. `comparing.py` does the same."""
        builder, start = self._builder, self._builder.mul(pattern, _WORD(stage.size))
        target = self._vector(
            [self._number(self._arrays["targets"], builder.add(start, _WORD(k))) for k in range(stage.size)],
            stage.width,
        )
        counted = real & ~(abs(target - output) <= self._dmax)
        error = np.where(counted, target - output, 0)
        if self._shape.by_winner:
            line = self._lane(output, builder.sub(self._whole(self._arrays["winners"], pattern), _WORD(stage.slot)))
            faults = real & ~(output < line)
        else:
            faults = real & ((output > self._threshold) ^ (target > self._threshold))
        n_faults = builder.ctpop(builder.bitcast(faults.value, ir.IntType(stage.width)))
        self._add(0, builder.fpext(self._total(error * error, stage.size).value, ir.DoubleType()))
        self._add(
            1, builder.zext(builder.icmp_unsigned("==", n_faults, n_faults.type(int(self._shape.by_winner))), _WORD)
        )
        return error, counted

    def _update(self, row: int, gradient: Any, learning: Any) -> None:
        builder, variables = self._builder, self._kept[row]
        weight, *state = old = [Traced(builder, builder.load(each)) for each in variables]
        updates = Traced(builder, builder.sitofp(builder.load(self._kept[-1][2]), FLOAT))
        given = dict(zip(self._step.operands, [weight, gradient, updates, *state], strict=True)) | self._parameters
        for variable, before, after in zip(variables, old, evaluate(self._step.results, given), strict=True):
            builder.store(
                builder.select(learning.value, untraced(builder, after, before.value.type.count), before.value),
                variable,
            )


_steps: dict[str, UpdateFormula] = {}
_numbers = itertools.count()


@cache
def _compiled(shape: _Shape, step: str) -> int:
    name = f"train_{next(_numbers)}"  # all compiled code shares one list of names
    return compiled_module(_Writer(name, shape, _steps[step]).module, name)


def unrolled_kernel(shape: _Shape, step: UpdateFormula) -> int:
    """The address of the loop for a network of this `shape` with this `step`."""
    key = repr((key_of(step.results), step[1:]))
    _steps[key] = step
    return _compiled(shape, key)
