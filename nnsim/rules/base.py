"""What every learning rule declares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from nnsim.engine.signal import Signal
from nnsim.model.network import Network
from nnsim.model.parameters import Declared, parameter
from nnsim.rules.explaining import Change, Equation, Sketch

WHOLE_EPOCH = 2**62


@dataclass(frozen=True)
class Rule(Declared):
    """A frozen dataclass of parameters, and a `step` in branch-free numpy that the engine compiles.

    The engine honours parameters named `dmax`, `flat_spot` and `dmin` wherever a rule has them.
    """

    snns_name: ClassVar[str | None] = None  # where SNNS has the rule
    signal: ClassVar[Signal] = Signal.GRADIENT
    n_memories: ClassVar[int] = 0  # numbers kept per weight, which start at 0
    rests: ClassVar[bool] = False  # a gradient of zero changes nothing, so zero inputs can be skipped
    averages: ClassVar[bool] = False  # `g` is the mean over the patterns of an update, not their sum

    @property
    def period(self) -> int:
        """Patterns per update."""
        return 1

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
        return cls(**{name: type(each.default)(values[each.slot or 0]) for name, each in slots.items()})


def learning_rate(default: float) -> float:
    return parameter(default, "Learning rate", "The size of a step down the error slope.", 0, 1000, symbol="η", slot=0)


def tolerance(slot: int) -> float:
    help = "An output this close to its target counts as right."
    return parameter(0.0, "Tolerance", help, 0, 1000, symbol="dmax", slot=slot)
