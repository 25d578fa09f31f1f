"""One run of training, advanced in slices. It serves the window, the command line and Python alike."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from nnsim.core.arrays import Array, is_finite
from nnsim.engine import unrolled, workspace
from nnsim.engine.driver import driver_kind, make_driver
from nnsim.engine.evaluator import Evaluator
from nnsim.engine.extras import extra_kernel
from nnsim.engine.history import ACCURACY, CROSS_ENTROPY, N_COLUMNS, SSE, Run, Stop
from nnsim.engine.kernels.update import UpdateFormula, update_kernel
from nnsim.engine.loop import LoopState, training_kernel
from nnsim.engine.plan import make_plan
from nnsim.engine.requirements import check_trainable, picture_sides
from nnsim.engine.signal import Signal
from nnsim.engine.threads import Threads, shares_for
from nnsim.errors import NnsimError
from nnsim.formula.graph import variables_of
from nnsim.network.network import MEMORY_SIZE, Network, Progress
from nnsim.network.sharing import tied
from nnsim.optimisers.gradient import GRADIENT, UPDATES, WEIGHT, GradientRule, state_variable
from nnsim.optimisers.rule import FLAT_SPOT, PRUNING, TOLERANCE, WHOLE_EPOCH, Procedure, Steps
from nnsim.patterns.patterns import Patterns
from nnsim.rules import Rule
from nnsim.training.fitting import adopted
from nnsim.training.settings import Settings

SLICE_SECONDS = 0.02
_DIRECT_EPOCHS = 2000
_HISTORY_ROWS = 1 << 21  # at most, per buffer; only those that are written take memory


@lru_cache(maxsize=256)
def _step_and_kernel(kind: Any, choices: tuple[tuple[str, bool | str], ...]) -> tuple[UpdateFormula, int]:
    rule = kind.of(dict(choices))
    results = rule.traced.new_weight, *rule.traced.new_state
    operands, places = (WEIGHT, GRADIENT, UPDATES, *map(state_variable, rule.state)), list(rule.numbers(1))
    parameters = tuple((name, places.index(name)) for name in variables_of(results) if name not in operands)
    step = UpdateFormula(results, operands, parameters, rule.traced.rests, rule.in_role(PRUNING, -1) >= 0)
    return step, update_kernel(step)


def step_of(rule: GradientRule) -> UpdateFormula:
    kind: Any = type(rule)
    return _step_and_kernel(kind, rule.choices)[0]


def rule_kernel(rule: Rule) -> int:
    """The address of the kernel that takes a `rule`'s step; 0 if it has none."""
    kind: Any = type(rule)
    return _step_and_kernel(kind, rule.choices)[1] if isinstance(rule, GradientRule) else 0


def _with_memory_as(network: Network, names: Sequence[str]) -> Network:
    """The `network` for a rule whose state now has these `names`. What it had under a name stays, and the rest is 0."""
    old = network.progress.memory_names

    def renamed(memory: Array) -> Array:
        columns = np.zeros((len(memory), max(len(names), MEMORY_SIZE)), np.float32)
        for place, name in enumerate(names):
            if name in old[: memory.shape[1]]:
                columns[:, place] = memory[:, old.index(name)]
        return columns

    units, links = network.units, network.links
    return replace(
        network, units=replace(units, memory=renamed(units.memory)), links=replace(links, memory=renamed(links.memory))
    )


