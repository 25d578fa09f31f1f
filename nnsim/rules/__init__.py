"""The learning rules. To add one, write its file and list it in `RULES`."""

from collections.abc import Sequence

from nnsim.errors import NnsimError
from nnsim.model.network import Network
from nnsim.rules.adam import Adam
from nnsim.rules.backpropagation import (
    BackpropBatch,
    BackpropChunk,
    BackpropMomentum,
    BackpropWeightDecay,
    Std_Backpropagation,
)
from nnsim.rules.base import Rule
from nnsim.rules.quickprop import Quickprop
from nnsim.rules.rprop import Rprop, RpropBacktracking
from nnsim.rules.single_layer import Adaline, Perceptron

__all__ = [
    "RULES", "Adaline", "Adam", "BackpropBatch", "BackpropChunk", "BackpropMomentum", "BackpropWeightDecay",
    "Perceptron", "Quickprop", "Rprop", "RpropBacktracking", "Rule", "Std_Backpropagation",
    "default_for", "from_snns", "named",
]  # fmt: skip

RULES: dict[str, type[Rule]] = {
    rule.__name__: rule
    for rule in (
        Std_Backpropagation,
        BackpropMomentum,
        BackpropWeightDecay,
        BackpropBatch,
        BackpropChunk,
        Quickprop,
        Rprop,
        RpropBacktracking,
        Adam,
        Perceptron,
        Adaline,
    )
}


def named(name: str) -> type[Rule]:
    for known, rule in RULES.items():
        if known.lower() == name.lower():
            return rule
    raise NnsimError(f"nnsim has no learning rule '{name}'. Use one of: {', '.join(RULES)}.")


def from_snns(name: str, parameters: Sequence[float] = ()) -> Rule:
    """The rule that SNNS runs for this name and these positional parameters, zeros that mean a default included."""
    return named(name).from_snns([*parameters, 0, 0, 0, 0, 0])


def default_for(network: Network) -> Rule:
    """The rule that the network's file names if nnsim has it, and the perceptron rule for threshold outputs."""
    outputs = set(network.units.activation[network.output_units].tolist())
    if outputs == {"Act_Perceptron"}:
        return Perceptron()
    return RULES.get(network.snns.learning_function, Std_Backpropagation)()
