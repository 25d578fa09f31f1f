"""Lays a network out for the kernels.

Every unit has a *slot*. `LANES` slots make a *tile*, which one vector instruction handles. Units of one
depth and function form a *stage* of whole tiles; stage 0 holds the inputs.

All weights lie in one array of *rows*, a row being one weight for each unit of a tile. First come the
biases, in slot order. Then come the links into each stage, in *bundles* of two kinds:

- dense: all units of one stage to all of another. Each tile has a row per source unit, and every lane of
  a row multiplies the same output. A missing link is a zero that does not learn.
- sparse: links into one tile. Each lane of a row has a source of its own, listed in `sources`.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array, Bools, Ints, codes_of
from nnsim.engine.acyclic import AcyclicView
from nnsim.engine.jit.machine import LANES
from nnsim.engine.kernels.activation import selector_of
from nnsim.engine.records import record
from nnsim.engine.signal import Signal
from nnsim.engine.windows import Windows, place_major, plan_windows
from nnsim.errors import NnsimError
from nnsim.network import combiners, graph, maps
from nnsim.network.activations import (
    ACTIVATIONS,
    CONSTANT,
    OUTPUT_FUNCTIONS,
    SKIPS_INHIBIT,
    SOFTMAX,
    Activation,
    parse_activation,
)
from nnsim.network.network import Network, Role

# Below this share of the possible links, fetching each source costs less than multiplying zeros.
_DENSE_FROM = 1 / 8
_LEAST_IN_BLOCKS = 2000  # links between two stages, for blocks to be looked for
_LINKS_AT_ONCE = 1 << 16  # bounds the temporary arrays


# `column` is the first target column, -1 unless these are outputs. `plain_delta`: δ is the error itself.
# `loss` is the place among the losses, or 0 where the error is t − o. `middle` and `half_range` map a target
# onto the linear sum.
STAGE = record(
    "slot size tiles function remembers softmax has_output_function column can_skip plain_delta loss "
    "feeds_sparse first_bundle end_bundle number first_window end_window has_kernels",
    "parameter middle half_range dropout",
)
# `slot` is the first target. `source` is a slot if dense, else a place in `sources`. `members` is a bit per
# lane. `live` and `transposed` are places in the arrays of those names. `backward`: the error goes back.
# `skips_zeros`: a single pattern lists the sources that are not zero. `mostly_zeros`: so does each of a block.
# `all_learn`: every row learns in the same lanes.
BUNDLE = record(
    "dense slot size tiles source rows first_row combiner members backward skips_zeros mostly_zeros "
    "all_learn live transposed"
)


@dataclass(frozen=True)
class Plan:
    n_slots: int
    slot_of: Ints  # per unit
    place_of: Ints  # per link: where its weight lies
    n_rows: int
    stages: Array
    bundles: Array
    sources: Ints
    n_live: int
    n_transposed: int
    learns: Bools  # per unit
    bias_input: Array  # per unit: what its bias multiplies when it learns
    output_function: Ints  # per unit
    target_columns: Array  # the pattern columns in the order of the output slots
    signal: Signal
    output_slots: Ints  # in the order of the pattern columns
    twins: tuple[Ints, Ints]  # their slots, and those of their units
    functions: tuple[Activation, ...]  # per stage
    windows: Windows

    @property
    def is_current(self) -> bool:
        """False once an extension with one of its activations has been loaded again."""
        return all(each is CONSTANT or ACTIVATIONS.get(each.name) is each for each in self.functions)


_MOST_KEPT = 10_000
_last: tuple[Network, Plan] | None = None


def tiles_for(count: Array | int) -> Array:
    return np.asarray(-(-count // LANES))


def make_plan(network: Network, signal: Signal = Signal.GRADIENT, acyclic_view: AcyclicView | None = None) -> Plan:
    """For a network that has been checked. Trials of a small network would spend a third of their time here."""
    global _last
    if acyclic_view or network.n_links + network.n_units > _MOST_KEPT:
        return _planned(network, signal, acyclic_view or AcyclicView(network))
    kept = _last
    if not (kept and kept[1].signal is signal and kept[1].is_current and network.same_structure(kept[0])):
        kept = _last = network, _planned(network, signal, AcyclicView(network))
    return replace(kept[1], stages=kept[1].stages.copy(), bundles=kept[1].bundles.copy())  # a workspace writes to these


def _planned(network: Network, signal: Signal, acyclic_view: AcyclicView) -> Plan:
    units = network.units
    stages, stage_of, slot_of, functions = _stages(acyclic_view.network, signal)
    is_output = units.role == Role.OUTPUT
    if signal is Signal.GRADIENT:
        learns = (graph.reaches_output(network) | (network.n_outputs == 0)) & (is_output | (units.role == Role.HIDDEN))
        bias_input = np.ones(len(units), np.float32)
    else:
        learns = is_output
        bias_input = np.array([function.bias_sign for function in functions], np.float32)[stage_of]

    # Windows need a tile of zeros, and read and write a little past their stages.
    n_slots = (int(stages["tiles"].sum()) + bool(network.slidings)) * LANES
    is_plain = np.ones(network.n_links, bool)
    for each in network.slidings:
        is_plain[maps.kernel_rows(network, each)] = False
    if network.slidings:
        acyclic_view = AcyclicView(replace(network, links=network.links.take(is_plain)))
    bundles, place_of, sources = _bundles(acyclic_view, stages, stage_of, slot_of, functions, n_slots)
    windows = _windows(network, stages, stage_of, slot_of, n_slots, int((bundles["rows"] * bundles["tiles"]).sum()))
    if network.slidings:
        plain_places, place_of = place_of, np.empty(network.n_links, np.int32)
        place_of[is_plain], place_of[windows.rows] = plain_places, windows.place_of
        learns = learns & ~((stages["first_window"] < stages["end_window"]) & (stages["has_kernels"] == 0))[stage_of]
    if acyclic_view.unrolls:
        bundles["backward"] = (bundles["dense"] == 0) | (bundles["source"] > 0)
    if signal is not Signal.GRADIENT:
        bundles["backward"] = 0
    stages["feeds_sparse"] = np.add.reduceat(np.bincount(sources, minlength=n_slots), stages["slot"]) > 0
    source_tiles = tiles_for(bundles["rows"]) * bundles["dense"]
    bundles["live"], n_live = _packed((source_tiles + bundles["dense"]) * LANES)
    bundles["transposed"], n_transposed = _packed(source_tiles * bundles["size"] * bundles["backward"] * LANES)
    names, codes = codes_of(acyclic_view.network.units.output[: len(units)])
    output_slots = slot_of[acyclic_view.network.output_units]
    return Plan(
        n_slots=n_slots,
        slot_of=slot_of[: len(units)],
        place_of=place_of,
        n_rows=windows.n_rows,
        stages=stages,
        bundles=bundles,
        sources=sources,
        n_live=n_live,
        n_transposed=n_transposed,
        learns=learns & ~units.frozen,
        bias_input=bias_input,
        output_function=np.array([list(OUTPUT_FUNCTIONS).index(name) for name in names], np.int32)[codes],
        target_columns=np.argsort(output_slots),
        signal=signal,
        output_slots=output_slots,
        twins=(slot_of[len(units) :], slot_of[acyclic_view.twinned]),
        functions=tuple(functions),
        windows=windows,
    )


def _windows(network: Network, stages: Array, stage_of: Ints, slot_of: Ints, n_slots: int, bundle_rows: int) -> Windows:
    """Lay out the convolutions and poolings in the order of their stages, and tell each stage which are its own."""
    fed = {each: stage_of[network.members(each.target)[0]] for each in network.slidings}
    ordered = sorted(fed, key=fed.__getitem__)
    if ordered:
        numbers = np.array([fed[each] for each in ordered])
        stages["first_window"], stages["end_window"] = (
            numbers.searchsorted(stages["number"], side) for side in ("left", "right")
        )
        stages["has_kernels"][[fed[each] for each in ordered if each.has_kernels]] = 1
    return plan_windows(network, ordered, slot_of, n_slots - 1, n_slots // LANES + bundle_rows)


def _packed(sizes: Array) -> tuple[Array, int]:
    """Where each of these runs starts when they follow one another, and their total."""
    return np.cumsum(sizes) - sizes, int(sizes.sum())


def _ranks(groups: Array) -> Array:
    """For each item, how many earlier items are in its group."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    ranks = np.empty(len(groups), np.int32)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(ordered, ordered)
    return ranks


