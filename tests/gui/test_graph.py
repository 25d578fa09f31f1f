"""The error graph, the log, the control panel, and the script that repeats a run."""

import csv
import runpy

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

import nnsim
from nnsim.engine.history import SSE
from nnsim.project.runs import describe_changes
from nnsim.training.settings import Settings
from nnsim.views.figure import Line, Text
from tests.gui.test_views import XOR, on_graph, pixel
from tests.support import random_patterns

FONT = nnsim.examples() / "font_untrained.net", nnsim.examples() / "font.pat"


def drawn(user, count=1):
    user.until(lambda: len(user.window.graph.curves) == count and not user.window.graph._timer.isActive())
    return user.window.graph.charts[0]


def repeated(user, tmp_path, capsys):
    """The network that the copied script ends with."""
    (script := tmp_path / "repeat.py").write_text(QApplication.clipboard().text(), "utf-8")
    network = runpy.run_path(str(script))["network"]
    assert f"{user.document.project.runs[-1].curve.last[SSE]:.5g}" in capsys.readouterr().out
    return network


def test_zoom_pan_and_readout(user):
    user.drop(*FONT)
    user.train()
    chart, trained = drawn(user), user.network
    sse = user.document.project.runs[0].curve.low[:, SSE]
    user.hover(chart, pixel(chart, 30.2, 100))
    assert chart.readout() == (30, {(0, False): sse[29]})
    user.scroll(pixel(chart, 60, 100), 6, chart)
    left, right = chart.figure.across
    assert left < 60 < right < left + 30 and chart.figure.up[1] < 1.2 * sse[int(left) - 3 :].max()
    corner = chart.frame.area.topRight() + QPointF(-200, 3)
    user.drag(chart, corner, corner + QPointF(100, 0))
    assert chart.figure.across[0] < left and user.network is trained
    height = np.ptp(chart.figure.up)
    user.scroll(corner, 1, chart, Qt.KeyboardModifier.ControlModifier)
    assert np.ptp(chart.figure.up) == pytest.approx(height / 1.25)
    user.click("Show all")
    user.until(lambda: chart.figure.across == (0, 100))


