"""Rules that store patterns in a layer linked to itself."""

from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import parameter
from nnsim.errors import NnsimError
from nnsim.families.associative.family import AUTO_ASSOCIATIVE, HOPFIELD
from nnsim.network import edits
from nnsim.network.network import Network
from nnsim.optimisers.rule import Procedure, Rule, Steps, learning_rate
from nnsim.patterns.patterns import Patterns

_SIGNS = "Act_BAM", "Act_Signum", "Act_Signum0"


class HebbStorage(Procedure):
    """Each weight becomes the sum, over the patterns as ±1, of the product of its two ends (Hopfield, 1982)."""

    title = "Hopfield: Hebb storage"
    family = HOPFIELD

    def matrix(self, signs: Array) -> Array:
        return np.asarray(signs.T @ signs)

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        if patterns.levels is None or patterns.levels not in ((0, 1), (-1, 1)):
            raise NnsimError("A Hopfield network stores patterns of two values. Use 0 and 1, or −1 and 1.")
        yield
        links, everyone = network.links, network.output_units
        stored = self.matrix(np.where(np.asarray(patterns.remapped_targets)[order] == patterns.levels[1], 1.0, -1.0))
        weights = np.where(network.free_links, stored[links.target, links.source], links.weight)
        network = edits.set_links(network, np.arange(len(links)), weight=weights)
        if patterns.levels[0] >= 0:  # Σ w·(2o − 1) ≥ 0 for outputs of 0 and 1
            thresholds = np.bincount(links.target, weights, network.n_units) / 2
            return edits.set_units(network, everyone, activation="Act_Perceptron", bias=thresholds)
        current = network.units.activation[0]
        return edits.set_units(network, everyone, activation=current if current in _SIGNS else _SIGNS[0], bias=0)

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        return edits.initialise(edits.set_units(network, network.output_units, bias=0), seed, spread=0)


class PseudoInverse(HebbStorage):
    """W = X⁺X projects onto the patterns, so that similar ones, and more, can be stored (Personnaz et al., 1985)."""

    title = "Hopfield: pseudo-inverse"

    def matrix(self, signs: Array) -> Array:
        return np.asarray(np.linalg.pinv(signs) @ signs)


def _steps(default: int, slot: int) -> int:
    return parameter(default, "Steps", "Sweeps over the layer for each pattern.", 1, 10_000, slot=slot)


class _AutoAssociative(Rule):
    family = AUTO_ASSOCIATIVE

    eta: float = learning_rate(0.01)

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        """The links from the inputs stay, and so do the biases, which may be gains."""
        is_outer = np.isin(network.links.source, network.input_units)
        weights = np.where(is_outer, network.weights, edits.initialise(network, seed, spread=0.01).weights)
        return replace(network, links=network.links.assign(weight=weights)).afresh()


class Hebbian(_AutoAssociative):
    """For each pattern, Δw = η times the product of the inputs at its two ends, up to a limit (Hebb, 1949)."""

    title = "Auto-associative: Hebb"
    snns_name = "Hebbian"

    largest: float = parameter(1.0, "Largest weight", "No weight grows past this.", 0, 1e6, symbol="Wmax", slot=1)
    steps: int = _steps(1, 2)


class RM_delta(_AutoAssociative):
    """Once the layer has settled, w += η·(external − internal input)·a (McClelland and Rumelhart, 1985)."""

    title = "Auto-associative: delta"
    snns_name = "RM_delta"

    steps: int = _steps(50, 1)

    def numbers(self, n_patterns: int) -> dict[str, float]:
        return super().numbers(n_patterns) | {"by_delta": 1}
