"""No command replaces its input, loses long work, or blames the wrong file."""

import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

import nnsim
from nnsim.cli import experiments
from nnsim.experiments import trials
from nnsim.training.trainer import Trainer
from tests.support import DATA


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "sweep xor.net data.csv -o data.csv",
        "sweep xor.net xor.pat --validation data.csv -o link.csv",
        "sweep p.nnsim --best p.nnsim",
        "sweep p.nnsim -o a.nnsim --best ./a.nnsim",
        "capacity p.nnsim -o p.nnsim",
        "convert data.csv data.csv",
        "train xor.net p.nnsim -o p.nnsim",
        "predict xor.net data.csv -o data.csv",
        "predict xor.net xor.pat --payoffs data.csv -o data.csv",
    ],
)
def test_no_input_is_replaced(nnsim_says, line):
    nnsim_says("convert xor.pat data.csv")
    nnsim_says("train xor.net xor.pat -o p.nnsim")
    Path("link.csv").symlink_to("data.csv")
    before = contents()
    assert "name" in nnsim_says(line, 2)["error"]
    assert contents() == before


def test_the_best_trial_is_saved_with_the_earlier_runs_and_the_results(nnsim_says):
    nnsim_says("train xor.net xor.pat -o p.nnsim")
    nnsim_says("train p.nnsim -o p.nnsim")
    nnsim_says("sweep p.nnsim --vary eta=0.5,2 --seeds 2 --best best.nnsim")
    best = nnsim.load_project("best.nnsim")
    assert [run.name[:2] for run in best.runs] == ["1:", "2:", "3:"]
    assert [len(each.trials) for each in nnsim.outcomes(best)] == [4]


def test_a_failed_output_loses_neither_the_others_nor_the_trials(nnsim_says, monkeypatch):
    def save(outcome, path):
        if path.name == "a.csv":
            raise nnsim.NnsimError("a.csv: The disk is full.")
        nnsim.save_outcome(outcome, path)

    line = "sweep xor.net xor.pat --seeds 3 --seed 4711 -o a.csv -o b.html --best c.net"
    with monkeypatch.context() as failing:
        failing.setattr(experiments, "save_outcome", save)
        assert "disk is full" in nnsim_says(line, 2)["error"]
    assert Path("b.html").exists() and Path("c.net").exists()
    monkeypatch.setattr(trials, "run_trial", None)  # so the trials must come from the journal
    assert nnsim_says(line)["trials"] == len(nnsim.load_table("a.csv")) == 3


def during_training(monkeypatch, action):
    advance = Trainer.advance

    def advancing(trainer, *most):
        if trainer.epochs_done:
            action()
        return advance(trainer, min([*most, 40]))

    monkeypatch.setattr(Trainer, "advance", advancing)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_kept_beside_the_output(nnsim_says, monkeypatch, number):
    monkeypatch.setattr(signal, "getsignal", lambda _: None)  # a background job starts with Ctrl+C ignored
    nnsim_says("train xor.net xor.pat --epochs 0 -o p.nnsim")
    Path("p.interrupted.nnsim").write_text("an earlier one")
    before = contents()
    during_training(monkeypatch, lambda: signal.raise_signal(number))
    message = nnsim_says("train p.nnsim --epochs 1000000 -o p.nnsim", 130)["error"]
    assert message == "Interrupted after 20 epochs. What was learned is kept in p.interrupted-2.nnsim."
    assert before.items() < contents().items()
    kept, start, patterns = (
        nnsim.load_network("p.interrupted-2.nnsim"),
        nnsim.load_network("xor.net"),
        nnsim.load_patterns("xor.pat"),
    )
    monkeypatch.undo()
    assert kept == nnsim.train(start, patterns, epochs=20).network


