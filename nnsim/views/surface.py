"""The error over a plane in the space of weights, with the paths that rules take across it."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from nnsim import rules
from nnsim.core.arrays import Array
from nnsim.engine.requirements import check_trainable
from nnsim.errors import NnsimError
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.training.inspection import inspect, numbers_of
from nnsim.training.settings import Settings
from nnsim.views.figure import Dots, Figure, Line, Mark, Picture, Span, Subject, View, span_of, unit_name, xy

_BANDS = 14
_RACE_EPOCHS = 100
_LINK_VISITS = 6e8  # for one figure; a large network gets a coarser map of fewer patterns


def with_numbers(network: Network, numbers: Array) -> Network:
    weights, biases = np.split(numbers.astype(np.float32), [network.n_links])
    return replace(
        network, links=replace(network.links, weight=weights), units=replace(network.units, bias=biases)
    ).afresh()


class Plane(NamedTuple):
    origin: Array
    directions: Array  # two, of length 1 and at right angles
    titles: tuple[str, str]
    free: Array | None  # the numbers that a race may change; None for all

    def place(self, networks: list[Network]) -> Array:
        return np.array([self.directions @ (numbers_of(each) - self.origin) for each in networks]).reshape(-1, 2)

    def network(self, like: Network, x: float, y: float) -> Network:
        return with_numbers(like, self.origin + (x, y) @ self.directions)


def race(
    start: Network, patterns: Patterns, rule: rules.Rule, plane: Plane, epochs: int = _RACE_EPOCHS
) -> tuple[Array, float]:
    """The place after each epoch, and the last error."""
    from nnsim.training.trainer import Trainer

    trainer = Trainer(start, patterns, rule, Settings(epochs=epochs, shuffle=False))
    if plane.free is not None:
        trainer.restrict(plane.free)
    places = [plane.place([start])]
    while not trainer.stop:
        trainer.advance(trainer.epoch_length - trainer.position)
        if trainer.position == 0:
            places.append(plane.place([trainer.network(with_memory=False)]))
    return np.vstack(places), float(trainer.take_history()[-1:, 0].sum())


def _rivals(own: rules.Rule) -> list[rules.Rule]:
    """Plain descent and momentum go at the rate of the user's rule, if that is descent too."""
    eta = own.eta if isinstance(own, rules.Std_Backpropagation) else 2.0
    others = (
        rules.BackpropBatch(eta=eta),
        rules.BackpropMomentum(eta=eta / 10, mu=0.9, flat_spot=0),
        rules.Quickprop(),
        rules.Rprop(),
    )
    return [own, *(each for each in others if type(each) is not type(own))]


def _number_name(network: Network, number: int) -> str:
    if number >= network.n_links:
        return f"bias of {unit_name(network, number - network.n_links)}"
    return f"{unit_name(network, network.links.source[number])} → {unit_name(network, network.links.target[number])}"


