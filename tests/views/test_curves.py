"""The learning curves as a figure, and the words that tell runs apart."""

from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim import rules
from nnsim.project.runs import labels_of
from nnsim.training.curve import Curve
from nnsim.training.settings import Settings
from nnsim.views.curves import SSE, Curves, curves_table, shown_runs
from nnsim.views.figure import Text, log_ticks


def runs_of(network, patterns, *ways):
    project = nnsim.Project(network).with_set(patterns)
    for rule, settings in ways:
        project = replace(project, network=network, rule=rule, settings=settings)
        project = project.after(nnsim.train(network, patterns, rule, **settings.values()), patterns)
    return shown_runs(project.runs)


def xor_runs(*ways):
    return runs_of(nnsim.build("2-2-1", 0), nnsim.generators.TruthTable().make(), *ways)


@pytest.mark.parametrize("epochs", [50, 100])
def test_the_four_rules_on_font_are_readable_at_once(epochs):
    four = (
        rules.Std_Backpropagation(2),
        rules.BackpropMomentum(0.8, 0.6),
        rules.Quickprop(0.1, 2, 1e-4),
        rules.Rprop(0.6),
    )
    network, patterns = (
        nnsim.load_network(nnsim.examples() / "font_untrained.net"),
        nnsim.load_patterns(nnsim.examples() / "font.pat"),
    )
    runs = runs_of(network, patterns, *((rule, Settings(epochs, shuffle=False)) for rule in four))
    figure = Curves(runs, SSE, False, (0, epochs), np.empty((0, 7))).figure()
    # All four pass through a plateau at 150, one error for each pattern.
    assert 150 < figure.up[1] < 500 and max(run.curve.high[:, 0].max() for run in runs.values()) > 1500
    assert any(isinstance(mark, Text) and mark.text.startswith("↑") for mark in figure.marks)


def test_a_curve_without_a_spike_is_shown_whole():
    runs = xor_runs((rules.BackpropMomentum(0.5, 0.9), Settings(20_000)))
    assert Curves(runs, SSE, False, (0, 20_000), np.empty((0, 7))).figure().up[1] > runs[0].curve.high[:, 0].max()


def test_labels_say_what_differs():
    usual, momentum = Settings(1), rules.BackpropMomentum
    assert labels_of(xor_runs((momentum(flat_spot=0.1), usual), (momentum(flat_spot=0.2), usual))) == {
        0: "1: c 0.1",
        1: "2: c 0.2",
    }
    runs = xor_runs((momentum(), usual), (momentum(), Settings(1, seed=4)), (rules.Rprop(), usual))
    runs[0] = replace(runs[0], name="mine")
    assert list(labels_of(runs).values()) == ["mine", "2: Backpropagation with momentum, seed 4", "3: Rprop, seed 0"]


@pytest.mark.parametrize("seed", range(5))
def test_a_zoomed_curve_keeps_its_extremes(seed):
    rng = np.random.default_rng(seed)
    rows = rng.random((int(rng.integers(500, 30_000)), 6))
    first, last = np.sort(rng.choice(len(rows), 2, replace=False)) + 1
    epochs, values = Curve().extended(rows).points(0, 100, (first, last))
    assert epochs[0] <= first and epochs[-1] >= last and len(epochs) <= 202
    assert values.max() == rows[epochs[0] - 1 : epochs[-1], 0].max()


def test_a_long_run_is_exported_in_stretches():
    table = curves_table(xor_runs((rules.Rprop(), Settings(5000))))
    assert (table["Epoch"][1], table["To epoch"][-1]) == (5, 5000) and "SSE, lowest" in table.names


def test_a_log_axis_has_round_numbers():
    assert list(log_ticks((-3.2, 0.4)).values()) == ["0.001", "0.01", "0.1", "1"]
    assert list(log_ticks((0.9, 2.1)).values()) == ["10", "20", "50", "100"]
