"""Storing pairs in a bidirectional associative memory."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.families.bidirectional.family import BAM
from nnsim.network import edits
from nnsim.network.network import Network, Role
from nnsim.optimisers.rule import Procedure, Steps
from nnsim.patterns.patterns import Patterns


def _with_matrix(network: Network, matrix: Array) -> Network:
    """The `matrix` has a row per hidden unit and a column per output, and serves both ways."""
    links, role = network.links, network.units.role
    place = np.zeros(network.n_units, int)
    place[network.hidden_units], place[network.output_units] = np.arange(len(matrix)), np.arange(matrix.shape[1])
    is_free = network.free_links
    for left, right in ((links.source, links.target), (links.target, links.source)):
        rows = np.flatnonzero(is_free & (role[left] == Role.HIDDEN) & (role[right] == Role.OUTPUT))
        network = edits.set_links(network, rows, weight=matrix[place[left[rows]], place[right[rows]]])
    return network


class BAMStorage(Procedure):
    """Each weight becomes the sum, over the pairs, of the product of an input and a target (Kosko, 1988)."""

    title = "BAM storage"
    family = BAM

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        inputs, targets = patterns.inputs[order], np.asarray(patterns.remapped_targets)[order]
        if not (np.isin(inputs, (-1, 0, 1)).all() and np.isin(targets, (-1, 1)).all()):
            raise NnsimError("A BAM stores patterns of −1 and 1, with 0 for an unknown input. Recode them under Data.")
        yield
        return _with_matrix(network, inputs.T @ targets)

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        return _with_matrix(network, np.zeros((network.n_inputs, network.n_outputs))).afresh()
