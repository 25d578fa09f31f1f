"""Ways of linking one grid of units to another. Each is declared once; the popover's form derives from it."""

from typing import ClassVar, NamedTuple, Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import MAX_UNITS, check_network_size
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError

Pairs = tuple[Array, Array]


class Grid(NamedTuple):
    """Units as a wiring sees them."""

    units: Array  # rows of the unit table
    cells: Array
    width: int
    height: int


class Wiring(Declared):
    """Which units of a source are linked to which units of a target."""

    def pairs(self, source: Grid, target: Grid) -> Pairs:
        """The source and the target unit of each link, sorted by target."""
        raise NotImplementedError

    @classmethod
    def proposed(cls, source: Grid, target: Grid) -> Self:
        """With parameters that suit these two, where the defaults do not."""
        return cls()


def _require(target: Grid, count: int, reason: str) -> None:
    if len(target.units) != count:
        raise NnsimError(f"{reason}, so the target needs {count:,} units. It has {len(target.units):,}.")


def _matched(source: Grid, target: Grid, target_of_source: Array) -> Pairs:
    order = np.argsort(target_of_source, kind="stable")
    return source.units[order], target.units[target_of_source[order]]


class Full(Wiring):
    """Every unit to every other unit."""

    title: ClassVar[str] = "Full"

    def pairs(self, source: Grid, target: Grid) -> Pairs:
        check_network_size(links=len(source.units) * len(target.units))
        sources, targets = (
            np.tile(source.units, len(target.units)),
            np.repeat(target.units, len(source.units)),
        )
        distinct = sources != targets
        return (sources, targets) if distinct.all() else (sources[distinct], targets[distinct])


class Random(Wiring):
    """A share of all possible links, spread evenly over the target units."""

    title: ClassVar[str] = "Random"
    percent: float = parameter(75.0, "Share in %", "How many of the possible links are made.", 0, 100)
    seed: int = parameter(0, "Seed", "Another seed picks other links.", 0, 2**31 - 1)

    def pairs(self, source: Grid, target: Grid) -> Pairs:
        is_source = np.isin(target.units, source.units)
        possible: Array = np.cumsum(len(source.units) - is_source, dtype=np.int64)
        counts: Array = np.diff(np.rint(possible * self.percent / 100).astype(np.int64), prepend=0)
        check_network_size(links=int(counts.sum()))
        rng = np.random.default_rng(self.seed)
        chosen = [
            np.sort(rng.choice(source.units[source.units != unit] if own else source.units, count, replace=False))
            for unit, own, count in zip(target.units, is_source, counts, strict=True)
        ]
        return np.concatenate(chosen), np.repeat(target.units, counts)


class OneToOne(Wiring):
    """The first unit to the first, the second to the second. Within one layer: each unit to itself."""

    title: ClassVar[str] = "One to one"

    def pairs(self, source: Grid, target: Grid) -> Pairs:
        _require(target, len(source.units), f"The source has {len(source.units):,} units")
        return source.units, target.units


class Rows(Wiring):
    """Each row of the source to one unit."""

    title: ClassVar[str] = "Rows"

    def pairs(self, source: Grid, target: Grid) -> Pairs:
        _require(target, source.height, f"The source has {source.height} rows")
        return _matched(source, target, source.cells // source.width)


class Columns(Wiring):
    """Each column of the source to one unit."""

    title: ClassVar[str] = "Columns"

    def pairs(self, source: Grid, target: Grid) -> Pairs:
        _require(target, source.width, f"The source has {source.width} columns")
        return _matched(source, target, source.cells % source.width)


class ReceptiveFields(Wiring):
    """A window slides over the source, row by row; each of its places feeds one unit."""

    title: ClassVar[str] = "Receptive fields"
    width: int = parameter(3, "Width", "Of the window, in units.", 1, MAX_UNITS)
    height: int = parameter(3, "Height", "Of the window, in units.", 1, MAX_UNITS)
    stride: int = parameter(1, "Stride", "How far the window moves from one unit to the next.", 1, MAX_UNITS)

    @classmethod
    def proposed(cls, source: Grid, target: Grid) -> Self:
        """The widest stride that gives the target's grid, with windows that leave no gaps."""
        for stride in range(max(source.width, source.height), 0, -1):
            sides = ((source.width, target.width), (source.height, target.height))
            window = [length - (places - 1) * stride for length, places in sides]
            if all(size >= stride or places == 1 for size, (_, places) in zip(window, sides, strict=True)):
                return cls(window[0], window[1], stride)
        return cls()

    def pairs(self, source: Grid, target: Grid) -> Pairs:
        if self.width > source.width or self.height > source.height:
            raise NnsimError(f"The window does not fit into the source, which is {source.width}×{source.height}.")
        picture = np.full(source.width * source.height, -1, np.int32)
        picture[source.cells] = source.units
        windows = np.lib.stride_tricks.sliding_window_view(
            picture.reshape(source.height, source.width), (self.height, self.width)
        )[:: self.stride, :: self.stride]
        down, across = windows.shape[:2]
        _require(target, down * across, f"The window has {across}×{down} places")
        check_network_size(links=windows.size)
        sources, targets = windows.ravel(), np.repeat(target.units, self.width * self.height)
        return sources[sources >= 0], targets[sources >= 0]


WIRINGS: tuple[type[Wiring], ...] = (Full, Random, OneToOne, Rows, Columns, ReceptiveFields)
