"""A matrix with a row per unit, laid out as the engine's dense tiles."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.jit.machine import LANES


def padded(values: Array, room: int = 0, filler: float = 0) -> Array:
    """The `values` with `room` further rows of `filler`, and then more up to a whole tile."""
    result = np.full(((len(values) + room) // LANES * LANES + LANES, *values.shape[1:]), filler, np.float32)
    result[: len(values)] = values
    return result


def tiled(matrix: Array, room: int = 0) -> Array:
    return padded(matrix, room).reshape(-1, LANES, matrix.shape[1]).transpose(0, 2, 1).ravel()


def untiled(values: Array, count: int, width: int) -> Array:
    used = values[: (count // LANES + 1) * LANES * width]
    return used.reshape(-1, width, LANES).transpose(0, 2, 1).reshape(-1, width)[:count]
