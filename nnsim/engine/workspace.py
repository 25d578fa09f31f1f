"""Everything that the kernels read and write, and how a network gets in and out of it."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import Shared, attacher
from nnsim.engine.plan import BUNDLE, STAGE, Plan, tiles_for
from nnsim.engine.signal import Signal
from nnsim.engine.windows import WINDOW
from nnsim.network import losses
from nnsim.network.family import traits_of
from nnsim.network.network import MEMORY_SIZE, Network
from nnsim.network.sharing import bias_groups, has_shared_weights, shared_groups
from nnsim.patterns.patterns import Patterns

Reals = Annotated[Array, np.float32]
Indices = Annotated[Array, np.int32]
Bits = Annotated[Array, np.uint16]  # a row of weights, or a tile of units, has one bit per lane

NO_VERDICT, BY_WINNER, BY_THRESHOLD, BY_DRIVER = range(4)
SLIDE_FORWARD, SLIDE_BACKWARD, DROP_OUT, SHIFT = range(4)  # the jobs of the extra kernel
_BLOCK = 48  # patterns that go through together: a multiple of the matrix kernel's six rows
_BLOCK_VALUES = 4_000_000  # fewer patterns for a huge network
_CACHED_VALUES = 150_000
_MOST_LINED_UP = 2_000_000


class Source(Shared):
    """A pattern set, and the totals over those of its patterns that were judged."""

    inputs: Reals
    targets: Reals  # columns in slot order
    order: Indices
    lined_up: Reals  # for each pattern, the inputs that the first sparse links take
    verdict: int  # how an answer counts as right
    winners: Indices  # the slot that should win
    threshold: float
    noise: float
    drops_out: int
    shift: int  # the most, of pictures with this width and height
    flips: int
    width: int
    height: int
    sse: float
    cross_entropy: float
    correct: int


class Workspace(Shared):
    # The plan.
    n_slots: int
    n_inputs: int
    n_outputs: int
    stages: Annotated[Array, STAGE]
    bundles: Annotated[Array, BUNDLE]
    sources: Indices
    n_lined_up: int  # of those
    output_function: Reals  # per slot
    linear_error: int

    # Laid out in rows.
    weights: Reals
    present: Bits
    trainable: Bits
    gradient: Reals  # Σ δ·o: points downhill
    memory: Reals  # the rule's: one such array after another
    bias_input: Reals
    transposed: Reals  # the dense weights that the error goes back through, a row per target unit
    transposed_from: Indices
    shared: Indices  # the places of shared weights, group after group
    shared_starts: Indices  # where each group starts among them, and where the last ends

    # For each pattern of a block, a value per slot.
    block: int
    nets: Reals
    outputs: Reals
    slopes: Reals
    errors: Reals  # become δ
    operands: Reals  # per entry of `sources`
    turned: Reals  # the outputs that sparse links need, with a lane per pattern
    lanes: Indices  # 0, 1, 2, …
    old: Reals  # the last activations, for functions that remember

    # Convolution and pooling. `engine/windows.py` describes them.
    extra: int  # address of their kernel, which also has dropout and shifts
    windows: Annotated[Array, WINDOW]
    tables: Indices
    scratch: int  # the length of each of these five
    picture: Reals
    picture_errors: Reals
    sums: Reals
    patches: Reals
    patch_gradient: Reals

    # For a single pattern.
    active: Bits  # per tile: the units that dmax does not skip
    live: Indices  # per dense bundle: how many sources are not zero, then which

    # The rule.
    update: int  # address of its kernel
    parameters: Reals
    online: int
    updates: int
    averages_copies: int
    error_scale: float
    gradient_scale: float
    dmax: float
    flat_spot: float
    first_row: int  # that a batch updates, if only some
    end_row: int
    prune_below: float
    pruned: int
    seed: int
    epoch: int

    # Another way of presenting patterns, and what it asks of the loop.
    driver: int  # address
    again: int  # another pass, within the same epoch
    finished: int  # nothing is left to learn


attach_source, attach_workspace = attacher(Source), attacher(Workspace)


def aligned_zeros(count: int, dtype: Any = np.float32) -> Array:
    """Starts on a cache line, so that no vector straddles two."""
    size = np.dtype(dtype).itemsize
    raw = np.zeros(count + 64 // size, dtype)
    start = -raw.ctypes.data % 64 // size
    return raw[start : start + count]


def aligned_copy(values: Array) -> Array:
    return _spread(len(values), (np.s_[:], values), dtype=values.dtype)


def _spread(count: int, *parts: tuple[Array | slice, Any], dtype: Any = np.float32) -> Array:
    result = aligned_zeros(count, dtype)
    for places, values in parts:
        result[places] = values
    return result


def _bits(plan: Plan, units: Any, links: Any) -> Array:
    flags = _spread(plan.n_rows * LANES, (plan.slot_of, units), (plan.place_of, links), dtype=bool)
    return np.packbits(flags, bitorder="little").view(f"<u{LANES // 8}").astype(np.uint16)


def make_workspace(network: Network, plan: Plan, n_patterns: int) -> Workspace:
    """Ready for forward passes."""
    work = Workspace(
        n_slots=plan.n_slots,
        n_inputs=network.n_inputs,
        n_outputs=len(plan.output_slots),
        stages=plan.stages,
        bundles=plan.bundles,
        sources=plan.sources,
        output_function=_spread(plan.n_slots, (plan.slot_of, plan.output_function)),
        linear_error=plan.signal is Signal.LINEAR_ERROR,
        weights=aligned_zeros(plan.n_rows * LANES),
        present=_bits(plan, False, True),
        block=max(1, min(_BLOCK, n_patterns, _BLOCK_VALUES // (plan.n_slots + len(plan.sources)))),
        active=np.full(plan.n_slots // LANES, 0xFFFF, np.uint16),
        live=aligned_zeros(plan.n_live, np.int32),
        lanes=np.arange(LANES, dtype=np.int32),
        windows=plan.windows.records,
        tables=plan.windows.tables,
        scratch=plan.windows.scratch,
        error_scale=1,
        dmax=-1,
    )
    if len(work.windows):  # their maps are to stay in the cache until the way back
        work.block = min(work.block, max(_CACHED_VALUES // plan.n_slots // 6 * 6, 12))
    allocate_block(work)
    load_weights(work, network, plan)
    return work


def allocate_block(work: Workspace) -> None:
    for name in ("nets", "outputs", "slopes", "errors"):
        setattr(work, name, aligned_zeros(work.block * work.n_slots))
    work.turned = aligned_zeros(work.block * work.n_slots if len(work.sources) else 0)
    work.operands = aligned_zeros(work.block * len(work.sources))
    allocate_scratch(work)


def allocate_scratch(work: Workspace) -> None:
    for name in ("picture", "picture_errors", "sums", "patches", "patch_gradient") if work.scratch else ():
        setattr(work, name, aligned_zeros(work.scratch))


def load_weights(work: Workspace, network: Network, plan: Plan) -> None:
    work.weights[plan.slot_of], work.weights[plan.place_of] = network.biases, network.weights
    work.old = _spread(plan.n_slots, (plan.slot_of, network.units.initial))


def prepare_learning(work: Workspace, network: Network, plan: Plan, n_memories: int) -> None:
    units, links, size = network.units, network.links, len(work.weights)
    learns = plan.learns[links.target] & ~links.frozen
    groups = [plan.slot_of[rows] for rows in bias_groups(network)]
    if has_shared_weights(network):
        rows, starts = shared_groups(network)
        groups += np.split(plan.place_of[rows], starts[1:])
        # A weight stays if any of its links must. One that reaches no output just adds nothing to the gradient.
        is_free = ~(links.frozen | units.frozen[links.target])[rows]
        learns[rows] = np.repeat(np.logical_and.reduceat(is_free, starts), np.diff(starts, append=len(rows)))
    if groups:
        work.shared, work.shared_starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)], dtype=np.int32)
    work.trainable = _bits(plan, plan.learns, learns)
    for bundle in work.bundles:
        rows = work.trainable[bundle["first_row"] :][: bundle["tiles"] * bundle["rows"]].reshape(bundle["tiles"], -1)
        bundle["all_learn"] = (rows == rows[:, :1]).all()
    work.bias_input = _spread(plan.n_slots, (plan.slot_of, plan.bias_input))
    work.memory = aligned_zeros(size * n_memories)
    for places, kept in ((plan.slot_of, units.memory), (plan.place_of, links.memory)):
        for memory, column in zip(work.memory.reshape(n_memories, size), kept.T, strict=False):
            memory[places] = column


def choose_loss(work: Workspace, name: str) -> None:
    """Let the kernels follow the gradient of the loss with this `name`."""
    stages = work.stages
    is_output = stages["column"] >= 0
    if name == losses.USUAL:
        stages["plain_delta"], stages["loss"] = is_output & (stages["softmax"] > 0), 0
    elif name == losses.CROSS_ENTROPY.name:
        stages["plain_delta"], stages["loss"] = is_output, 0
    else:
        stages["plain_delta"], stages["loss"] = 0, list(losses.LOSSES).index(name)


def expect_inputs(work: Workspace, inputs: Array) -> None:
    """Look for zeros only if a sample of the inputs has enough of them to pay."""
    sample = inputs[:: len(inputs) // 64 + 1]
    share, from_inputs = np.count_nonzero(sample) / max(sample.size, 1), work.bundles["source"] == 0
    work.bundles["skips_zeros"][from_inputs] &= share < 0.6
    work.bundles["mostly_zeros"] = from_inputs & (work.bundles["skips_zeros"] > 0) & (share < 0.08)


def line_up_inputs(work: Workspace, source: Source, inputs: Array) -> None:
    """Sparse links from the inputs fetch their operands lane by lane. For a small set that is done once, and kept."""
    sparse = work.bundles[work.bundles["dense"] == 0]
    ends = sparse["source"] + sparse["rows"] * LANES
    end = int(ends[ends <= np.append(work.sources >= work.n_inputs, True).argmax()].max(initial=0))
    if 0 < end * len(inputs) <= _MOST_LINED_UP:
        source.lined_up, work.n_lined_up = aligned_copy(inputs[:, work.sources[:end]].ravel()), end


def learning_numbers(work: Workspace, plan: Plan) -> Array:
    """Whether each weight, then each bias, learns."""
    places = np.concatenate([plan.place_of, plan.slot_of])
    return np.asarray(work.trainable[places // LANES] >> places % LANES & 1 > 0)


def restrict_learning(work: Workspace, plan: Plan, numbers: Array) -> None:
    flags = np.isin(np.arange(len(plan.place_of) + len(plan.slot_of)), numbers)
    work.bundles["all_learn"] = 0
    work.trainable &= _bits(plan, flags[len(plan.place_of) :], flags[: len(plan.place_of)])


def prepare_batches(work: Workspace, plan: Plan) -> None:
    # The kernels flush denormals, yet Rprop follows the sign of even those. Scaled up, they stay normal.
    work.error_scale = 2.0**24
    work.gradient = aligned_zeros(len(work.weights))
    work.transposed = aligned_zeros(plan.n_transposed)
    work.transposed_from = aligned_zeros(plan.n_transposed, np.int32)
    for bundle in plan.bundles[(plan.bundles["dense"] & plan.bundles["backward"]) > 0]:
        n_sources, n_targets = int(bundle["rows"]), int(bundle["size"])
        source = np.arange(int(tiles_for(n_sources)) * LANES, dtype=np.int32).reshape(-1, 1, LANES)
        target = np.arange(n_targets, dtype=np.int32).reshape(-1, 1)
        first = (int(bundle["first_row"]) + target // LANES * n_sources) * LANES + target % LANES
        # Lanes past the last source repeat it. They end up in padding, which feeds nothing.
        places = first + np.minimum(source, n_sources - 1) * LANES
        work.transposed_from[bundle["transposed"] :][: places.size] = places.ravel()


def read_network(work: Workspace, network: Network, plan: Plan, with_memory: bool) -> Network:
    """`network` with the weights of the workspace, less any links that were pruned."""
    units = replace(network.units, bias=work.weights[plan.slot_of])
    links = replace(network.links, weight=work.weights[plan.place_of])
    if with_memory and len(work.memory):
        memories = work.memory.reshape(-1, len(work.weights))
        shape = max(len(memories), MEMORY_SIZE)
        units = replace(units, memory=np.broadcast_to(memories[:, plan.slot_of].T, (len(units), shape)))
        links = replace(links, memory=np.broadcast_to(memories[:, plan.place_of].T, (len(links), shape)))
    if work.pruned:
        links = links.take(work.present[plan.place_of // LANES] >> plan.place_of % LANES & 1 > 0)
    return replace(network, units=units, links=links)


def make_source(network: Network, plan: Plan, patterns: Patterns, order: Array) -> Source:
    source = Source(inputs=patterns.inputs.ravel(), order=order)
    targets = patterns.remapped_targets
    if targets is not None:
        in_order = np.array_equal(plan.target_columns, np.arange(len(plan.output_slots)))
        source.targets = (targets if in_order else targets[:, plan.target_columns]).ravel()
    if targets is not None and traits_of(network).answers_class_number:
        source.verdict = BY_DRIVER
    elif patterns.winners is not None:
        source.verdict, source.winners = BY_WINNER, plan.output_slots[patterns.winners]
    elif patterns.levels is not None:
        source.verdict, source.threshold = BY_THRESHOLD, sum(patterns.levels) / 2
    return source
