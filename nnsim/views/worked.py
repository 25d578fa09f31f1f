"""One pattern taken through a training step, formula by formula. Every result is the engine's own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.requirements import check_trainable
from nnsim.engine.signal import Signal
from nnsim.formula.graph import evaluate, variable
from nnsim.formula.typesetting import latex, tex
from nnsim.network import combiners, graph, losses
from nnsim.network.activations import SOFTMAX, parse_activation, passes_error
from nnsim.network.network import Network, Role
from nnsim.optimisers.explaining import Change, Equation, Sketch
from nnsim.optimisers.rule import FLAT_SPOT, TOLERANCE
from nnsim.patterns.patterns import Patterns
from nnsim.rules import GradientRule
from nnsim.tables.table import Column, Table
from nnsim.training.inspection import inspect, memories_of, numbers_of
from nnsim.training.settings import Settings
from nnsim.views.figure import NOTHING, Figure, Subject, unit_name

Phase = Literal["pattern", "forward", "error", "backward", "change", "slide"]
_MOST_UNITS = 12  # of more, the selected ones are shown, or one of each layer
_MOST_TERMS = 4


@dataclass(frozen=True, eq=False)
class WorkedStep:
    phase: Phase
    title: str
    equations: list[Equation]
    units: Array = field(default_factory=lambda: NOTHING)
    links: Array = field(default_factory=lambda: NOTHING)  # along which the signal flows
    sketch: Sketch | None = None
    figures: tuple[Figure, ...] = ()  # above the equations


def sum_of(terms: list[tuple[float, float]]) -> str:
    """The largest products, in their order."""
    shown = sorted(sorted(range(len(terms)), key=lambda k: -abs(terms[k][0] * terms[k][1]))[:_MOST_TERMS])
    products = [rf"{tex(terms[k][0])}\cdot {tex(terms[k][1])}" for k in shown]
    if len(terms) > len(shown):
        products.append(r"\ldots")
    return " + ".join(products) or "0"


class Worked:
    def __init__(self, subject: Subject) -> None:
        from nnsim.training.trainer import Trainer

        network, rule, whole = subject.network, subject.project.rule, subject.patterns
        subject.need_plain_training()
        assert isinstance(rule, GradientRule)
        self.rule = rule
        check_trainable(network, whole)
        if network.progress.rule != type(self.rule).__name__:
            network = network.afresh()
        self.before, self.index = network, subject.index
        self._pattern = whole.changed(redistribution=()).take([subject.index])
        self.batch = self._batch(whole)
        self._one = inspect(network, self._pattern, self.rule)
        self._all = self._one if len(self.batch) == 1 else inspect(network, self.batch, self.rule)
        trainer = Trainer(network, self.batch, self.rule, Settings(epochs=1, shuffle=False))
        trainer.set_epoch_length(len(whole.epoch_order()))
        self._rate = self.rule.rate_after(network.progress.updates, len(whole.epoch_order()))
        trainer.keep_links()
        self.run = trainer.finish()
        self._sums = np.bincount(
            network.links.target,
            network.weights * self._one.outputs[network.links.source].astype(float),
            network.n_units,
        )
        self._ids = network.units.id
        units = self._shown_units(subject)
        learning = [
            unit
            for unit in units[::-1]
            if self.rule.signal is Signal.GRADIENT or network.units.role[unit] == Role.OUTPUT
        ]
        self.steps = [
            self._presenting(),
            *map(self._forward, units),
            self._error(),
            *map(self._backward, learning),
            *(step for step in map(self._change, learning) if step.equations),
        ]

    @property
    def after(self) -> Network:
        return self.run.network

    def _batch(self, whole: Patterns) -> Patterns:
        """The patterns of the update that this pattern belongs to."""
        period = self.rule.period
        start = self.index // period * period
        return (
            whole
            if period >= len(whole) > 1
            else whole.changed(redistribution=()).take(np.arange(start, min(start + period, len(whole))))
        )

    def _shown_units(self, subject: Subject) -> list[int]:
        network = self.before
        units = subject.computed(np.arange(network.n_units))
        self.is_partial = len(units) > _MOST_UNITS
        if self.is_partial:
            layers, sizes = network.units.layer[units], np.abs(self._one.deltas[units])
            largest = [units[layers == layer][sizes[layers == layer].argmax()] for layer in np.unique(layers)]
            chosen = subject.computed(subject.units)
            units = chosen if 0 < len(chosen) <= _MOST_UNITS else np.array(largest[:_MOST_UNITS])
        return [int(unit) for unit in units[np.argsort(-graph.heights(network)[units], kind="stable")]]

    def _symbol(self, letter: str, *units: int) -> str:
        return rf"{letter}_{{{','.join(str(self._ids[unit]) for unit in units)}}}"

    def _heading(self, unit: int) -> str:
        name = unit_name(self.before, unit)
        return f"unit {self._ids[unit]}" + (f" ({name})" if not name.startswith("unit ") else "")

    def _target(self, unit: int) -> float:
        assert self._pattern.remapped_targets is not None
        return float(self._pattern.remapped_targets[0, self.before.output_units.searchsorted(unit)])

    def _presenting(self) -> WorkedStep:
        network = self.before
        outputs = network.output_units[
            np.argsort([-self._target(unit) for unit in network.output_units[:1000]], kind="stable")
        ][:_MOST_TERMS]
        givens = [
            (self._symbol("o", unit), float(self._one.outputs[unit])) for unit in network.input_units[:_MOST_TERMS]
        ]
        givens += [(self._symbol("t", unit), self._target(unit)) for unit in np.sort(outputs)]
        return WorkedStep(
            "pattern",
            f"Present pattern {self.index + 1}",
            [Equation(name, "", "", value) for name, value in givens],
            network.input_units,
        )

    def _forward(self, unit: int) -> WorkedStep:
        network, outputs, j = self.before, self._one.outputs, self._ids[unit]
        rows, (function, k) = (
            np.flatnonzero(network.links.target == unit),
            parse_activation(network.units.activation[unit]),
        )
        bias, name = float(network.biases[unit]), self._symbol(r"\mathit{net}", unit)
        terms = sum_of([(network.weights[row], outputs[network.links.source[row]]) for row in rows])
        adds_bias = function.bias_sign > 0
        net = float(self._sums[unit] + (bias if adds_bias else 0))
        equations = [
            Equation(
                name,
                rf"\sum_i w_{{i,{j}}}\, o_i" + (f" + b_{{{j}}}" if adds_bias else ""),
                terms + (f" + {tex(bias)}" if adds_bias else ""),
                net,
            )
        ]
        value = function.typeset[0] if network.units.output[unit] == "Out_Identity" else "f(NET)"
        filled = value.replace("NET", tex(net)).replace("BIAS", tex(bias)).replace("PARAMETER", tex(k))
        formula = value.replace("NET", name).replace("BIAS", rf"\theta_{{{j}}}").replace("PARAMETER", "k")
        remark = f"f: {function.description}" if value == "f(NET)" else ""
        if function.combiner is not combiners.SUM or network.links.site[rows].any():
            equations, formula, filled, remark = [], "", "", "This unit does not simply add up its inputs."
        equations.append(
            Equation(
                self._symbol("o", unit), formula, "" if function is SOFTMAX else filled, float(outputs[unit]), remark
            )
        )
        return WorkedStep("forward", f"Forward: {self._heading(unit)}", equations, np.array([unit]), rows)

    def _error(self) -> WorkedStep:
        units = self.before.output_units
        assert self._pattern.remapped_targets is not None
        pairs = sorted(
            zip(self._pattern.remapped_targets[0].tolist(), self._one.outputs[units].tolist(), strict=True),
            key=lambda p: -abs(p[0] - p[1]),
        )
        if self.rule.loss not in (losses.USUAL, losses.SQUARED.name):
            return WorkedStep("error", "The error", [self._other_error(pairs)], units)
        squares = [rf"({tex(t, False)} - {tex(o)})^2" for t, o in pairs[:3]]
        if len(pairs) > 3:
            squares.append(r"\ldots")
        total = sum((t - o) ** 2 for t, o in pairs) / 2
        equation = Equation(
            "E",
            r"\frac{1}{2}\sum_j (t_j - o_j)^2",
            rf"\frac{{1}}{{2}}\left({' + '.join(squares)}\right)",
            total,
            "The SSE of the graph is twice this.",
        )
        return WorkedStep("error", "The error", [equation], units)

    def _other_error(self, pairs: list[tuple[float, float]]) -> Equation:
        loss = losses.LOSSES[self.rule.loss].value
        if self.rule.loss == losses.CROSS_ENTROPY.name and SOFTMAX.name in self.before.units.activation:
            loss = losses.SOFTMAX_ENTROPY.value
        targets, outputs = np.array(pairs).T
        total = float(
            np.sum(
                evaluate(
                    [loss],
                    {"t": targets, "o": outputs.clip(1e-12, 1 - 1e-12) if "entropy" in self.rule.loss else outputs},
                )[0]
            )
        )
        formula = latex(loss, {variable("o").key: "o_j", variable("t").key: "t_j"})
        return Equation("E", rf"\sum_j \left({formula}\right)", "", total)

    def _backward(self, unit: int) -> WorkedStep:
        network, one, j, rule = self.before, self._one, self._ids[unit], self.rule
        function, k = parse_activation(network.units.activation[unit])
        o, delta, rows = float(one.outputs[unit]), float(one.deltas[unit]), np.flatnonzero(network.links.source == unit)
        is_output, formulas, fillings, remark = network.units.role[unit] == Role.OUTPUT, [], [], ""
        if is_output and rule.signal is Signal.LINEAR_ERROR:
            total = float(self._sums[unit] + function.bias_sign * network.biases[unit])
            equation = Equation(
                self._symbol(r"\delta", unit),
                rf"t_{{{j}}} - \mathit{{sum}}_{{{j}}}",
                f"{tex(delta + total, False)} - {tex(total)}",
                delta,
                "The unit's range is mapped to sums of ±1.",
            )
            return WorkedStep("backward", f"The error signal: {self._heading(unit)}", [equation], np.array([unit]))
        if is_output:
            formulas, fillings = [f"t_{{{j}}} - o_{{{j}}}"], [f"{tex(self._target(unit), False)} - {tex(o)}"]
            if rule.loss == losses.ABSOLUTE.name:
                formulas, fillings = ([rf"\mathrm{{sign}}({each[0]})"] for each in (formulas, fillings))
            if abs(self._target(unit) - o) <= rule.in_role(TOLERANCE, -1) and function is not SOFTMAX:
                fillings, remark = ["0"], "The output is within dmax of its target, so it counts as right."
        if len(rows) and rule.signal is Signal.GRADIENT:
            formulas.append(rf"\sum_k w_{{{j},k}}\,\delta_k")
            fillings.append(sum_of([(network.weights[row], one.deltas[network.links.target[row]]) for row in rows]))
        formula, filled = " + ".join(formulas) or "0", " + ".join(fillings) or "0"
        if is_output and rule.loss == losses.CROSS_ENTROPY.name:
            remark = remark or "With the cross-entropy, the derivative cancels."
        elif function is SOFTMAX and (rule.loss != losses.USUAL or not is_output):
            formula, filled = rf"o_{{{j}}}\,(e_{{{j}}} - \sum_k o_k\, e_k)", ""
            remark = "e is the error that arrives at each unit of the softmax."
        elif rule.signal is Signal.GRADIENT and function is not SOFTMAX:
            slope, flat = function.typeset[1], rule.in_role(FLAT_SPOT, 0)
            if function.special_slope is passes_error:
                remark = remark or f"{function.title} has no useful derivative. As in SNNS, 1 stands in for it."
            slopes = (
                slope.replace("OUT", f"o_{{{j}}}")
                .replace("NET", self._symbol(r"\mathit{net}", unit))
                .replace("PARAMETER", "k"),
                slope.replace("OUT", tex(o)).replace("PARAMETER", tex(k))
                if "OUT" in slope
                else tex(float(one.slopes[unit])),
            )
            if flat:
                slopes, remark = (
                    (rf"\left({slopes[0]} + c\right)", rf"\left({slopes[1]} + {tex(flat)}\right)"),
                    remark or "c is the flat-spot term.",
                )
            formula = rf"{slopes[0]}\,({formula})" if is_output else rf"{slopes[0]}\,{formula}"
            filled = rf"{slopes[1]}\cdot ({filled})"
        elif function is SOFTMAX:
            remark = "For softmax with the cross-entropy, the derivative cancels."
        equation = Equation(self._symbol(r"\delta", unit), formula, filled, delta, remark)
        return WorkedStep("backward", f"Backward: {self._heading(unit)}", [equation], np.array([unit]), rows)

    def changes(self, numbers: Array) -> Iterator[tuple[int, Change]]:
        network, links = self.before, self.before.links
        old, new, memory, new_memory = (
            numbers_of(network),
            numbers_of(self.after),
            memories_of(network, len(self.rule.state)),
            memories_of(self.after, len(self.rule.state)),
        )
        gradient = self._all.gradient / (len(self.batch.epoch_order()) if self.rule.averages else 1)
        for n in numbers[self._all.learns[numbers]].tolist():
            if n < len(links):
                name = self._symbol("w", links.source[n], links.target[n])
            else:
                is_threshold = parse_activation(network.units.activation[n - len(links)])[0].bias_sign < 0
                name = self._symbol(r"\theta" if is_threshold else "b", n - len(links))
            yield (
                n,
                Change(
                    name,
                    float(old[n]),
                    float(gradient[n]),
                    memory[n],
                    network.progress.updates,
                    float(new[n]),
                    new_memory[n],
                    self._rate,
                ),
            )

    def _change(self, unit: int) -> WorkedStep:
        network, one, j, equations = self.before, self._one, self._ids[unit], list[Equation]()
        rows = np.flatnonzero(network.links.target == unit)
        largest = np.sort(
            rows[np.argsort(-np.abs(self._all.gradient[rows]), kind="stable")[: 3 if len(rows) <= 3 else 2]]
        )
        changes = list(self.changes(np.append(largest, network.n_links + unit)))
        for n, change in changes:
            if n < network.n_links:
                source = network.links.source[n]
                formula, filled = (
                    rf"\delta_{{{j}}}\, {self._symbol('o', source)}",
                    rf"{tex(one.deltas[unit])}\cdot {tex(one.outputs[source])}",
                )
            else:
                formula, filled = ("-" if one.gradient[n] * one.deltas[unit] < 0 else "") + rf"\delta_{{{j}}}", ""
            if len(self.batch) > 1:
                how = "averaged" if self.rule.averages else "summed"
                mean = r"\frac{1}{N}" if self.rule.averages else ""
                equations.append(
                    Equation(
                        "g",
                        rf"{mean}\sum_p {formula}",
                        "",
                        change.g,
                        (f"The downhill slope, {how} over {len(self.batch):,} patterns." if not equations else ""),
                    )
                )
            else:
                equations.append(Equation("g", formula, filled, change.g))
            is_skipped = (
                change.step == 0
                and one.deltas[unit] == 0
                and len(self.batch) == 1
                and network.units.role[unit] == Role.OUTPUT
            )
            equations += (
                [Equation(rf"\Delta {change.name}", "", "", 0, "A right output keeps its weights.")]
                if is_skipped
                else self.rule.explain(change)
            )
            formula, filled, remark = rf"\Delta {change.name}", tex(change.step), ""
            if change.rate != 1:
                formula, filled = rf"r\,{formula}", rf"{tex(change.rate)}\cdot {filled}"
                remark = "r is the schedule's factor."
            equations.append(
                Equation(
                    f"{{{change.name}}}'",
                    f"{change.name} + {formula}",
                    f"{tex(change.w, False)} + {filled}",
                    change.new_w,
                    remark,
                )
            )
        sketch = self.rule.sketch(changes[0][1]) if changes else None
        return WorkedStep(
            "change", f"Change the weights into {self._heading(unit)}", equations, np.array([unit]), largest, sketch
        )

    @property
    def table(self) -> Table:
        rows = [(step.title, each.left, each.result) for step in self.steps for each in step.equations]
        titles, names, results = zip(*rows, strict=True)
        return Table(
            (
                Column.of_text("step", titles),
                Column.of_text("quantity", names),
                Column.of_floats("value", np.array(results)),
            )
        )
