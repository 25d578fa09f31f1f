"""Pruning as a script sets it: one link or unit at a time, with retraining in between."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnsim.batch.simulator import Simulator
from nnsim.experiments.pruning import check_prunable
from nnsim.experiments.saliency import METHODS, SNNS_NAMES, Memory
from nnsim.network.network import Role
from nnsim.optimisers.idle_units import without_idle_units


class PruningPlan(NamedTuple):
    """In the order of setPruningFunc's parameters."""

    increase: float = 10.0  # of the SSE that is accepted, in per cent
    accepted: float = 5.0  # an SSE that is accepted in any case
    undoes_last: bool = True
    first_epochs: int = 1000
    retraining: int = 100
    goal: float = 1.0  # ends training early
    surgeon_start: float = 1e-6  # nnsim's brain surgeon needs none
    prunes_inputs: bool = True
    prunes_hidden: bool = True


def cut_once(simulator: Simulator, plan: PruningPlan, memory: Memory) -> bool:
    """Remove what matters least. False if there is nothing left to remove."""
    network, method = simulator.need_network(), SNNS_NAMES[simulator.network.snns.pruning_function or "MagPruning"]
    check_prunable(network, simulator.rule(), takes_windows=False)
    smaller = METHODS[method](network, simulator.patterns, 1, memory)
    smaller = without_idle_units(smaller) if plan.prunes_hidden else smaller
    if plan.prunes_inputs:  # SNNS marks an input that feeds nothing as special
        is_idle = (smaller.units.role == Role.INPUT) & ~np.isin(np.arange(smaller.n_units), smaller.links.source)
        smaller = replace(smaller, units=smaller.units.assign(is_idle, frozen=True))
    simulator.network = smaller
    return smaller.n_links < network.n_links


def _trained(simulator: Simulator, plan: PruningPlan, epochs: int) -> float:
    sse = simulator.train()
    for _ in range(epochs - 1):
        if sse <= plan.goal:
            break
        sse = simulator.train()
    return sse


def prune(simulator: Simulator, plan: PruningPlan, memory: Memory) -> None:
    """Train, then cut and retrain until the error is too high."""
    limit = max(_trained(simulator, plan, plan.first_epochs) * (1 + plan.increase / 100), plan.accepted)
    while True:
        before = simulator.network
        has_cut = cut_once(simulator, plan, memory)
        # SNNS goes by the absolute errors here, and the same links are to go.
        if (error := float(np.abs(simulator.misses()).sum())) > plan.goal:
            error = _trained(simulator, plan, plan.retraining)
        if not (has_cut and error <= limit):
            simulator.network = before if plan.undoes_last else simulator.network
            return
