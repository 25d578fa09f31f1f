"""Pruning against SNNS's figures and the mathematics; rewiring."""

import json
from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim.experiments import saliency
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.network import graph
from nnsim.optimisers.idle_units import without_idle_units
from nnsim.training.settings import Settings
from tests import oracle
from tests.support import DATA, random_patterns, snns_file, xor

# SNNS's brain damage has a wrong sign, and sums that it forgets to clear.
METHODS = {
    "MagPruning": "magnitude",
    "OptimalBrainSurgeon": "brain surgeon",
    "Skeletonization": "skeletonisation",
    "Noncontributing_Units": "non-contributing",
}
CASES = [
    case
    for case in json.loads((DATA / "snns/reference/pruning.json").read_text())["cases"]
    if case["prune"]["function"] in METHODS
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_snns_removes_the_same(case):
    network, patterns, memory = (
        nnsim.load_network(snns_file(case["net"])),
        nnsim.load_patterns(snns_file(case["patterns"])),
        {},
    )
    for expected in case["prune"]["results"]:
        smaller = without_idle_units(saliency.METHODS[METHODS[case["prune"]["function"]]](network, patterns, 1, memory))
        gone = np.setdiff1d(network.link_ids, smaller.link_ids).tolist()
        assert sorted([key >> 32, key & 0xFFFFFFFF] for key in gone) == sorted(expected["removed_links"])
        network = smaller
        assert nnsim.evaluate(network, patterns).sse == pytest.approx(expected["sse"], rel=1e-3)


def test_brain_damage_is_the_curvature_of_the_error_at_a_minimum():
    network = nnsim.initialise(nnsim.build("3-4-2"), 0, spread=2)
    inputs = random_patterns(network, 20).inputs
    patterns, numbers = nnsim.Patterns(inputs, oracle.outputs(network, inputs)), oracle.parameters_of(network)
    grown = [
        2 * oracle.loss(network, patterns, numbers * (1 - 1e-3 * step)) / 1e-6
        for step in np.eye(len(numbers))[: network.n_links]
    ]
    np.testing.assert_allclose(saliency.damage_of(network, patterns), grown, rtol=1e-2)


@pytest.mark.parametrize("method", saliency.METHODS)
def test_pruning_stays_within_the_accepted_error(method):
    rule = nnsim.rules.BackpropMomentum(0.3, 0.9)
    project = nnsim.Project(nnsim.train(nnsim.build("2-8-1", 0), xor(), rule, epochs=2000).network, rule=rule).with_set(
        xor()
    )
    stages = list(Pruning(method, accepted=0.05, retraining=500).stages(project))
    assert stages[-1].n_links <= 15 and max(nnsim.evaluate(each, xor()).sse for each in stages) <= 0.05


def test_rewiring_trades_an_idle_link_for_one_that_is_needed():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 3))
    network = nnsim.edits.remove_links(nnsim.build("3-1", 0, activation="Act_IdentityPlusBias"), [2])
    project = nnsim.Project(network, rule=nnsim.rules.Std_Backpropagation(0.001), settings=Settings(300))
    project = project.with_set(nnsim.Patterns(inputs, inputs[:, 1] - inputs[:, 2]))
    *_, last = Rewiring(near=0.3).stages(project)
    assert dict(zip(last.links.source.tolist(), last.weights.round(2).tolist(), strict=True)) == {1: 1, 2: -1}
    deep = replace(project, network=nnsim.build("3-6-6-1", 0))
    assert all(len(graph.feedback_links(each)) == 0 and each.n_links <= 60 for each in Rewiring(near=0.5).stages(deep))
