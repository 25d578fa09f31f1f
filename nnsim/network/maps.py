"""Convolution and pooling: a window slides over the maps of one layer, and each of its places feeds a unit of the next.

A convolution's kernels are stored once, as links. They lead from the top left corner of the source's maps to the
first unit of each of the target's maps, and stand for those of all its other units. So whatever works on links works
on kernels too. Each unit of a map has the same bias. Pooling has no links at all.
"""

import re
from dataclasses import replace
from typing import ClassVar

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import MAX_UNITS, check_network_size
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError
from nnsim.network.network import Layer, Links, Network, Role, Sliding

MAX_SITE = "Max", "Site_Max"  # SNNS's way to take the largest of some outputs
_LARGEST_WINDOW = 1000
_WINDOW = re.compile(r"(?:(\d{1,9})c|([pa]))(\d{1,4})(?:s(\d{1,4}))?(?:p(\d{1,4}))?", re.IGNORECASE)


class Slide(Declared):
    """How a window slides over a layer."""

    def between(self, source: Layer, target: int) -> tuple[Sliding, int]:
        """The sliding from a `source` to the layer with the id `target`, and how many maps that needs."""
        raise NotImplementedError


class Convolution(Slide):
    """Each map has a kernel, which slides over all maps of the source. Over a sequence it is one unit high."""

    title: ClassVar[str] = "Convolution"
    maps: int = parameter(6, "Maps", "Each has a kernel of its own.", 1, MAX_UNITS)
    size: int = parameter(3, "Kernel size", "Its width and height.", 1, _LARGEST_WINDOW)
    stride: int = parameter(1, "Stride", "How far the kernel moves from one unit to the next.", 1, _LARGEST_WINDOW)
    padding: int = parameter(0, "Padding", "A border of zeros around the source.", 0, _LARGEST_WINDOW)

    def between(self, source: Layer, target: int) -> tuple[Sliding, int]:
        size, padding = _along(source, self.size, 1), _along(source, self.padding, 0)
        return Sliding(source.id, target, "convolution", size, self.stride, padding), self.maps


class Pooling(Slide):
    """Each map shrinks to the largest or the average output in each place of a window."""

    title: ClassVar[str] = "Pooling"
    kind: str = parameter("max", "Takes the", "Of the outputs in the window.", choices=("max", "average"))
    size: int = parameter(2, "Window size", "Its width and height.", 1, _LARGEST_WINDOW)
    stride: int = parameter(0, "Stride", "How far the window moves; 0 for its size.", 0, _LARGEST_WINDOW, zero="size")

    def between(self, source: Layer, target: int) -> tuple[Sliding, int]:
        size, stride = _along(source, self.size, 1), self.stride or self.size
        return Sliding(source.id, target, "max" if self.kind == "max" else "average", size, stride), source.maps


def slide_named(word: str) -> Slide | None:
    """The convolution or pooling that a `word` such as 6c5 or p2 stands for, if any."""
    if not (match := _WINDOW.fullmatch(word)):
        return None
    n_maps, kind, size, stride, padding = match.groups()
    if n_maps:
        return Convolution(int(n_maps), int(size), int(stride or 1), int(padding or 0))
    if padding:
        raise NnsimError(f"Pooling takes no padding. Write {word[: match.start(5) - 1]} instead of {word}.")
    return Pooling("max" if kind.lower() == "p" else "average", int(size), int(stride or 0))


def slide_of(sliding: Sliding, n_maps: int) -> Slide:
    """The settings that give a `sliding` into so many maps."""
    size = max(sliding.size)
    if sliding.has_kernels:
        return Convolution(n_maps, size, sliding.stride, max(sliding.padding))
    return Pooling(sliding.kind, size, 0 if sliding.stride == size else sliding.stride)


def spelled(sliding: Sliding, n_maps: int) -> str:
    """The word for a `sliding` into so many maps, such as 6c5."""
    size, padding = max(sliding.size), max(sliding.padding)
    start, usual = (f"{n_maps}c", 1) if sliding.has_kernels else ("p" if sliding.kind == "max" else "a", size)
    return (
        f"{start}{size}"
        + (f"s{sliding.stride}" if sliding.stride != usual else "")
        + (f"p{padding}" if padding else "")
    )


def _along(source: Layer, value: int, otherwise: int) -> tuple[int, int]:
    """A `value` across and down, or `otherwise` along the side that a sequence lacks."""
    if source.width == source.height:
        return value, value
    return value if source.width > 1 else otherwise, value if source.height > 1 else otherwise


