"""What a script works on: one network, its pattern sets, and the functions that are set for them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from nnsim import rules
from nnsim.batch.values import Value
from nnsim.core.arrays import Array
from nnsim.engine.history import Stop
from nnsim.errors import NnsimError, warn
from nnsim.families.resonance import family as resonance
from nnsim.network.family import family_of, traits_of
from nnsim.network.network import Network, SnnsDetails
from nnsim.optimisers.rule import TOLERANCE
from nnsim.patterns import sub_patterns
from nnsim.patterns.patterns import Cut, Patterns
from nnsim.training.fitting import adopted
from nnsim.training.initialisers import Drand48
from nnsim.training.settings import Settings

if TYPE_CHECKING:
    from nnsim.training.trainer import Trainer

_UNMEASURED = float(np.finfo(np.float32).max)
SYSTEM_VARIABLES: dict[str, Value] = {
    **dict.fromkeys(("SSE", "MSE", "SSEPU"), _UNMEASURED),
    **dict.fromkeys(("CYCLES", "PAT", "EXIT_CODE", "SIGNAL"), 0),
}
PRUNING = "PruningFeedForward"  # the learning function that leaves the learning to another


@dataclass(frozen=True, eq=False)
class LoadedSet:
    name: str  # its path, as the script spells it
    patterns: Patterns
    shares: tuple[int, ...]  # of its classes, kept while the redistribution is off


class _Training:
    """A run that goes on for as long as the script changes nothing that it depends on."""

    def __init__(self, trainer: Trainer, patterns: Patterns, details: SnnsDetails) -> None:
        self.trainer, self.patterns, self._details = trainer, patterns, details
        self.epochs: Iterator[float] = trainer.epochs()

    @cached_property
    def network(self) -> Network:
        """Forgotten after each epoch."""
        network = self.trainer.network()
        return replace(network, snns=self._details) if self._details.learning_function == PRUNING else network


class Simulator:
    def __init__(self) -> None:
        self.variables: dict[str, Any] = dict(SYSTEM_VARIABLES)
        self.sets: list[LoadedSet] = []
        self.current: LoadedSet | None = None
        self.parameters: Sequence[float] = ()
        self.given_for = ""  # the learning function that they came with
        self.more_parameters: dict[str, int] = {}  # of Cascade-Correlation and TACOMA
        self.windows: Cut | None = None
        self.shuffles = self.shuffles_windows = False
        self.random = Drand48(time.time_ns())
        self._network = Network()
        self._training: _Training | None = None
        self._running: _Training | None = None  # the same, while it is on the current set
        self._cuts: dict[tuple[int, Cut | None, int], tuple[Patterns, Patterns]] = {}
        self._divisors, self._is_silent = (1, 1), False

    @property
    def network(self) -> Network:
        return self._training.network if self._training else self._network

    @network.setter
    def network(self, network: Network) -> None:
        self._network, self._training, self._running = network, None, None

    def need_network(self) -> Network:
        if not self.network.n_units:
            raise NnsimError("There is no network yet. Call loadNet first.")
        return self.network

    def need_set(self) -> LoadedSet:
        if self.current is None:
            raise NnsimError("There are no patterns yet. Call loadPattern first.")
        return self.current

    def interrupt(self) -> None:
        """End the run, as its settings change. The network keeps the rule's memory."""
        self.network = self.network

    def set_details(self, **details: Any) -> None:
        self.network = replace(self.network, snns=replace(self.network.snns, **details))

    def choose(self, chosen: LoadedSet | None) -> None:
        self.current, self._running = chosen, None
        self.variables["PAT"] = chosen.patterns.n_per_epoch if chosen else 0

    def change_set(self, **changes: Any) -> None:
        old = self.need_set()
        self.sets[self.sets.index(old)] = new = replace(old, **changes)
        self.choose(new)

    def cut(self, patterns: Patterns) -> Patterns:
        """The `patterns` as the network sees them."""
        inputs, targets, how = patterns.input_extent, patterns.target_extent, self.windows
        if inputs is None or how is None:
            return sub_patterns.cut_for(self.need_network(), patterns)
        n, m = len(inputs.maxima), len(targets.maxima) if targets else 0
        return sub_patterns.cut(patterns, Cut(how.size[:n], how.step[:n], how.target_size[:m], how.target_step[:m]))

    @property
    def patterns(self) -> Patterns:
        """The current set as the network sees it."""
        whole = self.need_set().patterns
        if whole.input_extent is None:
            return whole
        self._cuts = {key: each for key, each in self._cuts.items() if any(each[0] is a.patterns for a in self.sets)}
        key = id(whole), self.windows, self.need_network().n_inputs
        if key not in self._cuts:
            self._cuts[key] = whole, self.cut(whole)
        return self._cuts[key][1]

    @property
    def _rule_kind(self) -> type[rules.Rule]:
        details = self.need_network().snns
        if details.learning_function == PRUNING:
            return rules.named(details.subordinate_function or "Std_Backpropagation")
        kind = rules.named(details.learning_function)
        # A network that names no rule has SNNS's first, whatever its family.
        return (
            type(rules.default_for(self.network))
            if kind is rules.Std_Backpropagation and kind().unmet_need(self.network)
            else kind
        )

    def rule(self) -> rules.Rule:
        """SNNS fills missing parameters with 0, and passes over those that a rule has no use for."""
        kind, network = self._rule_kind, self.network
        changes: dict[str, Any] = {
            name: value for name, value in self.more_parameters.items() if name in kind.parameters()
        }
        try:
            if kind.snns_name and kind.family not in resonance.FAMILIES:
                return replace(kind.from_snns([*(self.parameters or (0.2,)), 0, 0, 0, 0, 0]), **changes)
            # SNNS's batchman trains none of these, so what is left out can keep its own default.
            given = self.parameters if self.given_for == kind.name_in_files() else ()
            for name, each in kind.parameters().items():
                if each.slot is not None and each.slot < len(given):
                    changes[name] = each.from_number(given[each.slot])
            return replace(kind.for_network(network), **changes)
        except NnsimError as error:
            slots = sorted((each.slot, name) for name, each in kind.parameters().items() if each.slot is not None)
            order = ", ".join(name for _, name in slots)
            raise NnsimError(f"{kind.name_in_files()}: {error} Give setLearnFunc all of: {order}.") from None

    def _start(self) -> _Training:
        from nnsim.training.trainer import Trainer

        patterns = self.patterns
        if not (self._training and self._training.patterns is patterns):
            network, shuffles = self.need_network(), self.shuffles or (self.shuffles_windows and bool(patterns.cut))
            settings = Settings(epochs=2 * 10**9, shuffle=shuffles, seed=self.random.state)
            if self.given_for not in ("", name := network.snns.learning_function):
                warn(
                    f"loadNet has replaced {self.given_for} by the file's {name}, but kept its parameters. "
                    "Call setLearnFunc after loadNet."
                )
            self._training = _Training(Trainer(network, patterns, self.rule(), settings), patterns, network.snns)
        self._running, network = self._training, self._training.network
        self._is_silent = network.snns.learning_function == "Kohonen"  # for which SNNS reports 0
        self._divisors = patterns.n_per_epoch, network.n_outputs
        return self._training

    def train(self) -> float:
        """One epoch. Gives its SSE."""
        training = self._running or self._start()
        training.__dict__.pop("network", None)
        if (sse := next(training.epochs, None)) is None:
            has_diverged = training.trainer.stop is Stop.DIVERGED
            self.interrupt()
            if not has_diverged:  # the rule had finished, and the script wants more
                return self.train()
            warn("The weights grow without bound, so this epoch is undone. Lower the learning rate.")
            return float("inf")
        return 0.0 if self._is_silent else sse

    def runnable(self) -> Network:
        """The network, run as its rule would run it if its own update function does not fit."""
        network = self.need_network()
        family = family_of(network)
        return network if family and not family.unmet_need(network) else adopted(network, self.rule())

    def outputs(self, patterns: Patterns, units: Array | None = None) -> Array:
        from nnsim.engine.evaluator import Evaluator

        network = self.runnable()
        if network.snns.update_function == "Auto_Synchronous" and any(steps := network.snns.update_parameters[:1]):
            return Evaluator(int(steps[0]))(network, patterns, units).outputs
        return Evaluator.for_thread()(network, patterns, units).outputs

    def misses(self) -> Array:
        """Target less output, for each pattern of an epoch."""
        family, patterns = traits_of(self.runnable()), self.patterns
        outputs, targets = self.outputs(patterns), family.taught(patterns).remapped_targets
        self._divisors = patterns.n_per_epoch, self.network.n_outputs
        if targets is None:
            raise NnsimError("The patterns have no targets to test against. Use setPattern to choose others.")
        misses = outputs != targets if family.answers_class_number else targets - outputs
        return np.asarray(misses[patterns.epoch_order()], np.float64)

    def test(self) -> float:
        """The SSE. As in training, an output within dmax of its target adds nothing, except in a time-delay network."""
        if traits_of(self.runnable()).is_unsupervised:
            from nnsim.engine.evaluator import Evaluator

            self._divisors = len(self.patterns), self.network.n_outputs
            return Evaluator.for_thread()(self.runnable(), self.patterns).sse
        misses, kind = self.misses(), rules.find(self.network.snns.learning_function) or rules.Rule
        slots = [each.slot or 0 for each in kind.parameters().values() if each.role == TOLERANCE]
        dmax = [*self.parameters, 0, 0, 0, 0, 0][slots[0]] if slots and not kind.averages_copies else 0
        return float((misses[np.abs(misses) > dmax] ** 2).sum())

    def record(self, sse: float) -> None:
        variables, (n_patterns, n_outputs) = self.variables, self._divisors
        variables["SSE"], variables["MSE"] = sse, sse / n_patterns
        variables["SSEPU"] = sse / n_outputs if n_outputs else None
