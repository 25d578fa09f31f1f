"""Several threads summing one batch's gradient.

A large batch is always cut into the same shares, each with a gradient of its own. Any thread may work on any share,
so the number of threads never changes a result. A batch may take less time than waking a thread, so during a slice of
training the helpers wait in a loop.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Annotated, Any

import numpy as np
from numba import types

from nnsim.core.arrays import Array
from nnsim.engine import workspace
from nnsim.engine.jit.atomics import peek, swap_if
from nnsim.engine.jit.compiler import entry_point, inline, subroutine
from nnsim.engine.jit.internals import kernel_address
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import Shared, attacher, call_with
from nnsim.engine.jit.simd import FLUSH_DENORMALS, item, load, splat, store, swap_float_mode
from nnsim.engine.kernels.backward import transpose_weights
from nnsim.engine.loop import RUNNING, LoopState, attach_loop, share_gradient, training_kernel
from nnsim.engine.workspace import Source, Workspace, attach_source, attach_workspace

Words = Annotated[Array, np.int64]

_MOST_SHARES = 16
_LEAST_PATTERNS, _LEAST_PRODUCTS = 128, 4_000_000  # in each of many shares; else adding up the gradients costs too much
# The same for two shares, which on one core cost about a tenth. Windows have many products and few weights.
_LEAST_FOR_TWO = {False: (32, 1_000_000), True: (8, 100_000)}
_IDLE, _POSTED, _TAKEN = range(3)
_APART = 16  # words, so that no two signals lie in one cache line
_OWN_ARRAYS = "gradient", "active", "live"


def shares_for(batch: int, n_products: int, has_windows: bool) -> int:
    """Into how many shares a `batch` is cut, for a network with so many products for each pattern."""
    most = min(batch // _LEAST_PATTERNS, batch * n_products // _LEAST_PRODUCTS, _MOST_SHARES)
    if most < 2:
        patterns, products = _LEAST_FOR_TWO[has_windows]
        return 2 if batch >= patterns and batch * n_products >= products else 1
    return 1 << most.bit_length() - 1


class Team(Shared):
    kernel: int  # addresses
    loop: int
    members: Words  # a loop for each share
    ends: Words  # of the shares
    budgets: Words
    signals: Words  # each share's state, then the number of the slice
    threads: int
    shares_update: int  # each share then updates some of the weights
    is_updating: int
    length: int  # of the batch that is handed out
    left: int  # of its patterns


_attach_team = attacher(Team)


def _work(address: int, helper: int, amount: int) -> None:
    """Helper 0 leads, and presents up to `amount` patterns. The others help as long as the slice `amount` lasts."""
    team = _attach_team(address)
    if helper > 0:
        while peek(team.signals, len(team.members) * _APART) == amount:
            _take_shares(team, helper)
        return
    loop, budget = attach_loop(team.loop), amount
    if not loop.begun:
        call_with(team.kernel, loop, 0)
    while budget > 0 and loop.begun and loop.stop == RUNNING:
        if team.left == 0:
            _hand_out(team, loop)
        count = _post(team, budget)
        _work_until_done(team)
        loop.position += count
        team.left -= count
        budget -= count
        if team.left == 0:
            _gather(team, loop)
            call_with(team.kernel, loop, 0)  # updates the weights, and may end the epoch


@inline
def _hand_out(team: Team, loop: LoopState) -> None:
    n_training, n_shares = len(attach_source(loop.training).order), len(team.members)
    if loop.position < n_training:
        team.length = min(n_training - loop.position, max(loop.period - loop.pending, 1))
        transpose_weights(attach_workspace(loop.work))
    else:
        team.length = n_training + len(attach_source(loop.validation).order) - loop.position
    team.left = team.length
    for share in range(n_shares):
        attach_loop(item(team.members, share)).position = loop.position + team.length * share // n_shares
        team.ends[share] = loop.position + team.length * (share + 1) // n_shares


@inline
def _post(team: Team, budget: int) -> int:
    """Offer work on the shares, and give its number of patterns. A small `budget` goes to one share a thread."""
    most, total = budget if budget >= team.left else -(-budget // team.threads), 0
    for share in range(len(team.members)):
        count = min(item(team.ends, share) - attach_loop(item(team.members, share)).position, most, budget - total)
        if count > 0:
            team.budgets[share] = count
            swap_if(team.signals, share * _APART, _IDLE, _POSTED)
            total += count
    return total


@subroutine
def _take_shares(team: Team, helper: Any) -> None:
    """Each thread begins with a share of its own, which is still in its cache. Then it takes what is left."""
    for k in range(len(team.members)):
        share = (helper + k) % len(team.members)
        if peek(team.signals, share * _APART) == _POSTED and swap_if(team.signals, share * _APART, _POSTED, _TAKEN):
            if team.is_updating:
                _update_part(team, share)
            else:
                call_with(team.kernel, item(team.members, share), item(team.budgets, share))
            swap_if(team.signals, share * _APART, _TAKEN, _IDLE)


@inline
def _work_until_done(team: Team) -> None:
    _take_shares(team, np.int64(0))
    for share in range(len(team.members)):
        while peek(team.signals, share * _APART) != _IDLE:
            pass


@inline
def _workspace_of(team: Team, share: int) -> Workspace:
    work: Workspace = attach_workspace(attach_loop(item(team.members, share)).work)
    return work


@inline
def _collect(team: Team, owner: int, start: int, end: int) -> None:
    """Move this part of every gradient into that of the share `owner`."""
    total = _workspace_of(team, owner).gradient
    for share in range(len(team.members)):
        part = _workspace_of(team, share).gradient
        for at in range(start, end if share != owner else start, LANES):
            store(total, at, load(total, at) + load(part, at))
            store(part, at, splat(0))


@inline
def _update_part(team: Team, share: int) -> None:
    work = _workspace_of(team, share)
    _collect(team, share, work.first_row * LANES, work.end_row * LANES)
    if share == 0:
        share_gradient(work)
    mode = swap_float_mode(FLUSH_DENORMALS)
    call_with(work.update, work)
    swap_float_mode(mode)


@inline
def _gather(team: Team, loop: LoopState) -> None:
    """Add up the shares' errors, and their gradients."""
    work, training = attach_workspace(loop.work), attach_source(loop.training)
    is_learning = loop.position <= len(training.order)
    total = training if is_learning else attach_source(loop.validation)
    for share in range(len(team.members)):
        member = attach_loop(item(team.members, share))
        source = attach_source(member.training if is_learning else member.validation)
        total.sse += source.sse
        total.cross_entropy += source.cross_entropy
        total.correct += source.correct
        source.sse, source.cross_entropy, source.correct = 0.0, 0.0, 0
    if not is_learning:
        return
    loop.pending += team.length
    if not (team.shares_update and loop.pending == loop.period < len(training.order)):
        _collect(team, 0, 0, len(work.gradient))  # the first share's gradient is the trainer's own
        return
    team.is_updating = 1
    for share in range(len(team.members)):
        own = _workspace_of(team, share)
        own.updates, own.gradient_scale = work.updates, 1 / (work.error_scale * (loop.pending if loop.averages else 1))
        swap_if(team.signals, share * _APART, _IDLE, _POSTED)
    _work_until_done(team)
    team.is_updating, loop.pending = 0, 0
    work.updates += 1


