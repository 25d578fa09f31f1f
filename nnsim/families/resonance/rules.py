"""Fast learning in the ART networks of Carpenter and Grossberg."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from nnsim.core.parameters import parameter
from nnsim.errors import NnsimError
from nnsim.families.resonance.family import ANALOGUE, BINARY, SUPERVISED, link_rows, modules_of
from nnsim.network.family import family_of
from nnsim.network.network import Network
from nnsim.optimisers.rule import Rule
from nnsim.patterns.patterns import Patterns


def _vigilance(default: float, slot: int = 0, label: str = "Vigilance", symbol: str = "ρ", help: str = "") -> float:
    help = help or "How well a pattern must match a class's prototype to join it. The higher, the more classes."
    return parameter(default, label, help, 0, 1, symbol=symbol, slot=slot, slider=(0, 1))


def with_unused_classes(network: Network, values: Sequence[float] = ()) -> Network:
    """The `network` before any pattern. The `values` are SNNS's: β and γ for each module, or ART2's d and γ."""
    is_analogue = family_of(network) is ANALOGUE
    usual = (0.9, 1.2) if is_analogue else (1.0, 1.0, 1.0, 1.0)
    values, weights, biases = [*values, *usual[len(values) :]], np.ones(network.n_links, np.float32), network.biases * 0
    for number, (inputs, classes, prototype) in enumerate(modules_of(network)):
        kept, gamma = values[2 * number : 2 * number + 2]
        if kept <= 0 or (kept >= 1 or gamma <= 0 if is_analogue else gamma < 0):
            raise NnsimError("ART needs β above 0 and γ from 0 on. ART2 needs d between 0 and 1, and γ above 0.")
        biases[prototype] = kept
        if is_analogue:
            weights[:] = 0
            ranks = np.full(len(classes), 1 / (gamma * (1 - kept) * np.sqrt(len(inputs))))
        else:  # falling, so that the classes are opened in order
            ranks = 1 / (kept + (1 + np.arange(1, len(classes) + 1) * gamma / len(classes)) * len(inputs))
        weights[link_rows(network, inputs, classes)] = ranks
    units, links = replace(network.units, bias=biases), replace(network.links, weight=weights)
    return replace(network, units=units, links=links).afresh()


def is_prepared(network: Network) -> bool:
    """SNNS's own network builder leaves all weights and biases at 0."""
    return all(network.biases[each.prototype[0]] > 0 for each in modules_of(network))


class _Resonance(Rule):
    takes_any_links = False

    def adopt(self, network: Network) -> Network:
        """The network keeps the parameters, as its answers depend on them too."""
        has_changed, network = family_of(network) is not self.family, self.family.adopt(network)
        if has_changed or not is_prepared(network):
            network = with_unused_classes(network)
        values = tuple(self.values().values())
        if network.snns.update_parameters == values:
            return network
        return replace(network, snns=replace(network.snns, update_parameters=values))

    @classmethod
    def for_network(cls, network: Network) -> Self:
        return cls(*network.snns.update_parameters[: len(cls.parameters())])

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        return with_unused_classes(self.adopt(network))


class ART1(_Resonance):
    """The first class whose prototype has ρ of the pattern's ones keeps just those (Carpenter and Grossberg, 1987)."""

    title = "ART1"
    snns_name = "ART1"
    family = BINARY

    vigilance: float = _vigilance(0.7)


class ART2(_Resonance):
    """The first class whose prototype points enough like the pattern turns to it (Carpenter and Grossberg, 1987)."""

    title = "ART2"
    snns_name = "ART2"
    family = ANALOGUE

    vigilance: float = _vigilance(0.98)
    a: float = parameter(10.0, "Input feedback", "How firmly the cleaned pattern is held.", 0, 1e6, symbol="a", slot=1)
    b: float = parameter(10.0, "Prototype feedback", "How strongly a prototype shapes it.", 0, 1e6, symbol="b", slot=2)
    c: float = parameter(0.1, "Match weight", "The prototype's weight in the match.", 0, 1, symbol="c", slot=3)
    theta: float = parameter(0.0, "Noise level", "Weaker inputs are suppressed.", 0, 1, symbol="θ", slot=4)


class ARTMAP(_Resonance):
    """Two ART1 modules; a wrong prediction raises the vigilance (Carpenter, Grossberg and Reynolds, 1991)."""

    title = "ARTMAP"
    snns_name = "ARTMAP"
    family = SUPERVISED

    vigilance: float = _vigilance(0.7, 0, "Vigilance, questions", "ρa")
    answer_vigilance: float = _vigilance(
        1.0, 1, "Vigilance, answers", "ρb", "Likewise. At 1, each answer has a class of its own."
    )
    map_vigilance: float = _vigilance(1.0, 2, "Vigilance, map", "ρ", "Above 0, a wrong prediction starts a new search.")
