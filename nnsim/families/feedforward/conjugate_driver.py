"""Scaled conjugate gradients (Møller, 1993). An epoch is one iteration, of up to two passes through the patterns."""

import math
from typing import Any

from nnsim.engine import passes
from nnsim.engine.driver import Driver
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item, load, mask_of, splat, store, where
from nnsim.engine.kernels.products import copy
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Reals, Source, Workspace, attach_source, attach_workspace, learning_numbers
from nnsim.network.network import Network

_AT_START, _AT_PROBE, _AT_STEP, _BETWEEN = range(4)  # what the pass under way measures


class ConjugateDriver(Driver):
    sigma: float
    first_damping: float
    tolerance: float

    iterations: int  # since the direction was last the slope
    damping: float  # λ
    applied: float  # the part of it that `curvature` holds already
    curvature: float
    has_failed: int
    idle: int  # iterations in a row without a gain

    phase: int
    n_numbers: int
    error: float
    along: float  # direction · downhill
    origin: Reals
    direction: Reals
    downhill: Reals

    remembered = ("iterations", "damping", "applied", "curvature", "has_failed", "idle")
    sums_gradient = tries_weights = True

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.n_numbers = int(learning_numbers(work, plan).sum())
        self.origin, self.downhill, self.direction = work.weights.copy(), work.weights.copy(), work.memory


DRIVER, _attach = ConjugateDriver, attacher(ConjugateDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work, source = attach_workspace(driver.work), attach_source(driver.source)
    if driver.learning and driver.phase == _BETWEEN:
        _set_out(driver, work)
    passes.run_block(driver, work)
    passes.compare(driver, work, driver.position, driver.count)
    if not driver.learning:
        return
    passes.learn_from_block(driver, work)
    if passes.ends_pass(driver):
        for at in range(0, len(work.weights), LANES):  # now the slope of the SSE, downhill
            learns = mask_of(item(work.trainable, at // LANES))
            store(work.gradient, at, where(learns, load(work.gradient, at) * (2 / work.error_scale), 0))
        _conclude(driver, work, source)
        for at in range(0, len(work.weights), LANES):
            store(work.gradient, at, splat(0))


@inline
def _dot(first: Any, second: Any) -> float:
    total = splat(0)
    for at in range(0, len(first), LANES):
        total += load(first, at) * load(second, at)
    return float(simd.total(total))


@inline
def _move(driver: ConjugateDriver, work: Workspace, distance: float) -> None:
    for at in range(0, len(work.weights), LANES):
        store(work.weights, at, load(driver.origin, at) + load(driver.direction, at) * distance)


@inline
def _set_out(driver: ConjugateDriver, work: Workspace) -> None:
    copy(work.weights, driver.origin)
    for at in range(0, len(work.weights), LANES):  # a weight may have been frozen since the last run
        store(driver.direction, at, where(mask_of(item(work.trainable, at // LANES)), load(driver.direction, at), 0))
    if driver.iterations == 0:
        copy(driver.downhill, driver.direction)
        driver.damping, driver.applied, driver.has_failed = driver.first_damping, 0.0, 0
    driver.along = _dot(driver.direction, driver.downhill)
    if driver.has_failed:
        _step(driver, work)
    else:
        _move(driver, work, driver.sigma / max(math.sqrt(_dot(driver.direction, driver.direction)), 1e-30))
        driver.phase = _AT_PROBE


@inline
def _step(driver: ConjugateDriver, work: Workspace) -> None:
    square = max(_dot(driver.direction, driver.direction), 1e-60)
    driver.curvature += (driver.damping - driver.applied) * square
    if driver.curvature <= 0:  # damp until the error curves upwards
        raised = 2 * (driver.damping - driver.curvature / square)
        driver.curvature, driver.damping = driver.damping * square - driver.curvature, raised
    _move(driver, work, driver.along / driver.curvature)
    driver.phase = _AT_STEP


@inline
def _conclude(driver: ConjugateDriver, work: Workspace, source: Source) -> None:
    square, slope = _dot(driver.direction, driver.direction), work.gradient
    work.again = driver.phase != _AT_STEP
    if driver.phase == _AT_START:
        copy(slope, driver.downhill)
        driver.error, driver.phase = source.sse, _BETWEEN
        return
    if driver.phase == _AT_PROBE:
        for at in range(0, len(slope), LANES):
            store(slope, at, load(driver.downhill, at) - load(slope, at))
        driver.curvature = _dot(driver.direction, slope) * math.sqrt(square) / driver.sigma
        _step(driver, work)
        return

    gain = driver.error - source.sse
    agreement = 2 * driver.curvature * gain / driver.along**2  # of the gain with the parabola's
    agreement = agreement if math.isfinite(agreement) else -1.0
    driver.phase, driver.has_failed, driver.iterations = _BETWEEN, agreement < 0, driver.iterations + 1
    driver.applied = driver.damping if driver.has_failed else 0.0
    if driver.has_failed:
        copy(driver.origin, work.weights)
        source.sse = driver.error
    else:
        share = (_dot(slope, slope) - _dot(slope, driver.downhill)) / driver.along
        for at in range(0, len(slope), LANES):
            store(driver.direction, at, load(slope, at) + load(driver.direction, at) * share)
        copy(slope, driver.downhill)
        driver.idle = driver.idle + 1 if gain <= driver.tolerance * driver.error else 0
        driver.error = source.sse
        if driver.iterations >= driver.n_numbers:
            driver.iterations = 0
    if agreement >= 0.75:
        driver.damping = max(driver.damping / 4, 1e-30)
    elif agreement < 0.25:
        driver.damping += driver.curvature * (1 - agreement) / max(square, 1e-60)
    is_flat = math.sqrt(_dot(driver.downhill, driver.downhill)) <= driver.tolerance
    if driver.idle > 2 or is_flat or not driver.damping < 1e30:
        work.finished = is_flat or driver.iterations <= 10  # else the direction may be to blame
        driver.iterations, driver.idle = 0, 0
