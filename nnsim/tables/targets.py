"""Whether a target is classes or a quantity, and what values a quantity can take."""

import re
from collections.abc import Sequence

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import counted
from nnsim.tables.table import Column
from nnsim.tables.timing import title_words
from nnsim.tables.treatments import DROP_ROW, ONE_OF_N, STANDARDISE, Treatment

NOT_MARKED = "(blank)"
_CLASS_TITLE = re.compile(r"\b(class|label|type|digit|code|category|species|cluster|group|id|kind|variety|cultivar)\b")
_QUANTITY_TITLE = re.compile(
    r"\b(count|number|num|n|rating|score|stars|quality|visits|claims|age|years|days|amount|quantity|qty|total)\b"
)
_PERCENT_TITLE = re.compile(r"(?i)%|percent|pct|share|humidity")
_FEW_VALUES, _MOST_CODES = 12, 100
_ROWS_LOOKED_AT, _MOST_FEATURES = 10_000, 100


def with_blanks_as_class(column: Column) -> Column:
    """People mark the cases with an x, and leave the other cells empty."""
    if not column.gaps.any() or column.gaps.all():
        return column
    if column.kind != "text" and np.ptp(column.values[~column.gaps]) > 0:
        return column
    names = column.categories.names
    if len(names) > 1:
        return column
    return Column(column.name, "text", column.gaps.astype(np.int32), (names[0], NOT_MARKED))


def _features(columns: Sequence[Column], rows: Array) -> Array:
    """A rough coding of the inputs, as orthonormal columns."""
    parts = [np.zeros((len(rows), 1))]
    for column in columns:
        if column.kind == "text":
            commonest = np.argsort(-column.categories.counts)[:8]
            parts.append(column.categories.codes[rows, None] == commonest)
        elif not column.gaps[rows].all():
            # Ranks, so that one wild value does not decide.
            values = column.values[rows]
            ordered = np.sort(values[~np.isnan(values)])
            ranks = (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2 / len(ordered)
            parts.append(np.where(np.isnan(values), 0.5, ranks)[:, None])
    features = np.hstack(parts, dtype=np.float64)[:, : _MOST_FEATURES + 1]
    directions, sizes, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    return np.asarray(directions[:, sizes > 1e-6 * sizes.max()][:, : len(rows) // 8])


def _share_along_the_numbers(values: Array, features: Array) -> float | None:
    """Of all that tells the rows of one value from those of another, the share that follows the values' order.

    For counts it is near 1: the rows with 2 lie between those with 1 and 3. None if nothing tells them apart.
    """
    count, width = features.shape
    distinct, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    sums = np.zeros((len(distinct), width))
    np.add.at(sums, places, features)
    ranks = (np.cumsum(sizes) - sizes / 2)[places]
    centred = ranks - ranks.mean()
    # Chance alone gives each direction about width / count.
    apart = float(np.sum(sums**2 / sizes[:, None])) - width * (len(distinct) - 1) / count
    along = float(np.sum((centred @ features) ** 2) / (centred @ centred)) - width / count
    return along / apart if apart > 4 * np.sqrt(2 * width * (len(distinct) - 1)) / count else None


def _has_one_peak(counts: Array) -> bool:
    """Beyond chance, the counts rise to one peak and fall from it, as those of a count or a rating do."""
    peak, roots = int(counts.argmax()), np.sqrt(counts)
    sides = roots[: peak + 1], roots[peak:][::-1]
    return bool(np.ptp(roots) > 2 and all(np.all(np.maximum.accumulate(side) - side < 1.5) for side in sides))


def _verdict_on_whole_numbers(column: Column, inputs: Sequence[Column]) -> tuple[bool, str]:
    """Whether they are a quantity, and the strongest sign of that. The signs are weighed, the data's the most."""
    rows = np.flatnonzero(~column.gaps)
    distinct, counts = np.unique(column.values[rows], return_counts=True)
    rows = np.random.default_rng(0).permutation(rows)[:_ROWS_LOOKED_AT]
    share, words = _share_along_the_numbers(column.values[rows], _features(inputs, rows)), title_words(column.name)
    signs: dict[str, float] = {}
    if share is not None and share >= 0.6:
        # Three classes may lie in a row by chance.
        signs["rows with neighbouring values are alike"] = 2.5 if len(distinct) > 3 else 1.0
    elif share is not None and share < (0.5 if len(distinct) <= _FEW_VALUES else 0.3):
        signs["the order of its numbers means nothing"] = -2.5
    if _has_one_peak(counts):
        # Counts start at 0. The few classes of a code that starts at 1 often fall into such a shape by chance.
        signs["its values gather around one peak"] = 1.5 if distinct[0] == 0 or len(distinct) > 5 else 0.0
    elif np.ptp(counts) <= 1:
        signs["each value is in equally many rows"] = -1.5
    if len(distinct) > _FEW_VALUES:
        signs["it has many values"] = 2.0
    if _CLASS_TITLE.search(words):
        signs["its title says so"] = -2.0
    elif _QUANTITY_TITLE.search(words):
        signs["its title says so"] = 2.0
    is_quantity = sum(signs.values()) > 1
    fitting = {sign: abs(weight) for sign, weight in signs.items() if weight and (weight > 0) == is_quantity}
    return is_quantity, max(fitting, key=fitting.__getitem__, default="nothing shows an order in its numbers")


def propose_target(column: Column, inputs: Sequence[Column]) -> tuple[Treatment, str]:
    """The treatment for a target `column`, and the reason. `inputs` are the columns in use."""
    as_classes, as_quantity = Treatment(ONE_OF_N, DROP_ROW), Treatment(STANDARDISE, DROP_ROW)
    values = column.values[~column.gaps]
    count = len(column.categories.names if column.kind == "text" else np.unique(values))
    if column.kind == "text" or count <= 2:
        return as_classes, f"The target: {counted(count, 'class')}."
    if column.kind == "date" or count > min(_MOST_CODES, len(values) / 3) or np.any(values % 1):
        return as_quantity, "The target: a quantity."
    is_quantity, sign = _verdict_on_whole_numbers(column, inputs)
    if is_quantity:
        return as_quantity, f"The target: a quantity, as {sign}."
    return as_classes, f"The target: {counted(count, 'class')}, as {sign}."


def possible_values(column: Column) -> tuple[float | None, float | None]:
    """The least and the most that a quantity can be, where its values show that."""
    if column.kind != "number":
        return None, None
    values = column.values[~column.gaps]
    distinct, counts = np.unique(values, return_counts=True)
    least, most = (0.0 if distinct[0] >= 0 else None), (0.0 if distinct[-1] <= 0 else None)
    if least == 0 and 0.5 < distinct[-1] <= 1:
        most = 1.0
    if least == 0 and (distinct[-1] == 100 or (distinct[-1] < 100 and _PERCENT_TITLE.search(column.name))):
        most = most or 100.0
    # Values pile up at the end of a scale, such as a rating's.
    is_piled = counts >= max(3, len(values) * (0.01 if len(distinct) <= 20 else 0.03))
    return float(distinct[0]) if is_piled[0] else least, float(distinct[-1]) if is_piled[-1] else most
