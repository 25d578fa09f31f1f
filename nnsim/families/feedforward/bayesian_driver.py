"""A gradient for a choice of errors, with the weight decay estimated from the data now and then."""

import math
from collections.abc import Mapping
from typing import Any

from nnsim.engine import passes
from nnsim.engine.driver import Driver
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item, load, mask_of, splat, where
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Source, Workspace, attach_source, attach_workspace, learning_numbers
from nnsim.network.network import Network

_SQUARES, _TWO_CLASSES, _MANY_CLASSES = range(3)


class BayesianDriver(Driver):
    decay: float
    interval: int
    error: int
    decay_place: int  # among the rule's parameters
    n_numbers: int
    falls: int  # SNNS's softmax is e^−x
    answers: Indices  # slots, in the order of the targets

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.n_numbers, self.answers = int(learning_numbers(work, plan).sum()), plan.output_slots[plan.target_columns]
        self.falls = network.units.activation[network.output_units[0]] == "Act_Softmax"

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        super().adjust(values, work)
        self.decay_place = list(values).index("decay")
        work.stages["plain_delta"] = (work.stages["column"] >= 0) & (work.stages["softmax"] | bool(self.error) > 0)


DRIVER, _attach = BayesianDriver, attacher(BayesianDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work, source = attach_workspace(driver.work), attach_source(driver.source)
    passes.run_block(driver, work)
    if driver.error == _MANY_CLASSES:
        for p in range(driver.count):
            total = 0.0
            for slot in driver.answers:
                total += item(work.outputs, p * work.n_slots + slot)
            for slot in driver.answers:
                work.outputs[p * work.n_slots + slot] /= total
    before = source.sse
    passes.compare(driver, work, driver.position, driver.count)
    if driver.error != _SQUARES:
        source.sse = before
        _add_entropy(driver, work, source)
    if driver.learning:
        passes.learn_from_block(driver, work)
        is_due = driver.interval > 0 and (work.updates + 1) % driver.interval == 0 and passes.ends_pass(driver)
        work.parameters[driver.decay_place] = _estimate(driver, work, source) if is_due else driver.decay


@inline
def _surprise(target: float, output: float) -> float:
    return target * math.log(target / max(output, 1e-38)) if target > 0 else 0.0


@inline
def _add_entropy(driver: BayesianDriver, work: Workspace, source: Source) -> None:
    for p in range(driver.count):
        start = item(source.order, driver.position + p) * work.n_outputs
        for column in range(work.n_outputs):
            at = p * work.n_slots + item(driver.answers, column)
            target, output = float(item(source.targets, start + column)), float(item(work.outputs, at))
            source.sse += _surprise(target, output)
            if driver.error == _TWO_CLASSES:
                source.sse += _surprise(1 - target, 1 - output)
            elif driver.falls:
                work.errors[at] = -item(work.errors, at)


@inline
def _estimate(driver: BayesianDriver, work: Workspace, source: Source) -> float:
    squares = splat(0)
    for row in range(len(work.trainable)):
        weight = where(mask_of(item(work.trainable, row)), load(work.weights, row * LANES), 0)
        squares += weight * weight
    return float(driver.n_numbers / max(simd.total(squares), 1e-30) * source.sse / len(source.order))
