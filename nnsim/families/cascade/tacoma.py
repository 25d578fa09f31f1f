"""TACOMA (Lange, Voigt and Wolf, 1994): Cascade-Correlation by layers, with a region of the inputs for each unit."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import parameter
from nnsim.families.cascade.family import WINDOWED
from nnsim.families.cascade.rules import CascadeCorrelation
from nnsim.formula.graph import evaluate
from nnsim.network import edits, prototypes
from nnsim.network.network import Network
from nnsim.optimisers.gradient import GRADIENT, WEIGHT, state_variable
from nnsim.optimisers.rprop import Rprop

_HIDDEN = "Act_TACOMA"
_MAP_PASSES = 20
_EVENNESS = 0.7  # the more, the less it matters that the units of a layer differ


def _regions(points: Array, errors: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Spread so many centres over the `points`, drawn to their `errors`. Gives them, their spreads and their errors."""
    from scipy.spatial.distance import cdist

    centres = points.mean(axis=0) + rng.uniform(-0.1, 0.1, (count, points.shape[1])) * np.ptp(points, axis=0)
    for _ in range(_MAP_PASSES):
        nearest = cdist(points, centres, "sqeuclidean").argmin(axis=1)
        shares = (nearest == np.arange(count)[:, None]) * errors
        totals = shares.sum(axis=1, keepdims=True)
        shares /= np.maximum(totals, 1e-30)
        centres = np.where(totals > 0, shares @ points, centres)
    return centres, shares @ np.abs(points - centres[nearest]), totals[:, 0]


class TACOMA(CascadeCorrelation):
    """Each epoch adds a layer of units, each confined to a region with much error (Lange, Voigt and Wolf, 1994)."""

    title = "TACOMA"
    snns_name = "TACOMA"
    family = WINDOWED

    most_units: int = parameter(200, "Most hidden units", "It ends here, or once every pattern is right.", 0, 1000)
    candidates: int = parameter(8, "Candidates", "The most units in a layer.", 1, 1000)
    threshold: float = parameter(
        0.4, "Least error", "A region gets a unit if it has this share of the worst region's error.", 0, 0.99
    )
    beta: float = parameter(0.6, "Overlap", "The higher, the wider the units' windows.", 0.01, 0.99, symbol="β")

    def grown(
        self, network: Network, sources: Array, inputs: Array, residuals: Array, rng: np.random.Generator
    ) -> Generator[None, None, tuple[Network, Array]]:
        is_input = np.isin(sources, network.input_units)
        points = inputs[:, :-1][:, is_input].astype(np.float64)
        centres, spreads, errors = _regions(points, np.abs(residuals).sum(axis=1), self.candidates, rng)
        chosen = np.argsort(-errors)[: self.most_units - len(network.hidden_units)]
        chosen = chosen[errors[chosen] >= self.threshold * errors.max()]
        # A region of a single point would have no width.
        least = 0.05 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
        centres, radii = centres[chosen], np.maximum(spreads[chosen] / np.sqrt(-2 * np.log(self.beta)), least)
        windows = np.stack(
            [np.exp(-(((points - c) / r) ** 2).sum(axis=1)) for c, r in zip(centres, radii, strict=True)]
        )
        weights, outputs = yield from self._layer(inputs, windows.T, residuals - residuals.mean(axis=0), rng)

        new = network.n_units + np.arange(len(chosen))
        network = prototypes.grown(network, sources, weights[:-1].T, _HIDDEN)
        network = edits.set_units(network, new, bias=weights[-1])
        rows = edits.links_between(network, network.input_units, new)
        window = np.stack([centres.ravel(), radii.ravel()], axis=1)
        return replace(network, links=network.links.assign(rows, window=window)), outputs

    def _layer(
        self, inputs: Array, windows: Array, residuals: Array, rng: np.random.Generator
    ) -> Generator[None, None, tuple[Array, Array]]:
        """Weights for which the units covary with the `residuals`, and little with each other; and their outputs."""
        rule, weights = Rprop(delta_max=5), rng.uniform(-0.1, 0.1, (inputs.shape[1], windows.shape[1]))
        formulas, state = [rule.traced.new_weight, *rule.traced.new_state], [0 * weights, 0 * weights]
        for iteration in range(self.iterations + 1):
            logistic = 0.5 + 0.5 * np.tanh(inputs @ weights / 2)
            outputs = (logistic - 0.5) * windows
            if iteration == self.iterations:
                break
            slope = _slope_of_score(outputs, residuals) * windows * logistic * (1 - logistic)
            given = {WEIGHT: weights, GRADIENT: inputs.T @ slope}
            given |= {state_variable(name): each for name, each in zip(rule.state, state, strict=True)}
            weights, *state = evaluate(formulas, rule.values() | given)
            if iteration % 50 == 0 or inputs.size > 100_000:
                yield
        return weights, outputs


def _slope_of_score(outputs: Array, residuals: Array) -> Array:
    """The slope of ln(Σ abs(covariance with the residuals) / (evenness + Σ abs(correlation of two units)))."""
    centred = outputs - outputs.mean(axis=0)
    lengths = np.sqrt((centred**2).sum(axis=0)) + 1e-12
    scaled, covariances = centred / lengths, centred.T @ residuals
    correlations = scaled.T @ scaled
    np.fill_diagonal(correlations, 0)
    sizes = np.abs(correlations).sum(axis=0)
    gain = residuals @ np.sign(covariances).T / (np.abs(covariances).sum() + 1e-30)
    loss = (scaled @ np.sign(correlations) - scaled * sizes) / lengths / (_EVENNESS + sizes.sum() / 2)
    return np.asarray(gain - loss)
