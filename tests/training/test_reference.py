"""The figures of the SNNS 4.3 kernel, at the tolerances that come with them."""

import json

import numpy as np
import pytest

import nnsim
from tests.support import DATA, ROOT, snns_file

CASES = [
    case
    for name in ("font", "feedforward", "forward", "functions", "topology", "patterns")
    for case in json.loads((DATA / "snns" / "reference" / f"{name}.json").read_text())["cases"]
]
# SNNS's mistakes, which nnsim does not copy. Each has a test against the mathematics instead.
EXEMPT = {
    "train-Act_TanH_Xdiv2",
    "encoder-BackpropWeightDecay-dmin",
    "special-BackpropWeightDecay",
    "special_plain-BackpropWeightDecay",
}


def is_covered(case):
    return case["update"] == "Topological_Order" and "subpatterns" not in case and "TACOMA" not in case["id"]


def load(case):
    network, patterns = (
        nnsim.load_network(snns_file(case["net"])),
        nnsim.load_patterns(snns_file(case["patterns"])),
    )
    return network, patterns if case.get("class_distribution", True) else patterns.changed(redistribution=())


def cases(test):
    return pytest.mark.parametrize("case", [case for case in CASES if test(case)], ids=lambda case: case["id"])


@cases(lambda case: is_covered(case) and case["outputs_before"] and "watch" not in case["net"])
def test_outputs(case):
    network, patterns = load(case)
    expected = case["outputs_before"]
    tolerance = 1e-4 if "Act_LogisticTbl" in network.units.activation else 1e-5
    outputs = nnsim.predict(network, patterns.inputs[: len(expected)])
    np.testing.assert_allclose(outputs, expected, atol=tolerance, rtol=tolerance)


@cases(lambda case: is_covered(case) and case["learn"] in nnsim.rules.RULES and case["id"] not in EXEMPT)
def test_training(case):
    network, patterns = load(case)
    rule, stable, reliable = (
        nnsim.rules.from_snns(case["learn"], case["params"]),
        case["after_epoch"],
        case["reliable_epochs"],
    )
    run = nnsim.train(network, patterns, rule, epochs=stable, shuffle=False)
    np.testing.assert_allclose(run.sse, case["sse"][:stable], rtol=1e-4, atol=1e-6)
    longer = nnsim.train(network, patterns, rule, epochs=reliable, shuffle=False)
    np.testing.assert_allclose(longer.sse, case["sse"][:reliable], rtol=1e-2)

    trained = run.network
    assert trained.n_units == case["units_after"]
    if expected := case["outputs_after"]:
        np.testing.assert_allclose(
            nnsim.predict(trained, patterns.inputs[: len(expected)]), expected, atol=1e-3, rtol=1e-3
        )
    if expected := case["weights_after"]:
        ids = np.arange(1, trained.n_units + 1) if "equivalent_net" in case else trained.units.id
        ends = zip(ids[trained.links.target], ids[trained.links.source], strict=True)
        links, biases = (
            dict(zip(ends, trained.weights, strict=True)),
            dict(zip(ids, trained.biases, strict=True)),
        )
        assert len(links) == len(expected["links"])
        found = [links[t, s] for t, s, _ in expected["links"]] + [biases[unit] for unit, _ in expected["biases"]]
        np.testing.assert_allclose(
            found, [row[-1] for row in expected["links"] + expected["biases"]], atol=1e-3, rtol=1e-3
        )
    if "pattern_order" in case:
        assert (patterns.epoch_order() + 1).tolist() == case["pattern_order"]


@cases(lambda case: case["update"] not in ("Topological_Order", "Serial_Order", "Synchonous_Order"))
def test_other_families_name_what_is_missing(case):
    network, patterns = load(case)
    with pytest.raises(
        nnsim.NnsimError, match=f"needs the (update function {network.snns.update_function}|ART function)"
    ):
        nnsim.predict(network, patterns)


def test_every_exemption_is_documented():
    page = (ROOT / "docs" / "compatibility.md").read_text()
    assert [case for case in EXEMPT if f"`{case}`" not in page] == []
