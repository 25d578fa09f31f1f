"""SNNS builds an ART network with many control units. They are dropped on reading, and added on saving."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.families.resonance.family import ANALOGUE, BINARY, FAMILIES, SUPERVISED, link_rows, modules_of
from nnsim.families.resonance.rules import is_prepared, with_unused_classes
from nnsim.families.resonance.templates import layered
from nnsim.network.family import Family, family_of
from nnsim.network.grouping import grid_by_position
from nnsim.network.network import Links, Network, Role, Units

_SUM, _ANY = "Site_WeightedSum", "Site_at_least_1"
_NOISE = "Out_ART2_Noise_ContDiff"


class _Feed(NamedTuple):
    """Links from a group. Between two groups of one size they are one to one, unless they learn."""

    source: str
    weight: float | Array = 1  # one that learns is a matrix, by source and target
    site: tuple[str, str] | None = None  # its name and its function


class _Group(NamedTuple):
    name: str
    size: int
    activation: str
    feeds: tuple[_Feed, ...] = ()
    output: str = "Out_Identity"


def _binary_module(up: Array, down: Array, x: str) -> list[_Group]:
    """The groups of ART1, where `x` is empty, or of ARTMAP's module a or b."""
    (n, m), site = up.shape, "ArtMap_Site_" if x else "Art1_Site_"
    signal, own = (f"{site}Rst{x}_Signal", "Site_at_least_2"), (f"{site}Rst{x}_Self", _SUM)

    def group(name: str, size: int, activation: str, *feeds: _Feed) -> _Group:
        return _Group(name + x, size, activation, tuple(each._replace(source=each.source + x) for each in feeds))

    return [
        group("inp", n, "Act_Identity"),
        group("cmp", n, "Act_at_least_2", _Feed("g1"), _Feed("del", down), _Feed("inp")),
        group("rec", m, "Act_Identity", _Feed("g2", -2), _Feed("rg", -2), _Feed("rst", -2), _Feed("cmp", up)),
        group("del", m, "Act_at_least_2", _Feed("rec", 2)),
        group("d1", 1, "Act_at_least_1", _Feed("del")),
        group("d2", 1, "Act_at_least_1", _Feed("d1")),
        group("d3", 1, "Act_at_least_1", _Feed("d2")),
        group("rst", m, "Act_at_least_1", _Feed("rg", 1, signal), _Feed("del", 1, signal), _Feed("rst", 1, own)),
        group("g1", 1, "Act_at_least_2", _Feed("rec", 1, (f"{site}Rec_G1{x}", "Site_at_most_0")),
              _Feed("inp", 1, (f"{site}Inp_G1{x}", _ANY))),
        group("ri", 1, "Act_Product", _Feed("rho", 1, (f"{site}Rho_RI{x}", _SUM)),
              _Feed("inp", 1, (f"{site}Inp_RI{x}", _SUM))),
        group("rc", 1, "Act_Identity", _Feed("cmp")),
        group("rg", 1, "Act_less_than_0", _Feed("rc"), _Feed("ri", -1)),
        group("cl", 1, "Act_at_least_1", _Feed("g2"), _Feed("rg", -1), _Feed("d3")),
        group("nc", 1, f"Act_ARTMAP_NC{x}" if x else "Act_ART1_NC", _Feed("rst")),
        group("rho", 1, "Act_Identity", _Feed("rho")),
        group("g2", 1, "Act_at_most_0", _Feed("inp")),
    ]  # fmt: skip


