"""Edits to layers: add, resize, move, rename, align, copy and paste."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import check_network_size
from nnsim.errors import NnsimError
from nnsim.network import edits, layout, maps
from nnsim.network.network import Layer, Links, Network, Role, Sliding, Units
from nnsim.network.sharing import has_shared_weights, tied
from nnsim.network.wiring import Full

Shape = int | str | tuple[int, int] | tuple[int, int, int]
Edge = Literal["left", "centre", "right", "top", "middle", "bottom"]


def shape_of(shape: Shape) -> tuple[int, int, int, int]:
    """Width, height, maps and unit count of 7, '7', '24x24', (24, 24) or '32x32x3'."""
    if isinstance(shape, str):
        if not re.fullmatch(r"\s*\d{1,12}\s*([x×*]\s*\d{1,12}\s*){0,2}", shape.lower()):
            raise NnsimError(f"'{shape}' is not a layer size. Write a count such as 8, or a grid such as 24x24.")
        sides = list(map(int, re.findall(r"\d+", shape)))
    else:
        sides = list(shape) if isinstance(shape, tuple) else [int(shape)]
    if min(sides) < 1:
        raise NnsimError("A layer needs at least one unit.")
    check_network_size(units=(count := math.prod(sides)))
    width, height = layout.grid_for(count) if len(sides) == 1 else sides[:2]
    return width, height, sides[2] if len(sides) == 3 else 1, count


def _free_name(taken: set[str], wanted: str) -> str:
    stem = re.sub(r" \d+$", "", wanted)
    candidates = itertools.chain([wanted], (f"{stem} {number}" for number in itertools.count(2)))
    return next(name for name in candidates if name not in taken)


def _fresh_ids(network: Network, count: int) -> Array:
    check_network_size(units=network.n_units + count)
    return np.arange(1, count + 1, dtype=np.int32) + int(network.units.id.max(initial=0))


def add_layer(
    network: Network,
    shape: Shape,
    role: Role | str = Role.HIDDEN,
    name: str = "",
    at: tuple[float, float] | None = None,
    seed: int | None = None,
    **properties: Any,
) -> Network:
    """The `network` with an unlinked layer, the last of its `layers`.

    `shape` is a count, a grid such as "5x7", maps such as "32x32x3", or a tuple. The units get this `role`, biases
    drawn from `seed`, and the `properties` of `set_units`. The layer has this `name`, and its centre lies `at` this
    place on the canvas.
    """
    width, height, n_maps, count = shape_of(shape)
    role = edits.role_of(role)
    layer = Layer(max((layer.id for layer in network.layers), default=0) + 1, name or role.name.title(), width, height)
    layer = layout.sized_for(replace(layer, maps=n_maps), role)
    if at is None:
        right = max((other.x + layout.size(other)[0] / 2 for other in network.layers), default=0)
        at = right + layout.size(layer)[0] / 2 + 190, 0
    bias = 0 if role == Role.INPUT else edits.starting_biases(count, np.random.default_rng(seed))
    part = Network(Units.new(count, layer=layer.id, bias=bias), layers=(replace(layer, x=at[0], y=at[1]),))
    return paste(network, edits.set_units(part, layer.id, role=role, **properties))


def paste(network: Network, part: Network, offset: tuple[float, float] = (0, 0)) -> Network:
    """The `network` with all of `part`, moved by `offset`, as its last units and layers."""
    first_id = max((layer.id for layer in network.layers), default=0) + 1
    layers, layer_of = list(network.layers), np.zeros(part.n_units, np.int32)
    new_id = {layer.id: number for number, layer in enumerate(part.layers, first_id)}
    for number, layer in enumerate(part.layers, first_id):
        name = _free_name({other.name for other in layers}, layer.name)
        layers.append(replace(layer, id=number, name=name, x=layer.x + offset[0], y=layer.y + offset[1]))
        layer_of[part.units.layer == layer.id] = number
    units = replace(part.units, id=_fresh_ids(network, part.n_units), layer=layer_of)
    if not set(part.snns.types) <= set(network.snns.types):
        units = units.assign(type_name="")

    sites = tuple(dict.fromkeys(network.snns.sites + part.snns.sites))
    if len(dict(sites)) < len(sites):
        raise NnsimError("The two networks give different functions to a site of the same name. Rename it in one file.")
    renumbered = np.array([0, *(sites.index(site) + 1 for site in part.snns.sites)], np.uint16)
    shift = network.n_units
    links = replace(
        part.links,
        source=part.links.source + shift,
        target=part.links.target + shift,
        site=renumbered[part.links.site],
    )
    if has_shared_weights(part):  # the copies share among themselves
        links = replace(links, share=np.where(links.share, links.share + network.links.share.max(initial=0), 0))
    joined = replace(
        network,
        units=network.units.join(units),
        layers=tuple(layers),
        slidings=network.slidings
        + tuple(replace(a, source=new_id[a.source], target=new_id[a.target]) for a in part.slidings),
        snns=replace(network.snns, sites=sites),
    )
    return layout.with_snns_positions(edits.add_links(joined, links))


def copy(network: Network, group: edits.Group) -> Network:
    """A `group` of the `network`'s units and the links among them, as a network for `paste`."""
    rows = np.unique(edits.rows_of(network, group))
    part = edits.remove_units(network, np.setdiff1d(np.arange(network.n_units), rows)).afresh()
    for layer in part.layers:
        if len(part.members(layer.id)) == layer.n_cells:
            continue
        grid = edits.grid_of(part, layer.id)
        part = replace(part, units=part.units.assign(grid.units, cell=grid.cells))
        part = _changed(part, layer.id, width=grid.width, height=grid.height, maps=1)
    return part