def test_two_measures_are_shown_and_exported(user, tmp_path):
    user.drop(*FONT)
    start = user.document.project
    user.train()
    user.choose("Second measure", "and Accuracy")
    run = nnsim.train(start.network, start.patterns(), start.rule, **start.settings.values())
    second = user.window.graph.charts[1]
    user.until(second.isVisible)
    np.testing.assert_allclose(second.curves[0, False][1], 100 * run.accuracy)
    for name in ("a.png", "a.svg", "a.pdf", "a.csv"):
        with user.answering(tmp_path / name):
            user.click("Export…")
        user.settle()
    assert Image.open(tmp_path / "a.png").height > 2000 and (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert all(word in (tmp_path / "a.svg").read_text("utf-8") for word in ("Epoch", "Accuracy", "Backpropagation"))
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert [int(row["Epoch"]) for row in rows] == list(range(1, 101))
    assert [float(row["SSE"]) for row in rows] == pytest.approx(run.sse, rel=1e-6)


@pytest.mark.parametrize("width", [1366, 1000])
def test_the_legend_covers_no_curve(user, width):
    user.window.resize(width, 768)
    user.drop(*XOR)
    for rate in ("0.5", "1", "2"):
        user.fill("Learning rate", rate)
        user.press("Ctrl+R")
        user.train()
    chart, legend = drawn(user, 3), user.window.graph.plots.legend
    assert [mark.label for mark, _ in legend] == ["1: η 0.5", "2: η 1", "3: η 2"]
    assert not any(box.intersects(chart.frame.area.translated(chart.pos())) for _, box in legend)


def test_a_change_during_training_is_marked_logged_saved_and_repeated(user, tmp_path, capsys):
    user.drop(*FONT)
    user.choose("Pace", "10 epochs")
    user.click("Train")
    user.until(lambda: user.network.progress.epochs > 2)
    user.fill("Learning rate", "0.5")
    user.choose("Pace", "Unlimited")
    user.settle()
    user.train()
    (run,) = user.document.project.runs
    ((epoch, text),) = describe_changes(run)
    assert text == "η 2 → 0.5" and epoch == int(epoch) and run.curve.epochs == 200
    assert any(isinstance(mark, Text) and (mark.x, mark.text) == (epoch, text) for mark in drawn(user).figure.marks)
    nnsim.save_project(user.document.project, tmp_path / "a.nnsim")
    assert nnsim.load_project(tmp_path / "a.nnsim").runs[0].changes == run.changes

    user.view("Log")
    user.click("Copy")
    log = QApplication.clipboard().text()
    assert all(part in log for part in ("Opened font_untrained.net", "Run 1: Std_B", text, "Trained for 100 epochs"))
    assert f"Epoch 150: SSE {run.curve.low[149, SSE]:.5g}" in log and log.count("Epoch ") <= 23
    user.click("Copy as Python")
    assert "load_patterns" in QApplication.clipboard().text()
    assert repeated(user, tmp_path, capsys).weights.tolist() == user.network.weights.tolist()


def test_a_drawn_network_is_repeated_from_a_saved_start(user, tmp_path, capsys):
    user.draw("2-3-1")
    user.click("XOR")
    user.click("More settings")
    user.fill("Input noise", "0.1")
    user.train()
    drawn(user)
    user.drag(user.window.graph, on_graph(user, 600), on_graph(user, 40))
    user.choose("Learning rule", "Rprop")
    user.train()
    with user.answering(tmp_path / "it's here.nnsim"):
        user.command("Copy as Python")
    user.settle()
    assert repeated(user, tmp_path, capsys).weights.tolist() == user.network.weights.tolist()


def test_a_script_stops_at_an_edit_by_hand(user):
    user.drop(*XOR)
    user.train()
    user.click(user.canvas, user.unit(4))
    user.type("3")
    user.train()
    assert list(describe_changes(user.document.project.runs[0])) == [(1000, "edited")]
    user.command("Copy as Python")
    script = QApplication.clipboard().text()
    assert script.count("nnsim.train(") == 1 and "edited by hand" in script


def test_a_long_epoch_is_drawn_as_it_goes(user):
    network = nnsim.build("4-3-2", seed=0)
    user.document.open(
        nnsim.Project(network, settings=Settings(shuffle=False)).with_set(patterns := random_patterns(network, 10))
    )
    user.choose("Pace", "One pattern")
    for _ in range(3):
        user.click("Step")
        user.settle()
    chart = drawn(user)
    trail = next(mark for mark in chart.figure.marks if isinstance(mark, Line) and len(mark.x))
    first = nnsim.evaluate(network, patterns.take(np.arange(1))).sse
    assert trail.x.tolist() == pytest.approx([0.1, 0.2, 0.3]) and trail.y[0] == pytest.approx(10 * first)


def test_rare_settings_are_folded_unless_in_use(user):
    fields = user.window.control_panel.settings_form.fields
    assert [name for name, field in fields.items() if field.isVisible()] == ["epochs", "shuffle", "seed"]
    user.click("More settings")
    assert fields["goal"].text() == "off"
    user.fill("Error goal", "0.5")
    user.window.side.ensureWidgetVisible(user.find("More settings"))
    user.click("More settings")
    assert fields["goal"].isVisible() and not fields["noise"].isVisible()
    user.fill("Error goal", "Off")
    assert user.document.project.settings.goal == 0


def test_a_slider_sets_the_rate_in_one_step(user):
    slider, before = user.find("Learning rate slider"), user.document.project
    handle = QPointF(6 + (slider.width() - 12) * slider.value() / slider.maximum(), slider.height() / 2)
    user.drag(slider, handle, handle - QPointF(40, 0), handle - QPointF(80, 0))
    assert 0.002 < user.document.project.rule.eta < 0.02
    assert user.find("Learning rate").text() == f"{user.document.project.rule.eta:g}"
    user.press("Ctrl+Z")
    assert user.document.project is before


def test_the_top_bar_names_its_set(user):
    user.drop(*FONT)
    assert user.find("Measured set").text() == "on font (training)"
    user.command("Split")
    user.click("OK")
    user.document.show_pattern(0, 2)
    user.settle()
    assert user.find("Measured set").text() == "on font validation"


def test_the_runs_export_as_a_whole_table(user, tmp_path):
    user.drop(*XOR)
    user.fill("Epochs", "2")
    for _ in range(20):
        user.press("Ctrl+I")
        user.train()
    pane = user.view("Runs")
    with user.answering(tmp_path / "a.svg"):
        user.click(pane._export)
    user.settle()
    drawing = (tmp_path / "a.svg").read_text("utf-8")
    assert all(f">{number}: Backpropagation" in drawing for number in (1, 20)) and ">Seed<" in drawing
