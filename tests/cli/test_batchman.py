"""Scripts and result files, against what SNNS's own batchman and analyze made of them."""

import io
import json
import os
import re
import shlex
import signal
import sys

import numpy as np
import pytest

import nnsim
from nnsim.cli.main import main
from tests.support import DATA, shared

SCRIPTS = sorted(path.stem for path in (DATA / "snns" / "batchman").glob("*.bat"))
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
# Lines that show one of SNNS's listed mistakes, or its own shuffling. The figure in the group is left out.
OTHERWISE = {
    "10_pruning": r"step \d: ([\d.]+),",
    "14_seeded_RANDOM": r"(?:shuffled|jogged): (.*)",
    "16_MISTAKES": r"(5 \+ 5 is \d+|^\S+ should)",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a script in a folder with nnsim's own examples, and gives status, output and errors."""
    monkeypatch.chdir(tmp_path)
    for name in ("xor.net", "xor.pat", "encoder_8-3-8.net", "encoder_8.pat"):
        (tmp_path / name).write_bytes((nnsim.examples() / name).read_bytes())

    def run(text, *flags):
        (tmp_path / "script.bat").write_text(text)
        return main(["batchman", "-f", "script.bat", *flags]), *capsys.readouterr()

    return run


def assert_alike(ours, theirs, tolerance=1e-4):
    assert NUMBER.sub("N", ours) == NUMBER.sub("N", theirs)
    found, expected = (np.array(NUMBER.findall(each), float) for each in (ours, theirs))
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=2e-5)


def weights_of(path):
    network = nnsim.load_network(path)
    links = network.links.take(np.argsort(network.links.keys()))
    return links.keys(), np.concatenate([links.weight, network.biases]), network


@pytest.mark.parametrize("name", SCRIPTS)
def test_recorded_script(name, run, tmp_path):
    folder = shared("snns/batchman")
    for part in ("examples", "made"):
        (tmp_path / part).symlink_to(folder.parent / part)
    (recorded,) = (
        a for a in json.loads((folder / "index.json").read_text())["scripts"] if a["script"] == f"{name}.bat"
    )
    status, out, err = run((DATA / "snns" / "batchman" / f"{name}.bat").read_text())
    expected = (folder / f"{name}.out").read_text()
    if name in OTHERWISE:
        out, expected = (
            re.sub(OTHERWISE[name], lambda a: a[0].replace(a[1], "", 1), each, flags=re.M) for each in (out, expected)
        )
    assert_alike(out, expected)
    assert status == recorded["exit_status"]
    errors = (folder / f"{name}.err").read_text() if recorded["stderr"] else ""
    assert err.splitlines()[:: 2 if status else 1] == errors.splitlines()[:: 2 if status else 1]
    for file in (each for each in recorded["files"] if "jog" not in each):
        ours, theirs = tmp_path / file, folder / f"{name}.files" / file
        if file.endswith(".res"):
            assert_alike(*(re.sub("generated.*", "", each.read_text()) for each in (ours, theirs)))
            continue
        (keys, weights, network), (their_keys, their_weights, their_network) = map(weights_of, (ours, theirs))
        assert keys.tolist() == their_keys.tolist()
        np.testing.assert_allclose(weights, their_weights, rtol=1e-3, atol=1e-4)
        assert network.snns.learning_function == their_network.snns.learning_function
        assert network.units.activation.tolist() == their_network.units.activation.tolist()


@pytest.mark.parametrize("name", ["bumps_windows", "letters_partly_trained"])
def test_recorded_analysis(name, monkeypatch, capsys):
    monkeypatch.chdir(shared("snns/res"))
    records = re.findall(r"^\$ (.*)\n([^$]*)", shared(f"snns/res/{name}.analyze.txt").read_text(), re.M)
    assert len(records) > 15
    for command, expected in records:
        assert main(shlex.split(command)) == 0
        # SNNS cuts the bounds of WTA to whole numbers.
        assert (capsys.readouterr().out == expected) != ("WTA -s -l" in command), command


