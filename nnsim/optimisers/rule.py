"""What every learning rule declares."""

from collections.abc import Generator, Sequence
from typing import ClassVar, Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import Declared, parameter
from nnsim.engine.requirements import SLIDES
from nnsim.engine.signal import Signal
from nnsim.network import combiners, edits
from nnsim.network.activations import ACTIVATIONS
from nnsim.network.family import FEED_FORWARD, Family
from nnsim.network.network import Network, Role
from nnsim.optimisers.explaining import Change, Equation, Sketch
from nnsim.patterns.patterns import Patterns

WHOLE_EPOCH = 2**62
RATE_SLIDER = 1e-4, 10
# The roles of parameters that the engine acts on.
TOLERANCE, FLAT_SPOT, PRUNING = "tolerance", "flat spot", "pruning"
_RADIAL = {name for name, each in ACTIVATIONS.items() if each.combiner is combiners.SQUARED_DISTANCE}
Steps = Generator[None, None, Network]  # yields about every 20 ms


def has_radial_units(network: Network) -> bool:
    """Whether some units of the `network` measure a distance instead of summing their inputs."""
    return not _RADIAL.isdisjoint(network.units.activation[network.units.role != Role.INPUT].tolist())


class Rule(Declared):
    """A way of changing a network's weights, with its parameters. Most are a `GradientRule`."""

    snns_name: ClassVar[str | None] = None  # where SNNS has the rule
    idle_slots: ClassVar[tuple[int, ...]] = ()  # SNNS's parameters that change no result, such as those for its display
    family: ClassVar[Family] = FEED_FORWARD
    driver: ClassVar[str] = ""  # the module of `nnsim.families` that presents the patterns, if not the family's
    signal: ClassVar[Signal] = Signal.GRADIENT
    state: ClassVar[tuple[str, ...]] = ()  # the names of the numbers that it keeps per weight, which start at 0
    converges: ClassVar[bool] = False  # it stops after an epoch without any error
    averages_copies: ClassVar[bool] = False  # a shared weight gets the mean of its links' gradients, not their sum
    takes_any_links: ClassVar[bool] = True  # so that a network can be pruned or rewired between its epochs

    @property
    def period(self) -> int:
        """Patterns per update."""
        return 1

    @classmethod
    def name_in_files(cls) -> str:
        """The name that a `.net` file gives as its learning function."""
        return cls.snns_name or cls.__name__

    @classmethod
    def has_step(cls) -> bool:
        """Whether the rule has a `step`. If not, its driver or procedure changes the weights."""
        return False

    def family_for(self, network: Network) -> Family:
        """The family as which it would train this `network`."""
        return self.family

    def driver_for(self, network: Network) -> str:
        """What presents the patterns to this `network`; empty for one forward and one backward pass."""
        return self.driver or self.family_for(network).driver

    def unmet_need(self, network: Network) -> str:
        """What the `network` lacks for this rule, as "needs …"; empty if it fits."""
        family = self.family_for(network)
        if network.slidings and not (family.is_feed_forward and self.has_step() and not self.driver_for(network)):
            return SLIDES
        if unmet_need := family.unmet_need(network):
            return unmet_need
        return "needs units that sum their inputs" if not family.is_unsupervised and has_radial_units(network) else ""

    def applies(self, name: str, network: Network) -> bool:
        """Whether the parameter with this `name` has any effect on this `network`."""
        return True

    def in_role(self, role: str, otherwise: float) -> float:
        """The value of the parameter with this `role`, or `otherwise` if it has none."""
        return next((getattr(self, name) for name, each in self.parameters().items() if each.role == role), otherwise)

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        """New weights that suit this rule."""
        return edits.initialise(network, seed)

    def adopt(self, network: Network) -> Network:
        """A `network` that fits this rule, made to run as the rule's family does."""
        return self.family_for(network).adopt(network)

    @classmethod
    def for_network(cls, network: Network) -> Self:
        """The rule with its defaults, except for parameters that the `network` keeps."""
        return cls()

    def begin(self, network: Network) -> Network:
        """The `network` as the rule wants it before its first epoch."""
        return network

    def resume(self, network: Network) -> Network:
        """Before every run, as the network may have been edited since the last."""
        return network

    def numbers(self, n_patterns: int) -> dict[str, float]:
        """The parameters as the kernels get them: a choice by its place."""
        declared = self.parameters()
        numbers = {name: value for name, value in self.values().items() if not isinstance(value, str)}
        places = {name: each.choices.index(getattr(self, name)) for name, each in declared.items() if each.choices}
        return numbers | places

    def explain(self, change: Change) -> list[Equation]:
        """The working for one weight's `change`, ending in its step."""
        return [Equation(rf"\Delta {change.name}", "", "", change.step)]

    def sketch(self, change: Change) -> Sketch | None:
        """A picture of that working, if the rule has one."""
        return None

    def prune_units(self, network: Network) -> Network:
        """For a rule that prunes: runs after the first epoch, and after each in which links were removed."""
        return network

    @classmethod
    def from_snns(cls, values: Sequence[float]) -> Self:
        """The rule with these `values` for SNNS's five positional parameters."""
        slots = {name: each for name, each in cls.parameters().items() if each.slot is not None}
        return cls(**{name: each.from_number(values[each.slot or 0]) for name, each in slots.items()})


class Procedure(Rule):
    """Changes the network as a whole before each epoch. The epoch then only measures it."""

    takes_any_links = False

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        raise NotImplementedError

    def is_finished(self, before: Network, network: Network, accuracy: float) -> bool:
        return True


class Growing(Procedure):
    """Makes its own hidden units."""

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        return edits.initialise(edits.remove_units(network, network.hidden_units), seed)


def visits_per_slice(weights_each: int) -> int:
    """How many visits of so many weights take some 20 ms."""
    return 50_000_000 // weights_each + 1


def learning_rate(default: float) -> float:
    help = "The size of a step down the error slope."
    return parameter(default, "Learning rate", help, 0, 1000, symbol="η", slot=0, slider=RATE_SLIDER)


def momentum(default: float, slot: int | None, help: str = "The share of the last step that is repeated.") -> float:
    return parameter(default, "Momentum", help, 0, 1, symbol="μ", slot=slot, slider=(0, 0.99))


def tolerance(slot: int) -> float:
    help = "An output this close to its target counts as right."
    return parameter(0.0, "Tolerance", help, 0, 1000, symbol="dmax", slot=slot, role=TOLERANCE, zero="off")
