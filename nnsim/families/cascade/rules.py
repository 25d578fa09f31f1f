"""Cascade-Correlation (Fahlman and Lebiere, 1990), with Rprop for its two inner searches."""

from collections.abc import Generator

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import parameter
from nnsim.network import combiners, edits, prototypes
from nnsim.network.activations import SOFTMAX, parse_activation
from nnsim.network.network import Links, Network, Role
from nnsim.optimisers.rule import Growing, Steps, visits_per_slice
from nnsim.patterns.patterns import Patterns

_HIDDEN = "Act_TanH"
_CHECK_EVERY = 25  # iterations
_LEAST_GAIN = 0.01  # between checks


class CascadeCorrelation(Growing):
    """Each epoch adds the hidden unit that covaries most with the remaining error (Fahlman and Lebiere, 1990)."""

    title = "Cascade-Correlation"
    snns_name = "CC"

    most_units: int = parameter(50, "Most hidden units", "It ends here, or once every pattern is right.", 0, 1000)
    candidates: int = parameter(16, "Candidates", "Units that compete for each place.", 1, 1000)
    iterations: int = parameter(300, "Iterations", "At most, for the candidates and for the outputs.", 1, 10**6)

    def unmet_need(self, network: Network) -> str:
        units, outputs = network.units, network.output_units
        if lacking := super().unmet_need(network):
            return lacking
        function = parse_activation(units.activation[outputs[0]])[0]
        is_plain = function.combiner is combiners.SUM and function.bias_sign == 1 and function is not SOFTMAX
        if not is_plain or len(set(units.activation[outputs].tolist())) > 1 or network.links.site.any():
            return "needs outputs of one activation with a bias, such as the logistic"
        is_fixed = units.frozen[outputs].any() or network.links.frozen.any()
        feeds = np.isin(network.links.source, outputs).any() or np.any(units.output[outputs] != "Out_Identity")
        return "needs plain outputs that feed nothing, and no frozen links" if is_fixed or feeds else ""

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        from nnsim.engine.evaluator import Evaluator

        sources, outputs = np.flatnonzero(network.units.role != Role.OUTPUT), network.output_units
        seen = Evaluator()(network, patterns, np.append(sources, outputs))
        targets = np.asarray(patterns.remapped_targets)[order]
        inputs, answers = np.hsplit(seen.outputs[order], [len(sources)])
        inputs = np.c_[inputs, np.ones(len(order), np.float32)]
        is_done = self.is_finished(network, network, seen.accuracy)
        if network.progress.updates and not is_done:
            count = network.n_units
            network, added = yield from self.grown(network, sources, inputs, targets - answers, rng)
            sources = np.append(sources, np.arange(count, network.n_units))
            inputs = np.hstack([inputs[:, :-1], added, inputs[:, -1:]], dtype=np.float32)
        old, weights = edits.links_between(network, sources, outputs), np.zeros((len(outputs), inputs.shape[1]))
        links, weights[:, -1] = network.links.take(old), network.biases[outputs]
        weights[outputs.searchsorted(links.target), sources.searchsorted(links.source)] = links.weight
        weights, _ = yield from self._fitted(weights, inputs, targets, network.units.activation[outputs[0]], False)
        new = Links.new(
            np.tile(sources, len(outputs)), np.repeat(outputs, len(sources)), weight=weights[:, :-1].ravel()
        )
        network = edits.set_units(edits.add_links(edits.remove_links(network, old), new), outputs, bias=weights[:, -1])
        return prototypes.laid_out(network)

    def grown(
        self, network: Network, sources: Array, inputs: Array, residuals: Array, rng: np.random.Generator
    ) -> Generator[None, None, tuple[Network, Array]]:
        """The `network` with more hidden units, and their outputs. `inputs` are those of the `sources`, and a 1."""
        start = rng.uniform(-1, 1, (self.candidates, inputs.shape[1]))
        pool, scores = yield from self._fitted(start, inputs, residuals - residuals.mean(axis=0), _HIDDEN, True)
        best = pool[scores.argmax()]
        network = prototypes.grown(network, sources, best[None, :-1], _HIDDEN)
        return edits.set_units(network, [network.n_units - 1], bias=best[-1]), np.tanh(inputs @ best)[:, None]

    def is_finished(self, before: Network, network: Network, accuracy: float) -> bool:
        return accuracy == 1 or len(network.hidden_units) >= self.most_units

    def _fitted(
        self, weights: Array, inputs: Array, wanted: Array, activation: str, is_pool: bool
    ) -> Generator[None, None, tuple[Array, Array]]:
        """The units' weights and scores, once the best candidate, or all outputs together, stop gaining."""
        from nnsim.engine import tiles
        from nnsim.engine.jit.machine import LANES
        from nnsim.engine.kernels.activation import selector_of
        from nnsim.families.cascade.kernel import cascade_kernel

        (function, k), width, found = parse_activation(activation), inputs.shape[1], []
        stride = min(_CHECK_EVERY, visits_per_slice(inputs.size * LANES))
        for first in range(0, len(weights), LANES):
            own, columns = weights[first : first + LANES], wanted if is_pool else wanted[:, first : first + LANES]
            state = np.pad(tiles.tiled(own)[: width * LANES], (0, 3 * width * LANES))
            (signs, sums), scores = (
                np.zeros((2, columns.shape[1] * LANES * is_pool), np.float32),
                np.zeros(LANES, np.float32),
            )
            arrays, last = (inputs.ravel(), columns.ravel(), state, signs, sums, scores), -np.inf
            for done in range(0, self.iterations, stride):
                count = min(stride, self.iterations - done)
                cascade_kernel()(*arrays, (*inputs.shape, columns.shape[1]), selector_of(function), k, count)
                if stride < _CHECK_EVERY:
                    yield
                if (done + stride) % _CHECK_EVERY < stride:
                    score = float(scores[: len(own)].max() if is_pool else scores[: len(own)].sum())
                    if score - last <= _LEAST_GAIN * abs(score):
                        break
                    last = score
            yield
            found.append((tiles.untiled(state[: width * LANES], len(own), width), scores[: len(own)]))
        return np.vstack([each for each, _ in found]), np.concatenate([each for _, each in found])
