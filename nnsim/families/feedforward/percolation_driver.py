"""BackPercolation: beside its gradient, each unit passes back a share of its own error."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView
from nnsim.engine.driver import Driver
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import first_lanes, item, load, mask_of, splat, store, where
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Reals, Workspace, attach_source, attach_workspace
from nnsim.network.network import Network, Role

_TINY = 1e-6  # keeps the divisions finite


class PercolationDriver(Driver):
    rate: float
    threshold: float
    adaptation: float  # the factor that the rate has gained
    last_error: float  # the mean absolute error of the epoch before
    error: float  # the absolute error of this epoch so far

    # Per slot: what the later units pass back.
    gradients: Reals
    errors: Reals  # weighted by the squares of those gradients
    weighting: Reals
    is_hidden: Reals

    remembered = ("adaptation", "last_error", "rate")

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        return AcyclicView(network, is_dense=True)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.adaptation = self.last_error = 1
        self.gradients, self.errors, self.weighting, self.is_hidden = np.zeros((4, work.n_slots), np.float32)
        self.is_hidden[plan.slot_of] = network.units.role == Role.HIDDEN

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        if values.get("rate", self.rate) != self.rate:  # the new value is meant from now on
            self.adaptation = 1
        super().adjust(values, work)


DRIVER, _attach = PercolationDriver, attacher(PercolationDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work = attach_workspace(driver.work)
    for position in range(driver.position, driver.position + driver.count):
        passes.run_stages(driver, work, position, 0, len(work.stages))
        passes.compare(driver, work, position, 1)
        for number in range(len(work.stages) - 1 if driver.learning else 0, 0, -1):
            stage = work.stages[number]
            for tile in range(stage.tiles):
                _percolate(driver, work, stage, tile)
        work.updates += driver.learning
    if driver.learning and passes.ends_pass(driver):
        error = driver.error / (len(attach_source(driver.source).order) * work.n_outputs)
        if error < driver.threshold:
            error = (error + driver.last_error) / 2
            gain = (driver.last_error - error) / max(driver.last_error + error, 1e-30)
            driver.adaptation *= min(max(math.exp(gain), 0.5), 1.05)
        driver.last_error, driver.error = error, 0.0


@inline
def _percolate(driver: PercolationDriver, work: Workspace, stage: Any, tile: int) -> None:
    at, weights, is_real = stage.slot + tile * LANES, work.weights, first_lanes(stage.size - tile * LANES)
    slope = load(work.slopes, at)
    if stage.column >= 0:
        miss = where(is_real, load(work.errors, at), 0)
        driver.error += simd.total(abs(miss))
        gradient, error = -2 * miss * slope, miss * (driver.rate * driver.adaptation)
    else:
        gradient = where(is_real, slope * load(driver.gradients, at), 0)
        error = where(is_real, slope * load(driver.errors, at) / (load(driver.weighting, at) + _TINY), 0)
    for passed in (driver.gradients, driver.errors, driver.weighting):
        store(passed, at, splat(0))

    squares, sizes = splat(_TINY), splat(0)  # of the sources' outputs, and of the weights from hidden units
    for index in range(stage.first_bundle, stage.end_bundle):
        bundle = work.bundles[index]
        for k in range(bundle.rows):
            row, output = bundle.first_row + tile * bundle.rows + k, item(work.outputs, bundle.source + k)
            squares += where(mask_of(item(work.present, row)), output * output, 0)
            sizes += abs(load(weights, row * LANES)) * item(driver.is_hidden, bundle.source + k)
    step, share = error / (squares + 1), error / (squares + sizes)

    for index in range(stage.first_bundle, stage.end_bundle):
        bundle = work.bundles[index]
        for k in range(bundle.rows):
            row, source = bundle.first_row + tile * bundle.rows + k, bundle.source + k
            weight, learns = load(weights, row * LANES), mask_of(item(work.trainable, row))
            if bundle.backward:
                back = weight * gradient
                importance = where(learns, back * back, 0)
                driver.gradients[source] += simd.total(back)
                driver.errors[source] += simd.total(weight * share * importance)
                driver.weighting[source] += simd.total(importance)
            store(weights, row * LANES, weight + where(learns, step * item(work.outputs, source), 0))
    store(weights, at, load(weights, at) + where(mask_of(item(work.trainable, at // LANES)), step, 0))
