"""Lays convolution and pooling out for the kernels.

A layer that a window feeds is a stage of its own, whose slots go place by place, with all maps of a place side by
side. So one vector holds several maps, and a line of a window is one run of numbers. The kernels read the source as
such a *picture* too. If its slots are not one already, or it needs padding, they gather a copy.

The weights lie as in a dense bundle: for each tile of maps, a row per cell of the window. Behind max pooling and ReLU
most δs are zero, so there the way back goes δ by δ. It works on *patches*: a map's kernel, laid out like the picture.
"""

from dataclasses import dataclass

import numpy as np

from nnsim.core.arrays import Array, Ints
from nnsim.engine.jit.machine import LANES
from nnsim.engine.records import record
from nnsim.network import maps
from nnsim.network.network import Network, Sliding

CONVOLUTION, MAX, AVERAGE = range(3)
_KINDS = {"convolution": CONVOLUTION, "max": MAX, "average": AVERAGE}

# `source` is the picture's first slot, if it needs no copy. `depth` counts the numbers in a window, or for pooling
# those of one map. `vectors` is the length of a patch. `backward`: the error goes back to the source.
# The rest are places in `Windows.tables`:
#   gather, `size` long     each number of the copy: its slot
#   scatter, `span` long    each slot from `source` on: its place in the copy
#   gather_shortcuts, scatter_shortcuts    each vector of those: its first entry if the others follow on, or else −1
#   firsts                  each place of the window: its first unit
#   weight_rows, counting   0, LANES, 2·LANES, …; and 0, 1, 2, …
#   corners                 each place of the window: where it starts in the picture
#   offsets                 each number in the window: how far it lies from there
#   strides                 likewise for each vector of a patch
#   owners                  each unit: its window's corner, then where its map's patch starts
#   from_weights, to_weights    each number of the patches: its weight; and the other way round
WINDOW = record(
    "kind maps tiles places depth first_row is_copied source size span backward vectors goes_by_delta "
    "gather scatter gather_shortcuts scatter_shortcuts firsts weight_rows counting "
    "corners offsets strides owners from_weights to_weights"
)


@dataclass(frozen=True)
class Windows:
    records: Array
    tables: Ints
    rows: Array  # of the links that hold kernels
    place_of: Array  # where their weights lie
    n_rows: int  # of weights, with all that came before
    scratch: int  # numbers in the longest working array


def place_major(grid: Array) -> Array:
    """A `grid` by map, down and across, as one run that goes place by place."""
    return grid.transpose(1, 2, 0).ravel()


def _whole_tiles(table: Array, filler: int) -> Array:
    return np.pad(table.ravel(), (0, -table.size % LANES), constant_values=filler)


def _shortcuts(table: Array) -> Array:
    vectors = table.reshape(-1, LANES)
    return np.where((np.diff(vectors) == 1).all(axis=1), vectors[:, 0], -1)


