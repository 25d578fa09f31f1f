"""Real SNNS files: the stock examples, and files as people have them."""

import json
import re
import warnings
from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim import Role
from tests.support import DATA, SHARED, shared, shared_files

MADE = sorted((DATA / "snns" / "made").iterdir())
WILD = SHARED / "wild" / "expected.json"
EXPECTED = json.loads(WILD.read_text()) if WILD.exists() else [{"file": "expected.json"}]


def assert_survives(path, folder):
    copy = folder / path.name.removesuffix(".gz")
    if ".net" in path.suffixes:
        network = nnsim.load_network(path)
        nnsim.save_network(network, copy)
        again = nnsim.load_network(copy)
        assert again == replace(network, units=network.units.assign(id=again.units.id))
        nnsim.save_network(network, folder / "copy.nnsim")
        assert nnsim.load_network(folder / "copy.nnsim") == network
    else:
        patterns = nnsim.load_patterns(path)
        for name in (copy, folder / "copy.nnsim"):
            nnsim.save_patterns(patterns, name)
            assert nnsim.load_patterns(name) == patterns


@pytest.mark.parametrize("name", shared_files("snns/examples/*.[np][ea]t"))
def test_examples_survive_saving(name, tmp_path):
    assert_survives(shared(name), tmp_path)


@pytest.mark.parametrize("path", MADE, ids=lambda path: path.name)
def test_made_files_survive_saving(path, tmp_path):
    assert_survives(path, tmp_path)


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
def test_wild_files(expected, tmp_path):
    path = shared(f"wild/{expected['file']}")
    load = nnsim.load_network if expected["kind"] == "net" else nnsim.load_patterns
    if expected["should"] == "refuse":
        with pytest.raises(nnsim.NnsimError, match=rf"{path.name}, line \d+") as refusal:
            load(path)
        words = re.findall(r"\w+", str(refusal.value).removeprefix(str(path)))
        assert set(expected["message_holds"]) <= set(words)
        return

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        loaded = load(path)
        assert [str(each.message).split(": ")[-1] for each in caught] == (
            [expected["warning"]] if "warning" in expected else []
        )
        assert_survives(path, tmp_path)
    if expected["kind"] == "net":
        counts = loaded.n_units, loaded.n_inputs, loaded.n_outputs, loaded.n_links
        assert counts == tuple(expected[key] for key in ("units", "input_units", "output_units", "links"))
        sums = loaded.weights.sum(dtype=float), loaded.biases.sum(dtype=float)
        assert sums == pytest.approx((expected["weight_sum"], expected["bias_sum"]), rel=1e-5)
    else:
        assert (len(loaded), loaded.n_inputs, loaded.n_outputs) == tuple(
            expected[k] for k in ("patterns", "inputs", "outputs")
        )
        total = loaded.inputs.sum(dtype=float) + (0 if loaded.targets is None else loaded.targets.sum(dtype=float))
        assert total == pytest.approx(expected["value_sum"], rel=1e-5)


def test_the_font_network_has_two_parallel_hidden_layers():
    network = nnsim.load_network(shared("snns/examples/font_untrained.net"))
    shapes = [(layer.name, layer.width, layer.height) for layer in network.layers]
    assert shapes == [("Input", 24, 24), ("h1", 4, 6), ("h2", 4, 6), ("Output", 5, 15)]
    assert network.layer("h1").x == network.layer("h2").x


def test_what_snns_keeps_beside_the_graph_is_read():
    examples = shared("snns/examples")
    assert nnsim.load_network(examples / "bdg_TDNN.net").units.delay[1].tolist() == [1, 2, 0, 0, 0]
    assert nnsim.load_network(examples / "letters3D.net").snns.translations == ((5, 0, 8), (10, 0, 15))
    xor = nnsim.load_network(examples / "xor.net")
    assert xor.snns.sites == (("excite", "Site_WeightedSum"), ("inhibit", "Site_Pi"))
    assert [each.name for each in xor.snns.types] == ["LongeroutType", "outType"]
    diabetes = nnsim.load_network(shared("wild/diabetes/diabetes.net"))
    assert diabetes.units.display_layers.tolist() == [1] * 8 + [2] * 40 + [3]
    letters = nnsim.load_patterns(examples / "letters_with_classes.pat")
    assert (letters.classes[0], letters.redistribution) == ("vowel", (5, 2))
    watch = nnsim.load_patterns(examples / "watch_2out.pat")
    assert (watch.input_extent.sizes, watch.n_outputs) == (((223, 171),), 2 * 221 * 169)
    special = nnsim.load_network(DATA / "snns/made/special.net")
    assert (special.units.frozen[-1], special.units.role[-1]) == (True, Role.OUTPUT)


def test_a_result_file_matches_the_one_that_snns_ships(tmp_path):
    examples = shared("snns/examples")
    network, patterns = (
        nnsim.load_network(examples / "letters.net"),
        nnsim.load_patterns(examples / "letters.pat"),
    )
    nnsim.save_results(network, patterns, nnsim.predict(network, patterns), tmp_path / "ours.res")
    ours, theirs = (path.read_text().splitlines() for path in (tmp_path / "ours.res", examples / "letters.res"))
    assert ours[2:9] == theirs[2:9]
    for mine, original in zip(ours[9:], theirs[9:], strict=True):
        if original.startswith("#"):
            assert mine == original
        else:
            np.testing.assert_allclose(np.array(mine.split(), float), np.array(original.split(), float), atol=3e-5)
