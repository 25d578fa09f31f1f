"""Writes SNNS network files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import counted, warn
from nnsim.families.resonance.control_units import with_control_units
from nnsim.formats.files import located, writing
from nnsim.formats.snns.net_reader import HEADER_FIELDS, ROLE_LETTERS, UPDATE_PARAMETERS, read_net
from nnsim.formats.snns.snns_text import date_line, escaped, in_lines, refusals, spelled
from nnsim.network import graph
from nnsim.network.activations import DORMANT, parse_activation
from nnsim.network.network import IDENTITY_OUTPUT, LOGISTIC, Network, Role, SnnsDetails
from nnsim.network.sharing import has_shared_weights
from nnsim.network.time_delay import as_snns_stores_it

_SNNS_LEARNING = {
    "ART1",
    "ART2",
    "ARTMAP",
    "BackPercolation",
    "BackpropBatch",
    "BackpropChunk",
    "BackpropClassJogChunk",
    "BackpropJogChunk",
    "BackpropMomentum",
    "BackpropWeightDecay",
    "BBPTT",
    "BPTT",
    "CC",
    "Counterpropagation",
    "Dynamic_LVQ",
    "Hebbian",
    "JE_BP",
    "JE_BP_Momentum",
    "JE_Quickprop",
    "JE_Rprop",
    "Kohonen",
    "Monte-Carlo",
    "PruningFeedForward",
    "QPTT",
    "Quickprop",
    "RadialBasisLearning",
    "RBF-DDA",
    "RM_delta",
    "Rprop",
    "RpropMAP",
    "SCG",
    "Sim_Ann_SS",
    "Sim_Ann_WTA",
    "Sim_Ann_WWTA",
    "Std_Backpropagation",
    "TACOMA",
    "TimeDelayBackprop",
}
_NEAREST_IN_SNNS = {
    "SelfOrganisingMap": "Kohonen",
    "RBF_Weights": "RadialBasisLearning",
    "HebbStorage": "Hebbian",
    "PseudoInverse": "Hebbian",
    "BAMStorage": "Hebbian",
    "RpropBacktracking": "Rprop",
}
_JAVANNS_SPELLINGS = {"Synchronous_Order": "Synchonous_Order", "BBTT_Order": "BPTT_Order"}
_NETWORK_NAME = re.compile(r"[!-~]*")
_UNITS_AT_ONCE = 256


def write_net(network: Network, path: Path) -> None:
    network = with_control_units(as_snns_stores_it(network))
    with writing(path, read_net) as file:
        file.writelines(f"{line}\n" for line in _lines(network))
    for loss in _losses(network):
        warn(located(path, None, loss))


def _losses(network: Network) -> Iterator[str]:
    units, links = network.units, network.links
    own = sorted(
        name for name in set(units.activation.tolist()) - DORMANT.keys() if not parse_activation(name)[0].in_snns
    )
    if own:
        yield f"SNNS cannot run this network, as it lacks {', '.join(own)}. nnsim can."
    if network.snns.update_function == "Topological_Order":
        if len(graph.feedback_links(network)):
            yield "SNNS cannot run this network with Topological_Order, as it has a cycle."
        elif np.any((units.role[links.source] == Role.OUTPUT) & (units.role[links.target] == Role.OUTPUT)):
            yield "SNNS cannot run this network, as it links one output unit to another. nnsim can."
    if has_shared_weights(network):
        yield "A .net file cannot say that links share a weight. Save as .nnsim to keep that."
    names = [escaped(network.name, _NETWORK_NAME), *map(escaped, set(units.name.tolist()))]
    yield from refusals(names, "network")
    if not network.n_units:
        yield "SNNS cannot open this network, as it has no units. nnsim can."
    if units.dropout.any():
        yield "A .net file cannot hold dropout. Save as .nnsim to keep that."
    if links.frozen.any():
        frozen = counted(int(links.frozen.sum()), "link")
        yield f"A .net file cannot mark single links as frozen ({frozen}). Save as .nnsim to keep that."


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    cells = [[str(cell) for cell in row] for row in rows]
    if cells:
        widths = [max(map(len, column)) for column in zip(columns, *cells, strict=True)]
        widths[-1] = len(columns[-1])
        lines = [
            " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in [columns, *cells]
        ]
        yield from _section(title, lines[0], (line.rstrip() for line in lines[1:]))


def _section(title: str, columns: str, lines: Iterable[str]) -> Iterator[str]:
    rule = re.sub(r"[^|]", "-", columns)
    yield from ("", "", f"{title} section :", "", columns, rule)
    yield from lines
    yield rule


def _header(network: Network) -> Iterator[str]:
    details = network.snns
    yield from ("SNNS network definition file V1.4-3D", date_line(), "")
    yield f"network name : {escaped(network.name, _NETWORK_NAME) or 'untitled'}"
    yield f"source files : {details.source_files}".rstrip()
    yield f"no. of units : {network.n_units}"
    yield f"no. of connections : {network.n_links}"
    yield f"no. of unit types : {len(details.types)}"
    yield f"no. of site types : {len(details.sites)}"
    yield from ("", "")
    # SNNS refuses a file for any of these, so they go into comments that nnsim reads back.
    usual = SnnsDetails()
    accepted = {
        "learning_function": details.learning_function
        if details.learning_function in _SNNS_LEARNING
        else _NEAREST_IN_SNNS.get(details.learning_function, usual.learning_function),
        "update_function": _JAVANNS_SPELLINGS.get(details.update_function, details.update_function),
        "init_function": "",
    }
    if details.learning_function != "PruningFeedForward":
        accepted |= {"pruning_function": "", "subordinate_function": ""}
    keys = {key: field for key, field in HEADER_FIELDS.items() if field != "source_files"}
    for key, field in keys.items():
        if value := accepted.get(field, getattr(details, field)):
            yield f"{key:17} : {value}"
    for key, field in keys.items():
        if accepted.get(field, getattr(details, field)) != getattr(details, field):
            yield f"#nnsim {key} : {getattr(details, field)}"
    if details.update_parameters:
        yield f"#nnsim {UPDATE_PARAMETERS} : {' '.join(map(repr, details.update_parameters))}"


def _lines(network: Network) -> Iterator[str]:
    units, details = network.units, network.snns
    yield from _header(network)
    yield from _table("site definition", (" site name", "site function"), details.sites)
    types = [(each.name, each.activation, each.output, each.sites.replace(",", ", ")) for each in details.types]
    yield from _table("type definition", ("name", "act func", "out func", "sites"), types)
    yield from _table(
        "unit default",
        ("act", "bias", "st", "subnet", "layer", "act func", "out func"),
        [(0, 0, "h", 0, 1, LOGISTIC, IDENTITY_OUTPUT)],
    )
    yield from _table(
        "unit definition",
        ("no.", "typeName", "unitName", "act", "bias", "st", "position", "act func", "out func", "sites"),
        _unit_rows(network),
    )
    if network.n_links:
        yield from _section("connection definition", "target | site | source:weight", _link_lines(network))
    yield from _table("subnet definition", ("subnet", "unitNo."), _groups(units.subnet, 0))
    yield from _table("layer definition", ("layer", "unitNo."), _groups(units.display_layers, 1))
    yield from _table("3D translation", (" delta x", "delta y", "z"), details.translations)
    if units.delay.any():
        delays = ("{:4} |{:4} |{:4} |{:5} |{:5} |{:6}".format(k, *row) for k, row in enumerate(units.delay.tolist(), 1))
        yield from _section("time delay", " no. | LLN | LUN | Toff | Soff | Ctype", delays)


def _unit_rows(network: Network) -> Iterator[tuple[Any, ...]]:
    """Numbered from 1 without gaps, as SNNS demands."""
    units = network.units
    usual = {"": (LOGISTIC, IDENTITY_OUTPUT, "")} | {
        t.name: (t.activation, t.output, t.sites) for t in network.snns.types
    }
    initial, bias = spelled(units.initial), spelled(units.bias)
    for row, (role, frozen, position) in enumerate(
        zip(units.role.tolist(), units.frozen, units.position.tolist(), strict=True)
    ):
        own = units.activation[row], units.output[row], units.sites[row]
        functions = [
            "" if mine == theirs else mine.replace(",", ", ")
            for mine, theirs in zip(own, usual[units.type_name[row]], strict=True)
        ]
        letters = ("s" if frozen else "") + ROLE_LETTERS[role]
        place = "{},{},{}".format(*position)
        yield (
            row + 1,
            units.type_name[row],
            escaped(units.name[row]),
            initial[row],
            bias[row],
            letters,
            place,
            *functions,
        )


def _link_lines(network: Network) -> Iterator[str]:
    starts, site_names = graph.incoming(network), ["", *(name for name, _ in network.snns.sites)]
    for first in range(0, network.n_units, _UNITS_AT_ONCE):
        links = network.links.take(np.arange(starts[first], starts[min(first + _UNITS_AT_ONCE, network.n_units)]))
        items = [
            f"{source:4}:{weight}"
            for source, weight in zip((links.source + 1).tolist(), spelled(links.weight), strict=True)
        ]
        for row in np.flatnonzero(links.window.any(axis=1)):
            items[row] += " ({},{})".format(*(repr(float(each)) for each in links.window[row]))
        is_new_target = np.diff(links.target, prepend=-1) != 0
        runs = np.flatnonzero(is_new_target | (np.diff(links.site, prepend=0) != 0)).tolist()
        for start, end in zip(runs, [*runs[1:], len(links)], strict=False):
            head = f"{links.target[start] + 1:6} |" if is_new_target[start] else " " * 8
            yield f"{head} {site_names[links.site[start]]:4} |" + in_lines(items[start:end], ",", ",\n" + " " * 15, 8)


def _groups(column: Array, default: int) -> Iterator[tuple[int, str]]:
    for group in np.setdiff1d(column, [default]).tolist():
        members = (np.flatnonzero(column == group) + 1).astype(str).tolist()
        yield group, in_lines(members, ", ", ",\n" + " " * 8, 20)
