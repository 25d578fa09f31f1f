"""Seeds, slices, threads and the ways in which a run stops."""

import os

import numpy as np
import pytest

import nnsim
from nnsim import rules
from nnsim.engine.history import N_COLUMNS, Stop
from nnsim.training.curve import MOST_BUCKETS, Curve
from nnsim.training.settings import Settings
from nnsim.training.trainer import Trainer
from tests.support import random_graph, random_patterns, xor

NETWORK = nnsim.build("6-12-2", seed=0)
PATTERNS, HELD_OUT = random_patterns(NETWORK, 60), random_patterns(NETWORK, 25, seed=1)


@pytest.mark.parametrize("chance", [{"shuffle": True}, {"noise": 0.2}, {"jog": 0.05}], ids=str)
def test_the_seed_decides_the_run(chance):
    runs = [nnsim.train(NETWORK, PATTERNS, epochs=5, seed=seed, **{"shuffle": False} | chance) for seed in (1, 1, 2)]
    assert runs[0].network == runs[1].network
    assert runs[0].sse.tolist() == runs[1].sse.tolist() != runs[2].sse.tolist()


def test_shuffling_presents_every_pattern_once():
    run = nnsim.train(NETWORK, PATTERNS, rules.Std_Backpropagation(eta=0), epochs=20)
    np.testing.assert_allclose(run.sse, nnsim.evaluate(NETWORK, PATTERNS).sse, rtol=1e-6)


def test_input_noise_is_uniform_and_new_each_epoch():
    copier = nnsim.edits.set_links(nnsim.build("1-1", activation="Act_Identity"), [0], weight=1)
    zeros = nnsim.Patterns(np.zeros(20_000), np.zeros(20_000))
    run = nnsim.train(copier, zeros, rules.Std_Backpropagation(eta=0), epochs=2, noise=0.3)
    np.testing.assert_allclose(run.mse, 0.3**2 / 3, rtol=0.03)
    assert run.sse[0] != run.sse[1]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "rule",
    [rules.Std_Backpropagation(), rules.BackpropMomentum(), rules.Rprop(), rules.Adam(batch=7)],
    ids=lambda rule: rule.title,
)
def test_slices_never_change_the_result(rule, seed):
    network, rng = random_graph(seed, most_units=120), np.random.default_rng(seed)
    patterns, held_out = random_patterns(network, 230), random_patterns(network, 9, seed=1)
    trainers = [Trainer(network, patterns, rule, Settings(epochs=3, noise=0.1, jog=0.01), held_out) for _ in range(2)]
    while trainers[0].stop is Stop.RUNNING:
        trainers[0].advance(int(rng.choice([1, 2, 13, 200])))
        trainers[0].network()
    sliced, whole = (trainer.finish() for trainer in trainers)
    assert sliced.network == whole.network
    np.testing.assert_array_equal(sliced.history, whole.history)


@pytest.mark.parametrize(
    "rule", [rules.BackpropBatch(), rules.Quickprop(eta=0.001), rules.Adam(batch=900)], ids=lambda rule: rule.title
)
def test_the_number_of_threads_never_changes_the_result(rule):
    network = nnsim.build("90-100-10", seed=0)
    patterns, held_out = random_patterns(network, 5000), random_patterns(network, 100, seed=1)
    teams = set()
    one, three = (
        nnsim.train(network, patterns, rule, validation=held_out, epochs=3, noise=0.1, threads=threads,
                    report=lambda trainer: teams.add(trainer.threads_in_use))
        for threads in (1, 3)
    )  # fmt: skip
    assert max(teams) > 1 or os.process_cpu_count() == 1
    np.testing.assert_array_equal(three.history, one.history)
    assert three.network == one.network


def test_the_validation_error_is_that_of_the_weights_after_the_epoch():
    run = nnsim.train(NETWORK, PATTERNS, validation=HELD_OUT, epochs=4)
    assert run.validation_sse[-1] == pytest.approx(nnsim.evaluate(run.network, HELD_OUT).sse, rel=1e-6)
    assert run.network == nnsim.train(NETWORK, PATTERNS, epochs=4).network


@pytest.mark.parametrize("rule", [rules.BackpropMomentum(0.3, 0.9), rules.Rprop()], ids=lambda rule: rule.title)
def test_a_goal_stops_the_run(rule):
    run = nnsim.train(nnsim.build("2-4-1", seed=0), xor(), rule, epochs=10_000, goal=0.01)
    assert run.stop is Stop.GOAL
    assert run.sse[-1] <= 0.01 < run.sse[:-1].min()
    assert nnsim.evaluate(run.network, xor()).sse <= 0.01
    assert (run.accuracy[0], run.accuracy[-1]) == (0.5, 1)


def test_patience_keeps_the_best_weights():
    run = nnsim.train(NETWORK, PATTERNS, rules.Rprop(), validation=HELD_OUT, epochs=5000, patience=30)
    assert (run.stop, run.best_epoch, run.epochs) == (
        Stop.PATIENCE,
        run.validation_sse.argmin() + 1,
        run.best_epoch + 30,
    )
    assert nnsim.evaluate(run.network, HELD_OUT).sse == pytest.approx(run.validation_sse.min(), rel=1e-6)


@pytest.mark.parametrize("rule", [rules.Std_Backpropagation(0.9), rules.BackpropBatch(9)], ids=lambda rule: rule.title)
def test_divergence_keeps_the_last_finite_weights(rule):
    linear = nnsim.build("6-2", seed=0, activation="Act_IdentityPlusBias")
    patterns = nnsim.Patterns(PATTERNS.inputs * 1.5, PATTERNS.targets)
    with pytest.warns(nnsim.NnsimWarning, match="diverged in epoch .* Lower the learning rate"):
        run = nnsim.train(linear, patterns, rule, epochs=1000)
    assert run.diverged and np.isfinite(run.sse).all()
    np.testing.assert_array_equal(
        run.network.weights, nnsim.train(linear, patterns, rule, epochs=run.epochs).network.weights
    )


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (nnsim.Patterns([[1, 2]], [[0, 1]]), "have 2 inputs, the network 6"),
        (nnsim.Patterns(np.zeros((1, 6)), [[0]]), "have 1 target, the network 2 outputs"),
        (nnsim.Patterns(np.zeros((1, 6))), "no targets"),
        (nnsim.Patterns.blank(6, 2), "is empty"),
    ],
)
def test_patterns_that_do_not_fit_are_refused(patterns, message):
    with pytest.raises(nnsim.NnsimError, match=message):
        nnsim.train(NETWORK, patterns)


def test_a_cycle_is_refused_by_name():
    with pytest.raises(nnsim.NnsimError, match="from unit 19 to unit 7 closes a cycle"):
        nnsim.train(nnsim.connect(NETWORK, [18], [6]), PATTERNS)


def test_a_long_curve_is_bounded_and_keeps_its_spikes():
    rng, curve, rows = np.random.default_rng(0), Curve(), np.ones((300_000, N_COLUMNS))
    rows[123_456, 0], rows[7, 0] = 99, -5
    for part in np.split(rows, np.sort(rng.integers(len(rows), size=200))):
        curve = curve.extended(part)
    epochs, values = curve.points(0)
    assert curve.epochs == len(rows) and len(curve.low) <= MOST_BUCKETS
    assert (values.max(), values.min()) == (99, -5)
    assert abs(epochs[values.argmax()] - 123_457) <= curve.stride
