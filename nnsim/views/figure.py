"""A figure as plain data, and the view that makes one from what the window shows."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.requirements import check_patterns, check_runnable, needs_targets
from nnsim.errors import NnsimError
from nnsim.network.family import is_sequential
from nnsim.network.network import Layer, Network, Role
from nnsim.network.sharing import has_shared_weights
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project
from nnsim.tables.table import Column, Table, distinct_names

Colour = str | int  # a colour of the theme by name, or the number of a curve
Span = tuple[float, float]
NOTHING: Array = np.empty(0, np.intp)


class Line(NamedTuple):
    x: Array
    y: Array
    colour: Colour = "accent"
    width: float = 2
    is_dashed: bool = False
    label: str = ""
    has_arrow: bool = False


class Dots(NamedTuple):
    x: Array
    y: Array
    colour: Colour = "accent"
    size: float = 8
    is_square: bool = False
    label: str = ""


class Boxes(NamedTuple):
    corners: Array  # a row of left, bottom, right and top per box
    colour: Colour = "accent"
    is_outline: bool = False


class Picture(NamedTuple):
    levels: Array  # the first row is at the top; NaN is clear
    across: Span
    up: Span
    # Signed and tint take −1 to 1, classes numbers, and colour red, green and blue along a third axis.
    palette: Literal["grey", "signed", "tint", "height", "classes", "colour"]
    is_smooth: bool = False


class Text(NamedTuple):
    x: float
    y: float
    text: str
    colour: Colour = "ink"
    is_flag: bool = False  # it hangs to the right of its place, and gives way to earlier flags


class Band(NamedTuple):
    x: Array
    low: Array
    high: Array
    colour: Colour


Mark = Band | Line | Dots | Boxes | Picture | Text


class Picks(NamedTuple):
    """What a click near these places selects."""

    kind: Literal["unit", "link", "pattern"]
    x: Array
    y: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class Figure:
    marks: list[Mark]
    across: Span
    up: Span
    titles: tuple[str, str] = ("", "")  # of the axes
    caption: str = ""
    numbers: dict[str, Array] = field(default_factory=dict)  # equally long columns
    picks: Picks | None = None
    ticks: tuple[dict[float, str] | None, dict[float, str] | None] = (None, None)  # None: numbers
    is_square: bool = False  # a unit is as long across as up
    aside: Figure | None = None  # a small one to its right

    @classmethod
    def of(cls, *marks: Line | Dots, titles: tuple[str, str] = ("", ""), caption: str = "") -> Figure:
        """A figure whose axes hold these `marks`. It has `titles` across and up, and a `caption` below."""
        flat = [each._replace(x=np.ravel(each.x).astype(float), y=np.ravel(each.y).astype(float)) for each in marks]
        if not flat or any(len(each.x) != len(each.y) for each in flat):
            raise ValueError("A figure needs a Line or Dots, with as many x as y")
        x, y = np.concatenate([each.x for each in flat]), np.concatenate([each.y for each in flat])
        return cls(list(flat), span_of(x), span_of(y), titles, caption, {titles[0] or "x": x, titles[1] or "y": y})

    @property
    def table(self) -> Table:
        columns = (
            Column.of_floats(name, values) if values.dtype.kind in "fiub" else Column.of_text(name, values.tolist())
            for name, values in zip(distinct_names(self.numbers), map(np.ravel, self.numbers.values()), strict=True)
        )
        return Table(tuple(columns))


def round_ticks(span: Span, most: float) -> dict[float, str]:
    """At `most` so many round numbers within a `span`, with their texts."""
    rough = (span[1] - span[0]) / max(most, 1.5)
    step = next(each for k in (1, 2, 5, 10, 20) if (each := k * 10.0 ** math.floor(math.log10(rough))) >= rough)
    values = np.arange(math.ceil(span[0] / step), math.floor(span[1] / step) + 1) * step
    return {value: _tick_text(value) for value in (values + 0.0).tolist()}


def _tick_text(value: float) -> str:
    return f"{value:,.10g}".replace("e-0", "e-").replace("-", "−")


def log_ticks(span: Span) -> dict[float, str]:
    """Ticks for an axis whose `span` is in powers of ten: whole powers and, where there is room, 2 and 5 times them."""
    low, high = np.clip(span, -300, 300).tolist()
    if high - low < 0.7:
        values = [each for each in round_ticks((10**low, 10**high), 4) if each > 0] if high > low else []
    else:
        powers = range(math.floor(low), math.floor(high) + 1)
        values = [k * 10.0**power for power in powers for k in ((1,) if high - low > 2.2 else (1, 2, 5))]
    return {math.log10(value): _tick_text(value) for value in values if low <= math.log10(value) <= high}


def evenly(values: Array, most: int) -> Array:
    """At `most` so many of the `values`, evenly spread, with the first and the last."""
    return values.take(np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int), axis=0)


def xy(points: Array) -> tuple[Array, Array]:
    return points[:, 0], points[:, 1]


def span_of(*parts: Array, margin: float = 0.08) -> Span:
    values = np.concatenate([np.ravel(part) for part in parts]).astype(np.float64)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    room = (high - low) * margin if high - low > 1e-6 * max(abs(high), 1e-6) else max(0.5, abs(high) / 10)
    return low - room, high + room


def levels_of(values: Array) -> Array:
    """The `values` stretched from 0 to 1, for a grey picture."""
    low, high = span_of(values, margin=0)
    return np.asarray((values - low) / (high - low))


def unit_name(network: Network, row: int) -> str:
    name, number = network.units.name[row], network.units.id[row]
    return str(name) if name and np.count_nonzero(network.units.name == name) == 1 else f"unit {number}"


@dataclass(frozen=True, eq=False)
class Subject:
    """What the window shows. Its methods refuse with what a view would need."""

    project: Project
    shown: Patterns | None = None
    index: int = 0
    units: Array = field(default_factory=lambda: NOTHING)  # selected
    links: Array = field(default_factory=lambda: NOTHING)
    drawn: Array | None = None  # inputs that are on show instead of the current pattern

    @property
    def network(self) -> Network:
        if not self.project.network.n_links:
            raise NnsimError("This view needs a network with links. Draw or open one.")
        return self.project.network

    @property
    def patterns(self) -> Patterns:
        check_runnable(self.network)
        if not self.shown:
            raise NnsimError("This view needs patterns. Open some, or make them under Data.")
        check_patterns(self.network, self.shown)
        return (
            self.shown
            if needs_targets(self.network) or self.shown.targets is None
            else self.shown.changed(targets=None)
        )

    @property
    def inputs(self) -> Array:
        """Those of the current pattern, or of a drawing."""
        if self.drawn is not None and len(self.drawn) == self.network.n_inputs:
            return self.drawn
        return np.asarray(self.patterns.inputs[self.index])

    def need_plain_training(self) -> None:
        if (
            not check_runnable(self.network).is_feed_forward
            or not self.project.rule.has_step()
            or self.project.rule.driver_for(self.network)
            or self.project.rule.unmet_need(self.network)
        ):
            raise NnsimError("This view needs a feed-forward network and a rule such as backpropagation or Rprop.")
        if has_shared_weights(self.network) or self.network.slidings:
            raise NnsimError(
                "This view takes each link by itself, so it needs a network without shared weights or pooling."
            )

    def sample(self, most: int, most_products: int = 200_000_000) -> tuple[Array, Patterns]:
        """Evenly spread patterns, fewer for a large network, and their rows."""
        patterns = self.patterns
        most = min(most, max(20, most_products // self.network.n_products))
        rows = np.arange(0, len(patterns), 1 if is_sequential(self.network) else -(-len(patterns) // most))[:most]
        return rows, patterns if len(rows) == len(patterns) else patterns.take(rows)

    def computed(self, rows: Array) -> Array:
        return rows[np.isin(self.network.units.role[rows], (Role.HIDDEN, Role.OUTPUT, Role.DUAL))]

    @property
    def layer(self) -> Layer:
        """The layer of the selection, or else the first after the inputs."""
        network = self.network
        chosen = np.concatenate([self.computed(self.units), network.links.target[self.links[:1]]])
        fed = set(np.unique(network.units.layer[network.links.target]).tolist())
        first = min((layer for layer in network.layers if layer.id in fed), key=lambda layer: (layer.x, layer.y))
        return network.layer(int(network.units.layer[chosen[0]])) if len(chosen) else first

    def outputs(self, patterns: Patterns, units: Array) -> Array:
        from nnsim.engine.evaluator import Evaluator

        return np.nan_to_num(Evaluator.for_thread()(self.network, Patterns(patterns.inputs), units).outputs)


@dataclass(frozen=True)
class View:
    """A subclass gives a `figure`. Built-in ones are listed in `gui.views.registry`."""

    id: ClassVar[str]  # names it in files, so that its title is free to change
    title: ClassVar[str]
    modes: ClassVar[tuple[str, ...]] = ()
    mode: int = 0

    def adopting(self, subject: Subject) -> Self:
        """This view after the selection has changed. It may remember part of the `subject`."""
        return self

    def figure(self, subject: Subject) -> Figure:
        """What to draw for the `subject`. It runs off the window's thread, and raises `NnsimError` if it needs more."""
        raise NotImplementedError


def class_dots(x: Array, y: Array, patterns: Patterns, names: list[str]) -> list[Mark]:
    """A colour and a shape for each class, where there are a few."""
    targets, levels = patterns.remapped_targets, patterns.levels
    size = 11 if len(x) <= 40 else 5
    if (
        targets is None
        or levels is None
        or (patterns.n_outputs > 1 and (patterns.winners is None or patterns.n_outputs > 6))
    ):
        return [Dots(x, y, "accent", size)]
    if patterns.winners is None:
        classes, names = (targets[:, 0] == levels[0]).astype(int), [f"target {level:g}" for level in levels[::-1]]
    else:
        classes = patterns.winners
    return [Dots(x[classes == k], y[classes == k], k, size, k % 2 == 1, names[k]) for k in np.unique(classes).tolist()]
