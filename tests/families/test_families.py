"""What every family has in common, and each against its mathematics."""

from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim import rules
from nnsim.engine.history import Stop
from nnsim.families import TEMPLATES
from nnsim.families.recurrent.family import RECURRENT
from nnsim.network import family, prototypes
from nnsim.network.family import RADIAL_BASES
from nnsim.optimisers.rule import Growing
from nnsim.training.settings import Settings
from nnsim.training.trainer import Trainer
from nnsim.views.recall import energies
from tests import oracle
from tests.support import is_plain, random_patterns, shared, snns_file, with_weights, xor

_SIZES = {"hopfield": "20", "auto": "20", "map": "3-5x4", "lvq": "20-1", "dda": "20-3", "cascade": "20-2"}
_SIZES |= {"bam": "20-3", "art1": "20-30", "art2": "20-30", "artmap": "16-40-4-16", "tacoma": "4-2"}
_SIZES |= {"time-delay": "2x6-3x4-2"}
_HOME = dict.fromkeys((rules.SCG, rules.RpropMAP), "feed-forward") | {rules.RadialBasisLearning: "rbf"}
OTHERS = pytest.mark.parametrize("kind", [kind for kind in rules.RULES.values() if not is_plain(kind)])


def task_for(kind):
    alike = [key for key, each in TEMPLATES.items() if type(each.rule) is kind]
    key = _HOME.get(kind) or (alike or [key for key, each in TEMPLATES.items() if each.rule.family is kind.family])[0]
    network, rng = nnsim.template(key, _SIZES.get(key, "3-20-2")).network, np.random.default_rng(1)
    inputs, classes = rng.integers(2, size=(60, network.n_inputs)), rng.integers(max(network.n_outputs, 2), size=60)
    inputs[0] = 0  # starts a sequence
    targets = (
        None if key in ("hopfield", "auto", "map") else classes if key == "lvq" else np.eye(network.n_outputs)[classes]
    )
    if key == "bam":
        return network, nnsim.Patterns(2 * inputs - 1, 2 * targets - 1)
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
    if key == "bam":
        patterns = patterns.changed(targets=2 * patterns.targets - 1)
    assert not project.rule.unmet_need(network)
    for kind in rules.RULES.values():
        cannot_share = key == "time-delay" and not kind.has_step()
        if unmet_need := kind().unmet_need(network) or "needs links that share no weights" * cannot_share:
            with pytest.raises(nnsim.NnsimError, match=f"{kind.__name__} {unmet_need}.*{type(project.rule).__name__}"):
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


@pytest.mark.parametrize("function", RADIAL_BASES)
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
    assert family.family_of(nnsim.train(network, xor(), rules.BPTT(), epochs=1).network) is RECURRENT


def test_cascade_correlation_grows_on_a_curve_that_is_all_positive():
    x = np.linspace(0, 1, 100)
    network, patterns = nnsim.template("cascade", "1-1").network, nnsim.Patterns(x, 0.5 + 0.4 * np.sin(12 * x))
    run = nnsim.train(network, patterns, rules.CascadeCorrelation(most_units=20))
    assert len(run.network.hidden_units) == 20 and run.sse[-1] < run.sse[0] / 20
    short, longer = (nnsim.train(network, patterns, rules.CascadeCorrelation(iterations=n), epochs=1) for n in (1, 2))
    assert short.network != longer.network


@OTHERS
def test_links_frozen_between_two_runs_stay(kind):
    network, patterns = task_for(kind)
    trained = nnsim.train(network, patterns, kind(), epochs=2).network
    frozen = nnsim.edits.set_links(trained, rows := np.arange(0, trained.n_links, 3), frozen=True)
    if not kind().unmet_need(frozen):
        after = nnsim.train(frozen, patterns.take(range(50)), kind(), epochs=3).network
        np.testing.assert_array_equal(after.weights[after.links.frozen], trained.weights[rows])
    else:
        assert "frozen" in kind().unmet_need(frozen)