def _pays_by_delta(network: Network, sliding: Sliding, depth: int, vectors: int, backward: bool) -> bool:
    """Whether so few δs of a convolution are other than zero that going by them beats the matrix products."""
    readers = [each for each in network.slidings if each.source == sliding.target]
    if not readers or any(each.kind != "max" for each in readers):
        return False
    share, n_maps = sum(0.7 / each.stride**2 for each in readers), network.layer(sliding.target).maps
    # Measured cycles for a unit.
    by_delta = 1 + share * (12 + 1.5 * vectors * (1 + backward))
    by_products = 0.7 * (depth * -(-n_maps // LANES) / n_maps + backward * vectors)
    return bool(by_delta < by_products)


def _picture(network: Network, sliding: Sliding, slot_of: Ints, zero: int) -> tuple[dict[str, int], dict[str, Array]]:
    """How the kernels get at the source of a `sliding`. The slot `zero` always holds 0."""
    (across, down), slots = sliding.padding, slot_of[maps.grid_of(network, sliding.source)]
    picture = place_major(np.pad(slots, ((0, 0), (down, down), (across, across)), constant_values=zero))
    if np.array_equal(picture, picture[0] + np.arange(len(picture))):
        return {"source": picture[0]}, {}
    first, gather = slots.min() // LANES * LANES, _whole_tiles(picture, zero)
    scatter = np.full(slots.max() + 1 - first, len(gather))  # past the copy lies a zero, for other units in between
    scatter[picture[picture != zero] - first] = np.flatnonzero(picture != zero)
    scatter = _whole_tiles(scatter, len(gather))
    fields = {"is_copied": 1, "source": int(first), "size": len(gather), "span": len(scatter)}
    tables = {"gather": gather, "scatter": scatter}
    return fields, tables | {f"{name}_shortcuts": _shortcuts(table) for name, table in tables.items()}


def _patches(n_maps: int, lines: int, run: int, line_step: int, first_row: int, zero: int) -> dict[str, Array]:
    """The tables for kernels of so many `lines`, each a `run` of numbers. The weight at `zero` is always 0."""
    padded_run, depth = run + -run % LANES, lines * run
    number, line, cell = np.ogrid[:n_maps, :lines, :run]
    weight = (first_row + number // LANES * depth + line * run + cell) * LANES + number % LANES
    from_weights = np.full((n_maps, lines, padded_run), zero)
    from_weights[:, :, :run] = weight
    to_weights = np.zeros((n_maps + -n_maps % LANES) * depth, int)
    to_weights[weight - first_row * LANES] = (number * lines + line) * padded_run + cell
    strides = np.add.outer(np.arange(lines) * line_step, np.arange(0, run, LANES))
    return {"from_weights": from_weights, "to_weights": to_weights, "strides": strides}


def plan_windows(network: Network, slidings: list[Sliding], slot_of: Ints, zero: int, first_row: int) -> Windows:
    """Lay out these `slidings`, with their weights from `first_row` on. Output and bias of the slot `zero` are 0."""
    records, tables, rows, place_of, scratch = [], [np.empty(0, int)], [np.empty(0, int)], [np.empty(0, int)], 0
    for sliding in slidings:
        source, target, (width, height) = network.layer(sliding.source), network.layer(sliding.target), sliding.size
        fields, own = _picture(network, sliding, slot_of, zero)
        line_step, tiles = (source.width + 2 * sliding.padding[0]) * source.maps, -(-target.maps // LANES)
        corners = np.add.outer(np.arange(target.height) * line_step, np.arange(target.width) * source.maps)
        cells = np.arange(width * source.maps) if sliding.has_kernels else np.arange(width) * source.maps
        own |= {"corners": corners * sliding.stride, "offsets": np.add.outer(np.arange(height) * line_step, cells)}
        depth = own["offsets"].size
        is_computed = int(slot_of[network.members(source.id)].max()) >= network.n_inputs
        if sliding.has_kernels:
            own |= {"firsts": np.arange(corners.size) * target.maps, "counting": np.arange(target.maps)}
            own |= {"weight_rows": np.arange(depth) * LANES}
            own |= _patches(target.maps, height, len(cells), line_step, first_row, zero)
            patch_starts = np.arange(target.maps) * own["strides"].size * LANES
            own["owners"] = np.stack(np.broadcast_arrays(own["corners"].reshape(-1, 1), patch_starts), axis=-1)
            rows.append(maps.kernel_rows(network, sliding))
            number, channel, down, across = maps.kernel_places(network, sliding, rows[-1])
            cell = (down * width + across) * source.maps + channel
            place_of.append((first_row + number // LANES * depth + cell) * LANES + number % LANES)
            fields |= {"vectors": own["strides"].size, "first_row": first_row}
            fields["goes_by_delta"] = _pays_by_delta(network, sliding, depth, fields["vectors"], is_computed)
            first_row += tiles * depth
        for name, table in own.items():
            fields[name] = sum(map(len, tables))
            tables.append(table.ravel())
        fields |= {"kind": _KINDS[sliding.kind], "maps": target.maps, "tiles": tiles, "places": corners.size}
        fields |= {"depth": depth, "backward": is_computed}
        records.append(tuple(fields.get(name, 0) for name in WINDOW.names or ()))
        scratch = max(scratch, fields.get("size", 0), corners.size * tiles * LANES, own.get("from_weights", cells).size)
    return Windows(
        np.array(records, WINDOW),
        np.concatenate(tables).astype(np.int32),
        np.concatenate(rows),
        np.concatenate(place_of),
        first_row,
        scratch + 2 * LANES if slidings else 0,
    )
