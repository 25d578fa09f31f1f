"""Monte-Carlo search and simulated annealing. An epoch tries new weights, and reports on those that it keeps."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from nnsim.engine import passes
from nnsim.engine.driver import Driver
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import item
from nnsim.engine.kernels import random_numbers
from nnsim.engine.kernels.products import copy
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Indices, Reals, Source, Workspace, attach_source, attach_workspace, learning_numbers
from nnsim.families.feedforward.random_search import MARGINS, SQUARES
from nnsim.network.network import Network


class RandomDriver(Driver):
    low: float
    high: float
    anneals: int
    temperature: float
    cooling: float
    score: int

    warmth: float  # the share of the temperature that is left
    turn: int  # of the weight that is drawn next
    places: Indices  # of all that learn, unit by unit
    answers: Indices  # slots, in the order of the targets
    is_measured: int  # the weights that the run began with
    kept: Reals
    kept_score: float
    kept_correct: int

    remembered = ("warmth", "turn", "temperature")
    tries_weights = True

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        order = np.argsort(np.concatenate([network.links.target, np.arange(network.n_units)]), kind="stable")
        self.places = np.concatenate([plan.place_of, plan.slot_of])[order[learning_numbers(work, plan)[order]]]
        self.answers, self.kept, self.warmth = plan.output_slots[plan.target_columns], work.weights.copy(), 1

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        if values.get("temperature", 0) != self.temperature:  # the new value is meant from now on
            self.warmth = 1
        super().adjust(values, work)


DRIVER, _attach = RandomDriver, attacher(RandomDriver)


def drive(address: int) -> None:
    driver = _attach(address)
    work, source = attach_workspace(driver.work), attach_source(driver.source)
    stream = random_numbers.stream(work.seed, work.epoch, random_numbers.JOG)
    if driver.learning and driver.position == 0 and driver.is_measured:
        _draw(driver, work, stream)
    before = source.sse
    passes.run_block(driver, work)
    passes.compare(driver, work, driver.position, driver.count)
    if driver.score != SQUARES:
        source.sse = before
        for p in range(driver.count):
            source.sse += _penalty(driver, work, source, p)
    if driver.learning and passes.ends_pass(driver):
        _keep_or_take_back(driver, work, source, random_numbers.uniform(stream, len(driver.places)))


@inline
def _draw(driver: RandomDriver, work: Workspace, stream: np.uint64) -> None:
    first, end = 0, len(driver.places)
    if driver.anneals and end:
        first = driver.turn % end
        end = driver.turn = first + 1
    for k in range(first, end):
        work.weights[item(driver.places, k)] = driver.low + (driver.high - driver.low) * random_numbers.uniform(
            stream, k
        )


@inline
def _penalty(driver: RandomDriver, work: Workspace, source: Source, p: int) -> float:
    """1 for a wrong answer to the block's pattern `p`. A single output chooses between two classes."""
    count, start = work.n_outputs, item(source.order, driver.position + p) * work.n_outputs
    winner, wanted, highest, total = 0, 0, -math.inf, 0.0
    for k in range(count):
        output = float(item(work.outputs, p * work.n_slots + item(driver.answers, k)))
        total += output
        if output > highest:
            winner, highest = k, output
        if item(source.targets, start + k) > item(source.targets, start + wanted):
            wanted = k
    if count == 1:
        target = float(item(source.targets, start))
        is_right, doubt = (highest > 0.5) == (target > 0.5), abs(target - highest)
    else:
        is_right, doubt = winner == wanted, max(1 - highest + (total - highest) / (count - 1), 0.0)
    if not is_right:
        return 1.0
    return min(doubt, 1.0) / 2 if driver.score == MARGINS else 0.0


@inline
def _keep_or_take_back(driver: RandomDriver, work: Workspace, source: Source, chance: float) -> None:
    rise, heat = source.sse - driver.kept_score, driver.temperature * driver.warmth * max(len(source.order) - 1, 1)
    if not driver.is_measured or rise <= 0 or (heat > 0 and chance < math.exp(-rise / heat)):
        copy(work.weights, driver.kept)
        driver.kept_score, driver.kept_correct = source.sse, source.correct
    else:
        copy(driver.kept, work.weights)
        source.sse, source.correct = driver.kept_score, driver.kept_correct
    if driver.is_measured:
        driver.warmth *= driver.cooling
        work.updates += 1
    work.again, driver.is_measured = not driver.is_measured, 1
