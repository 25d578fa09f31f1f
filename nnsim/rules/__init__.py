"""The learning rules. To add one, write its file and list it in `BUILT_IN`."""

from collections.abc import Iterator, Sequence

from nnsim.errors import NnsimError
from nnsim.families.associative.rules import Hebbian, HebbStorage, PseudoInverse, RM_delta
from nnsim.families.bidirectional.rules import BAMStorage
from nnsim.families.cascade.rules import CascadeCorrelation
from nnsim.families.cascade.tacoma import TACOMA
from nnsim.families.competitive.rules import Counterpropagation, Dynamic_LVQ, Kohonen, SelfOrganisingMap
from nnsim.families.context.rules import JE_BP, JE_BP_Momentum, JE_Quickprop, JE_Rprop
from nnsim.families.feedforward.conjugate import SCG
from nnsim.families.feedforward.percolation import BackPercolation
from nnsim.families.feedforward.random_search import MonteCarlo, Sim_Ann_SS, Sim_Ann_WTA, Sim_Ann_WWTA
from nnsim.families.feedforward.single_layer import Adaline, Perceptron
from nnsim.families.radial.rules import RBF_DDA, RadialBasisLearning, RBF_Weights
from nnsim.families.recurrent.rules import BBPTT, BPTT, QPTT
from nnsim.families.resonance.rules import ART1, ART2, ARTMAP
from nnsim.families.time_delay.rules import TimeDelayBackprop
from nnsim.network.family import family_of, traits_of
from nnsim.network.network import Network
from nnsim.optimisers.adam import Adam, AdamW, RMSprop
from nnsim.optimisers.backpropagation import (
    BackpropBatch,
    BackpropChunk,
    BackpropMomentum,
    BackpropWeightDecay,
    Nesterov,
    Std_Backpropagation,
)
from nnsim.optimisers.gradient import GradientRule, Optimiser
from nnsim.optimisers.quickprop import Quickprop
from nnsim.optimisers.rprop import Rprop, RpropBacktracking, RpropMAP
from nnsim.optimisers.rule import Rule

__all__ = [
    "ART1",
    "ART2",
    "ARTMAP",
    "BBPTT",
    "BPTT",
    "JE_BP",
    "QPTT",
    "RBF_DDA",
    "RULES",
    "SCG",
    "TACOMA",
    "Adaline",
    "Adam",
    "AdamW",
    "BAMStorage",
    "BackPercolation",
    "BackpropBatch",
    "BackpropChunk",
    "BackpropMomentum",
    "BackpropWeightDecay",
    "CascadeCorrelation",
    "Counterpropagation",
    "Dynamic_LVQ",
    "GradientRule",
    "HebbStorage",
    "Hebbian",
    "JE_BP_Momentum",
    "JE_Quickprop",
    "JE_Rprop",
    "Kohonen",
    "MonteCarlo",
    "Nesterov",
    "Optimiser",
    "Perceptron",
    "PseudoInverse",
    "Quickprop",
    "RBF_Weights",
    "RMSprop",
    "RM_delta",
    "RadialBasisLearning",
    "Rprop",
    "RpropBacktracking",
    "RpropMAP",
    "Rule",
    "SelfOrganisingMap",
    "Sim_Ann_SS",
    "Sim_Ann_WTA",
    "Sim_Ann_WWTA",
    "Std_Backpropagation",
    "TimeDelayBackprop",
    "default_for",
    "fitting",
    "from_snns",
    "named",
]  # fmt: skip

