"""Reasons, effects, intervals, weights and the report, on synthetic tables whose truth is known."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import nnsim
from nnsim.autofit import modelling
from nnsim.cli.main import main
from nnsim.tables.study import Study
from nnsim.tables.table_edits import as_table
from nnsim.tables.weights import repeated


def houses(count, seed=0):
    """The price is 2 a square metre and 50 more in town. Its noise grows with the area, and colour means nothing."""
    rng = np.random.default_rng(seed)
    area, place = rng.uniform(20, 200, count).round(1), rng.choice(["town", "<b>land</b>"], count)
    price = 2 * area + 50 * (place == "town") + rng.normal(size=count) * area / 10
    return pd.DataFrame(
        {"area": area, "place": place, "colour": rng.choice(["red", "blue", "grey"], count), "price": price}
    )


def customers(count, seed=0):
    rng = np.random.default_rng(seed)
    debt, age = rng.normal(size=(2, count)).round(3)
    leaves = rng.random(count) < 1 / (1 + np.exp(2 - 1.5 * debt))
    return pd.DataFrame({"debt": debt, "age": age, "leaves": np.where(leaves, "yes", "no")})


@pytest.fixture(scope="module")
def prices():
    return nnsim.fit(houses(2000), "price", test=40)


@pytest.fixture(scope="module")
def churn():
    return nnsim.fit(
        customers(2000), "leaves", payoffs=nnsim.Payoffs.of(["yes", "no"], {"wait": [0, 10], "call": [5, 8]}), test=40
    )


def test_the_reasons_are_the_true_ones_and_add_up_to_the_prediction(prices):
    house = {"area": 160, "place": "town", "colour": "red"}
    why = nnsim.explain(prices, house)
    parts = {each.column: each.contribution for each in why.reasons}
    assert why.average + sum(parts.values()) == pytest.approx(nnsim.score(prices, house)["prediction"][0], rel=1e-6)
    assert parts == pytest.approx({"area": 2 * (160 - 110), "place": 25, "colour": 0}, abs=6)
    assert "area: 160" in repr(why)


def test_a_class_is_explained_in_points_of_its_probability(churn):
    scored = nnsim.score(churn, customers(20, seed=1), reasons=2)
    for row in (0, 7):
        why = nnsim.explain(churn, customers(20, seed=1).iloc[row])
        assert why.prediction == pytest.approx(scored[f"p_{why.answer}"][row], abs=1e-6)
        assert scored["reason_1"][row].endswith(f"({why.change(why.reasons[0].contribution)} for 'yes')")
    assert scored.names[-3:] == ["reason_1", "reason_2", "outside"]


def test_effects_follow_the_truth_and_stay_with_a_model_without_rows(prices, tmp_path):
    found = nnsim.effects(prices)
    assert np.polyfit(found["area"].values, np.ravel(found["area"].answers), 1)[0] == pytest.approx(2, abs=0.06)
    assert np.diff(np.ravel(found["place"].answers)) == pytest.approx(50, abs=4)
    assert sum(found["area"].shares) == pytest.approx(1)
    nnsim.save_project(prices, tmp_path / "a.nnsim")
    assert nnsim.effects(nnsim.load_project(tmp_path / "a.nnsim")) == found


def test_intervals_hold_nine_in_ten_new_values_among_small_and_large_alike(prices, tmp_path):
    nnsim.save_project(prices, tmp_path / "a.nnsim")
    new = houses(6000, seed=1)
    scored = nnsim.score(nnsim.load_project(tmp_path / "a.nnsim"), new)
    is_held = (scored["low"] <= new.price) & (new.price <= scored["high"])
    assert is_held.groupby(new.area > 110).mean().tolist() == pytest.approx([0.9, 0.9], abs=0.035)
    assert nnsim.assess(prices).assessment.ranges.coverage == pytest.approx(0.9, abs=0.03)


def test_precision_recall_and_calibration(churn):
    scores = nnsim.assess(churn)
    expected = (
        metrics.precision_score(scores.actual, scores.predicted),
        metrics.recall_score(scores.actual, scores.predicted),
    )
    assert scores.precision_and_recall(1) == pytest.approx(expected)
    recall, precision = scores.precision_curve(1)
    assert (recall[-1], precision[-1]) == pytest.approx((1, scores.actual.mean()))
    observed, given = calibration_curve(scores.actual, scores.answers[:, 1], n_bins=10, strategy="quantile")
    np.testing.assert_allclose(scores.calibration(1), (given, observed))


def test_the_report_has_baselines_and_money_and_no_row(prices, churn, tmp_path):
    nnsim.save_report(churn, tmp_path / "churn.html")
    text = (tmp_path / "churn.html").read_text("utf-8")
    assert all(each in text for each in ("Linear model", "Gradient boosting", "What it earns", "precision", "debt"))
    nnsim.save_report(prices, tmp_path / "prices.html")
    text = (tmp_path / "prices.html").read_text("utf-8")
    assert not re.search("<b>|<script|http|src=", text)
    assert not any(f"{price:.2f}" in text for price in houses(2000).price[:200])
    assert len([ElementTree.fromstring(each) for each in re.findall("<figure>.*?</figure>", text, re.DOTALL)]) == 3


def test_the_commands_explain(churn, tmp_path, capsys):
    model, rows = str(tmp_path / "a.nnsim"), str(tmp_path / "new.csv")
    nnsim.save_project(churn, model)
    customers(5, seed=2).to_csv(rows, index=False)
    assert main(["explain", model, rows, "--row", "3", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["prediction"] == pytest.approx(nnsim.explain(churn, customers(5, seed=2).iloc[2]).prediction)
    assert main(["explain", model]) == 0 and "chance of 'yes'" in capsys.readouterr().out
    assert main(["predict", model, rows, "--reasons", "1"]) == 0 and "reason_1" in capsys.readouterr().out
    assert main(["explain", model, rows, "--row", "6"]) == 2


@pytest.mark.parametrize("weights", ["weight", "yes=4", "balanced"])
def test_weights_shift_the_probabilities_as_repeated_rows_would(weights):
    table = pd.DataFrame(
        {"a": np.random.default_rng(0).normal(size=500), "leaves": ["yes", "no", "no", "no", "no"] * 100}
    )
    table = table.assign(weight=np.where(table.leaves == "yes", 2, 0.5)) if weights == "weight" else table
    model = nnsim.fit(table, "leaves", weights=weights, folds=0, test=0, time=1)
    assert list(model.recipe.kinds) == ["a"]
    assert nnsim.score(model, table)["p_yes"].mean() == pytest.approx(0.5, abs=0.03)


def test_uneven_weights_keep_their_proportions():
    weights = np.random.default_rng(0).uniform(0, 3, 1000)
    counts = np.bincount(repeated(np.arange(1000), weights), minlength=1000)
    assert counts.min() == 1
    assert counts[weights > 1].sum() / counts.sum() == pytest.approx(
        weights[weights > 1].sum() / weights.sum(), abs=0.015
    )


@pytest.mark.parametrize(("weights", "cause"), [("maybe=2", "no class"), ("debt", "from 0 on"), ("yes=0", "above 0")])
def test_wrong_weights_are_named(weights, cause):
    with pytest.raises(nnsim.NnsimError, match=cause):
        nnsim.fit(customers(50), "leaves", weights=weights)


def test_a_stopped_fit_gives_a_model_of_the_quick_members():
    project = nnsim.Project(study=Study.of(as_table(customers(500)), "leaves", test=30, time=60))
    calls = iter(range(10**9))
    model = modelling.fit(project, is_stopped=lambda: next(calls) > 3)
    assert "Ramps" not in [layer.name for layer in model.network.layers]
    assert nnsim.assess(model).figures["auc"] > 0.7


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_a_threshold_is_found_to_the_row(full_effort):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(0, 1.5, (3000, 4)).round(2), columns=list("abcd"))
    table["alarm"] = np.where((table.a > 6) & (table.b < 2), "on", "off")
    model = nnsim.fit(table[:2000], "alarm", folds=0, test=0, time=8)
    assert np.mean(nnsim.score(model, table[2000:])["prediction"] == table.alarm[2000:]) >= 0.997


def test_notebooks_get_a_diagram_a_curve_and_a_summary(churn):
    network = nnsim.layers.rename_layer(nnsim.build("2-2-1", 0), "Hidden", "<i>")
    run = nnsim.train(network, nnsim.generators.TruthTable().make(), epochs=30)
    assert len(ElementTree.fromstring(network._repr_html_()).findall(".//polyline")) == 6
    assert len(ElementTree.fromstring(run._repr_html_()).find(".//polyline").get("points").split()) == 30
    assert ElementTree.fromstring(nnsim.build("28x28-6c5-p2-10")._repr_html_()).findall(".//polyline")
    assert "Accuracy" in churn._repr_html_() and len(repr(churn)) < 100


def test_the_bottom_of_a_valley_is_a_reason():
    heat = np.random.default_rng(0).uniform(-10, 40, 600)
    table = pd.DataFrame({"heat": heat, "energy": 20 + 0.2 * (heat - 15) ** 2})
    why = nnsim.explain(nnsim.fit(table, "energy", folds=0, test=0), {"heat": 15})
    assert (why.average, why.reasons[0].contribution) == pytest.approx(
        (table.energy.mean(), 20 - table.energy.mean()), abs=2
    )


def test_intervals_are_wider_where_a_column_brings_noise():
    def parcels(count, seed):
        rng = np.random.default_rng(seed)
        mass, is_east = rng.uniform(1, 40, count), rng.random(count) < 0.3
        cost = 100 + 2 * mass + rng.normal(size=count) * np.where(is_east, 12, 3)
        return pd.DataFrame({"mass": mass, "region": np.where(is_east, "east", "west"), "cost": cost})

    scored = nnsim.score(nnsim.fit(parcels(2000, 0), "cost", test=50), new := parcels(4000, 1))
    is_held = (scored["low"] <= new.cost) & (new.cost <= scored["high"])
    assert is_held.groupby(new.region).mean().tolist() == pytest.approx([0.9, 0.9], abs=0.045)


def test_a_weekend_is_not_taken_for_a_season():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(700, size=1000), "D")
    table = pd.DataFrame({"born": days, "cost": 50 + 10 * (days.day_of_week > 4) + rng.normal(size=1000)})
    found = nnsim.effects(nnsim.fit(table, "cost", folds=0, test=0, split="random"))
    assert np.ptp(found["born"].answers) < 2
    np.testing.assert_allclose(np.ravel(found["born, weekday"].answers), [50] * 5 + [60] * 2, atol=1)
