"""Links that share a weight."""

import numpy as np
import pytest

import nnsim
from nnsim import rules
from tests import oracle
from tests.support import random_patterns

GROUPS = [[0, 4, 8], [1, 5], [13, 2]]


def shared_network():
    return nnsim.share_weights(nnsim.build("3-4-2", 0), GROUPS)


def is_tied(network):
    return all(len(set(network.weights[rows])) == len(set(network.links.memory[rows, 0])) == 1 for rows in GROUPS)


@pytest.mark.parametrize("count", [1, 7])
def test_the_gradient_of_a_shared_weight_is_the_sum_of_its_links(count):
    network = shared_network()
    patterns = random_patterns(network, count)
    expected = oracle.downhill(network, patterns)
    for rows in GROUPS:
        expected[rows] = expected[rows].sum()
    trained = nnsim.train(network, patterns, rules.Std_Backpropagation(count, batch=count), epochs=1).network
    np.testing.assert_allclose(oracle.parameters_of(trained) - oracle.parameters_of(network), expected, atol=1e-5)


@pytest.mark.parametrize("kind", [kind for kind in rules.RULES.values() if kind.has_step() and kind.is_general()])
def test_every_optimiser_keeps_one_weight_and_one_state(kind):
    network = shared_network()
    trained = nnsim.train(network, random_patterns(network, 9), kind(), epochs=8, jog=0.01).network
    assert is_tied(trained) and trained.weights[0] != network.weights[0]


def test_edits_and_files_keep_the_sharing(tmp_path):
    network = shared_network()
    assert network.weights[2] == nnsim.build("3-4-2", 0).weights[13] and is_tied(nnsim.initialise(network, 5))
    assert nnsim.edits.set_links(network, [4], weight=3).weights[GROUPS[0]].tolist() == [3, 3, 3]
    doubled = nnsim.layers.paste(network, network)
    assert len(set(doubled.links.share) - {0}) == 6
    nnsim.save_network(network, tmp_path / "a.nnsim")
    assert nnsim.load_network(tmp_path / "a.nnsim") == network
    with pytest.warns(nnsim.NnsimWarning, match="cannot say that links share a weight"):
        nnsim.save_network(network, tmp_path / "a.net")
    with pytest.raises(nnsim.NnsimError, match="SCG needs links that share no weights"):
        nnsim.train(network, random_patterns(network, 3), rules.SCG())
