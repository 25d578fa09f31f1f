"""Outputs and gradients on random graphs, against an independent float64 network."""

import numpy as np
import pytest

import nnsim
from nnsim.rules import BackpropBatch, Std_Backpropagation
from tests import oracle
from tests.support import random_graph, random_patterns

# Random targets may lie beyond an activation's range, which does no harm here.
pytestmark = pytest.mark.filterwarnings("ignore:The targets run from")


def assert_gradient(network, patterns, rule, seed):
    """One update with η = 1 moves each weight by the mean downhill slope."""
    before = oracle.parameters_of(network)
    moved = oracle.parameters_of(nnsim.train(network, patterns, rule, epochs=1).network) - before
    picks = np.random.default_rng(seed).permutation(len(before))[:25]
    expected = oracle.downhill(network, patterns, picks=picks) / len(patterns)
    np.testing.assert_allclose(moved[picks], expected, rtol=2e-4, atol=2e-6 * max(1, np.abs(moved).max()))


@pytest.mark.parametrize("seed", range(30))
def test_outputs(seed):
    network = random_graph(seed, tuple(oracle.FUNCTIONS)[: 1 + seed % 12], most_units=150)
    inputs = random_patterns(network, 1 + seed * 7).inputs
    np.testing.assert_allclose(nnsim.predict(network, inputs), oracle.outputs(network, inputs), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("rule", [Std_Backpropagation(1), BackpropBatch(1)], ids=["single", "block"])
def test_gradients(rule, seed):
    network = random_graph(seed, tuple(oracle.FUNCTIONS)[: 1 + seed % 12], most_units=120)
    assert_gradient(network, random_patterns(network, 1 if rule.period == 1 else 3 + 9 * seed), rule, seed)


@pytest.mark.parametrize("sizes", ["3-1", "17-33-18", "70-65-81-5", "130-100-70"])
@pytest.mark.parametrize("rule", [Std_Backpropagation(1), BackpropBatch(1)], ids=["single", "block"])
def test_gradients_of_full_layers(rule, sizes):
    network = nnsim.build(sizes, seed=1, shortcuts=True)
    assert_gradient(network, random_patterns(network, 1 if rule.period == 1 else 211), rule, 0)


@pytest.mark.parametrize("wiring", [nnsim.wiring.Rows(), nnsim.wiring.Columns(), nnsim.wiring.Random(4)], ids=repr)
@pytest.mark.parametrize("rule", [Std_Backpropagation(1), BackpropBatch(1)], ids=["single", "block"])
def test_gradients_through_sparse_links(rule, wiring):
    network = nnsim.build("3-21x21-21-2", seed=1)
    network = nnsim.edits.remove_links(network, nnsim.edits.links_between(network, "Hidden 1", "Hidden 2"))
    network = nnsim.connect(network, "Hidden 1", "Hidden 2", wiring, seed=0)
    assert_gradient(network, random_patterns(network, 1 if rule.period == 1 else 53), rule, 0)


@pytest.mark.parametrize("count", [1, 20])
def test_softmax_descends_the_cross_entropy(count):
    network = nnsim.build("5-7-19", seed=2, output_activation=oracle.SOFTMAX)
    rng = np.random.default_rng(0)
    patterns = nnsim.Patterns(rng.normal(size=(count, 5)), np.eye(19)[rng.integers(19, size=count)])
    assert_gradient(network, patterns, Std_Backpropagation(1) if count == 1 else BackpropBatch(1), 0)
    run = nnsim.train(network, patterns, BackpropBatch(), epochs=1)
    assert run.cross_entropy[0] == pytest.approx(oracle.loss(network, patterns, None), rel=1e-5)


def test_softmax_survives_huge_sums():
    network = nnsim.edits.set_links(nnsim.build("1-3", output_activation=oracle.SOFTMAX), [0, 1, 2], weight=[1, 2, -1])
    assert nnsim.predict(network, [[1e6], [-1e6]]).round(6).tolist() == [[0, 1, 0], [0, 0, 1]]


def test_frozen_units_and_links_pass_the_error_on_but_stay():
    free = nnsim.build("3-4-4-2", seed=0)
    frozen = nnsim.edits.set_links(nnsim.edits.set_units(free, "Hidden 2", frozen=True), [0], frozen=True)
    patterns = random_patterns(free, 9)
    stays = np.isin(free.links.target, free.members("Hidden 2")) | frozen.links.frozen
    thawed, kept = (nnsim.train(each, patterns, BackpropBatch(), epochs=1).network for each in (free, frozen))
    np.testing.assert_array_equal(kept.weights, np.where(stays, free.weights, thawed.weights))


@pytest.mark.parametrize("rule", [Std_Backpropagation(1), BackpropBatch(1)], ids=["single", "block"])
def test_gradients_where_zero_inputs_are_skipped(rule):
    network = nnsim.build("70-37-3", seed=1, shortcuts=True)
    patterns = random_patterns(network, 1 if rule.period == 1 else 130)
    inputs = patterns.inputs * (np.random.default_rng(1).random(patterns.inputs.shape) < 0.08)
    assert inputs.any()
    for seed in range(3):
        assert_gradient(network, patterns.changed(inputs=inputs), rule, seed)
