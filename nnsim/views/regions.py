"""Decision regions over two inputs; over one, the fitted curve."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.engine.requirements import needs_targets
from nnsim.errors import NnsimError
from nnsim.network import combiners, edits
from nnsim.network.activations import parse_activation
from nnsim.network.family import is_sequential, traits_of
from nnsim.network.network import Network, Role
from nnsim.network.prototypes import points_of
from nnsim.patterns.naming import output_names
from nnsim.patterns.patterns import Patterns
from nnsim.views.figure import (
    Dots,
    Figure,
    Line,
    Mark,
    Picks,
    Picture,
    Span,
    Subject,
    View,
    class_dots,
    span_of,
    unit_name,
    xy,
)

_MOST_LINES, _MOST_CIRCLES = 24, 200
_MOST_INEQUALITIES = 8


@dataclass(frozen=True)
class Boundary:
    """Where a unit's net input is zero: normal · (x, y) + constant = 0."""

    unit: int
    links: tuple[int, int]  # from the two inputs
    normal: Array
    constant: float
    bias_sign: float

    def ends(self, across: Span, up: Span) -> Array | None:
        """Where it leaves the figure."""
        (a, b), c = self.normal, self.constant
        with np.errstate(all="ignore"):
            points = np.array([*((x, -(a * x + c) / b) for x in across), *((-(b * y + c) / a, y) for y in up)])
            low, high = np.array([across, up]).T
            inside = points[np.all(np.abs(points - (low + high) / 2) <= (high - low) * 0.500001, axis=1)]
        along = inside @ (-b, a)
        return inside[[along.argmin(), along.argmax()]] if len(inside) > 1 and np.ptp(along) > 0 else None

    def moved(self, network: Network, ends: Array) -> Network:
        """With the line through these two points, as steep in its rise as before and facing the same way."""
        run = ends[1] - ends[0]
        if not run.any():
            return network
        normal = np.array([run[1], -run[0]]) * np.linalg.norm(self.normal) / np.linalg.norm(run)
        bias = network.biases[self.unit] + (-normal @ ends[0] - self.constant) * self.bias_sign
        return edits.set_units(edits.set_links(network, list(self.links), weight=normal), [self.unit], bias=bias)


@dataclass(frozen=True, eq=False)
class RegionsFigure(Figure):
    boundaries: tuple[Boundary, ...] = ()


def _boundaries(network: Network, axes: Array, held: Array, units: Array) -> list[Boundary]:
    """Of those units that are fed by inputs alone, these two among them."""
    values, found = np.zeros(network.n_units), []
    values[network.input_units] = held
    values[axes] = 0
    links = network.links
    for unit in units[:_MOST_LINES].tolist():
        rows = np.arange(*links.target.searchsorted([unit, unit + 1]))
        sources, function = links.source[rows], parse_activation(network.units.activation[unit])[0]
        is_plain = function.combiner is combiners.SUM and function.bias_sign != 0 and not links.site[rows].any()
        if (
            is_plain
            and traits_of(network).is_feed_forward
            and np.all(network.units.role[sources] == Role.INPUT)
            and np.isin(axes, sources).all()
        ):
            pair = [int(rows[sources == axis][0]) for axis in axes]
            constant = links.weight[rows] @ values[sources] + function.bias_sign * network.biases[unit]
            found.append(
                Boundary(
                    unit, (pair[0], pair[1]), links.weight[pair].astype(float), float(constant), function.bias_sign
                )
            )
    return found


