"""Each rule against its equations, and what all rules have in common."""

import numpy as np
import pytest

import nnsim
from nnsim import rules
from nnsim.patterns.generators import Decoder, TruthTable
from tests import oracle
from tests.support import is_plain, random_patterns, with_weights, xor

EVERY_RULE = pytest.mark.parametrize("kind", [kind for kind in rules.RULES.values() if is_plain(kind)])
SMALL = nnsim.build("2-3-2", seed=4)


def trained(network, patterns, rule, epochs):
    return oracle.parameters_of(nnsim.train(network, patterns, rule, epochs=epochs, shuffle=False).network)


def threshold_network(sizes):
    network = nnsim.build(sizes, activation="Act_Perceptron")
    return with_weights(network, 0, 0)


@EVERY_RULE
def test_defaults_learn(kind):
    network = nnsim.build("2-1", seed=0, activation="Act_Perceptron" if kind is rules.Perceptron else "Act_Logistic")
    patterns = TruthTable("AND").make()
    assert nnsim.evaluate(nnsim.train(network, patterns, kind(), epochs=1500).network, patterns).accuracy == 1


@EVERY_RULE
def test_training_again_continues(kind):
    patterns = random_patterns(SMALL, 45)
    whole = nnsim.train(SMALL, patterns, kind(), epochs=12, noise=0.1, seed=5)
    first = nnsim.train(SMALL, patterns, kind(), epochs=5, noise=0.1, seed=5)
    second = nnsim.train(first.network, patterns, kind(), epochs=7, noise=0.1, seed=5)
    assert second.network == whole.network
    assert [*first.sse, *second.sse] == whole.sse.tolist()


@EVERY_RULE
def test_parameters_are_bounded(kind):
    for name, declared in kind.parameters().items():
        for value in (declared.low - 1, declared.high * 2, float("nan"), "fast"):
            with pytest.raises(nnsim.NnsimError, match=f"{name} cannot be"):
                kind.of({name: value})


def test_perceptron_rule():
    patterns, weights, theta = Decoder("unary", 10).make(), np.zeros((10, 4)), np.zeros(10)
    for _ in range(6):
        for x, target in zip(patterns.inputs, patterns.targets, strict=True):
            wrong = target - (weights @ x >= theta)
            weights, theta = weights + np.outer(wrong, x), theta - wrong
    found = trained(threshold_network("4-10"), patterns, rules.Perceptron(), 6)
    assert found.tolist() == [*weights.ravel(), 0, 0, 0, 0, *theta]


def test_a_perceptron_that_has_converged_stops():
    network, patterns = threshold_network("2-1"), nnsim.generators.TruthTable("AND").make()
    run = nnsim.train(network, patterns, rules.Perceptron(), epochs=1000)
    assert run.message.startswith("Converged") and run.sse[-1] == 0 < run.sse[:-1].min() and run.epochs < 20
    assert nnsim.train(network, patterns, rules.Perceptron(), epochs=50, noise=0.01).epochs == 50


def test_a_perceptron_never_learns_xor():
    assert nnsim.train(threshold_network("2-1"), xor(), rules.Perceptron(), epochs=300).sse.min() >= 1


def test_adaline_finds_the_least_squares_line():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    t = x @ [0.5, -1, 2] + 0.3 + rng.normal(0, 0.1, 200)
    network = nnsim.build("3-1", seed=0, activation="Act_IdentityPlusBias")
    found = trained(network, nnsim.Patterns(x, t), rules.Adaline(0.0005), 200)
    np.testing.assert_allclose(found[[0, 1, 2, -1]], np.linalg.lstsq(np.c_[x, np.ones(200)], t)[0], atol=2e-3)


def test_adaline_teaches_a_threshold_unit_through_its_sum():
    patterns = TruthTable("OR").make()
    run = nnsim.train(threshold_network("2-1"), patterns, rules.Adaline(0.005), epochs=3000)
    # The least-squares sums for targets of ±1 are x1 + x2 − ½.
    np.testing.assert_allclose([*run.network.weights, run.network.biases[-1]], [1, 1, 0.5], atol=0.02)


