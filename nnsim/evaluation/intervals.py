"""The figures that judge answers, each with a 95% interval from drawing the rows again, block by block."""

from collections.abc import Callable

import numpy as np

from nnsim.core.arrays import Array
from nnsim.project.assessment import Estimate, Estimates

_DRAWS = 200
_MOST_VALUES = 50_000  # rows times classes in one draw; more rows only narrow the interval, by a known factor
_NORMAL_95 = 1.96
_BOUNDS = {"accuracy": (0, 1), "auc": (0, 1), "r2": (-np.inf, 1)}  # the others are 0 or more
Measure = Callable[[Array], dict[str, float]]  # from how often each row counts


def _area(is_hit: Array, scores: Array) -> Callable[[Array], float]:
    """Under the ROC curve: the chance that a row of the class ranks above another row, a tie counting half."""
    places = np.unique(scores, return_inverse=True)[1]

    def area(weights: Array) -> float:
        hits, others = np.bincount(places, weights * is_hit), np.bincount(places, weights * ~is_hit)
        pairs = hits.sum() * others.sum()
        return float(hits @ (np.cumsum(others) - others / 2) / pairs) if pairs else np.nan

    return area


def measure_of(actual: Array, answers: Array, predicted: Array | None) -> Measure:
    """`predicted` has each row's class, and is None for quantities.

    `baseline` is what always giving the commonest class, or the mean, achieves. For more than two classes `auc` is the
    mean of each against the rest.
    """
    if predicted is None:
        errors, centred = actual - answers, actual - actual.mean(axis=0)

        def of_quantities(weights: Array) -> dict[str, float]:
            shares = weights / weights.sum()
            error = float(np.sqrt(np.mean(shares @ errors**2)))
            spread = float(np.sqrt(np.mean(shares @ (centred - shares @ centred) ** 2)))
            r2 = 1 - (error / spread) ** 2 if spread > 1e-12 * np.abs(actual).max() else np.nan
            return {"rmse": error, "baseline": spread, "mae": float(np.mean(shares @ np.abs(errors))), "r2": r2}

        return of_quantities
    count = answers.shape[1]
    areas = [_area(actual == k, answers[:, k]) for k in range(1 if count == 2 else 0, count) if np.any(actual == k)]
    losses = -np.log(np.maximum(answers[np.arange(len(actual)), actual], 1e-15))

    def of_classes(weights: Array) -> dict[str, float]:
        found, total = [value for area in areas if not np.isnan(value := area(weights))], weights.sum()
        return {
            "accuracy": float(weights @ (predicted == actual) / total),
            "baseline": float(np.bincount(actual, weights).max() / total),
            "auc": float(np.mean(found)) if found else np.nan,
            "log_loss": float(weights @ losses / total),
        }

    return of_classes


def _widening(n_blocks: int) -> float:
    """With few blocks the spread itself is uncertain, which Student's t allows for."""
    from scipy.special import stdtrit

    return float(stdtrit(n_blocks - 1, 0.975) / _NORMAL_95 * np.sqrt(n_blocks / (n_blocks - 1)))


def _wilson(share: float, count: int) -> tuple[float, float]:
    """For a share of so many cases. Unlike drawing again, it allows that 20 of 20 may be luck."""
    extra = _NORMAL_95**2 / count
    reach = np.sqrt(extra * share * (1 - share) + extra**2 / 4)
    return float((share + extra / 2 - reach) / (1 + extra)), float((share + extra / 2 + reach) / (1 + extra))


def estimates_of(
    figures: dict[str, float], actual: Array, answers: Array, predicted: Array | None, blocks: Array
) -> Estimates:
    rng, count = np.random.default_rng(0), len(actual)
    distinct, block_of = np.unique(blocks, return_inverse=True)
    if len(distinct) < 2:
        return {name: Estimate(value, np.nan, np.nan) for name, value in figures.items()}
    n_drawn = int(np.clip(len(distinct) * _MOST_VALUES / answers.size, min(len(distinct), 300), len(distinct)))
    places = rng.permutation(len(distinct))[block_of]
    rows = np.flatnonzero(places < n_drawn)
    measure = measure_of(actual[rows], answers[rows], None if predicted is None else predicted[rows])
    draws = [
        measure(np.bincount(rng.integers(n_drawn, size=n_drawn), minlength=n_drawn)[places[rows]].astype(float))
        for _ in range(_DRAWS)
    ]
    centre, factor, found = measure(np.ones(len(rows))), _widening(n_drawn) * np.sqrt(n_drawn / len(distinct)), {}
    for name, value in figures.items():
        shifts = np.array([each[name] - centre[name] for each in draws])
        shifts = shifts[np.isfinite(shifts)]
        low, high = value + factor * np.quantile(shifts, [0.025, 0.975]) if len(shifts) else (np.nan, np.nan)
        least, most = (
            _BOUNDS["accuracy"] if name == "baseline" and predicted is not None else _BOUNDS.get(name, (0, np.inf))
        )
        if name in ("accuracy", "auc") and not np.isnan(value):
            least_sure = _wilson(value, count)
            low, high = np.fmin(low, least_sure[0]), np.fmax(high, least_sure[1])
        found[name] = Estimate(value, float(np.clip(low, least, value)), float(np.clip(high, value, most)))
    return found


def estimate_of_sum(values: Array, blocks: Array) -> Estimate:
    """The sum of `values`, such as a lift, with its interval."""
    places = np.unique(blocks, return_inverse=True)[1]
    total, deviations = float(values.sum()), np.bincount(places, values - values.mean())
    reach = (
        _NORMAL_95 * _widening(len(deviations)) * np.sqrt(deviations @ deviations) if len(deviations) > 1 else np.nan
    )
    return Estimate(total, float(total - reach), float(total + reach))