def places_of(sliding: Sliding, source: Layer) -> tuple[int, int]:
    """How many places the window of a `sliding` has on its `source`, across and down."""
    sides = source.width, source.height
    if any(size > side for size, side in zip(sliding.size, sides, strict=True)):
        raise NnsimError(
            f"A {'×'.join(map(str, sliding.size))} window does not fit into the layer '{source.name}', which is "
            f"{source.width}×{source.height}. Use a smaller window, more padding before it, or less pooling."
        )
    across, down = (np.array(sides) + 2 * np.array(sliding.padding) - sliding.size) // sliding.stride + 1
    return int(across), int(down)


def describe(sliding: Sliding) -> str:
    """A few words for a `sliding`, such as "5×5 convolution, stride 2"."""
    is_usual = sliding.stride == (1 if sliding.has_kernels else max(sliding.size))
    parts = [f"{sliding.size[0]}×{sliding.size[1]} {sliding.kind}{'' if sliding.has_kernels else ' pooling'}"]
    parts += [] if is_usual else [f"stride {sliding.stride}"]
    return ", ".join([*parts, f"padding {max(sliding.padding)}"] if any(sliding.padding) else parts)


def grid_of(network: Network, key: int) -> Array:
    """The rows of the units of the layer with the id `key`, by map, down and across."""
    layer, members = network.layer(key), network.members(key)
    if len(members) != layer.n_cells:
        raise NnsimError(
            f"The layer '{layer.name}' has holes, and a window needs a full grid. Give it a size such as 8x8."
        )
    return members[np.argsort(network.units.cell[members])].reshape(layer.maps, layer.height, layer.width)


def sliding_between(network: Network, source: int, target: int) -> Sliding | None:
    """The convolution or pooling between the layers with these ids, if there is one."""
    return next((each for each in network.slidings if (each.source, each.target) == (source, target)), None)


def only_sliding_into(network: Network, key: int) -> Sliding | None:
    """The convolution or pooling that feeds the layer with the id `key`, if there is exactly one."""
    found = [each for each in network.slidings if each.target == key]
    return found[0] if len(found) == 1 else None


def mapped_layers(network: Network) -> set[int]:
    """The ids of the layers that a window slides over or feeds."""
    return {key for each in network.slidings for key in (each.source, each.target)}


def kernel_rows(network: Network, sliding: Sliding) -> Array:
    """The rows of the links that hold the kernels of a `sliding`."""
    layer, links = network.units.layer, network.links
    rows = np.flatnonzero((layer == sliding.target)[links.target])
    return np.asarray(rows[layer[links.source[rows]] == sliding.source])


def kernel_places(network: Network, sliding: Sliding, rows: Array) -> tuple[Array, Array, Array, Array]:
    """For the links in these `rows` of a `sliding`: the target's map, the source's map, down and across."""
    source, target, cell = network.layer(sliding.source), network.layer(sliding.target), network.units.cell
    channel, down, across = np.unravel_index(
        cell[network.links.source[rows]], (source.maps, source.height, source.width)
    )
    return cell[network.links.target[rows]] // (target.width * target.height), channel, down, across


def kernels_of(network: Network, sliding: Sliding, missing: float = 0) -> Array:
    """The weights of a convolution by the target's map, the source's map, down and across, as PyTorch has them.

    Where a link was deleted, they are `missing`.
    """
    shape = network.layer(sliding.target).maps, network.layer(sliding.source).maps, *sliding.size[::-1]
    kernels, rows = np.full(shape, missing, np.float32), kernel_rows(network, sliding)
    kernels[kernel_places(network, sliding, rows)] = network.weights[rows]
    return kernels


def kernel_links(network: Network, sliding: Sliding) -> Links:
    """All links that the kernels of a `sliding` can have, in the order of `kernels_of`, with weights of 0."""
    width, height = sliding.size
    sources, targets = (
        grid_of(network, sliding.source)[:, :height, :width].ravel(),
        grid_of(network, sliding.target)[:, 0, 0],
    )
    check_network_size(links=len(sources) * len(targets))
    return Links.new(np.tile(sources, len(targets)), np.repeat(targets, len(sources)))


def windows_of(network: Network, sliding: Sliding) -> Array:
    """The source's units under each place of the window: by map, place down and across, and cell down and across.

    The padding is -1.
    """
    (across, down), step = sliding.padding, sliding.stride
    framed = np.pad(grid_of(network, sliding.source), ((0, 0), (down, down), (across, across)), constant_values=-1)
    return np.lib.stride_tricks.sliding_window_view(framed, sliding.size[::-1], axis=(1, 2))[:, ::step, ::step]


