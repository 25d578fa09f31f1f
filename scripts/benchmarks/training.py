"""Training speed beside the peers."""

import os
from pathlib import Path

import numpy as np
from benchmarks import peers
from benchmarks.workloads import Workload, workloads

import nnsim
from nnsim import rules

ROUNDS = 3
LEAST_SECONDS = 0.2
RULES = {
    "plain": rules.Std_Backpropagation(0.05),
    "momentum": rules.BackpropMomentum(0.05, 0.5, 0.1),
    "Rprop": rules.Rprop(0.01),
    "Quickprop": rules.Quickprop(0.001),
}


def race(timers: dict) -> dict[str, float]:
    """Each one's best seconds per epoch, over rounds in which all take turns."""
    epochs = dict.fromkeys(timers, 1)
    for name, timer in timers.items():
        timer(1)
        while (taken := timer(epochs[name])) < LEAST_SECONDS:
            epochs[name] = int(epochs[name] * min(10, 1.3 * LEAST_SECONDS / max(taken, 1e-3))) + 1
    rounds = [{name: timer(epochs[name]) / epochs[name] for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: min(each[name] for each in rounds) for name in timers}


def micro(seconds: float | None) -> str:
    return "" if seconds is None else f"{float(f'{seconds * 1e6:.3g}'):,g}"


def check_error(snns: peers.SnnsPeer, workload: Workload, rule) -> None:
    ours = nnsim.train(workload.network, workload.patterns, rule, epochs=2, shuffle=False).sse
    np.testing.assert_allclose(ours, snns.errors(rule, 2), rtol=1e-3, err_msg=f"{workload.name}, {rule}")


def _share_of_sgemm(workload: Workload, rule) -> float:
    square = np.ones((2048, 2048), np.float32)
    taken = race(
        {
            "ours": peers.ours(workload, rule),
            "sgemm": lambda n: sum(peers.seconds(np.matmul, square, square) for _ in range(n)),
        }
    )
    # Every link is used forwards and for its gradient; those after the first layer also carry the error back.
    products = (3 * workload.network.n_links - workload.sizes[0] * workload.sizes[1]) * len(workload.patterns)
    return products / taken["ours"] / (2048**3 / taken["sgemm"])


def rows(folder: Path, only: str):
    os.sched_setaffinity(0, {min(cores := os.sched_getaffinity(0))})  # JAX has no setting for its threads
    snns, chosen = peers.SnnsPeer(folder), [each for each in workloads() if only in each.name]
    contenders = {
        "nnsim": peers.ours,
        "SNNS": snns,
        "FANN": peers.fann,
        "scikit-learn": peers.scikit_learn,
        "PyTorch": peers.pytorch,
        "JAX": peers.jax_peer,
    }
    yield from (["µs per epoch", "Rule", *contenders, "Over the fastest", "Target"], ["---"] * 2 + ["---:"] * 8)
    for workload in chosen:
        for title, rule in RULES.items():
            timers = {name: timer for name, each in contenders.items() if (timer := each(workload, rule))}
            check_error(snns, workload, rule)
            taken, goal = race(timers), workload.goals[rule.period > 1]
            lead = min(taken[name] for name in taken if name != "nnsim") / taken["nnsim"]
            lead = taken["SNNS"] / taken["nnsim"] if workload.name == "font" else lead
            result, target, is_met = f"{lead:.1f}x", f"{goal}x", lead >= goal
            if not goal:
                share = _share_of_sgemm(workload, rule)
                result, target, is_met = f"{result}, {share:.0%} of sgemm", "80%", share >= 0.8
            yield [
                workload.name,
                title,
                *(micro(taken.get(name)) for name in contenders),
                result,
                target + " **missed**" * (not is_met),
            ]
    os.sched_setaffinity(0, cores)
    yield []
