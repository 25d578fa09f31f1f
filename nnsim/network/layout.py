"""Where layers and their units lie on the canvas, and on SNNS's grid."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.graph import UNREACHED, heights, steps_to_output
from nnsim.network.network import Layer, Network, Role

LARGE_PITCH = 84.0
TILE_PITCH = 24.0
_LARGEST_DRAWN_LARGE = 12
_LONGEST_COLUMN = 16
COLUMN_GAP = 190.0
ROW_GAP = 76.0
SNNS_GAP = 3  # grid places between layers


def pitch(layer: Layer) -> float:
    """The distance between neighbouring units: wide for a few, tight for a picture."""
    if layer.width * layer.height <= _LARGEST_DRAWN_LARGE:
        return LARGE_PITCH
    longest = max(layer.width, layer.height)
    return float(np.clip(480 / longest, min(TILE_PITCH * 0.75, 720 / longest), TILE_PITCH * 1.5))


def size(layer: Layer) -> tuple[float, float]:
    return layer.width * pitch(layer), layer.height * pitch(layer)


def grid_for(count: int) -> tuple[int, int]:
    """Width and height for so many units: a column of a few, else a full upright grid if there is one."""
    if count <= _LONGEST_COLUMN:
        return 1, count
    widest = math.isqrt(count)
    if widest * widest != count:
        widest = max(2, math.isqrt(count // 2))
    width = next((w for w in range(widest, max(1, widest // 2), -1) if count % w == 0), widest)
    return width, -(-count // width)


def _per_unit(network: Network, values: list[tuple[float, ...]]) -> Array:
    """Spread one row of values per layer over the layers' units, as columns."""
    ids = np.array([layer.id for layer in network.layers], np.int64)
    order = np.argsort(ids)
    return np.array(values)[order[np.searchsorted(ids[order], network.units.layer)]].T


def centres(network: Network) -> Array:
    """Each unit's place on the canvas."""
    if not network.layers:
        return np.empty((0, 2))
    x, y, width, height, step = _per_unit(network, [(a.x, a.y, a.width, a.height, pitch(a)) for a in network.layers])
    row, column = np.divmod(network.units.cell, width)
    return np.stack([x + (column - (width - 1) / 2) * step, y + (row - (height - 1) / 2) * step], axis=1)


def columns(network: Network) -> Array:
    """For each unit a number that grows from the inputs to the outputs."""
    distance = heights(network)
    if (distance == UNREACHED).any():
        distance = steps_to_output(network)
    role = network.units.role
    column = -np.maximum(distance, 1)
    column[(role == Role.INPUT) | (role == Role.DUAL)] = -network.n_units - 1
    column[role == Role.OUTPUT] = 0
    return column


def arrange(network: Network) -> Network:
    """The `network` with its layers laid out from left to right, parallel ones above each other."""
    column = columns(network)
    stacks: dict[int, list[Layer]] = defaultdict(list)
    ids, layer_of = np.unique(network.units.layer, return_inverse=True)
    leftmost = np.zeros(len(ids), column.dtype)
    np.minimum.at(leftmost, layer_of, column)
    for layer in network.layers:
        stacks[int(leftmost[ids.searchsorted(layer.id)])].append(layer)
    tallest = max((size(layer)[1] for layer in network.layers), default=0)
    placed, left = {}, 0.0
    for _, stack in sorted(stacks.items()):
        width = max(size(layer)[0] for layer in stack)
        top = -(sum(size(layer)[1] for layer in stack) + ROW_GAP * (len(stack) - 1)) / 2
        for layer in stack:
            placed[layer.id] = replace(layer, x=left + width / 2, y=top + size(layer)[1] / 2)
            top += size(layer)[1] + ROW_GAP
        left += width + max(COLUMN_GAP, tallest * 0.4)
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
        right, top = max(right, left + layer.width), top + layer.height + SNNS_GAP
    x, y, width = _per_unit(network, [(*corners[layer.id], layer.width) for layer in network.layers])
    row, column = np.divmod(network.units.cell, width)
    position = np.stack([x + column, y + row, np.zeros_like(x)], axis=1).astype(np.int32)
    return replace(network, units=replace(network.units, position=position))