def test_adam():
    patterns, w = random_patterns(SMALL, 10), oracle.parameters_of(SMALL)
    mean = square = step = 0
    for _ in range(3):
        for rows in (range(4), range(4, 8), range(8, 10)):
            g, step = oracle.downhill(SMALL, patterns.take(rows), w) / len(rows), step + 1
            mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g * g
            w = w + 0.05 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    np.testing.assert_allclose(trained(SMALL, patterns, rules.Adam(0.05, batch=4), 3), w, atol=1e-4)


def test_rprop_with_backtracking_undoes_the_step_at_a_flip():
    patterns, w = random_patterns(SMALL, 10), oracle.parameters_of(SMALL)
    size, last_slope, last_step, flips = np.full(len(w), 0.3), 0, 0, 0
    for _ in range(12):
        slope = oracle.downhill(SMALL, patterns, w)
        flipped = slope * last_slope < 0
        size = size * np.where(flipped, 0.5, np.where(slope * last_slope > 0, 1.2, 1))
        last_step = np.where(flipped, -last_step, np.sign(slope) * size)
        w, last_slope, flips = w + last_step, np.where(flipped, 0, slope), flips + flipped.sum()
    assert flips > 10
    np.testing.assert_allclose(trained(SMALL, patterns, rules.RpropBacktracking(0.3), 12), w, atol=1e-5)


def test_weight_decay_visits_every_link_and_spares_frozen_units():
    network = nnsim.edits.set_links(nnsim.edits.set_units(SMALL, [2], frozen=True), [2, 3], weight=[0.001, 0.7])
    pattern, w = random_patterns(SMALL, 1), oracle.parameters_of(network)
    expected = (w + 0.2 * oracle.downhill(network, pattern) - 0.1 * w)[: network.n_links]
    expected[:2] = w[:2]
    kept = np.abs(expected) >= 0.05
    after = nnsim.train(network, pattern, rules.BackpropWeightDecay(0.2, 0.1, dmin=0.05), epochs=1).network
    assert not kept[2] and kept[:2].all()
    np.testing.assert_allclose(after.weights, expected[kept], atol=1e-6)
    assert after.units.frozen.tolist() == network.units.frozen.tolist()
    assert after.biases[2] == network.biases[2]


def test_a_unit_that_loses_its_inputs_moves_into_the_biases():
    network = nnsim.edits.set_links(SMALL, [0, 1], weight=1e-9)
    network = nnsim.edits.set_links(network, range(2, SMALL.n_links), weight=0.8)
    patterns = random_patterns(SMALL, 5)
    after = nnsim.train(network, patterns, rules.BackpropWeightDecay(0, 0, dmin=0.01), epochs=1).network
    assert after.n_units == network.n_units - 1
    np.testing.assert_allclose(nnsim.predict(after, patterns), nnsim.predict(network, patterns), atol=1e-6)


def test_zero_means_a_default_only_in_snns_parameters():
    assert rules.from_snns("Rprop", [0.6, 0, 0, 0, 0]) == rules.Rprop(0.6, delta_max=2)
    assert rules.from_snns("rprop", [0, 50, 4]) == rules.Rprop(0.001, 50, decay=1e-4)
    with pytest.raises(nnsim.NnsimError, match="delta0 cannot be 0"):
        rules.Rprop(0)
    with pytest.raises(nnsim.NnsimError, match="no learning rule 'Magic'"):
        rules.from_snns("Magic")


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("Std_Backpropagation", [0.2, 0, 0.9], "no use for value 3"),
        ("Rprop", [0.1, 50, 4, 0, 0, 7], "no use for value 6"),
        ("BackpropChunk", [0.2, 0, 2.5], "Use a whole number"),
    ],
)
def test_a_value_that_would_be_dropped_is_refused(name, values, message):
    with pytest.raises(nnsim.NnsimError, match=message):
        rules.from_snns(name, values)
