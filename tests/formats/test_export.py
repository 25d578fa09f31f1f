"""Exports are run by onnxruntime, or compiled, and must agree with nnsim to 1e-5."""

import ctypes
import subprocess

import numpy as np
import onnx
import pandas as pd
import pytest

import nnsim
from nnsim.cli.main import main
from nnsim.network.activations import ACTIVATIONS
from tests.support import DATA, random_graph, random_patterns

_MADE = [
    "sites",
    "site_functions",
    "mixed",
    "special_plain",
    "no_inputs",
    "dead_unit",
    "Logistic_notInhibit",
    "Out_Clip_01",
]
_STATELESS = [
    name for name, each in ACTIVATIONS.items() if not each.remembers and (DATA / f"snns/made/{name}.net").exists()
]


def compiled(path):
    subprocess.run(
        ["cc", "-std=c99", "-Wall", "-pedantic", "-Werror", "-shared", "-fPIC", path, "-o", f"{path}.so", "-lm"],
        check=True,
    )
    return ctypes.CDLL(f"{path}.so")


def session(path):
    onnx.checker.check_model(path, full_check=True)
    return pytest.importorskip("onnxruntime").InferenceSession(path)


def check(network, inputs, folder):
    expected, found = nnsim.predict(network, inputs), np.zeros((len(inputs), network.n_outputs), np.float32)
    for kind in ("c", "onnx"):
        nnsim.save_network(network, folder / f"net.{kind}")
    predict = compiled(folder / "net.c").net_predict
    for row, answer in zip(inputs, found, strict=True):
        predict(ctypes.c_void_p(row.ctypes.data), ctypes.c_void_p(answer.ctypes.data))
    np.testing.assert_allclose(found, expected, atol=1e-5, rtol=1e-5)
    model = session(folder / "net.onnx")
    shaped = inputs.reshape(-1, *model.get_inputs()[0].shape[1:])
    np.testing.assert_allclose(model.run(None, {"inputs": shaped})[0], expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_any_graph(seed, tmp_path):
    network = random_graph(seed, ("Act_Logistic", "Act_TanH", "Act_ReLU", "Act_LeakyReLU(0.2)", "Act_SteepLogistic(3)"))
    check(network, random_patterns(network, 20).inputs, tmp_path)


@pytest.mark.parametrize("name", [*_MADE, *_STATELESS])
def test_every_function(name, tmp_path):
    network = nnsim.load_network(DATA / f"snns/made/{name}.net")
    check(network, random_patterns(network, 20).inputs, tmp_path)


def test_the_trained_font_network(tmp_path):
    patterns = nnsim.load_patterns(nnsim.examples() / "font.pat")
    network = nnsim.train(
        nnsim.load_network(nnsim.examples() / "font_untrained.net"),
        patterns,
        nnsim.rules.BackpropMomentum(0.8, 0.6),
        epochs=30,
    ).network
    check(network, patterns.inputs, tmp_path)


@pytest.mark.parametrize("target", ["verdict", "amount"])
@pytest.mark.filterwarnings("ignore::nnsim.NnsimWarning")
def test_a_table_model_carries_its_recipe(target, tmp_path):
    rng, odd = np.random.default_rng(0), '*/ "x" ??/ \\ é'

    def rows(count, towns):
        frame = pd.DataFrame(
            {
                "age": rng.normal(40, 10, count).round(1),
                "income": rng.lognormal(8, 1, count).round(),
                odd: rng.choice(["low", 'a "b" */', "high"], count),
                "town": rng.choice(towns, count),
                "grade": rng.integers(1, 4, count).astype(float),
                "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1500, size=count), "D"),
            }
        )
        return frame.mask(rng.random(frame.shape) < 0.1)

    table, new = rows(400, list("abcdef")), rows(40, list("abcxy"))
    new.loc[0, "age"] = 1e6
    answer = np.exp(table["age"].fillna(40) / 20 + (table[odd] == "low"))
    table[target] = answer if target == "amount" else np.where(answer > 10, "yes", "*/ no")
    treatments = {
        "age": {"gaps": "most probable"},
        "income": {"coding": "logarithmic", "gaps": "mean and flag"},
        odd: {"coding": "one of n", "gaps": "most probable"},
        "town": {"most_values": 4},
        "grade": "thermometer",
    }
    model = nnsim.fit(table, target, treatments)
    scored = nnsim.score(model, new)
    expected = np.column_stack([scored[f"p_{name}"] for name in model.recipe.classes] or [scored["prediction"]])
    for kind in ("c", "onnx"):
        nnsim.save_project(model, tmp_path / f"model.{kind}")

    new["since"] = (new["since"] - pd.Timestamp(0)).dt.days
    is_text = {name: kind == "text" for name, kind in model.recipe.kinds.items()}
    feeds = {
        name: new[[name]].fillna("").to_numpy(object) if text else new[[name]].to_numpy(float)
        for name, text in is_text.items()
    }
    assert len(feeds) == 6
    np.testing.assert_allclose(session(tmp_path / "model.onnx").run(None, feeds)[0], expected, atol=1e-5, rtol=1e-5)

    fields = [(f"f{k}", ctypes.c_char_p if text else ctypes.c_double) for k, text in enumerate(is_text.values())]
    row, found, library = (
        type("Row", (ctypes.Structure,), {"_fields_": fields}),
        np.zeros_like(expected),
        compiled(tmp_path / "model.c"),
    )
    for k, answers in enumerate(found):
        cells = [
            cells[k, 0].upper().encode() or None if is_text[name] else cells[k, 0] for name, cells in feeds.items()
        ]
        library.model_predict(ctypes.byref(row(*cells)), ctypes.c_void_p(answers.ctypes.data))
    np.testing.assert_allclose(found, expected, atol=1e-5, rtol=1e-5)
    assert ctypes.c_char_p.in_dll(library, "model_output_names").value.decode() == model.recipe.output_names[0]


def test_what_cannot_be_exported_or_opened(tmp_path, capsys):
    assert main(["convert", str(DATA / "snns/made/elman.net"), str(tmp_path / "a.c")]) == 2
    assert "Only a feed-forward network" in capsys.readouterr().err
    assert main(["convert", str(nnsim.examples() / "xor.net"), str(tmp_path / "a.onnx")]) == 0
    assert main(["info", str(tmp_path / "a.onnx")]) == 2
    assert "only writes" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a.onnx"]


def test_a_large_radial_network(tmp_path):
    inputs = np.random.default_rng(0).random((100, 300), np.float32)
    network = nnsim.template("rbf", "300-100-3").network
    network = nnsim.train(network, nnsim.Patterns(inputs, inputs[:, :3]), nnsim.rules.RBF_Weights(smoothness=1)).network
    check(network, inputs[:10], tmp_path)
    assert "_Thread_local" not in (tmp_path / "net.c").read_text()


def test_a_wide_network_stays_off_the_stack(tmp_path):
    nnsim.save_network(network := nnsim.build("1-40000-1", 0), tmp_path / "wide.c")
    command = ["cc", "-std=c11", "-Wall", "-pedantic", "-Wframe-larger-than=10000", "-Werror", "-shared", "-fPIC"]
    subprocess.run([*command, "wide.c", "-o", "wide.so", "-lm"], cwd=tmp_path, check=True)
    given, answer = ctypes.c_float(0.5), ctypes.c_float()
    for _ in range(2):
        ctypes.CDLL(tmp_path / "wide.so").wide_predict(ctypes.byref(given), ctypes.byref(answer))
        assert answer.value == pytest.approx(nnsim.predict(network, [0.5])[0, 0], abs=1e-5)


def test_an_export_that_cannot_be_is_refused_before_training(tmp_path, capsys):
    files = [str(DATA / "snns" / "made" / name) for name in ("elman.net", "sequences.pat")]
    assert main(["train", *files, "--epochs", "1000000000", "-o", str(tmp_path / "a.c")]) == 2
    assert "Only a feed-forward network" in capsys.readouterr().err


def test_a_model_of_several_targets(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    table = {"x": x, "claims": rng.poisson(np.exp(x)), "kind": np.where(x > 0, "a", "b"), "side": x > 0.7}
    model, new = nnsim.fit(table, ["claims", "kind", "side"], test=20), np.linspace(-2, 2, 9)
    scored = nnsim.score(model, {"x": new})
    expected = [scored[name] for name in scored.names if name.startswith(("p_", "prediction_claims"))]
    nnsim.save_project(model, tmp_path / "model.onnx")
    (found,) = session(tmp_path / "model.onnx").run(["answers"], {"x": new[:, None]})
    np.testing.assert_allclose(found.T, expected, atol=1e-5, rtol=1e-5)
