"""Where units are drawn never changes what a network answers."""

import numpy as np
import pytest

import nnsim
from nnsim.network import layout, placing
from nnsim.network.consistency import check_consistent
from tests.support import random_patterns, shared


@pytest.mark.parametrize("seed", range(12))
def test_moving_hidden_units_about(seed):
    rng, start = np.random.default_rng(seed), nnsim.build("3-4-3x5-2-2", seed)
    network, inputs = start, random_patterns(start, 5).inputs
    for _ in range(6):
        rows, shift = np.unique(rng.choice(network.hidden_units, rng.integers(1, 5))), rng.uniform(-300, 300, 2)
        expected = layout.centres(network)
        expected[rows] += shift
        network = placing.move_units(network, rows, *shift)
        assert layout.centres(network) == pytest.approx(expected, abs=0.01)
        network = placing.move_into(network, rows, int(network.units.layer[rng.choice(network.hidden_units)]), shift[1])
        check_consistent(network)
        assert len(np.unique(np.c_[network.units.layer, network.units.cell], axis=0)) == network.n_units
    np.testing.assert_allclose(nnsim.predict(network, inputs), nnsim.predict(start, inputs), atol=1e-6)


def test_a_cascade_is_a_staircase_also_from_a_file(tmp_path):
    spirals = nnsim.load_patterns(shared("snns/examples/spirals.pat"))
    grown = nnsim.train(nnsim.build("2-2", 0), spirals, nnsim.rules.CascadeCorrelation(), epochs=4).network
    nnsim.save_network(grown, tmp_path / "a.net")
    for network in (grown, nnsim.load_network(tmp_path / "a.net")):
        steps = np.diff(layout.centres(network)[network.hidden_units], axis=0)
        assert len(steps) >= 2 and len(network.layers) == 3 and np.all(steps * (1, -1) > 50)


def test_contexts_hang_below_the_way_from_input_to_output():
    network = nnsim.load_network(shared("snns/examples/letseq_h_elm.net"))
    assert [layer.name for layer in network.layers if layer.y] == ["Context 1", "Context 2"]


def test_a_small_input_picture_is_as_tall_as_ten_outputs():
    heights = [layout.size(layer)[1] for layer in nnsim.build("3x7-10").layers]
    assert heights[0] > 0.85 * heights[1]


@pytest.mark.parametrize("name", ["font", "letters3D", "nettalk", "xor", "art1_letters"])
def test_snns_positions_keep_units_apart(name):
    network = placing.as_in_snns(nnsim.load_network(shared(f"snns/examples/{name}.net")))
    check_consistent(network)
    assert len(np.unique(layout.centres(network).round(), axis=0)) == network.n_units
