"""An interval for each predicted quantity, from the errors on held-out rows. This is split conformal prediction."""

import warnings

import numpy as np

from nnsim.core.arrays import Array
from nnsim.project.assessment import LEVEL, Ranges

_FEWEST_ROWS, _ROWS_IN_A_PART, _MOST_PARTS = 40, 150, 10
_RESTRAINT = 5  # rows


def _widening(actual: Array, answers: Array, inputs: Array) -> tuple[float, ...]:
    """A regression of the errors' sizes on the inputs, in which each input acts by a factor."""
    from sklearn.linear_model import GammaRegressor

    sizes = np.abs(actual - answers)
    sizes = np.clip(sizes / (sizes.mean() or 1), 1e-3, 10)
    with warnings.catch_warnings(action="ignore"):
        model = GammaRegressor(alpha=_RESTRAINT / len(sizes)).fit(inputs.astype(np.float64), sizes)
    return (*model.coef_.tolist(), float(model.intercept_))


def _ranges(actual: Array, answers: Array, inputs: Array, widens: bool) -> Ranges:
    """Errors often grow with the answer, so rows with like answers form a part with bounds of its own."""
    n_parts, found = int(np.clip(len(actual) // _ROWS_IN_A_PART, 1, _MOST_PARTS)), []
    ranges = Ranges((), (), (), _widening(actual, answers, inputs) if widens else ())
    errors = (actual - answers) / ranges.factors(inputs)
    for part in np.array_split(np.argsort(answers, kind="stable"), n_parts):
        # A new error is as likely to fall into any of the gaps between n known ones, of which there are n + 1.
        below, above = np.quantile(errors[part], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="weibull")
        found.append((float(answers[part].mean()), min(float(below), 0), max(float(above), 0)))
    at, below, above = zip(*found, strict=True)
    return ranges._replace(at=at, below=below, above=above)


def ranges_for(actual: Array, answers: Array, inputs: Array, blocks: Array) -> Ranges | None:
    """None for too few rows. Each half of the `blocks` tests the bounds that the other half gives."""
    is_first = np.isin(blocks, np.unique(blocks)[::2])
    if len(actual) < _FEWEST_ROWS or min(is_first.sum(), (~is_first).sum()) < _FEWEST_ROWS // 4:
        return None
    tests = []
    for widens in (False, True) if len(actual) >= _ROWS_IN_A_PART else (False,):
        low, high = np.empty((2, len(actual)))
        for half in (is_first, ~is_first):
            other = _ranges(actual[~half], answers[~half], inputs[~half], widens)
            low[half], high[half] = other.around(answers[half], inputs[half])
        missed = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
        # Winkler's score: narrow intervals are good, and misses cost in proportion.
        tests.append(
            (np.mean(high - low + 2 / (1 - LEVEL) * missed) * (1.03 if widens else 1), widens, np.mean(missed == 0))
        )
    _, widens, coverage = min(tests)
    return _ranges(actual, answers, inputs, widens)._replace(coverage=float(coverage))
