"""Finds columns that may give the target away, such as the reason for a cancellation."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.tables.study import Study
from nnsim.tables.table import Column

_ROWS_LOOKED_AT = 5000
_MOST_BINS, _ROWS_A_BIN = 40, 6
_MOST_CLASSES = 50


def _ranks(values: Array) -> Array:
    return np.asarray(np.sort(values).searchsorted(values) / len(values))


def _bins(column: Column) -> Array:
    """A gap has a bin of its own, as being empty may be what tells."""
    if column.kind == "text":
        return np.asarray(column.categories.codes + 1)
    count = int(np.clip(len(column) // _ROWS_A_BIN, 2, _MOST_BINS))
    distinct, places = np.unique(np.nan_to_num(column.values), return_inverse=True)
    bins = places if len(distinct) <= count else (_ranks(np.nan_to_num(column.values)) * count).astype(int)
    return np.where(column.gaps, 0, bins + 1)


def _skill(bins: Array, truth: Array) -> float:
    """The share of the target's variance that the other rows of a bin explain."""
    sums = np.zeros((bins.max() + 1, truth.shape[1]))
    np.add.at(sums, bins, truth)
    others = np.bincount(bins)[bins, None] - 1
    guesses = np.where(others > 0, (sums[bins] - truth) / np.maximum(others, 1), truth.mean(axis=0))
    spread = np.sum((truth - truth.mean(axis=0)) ** 2)
    return float(1 - np.sum((guesses - truth) ** 2) / spread) if spread else 0.0


def suspects(study: Study, is_nearly_perfect: bool) -> list[str]:
    """Columns that alone nearly settle the target. In a nearly perfect model, the one that tells most is enough."""
    rows = np.random.default_rng(0).permutation(study.usable_rows)[:_ROWS_LOOKED_AT]
    target, recipe = study.cases.column(study.target).take(rows), study.recipe
    if recipe.classes:
        truth = (target.categories.codes[:, None] == np.argsort(-target.categories.counts)[:_MOST_CLASSES]).astype(
            float
        )
    else:
        truth = _ranks(target.values)[:, None]
    skills = {
        coder.name: _skill(_bins(study.table.column(coder.name).take(rows)), truth)
        for coder in recipe.inputs
        # In a table through time, a quantity's many categories name its series, such as the shops.
        if not coder.is_clock and not (study.structure.time and len(coder.values) >= 5 and not recipe.classes)
    }
    if not skills or len(recipe.inputs) < 2 or len(rows) < 5 * _ROWS_A_BIN:
        return []
    ranked = sorted(skills, key=lambda name: -skills[name])
    strong, best = [name for name in ranked if skills[name] >= 0.7], skills[ranked[0]]
    # Several good columns, such as a flower's measures, are no leak. One or two that stand out from the rest may be.
    stand_out = len(strong) <= 2 and all(skills[name] < best / (1 + len(strong)) for name in ranked[len(strong) :])
    found = strong if stand_out and strong else [name for name in ranked if skills[name] >= 0.95]
    if not found and is_nearly_perfect and best >= 0.4:
        found = ranked[:1]
    return found if len(found) < len(recipe.inputs) else found[:1]
