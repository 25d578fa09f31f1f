"""The families of network. Each has its own way of running, and the rules that go with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nnsim.model import graph, prototypes
from nnsim.model.arrays import Array
from nnsim.model.network import Network, Role
from nnsim.model.patterns import Patterns


@dataclass(frozen=True)
class Family:
    title: str
    update_functions: tuple[str, ...]  # SNNS's names; a network that joins the family gets the first
    misfit: Callable[[Network], str]  # what a network lacks, as "needs …"; empty if it fits
    lesson: str = ""  # the module of `engine.lessons` that runs it, unless one forward pass does
    has_gradient: bool = False  # so that any optimiser trains it
    parameters: tuple[str, ...] = ()  # of a rule, which only this family has a use for
    is_sequential: bool = False  # the order of the patterns is part of the data
    recalls: bool = False  # a pattern without a target is its own
    error: Callable[[Network, Patterns], float] | None = None  # for a family that has no use for targets

    def adopt(self, network: Network) -> Network:
        if network.snns.update_function in self.update_functions:
            return network
        return replace(network, snns=replace(network.snns, update_function=self.update_functions[0]))

    def taught(self, patterns: Patterns) -> Patterns:
        """With the targets that this family is measured against."""
        if self.error:
            return patterns.changed(targets=None)
        if self.recalls and patterns.n_outputs != patterns.n_inputs:
            return patterns.changed(targets=patterns.inputs, remap=None)
        return patterns


def contexts_of(network: Network) -> Array:
    return np.flatnonzero((network.units.role == Role.HIDDEN) & network.units.frozen)


def answering_units(network: Network) -> Array:
    """The outputs; of a map or an auto-associator, which have none, the hidden units."""
    return network.output_units if network.n_outputs else network.hidden_units


def _has_cycle(network: Network) -> bool:
    return bool(np.any(graph.heights(network) == graph.UNREACHED))


def _ends(network: Network) -> str:
    if not (network.n_inputs and network.n_outputs) or np.any(network.units.role == Role.DUAL):
        return "needs separate inputs and outputs"
    return (
        "needs inputs that no link leads into" if np.any(network.units.role[network.links.target] == Role.INPUT) else ""
    )


def _feed_forward(network: Network) -> str:
    return _ends(network) or ("needs a network without feedback" if _has_cycle(network) else "")


def _context(network: Network) -> str:
    contexts = contexts_of(network)
    if not len(contexts) or not (_has_cycle(network) or family_of(network) is CONTEXT):
        return "needs a context layer"
    rest = replace(network, links=network.links.take(~np.isin(network.links.target, contexts)))
    return _ends(network) or ("needs all feedback to go through context units" if _has_cycle(rest) else "")


def _recurrent(network: Network) -> str:
    if not (_has_cycle(network) or family_of(network) is RECURRENT):
        return "needs a feedback link"
    is_softmax = network.units.activation == "Act_TrueSoftmax"
    return _ends(network) or ("needs softmax units that feed nothing" if is_softmax[network.links.source].any() else "")


def _interlinked(network: Network, units: Array) -> str:
    if len(set(network.units.activation[units].tolist())) > 1 or network.links.site.any():
        return "needs one activation for the whole layer, and no sites"
    return "needs links within the layer" if not np.isin(network.links.source, units).any() else ""


def _hopfield(network: Network) -> str:
    if not network.n_units or np.any(network.units.role != Role.DUAL):
        return "needs dual units alone"
    return _interlinked(network, network.input_units)


def _auto_associative(network: Network) -> str:
    inputs, hidden = network.input_units, network.hidden_units
    outer = network.links.take(np.isin(network.links.source, inputs) | np.isin(network.links.target, inputs))
    is_paired = np.array_equal(outer.source, inputs) and np.array_equal(outer.target, hidden)
    if not is_paired or not len(inputs) or 2 * len(inputs) != network.n_units:
        return "needs one hidden unit for each input, and no outputs"
    return _interlinked(network, hidden)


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


def radial_misfit(network: Network) -> str:
    functions = set(network.units.activation[network.hidden_units].tolist())
    if len(functions) != 1 or not functions <= set(RADIAL_BASES):
        return "needs hidden units of one radial activation"
    if misfit := FEED_FORWARD.misfit(network) or prototype_layer(network):
        return misfit
    feeds = np.isin(network.hidden_units, network.links.source).all()
    is_summed = set(network.units.activation[network.output_units].tolist()).isdisjoint(RADIAL_BASES)
    return "" if feeds and is_summed else "needs hidden units that feed plain outputs"


def _map(network: Network) -> str:
    if network.n_outputs or not len(network.hidden_units):
        return "needs a hidden layer and no outputs"
    return prototype_layer(network)


def _fully_layered(network: Network) -> str:
    n_hidden, n_from_inputs = len(network.hidden_units), np.isin(network.links.source, network.input_units).sum()
    is_full = n_from_inputs == network.n_inputs * n_hidden == network.n_links - n_hidden * network.n_outputs
    return (
        _ends(network)
        or prototype_layer(network)
        or ("needs fully linked layers without shortcuts" if not is_full else "")
    )


def _counterpropagation(network: Network) -> str:
    return _fully_layered(network) or ("needs a hidden layer" if not len(network.hidden_units) else "")


def _vector_quantiser(network: Network) -> str:
    return ("needs a single output, for the class number" if network.n_outputs != 1 else "") or _fully_layered(network)


# Those activations whose centres and widths can learn.
RADIAL_BASES = "Act_RBF_Gaussian", "Act_RBF_MultiQuadratic", "Act_RBF_ThinPlateSpline"
SYNCHRONOUS_ORDERS = "Hopfield_Synchronous", "Synchonous_Order", "Synchronous_Order"
RANDOM_ORDERS = "Random_Permutation", "Random_Order"

# On a network without cycles, all of these settle at the values of one forward pass.
_FORWARD_ORDERS = "Topological_Order", "CC_Order", "Serial_Order", *SYNCHRONOUS_ORDERS[1:], *RANDOM_ORDERS, "ENZO_prop"

FEED_FORWARD = Family("feed-forward network", _FORWARD_ORDERS, _feed_forward, has_gradient=True)
CONTEXT = Family(
    "Jordan or Elman network",
    ("JE_Order", "JE_Special"),
    _context,
    "context",
    True,
    ("real_share",),
    is_sequential=True,
)
RECURRENT = Family(
    "fully recurrent network",
    ("BPTT_Order", "BBTT_Order"),
    _recurrent,
    "unrolled",
    True,
    ("backsteps",),
    is_sequential=True,
)
HOPFIELD = Family(
    "Hopfield network", ("Serial_Order", *SYNCHRONOUS_ORDERS, *RANDOM_ORDERS), _hopfield, "associative", recalls=True
)
AUTO_ASSOCIATIVE = Family("auto-associator", ("Auto_Synchronous",), _auto_associative, "associative", recalls=True)
MAP = Family("Kohonen map", ("Kohonen_Order",), _map, error=prototypes.quantisation_error)
COUNTERPROPAGATION = Family("counterpropagation network", ("CounterPropagation",), _counterpropagation, "competitive")
VECTOR_QUANTISER = Family("vector quantiser", ("Dynamic_LVQ",), _vector_quantiser, "competitive")
FAMILIES = FEED_FORWARD, CONTEXT, RECURRENT, HOPFIELD, AUTO_ASSOCIATIVE, MAP, COUNTERPROPAGATION, VECTOR_QUANTISER


def family_of(network: Network) -> Family | None:
    """By its update function. None for those that nnsim cannot run."""
    family = next((each for each in FAMILIES if network.snns.update_function in each.update_functions), None)
    return HOPFIELD if family is FEED_FORWARD and np.any(network.units.role == Role.DUAL) else family


def is_sequential(network: Network) -> bool:
    return bool((family := family_of(network)) and family.is_sequential)
