"""Results in words and as plain data, for the window and the command line alike."""

from typing import Any

import numpy as np

from nnsim.evaluation.scores import Money, Scores
from nnsim.evaluation.verdicts import VERDICTS, Bounds
from nnsim.project.assessment import LEVEL, Estimate, Estimates
from nnsim.tables.payoffs import Payoffs


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def share(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.1%}"


def _spelled(key: str, value: float, is_share: bool) -> str:
    if np.isnan(value):
        return "–"
    text = f"{value:z.3f}" if key in ("auc", "r2") else f"{value:.1%}" if is_share else amount(value)
    return text.replace("-", "−")


def spelled_estimates(estimates: Estimates) -> dict[str, tuple[str, str]]:
    """By title, the main figures and their intervals."""
    is_share = "accuracy" in estimates
    titles = {"accuracy": "Accuracy", "baseline": "Majority baseline", "auc": "AUC"}
    if not is_share:
        titles = {"rmse": "RMS error", "baseline": "Mean as baseline", "r2": "R²"}
    found = {}
    for key, title in titles.items():
        value, low, high = (_spelled(key, each, is_share) for each in estimates[key])
        found[title] = value, "" if low == "–" else f"{low} to {high}"
    return found


def in_a_line(estimates: Estimates, with_baseline: bool = True) -> str:
    return ", ".join(
        f"{title} {value} ({interval})" if interval else f"{title} {value}"
        for title, (value, interval) in spelled_estimates(estimates).items()
        if with_baseline or "baseline" not in title
    )


def with_interval(estimate: Estimate) -> str:
    if np.isnan(estimate.low):
        return amount(estimate.value)
    return f"{amount(estimate.value)} ({amount(estimate.low)} to {amount(estimate.high)})"


def lifts(money: Money, payoffs: Payoffs) -> dict[str, str]:
    """By title. A model earns its keep only by what it gains over the best that can be done without it."""
    nothing = f"Lift over '{payoffs.actions[0]}'"
    if money.best_action == payoffs.actions[0]:
        return {f"{nothing}, the best single action": with_interval(money.over_nothing)}
    return {
        f"Lift over '{money.best_action}' for everyone, the best single action": with_interval(money.over_best_action),
        nothing: with_interval(money.over_nothing),
    }


def caveats(scores: Scores) -> list[str]:
    found = [] if scores.is_held_out else ["The network was trained on these rows, so they flatter it."]
    if scores.assessment:
        found += filter(None, [scores.assessment.reason])
        found += [f"{title}: {in_a_line(each, False)}." for title, each in scores.assessment.comparisons.items()]
    if scores.assessment and (ranges := scores.assessment.ranges):
        found.append(
            f"Each answer comes with a {LEVEL:.0%} interval. Over all rows tested, {ranges.coverage:.0%} lay within."
        )
    if len(scores.classes) == 2 and scores.fold_figures and not scores.is_pooled:
        false, true = scores.roc(1)
        if abs((area := np.trapezoid(true, false)) - scores.figures["auc"]) > 0.01 and len(true):
            found.append(f"The AUC is the mean of the folds'. Under the curve of all rows together it is {area:.3f}.")
    if not scores.classes and scores.actual.min() >= 0 and scores.actual.sum() > 0:
        found.append(
            f"The total of the predictions is {scores.answers.sum() / scores.actual.sum():.0%} of the true total."
        )
    if (
        scores.of_table
        and len(scores.classes) == 2
        and scores.counts.all()
        and not scores.confusion[:, scores.focus].any()
    ):
        found.append(
            f"'{scores.classes[scores.focus]}' is never the likelier answer. Rank rows by its chance, or give payoffs."
        )
    counts = zip(scores.classes, scores.counts if scores.classes else (), strict=True)
    if absent := [name for name, count in counts if not count]:
        found.append(f"No row here is of the class {', '.join(absent[:3])}{' …' if len(absent) > 3 else ''}.")
    return found


def verdict_counts(scores: Scores, bounds: Bounds | None = None) -> dict[str, dict[str, int]]:
    return {
        rule: dict(zip(VERDICTS, np.bincount(each, minlength=3).tolist(), strict=True))
        for rule, each in (scores.verdicts_within(bounds) if bounds else scores.verdicts).items()
    }


def facts(scores: Scores, payoffs: Payoffs | None = None) -> dict[str, Any]:
    found: dict[str, Any] = {"name": scores.name, "rows": len(scores), "held_out": scores.is_held_out, **scores.figures}
    found["intervals"] = _intervals(scores.estimates)
    if assessment := scores.assessment:
        found["split"] = assessment.reason
        found |= {"coverage": assessment.ranges.coverage} if assessment.ranges else {}
        found["comparisons"] = {
            title: {name: each.value for name, each in estimates.items()} | {"intervals": _intervals(estimates)}
            for title, estimates in assessment.comparisons.items()
        }
    if scores.classes:
        found |= {
            "classes": list(scores.classes),
            "confusion": scores.confusion.tolist(),
            "verdicts": verdict_counts(scores),
            "precision": [scores.precision_and_recall(k)[0] for k in range(len(scores.classes))],
            "recall": [float(scores.precision_and_recall(k)[1]) for k in range(len(scores.classes))],
        }
    if scores.fold_figures:
        found["folds"] = list(scores.fold_figures)
    if payoffs and payoffs.covers(scores.classes):
        money, ordered = scores.money(payoffs), payoffs.ordered(scores.classes)
        estimates = {"lift": money.over_nothing, "lift_over_best_action": money.over_best_action}
        found["money"] = {name: value for name, value in money._asdict().items() if not isinstance(value, Estimate)}
        found["money"] |= {name: each.value for name, each in estimates.items()}
        found["money"] |= {"intervals": _intervals(estimates), "threshold": ordered.threshold(ordered.focus)}
    return found


def _intervals(estimates: Estimates) -> dict[str, list[float]]:
    return {name: [each.low, each.high] for name, each in estimates.items()}
