"""The engine's passes, for drivers. They are called by address, so that each is compiled once and not per driver."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.shared import call_with
from nnsim.engine.kernels import backward, comparing, forward
from nnsim.engine.workspace import Workspace, attach_source, attach_workspace

_FORWARD, _JUDGE, _BACKWARD, _GRADIENT = range(4)


def _run(kind: int, work_address: int, source_address: int, position: int, count: int, first: int, end: int) -> None:
    """A `count` of 0 is a single pattern, on the path tuned for that."""
    work, source = attach_workspace(work_address), attach_source(source_address)
    single, count = count == 0, max(count, 1)
    if kind == _FORWARD:
        forward.forward(work, source, position, count, single, first, end)
    elif kind == _JUDGE:
        comparing.compare_outputs(work, source, position, np.int64(0), count, work.dmax if first else -1.0)
    elif kind == _BACKWARD:
        if position == 0 and not single:
            backward.transpose_weights(work)
        backward.backward(work, count, single)
    else:
        backward.add_gradient(work, count)


@cache
def engine_kernel() -> Any:
    return entry_point(_run, types.void(*[types.int64] * 7), by_address=True)


@inline
def run_stages(driver: Any, work: Workspace, position: int, first: int, end: int) -> None:
    """Compute the stages from `first` up to `end` for one pattern. Stage 0 presents the pattern."""
    call_with(driver.engine, _FORWARD, work, driver.source, position, 0, first, end)


@inline
def run_block(driver: Any, work: Workspace) -> None:
    call_with(driver.engine, _FORWARD, work, driver.source, driver.position, driver.count, 0, len(work.stages))


@inline
def compare(driver: Any, work: Workspace, position: int, count: int) -> None:
    if len(attach_source(driver.source).targets):
        call_with(driver.engine, _JUDGE, work, driver.source, position, count, driver.learning, 0)


@inline
def send_back(driver: Any, work: Workspace) -> None:
    """The error of one pattern."""
    call_with(driver.engine, _BACKWARD, work, driver.source, 0, 0, 0, 0)


@inline
def add_gradient(driver: Any, work: Workspace, count: int) -> None:
    call_with(driver.engine, _GRADIENT, work, driver.source, 0, count, 0, 0)


@inline
def learn_from_block(driver: Any, work: Workspace) -> None:
    call_with(driver.engine, _BACKWARD, work, driver.source, driver.position, driver.count, 0, 0)
    add_gradient(driver, work, driver.count)


@inline
def ends_pass(driver: Any) -> bool:
    return bool(driver.position + driver.count == len(attach_source(driver.source).order))
