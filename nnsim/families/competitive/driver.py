"""The hidden unit nearest to the pattern wins: Kohonen maps, counterpropagation and vector quantisers."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView, with_plain_hidden_units
from nnsim.engine.driver import Driver
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import first_lanes, item, load, mask_of, splat, store, where
from nnsim.engine.kernels.products import place_of_largest, tile_distance, tile_sum
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Reals, Source, Workspace, attach_source, attach_workspace
from nnsim.families.competitive.grid import HEXAGONAL, places_on_map
from nnsim.network import family
from nnsim.network.network import Network

_WINNER_ALONE = 0.5  # a radius


class CompetitiveDriver(Driver):
    eta: float
    radius: float
    eta_factor: float
    radius_factor: float
    beta: float
    spherical: int
    grid: int  # 1 if hexagonal
    eta_left: float  # the share that the factors have left
    radius_left: float

    names_class: int
    across: Reals  # each hidden unit's place on the map
    down: Reals
    point: Reals  # the pattern as it is compared

    remembered = ("eta_left", "radius_left", "eta", "radius")

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        return with_plain_hidden_units(network)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.eta_factor = self.radius_factor = self.eta_left = self.radius_left = self.spherical = 1
        self.names_class = family.traits_of(network).answers_class_number
        self.point, vars(self)["network"] = np.zeros(work.n_inputs, np.float32), network

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        before = self.eta, self.radius
        super().adjust(values, work)
        network: Network = vars(self)["network"]
        details = replace(network.snns, update_parameters=HEXAGONAL if values.get("grid") else ())
        on_map = places_on_map(replace(network, snns=details), values.get("width", 0))
        places = np.pad(on_map, ((0, 0), (0, LANES))).astype(np.float32)
        self.down, self.across = places[0].copy(), places[1].copy()
        self.radius = values.get("radius", _WINNER_ALONE) or float(places.max() + 1) / 2
        if (self.eta, self.radius) != before:  # the new values are meant from now on
            self.eta_left = self.radius_left = 1


DRIVER, _attach = CompetitiveDriver, attacher(CompetitiveDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work, source = attach_workspace(driver.work), attach_source(driver.source)
    stage = work.stages[1]
    for position in range(driver.position, driver.position + driver.count):
        passes.run_stages(driver, work, position, 0, 1)
        if not len(work.bundles):  # a vector quantiser that has not been trained
            work.outputs[stage.slot] = 0
            _count_class(source, position, np.float32(0))
            continue
        winner = _winner(driver, work, stage)
        if len(work.stages) > 2:
            for at in range(0, stage.size, LANES):
                store(
                    work.outputs, stage.slot + at, where(first_lanes(winner + 1 - at) & ~first_lanes(winner - at), 1, 0)
                )
        if driver.names_class:
            label = work.outputs[work.stages[2].slot] = item(work.weights, stage.slot + winner)
            _count_class(source, position, label)
        elif len(work.stages) > 2:
            passes.run_stages(driver, work, position, 2, len(work.stages))
            passes.compare(driver, work, position, 1)
        else:
            source.sse += simd.total(where(mask_of(1 << winner % LANES), _distances(driver, work, winner), 0))
        if driver.learning:
            _move_neighbours(driver, work, stage, winner)
            _teach_outputs(driver, work, winner)
            work.weights[stage.slot + winner] += 1  # the biases count wins, as in SNNS
            work.updates += 1


@inline
def _count_class(source: Source, position: int, label: Any) -> None:
    if len(source.targets):
        is_right = label == item(source.targets, item(source.order, position))
        source.sse, source.correct = source.sse + (not is_right), source.correct + is_right


@inline
def _distances(driver: CompetitiveDriver, work: Workspace, unit: int) -> simd.Vector:
    first = work.bundles[0].first_row + unit // LANES * work.n_inputs
    return tile_distance(work.weights, first * LANES, driver.point, 0, work.n_inputs)


@inline
def _winner(driver: CompetitiveDriver, work: Workspace, stage: Any) -> int:
    width, square = work.n_inputs, 0.0
    if driver.spherical:
        for k in range(width):
            square += item(work.outputs, k) ** 2
    scale = 1 / math.sqrt(square) if square > 0 else 1.0
    for k in range(width):
        driver.point[k] = item(work.outputs, k) * scale
    for at in range(0, stage.size, LANES):
        if driver.spherical:
            score = tile_sum(work.weights, work.bundles[0].first_row * LANES + at * width, driver.point, 0, width)
        else:
            score = -_distances(driver, work, at)
        store(work.slopes, stage.slot + at, score)
    return place_of_largest(work.slopes, stage.slot, stage.size)


@inline
def _move_neighbours(driver: CompetitiveDriver, work: Workspace, stage: Any, winner: int) -> None:
    weights, eta = work.weights, driver.eta * driver.eta_left
    radius = max(driver.radius * driver.radius_left, _WINNER_ALONE)
    driver.eta_left, driver.radius_left = driver.eta_left * driver.eta_factor, driver.radius_left * driver.radius_factor
    for at in range(0, stage.size, LANES):
        dx, dy = (
            load(driver.across, at) - item(driver.across, winner),
            load(driver.down, at) - item(driver.down, winner),
        )
        near = (dx * dx + dy * dy < radius * radius) if driver.grid else (abs(dx) < radius) & (abs(dy) < radius)
        if not simd.bits_of(near):
            continue
        rate, square = simd.exp((dx * dx + dy * dy) * (-1 / radius**2)) * eta, splat(0)
        first = work.bundles[0].first_row + at // LANES * work.n_inputs
        for row in range(first, first + work.n_inputs):
            weight, moves = load(weights, row * LANES), near & mask_of(item(work.trainable, row))
            weight = where(moves, weight + rate * (item(driver.point, row - first) - weight), weight)
            store(weights, row * LANES, weight)
            square += weight * weight
        scale = where(near & (square > 0), 1 / simd.sqrt(square), 1)
        if driver.spherical:
            for row in range(first, first + work.n_inputs):
                factor = where(mask_of(item(work.trainable, row)), scale, 1)
                store(weights, row * LANES, load(weights, row * LANES) * factor)


@inline
def _teach_outputs(driver: CompetitiveDriver, work: Workspace, winner: int) -> None:
    for number in range(1, len(work.bundles)):
        bundle = work.bundles[number]
        for tile in range(bundle.tiles):
            row, step = bundle.first_row + tile * bundle.rows + winner, load(work.errors, bundle.slot + tile * LANES)
            step = where(mask_of(item(work.trainable, row)), step * driver.beta, 0)
            store(work.weights, row * LANES, load(work.weights, row * LANES) + step)
