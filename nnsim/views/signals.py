"""How large activations and gradients are in each layer, over the last run."""

import math
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.requirements import check_runnable, check_trainable
from nnsim.engine.signal import Signal
from nnsim.errors import NnsimError
from nnsim.network.activations import parse_activation
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.rules import GradientRule
from nnsim.training.inspection import inspect
from nnsim.views.figure import Dots, Figure, Line, Mark, Subject, View, log_ticks, span_of

_MOST_STATES, _PATTERNS, _MOST_LAYERS = 40, 100, 12
_FLOOR = 1e-20
# The figures of each state are worked out once, by the ids of its weights and patterns, and kept while those live.
_alive: WeakValueDictionary[int, Array] = WeakValueDictionary()
_known: dict[tuple[int, int, str], Array] = {}


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(values.astype(np.float64) ** 2))) if values.size else math.nan


def measured(subject: Subject, network: Network, patterns: Patterns, layers: list[int]) -> Array:
    """For each of these `layers`: the size of its weights' gradient, that of its outputs, and its idle units in %."""
    from nnsim.engine.evaluator import Evaluator

    gradient = inspect(network, patterns, subject.project.rule).gradient[: network.n_links] / len(patterns)
    outputs = Evaluator.for_thread()(network, Patterns(patterns.inputs), np.arange(network.n_units)).outputs
    found = []
    for key in layers:
        rows, layer = network.members(key), network.layer(key)
        own, function = outputs[:, rows], parse_activation(network.units.activation[rows[0]])[0]
        low, high = function.range or (0, math.inf)
        margin = 0.01 * (high - low) if function.range else 0
        is_idle = (
            (own <= low + margin) | (own >= high - margin) if function.range or function.is_often_zero else 0 * own > 0
        )
        # A map is dead only if all of its units are.
        is_idle = is_idle.all(axis=0).reshape(layer.maps if layer.maps > 1 else len(rows), -1).all(axis=1)
        found.append(
            (
                _root_mean_square(gradient[network.units.layer[network.links.target] == key]),
                _root_mean_square(own),
                100 * is_idle.mean(),
            )
        )
    return np.array(found)


@dataclass(frozen=True)
class Signals(View):
    id = "signals"
    title = "Signals by layer"
    modes = ("Gradients", "Activations", "Dead or saturated units")

    def figure(self, subject: Subject) -> Figure:
        network, project, rule = subject.network, subject.project, subject.project.rule
        is_plain = isinstance(rule, GradientRule) and rule.signal is Signal.GRADIENT and not rule.driver_for(network)
        if not (check_runnable(network).is_feed_forward and is_plain) or rule.unmet_need(network):
            raise NnsimError("This view needs a feed-forward network and a rule such as backpropagation or Adam.")
        whole, patterns = subject.patterns, subject.sample(_PATTERNS)[1]
        check_trainable(network, patterns)
        fed = set(np.unique(network.units.layer[network.links.target]).tolist())
        layers = [layer for layer in sorted(network.layers, key=lambda a: (a.x, a.y)) if layer.id in fed][:_MOST_LAYERS]
        past = project.runs[-1].moments if project.origin and project.runs else ()
        past = tuple(
            each for each in past if each.same_structure(network) and each.progress.epochs < network.progress.epochs
        )
        # Every second is left out as the run goes on, so that those which stay are known already.
        states = [*past[:: 2 ** max(math.ceil(math.log2(max(len(past), 1) / _MOST_STATES)), 0)], network]

        for key in [key for key in _known if key[0] not in _alive or key[1] not in _alive]:
            del _known[key]
        found = []
        for state in states:
            key = id(state.weights), id(whole.inputs), repr((rule, [layer.id for layer in layers]))
            if key not in _known or state is network:
                _alive[key[0]], _alive[key[1]] = state.weights, whole.inputs
                _known[key] = measured(subject, state, patterns, [layer.id for layer in layers])
            found.append(_known[key][:, self.mode])
        return self._plotted(
            np.array([each.progress.epochs for each in states]), np.array(found), [a.name for a in layers]
        )

    def _plotted(self, epochs: Array, values: Array, names: list[str]) -> Figure:
        heights = values if self.mode == 2 else np.log10(np.maximum(values, _FLOOR))
        marks: list[Mark] = []
        for number, (name, own) in enumerate(zip(names, heights.T, strict=True)):
            marks += [Line(epochs, own, number, 2, number >= 6, name), Dots(epochs[-1:], own[-1:], number, 7)]
        up = (-3, 103) if self.mode == 2 else span_of(heights)
        title, caption = (
            (
                "Gradient",
                "The root mean square over each layer's weights. Where it is far below the rest, it has vanished.",
            ),
            ("Output", "The root mean square of each layer's outputs."),
            ("Units in %", "Those that stay at an end of their range for every pattern, such as a ReLU at 0."),
        )[self.mode]
        numbers = {"epoch": epochs, **dict(zip(names, values.T, strict=True))}
        across = (-0.02 * max(epochs[-1], 1), 1.02 * max(epochs[-1], 1))
        return Figure(
            marks,
            across,
            up,
            ("Epoch", title),
            caption,
            numbers,
            ticks=(None, None if self.mode == 2 else log_ticks(up)),
        )
