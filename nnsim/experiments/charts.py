"""The figures of an experiment."""

import numpy as np

from nnsim.experiments.factors import label_of
from nnsim.experiments.outcome import Outcome, median
from nnsim.project.experiment import marks
from nnsim.views.figure import Band, Dots, Figure, Line, Mark, Picture, Text, span_of

_MOST_CURVES = 6


def _curves(outcome: Outcome) -> Figure:
    groups, drawn = outcome.groups, list[Mark]()
    if len(groups) > _MOST_CURVES:
        groups = sorted(groups, key=lambda group: median([outcome.error_of(trial) for trial in group]))[:_MOST_CURVES]
    tops = [1e-9]
    for number, group in enumerate(groups):
        x, (low, middle, high) = (
            marks(group[0].planned),
            np.quantile([t.curve for t in group], [0.25, 0.5, 0.75], axis=0, method="nearest"),
        )
        drawn += [Band(x, low, high, number), Line(x, middle, number, label=label_of(group[0].variant))]
        # The first epochs may run off the top, unless they are all there is to see.
        early, first = np.nan_to_num(middle[[len(middle) // 30, 0]], posinf=0).tolist()
        tops.append(early if early > 1e-6 * first else first)
    caption = "Median SSE, with the middle half of the seeds." + (
        f" The best {_MOST_CURVES} are shown." if len(outcome.groups) > _MOST_CURVES else ""
    )
    return Figure(
        drawn, (0, max(max(group[0].planned for group in groups), 1)), (0, max(tops) * 1.5), ("Epoch", "SSE"), caption
    )


def _trend(outcome: Outcome, name: str) -> Figure:
    groups = outcome.groups
    x, drawn, shown = np.arange(len(groups)) + 0.5, list[Mark](), [np.zeros(1)]
    for number, (title, key) in enumerate((("training", "mse"), ("validation", "validation_mse"))):
        y = np.array([median([getattr(trial, key) for trial in group]) for group in groups])
        if np.isfinite(y).any():
            drawn += [Line(x, y, number, is_dashed=number > 0, label=title), Dots(x, y, number, 7)]
            shown.append(y)
    ticks = {place: str(group[0].variant.get(name, "")) for place, group in zip(x.tolist(), groups, strict=True)}
    return Figure(
        drawn,
        (0, len(groups)),
        span_of(*shown),
        (name, "MSE"),
        "Median error per pattern at the end.",
        ticks=(ticks, None),
    )


def _heatmap(outcome: Outcome, across: str, up: str) -> Figure:
    xs, ys = (
        list(dict.fromkeys(variant[name] for variant in outcome.variants if name in variant)) for name in (across, up)
    )
    cells: dict[tuple[object, object], list[float]] = {}
    for trial in outcome.trials:
        cells.setdefault((trial.variant.get(across), trial.variant.get(up)), []).append(outcome.error_of(trial))
    errors = np.array([[median(cells.get((x, y), [])) for x in xs] for y in ys])
    logs = np.log(errors.clip(1e-9, 1e9))
    low, high = span_of(logs[np.isfinite(errors)], margin=0)
    drawn: list[Mark] = [Picture(((high - logs) / (high - low)).clip(0, 1)[::-1], (0, len(xs)), (0, len(ys)), "tint")]
    if len(xs) <= 8 and len(ys) <= 12:
        drawn += [
            Text(c + 0.5, r + 0.5, f"{error:.2g}".replace("inf", "diverged"))
            for (r, c), error in np.ndenumerate(errors)
            if error == error
        ]
    first, second = ({k + 0.5: str(value) for k, value in enumerate(values)} for values in (xs, ys))
    return Figure(
        drawn,
        (0, len(xs)),
        (0, len(ys)),
        (across, up),
        "Median error per pattern, over all else. Blue is lowest.",
        ticks=(first, second),
    )


def _evolution(outcome: Outcome) -> list[Figure]:
    links, errors, generation = np.array(
        [(t.links, outcome.error_of(t), t.number // outcome.population + 1) for t in outcome.trials]
    ).T
    best_links, best_errors = np.array([(t.links, outcome.error_of(t)) for t in outcome.front]).reshape(-1, 2).T
    up, rounds = span_of(best_errors, np.sort(errors)[: len(errors) * 3 // 4]), np.unique(generation)
    best = np.array([errors[generation <= each].min() for each in rounds])
    progress: list[Mark] = [Dots(generation, errors, "faint", 5), Line(rounds, best, label="best so far")]
    front: list[Mark] = [
        Dots(links, errors, "faint", 5),
        Line(best_links, best_errors, label="front"),
        Dots(best_links, best_errors, size=9),
    ]
    return [
        Figure(progress, span_of(generation), up, ("Generation", "Validation MSE"), "Each dot is a network."),
        Figure(front, span_of(links), up, ("Links", "Validation MSE"), "No network beats those of the front in both."),
    ]


def charts(outcome: Outcome) -> list[Figure]:
    if outcome.population:
        return _evolution(outcome)
    names = [name for name in outcome.variants[0] if all(name in each for each in outcome.variants)]
    varying = [name for name in names if len({each[name] for each in outcome.variants}) > 1]
    if len(varying) > 1:
        return [_curves(outcome), _heatmap(outcome, varying[0], varying[1])]
    return [_curves(outcome), *(_trend(outcome, name) for name in varying if name != "rule")]
