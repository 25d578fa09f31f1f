"""A saved model gives nobody away."""

import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest

import nnsim
from nnsim.autofit import modelling
from nnsim.evaluation.deleting import keeping_rows

PAYOFFS = nnsim.Payoffs.of(["yes", "no"], {"wait": [0, 0], "call": [5, -3]})


@cache
def people():
    rng = np.random.default_rng(0)
    income = rng.uniform(1000, 9000, 200).round(2)
    return pd.DataFrame(
        {
            "name": [f"Secret {k}" for k in range(200)],
            "e-mail": [f"secret{k}@example.org" for k in range(200)],
            "income": income,
            "buys": np.where(income + rng.normal(0, 2000, 200) > 5000, "yes", "no"),
        }
    )


@cache
def model():
    return nnsim.fit(people(), "buys", payoffs=PAYOFFS)


def content(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


def test_a_model_holds_no_row_and_still_shows_its_results(tmp_path):
    nnsim.save_project(model(), tmp_path / "model.nnsim")
    again, stored = nnsim.load_project(tmp_path / "model.nnsim"), content(tmp_path / "model.nnsim")
    assert b"ecret" not in stored and (again.study, again.sets) == (None, ())
    for values in (people().income.to_numpy(), model().patterns().inputs[:, 0], nnsim.assess(model()).answers[:, 1]):
        assert not any(each.tobytes() in stored for each in values)
    before, after = nnsim.assess(model()), nnsim.assess(again)
    assert after.estimates == before.estimates and after.confusion.tolist() == before.confusion.tolist()
    assert after.money(PAYOFFS).income == before.money(PAYOFFS).income
    assert nnsim.importance(again) == nnsim.importance(model())
    assert nnsim.score(again, people()) == nnsim.score(model(), people())


def test_rows_are_kept_if_asked_for(tmp_path):
    nnsim.save_project(model(), tmp_path / "model.nnsim", rows=True)
    assert nnsim.load_project(tmp_path / "model.nnsim").study.table["name"][7] == "Secret 7"


@pytest.mark.parametrize("is_by_hand", [False, True])
def test_a_deleted_row_is_gone_from_the_file(is_by_hand, tmp_path):
    project = modelling.prepare(model()) if is_by_hand else model()
    first = project.sets[0]
    row, coded = first.rows[17], first.patterns.inputs[17].tobytes()
    for name, each in (("all", project), ("fewer", keeping_rows(project, np.arange(200) != row))):
        nnsim.save_project(each, tmp_path / f"{name}.nnsim", rows=True)
    traces = f"secret{row}@".encode(), people().income[row].tobytes(), coded
    assert all(each in content(tmp_path / "all.nnsim") for each in traces)
    assert not any(each in content(tmp_path / "fewer.nnsim") for each in traces)
