"""What to call the outputs and the patterns."""

import numpy as np

from nnsim.model.network import Network
from nnsim.model.patterns import Patterns


def output_names(network: Network, patterns: Patterns | None = None) -> list[str]:
    """Distinct names: the units' own, or the classes that they stand for, or their numbers."""
    names = network.units.name[network.output_units].tolist()
    if all(names) and len(set(names)) == len(names):
        # SNNS names must start with a letter, so its font network calls the digit 7 `s7`.
        return [
            name[1] if len(name) == 2 and name[0] == "s" and not name[1].isalpha() and "A" in names else name
            for name in names
        ]
    taught = class_of_output(patterns) if patterns is not None and patterns.n_outputs == len(names) else None
    return taught or [str(number) for number in range(1, len(names) + 1)]


def class_of_output(patterns: Patterns) -> list[str] | None:
    """For one-of-n targets in which each output stands for exactly one class."""
    if patterns.classes is None or patterns.winners is None or len(patterns.class_names) > patterns.n_outputs:
        return None
    names = np.array([f"#{number}" for number in range(1, patterns.n_outputs + 1)], object)
    names[patterns.winners] = patterns.classes
    fits = np.array_equal(names[patterns.winners], patterns.classes) and len(set(names)) == len(names)
    return names.tolist() if fits else None
