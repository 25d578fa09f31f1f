"""The search for a class that resonates with a pattern. SNNS's control units step through it; here it is a loop."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView
from nnsim.engine.driver import Driver
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.shared import Shared, attacher
from nnsim.engine.jit.simd import item
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Reals, Workspace, attach_source, attach_workspace
from nnsim.families.resonance.family import ANALOGUE, link_rows, modules_of
from nnsim.families.resonance.rules import ART1, ART2, ARTMAP
from nnsim.network.family import family_of
from nnsim.network.network import IDENTITY_OUTPUT, Network

_NONE = -1  # no class
_TINY, _SETTLED, _MOST_STEPS = 1e-5, 1e-5, 200  # for ART2


class ModuleState(Shared):
    inputs: Indices  # slots
    classes: Indices
    prototype: Indices
    bottom_up: Indices  # places of weights, class after class
    top_down: Indices
    scores: Reals  # per class; −∞ once it has been tried


class ResonanceDriver(Driver):
    vigilance: float
    answer_vigilance: float
    map_vigilance: float
    a: float
    b: float
    c: float
    theta: float

    is_analogue: int
    is_frozen: Indices  # per place of a weight
    first: int  # addresses of the modules
    second: int
    map_weights: Indices  # class after class of the first
    map_units: Indices
    u: Reals  # ART2's cleaned pattern, and two steps on the way to it
    w: Reals
    p: Reals

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        return AcyclicView(replace(network, units=network.units.assign(output=IDENTITY_OUTPUT)), is_dense=True)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        modules = modules_of(network)
        states = vars(self)["states"] = [
            ModuleState(
                inputs=plan.slot_of[inputs],
                classes=plan.slot_of[classes],
                prototype=plan.slot_of[prototype],
                bottom_up=plan.place_of[link_rows(network, inputs, classes).T.ravel()],
                top_down=plan.place_of[link_rows(network, classes, prototype).ravel()],
                scores=np.zeros(len(classes), np.float32),
            )
            for inputs, classes, prototype in modules
        ]
        self.first, self.is_analogue = states[0].address, family_of(network) is ANALOGUE
        if len(states) > 1:
            self.second, self.map_units = states[1].address, plan.output_slots
            self.map_weights = plan.place_of[link_rows(network, modules[0].classes, network.output_units).ravel()]
        self.is_frozen = np.zeros(len(work.weights), np.int32)
        self.is_frozen[plan.place_of] = ~network.free_links
        self.u, self.w, self.p = np.zeros((3, network.n_inputs), np.float32)
        rule = ARTMAP if self.second else ART2 if self.is_analogue else ART1
        self.adjust(rule.for_network(network).values(), work)


DRIVER, _attach, _attach_module = ResonanceDriver, attacher(ResonanceDriver), attacher(ModuleState)


def drive(address: int) -> None:
    driver = _attach(address)
    work, module = attach_workspace(driver.work), _attach_module(driver.first)
    for position in range(driver.position, driver.position + driver.count):
        passes.run_stages(driver, work, position, 0, 1)
        if driver.is_analogue:
            _analogue(driver, work, module)
        elif driver.second:
            _supervised(driver, work, module, _attach_module(driver.second))
        else:
            _rank(work, module)
            _conclude(driver, work, module, _search(work, module, driver.vigilance), driver.learning)
        work.updates += driver.learning


@inline
def _teach(driver: ResonanceDriver, work: Workspace, place: int, weight: float) -> None:
    if not item(driver.is_frozen, place):
        work.weights[place] = weight


@inline
def _next_class(module: ModuleState) -> int:
    """The best that has not been tried yet; of equals, the first."""
    best, highest = _NONE, -math.inf
    for k in range(len(module.scores)):
        if item(module.scores, k) > highest:
            best, highest = k, item(module.scores, k)
    if best != _NONE:
        module.scores[best] = -math.inf
    return best


@subroutine
def _rank(work: Workspace, module: ModuleState) -> None:
    """A pattern without ones has no class."""
    width, is_blank = len(module.inputs), True
    module.scores[:] = 0
    for k in range(width):
        if item(work.outputs, item(module.inputs, k)):
            is_blank = False
            for each in range(len(module.scores)):
                module.scores[each] += item(work.weights, item(module.bottom_up, each * width + k))
    if is_blank:
        module.scores[:] = -math.inf


@subroutine
def _overlap(work: Workspace, module: ModuleState, winner: int) -> tuple[Any, Any]:
    """How many ones of the pattern the prototype has too, and how many there are."""
    shared = ones = np.float32(0)
    for k in range(len(module.inputs)):
        value = item(work.outputs, item(module.inputs, k))
        shared += value * item(work.weights, item(module.top_down, winner * len(module.inputs) + k))
        ones += value
    return shared, ones


@subroutine
def _search(work: Workspace, module: ModuleState, vigilance: float) -> int:
    while True:
        winner = _next_class(module)
        if winner == _NONE:
            return winner
        shared, ones = _overlap(work, module, winner)
        if shared >= np.float32(vigilance) * ones:
            return winner


@subroutine
def _conclude(driver: ResonanceDriver, work: Workspace, module: ModuleState, winner: Any, learns: Any) -> None:
    """Show the winner and its prototype, count where that differs from the pattern, and let it learn."""
    source, weights, width = attach_source(driver.source), work.weights, len(module.inputs)
    _show_winner(work, module, winner)
    shared = _overlap(work, module, winner)[0] if winner != _NONE else np.float32(0)
    for k in range(width):
        value = item(work.outputs, item(module.inputs, k))
        expected = item(weights, item(module.top_down, winner * width + k)) if winner != _NONE else np.float32(0)
        if learns and winner != _NONE:
            expected *= value
            _teach(driver, work, item(module.top_down, winner * width + k), expected)
            beta = item(weights, item(module.prototype, 0))
            _teach(driver, work, item(module.bottom_up, winner * width + k), expected / (beta + shared))
        work.outputs[item(module.prototype, k)] = expected
        source.sse += (value - expected) ** 2


@inline
def _show_winner(work: Workspace, module: ModuleState, winner: Any) -> None:
    for k in range(len(module.classes)):
        work.outputs[item(module.classes, k)] = k == winner


@inline
def _supervised(driver: ResonanceDriver, work: Workspace, questions: ModuleState, answers: ModuleState) -> None:
    _rank(work, questions)
    _rank(work, answers)
    answer, vigilance, width = _search(work, answers, driver.answer_vigilance), driver.vigilance, len(driver.map_units)
    winner = _search(work, questions, vigilance)
    while winner != _NONE and answer != _NONE:
        if item(work.weights, item(driver.map_weights, winner * width + answer)) >= driver.map_vigilance:
            break
        shared, ones = _overlap(work, questions, winner)
        winner = _search(work, questions, shared / ones + 1e-4)  # only a better match may try now
    learns = np.int64(driver.learning and winner != _NONE and answer != _NONE)
    _conclude(driver, work, questions, winner, learns)
    _conclude(driver, work, answers, answer, learns)
    total = 0.0
    for k in range(width):
        link = item(driver.map_weights, max(winner, 0) * width + k)
        if learns:
            _teach(driver, work, link, 1.0 if k == answer else 0.0)
        predicted = item(work.weights, link) if winner != _NONE and (answer == _NONE or k == answer) else 0.0
        work.outputs[item(driver.map_units, k)] = predicted
        total += predicted
    for k in range(width if total > 1 else 0):  # an unused class is linked to all, and so predicts nothing
        work.outputs[item(driver.map_units, k)] = 0


@inline
def _length(values: Any) -> float:
    square = 0.0
    for k in range(len(values)):
        square += item(values, k) ** 2
    return math.sqrt(square)


@inline
def _without_noise(value: float, theta: float) -> float:
    if value >= theta:
        return value
    return 2 * theta * value * value / (value * value + theta * theta) if value > 0 else 0.0


@subroutine
def _settle(driver: ResonanceDriver, work: Workspace, module: ModuleState, winner: Any, learns: Any) -> None:
    """Let ART2's input layer come to rest, with the prototype of the `winner` if there is one."""
    u, w, p, width, d = driver.u, driver.w, driver.p, len(module.inputs), item(work.weights, item(module.prototype, 0))
    for _ in range(_MOST_STEPS):
        for k in range(width):
            top_down = item(work.weights, item(module.top_down, winner * width + k)) if winner != _NONE else 0.0
            w[k] = item(work.outputs, item(module.inputs, k)) + driver.a * item(u, k)
            p[k] = item(u, k) + d * top_down
        length_w, length_p = _TINY + _length(w), _TINY + _length(p)
        for k in range(width):
            w[k] = _without_noise(item(w, k) / length_w, driver.theta)
            w[k] += driver.b * _without_noise(item(p, k) / length_p, driver.theta)
        length, change = _TINY + _length(w), 0.0
        for k in range(width):
            change = max(change, abs(item(w, k) / length - item(u, k)))
            u[k] = item(w, k) / length
        if change < _SETTLED:
            break
    for k in range(width if learns else 0):
        _teach(driver, work, item(module.top_down, winner * width + k), item(u, k) / (1 - d))
        _teach(driver, work, item(module.bottom_up, winner * width + k), item(u, k) / (1 - d))


