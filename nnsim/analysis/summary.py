"""Results in words and as plain data, for the window and the command line alike."""

from typing import Any

import numpy as np

from nnsim.analysis.scores import VERDICTS, Scores
from nnsim.data.payoffs import Payoffs


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def headline(scores: Scores) -> dict[str, str]:
    figures = scores.figures
    if scores.classes:
        shown = {
            "Accuracy": f"{figures['accuracy']:.1%}",
            "Majority baseline": f"{figures['baseline']:.1%}",
            "AUC": f"{figures['auc']:.3f}",
        }
    else:
        shown = {
            "RMS error": amount(figures["rmse"]),
            "Mean as baseline": amount(figures["baseline"]),
            "R²": f"{figures['r2']:.3f}",
        }
    return {name: text.replace("nan", "–") for name, text in shown.items()}


def caveats(scores: Scores) -> list[str]:
    found = [] if scores.is_held_out else ["The network was trained on these rows, so they flatter it."]
    if absent := [
        name for name, count in zip(scores.classes, scores.counts if scores.classes else (), strict=True) if not count
    ]:
        found.append(f"No row here is of the class {', '.join(absent[:3])}{' …' if len(absent) > 3 else ''}.")
    if scores.folds:
        key = "accuracy" if scores.classes else "rmse"
        low, *_, high = sorted(each.figures[key] for each in scores.folds)
        found.append(
            f"The folds range from {low:.1%} to {high:.1%}."
            if scores.classes
            else f"The folds range from {amount(low)} to {amount(high)}."
        )
    return found


def verdict_counts(scores: Scores) -> dict[str, dict[str, int]]:
    return {
        rule: dict(zip(VERDICTS, np.bincount(each, minlength=3).tolist(), strict=True))
        for rule, each in scores.verdicts.items()
    }


def facts(scores: Scores, payoffs: Payoffs | None = None) -> dict[str, Any]:
    found: dict[str, Any] = {"name": scores.name, "rows": len(scores), "held_out": scores.is_held_out, **scores.figures}
    if scores.classes:
        found |= {
            "classes": list(scores.classes),
            "confusion": scores.confusion.tolist(),
            "verdicts": verdict_counts(scores),
        }
    if scores.folds:
        found["folds"] = [each.figures for each in scores.folds]
    if payoffs and scores.classes:
        money = scores.money(payoffs)
        found["money"] = money._asdict() | {
            "lift": money.lift,
            "threshold": payoffs.ordered(scores.classes).threshold(payoffs.ordered(scores.classes).focus),
        }
    return found
