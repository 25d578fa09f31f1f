"""Finds a good network for coded rows without any setting.

Members of several kinds are each trained on a fold's training rows, and answer its held-out rows. These answers choose
each kind's decay and decide how much it counts, which also calibrates the probabilities.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from nnsim.autofit.forecasting import through_time
from nnsim.autofit.members import Attempt, Member, plain_network, with_bends
from nnsim.autofit.merging import Ensemble, Growth
from nnsim.autofit.ramps import ramps_for
from nnsim.autofit.search import FOLDS, FOLDS_IN_TIME, NO_CLOCK, Clock, Search, Way, mixed_sums, stacked
from nnsim.autofit.wide import STYLES, USUAL_EFFORT, Effort, wide
from nnsim.errors import Report
from nnsim.evaluation.calibration import biases_for_means, mixture, softmax
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.tables.split import Fold, Split

_LEAST_TO_HOLD_OUT = 10  # rows
_FEW_ROWS = 40  # too few for bends, or to choose a decay by
_SOME_ROWS = 1000  # enough for the choice of decay to matter little
_MANY_ROWS = 15_000  # enough to need fewer members, and no choice of decay
_ENOUGH_FOR_WIDE, _MOST_WIDE_INPUTS = 100, 2000  # rows; inputs
_LEAST_EFFORT, _MOST_ROUNDS = 0.05, 4
_HEADROOM = 20  # a growing quantity's height, in times its largest value


def _folds_of(split: Split, seed: int) -> list[Fold]:
    count, everything = len(split), np.arange(len(split))
    if split.moments is not None:
        folds = split.folds(2 if count > _MANY_ROWS else FOLDS_IN_TIME, seed, answers_all=False)
    else:
        folds = split.folds(FOLDS, seed)[: 2 if count > _MANY_ROWS else FOLDS]
    return folds if folds and count >= _LEAST_TO_HOLD_OUT else [Fold(everything, everything)]


def _growing(search: Search, floor: float) -> tuple[Search, Growth]:
    """A quantity as a small share of a height, learned like a probability.

    The cross-entropy is then Poisson's loss, whose best answer is the mean, however long the tail.
    """
    assert search.patterns.targets is not None
    amounts = np.maximum(search.patterns.targets[:, 0].astype(np.float64) - floor, 0)
    shares = amounts / (height := _HEADROOM * amounts.max())
    patterns = search.patterns.changed(targets=np.c_[shares, 1 - shares])
    return replace(search, patterns=patterns, noise=float(shares.var() / shares.mean())), Growth(floor, height)


def _grows(adding: Search, growing: Search, growth: Growth) -> bool:
    """Whether the effects multiply rather than add. A long tail or many zeros make that the likelier."""
    amounts, deviances = np.maximum(adding.targets[:, 0] - growth.floor, 0), []
    if not amounts.any():
        return True
    for search in (adding, growing):
        (members,) = search.tried([search.seeing(partial(Attempt.linear, decay=0.1))])
        candidates = [stacked(members)]
        if search.clock and search.clock.trend:
            candidates.append(candidates[0] + np.vstack(search.drifts(members)))
        found = []
        for sums in candidates:
            means = softmax(sums)[:, 0] * growth.height if search is growing else sums[:, 0] - growth.floor
            means = np.maximum(means, 0.02 * amounts.mean())
            found.append(np.sum(amounts * np.log(np.maximum(amounts, 1e-30) / means) - amounts + means))
        deviances.append(min(found))
    is_skewed = np.mean((amounts - amounts.mean()) ** 3) > 1.5 * amounts.std() ** 3 or np.mean(amounts < 1e-5) > 0.1
    return bool(deviances[1] < deviances[0] * (1.1 if is_skewed else 0.95))


def _wide_ways(search: Search, effort: Effort) -> list[Way]:
    """Much effort goes into more members, as longer training soon gains nothing."""
    if effort.share < _LEAST_EFFORT or effort.is_stopped() or len(search.patterns) < _ENOUGH_FOR_WIDE:
        return []
    if search.patterns.n_inputs > _MOST_WIDE_INPUTS:
        return []
    if search.clock:  # where each fold needs ramps of its own, and the chosen members are trained again
        return [partial(wide, style=STYLES[0], effort=Effort(effort.share / 2))]
    rounds, ramps = int(np.clip(effort.share // 2, 1, _MOST_ROUNDS)), ramps_for(search.patterns)
    each = effort.times((FOLDS / len(search.folds)) ** 0.5 / rounds)
    styles = STYLES
    if effort.share < 0.5:  # one member that has had time is better than three that have not
        styles, each = STYLES[:1], each.times(2)
    return [partial(wide, style=style, effort=each, ramps=ramps, variant=k) for k, style in enumerate(styles * rounds)]


def _kinds(search: Search, effort: Effort) -> list[list[Way]]:
    """Each kind of member with its ways of training. The slow kinds come last."""
    count, linear = len(search.patterns), plain_network(search.patterns, (), search.seed)
    bent = with_bends(linear, search.patterns) if count >= _FEW_ROWS else None
    kinds: list[list[Way]] = [[partial(Attempt.linear, decay=decay) for decay in (0.1, 1e-3, 3.0, 30.0)]]
    if bent:
        # With the same bends in every fold, the members can be averaged. In time each fold needs its own.
        way = Attempt.bent if search.clock else partial(Attempt.shallow, start=bent)
        kinds.append([partial(way, decay=decay) for decay in (1.0, 10.0, 100.0)])
    kinds.append([partial(Attempt.deep, decay=decay) for decay in (0.1, 3.0)])
    wide_ways = _wide_ways(search, effort)
    if search.clock is None and not wide_ways:
        kinds[-1].append(partial(Attempt.focused, decay=0.3))
    if not _FEW_ROWS <= count <= _MANY_ROWS:
        kinds = [ways[:1] for ways in kinds]
    elif effort.share < 0.5 and count > _SOME_ROWS:
        kinds = [ways[:most] for ways, most in zip(kinds, (2, 1, 1), strict=False)]
    kinds += [[way] for way in wide_ways]
    if not (search.clock and search.clock.levels):
        return [[search.seeing(way) for way in ways] for ways in kinds]
    # Over a year or two, a wandering level and the seasons look alike. The later rows decide between them.
    views = [(False, True), (True, True), (True, False)] if search.clock.seasons else [(False, True), (True, True)]
    return [[search.seeing(way, *view) for way in ways] for ways in kinds for view in views]


def _averaged(networks: list[Network]) -> Network:
    first = networks[0]
    weights = np.mean([each.weights for each in networks], axis=0)
    biases = np.mean([each.biases for each in networks], axis=0)
    return replace(first, links=first.links.assign(weight=weights), units=first.units.assign(bias=biases)).afresh()


def _across_folds(search: Search, best: list[tuple[Way, list[Member]]]) -> Ensemble:
    """The members of all folds, which between them have learned from every row."""
    mix = mixture([stacked(members) for _, members in best], search.targets, noise=search.noise)
    is_held_out, weighted = len(search.folds[0].training) < len(search.patterns), []
    # Judged on what they were trained on, they would only be made surer.
    shares = mix.weights if is_held_out else mix.weights / max(mix.weights.sum(), 1)
    for (way, members), share in zip(best, shares, strict=True):
        networks = [each.network for each in members]
        if not members[0].epochs:
            # Among a few rows each one counts, so there one member learns from all.
            networks = [way(search.whole).network if len(search.patterns) < _FEW_ROWS else _averaged(networks)]
        weighted += [(network, share / len(networks)) for network in networks]
    return Ensemble(weighted, mix.biases, is_calibrated=is_held_out)


def fit_ensemble(
    patterns: Patterns,
    split: Split,
    seed: int = 0,
    report: Report = lambda _: None,
    floor: float | None = None,
    clock: Clock = NO_CLOCK,
    effort: Effort = USUAL_EFFORT,
) -> Ensemble:
    """The targets are one-of-n classes, or one quantity. `floor` is the target for an amount of 0, if none is below."""
    assert patterns.targets is not None
    folds, done, total, growth = _folds_of(split, seed), list[None](), 1, None
    has_clock = split.moments is not None or clock.levels
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        search = Search(patterns, folds, clock if has_clock else None, seed, pool, lambda: report(len(done) / total))
        if floor is not None and patterns.targets.max() > max(floor, float(patterns.targets.min())):
            growing, growth = _growing(search, floor)
            search, growth = (growing, growth) if _grows(search, growing, growth) else (search, None)
        kinds = _kinds(search, effort)
        total = len(folds) * sum(map(len, kinds))
        tried = iter(search.tried([way for ways in kinds for way in ways], lambda: done.append(None)))

        def loss(candidate: tuple[Way, list[Member]]) -> float:
            return mixture([stacked(candidate[1])], search.targets, search.clock is None, search.noise).loss

        results = [[(way, next(tried)) for way in ways] for ways in kinds]
        best = [min(each, key=loss) if len(each) > 1 else each[0] for each in results if each[0][1]]
        if search.clock:
            moments = np.arange(len(split)) if split.moments is None else split.moments
            return through_time(search, moments, best)._replace(growth=growth)
        ensemble = _across_folds(search, best)
    members = [pair for pair in ensemble.members if pair[1] > 0] or ensemble.members[:1]
    if not growth:
        return ensemble._replace(members=members)
    # The answers for the training rows must add up to their targets.
    assert search.patterns.targets is not None
    sums = mixed_sums(members, search.patterns)
    return ensemble._replace(members=members, biases=biases_for_means(sums, search.patterns.targets), growth=growth)
