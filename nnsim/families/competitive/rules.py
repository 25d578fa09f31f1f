"""Rules in which the hidden unit nearest to the pattern learns."""

from collections.abc import Generator
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import MAX_CLASS_NUMBERS
from nnsim.core.parameters import parameter
from nnsim.errors import NnsimError
from nnsim.families.competitive.family import COUNTERPROPAGATION, MAP, VECTOR_QUANTISER
from nnsim.families.competitive.grid import HEXAGONAL, is_hexagonal
from nnsim.network import edits, prototypes
from nnsim.network.network import Links, Network, Role
from nnsim.optimisers.rule import Growing, Rule, Steps, visits_per_slice
from nnsim.patterns.patterns import Patterns

_GRIDS = "square", "hexagonal"


def _pull(default: float, symbol: str, slot: int = 0) -> float:
    return parameter(default, "Learning rate", "The share of the way to the pattern.", 0, 1, symbol=symbol, slot=slot)


def _radius() -> float:
    return parameter(
        0.0, "Radius", "Of the winner's neighbourhood at first; 0 is half the map.", 0, 10**6, symbol="r", slot=1
    )


class _Competition(Rule):
    driver = "competitive.driver"
    spherical: ClassVar[bool] = True  # patterns and weights are scaled to length 1

    def numbers(self, n_patterns: int) -> dict[str, float]:
        return super().numbers(n_patterns) | {"spherical": self.spherical}

    def begin(self, network: Network) -> Network:
        network = edits.set_units(network, (network.units.role != Role.INPUT) & ~network.units.frozen, bias=0)
        points = prototypes.points_of(network)
        is_ready = not self.spherical or prototypes.is_spherical(points)
        return network if is_ready else prototypes.with_points(network, prototypes.unit_length(points))

    def initialise(self, network: Network, patterns: Patterns | None, seed: int | None) -> Network:
        """Near the middle of the patterns, from where a map unfolds."""
        network = edits.initialise(network, seed)
        if patterns and patterns.n_inputs == network.n_inputs:
            shape, inputs = (len(network.hidden_units), network.n_inputs), patterns.inputs
            spread = inputs.std(axis=0) * (1 if self.spherical else 0.2)
            network = prototypes.with_points(
                network, np.random.default_rng(seed).normal(inputs.mean(axis=0), spread, shape)
            )
        return self.begin(network)


class SelfOrganisingMap(_Competition):
    """The nearest unit, and those within r on the map, move by h·exp(−d²/r²) towards the pattern (Kohonen, 1982)."""

    title = "Self-organising map"
    family = MAP
    spherical = False

    eta: float = _pull(0.2, "h")
    radius: float = _radius()
    half_life: float = parameter(25.0, "Half-life", "Epochs in which h and r fall by half.", 0.001, 10**9)
    grid: str = parameter("square", "Grid", "In a hexagonal one, each unit has six equal neighbours.", choices=_GRIDS)

    def adopt(self, network: Network) -> Network:
        """The network keeps its grid, so that it is drawn right under any rule."""
        network, wanted = self.family.adopt(network), HEXAGONAL if self.grid == "hexagonal" else ()
        is_same = network.snns.update_parameters == wanted
        return network if is_same else replace(network, snns=replace(network.snns, update_parameters=wanted))

    @classmethod
    def for_network(cls, network: Network) -> Self:
        return cls(grid=_GRIDS[is_hexagonal(network)])

    def numbers(self, n_patterns: int) -> dict[str, float]:
        factor = 0.5 ** (1 / (self.half_life * n_patterns))
        return super().numbers(n_patterns) | {"eta_factor": factor, "radius_factor": factor}


class Kohonen(_Competition):
    """Δw = h·exp(−d²/r²)·(x − w), with x and w scaled to length 1, so that only a direction counts (SNNS)."""

    title = "Kohonen, by direction"
    snns_name = "Kohonen"
    family = MAP

    eta: float = _pull(0.1, "h")
    radius: float = _radius()
    eta_factor: float = parameter(0.9995, "Rate factor", "On h, after each pattern.", 0, 1, slot=2)
    radius_factor: float = parameter(0.9995, "Radius factor", "On r, after each pattern.", 0, 1, slot=3)
    width: int = parameter(0, "Map width", "In units; 0 is that of the layer.", 0, 10**6, slot=4)


