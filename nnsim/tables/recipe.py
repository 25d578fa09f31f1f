"""The fitted recipe: from rows to inputs, and between answers and outputs."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from nnsim.core.arrays import Array, Bools, Floats, freeze
from nnsim.core.limits import check_pattern_size
from nnsim.errors import NnsimError, counted, warn
from nnsim.patterns.patterns import Patterns
from nnsim.tables import treatments as how
from nnsim.tables.cells import as_kind, value_of
from nnsim.tables.table import NO_CATEGORY, Column, Kind, Table, folded
from nnsim.tables.targets import possible_values
from nnsim.tables.treatments import Treatment
from nnsim.tables.units import unit_key

MOST_CLASSES, N_TYPICAL = 1000, 16
_UNSEEN = -2
_CYCLES = {"year": 365.2425, "week": 7.0, "day": 1.0}
# The overtones let a table's time have any shape within a cycle, such as a peak in December.
_OVERTONES = {
    f"{name}/{k}": _CYCLES[name] / k
    for name, most in (("year", 6), ("week", 3), ("day", 4))
    for k in range(2, most + 1)
}
_PERIODS = _CYCLES | _OVERTONES
_MARGIN = 0.1  # of the training range; a value further out is marked
_UNLIKELY, _OFTEN_EMPTY = 0.01, 0.05
_WILD = 10  # quartile ranges; a value so far out, such as −99999, must not set the scale
_REACH = 1.0  # a new value counts as at most this many training ranges outside the training range
_ESTIMATED_FROM = 20_000  # rows
_MANY_ROWS, _MOST_RARE, _LEAST_POOLED = 50, 20_000, 0.05


def _checksum(name: str) -> int:
    return zlib.crc32(folded(name).encode(errors="replace"))


@dataclass(frozen=True)
class Coder:
    """Turns one column into units."""

    name: str
    kind: Kind
    coding: str
    values: tuple[str, ...] = ()  # the categories, in order
    pools: bool = False  # a further category stands for all others
    rare: tuple[int, ...] | None = None  # the checksums of those others, to tell a new one without naming any
    low: float = 0  # of the training values
    high: float = 0
    offset: float = 0
    scale: float = 1
    neutral: tuple[float, ...] = ()  # the units' means, for a category never seen
    fill: tuple[float, ...] = ()  # the units in a gap
    flags_gaps: bool = False
    cycles: tuple[str, ...] = ()  # of a date: each adds a sine and a cosine
    estimate: tuple[tuple[float, ...], ...] = ()  # per unit: its weights from all inputs, then a constant
    unit: str = ""  # of measurement
    gap_code: float | None = None  # a number that stands for a gap
    gap_share: float | None = None  # of the training rows, where that is known
    is_clock: bool = False  # it runs with time, and later rows count as at its last training value
    looks_ahead: bool = False  # a further unit says how much later they are, which carries a trend forward
    typical: tuple[float, ...] = ()  # equally likely values, or places of categories, that stand for the training rows
    # These are of a target.
    least: float | None = None  # that a quantity can be
    most: float | None = None
    n_rows: int = 0  # that were learned from, which limits how sure a probability can be
    sharpness: float | None = None  # the factor on the log-probabilities, once the validation rows are gone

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
        values, names = [*self.values, "other"] if self.pools else self.values, [self.name]
        if self.coding == how.ONE_OF_N:
            names = [f"{self.name}={value}" for value in values[-self.code.shape[1] :]]
        elif self.coding == how.THERMOMETER:
            names = [f"{self.name}≥{value}" for value in values[1:]]
        elif self.coding == how.BINARY:
            names = [f"{self.name} bit {bit}" for bit in reversed(range(self.code.shape[1]))]
        names += [f"{self.name} {cycle} {wave}" for cycle in self.cycles for wave in ("sin", "cos")]
        if self.looks_ahead:
            names.append(f"{self.name} ahead")
        return [*names, f"{self.name} missing"] if self.flags_gaps else names

    @property
    def _shift(self) -> float:
        """Lets the logarithm take values of 0 and less."""
        return 1 - self.low if self.low <= 0 else 0

    # These run on arrays, and on the stand-ins of an export.
    def scaled(self, values: Any) -> Any:
        curved = np.log(np.maximum(values, self.low) + self._shift) if self.coding == how.LOGARITHMIC else values
        return (curved - self.offset) / self.scale

    def unscaled(self, units: Any) -> Any:
        values = units * np.float64(self.scale) + self.offset
        return np.exp(np.minimum(values, 700)) - self._shift if self.coding == how.LOGARITHMIC else values

    def quantity(self, units: Any) -> Any:
        """The answer for a target's output, within what is possible."""
        values = self.unscaled(units)
        values = values if self.least is None else np.maximum(values, self.least)
        return values if self.most is None else np.minimum(values, self.most)

    def tempered(self, probabilities: Any) -> Any:
        """Laplace's rule of succession: n rows of two classes never justify more than (n + 1) / (n + 2)."""
        if not self.n_rows:
            return probabilities
        return (probabilities * self.n_rows + 2 / len(self.values)) / (self.n_rows + 2)

    def measured(self, values: Any, is_gap: Any) -> list[Any]:
        """The units of a scaled column."""
        reach = 0 if self.is_clock else _REACH * (self.high - self.low)
        scaled = self.scaled(np.minimum(np.maximum(values, self.low - reach), self.high + reach))
        more = [wave(2 * np.pi * values / _PERIODS[cycle]) for cycle in self.cycles for wave in (np.sin, np.cos)]
        if self.looks_ahead:
            more.append(np.minimum(np.maximum(values - self.high, 0), _REACH * (self.high - self.low)) / self.scale)
        return [np.where(is_gap, self.fill[0], scaled), *(np.where(is_gap, 0, each) for each in more)]

    def read(self, column: Column) -> Column:
        """The column as this coder was made for it, however its own table was read."""
        if column.written is not None and (column.kind, column.gap_code) != (self.kind, self.gap_code):
            column = column.written
        if self.kind == "text":
            return column
        column = as_kind(column, self.kind)
        if self.unit and column.unit and unit_key(self.unit) != unit_key(column.unit):
            raise NnsimError(f"'{self.name}' is in {column.unit}, but the model knows it in {self.unit}. Convert it.")
        if self.gap_code is None:
            return column
        return replace(column, values=np.where(column.values == self.gap_code, np.nan, column.values))

    def is_outside(self, column: Column) -> Bools:
        """The rows with a value, or a gap, unlike any that was trained on."""
        column = self.read(column)
        if self.is_scaled:
            values, span = column.values, self.high - self.low
            low, high = self.low - _MARGIN * span, self.high + (_REACH if self.is_clock else _MARGIN) * span
            if self.coding == how.LOGARITHMIC:  # all that is lower counts as the lowest
                low, high = self.unscaled(np.array([-_MARGIN / 5, 1 + _MARGIN]))
            is_gap, is_new = np.isnan(values), (values < low) | (values > high)
        else:
            places = self.places(column)
            is_gap, is_new = places == NO_CATEGORY, places == _UNSEEN
            if self.rare is not None:
                is_rare = np.isin([*map(_checksum, column.categories.names), -1], self.rare)[column.categories.codes]
                is_new = (places == len(self.values)) & ~is_rare
        return np.asarray(is_new | is_gap if self.gap_share == 0 else is_new)

    def check_present(self, column: Column) -> None:
        """Answers without a column that the model relies on would all be near the average."""
        share = self.gap_share if self.gap_share is not None else (0.5 if self.flags_gaps else 0.0)
        if len(column) > 1 and share ** len(column) < _UNLIKELY and self.read(column).gaps.all():
            if not self.gap_share or self.gap_share < _OFTEN_EMPTY:
                raise NnsimError(
                    f"'{self.name}' is empty, and the model needs it. Fill it in, or fit a model without it."
                )
            warn(f"'{self.name}' is empty in all rows, against {share:.0%} in training. Check that it was not lost.")

    def places(self, column: Column) -> Array:
        """Each row's category."""
        return self.read(column).among(self.values, len(self.values) if self.pools else _UNSEEN)

    def encode(self, column: Column) -> Array:
        """A row of units per cell."""
        if self.is_scaled:
            values = self.read(column).values
            units = np.column_stack(self.measured(values, is_gap := np.isnan(values)))
        else:
            places = self.places(column)
            is_gap, units = (
                places == NO_CATEGORY,
                np.vstack([self.code, self.neutral, self.fill], dtype=np.float32)[places],
            )
        return np.column_stack([units, is_gap]) if self.flags_gaps else units