def _circles(network: Network, columns: Array, chosen: Array) -> list[Mark]:
    """The centres of radial units, and the widths of the Gaussians."""
    hidden = network.hidden_units
    is_radial = np.array(["RBF" in name for name in network.units.activation[hidden]], bool)
    if not is_radial.any():
        return []
    centres, turn = points_of(network)[is_radial][:_MOST_CIRCLES, columns], np.linspace(0, 2 * np.pi, 40)
    ring = np.c_[np.cos(turn), np.sin(turn)]
    marks: list[Mark] = [
        Line(
            *xy(centre + ring * np.sqrt(np.log(2) / network.biases[unit])),
            *(("gold", 2.5) if unit in chosen else ("muted", 1)),
        )
        for unit, centre in zip(hidden[is_radial], centres, strict=False)
        if network.units.activation[unit] == "Act_RBF_Gaussian" and network.biases[unit] > 0
    ]
    return [*marks, Dots(*xy(centres), "ink", 5, label="centre")]


def _inequalities(network: Network, boundary: Boundary, patterns: Patterns) -> str:
    """What each pattern demands of a threshold output, and whether it holds."""
    (w1, w2), theta = boundary.normal, -boundary.constant
    lines = [f"w₁ = {w1:z.2f}, w₂ = {w2:z.2f}, θ = {theta:z.2f}"]
    is_output = network.units.role[boundary.unit] == Role.OUTPUT and patterns.remapped_targets is not None
    for number, (x, y) in enumerate(patterns.inputs.tolist() if len(patterns) <= _MOST_INEQUALITIES else []):
        total = w1 * x + w2 * y
        fires = total >= theta
        if is_output and patterns.remapped_targets is not None:
            should = patterns.remapped_targets[number, network.output_units.searchsorted(boundary.unit)] > 0.5
        else:
            should = fires
        lines.append(f"{x:g}·w₁ + {y:g}·w₂ = {total:z.2f} {'≥' if should else '<'} θ")
        if is_output:
            lines[-1] += "  ✓" if should == fires else "  ✗"
    return "\n".join(lines).replace("-", "−")


@dataclass(frozen=True)
class Regions(View):
    id = "decision-regions"
    title = "Decision regions"
    axes: tuple[int, ...] = ()  # ids of two inputs

    def adopting(self, subject: Subject) -> Self:
        units = subject.project.network.units
        chosen = subject.units[units.role[subject.units] == Role.INPUT]
        return replace(self, axes=tuple(units.id[chosen].tolist())) if len(chosen) == 2 else self

    def figure(self, subject: Subject) -> Figure:
        network, (rows, patterns) = subject.network, subject.sample(600)
        if is_sequential(network) or not needs_targets(network):
            raise NnsimError("This network's answer is no function of one pattern. See Over time, Recall or Map.")
        if network.n_inputs == 1:
            return _curve(subject, rows, patterns)
        columns = np.flatnonzero(np.isin(network.units.id[network.input_units], self.axes))
        if len(columns) != 2:  # those that vary most
            columns = np.sort(np.argsort(-patterns.inputs.var(axis=0).round(3), kind="stable")[:2])
        axes, (x, y), held = (
            network.input_units[columns],
            patterns.inputs[:, columns].T,
            subject.patterns.inputs[subject.index],
        )
        across, up = (span_of(each, margin=0.25 if len(x) <= 40 else 0.08) for each in (x, y))
        side = int(np.clip(np.sqrt(4e7 / (network.n_products + 10 * network.n_inputs)), 16, 128))
        xs, ys = np.meshgrid(*(low + (high - low) * (np.arange(side) + 0.5) / side for low, high in (across, up)))
        inputs = np.tile(held, (side * side, 1))
        inputs[:, columns] = np.c_[xs.ravel(), ys.ravel()]
        chosen = subject.computed(subject.units)
        shown = chosen if len(chosen) == 1 else network.output_units
        outputs = subject.outputs(Patterns(freeze(inputs)), shown)
        names = output_names(network, patterns)
        if len(shown) == 1:
            low, high = parse_activation(network.units.activation[shown[0]])[0].range or span_of(outputs, margin=0)
            values, what = outputs[:, 0], f"The output of {unit_name(network, shown[0])}: blue is high, orange low."
            picture = Picture(
                (2 * (values - low) / (high - low) - 1).reshape(side, side)[::-1], across, up, "tint", True
            )
        else:
            values, what = np.array(names, object)[outputs.argmax(axis=1)], "The strongest output."
            picture = Picture(outputs.argmax(axis=1).reshape(side, side)[::-1], across, up, "classes", True)
        fed = np.unique(network.links.target[network.links.source == axes[0]])
        boundaries = _boundaries(
            network, axes, held, np.intersect1d(chosen, fed) if len(np.intersect1d(chosen, fed)) else fed
        )
        marks: list[Mark] = [picture]
        for boundary in boundaries:
            if (ends := boundary.ends(across, up)) is not None:
                marks.append(
                    Line(*xy(ends), "gold" if boundary.unit in chosen else "muted", 2.5 if len(boundaries) < 5 else 1)
                )
        marks += (circles := _circles(network, columns, chosen))
        marks += [Dots(*xy(held[None, columns]), "gold", 19), *class_dots(x, y, patterns, names)]
        if len(boundaries) == 1 and boundaries[0].bias_sign < 0 and network.n_inputs == 2:
            caption = _inequalities(network, boundaries[0], patterns)
        else:
            others = (
                " Other inputs are as in the current pattern; select two for the axes." if network.n_inputs > 2 else ""
            )
            caption = (
                what
                + (" Select a unit to see its own." if len(chosen) != 1 else "")
                + (" Drag a line." if boundaries else "")
                + (" A circle is where a Gaussian falls to a half." if len(circles) > 1 else "")
                + others
            )
        titles = unit_name(network, axes[0]), unit_name(network, axes[1])
        if network.n_inputs == 2 and not any(network.units.name[axes]):
            titles = f"x, {titles[0]}", f"y, {titles[1]}"
        numbers = {titles[0]: xs, titles[1]: ys, "output": values}
        return RegionsFigure(
            marks,
            across,
            up,
            titles,
            caption,
            numbers,
            Picks("pattern", x, y, rows),
            is_square=0.5 < np.ptp(across) / np.ptp(up) < 2,
            boundaries=tuple(boundaries),
        )


