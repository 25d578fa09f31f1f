"""The functions that a script can call. Each method has SNNS's name, and its annotations check the arguments."""

import inspect
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnsim import rules
from nnsim.batch import pruning
from nnsim.batch.log import Log
from nnsim.batch.simulator import PRUNING, LoadedSet, Simulator
from nnsim.batch.values import Value, kind_of, shown
from nnsim.errors import NnsimError, counted
from nnsim.evaluation.results import Extract, Results
from nnsim.experiments.saliency import SNNS_NAMES, Memory
from nnsim.formats.files import blaming
from nnsim.formats.snns.net_reader import read_net
from nnsim.formats.snns.net_writer import write_net
from nnsim.formats.snns.pat_reader import read_pat
from nnsim.formats.snns.res_file import write_res
from nnsim.network import edits
from nnsim.network.activations import parse_activation
from nnsim.network.family import FAMILIES, traits_of
from nnsim.network.network import Role
from nnsim.patterns.patterns import Cut
from nnsim.training import initialisers

_EXPECTED = {bool: "TRUE or FALSE", int: "a number", float: "a number", str: "a string in quotation marks"}
# By SNNS's number for a type of unit, less 1: its role, and whether it is special.
_PLAIN_TYPES = Role.INPUT, Role.OUTPUT, Role.HIDDEN, Role.DUAL
_UNIT_TYPES = [
    *((role, False) for role in _PLAIN_TYPES),
    (Role.CONSTANT, True),
    *((role, True) for role in _PLAIN_TYPES),
]


class Exit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


def _converted(value: Value, kind: Any, function: str, place: int) -> Any:
    """Integers and reals stand in for each other."""
    if kind in (int, float) and isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e38:
        return kind(value)
    if kind in _EXPECTED and (type(value) is not kind or kind is float):
        raise NnsimError(f"Argument {place + 1} of {function} is {kind_of(value)}. Give {_EXPECTED[kind]}.")
    return value


def checked(calls: Calls, name: str, count: int) -> Callable[..., None]:
    """The function with this `name`, for a call with so many arguments."""
    method: Callable[..., None] = getattr(calls, name)
    declared = list(inspect.signature(method).parameters.values())
    needed = [each.name for each in declared if each.default is each.empty and each.kind is not each.VAR_POSITIONAL]
    if declared and declared[-1].kind is declared[-1].VAR_POSITIONAL:
        declared += declared[-1:] * count

    def call(*given: Value) -> None:
        if count < len(needed):
            raise NnsimError(f"{name} lacks an argument. Write {name}({', '.join(needed)}).")
        if count > len(declared):
            calls.log.warn(f"{'Found more arguments than' if declared else 'No function arguments'} expected; ignored")
        pairs = enumerate(zip(given, declared, strict=False))
        method(*(_converted(value, each.annotation, name, place) for place, (value, each) in pairs))

    return call if count or needed else method


