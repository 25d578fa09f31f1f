"""From a table to a decision in the window."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

import nnsim


def click_cell(user, view, row, column):
    user.click(view.viewport(), QPointF(view.visualRect(view.model().index(row, column)).center()))


def open_tab(user, title):
    tabs = user.window.results_page.tabs
    user.click(tabs.tabBar(), QPointF(tabs.tabBar().tabRect([tabs.tabText(k) for k in range(4)].index(title)).center()))
    user.settle()


def finish_dialog(user, caption):
    user.settle()
    user.click(caption)
    user.activate()
    user.settle()


def test_the_mailing_from_the_file_to_the_offers(user, tmp_path):
    user.drop(nnsim.examples() / "synthetic_mailing.csv.gz")
    finish_dialog(user, "Import")
    lines = {line.name: line for line in user.window.table_page.overview.lines}
    assert "A key" in lines["customer_id"].reason and lines["age"].bars.sum() + lines["age"].gaps == 10_000
    user.click("Fit a model")
    user.settle()
    page = user.window.results_page
    assert page.isVisible() and [value.text() for _, value, _ in page.figures][1] == "90.0%"
    click_cell(user, page.quality.matrix, 1, 0)
    missed = page.quality.rows.cells.table.take(page.quality.rows.cells.rows)
    assert len(missed) == page.results.scores.confusion[1, 0] > 0
    assert set(zip(missed["cancels"], missed["prediction"], strict=True)) == {("yes", "no")}

    open_tab(user, "Money")
    for row, column, text in ((0, 1, "72"), (1, 1, "66,30"), (1, 2, "43.8"), (1, 0, "=offer")):
        click_cell(user, page.money.matrix, row, column)
        user.press("F2", "Ctrl+A")
        user.type(text)
        user.settle()
    assert "above a probability of 0.115 for 'yes'" in page.money.rule.text()
    lift = page.money.lift.text()
    user.drag(page.money.slider, *(QPointF(page.money.slider.width() * share, 8) for share in (0.12, 1)))
    assert "0 rows, income 129,600, lift 0" in page.money.reading.text() and page.money.lift.text() == lift

    with user.answering(nnsim.examples() / "synthetic_mailing_new.csv.gz"):
        user.click("Score a table…")
    finish_dialog(user, "Score…")
    user.settle()
    user.activate()
    user.click(
        page.scored.rows.viewport(), QPointF(page.scored.rows.visualRect(page.scored.rows.cells.index(2, 0)).center())
    )
    user.settle()
    why = page.scored.why.explanation
    assert why.prediction == pytest.approx(page.scored.scoring.answered[f"p_{why.answer}"][2], abs=1e-5)
    with user.answering(tmp_path / "offers.xlsx"):
        user.click("Save…")
    user.settle()
    scored = nnsim.load_table(tmp_path / "offers.xlsx")
    assert len(scored) == 10_000 and ((scored["decision"] == "=offer") == (scored["p_yes"] > 5.7 / 49.5)).all()


def test_bank_customers_coded_and_trained_by_hand_then_asked(user):
    user.command("Bank customers")
    user.settle()
    click_cell(user, user.window.table_page.columns, 3, 0)
    user.choose("Coding", "thermometer")
    user.settle()
    user.click("Build by hand")
    user.settle()
    assert user.network.units.name[5:7].tolist() == ["income≥15-35k", "income≥over-35k"]
    user.train()
    user.click("Results")
    user.settle()
    assert user.window.results_page.results.scores.figures["accuracy"] == 1
    open_tab(user, "Ask")
    for name, value in (("credit_history", "bad"), ("debt", "high"), ("collateral", "none"), ("income", "0-15k")):
        user.choose(name, value)
    user.settle()
    assert user.window.results_page.asking.answer.text() == "risk: high"
    open_tab(user, "Importance")
    assert next(iter(user.find("Importance").shares)) == "income"
    user.choose("Rows reported on", "Cross-validation of the automatic")
    user.settle()
    assert len(user.window.results_page.results.scores.folds) == 5


def test_the_preview_corrects_guesses_for_a_pasted_table(user):
    QApplication.clipboard().setText("amount\tzip\tgood\n1.234\t10115\tyes\n5.678\t80331\tno\n")
    user.command("from the clipboard")
    user.settle()
    dialog = QApplication.activeModalWidget()
    assert "Line 2: '1.234' in column 'amount'" in dialog.problem.text() and not user.find("Import").isEnabled()
    user.choose("Decimal mark", "comma")
    user.settle()
    click_cell(user, dialog.preview, 0, 1)
    user.choose("Kind", "text")
    finish_dialog(user, "Import")
    table = user.document.project.study.table
    assert (table["amount"].tolist(), table["zip"].tolist()) == ([1234, 5678], ["10115", "80331"])


def test_cleaning_by_hand_can_be_undone(user, tmp_path):
    (tmp_path / "t.csv").write_text(
        "id,age,good\n" + "".join(f"{k},{age},{k % 2}\n" for k, age in enumerate([20, "", 30, 999, 40, 35, 17, 25]))
    )
    (tmp_path / "towns.csv").write_text("id;town\n" + "".join(f"{k};t{k % 3}\n" for k in range(8)))
    user.drop(tmp_path / "t.csv")
    finish_dialog(user, "Import")
    original, page = user.document.project, user.window.table_page
    user.choose("Rows shown", "Gaps (1)")
    click_cell(user, page.rows, 0, 1)
    user.press("F2")
    user.type("28")
    user.settle()
    user.choose("Rows shown", "Outliers (1)")
    user.click("Delete these rows")
    user.settle()
    user.click("Filter…")
    user.fill("Condition", "age >= 18")
    user.activate()
    user.settle()
    with user.answering(tmp_path / "towns.csv"):
        user.click("Join…")
    finish_dialog(user, "Join…")
    finish_dialog(user, "OK")
    table = user.document.project.study.table
    np.testing.assert_array_equal(table["age"], [20, 28, 30, 40, 35, 25])
    assert table["town"].tolist() == ["t0", "t1", "t2", "t1", "t2", "t1"]
    user.press(*["Ctrl+Z"] * 4)
    assert user.document.project is original


def test_fitting_can_be_cancelled(user):
    user.command("Coupons")
    user.settle()
    user.click("Fit a model")
    user.until(lambda: user.window.status.cancel.text() == "Stop")
    user.click("Stop")
    user.click("Cancel")
    user.settle()
    assert user.document.project.recipe is None and user.window.table_page.isVisible()


def test_results_of_a_pattern_set_follow_training_and_lead_to_the_canvas(user):
    user.click("Results")
    assert "need a network" in user.window.results_page.message.text()
    user.drop(nnsim.examples() / "encoder_4-2-4.net", nnsim.examples() / "encoder_4.pat")
    user.click("Results")
    user.train()
    page = user.window.results_page
    user.until(lambda: page.results and page.results.scores.confusion.tolist() == np.eye(4).tolist())
    click_cell(user, page.quality.rows, 2, 0)
    user.press("Return")
    assert user.canvas.isVisible() and user.document.pattern_index == 2


def test_tab_goes_on_through_the_payoffs(user, tmp_path):
    nnsim.save_project(
        nnsim.fit(nnsim.load_table(nnsim.examples() / "bank_customers.csv"), "debt"), tmp_path / "a.nnsim"
    )
    user.drop(tmp_path / "a.nnsim")
    user.press("Ctrl+4")
    user.settle()
    open_tab(user, "Money")
    click_cell(user, user.window.results_page.money.matrix, 1, 1)
    user.press("9", "0", "Tab", "4", "0", "Return")
    user.settle()
    assert user.document.project.payoffs.values[1] == (90, 40)


def test_a_saved_table_is_announced_and_an_exported_model_holds_none(user, tmp_path):
    user.command("Bank customers")
    user.settle()
    click_cell(user, user.window.table_page.columns, 1, 0)
    user.click("Predict this too")
    user.settle()
    user.click("Fit a model")
    user.settle()
    with user.answering(tmp_path / "all.nnsim"):
        user.press("Ctrl+S")
    user.settle()
    assert "all.nnsim holds the whole table" in user.notices
    user.activate()
    with user.answering(tmp_path / "model.nnsim"):
        user.click("Export model…")
    user.settle()
    model = nnsim.load_project(tmp_path / "model.nnsim")
    assert (model.study, model.sets, [each.name for each in model.recipe.targets]) == (None, (), ["risk", "debt"])
    figures = user.window.results_page.results.scores.figures
    user.drop(tmp_path / "model.nnsim")
    user.activate()
    user.press("Ctrl+4")
    user.until(lambda: (results := user.window.results_page.results) and results.scores.is_pooled)
    assert user.window.results_page.results.scores.figures == figures
