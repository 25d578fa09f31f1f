"""Fully recurrent networks: all units step together, and the error goes back through the last steps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView, delayed
from nnsim.engine.driver import Driver
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item, splat, store
from nnsim.engine.kernels.products import copy
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Reals, Source, Workspace, allocate_block, attach_source, attach_workspace
from nnsim.network.network import Network, Role


class UnrolledDriver(Driver):
    ring: Annotated[Array, np.int64]  # a workspace for each remembered step, all with the same weights
    newest: int
    depth: int  # steps since the history was cleared
    initial: Reals
    trained_to: Reals  # the state after the last training pattern
    twins: Indices
    twinned: Indices

    sums_gradient = True

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        is_computed = np.isin(network.units.role, (Role.HIDDEN, Role.OUTPUT))
        return replace(delayed(network, is_computed[network.links.source]), unrolls=True)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.twins, self.twinned = plan.twins
        self.initial, self.trained_to = work.old.copy(), work.old.copy()
        self.initial[self.twins] = work.old[self.twinned]

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        if values.get("backsteps", 0) != len(self.ring):
            steps = vars(self)["steps"] = [work.twin() for _ in range(values["backsteps"])]
            for step in steps:
                step.block, step.error_scale = 1, values["error_factor"] * work.error_scale
                allocate_block(step)
            self.ring, self.newest, self.depth = np.array([step.address for step in steps], np.int64), 0, 0
        for step in vars(self).get("steps", ()):
            step.dmax, step.flat_spot = work.dmax, work.flat_spot


DRIVER, _attach = UnrolledDriver, attacher(UnrolledDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work, source = attach_workspace(driver.work), attach_source(driver.source)
    for position in range(driver.position, driver.position + driver.count):
        if position == 0:
            copy(driver.trained_to if driver.learning else driver.initial, work.old)
        starts_anew, step = _is_blank(source, position, work.n_inputs), work
        if starts_anew:
            for k in range(len(driver.twins)):
                work.old[item(driver.twins, k)] = 0
        if driver.learning:
            driver.newest = driver.newest + 1 if driver.newest + 1 < len(driver.ring) else 0
            driver.depth = 1 if starts_anew else min(driver.depth + 1, len(driver.ring))
            step = attach_workspace(item(driver.ring, driver.newest))
            step.seed, step.epoch = work.seed, work.epoch
        passes.run_stages(driver, step, position, 0, len(work.stages))
        passes.compare(driver, step, position, 1)
        for k in range(len(driver.twins)):
            work.old[item(driver.twins, k)] = item(step.outputs, item(driver.twinned, k))
        if driver.learning:
            _go_back(driver, step)
    if driver.learning and passes.ends_pass(driver):
        copy(work.old, driver.trained_to)


@inline
def _is_blank(source: Source, position: int, width: int) -> bool:
    start, k = item(source.order, position) * width, 0
    while k < width and item(source.inputs, start + k) == 0:
        k += 1
    return k == width


@inline
def _go_back(driver: UnrolledDriver, step: Workspace) -> None:
    for age in range(1, driver.depth + 1):
        passes.send_back(driver, step)
        passes.add_gradient(driver, step, 1)
        if age < driver.depth:
            earlier = attach_workspace(driver.ring[driver.newest - age])
            for at in range(0, step.n_slots, LANES):
                store(earlier.errors, at, splat(0))
            for k in range(len(driver.twins)):
                earlier.errors[item(driver.twinned, k)] = item(step.errors, item(driver.twins, k))
            step = earlier
