"""Several threads summing one epoch's gradient, each over a fixed share of the patterns."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from nnsim.engine import workspace
from nnsim.engine.loop import LoopState, training_kernel
from nnsim.engine.workspace import Source, Workspace

_LEAST_WORK = 10_000_000  # weights times patterns per thread; with less, waking a thread costs more


class Threads:
    @staticmethod
    def size_for(threads: int, n_patterns: int, work: Workspace) -> int:
        return max(1, min(threads, n_patterns, n_patterns * len(work.weights) // _LEAST_WORK))

    def __init__(self, size: int, loop: LoopState, work: Workspace, training: Source, epoch_length: int) -> None:
        self._epoch_length = epoch_length
        self.size, self._loop, self._work, self._training = size, loop, work, training
        self._bounds = np.linspace(0, len(training.order), size + 1).astype(int).tolist()
        self._pool = ThreadPoolExecutor(size - 1)
        self._members = [self._member() for _ in range(size)]

    def _member(self) -> tuple[LoopState, Workspace, Source]:
        work = self._work.twin()
        workspace.allocate_block(work)
        work.gradient, work.transposed = (workspace.aligned_zeros(len(a)) for a in (work.gradient, work.transposed))
        work.active = work.active.copy()
        source = self._training.twin()
        source.order = np.append(source.order, np.int32(0))  # one more, so that no member ends the epoch
        return LoopState(work=work.address, training=source.address, validation=source.address), work, source

    def advance(self, budget: int) -> None:
        loop, kernel = self._loop, training_kernel()
        if not loop.begun:
            kernel(loop.address, 0)
            self._hand_out()
        n_training = self._bounds[-1]
        if loop.position >= n_training:
            kernel(loop.address, min(budget, self._epoch_length - loop.position))
            return
        calls = []
        for number, ((member, _, _), end) in enumerate(zip(self._members, self._bounds[1:], strict=True)):
            share = min(-(-budget // (self.size - number)), end - member.position)
            calls.append((member.address, share))
            budget -= share
        waiting = [self._pool.submit(kernel, *call) for call in calls[1:]]
        kernel(*calls[0])
        for future in waiting:
            future.result()
        loop.position += sum(share for _, share in calls)
        if loop.position == n_training:
            self._gather()
            kernel(loop.address, 0)

    def _hand_out(self) -> None:
        for (member, work, source), start in zip(self._members, self._bounds, strict=False):
            member.begun, member.position, member.pending, member.period = 1, start, 0, 2**62
            work.epoch, work.seed, work.dmax = self._work.epoch, self._work.seed, self._work.dmax
            source.sse, source.cross_entropy, source.correct, source.noise = 0, 0, 0, self._training.noise

    def _gather(self) -> None:
        total = self._training
        for _, work, source in self._members:
            np.add(self._work.gradient, work.gradient, out=self._work.gradient)
            work.gradient.fill(0)
            total.sse, total.correct = total.sse + source.sse, total.correct + source.correct
            total.cross_entropy += source.cross_entropy
        self._loop.pending = self._loop.position
