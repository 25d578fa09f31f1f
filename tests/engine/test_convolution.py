"""Convolution, pooling, dropout and shifts: against PyTorch's figures, and against the links that they stand for."""

from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim import edits, rules
from nnsim.engine.history import Stop
from nnsim.network import layers, maps
from nnsim.network.sharing import tied
from nnsim.training.inspection import inspect
from nnsim.training.settings import Settings
from nnsim.training.trainer import Trainer
from tests import convolutions
from tests.support import is_plain, random_patterns, with_weights


@pytest.mark.parametrize("seed", range(convolutions.N_CASES))
def test_outputs_gradients_and_twenty_steps_of_adam_are_pytorchs(seed):
    with np.load(convolutions.RECORDED) as recorded:
        for k, found in enumerate(convolutions.own_figures(*convolutions.case(seed))):
            np.testing.assert_allclose(found, recorded[f"{seed}-{k}"], atol=1e-5)


def mixed():
    """Two convolutions side by side, a shortcut past them, partial links, and plain links into a map."""
    network = nnsim.build("9x8x2-3c3-a2-5-2", seed=0, activation="Act_TanH")
    inputs, first, pooled, dense, outputs = (layer.id for layer in network.layers)
    network = layers.add_layer(network, 1, name="Beside", activation="Act_TanH")
    network = layers.slide(network, inputs, "Beside", maps.Convolution(9, 2, 2, 1), seed=1)
    network = edits.connect(network, "Beside", outputs, seed=2)
    network = edits.connect(network, inputs, dense, seed=3)
    network = edits.connect(network, first, outputs, seed=4)
    network = edits.connect(network, "Beside", first, seed=5)
    network = edits.remove_links(network, edits.links_between(network, pooled, dense)[::3])
    network = edits.remove_links(network, edits.links_between(network, inputs, first)[::5])
    return edits.initialise(network, 0, 0.2)


def test_a_mixed_network_answers_as_its_unrolled_links_do():
    network = mixed()
    inputs = random_patterns(network, 30).inputs
    np.testing.assert_allclose(nnsim.predict(network, inputs), nnsim.predict(maps.unrolled(network), inputs), atol=1e-5)


def test_a_mixed_network_has_the_numerical_gradient():
    network = mixed()
    patterns, step = random_patterns(network, 3), 0.01
    gradient = inspect(network, patterns, rules.Adam()).gradient
    kernels = np.concatenate([maps.kernel_rows(network, each)[::4] for each in network.slidings])
    for row in [*kernels, *range(0, network.n_links, 997)]:
        nudge = step * (np.arange(network.n_links) == row)
        up, down = (nnsim.evaluate(with_weights(network, network.weights + s * nudge), patterns).sse for s in (1, -1))
        assert -gradient[row] == pytest.approx((up - down) / (4 * step), abs=3e-4, rel=0.01)


def bars(count=96):
    """A line across or a line down, anywhere in 7×7."""
    rng, pictures = np.random.default_rng(0), np.zeros((count, 7, 7), np.float32)
    pictures[np.arange(count), rng.integers(1, 6, count)] = 1
    pictures[1::2] = pictures[1::2].transpose(0, 2, 1).copy()
    return nnsim.Patterns(pictures.reshape(count, -1), np.eye(2)[np.arange(count) % 2])


@pytest.mark.parametrize("kind", [each for each in rules.BUILT_IN if is_plain(each)], ids=lambda kind: kind.__name__)
def test_every_optimiser_lowers_the_error_and_keeps_one_bias_for_a_map(kind):
    network = nnsim.build("7x7-4c3-p2-2", seed=0)
    run = nnsim.train(network, bars(), kind(), epochs=30)
    assert nnsim.evaluate(run.network, bars()).sse < nnsim.evaluate(network, bars()).sse
    assert all(np.ptp(run.network.biases[rows]) == 0 for rows in maps.bias_groups(network))


@pytest.mark.parametrize("sizes", ["14x14-9c3-p2-17c3-p2-d0.3-3", "12x12-8c3p1-8c3s2-3"])
def test_slices_and_threads_never_change_the_result(sizes):
    network, rng = nnsim.build(sizes, seed=0, activation="Act_ReLU"), np.random.default_rng(0)
    patterns, held_out = random_patterns(network, 150), random_patterns(network, 21, seed=1)
    sliced, whole = (
        Trainer(network, patterns, rules.Adam(batch=64), Settings(epochs=3, shift=1, flip=True, threads=n), held_out)
        for n in (1, 2)
    )
    while sliced.stop is Stop.RUNNING:
        sliced.advance(int(rng.choice([1, 2, 13, 200])))
    sliced, whole = sliced.finish(), whole.finish()
    assert sliced.network == whole.network
    np.testing.assert_array_equal(sliced.history, whole.history)


def test_only_the_kernels_are_stored():
    network = nnsim.build("28x28-6c5-p2-16c5-p2-120-84-10")
    assert network.n_links == 6 * 25 + 16 * 6 * 25 + 256 * 120 + 120 * 84 + 84 * 10


def copier(sizes):
    network = nnsim.build(sizes, activation="Act_Identity")
    return with_weights(network, np.ones(network.n_links), np.zeros(network.n_units))


def test_dropout_keeps_the_mean_and_acts_only_while_training():
    network, ones = copier("1-1-d0.2-1"), nnsim.Patterns(np.ones(20_000), np.ones(20_000))
    run = nnsim.train(network, ones, rules.Std_Backpropagation(eta=0), epochs=2)
    np.testing.assert_allclose(run.mse, 0.2 / 0.8, rtol=0.05)  # the variance of a unit that is kept with 0.8
    assert run.sse[0] != run.sse[1]
    assert nnsim.evaluate(network, ones).sse == 0


@pytest.mark.parametrize(("settings", "share"), [({"shift": 1}, 1 / 9), ({"flip": True}, 1 / 2)], ids=str)
def test_shifts_and_flips_move_a_dot_evenly(settings, share):
    network = nnsim.build("5x5-1", activation="Act_Identity")
    dot = np.eye(25)[6]
    network = tied(replace(network, links=network.links.assign(weight=dot)))
    patterns = nnsim.Patterns(np.tile(dot, (9000, 1)), np.zeros(9000))
    run = nnsim.train(network, patterns, rules.Std_Backpropagation(eta=0), epochs=1, **settings)
    assert run.mse[0] == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize(
    ("sizes", "cause"), [("4x4-3c5-2", "does not fit"), ("8x8-p0-2", "cannot be 0"), ("8x8-3c3-d1.5-2", "d1.5")]
)
def test_an_impossible_network_names_the_cause(sizes, cause):
    with pytest.raises(nnsim.NnsimError, match=cause):
        nnsim.build(sizes)


def test_pruning_by_magnitude_keeps_the_windows():
    rule = rules.Adam(0.02, 16)
    network = nnsim.train(nnsim.build("7x7-4c3-p2-2", seed=0), bars(), rule, epochs=60).network
    pruned = nnsim.prune(nnsim.Project(network, rule=rule).with_set(bars()), retraining=20)
    assert pruned.slidings == network.slidings and pruned.n_links < network.n_links / 2
    assert nnsim.evaluate(pruned, bars()).accuracy == 1
