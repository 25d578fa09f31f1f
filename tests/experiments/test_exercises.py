"""What students meet with the default settings."""

from dataclasses import replace

import pytest

import nnsim
from nnsim.experiments.exercises import is_met
from nnsim.project import starts
from tests.support import exercise_file


@pytest.mark.parametrize(
    ("sizes", "least"), [("4-2-4", 95), ("4-3-4", 95), ("8-3-8", 95), ("8-4-8", 95), ("2-2-1", 85)]
)
def test_the_defaults_learn_from_most_of_a_hundred_seeds(sizes, least):
    generator = nnsim.generators.TruthTable("XOR") if sizes == "2-2-1" else nnsim.generators.Identity(int(sizes[0]))
    project, patterns, learned = starts.blank_project(), generator.make(), 0
    for seed in range(100):
        settings = replace(project.settings, seed=seed).values()
        run = nnsim.train(nnsim.build(sizes, seed), patterns, project.rule, **settings)
        learned += nnsim.evaluate(run.network, patterns).accuracy == 1
    assert learned >= least


def test_the_first_network_learns_xor_in_any_order():
    project = starts.first_project()
    for seed in range(100):
        settings = replace(project.settings, seed=seed).values()
        run = nnsim.train(project.network, project.patterns(), project.rule, **settings)
        assert nnsim.evaluate(run.network, project.patterns()).accuracy == 1


def test_weights_that_happen_to_solve_another_set_meet_no_goal():
    project = nnsim.load_project(exercise_file("gates"))
    network = nnsim.edits.set_units(nnsim.edits.set_links(project.network, [0, 1], weight=1), [2], bias=1)
    project, goal = replace(project, network=network), project.exercise.goals[1]
    assert goal.set == "OR" and not is_met(goal, project) and is_met(goal, project.with_use(1, "training"))
