"""What every family has in common, and each against its mathematics."""

from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim import rules
from nnsim.engine.activations import RADIAL_SLOPES
from nnsim.insight.recall import energies
from nnsim.model import families, prototypes
from nnsim.training.history import Stop
from nnsim.training.settings import Settings
from nnsim.training.templates import TEMPLATES
from nnsim.training.trainer import Trainer
from tests import oracle
from tests.support import random_patterns, shared, snns_file, with_weights, xor

_SIZES = {"hopfield": "20", "auto": "20", "map": "3-5x4", "lvq": "20-1", "dda": "20-3", "cascade": "20-2"}
_HOME = dict.fromkeys((rules.SCG, rules.RpropMAP), "feed-forward") | {rules.RadialBasisLearning: "rbf"}
OTHERS = pytest.mark.parametrize("kind", [kind for kind in rules.RULES.values() if not kind.is_plain()])


def task_for(kind):
    alike = [key for key, each in TEMPLATES.items() if type(each.rule) is kind]
    key = _HOME.get(kind) or (alike or [key for key, each in TEMPLATES.items() if each.rule.family is kind.family])[0]
    network, rng = nnsim.template(key, _SIZES.get(key, "3-20-2")).network, np.random.default_rng(1)
    inputs, classes = rng.integers(2, size=(60, network.n_inputs)), rng.integers(max(network.n_outputs, 2), size=60)
    inputs[0] = 0  # starts a sequence
    targets = (
        None if key in ("hopfield", "auto", "map") else classes if key == "lvq" else np.eye(network.n_outputs)[classes]
    )
    return network, nnsim.Patterns(inputs + (key == "rbf") * rng.random(inputs.shape), targets)


@OTHERS
def test_pauses_change_nothing(kind):
    network, patterns = task_for(kind)
    trainers = [
        Trainer(network, patterns, kind(), Settings(epochs=4, seed=3), patterns.take(range(9))) for _ in range(2)
    ]
    while trainers[0].stop is Stop.RUNNING:
        trainers[0].advance(7)
        trainers[0].network()
    paused, whole = (trainer.finish() for trainer in trainers)
    assert paused.network == whole.network != network
    np.testing.assert_array_equal(paused.history, whole.history)
    assert np.isfinite([whole.sse, whole.validation_sse]).all()


@OTHERS
def test_training_again_continues_after_saving(kind, tmp_path):
    network, patterns = task_for(kind)
    whole = nnsim.train(network, patterns, kind(), epochs=5)
    first = nnsim.train(network, patterns, kind(), epochs=min(2, whole.epochs))
    nnsim.save_network(first.network, tmp_path / "a.nnsim")
    second = nnsim.train(nnsim.load_network(tmp_path / "a.nnsim"), patterns, kind(), epochs=whole.epochs - first.epochs)
    # An auto-associator's activations carry over from epoch to epoch, but not from run to run.
    np.testing.assert_allclose(
        second.network.weights, whole.network.weights, atol=0.02 * (kind is rules.RM_delta), rtol=0
    )


@OTHERS
def test_a_net_file_keeps_the_family_and_the_answers(kind, tmp_path):
    network, patterns = task_for(kind)
    trained = nnsim.train(network, patterns, kind(), epochs=2).network
    nnsim.save_network(trained, tmp_path / "a.net")
    loaded = nnsim.load_project(tmp_path / "a.net")
    assert loaded.rule.family is kind.family
    assert type(loaded.rule) is kind or not kind.snns_name
    np.testing.assert_allclose(nnsim.predict(loaded.network, patterns), nnsim.predict(trained, patterns), atol=1e-5)


@pytest.mark.parametrize("key", TEMPLATES)
@pytest.mark.filterwarnings("ignore:Training diverged")
def test_every_rule_trains_a_template_or_says_why_not(key):
    project = nnsim.template(key)
    network, rng = project.network, np.random.default_rng(0)
    patterns = nnsim.Patterns(
        rng.integers(2, size=(8, network.n_inputs)),
        np.eye(network.n_outputs or 1)[[0] * 8] * (np.arange(8) % 2)[:, None],
    )
    assert not project.rule.misfit(network)
    for kind in rules.RULES.values():
        if misfit := kind().misfit(network):
            with pytest.raises(nnsim.NnsimError, match=f"{kind.__name__} {misfit}.*{type(project.rule).__name__}"):
                nnsim.train(network, patterns, kind(), epochs=2)
        else:
            assert np.isfinite(nnsim.predict(nnsim.train(network, patterns, kind(), epochs=2).network, patterns)).all()


