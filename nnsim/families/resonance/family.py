"""What the ART networks need. They are kept as their layers; `control_units.py` adds what SNNS needs besides.

A *module* is three layers: inputs, classes and the prototype. The links into a class rank it for a pattern, and those
out of it are its prototype. ARTMAP has two modules, and links from the first's classes to a map of the second's.
"""

from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network.family import Family
from nnsim.network.network import Network, Role
from nnsim.patterns.patterns import Patterns

_NEEDS_MODULE = (
    "needs three fully linked layers: inputs, classes as the outputs, and a prototype as large as the inputs"
)


class Module(NamedTuple):
    """Rows of units."""

    inputs: Array
    classes: Array
    prototype: Array  # its biases hold β, or ART2's d


def link_rows(network: Network, sources: Array, targets: Array) -> Array:
    """The rows of the links between these units, by source and target. It is -1 where there is none."""
    links, rows = network.links, np.full((len(sources), len(targets)), -1, np.int32)
    found = np.flatnonzero(np.isin(links.source, sources) & np.isin(links.target, targets))
    rows[sources.searchsorted(links.source[found]), targets.searchsorted(links.target[found])] = found
    return rows


def modules_of(network: Network) -> list[Module]:
    """The modules in the order of their inputs. It is empty unless they are whole."""
    links, left, modules = network.links, network.input_units, list[Module]()
    while len(left) and len(modules) < 2:
        classes = np.unique(links.target[links.source == left[0]])
        fed = np.unique(links.target[np.isin(links.source, classes)])
        inputs = np.unique(links.source[np.isin(links.target, classes)])
        prototype = fed[network.units.role[fed] == Role.HIDDEN]
        if not len(classes) or len(prototype) != len(inputs) or not np.isin(inputs, left).all():
            return []
        if min(link_rows(network, inputs, classes).min(), link_rows(network, classes, prototype).min()) < 0:
            return []
        modules.append(Module(inputs, classes, prototype))
        left = np.setdiff1d(left, inputs)
    return [] if len(left) or links.site.any() else modules


def _has_only(network: Network, modules: list[Module], more_units: int = 0, more_links: int = 0) -> bool:
    n_units = sum(2 * len(each.inputs) + len(each.classes) for each in modules)
    n_links = sum(2 * len(each.inputs) * len(each.classes) for each in modules)
    return (network.n_units, network.n_links) == (n_units + more_units, n_links + more_links)


def _one_module(network: Network) -> str:
    # Finding the modules takes a while, and most networks plainly have none.
    is_likely = len(network.hidden_units) == network.n_inputs
    modules = modules_of(network) if is_likely else []
    is_whole = len(modules) == 1 and np.array_equal(modules[0].classes, network.output_units)
    return "" if is_whole and _has_only(network, modules) else _NEEDS_MODULE


def _two_modules(network: Network) -> str:
    modules = modules_of(network) if len(network.hidden_units) > network.n_inputs else []
    if len(modules) == 2 and len(modules[1].classes) == network.n_outputs:
        rows = link_rows(network, modules[0].classes, network.output_units)
        if rows.min() >= 0 and _has_only(network, modules, network.n_outputs, rows.size):
            return ""
    return "needs two ART modules, and an output for each class of the second"


def _check_binary(patterns: Patterns) -> None:
    if len(faulty := np.flatnonzero(((patterns.inputs != 0) & (patterns.inputs != 1)).any(axis=1))):
        raise NnsimError(
            f"ART1 and ARTMAP take inputs of 0 and 1, unlike pattern {faulty[0] + 1}. Use ART2 for others."
        )


def _family(title: str, is_binary: bool = True) -> Family:
    return Family(
        f"{title} network",
        (f"{title}_Stable", f"{title}_Synchronous"),
        _two_modules if title == "ARTMAP" else _one_module,
        driver="resonance.driver",
        is_unsupervised=True,
        mirrors_inputs=True,
        check_inputs=_check_binary if is_binary else None,
    )


BINARY, ANALOGUE, SUPERVISED = _family("ART1"), _family("ART2", is_binary=False), _family("ARTMAP")
FAMILIES = BINARY, ANALOGUE, SUPERVISED
