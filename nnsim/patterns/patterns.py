"""A set of patterns: inputs, and optionally targets and class names."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnsim.core.arrays import Array, Floats, Ints, Texts, freeze, is_constant
from nnsim.core.limits import check_pattern_size
from nnsim.errors import NnsimError, counted


def _threshold(t: Array, low: float, high: float, inside: float, outside: float) -> Array:
    return np.where(t < low if low == high else (low <= t) & (t <= high), inside, outside)


def _unit_length(t: Array) -> Array:
    length = np.linalg.norm(t, axis=1, keepdims=True)
    return np.asarray(t / np.where(length > 0, length, 1))


# SNNS's remap functions, with the number of parameters that each takes.
REMAPS: dict[str, tuple[Callable[..., Array], int]] = {
    "None": (lambda t: t, 0),
    "Binary": (lambda t: t >= 0.5, 0),
    "Inverse": (lambda t: t < 0.5, 0),
    "Clip": (np.clip, 2),
    "LinearScale": (lambda t, slope, offset: slope * t + offset, 2),
    "Norm": (_unit_length, 0),
    "Threshold": (_threshold, 4),
}


@dataclass(frozen=True)
class Extent:
    """The sizes of one part of variable-size patterns. Smaller patterns are padded with zeros."""

    per_cell: int
    maxima: tuple[int, ...]
    sizes: tuple[tuple[int, ...], ...]

    def take(self, rows: Array) -> Extent:
        return Extent(self.per_cell, self.maxima, tuple(self.sizes[row] for row in rows))


@dataclass(frozen=True)
class Cut:
    """The windows with which sub-patterns were cut from larger patterns. Sides go as in a pattern file."""

    size: tuple[int, ...]
    step: tuple[int, ...]
    target_size: tuple[int, ...] = ()
    target_step: tuple[int, ...] = ()
    counts: tuple[int, ...] = ()  # how many each pattern gave


def as_matrix(values: ArrayLike, what: str) -> Floats:
    """A read-only float32 table of finite numbers; a flat list is one column."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "cmM":
        raise NnsimError(f"The {what} must be real numbers, not {values.dtype}. Convert them first.")
    try:
        with np.errstate(over="ignore"):
            if isinstance(values, np.ma.MaskedArray):
                values = np.ma.filled(values.astype(np.float32), np.nan)
            is_shared = isinstance(values, np.ndarray) and is_constant(values)
            matrix = freeze(np.array(values, np.float32, order="C", copy=None if is_shared else True))
    except TypeError, ValueError:
        raise NnsimError(f"The {what} must be numbers, in rows of equal length.") from None
    if matrix.ndim == 0:
        raise NnsimError(f"The {what} must be a table with a row per pattern, not a single number.")
    if matrix.ndim != 2:
        matrix = matrix.reshape(len(matrix), int(np.prod(matrix.shape[1:])))
    if not np.isfinite([matrix.min(initial=0), matrix.max(initial=0)]).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0] + 1
        raise NnsimError(f"Value {column} of the {what} of pattern {row} is missing or not finite. Fill it in.")
    return matrix


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Patterns:
    inputs: Floats
    targets: Floats | None
    classes: Texts | None
    name: str
    redistribution: tuple[int, ...]  # patterns per round for each class, in order of name
    remap: tuple[str, tuple[float, ...]] | None  # a function of REMAPS and its parameters
    input_extent: Extent | None
    target_extent: Extent | None
    shape: tuple[int, int, int] | None  # of pictures: width, height and maps, which follow one another
    cut: Cut | None  # while these are all the sub-patterns of another set, in order

    def __init__(
        self,
        inputs: ArrayLike,
        targets: ArrayLike | None = None,
        classes: Sequence[Any] | Array | None = None,
        name: str = "",
        redistribution: tuple[int, ...] = (),
        remap: tuple[str, tuple[float, ...]] | None = None,
        input_extent: Extent | None = None,
        target_extent: Extent | None = None,
        shape: tuple[int, int, int] | None = None,
        cut: Cut | None = None,
    ) -> None:
        rows = as_matrix(inputs, "inputs")
        answers = None if targets is None else as_matrix(targets, "targets")
        if isinstance(classes, str):
            raise NnsimError("The classes must be a list with a name per pattern, not one text.")
        labels = None if classes is None else freeze(np.array([str(each) for each in classes], object))
        for what, part in (("targets", answers), ("classes", labels)):
            if part is not None and len(part) != len(rows):
                raise NnsimError(f"There are {len(rows)} rows of inputs but {len(part)} of {what}. Give one each.")
        if answers is not None and answers.shape[1] == 0:
            answers = None
        if shape and (min(shape) < 1 or math.prod(shape) != rows.shape[1]):  # the inputs are no longer those pictures
            shape = None
        if cut and (sum(cut.counts) != len(rows) or min(cut.counts, default=0) < 1):
            cut = None
        values = (rows, answers, labels, str(name), redistribution, remap, input_extent, target_extent, shape, cut)
        for field, value in zip(fields(self), values, strict=True):
            object.__setattr__(self, field.name, value)
        check_pattern_size(len(self), self.n_inputs + self.n_outputs)
        if redistribution and (len(redistribution) != len(self.class_names) or not any(redistribution)):
            raise NnsimError(
                f"The class redistribution {list(redistribution)} does not fit "
                f"{counted(len(self.class_names), 'class')}. Give one count per class, not all of them 0."
            )
        if remap and remap[0] not in REMAPS:
            raise NnsimError(f"There is no remap function '{remap[0]}'. Use one of: {', '.join(REMAPS)}.")

    @classmethod
    def blank(cls, n_inputs: int, n_outputs: int, name: str = "") -> Patterns:
        return cls(np.empty((0, n_inputs)), np.empty((0, n_outputs)), name=name)

    def __len__(self) -> int:
        return len(self.inputs)

    def __repr__(self) -> str:
        sizes = f"{counted(self.n_inputs, 'input')}, {counted(self.n_outputs, 'target')}"
        return f"<Patterns {self.name!r}: {len(self):,} of {sizes}>"

    def __eq__(self, other: object) -> bool:
        pairs: Iterable[tuple[Any, Any]] = (
            (getattr(self, field.name), getattr(other, field.name, None)) for field in fields(self)
        )
        return isinstance(other, Patterns) and all(
            a is b or (np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else a == b)
            for a, b in pairs
        )

    @property
    def n_inputs(self) -> int:
        return int(self.inputs.shape[1])

    @property
    def n_outputs(self) -> int:
        return 0 if self.targets is None else int(self.targets.shape[1])

    @cached_property
    def class_names(self) -> list[str]:
        return [] if self.classes is None else sorted(set(self.classes.tolist()))

    @cached_property
    def remapped_targets(self) -> Floats | None:
        """The targets as a network is taught them."""
        if self.targets is None or self.remap is None:
            return self.targets
        function, count = REMAPS[self.remap[0]]
        return as_matrix(function(self.targets, *(*self.remap[1], 0, 0, 0, 0)[:count]), "remapped targets")

    @cached_property
    def winners(self) -> Ints | None:
        """For one-of-n targets, each pattern's output; otherwise None."""
        levels = self.levels
        if levels is None or self.remapped_targets is None or self.n_outputs < 2:
            return None
        high = self.remapped_targets == levels[1]
        return high.argmax(axis=1).astype(np.int32) if np.all(high.sum(axis=1) == 1) else None

    @cached_property
    def class_of_output(self) -> list[str] | None:
        """The class that each output stands for, if the targets are one of n and each stands for exactly one."""
        if self.classes is None or self.winners is None or len(self.class_names) > self.n_outputs:
            return None
        names = np.array([f"#{number}" for number in range(1, self.n_outputs + 1)], object)
        names[self.winners] = self.classes
        fits = np.array_equal(names[self.winners], self.classes) and len(set(names)) == len(names)
        return names.tolist() if fits else None

    @cached_property
    def levels(self) -> tuple[float, float] | None:
        """The low and the high value, if the targets have just two."""
        targets = self.remapped_targets
        if targets is None or targets.size == 0:
            return None
        low, high = targets.min(), targets.max()
        return (float(low), float(high)) if low < high and np.all((targets == low) | (targets == high)) else None

    @cached_property
    def n_per_epoch(self) -> int:
        return len(self.epoch_order()) if self.redistribution else len(self)

    @cached_property
    def input_range(self) -> tuple[float, float]:
        """Holds 0 and all inputs, and is never empty."""
        low, high = float(self.inputs.min(initial=0)), float(self.inputs.max(initial=0))
        return low, high if high > 0 else max(-low, 0) or 1.0

    def fingerprints(self) -> Array:
        """A number per pattern, which is the same for equal patterns."""
        parts = [each for each in (self.inputs, self.targets) if each is not None]
        rows = (b"".join(part[row].tobytes() for part in parts) for row in range(len(self)))
        return np.array([zlib.crc32(row) << 31 ^ zlib.adler32(row) for row in rows], np.int64)

    def epoch_order(self) -> Ints:
        """The patterns of one epoch. A redistribution repeats rounds until every class has been covered."""
        if not self.redistribution:
            return np.arange(len(self), dtype=np.int32)
        members = [np.flatnonzero(self.classes == name) for name in self.class_names]
        shares = self.redistribution
        rounds = max(-(-len(rows) // share) for rows, share in zip(members, shares, strict=True) if share)
        check_pattern_size(rounds * sum(shares), 1)
        # Within a round each class is spread evenly, the commonest leading.
        lead = int(np.argmax(shares))
        times = np.concatenate([(np.arange(share) + (k != lead)) / max(share, 1) for k, share in enumerate(shares)])
        table = np.hstack([np.resize(rows, (rounds, share)) for rows, share in zip(members, shares, strict=True)])
        return table[:, np.argsort(times, kind="stable")].ravel().astype(np.int32)

    def changed(self, **changes: Any) -> Patterns:
        """A copy with other parts. A redistribution is dropped when its classes change."""
        parts = {field.name: getattr(self, field.name) for field in fields(self)} | changes
        if "inputs" in changes:
            parts["cut"] = None
        if "classes" in changes and set(() if changes["classes"] is None else changes["classes"]) != set(
            self.class_names
        ):
            parts["redistribution"] = ()
        return Patterns(**parts)

    def take(self, rows: ArrayLike) -> Patterns:
        """These patterns, in this order."""
        picked = np.arange(len(self))[np.asarray(rows, None if np.size(rows) else np.intp)]
        inputs = freeze(self.inputs[picked])
        return self.changed(
            inputs=inputs,
            targets=None
            if self.targets is None
            else inputs
            if self.targets is self.inputs
            else freeze(self.targets[picked]),
            classes=None if self.classes is None else self.classes[picked],
            input_extent=self.input_extent and self.input_extent.take(picked),
            target_extent=self.target_extent and self.target_extent.take(picked),
        )