def _cycles_of(days: Array, is_time: bool) -> tuple[str, ...]:
    """Those that the dates go through more than once, in steps that are fine enough to show them."""
    distinct = np.unique(days)
    if len(distinct) < 2:
        return ()
    step, span, found = np.quantile(np.diff(distinct), 0.1), np.ptp(distinct), []
    for name, period in (_PERIODS if is_time else _CYCLES).items():
        whole = _CYCLES[name.partition("/")[0]]
        if span > (1.2 if is_time else 2) * whole and 1.9 * step < period and np.ptp(distinct % period) > 0:
            found.append(name)
    return tuple(found)


def _with_scale(coder: Coder, column: Column, is_input: bool) -> Coder:
    if column.kind == "text":
        raise NnsimError(f"'{column.name}' holds text, which cannot be scaled. Code it as {' or '.join(how.CODES)}.")
    values = column.values[~column.gaps]
    first, third = np.percentile(values, [25, 75])
    if is_input and coder.coding == how.STANDARDISE and third > first and not coder.is_clock:
        values = values.clip(first - _WILD * (third - first), third + _WILD * (third - first))
    if is_input and column.kind == "date":
        coder = replace(coder, cycles=_cycles_of(values, coder.looks_ahead))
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


def _with_categories(coder: Coder, column: Column, treatment: Treatment, is_input: bool) -> Coder:
    names, counts = column.categories.names, column.categories.counts
    n_kept, n_single = (
        len(names) if len(names) <= treatment.most_values else treatment.most_values - 1,
        np.sum(counts == 1),
    )
    # A text that only one of many rows has, such as a note, teaches nothing and would give that row away.
    if is_input and coder.coding == how.ONE_OF_N and len(column) >= _MANY_ROWS and 0 < n_single < len(names):
        n_kept = min(n_kept, len(names) - n_single)
    if order := [each.strip() for each in treatment.order.split(";") if each.strip()]:
        if unknown := [name for name in names if folded(name) not in map(folded, order)]:
            raise NnsimError(
                f"The order of '{column.name}' lacks '{unknown[0]}'. List every value, parted by semicolons."
            )
        values = tuple(dict.fromkeys(order))
    elif n_kept == len(names) or coder.coding in (how.ORDERED, how.BINARY):
        values = names
    elif coder.coding == how.THERMOMETER:
        raise NnsimError(
            f"'{column.name}' has {len(names):,} values, too many for a thermometer. Scale it, or raise Most values."
        )
    else:
        kept, others = np.split(np.argsort(-counts, kind="stable"), [n_kept])
        rare = tuple(sorted(_checksum(names[k]) for k in others)) if len(others) <= _MOST_RARE else None
        # A checksum would confirm a guess at a few rows' notes. The model knows too little of those anyway.
        if counts[others].sum() < _LEAST_POOLED * len(column) or len(others) < _MANY_ROWS / 5:
            rare = ()
        return replace(coder, values=tuple(names[k] for k in np.sort(kept)), pools=True, rare=rare)
    if treatment.gaps == how.CONSTANT and folded(treatment.constant) not in map(folded, values):
        values = (*values, treatment.constant.strip())
    return replace(coder, values=values)