def test_an_output_that_was_saved_meanwhile_is_not_replaced(nnsim_says, monkeypatch):
    during_training(monkeypatch, lambda: Path("out.net").write_text("somebody's work"))
    assert nnsim_says("train xor.net xor.pat -o out.net", 2)["error"].endswith("kept in out.rescued.net.")
    assert Path("out.net").read_text() == "somebody's work" and nnsim.load_network("out.rescued.net").n_links


@pytest.mark.parametrize(
    ("line", "blamed"),
    [
        ("train xor.net xor.pat --rule Kohonen", "xor.net"),
        ("train xor.net xor.pat --validation encoder_4.pat", "encoder_4.pat"),
        ("train xor.net encoder_4.pat", "encoder_4.pat"),
        ("convert xor.pat out.net", "xor.pat"),
        ("convert xor.net out.pat", "xor.net"),
    ],
)
def test_the_file_at_fault_is_named(nnsim_says, line, blamed):
    assert nnsim_says(line, 2)["error"].startswith(f"{blamed}: ")


def test_targets_out_of_reach_are_named_and_the_remedy_works(nnsim_says):
    files = f"{DATA}/faults/answers/unscaled.net {DATA}/faults/answers/unscaled.pat"
    (warning,) = nnsim_says(f"train {files}")["warnings"]
    assert "from 20 to 120" in warning and "between 0 and 1" in warning and "linear outputs" in warning
    mended = nnsim_says(f"train {files} --output-activation Act_IdentityPlusBias --rule Rprop --epochs 1000")
    assert not mended["warnings"] and mended["sse"][-1] < 1


@pytest.mark.parametrize(
    ("family", "rule"), [("map", "SelfOrganisingMap"), ("rbf", "RBF_Weights"), ("hopfield", "HebbStorage")]
)
@pytest.mark.parametrize("name", ["a.net", "a.nnsim"])
def test_new_and_info_name_the_rule_that_trains(nnsim_says, family, rule, name):
    sizes = {"map": "2-3x3", "rbf": "2-4-1", "hopfield": "3x3"}[family]
    assert nnsim_says(f"new {sizes} --family {family} -o {name}")["learning_function"] == rule
    assert nnsim_says(f"info {name}")["learning_function"] == rule
    assert b"Std_Backpropagation" not in Path(name).read_bytes()


@pytest.mark.parametrize("line", ["train xor.net xor.pat", "sweep xor.net xor.pat --seeds 1"])
def test_memory_does_not_grow_with_the_epochs(nnsim_says, line, monkeypatch):
    from nnsim.cli.main import main

    monkeypatch.setattr("nnsim.training.trainer._HISTORY_ROWS", 10_000)
    main([*line.split(), "--epochs", "10"])
    tracemalloc.start()
    main([*line.split(), "--epochs", "500000"])  # whose history would take 24 MB
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6


def test_a_reader_that_stops_early_gets_no_traceback():
    files = [nnsim.examples() / name for name in ("font_untrained.net", "font.pat")]
    command = [sys.executable, "-m", "nnsim", "predict", *files]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs X11")
def test_a_dead_display_gets_one_message():
    environment = os.environ | {"DISPLAY": ":4711", "QT_QPA_PLATFORM": "xcb"}
    done = subprocess.run([sys.executable, "-m", "nnsim"], env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("nnsim: The window cannot be opened") and done.stderr.count("\n") == 1


def test_a_run_that_diverges_leaves_its_project_alone_and_as_private_as_it_was(nnsim_says):
    nnsim_says("train xor.net xor.pat --output-activation Act_IdentityPlusBias --rule Rprop -o p.nnsim")
    Path("p.nnsim").chmod(0o600)
    before = Path("p.nnsim").read_bytes()
    nnsim_says("train p.nnsim --rule BackpropBatch --set eta=9 --epochs 500 -o p.nnsim", status=1)
    assert Path("p.nnsim").read_bytes() == before and nnsim.load_project("p.diverged.nnsim").runs
    assert Path("p.diverged.nnsim").stat().st_mode == Path("p.nnsim").stat().st_mode
