"""Pruning and rewiring: training that changes the links. Each yields the network as it goes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import Declared, parameter
from nnsim.engine.requirements import check_runnable, check_trainable
from nnsim.errors import NnsimError, Report
from nnsim.experiments.saliency import METHODS, SNNS_NAMES, UNIT_METHODS, Memory
from nnsim.network import edits, layout
from nnsim.network.network import Links, Network, Role
from nnsim.network.sharing import has_shared_weights
from nnsim.optimisers.idle_units import without_idle_units
from nnsim.optimisers.rule import Rule, has_radial_units
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project


def check_prunable(network: Network, rule: Rule, takes_windows: bool) -> None:
    if not check_runnable(network).is_feed_forward or not rule.takes_any_links or has_radial_units(network):
        raise NnsimError("This needs a feed-forward network and a rule that keeps its shape. Choose one such as Rprop.")
    if has_shared_weights(network):
        raise NnsimError("This judges each link by itself, so it needs a network without shared weights.")
    if network.slidings and not takes_windows:
        raise NnsimError("This does not work with convolution or pooling. Prune by magnitude instead.")


def _training_set(project: Project, takes_windows: bool = False) -> Patterns:
    check_prunable(project.network, project.rule, takes_windows)
    patterns = project.training_set()
    check_trainable(project.network, patterns)
    return patterns


def _trained(
    project: Project, network: Network, patterns: Patterns, epochs: int, check: Callable[[], object]
) -> Network:
    from nnsim.training.trainer import Trainer

    settings = replace(project.settings, epochs=epochs, goal=0, patience=0)
    return Trainer(network, patterns, project.rule, settings).result(check)


class Pruning(Declared):
    """Removes links or units from a trained network and retrains it, for as long as the error stays acceptable."""

    title: ClassVar[str] = "Prune"
    method: str = parameter(
        "magnitude",
        "Method",
        f"The last two remove whole units. In SNNS they are {', '.join(SNNS_NAMES)}.",
        choices=tuple(METHODS),
    )
    increase: float = parameter(10.0, "Accepted increase in %", "Over the SSE before pruning.", 0, 10**6)
    accepted: float = parameter(0.1, "Accepted SSE", "An error this low is accepted in any case.", 0, 1e12)
    retraining: int = parameter(100, "Retraining epochs", "After a removal that raises the error too far.", 0, 10**9)

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", SNNS_NAMES.get(self.method, self.method))
        super().__post_init__()

    def stages(self, project: Project, report: Report = lambda _: None) -> Iterator[Network]:
        """Each is within the accepted error. A large network loses a tenth of its links at a time, then ever fewer."""
        from nnsim.engine.evaluator import Evaluator

        patterns = _training_set(project, takes_windows=self.method == "magnitude")
        network, evaluate, memory = project.network, Evaluator(), Memory()
        limit, count = max(evaluate(network, patterns).sse * (1 + self.increase / 100), self.accepted), network.n_links

        def check() -> None:
            report(1 - network.n_links / project.network.n_links)

        streak = 0  # of steps that were accepted; after a few, they grow again
        while network.n_links and (count := min(count, network.n_links // 10 if network.n_links > 100 else 1)):
            check()
            smaller = without_idle_units(METHODS[self.method](network, patterns, count, memory))
            if smaller.n_links >= network.n_links:
                return
            if not evaluate(smaller, patterns).sse <= limit:
                smaller = _trained(project, smaller.afresh(), patterns, self.retraining, check)
            if evaluate(smaller, patterns).sse <= limit:
                yield (network := smaller)
                streak += 1
                count *= 2 if streak > 2 else 1
            else:
                streak = 0
                count = 0 if self.method in UNIT_METHODS else count // 3


class Rewiring(Declared):
    """Trains for the set epochs. Links that stay near zero go, and as many new ones appear at random."""

    title: ClassVar[str] = "Train and rewire"
    near: float = parameter(0.1, "Near zero", "A weight smaller than this.", 0, 1000)
    period: int = parameter(10, "Epochs between checks", "How often the links are looked at.", 1, 10**9)
    checks: int = parameter(3, "Checks in a row", "A link goes after so many near zero.", 1, 10**6)

    def stages(self, project: Project, report: Report = lambda _: None) -> Iterator[Network]:
        network, patterns, epochs = project.network, _training_set(project), project.settings.epochs
        rng, column, idle = np.random.default_rng(project.settings.seed), layout.columns(network), dict[int, int]()
        for done in range(0, epochs, self.period):
            network = _trained(
                project, network, patterns, min(self.period, epochs - done), partial(report, done / epochs)
            )
            links, ids = network.links, network.link_ids
            small = np.flatnonzero(
                (np.abs(links.weight) < self.near) & ~links.frozen & ~network.units.frozen[links.target]
            )
            idle = {key: idle.get(key, 0) + 1 for key in ids[small].tolist()}
            going = small[np.array([count >= self.checks for count in idle.values()], bool)]
            if len(going) and done + self.period < epochs:  # a new link needs time to learn
                new = _absent(network, column, len(going), rng)
                network = edits.add_links(edits.remove_links(network, going), new)
            yield network


def _absent(network: Network, column: Array, count: int, rng: np.random.Generator) -> Links:
    """Up to `count` forward links that are not there, with the weight 0, so that they change no output yet."""
    learners = np.flatnonzero(np.isin(network.units.role, (Role.HIDDEN, Role.OUTPUT)) & ~network.units.frozen)
    drawn = Links.new(rng.integers(network.n_units, size=50 * count), rng.choice(learners, 50 * count))
    drawn = drawn.take((column[drawn.source] < column[drawn.target]) & ~np.isin(drawn.keys(), network.links.keys()))
    return drawn.take(np.sort(np.unique(drawn.keys(), return_index=True)[1])[:count])
