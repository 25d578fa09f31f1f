"""The automatic fit for a table through time.

A forecast starts from where each series stands now, which is called intercept correction, and then follows a trend.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nnsim.autofit.members import RELU, Attempt, Member, plain_network
from nnsim.autofit.merging import Ensemble
from nnsim.autofit.search import Search, Way, mixed_sums, slopes, stacked
from nnsim.core.arrays import Array
from nnsim.evaluation.calibration import biases_for_means, mixture, softmax
from nnsim.network import edits, layers
from nnsim.network.network import Links, Network
from nnsim.patterns.patterns import Patterns

_WINDOWS = 0.02, 0.06, 0.2  # shares of the moments, the latest
_PRIOR_ROWS = 0.2


def _latest(moments: Array, window: float) -> Array:
    """Whether each row is in the last `window` of the moments."""
    distinct = np.unique(moments)
    return np.asarray(moments >= distinct[-int(np.ceil(window * len(distinct)))])


def _corrections(sums: Array, targets: Array, series: Array) -> Array:
    """For each series, what to add to the output sums so that its answers add up to its targets.

    `series` has a one-of-n row for each row. A series without rows gets 0.
    """
    series = series.astype(np.float64)
    counts, true = series.sum(axis=0)[:, None], series.T @ targets
    if targets.shape[1] == 1:
        return np.asarray((true - series.T @ sums) / (counts + _PRIOR_ROWS))
    # A part of a row that was answered rightly keeps the logarithm finite.
    expected = series.T @ softmax(sums)
    prior = _PRIOR_ROWS * expected / np.maximum(counts, 1) + 1e-30
    return np.asarray(np.log((true + prior) / (expected + prior)))


def _series_of(patterns: Patterns, columns: slice | None) -> Array:
    """One-of-n rows. Without `columns`, all rows are of one series."""
    return np.ones((len(patterns), 1)) if columns is None else patterns.inputs[:, columns]


def _most_trend(search: Search, drifts: list[Array], rest: Array) -> float:
    """A random walk seems to have a trend in some stretch, so every stretch must bear it out."""
    cuts = np.cumsum([len(fold.held_out) for fold in search.folds])[:-1]
    borne_out = [
        mixture([drift], targets, False, search.noise, offset, [1.0], restraint=0).weights[0]
        for drift, targets, offset in zip(drifts, np.split(search.targets, cuts), np.split(rest, cuts), strict=True)
    ]
    return float(min(2 * min(borne_out), 1.0))


class _Start(NamedTuple):
    """How a forecast starts and goes on."""

    loss: float
    window: float  # the latest rows, whose errors correct the level
    series: slice | None
    corrected: float  # the share of the correction that later rows bore out
    carried: float  # likewise of the trend


def _best_start(
    search: Search, moments: Array, mixes: list[list[tuple[Network, float]]], rest: Array, drifts: list[Array]
) -> _Start:
    """`mixes` has the weighted members of each fold, and `rest` is what they give for the held-out rows."""
    assert search.clock and search.patterns.targets is not None
    found, attempts = [], [search.attempt(number) for number in range(len(search.folds))]
    for window in _WINDOWS:
        recent = [
            each.training.take(_latest(moments[fold.training], window))
            for each, fold in zip(attempts, search.folds, strict=True)
        ]
        sums = [
            mixed_sums(mix, rows) + (1 - sum(share for _, share in mix)) * each.average_sums
            for mix, rows, each in zip(mixes, recent, attempts, strict=True)
        ]
        for series in (None, *search.clock.series):
            shifts = np.vstack(
                [
                    _series_of(each.held_out, series)
                    @ _corrections(own, np.asarray(rows.targets), _series_of(rows, series))
                    for each, rows, own in zip(attempts, recent, sums, strict=True)
                ]
            )
            parts, most = [shifts], [1.0]
            if drifts:
                parts.append(np.vstack(drifts))
                joint = mixture(parts, search.targets, False, search.noise, rest, [1.0, 1.0], restraint=0).weights
                most.append(_most_trend(search, drifts, rest + joint[0] * shifts))
            mix = mixture(parts, search.targets, False, search.noise, rest, most, restraint=0)
            found.append(_Start(mix.loss, window, series, mix.weights[0], mix.weights[1] if drifts else 0.0))
    return min(found, key=lambda start: start.loss)


def _with_corrections(network: Network, search: Search, latest: Array, series: slice | None, shifts: Array) -> Network:
    """A ReLU unit per series rises from 0 to 1 over the `latest` rows, so that earlier rows keep their answers."""
    assert search.clock
    units, links, bias = network.n_units + np.arange(len(shifts)), Links.new(), 1.0
    if search.clock.trend:
        times = search.patterns.inputs[:, search.clock.trend[0]].astype(np.float64)
        # Later rows count as at the last moment, so the ramp ends at 1.
        if len(earlier := times[~latest & (times < times.max())]):
            slope = 1 / (times.max() - earlier.max())
            links, bias = (
                Links.new(np.full(len(units), search.clock.trend[0]), units, weight=slope),
                -slope * earlier.max(),
            )
    if series is not None:
        links, bias = links.join(Links.new(np.arange(series.start, series.stop), units, weight=1)), bias - 1
    outputs = network.output_units
    links = links.join(Links.new(np.repeat(units, len(outputs)), np.tile(outputs, len(units)), weight=shifts.ravel()))
    return edits.add_links(layers.add_layer(network, len(units), name="Level", activation=RELU, bias=bias), links)


def through_time(search: Search, moments: Array, best: list[tuple[Way, list[Member]]]) -> Ensemble:
    """No fold has learned from the latest rows, so the chosen members are trained again on all."""
    assert search.clock and search.patterns.targets is not None
    sizes, trend = [len(fold.held_out) for fold in search.folds], search.clock.trend
    # What the members do not explain falls back to the average so far, never to one that knows the future.
    averages = np.repeat([search.attempt(k).average_sums for k in range(len(sizes))], sizes, axis=0)
    parts = [stacked(members) - averages for _, members in best]
    mixed = partial(mixture, targets=search.targets, with_biases=False, noise=search.noise, offset=averages)
    shares, drifts, sloping = mixed(parts).weights, [], search.seeing(partial(Attempt.linear, decay=1e-3))
    if trend:
        # Without the trend beside them, the members' shares would be stretched to make up for it.
        drifts = search.drifts(search.tried([sloping])[0])
        joint = mixed([*parts, np.vstack(drifts)], most=[None] * len(parts) + [1.0]).weights
        if (most := _most_trend(search, drifts, averages + np.tensordot(joint[:-1], parts, 1))) > 0:
            shares = mixed([*parts, np.vstack(drifts)], most=[None] * len(parts) + [most]).weights[:-1]
    mixes = [
        [(members[k].network, share) for (_, members), share in zip(best, shares, strict=True)]
        for k in range(len(sizes))
    ]
    start = _best_start(search, moments, mixes, averages + np.tensordot(shares, parts, 1), drifts)

    whole, waiting = search.whole, []
    for (way, members), share in zip(best, shares, strict=True):
        epochs = tuple(np.ceil(np.median([each.epochs for each in members], axis=0)).astype(int).tolist())
        seeds = range(search.seed, search.seed + (3 if epochs else 1)) if share > 0 else ()
        waiting += [(search.pool.submit(way, replace(whole, seed=k, epochs=epochs)), share / len(seeds)) for k in seeds]
    weighted = [(future.result().network, share) for future, share in waiting]
    sums, targets = (
        mixed_sums(weighted, search.patterns),
        search.patterns.targets,
    )
    biases, rows = biases_for_means(sums, targets), _latest(moments, start.window)
    series = _series_of(search.patterns.take(rows), start.series)
    shifts = start.corrected * _corrections(sums[rows] + biases, targets[rows], series)

    # A further member adds the trend and the corrections.
    going_on = edits.set_units(plain_network(search.patterns, (), search.seed), "Output", bias=0)
    if trend:
        ahead = np.flatnonzero(going_on.links.source == trend[1])
        going_on = edits.set_links(going_on, ahead, weight=start.carried * slopes(sloping(whole).network, trend[0]))
    if start.corrected > 0:
        going_on = _with_corrections(going_on, search, rows, start.series, shifts)
    return Ensemble([*weighted, (going_on, 1.0)], biases)
