"""Tells rows that are copies of one another from rows that agree by chance."""

from collections.abc import Sequence

import numpy as np

from nnsim.core.arrays import Array
from nnsim.tables.table import Column

_ODDS = 100  # against any row of the table agreeing by chance


def originals(columns: Sequence[Column]) -> Array:
    """For each row, the first row that it is a copy of, or else itself. Keys may differ between copies.

    In a table of a few categories equal rows are different people, and will come again. So rows count as copies only
    if their values are too rare to meet by chance.
    """
    import pandas as pd

    count = len(columns[0]) if columns else 0
    own, kinds, surprise = np.arange(count), np.zeros(count, np.int64), np.zeros(count)
    for column in columns:
        codes, distinct = pd.factorize(
            column.categories.codes if column.kind == "text" else column.values, use_na_sentinel=False
        )
        if len(distinct) < count:
            surprise -= np.log(np.bincount(codes)[codes] / count)
            kinds = pd.factorize(kinds * len(distinct) + codes)[0]
    first = np.unique(kinds, return_index=True)[1][kinds]
    return np.asarray(np.where(surprise > np.log(_ODDS * max(count, 1)), first, own))
