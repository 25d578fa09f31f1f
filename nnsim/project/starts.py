"""The settings that the window starts from, so that Space alone shows a network learning."""

from dataclasses import replace

import numpy as np

from nnsim import rules
from nnsim.network import edits
from nnsim.network.build import build
from nnsim.network.network import LOGISTIC, Network, Role
from nnsim.patterns.generators import TruthTable
from nnsim.project.project import Project
from nnsim.project.proposals import COURSE_EPOCHS, COURSE_RULE
from nnsim.training.settings import Settings


def blank_project() -> Project:
    return Project(rule=COURSE_RULE, settings=Settings(epochs=COURSE_EPOCHS), proposal=(COURSE_RULE, COURSE_EPOCHS))


def first_project() -> Project:
    """XOR, from weights that lead to a solution."""
    network = edits.set_units(build("2-2-1", seed=0), [0, 1, 4], name=["a", "b", "xor"])
    return replace(blank_project(), network=replace(network, name="XOR")).with_set(TruthTable("XOR").make())


def project_for(network: Network) -> Project:
    """For a network from an SNNS file: its own rule, and patterns in file order as in JavaNNS."""
    rule, units = rules.default_for(network), network.units
    is_logistic = set(units.activation[units.role != Role.INPUT].tolist()) == {LOGISTIC}
    # The course's rate. It suits logistic units with few links, and would saturate wide ones.
    if (
        type(rule) is rules.Std_Backpropagation
        and is_logistic
        and np.bincount(network.links.target).max(initial=0) <= 64
    ):
        rule = replace(rule, eta=2.0)
    return Project(network, rule=rule, settings=Settings(epochs=1000 if network.n_links < 200 else 100, shuffle=False))
