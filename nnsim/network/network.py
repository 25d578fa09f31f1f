"""A network is a graph: tables of units and links, and named layers that group the units."""

import math
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from nnsim.core.arrays import Array, Bools, ColumnStore, Floats, Ints, Texts, filled
from nnsim.errors import NnsimError, counted

LOGISTIC = "Act_Logistic"
LINEAR = "Act_IdentityPlusBias"
IDENTITY_OUTPUT = "Out_Identity"
MEMORY_SIZE = 2  # numbers per weight for a learning rule's state; a rule with more gets wider columns
DRAWN = "name", "layer", "cell", "is_loose", "offset", "position"  # the columns that change no result
PLAIN_LINK = 0  # the site number of a link that ends at the unit itself


class Role(IntEnum):
    INPUT = 0
    HIDDEN = 1
    OUTPUT = 2
    DUAL = 3  # input and output at once
    CONSTANT = 4  # never recomputed: SNNS's plain special unit


@dataclass(frozen=True, eq=False)
class Units(ColumnStore):
    """One row per unit. Pattern columns go to the input and output units in row order."""

    id: Ints  # survives edits, unlike the row
    name: Texts
    role: Array
    frozen: Bools  # the bias and the incoming links do not learn
    bias: Floats
    initial: Floats  # the activation before any pattern
    dropout: Floats  # the chance of being silenced for a pattern, while training
    activation: Texts
    output: Texts
    layer: Ints
    cell: Ints  # place in the layer's grid, row by row and map by map
    is_loose: Bools  # drawn outside that grid
    offset: Floats  # of a loose unit from its layer's centre
    memory: Floats  # the learning rule's, for the bias
    # The rest is carried for SNNS.
    position: Ints
    type_name: Texts
    sites: Texts  # names, joined by commas
    subnet: Ints
    display_layers: Ints
    delay: Ints  # LLN, LUN, Toff, Soff, Ctype

    @classmethod
    def new(cls, count: int, **columns: Any) -> Self:
        """Hidden logistic units, except where a column or its one value is given."""
        defaults: dict[str, tuple[Any, Any]] = {
            "id": (np.arange(1, count + 1), np.int32),
            "name": ("", object),
            "role": (Role.HIDDEN, np.uint8),
            "frozen": (False, bool),
            "bias": (0, np.float32),
            "initial": (0, np.float32),
            "dropout": (0, np.float32),
            "activation": (LOGISTIC, object),
            "output": (IDENTITY_OUTPUT, object),
            "layer": (0, np.int32),
            "cell": (np.arange(count), np.int32),
            "is_loose": (False, bool),
            "offset": (0, np.float32),
            "memory": (0, np.float32),
            "position": (0, np.int32),
            "type_name": ("", object),
            "sites": ("", object),
            "subnet": (0, np.int32),
            "display_layers": (1, np.int32),
            "delay": (0, np.int32),
        }
        return cls(**_columns(count, defaults, columns))


@dataclass(frozen=True, eq=False)
class Links(ColumnStore):
    """One row per link, sorted by target. The ends are rows of the unit table."""

    source: Ints
    target: Ints
    weight: Floats
    frozen: Bools
    site: Array  # 1 + the place in `SnnsDetails.sites`, or PLAIN_LINK
    memory: Floats  # the learning rule's
    window: Floats  # TACOMA's centre and radius
    share: Ints  # links with the same number, other than 0, have one weight

    @classmethod
    def new(cls, source: Any = (), target: Any = (), **columns: Any) -> Self:
        defaults: dict[str, tuple[Any, Any]] = {
            "source": (source, np.int32),
            "target": (target, np.int32),
            "weight": (0, np.float32),
            "frozen": (False, bool),
            "site": (PLAIN_LINK, np.uint16),
            "memory": (0, np.float32),
            "window": (0, np.float32),
            "share": (0, np.int32),
        }
        return cls(**_columns(len(source), defaults, columns))

    def by_target(self) -> Self:
        if np.all(self.target[1:] >= self.target[:-1]):
            return self
        return self.take(np.argsort(self.target, kind="stable"))

    def keys(self) -> Array:
        """One number per pair of ends."""
        return self.target.astype(np.int64) << 32 | self.source


_WIDTHS = {"memory": (MEMORY_SIZE,), "offset": (2,), "position": (3,), "delay": (5,), "window": (2,)}


def _columns(count: int, defaults: dict[str, tuple[Any, Any]], given: dict[str, Any]) -> dict[str, Array]:
    if unknown := sorted(given.keys() - defaults.keys()):
        raise NnsimError(f"There is no property '{unknown[0]}'. Choose from: {', '.join(defaults)}.")
    return {
        name: np.broadcast_to(np.asarray(given.get(name, default), dtype), (count, *_WIDTHS.get(name, ())))
        for name, (default, dtype) in defaults.items()
    }


@dataclass(frozen=True)
class Layer:
    """A named grid of units, or several such maps, centred on (x, y) of the canvas."""

    id: int
    name: str
    width: int
    height: int
    x: float = 0
    y: float = 0
    pitch: float = 0  # between neighbouring units; 0 leaves it to `layout.pitch`
    maps: int = 1

    @property
    def n_cells(self) -> int:
        return self.width * self.height * self.maps

    def __post_init__(self) -> None:
        if not math.isfinite(self.x + self.y) or not 0 <= self.pitch < 1e6:
            raise NnsimError("A layer's place must be two finite numbers.")