class Calls:
    def __init__(self, log: Log) -> None:
        self.log, self._simulator = log, Simulator()
        self.variables = self._simulator.variables
        self._init: tuple[str, tuple[float, ...]] = "Randomize_Weights", (1, -1)
        self._has_init = self._has_seed = False
        self._plan, self._memory = pruning.PruningPlan(), Memory()

    def print(self, *values: Value) -> None:
        self.log.print("".join(map(shown, values)))

    def exit(self, status: int = 0) -> None:
        if self.log.has_messages:
            self.log.print(f"Exiting with status {status}")
        raise Exit(status % 256)

    def loadNet(self, file: str) -> None:
        with blaming(Path(file)):
            network, before = read_net(Path(file)), self._simulator.network.snns
        self._simulator.network = network
        if not network.snns.pruning_function:
            self._simulator.set_details(
                pruning_function=before.pruning_function, subordinate_function=before.subordinate_function
            )
        self.variables["CYCLES"], self._has_init, self._memory = 0, False, Memory()
        self.log.say(f"Net {file} loaded")

    def saveNet(self, file: str) -> None:
        """As in SNNS, each unit's links come out in reverse. A later initNet then draws them in SNNS's order."""
        network = self._simulator.need_network()
        rows = initialisers.in_snns_order(network, np.ones(network.n_links, bool))
        write_net(network if network.links.site.any() else replace(network, links=network.links.take(rows)), Path(file))
        self.log.say(f"Network file {file} written")

    def loadPattern(self, file: str) -> None:
        with blaming(Path(file)):
            patterns = read_pat(Path(file))
        self._simulator.sets.append(loaded := LoadedSet(file, patterns, patterns.redistribution))
        self._simulator.choose(loaded)
        self.log.say(f"Patternset {file} loaded; {len(self._simulator.sets)} patternset(s) in memory")

    def _loaded(self, file: str) -> LoadedSet:
        if found := [each for each in self._simulator.sets if each.name == file]:
            return found[0]
        raise NnsimError(f"The pattern set {file} is not loaded. Call loadPattern first, with the same spelling.")

    def setPattern(self, file: str) -> None:
        self._simulator.choose(self._loaded(file))
        self.log.say(f"Patternset is now {file}")

    def delPattern(self, file: str) -> None:
        simulator = self._simulator
        simulator.sets.remove(gone := self._loaded(file))
        self.log.say(f"Patternset {file} deleted; {len(simulator.sets)} patternset(s) in memory")
        simulator.choose(next(iter(simulator.sets), None) if simulator.current is gone else simulator.current)
        self.log.say(
            f"Patternset is now {simulator.current.name}" if simulator.current else "No Patternset actually loaded."
        )

    def saveResult(
        self,
        file: str,
        first: int = 1,
        last: int = 0,
        with_inputs: bool = True,
        with_targets: bool = False,
        mode: str = "create",
    ) -> None:
        if mode not in ("create", "append"):
            self.log.warn('Either "create" or "append" as file mode expected; using create')
        whole = self._simulator.need_set().patterns
        rows = Extract(first, last).rows(whole.n_per_epoch)
        chosen = whole.take(whole.epoch_order()[rows]).changed(redistribution=())
        patterns = self._simulator.cut(chosen)
        outputs = self._simulator.outputs(patterns)
        targets = traits_of(self._simulator.runnable()).taught(patterns).remapped_targets
        numbers = np.repeat(rows + 1, patterns.cut.counts if patterns.cut else 1)
        parts = targets if with_targets else None, patterns.inputs if with_inputs else None
        write_res(Results(outputs, *parts, patterns.n_inputs, numbers), Path(file), mode == "append", is_rounded=True)
        self.log.say(f"Result file {file} written")

    def setInitFunc(self, function: str, *parameters: float) -> None:
        initialisers.init_function(function)
        self._init, self._has_init = (function, parameters), True
        self.log.say(f"Init function is now {function}", *parameters)

    def initNet(self) -> None:
        simulator, (function, given) = self._simulator, self._init
        if not self._has_init:
            self.log.warn("Init function and params not specified; using defaults")
            given, self._init, self._has_init = (), (function, ()), True
        parameters = (*given, *(1, -1, 0, 0, 0)[len(given) :])
        if function.startswith(("ART", "RBF")) and not given:  # for these, 1 and -1 make no sense
            parameters = ()
        patterns = simulator.patterns if simulator.current and function != "Randomize_Weights" else None
        network = simulator.need_network()
        started = initialisers.initialise_as_snns(network, function, parameters, simulator.random, patterns)
        simulator.network = replace(started, snns=network.snns)
        self.variables["CYCLES"] = 0
        self.log.say("Net initialized")

    def resetNet(self) -> None:
        """Every test starts from the initial activations anyway. A recurrent network's training now does too."""
        self._simulator.interrupt()
        self.variables["CYCLES"] = 0
        self.log.say("Net has been reset")

    def setSeed(self, seed: int = 0) -> None:
        if seed or not self._has_seed:
            self._simulator.random = initialisers.Drand48(seed or time.time_ns())
            self._simulator.interrupt()
        self._has_seed = self._has_seed or bool(seed)

    def setLearnFunc(self, function: str, *parameters: float) -> None:
        name = function if function == PRUNING else rules.named(function).name_in_files()
        self._simulator.parameters, self._simulator.given_for = parameters, name
        self._simulator.set_details(learning_function=name)
        self.log.say(f"Learning function is now {function}", *(parameters or (0.2,)))

    def setUpdateFunc(self, function: str, *parameters: float) -> None:
        known = dict.fromkeys(name for family in FAMILIES for name in family.update_functions)
        if function not in known:
            raise NnsimError(f"nnsim has no update function '{function}'. Use one of: {', '.join(known)}.")
        self._simulator.set_details(update_function=function)
        if parameters and function.startswith(("ART", "Auto")):
            self._simulator.set_details(update_parameters=parameters)
        self.log.say(f"Update function is now {function}", *parameters)

    def setShuffle(self, is_on: bool) -> None:
        self._simulator.shuffles = is_on
        self._simulator.interrupt()
        self.log.say(f"Pattern shuffling {'enabled' if is_on else 'disabled'}")

    def setSubShuffle(self, is_on: bool) -> None:
        self._simulator.shuffles_windows = is_on
        self._simulator.interrupt()
        self.log.say(f"Subpattern shuffling {'enabled' if is_on else 'disabled'}")

    def setSubPattern(self, *numbers: int) -> None:
        if not numbers or len(numbers) % 4:
            raise NnsimError("setSubPattern takes four numbers per dimension: size and step, for inputs and targets.")
        self._simulator.windows = Cut(*(numbers[k::4] for k in range(4)))
        self._simulator.interrupt()
        self.log.say("Subpattern shifting scheme (re)defined", *numbers)

    def setRemapFunc(self, function: str, *parameters: float) -> None:
        patterns = self._simulator.need_set().patterns
        self._simulator.change_set(patterns=patterns.changed(remap=(function, parameters)))
        self.log.say(f"Remap function is now {function}", *parameters)

    def setClassDistrib(self, is_on: bool, *counts: int) -> None:
        loaded = self._simulator.need_set()
        n_classes = len(loaded.patterns.class_names)
        if (is_on and not n_classes) or min(counts, default=0) < 0:
            raise NnsimError("A class distribution needs patterns with classes, and counts from 0 on.")
        shares = (*counts, *(loaded.shares or (1,) * n_classes)[len(counts) :])[:n_classes]
        self._simulator.change_set(patterns=loaded.patterns.changed(redistribution=shares * is_on), shares=shares)
        self.log.say(f"Class distribution is now  {'ON' if is_on else 'OFF'}", *counts[:n_classes])

    def setActFunc(self, unit_type: int, function: str) -> None:
        parse_activation(function)
        if not 0 <= unit_type <= len(_UNIT_TYPES):
            raise NnsimError(f"There is no unit type {unit_type}. Use 0 for all, 1 input, 2 output or 3 hidden.")
        network, (role, is_special) = self._simulator.need_network(), _UNIT_TYPES[unit_type - 1]
        chosen = (network.units.role == role) & (network.units.frozen == is_special) | (unit_type == 0)
        self._simulator.network = edits.set_units(network, np.flatnonzero(chosen), activation=function)

    def trainNet(self) -> None:
        self._simulator.record(self._simulator.train())
        self.variables["CYCLES"] += 1

    pruneTrainNet = trainNet

    def testNet(self) -> None:
        self._simulator.record(self._simulator.test())

    def setPruningFunc(self, function: str, learning_function: str, *parameters: Value) -> None:
        if function not in SNNS_NAMES:
            raise NnsimError(f"There is no pruning function '{function}'. Use one of: {', '.join(SNNS_NAMES)}.")
        pairs = enumerate(zip(parameters, pruning.PruningPlan(), strict=False), 2)
        given = [_converted(value, type(usual), "setPruningFunc", place) for place, (value, usual) in pairs]
        self._plan, subordinate = pruning.PruningPlan(*given), rules.named(learning_function).name_in_files()
        self._simulator.set_details(pruning_function=function, subordinate_function=subordinate)
        self.log.say(f"Pruning function is now {function}")
        self.log.say(f"Subordinate learning function is now {learning_function}", *given)
        if not given and self.log.has_messages:
            self.log.print("")

    def pruneNet(self) -> None:
        pruning.prune(self._simulator, self._plan, self._memory)

    def pruneNetNow(self) -> None:
        pruning.cut_once(self._simulator, self._plan, self._memory)
        self._simulator.record(float((self._simulator.misses() ** 2).sum()))

    def jogWeights(self, low: float = -0.001, high: float = 0.001) -> None:
        network = self._simulator.need_network()
        rows = initialisers.in_snns_order(network, network.free_links)
        factors = 1 + self._simulator.random.uniform(low, high, len(rows))
        self._simulator.network = edits.set_links(network, rows, weight=network.weights[rows] * factors)
        self.log.say("weights jogged")

    def jogCorrWeights(self, low: float = -0.001, high: float = 0.001, correlation: float = 0.98) -> None:
        """Of the two hidden units whose outputs are most alike, one has its incoming weights disturbed."""
        simulator, network = self._simulator, self._simulator.need_network()
        hidden = network.hidden_units[~network.units.frozen[network.hidden_units]]
        outputs = simulator.outputs(simulator.patterns, hidden).astype(np.float64)
        outputs -= outputs.mean(axis=0)
        outputs /= np.maximum(np.linalg.norm(outputs, axis=0), 1e-30)
        alike = np.abs(np.triu(outputs.T @ outputs, 1))
        if len(hidden) > 1 and alike.max() >= correlation:
            unit = hidden[divmod(int(alike.argmax()), len(hidden))[int(simulator.random.draw(1)[0] > 0.5)]]
            rows = initialisers.in_snns_order(network, network.free_links & (network.links.target == unit))
            scale = min(np.abs(network.weights[rows]).max(initial=0), 1)
            changes = scale * simulator.random.uniform(low, high, len(rows))
            simulator.network = edits.set_links(network, rows, weight=network.weights[rows] + changes)
        self.log.say("weights of correlated hiddens jogged")

    def setCascadeParams(self, *parameters: Value) -> None:
        """The eighth is the most iterations for the candidates, and the ninth their number."""
        places = {name: place for name, place in (("iterations", 7), ("candidates", 8)) if place < len(parameters)}
        self._simulator.more_parameters = {
            name: _converted(parameters[place], int, "setCascadeParams", place) for name, place in places.items()
        }
        self._simulator.interrupt()
        if parameters:
            self.log.say("Cascade Correlation", *parameters)
            self.log.warn(
                "nnsim trains cascades by Rprop, with tanh units. It takes the candidates' number and iterations "
                f"from here, and has no use for {counted(len(parameters) - len(places), 'other parameter')}."
            )

    def setParallelMode(self, is_on: bool) -> None:
        self.log.say(f"Parallel Mode {'enabled' if is_on else 'disabled'}")
        self.log.warn("setParallelMode was for the MasPar computer, and does nothing here. nnsim uses all cores.")

    def delCandUnits(self) -> None:
        self.log.say("Old call to delCandUnits ignored")


CALLS = [name for name, each in vars(Calls).items() if callable(each) and not name.startswith("_")]