class Trainer:
    """Trains a private copy of a network. For one thread at a time."""

    def __init__(
        self,
        network: Network,
        patterns: Patterns,
        rule: Rule,
        settings: Settings,
        validation: Patterns | None = None,
    ) -> None:
        if not isinstance(rule, Rule):
            raise NnsimError(f"{rule!r} is not a learning rule. Pass one such as nnsim.rules.Rprop().")
        self.patterns, self.rule, self.settings = patterns, rule, settings
        self._validation = validation if validation is not None and len(validation) else None
        self._rows: list[Array] = []
        self._best: Network | None = None  # from before the plan was last rebuilt
        self._reloaded_at, self._is_held = 0, False
        self._steps: Steps | None = None  # of a procedure that is under way
        network = adopted(network, rule)
        self._family, self._driver_name = rule.family_for(network), rule.driver_for(network)
        self.patterns = self._family.taught(patterns)
        self._validation = self._validation and self._family.taught(self._validation)
        if network.progress.rule != type(rule).__name__:
            network = replace(rule.begin(network.afresh()), progress=Progress(epochs=network.progress.epochs))
        elif network.progress.memory_names not in ((), tuple(rule.state)):
            network = _with_memory_as(network, rule.state)
        self._loop = LoopState(best_error=np.inf, measures_only=isinstance(rule, Procedure))
        self._hand_over_history()
        self._load(tied(rule.resume(network)))
        self._per_second = 2e8 / self._n_products  # patterns; a cautious guess until measured

    def _load(self, network: Network) -> None:
        check_trainable(network, self.patterns)
        name = self._driver_name
        plan = make_plan(network, self.rule.signal, driver_kind(name).acyclic_view(network) if name else None)
        loop = self._loop
        loop.file_order = self.patterns.epoch_order()
        self._training = workspace.make_source(network, plan, self.patterns, loop.file_order.copy())
        self._held_out = workspace.Source()
        if self._validation is not None:
            check_trainable(network, self._validation)
            order = np.arange(len(self._validation), dtype=np.int32)
            self._held_out = workspace.make_source(network, plan, self._validation, order)
        work = workspace.make_workspace(network, plan, self.epoch_length)
        workspace.prepare_learning(work, network, plan, len(self.rule.state))
        self._driver = make_driver(name, network, plan, work) if name else None
        for field, value in zip(self._driver.remembered if self._driver else (), network.progress.state, strict=False):
            setattr(self._driver, field, value)
        workspace.expect_inputs(work, self.patterns.inputs)
        work.epoch, work.updates = network.progress.epochs, network.progress.updates
        loop.work, loop.training, loop.validation = (
            work.address,
            self._training.address,
            self._held_out.address,
        )
        loop.last_finite = workspace.aligned_copy(work.weights)
        loop.best = np.empty(0, np.float32)
        loop.uses_cross_entropy = bool(np.any(plan.stages["softmax"] & (plan.stages["column"] >= 0)))
        self._network, self._plan, self._work = network, plan, work
        self._n_products = max(len(work.weights), network.n_products)
        self._threads: Threads | None = None
        self.adjust(self.rule, self.settings)

    def adjust(self, rule: Rule, settings: Settings) -> None:
        """Go on with other parameters of the same rule."""
        work, loop = self._work, self._loop
        if isinstance(rule, GradientRule) and rule.signal is Signal.GRADIENT:
            rule.check_loss(self._network)
            workspace.choose_loss(work, rule.loss)
        self.rule, self.settings, self._network = rule, settings, rule.adopt(self._network)
        work.averages_copies = rule.averages_copies
        loop.unrolled, loop.pauses_at, self._is_loop_chosen = 0, 1, False
        numbers = rule.numbers(self.n_patterns)
        work.update, work.parameters = rule_kernel(rule), np.array(list(numbers.values()), np.float32)
        work.dmax, work.flat_spot = rule.in_role(TOLERANCE, -1), rule.in_role(FLAT_SPOT, 0)
        work.prune_below, loop.pauses_to_prune = rule.in_role(PRUNING, 0), rule.in_role(PRUNING, -1) >= 0
        # Once batches have begun they go on, if only of one pattern: a gradient may be half summed.
        if (
            rule.period > 1 or len(work.shared) or len(work.windows) or (self._driver and self._driver.sums_gradient)
        ) and not len(work.gradient):
            workspace.prepare_batches(work, self._plan)
        work.online = not len(work.gradient)
        if self._driver:
            self._driver.adjust(numbers, work)
        work.seed = settings.seed
        if not (loop.measures_only or self._tries_weights):
            self._training.noise, loop.jog = settings.noise, settings.jog
            self._disturb(settings)
        if self._training.noise or self._training.shift or self._training.flips or self._driver:
            self._training.lined_up = np.empty(0, np.float32)
        elif not len(self._training.lined_up) and settings.epochs > 1:
            workspace.line_up_inputs(work, self._training, self.patterns.inputs)
        if len(work.windows) or self._training.drops_out or self._training.shift or self._training.flips:
            work.extra = extra_kernel().address
        loop.period, loop.averages = (
            (rule.period, rule.averages) if isinstance(rule, GradientRule) else (WHOLE_EPOCH, 0)
        )
        loop.epochs, loop.goal = settings.epochs, settings.goal
        loop.converges = rule.converges and not (settings.noise or settings.jog or settings.shift or settings.flip)
        if settings.patience and not len(loop.best):
            loop.best = workspace.aligned_zeros(len(work.weights))
        if not settings.patience:
            loop.best_error, loop.best_epoch = np.inf, 0
        loop.patience = settings.patience
        if loop.done >= settings.epochs and not loop.begun and self.stop is Stop.RUNNING:
            loop.stop = Stop.EPOCHS

    def _disturb(self, settings: Settings) -> None:
        """Switch on what happens to a pattern only while training, besides noise."""
        source, work = self._training, self._work
        source.drops_out = bool(self._plan.stages["dropout"].any())
        if settings.shift or settings.flip:
            source.width, source.height = picture_sides(self._network)
            if work.scratch < source.width * source.height:
                work.scratch = source.width * source.height
                workspace.allocate_scratch(work)
        source.shift, source.flips = settings.shift, settings.flip

    def restrict(self, numbers: Array) -> None:
        """Let only these learn: places among the weights, then the biases."""
        self.keep_links()
        workspace.restrict_learning(self._work, self._plan, numbers)

    def set_epoch_length(self, n_patterns: int) -> None:
        """Let the schedule run as for so many patterns, of which this trainer has only some."""
        self._work.parameters = np.array(list(self.rule.numbers(n_patterns).values()), np.float32)

    def keep_links(self) -> None:
        self._work.prune_below = self._loop.pauses_to_prune = 0

    def hold_updates(self) -> None:
        """Sum the gradient over the epoch, whatever the rule, so that `inside` can read it."""
        workspace.prepare_batches(self._work, self._plan)
        self._work.online, self._loop.period, self._is_held = 0, WHOLE_EPOCH, True

    def inside(self) -> tuple[Array, Array, Array, Array, Array]:
        """Each unit's output, δ and slope for a pattern presented alone; which numbers learn, and their gradient."""
        work, slots = self._work, self._plan.slot_of
        gradient = work.gradient[np.concatenate([self._plan.place_of, slots])] / work.error_scale
        learns = workspace.learning_numbers(work, self._plan)
        return work.outputs[slots], work.errors[slots] / work.error_scale, work.slopes[slots], learns, gradient

    @property
    def _tries_weights(self) -> bool:
        return bool(self._driver and self._driver.tries_weights)

    @property
    def stop(self) -> Stop:
        return Stop(self._loop.stop)

    @property
    def epochs_done(self) -> int:
        return self._loop.done

    @property
    def position(self) -> int:
        """Patterns presented in this epoch, those for validation included."""
        return self._loop.position

    @property
    def n_patterns(self) -> int:
        return len(self._training.order)

    @property
    def epoch_length(self) -> int:
        return self.n_patterns + len(self._held_out.order)

    @property
    def last_pattern(self) -> int:
        """The training pattern that was presented last."""
        return int(self._training.order[min(self.position, self.n_patterns) - 1])

    @property
    def epochs_behind(self) -> float:
        """The epochs that the network has behind it, in all runs, with the share of the one under way."""
        return self._work.epoch + self.position / self.epoch_length

    def estimate(self) -> list[float]:
        """The row of the history that the epoch under way would get, to judge by its patterns so far."""
        source, row, seen = self._training, [math.nan] * N_COLUMNS, min(self.position, self.n_patterns)
        if self._threads and self.position < self.n_patterns:
            seen -= self._threads.unreported
        if seen:
            row[SSE] = source.sse * self.n_patterns / seen
            row[ACCURACY] = math.nan if source.verdict == workspace.NO_VERDICT else source.correct / seen
            if self._loop.uses_cross_entropy:
                row[CROSS_ENTROPY] = source.cross_entropy * self.n_patterns / seen
        return row

    @property
    def threads_in_use(self) -> int:
        return self._threads.in_use if self._threads else 1

    @property
    def message(self) -> str:
        return self.stop.describe(self.epochs_done, self._loop.best_epoch)

    def advance(self, most: int = 2**62) -> int:
        """Train for one slice of time, but on no more than `most` patterns. Returns how many there were."""
        loop = self._loop
        if not loop.begun:
            if isinstance(self.rule, Procedure) and self.stop is Stop.RUNNING and not self._reshape(self.rule):
                return 0
            self._prepare_epoch()
        before, started = loop.done * self.epoch_length + loop.position, time.perf_counter()
        budget = max(1, int(self._per_second * SLICE_SECONDS))
        if budget > self._work.block:
            budget -= budget % self._work.block
        if self._threads:
            self._threads.advance(min(most, budget), self.settings.threads)
        else:
            training_kernel()(loop.address, min(most, budget))
        if isinstance(self.rule, Procedure) and not loop.begun and self.stop in (Stop.RUNNING, Stop.EPOCHS):
            accuracy = loop.history[(loop.recorded - 1) * N_COLUMNS + ACCURACY]
            loop.stop = Stop.FINISHED if self.rule.is_finished(self._before, self._network, accuracy) else loop.stop
        if loop.recorded * N_COLUMNS == len(loop.history):
            self._hand_over_history()
        if loop.pauses_to_prune and not loop.begun and loop.done and (self._work.pruned or loop.done == 1):
            self._prune_units()
        presented = max(loop.done * self.epoch_length + loop.position - before, 0)
        if presented >= budget:
            self._per_second = min(presented / (time.perf_counter() - started + 1e-7), 8 * self._per_second)
        return presented

    def finish_short_epoch(self) -> None:
        """Go on to the end of the epoch under way, if that takes no longer than a slice."""
        if self.epoch_length - self.position <= self._per_second * SLICE_SECONDS:
            while self.position and self.stop is Stop.RUNNING:
                self.advance(self.epoch_length - self.position)

    def _choose_loop(self) -> None:
        """A tiny network gets a loop of its own from a fixed update on, so that slices do not change the result."""
        loop, work = self._loop, self._work
        if not self._is_loop_chosen:
            loop.unrolled = loop.pauses_at = 0
            if isinstance(self.rule, GradientRule) and work.online and len(work.weights) < 2000:
                if work.updates < unrolled.FROM_UPDATES:
                    loop.pauses_at = unrolled.FROM_UPDATES
                    return
                if shape := unrolled.shape_of(self._plan, work, self._training):
                    loop.unrolled = unrolled.unrolled_kernel(shape, step_of(self.rule))
            self._is_loop_chosen = True

    def _prepare_epoch(self) -> None:
        whole_epoch = self._loop.measures_only or (self.rule.period >= self.n_patterns and not self._work.online)
        remembers = bool(self._plan.stages["remembers"][1:].any())
        # The order of a sum does not matter, and memory is read fastest in order.
        self._loop.shuffle = self._shuffles and (remembers or not whole_epoch)
        if not self._loop.shuffle and self._loop.done:
            self._training.order[:] = self._loop.file_order
        self._choose_loop()
        n_shares = 1
        if self.rule.has_step() and not (remembers or self._driver_name or self._work.online or self._is_held):
            batch = min(self.rule.period, self.n_patterns)
            n_shares = shares_for(batch, self._n_products, bool(len(self._work.windows)))
        if n_shares == 1:
            self._threads = None
        elif self._threads is None or self._threads.n_shares != n_shares:
            self._threads = Threads(n_shares, self._loop, self._work, self._training, self._held_out)

    @property
    def _shuffles(self) -> bool:
        return self.settings.shuffle and not self._family.is_sequential

    def _reshape(self, rule: Procedure) -> bool:
        """One slice of the procedure. True once it has made the network for the next epoch."""
        if self._steps is None:
            rng, order = np.random.default_rng([self.settings.seed, self._work.epoch]), self._loop.file_order
            self._before = self._current(with_memory=True)
            self._steps = rule.reshape(
                self._before, self.patterns, rng.permutation(order) if self._shuffles else order, rng
            )
        try:
            next(self._steps)
        except StopIteration as end:
            self._steps = None
            self._reload(replace(end.value, progress=replace(self._before.progress, updates=self._work.updates + 1)))
        return self._steps is None

    def _reload(self, network: Network) -> None:
        if self._loop.best_epoch and len(self._loop.best):
            self._best = self._best_network()
        self._load(network)
        self._reloaded_at = self._loop.done

    def _prune_units(self) -> None:
        network = self._current(with_memory=True)
        tidied = network if network.slidings else self.rule.prune_units(network)  # a map must stay whole
        if tidied is not network or self._work.pruned:
            self._reload(tidied)

    def take_history(self) -> Array:
        """The rows of the epochs finished since the last call."""
        self._hand_over_history()
        rows, self._rows = self._rows, []
        return rows[0] if len(rows) == 1 else np.concatenate([np.empty((0, N_COLUMNS)), *rows])

    def _hand_over_history(self) -> None:
        """Without a copy, which would take a fifth of the time on a tiny network."""
        loop = self._loop
        if loop.recorded:
            self._rows.append(loop.history[: loop.recorded * N_COLUMNS].reshape(-1, N_COLUMNS))
        loop.recorded, loop.history = 0, np.empty(min(self.settings.epochs + 1, _HISTORY_ROWS) * N_COLUMNS)

    def _current(self, with_memory: bool) -> Network:
        network = workspace.read_network(self._work, self._network, self._plan, with_memory)
        rule = type(self.rule).__name__ if with_memory else ""
        state = tuple(float(getattr(self._driver, name)) for name in self._driver.remembered) if self._driver else ()
        return replace(
            network,
            progress=Progress(
                rule,
                self._work.epoch,
                self._work.updates,
                state,
                memory_names=tuple(self.rule.state) if with_memory else (),
            ),
        )

    def _best_network(self) -> Network:
        if self._best is not None and self._loop.best_epoch <= self._reloaded_at:
            return self._best
        work = self._work.twin()
        work.weights, work.pruned = self._loop.best, False
        return workspace.read_network(work, self._network, self._plan, with_memory=False)

    def network(self, with_memory: bool = True) -> Network:
        """The network as it stands. Once a run with patience is over, that is its best."""
        loop = self._loop
        if self.stop not in (Stop.RUNNING, Stop.GOAL, Stop.CONVERGED) and loop.best_epoch:
            kept = self._best_network()
        elif self.stop is Stop.DIVERGED:
            kept = self._current(with_memory=False)
        else:
            network = self._current(with_memory)
            is_sound = all(
                map(is_finite, (network.weights, network.biases, network.links.memory, network.units.memory))
            )
            if self.stop is not Stop.RUNNING or (is_sound and not (loop.begun and self._tries_weights)):
                return network
            # Diverging in mid-epoch, which the loop notices only at its end; or weights on trial.
            work = self._work.twin()
            work.weights = loop.last_finite
            kept = workspace.read_network(work, self._network, self._plan, with_memory=False)
        # The rule's memory belongs to later weights than these.
        return replace(kept.afresh(), progress=Progress(epochs=self._work.epoch))

    def best_so_far(self) -> Network:
        """Like `network`, but a run with patience gives its best even before it is over."""
        if self.stop is Stop.RUNNING and self._loop.best_epoch:
            return replace(self._best_network().afresh(), progress=Progress(epochs=self._work.epoch))
        return self.network()

    def accuracy(self) -> float:
        """Of the weights as they stand, on the training set; NaN unless the targets are classes."""
        if self._training.verdict == workspace.NO_VERDICT:
            return math.nan
        return Evaluator()(self.network(with_memory=False), self.patterns).accuracy

    def finish(self, report: Callable[[Trainer], object] | None = None) -> Run:
        """Train to the end, calling `report` after each slice."""
        while self.stop is Stop.RUNNING:
            self.advance()
            if report:
                report(self)
        return Run(self.network(), self.take_history(), self.stop, self._loop.best_epoch, self.n_patterns)

    def slices(self) -> Iterator[Array]:
        """Train to the end. Yields the new rows of the history after each slice, and keeps none of them."""
        while self.stop is Stop.RUNNING:
            self.advance()
            yield self.take_history()

    def epochs(self) -> Iterator[float]:
        """Train epoch by epoch, and yield the SSE of each. For a tiny network this is far cheaper than `advance`."""
        kernel, loop, address = training_kernel(), self._loop, self._loop.address
        while self.stop is Stop.RUNNING:
            done = loop.done
            while loop.done == done and self.stop is Stop.RUNNING:
                self.advance(self.epoch_length - self.position)
            yield from self.take_history()[-1:, SSE].tolist()
            if self._threads or loop.measures_only or loop.pauses_to_prune or self._tries_weights:
                continue
            # Between these epochs nothing is needed from Python. One that does not happen leaves its row as it is.
            rows = loop.history.reshape(-1, N_COLUMNS)[: min(_DIRECT_EPOCHS, len(loop.history) // N_COLUMNS - 1)]
            rows[:], length, errors = -1, self.epoch_length, rows[:, SSE].data
            for k in range(len(rows)):
                kernel(address, length)
                if errors[k] == -1:
                    break
                yield errors[k]
            loop.recorded = 0

    def result(self, check: Callable[[], object]) -> Network:
        """Train to the end without a history. `check` is called after each slice, and may raise to stop."""
        for _ in self.slices():
            check()
        return self.network()