@dataclass(frozen=True)
class Sliding:
    """A window that slides over one layer and feeds another. `nnsim.network.maps` says how."""

    source: int  # layer ids
    target: int
    kind: Literal["convolution", "max", "average"]
    size: tuple[int, int]  # across and down
    stride: int = 1
    padding: tuple[int, int] = (0, 0)

    def __post_init__(self) -> None:
        is_padded_pooling = any(self.padding) and not self.has_kernels
        if (
            min(*self.size, self.stride) < 1
            or not 0 <= min(self.padding) <= max(self.padding) <= 1000
            or is_padded_pooling
        ):
            raise NnsimError("A window needs a size and a stride from 1 on, and only a convolution takes padding.")

    @property
    def has_kernels(self) -> bool:
        return self.kind == "convolution"


@dataclass(frozen=True)
class UnitType:
    name: str
    activation: str
    output: str
    sites: str


@dataclass(frozen=True)
class SnnsDetails:
    """What a `.net` file says about the network as a whole."""

    learning_function: str = "Std_Backpropagation"
    update_function: str = "Topological_Order"
    update_parameters: tuple[float, ...] = ()  # those that its answers depend on, such as ART's vigilance
    init_function: str = ""
    pruning_function: str = ""
    subordinate_function: str = ""
    source_files: str = ""
    sites: tuple[tuple[str, str], ...] = ()  # name and function
    types: tuple[UnitType, ...] = ()
    translations: tuple[tuple[int, int, int], ...] = ()


@dataclass(frozen=True)
class Progress:
    """How far training has come, so that training again continues."""

    rule: str = ""  # whose numbers the `memory` columns hold
    epochs: int = 0
    updates: int = 0
    state: tuple[float, ...] = ()  # what the rule remembers for the network as a whole
    is_calibrated: bool = False  # the outputs were fitted to be probabilities, and not trained since
    memory_names: tuple[str, ...] = ()  # of the columns of `memory`, as the rule called them


@dataclass(frozen=True, repr=False)
class Network:
    units: Units = field(default_factory=lambda: Units.new(0))
    links: Links = field(default_factory=Links.new)
    layers: tuple[Layer, ...] = ()
    name: str = ""
    snns: SnnsDetails = SnnsDetails()
    progress: Progress = Progress()
    slidings: tuple[Sliding, ...] = ()  # convolution and pooling

    def __repr__(self) -> str:
        return f"<Network {self.name!r}: {counted(self.n_units, 'unit')}, {counted(self.n_links, 'link')}>"

    @property
    def n_units(self) -> int:
        return len(self.units)

    @property
    def n_links(self) -> int:
        return len(self.links)

    @property
    def n_products(self) -> int:
        """About how many links a pattern passes, with all those that kernels and poolings stand for."""
        count = self.n_links
        for each in self.slidings:
            depth = self.layer(each.source).maps if each.has_kernels else 1
            count += self.layer(each.target).n_cells * each.size[0] * each.size[1] * depth
        return count

    @property
    def weights(self) -> Floats:
        return self.links.weight

    @property
    def biases(self) -> Floats:
        return self.units.bias

    @cached_property
    def input_units(self) -> Array:
        return np.flatnonzero((self.units.role == Role.INPUT) | (self.units.role == Role.DUAL))

    @cached_property
    def output_units(self) -> Array:
        return np.flatnonzero((self.units.role == Role.OUTPUT) | (self.units.role == Role.DUAL))

    @cached_property
    def hidden_units(self) -> Array:
        return np.flatnonzero(self.units.role == Role.HIDDEN)

    @property
    def n_inputs(self) -> int:
        return len(self.input_units)

    @property
    def n_outputs(self) -> int:
        return len(self.output_units)

    @property
    def free_links(self) -> Bools:
        """Whether each link may change: neither it nor the unit that it leads to is frozen."""
        return np.asarray(~(self.links.frozen | self.units.frozen[self.links.target]))

    @property
    def link_ids(self) -> Array:
        """One number per link, made of its ends' ids, which survives edits."""
        sources, targets = self.units.id[self.links.source], self.units.id[self.links.target]
        return np.asarray(targets.astype(np.int64) << 32 | sources.view(np.uint32))

    def layer(self, key: int | str) -> Layer:
        """The layer with this id or name."""
        for layer in self.layers:
            if key in (layer.id, layer.name):
                return layer
        names = ", ".join(layer.name for layer in self.layers) or "none"
        raise NnsimError(f"There is no layer {key!r}. The network has: {names}.")

    def members(self, layer: int | str) -> Array:
        """The rows of a layer's units."""
        return np.flatnonzero(self.units.layer == self.layer(layer).id)

    def label(self, unit: int) -> str:
        """How a message names the unit in this row."""
        name = self.units.name[unit]
        return f"unit {self.units.id[unit]}" + (f" ({name})" if name else "")

    def afresh(self) -> Self:
        """The same weights, with nothing remembered of earlier training."""
        return replace(
            self,
            units=replace(self.units, memory=filled((self.n_units, MEMORY_SIZE), 0, np.float32)),
            links=replace(self.links, memory=filled((self.n_links, MEMORY_SIZE), 0, np.float32)),
            progress=Progress(),
        )

    def same_structure(self, other: Network) -> bool:
        """Whether only weights and biases can differ. Compares identities, so it takes no time."""
        learned = ("bias", "weight", "memory")
        first, second = (
            (each.snns.sites, each.snns.update_function, each.snns.update_parameters, each.slidings)
            for each in (self, other)
        )
        return first == second and all(
            column is getattr(theirs, name)
            for ours, theirs in ((self.units, other.units), (self.links, other.links))
            for name, column in ours.columns().items()
            if name not in learned
        )

    def computes_like(self, other: Network) -> bool:
        """Whether `other` differs at most in names and places. Compares identities, so it takes no time."""
        return self.slidings == other.slidings and all(
            column is getattr(theirs, name)
            for ours, theirs in ((self.units, other.units), (self.links, other.links))
            for name, column in ours.columns().items()
            if name not in DRAWN
        )
