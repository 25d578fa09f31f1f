"""The reported figure is what new rows get, and the answers are right. The tables are synthetic."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import nnsim
from nnsim.tables.study import Study
from nnsim.tables.table_edits import as_table
from tests.support import DATA

ANSWERS, FILES = DATA / "faults" / "answers", DATA / "faults" / "files"
pytestmark = pytest.mark.filterwarnings("ignore:.*The column 'outside' marks them")


@cache
def model_of(name, target):
    return nnsim.fit(ANSWERS / f"{name}-train.csv", target)


def scored(name, target):
    return nnsim.score(model_of(name, target), ANSWERS / f"{name}-new.csv").to_pandas()


def test_a_wandering_level_is_judged_on_the_latest_rows_and_is_no_trend():
    scores, new = nnsim.assess(model_of("time", "sales")), scored("time", "sales")
    assert scores.rows.tolist() == list(range(480, 600)) and "runs through time in 'date'" in scores.assessment.reason
    assert scores.figures["r2"] < 0.3 and new.prediction.min() > 0
    assert metrics.r2_score(new.sales.astype(float), new.prediction) > scores.estimates["r2"].low


def test_a_trend_that_is_borne_out_goes_on():
    new = scored("months", "sales")
    np.testing.assert_allclose(new.prediction, new.sales.astype(float), rtol=0.05)


def test_long_tails_and_counts_get_their_expected_values():
    costs, claims = scored("longtail", "cost"), scored("counts", "claims")
    assert costs.prediction.sum() == pytest.approx(np.sum(0.8 * np.exp(4.72 + 0.7 * costs.x.astype(float))), rel=0.2)
    expected = np.exp(-1.2 + 0.4 * claims.x.astype(float))
    assert np.abs(claims.prediction / expected - 1).mean() < 0.2 and claims.prediction.min() > 0


def test_the_headline_is_for_new_customers_with_that_for_known_ones_beside_it():
    model, new = model_of("repeats", "buys"), scored("repeats", "buys")
    scores = nnsim.assess(model)
    assert list(scores.assessment.comparisons) == ["For a 'customer_id' that is known"]
    assert list(model.recipe.kinds) == ["price"] and scores.figures["accuracy"] < 0.6
    assert (new.prediction == new.buys).mean() > scores.estimates["accuracy"].low
    customers = model.study.table["customer_id"]
    assert not any(
        set(customers[each.training]) & set(customers[each.held_out]) for each in model.study.split.folds(5, 0)
    )


def test_a_birthday_changes_nothing_and_the_split_can_be_chosen():
    rng = np.random.default_rng(0)
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(18_000, size=400), "D")
    table = as_table(
        pd.DataFrame({"since": born, "shop": rng.choice(list("abcde"), 400), "y": born.year + rng.normal(size=400)})
    )
    assert Study.of(table).split_reason.startswith("The rows are split at random")
    trained, _, tested = Study.of(table, split="time=since").parts
    assert born[trained].max() < born[tested].min()
    trained, _, tested = Study.of(table, split="group=shop").parts
    assert len(tested) and not set(table["shop"][trained]) & set(table["shop"][tested])
    with pytest.raises(nnsim.NnsimError, match="There is no split 'tiem'"):
        nnsim.fit(table, "y", split="tiem")


def test_a_column_that_gives_the_target_away_is_named():
    rng = np.random.default_rng(0)
    x, left = rng.normal(size=400), rng.random(400) < 0.3
    reason = np.where(left, rng.choice(["price", "moved"], 400), None)
    scores = nnsim.assess(nnsim.fit({"x": x + left, "reason": reason, "left": left}, "left"))
    ((title, without),) = scores.assessment.comparisons.items()
    assert title.startswith("'reason' may give the target away") and scores.figures["auc"] > 0.99
    assert without["auc"].low < 0.76 < without["auc"].high  # that of two normal curves, one deviation apart


def test_intervals_cover_the_truth():
    from nnsim.evaluation.intervals import estimates_of, measure_of

    rng, hits = np.random.default_rng(0), 0
    for _ in range(100):
        # The errors of a block's ten rows are alike, and their true RMS is √2.
        errors = np.repeat(rng.normal(size=30), 10) + rng.normal(size=300)
        actual = 5 * rng.normal(size=(300, 1))
        answers = actual + errors[:, None]
        figures = measure_of(actual, answers, None)(np.ones(300))
        _, low, high = estimates_of(figures, actual, answers, None, np.arange(300) // 10)["rmse"]
        hits += low < np.sqrt(2) < high
    assert 88 <= hits <= 99


def test_thirty_rows_give_honest_probabilities():
    claimed, right = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(330, 5))
        table = pd.DataFrame(x).assign(y=np.where(rng.logistic(size=330) < 1.5 * x[:, 0] - x[:, 1], "a", "b"))
        new = nnsim.score(nnsim.fit(table[:30], "y", folds=0), table[30:])
        claimed.append(np.maximum(new["p_a"], new["p_b"]))
        right.append(new["prediction"] == table.y[30:])
    assert np.max(claimed) < 0.97 and np.mean(claimed) == pytest.approx(np.mean(right), abs=0.06)


@pytest.mark.parametrize("is_quantity", [True, False])
def test_the_data_decide_between_a_quantity_and_classes(is_quantity):
    rng = np.random.default_rng(0)
    y = rng.integers(1, 8, 600)
    centres = np.outer(np.arange(8), [1, -1, 0.5, 0, 0, 0]) if is_quantity else 2 * rng.normal(size=(8, 6))
    study = Study.of(as_table(pd.DataFrame(centres[y] + rng.normal(size=(600, 6))).assign(y=y)))
    assert ("a quantity, as" if is_quantity else "7 classes, as") in study.treatments["y"][1]


def test_answers_stay_possible():
    rng = np.random.default_rng(0)
    x, far = rng.normal(size=400), {"x": [-6, 6]}
    rain = nnsim.score(nnsim.fit({"x": x, "y": np.maximum(x + rng.normal(size=400), 0)}, "y", test=20), far)
    stars = nnsim.score(nnsim.fit({"x": x, "y": np.clip(np.round(3 + 1.5 * x), 1, 5)}, "y", test=20), far)
    assert rain["prediction"][0] >= 0 and 1 <= stars["prediction"][0] < 1.5 < 4.5 < stars["prediction"][1] <= 5


def test_several_targets_give_one_network_with_several_answers():
    table = pd.read_csv(ANSWERS / "two-targets.csv").assign(hot=lambda each: np.where(each.heat > 50, "yes", "no"))
    model = nnsim.fit(table, ["wear", "heat", "hot"])
    new = nnsim.score(model, {"load": [10, 35]})
    assert new.names == [
        "load",
        "prediction_wear",
        "prediction_heat",
        "prediction_hot",
        "p_hot_no",
        "p_hot_yes",
        "outside",
    ]
    np.testing.assert_allclose([new["prediction_wear"], new["prediction_heat"]], [[30, 105], [20, 70]], rtol=0.05)
    assert new["prediction_hot"].tolist() == ["no", "yes"] and nnsim.assess(model, target="heat").figures["r2"] > 0.99


def test_rows_outside_what_the_model_knows_are_marked():
    assert scored("log", "y").outside.tolist() == ["", "balance", "balance", "balance", "balance"]


def test_true_is_one_and_a_row_of_dashes_is_no_case():
    model = model_of("bool", "y")
    assert scored("bool", "y").prediction.tolist() == nnsim.score(model, model.study.table)["prediction"].tolist()
    with pytest.warns(nnsim.NnsimWarning, match="not taken for a case"):
        assert len(scored("units-row", "bought")) == 36


@pytest.mark.parametrize(("name", "unit"), [("units-kg", "lb"), ("currency-code", "USD")])
def test_a_unit_is_read_kept_and_checked(name, unit):
    model = nnsim.fit(FILES / f"{name}.csv", "y")
    assert nnsim.assess(model).figures["r2"] > 0.98
    with pytest.raises(nnsim.NnsimError, match="but the model knows it in"):
        nnsim.score(model, {"size": [f"91 {unit}"], "group": ["b"]})
    with pytest.raises(nnsim.NnsimError, match="'size' is empty"):
        nnsim.score(model, ANSWERS / "empty-column-new.csv")


def test_serial_dates_and_a_target_that_is_marked_or_blank():
    model = nnsim.fit(FILES / "dates.csv", "y")
    serial, spelled = (nnsim.score(model, FILES / f"{name}.csv")["prediction"] for name in ("serial", "dates"))
    assert serial.tolist() == spelled.tolist()
    assert Study.of(nnsim.load_table(FILES / "target-blank.csv")).recipe.classes == ("(blank)", "x")


def test_scoring_keeps_the_index_and_the_semicolons(tmp_path):
    model, frame = model_of("counts", "claims"), pd.read_csv(ANSWERS / "counts-new.csv").sort_values("x")
    frame["p"] = nnsim.score(model, frame).to_pandas()["prediction"]
    assert frame.p.tolist() == nnsim.score(model, frame.reset_index())["prediction"].tolist()
    (tmp_path / "new.csv").write_text("x;note\n0,5;a\n")
    nnsim.save_table(nnsim.score(model, tmp_path / "new.csv"), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith("x;note;prediction;low;high;outside\n0,5;a;0,3")


def test_the_lift_is_also_over_the_best_single_action():
    scores = nnsim.assess(model_of("repeats", "buys"))
    money = scores.money(nnsim.Payoffs.of(["yes", "no"], {"wait": [0, 0], "call": [100, -1]}))
    n_yes = int(scores.counts[scores.classes.index("yes")])
    assert (money.best_action, money.over_nothing.value) == ("call", 100 * n_yes - (len(scores) - n_yes))
    assert money.over_best_action.value == 0


def test_a_forecast_starts_from_where_each_shop_stands_now():
    rng, months = np.random.default_rng(0), pd.date_range("2015-01-01", periods=102, freq="MS")
    levels = np.exp(rng.normal(5, 1.5, 20) + np.cumsum(rng.normal(0, 0.04, (102, 20)), axis=0))
    table = pd.DataFrame(
        {"month": months.repeat(20), "shop": list("abcdefghijklmnopqrst") * 102, "sales": levels.ravel()}
    )
    model = nnsim.fit(table[:-120], "sales")
    errors = np.abs(np.log(nnsim.score(model, table[-120:])["prediction"].reshape(6, 20) / levels[-6:]))
    assert errors.mean() < 1.5 * np.abs(np.log(levels[-7] / levels[-6:])).mean()
    # The first year must not be answered at the level of the last.
    past = nnsim.score(model, table[:240])["prediction"].reshape(12, 20).mean(axis=0)
    assert np.abs(np.log(past / levels[:12].mean(axis=0))).mean() < np.abs(np.log(past / levels[-7])).mean()
    assert not nnsim.assess(model).assessment.comparisons  # the shop gives nothing away


def test_a_new_category_is_told_from_a_rare_one_that_the_model_does_not_name():
    for n_rare, expected in ((20, ["", "", "town"]), (1, ["", "town", "town"])):
        towns = ["Oslo", "Bern"] * 30 + [f"Narvik {k}" for k in range(n_rare)]
        recipe = Study.of(as_table({"town": towns, "y": np.arange(len(towns)) / 7})).recipe
        assert "Narvik" not in repr(recipe)
        assert recipe.outside(as_table({"town": ["Oslo", "NARVIK 0", "Narnia"]})).cells() == expected


def test_names_are_no_input_even_in_a_tiny_table():
    table = as_table({"who": list("ABCDEFG"), "x": range(7), "y": list("ppqpqqq")})
    assert list(Study.of(table).recipe.kinds) == ["x"]
