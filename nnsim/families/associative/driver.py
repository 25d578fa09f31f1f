"""One layer linked to itself, which settles: Hopfield networks and auto-associators."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView, delayed
from nnsim.engine.driver import Driver
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline, subroutine
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import first_lanes, item, load, mask_of, splat, store, where
from nnsim.engine.kernels import random_numbers
from nnsim.engine.kernels.activation import activation_and_slope, output_of
from nnsim.engine.kernels.products import copy, tile_sum
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Reals, Workspace, attach_workspace
from nnsim.errors import NnsimError
from nnsim.network import combiners, family
from nnsim.network.activations import parse_activation
from nnsim.network.network import Network, Role

TOGETHER, IN_TURN, AT_RANDOM = range(3)


class AssociativeDriver(Driver):
    eta: float
    largest: float
    steps: int  # sweeps over the layer
    by_delta: int  # the rule; else Hebb's

    is_dual: int  # a pattern is the state to start from, and not a standing input
    manner: int
    turns: Indices
    external: Reals  # per unit of the layer
    sums: Reals
    initial: Reals  # activations, per slot
    trained_to: Reals
    frames: Reals  # room for the states on the way
    n_frames: int

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        layer = family.answering_units(network)
        if parse_activation(name := network.units.activation[layer[0]])[0].combiner is not combiners.SUM:
            raise NnsimError(f"An associative layer needs units that sum their inputs. Use another than {name}.")
        plain = replace(network, units=network.units.assign(layer, role=Role.OUTPUT))
        role = Role.INPUT if network.n_outputs else Role.CONSTANT
        return replace(delayed(plain, np.isin(network.links.source, layer), layer, role), is_dense=True)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.is_dual, self.steps, self.largest = network.n_outputs > 0, 50, np.inf
        order = network.snns.update_function
        is_serial = self.is_dual and order not in family.SYNCHRONOUS_ORDERS
        self.manner = TOGETHER if not is_serial else AT_RANDOM if order in family.RANDOM_ORDERS else IN_TURN
        self.turns = np.zeros(work.n_outputs, np.int32)
        self.external, self.sums = (np.zeros(work.stages[-1]["tiles"] * LANES, np.float32) for _ in range(2))
        self.initial, self.trained_to = work.old.copy(), work.old.copy()


DRIVER, _attach = AssociativeDriver, attacher(AssociativeDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work = attach_workspace(driver.work)
    stage = work.stages[len(work.stages) - 1]
    for position in range(driver.position, driver.position + driver.count):
        if position == 0:
            copy(driver.trained_to if driver.learning else driver.initial, work.old)
            _show(work, stage)
            for at in range(0, stage.size, LANES):
                store(driver.external, at, splat(0))
        is_late = not (driver.is_dual or driver.learning)  # SNNS's first step still sees the pattern before
        _settle(driver, work, stage, driver.manner, int(is_late))
        passes.run_stages(driver, work, position, 0, 1)
        if driver.is_dual or (driver.learning and not driver.by_delta):
            for at in range(0, stage.size, LANES):
                store(work.old, stage.slot + at, load(work.outputs, at))
        if driver.is_dual:
            _show(work, stage)
        else:
            for at in range(0, stage.size, LANES):
                store(driver.external, at, _sum(work, work.bundles[0], at, work.outputs, 0))
        if driver.learning:
            if driver.by_delta:
                _settle(driver, work, stage, np.int64(IN_TURN), driver.steps)
            _learn(driver, work, stage)
        _keep_frame(driver, work, stage)
        _settle(driver, work, stage, driver.manner, driver.steps - is_late)
        if driver.learning:
            for at in range(stage.slot, stage.slot + stage.size, LANES):
                store(work.outputs, at, load(work.old, at))  # SNNS measures the activations
        passes.compare(driver, work, position, 1)
        _show(work, stage)
    if driver.learning and passes.ends_pass(driver):
        copy(work.old, driver.trained_to)


@inline
def _show(work: Workspace, stage: Any) -> None:
    for at in range(stage.slot, stage.slot + stage.size, LANES):
        store(work.outputs, at, output_of(load(work.output_function, at), load(work.old, at)))


@inline
def _sum(work: Workspace, bundle: Any, unit: int, values: Any, start: Any) -> simd.Vector:
    return tile_sum(work.weights, bundle.first_row * LANES + unit * bundle.rows, values, start, bundle.rows)


@inline
def _activation(driver: AssociativeDriver, work: Workspace, stage: Any, at: int) -> simd.Vector:
    bias, old = load(work.weights, stage.slot + at), load(work.old, stage.slot + at)
    return activation_and_slope(stage.function, load(driver.sums, at), bias, old, stage.parameter)[0]


@inline
def _keep_frame(driver: AssociativeDriver, work: Workspace, stage: Any) -> None:
    if (driver.n_frames + 1) * stage.size <= len(driver.frames):
        for k in range(stage.size):
            driver.frames[driver.n_frames * stage.size + k] = item(work.outputs, stage.slot + k)
        driver.n_frames += 1


@subroutine
def _settle(driver: AssociativeDriver, work: Workspace, stage: Any, manner: Any, sweeps: int) -> None:
    within, sums, old, outputs = work.bundles[len(work.bundles) - 1], driver.sums, work.old, work.outputs
    for sweep in range(sweeps):
        for at in range(0, stage.size, LANES):
            store(sums, at, load(driver.external, at) + _sum(work, within, at, outputs, stage.slot))
        stream, has_changed = random_numbers.stream(0, sweep, random_numbers.SHUFFLE), False
        if manner == AT_RANDOM:
            for k in range(stage.size):
                other = int(random_numbers.uniform(stream, k) * (k + 1))
                driver.turns[k] = item(driver.turns, other)
                driver.turns[other] = k
        for k in range(0, stage.size, LANES if manner == TOGETHER else 1):
            unit = item(driver.turns, k) if manner == AT_RANDOM else k
            at = stage.slot + unit - unit % LANES
            turn = first_lanes(stage.size - unit) if manner == TOGETHER else mask_of(1 << unit % LANES)
            activation = where(turn, _activation(driver, work, stage, at - stage.slot), load(old, at))
            output, before = activation, load(outputs, at)
            if stage.has_output_function:
                output = output_of(load(work.output_function, at), activation)
            if not simd.bits_of(turn & ((activation != load(old, at)) | (output != before))):
                continue
            has_changed, was = True, item(outputs, stage.slot + unit)
            store(old, at, activation)
            store(outputs, at, where(turn, output, before))
            if manner != TOGETHER:
                change = item(outputs, stage.slot + unit) - was
                for target in range(0, stage.size, LANES):
                    row = (within.first_row + unit) * LANES + target * within.rows
                    store(sums, target, load(sums, target) + load(work.weights, row) * change)
                _keep_frame(driver, work, stage)
        if not has_changed:
            return
        if manner == TOGETHER:
            _keep_frame(driver, work, stage)


@inline
def _learn(driver: AssociativeDriver, work: Workspace, stage: Any) -> None:
    within, weights, limit = work.bundles[len(work.bundles) - 1], work.weights, splat(driver.largest)
    for at in range(0, stage.size, LANES):
        signal = load(work.old, stage.slot + at)
        if driver.by_delta:
            signal = load(driver.external, at) - _sum(work, within, at, work.old, stage.slot)
        signal, first = signal * driver.eta, within.first_row + at // LANES * within.rows
        for row in range(within.rows):
            weight = load(weights, (first + row) * LANES)
            moved = weight + signal * item(work.old, stage.slot + row)
            moved = where(moved > limit, limit, where(moved < -limit, -limit, moved))
            store(weights, (first + row) * LANES, where(mask_of(item(work.trainable, first + row)), moved, weight))
