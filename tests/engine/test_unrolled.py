"""A tiny network's own loop learns as the general one does."""

import numpy as np
import pytest

import nnsim
from nnsim import edits, rules
from nnsim.engine import unrolled
from nnsim.engine.history import Stop
from nnsim.training.settings import Settings
from nnsim.training.trainer import Trainer
from tests.support import random_patterns

RULES = rules.Std_Backpropagation(0.3, 0.1), rules.BackpropMomentum(0.2, 0.5, 0.1), rules.Adam(0.01, batch=1)


def cases():
    identity = nnsim.generators.Identity(8).make()
    yield "XOR", nnsim.build("2-2-1", 0), nnsim.generators.TruthTable().make()
    yield "encoder", nnsim.build("8-3-8", 0), identity
    shortcuts = nnsim.build(
        "3-5-2-2", 0, activation="Act_TanH", output_activation="Act_IdentityPlusBias", shortcuts=True
    )
    yield "shortcuts", shortcuts, random_patterns(shortcuts, 9)
    partial = edits.set_links(
        edits.remove_links(nnsim.build("8-6-8", 0, activation="Act_SteepLogistic(2)"), [3, 50]), [0, 60], frozen=True
    )
    yield "partial and frozen", partial, identity


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.title)
@pytest.mark.parametrize(("network", "patterns"), [pytest.param(*rest, id=name) for name, *rest in cases()])
def test_the_same_weights_errors_and_state(network, patterns, rule, monkeypatch):
    general = nnsim.train(network, patterns, rule, epochs=30)
    monkeypatch.setattr(unrolled, "FROM_UPDATES", 20)
    trainer = Trainer(network, patterns, rule, Settings(epochs=30))
    own = trainer.finish()
    assert trainer._loop.unrolled and own.network.progress == general.network.progress
    np.testing.assert_allclose(own.history, general.history, rtol=1e-3, atol=1e-6)
    for name in ("weights", "biases"):
        np.testing.assert_allclose(getattr(own.network, name), getattr(general.network, name), atol=1e-4)
    np.testing.assert_allclose(own.network.links.memory, general.network.links.memory, atol=1e-4)


def test_slices_and_continuing_never_change_the_result():
    network, patterns, rule = nnsim.build("2-2-1", 0), nnsim.generators.TruthTable().make(), RULES[1]
    sliced, rng = Trainer(network, patterns, rule, Settings(epochs=14_000)), np.random.default_rng(0)
    while sliced.stop is Stop.RUNNING:
        sliced.advance(int(rng.choice([1, 13, 2001])))
    continued = nnsim.train(nnsim.train(network, patterns, rule, epochs=13_000).network, patterns, rule, epochs=1000)
    assert sliced.finish().network == nnsim.train(network, patterns, rule, epochs=14_000).network == continued.network