def _typical(coder: Coder, column: Column) -> tuple[float, ...]:
    """One for each equal part of the sorted rows. A quantity's is the mean of five rows or more, and so none's own."""
    values = np.sort((column.values if coder.is_scaled else coder.places(column))[~column.gaps])
    parts = np.array_split(
        values, int(np.clip(len(values) // 5, 1, N_TYPICAL)) if coder.is_scaled else min(len(values), N_TYPICAL)
    )
    return tuple(float(part.mean() if coder.is_scaled else part[len(part) // 2]) for part in parts)


def fit_coder(column: Column, treatment: Treatment, is_input: bool = True, clocks: Sequence[str] = ()) -> Coder:
    """`clocks` are the columns that run with time, the table's own time first."""
    if column.gaps.all():
        raise NnsimError(f"'{column.name}' has no value in the training rows. Leave it out.")
    coder = Coder(
        column.name,
        column.kind,
        treatment.coding,
        unit=column.unit,
        gap_code=column.gap_code,
        gap_share=float(column.gaps.mean()),
    )
    if column.name in clocks and coder.is_scaled:
        coder = replace(coder, is_clock=True, looks_ahead=column.name == clocks[0] and coder.coding != how.LOGARITHMIC)
    coder = (
        _with_scale(coder, column, is_input)
        if coder.is_scaled
        else _with_categories(coder, column, treatment, is_input)
    )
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
    coder = replace(coder, typical=_typical(coder, column))
    return replace(
        coder, neutral=tuple(neutral.tolist()), fill=tuple(map(float, fill)), flags_gaps=treatment.gaps == how.FLAG
    )


def _side_by_side(widths: list[int]) -> list[slice]:
    return [slice(start, end) for start, end in pairwise(np.cumsum([0, *widths]).tolist())]


@dataclass(frozen=True)
class Recipe:
    inputs: tuple[Coder, ...]
    target: Coder
    more_targets: tuple[Coder, ...] = ()

    @classmethod
    def fit(
        cls, table: Table, treatments: Mapping[str, Treatment], targets: Sequence[Coder], clocks: Sequence[str] = ()
    ) -> Recipe:
        """`table` holds the training rows alone."""
        names = {each.name for each in targets}
        used = {name: each for name, each in treatments.items() if name not in names and each.coding != how.LEAVE_OUT}
        if not used:
            raise NnsimError("Every column is left out, so there is nothing to learn from. Give one a coding.")
        coders = tuple(fit_coder(table.column(name), each, clocks=clocks) for name, each in used.items())
        recipe = cls(coders, targets[0], tuple(targets[1:]))
        estimated = [name for name, each in used.items() if each.gaps == how.MOST_PROBABLE]
        return recipe._with_estimates(table.take(slice(None, None, len(table) // _ESTIMATED_FROM + 1)), estimated)

    def _with_estimates(self, table: Table, names: list[str]) -> Recipe:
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
        return _side_by_side([len(coder.unit_names) for coder in self.inputs])

    @property
    def input_names(self) -> list[str]:
        return [name for coder in self.inputs for name in coder.unit_names]

    @property
    def kinds(self) -> dict[str, Kind]:
        """The kinds of the columns that new rows must have, by name."""
        return {coder.name: coder.kind for coder in self.inputs}

    @property
    def targets(self) -> tuple[Coder, ...]:
        return self.target, *self.more_targets

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes of the first target; empty if that is a quantity."""
        return self.target.values

    @property
    def output_spans(self) -> list[slice]:
        """Each target's place among the outputs."""
        return _side_by_side([len(coder.values) or 1 for coder in self.targets])

    @property
    def output_names(self) -> list[str]:
        if not self.more_targets:
            return list(self.classes) or [self.target.name]
        return [name for each in self.targets for name in [f"{each.name}={v}" for v in each.values] or [each.name]]

    def aligned(self, table: Table) -> Table:
        """The model's columns of a table, each read as the model knows it."""
        if missing := [coder.name for coder in self.inputs if table.find(coder.name) is None]:
            raise NnsimError(f"The table lacks the model's columns {', '.join(missing[:20])}. Add them.")
        columns = [replace(coder.read(table.column(coder.name)), written=None) for coder in self.inputs]
        return Table(tuple(columns))

    def encode(self, table: Table) -> Floats:
        """The inputs for every row, in its order. Columns are found by name, and others ignored."""
        table = self.aligned(table)
        check_pattern_size(len(table), self.spans[-1].stop)
        inputs = np.empty((len(table), self.spans[-1].stop), np.float32)
        for coder, span in zip(self.inputs, self.spans, strict=True):
            inputs[:, span] = coder.encode(table.column(coder.name))
        estimates = []
        for coder, span in zip(self.inputs, self.spans, strict=True):
            if coder.estimate:
                gaps, weights = table.column(coder.name).gaps, np.array(coder.estimate)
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
            c.coding in (*how.SCALINGS, *how.CODES)
            and c.scale
            and len(c.values) <= 10**6
            and c.n_rows >= 0
            and all(c.is_scaled or 0 <= k < len(c.code) for k in c.typical)
            for c in (*self.inputs, *self.targets)
        )
        if not (known and np.isfinite(self.encode(Table(tuple(gaps)))).all()):
            raise ValueError("the recipe is damaged")

    def outside(self, table: Table) -> Column:
        """For each row, the columns in which it lies outside what the model knows. Each such column gives a warning."""
        names, codes = [""], np.zeros(len(table), np.int32)
        for coder in self.inputs:
            column = table.column(coder.name)
            if len(rows := np.flatnonzero(coder.is_outside(column))):
                example = column.cells(rows[:1])[0].strip()
                what = "is far outside the training values" if coder.is_scaled else "has a value never trained on"
                if coder.rare == ():
                    what = "has a value seldom or never trained on"
                what = f"{what}, such as '{example}'" if example else "has a gap, which no training row had"
                warn(f"'{coder.name}' {what}, in {counted(len(rows), 'row')}. The column 'outside' marks them.")
                earlier, places = np.unique(codes[rows], return_inverse=True)
                codes[rows] = len(names) + places
                names += [f"{names[code]}, {coder.name}".removeprefix(", ") for code in earlier]
        return Column("outside", "text", codes, tuple(names))

    def patterns(self, table: Table, name: str = "") -> Patterns:
        """For rows that have every target. A class never trained on has no output, so all its targets are 0."""
        parts, n_classified = [], sum(bool(each.values) for each in self.targets)
        for coder in self.targets:
            column = table.column(coder.name)
            if coder.values:
                # One softmax runs over the classes of all targets, so together they add up to 1.
                parts.append((coder.places(column)[:, None] == np.arange(len(coder.values))) / np.float32(n_classified))
            else:
                parts.append(coder.scaled(coder.read(column).values)[:, None])
        return Patterns(self.encode(table), np.hstack(parts), name=name)


def target_coder(column: Column, treatment: Treatment) -> Coder:
    if treatment.coding in how.SCALINGS:
        coder = fit_coder(column, Treatment(treatment.coding), is_input=False)
        least, most = possible_values(column)
        return replace(coder, least=least, most=most)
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
    coder = Coder(column.name, column.kind, how.ONE_OF_N, column.categories.names)
    return replace(coder, n_rows=int(column.categories.counts.sum()), typical=_typical(coder, column))