TRAIN = 'loadNet("encoder_8-3-8.net"); loadPattern("encoder_8.pat"); setLearnFunc("BackpropMomentum", 0.5, 0.5, 0.1)\n'


def test_a_script_trains_as_python_does_however_it_is_interrupted(run):
    script = "for i := 1 to 4500 do trainNet(); if i mod 1000 == 0 then testNet(); setShuffle(FALSE) endif endfor\n"
    status, out, _ = run(f'{TRAIN}{script}print(SSE); saveNet("a.net")', "-q")
    network, patterns = nnsim.load_network("encoder_8-3-8.net"), nnsim.load_patterns("encoder_8.pat")
    expected = nnsim.train(network, patterns, nnsim.rules.BackpropMomentum(0.5, 0.5, 0.1), epochs=4500, shuffle=False)
    assert (status, float(out)) == (0, pytest.approx(expected.sse[-1], rel=1e-3))
    np.testing.assert_allclose(
        nnsim.predict(nnsim.load_network("a.net"), patterns), nnsim.predict(expected.network, patterns), atol=1e-4
    )


def test_analyze_within_a_script_is_ours(run):
    script = """while SSE > 0.2 do trainNet() endwhile; saveResult("r", 1, PAT, FALSE, TRUE)
    execute("analyze -s -e WTA -i r", a, b, n, c, d, e, f, wrong); print(n, " ", wrong, " ", EXIT_CODE)"""
    assert run(TRAIN + script, "-q") == (0, "8 0 0\n", "")


@pytest.mark.parametrize(
    ("script", "line", "words"),
    [
        ('print("a")\nwhile TRUE do\n print(1)\n', 3, "'while' of line 2 is open"),
        ("x := 1\nif x > 0\n print(x) endif", 2, "'then'"),
        ("print(1)\ntrainnet()", 2, "Write trainNet"),
        ("x := 1.", 1, "as in 1.0"),
        ('print("a)', 1, "Close the string"),
        ("SSE := 1", 1, "cannot be assigned"),
        ("x :=\n1", 1, "where a value should"),
        ("\n\nendif", 3, "closes nothing"),
        ("\nprint(1 / 0)", 2, "no finite result"),
        ("print(nothing + 1)", 1, "Assign it first"),
        ("if 1 then print(1) endif", 1, "truth value"),
        ("trainNet()", 1, "loadPattern first"),
        ('\nloadNet("none.net")', 2, "none.net: Cannot read it"),
        ("loadNet(3)", 1, "Argument 1 of loadNet is an integer"),
        ('setInitFunc("Random")', 1, "Randomize_Weights"),
        (TRAIN + 'saveResult("r", 3, 9)', 2, "8 patterns"),
    ],
)
def test_mistakes_name_line_and_remedy(run, script, line, words):
    status, out, err = run(script, "-q")
    assert (status, out) == (1, "")
    assert f"at line {line}:" in err
    assert words in err


def test_flags(run, tmp_path, monkeypatch, capsys):
    assert run(TRAIN + 'execute("echo > made")', "-p") == (0, "", "")
    assert not (tmp_path / "made").exists()
    assert run(TRAIN + "trainNet(1); print(CYCLES)\r\n", "-s", "-l", "log") == (0, "", "")
    assert (tmp_path / "log").read_text().endswith("0.5 0.5 0.1 \n1\n")
    assert run("print(1)", "-l", "script.bat")[0] == 1
    monkeypatch.setattr(sys, "stdin", io.StringIO("exit(3)"))
    assert main(["batchman", "-q"]) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="it has no kill")
def test_a_signal_lets_the_script_save_its_work(run):
    before = signal.getsignal(signal.SIGTERM)
    script = f'execute("kill -TERM {os.getpid()}"); while SIGNAL == 0 do trainNet() endwhile; print(SIGNAL)'
    assert run(TRAIN + script, "-q")[:2] == (0, "15\n")
    assert signal.getsignal(signal.SIGTERM) == before


