"""Weights for rows and classes.

A row with the weight 3 is learned from as three rows would be. A class's weight multiplies its odds, which by Bayes's
rule comes to the same, and spares the network from learning repeated rows by heart.
"""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.tables.cells import value_of
from nnsim.tables.table import Column, folded

BALANCED = "balanced"
_MOST_COPIES, _ALWAYS_ROOM_FOR = 5, 20_000  # for the average row; and rows in all


def row_weights(column: Column) -> Array:
    if column.kind != "number" or not np.all(column.values >= 0) or not column.values.any():
        raise NnsimError(f"The weights in '{column.name}' must be numbers from 0 on, without gaps, and not all zero.")
    return column.values


def class_weights(target: Column, how: str) -> dict[str, float]:
    """By class. `how` is "balanced", or lists classes as in "yes=3; no=1"."""
    names, counts = target.categories.names, target.categories.counts
    if folded(how) == BALANCED:
        return dict(zip(names, (1 / counts).tolist(), strict=True))
    of_class, known = np.ones(len(names)), [folded(name) for name in names]
    for part in filter(str.strip, how.split(";")):
        name, _, weight = part.rpartition("=")
        if folded(name) not in known:
            raise NnsimError(
                f"The weights '{part.strip()}' name no column and no class of '{target.name}'. "
                f"Name a column, or write {BALANCED}, or as in {names[0]}=3."
            )
        of_class[known.index(folded(name))] = value_of("weights", weight, "number")
    if not np.all(of_class > 0):
        raise NnsimError("A class needs a weight above 0. To leave one out, filter the rows.")
    return dict(zip(names, of_class.tolist(), strict=True))


def repeated(rows: Array, weights: Array) -> Array:
    """These `rows`, each about as often as its weight says. Small whole weights are met exactly."""
    if not weights.any():
        raise NnsimError("All rows to learn from have the weight 0. Give some a weight.")
    room = max(_MOST_COPIES * len(rows), _ALWAYS_ROOM_FOR)
    copies = weights / weights[weights > 0].min()
    if np.any(np.abs(copies - copies.round()) > 1e-9):
        copies = copies * max(_MOST_COPIES * np.count_nonzero(weights) / copies.sum(), 1)
    copies = copies * min(room / copies.sum(), 1)
    # What rounding takes from one row goes to the next, so no part of the table gains. No row is lost.
    counts = np.diff(np.round(np.cumsum(copies)), prepend=0).astype(int)
    return np.repeat(rows, np.maximum(counts, weights > 0))
