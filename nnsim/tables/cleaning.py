"""Points out noisy values and rows that contradict each other. Nothing is removed unasked."""

from collections.abc import Sequence

import numpy as np

from nnsim.core.arrays import Bools
from nnsim.tables.study import Study
from nnsim.tables.table import Column
from nnsim.tables.treatments import LEAVE_OUT

GAPS, OUTLIERS, COPIES, INCONSISTENT = "Gaps", "Outliers", "Copies of earlier rows", "Same inputs, different targets"
_FENCE = 3  # Tukey's "far out": so many quartile ranges beyond a quartile


def outliers(column: Column) -> Bools:
    if column.kind == "text" or column.gaps.all():
        return np.zeros(len(column), bool)
    low, high = np.percentile(column.values[~column.gaps], [25, 75])
    reach = _FENCE * (high - low)
    return np.asarray((reach > 0) & ((column.values < low - reach) | (column.values > high + reach)))


def inconsistent(inputs: Sequence[Column], target: Column) -> Bools:
    """Rows with the same inputs as another, but a different target."""
    import pandas as pd

    keys = [pd.Series(c.categories.codes if c.kind == "text" else c.values) for c in inputs]
    answers = pd.Series(target.categories.codes).where(~target.gaps)
    if not keys:
        return np.zeros(len(target), bool)
    return np.asarray(
        answers.groupby(keys, dropna=False, sort=False).transform("nunique").to_numpy() * ~target.gaps > 1
    )


def suspects(study: Study) -> dict[str, Bools]:
    """The rows that deserve a look, judged by the columns in use."""
    used = [study.cases.column(name) for name, (each, _) in study.treatments.items() if each.coding != LEAVE_OUT]
    return {
        GAPS: np.any([column.gaps for column in used], axis=0),
        OUTLIERS: np.any([outliers(column) for column in used], axis=0),
        COPIES: study.originals != np.arange(len(study.table)),
        INCONSISTENT: inconsistent([c for c in used if c.name not in study.targets], study.cases.column(study.target)),
    }
