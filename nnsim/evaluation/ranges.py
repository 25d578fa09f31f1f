"""An interval for each predicted quantity, from the errors on held-out rows. This is split conformal prediction."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.project.assessment import LEVEL, Ranges

_FEWEST_ROWS, _ROWS_IN_A_PART, _MOST_PARTS = 40, 150, 10


def _ranges(actual: Array, answers: Array) -> Ranges:
    """Errors often grow with the answer, so rows with like answers form a part with bounds of its own."""
    n_parts, found = int(np.clip(len(actual) // _ROWS_IN_A_PART, 1, _MOST_PARTS)), []
    for part in np.array_split(np.argsort(answers, kind="stable"), n_parts):
        errors = actual[part] - answers[part]
        # A new error is as likely to fall into any of the gaps between n known ones, of which there are n + 1.
        below, above = np.quantile(errors, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="weibull")
        found.append((float(answers[part].mean()), min(float(below), 0), max(float(above), 0)))
    at, below, above = zip(*found, strict=True)
    return Ranges(at, below, above)


def ranges_for(actual: Array, answers: Array, blocks: Array) -> Ranges | None:
    """None for too few rows. The coverage is tested on each half of the `blocks`, with the bounds of the other half."""
    is_first = np.isin(blocks, np.unique(blocks)[::2])
    if len(actual) < _FEWEST_ROWS or min(is_first.sum(), (~is_first).sum()) < _FEWEST_ROWS // 4:
        return None
    covered = 0
    for half in (is_first, ~is_first):
        low, high = _ranges(actual[~half], answers[~half]).around(answers[half])
        covered += int(np.sum((low <= actual[half]) & (actual[half] <= high)))
    return _ranges(actual, answers)._replace(coverage=covered / len(actual))
