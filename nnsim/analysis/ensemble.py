"""Finds a good network for coded rows without any setting.

Members of three kinds are each trained on all but one fold of the rows, and answer that fold. These answers choose
each kind's decay and decide how much it counts, which also calibrates the probabilities. All members are then merged
into one ordinary network.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nnsim.analysis.calibration import mixture
from nnsim.model import edits, layers, layout
from nnsim.model.arrays import Array
from nnsim.model.build import build
from nnsim.model.network import Links, Network, Progress, Role
from nnsim.model.pattern_edits import deal, strata_of
from nnsim.model.patterns import Patterns
from nnsim.rules import Adam, Rprop, Rule
from nnsim.training.settings import Settings

Report = Callable[[float], object]
SOFTMAX, LINEAR, RELU = "Act_TrueSoftmax", "Act_IdentityPlusBias", "Act_ReLU"
_HIDDEN = 32, 16
_KNOTS = 0.04, 0.12, 0.28, 0.5, 0.72, 0.88, 0.96  # quantiles
_MOST_BENT = 40  # inputs
_FOLDS = 5
_FEW_ROWS = 40  # too few to hold any out
_MANY_ROWS = 15_000  # enough to need fewer members, and no choice of decay


def plain_network(patterns: Patterns, hidden: Sequence[int], seed: int) -> Network:
    """Several outputs are classes, and a single one is a quantity."""
    sizes = "-".join(map(str, [patterns.n_inputs, *hidden, patterns.n_outputs]))
    network = build(sizes, seed, activation=RELU, output_activation=SOFTMAX if patterns.n_outputs > 1 else LINEAR)
    return replace(network, links=network.links.assign(weight=network.weights * (0.5 if hidden else 0)))


def _with_bends(linear: Network, patterns: Patterns) -> Network | None:
    """Fixed ReLU units at quantiles of each quantity let its effect be any curve."""
    sample = patterns.inputs[:: len(patterns) // 5000 + 1]
    bent = [k for k, values in enumerate(sample.T) if len(np.unique(values)) > 2 * len(_KNOTS)]
    if not 0 < len(bent) <= _MOST_BENT:
        return None
    knots = np.quantile(sample[:, bent], _KNOTS, axis=0).T
    slopes = np.where(np.array(_KNOTS) < 0.5, -1, 1) / sample[:, bent].std(axis=0)[:, None]
    network = layers.add_layer(
        linear, knots.size, name="Bends", activation=RELU, bias=-(slopes * knots).ravel(), frozen=True
    )
    network = edits.add_links(
        network, Links.new(np.repeat(bent, len(_KNOTS)), network.members("Bends"), weight=slopes.ravel())
    )
    network = edits.connect(network, "Bends", "Output")
    return edits.set_links(network, edits.links_between(network, "Bends", "Output"), weight=0)


class _Fold(NamedTuple):
    training: Patterns
    held_out: Patterns
    seed: int
    check: Callable[[], object]

    def _trained(self, network: Network, rule: Rule, **settings: int) -> Network:
        from nnsim.training.trainer import Trainer

        watched = self.held_out if "patience" in settings else None
        return (
            Trainer(network, self.training, rule, Settings.of(settings), watched).finish(lambda _: self.check()).network
        )

    def _judged(self, network: Network) -> tuple[Network, Array]:
        """With its output sums for the held-out rows."""
        from nnsim.engine.evaluator import Evaluator

        return network, Evaluator()(edits.set_units(network, "Output", activation=LINEAR), self.held_out).outputs

    def shallow(self, start: Network, decay: float) -> tuple[Network, Array]:
        return self._judged(self._trained(start, Rprop(0.02, 1, decay=decay), epochs=60))

    def _deep(self, decay: float) -> Network:
        network, count = plain_network(self.training, _HIDDEN, self.seed), len(self.training)
        batch = int(np.clip(count // 100, 16, 192))
        # Patience and length are counted in steps, so that small tables get their time and large ones end.
        epochs, patience = (max(least, steps * batch // count) for least, steps in ((15, 8000), (3, 1000)))
        for eta, part in ((0.01, 1), (0.002, 3)):
            rule = Adam(eta, batch, decay=min(decay / count, 1))
            network = self._trained(
                network, rule, epochs=epochs // part, patience=max(patience // part, 2), seed=self.seed
            )
        return network

    def deep(self, decay: float) -> tuple[Network, Array]:
        return self._judged(self._deep(decay))

    def focused(self, decay: float) -> tuple[Network, Array]:
        """Again, with each input scaled by the use that the first try made of it. Irrelevant ones then mislead less."""
        first = self._deep(3.0)
        is_first = first.links.source < first.n_inputs
        use = np.bincount(first.links.source[is_first], first.weights[is_first] ** 2) * self.training.inputs.var(axis=0)
        scale = np.append(2 * use / max(use.max(), 1e-30), 1)
        training, held_out = (each.changed(inputs=each.inputs * scale[:-1]) for each in (self.training, self.held_out))
        network = self._replace(training=training, held_out=held_out)._deep(decay)
        weights = network.weights * scale[np.minimum(network.links.source, network.n_inputs)]
        return self._judged(replace(network, links=network.links.assign(weight=weights)))


def fit_network(
    patterns: Patterns, seed: int = 0, report: Report = lambda _: None, groups: Array | None = None
) -> Network:
    """Rows of one group are copies, and stay in one fold."""
    assert patterns.targets is not None
    count, finished = len(patterns), list[object]()
    linear = plain_network(patterns, (), seed)
    # Each kind with its ways of training. A decay is weighed against the summed error.
    kinds = [[partial(_Fold.shallow, start=linear, decay=decay) for decay in (0.1, 1e-3, 3.0, 30.0)]]
    if count >= _FEW_ROWS and (bent := _with_bends(linear, patterns)):
        kinds.append([partial(_Fold.shallow, start=bent, decay=decay) for decay in (1.0, 10.0, 100.0)])
    kinds.append([partial(_Fold.deep, decay=0.1), partial(_Fold.deep, decay=3.0), partial(_Fold.focused, decay=0.3)])
    if not _FEW_ROWS <= count <= _MANY_ROWS:
        kinds = [ways[:1] for ways in kinds]
    parts = deal(strata_of(patterns), [1] * _FOLDS, seed, groups)[: 2 if count > _MANY_ROWS else _FOLDS]
    parts = parts if count >= _FEW_ROWS and all(map(len, parts)) else [np.arange(count)]
    total = len(parts) * sum(map(len, kinds))

    def fold(number: int, rows: Array) -> _Fold:
        training = patterns.take(np.setdiff1d(np.arange(count), rows)) if len(rows) < count else patterns
        return _Fold(training, patterns.take(rows), seed * _FOLDS + number, lambda: report(len(finished) / total))

    folds, targets, best = [fold(*each) for each in enumerate(parts)], patterns.targets[np.concatenate(parts)], []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        waiting = [[[pool.submit(way, each) for each in folds] for way in ways] for ways in kinds]
        for future in (future for kind in waiting for futures in kind for future in futures):
            future.add_done_callback(finished.append)
        for kind in waiting:
            tried = [
                ([f.result()[0] for f in futures], np.vstack([f.result()[1] for f in futures])) for futures in kind
            ]
            best.append(min(tried, key=lambda each: mixture([each[1]], targets).loss))
    mix = mixture([sums for _, sums in best], targets)
    if count < _FEW_ROWS:  # judged on what they were trained on, they would only be made surer
        mix = mix._replace(weights=mix.weights / max(mix.weights.sum(), 1))
    *shallow, deep = (members for members, _ in best)
    weighted = [(_averaged(members), share) for members, share in zip(shallow, mix.weights, strict=False)]
    weighted += [(member, mix.weights[-1] / len(deep)) for member in deep]
    merged = _merged(linear, [(network, share) for network, share in weighted if share > 0], mix.biases)
    return replace(merged, progress=Progress(is_calibrated=count >= _FEW_ROWS))


def _averaged(networks: list[Network]) -> Network:
    first = networks[0]
    weights, biases = (
        np.mean([each.weights for each in networks], axis=0),
        np.mean([each.biases for each in networks], axis=0),
    )
    return replace(first, links=first.links.assign(weight=weights), units=first.units.assign(bias=biases)).afresh()


def _merged(linear: Network, members: list[tuple[Network, float]], biases: Array) -> Network:
    """Its output sums are those of the members times their shares. Hidden layers of one name stand side by side."""
    merged, outputs = linear, linear.output_units
    hidden = [
        [a.name for a in each.layers if each.units.role[each.members(a.id)[0]] == Role.HIDDEN] for each, _ in members
    ]
    row_of = [np.zeros(each.n_units, np.int32) for each, _ in members]
    for name in dict.fromkeys(name for names in hidden for name in names):
        owners = [
            (each, each.members(name), rows)
            for (each, _), names, rows in zip(members, hidden, row_of, strict=True)
            if name in names
        ]
        start = merged.n_units
        for _, units, rows in owners:
            rows[units], start = start + np.arange(len(units)), start + len(units)
        own_biases = np.concatenate([each.biases[units] for each, units, _ in owners])
        merged = layers.add_layer(merged, _landscape(len(own_biases)), name=name, activation=RELU, bias=own_biases)
    links, direct = [], np.zeros(linear.n_links)
    for (each, share), rows in zip(members, row_of, strict=True):
        rows[each.input_units], rows[each.output_units] = linear.input_units, outputs
        is_last, is_first = np.isin(each.links.target, each.output_units), np.isin(each.links.source, each.input_units)
        weights, biases = each.weights * np.where(is_last, share, 1), biases + share * each.biases[each.output_units]
        if (is_direct := is_first & is_last).any():
            direct += weights[is_direct]
        links.append(Links.new(rows[each.links.source], rows[each.links.target], weight=weights).take(~is_direct))
    merged = edits.set_units(replace(merged, links=merged.links.assign(weight=direct)), outputs, bias=biases)
    return _laid_out(edits.add_links(merged, Links.concatenate([Links.new(), *links])))


def _landscape(count: int) -> tuple[int, int]:
    width = max(w for w in range(1, 11) if count % w == 0)
    return width, count // width


def _laid_out(network: Network) -> Network:
    """The deep layers in a line, and the bends above the first of them."""
    chain = sorted(
        (a for a in network.layers if a.name != "Bends"), key=lambda layer: (layer.name == "Output", layer.id)
    )
    placed = {
        a.id: replace(a, x=number * (400.0 if len(chain) > 2 else 800.0), y=0.0) for number, a in enumerate(chain)
    }
    top = max(layout.size(a)[1] for a in chain[1:]) / 2 + layout.ROW_GAP
    others = (placed.get(a.id) or replace(a, x=400.0, y=-top - layout.size(a)[1] / 2) for a in network.layers)
    return layout.with_snns_positions(replace(network, layers=tuple(others)))