@pytest.mark.parametrize("key", TEMPLATES)
def test_a_sweep_runs_on_every_family(key):
    rule = rules.SCG() if key == "feed-forward" else TEMPLATES[key].rule
    network, patterns = task_for(type(rule))
    outcome = nnsim.sweep(nnsim.Project(network, rule=rule).with_set(patterns), {"epochs": [1, 2]}, seeds=2)
    assert len(outcome.trials) == 4
    assert nnsim.evaluate(outcome.project_of(outcome.best).network, patterns).sse == outcome.best.sse


@pytest.mark.parametrize(
    ("net", "pat"),
    [("xor_rec", "xor_rec2"), ("som_cube", "som_cube_norm"), ("dlvq_ziff", "dlvq_ziff_100"),
     ("dlvq_ziff_trained", "dlvq_ziff_100"), ("eight_elman", "eight_160"), ("eight_jordan", "eight_016"),
     ("laser", "laser_999"), ("letseq_elman", "letseq_test"),
     ("letseq_h_elm", "letseq_test"), ("rpropMAP", "trainMAP"), ("spirals_dda", "spirals")],
)  # fmt: skip
def test_snns_examples_train_by_their_own_rule(net, pat):
    project, patterns = (
        nnsim.load_project(shared(f"snns/examples/{net}.net")),
        nnsim.load_patterns(snns_file(f"examples/{pat}.pat")),
    )
    assert project.rule.snns_name == project.network.snns.learning_function
    assert np.isfinite(nnsim.train(project.network, patterns, epochs=3).sse).all()


@pytest.mark.parametrize("kind", [rules.JE_BP, rules.BPTT])
def test_a_sequence_keeps_its_order(kind):
    network, patterns = task_for(kind)
    assert (
        nnsim.train(network, patterns, kind(), epochs=2).network
        == nnsim.train(network, patterns, kind(), epochs=2, shuffle=False).network
    )
    parts = nnsim.Project(network).with_set(patterns).split(0, nnsim.pattern_edits.Split(25, 25)).sets[1:]
    np.testing.assert_array_equal(np.vstack([each.patterns.targets for each in parts]), patterns.targets)


def numerical_slopes(network, error):
    numbers = np.concatenate([network.weights, network.biases])

    def at(values):
        return error(with_weights(network, values[: network.n_links], values[network.n_links :]))

    return np.array([(at(numbers + step) - at(numbers - step)) / 0.02 for step in 0.01 * np.eye(len(numbers))])


def test_the_slope_through_time_is_that_of_the_error():
    network = nnsim.edits.set_units(nnsim.template("recurrent", "2-3-1").network, "Hidden", activation="Act_TanH")
    rng = np.random.default_rng(0)
    patterns = nnsim.Patterns(rng.random((12, 2)) * (np.arange(12) % 6 > 0)[:, None], rng.random(12))
    trained = nnsim.train(network, patterns, rules.BBPTT(12, 0, backsteps=6), epochs=1).network
    slopes = numerical_slopes(network, lambda each: nnsim.evaluate(each, patterns).sse)
    np.testing.assert_allclose(oracle.parameters_of(network) - oracle.parameters_of(trained), slopes, atol=1e-3)


@pytest.mark.parametrize("function", RADIAL_SLOPES)
def test_the_radial_slopes_are_those_of_the_error(function):
    network = nnsim.edits.set_units(nnsim.template("rbf", "2-3-2").network, "Hidden", activation=function, bias=0.8)
    patterns = random_patterns(network, 9)
    trained = nnsim.train(network, patterns, rules.RadialBasisLearning(0.4, 0.2, 0.2), epochs=1).network
    slopes = numerical_slopes(network, lambda each: nnsim.evaluate(each, patterns).sse)
    np.testing.assert_allclose(oracle.parameters_of(network) - oracle.parameters_of(trained), 0.1 * slopes, atol=1e-3)


