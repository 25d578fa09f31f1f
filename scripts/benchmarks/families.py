"""The other families beside the SNNS kernel, which is their only peer. Those given by size are synthetic."""

import sys
from pathlib import Path

import numpy as np
from benchmarks import peers
from benchmarks.training import micro, race
from benchmarks.workloads import Workload, stock, synthetic

import nnsim
from nnsim import rules
from nnsim.batch.interpreter import run_script
from nnsim.batch.log import Log

_TARGET = 2
# Rprop, 16 candidates and up to 300 iterations, checked every 25, as in nnsim.
_CASCADE = [0.5, 1.2, 1e-4, 0.5, 1.2, 0, 0.2, 3, 0, 0.01, 25, 300, 16, 1, 0.01, 25, 300]


def _random(family: str, sizes: str, count: int, hard: bool = False) -> tuple[nnsim.Network, nnsim.Patterns]:
    project, rng = nnsim.template(family, sizes), np.random.default_rng(0)
    network = project.network
    inputs = rng.uniform(-1, 1, (count, network.n_inputs))
    classes = np.sin(
        inputs @ rng.standard_normal((network.n_inputs, max(network.n_outputs, 2))) * (1 if hard else 0.01)
    ).argmax(axis=1)
    patterns = (
        nnsim.Patterns(np.sign(inputs))
        if family == "auto"
        else nnsim.Patterns(inputs, np.eye(network.n_outputs)[classes] if network.n_outputs else None)
    )
    return project.rule.initialise(network, patterns, 0), patterns


def _numbered(network: nnsim.Network, patterns: nnsim.Patterns) -> tuple[nnsim.Network, nnsim.Patterns]:
    return nnsim.template("lvq", f"{network.n_inputs}-1").network, nnsim.Patterns(patterns.inputs, patterns.winners)


def _by_epochs():
    yield "laser", stock("laser_untrained", "laser_999"), rules.JE_BP(0.2)
    yield "letseq", stock("letseq_elman_untrained", "letseq_train"), rules.JE_BP(0.2)
    yield "letseq", stock("letseq_elman_untrained", "letseq_train"), rules.JE_Rprop()
    yield "xor_rec", stock("xor_rec", "xor_rec1"), rules.BPTT(0.05)
    yield "8-24-4 × 300", _random("recurrent", "8-24-4", 300), rules.BPTT(0.05)
    yield "8-24-4 × 300", _random("recurrent", "8-24-4", 300), rules.BBPTT()
    yield "35 units × 26", _random("auto", "5x7", 26), rules.RM_delta(0.01, 10)
    yield "35 units × 26", _random("auto", "5x7", 26), rules.Hebbian(0.001, 1, 3)
    yield "som_cube", stock("som_cube", "som_cube"), rules.Kohonen(0.1, 3, 1, 1, 16)
    yield "16-40-4 × 1,000", _random("counterpropagation", "16-40-4", 1000), rules.Counterpropagation()
    yield "8-30-3 × 500", _random("rbf", "8-30-3", 500), rules.RadialBasisLearning(1e-5, 0, 1e-4)
    yield "letters", stock("letters_untrained", "letters"), rules.RpropMAP(0.01, interval=0)
    yield "letters", stock("letters_untrained", "letters"), rules.BackPercolation(0.1)
    yield "letters", stock("letters_untrained", "letters"), rules.MonteCarlo()
    yield "letters", stock("letters_untrained", "letters"), rules.Sim_Ann_SS()
    yield "bdg_TDNN", stock("bdg_TDNN_untrained", "bdg_TDNN"), rules.TimeDelayBackprop(eta=0.2)
    yield "art1_letters", stock("art1_letters", "art1_letters"), rules.ART1(0.7)
    yield "art2_tetra", stock("art2_tetra", "art2_tetra_high"), rules.ART2(0.99)
    yield "artmap", stock("artmap", "artmap_train"), rules.ARTMAP()


