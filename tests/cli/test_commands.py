"""The command line."""

import csv
import shlex
import subprocess
import sys
from configparser import ConfigParser
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nnsim
from nnsim.cli.main import main
from nnsim.project.exercise import Goal
from tests.support import exercise_file, shared


def test_info(nnsim_says, capsys):
    facts = nnsim_says("info font_untrained.net")
    assert (facts["units"], facts["links"], facts["cannot_run"]) == (699, 4752, None)
    assert main(["info", "font.pat"]) == 0
    assert capsys.readouterr().out == "Pattern set font: 150 patterns, 576 inputs, 75 targets, 75 classes\n"


def test_new_train_and_predict_agree_with_python(nnsim_says):
    nnsim_says("new 4-2-4 -o e.net")
    report = nnsim_says("train e.net encoder_4.pat --rule rprop --set delta0=0.6 --epochs 50 --no-shuffle -o t.net")
    run = nnsim.train(
        nnsim.build("4-2-4", seed=0), nnsim.load_patterns("encoder_4.pat"), nnsim.rules.Rprop(0.6), epochs=50
    )
    assert report["sse"] == run.sse.tolist()
    assert nnsim_says("predict t.net encoder_4.pat -o out.csv")["accuracy"] == 1
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["prediction"] for row in rows] == ["1", "2", "3", "4"]
    np.testing.assert_allclose([float(row["p_2"]) for row in rows], nnsim.predict(run.network, np.eye(4))[:, 1])


def test_a_project_remembers_the_run_and_continues_it(nnsim_says):
    whole = nnsim_says("train xor.net xor.pat --rule BackpropMomentum --epochs 20 --seed 3")["sse"]
    first = nnsim_says("train xor.net xor.pat --rule BackpropMomentum --epochs 10 --seed 3 -o p.nnsim")["sse"]
    assert first + nnsim_says("train p.nnsim -o p.nnsim")["sse"] == whole
    assert nnsim_says("info p.nnsim")["runs"] == 2


def test_convert(nnsim_says):
    for step in ("xor.pat a.csv", "a.csv b.pat.gz", "xor.net a.nnsim", "a.nnsim b.net"):
        nnsim_says(f"convert {step}")
    assert nnsim.load_patterns("b.pat.gz").changed(name="xor") == nnsim.load_patterns("xor.pat")
    assert nnsim.load_network("b.net") == nnsim.load_network("xor.net")


def test_a_diverged_run_fails(nnsim_says):
    nnsim_says("new 2-1 --activation Act_IdentityPlusBias -o l.net")
    assert nnsim_says("train l.net xor.pat --set eta=100", status=1)["stop"] == "diverged"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("info missing.net", "missing.net: Cannot read it"),
        ("new 100000-100000 -o a.net", "more than nnsim's limit"),
        ("train xor.net font.pat", "font.pat: The patterns have 576 inputs, the network 2"),
        ("train xor.net xor.pat --set speed=1", "no parameter 'speed'. It has: eta, dmax"),
        ("train xor.net xor.pat --epochs many", "epochs cannot be 'many'"),
        ("train xor.net xor.pat -o nowhere/a.net", "the folder is missing"),
        ("predict xor.net xor.pat -o xor.pat", "would replace a file that it is made from"),
        ("convert xor.pat a.net", "There is no network here"),
        ("train", "arguments are required: network"),
        ("trian", "neither a file nor a command"),
    ],
)
def test_bad_input_gets_one_message(nnsim_says, line, message):
    assert message in nnsim_says(line, status=2)["error"]


def test_importing_loads_nothing_heavy():
    code = "import sys, nnsim; print({'PySide6', 'pandas', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_desktop_entry_starts_this_installation(nnsim_says, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    entry, icon = map(Path, nnsim_says("desktop")["files"])
    fields = ConfigParser(interpolation=None)
    fields.read(entry)
    assert entry.is_relative_to(tmp_path) and icon.stem == fields["Desktop Entry"]["Icon"]
    command = shlex.split(fields["Desktop Entry"]["Exec"].replace("%F", "--version"))
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.startswith("nnsim ")


def test_an_exercise_whose_solution_misses_its_goal_fails_the_check(nnsim_says):
    project = nnsim.load_project(exercise_file("course-05-xor"))
    goals = (*project.exercise.goals, Goal("Use 99 units.", units=99))
    nnsim.save_project(replace(project, exercise=replace(project.exercise, goals=goals)), "hard.nnsim")
    assert nnsim_says("exercises hard.nnsim --check", status=1)["exercises"][0]["unmet"] == ["Use 99 units."]


def test_an_error_that_rises_again_is_not_called_a_plateau(capsys):
    files = [str(shared(f"snns/examples/{name}")) for name in ("letseq_h_elm.net", "letseq_train.pat")]
    assert main(["train", *files, "--epochs", "100"]) == 0
    assert "The error has risen again" in capsys.readouterr().out
