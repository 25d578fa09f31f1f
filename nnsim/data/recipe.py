"""The fitted recipe: from rows to inputs, and between answers and outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nnsim.data import treatments as how
from nnsim.data.cells import as_kind, value_of
from nnsim.data.table import NO_CATEGORY, Column, Kind, Table, folded
from nnsim.data.treatments import Treatment
from nnsim.errors import NnsimError, counted, warn
from nnsim.model.arrays import Array, Floats, freeze
from nnsim.model.limits import check_pattern_size
from nnsim.model.patterns import Patterns

MOST_CLASSES = 1000
_UNSEEN = -2
_CYCLES = {"year": 365.2425, "week": 7.0, "day": 1.0}
_WILD = 10  # quartile ranges; a value so far out, such as −99999, must not set the scale
_REACH = 1.0  # a new value counts as at most this many training ranges outside the training range
_ESTIMATED_FROM = 20_000  # rows


@dataclass(frozen=True)
class Coder:
    """Turns one column into units."""

    name: str
    kind: Kind
    coding: str
    values: tuple[str, ...] = ()  # the categories, in order
    pools: bool = False  # a further category stands for all others
    low: float = 0  # of the training values
    high: float = 0
    offset: float = 0
    scale: float = 1
    neutral: tuple[float, ...] = ()  # the units' means, for a category never seen
    fill: tuple[float, ...] = ()  # the units in a gap
    flags_gaps: bool = False
    cycles: tuple[str, ...] = ()  # of a date: each adds a sine and a cosine
    estimate: tuple[tuple[float, ...], ...] = ()  # per unit: its weights from all inputs, then a constant

    @property
    def is_scaled(self) -> bool:
        return self.coding in how.SCALINGS

    @cached_property
    def code(self) -> Array:
        """The units of each category."""
        numbers = np.arange(len(self.values) + self.pools)[:, None]
        if self.coding == how.ORDERED or (self.coding == how.ONE_OF_N and len(numbers) <= 2):
            return np.asarray(numbers / max(len(numbers) - 1, 1))
        if self.coding == how.BINARY:
            return np.asarray(numbers >> np.arange(max(len(numbers) - 1, 1).bit_length())[::-1] & 1)
        return np.asarray(numbers == numbers.T if self.coding == how.ONE_OF_N else numbers > numbers[:-1].T)

    @cached_property
    def unit_names(self) -> list[str]:
        values, names = [*self.values, *["other"] * self.pools], [self.name]
        if self.coding == how.ONE_OF_N:
            names = [f"{self.name}={value}" for value in values[-self.code.shape[1] :]]
        elif self.coding == how.THERMOMETER:
            names = [f"{self.name}≥{value}" for value in values[1:]]
        elif self.coding == how.BINARY:
            names = [f"{self.name} bit {bit}" for bit in reversed(range(self.code.shape[1]))]
        names += [f"{self.name} {cycle} {wave}" for cycle in self.cycles for wave in ("sin", "cos")]
        return names + [f"{self.name} missing"] * self.flags_gaps

    @property
    def _shift(self) -> float:
        """Lets the logarithm take values of 0 and less."""
        return 1 - self.low if self.low <= 0 else 0

    # These three run on arrays, and on the stand-ins of an export.
    def scaled(self, values: Any) -> Any:
        curved = np.log(np.maximum(values, self.low) + self._shift) if self.coding == how.LOGARITHMIC else values
        return (curved - self.offset) / self.scale

    def unscaled(self, units: Any) -> Any:
        values = units * np.float64(self.scale) + self.offset
        return np.exp(np.minimum(values, 700)) - self._shift if self.coding == how.LOGARITHMIC else values

    def measured(self, values: Any, is_gap: Any) -> list[Any]:
        """The units of a scaled column."""
        reach = _REACH * (self.high - self.low)
        scaled = self.scaled(np.minimum(np.maximum(values, self.low - reach), self.high + reach))
        turns = [wave(2 * np.pi * values / _CYCLES[cycle]) for cycle in self.cycles for wave in (np.sin, np.cos)]
        return [np.where(is_gap, self.fill[0], scaled), *(np.where(is_gap, 0, turn) for turn in turns)]

    def places(self, column: Column) -> Array:
        """Each row's category."""
        column = column if self.kind == "text" else as_kind(column, self.kind)
        return column.among(self.values, len(self.values) if self.pools else _UNSEEN)

    def encode(self, column: Column) -> Array:
        """A row of units per cell."""
        if self.is_scaled:
            values = as_kind(column, self.kind).values
            units = np.column_stack(self.measured(values, is_gap := np.isnan(values)))
        else:
            places = self.places(column)
            is_gap, units = (
                places == NO_CATEGORY,
                np.vstack([self.code, self.neutral, self.fill], dtype=np.float32)[places],
            )
        return np.column_stack([units, is_gap]) if self.flags_gaps else units