def _whole_runs():
    """Name, task, rule, epochs and SNNS's parameters."""
    spirals = nnsim.generators.Spirals().make()
    yield "32-20-2 × 1,000", synthetic("32-20-2", 1000), rules.SCG(), 30, [0.01, 1e-6]
    yield "16-4 × 2,000", _random("dda", "16-4", 2000), rules.RBF_DDA(), 3, [0.4, 0.2, 20]
    yield (
        "dlvq_ziff",
        stock("dlvq_ziff_untrained", "dlvq_ziff_100"),
        rules.Dynamic_LVQ(cycles=10),
        1,
        [0.03, 0.03, 10, 1],
    )
    yield "64-1 × 3,000", _numbered(*_random("dda", "64-8", 3000)), rules.Dynamic_LVQ(cycles=20), 1, [0.03, 0.03, 20, 1]
    yield "two spirals", (nnsim.template("cascade").network, spirals), rules.CascadeCorrelation(), 10, _CASCADE
    yield "16-4 × 2,000", _random("cascade", "16-4", 2000, hard=True), rules.CascadeCorrelation(), 6, _CASCADE


def _our_run(workload: Workload, rule, epochs: int):
    """Cascade-Correlation adds its first unit in the second epoch here, and in SNNS in the first."""

    def once() -> float:
        return peers.seconds(
            nnsim.train,
            workload.network,
            workload.patterns,
            rule,
            epochs=epochs + (rule.snns_name == "CC"),
            shuffle=False,
        )

    return lambda times: sum(once() for _ in range(times))


def _their_run(snns: peers.SnnsPeer, workload: Workload, rule, epochs: int, parameters: list[float]):
    snns(workload, rule)
    return lambda times: sum(snns.whole_run(rule, epochs, parameters) for _ in range(times))


def _script(workload: Workload, folder: Path):
    """The time that a script of so many epochs takes, less that of one with a single epoch."""
    network, patterns = folder / "script.net", folder / "script.pat"
    nnsim.save_network(workload.network, network)
    nnsim.save_patterns(workload.patterns, patterns)

    def seconds(epochs: int) -> float:
        text = f'loadNet("{network}"); loadPattern("{patterns}"); while CYCLES < {epochs} do trainNet() endwhile'
        return peers.seconds(run_script, text, Log(sys.stderr, has_messages=False))

    return lambda times: max(seconds(times + 1) - seconds(1), 1e-9)


def rows(folder: Path, only: str):
    snns = peers.SnnsPeer(folder)
    yield from (["µs", "Rule", "nnsim", "SNNS", "Over SNNS", "Target"], ["---"] * 2 + ["---:"] * 4)
    for name, task, rule, *run in (*_by_epochs(), *_whole_runs()):
        if only in f"{name} {type(rule).__name__}":
            workload = Workload(name, *task, (_TARGET, _TARGET))
            if run:
                timers = {"ours": _our_run(workload, rule, run[0]), "theirs": _their_run(snns, workload, rule, *run)}
            else:
                timers = {"ours": peers.ours(workload, rule), "theirs": snns(workload, rule)}
            ours, theirs = race(timers).values()
            title = f"{name}, {f'{run[0]} epochs with set-up' if run else 'per epoch'}".replace(" 1 epochs", " 1 epoch")
            target = f"{_TARGET}x" + " **missed**" * (theirs / ours < _TARGET)
            yield [title, type(rule).__name__, micro(ours), micro(theirs), f"{theirs / ours:.1f}x", target]
    yield []
    yield from (
        ["µs for each trainNet()", "nnsim batchman", "SNNS's kernel", "Ratio", "Target"],
        ["---"] + ["---:"] * 4,
    )
    for name, target in (("font", 8), ("xor", 1)):
        if only in f"{name} script":
            workload, rule = Workload(name, *stock(f"{name}_untrained", name), (1, 1)), rules.Std_Backpropagation(0.2)
            ours, theirs = race({"ours": _script(workload, folder), "theirs": snns(workload, rule)}).values()
            yield [
                name,
                micro(ours),
                micro(theirs),
                f"{theirs / ours:.1f}x",
                f"{target}x" + " **missed**" * (theirs / ours < target),
            ]
    yield []
