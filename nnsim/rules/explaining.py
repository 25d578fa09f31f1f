"""What a rule needs to show its working for one weight."""

from typing import Any, NamedTuple

from nnsim.model.arrays import Array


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
    memory: Array
    updates: int
    new_w: float
    new_memory: Array

    @property
    def step(self) -> float:
        return self.new_w - self.w


class Sketch(NamedTuple):
    titles: tuple[str, str]
    curve: tuple[Any, Any]
    points: dict[str, tuple[float, float]]


def tex(value: float, bracket: bool = True) -> str:
    """Four significant digits; a negative number in brackets, as it stands in a product."""
    digits, _, power = f"{value + 0.0:.4g}".partition("e")
    text = rf"{digits}\cdot 10^{{{int(power)}}}" if power else digits
    text = text.replace("-", r"\text{−}", int(value < 0))  # or it would be spaced like a subtraction
    return f"({text})" if bracket and value < 0 else text