def duplicate(network: Network, group: edits.Group) -> Network:
    """The `network` with a copy of a `group` of units just below them, linked to the rest as they are."""
    rows = np.unique(edits.rows_of(network, group))
    part = copy(network, rows)
    top = min(layer.y - layout.size(layer)[1] / 2 for layer in part.layers)
    bottom = max(layer.y + layout.size(network.layer(layer.id))[1] / 2 for layer in part.layers)
    twin = np.arange(network.n_units, dtype=np.int32)
    twin[rows] = network.n_units + np.arange(len(rows))
    copied = twin >= network.n_units
    outer = network.links.take(copied[network.links.source] != copied[network.links.target])
    outer = replace(outer, source=twin[outer.source], target=twin[outer.target])
    pasted = paste(network, part, (0, bottom - top + layout.ROW_GAP))
    new_id = {old.id: new.id for old, new in zip(part.layers, pasted.layers[len(network.layers) :], strict=True)}
    crossing = tuple(
        replace(each, source=new_id.get(each.source, each.source), target=new_id.get(each.target, each.target))
        for each in network.slidings
        if (each.source in new_id) != (each.target in new_id)
    )
    return edits.add_links(replace(pasted, slidings=pasted.slidings + crossing), outer)


def _changed(network: Network, key: int | str, **changes: Any) -> Network:
    layer = network.layer(key)
    return replace(network, layers=tuple(replace(a, **changes) if a is layer else a for a in network.layers))


def rename_layer(network: Network, key: int | str, name: str) -> Network:
    """The `network` with a new `name` for the layer whose name or id is `key`."""
    layer = network.layer(key)
    taken = {other.name for other in network.layers if other is not layer}
    return _changed(network, key, name=_free_name(taken, name.strip() or layer.name))


def named_for_role(network: Network, key: int | str, role: Role) -> Network:
    """Rename a layer that is merely called after its former role."""
    is_default = re.sub(r" \d+$", "", network.layer(key).name).upper() in Role.__members__.keys() - {role.name}
    return rename_layer(network, key, role.name.title()) if is_default else network


def move_layers(network: Network, keys: Sequence[int | str], dx: float, dy: float) -> Network:
    """The `network` with the layers of these `keys` moved by `dx` to the right and `dy` down."""
    ids = {network.layer(key).id for key in keys}
    moved = (replace(a, x=a.x + dx, y=a.y + dy) if a.id in ids else a for a in network.layers)
    return replace(network, layers=tuple(moved))


