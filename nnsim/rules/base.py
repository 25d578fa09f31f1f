"""What every learning rule declares."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from nnsim.engine import combiners
from nnsim.engine.activations import ACTIVATIONS
from nnsim.engine.signal import Signal
from nnsim.model import edits
from nnsim.model.arrays import Array
from nnsim.model.families import FEED_FORWARD, Family
from nnsim.model.network import Network, Role
from nnsim.model.parameters import Declared, parameter
from nnsim.model.patterns import Patterns
from nnsim.rules.explaining import Change, Equation, Sketch

WHOLE_EPOCH = 2**62
_RADIAL = {name for name, each in ACTIVATIONS.items() if each.combiner is combiners.SQUARED_DISTANCE}
Steps = Generator[None, None, Network]  # yields about every 20 ms


@dataclass(frozen=True)
class Rule(Declared):
    """A frozen dataclass of parameters, and a `step` in branch-free numpy that the engine compiles.

    The engine honours parameters named `dmax`, `flat_spot` and `dmin` wherever a rule has them.
    """

    snns_name: ClassVar[str | None] = None  # where SNNS has the rule
    idle_slots: ClassVar[tuple[int, ...]] = ()  # SNNS's parameters that change no result, such as those for its display
    family: ClassVar[Family] = FEED_FORWARD
    lesson: ClassVar[str] = ""  # the module of `engine.lessons` that presents the patterns, if not the family's
    signal: ClassVar[Signal] = Signal.GRADIENT
    n_memories: ClassVar[int] = 0  # numbers kept per weight, which start at 0
    rests: ClassVar[bool] = False  # a gradient of zero changes nothing, so zero inputs can be skipped
    averages: ClassVar[bool] = False  # `g` is the mean over the patterns of an update, not their sum
    takes_any_links: ClassVar[bool] = True  # so that a network can be pruned or rewired between its epochs

    @property
    def period(self) -> int:
        """Patterns per update."""
        return 1

    @classmethod
    def name_in_files(cls) -> str:
        """As the learning function of a `.net` file."""
        return cls.snns_name or cls.__name__

    @classmethod
    def has_step(cls) -> bool:
        """If not, its lesson or procedure changes the weights."""
        return cls.step is not Rule.step

    @classmethod
    def is_plain(cls) -> bool:
        """Whether it is one forward pass, one backward pass and a step."""
        return cls.has_step() and not (cls.lesson or cls.family.lesson)

    def misfit(self, network: Network) -> str:
        """What the network lacks for this rule, as "needs …"; empty if it fits."""
        computed = network.units.activation[network.units.role != Role.INPUT]
        is_radial = not self.family.error and not _RADIAL.isdisjoint(computed.tolist())
        return self.family.misfit(network) or ("needs units that sum their inputs" if is_radial else "")

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        """New weights that suit this rule."""
        return edits.initialise(network, seed)

    def begin(self, network: Network) -> Network:
        """Before the rule's first epoch on a network."""
        return network

    def resume(self, network: Network) -> Network:
        """Before every run, as the network may have been edited since the last."""
        return network

    def numbers(self, n_patterns: int) -> dict[str, float]:
        """The parameters as the kernels get them: a choice by its place."""
        declared = self.parameters()
        return {k: declared[k].choices.index(v) if declared[k].choices else v for k, v in self.values().items()}

    def step(self, w: Any, g: Any, updates: Any, memory: Any) -> tuple[Any, ...]:
        """The new weight and memories. `g` = δ·o points downhill; `updates` counts the steps before this one."""
        raise NotImplementedError

    def explain(self, change: Change) -> list[Equation]:
        """The working for one weight, ending in its step. The results are taken from `change`, not computed again."""
        return [Equation(rf"\Delta {change.name}", "", "", change.step)]

    def sketch(self, change: Change) -> Sketch | None:
        return None

    def tidy(self, network: Network) -> Network:
        """For a rule with `dmin`: runs after the first epoch, and after each in which links were removed."""
        return network

    @classmethod
    def from_snns(cls, values: Sequence[float]) -> Self:
        """From SNNS's five positional parameters."""
        slots = {name: each for name, each in cls.parameters().items() if each.slot is not None}
        return cls(**{name: each.from_number(values[each.slot or 0]) for name, each in slots.items()})


@dataclass(frozen=True)
class Procedure(Rule):
    """Changes the network as a whole before each epoch. The epoch then only measures it."""

    takes_any_links = False

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        raise NotImplementedError

    def is_finished(self, before: Network, network: Network, accuracy: float) -> bool:
        return True


@dataclass(frozen=True)
class Growing(Procedure):
    """Makes its own hidden units."""

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        return edits.initialise(edits.remove_units(network, network.hidden_units), seed)


def visits_per_slice(weights_each: int) -> int:
    """How many visits of so many weights take some 20 ms."""
    return 50_000_000 // weights_each + 1


def learning_rate(default: float) -> float:
    return parameter(default, "Learning rate", "The size of a step down the error slope.", 0, 1000, symbol="η", slot=0)


def tolerance(slot: int) -> float:
    help = "An output this close to its target counts as right."
    return parameter(0.0, "Tolerance", help, 0, 1000, symbol="dmax", slot=slot)
