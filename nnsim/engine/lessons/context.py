"""Jordan and Elman networks: context units are computed from the outputs for the pattern before."""

import numpy as np

from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item
from nnsim.engine.kernels.products import copy
from nnsim.engine.lessons import passes
from nnsim.engine.lessons.base import Lesson
from nnsim.engine.plan import Plan
from nnsim.engine.stand_in import StandIn, delayed
from nnsim.engine.workspace import Indices, Reals, Workspace, attach_source, attach_workspace
from nnsim.model.families import contexts_of
from nnsim.model.network import Network


class ContextLesson(Lesson):
    real_share: float
    free_from: int  # from this pattern on, the outputs become the next inputs
    initial: Reals
    contexts: Indices  # slots
    answers: Indices
    twins: Indices
    twinned: Indices
    columns: Indices  # per twin: the target column of its unit, or -1

    @staticmethod
    def stand_in(network: Network) -> StandIn:
        return delayed(network, np.isin(network.links.target, contexts_of(network)))

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.initial, self.contexts = work.old.copy(), plan.slot_of[contexts_of(network)]
        self.answers, (self.twins, self.twinned) = plan.output_slots, plan.twins
        is_output = np.isin(self.twinned, self.answers)
        self.columns = np.where(is_output, np.sort(self.answers).searchsorted(self.twinned), -1).astype(np.int32)
        self.free_from = 0 if network.snns.update_function == "JE_Special" else 2**62
        for stage in work.stages[1:]:  # context units learn nothing, so they need no error
            if np.isin(stage["slot"] + np.arange(stage["size"]), self.contexts).all():
                work.bundles["backward"][(work.bundles["dense"] > 0) & (work.bundles["source"] == stage["slot"])] = 0
                work.active[stage["slot"] // LANES :][: stage["tiles"]] = 0


LESSON, _attach = ContextLesson, attacher(ContextLesson)


def teach(address: int) -> None:
    lesson = _attach(address)
    work, source = attach_workspace(lesson.work), attach_source(lesson.source)
    for position in range(lesson.position, lesson.position + lesson.count):
        is_free = position >= lesson.free_from and not lesson.learning
        if position == 0 or is_free:
            _run_by_stages(lesson, work, position, is_free)
        else:
            passes.run_stages(lesson, work, position, 0, len(work.stages))
        passes.compare(lesson, work, position, 1)
        share = np.float32(lesson.real_share)
        for k in range(len(lesson.twins)):
            value, column = item(work.outputs, item(lesson.twinned, k)), item(lesson.columns, k)
            if column >= 0 and lesson.learning:
                target = item(source.targets, item(source.order, position) * work.n_outputs + column)
                value = share * value + (np.float32(1) - share) * target
            work.old[item(lesson.twins, k)] = value
        if lesson.learning:
            passes.send_back(lesson, work)
            if not work.online:
                passes.add_gradient(lesson, work, 1)


@inline
def _run_by_stages(lesson: ContextLesson, work: Workspace, position: int, is_free: bool) -> None:
    outputs, kept = work.outputs, work.n_inputs - work.n_outputs
    if position == 0:
        copy(lesson.initial, work.old)
        copy(lesson.initial, outputs)
    for k in range(work.n_inputs if is_free else 0):
        outputs[k] = item(outputs, k + work.n_outputs if k < kept else item(lesson.answers, k - kept))
    for number in range(int(is_free), len(work.stages)):
        passes.run_stages(lesson, work, position, number, number + 1)
        for k in range(len(lesson.contexts) if position == 0 else 0):
            outputs[item(lesson.contexts, k)] = item(lesson.initial, item(lesson.contexts, k))