def _map_field(weights: Array) -> list[_Group]:
    def at(source: str, name: str, function: str = _SUM) -> _Feed:
        return _Feed(source, 1, (f"ArtMap_Site_{name}", function))

    tracking = _Feed("clb"), _Feed("rga", -1), _Feed("rhoa", -1), _Feed("qu"), _Feed("rg"), _Feed("drho", -1)
    return [
        _Group("map", weights.shape[1], "Act_at_least_2", (_Feed("G"), _Feed("delb"), _Feed("dela", weights))),
        _Group("d1", 1, "Act_Identity", (_Feed("delb"),)),
        _Group("G", 1, "Act_exactly_1", (at("recb", "ARTb_G", _ANY), at("reca", "ARTa_G", _ANY))),
        _Group("rb", 1, "Act_Product", (at("rho", "Rho_RB"), at("d1", "B_RB"))),
        _Group("rm", 1, "Act_Identity", (_Feed("map"),)),
        _Group("rg", 1, "Act_less_than_0", (_Feed("rm"), _Feed("rb", -1))),
        _Group("cl", 1, "Act_at_least_2", (_Feed("rg", -2), _Feed("clb"), _Feed("cla"))),
        _Group("nc", 1, "Act_at_least_1", (_Feed("ncb"), _Feed("nca"))),
        _Group("rho", 1, "Act_Identity", (_Feed("rho"),)),
        _Group("qu", 1, "Act_Product", (at("cmpa", "Cmpa_QU"), at("inpa", "Inpa_QU", "Site_Reciprocal"))),
        _Group("drho", 1, "Act_ARTMAP_DRho", tracking),
    ]


def _analogue_module(up: Array, down: Array, d: float, a: float = 10, b: float = 10, c: float = 0.1) -> list[_Group]:
    n, m = up.shape
    return [
        _Group("inp", n, "Act_Identity"),
        _Group("w", n, "Act_ART2_Identity", (_Feed("u", a), _Feed("inp"))),
        _Group("x", n, "Act_ART2_NormW", (_Feed("w"),), _NOISE),
        _Group("u", n, "Act_ART2_NormV", (_Feed("v"),)),
        _Group("v", n, "Act_ART2_Identity", (_Feed("q", b), _Feed("x"))),
        _Group("p", n, "Act_ART2_Identity", (_Feed("u"), _Feed("rec", down))),
        _Group("q", n, "Act_ART2_NormP", (_Feed("p"),), _NOISE),
        _Group("r", n, "Act_ART2_NormIP", (_Feed("inp"), _Feed("p", c))),
        _Group("rec", m, "Act_ART2_Rec", (_Feed("rst", -1 / (1 - min(d, 0.999)) - 10), _Feed("p", up))),
        _Group("rst", m, "Act_ART2_Rst", (_Feed("rec"),)),
    ]


def _groups(network: Network) -> list[_Group]:
    """In the order of SNNS's own network builder."""
    modules, weights = modules_of(network), network.weights
    pairs = [
        (weights[link_rows(network, inputs, classes)], weights[link_rows(network, classes, prototype)])
        for inputs, classes, prototype in modules
    ]
    if family_of(network) is ANALOGUE:
        return _analogue_module(
            *pairs[0], network.biases[modules[0].prototype[0]], *network.snns.update_parameters[1:4]
        )
    if len(modules) == 1:
        return _binary_module(*pairs[0], "")
    field = _map_field(weights[link_rows(network, modules[0].classes, network.output_units)])
    from_the_map = {"rhoa": (_Feed("drho"),), "delb": (_Feed("map"),)}
    groups = *_binary_module(*pairs[0], "a"), *field, *_binary_module(*pairs[1], "b")
    return [each._replace(feeds=from_the_map.get(each.name, ()) + each.feeds) for each in groups]


def _rows_of(groups: list[_Group]) -> dict[str, Array]:
    ends = np.cumsum([each.size for each in groups])
    return {each.name: np.arange(end - each.size, end) for each, end in zip(groups, ends, strict=True)}


def _counterparts(network: Network, rows: dict[str, Array]) -> tuple[Array, Array]:
    """The rows of all the `network`'s units, and of the units that stand for them in SNNS."""
    modules = modules_of(network)
    pairs = [(network.output_units, rows["map"])] if len(modules) > 1 else []
    for module, x in zip(modules, "ab" if len(modules) > 1 else [""], strict=True):
        pairs += zip(module, (rows[f"inp{x}"], rows[f"rec{x}"], rows["p" if "p" in rows else f"cmp{x}"]), strict=True)
    return np.concatenate([ours for ours, _ in pairs]), np.concatenate([theirs for _, theirs in pairs])