def _stages(network: Network, signal: Signal) -> tuple[Array, Ints, Ints, list[Activation]]:
    units = network.units
    height = graph.heights(network).astype(np.int64)
    names, function_of = codes_of(units.activation)
    is_fixed, is_hidden = (units.role == Role.INPUT) | (units.role == Role.CONSTANT), units.role == Role.HIDDEN
    key = ((height.max() - height + 1) * len(names) + function_of) * 2 + (units.role == Role.OUTPUT)
    fed, drops = {each.target for each in network.slidings}, np.where(is_hidden, units.dropout, 0)
    if fed or drops.any():  # such units have stages of their own
        own = np.unique(np.where(np.isin(units.layer, list(fed)), units.layer + 1.0, drops), return_inverse=True)[1]
        key = key * (own.max() + 1) + own
    key[is_fixed] = units.role[is_fixed] == Role.CONSTANT
    _, first, stage_of, sizes = np.unique(key, return_index=True, return_inverse=True, return_counts=True)
    chosen = [(CONSTANT, 1.0) if is_fixed[unit] else parse_activation(units.activation[unit]) for unit in first]
    functions = [function for function, _ in chosen]
    is_output = units.role[first] == Role.OUTPUT

    stages = np.zeros(len(first), STAGE)
    stages["size"], stages["tiles"] = sizes, tiles_for(sizes)
    stages["slot"] = _packed(stages["tiles"] * LANES)[0]
    stages["number"], stages["dropout"] = np.arange(len(first)), drops[first]
    stages["function"] = [selector_of(function) for function in functions]
    stages["parameter"] = [parameter for _, parameter in chosen]
    stages["remembers"] = [function.remembers for function in functions]
    stages["softmax"] = softmax = np.array([function is SOFTMAX for function in functions])
    stages["has_output_function"] = np.bincount(stage_of, units.output != "Out_Identity") > 0
    stages["column"] = np.where(is_output, _packed(sizes * is_output)[0], -1)
    stages["can_skip"] = is_output & (height[first] == 0) & ~softmax
    stages["plain_delta"] = is_output & (softmax | (signal is not Signal.GRADIENT))
    low, high = np.array([function.range or (-1, 1) for function in functions]).T
    stages["middle"], stages["half_range"] = (high + low) / 2, (high - low) / 2
    if len(feeding := first[is_output & softmax & (height[first] > 0)]):
        raise NnsimError(
            f"The softmax output {network.label(feeding[0])} feeds other units. Remove its outgoing links."
        )
    slot_of = stages["slot"][stage_of] + _ranks(stage_of)
    for layer in fed:
        rows = place_major(maps.grid_of(network, layer))
        slot_of[rows] = stages["slot"][stage_of[rows[0]]] + np.arange(len(rows))
    return stages, stage_of.astype(np.int32), slot_of.astype(np.int32), functions