def _with_scale(coder: Coder, column: Column, is_input: bool) -> Coder:
    if column.kind == "text":
        raise NnsimError(f"'{column.name}' holds text, which cannot be scaled. Code it as {' or '.join(how.CODES)}.")
    values = column.values[~column.gaps]
    first, third = np.percentile(values, [25, 75])
    if is_input and coder.coding == how.STANDARDISE and third > first:
        values = values.clip(first - _WILD * (third - first), third + _WILD * (third - first))
    if is_input and column.kind == "date":
        fitting = (name for name, days in _CYCLES.items() if np.ptp(values) > 2 * days and np.ptp(values % days) > 0)
        coder = replace(coder, cycles=tuple(fitting))
    coder = replace(coder, low=float(values.min()), high=float(values.max()))
    curved = coder.scaled(values)
    low, span = float(curved.min()), float(np.ptp(curved))
    with np.errstate(over="ignore"):
        spread = float(curved.mean()), float(curved.std())
    offset, scale = {how.STANDARDISE: spread, how.PLUS_MINUS_ONE: (low + span / 2, span / 2)}.get(
        coder.coding, (low, span)
    )
    if not np.isfinite(scale):
        raise NnsimError(f"'{column.name}' holds numbers too large to scale. Correct them, or leave the column out.")
    return replace(coder, offset=offset, scale=scale or 1)


def _with_categories(coder: Coder, column: Column, treatment: Treatment) -> Coder:
    names, counts = column.categories.names, column.categories.counts
    if order := [each.strip() for each in treatment.order.split(";") if each.strip()]:
        for name in (name for name in names if folded(name) not in map(folded, order)):
            raise NnsimError(f"The order of '{column.name}' lacks '{name}'. List every value, parted by semicolons.")
        values = tuple(dict.fromkeys(order))
    elif len(names) <= treatment.most_values or coder.coding in (how.ORDERED, how.BINARY):
        values = names
    elif coder.coding == how.THERMOMETER:
        raise NnsimError(
            f"'{column.name}' has {len(names):,} values, too many for a thermometer. Scale it, or raise Most values."
        )
    else:
        kept = np.sort(np.argsort(-counts, kind="stable")[: treatment.most_values - 1])
        return replace(coder, values=tuple(names[k] for k in kept), pools=True)
    if treatment.gaps == how.CONSTANT and folded(treatment.constant) not in map(folded, values):
        values = (*values, treatment.constant.strip())
    return replace(coder, values=values)


def fit_coder(column: Column, treatment: Treatment, is_input: bool = True) -> Coder:
    if column.gaps.all():
        raise NnsimError(f"'{column.name}' has no value in the training rows. Leave it out.")
    coder = Coder(column.name, column.kind, treatment.coding)
    coder = _with_scale(coder, column, is_input) if coder.is_scaled else _with_categories(coder, column, treatment)
    zeros = (0.0,) * len(coder.unit_names)
    coder = replace(coder, neutral=zeros, fill=zeros)
    fill = neutral = coder.encode(column)[~column.gaps].mean(axis=0, dtype=np.float64)
    if treatment.gaps == how.MOST_FREQUENT:
        fill = coder.encode(column.take(column.categories.codes == column.categories.counts.argmax()))[0]
    elif treatment.gaps == how.CONSTANT:
        if (constant := Column.of_text(column.name, [treatment.constant])).gaps[0]:
            raise NnsimError(f"The gaps of '{column.name}' are to get a constant, but none is given. Enter one.")
        if coder.is_scaled:
            fill = coder.scaled(np.array([value_of(column.name, treatment.constant, column.kind)]))
        else:
            fill = coder.encode(constant)[0]
    return replace(
        coder, neutral=tuple(neutral.tolist()), fill=tuple(map(float, fill)), flags_gaps=treatment.gaps == how.FLAG
    )