def with_control_units(network: Network) -> Network:
    """An ART `network` as SNNS runs it. Any other stays as it is."""
    if (family := family_of(network)) not in FAMILIES or not family or family.unmet_need(network):
        return network
    groups = _groups(network)
    rows, sites = _rows_of(groups), list(dict.fromkeys(a.site for each in groups for a in each.feeds if a.site))
    units, links = list[Units](), list[Links]()
    for number, group in enumerate(groups):
        own, role = rows[group.name], {"inp": Role.INPUT, "rec": Role.CONSTANT}.get(group.name[:3], Role.HIDDEN)
        module = modules_of(network)[group.name.endswith("b") and group.name != "rb"]
        units.append(
            Units.new(
                group.size,
                id=own + 1,
                name=[f"{group.name}{k + 1}" for k in range(group.size)] if group.size > 1 else group.name,
                role=role,
                frozen=role == Role.CONSTANT,
                bias=network.biases[module.prototype[0]],
                activation=group.activation,
                output=group.output,
                sites=",".join(dict.fromkeys(each.site[0] for each in group.feeds if each.site)),
                position=np.c_[own - own[0] + 1, 0 * own + network.units.position[:, 1].max() + 2 + number, 0 * own],
            )
        )
        for source, weight, site in group.feeds:
            ends = rows[source], own
            if np.ndim(weight) or len(ends[0]) != len(own):
                ends = np.repeat(ends[0], len(own)), np.tile(own, len(ends[0]))
            links.append(Links.new(*ends, weight=np.ravel(weight), site=sites.index(site) + 1 if site else 0))
    ours, theirs = _counterparts(network, rows)
    table = Units.concatenate(units).assign(theirs, position=network.units.position[ours])
    is_named = network.units.name[ours] != ""
    table = table.assign(theirs[is_named], name=network.units.name[ours[is_named]])
    details = replace(network.snns, sites=tuple(sites), learning_function=family.title.split()[0])
    return Network(table, Links.concatenate(links).by_target(), name=network.name, snns=details)


def _family_by_functions(network: Network) -> Family | None:
    marks = {"Act_ART1_NC": BINARY, "Act_ART2_Rec": ANALOGUE, "Act_ARTMAP_DRho": SUPERVISED}
    functions = set(network.units.activation.tolist())
    return next((family for name, family in marks.items() if name in functions), None)


def _runs_of(rows: Array) -> list[Array]:
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)


def without_control_units(network: Network) -> Network:
    """An ART `network` that SNNS has built, as its layers alone. Any other stays as it is."""
    if (family := _family_by_functions(network)) is None:
        return network
    inputs, classes = _runs_of(network.input_units), _runs_of(np.flatnonzero(network.units.role == Role.CONSTANT))
    parts = [rows for pair in zip(inputs, classes, strict=False) for rows in pair]
    if len(parts) != (4 if family is SUPERVISED else 2) or not all(map(len, parts)):
        return network
    grids = [grid_by_position(network.units.position[rows]) for rows in parts]
    shapes = [
        (width, height) if np.array_equal(cells, np.arange(width * height)) else len(cells)
        for width, height, cells in grids
    ]
    details = replace(network.snns, sites=(), learning_function=family.title.split()[0])
    plain = family.adopt(replace(layered(*shapes), name=network.name, snns=details))
    if not np.array_equal(np.sort(with_control_units(plain).links.keys()), np.sort(network.links.keys())):
        return network  # it is wired in some other way
    rows = _rows_of(_groups(plain))
    ours, theirs = _counterparts(plain, rows)
    given, weights = network.units.take(theirs), plain.weights.copy()
    units = plain.units.assign(ours, name=given.name, position=given.position)
    modules = modules_of(plain)
    for number, (own_inputs, own_classes, prototype) in enumerate(modules):
        x = "ab"[number] if len(modules) > 1 else ""
        compared, delayed = (rows["p"], rows["rec"]) if family is ANALOGUE else (rows[f"cmp{x}"], rows[f"del{x}"])
        weights[link_rows(plain, own_inputs, own_classes)] = network.weights[
            link_rows(network, compared, rows[f"rec{x}"])
        ]
        weights[link_rows(plain, own_classes, prototype)] = network.weights[link_rows(network, delayed, compared)]
        units = units.assign(prototype, bias=network.biases[rows[f"rec{x}"][0]])
    if family is SUPERVISED:
        stored = network.weights[link_rows(network, rows["dela"], rows["map"])]
        weights[link_rows(plain, modules[0].classes, plain.output_units)] = stored
    plain = replace(plain, units=units, links=replace(plain.links, weight=weights))
    return plain if is_prepared(plain) else with_unused_classes(plain)