def align_layers(network: Network, keys: Sequence[int | str], edge: Edge) -> Network:
    """The `network` with the layers of these `keys` lined up along an `edge`."""
    axis, side = divmod(("left", "centre", "right", "top", "middle", "bottom").index(edge), 3)
    chosen = [network.layer(key) for key in keys]
    places = np.array([(a.x, a.y)[axis] + (side - 1) * layout.size(a)[axis] / 2 for a in chosen])
    line = (places.min(), places.mean(), places.max())[side]
    for layer, shift in zip(chosen, (line - places).tolist(), strict=True):
        network = move_layers(network, [layer.id], *((0, shift) if axis else (shift, 0)))
    return network


def resize_layer(network: Network, key: int | str, shape: Shape, seed: int | None = None) -> Network:
    """The `network` with a new `shape` for the layer whose name or id is `key`.

    Units that still fit keep their weights. New ones join the layer's full links, with weights drawn from `seed`.
    Layers that a window feeds from it follow. A layer that a window feeds also takes a word such as 6c5s2.
    """
    feeding = maps.only_sliding_into(network, network.layer(key).id)
    if feeding and isinstance(shape, str) and (how := maps.slide_named(shape.strip())):
        return slide(network, feeding.source, feeding.target, how, seed)
    layer, (width, height, n_maps, _) = network.layer(key), shape_of(shape)
    windows = [each for each in network.slidings if layer.id in (each.source, each.target)]
    for each in (each for each in windows if each.target == layer.id):
        if (width, height) != (layer.width, layer.height) or (n_maps != layer.maps and not each.has_kernels):
            remedy = f"Change its window instead, which is {maps.spelled(each, layer.maps)}"
            raise NnsimError(f"The size of '{layer.name}' follows from '{network.layer(each.source).name}'. {remedy}.")
    before = network
    for each in windows:
        network = edits.disconnect(network, each.source, each.target)
    network = _resized(network, layer, shape, seed)
    for each in windows:
        n_fed = network.layer(each.target if each.has_kernels else each.source).maps
        network = _with_sliding(network, each, n_fed, seed, maps.kernels_of(before, each) if each.has_kernels else None)
    return network


def _resized(network: Network, layer: Layer, shape: Shape, seed: int | None) -> Network:
    key, members = layer.id, network.members(layer.id)
    width, height, n_maps, count = shape_of(shape)
    row, column = np.divmod(network.units.cell[members], layer.width)
    is_picture = min(layer.width, width) > 1 and count == width * height and layer.maps == 1 and count != len(members)
    cells = row * width + column if is_picture else np.arange(len(members))
    stays = (cells < count) & ((column < width) | (not is_picture))
    free = np.setdiff1d(np.arange(count), cells[stays])

    rng = np.random.default_rng(seed)
    model = network.units.take(np.full(len(free), members[-1]))
    bias = 0 if network.units.role[members[-1]] == Role.INPUT else edits.starting_biases(len(free), rng)
    added = model.assign(id=_fresh_ids(network, len(free)), name="", cell=free, bias=bias, memory=0, is_loose=False)
    units = network.units.assign(members[stays], cell=cells[stays]).join(added)
    pitch = layout.sized_for(
        replace(layer, width=width, height=height, maps=n_maps), Role(units.role[members[-1]])
    ).pitch
    grown = _changed(replace(network, units=units), key, width=width, height=height, maps=n_maps, pitch=pitch)
    new_rows = network.n_units + np.arange(len(free))
    if len(free):
        grown = _extend_full_links(network, grown, layer, new_rows, rng)

    rest = edits.keep_units(grown, np.setdiff1d(np.arange(grown.n_units), members[~stays]))
    return layout.with_snns_positions(in_cell_order(rest, layer.id, int(members[0])))


