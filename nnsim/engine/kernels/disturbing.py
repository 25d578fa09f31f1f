"""What is done to a pattern only while training: dropout, and shifts and flips of a picture."""

from typing import Any

import numpy as np

from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.simd import item, load, mask_of, splat, store, where
from nnsim.engine.kernels import random_numbers
from nnsim.engine.workspace import Source, Workspace

_LEVELS = 1 << 16  # a random word decides for four units


@inline
def drop_out(work: Workspace, stage: Any, position: int, count: int) -> None:
    """Silence each unit by chance, and raise the others so that the mean stays (Srivastava and others, 2014)."""
    stream = random_numbers.branch(random_numbers.stream(work.seed, work.epoch, random_numbers.DISTURB), stage.number)
    limit, flat_spot = min(round(stage.dropout * _LEVELS), _LEVELS - 1), splat(work.flat_spot)
    gain, words = splat(_LEVELS / (_LEVELS - limit)), stage.size // 4 + 1
    for p in range(count):
        for first in range(0, stage.size, LANES):
            bits = np.int64(0)
            for lane in range(0, LANES, 4):
                word = np.int64(random_numbers.word(stream, (position + p) * words + (first + lane) // 4))
                for k in range(4):
                    bits |= np.int64((word >> 16 * k) & (_LEVELS - 1) >= limit) << (lane + k)
            at, factor = p * work.n_slots + stage.slot + first, where(mask_of(bits), gain, 0)
            store(work.outputs, at, load(work.outputs, at) * factor)
            # The flat-spot term is added later, and must not bring a silent unit back.
            store(work.slopes, at, (load(work.slopes, at) + flat_spot) * factor - flat_spot)


@inline
def shift_and_flip(work: Workspace, source: Source, position: int, count: int) -> None:
    """Move each input picture by chance. Its edge is repeated where it leaves a gap."""
    stream = random_numbers.branch(random_numbers.stream(work.seed, work.epoch, random_numbers.DISTURB), 0)
    width, height, outputs, line = source.width, source.height, work.outputs, work.sums
    for p in range(count):
        across = int(random_numbers.uniform(stream, 3 * (position + p)) * (2 * source.shift + 1)) - source.shift
        down = int(random_numbers.uniform(stream, 3 * (position + p) + 1) * (2 * source.shift + 1)) - source.shift
        is_flipped = source.flips and random_numbers.uniform(stream, 3 * (position + p) + 2) < 0.5
        for start in range(p * work.n_slots, p * work.n_slots + work.n_inputs, width * height):
            for k in range(width * height):
                line[k] = item(outputs, start + k)
            for y in range(height):
                origin = min(max(y - down, 0), height - 1) * width
                for x in range(width):
                    column = min(max(x - across, 0), width - 1)
                    outputs[start + y * width + x] = item(line, origin + (width - 1 - column if is_flipped else column))