class _Block(NamedTuple):
    """So many units from a slot on, each linked from so many rows from a source slot on."""

    slot: int
    size: int
    source: int
    rows: int


def _blocks(whole: _Block, sources: Array, targets: Array) -> list[_Block]:
    """The links between two stages as blocks of whole tiles, as in networks side by side. Empty if they form none."""
    tile, n_tiles = (targets - whole.slot) // LANES, int(tiles_for(whole.size))
    first, end = np.full(n_tiles, whole.source + whole.rows), np.zeros(n_tiles, int)
    np.minimum.at(first, tile, sources // LANES * LANES)
    np.maximum.at(end, tile, np.minimum(sources // LANES * LANES + LANES, whole.source + whole.rows))
    area = int(np.maximum(end - first, 0).sum()) * LANES
    if area > min(1.3 * len(sources), 0.7 * whole.size * whole.rows):
        return []
    starts = np.flatnonzero((np.diff(first, prepend=-1) != 0) | (np.diff(end, prepend=-1) != 0)).tolist()
    return [
        _Block(whole.slot + a * LANES, min(b * LANES, whole.size) - a * LANES, int(first[a]), int(end[a] - first[a]))
        for a, b in pairwise([*starts, n_tiles])
        if end[a]
    ]


def _bundles(
    acyclic_view: AcyclicView, stages: Array, stage_of: Ints, slot_of: Ints, functions: list[Activation], n_slots: int
) -> tuple[Array, Ints, Ints]:
    """The bundles in stage order, each link's place in the weight array, and the sparse bundles' sources."""
    network, links = acyclic_view.network, acyclic_view.network.links
    is_computed = np.array([function is not CONSTANT for function in functions])
    by_sum = np.array([function.combiner is combiners.SUM for function in functions])
    incoming = graph.incoming(network)
    place_of = np.empty(len(links), np.int32)
    bundles: list[dict[str, int]] = []
    sources = [np.empty(0, np.int32)]
    row, n_sources = n_slots // LANES, 0
    members = np.split(np.argsort(slot_of), np.cumsum(stages["size"])[:-1])

    for number, stage in enumerate(stages):
        stage["first_bundle"] = len(bundles)
        units = members[number]
        rows = graph.spans(incoming[np.sort(units)], incoming[np.sort(units) + 1])
        source, target, site = links.source[rows], links.target[rows], links.site[rows]
        parts = [slice(start, start + _LINKS_AT_ONCE) for start in range(0, len(source), _LINKS_AT_ONCE)]
        origin = np.empty(len(source), np.min_scalar_type(-len(stages)))  # the source's stage, if the link may be dense
        counts = np.zeros(len(stages) + 1, np.int64)
        for part in parts:
            origin[part] = np.where((site[part] == 0) & by_sum[number], stage_of[source[part]], -1)
            np.add.at(counts, origin[part], 1)

        place = place_of[rows]
        is_dense = np.append(
            counts[:-1] >= (1 if acyclic_view.is_dense else stages["size"] * stage["size"] * _DENSE_FROM), False
        )
        for earlier in np.flatnonzero(counts[:-1]):
            whole = _Block(*(int(each[field]) for each in (stage, stages[earlier]) for field in ("slot", "size")))
            blocks = [whole] if is_dense[earlier] else []
            if _LEAST_IN_BLOCKS <= counts[earlier] < 0.7 * whole.size * whole.rows and not acyclic_view.is_dense:
                mine = origin == earlier
                blocks = _blocks(whole, slot_of[source[mine]], slot_of[target[mine]]) or blocks
            if not blocks:
                continue
            is_dense[earlier] = True
            # For each tile of the stage: where the weights from slot 0 would start.
            starts = np.zeros(stage["tiles"], np.int32)
            for block in blocks:
                tiles = np.arange(int(tiles_for(block.size)))
                starts[(block.slot - whole.slot) // LANES + tiles] = row + tiles * block.rows - block.source
                bundles.append(
                    {"dense": 1, **block._asdict(), "tiles": len(tiles), "first_row": row,
                     "backward": is_computed[earlier],
                     "skips_zeros": block.rows > LANES and (earlier == 0 or functions[earlier].is_often_zero)}
                )  # fmt: skip
                row += block.rows * len(tiles)
            for part in parts:
                tile, lane = np.divmod(slot_of[target[part]] - np.int32(stage["slot"]), LANES)
                np.copyto(
                    place[part], (slot_of[source[part]] + starts[tile]) * LANES + lane, where=origin[part] == earlier
                )

        rest = np.flatnonzero(~is_dense[origin])
        for kind, combiner, lanes in kinds_of(network, units, functions[number]):
            mine = rest if not by_sum[number] else rest[site[rest] == kind]
            lane = slot_of[target[mine]] - np.int32(stage["slot"])
            rank, tile = _ranks(lane), lane // LANES
            depth = np.zeros(stage["tiles"], np.int64)
            np.maximum.at(depth, tile, rank + 1)
            starts, n_rows = _packed(depth)
            spot = (starts[tile] + rank) * LANES + lane % LANES
            place[mine] = row * LANES + spot
            sources.append(np.zeros(n_rows * LANES, np.int32))
            sources[-1][spot] = slot_of[source[mine]]
            backward = np.bincount(tile, is_computed[stage_of[source[mine]]], len(depth)) > 0
            bits = np.bincount(lanes // LANES, 1 << lanes % LANES, len(depth))
            bundles.extend(
                {"slot": stage["slot"] + k * LANES, "size": LANES, "tiles": 1, "source": n_sources + starts[k] * LANES,
                 "rows": depth[k], "first_row": row + starts[k], "combiner": combiners.COMBINERS.index(combiner),
                 "members": bits[k], "backward": backward[k]}
                for k in np.flatnonzero((depth > 0) | ((bits > 0) & (combiner.empty != 0)))
            )  # fmt: skip
            row, n_sources = row + n_rows, n_sources + n_rows * LANES
        place_of[rows] = place
        stage["end_bundle"] = len(bundles)

    table = np.array([tuple(bundle.get(name, 0) for name in BUNDLE.names or ()) for bundle in bundles], BUNDLE)
    return table, place_of, np.concatenate(sources)


def kinds_of(network: Network, units: Array, function: Activation) -> list[tuple[int, combiners.Combiner, Array]]:
    """For a stage's plain links and for each site: its number, its combiner and the lanes that have it."""
    kinds = [(0, function.combiner, np.arange(len(units)))]
    if function.combiner is combiners.SUM:
        for number, (name, site_function) in enumerate(network.snns.sites, 1):
            lanes = np.flatnonzero([name in sites.split(",") for sites in network.units.sites[units]])
            skipped = function is SKIPS_INHIBIT and name == "Inhibit"
            kinds.append((number, combiners.IGNORED if skipped else combiners.SITE_FUNCTIONS[site_function], lanes))
    return kinds