@cache
def team_kernel() -> Any:
    return entry_point(_work, types.void(*[types.int64] * 3))


class Threads:
    """Presents a trainer's patterns in shares."""

    def __init__(self, n_shares: int, loop: LoopState, work: Workspace, training: Source, validation: Source) -> None:
        self.n_shares, self._work, self._training = n_shares, work, training
        self._pool, self._kernel = ThreadPoolExecutor(n_shares - 1), team_kernel()
        self._members = [(work.twin(), training.twin(), validation.twin()) for _ in range(n_shares)]
        self._loops: list[LoopState] = []
        for own, *sources in self._members:
            if self._loops:
                workspace.allocate_block(own)
                for name in _OWN_ARRAYS:
                    setattr(own, name, workspace.aligned_copy(getattr(own, name)))
            for source in sources:
                source.sse, source.cross_entropy, source.correct = 0, 0, 0
            addresses = {"work": own.address, "training": sources[0].address, "validation": sources[1].address}
            self._loops.append(LoopState(**addresses, is_share=1, begun=1, pending=1, period=2**62))
        # The first share takes the biases, of which a map's are one number.
        self._has_plain_weights, n_rows = work.shared.max(initial=0) < work.n_slots, len(work.trainable)
        cuts = np.linspace(0, n_rows, n_shares + 1).astype(int).clip(work.n_slots // LANES).tolist()
        for (own, _, _), first, end in zip(self._members, [0, *cuts[1:]], cuts[1:], strict=False):
            own.first_row, own.end_row = first, end
        self._team = Team(
            kernel=kernel_address(training_kernel()),
            loop=loop.address,
            members=np.array([each.address for each in self._loops], np.int64),
            ends=np.zeros(n_shares, np.int64),
            budgets=np.zeros(n_shares, np.int64),
            signals=np.zeros((n_shares + 1) * _APART, np.int64),
            threads=1,
        )

    @property
    def in_use(self) -> int:
        return self._team.threads

    @property
    def unreported(self) -> int:
        """Patterns that were presented, but whose errors are not in the totals yet."""
        return self._team.length - self._team.left if self._team.left else 0

    def advance(self, budget: int, threads: int) -> None:
        """Present up to `budget` patterns of this epoch. 0 `threads` are as many as there are cores."""
        team, now = self._team, self.n_shares * _APART
        team.threads = min(threads or self.n_shares, os.process_cpu_count() or 1, self.n_shares)
        self._pass_settings_on()
        team.shares_update = self._has_plain_weights and not self._work.prune_below
        for helper in range(1, team.threads):
            self._pool.submit(self._help, helper, int(team.signals[now]))
        try:
            self._kernel(team.address, 0, budget)
        finally:
            team.signals[now] += 1

    def _help(self, helper: int, slice_number: int) -> None:
        """As a method, it keeps the arrays alive until it returns."""
        self._kernel(self._team.address, helper, slice_number)

    def _pass_settings_on(self) -> None:
        for work, training, _ in self._members:
            for name in ("epoch", "seed", "dmax", "flat_spot", "extra", "n_lined_up", "update", "parameters"):
                setattr(work, name, getattr(self._work, name))
            for name in ("lined_up", "noise", "drops_out", "shift", "flips", "width", "height"):
                setattr(training, name, getattr(self._training, name))
            if work.scratch != self._work.scratch:
                work.scratch = self._work.scratch
                workspace.allocate_scratch(work)
