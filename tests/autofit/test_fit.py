"""From a table to answers, with default settings."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics

import nnsim
from nnsim.tables.study import Study
from tests.support import shared


def validated(table, target="y"):
    return nnsim.cross_validate(nnsim.Project(study=Study.of(nnsim.table_edits.as_table(table), target)))


@cache
def mailing():
    payoffs = nnsim.Payoffs.from_table(nnsim.load_table(nnsim.examples() / "mailing_payoffs.csv"))
    return nnsim.fit(nnsim.examples() / "synthetic_mailing.csv.gz", "cancels", payoffs=payoffs)


@pytest.mark.parametrize(
    ("name", "target", "least"),
    [
        ("telco-churn.csv", "Churn", 0.845),
        ("german-credit.arff", "class", 0.785),
        ("german-credit-coded.csv", 21, 0.785),
    ],
)
def test_five_fold_auc(name, target, least, full_effort):
    table = nnsim.load_table(shared(f"tables/{name}"))
    scores = validated(table, target)
    assert scores.rows.tolist() == list(range(len(table)))
    areas = [metrics.roc_auc_score(fold.actual, fold.answers[:, 1]) for fold in scores.folds]
    assert scores.figures["auc"] == pytest.approx(np.mean(areas)) and np.mean(areas) >= least


@pytest.mark.parametrize("task", ["rings", "match", "stripes"])
def test_interactions_that_defeat_a_linear_model(task):
    rng = np.random.default_rng(5)
    x, words = rng.normal(size=(1200, 6)), rng.choice(["north", "south", "east", "west"], (1200, 2))
    y = {
        "rings": np.hypot(x[:, 0], x[:, 1]) // 0.8 % 2,
        "match": (words[:, 0] == words[:, 1]) ^ (x[:, 0] > 0),
        "stripes": np.sin(2.5 * (x[:, 0] + x[:, 1])) > 0,
    }[task]
    model = nnsim.fit(pd.DataFrame(x).assign(home=words[:, 0], work=words[:, 1], y=y), "y", test=20)
    assert nnsim.assess(model).figures["auc"] > 0.9


def test_noise_is_not_mistaken_for_skill():
    rng = np.random.default_rng(0)
    scores = validated(pd.DataFrame(rng.normal(size=(400, 30))).assign(y=rng.random(400) < 0.3))
    assert abs(scores.figures["auc"] - 0.5) < 0.08 and scores.answers[:, 1].std() < 0.1


def test_many_classes():
    x, y = datasets.load_digits(return_X_y=True)
    scores = nnsim.assess(nnsim.fit(pd.DataFrame(x).assign(digit=y), "digit", test=20))
    assert len(scores.classes) == 10 and scores.figures["accuracy"] > 0.96
    assert scores.figures["auc"] == pytest.approx(
        metrics.roc_auc_score(scores.actual, scores.answers, multi_class="ovr")
    )
    np.testing.assert_array_equal(scores.confusion, metrics.confusion_matrix(scores.actual, scores.predicted))


def test_a_quantity_comes_back_in_its_own_units():
    rng = np.random.default_rng(0)
    houses = pd.DataFrame({"area": rng.uniform(30, 200, 800), "place": rng.choice(["city", "country"], 800)})
    model = nnsim.fit(houses.assign(price=houses.area * np.where(houses.place == "city", 5000, 2000)), "price")
    answers = nnsim.score(model, {"place": ["city", "country"], "area": [100, 150]})
    np.testing.assert_allclose(answers["prediction"], [500_000, 300_000], rtol=0.03)
    scores = nnsim.assess(model)
    assert (
        scores.figures["r2"] == pytest.approx(metrics.r2_score(scores.actual, scores.answers))
        and scores.figures["r2"] > 0.99
    )


def test_held_out_rows_take_no_part_in_their_answers_but_the_model_learns_from_all():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 3))).assign(y=rng.random(300) < 0.4)
    model = nnsim.fit(table, "y", test=20)
    scores = nnsim.assess(model)
    table.iloc[scores.rows[1:], :3] += 99
    changed = nnsim.fit(table, "y", test=20)
    assert len(scores) == 60 and nnsim.assess(changed).answers[0].tolist() == scores.answers[0].tolist()
    assert len(model.patterns()) == 300 and changed.network != model.network


def test_the_bank_customers_of_the_course():
    model = nnsim.fit(nnsim.examples() / "bank_customers.csv", "risk")
    assert nnsim.assess(model, 0).figures["accuracy"] == 1 and not nnsim.assess(model, 0).is_held_out
    assert nnsim.assess(model).is_held_out
    case = {"credit_history": "good", "debt": "low", "collateral": "adequate", "income": "over-35k"}
    assert nnsim.score(model, case)["prediction"].tolist() == ["low"]


def test_new_rows_keep_their_order_whatever_their_form(tmp_path):
    new = (
        nnsim.load_table(nnsim.examples() / "synthetic_mailing_new.csv.gz")
        .take(np.arange(50))
        .to_pandas()
        .astype({"customer_id": int})
    )
    expected = nnsim.score(mailing(), new)
    nnsim.save_project(replace(mailing(), sets=(), study=None), tmp_path / "model.nnsim")
    new.loc[7, "tariff"] = "platinum"
    new = new[new.columns[::-1]].rename(columns=str.upper).assign(note=["1.234"] * 50, prediction="mine")
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False, na_rep="?")
    with pytest.warns(nnsim.NnsimWarning, match="'tariff' has a value never trained on, such as 'platinum', in 1 row"):
        scored = nnsim.score(nnsim.load_project(tmp_path / "model.nnsim"), tmp_path / "new.csv")
    assert scored.names[-7:-1] == ["prediction", "prediction 2", "p_no", "p_yes", "decision", "expected_gain"]
    assert scored["outside"].tolist() == [*expected["outside"][:7], "tariff", *expected["outside"][8:]]
    assert scored["customer_id"].tolist() == expected["customer_id"].tolist()
    assert np.flatnonzero(scored["p_yes"] != expected["p_yes"]).tolist() == [7]
    with pytest.raises(nnsim.NnsimError, match="lacks the model's columns age"):
        nnsim.score(mailing(), new.drop(columns="AGE"))


def test_a_table_project_survives_saving(tmp_path):
    nnsim.save_project(mailing(), tmp_path / "m.nnsim", rows=True)
    again = nnsim.load_project(tmp_path / "m.nnsim")
    assert again == mailing() and again.sets[0].rows.tolist() == mailing().sets[0].rows.tolist()


def test_probabilities_are_calibrated_on_customers_never_seen():
    scores = nnsim.assess(mailing())
    for rows in np.array_split(scores.answers[:, 1].argsort(), 4):
        assert scores.answers[rows, 1].mean() == pytest.approx(scores.actual[rows].mean(), abs=0.035)
    assert scores.money(mailing().payoffs).lift > 2000


def test_importance_finds_what_matters():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"noise": rng.normal(size=900), "weak": rng.normal(size=900), "town": rng.choice(list("abc"), 900)}
    )
    shares = nnsim.importance(nnsim.fit(table.assign(y=0.5 * table.weak + 3 * (table.town == "b")), "y"))
    # The variances of the two terms are 2 and ¼.
    assert list(shares) == ["town", "weak", "noise"] and list(shares.values()) == pytest.approx(
        [8 / 9, 1 / 9, 0], abs=0.03
    )


def test_copies_of_a_row_do_not_test_the_memory():
    rng = np.random.default_rng(0)
    table = pd.concat([pd.DataFrame(rng.normal(size=(200, 8))).assign(y=rng.random(200) < 0.5)] * 3).assign(
        id=range(600)
    )
    assert abs(validated(table).figures["accuracy"] - 0.5) < 0.1


@pytest.mark.parametrize("task", ["sentinels", "many shops", "weekends", "long tail"])
def test_awkward_columns(task):
    rng = np.random.default_rng(0)
    x, shops, days = rng.normal(size=2500), rng.integers(120, size=2500), pd.date_range("2018-01-01", periods=2500)
    column, y = {
        "sentinels": (np.where(np.arange(2500) % 400, x, -99999), x),
        "many shops": ([f"shop {k}" for k in shops], rng.normal(size=120)[shops]),
        "weekends": (days, 5.0 * (days.day_of_week > 4) + 0.1 * x),
        "long tail": (x, np.exp(2 * x)),
    }[task]
    scores = nnsim.assess(nnsim.fit({"a": column, "y": y}, "y", test=20))
    assert np.median(np.abs(scores.residuals)) < 0.1 * np.median(np.abs(y - np.median(y))) + 0.1 * (task == "weekends")


def test_scoring_keeps_every_row_and_passes_other_columns_through(tmp_path):
    model = nnsim.fit({"brand": ["BP", "Total", "Esso"] * 5, "y": ["a", "b", "a"] * 5}, "y")
    rows = ["brand,code,when", "BP,1.10,9999-12-31", "Total,12E3,2024-03-01T00:30:00+02:00", "Total,1.1,2024-03-01"]
    (tmp_path / "new.csv").write_text("\n".join(rows))
    nnsim.save_table(nnsim.score(model, tmp_path / "new.csv"), tmp_path / "out.csv")
    assert [line.rsplit(",", 4)[0] for line in (tmp_path / "out.csv").read_text().splitlines()] == rows
    frame = pd.DataFrame({"id": [2**60, 2**60 + 1], "brand": "BP"})
    assert nnsim.score(model, frame)["id"].tolist() == [str(2**60), str(2**60 + 1)]
    assert len(nnsim.score(model, frame.iloc[0])) == 1
