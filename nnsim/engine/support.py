"""Says what a network or a pattern set lacks before any kernel touches it."""

import numpy as np

from nnsim.engine import combiners
from nnsim.engine.activations import DORMANT, OUTPUT_FUNCTIONS, SOFTMAX, parse_activation
from nnsim.errors import NnsimError, counted
from nnsim.model import graph
from nnsim.model.network import Network, Role
from nnsim.model.patterns import Patterns

# On a network without cycles, all of these settle at the values of one forward pass.
_FORWARD_ORDERS = {
    "Topological_Order", "CC_Order", "Serial_Order", "Synchonous_Order", "Synchronous_Order",
    "Random_Order", "Random_Permutation", "ENZO_prop",
}  # fmt: skip


def is_feed_forward_kind(network: Network) -> bool:
    return network.snns.update_function in _FORWARD_ORDERS


def check_runnable(network: Network) -> None:
    units, links = network.units, network.links
    if not is_feed_forward_kind(network):
        raise _cannot_run(f"the update function {network.snns.update_function}")
    computed = (units.role == Role.HIDDEN) | (units.role == Role.OUTPUT)
    activations, outputs = set(units.activation[computed].tolist()), set(units.output.tolist())
    for name in sorted((activations | outputs) & DORMANT.keys()):
        raise _cannot_run(f"the {DORMANT[name]} function {name}")
    for name in activations:
        parse_activation(name)
    for name in outputs - OUTPUT_FUNCTIONS.keys():
        raise NnsimError(f"There is no output function '{name}'. Use one of: {', '.join(OUTPUT_FUNCTIONS)}.")
    if np.any(units.role == Role.DUAL):
        raise _cannot_run("dual units, which are input and output at once")
    if network.n_inputs == 0 or network.n_outputs == 0:
        missing = "input" if network.n_inputs == 0 else "output"
        raise NnsimError(f"The network has no {missing} units. Add a layer, or give one the role {missing}.")
    for link in graph.feedback_links(network)[:1]:
        ends = f"{network.label(links.source[link])} to {network.label(links.target[link])}"
        raise NnsimError(
            f"The link from {ends} closes a cycle, and nnsim has no rule for feedback networks. "
            "Remove the feedback links."
        )
    for link in np.flatnonzero((units.role == Role.INPUT)[links.target])[:1]:
        raise NnsimError(f"A link leads into the input {network.label(links.target[link])}. Remove it.")


def _cannot_run(missing: str) -> NnsimError:
    return NnsimError(
        f"This network needs {missing}, which nnsim cannot run. It can still be viewed, edited and saved."
    )


def check_inputs(network: Network, n_inputs: int) -> None:
    if n_inputs != network.n_inputs:
        raise NnsimError(
            f"The patterns have {counted(n_inputs, 'input')}, the network {network.n_inputs:,}. "
            "Resize the input layer, or use other patterns."
        )


def check_patterns(network: Network, patterns: Patterns) -> None:
    for extent, width in (
        (patterns.input_extent, network.n_inputs),
        (patterns.target_extent, network.n_outputs),
    ):
        if extent and any(extent.per_cell * np.prod(size) != width for size in set(extent.sizes)):
            raise NnsimError(
                "These variable-size patterns need sub-patterns (a window sliding over each), which nnsim "
                "cannot run. They can still be viewed and saved."
            )
    check_inputs(network, patterns.n_inputs)
    if patterns.targets is not None and patterns.n_outputs != network.n_outputs:
        raise NnsimError(
            f"The patterns have {counted(patterns.n_outputs, 'target')}, the network "
            f"{counted(network.n_outputs, 'output')}. Resize the output layer, or use other patterns."
        )


def check_trainable(network: Network, patterns: Patterns) -> None:
    """For a network that can run."""
    check_patterns(network, patterns)
    if len(patterns) == 0:
        raise NnsimError("The pattern set is empty. Add patterns, or open a pattern file.")
    if patterns.remapped_targets is None:
        raise NnsimError("The patterns have no targets, so there is nothing to learn. Use patterns with targets.")
    units = network.units
    for name in set(units.activation[(units.role == Role.HIDDEN) | (units.role == Role.OUTPUT)].tolist()):
        if parse_activation(name)[0].combiner is combiners.SQUARED_DISTANCE:
            raise NnsimError(
                f"Units with {name} need radial-basis learning, which nnsim does not have. "
                "The network can still be run and saved."
            )
    softmax = units.activation[network.output_units] == SOFTMAX.name
    if softmax.any():
        sums = patterns.remapped_targets @ softmax.astype(np.float32)
        for pattern in np.flatnonzero(np.abs(sums - 1) > 1e-2)[:1]:
            raise NnsimError(
                f"Softmax outputs add up to 1, but the targets of pattern {pattern + 1} add up to {sums[pattern]:g}. "
                "Use one-of-n targets of 0 and 1, or logistic outputs."
            )
