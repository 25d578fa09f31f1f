"""Five ways of choosing what to remove from a network. Each removes `count` links, or one unit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network import edits, graph
from nnsim.network.activations import SOFTMAX, Unit, parse_activation
from nnsim.network.network import Links, Network, Role
from nnsim.patterns.patterns import Patterns

Memory = dict[int, float]  # per unit id, from step to step
_MOST_FOR_SURGEON = 5000  # links: it inverts a matrix of their number squared
_DAMPING = 1e-3
_VALUES_AT_ONCE = 4_000_000


class _Pass:
    """Every unit's output and derivative for some patterns. The engine keeps no second derivatives."""

    def __init__(self, network: Network, patterns: Patterns, precision: type = np.float64) -> None:
        from scipy.sparse import csr_array

        from nnsim.engine.evaluator import Evaluator

        patterns = patterns.take(
            np.arange(0, len(patterns), len(patterns) * network.n_units // (5 * _VALUES_AT_ONCE) + 1)
        )
        links, units = network.links, network.units
        self.network, self.targets = network, np.asarray(patterns.remapped_targets)
        self.outputs: Array = Evaluator()(network, patterns, np.arange(network.n_units)).outputs.astype(precision)
        self.weights = csr_array(
            (links.weight.astype(precision), (links.source, links.target)), (len(units), len(units))
        )
        self._is_dense = len(units) ** 2 < min(40 * len(links), 4 * _VALUES_AT_ONCE)  # a full product is then faster
        self.weights = self.weights.toarray() if self._is_dense else self.weights
        self._computed, self.slopes = np.flatnonzero(units.role != Role.INPUT), np.zeros_like(self.outputs)
        for name in set(units.activation[self._computed].tolist()):
            (function, k), rows = parse_activation(name), self._computed[units.activation[self._computed] == name]
            own, sums = self.outputs.take(rows, axis=1), self.outputs @ self.weights[:, rows]
            self.slopes[:, rows] = (
                own * (1 - own)
                if function is SOFTMAX
                else function.value_and_slope(Unit(sums, units.bias[rows], k=k))[1]
            )
        self._depth = int(graph.heights(network)[self._computed].max(initial=0))

    def arriving(self, at_outputs: Array, power: int = 1, rows: slice = slice(None)) -> Array:
        """What comes back to each unit's output, through weights and derivatives raised to this power."""
        computed, result = self._computed, np.zeros_like(self.outputs[rows])
        slopes, back = (
            self.slopes[rows].take(computed, axis=1) ** power,
            (self.weights[computed][:, computed] ** power).T,
        )
        found = start = np.zeros_like(slopes)
        start[:, computed.searchsorted(self.network.output_units)] = at_outputs
        for _ in range(self._depth):
            found = start + (found * slopes) @ back
        result[:, computed] = found
        return result

    def per_link(self, at_source: Array, at_target: Array) -> Array:
        """Summed over the patterns."""
        links, step = self.network.links, _VALUES_AT_ONCE // len(at_source) + 1
        if self._is_dense:
            products = at_source.T @ at_target.take(self._computed, axis=1)
            return np.asarray(products[links.source, self._computed.searchsorted(links.target)])
        parts = (slice(k, k + step) for k in range(0, len(links), step))
        return np.concatenate(
            [(at_source[:, links.source[part]] * at_target[:, links.target[part]]).sum(axis=0) for part in parts]
        )


def _without_least(network: Network, scores: Array, count: int) -> Network:
    free = np.flatnonzero(network.free_links)
    return edits.remove_links(network, free[np.argsort(scores[free], kind="stable")[:count]])


def magnitude(network: Network, patterns: Patterns, count: int, memory: Memory) -> Network:
    return _without_least(network, np.abs(network.weights), count)


def damage_of(network: Network, patterns: Patterns) -> Array:
    """The SSE that losing each link would add (LeCun, Denker and Solla, 1990), by the Gauss-Newton diagonal."""
    seen = _Pass(network, patterns, np.float32)  # which is enough for a ranking, and twice as fast
    curvature = seen.arriving(np.ones(1), power=2) * seen.slopes**2
    return np.asarray(seen.per_link(seen.outputs**2, curvature) * network.weights.astype(np.float64) ** 2)


def brain_damage(network: Network, patterns: Patterns, count: int, memory: Memory) -> Network:
    return _without_least(network, damage_of(network, patterns), count)


def brain_surgeon(network: Network, patterns: Patterns, count: int, memory: Memory) -> Network:
    """The other links make up for each that goes (Hassibi and Stork, 1993)."""
    from scipy.linalg import inv
    from scipy.linalg.blas import dger

    free = np.flatnonzero(network.free_links)
    if len(free) > _MOST_FOR_SURGEON:
        raise NnsimError(f"The brain surgeon handles up to {_MOST_FOR_SURGEON:,} links. Prune by brain damage first.")
    seen, links, hessian = _Pass(network, patterns), network.links.take(free), _DAMPING * np.eye(len(free))
    for output in np.eye(network.n_outputs):
        deltas = seen.arriving(output) * seen.slopes
        used = np.flatnonzero(np.count_nonzero(deltas, axis=0)[links.target])
        for rows in np.array_split(np.arange(len(deltas)), len(deltas) * len(used) // _VALUES_AT_ONCE + 1):
            slopes = seen.outputs[rows][:, links.source[used]] * deltas[rows][:, links.target[used]]
            hessian[np.ix_(used, used)] += slopes.T @ slopes / len(deltas)
    inverse, weights, gone = np.asfortranarray(inv(hessian)), links.weight.astype(np.float64), np.zeros(len(free), bool)
    for _ in range(min(count, len(free))):
        least = int(np.where(gone, np.inf, weights**2 / np.where(gone, 1, inverse.diagonal())).argmin())
        column, gone[least] = inverse[:, least].copy(), True
        weights -= weights[least] * column / column[least]
        inverse = dger(-1 / column[least], column, column, a=inverse, overwrite_a=True)
    return edits.remove_links(edits.set_links(network, free, weight=weights), free[gone])


def _free_units(network: Network) -> Array:
    return np.flatnonzero((network.units.role == Role.HIDDEN) & ~network.units.frozen)


def skeletonisation(network: Network, patterns: Patterns, count: int, memory: Memory) -> Network:
    """The unit whose output matters least to the absolute error (Mozer and Smolensky, 1989)."""
    seen, units = _Pass(network, patterns), _free_units(network)
    relevance = (seen.outputs * seen.arriving(np.sign(seen.targets - seen.outputs[:, network.output_units]))).sum(
        axis=0
    )
    for unit, number in zip(units, network.units.id[units].tolist(), strict=True):
        memory[number] = relevance[unit] = 0.8 * memory.get(number, 0) + 0.2 * relevance[unit]
    return edits.remove_units(network, units[np.argsort(np.abs(relevance[units]))[:1]])


def non_contributing(network: Network, patterns: Patterns, count: int, memory: Memory) -> Network:
    """The unit that is nearest to constant, to another, or to one less another (Sietsma and Dow, 1991)."""
    outputs, height, best = _Pass(network, patterns).outputs, graph.heights(network), None
    means = outputs.mean(axis=0)
    centred = np.ascontiguousarray((outputs - means)[:, hidden := network.hidden_units].T)
    covariance = centred @ centred.T / len(outputs)
    for unit in _free_units(network).tolist():
        own, places = hidden.searchsorted(unit), np.flatnonzero((height[hidden] >= height[unit]) & (hidden != unit))
        others, variances = hidden[places], covariance[own, own] + covariance[places, places]
        # Each way writes the unit as constant + factor × another, with its mean squared error.
        ways = [(float(covariance[own, own]), unit, float(means[unit]), 0, unit)]
        for constant, factor in ((0.0, 1), (1.0, -1)) if len(others) else ():
            distances = (
                variances
                - 2 * factor * covariance[own, places]
                + (means[unit] - factor * means[others] - constant) ** 2
            )
            ways.append((float(distances.min()), unit, constant, factor, int(others[distances.argmin()])))
        best = min([*ways, *([best] if best else [])])
    if best is None:
        return network
    _, unit, constant, factor, other = best
    fed, theirs = (network.links.take(network.links.source == each) for each in (unit, other))
    signs = np.array([parse_activation(name)[0].bias_sign for name in network.units.activation[fed.target]])
    network = edits.set_units(network, fed.target, bias=network.biases[fed.target] + signs * constant * fed.weight)
    if factor:
        is_new = ~np.isin(fed.target, theirs.target)
        network = edits.add_links(network, Links.new(np.full(is_new.sum(), other), fed.target[is_new]))
        rows = np.flatnonzero((network.links.source == other) & np.isin(network.links.target, fed.target))
        network = replace(network, links=network.links.assign(rows, weight=network.weights[rows] + factor * fed.weight))
    return edits.remove_units(network, [unit])


METHODS: dict[str, Callable[[Network, Patterns, int, Memory], Network]] = {
    "magnitude": magnitude,
    "brain damage": brain_damage,
    "brain surgeon": brain_surgeon,
    "skeletonisation": skeletonisation,
    "non-contributing": non_contributing,
}
SNNS_NAMES = dict(
    zip(
        ("MagPruning", "OptimalBrainDamage", "OptimalBrainSurgeon", "Skeletonization", "Noncontributing_Units"),
        METHODS,
        strict=True,
    )
)
UNIT_METHODS = "skeletonisation", "non-contributing"
