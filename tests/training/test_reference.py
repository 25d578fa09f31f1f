"""The figures of the SNNS 4.3 kernel, at the tolerances that come with them."""

import json
from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim.engine.history import Stop
from nnsim.errors import collect_warnings
from nnsim.network.time_delay import as_snns_stores_it
from nnsim.patterns.patterns import Cut
from nnsim.patterns.sub_patterns import cut
from tests.support import DATA, ROOT, snns_file

CASES = [
    case
    for path in sorted((DATA / "snns" / "reference").glob("*.json"))
    for case in json.loads(path.read_text())["cases"]
    if "prune" not in case and path.stem not in ("art", "art_weights", "bam", "stochastic")  # see the families' tests
]
# SNNS's mistakes, which nnsim does not copy. Each has a test against the mathematics instead.
EXEMPT = {
    "train-Act_TanH_Xdiv2",
    "encoder-BackpropWeightDecay-dmin",
    "special-BackpropWeightDecay",
    "special_plain-BackpropWeightDecay",
    "td_plain_outputs",
}
# Recorded with λ set anew for each epoch, unlike the other cases of this rule.
NEVER_ADAPTED = "in3_out2-BackPercolation-adapting", "in3_out2-BackPercolation-tanh"
# These miss one tolerance each, by rounding. All else about them is checked.
MISSES = {"eight_jordan-JE_Quickprop": "epoch 6", "encoder-RpropMAP-cross_entropy": "weights"}


def is_covered(case):
    return not case["update"].startswith(("Serial", "Sync"))


def probed(network, patterns, case, count):
    network = replace(network, snns=replace(network.snns, update_function=case["update"]))
    if case["update"].startswith("ART"):  # SNNS's winner shows ART2's d, and nnsim's 1
        network = replace(network, snns=replace(network.snns, update_parameters=tuple(case["update_params"])))
        return nnsim.predict(network, patterns.inputs[:count]) * (0.9 if "ART2" in case["update"] else 1)
    options = {"steps": int(case["update_params"][0])} if case["update"] == "Auto_Synchronous" else {}
    return nnsim.predict(network, patterns.inputs[:count], **options)


def load(case):
    network, patterns = (
        nnsim.load_network(snns_file(case["net"])),
        nnsim.load_patterns(snns_file(case["patterns"])),
    )
    if case["init"]:
        network = nnsim.initialise_as_snns(network, case["init"], case["init_params"], patterns=patterns)
    if sides := case.get("subpatterns"):
        with collect_warnings():  # some cases pair unequal numbers of windows
            patterns = cut(
                patterns, Cut(*(tuple(sides[f"{a}_{b}"]) for a in ("input", "output") for b in ("size", "step")))
            )
    return network, patterns if case.get("class_distribution", True) else patterns.changed(redistribution=())


def curve(run, epochs):
    """A rule that has finished would only repeat its last error."""
    return np.pad(run.sse, (0, (epochs - run.epochs) * (run.stop is Stop.FINISHED)), "edge")


def cases(test):
    return pytest.mark.parametrize("case", [case for case in CASES if test(case)], ids=lambda case: case["id"])


@cases(
    lambda case: is_covered(case) and case["outputs_before"] and ("watch" not in case["net"] or "subpatterns" in case)
)
def test_outputs(case):
    network, patterns = load(case)
    expected = case["outputs_before"]
    tolerance = 1e-4 if "Act_LogisticTbl" in network.units.activation else 1e-5
    outputs = probed(network, patterns, case, len(expected))
    np.testing.assert_allclose(outputs, expected, atol=tolerance, rtol=tolerance)


@cases(lambda case: is_covered(case) and case["learn"] not in (None, "SCG") and case["id"] not in EXEMPT)
@pytest.mark.filterwarnings("ignore:The targets run from")  # the cases for activations share one pattern set
def test_training(case):
    network, patterns = load(case)
    rule, stable, reliable = (
        nnsim.rules.from_snns(case["learn"], case["params"]),
        case["after_epoch"],
        case["reliable_epochs"],
    )
    if case["id"] in NEVER_ADAPTED:
        rule = replace(rule, threshold=0)
    run = nnsim.train(network, patterns, rule, epochs=stable, shuffle=False)
    if case["learn"] != "Kohonen":  # for which SNNS reports 0
        strict = [k for k in range(stable) if MISSES.get(case["id"]) != f"epoch {k + 1}"]
        np.testing.assert_allclose(curve(run, stable)[strict], np.take(case["sse"], strict), rtol=1e-4, atol=1e-6)
        longer = nnsim.train(network, patterns, rule, epochs=reliable, shuffle=False)
        np.testing.assert_allclose(curve(longer, reliable), case["sse"][:reliable], rtol=1e-2)

    trained = run.network
    assert trained.n_units == case["units_after"]
    if expected := case["outputs_after"]:
        np.testing.assert_allclose(probed(trained, patterns, case, len(expected)), expected, atol=1e-3, rtol=1e-3)
    if (expected := case["weights_after"]) and MISSES.get(case["id"]) != "weights":
        ids = np.arange(1, trained.n_units + 1) if "equivalent_net" in case else trained.units.id
        trained = as_snns_stores_it(trained)
        ends = zip(ids[trained.links.target], ids[trained.links.source], strict=True)
        links, biases = (
            dict(zip(ends, trained.weights, strict=True)),
            dict(zip(ids, trained.biases, strict=True)),
        )
        copies = ids[(trained.units.delay[:, 4] == 1) & (trained.units.delay[:, 2] != 0)]  # SNNS never uses theirs
        own_biases = [each for each in expected["biases"] if each[0] not in copies]
        assert len(links) == len(expected["links"])
        found = [links[t, s] for t, s, _ in expected["links"]] + [biases[unit] for unit, _ in own_biases]
        np.testing.assert_allclose(found, [row[-1] for row in expected["links"] + own_biases], atol=1e-3, rtol=1e-3)
    if "pattern_order" in case:
        assert (patterns.epoch_order() + 1).tolist() == case["pattern_order"]


@cases(lambda case: case["learn"] == "SCG")
def test_conjugate_gradients(case):
    """With the default σ, SNNS's curvature is mostly rounding noise, so only the descent can be compared."""
    run = nnsim.train(*load(case), nnsim.rules.from_snns("SCG", case["params"]), epochs=case["epochs"])
    if "sigma" in case["id"]:
        np.testing.assert_allclose(
            run.sse[: case["reliable_epochs"]], case["sse"][: case["reliable_epochs"]], rtol=1e-2
        )
    assert np.all(np.diff(run.sse) <= 0)
    assert run.sse[-1] < case["sse"][len(case["sse"]) // 3]


@cases(lambda case: case.get("window_inputs"))
def test_sub_patterns(case):
    patterns = load(case)[1]
    np.testing.assert_allclose(patterns.inputs[:40], case["window_inputs"], atol=1e-6)
    if case["window_targets"]:
        np.testing.assert_allclose(patterns.targets[:40], case["window_targets"], atol=1e-6)


def test_every_exemption_is_documented():
    page = (ROOT / "docs" / "compatibility.md").read_text()
    assert [case for case in (*EXEMPT, *MISSES, *NEVER_ADAPTED) if f"`{case}`" not in page] == []
