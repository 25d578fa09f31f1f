"""Whatever is registered is tested: each activation, loss, schedule and optimiser, on each family with a gradient."""

import numpy as np
import pytest

import nnsim
from nnsim import rules
from nnsim.formula.graph import evaluate
from nnsim.network.activations import ACTIVATIONS, SOFTMAX
from nnsim.network.losses import LOSSES
from nnsim.optimisers.gradient import GRADIENT, UPDATES, WEIGHT, state_variable
from nnsim.optimisers.schedules import SCHEDULES
from tests import oracle
from tests.formats.test_export import check
from tests.support import random_patterns, with_weights, xor

OPTIMISERS = [kind for kind in rules.RULES.values() if kind.has_step() and kind.is_general()]
FAMILIES = {"feed-forward": "2-3-2", "elman": "2-3-2", "jordan": "2-3-2", "recurrent": "2-3-2", "rbf": "2-3-2"}


def downhill(network, patterns, **options):
    """The engine's gradient, summed over the patterns."""
    rule = rules.BackpropBatch(0.01 * len(patterns), **options)
    trained = nnsim.train(network, patterns, rule, epochs=1).network
    return (oracle.parameters_of(trained) - oracle.parameters_of(network)) / 0.01


def measured_downhill(network, patterns, loss, step=3e-3):
    """By finite differences of the outputs."""
    start, found = oracle.parameters_of(network), []
    for nudge in step * np.eye(len(start)):
        ends = [with_weights(network, *np.split(each, [network.n_links])) for each in (start - nudge, start + nudge)]
        low, high = (loss(nnsim.predict(each, patterns).astype(float), patterns.targets).sum() for each in ends)
        found.append((low - high) / 2 / step)
    return np.array(found)


def squared(o, t):
    return (t - o) ** 2 / 2


@pytest.mark.parametrize("name", [name for name, each in ACTIVATIONS.items() if each.special_slope is None])
def test_the_slope_of_each_activation_is_its_derivative(name):
    network = nnsim.build("2-3-2", 1, activation=name, output_activation="Act_IdentityPlusBias")
    patterns = random_patterns(network, 3)
    # SNNS moves a bias by δ, also where the activation does not add it.
    count = None if ACTIVATIONS[name].bias_sign == 1 else network.n_links
    np.testing.assert_allclose(
        downhill(network, patterns)[:count], measured_downhill(network, patterns, squared)[:count], atol=2e-3
    )


@pytest.mark.parametrize("name", [name for name, each in ACTIVATIONS.items() if not each.remembers])
def test_each_activation_exports(name, tmp_path):
    network = nnsim.build("2-3-2", 1, activation=name, output_activation="Act_IdentityPlusBias")
    network = nnsim.edits.set_units(network, "Hidden", bias=0.4)
    check(network, random_patterns(network, 9).inputs, tmp_path)


@pytest.mark.parametrize("output", ["Act_Logistic", SOFTMAX.name])
@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_is_descended(name, output):
    network = nnsim.build("2-3-3", 1, output_activation=output)
    patterns = nnsim.Patterns(random_patterns(network, 3).inputs, np.eye(3))
    loss = (lambda o, t: -t * np.log(o)) if (name, output) == ("cross-entropy", SOFTMAX.name) else LOSSES[name].function
    np.testing.assert_allclose(
        downhill(network, patterns, loss=name), measured_downhill(network, patterns, loss), atol=2e-3
    )


def test_the_cross_entropy_needs_outputs_that_are_probabilities():
    with pytest.raises(nnsim.NnsimError, match="needs logistic or softmax outputs for the cross-entropy"):
        nnsim.train(nnsim.build("2-1", activation="Act_TanH"), xor(), rules.Adam(loss="cross-entropy"))


@pytest.mark.parametrize("family", ["recurrent", "rbf"])
def test_a_general_rule_gets_the_true_gradient_of_other_families(family):
    network = nnsim.template(family, FAMILIES[family]).network
    patterns = random_patterns(network, 4, seed=3)
    np.testing.assert_allclose(downhill(network, patterns), measured_downhill(network, patterns, squared), atol=3e-3)


