"""A forward pass in which a unit's output fades with the pattern's distance from the centre of its window."""

import math

import numpy as np

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView
from nnsim.engine.driver import Driver
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Reals, Workspace, attach_workspace
from nnsim.network.network import Network


class WindowDriver(Driver):
    # For each link with a window, in the order of the slots that they lead to.
    sources: Indices
    targets: Indices
    centres: Reals
    radii: Reals

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        return AcyclicView(network, is_dense=True)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        links = network.links
        links = links.take((links.window[:, 1] > 0) & (network.units.activation[links.target] == "Act_TACOMA"))
        links = links.take(np.argsort(plan.slot_of[links.target], kind="stable"))
        self.sources, self.targets = plan.slot_of[links.source], plan.slot_of[links.target]
        self.centres, self.radii = links.window[:, 0].copy(), links.window[:, 1].copy()


DRIVER, _attach = WindowDriver, attacher(WindowDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work = attach_workspace(driver.work)
    for position in range(driver.position, driver.position + driver.count):
        k = 0
        for number in range(len(work.stages)):
            passes.run_stages(driver, work, position, number, number + 1)
            end = work.stages[number].slot + work.stages[number].size
            while k < len(driver.targets) and item(driver.targets, k) < end:
                target, square = item(driver.targets, k), 0.0
                while k < len(driver.targets) and item(driver.targets, k) == target:
                    distance = item(work.outputs, item(driver.sources, k)) - item(driver.centres, k)
                    square += (distance / item(driver.radii, k)) ** 2
                    k += 1
                work.outputs[target] *= math.exp(-square)
        passes.compare(driver, work, position, 1)