def test_only_correlated_units_are_jogged(run):
    script = """setInitFunc("Randomize_Weights", 0.3, 0.3); jogCorrWeights(-0.1, 0.1, 0.999); saveNet("a.net")
    setSeed(1); setInitFunc("Randomize_Weights", 1, -1); initNet(); saveNet("b.net")
    jogCorrWeights(-0.1, 0.1, 0.0); saveNet("c.net")"""
    assert run(TRAIN + script, "-q")[0] == 0
    start, a, b, c = (weights_of(name)[1] for name in ("encoder_8-3-8.net", "a.net", "b.net", "c.net"))
    assert (np.count_nonzero(start != a), np.count_nonzero(b != c)) == (0, 8)


@pytest.mark.parametrize("rule", ["CC", "TACOMA"])
def test_a_script_grows_a_cascade(run, rule):
    nnsim.save_network(nnsim.build("2-1", seed=0), "flat.net")
    script = f"""loadNet("flat.net"); loadPattern("xor.pat"); setSeed(1); setLearnFunc("{rule}")
    setCascadeParams(0.2, "Quickprop", FALSE, FALSE, "SBC", 0.04, 25, 200, 8)
    for i := 1 to 6 do trainNet() endfor; saveNet("grown.net")"""
    status, _, err = run(script)
    assert (status, "Rprop" in err) == (0, True)
    assert nnsim.evaluate(nnsim.load_network("grown.net"), nnsim.load_patterns("xor.pat")).accuracy == 1


def test_results_keep_their_range_under_any_name(run, tmp_path):
    assert main(shlex.split("predict encoder_8-3-8.net encoder_8.pat -o a.res --first 3 --last 5 --with-inputs")) == 0
    results = nnsim.load_results((tmp_path / "a.res").rename("trial.7"))
    patterns = nnsim.load_patterns("encoder_8.pat")
    assert results.numbers.tolist() == [3, 4, 5]
    np.testing.assert_array_equal(results.inputs, patterns.inputs[2:5])
    np.testing.assert_allclose(
        results.outputs, nnsim.predict(nnsim.load_network("encoder_8-3-8.net"), patterns)[2:5], 1e-6
    )
    assert len(nnsim.load_table("trial.7")) == len(results.scores()) == 3
    main(shlex.split("predict encoder_8-3-8.net encoder_8.pat -o b.res --without-targets"))
    with pytest.raises(nnsim.NnsimError, match="no targets"):
        nnsim.load_results("b.res").scores()
    (tmp_path / "cut").write_text((tmp_path / "trial.7").read_text().partition("#5")[0])
    with pytest.raises(nnsim.NnsimError, match="Copy it again"):
        nnsim.load_results("cut")


def test_parameters_that_outlive_their_rule_draw_a_warning(run):
    script = 'setLearnFunc("Rprop", 0.1, 50, 4); loadNet("xor.net"); loadPattern("xor.pat"); trainNet()'
    assert "Call setLearnFunc after loadNet" in run(script)[2]


@pytest.mark.parametrize(("family", "changes"), [("art1", {"vigilance": 0.9}), ("map", {"grid": "hexagonal"})])
def test_a_script_keeps_what_the_file_says_of_nnsims_own_rules(run, family, changes):
    project = nnsim.template(family, "8-3x2")
    project = project.with_rule(type(project.rule)(**changes))
    nnsim.save_project(project, "own.net")
    script = 'loadNet("own.net"); loadPattern("encoder_8.pat"); trainNet(); print(SSE > 0); saveNet("own.net")'
    assert run(script, "-q")[1] == "TRUE\n"
    assert nnsim.load_project("own.net").rule == project.rule


def test_a_range_of_patterns_takes_all_their_windows(run):
    files = [str(DATA / "snns" / "made" / name) for name in ("td_two_layers.net", "td_bumps_variable.pat")]
    assert main(["predict", *files, "--last", "2", "-o", "a.res"]) == 0
    assert nnsim.load_results("a.res").patterns.tolist() == [1, 1, 1, 2]
