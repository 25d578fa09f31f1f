"""The members with two wide layers behind ramps. They take most of a fit's time."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nnsim.autofit.members import RAMPS, Attempt, Member, plain_network, sums_of
from nnsim.autofit.ramps import Ramps, ramps_for
from nnsim.core.arrays import Array
from nnsim.network import edits, layers
from nnsim.network.build import build
from nnsim.network.network import LINEAR, Links, Network
from nnsim.rules import AdamW
from nnsim.training.settings import Settings

_USUAL_ROWS, _USUAL_RAMPS = 3200, 300
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 100


class Effort(NamedTuple):
    """How much work goes into the wide members. It is counted in patterns, so a fit is the same on any computer."""

    share: float = 1.0  # of the usual
    is_stopped: Callable[[], bool] = lambda: False

    def times(self, factor: float) -> Effort:
        return self._replace(share=self.share * factor)


USUAL_EFFORT = Effort()


class Style(NamedTuple):
    """One way of training. The styles differ so that they make different mistakes."""

    width: int
    patterns: int  # that it is shown, for a table of the usual size
    eta: float
    decay: float
    noise: float
    keeps_best: bool  # by the held-out rows. Otherwise it goes on to learn even single rows
    focus: float  # above 0, inputs that tell little on their own are turned down


STYLES: tuple[Style, ...] = (
    Style(64, 150_000, 0.01, 0.2, 0.2, keeps_best=True, focus=0),
    Style(128, 90_000, 0.02, 0.3, 0.2, keeps_best=False, focus=0),
    Style(64, 100_000, 0.01, 0.2, 0.0, keeps_best=True, focus=0.3),
)


class Stopped(Exception):
    """The user will wait no longer for this member."""


@lru_cache(maxsize=8)
def _behind_inputs(n_inputs: int, sizes: tuple[int, ...]) -> Network:
    """A network with these `sizes` whose first layer is of ramps, after so many inputs that nothing links yet."""
    network = build("-".join(map(str, (1, *sizes))), 0, activation="Act_ReLU")
    network = layers.resize_layer(edits.disconnect(network, "Input", "Hidden 1"), "Input", n_inputs)
    network = edits.set_units(network, "Hidden 1", activation=LINEAR, output="Out_Clip_01")
    for old, new in (("Hidden 1", RAMPS), ("Hidden 2", "Hidden 1"), ("Hidden 3", "Hidden 2")):
        network = layers.rename_layer(network, old, new)
    return network


def _on_inputs(trained: Network, ramps: Ramps, scale: Array, n_inputs: int) -> Network:
    """A network that was `trained` on scaled `ramps`, with those as its first layer."""
    sizes = tuple(len(trained.members(layer.id)) for layer in trained.layers)
    network, is_first = _behind_inputs(n_inputs, sizes), trained.links.source < trained.n_inputs
    weights, sources = trained.weights.astype(np.float64), trained.links.source[is_first]
    weights[is_first] *= scale[sources]
    shifts = np.bincount(trained.links.target[is_first], weights[is_first] * ramps.mean[sources], trained.n_units)
    biases = np.concatenate([np.zeros(n_inputs), ramps.bias, (trained.biases - shifts)[trained.n_inputs :]])
    links = Links.new(ramps.source, network.members(RAMPS), weight=ramps.slope).join(
        network.links.assign(weight=weights)
    )
    return replace(network, units=network.units.assign(bias=biases), links=links)


def wide(attempt: Attempt, style: Style, effort: Effort, ramps: Ramps | None = None, variant: int = 0) -> Member:
    """A member of this `style`. Without `ramps` it finds its own. Each `variant` starts from other weights."""
    from nnsim.training.trainer import Trainer

    def check(_: object = None) -> None:
        attempt.check()
        if effort.is_stopped():
            raise Stopped

    check()
    if (ramps := ramps or ramps_for(attempt.training)) is None:
        return attempt.deep(0.1)
    scale = ramps.height * (1.3 * np.maximum(ramps.relevance**style.focus, 0.2) if style.focus else 1)
    training, held_out, count = (
        ramps.coded(attempt.training, scale),
        ramps.coded(attempt.held_out, scale),
        len(attempt.training),
    )
    seed, patterns = attempt.seed + 1000 * variant, style.patterns * max(count / _USUAL_ROWS, 1) ** 0.6
    epochs = min(patterns * min(_USUAL_RAMPS / len(scale), 1) ** 0.7 / count, _MOST_EPOCHS) * effort.share
    epochs = max(round(epochs), _FEWEST_EPOCHS)

    network = plain_network(training, (style.width, style.width), 0)
    n_incoming = np.bincount(network.links.target)[network.links.target]
    weights = np.random.default_rng(seed).normal(size=network.n_links) / np.sqrt(n_incoming)
    network = attempt.started(
        replace(network, links=network.links.assign(weight=weights), units=network.units.assign(bias=0))
    )
    batch = int(np.clip(count // 720 * 12, 24, 120))  # the matrix product takes six rows at a time
    rule = AdamW(eta=style.eta, batch=batch, decay=style.decay, beta2=0.99, schedule="cosine", span=epochs)
    is_watched = style.keeps_best and not attempt.epochs
    settings = Settings(epochs=epochs, noise=style.noise, seed=seed, threads=1, patience=epochs if is_watched else 0)
    trained = (
        Trainer(network, training, rule, settings, held_out if is_watched else None).finish(check).network.afresh()
    )
    return Member(_on_inputs(trained, ramps, scale, attempt.training.n_inputs), sums_of(trained, held_out), (epochs,))
