"""Random numbers as a function of seed, epoch and place, so that pausing and threads cannot change them."""

import numpy as np

from nnsim.engine.jit.compiler import inline

SHUFFLE, NOISE, JOG, DISTURB = range(4)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def _scramble(number: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    number = (number ^ (number >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    number = (number ^ (number >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return number ^ (number >> np.uint64(31))


@inline
def stream(seed: int, epoch: int, purpose: int) -> np.uint64:
    return _scramble(_scramble(np.uint64(seed) + _GOLDEN) + np.uint64(epoch * 4 + purpose) * _GOLDEN)


@inline
def word(stream: np.uint64, place: int) -> np.uint64:
    """The 64 random bits at this `place` of a `stream`."""
    return _scramble(stream + np.uint64(place) * _GOLDEN)


branch = word  # a further stream, for each number


@inline
def uniform(stream: np.uint64, place: int) -> float:
    """The random number at this `place` of a `stream`: at least 0, and below 1."""
    return float(np.int64(word(stream, place) >> np.uint64(11))) * 2.0**-53