@dataclass(frozen=True)
class Recipe:
    inputs: tuple[Coder, ...]
    target: Coder

    @classmethod
    def fit(
        cls, table: Table, target: str, treatments: Mapping[str, Treatment], target_coder: Coder | None = None
    ) -> "Recipe":
        """`table` holds the training rows alone."""
        used = {name: each for name, each in treatments.items() if name != target and each.coding != how.LEAVE_OUT}
        if not used:
            raise NnsimError("Every column is left out, so there is nothing to learn from. Give one a coding.")
        coders = tuple(fit_coder(table.column(name), each) for name, each in used.items())
        recipe = cls(coders, target_coder or _target_coder(table.column(target), treatments[target]))
        estimated = [name for name, each in used.items() if each.gaps == how.MOST_PROBABLE]
        return recipe._with_estimates(table.take(slice(None, None, len(table) // _ESTIMATED_FROM + 1)), estimated)

    def _with_estimates(self, table: Table, names: list[str]) -> "Recipe":
        if not names:
            return self
        from sklearn.linear_model import Ridge

        inputs, coders = self.encode(table), list(self.inputs)
        for number, (coder, span) in enumerate(zip(self.inputs, self.spans, strict=True)):
            if coder.name in names and len(known := inputs[~table.column(coder.name).gaps].astype(np.float64)):
                others = known.copy()
                others[:, span] = 0
                model = Ridge().fit(others, known[:, span])
                weights = np.column_stack([np.atleast_2d(model.coef_), model.intercept_])
                coders[number] = replace(coder, estimate=tuple(map(tuple, weights.tolist())))
        return replace(self, inputs=tuple(coders))

    @cached_property
    def spans(self) -> list[slice]:
        """Each column's place among the inputs."""
        ends = np.cumsum([0, *(len(coder.unit_names) for coder in self.inputs)]).tolist()
        return [slice(*ends[k : k + 2]) for k in range(len(self.inputs))]

    @property
    def input_names(self) -> list[str]:
        return [name for coder in self.inputs for name in coder.unit_names]

    @property
    def kinds(self) -> dict[str, Kind]:
        """Of the columns that new rows must have."""
        return {coder.name: coder.kind for coder in self.inputs}

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty if the target is a quantity."""
        return self.target.values

    @property
    def output_names(self) -> list[str]:
        return list(self.classes) or [self.target.name]

    def encode(self, table: Table) -> Floats:
        """The inputs for every row, in its order. Columns are found by name, and others ignored."""
        if missing := [coder.name for coder in self.inputs if table.find(coder.name) is None]:
            raise NnsimError(
                f"The table lacks the model's columns {', '.join(missing[:20])}. Add them, if only with gaps."
            )
        check_pattern_size(len(table), self.spans[-1].stop)
        inputs = np.empty((len(table), self.spans[-1].stop), np.float32)
        for coder, span in zip(self.inputs, self.spans, strict=True):
            inputs[:, span] = coder.encode(table.column(coder.name))
        estimates = []
        for coder, span in zip(self.inputs, self.spans, strict=True):
            if coder.estimate:
                gaps, weights = as_kind(table.column(coder.name), coder.kind).gaps, np.array(coder.estimate)
                found = inputs[gaps] @ weights[:, :-1].T + weights[:, -1]
                if not coder.is_scaled:  # the nearest category
                    code = coder.code.astype(np.float64)
                    found = code[((code**2).sum(axis=1) - 2 * found @ code.T).argmin(axis=1)]
                estimates.append((gaps, span, found))
        for gaps, span, found in estimates:
            inputs[gaps, span] = found
        return freeze(inputs)

    def check(self) -> None:
        """For one that comes from a file: coding an empty row must work."""
        gaps = [Column(coder.name, "number", np.array([np.nan])) for coder in self.inputs]
        known = all(
            c.coding in (*how.SCALINGS, *how.CODES) and c.scale and len(c.values) <= 10**6
            for c in (*self.inputs, self.target)
        )
        if not (known and np.isfinite(self.encode(Table(tuple(gaps)))).all()):
            raise ValueError("the recipe is damaged")

    def warn_of_surprises(self, table: Table) -> None:
        for coder in self.inputs:
            column = table.column(coder.name)
            if coder.is_scaled:
                values, reach = as_kind(column, coder.kind).values, _REACH * (coder.high - coder.low)
                if len(rows := np.flatnonzero((values < coder.low - reach) | (values > coder.high + reach))):
                    warn(
                        f"'{coder.name}' is far outside the training values, "
                        f"such as {column.cells(rows[:1])[0]}, in {counted(len(rows), 'row')}. "
                        "It counts as less extreme, and the answer is doubtful."
                    )
            if not coder.is_scaled and len(rows := np.flatnonzero(coder.places(column) == _UNSEEN)):
                example = column.cells(rows[:1])[0].strip()
                warn(
                    f"'{coder.name}' has a value never trained on, such as '{example}', "
                    f"in {counted(len(rows), 'row')}. It counts as average."
                )

    def patterns(self, table: Table, name: str = "") -> Patterns:
        """For rows that have a target. A class never trained on has no output, so all its targets are 0."""
        column = table.column(self.target.name)
        if self.classes:
            targets = self.target.places(column)[:, None] == np.arange(len(self.classes))
        else:
            targets = self.target.scaled(as_kind(column, self.target.kind).values)
        return Patterns(self.encode(table), targets, name=name)


def _target_coder(column: Column, treatment: Treatment) -> Coder:
    if treatment.coding in how.SCALINGS:
        return fit_coder(column, Treatment(treatment.coding), is_input=False)
    if treatment.coding != how.ONE_OF_N:
        raise NnsimError(
            f"The target '{column.name}' cannot be coded '{treatment.coding}'. Choose one of n, or a scaling."
        )
    count = len(column.categories.names)
    if count < 2:
        raise NnsimError(
            f"The target '{column.name}' has just one value, so there is nothing to learn. Choose another."
        )
    if count > min(MOST_CLASSES, max(len(column) / 2, 100)):
        raise NnsimError(
            f"The target '{column.name}' has {count:,} different values, too many for classes. Choose another."
        )
    return Coder(column.name, column.kind, how.ONE_OF_N, column.categories.names)