@pytest.mark.parametrize("kind", OPTIMISERS)
def test_each_optimiser_s_kernel_follows_its_formula(kind):
    """For a linear unit, whose gradient is known."""
    network, patterns = nnsim.build("1-1", 0, activation="Act_Identity"), nnsim.Patterns([2], [1.5])
    rule = kind.of({"flat_spot": 0} if "flat_spot" in kind.parameters() else {})
    values = rule.values() | {WEIGHT: float(network.weights[0])} | {state_variable(name): 0.0 for name in rule.state}
    for update in range(3):
        values |= {
            GRADIENT: (1.5 - 2 * values[WEIGHT]) * 2 * (1 + rule.in_role("flat spot", 0)),
            UPDATES: float(update),
        }
        with np.errstate(all="ignore"):
            found = evaluate([rule.traced.new_weight, *rule.traced.new_state], values)
        values |= zip([WEIGHT, *map(state_variable, rule.state)], found, strict=True)
    trained = nnsim.train(network, patterns, rule, epochs=3).network
    assert trained.weights[0] == pytest.approx(values[WEIGHT], abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", OPTIMISERS)
def test_each_optimiser_trains_each_family_and_goes_on_where_it_stopped(kind, family):
    network = nnsim.template(family, FAMILIES[family]).network
    patterns = random_patterns(network, 12)
    small = {"eta": 0.02} if "eta" in kind.parameters() else {"delta0": 0.01}
    rule = kind.of(small | {"chunk" if "chunk" in kind.parameters() else "batch": 5})
    whole, start = (nnsim.train(network, patterns, rule, epochs=count) for count in (12, 5))
    assert whole.sse.min() < whole.sse[0] and whole.network.snns.update_function == network.snns.update_function
    if family != "recurrent":  # whose activations carry over from epoch to epoch, and are not saved
        assert (
            nnsim.train(start.network, patterns, rule, epochs=7).network.weights.tolist()
            == whole.network.weights.tolist()
        )


@pytest.mark.parametrize(
    ("name", "factors"),
    [
        ("constant", [1, 1, 1, 1, 1]),
        ("step", [1, 1, 0.5, 0.5, 0.25]),
        ("exponential", [1, 0.1**0.5, 0.1, 0.1**1.5, 0.01]),
        ("cosine", [1, 0.5, 1, 0.5, 1]),
        ("warm-up", [0.01, 0.5, 1, 1, 1]),
    ],
)
def test_schedules(name, factors):
    network, weights = nnsim.build("1-1", 0, activation="Act_Identity"), []
    for _ in range(6):  # the slope of the absolute error is 1 all the way
        weights.append(network.weights[0])
        rule = rules.Std_Backpropagation(1, loss="absolute", schedule=name, span=2)
        network = nnsim.train(network, nnsim.Patterns([1], [100]), rule, epochs=1).network
    assert name in SCHEDULES and np.diff(weights) == pytest.approx(factors, abs=1e-5)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        # Worked out from the papers' equations, for a slope of 1 throughout and a weight that starts at 1.
        (rules.Nesterov(0.1, mu=0.5, loss="absolute"), 1 + 0.15 + 0.175),
        (rules.RMSprop(0.1, rho=0.75, loss="absolute"), 1 + 0.1 / 0.25**0.5 + 0.1 / 0.4375**0.5),
        (rules.AdamW(0.1, decay=0.5, loss="absolute"), (1 * 0.95 + 0.1) * 0.95 + 0.1),
    ],
    ids=repr,
)
def test_two_steps_of_the_newer_optimisers(rule, expected):
    network = nnsim.edits.set_links(nnsim.build("1-1", activation="Act_Identity"), [0], weight=1)
    assert nnsim.train(network, nnsim.Patterns([1], [100]), rule, epochs=2).network.weights[0] == pytest.approx(
        expected, rel=1e-4
    )
