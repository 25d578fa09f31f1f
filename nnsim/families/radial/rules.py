"""Rules for a hidden layer of radial units, whose incoming weights are their centres."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import parameter
from nnsim.errors import NnsimError
from nnsim.network import edits, prototypes
from nnsim.network.activations import ACTIVATIONS, Unit, parse_activation
from nnsim.network.family import FEED_FORWARD, prototype_layer, radial_unmet_need
from nnsim.network.network import Links, Network, Role
from nnsim.optimisers.gradient import GradientRule, batch_size
from nnsim.optimisers.rule import RATE_SLIDER, Growing, Procedure, Steps, momentum, tolerance, visits_per_slice
from nnsim.patterns.patterns import Patterns

_GAUSSIAN = "Act_RBF_Gaussian"
_CENTRE, _WIDTH, _OUTPUT_LINK, _OUTPUT_BIAS = range(4)


def _squared_distances(inputs: Array, centres: Array) -> Array:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(inputs, centres, "sqeuclidean"))


def _with_centres(network: Network, centres: Array, bias: float) -> Network:
    """A `bias` of 0 makes the units about twice as wide as the gaps between neighbours."""
    gaps = _squared_distances(centres[:500], centres[:2000])
    gap = float(np.median(np.where(gaps > 0, gaps, np.inf).min(axis=1)))
    square, free = 4 * gap if gap < np.inf else 1.0, network.hidden_units[~network.units.frozen[network.hidden_units]]
    usual = {_GAUSSIAN: 1 / square, "Act_RBF_MultiQuadratic": square}.get(
        network.units.activation[network.hidden_units[0]], square**-0.5
    )
    return edits.set_units(prototypes.with_points(network, centres), free, bias=bias or usual)


class RadialBasisLearning(GradientRule):
    """After each epoch, Δw = ηg + μd, with rates of their own for centres, widths and output weights (SNNS)."""

    title = "Radial basis: gradient"
    snns_name = "RadialBasisLearning"
    driver = "radial.driver"
    takes_any_links = False
    state = "last_change", "kind"  # of number: a centre, a width or an output's
    averages = False

    eta_centres: float = parameter(0.001, "Centre rate", "The learning rate of the centres.", 0, 1000, slot=0)
    eta_widths: float = parameter(0.0, "Width rate", "That of the hidden biases.", 0, 1000, slot=1)
    eta: float = parameter(
        0.002, "Learning rate", "That of the outputs.", 0, 1000, symbol="η", slot=2, slider=RATE_SLIDER
    )
    dmax: float = tolerance(slot=3)
    mu: float = momentum(0.8, 4, "For the centres and the links to the outputs.")
    batch: int = batch_size(0)

    def step(self, w: Any, g: Any, state: Any) -> Any:
        kind = state.kind
        rate = np.where(kind == _CENTRE, self.eta_centres, np.where(kind == _WIDTH, self.eta_widths, self.eta))
        repeated = np.where((kind == _OUTPUT_LINK) | (kind == _CENTRE), self.mu * state.last_change, 0)
        state.last_change = rate * g + repeated
        return state.last_change

    def numbers(self, n_patterns: int) -> dict[str, float]:
        return super().numbers(n_patterns) | {"centre_factor": 1}

    def unmet_need(self, network: Network) -> str:
        return radial_unmet_need(network) or self.loss_unmet_need(network)

    def resume(self, network: Network) -> Network:
        is_output = network.units.role == Role.OUTPUT
        kinds = (
            np.where(is_output, _OUTPUT_BIAS, _WIDTH),
            np.where(is_output[network.links.target], _OUTPUT_LINK, _CENTRE),
        )
        units, links = (
            np.c_[memory[:, 0], each].astype(np.float32)
            for memory, each in zip((network.units.memory, network.links.memory), kinds, strict=True)
        )
        return replace(network, units=replace(network.units, memory=units), links=replace(network.links, memory=links))

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        """The centres are patterns picked at random."""
        network, count, rng = edits.initialise(network, seed), len(network.hidden_units), np.random.default_rng(seed)
        if patterns and patterns.n_inputs == network.n_inputs:
            return _with_centres(network, patterns.inputs[rng.choice(len(patterns), count, len(patterns) < count)], 0)
        return _with_centres(network, prototypes.points_of(network), 0)


class RBF_Weights(Procedure):
    """The centres become evenly picked patterns, and the output weights a least-squares fit to the targets (SNNS)."""

    title = "Radial basis: least squares"
    initialise = RadialBasisLearning.initialise

    low: float = parameter(
        0.0, "Sum for 0", "What a target of 0 is fitted as; −4 for logistic outputs.", -1e6, 1e6, slot=0
    )
    high: float = parameter(1.0, "Sum for 1", "Likewise; 4 for logistic outputs.", -1e6, 1e6, slot=1)
    smoothness: float = parameter(1e-4, "Smoothness", "Keeps the output weights small.", 0, 1e6, symbol="λ", slot=2)
    bias: float = parameter(
        0.0, "Bias", "Sets the width; 0 goes by the gaps between centres.", 0, 1e12, symbol="b", slot=3
    )

    def unmet_need(self, network: Network) -> str:
        return radial_unmet_need(network)

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        hidden, count = network.hidden_units, len(network.hidden_units)
        picks = np.arange(count)[::-1] * (len(order) - 1) // max(count - 1, 1)  # SNNS fills the last unit first
        network = _with_centres(network, patterns.inputs[order[picks]], self.bias)
        centres, function = prototypes.points_of(network), ACTIVATIONS[network.units.activation[hidden[0]]]
        sources, step = np.concatenate([network.input_units, hidden]), visits_per_slice(20 * centres.size + count**2)
        products, sums = np.zeros((len(sources) + 1,) * 2), np.zeros((len(sources) + 1, network.n_outputs))
        for part in (order[start : start + step] for start in range(0, len(order), step)):
            values = function.value(Unit(_squared_distances(patterns.inputs[part], centres), network.biases[hidden]))
            values = np.c_[patterns.inputs[part], values, np.ones(len(part))]
            products += values.T @ values
            sums += values.T @ (self.low + (self.high - self.low) * np.asarray(patterns.remapped_targets)[part])
            yield
        place_of, weights, biases = np.zeros(network.n_units, int), network.weights.copy(), network.biases.copy()
        place_of[sources] = np.arange(len(sources))
        for column, unit in enumerate(network.output_units):
            rows, sign = (
                np.flatnonzero(network.links.target == unit),
                parse_activation(network.units.activation[unit])[0].bias_sign,
            )
            fixed, free = rows[network.links.frozen[rows]], rows[~network.links.frozen[rows]]
            used = np.append(place_of[network.links.source[free]], np.full(int(sign != 0), len(sources)))
            if len(used) and not network.units.frozen[unit]:
                system = products[np.ix_(used, used)] + self.smoothness * np.diag(used < len(sources))
                given = products[np.ix_(used, place_of[network.links.source[fixed]])] @ weights[fixed]
                fitted = np.linalg.lstsq(system, sums[used, column] - given, rcond=1e-12)[0]
                weights[free], biases[unit] = fitted[: len(free)], sign * fitted[-1]
            yield
        return replace(network, units=network.units.assign(bias=biases), links=network.links.assign(weight=weights))


class RBF_DDA(Growing):
    """A pattern that no Gaussian of its class covers gets one, and the others shrink (Berthold and Diamond, 1995)."""

    title = "Radial basis: growing (DDA)"
    snns_name = "RBF-DDA"
    idle_slots = (2,)

    theta_plus: float = parameter(
        0.4, "Covers from", "A unit this active covers the pattern.", 1e-6, 1, symbol="θ⁺", slot=0
    )
    theta_minus: float = parameter(
        0.2, "Conflicts from", "No other class's unit may be more active.", 1e-6, 0.999, symbol="θ⁻", slot=1
    )

    def unmet_need(self, network: Network) -> str:
        hidden, fed = network.hidden_units, np.bincount(network.links.source, minlength=network.n_units)
        if np.any(network.units.activation[hidden] != _GAUSSIAN) or np.any(fed[hidden] != 1):
            return "needs no hidden units, or Gaussians of one class each"
        if network.links.frozen.any() or network.units.frozen[network.units.role != Role.INPUT].any():
            return "needs no frozen units or links"
        has_shortcuts = len(edits.links_between(network, network.input_units, network.output_units)) > 0
        return (
            FEED_FORWARD.unmet_need(network)
            or prototype_layer(network)
            or ("needs no links from inputs to outputs" if has_shortcuts else "")
        )

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        from nnsim.engine import tiles
        from nnsim.engine.kernels.prototypes import prototype_kernels

        is_on, outputs, hidden = np.asarray(patterns.remapped_targets) > 0, network.output_units, network.hidden_units
        if len(faulty := np.flatnonzero(is_on.sum(axis=1) > 1)):
            raise NnsimError(f"Pattern {faulty[0] + 1} has several targets above 0. RBF-DDA needs one-of-n targets.")
        classes, old = (
            np.where(is_on.any(axis=1), is_on.argmax(axis=1), -1).astype(np.float32),
            edits.links_between(network, hidden, outputs),
        )
        known = outputs.searchsorted(network.links.target[old][np.argsort(network.links.source[old])])
        points, count, start = tiles.tiled(prototypes.points_of(network), len(patterns)), len(hidden), 0
        labels, widths = (tiles.padded(each, len(patterns), -2) for each in (known, network.biases[hidden]))
        (scores, votes), limits = (
            np.zeros((2, len(labels)), np.float32),
            (-np.log(self.theta_plus), -np.log(self.theta_minus)),
        )
        while len(part := order[start : start + visits_per_slice((count + 1000) * network.n_inputs)]):
            count = prototype_kernels()[1](
                patterns.inputs.ravel(), classes, part, points, labels, count, scores, widths, votes, limits
            )
            start += len(part)
            yield
        added = tiles.untiled(points, count, network.n_inputs)[len(hidden) :]
        network = prototypes.grown(edits.remove_links(network, old), network.input_units, added, _GAUSSIAN)
        network = edits.set_units(network, outputs, activation="Act_Identity", output="Out_Identity", bias=0)
        links = Links.new(network.hidden_units, outputs[labels[:count].astype(int)], weight=votes[:count])
        return prototypes.laid_out(
            edits.set_units(edits.add_links(network, links), network.hidden_units, bias=widths[:count])
        )

    def is_finished(self, before: Network, network: Network, accuracy: float) -> bool:
        return np.array_equal(before.biases, network.biases)

    @classmethod
    def from_snns(cls, values: Sequence[float]) -> Self:
        return cls(values[0] or 0.4, values[1] or 0.2)
