"""Fully recurrent networks: all units step together, and the error goes back through the last steps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item, splat, store
from nnsim.engine.kernels.products import copy
from nnsim.engine.lessons import passes
from nnsim.engine.lessons.base import Lesson
from nnsim.engine.plan import Plan
from nnsim.engine.stand_in import StandIn, delayed
from nnsim.engine.workspace import Indices, Reals, Source, Workspace, allocate_block, attach_source, attach_workspace
from nnsim.model.arrays import Array
from nnsim.model.network import Network, Role


class UnrolledLesson(Lesson):
    ring: Annotated[Array, np.int64]  # a workspace for each remembered step, all with the same weights
    newest: int
    depth: int  # steps since the history was cleared
    initial: Reals
    trained_to: Reals  # the state after the last training pattern
    twins: Indices
    twinned: Indices

    sums_gradient = True

    @staticmethod
    def stand_in(network: Network) -> StandIn:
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


LESSON, _attach = UnrolledLesson, attacher(UnrolledLesson)


def teach(address: int) -> None:
    lesson = _attach(address)
    work, source = attach_workspace(lesson.work), attach_source(lesson.source)
    for position in range(lesson.position, lesson.position + lesson.count):
        if position == 0:
            copy(lesson.trained_to if lesson.learning else lesson.initial, work.old)
        starts_anew, step = _is_blank(source, position, work.n_inputs), work
        for k in range(len(lesson.twins) if starts_anew else 0):
            work.old[item(lesson.twins, k)] = 0
        if lesson.learning:
            lesson.newest = lesson.newest + 1 if lesson.newest + 1 < len(lesson.ring) else 0
            lesson.depth = 1 if starts_anew else min(lesson.depth + 1, len(lesson.ring))
            step = attach_workspace(item(lesson.ring, lesson.newest))
            step.seed, step.epoch = work.seed, work.epoch
        passes.run_stages(lesson, step, position, 0, len(work.stages))
        passes.compare(lesson, step, position, 1)
        for k in range(len(lesson.twins)):
            work.old[item(lesson.twins, k)] = item(step.outputs, item(lesson.twinned, k))
        if lesson.learning:
            _go_back(lesson, step)
    if lesson.learning and passes.ends_pass(lesson):
        copy(work.old, lesson.trained_to)


@inline
def _is_blank(source: Source, position: int, width: int) -> bool:
    start, k = item(source.order, position) * width, 0
    while k < width and item(source.inputs, start + k) == 0:
        k += 1
    return k == width


@inline
def _go_back(lesson: UnrolledLesson, step: Workspace) -> None:
    for age in range(1, lesson.depth + 1):
        passes.send_back(lesson, step)
        passes.add_gradient(lesson, step, 1)
        if age < lesson.depth:
            earlier = attach_workspace(lesson.ring[lesson.newest - age])
            for at in range(0, step.n_slots, LANES):
                store(earlier.errors, at, splat(0))
            for k in range(len(lesson.twins)):
                earlier.errors[item(lesson.twinned, k)] = item(step.errors, item(lesson.twins, k))
            step = earlier