@pytest.mark.parametrize("order", ["Serial_Order", "Random_Permutation", "Hopfield_Synchronous"])
@pytest.mark.parametrize("low", [0, -1])
def test_a_hopfield_network_recalls_as_its_energy_falls(order, low):
    rng = np.random.default_rng(2)
    stored = np.where(rng.random((5, 100)) < 0.5, 1, low)
    run = nnsim.train(nnsim.template("hopfield").network, nnsim.Patterns(stored), rules.HebbStorage())
    assert (run.stop, run.sse.tolist()) == (Stop.FINISHED, [0])
    network = replace(run.network, snns=replace(run.network.snns, update_function=order))
    smudged = np.where(rng.random(100) < 0.2, 1 + low - stored[3], stored[3])
    states = nnsim.recall(network, smudged)
    np.testing.assert_array_equal(states[[0, -1]], [smudged, stored[3]])
    assert np.all(np.diff(energies(network, states, smudged)) < 0)
    assert set((np.diff(states, axis=0) != 0).sum(axis=1)) == {1} or order == "Hopfield_Synchronous"


def test_the_pseudo_inverse_stores_more_than_hebb():
    network, patterns = (
        nnsim.template("hopfield").network,
        nnsim.Patterns(np.random.default_rng(0).integers(2, size=(45, 100))),
    )
    hebb, inverse = (
        nnsim.train(network, patterns, kind()).accuracy[0] for kind in (rules.HebbStorage, rules.PseudoInverse)
    )
    assert (hebb < 0.1, inverse) == (True, 1)


def test_a_map_unfolds_over_a_square():
    project, points = nnsim.template("map"), np.random.default_rng(0).random((400, 2))
    run = nnsim.train(project.network, nnsim.Patterns(points), project.rule, epochs=100)
    grid, nearest = (
        prototypes.points_of(run.network).reshape(10, 10, 2),
        ((points[:, None] - prototypes.points_of(run.network)) ** 2).sum(axis=2).min(axis=1),
    )
    assert np.abs(np.diff(grid, axis=0)).max() < 0.25
    assert nnsim.evaluate(run.network, nnsim.Patterns(points)).sse == pytest.approx(nearest.sum(), rel=1e-4)
    assert run.sse[-1] == pytest.approx(nearest.sum(), rel=0.1)
    assert nearest.mean() < 1 / 600  # that of an even 10×10 grid


@pytest.mark.parametrize("seed", range(3))
def test_cascade_correlation_solves_the_two_spirals(seed):
    project, patterns = nnsim.template("cascade", seed=seed), nnsim.generators.Spirals().make()
    run = nnsim.train(project.network, patterns, project.rule, seed=seed)
    assert (run.stop, nnsim.evaluate(run.network, patterns).accuracy) == (Stop.FINISHED, 1)
    fan_in = np.bincount(run.network.links.target)[run.network.hidden_units]
    assert fan_in.tolist() == list(range(2, len(fan_in) + 2))
    assert len(fan_in) <= 25


def test_conjugate_gradients_reach_a_least_squares_fit():
    network = nnsim.build("6-2", 0, activation="Act_IdentityPlusBias")
    patterns = random_patterns(network, 50)
    least = np.linalg.lstsq(np.c_[patterns.inputs, np.ones(50)], patterns.targets)[1].sum()
    run = nnsim.train(network, patterns, rules.SCG())
    assert (run.stop, run.sse[-1]) == (Stop.FINISHED, pytest.approx(least, rel=1e-5))


def test_a_drawn_cycle_becomes_a_recurrent_network():
    network = nnsim.connect(nnsim.build("2-2-1", 0), "Output", "Hidden")
    with pytest.raises(nnsim.NnsimError, match="closes a cycle"):
        nnsim.predict(network, xor())
    assert families.family_of(nnsim.train(network, xor(), rules.BPTT(), epochs=1).network) is families.RECURRENT