@dataclass(frozen=True)
class Surface(View):
    id = "error-surface"
    title = "Error surface"
    modes = ("Two weights", "Training path")
    picked: tuple[int, ...] = ()  # the last two selected: places among the weights, then the biases
    start: tuple[float, float] | None = None  # of a race
    spans: tuple[Span, Span] | None = None

    def adopting(self, subject: Subject) -> Self:
        network = subject.project.network
        chosen = (
            [*subject.links.tolist(), *(subject.computed(subject.units) + network.n_links).tolist()]
            if network.n_links
            else []
        )
        picked = tuple(dict.fromkeys([*chosen, *self.picked]))[:2]
        return (
            replace(self, picked=picked, start=None, spans=None)
            if 0 < len(chosen) <= 2 and set(picked) != set(self.picked)
            else self
        )

    def _path(self, subject: Subject) -> list[Network]:
        network, runs = subject.network, subject.project.runs
        return [
            each
            for each in (runs[-1].states if runs else ())
            if (each.n_links, each.n_units) == (network.n_links, network.n_units)
        ]

    def _plane(self, subject: Subject, patterns: Patterns) -> Plane:
        network, numbers, path = subject.network, numbers_of(subject.network).astype(np.float64), self._path(subject)
        if self.mode:
            if len(path) < 3:
                raise NnsimError("This view needs a training path. Train for a few epochs.")
            steps = np.array([numbers_of(each) for each in path[:: len(path) // 40 + 1]], np.float64) - numbers_of(
                path[-1]
            )
            # The two principal directions, through the small matrix of the steps' products.
            directions = np.linalg.qr((np.linalg.eigh(steps @ steps.T)[1][:, :-3:-1].T @ steps).T)[0].T
            directions *= np.where(directions @ steps[len(steps) // 4] > 0, -1, 1)[:, None]
            return Plane(numbers_of(path[-1]), directions, ("First direction of the path", "Second direction"), None)
        picked = [number for number in self.picked if number < len(numbers)]
        if len(picked) < 2:  # those that were steepest at the start
            inside = inspect((path or [network])[0], patterns, rules.BackpropBatch())
            picked += np.lexsort((-np.abs(inside.gradient), ~inside.learns))[:4].tolist()
        free = np.sort(list(dict.fromkeys(picked))[:2])
        directions = np.zeros((2, len(numbers)))
        directions[[0, 1], free], numbers[free] = 1, 0
        return Plane(numbers, directions, (_number_name(network, free[0]), _number_name(network, free[1])), free)

    def figure(self, subject: Subject) -> Figure:
        from scipy.ndimage import zoom

        from nnsim.engine.evaluator import Evaluator

        network, count = subject.network, len(subject.patterns)
        subject.need_plain_training()
        check_trainable(network, subject.patterns)
        patterns = subject.sample(max(20, int(_LINK_VISITS / 625 / (network.n_links + 200))))[1]
        side = int(np.clip(np.sqrt(_LINK_VISITS / (len(patterns) + 20) / (network.n_links + 200)), 9, 49))
        plane = self._plane(subject, patterns)
        here, path = plane.place([network]), plane.place(self._path(subject))
        if self.mode:
            across, up = (span_of(values, margin=0.35) for values in np.vstack([here, path]).T)
        else:
            reach = float(max(4, 2 * np.ceil(np.abs(np.vstack([here, path])).max() * 0.6)))
            across, up = self.spans or ((-reach, reach), (-reach, reach))
        xs, ys = np.meshgrid(np.linspace(*across, side), np.linspace(*up, side))
        places = np.vstack([np.c_[xs.ravel(), ys.ravel()], here, here + 1e-2 * np.eye(2), here - 1e-2 * np.eye(2)])
        found = (
            Evaluator.for_thread().errors(network, patterns, plane.origin, plane.directions, places)
            * count
            / len(patterns)
        )
        errors, near = np.nan_to_num(found[:-5], nan=1e38, posinf=1e38).reshape(side, side), found[-4:]
        heights = zoom(
            np.log(errors - errors.min() + 0.02 * np.ptp(errors) + 1e-30), 240 / side, order=2, mode="nearest"
        )
        bands = np.floor((heights - heights.min()) / (np.ptp(heights) or 1) * (_BANDS - 1e-9)) / (_BANDS - 1)
        marks: list[Mark] = [Picture(bands[::-1], across, up, "height", True), Line(*xy(path), "ink", 1.5)]
        caption = f"SSE from {errors.min():.3g} (dark) to {errors.max():.3g}" + (
            ", estimated from a sample" if len(patterns) < count else ""
        )
        caption += ". Click to race the rules from there." + (
            " Select links or units for the axes." if not self.mode else ""
        )
        if self.start:
            start, own = plane.network(network, *self.start), subject.project.rule
            for number, rule in enumerate(_rivals(own)):
                trail, error = race(start, patterns, rule, plane)
                label = f"{rule.title}: {error * count / len(patterns):.3g}"
                marks += [
                    Line(*xy(trail), number + 1, 1.5, label=label),
                    Dots(*xy(trail[:30]), number + 1, 4),
                    Dots(*xy(trail[-1:]), number + 1, 9),
                ]
        downhill, size = near[2:] - near[:2], np.array([np.ptp(across), np.ptp(up)])
        if np.isfinite(downhill).all() and downhill.any():
            marks.append(
                Line(
                    *xy(np.vstack([here, here + downhill / np.linalg.norm(downhill / size) * 0.13])),
                    "ink",
                    2,
                    has_arrow=True,
                )
            )
        marks.append(Dots(*xy(here), "gold", 12))
        return Figure(
            marks, across, up, plane.titles, caption, {plane.titles[0]: xs, plane.titles[1]: ys, "SSE": errors}
        )
