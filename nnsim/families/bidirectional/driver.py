"""All units step together, each from the others' last outputs, until none changes."""

import numpy as np

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView, delayed
from nnsim.engine.driver import Driver
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item
from nnsim.engine.kernels.products import copy
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Reals, Workspace, attach_workspace
from nnsim.network.network import Network


class BidirectionalDriver(Driver):
    steps: int
    initial: Reals
    twins: Indices
    twinned: Indices

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        return delayed(network, ~np.isin(network.links.source, network.input_units))

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.steps, (self.twins, self.twinned), self.initial = 50, plan.twins, work.old.copy()
        self.initial[self.twins] = work.old[self.twinned]


DRIVER, _attach = BidirectionalDriver, attacher(BidirectionalDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work = attach_workspace(driver.work)
    for position in range(driver.position, driver.position + driver.count):
        copy(driver.initial, work.old)
        for _ in range(max(driver.steps, 1)):
            passes.run_stages(driver, work, position, 0, len(work.stages))
            has_changed = False
            for k in range(len(driver.twins)):
                twin, output = item(driver.twins, k), item(work.outputs, item(driver.twinned, k))
                has_changed |= output != item(work.old, twin)
                work.old[twin] = output
            if not has_changed:
                break
        passes.compare(driver, work, position, 1)