def test_least_squares_fits_around_a_frozen_link():
    network, patterns = task_for(rules.RBF_Weights)
    row = np.flatnonzero(network.links.target == network.output_units[0])[:1]
    frozen = nnsim.edits.set_links(network, row, weight=0, frozen=True)
    with_zero, without = (
        nnsim.train(each, patterns, rules.RBF_Weights()).sse
        for each in (frozen, nnsim.edits.remove_links(network, row))
    )
    assert with_zero == pytest.approx(without, rel=1e-4)


def test_least_squares_leaves_an_output_without_links():
    patterns = nnsim.Patterns([[0, 0], [1, 1]], [[1, 0], [1, 0]])
    grown = nnsim.train(nnsim.template("dda").network, patterns, rules.RBF_DDA()).network
    values = np.exp([0, -2])  # of the one Gaussian, for its own pattern and the other
    least = 2 - values.sum() ** 2 / (values @ values)
    assert nnsim.train(grown, patterns, rules.RBF_Weights()).sse[-1] == pytest.approx(least, rel=1e-4)


def test_freezing_does_not_turn_a_hidden_layer_into_a_context():
    with pytest.raises(nnsim.NnsimError, match="Freeze its incoming links"):
        nnsim.edits.set_units(nnsim.template("elman").network, "Hidden", frozen=True)
    with pytest.raises(nnsim.NnsimError, match="Freeze its incoming links"):
        nnsim.add_context(nnsim.edits.set_units(nnsim.build("1-3-3-1"), [1, 2, 3], frozen=True), "Output")


@pytest.mark.parametrize("family", ["hopfield", "auto"])
@pytest.mark.parametrize("activation", ["Act_RBF_MultiQuadratic", "Act_MinOutPlusWeight"])
def test_an_associative_layer_must_sum(family, activation):
    network = nnsim.edits.set_units(nnsim.template(family, "20").network, "Memory", activation=activation)
    with pytest.raises(nnsim.NnsimError, match="sum their inputs"):
        nnsim.predict(network, np.ones(20))


def test_random_biases_are_not_taken_for_classes():
    with pytest.raises(nnsim.NnsimError, match="class number"):
        nnsim.train(nnsim.build("2-3-1", 0), xor(), rules.Dynamic_LVQ())


def test_a_cooled_map_learns_again_with_a_new_rate():
    points = np.random.default_rng(0).random((200, 2))
    cooled = nnsim.train(nnsim.template("map").network, nnsim.Patterns(points), rules.SelfOrganisingMap(), epochs=400)
    again = nnsim.train(cooled.network, nnsim.Patterns(points + 3), rules.SelfOrganisingMap(0.5, 5), epochs=100)
    assert again.sse[-1] < 5 * cooled.sse[-1]


@pytest.mark.parametrize("kind", [type(each.rule) for each in TEMPLATES.values() if not is_plain(each.rule)])
def test_every_experiment_runs_or_says_why_not(kind):
    network, patterns = task_for(kind)
    project = nnsim.Project(network, rule=kind(), settings=Settings(epochs=2)).with_set(patterns)
    has_sizes = not (kind.family.recalls or kind.family.mirrors_inputs or issubclass(kind, Growing))
    with nullcontext() if has_sizes else pytest.raises(nnsim.NnsimError, match="Vary"):
        outcome = nnsim.sweep(project, {"hidden": [3, 5]}, seeds=1)
        small, large = (outcome.project_of(trial).network for trial in outcome.trials)
        assert small.n_units < large.n_units < network.n_units and family.family_of(small) is kind.family
        assert len(nnsim.evolve(project, generations=2, population=4).trials) == 8
    for experiment in (lambda: nnsim.capacity(project, 1, 4), lambda: nnsim.sweep(project, {"density": [50]}, 1)):
        with suppress(nnsim.NnsimError):
            assert np.isfinite(experiment().best.sse)


def test_a_sweep_leaves_the_context_units_as_they_are():
    network, patterns = task_for(rules.JE_BP_Momentum)
    project = nnsim.Project(network, rule=rules.JE_BP(), settings=Settings(epochs=3)).with_set(patterns)
    first, second = nnsim.sweep(project, {"activation": ["", "Logistic"]}, seeds=1).trials
    assert first.sse == second.sse


def test_a_hopfield_network_holds_about_a_tenth_as_many_patterns_as_units():
    assert 7 <= nnsim.capacity(nnsim.template("hopfield"), most=30).capacity <= 15
