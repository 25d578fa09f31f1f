"""Edits to pattern sets. Each returns a new set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from nnsim.core.arrays import Array, codes_of, freeze
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError, counted
from nnsim.network.network import Network, Role
from nnsim.patterns.patterns import Patterns

# Each coding's low and high value, and the activation with that range.
_LEAST_DIFFERENT = 20  # patterns
CODINGS = {
    "0 and 1": (0.0, 1.0, "Act_Logistic"),
    "±½": (-0.5, 0.5, "Act_LogSym"),
    "±1": (-1.0, 1.0, "Act_TanH"),
}


def _check_plain(patterns: Patterns) -> None:
    if patterns.input_extent or patterns.target_extent:
        raise NnsimError("Variable-size patterns cannot be edited. Make a new set instead.")


def insert(patterns: Patterns, more: Patterns, before: int | None = None) -> Patterns:
    """Add patterns, by default at the end. Those without targets get zeros."""
    _check_plain(patterns)
    if more.n_inputs != patterns.n_inputs or more.n_outputs not in (0, patterns.n_outputs):
        raise NnsimError(
            f"The new patterns have {counted(more.n_inputs, 'input')} and {counted(more.n_outputs, 'target')}, the set "
            f"{patterns.n_inputs} and {patterns.n_outputs}. Add them as a new set instead."
        )
    at = len(patterns) if before is None else before
    targets = np.zeros((len(more), patterns.n_outputs)) if more.targets is None else more.targets
    old, new = (np.full(len(each), "", object) if each.classes is None else each.classes for each in (patterns, more))
    return patterns.changed(
        inputs=freeze(np.insert(patterns.inputs, at, more.inputs, axis=0)),
        targets=None if patterns.targets is None else freeze(np.insert(patterns.targets, at, targets, axis=0)),
        classes=None if patterns.classes is None and more.classes is None else np.insert(old, at, new),
    )


def remove(patterns: Patterns, rows: Sequence[int]) -> Patterns:
    return patterns.take(np.delete(np.arange(len(patterns)), list(rows)))


def move(patterns: Patterns, rows: Sequence[int], to: int) -> Patterns:
    """Move some patterns, so that the first of them is number `to` from 0."""
    return patterns.take(np.insert(np.delete(np.arange(len(patterns)), list(rows)), to, list(rows)))


def set_values(patterns: Patterns, row: int, column: int, values: ArrayLike) -> Patterns:
    """Write a block of values from this corner on. The columns count through the inputs, then the targets."""
    _check_plain(patterns)
    block = np.atleast_2d(np.asarray(values, np.float32))
    width = patterns.n_inputs + patterns.n_outputs
    if column + block.shape[1] > width:
        raise NnsimError(
            f"{counted(block.shape[1], 'column')} do not fit from column {column + 1} of {width}. Start further left."
        )
    if (missing := row + len(block) - len(patterns)) > 0:
        patterns = insert(patterns, Patterns(np.zeros((missing, patterns.n_inputs))))
    changes = {}
    for name, table, first in (
        ("inputs", patterns.inputs, 0),
        ("targets", patterns.targets, patterns.n_inputs),
    ):
        start, end = (
            max(column, first),
            min(column + block.shape[1], first + (0 if table is None else table.shape[1])),
        )
        if table is not None and start < end:
            changed = table.copy()
            changed[row : row + len(block), start - first : end - first] = block[:, start - column : end - column]
            changes[name] = freeze(changed)
    return patterns.changed(**changes)


def set_classes(patterns: Patterns, row: int, names: Sequence[str]) -> Patterns:
    """Name the patterns from this row on."""
    classes = np.full(len(patterns), "", object) if patterns.classes is None else patterns.classes.copy()
    classes[row : row + len(names)] = names
    return patterns.changed(classes=classes)


def add_example(
    patterns: Patterns,
    inputs: ArrayLike,
    name: str,
    outputs: Sequence[str],
    levels: tuple[float, float] = (0, 1),
    is_numbered: bool = False,
) -> Patterns:
    """Add one pattern of a named class. `outputs` names the output units.

    A single one tells two classes apart, or with `is_numbered` gives the number of any.
    """
    if not name:
        raise NnsimError("The pattern has no class. Name it first.")
    known = np.flatnonzero(patterns.classes == name)
    if patterns.targets is None:
        target = None
    elif len(known):
        target = patterns.targets[known[0]]
    elif is_numbered:
        target = patterns.targets.max(axis=0, initial=-1) + 1
    elif name in outputs and patterns.n_outputs > 1:
        target = np.where(np.array(outputs) == name, levels[1], levels[0])
    else:
        target = _unused_target(patterns.targets, name, levels)
    return insert(patterns, Patterns(np.reshape(inputs, (1, -1)), None if target is None else [target], [name]))


def _unused_target(targets: Array, name: str, levels: tuple[float, float]) -> Array:
    width = targets.shape[1]
    codes = np.array([[0], [1]]) if width == 1 else np.eye(width)
    is_high = targets > sum(levels) / 2
    free = np.flatnonzero([not (is_high == code).all(axis=1).any() for code in codes])
    if name in ("0", "1") and width == 1:
        return np.array([levels[int(name)]])
    if not len(free):
        raise NnsimError(
            f"Every output has a class already, so there is none left for '{name}'. Enlarge the output layer."
        )
    number = int(name) if name.isascii() and name.isdigit() and int(name) in free else free[0]
    return np.where(codes[number], levels[1], levels[0])


def paint_curve(patterns: Patterns, ends: Array, spacing: float) -> Patterns:
    """Sample the line between two (input, target) points, in place of the patterns under it."""
    ends = ends[np.argsort(ends[:, 0])]
    first, last = np.rint(ends[:, 0] / spacing)
    x = np.arange(first, last + 1) * spacing
    kept = patterns.take(np.abs(patterns.inputs[:, 0] / spacing - (first + last) / 2) > (last - first + 1) / 2)
    joined = insert(kept, Patterns(x, np.interp(x, *ends.T).round(3)))
    return joined.take(np.argsort(joined.inputs[:, 0], kind="stable"))


class Split(Declared):
    """Parts with the same mix of classes. The rest is for training, and the whole set is kept."""

    title: ClassVar[str] = "Split"
    validation: float = parameter(20.0, "Validation in %", "Watched while training.", 0, 99)
    test: float = parameter(20.0, "Test in %", "Kept apart until the end.", 0, 99)
    seed: int = parameter(0, "Seed", "Another seed gives other parts.", 0, 2**31 - 1)


def strata_of(patterns: Patterns) -> Array:
    """Numbers that are equal for patterns of one class, or close for those with similar targets."""
    if patterns.winners is not None and patterns.classes is None:
        return patterns.winners
    if patterns.classes is not None:
        return codes_of(patterns.classes)[1]
    if patterns.targets is None:
        return np.zeros(len(patterns), np.int32)
    return np.unique(patterns.targets, axis=0, return_inverse=True)[1] if patterns.levels else patterns.targets[:, 0]


def deal(strata: Array, shares: Sequence[float], seed: int = 0, groups: Array | None = None) -> list[Array]:
    """The rows of random parts of these relative sizes, each with the same mix of strata.

    Real numbers are taken by their decile. Rows of one group stay together.
    """
    if groups is not None:
        _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
        return [np.flatnonzero(np.isin(group_of, part)) for part in deal(strata[firsts], shares, seed)]
    if strata.dtype.kind == "f" and len(strata):
        strata = np.quantile(strata, np.linspace(0.1, 0.9, 9)).searchsorted(strata)
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    # Dealing the sorted rows out in proportion keeps every class, and every total, within one of exact.
    counts = np.diff(np.rint(np.cumsum([0, *shares]) / sum(shares) * len(strata)).astype(int))
    turns = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
    part = np.repeat(np.arange(len(counts)), counts)[np.argsort(turns, kind="stable")]
    return [np.sort(order[part == number]) for number in range(len(counts))]


def split(patterns: Patterns, shares: Sequence[float], seed: int = 0, in_order: bool = False) -> list[Patterns]:
    """Parts of some `patterns`, with these `shares` as their relative sizes.

    They are drawn from `seed`, each with the same mix of classes; or `in_order`, as stretches of a sequence.
    """
    if in_order:
        ends = np.rint(np.cumsum(shares) / sum(shares) * len(patterns)).astype(int)
        return [patterns.take(rows) for rows in np.split(np.arange(len(patterns)), ends[:-1])]
    # A copy of a training pattern in the test set would only test the network's memory. In a set of a few different
    # patterns, such as a truth table, new patterns are such copies too.
    groups = patterns.fingerprints()
    has_copies = _LEAST_DIFFERENT <= len(np.unique(groups)) < len(patterns)
    return [patterns.take(rows) for rows in deal(strata_of(patterns), shares, seed, groups if has_copies else None)]


def coding_of(patterns: Patterns) -> str | None:
    """The coding that the set's two-valued columns use."""
    tables = [table for table in (patterns.inputs, patterns.targets) if table is not None and table.size]
    for name, (low, high, _) in CODINGS.items():
        if any(np.all((table == low) | (table == high)) and np.any(table == low) for table in tables):
            return name
    return None


