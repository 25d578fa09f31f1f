"""`nnsim fit`, and `nnsim predict` with its model."""

from pathlib import Path

import pytest

import nnsim
from tests.support import shared


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("telco-churn.csv", "Churn"),
        ("german-credit.arff", "class"),
        ("german-credit-coded.csv", "21"),
        ("credit-risk-pt.csv", "risco"),
    ],
)
def test_every_real_table_needs_only_its_target(nnsim_says, name, target):
    path = shared(f"tables/{name}")
    report = nnsim_says(f"fit {path} --target {target} -o m.nnsim")
    assert report["results"]["accuracy"] > report["results"]["baseline"]
    assert "customerID" not in " ".join(report["inputs"])
    nnsim_says(f"predict m.nnsim {path} -o scored.csv")
    table, scored = nnsim.load_table(path), nnsim.load_table("scored.csv")
    assert scored.columns[: len(table.columns)] == table.columns
    assert scored.names[len(table.columns) :] == [
        "prediction",
        *(f"p_{each}" for each in report["results"]["classes"]),
        "outside",
    ]


def test_the_mailing_from_table_to_decisions(nnsim_says):
    report = nnsim_says(
        "fit synthetic_mailing.csv.gz --target cancels --payoffs mailing_payoffs.csv -o m.nnsim --no-rows"
    )
    assert round(report["results"]["money"]["threshold"], 3) == 0.115 and report["results"]["money"]["lift"] > 0
    assert nnsim.load_project("m.nnsim").study is None
    nnsim_says("predict m.nnsim synthetic_mailing_new.csv.gz -o offers.xlsx")
    scored = nnsim.load_table("offers.xlsx")
    assert len(scored) == 10_000 and ((scored["decision"] == "offer") == (scored["p_yes"] > 5.7 / 49.5)).all()


def test_options_change_the_recipe_and_the_patterns_export(nnsim_says):
    options = "--coding income=thermometer --coding debt='leave out' --where 'collateral = none' --folds 0 --rows"
    report = nnsim_says(f"fit bank_customers.csv bank_customers.csv --target risk {options} -o m.nnsim")
    assert report["inputs"][3:] == ["income≥15-35k", "income≥over-35k"] and report["rows"]["training"] == 22
    nnsim_says("convert m.nnsim m.pat")
    assert nnsim.load_patterns("m.pat").inputs[0].tolist() == [1, 0, 0, 0, 0]


def test_results_without_a_recipe_keep_the_titles(nnsim_says):
    Path("in.csv").write_text("left;right\n0;0,5\n")
    nnsim_says("predict xor.net in.csv -o out.csv")
    assert Path("out.csv").read_text().startswith("left,right,prediction\n0,0.5,0.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target rsik", "no column 'rsik'. The table has: credit_history"),
        ("--target risk --coding debt=standardise", "'debt' holds text, which cannot be scaled"),
        ("--target risk --where 'risk = low'", "has just one value"),
        (
            "--target risk --payoffs mailing_payoffs.csv",
            "mailing_payoffs.csv: The payoffs are for yes, no, but the classes are high",
        ),
        ("--target risk -o m.net", "Only a .nnsim file holds"),
    ],
)
def test_bad_requests(nnsim_says, options, message):
    assert message in nnsim_says(f"fit bank_customers.csv {options}", status=2)["error"]
