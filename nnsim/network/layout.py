"""Where layers and their units lie on the canvas, and on SNNS's grid."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array, filled
from nnsim.network.family import contexts_of, traits_of
from nnsim.network.graph import UNREACHED, heights, steps_to_output
from nnsim.network.network import DRAWN, Layer, Network, Role

LARGE_PITCH = 84.0
TILE_PITCH = 24.0
_LARGEST_DRAWN_LARGE = 12
_LONGEST_COLUMN = 16
_TALLEST_COLUMN, _PICTURE_SIDE = 504.0, 480.0
_TALLEST_STACK, _STACK_SHAPE = 640.0, 4.5  # of maps; its height over its width
_STAIR = 84.0, -62.0  # from one unit of a cascade to the next
COLUMN_GAP = 190.0
ROW_GAP = 76.0
SNNS_GAP = 3  # grid places between layers


def has_circles(layer: Layer) -> bool:
    """Whether a `layer` has so few units that they are drawn as circles, rather than as a picture."""
    return layer.maps == 1 and layer.width * layer.height <= (
        _LONGEST_COLUMN if layer.width == 1 else _LARGEST_DRAWN_LARGE
    )


def tiling(layer: Layer) -> tuple[int, float, float, float]:
    """How a `layer`'s maps are stacked: the columns, the gap between them, and the whole width and height in cells."""
    if layer.maps == 1:
        return 1, 0, layer.width, layer.height
    gap = max(0.12 * min(layer.width, layer.height), 0.6)
    columns = max(1, round(math.sqrt(layer.maps * (layer.height + gap) / (layer.width + gap) / _STACK_SHAPE)))
    columns = min(columns, layer.maps)
    return columns, gap, columns * (layer.width + gap) - gap, -(-layer.maps // columns) * (layer.height + gap) - gap


def pitch(layer: Layer) -> float:
    """The distance between neighbouring units: wide for a few, tight for a picture."""
    longest = max(layer.width, layer.height)
    if layer.pitch:
        return layer.pitch
    if layer.maps > 1:
        _, _, width, height = tiling(layer)
        return min(_TALLEST_STACK / max(height, width), TILE_PITCH * 0.8)
    if has_circles(layer):
        return min(LARGE_PITCH, _TALLEST_COLUMN / layer.height)
    return float(np.clip(_PICTURE_SIDE / longest, min(TILE_PITCH * 0.75, 720 / longest), TILE_PITCH * 1.5))


def sized_for(layer: Layer, role: Role) -> Layer:
    """The `layer` with the pitch for units of this `role`. A small input picture is enlarged."""
    layer = replace(layer, pitch=0)
    enlarged = min(_PICTURE_SIDE / max(layer.width, layer.height), 64)
    is_small_picture = role == Role.INPUT and layer.maps == 1 and not has_circles(layer) and enlarged > pitch(layer)
    return replace(layer, pitch=enlarged) if is_small_picture else layer


def size(layer: Layer) -> tuple[float, float]:
    _, _, width, height = tiling(layer)
    return width * pitch(layer), height * pitch(layer)


def grid_for(count: int) -> tuple[int, int]:
    """Width and height for so many units: a column of a few, else a full upright grid if there is one."""
    if count <= _LONGEST_COLUMN:
        return 1, count
    widest = math.isqrt(count)
    if widest * widest != count:
        widest = max(2, math.isqrt(count // 2))
    width = next((w for w in range(widest, max(1, widest // 2), -1) if count % w == 0), widest)
    return width, -(-count // width)


def _per_unit(network: Network, values: Sequence[tuple[float, ...]]) -> Array:
    """Spread one row of values per layer over the layers' units, as columns."""
    ids = np.array([layer.id for layer in network.layers], np.int64)
    order = np.argsort(ids)
    return np.array(values)[order[np.searchsorted(ids[order], network.units.layer)]].T


def layer_centres(network: Network) -> Array:
    """For each unit, the centre of its layer on the canvas."""
    return _per_unit(network, [(a.x, a.y) for a in network.layers]).T if network.layers else np.empty((0, 2))


def cell_centres(network: Network) -> Array:
    """For each unit, the centre of its cell in its layer's grid."""
    if not network.layers:
        return np.empty((0, 2))
    facts = [(a.x, a.y, a.width, a.height, pitch(a), *tiling(a)) for a in network.layers]
    x, y, width, height, step, columns, gap, whole_width, whole_height = _per_unit(network, facts)
    row, column = np.divmod(network.units.cell, width)
    if any(layer.maps > 1 for layer in network.layers):
        number, row = np.divmod(row, height)
        row, column = row + number // columns * (height + gap), column + number % columns * (width + gap)
    return np.stack([x + (column - (whole_width - 1) / 2) * step, y + (row - (whole_height - 1) / 2) * step], axis=1)


def centres(network: Network) -> Array:
    """Each unit's place on the canvas."""
    places, is_loose = cell_centres(network), network.units.is_loose
    if is_loose.any():
        places[is_loose] = (layer_centres(network) + network.units.offset)[is_loose]
    return places


def columns(network: Network) -> Array:
    """For each unit a number that grows from the inputs to the outputs."""
    distance = heights(network)
    if (distance == UNREACHED).any():
        distance = steps_to_output(network)
    role = network.units.role
    column = -np.maximum(distance, 1)
    column[(role == Role.INPUT) | (role == Role.DUAL)] = -network.n_units - 1
    if traits_of(network).is_unsupervised and network.n_outputs:  # in ART, the outputs feed a prototype
        column[(distance == 0) & (role != Role.INPUT)] = 0
    else:
        column[role == Role.OUTPUT] = 0
    return column


def _is_cascade(network: Network, members: Array) -> bool:
    """Whether these hidden units each feed the next, and none feeds an earlier one."""
    if not 1 < len(members) <= 200 or network.units.role[members[0]] != Role.HIDDEN:
        return False
    inner = network.links.take(np.isin(network.links.target, members) & np.isin(network.links.source, members))
    return bool(np.all(inner.source < inner.target) and np.isin(members[1:], inner.target).all())


def tidied(network: Network) -> tuple[Network, dict[int, tuple[float, float]]]:
    """The `network` with all units in their grids, but a cascade as a staircase; and each layer's width and height."""
    count, layers, sizes = network.n_units, [], {}
    units = replace(network.units, is_loose=filled(count, False, bool), offset=filled((count, 2), 0, np.float32))
    for layer in network.layers:
        members = network.members(layer.id)
        layer = sized_for(layer, Role(units.role[members[0]]))
        sizes[layer.id] = size(layer)
        if network.n_links < 100_000 and _is_cascade(network, members):
            steps = np.outer(np.arange(len(members)) - (len(members) - 1) / 2, _STAIR)
            units, layer = units.assign(members, is_loose=True, offset=steps), replace(layer, pitch=LARGE_PITCH)
            sizes[layer.id] = tuple((np.ptp(steps, axis=0) + LARGE_PITCH).tolist())
        layers.append(layer)
    return replace(network, units=units, layers=tuple(layers)), sizes


def _stacks(network: Network) -> tuple[list[list[Layer]], set[int]]:
    """The layers of each column from left to right, and the ids of the context layers, which come last in theirs."""
    units, links, column = network.units, network.links, columns(network)
    ids, layer_of = np.unique(units.layer, return_inverse=True)
    leftmost = np.zeros(len(ids), column.dtype)
    np.minimum.at(leftmost, layer_of, column)
    column_of = dict(zip(ids.tolist(), leftmost.tolist(), strict=True))
    contexts = set(units.layer[contexts_of(network)].tolist()) if traits_of(network).has_contexts else set()
    others = [each for key, each in column_of.items() if key not in contexts]
    for key in contexts:  # in the column before the layer that it feeds
        fed = set(units.layer[links.target[units.layer[links.source] == key]].tolist()) - contexts
        first = min((column_of[each] for each in fed), default=0)
        column_of[key] = max((each for each in others if each < first), default=column_of[key])
    stacks: dict[int, list[Layer]] = defaultdict(list)
    for layer in sorted(network.layers, key=lambda layer: layer.id in contexts):
        stacks[column_of[layer.id]].append(layer)
    return [stack for _, stack in sorted(stacks.items())], contexts


def arrange(network: Network) -> Network:
    """The `network` with its layers laid out from left to right, parallel ones above each other, contexts below."""
    network, sizes = tidied(network)
    stacks, contexts = _stacks(network)

    def height_of(stack: list[Layer]) -> float:
        return sum(sizes[layer.id][1] + ROW_GAP for layer in stack) - ROW_GAP

    widths = [max(sizes[layer.id][0] for layer in stack) for stack in stacks]
    tallest = max(map(height_of, stacks), default=0)
    # The columns spread towards the proportions of a screen.
    gap = max(COLUMN_GAP, min((2 * tallest - sum(widths)) / max(len(stacks) - 1, 1), 0.7 * tallest), 0.3 * tallest)
    placed, left = {}, 0.0
    for stack, width in zip(stacks, widths, strict=True):
        top = -height_of([layer for layer in stack if layer.id not in contexts] or stack) / 2
        for layer in stack:
            x = left + width / 2 + (0.45 * gap if layer.id in contexts else 0)  # so that its feedback passes nothing
            placed[layer.id] = replace(layer, x=x, y=top + sizes[layer.id][1] / 2)
            top += sizes[layer.id][1] + ROW_GAP
        left += width + gap
    return replace(network, layers=tuple(placed[layer.id] for layer in network.layers))


def with_snns_positions(network: Network) -> Network:
    """Give the units places on SNNS's grid that follow the canvas."""
    if not network.layers:
        return network
    corners: dict[int, tuple[int, int]] = {}
    left, right, top, edge = 1, 1 - SNNS_GAP, 1, -math.inf
    for layer in sorted(network.layers, key=lambda layer: (layer.x, layer.y)):
        if layer.x > edge:
            left, top, edge = right + SNNS_GAP, 1, layer.x + size(layer)[0] / 2
        corners[layer.id] = left, top
        right, top = max(right, left + layer.width), top + layer.height * layer.maps + SNNS_GAP
    x, y, width = _per_unit(network, [(*corners[layer.id], layer.width) for layer in network.layers])
    row, column = np.divmod(network.units.cell, width)
    position = np.stack([x + column, y + row, np.zeros_like(x)], axis=1).astype(np.int32)
    return replace(network, units=replace(network.units, position=position))


def drawn_like(network: Network, other: Network) -> Network:
    """The `network` with the layers, places and names of `other`, if that has the same units."""
    if not np.array_equal(network.units.id, other.units.id):
        return network
    drawn = {name: getattr(other.units, name) for name in DRAWN}
    if network.layers == other.layers and all(each is getattr(network.units, name) for name, each in drawn.items()):
        return network
    return replace(network, units=replace(network.units, **drawn), layers=other.layers)