@inline
def _analogue(driver: ResonanceDriver, work: Workspace, module: ModuleState) -> None:
    u, width, none = driver.u, len(module.inputs), np.int64(_NONE)
    u[:] = 0
    _settle(driver, work, module, none, np.int64(0))
    for each in range(len(module.scores)):
        module.scores[each] = 0
        for k in range(width):
            module.scores[each] += item(u, k) * item(work.weights, item(module.bottom_up, each * width + k))
    for k in range(width):
        driver.w[k] = item(work.outputs, item(module.inputs, k))
    length = _length(driver.w)
    winner = _next_class(module) if _length(u) > 0 else none
    while winner != _NONE:
        u[:] = 0
        _settle(driver, work, module, none, np.int64(0))
        _settle(driver, work, module, winner, np.int64(0))
        for k in range(width):
            driver.w[k] = item(work.outputs, item(module.inputs, k)) + driver.c * item(driver.p, k)
        if _TINY + _length(driver.w) / (_TINY + length + driver.c * _length(driver.p)) >= driver.vigilance:
            break
        winner = _next_class(module)
    if winner != _NONE and driver.learning:
        _settle(driver, work, module, winner, driver.learning)
    _show_winner(work, module, winner)
    source, d = attach_source(driver.source), item(work.weights, item(module.prototype, 0))
    for k in range(width):
        expected = (1 - d) * item(work.weights, item(module.top_down, winner * width + k)) if winner != _NONE else 0.0
        work.outputs[item(module.prototype, k)] = expected
        source.sse += (item(work.outputs, item(module.inputs, k)) / (_TINY + length) - expected) ** 2
