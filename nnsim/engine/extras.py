"""The kernel for what few networks need. It is called by address, so that the others never wait for it to compile."""

from functools import cache
from typing import Any

from numba import types

from nnsim.engine.jit.compiler import entry_point
from nnsim.engine.kernels.disturbing import drop_out, shift_and_flip
from nnsim.engine.kernels.sliding import slide_backward, slide_forward
from nnsim.engine.workspace import DROP_OUT, SLIDE_BACKWARD, SLIDE_FORWARD, attach_source, attach_workspace


def _run(job: int, work_address: int, subject: int, first: int, second: int) -> None:
    """The `subject` is a stage's number, or for shifts the address of the patterns."""
    work = attach_workspace(work_address)
    if job == SLIDE_FORWARD:
        slide_forward(work, work.stages[subject], first)
    elif job == SLIDE_BACKWARD:
        slide_backward(work, work.stages[subject], first)
    elif job == DROP_OUT:
        drop_out(work, work.stages[subject], first, second)
    else:
        shift_and_flip(work, attach_source(subject), first, second)


@cache
def extra_kernel() -> Any:
    return entry_point(_run, types.void(*[types.int64] * 5), by_address=True)
