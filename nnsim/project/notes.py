"""Words and arrows that the user has put on the canvas."""

from dataclasses import dataclass, replace
from typing import Self

from nnsim.errors import NnsimError

LONGEST_NOTE = 2000  # characters
_FARTHEST = 1e9


@dataclass(frozen=True)
class Note:
    """A text that is centred on (x, y) of the canvas, an arrow from there to a `tip`, or both."""

    text: str
    x: float
    y: float
    tip: tuple[float, float] | None = None
    scale: float = 1  # of its letters, on the canvas

    def __post_init__(self) -> None:
        if not all(abs(each) < _FARTHEST for each in (self.x, self.y, *(self.tip or ()))) or not 0 < self.scale < 1000:
            raise NnsimError("A note's place must be two finite numbers.")
        if len(self.text) > LONGEST_NOTE:
            raise NnsimError(f"A note holds up to {LONGEST_NOTE:,} characters. Split it into several.")

    def moved(self, dx: float, dy: float) -> Self:
        """This note further to the right and down. An arrow with words keeps pointing at the same place."""
        tip = (self.tip[0] + dx, self.tip[1] + dy) if self.tip and not self.text else self.tip
        return replace(self, x=self.x + dx, y=self.y + dy, tip=tip)