class Counterpropagation(_Competition):
    """The winner moves by α(x − w), and its links to the outputs by β(t − w) (Hecht-Nielsen, 1987)."""

    title = "Counterpropagation"
    snns_name = "Counterpropagation"
    idle_slots = (2,)
    family = COUNTERPROPAGATION

    eta: float = _pull(0.3, "α")
    beta: float = parameter(0.5, "Output rate", "The share of the way to the target.", 0, 1, symbol="β", slot=1)


class Dynamic_LVQ(Growing):
    """On a mistake the right class moves by η⁺(x − w), the winner by −η⁻(x − w). Confused classes grow (SNNS)."""

    title = "Dynamic LVQ"
    snns_name = "Dynamic_LVQ"
    family = VECTOR_QUANTISER

    eta_plus: float = parameter(0.03, "Attraction", "Of the right class's unit.", 0, 1, symbol="η⁺", slot=0)
    eta_minus: float = parameter(0.03, "Repulsion", "Of the wrong winner.", 0, 1, symbol="η⁻", slot=1)
    cycles: int = parameter(5, "Cycles", "Passes in an epoch; the last only counts.", 1, 10**6, slot=2)

    def unmet_need(self, network: Network) -> str:
        labels = network.biases[network.hidden_units]
        are_classes = np.all((labels == labels.round()) & (labels >= 0))
        return super().unmet_need(network) or (
            "needs no hidden units, or ones whose bias is a class number" if not are_classes else ""
        )

    def reshape(self, network: Network, patterns: Patterns, order: Array, rng: np.random.Generator) -> Steps:
        from nnsim.engine import tiles

        inputs, classes = patterns.inputs, np.asarray(patterns.remapped_targets)[:, 0].copy()
        if np.any((classes != classes.round()) | (classes < 0) | (classes >= MAX_CLASS_NUMBERS)):
            raise NnsimError("Dynamic LVQ needs class numbers as targets. Use 0, 1, 2 and so on.")
        points, labels, rivals = (
            prototypes.points_of(network),
            network.biases[network.hidden_units],
            np.zeros(len(inputs), np.int32),
        )

        def one_pass(tiled: Array, labels: Array, rates: tuple[float, float]) -> Generator[None, None, bool]:
            from nnsim.engine.kernels.prototypes import prototype_kernels

            padded, step = tiles.padded(labels, filler=-1), visits_per_slice(len(tiled))
            scores = np.zeros(2 * len(padded), np.float32)
            for start in range(0, len(order), step):
                part = order[start : start + step]
                prototype_kernels()[0](inputs.ravel(), classes, part, tiled, padded, len(labels), scores, rivals, rates)
                yield
            return bool(np.any(rivals[order] >= 0))

        seeds = [order[classes[order] == label][-1] for label in np.setdiff1d(classes[order], labels)]
        if not seeds and network.progress.updates and (yield from one_pass(tiles.tiled(points), labels, (0.0, 0.0))):
            mistaken = order[rivals[order] >= 0]
            for wrong in (mistaken[classes[mistaken] == label] for label in np.unique(classes[mistaken])):
                seeds.append(wrong[rivals[wrong] == np.bincount(rivals[wrong]).argmax()][-1])
        first, labels = network.n_units, np.append(labels, classes[seeds])
        tiled = tiles.tiled(np.vstack([points, prototypes.unit_length(inputs[seeds])]))
        for _ in range(self.cycles - 1):
            if not (yield from one_pass(tiled, labels, (self.eta_plus, self.eta_minus))):
                break
        network = prototypes.grown(network, network.input_units, inputs[seeds], "Act_Identity")
        new = np.arange(first, network.n_units)
        network = edits.add_links(network, Links.new(new, np.full(len(new), network.output_units[0]), weight=1))
        network = replace(network, units=network.units.assign(new, bias=classes[seeds]))
        return prototypes.laid_out(prototypes.with_points(network, tiles.untiled(tiled, len(labels), network.n_inputs)))

    def is_finished(self, before: Network, network: Network, accuracy: float) -> bool:
        return accuracy == 1
