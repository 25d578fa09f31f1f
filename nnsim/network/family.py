"""What a family of networks declares, and how a network's family is found.

Each family has a folder in `nnsim.families`. Other code asks what a network's family can do, and never which it is.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nnsim.core.arrays import Array, is_filled
from nnsim.network import graph
from nnsim.network.network import Network, Role

if TYPE_CHECKING:
    from nnsim.patterns.patterns import Patterns

# Those activations whose centres and widths can learn.
RADIAL_BASES = "Act_RBF_Gaussian", "Act_RBF_MultiQuadratic", "Act_RBF_ThinPlateSpline"
SYNCHRONOUS_ORDERS = "Hopfield_Synchronous", "Synchonous_Order", "Synchronous_Order"
RANDOM_ORDERS = "Random_Permutation", "Random_Order"
# On a network without cycles, all of these settle at the values of one forward pass.
FORWARD_ORDERS = (
    *("Topological_Order", "CC_Order", "TimeDelay_Order", "Serial_Order"),
    *(*SYNCHRONOUS_ORDERS[1:], *RANDOM_ORDERS, "ENZO_prop"),
)


@dataclass(frozen=True)
class Family:
    title: str
    update_functions: tuple[str, ...]  # SNNS's names; a network that joins the family gets the first
    unmet_need: Callable[[Network], str]  # what a network lacks, as "needs …"; empty if it fits
    _: KW_ONLY
    claims: Callable[[Network], bool] | None = None  # a network whose update function another family has too
    driver: str = ""  # the module of `nnsim.families` that runs it, unless one forward pass does
    is_feed_forward: bool = False
    has_gradient: bool = False  # so that any optimiser trains it
    parameters: tuple[str, ...] = ()  # of a rule, which only this family has a use for
    is_sequential: bool = False  # the order of the patterns is part of the data
    has_contexts: bool = False  # frozen hidden units hold the outputs for the pattern before
    recalls: bool = False  # a pattern without a target is its own
    has_update_orders: bool = False  # its units can take turns in order, at random or all at once
    mirrors_inputs: bool = False  # it has a hidden unit for each input, so that their number is not free
    is_map: bool = False  # its answer is the place of the winner
    answers_class_number: bool = False  # its one output is the number of a class
    is_unsupervised: bool = False  # it has no use for targets, and an error of its own
    error: Callable[[Network, Patterns], float] | None = None  # that error, unless a driver sums it
    check_inputs: Callable[[Patterns], None] | None = None  # raises for patterns that it cannot take

    def adopt(self, network: Network) -> Network:
        if network.snns.update_function in self.update_functions:
            return network
        return replace(network, snns=replace(network.snns, update_function=self.update_functions[0]))

    def taught(self, patterns: Patterns) -> Patterns:
        """The `patterns` with the targets that this family is measured against."""
        if self.is_unsupervised:
            return patterns.changed(targets=None)
        if self.recalls and patterns.n_outputs != patterns.n_inputs:
            return patterns.changed(targets=patterns.inputs, remap=None)
        return patterns


def contexts_of(network: Network) -> Array:
    return np.flatnonzero((network.units.role == Role.HIDDEN) & network.units.frozen)


def answering_units(network: Network) -> Array:
    """The outputs; of a map or an auto-associator, which have none, the hidden units."""
    return network.output_units if network.n_outputs else network.hidden_units


def has_cycle(network: Network) -> bool:
    return bool(np.any(graph.heights(network) == graph.UNREACHED))


def separate_ends(network: Network) -> str:
    if not (network.n_inputs and network.n_outputs) or np.any(network.units.role == Role.DUAL):
        return "needs separate inputs and outputs"
    return (
        "needs inputs that no link leads into" if np.any(network.units.role[network.links.target] == Role.INPUT) else ""
    )


def has_windows(network: Network) -> bool:
    """Whether TACOMA has confined some units to regions of the input space."""
    window = network.links.window
    return bool((window[:1] if is_filled(window) else window)[:, 1].any())


def acyclic_unmet_need(network: Network) -> str:
    return separate_ends(network) or ("needs a network without feedback" if has_cycle(network) else "")


def _feed_forward(network: Network) -> str:
    return acyclic_unmet_need(network) or ("needs units without TACOMA's windows" if has_windows(network) else "")


def prototype_layer(network: Network) -> str:
    """Whether each hidden unit holds a point of the input space, and feeds outputs alone."""
    role, links = network.units.role, network.links
    if not network.n_inputs or np.any(role > Role.OUTPUT) or links.site.any():
        return "needs plain inputs, hidden units and outputs"
    sources = role[links.source[role[links.target] == Role.HIDDEN]]
    is_full = len(sources) == network.n_inputs * len(network.hidden_units) and np.all(sources == Role.INPUT)
    if not is_full or np.any(role[links.source] == Role.OUTPUT) or np.any(role[links.target] == Role.INPUT):
        return "needs one hidden layer, fully linked from the inputs"
    return ""


def radial_unmet_need(network: Network) -> str:
    functions = set(network.units.activation[network.hidden_units].tolist())
    if len(functions) != 1 or not functions <= set(RADIAL_BASES):
        return "needs hidden units of one radial activation"
    if unmet_need := FEED_FORWARD.unmet_need(network) or prototype_layer(network):
        return unmet_need
    feeds = np.isin(network.hidden_units, network.links.source).all()
    is_summed = set(network.units.activation[network.output_units].tolist()).isdisjoint(RADIAL_BASES)
    return "" if feeds and is_summed else "needs hidden units that feed plain outputs"


FEED_FORWARD = Family("feed-forward network", FORWARD_ORDERS, _feed_forward, is_feed_forward=True, has_gradient=True)
FAMILIES = [FEED_FORWARD]  # `nnsim.families` adds the others
_UNKNOWN = Family("network that nnsim cannot run", (), lambda _: "needs another update function")


def family_of(network: Network) -> Family | None:
    """The family of a `network`, by its update function. None for those that nnsim cannot run."""
    claiming = (each for each in FAMILIES if each.claims and each.claims(network))
    naming = (each for each in FAMILIES if network.snns.update_function in each.update_functions)
    return next(claiming, None) or next(naming, None)


def traits_of(network: Network) -> Family:
    """Like `family_of`, but a network that cannot run gets a family that can do nothing."""
    return family_of(network) or _UNKNOWN


def is_sequential(network: Network) -> bool:
    """Whether the order of a `network`'s patterns is part of the data."""
    return traits_of(network).is_sequential