def recode(patterns: Patterns, old: str, new: str) -> Patterns:
    """Map every value linearly from one coding's range to another's."""
    (low, high, _), (new_low, new_high, _) = CODINGS[old], CODINGS[new]
    inputs, targets = (
        None if table is None else (table - low) * ((new_high - new_low) / (high - low)) + new_low
        for table in (patterns.inputs, patterns.remapped_targets)
    )
    return patterns.changed(inputs=inputs, targets=targets, remap=None)


def recode_network(network: Network, new: str) -> Network:
    """Give the sigmoid units the activation whose range is the new coding's."""
    units = network.units
    if new != "0 and 1" and "Act_Perceptron" in units.activation[network.output_units]:
        raise NnsimError("Threshold units answer 0 or 1 only. Give the outputs a logistic activation first.")
    is_sigmoid = np.isin(units.activation, [*(each[2] for each in CODINGS.values()), "Act_LogisticTbl"])
    rows = is_sigmoid & (units.role != Role.INPUT)
    return replace(network, units=units.assign(rows, activation=CODINGS[new][2], type_name=""))


def with_class_names(network: Network, patterns: Patterns) -> Network:
    """Name unnamed output units after the classes that they stand for."""
    names, outputs = patterns.class_of_output, network.output_units
    if names is None or len(names) != len(outputs):
        return network
    rows = [k for k, name in enumerate(names) if name in patterns.class_names and not network.units.name[outputs[k]]]
    return (
        replace(network, units=network.units.assign(outputs[rows], name=np.array(names, object)[rows]))
        if rows
        else network
    )
