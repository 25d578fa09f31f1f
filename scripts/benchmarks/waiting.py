"""What a user of the command line or of Python waits for."""

import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.report import at_most, chosen_rows
from benchmarks.workloads import EXAMPLES, stock, synthetic
from make_tables import mailing
from snns_kernel import Snns

import nnsim
from nnsim.tables.table_edits import as_table
from nnsim.training.settings import Settings

# Resets the kernel's record of the peak, so that it counts from the idle process.
_FOOTPRINT = """
import re, sys, time, nnsim
from pathlib import Path
def status(key): return int(re.search(key + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
nnsim.train(nnsim.build("2-1"), nnsim.generators.TruthTable().make())
Path("/proc/self/clear_refs").write_text("5")
idle, started = status("VmRSS"), time.perf_counter()
nnsim.train(nnsim.load_network(sys.argv[1]), nnsim.load_patterns(sys.argv[2]), epochs=1)
print(time.perf_counter() - started, status("VmHWM") - idle)
"""


def best(action, times: int = 3) -> float:
    return min(timeit.repeat(action, number=1, repeat=times))


def command(*words, times: int = 3) -> float:
    return best(
        partial(subprocess.run, [sys.executable, "-m", "nnsim", *words], check=True, capture_output=True), times
    )


def train_command(folder: Path):
    files = EXAMPLES / "font_untrained.net", EXAMPLES / "font.pat"
    taken = command("train", *files, "--epochs", "50", "-o", folder / "font.net")
    yield at_most("`nnsim train`, font, 50 epochs, whole process", taken, 1, "s")


def reading(folder: Path):
    network, patterns = synthetic("320-300-14", 2650)
    nnsim.save_network(network, folder / "a.net")
    nnsim.save_patterns(patterns, folder / "a.pat")
    snns = Snns()
    for name, path, function in (
        ("a 100,000-link `.net`", folder / "a.net", "loadNet"),
        (f"a {(folder / 'a.pat').stat().st_size / 1e6:.0f} MB `.pat`", folder / "a.pat", "loadNewPatterns"),
    ):
        theirs = min(snns.seconds("s <- SnnsRObjectFactory()", f's${function}("{path}")') for _ in range(3))
        yield at_most(
            f"Reading {name}, against SNNS", best(partial(nnsim.load_project, path)) * 1000, theirs * 1000, "ms"
        )


def denormals(folder: Path):
    """The error falls to zero, and the momentum of the blank pixels' links dies away."""
    network, patterns = stock("font_untrained", "font")
    for rule in (nnsim.rules.BackpropMomentum(0.8, 0.6, 0), nnsim.rules.Rprop()):
        late = nnsim.train(network, patterns, rule, epochs=10_000).network
        early, late = (best(partial(nnsim.train, each, patterns, rule, epochs=300)) for each in (network, late))
        yield at_most(f"Time per epoch after 10,000, against the first: {rule.title}", late / early, 1.1, "x")


def growth(folder: Path):
    for name, small, large in (
        ("1 million links", ("500-195-10", 10), ("1600-620-10", 10)),
        ("1 million patterns of 32 inputs", ("32-20-2", 100_000), ("32-20-2", 1_000_000)),
    ):
        taken = []
        for network, patterns in (synthetic(*small), synthetic(*large)):
            nnsim.save_network(network, folder / "a.net")
            nnsim.save_patterns(patterns.changed(inputs=patterns.inputs.round(3)), folder / "a.pat")
            time.sleep(0.2)
            found = subprocess.check_output([sys.executable, "-c", _FOOTPRINT, folder / "a.net", folder / "a.pat"])
            seconds, peak = map(float, found.split())
            taken.append(seconds)
        arrays = sum(
            np.size(a) * 4
            for a in (network.links.source, network.links.target, network.weights, patterns.inputs, patterns.targets)
        )
        yield at_most(
            f"{name}, read and trained once ({taken[1]:.2g} s), against a tenth of them", taken[1] / taken[0], 12, "x"
        )
        yield at_most(f"{name}: peak memory over the arrays' {arrays / 1e6:.0f} MB", peak / arrays, 3, "x")


def tables(folder: Path):
    telco = EXAMPLES.parents[1] / "tables" / "telco-churn.csv"
    yield at_most("`nnsim fit`, telco churn, file to report", command("fit", telco, "--target", "Churn"), 10, "s")
    for count, goal in ((5000, 10), (50_000, 30), (500_000, 100)):
        rows = as_table(mailing(np.random.default_rng(0), count, 1))
        nnsim.save_table(rows, folder / "rows.csv")
        words = "fit", folder / "rows.csv", "--target", "cancels", "-o", folder / "model.nnsim"
        yield at_most(f"`nnsim fit`, {count:,} rows of 34 columns", command(*words, times=1), goal, "s")
        words = "predict", folder / "model.nnsim", folder / "rows.csv", "-o", folder / "scored.csv"
        yield at_most(f"`nnsim predict`, {count:,} rows", command(*words, times=1), 4, "s")


def experiments(folder: Path):
    network, patterns = stock("font_untrained", "font")
    font = nnsim.Project(network, rule=nnsim.rules.BackpropMomentum(), settings=Settings(50)).with_set(patterns)
    grid = {"eta": [0.2, 0.3, 0.5, 1.0], "mu": [0.9, 0.7, 0.5, 0], "noise": [0, 0.1, 0.2]}
    one, two = (best(partial(nnsim.sweep, font, grid, 5, workers), 2) for workers in (1, 2))
    yield at_most("48 font settings × 5 seeds × 50 epochs, on two cores", two, 5, "s")
    yield at_most("The same, against one core", two / one, 1 / 1.7, "x")
    xor = nnsim.Project(nnsim.build("2-2-1"), rule=font.rule, settings=Settings(1000)).with_set(
        nnsim.generators.TruthTable().make()
    )
    yield at_most("1,000 XOR seeds × 1,000 epochs", best(partial(nnsim.sweep, xor, {}, 1000), 2), 3, "s")


def rows(folder: Path, only: str):
    return chosen_rows((train_command, reading, denormals, growth, tables, experiments), folder, only)
