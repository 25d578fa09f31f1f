"""The hidden unit nearest to the pattern wins: Kohonen maps, counterpropagation and vector quantisers."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import first_lanes, item, load, mask_of, splat, store, where
from nnsim.engine.kernels.products import place_of_largest, tile_distance, tile_sum
from nnsim.engine.lessons import passes
from nnsim.engine.lessons.base import Lesson
from nnsim.engine.plan import Plan
from nnsim.engine.stand_in import StandIn, with_plain_hidden_units
from nnsim.engine.workspace import Reals, Source, Workspace, attach_source, attach_workspace
from nnsim.model import families
from nnsim.model.arrays import Array
from nnsim.model.network import Network

_WINNER_ALONE = 0.5  # a radius


class CompetitiveLesson(Lesson):
    eta: float
    radius: float
    eta_factor: float
    radius_factor: float
    beta: float
    spherical: int
    eta_left: float  # the share that the factors have left
    radius_left: float

    names_class: int
    across: Reals  # each hidden unit's place on the map
    down: Reals
    point: Reals  # the pattern as it is compared

    remembered = ("eta_left", "radius_left", "eta", "radius")

    @staticmethod
    def stand_in(network: Network) -> StandIn:
        return with_plain_hidden_units(network)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.eta_factor = self.radius_factor = self.eta_left = self.radius_left = self.spherical = 1
        self.names_class = families.family_of(network) is families.VECTOR_QUANTISER
        self.point, vars(self)["network"] = np.zeros(work.n_inputs, np.float32), network

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        before = self.eta, self.radius
        super().adjust(values, work)
        network: Network = vars(self)["network"]
        hidden = network.hidden_units
        layers = network.units.layer[hidden]
        cells: Array
        cells, width = np.arange(len(hidden)), values.get("width", 0)
        if not width and len(hidden) and np.all(layers == layers[0]):
            cells, width = network.units.cell[hidden], network.layer(int(layers[0])).width
        places = np.pad(np.divmod(cells, width or 1), ((0, 0), (0, LANES))).astype(np.float32)
        self.down, self.across = places[0].copy(), places[1].copy()
        self.radius = values.get("radius", _WINNER_ALONE) or float(places.max() + 1) / 2
        if (self.eta, self.radius) != before:  # the new values are meant from now on
            self.eta_left = self.radius_left = 1


LESSON, _attach = CompetitiveLesson, attacher(CompetitiveLesson)


def teach(address: int) -> None:
    lesson = _attach(address)
    work, source = attach_workspace(lesson.work), attach_source(lesson.source)
    stage = work.stages[1]
    for position in range(lesson.position, lesson.position + lesson.count):
        passes.run_stages(lesson, work, position, 0, 1)
        if not len(work.bundles):  # a vector quantiser that has not been trained
            work.outputs[stage.slot] = 0
            _count_class(source, position, np.float32(0))
            continue
        winner = _winner(lesson, work, stage)
        for at in range(0, stage.size * (len(work.stages) > 2), LANES):
            store(work.outputs, stage.slot + at, where(first_lanes(winner + 1 - at) & ~first_lanes(winner - at), 1, 0))
        if lesson.names_class:
            label = work.outputs[work.stages[2].slot] = item(work.weights, stage.slot + winner)
            _count_class(source, position, label)
        elif len(work.stages) > 2:
            passes.run_stages(lesson, work, position, 2, len(work.stages))
            passes.compare(lesson, work, position, 1)
        else:
            source.sse += simd.total(where(mask_of(1 << winner % LANES), _distances(lesson, work, winner), 0))
        if lesson.learning:
            _move_neighbours(lesson, work, stage, winner)
            _teach_outputs(lesson, work, winner)
            work.weights[stage.slot + winner] += 1  # the biases count wins, as in SNNS
            work.updates += 1


@inline
def _count_class(source: Source, position: int, label: Any) -> None:
    if len(source.targets):
        is_right = label == item(source.targets, item(source.order, position))
        source.sse, source.correct = source.sse + (not is_right), source.correct + is_right


@inline
def _distances(lesson: CompetitiveLesson, work: Workspace, unit: int) -> simd.Vector:
    first = work.bundles[0].first_row + unit // LANES * work.n_inputs
    return tile_distance(work.weights, first * LANES, lesson.point, 0, work.n_inputs)


@inline
def _winner(lesson: CompetitiveLesson, work: Workspace, stage: Any) -> int:
    width, square = work.n_inputs, 0.0
    for k in range(width * lesson.spherical):
        square += item(work.outputs, k) ** 2
    scale = 1 / math.sqrt(square) if square > 0 else 1.0
    for k in range(width):
        lesson.point[k] = item(work.outputs, k) * scale
    for at in range(0, stage.size, LANES):
        if lesson.spherical:
            score = tile_sum(work.weights, work.bundles[0].first_row * LANES + at * width, lesson.point, 0, width)
        else:
            score = -_distances(lesson, work, at)
        store(work.slopes, stage.slot + at, score)
    return place_of_largest(work.slopes, stage.slot, stage.size)


@inline
def _move_neighbours(lesson: CompetitiveLesson, work: Workspace, stage: Any, winner: int) -> None:
    weights, eta = work.weights, lesson.eta * lesson.eta_left
    radius = max(lesson.radius * lesson.radius_left, _WINNER_ALONE)
    lesson.eta_left, lesson.radius_left = lesson.eta_left * lesson.eta_factor, lesson.radius_left * lesson.radius_factor
    for at in range(0, stage.size, LANES):
        dx, dy = (
            load(lesson.across, at) - item(lesson.across, winner),
            load(lesson.down, at) - item(lesson.down, winner),
        )
        near = (abs(dx) < radius) & (abs(dy) < radius)
        if not simd.bits_of(near):
            continue
        rate, square = simd.exp((dx * dx + dy * dy) * (-1 / radius**2)) * eta, splat(0)
        first = work.bundles[0].first_row + at // LANES * work.n_inputs
        for row in range(first, first + work.n_inputs):
            weight, moves = load(weights, row * LANES), near & mask_of(item(work.trainable, row))
            weight = where(moves, weight + rate * (item(lesson.point, row - first) - weight), weight)
            store(weights, row * LANES, weight)
            square += weight * weight
        scale = where(near & (square > 0), 1 / simd.sqrt(square), 1)
        for row in range(first, first + work.n_inputs * lesson.spherical):
            factor = where(mask_of(item(work.trainable, row)), scale, 1)
            store(weights, row * LANES, load(weights, row * LANES) * factor)


@inline
def _teach_outputs(lesson: CompetitiveLesson, work: Workspace, winner: int) -> None:
    for number in range(1, len(work.bundles)):
        bundle = work.bundles[number]
        for tile in range(bundle.tiles):
            row, step = bundle.first_row + tile * bundle.rows + winner, load(work.errors, bundle.slot + tile * LANES)
            step = where(mask_of(item(work.trainable, row)), step * lesson.beta, 0)
            store(work.weights, row * LANES, load(work.weights, row * LANES) + step)
