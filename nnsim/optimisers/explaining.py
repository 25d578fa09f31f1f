"""What a rule needs to show its working for one weight."""

from typing import Any, NamedTuple

from nnsim.core.arrays import Array


class Equation(NamedTuple):
    """In LaTeX: `left = formula = filled = result`. Empty parts are left out."""

    left: str
    formula: str
    filled: str
    result: float
    remark: str = ""  # plain text


class Change(NamedTuple):
    """One weight in one update, with the engine's numbers."""

    name: str  # in LaTeX
    w: float
    g: float
    memory: Array  # the rule's state, in the order of its names
    updates: int
    new_w: float
    new_memory: Array
    rate: float = 1  # the schedule's factor on the step

    @property
    def step(self) -> float:
        """The change of the weight before the schedule scales it."""
        return (self.new_w - self.w) / self.rate


class Sketch(NamedTuple):
    titles: tuple[str, str]
    curve: tuple[Any, Any]
    points: dict[str, tuple[float, float]]