def _with_sliding(
    network: Network, sliding: Sliding, n_maps: int, seed: int | None, kept: Array | None = None
) -> Network:
    """The `network` with a `sliding` into a target of so many maps. As much as fits of the `kept` kernels stays."""
    shape, target = (*maps.places_of(sliding, network.layer(sliding.source)), n_maps), network.layer(sliding.target)
    if shape != (target.width, target.height, target.maps) or len(network.members(target.id)) < target.n_cells:
        network = resize_layer(network, target.id, shape, seed)
    network, links = replace(network, slidings=(*network.slidings, sliding)), Links.new()
    if sliding.has_kernels:
        links = maps.kernel_links(network, sliding)
        kernels = edits.starting_weights(links.target, np.random.default_rng(seed)).reshape(
            n_maps, -1, *sliding.size[::-1]
        )
        if kept is not None:
            common = tuple(slice(min(sides)) for sides in zip(kernels.shape, kept.shape, strict=True))
            kernels[common] = kept[common]
        links = replace(links, weight=kernels.ravel())
    return tied(edits.add_links(network, links))


def slide(network: Network, source: int | str, target: int | str, how: maps.Slide, seed: int | None = None) -> Network:
    """The `network` with a convolution or a pooling, as `how` says, from the layer `source` to the layer `target`.

    It replaces the links between them, and the target takes the shape that it needs. `seed` draws the kernels.
    """
    sliding, n_maps = how.between(network.layer(source), network.layer(target).id)
    if sliding.source == sliding.target:
        raise NnsimError("A window slides from one layer to another. Choose two layers.")
    first, old = network.members(target)[0], maps.sliding_between(network, sliding.source, sliding.target)
    kept = maps.kernels_of(network, old) if old and old.has_kernels and old.size == sliding.size else None
    if old and not old.has_kernels and sliding.has_kernels:
        network = edits.set_units(network, target, activation="Act_ReLU")
    alike = {name: getattr(network.units, name)[first] for name in ("activation", "role", "dropout")}
    network = edits.set_units(edits.disconnect(network, source, target), target, **alike)
    if not sliding.has_kernels:
        network = edits.set_units(network, target, activation="Act_Identity", bias=0)
    return _with_sliding(network, sliding, n_maps, seed, kept)


def remove_from_chain(network: Network, rows: Array, seed: int | None = None) -> Network:
    """The `network` without the units in these `rows`. If they are a layer between windows, those close the gap."""
    smaller, key = edits.remove_units(network, rows), int(network.units.layer[rows[0]])
    before = maps.only_sliding_into(network, key)
    if before is None or not np.array_equal(np.sort(rows), network.members(key)):
        return smaller
    for each in (each for each in network.slidings if each.source == key):
        smaller = slide(smaller, before.source, each.target, maps.slide_of(each, network.layer(each.target).maps), seed)
    return smaller


def in_cell_order(network: Network, key: int | str, first: int) -> Network:
    """The `network` with a layer's units in the order of their cells, which is that of their pattern columns.

    They stand together in the unit table, where the row `first` is now.
    """
    members = network.members(key)
    others = np.setdiff1d(np.arange(network.n_units), members)
    ordered = members[np.argsort(network.units.cell[members])]
    return edits.keep_units(network, np.insert(others, np.searchsorted(others, first), ordered))


def _extend_full_links(
    old: Network, grown: Network, layer: Layer, new_rows: Array, rng: np.random.Generator
) -> Network:
    members = old.members(layer.id)
    added = Links.new()
    for other in old.layers:
        theirs = old.members(other.id)
        full = len(members) * (len(theirs) - (other is layer))
        if full and len(edits.links_between(old, theirs, members)) >= full:
            added = added.join(edits.new_links(grown, other.id, new_rows, Full()))
        if full and len(edits.links_between(old, members, theirs)) >= full:
            added = added.join(edits.new_links(grown, new_rows, theirs, Full()))
    weights = edits.starting_weights(np.concatenate([added.target, old.links.target]), rng)[: len(added)]
    return edits.add_links(grown, replace(added, weight=weights))


def insert_layer(
    network: Network, key: int | str, source: int | str, target: int | str, seed: int | None = None
) -> Network:
    """The `network` with the layer `key` between the layers `source` and `target`.

    Their links give way to full links through it, with weights drawn from `seed`.
    """
    network = edits.disconnect(network, source, target)
    key = network.layer(key).id
    network = edits.set_units(named_for_role(network, key, Role.HIDDEN), key, role=Role.HIDDEN)
    first, second = np.random.default_rng(seed).integers(2**31, size=2).tolist()
    return edits.connect(edits.connect(network, source, key, seed=first), key, target, seed=second)
