"""The numbers inside a training step, read from the engine as it takes that step."""

from dataclasses import dataclass

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.rules import Rule
from nnsim.training.settings import Settings


def numbers_of(network: Network) -> Array:
    """The weights, then the biases. A *number* is a place in this array."""
    return np.concatenate([network.weights, network.biases])


def memories_of(network: Network, width: int) -> Array:
    """The rule's state, a row for each number. Where it is narrower than `width`, the rest is still 0."""
    parts = network.links.memory, network.units.memory
    return np.concatenate([np.pad(each[:, :width], ((0, 0), (0, max(width - each.shape[1], 0)))) for each in parts])


@dataclass(frozen=True)
class Inspection:
    outputs: Array  # per unit
    deltas: Array
    slopes: Array
    learns: Array  # per number
    gradient: Array  # per number: Σ δ·o


def inspect(network: Network, patterns: Patterns, rule: Rule) -> Inspection:
    """The gradient over all `patterns`, and the units' state for the last. No weight changes meanwhile."""
    from nnsim.training.trainer import Trainer

    # With one pattern more than is presented, the epoch does not end.
    order = patterns.epoch_order()
    trainer = Trainer(
        network, patterns.changed(redistribution=()).take(np.append(order, 0)), rule, Settings(shuffle=False)
    )
    trainer.hold_updates()
    for end in (len(order) - 1, len(order)):
        while trainer.position < end:
            trainer.advance(end - trainer.position)
    return Inspection(*trainer.inside())
