"""Says what a network or a pattern set lacks before any kernel touches it."""

import numpy as np

from nnsim.errors import NnsimError, counted
from nnsim.network import graph
from nnsim.network.activations import DORMANT, OUTPUT_FUNCTIONS, SOFTMAX, parse_activation
from nnsim.network.family import FEED_FORWARD, Family, family_of, has_cycle, traits_of
from nnsim.network.maps import check_slidings
from nnsim.network.network import Network, Role
from nnsim.patterns.patterns import Patterns
from nnsim.patterns.sub_patterns import needs_cutting

SLIDES = "needs a network without convolution or pooling"


def check_runnable(network: Network) -> Family:
    family = check_known(network)
    check_slidings(network)
    if family.is_feed_forward:
        _check_feed_forward(network)
    elif unmet_need := SLIDES if network.slidings else family.unmet_need(network):
        raise NnsimError(f"This {family.title} {unmet_need}. Change it, or choose a rule that fits it.")
    return family


def check_known(network: Network) -> Family:
    """Whether nnsim has its functions, whatever its wiring."""
    units, family = network.units, family_of(network)
    if family is None:
        raise _cannot_run(f"the update function {network.snns.update_function}")
    computed = (units.role != Role.INPUT) & (units.role != Role.CONSTANT)
    activations, outputs = set(units.activation[computed].tolist()), set(units.output.tolist())
    if unknown := sorted((activations | outputs) & DORMANT.keys()):
        name = unknown[0]
        raise _cannot_run(f"the {DORMANT[name]} function {name}")
    for name in activations:
        parse_activation(name)
    if unknown := sorted(outputs - OUTPUT_FUNCTIONS.keys()):
        raise NnsimError(f"There is no output function '{unknown[0]}'. Use one of: {', '.join(OUTPUT_FUNCTIONS)}.")
    return family


def _check_feed_forward(network: Network) -> None:
    units, links = network.units, network.links
    if network.n_inputs == 0 or network.n_outputs == 0:
        missing = "input" if network.n_inputs == 0 else "output"
        raise NnsimError(f"The network has no {missing} units. Add a layer, or give one the role {missing}.")
    if len(faulty := graph.feedback_links(network)):
        link = faulty[0]
        ends = f"{network.label(links.source[link])} to {network.label(links.target[link])}"
        raise NnsimError(
            f"The link from {ends} closes a cycle in a feed-forward network. "
            "Remove the feedback links, or choose a rule for feedback, such as BPTT."
        )
    if network.slidings and has_cycle(network):
        raise NnsimError("A link leads back into a layer of maps, which closes a cycle. Remove it.")
    if len(faulty := np.flatnonzero((units.role == Role.INPUT)[links.target])):
        raise NnsimError(f"A link leads into the input {network.label(links.target[faulty[0]])}. Remove it.")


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


def needs_targets(network: Network) -> bool:
    family = family_of(network) or FEED_FORWARD
    return not (family.recalls or family.is_unsupervised)


def fits_sizes(network: Network, n_inputs: int, n_targets: int) -> bool:
    return n_inputs == network.n_inputs and (n_targets == network.n_outputs or not needs_targets(network))


def check_patterns(network: Network, patterns: Patterns) -> None:
    if needs_cutting(network, patterns):
        raise NnsimError("These patterns are of variable size, and do not fit the network. Cut them into sub-patterns.")
    if patterns.cut and patterns.n_inputs != network.n_inputs:
        raise NnsimError(
            f"The window holds {counted(patterns.n_inputs, 'value')}, but the network has "
            f"{counted(network.n_inputs, 'input')}. Cut the sub-patterns with a window that fits."
        )
    if traits_of(network).is_unsupervised and 0 < patterns.n_outputs == network.n_inputs - patterns.n_inputs:
        raise NnsimError("This network takes no targets. For ARTMAP, put each answer after its question, as inputs.")
    check_inputs(network, patterns.n_inputs)
    if check := traits_of(network).check_inputs:
        check(patterns)
    if patterns.targets is not None and patterns.n_outputs != network.n_outputs and needs_targets(network):
        raise NnsimError(
            f"The patterns have {counted(patterns.n_outputs, 'target')}, the network "
            f"{counted(network.n_outputs, 'output')}. Resize the output layer, or use other patterns."
        )


def check_trainable(network: Network, patterns: Patterns) -> None:
    """Refuse `patterns` on which a runnable `network` cannot be trained."""
    check_patterns(network, patterns)
    if len(patterns) == 0:
        raise NnsimError("The pattern set is empty. Add patterns, or open a pattern file.")
    if not needs_targets(network):
        return
    if patterns.remapped_targets is None:
        raise NnsimError("The patterns have no targets, so there is nothing to learn. Use patterns with targets.")
    units = network.units
    softmax = units.activation[network.output_units] == SOFTMAX.name
    if softmax.any():
        sums = patterns.remapped_targets @ softmax.astype(np.float32)
        if len(faulty := np.flatnonzero(np.abs(sums - 1) > 1e-2)):
            pattern = faulty[0]
            raise NnsimError(
                f"Softmax outputs add up to 1, but the targets of pattern {pattern + 1} add up to {sums[pattern]:g}. "
                "Use one-of-n targets of 0 and 1, or logistic outputs."
            )


def picture_sides(network: Network) -> tuple[int, int]:
    """The width and the height of the picture that a `network`'s inputs form, for shifting and flipping it."""
    rows = network.input_units
    layer = network.layer(int(network.units.layer[rows[0]]))
    if (
        layer.width == 1
        or layer.n_cells != len(rows)
        or not np.array_equal(network.units.cell[rows], np.arange(len(rows)))
    ):
        raise NnsimError("Shifts and flips need one input layer that is a picture, such as 28x28. Turn them off.")
    return layer.width, layer.height