def _curve(subject: Subject, rows: Array, patterns: Patterns) -> Figure:
    network, x = subject.network, patterns.inputs[:, 0]
    output = next(iter(np.intersect1d(subject.units, network.output_units)), network.output_units[0])
    feeding = network.links.take(
        (network.links.target == output) & (network.units.role[network.links.source] != Role.INPUT)
    )
    feeding, across = feeding.take(np.arange(min(len(feeding), _MOST_LINES))), span_of(x)
    xs = np.linspace(*across, 200)
    outputs = subject.outputs(Patterns(xs), np.append(feeding.source, output))
    shares, fitted = outputs[:, :-1] * feeding.weight, outputs[:, -1]
    names = [unit_name(network, unit) for unit in feeding.source]
    marks: list[Mark] = [
        Line(xs, share, "gold" if unit in subject.units else "faint", 2 if unit in subject.units else 1, True)
        for unit, share in zip(feeding.source, (shares - shares.mean(axis=0) + fitted.mean()).T, strict=True)
    ]
    targets = (
        fitted[:0]
        if patterns.remapped_targets is None
        else patterns.remapped_targets[:, network.output_units.searchsorted(output)]
    )
    marks += [
        Dots(x[: len(targets)], targets, "negative", 6, label="targets"),
        Line(xs, fitted, width=3, label="network"),
    ]
    titles = unit_name(network, network.input_units[0]), unit_name(network, output)
    caption = (
        "Dashed: what each hidden unit adds to the output's net input, shifted to the curve's height." if names else ""
    )
    numbers = {titles[0]: xs, titles[1]: fitted, **dict(zip(names, shares.T, strict=True))}
    return Figure(
        marks,
        across,
        span_of(fitted, targets, margin=0.4),
        titles,
        caption,
        numbers,
        Picks("pattern", x[: len(targets)], targets, rows),
    )
