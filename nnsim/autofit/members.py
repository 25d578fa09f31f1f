"""The small networks that the automatic fit is made of, and how each is trained on a fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.network import edits, layers
from nnsim.network.build import build
from nnsim.network.network import LINEAR, Links, Network
from nnsim.patterns.patterns import Patterns
from nnsim.rules import Adam, Rprop, Rule
from nnsim.training.settings import Settings

SOFTMAX, RELU = "Act_TrueSoftmax", "Act_ReLU"
BENDS, RAMPS = "Bends", "Ramps"
_HIDDEN = 32, 16
_KNOTS = 0.04, 0.12, 0.28, 0.5, 0.72, 0.88, 0.96  # quantiles
_MOST_BENT = 40  # inputs
_LEAST_TO_STOP_EARLY = 100  # rows; stopping by a handful would fit them, and they could no longer calibrate
_FIXED_STEPS = 400


def plain_network(patterns: Patterns, hidden: Sequence[int], seed: int) -> Network:
    """Several outputs are classes, and a single one is a quantity."""
    return _plain_network((patterns.n_inputs, *hidden, patterns.n_outputs), seed)


@lru_cache(maxsize=32)
def _plain_network(sizes: tuple[int, ...], seed: int) -> Network:
    """Kept, as building one takes longer than training it on a small table."""
    output = SOFTMAX if sizes[-1] > 1 else LINEAR
    network = build("-".join(map(str, sizes)), seed, activation=RELU, output_activation=output)
    return replace(network, links=network.links.assign(weight=network.weights * (0.5 if len(sizes) > 2 else 0)))


def with_bends(linear: Network, patterns: Patterns) -> Network | None:
    """Fixed ReLU units at quantiles of each quantity let its effect be any curve."""
    sample = patterns.inputs[:: len(patterns) // 5000 + 1]
    bent = [k for k, values in enumerate(sample.T) if len(np.unique(values)) > 2 * len(_KNOTS)]
    if not 0 < len(bent) <= _MOST_BENT:
        return None
    knots = np.quantile(sample[:, bent], _KNOTS, axis=0).T
    slopes = np.where(np.array(_KNOTS) < 0.5, -1, 1) / sample[:, bent].std(axis=0)[:, None]
    network = layers.add_layer(
        linear, knots.size, name=BENDS, activation=RELU, bias=-(slopes * knots).ravel(), frozen=True
    )
    network = edits.add_links(
        network, Links.new(np.repeat(bent, len(_KNOTS)), network.members(BENDS), weight=slopes.ravel())
    )
    network = edits.connect(network, BENDS, "Output")
    return edits.set_links(network, edits.links_between(network, BENDS, "Output"), weight=0)


def sums_of(network: Network, patterns: Patterns) -> Array:
    """What goes into the output units."""
    from nnsim.engine.evaluator import Evaluator

    return Evaluator()(edits.set_units(network, "Output", activation=LINEAR), Patterns(patterns.inputs)).outputs


def _scaled_inputs(patterns: Patterns, scale: Array) -> Patterns:
    return patterns.changed(inputs=freeze(patterns.inputs * scale.astype(np.float32)))


def _for_unscaled_inputs(network: Network, scale: Array) -> Network:
    weights = network.weights * np.append(scale, 1)[np.minimum(network.links.source, network.n_inputs)]
    return replace(network, links=network.links.assign(weight=weights))


class Member(NamedTuple):
    network: Network
    sums: Array  # for the held-out rows
    epochs: tuple[int, ...] = ()  # that each stage of its training took to its best


@dataclass(frozen=True)
class Attempt:
    """Rows to train on, and rows to answer. Each way of training takes a decay, weighed against the summed error."""

    training: Patterns
    held_out: Patterns
    seed: int
    check: Callable[[], object]
    noise: float = 1.0  # the error of a row that nothing is known of; smaller errors need smaller decays
    epochs: tuple[int, ...] = ()  # for each stage, if there are no held-out rows to stop by

    @property
    def average_sums(self) -> Array:
        """The output sums of a network that knows nothing but the training targets."""
        assert self.training.targets is not None
        means = self.training.targets.mean(axis=0, dtype=np.float64)
        return np.asarray(np.log(means + self.noise / len(self.training)) if len(means) > 1 else means)

    def started(self, network: Network) -> Network:
        # Shares near 0 would take many epochs to reach.
        return network if self.noise == 1 else edits.set_units(network, "Output", bias=self.average_sums)

    def _trained(self, network: Network, rule: Rule, **settings: int) -> tuple[Network, int]:
        from nnsim.training.trainer import Trainer

        watched = self.held_out if settings.get("patience") else None
        run = Trainer(network, self.training, rule, Settings.of(settings | {"threads": 1}), watched).finish(
            lambda _: self.check()
        )
        return run.network, run.best_epoch

    def shallow(self, start: Network, decay: float) -> Member:
        network, _ = self._trained(
            self.started(start), Rprop(delta0=0.02, delta_max=1, decay=decay * self.noise), epochs=60
        )
        return Member(network, sums_of(network, self.held_out))

    def linear(self, decay: float) -> Member:
        return self.shallow(plain_network(self.training, (), self.seed), decay)

    def bent(self, decay: float) -> Member:
        linear = plain_network(self.training, (), self.seed)
        return self.shallow(with_bends(linear, self.training) or linear, decay)

    def deep(self, decay: float) -> Member:
        network, count = self.started(plain_network(self.training, _HIDDEN, self.seed)), len(self.training)
        batch, best = int(np.clip(count // 100, 16, 192)), list[int]()
        # Patience and length are counted in steps, so that small tables get their time and large ones end.
        epochs, patience = (max(least, steps * batch // count) for least, steps in ((15, 8000), (3, 1000)))
        for stage, (eta, part) in enumerate(((0.01, 1), (0.002, 3))):
            rule = Adam(eta=eta, batch=batch, decay=min(decay * self.noise / count, 1))
            length = {"epochs": epochs // part, "patience": max(patience // part, 2)}
            if self.epochs:
                length = {"epochs": self.epochs[stage]}
            elif count < _LEAST_TO_STOP_EARLY:
                length = {"epochs": _FIXED_STEPS * batch // count // part}
            network, epoch = self._trained(network, rule, seed=self.seed, **length)
            best.append(epoch or length["epochs"])
        return Member(network, sums_of(network, self.held_out), tuple(best))

    def focused(self, decay: float) -> Member:
        """Again, with each input scaled by the use that the first try made of it. Irrelevant ones then mislead less."""
        first = self.deep(3.0).network
        is_first = first.links.source < first.n_inputs
        use = np.bincount(first.links.source[is_first], first.weights[is_first] ** 2) * self.training.inputs.var(axis=0)
        return self.scaled(2 * use / max(use.max(), 1e-30), lambda attempt: attempt.deep(decay))

    def scaled(self, scale: Array, way: Callable[[Attempt], Member]) -> Member:
        """Train with each input times its `scale`. An input with 0 is hidden from the member."""
        member = way(
            replace(self, training=_scaled_inputs(self.training, scale), held_out=_scaled_inputs(self.held_out, scale))
        )
        return member._replace(network=_for_unscaled_inputs(member.network, scale))
