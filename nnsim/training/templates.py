"""A new network of each family, with a rule that trains it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnsim import rules
from nnsim.errors import NnsimError, counted
from nnsim.model import edits, layers, wiring
from nnsim.model.build import build, split_sizes
from nnsim.model.context import add_context
from nnsim.model.network import Network, Role
from nnsim.model.parameters import Declared, parameter
from nnsim.training.fitting import adopted
from nnsim.training.project import Project
from nnsim.training.settings import Settings


def _hopfield(sizes: str) -> Network:
    network = layers.add_layer(Network(), sizes, Role.DUAL, "Memory", activation="Act_Perceptron")
    return edits.connect(network, "Memory", "Memory")


def _auto_associator(sizes: str) -> Network:
    network = layers.add_layer(
        layers.add_layer(Network(), sizes, Role.INPUT), sizes, name="Memory", activation="Act_RM", bias=0
    )
    network = edits.connect(network, "Input", "Memory", wiring.OneToOne())
    return edits.connect(edits.set_links(network, np.arange(network.n_links), weight=1), "Memory", "Memory")


def _with_context(layer: str) -> Callable[[str], Network]:
    return lambda sizes: add_context(build(sizes), layer)


def _recurrent(sizes: str) -> Network:
    return edits.connect(edits.connect(build(sizes), "Hidden", "Hidden"), "Hidden", "Hidden", wiring.OneToOne())


def _map(sizes: str) -> Network:
    network = edits.set_units(build(sizes), "Output", role=Role.HIDDEN, activation="Act_Euclid")
    return layers.rename_layer(network, "Output", "Map")


def _unlinked(sizes: str) -> Network:
    network = build(sizes, activation="Act_Identity")
    return edits.remove_links(network, np.arange(network.n_links))


def _radial(sizes: str) -> Network:
    return build(sizes, activation="Act_RBF_Gaussian", output_activation="Act_IdentityPlusBias")


class Sizes(Declared):
    """Layers can be resized on the canvas later."""

    sizes: str = parameter("", "Layer sizes", "From the inputs on. Each is a count, or a grid such as 5x7.")


class Template(NamedTuple):
    title: str
    sizes: str  # the usual ones
    make: Callable[[str], Network]
    rule: rules.Rule
    epochs: int

    def project(self, sizes: str = "", seed: int = 0) -> Project:
        sizes, count = sizes or self.sizes, len(split_sizes(self.sizes))
        if len(split_sizes(sizes)) != count:
            raise NnsimError(f"This kind of network takes {counted(count, 'size')}. Write them as in {self.sizes}.")
        settings = Settings(self.epochs, seed=seed)
        network = self.rule.initialise(adopted(self.make(sizes), self.rule), None, seed)
        return Project(replace(network, name=self.title), rule=self.rule, settings=settings)


TEMPLATES = {
    "feed-forward": Template("Feed-forward network", "2-4-1", build, rules.BackpropMomentum(eta=0.3, mu=0.9), 1000),
    "hopfield": Template("Hopfield network", "10x10", _hopfield, rules.HebbStorage(), 1),
    "auto": Template("Auto-associator", "5x7", _auto_associator, rules.RM_delta(0.02, 20), 30),
    "elman": Template("Elman network", "1-6-1", _with_context("Hidden"), rules.JE_BP_Momentum(eta=0.3, mu=0.5), 500),
    "jordan": Template("Jordan network", "1-6-1", _with_context("Output"), rules.JE_BP_Momentum(eta=0.3, mu=0.5), 500),
    "recurrent": Template("Fully recurrent network", "2-6-1", _recurrent, rules.BPTT(eta=0.5), 500),
    "map": Template("Self-organising map", "2-10x10", _map, rules.SelfOrganisingMap(), 100),
    "counterpropagation": Template(
        "Counterpropagation network",
        "3-12-2",
        lambda sizes: build(sizes, activation="Act_Identity"),
        rules.Counterpropagation(0.1, 0.1),
        50,
    ),
    "lvq": Template("Dynamic LVQ network", "5x7-1", _unlinked, rules.Dynamic_LVQ(), 20),
    "rbf": Template("Radial-basis network", "2-12-1", _radial, rules.RBF_Weights(), 200),
    "dda": Template("Growing radial-basis network", "2-2", _unlinked, rules.RBF_DDA(), 10),
    "cascade": Template("Cascade-Correlation network", "2-1", build, rules.CascadeCorrelation(), 50),
}


def template(family: str, sizes: str = "", seed: int = 0) -> Project:
    """A project with a new network of one of the `TEMPLATES`, its rule and its settings."""
    if family not in TEMPLATES:
        raise NnsimError(f"There is no family '{family}'. Use one of: {', '.join(TEMPLATES)}.")
    return TEMPLATES[family].project(sizes, seed)