def feeding(network: Network, sliding: Sliding, rows: Array) -> Array:
    """The rows of the units that a `sliding` leads to these `rows` of its target from."""
    target = network.layer(sliding.target)
    channel, down, across = np.unravel_index(network.units.cell[rows], (target.maps, target.height, target.width))
    windows = windows_of(network, sliding)
    if sliding.has_kernels:
        down, across = np.unique([down, across], axis=1)
    found = np.unique(windows[:, down, across] if sliding.has_kernels else windows[channel, down, across])
    return np.asarray(found[found >= 0])


def receptive_field(network: Network, row: int) -> Array:
    """The rows of all units that reach the one in this `row` through convolution and pooling."""
    front, found = np.array([row]), np.empty(0, np.intp)
    while len(front):
        steps = [(each, front[network.units.layer[front] == each.target]) for each in network.slidings]
        reached = np.concatenate([found[:0], *(feeding(network, each, rows) for each, rows in steps if len(rows))])
        front = np.setdiff1d(reached, found)
        found = np.union1d(found, front)
    return found


def bias_groups(network: Network) -> list[Array]:
    """For each map of a convolution, the rows of its units, which have one bias."""
    targets = dict.fromkeys(each.target for each in network.slidings if each.has_kernels)
    return [rows.ravel() for key in targets for rows in grid_of(network, key)]


def check_slidings(network: Network) -> None:
    """Refuse a `network` whose layers or links do not fit its convolutions and poolings. The kernels trust this."""
    units = network.units
    if len({(each.source, each.target) for each in network.slidings}) < len(network.slidings):
        raise NnsimError("Two windows slide between the same layers. Remove one.")
    for each in network.slidings:
        source, target, rows = network.layer(each.source), network.layer(each.target), kernel_rows(network, each)
        grids = [grid_of(network, key).ravel() for key in (each.source, each.target)]
        is_whole = all(np.array_equal(units.cell[grid], np.arange(len(grid))) for grid in grids)
        fits = places_of(each, source) == (target.width, target.height) and (
            each.has_kernels or source.maps == target.maps
        )
        if not (is_whole and fits) or source is target:
            raise NnsimError(f"The layer '{target.name}' does not fit its {describe(each)}. Link it anew.")
        members = units.take(grids[1])
        if any(np.any(column != column[0]) for column in (members.activation, members.role, members.dropout)):
            raise NnsimError(f"The units of '{target.name}' differ in role, activation or dropout. Make them alike.")
        if members.role[0] not in (Role.HIDDEN, Role.OUTPUT) or members.activation[0] == "Act_TrueSoftmax":
            raise NnsimError(
                f"The layer '{target.name}' is fed by a window, so it must be hidden or an output, without softmax."
            )
        _, _, down, across = kernel_places(network, each, rows)
        is_first = units.cell[network.links.target[rows]] % (target.width * target.height) == 0
        is_kernel = is_first & (down < each.size[1]) & (across < each.size[0]) & (network.links.site[rows] == 0)
        if len(rows) and not (each.has_kernels and is_kernel.all() and not network.links.share[rows].any()):
            raise NnsimError(
                f"'{source.name}' and '{target.name}' are joined by {describe(each)}, and can have no other links "
                "between them. Replace it, or link other layers."
            )


def unrolled(network: Network) -> Network:
    """The `network` with every link that its kernels and poolings stand for, and no windows. It answers the same."""
    check_network_size(links=network.n_products)
    is_plain, parts, units, sites = np.ones(network.n_links, bool), [], network.units, network.snns.sites
    for each in network.slidings:
        windows, targets, rows = windows_of(network, each), grid_of(network, each.target), kernel_rows(network, each)
        if each.has_kernels:
            is_plain[rows] = False
            maps, channel, down, across = kernel_places(network, each, rows)
            sources = windows[channel, :, :, down, across].ravel()
            links = network.links.take(np.repeat(rows, targets[0].size))
            links = replace(links, source=sources.astype(np.int32), target=targets[maps].ravel().astype(np.int32))
            parts.append(links.take(sources >= 0))
            continue
        area, site = each.size[0] * each.size[1], 0
        if each.kind == "max":
            sites = tuple(dict.fromkeys([*sites, MAX_SITE]))
            units, site = units.assign(targets.ravel(), sites=MAX_SITE[0]), sites.index(MAX_SITE) + 1
        units = units.assign(targets.ravel(), frozen=True)
        weight = 1 if each.kind == "max" else 1 / area
        parts.append(Links.new(windows.ravel(), np.repeat(targets.ravel(), area), weight=weight, site=site))
    links = Links.concatenate([network.links.take(is_plain), *parts]).by_target()
    return replace(network, units=units, links=links, slidings=(), snns=replace(network.snns, sites=sites))
