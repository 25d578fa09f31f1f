"""Test data, and networks made to order."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nnsim
from nnsim.experiments.exercises import shipped
from nnsim.network.grouping import with_inferred_layers
from nnsim.network.network import Links, Network, Role, Units

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"


def shared(relative):
    """Other people's files, which are not part of the project."""
    path = SHARED / relative
    if not path.exists():
        (pytest.fail if os.environ.get("NNSIM_TEST_SHARED") else pytest.skip)(f"{path} is absent")
    return path


def snns_file(relative):
    own = DATA / "snns" / relative
    return own if own.exists() else shared(f"snns/{relative}")


def shared_files(pattern):
    """For parametrising: one missing name, and so one skip, where the folder is absent."""
    return sorted(str(path.relative_to(SHARED)) for path in SHARED.glob(pattern)) or [pattern]


def exercise_file(name):
    (path,) = (path for path in shipped() if path.stem.endswith(name))
    return path


def xor():
    return nnsim.generators.TruthTable("XOR").make()


def random_graph(seed, functions=("Act_Logistic",), most_units=60):
    """Any acyclic graph: units in scrambled order, shortcuts, dense and sparse parts."""
    rng = np.random.default_rng(seed)
    n_inputs, n_hidden, n_outputs = rng.integers(1, most_units // 3, 3)
    role = np.repeat([Role.INPUT, Role.HIDDEN, Role.OUTPUT], [n_inputs, n_hidden, n_outputs])
    depth = np.where(role == Role.HIDDEN, rng.integers(1, 4, len(role)), role * 2)
    density = rng.choice([0.05, 0.3, 1.0], (5, 5))[depth[:, None], depth]
    linked = (depth[:, None] > depth) & (rng.random(density.shape) < density)
    order = rng.permutation(len(role))
    target, source = np.nonzero(linked[order][:, order])
    units = Units.new(len(role), role=role[order], bias=rng.uniform(-1, 1, len(role)))
    units = units.assign(activation=rng.choice(np.array(functions, object), len(role)))
    return with_inferred_layers(Network(units, Links.new(source, target, weight=rng.uniform(-1, 1, len(source)))))


def random_patterns(network, count, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(-1, 1, (count, network.n_inputs)) * (rng.random((count, network.n_inputs)) < 0.7)
    return nnsim.Patterns(inputs, rng.random((count, network.n_outputs)))


def with_weights(network, weights, biases=None):
    units = network.units if biases is None else network.units.assign(bias=biases)
    return replace(network, links=network.links.assign(weight=weights), units=units)


def is_plain(rule):
    """Whether it is made for feed-forward networks, with one forward pass, one backward pass and a step."""
    return rule.has_step() and not (rule.driver or rule.family.driver)


def extension_file(name, folder):
    """One of the manual's examples."""
    page = (ROOT / "docs" / "extending.md").read_text("utf-8")
    (folder / name).write_text(re.search(rf"```python\n(# {name}\n.*?)```", page, re.DOTALL)[1], "utf-8")
    return folder / name
