"""Verdicts and money."""

import numpy as np
import pytest

import nnsim
from nnsim.evaluation.scores import Scores
from nnsim.evaluation.verdicts import RIGHT, UNKNOWN, WRONG
from nnsim.training.settings import Settings
from tests.support import xor

MAILING = nnsim.Payoffs.of(["cancels", "stays"], {"no offer": [0, 72], "offer": [43.8, 66.3]})
TRUTH = np.repeat([0, 1], [1000, 9000])


def scores_of(outputs, actual, classes=MAILING.classes):
    outputs = np.array(outputs, float)
    return Scores("", np.arange(len(actual)), np.eye(len(classes))[actual], outputs, classes, np.array(actual), outputs)


def test_the_figures_of_the_course():
    money = scores_of(np.eye(2)[TRUTH], TRUTH).money(MAILING)
    assert (money.nothing, money.always["offer"], money.perfect) == pytest.approx((648_000, 640_500, 691_800))
    assert (money.income, money.lift, money.decisions) == (
        pytest.approx(691_800),
        pytest.approx(43_800),
        {"no offer": 9000, "offer": 1000},
    )
    assert round(MAILING.threshold(MAILING.focus), 3) == 0.115
    assert MAILING.decide(np.array([[0.114, 0.886], [0.116, 0.884]])).tolist() == [0, 1]


def test_the_mailing_example_has_the_shape_of_the_course():
    table = nnsim.load_table(nnsim.examples() / "synthetic_mailing.csv.gz")
    payoffs = nnsim.Payoffs.from_table(nnsim.load_table(nnsim.examples() / "mailing_payoffs.csv")).ordered(
        ("no", "yes")
    )
    assert (len(table), len(table.columns)) == (10_000, 34)
    assert payoffs.income(0, table.column("cancels").categories.codes) == pytest.approx(648_000)


def test_income_against_threshold():
    chance = np.random.default_rng(0).random(10_000).round(2)
    thresholds = np.array([-1, 0.115, 0.5, 1])
    expected = [MAILING.income((chance > each).astype(int), TRUTH) for each in thresholds]
    assert MAILING.income_by_threshold(np.c_[chance, 1 - chance], TRUTH, 0, thresholds) == pytest.approx(expected)


def test_any_number_of_classes_and_actions():
    payoffs = nnsim.Payoffs.of(["none", "B", "A"], {"wait": [0, 0, 0], "A": [-1, -1, 3], "B": [-1, 6, -1]})
    money = scores_of([[0.3, 0, 0.7], [0, 0.2, 0.8], [0.1, 0.1, 0.8]], [0, 2, 1], ("A", "B", "none")).money(payoffs)
    assert (money.decisions, money.income, money.perfect) == ({"wait": 1, "A": 1, "B": 1}, 2, 9)


def test_the_verdicts_of_analyze():
    outputs = [[0.95, 0.05], [0.6, 0.4], [0.55, 0.45], [0.2, 0.7], [0.5, 0.5], [0.95, 0.5]]
    verdicts = {rule: each.tolist() for rule, each in scores_of(outputs, [0] * 6).verdicts.items()}
    assert verdicts == {
        "winner takes all": [RIGHT, RIGHT, RIGHT, WRONG, UNKNOWN, RIGHT],
        "402040": [RIGHT, RIGHT, UNKNOWN, WRONG, UNKNOWN, UNKNOWN],
        "band": [RIGHT, WRONG, WRONG, WRONG, WRONG, UNKNOWN],
    }


def test_the_gain_curve():
    picked, found = scores_of([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.1, 0.9]], [0, 1, 0, 1]).gain(0)
    assert np.interp([0.25, 0.5, 0.75, 1], picked, found).tolist() == [0.5, 0.5, 1, 1]


def test_pattern_sets_are_judged_and_cross_validated_too():
    noisy = nnsim.generators.Copies(40, flips=0, noise=0.05).make(xor())
    project = nnsim.Project(
        nnsim.build("2-6-1", seed=0), rule=nnsim.rules.BackpropMomentum(0.3, 0.9), settings=Settings(epochs=80)
    )
    project = project.with_set(noisy)
    assert nnsim.assess(project).figures["accuracy"] == nnsim.evaluate(project.network, noisy).accuracy == 0.5
    assert nnsim.cross_validate(project, 4).confusion.tolist() == [[80, 0], [0, 80]]


def test_a_validation_set_calibrates_an_overconfident_network():
    rng = np.random.default_rng(0)
    x = rng.normal(size=6000)
    held_out, test = nnsim.pattern_edits.split(nnsim.Patterns(x, x + rng.logistic(size=6000) > 0), [1, 1])
    network = nnsim.edits.set_units(nnsim.edits.set_links(nnsim.build("1-1"), [0], weight=3), [1], bias=0)
    project = nnsim.Project(network).with_set(held_out, "validation").with_set(test, "test")
    np.testing.assert_allclose(nnsim.assess(project).answers[:, 1], 1 / (1 + np.exp(-test.inputs[:, 0])), atol=0.03)
    assert not nnsim.assess(project, 0).is_calibrated  # never on the rows that are reported


def test_tied_outputs_are_no_answer():
    network = nnsim.edits.initialise(nnsim.build("3-3", activation="Act_Perceptron"), spread=0)
    project = nnsim.Project(network).with_set(nnsim.generators.Identity(3).make())
    scores = nnsim.assess(project)
    assert scores.figures["accuracy"] == nnsim.evaluate(network, project.patterns()).accuracy == 0
    assert scores.confusion.tolist() == [[0, 0, 0, 1]] * 3 and scores.answer_names[-1] == "(tie)"
