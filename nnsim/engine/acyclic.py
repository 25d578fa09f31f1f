"""The network without cycles that the kernels compute in place of one with feedback or competition."""

from dataclasses import dataclass, field, replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.network import IDENTITY_OUTPUT, Network, Role, Units


@dataclass(frozen=True)
class AcyclicView:
    """It has the same links in the same order. After the real units come *twins*, which hold earlier outputs."""

    network: Network
    twinned: Array = field(default_factory=lambda: np.empty(0, np.intp))  # the real unit of each twin
    is_dense: bool = False  # every bundle, however few its links
    unrolls: bool = False  # the error goes back to the twins too


def delayed(network: Network, links: Array, twinned: Array | None = None, role: Role = Role.CONSTANT) -> AcyclicView:
    """The links of this mask come from twins."""
    source = network.links.source
    twinned = np.unique(source[links]) if twinned is None else twinned
    source = np.where(links, network.n_units + twinned.searchsorted(source), source).astype(np.int32)
    units = network.units.join(Units.new(len(twinned), role=role))
    return AcyclicView(replace(network, units=units, links=replace(network.links, source=source)), twinned)


def with_plain_hidden_units(network: Network) -> AcyclicView:
    """For a driver that computes the hidden layer by itself, as one dense stage."""
    units = network.units.assign(network.hidden_units, activation="Act_Identity")
    return AcyclicView(
        replace(network, units=units.assign(units.role != Role.INPUT, output=IDENTITY_OUTPUT)), is_dense=True
    )
