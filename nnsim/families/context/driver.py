"""Jordan and Elman networks: context units are computed from the outputs for the pattern before."""

import numpy as np

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView, delayed
from nnsim.engine.driver import Driver
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item
from nnsim.engine.kernels.products import copy
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Reals, Workspace, attach_source, attach_workspace
from nnsim.network.family import contexts_of
from nnsim.network.network import Network


class ContextDriver(Driver):
    real_share: float
    free_from: int  # from this pattern on, the outputs become the next inputs
    initial: Reals
    # Units by their slots, their places in the kernels' arrays. `engine/plan.py` explains those, and tiles and bundles.
    contexts: Indices
    answers: Indices  # the outputs
    twins: Indices  # each holds the output that a unit had for the pattern before
    twinned: Indices  # those units
    columns: Indices  # per twin: the target column of its unit, or -1

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        return delayed(network, np.isin(network.links.target, contexts_of(network)))

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.initial, self.contexts = work.old.copy(), plan.slot_of[contexts_of(network)]
        self.answers, (self.twins, self.twinned) = plan.output_slots, plan.twins
        is_output = np.isin(self.twinned, self.answers)
        self.columns = np.where(is_output, np.sort(self.answers).searchsorted(self.twinned), -1).astype(np.int32)
        # SNNS's JE_Special feeds the outputs back from the start; otherwise that never happens.
        self.free_from = 0 if network.snns.update_function == "JE_Special" else 2**62
        for stage in work.stages[1:]:  # context units learn nothing, so they need no error
            if np.isin(stage["slot"] + np.arange(stage["size"]), self.contexts).all():
                from_contexts = (work.bundles["dense"] > 0) & (work.bundles["source"] == stage["slot"])
                work.bundles["backward"][from_contexts] = 0  # no error goes back to them
                work.active[stage["slot"] // LANES :][: stage["tiles"]] = 0  # and the update skips them


DRIVER, _attach = ContextDriver, attacher(ContextDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work, source = attach_workspace(driver.work), attach_source(driver.source)
    for position in range(driver.position, driver.position + driver.count):
        is_free = position >= driver.free_from and not driver.learning
        if position == 0 or is_free:
            _run_by_stages(driver, work, position, is_free)
        else:
            passes.run_stages(driver, work, position, 0, len(work.stages))
        passes.compare(driver, work, position, 1)
        share = np.float32(driver.real_share)
        for k in range(len(driver.twins)):
            value, column = item(work.outputs, item(driver.twinned, k)), item(driver.columns, k)
            if column >= 0 and driver.learning:
                target = item(source.targets, item(source.order, position) * work.n_outputs + column)
                value = share * value + (np.float32(1) - share) * target
            work.old[item(driver.twins, k)] = value
        if driver.learning:
            passes.send_back(driver, work)
            if not work.online:
                passes.add_gradient(driver, work, 1)


@inline
def _run_by_stages(driver: ContextDriver, work: Workspace, position: int, is_free: bool) -> None:
    outputs, kept = work.outputs, work.n_inputs - work.n_outputs
    if position == 0:
        copy(driver.initial, work.old)
        copy(driver.initial, outputs)
    if is_free:
        for k in range(work.n_inputs):
            outputs[k] = item(outputs, k + work.n_outputs if k < kept else item(driver.answers, k - kept))
    for number in range(int(is_free), len(work.stages)):
        passes.run_stages(driver, work, position, number, number + 1)
        if position == 0:
            for k in range(len(driver.contexts)):
                outputs[item(driver.contexts, k)] = item(driver.initial, item(driver.contexts, k))