# In the order of the control panel. The first that fits a network is its default.
BUILT_IN: tuple[type[Rule], ...] = (
    *(Std_Backpropagation, BackpropMomentum, BackpropWeightDecay, BackpropBatch, BackpropChunk),
    *(Quickprop, Rprop, RpropBacktracking, RpropMAP, SCG, Nesterov, RMSprop, Adam, AdamW, Perceptron, Adaline),
    *(BackPercolation, MonteCarlo, Sim_Ann_SS, Sim_Ann_WTA, Sim_Ann_WWTA, TimeDelayBackprop),
    *(JE_BP, JE_BP_Momentum, JE_Quickprop, JE_Rprop, BPTT, BBPTT, QPTT),
    *(HebbStorage, PseudoInverse, Hebbian, RM_delta, BAMStorage),
    *(SelfOrganisingMap, Kohonen, Counterpropagation, Dynamic_LVQ, ART1, ART2, ARTMAP),
    *(RadialBasisLearning, RBF_Weights, RBF_DDA, CascadeCorrelation, TACOMA),
)
# By name. Extensions add theirs.
RULES: dict[str, type[Rule]] = {rule.__name__: rule for rule in BUILT_IN}


def __getattr__(name: str) -> type[Rule]:
    """An extension's rule is found here too, once it is loaded."""
    if name not in RULES:
        raise AttributeError(
            f"nnsim has no learning rule '{name}'. If it is your own, call nnsim.load_extension first."
        )
    return RULES[name]


def find(name: str) -> type[Rule] | None:
    """The class of the rule with this `name`, its own or SNNS's, in any letter case; or None."""
    return next(
        (rule for key, rule in RULES.items() if name.lower() in (key.lower(), rule.name_in_files().lower())), None
    )


def named(name: str) -> type[Rule]:
    """The class of the rule with this `name`, as for `find`. Raises `NnsimError` if there is none."""
    if rule := find(name):
        return rule
    raise NnsimError(
        f"nnsim has no learning rule '{name}'. Load the extension that has it, or use one of: {', '.join(RULES)}."
    )


def from_snns(name: str, parameters: Sequence[float] = ()) -> Rule:
    """The rule that SNNS runs for this `name` and these positional `parameters`, zeros that mean a default included."""
    kind = named(name)
    slots = {each.slot: key for key, each in kind.parameters().items() if each.slot is not None}
    for slot, value in enumerate(parameters):
        # SNNS fills the places that a rule does not use with zeros.
        if value and slot not in slots and slot not in kind.idle_slots:
            places = ", ".join(f"{place + 1}: {key}" for place, key in sorted(slots.items())) or "none"
            raise NnsimError(f"{name} has no use for value {slot + 1}, which is {value}. Its values are {places}.")
        if slot in slots and not isinstance(kind.parameters()[slots[slot]].default, float) and value % 1:
            raise NnsimError(f"Value {slot + 1} of {name}, {slots[slot]}, cannot be {value}. Use a whole number.")
    return kind.from_snns([*parameters, 0, 0, 0, 0, 0])


def _is_made_for(rule: Rule, network: Network) -> bool:
    """A general optimiser trains other families too, but their own rules suit them better."""
    return rule.family is family_of(network) and rule.driver_for(network) == (rule.driver or rule.family.driver)


def fitting(network: Network) -> Iterator[Rule]:
    """The rules that can train this `network`, first those that are made for it."""
    if family_of(network):
        ordered = sorted((kind() for kind in RULES.values()), key=lambda rule: not _is_made_for(rule, network))
        yield from (rule for rule in ordered if not rule.unmet_need(network))


def default_for(network: Network) -> Rule:
    """The rule that the `network`'s file names, or else the first that fits; for threshold outputs the perceptron's."""
    family, kind = family_of(network), find(network.snns.learning_function) or Std_Backpropagation
    usual = kind.for_network(network) if kind.family is family else kind()
    if traits_of(network).is_feed_forward and set(network.units.activation[network.output_units].tolist()) == {
        "Act_Perceptron"
    }:
        return Perceptron()
    # A network that names no rule has SNNS's first, whatever its family.
    is_named = not isinstance(usual, Std_Backpropagation) and usual.family_for(network) is family
    is_named = is_named or (kind is TACOMA and traits_of(network).is_feed_forward)  # it has no windows yet
    if (is_named or _is_made_for(usual, network)) and not usual.unmet_need(network):
        return usual
    return next(
        (rule.for_network(network) for rule in fitting(network) if rule.family is family), Std_Backpropagation()
    )
