"""The views, the timeline and the presentation mode."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QLabel

import nnsim
from nnsim.gui.parts import theme
from nnsim.gui.views.registry import VIEWS
from tests.support import exercise_file

XOR = nnsim.examples() / "xor.net", nnsim.examples() / "xor.pat"
NEEDS_OWN_EXAMPLE = {
    "Prototypes": "resonance",
    "Map": "kohonen",
    "Recall": "hopfield",
    "Autoencoder": "autoencoder",
} | dict.fromkeys(("Filters", "Feature maps", "Deciding pixels", "Worst mistakes"), "convolution")


def pixel(pane, x, y):
    return QPointF(*pane.frame.pixels(x, y)[0].tolist())


def on_graph(user, epoch, run=0):
    graph = user.window.graph
    x, y = graph.curves[run, False]
    return graph.charts[0].mapTo(graph, pixel(graph.charts[0], epoch, np.interp(epoch, x, y)))


@pytest.mark.parametrize(
    "title", [each.title for view, each in VIEWS.items() if view not in ("log", "pad", "sliding-window")]
)
def test_each_view_says_what_it_needs_follows_training_and_exports(user, title, tmp_path):
    pane = user.view(title)
    assert pane.need.text().startswith("This view") and pane.need.isVisible()
    user.drop(*([exercise_file(NEEDS_OWN_EXAMPLE[title])] if title in NEEDS_OWN_EXAMPLE else XOR))
    user.window.views.open_only(
        view for view, each in VIEWS.items() if each.title == title
    )  # an example brings its own
    user.settle()
    before = pane.table()
    user.train()
    assert pane.body.isVisible() and (pane.table() != before or title == "Activation function")
    for name in ("a.png", "a.svg", "a.csv"):
        with user.answering(tmp_path / name):
            user.click("Export…")
        user.settle()
    assert len(Image.open(tmp_path / "a.png").getcolors(10**6)) > 20
    assert len(list(ElementTree.parse(tmp_path / "a.svg").iter())) > 20
    assert len((tmp_path / "a.csv").read_text("utf-8").splitlines()) == len(pane.table()) + 1


def test_a_hidden_view_does_no_work(user):
    user.drop(*XOR)
    pane = user.view("Weights")
    figure = pane.figure
    user.click("Close Weights")
    user.train()
    assert pane.figure is figure and user.view("Weights").figure is not figure


def test_a_worked_step_with_hidden_answers_and_its_worksheet(user, tmp_path):
    user.drop(*XOR)
    user.press("Right")
    before, pane = user.network, user.view("Worked step")
    user.click("Hide answers")
    user.press("PgDown")
    user.settle()
    assert pane.page.is_question and user.canvas.spotlight.light.unknown.tolist() == [2, 3, 4]
    user.click("Reveal")
    user.settle()
    assert user.canvas.spotlight.light.unknown.tolist() == [3, 4] and user.canvas.spotlight.light.links.tolist() == [
        0,
        1,
    ]
    user.click("Hide answers")
    user.click("Worksheet…")
    with user.answering(tmp_path / "sheet.pdf", tmp_path / "key.pdf"):
        user.fill("Variants", "3")
    user.settle()
    user.activate()
    for name in ("sheet.pdf", "key.pdf"):
        assert (tmp_path / name).read_bytes().count(b"/Type /Page\n") in (3, 6, 9)
    user.press("PgUp", *["PgDown"] * 10)
    user.settle()
    user.click("Apply")
    expected = nnsim.train(before, user.document.patterns.take([1]), user.document.project.rule, epochs=1).network
    assert user.network.weights.tolist() == expected.weights.tolist() and user.document.pattern_index == 2


def test_dragging_a_threshold_units_line_solves_and(user):
    user.draw("2-1")
    user.click("AND")
    user.document.edit_network(
        "",
        lambda n: nnsim.edits.set_units(
            nnsim.edits.set_links(n, [0, 1], weight=1), [2], activation="Act_Perceptron", bias=0.5
        ),
    )
    pane, start = user.view("Decision regions"), user.network
    assert pane.caption.text().count("✗") == 2 and "0·w₁ + 1·w₂ = 1.00 < θ" in pane.caption.text()
    user.drag(pane.body, pixel(pane, 0.25, 0.25), pixel(pane, 0.75, 0.75))
    user.settle()
    np.testing.assert_allclose([*user.network.weights, user.network.biases[2]], [1, 1, 1.5], atol=0.02)
    assert pane.caption.text().count("✓") == 4
    user.drag(pane.body, pixel(pane, 1.15, 0.35), pixel(pane, 1.15, 0.7))
    assert user.network.weights[1] > 1.3 * user.network.weights[0] > 0
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.network is start


def test_a_preset_and_a_race_from_a_click(user):
    pane = user.view("Error surface")
    user.choose("Preset", "Plateau")
    user.settle()
    user.click(pane.body, pixel(pane, 5, -3))
    user.settle()
    trails = [mark for mark in pane.figure.marks if getattr(mark, "label", "")]
    assert len(trails) == 4
    np.testing.assert_allclose([(each.x[0], each.y[0]) for each in trails], [(5, -3)] * 4, atol=0.1)


def test_views_share_the_selection_with_the_canvas(user):
    user.drop(*XOR)
    pane = user.view("Weights")
    user.click(pane.body, pixel(pane, 1.5, 1.5))
    assert user.document.links.tolist() == [1]
    user.click(user.canvas, user.unit(4))
    user.settle()
    assert pane.figure.titles[1] == "To Output"
    user.click("Close Weights")
    pane = user.view("Activation function")
    user.drag(pane.slider, *(QPointF(pane.slider.width() * share, 8) for share in (0.11, 1)))
    assert user.network.units.activation[2:].tolist() == ["Act_Logistic", "Act_Logistic", "Act_SteepLogistic(10)"]


def test_going_back_in_time_and_branching(user):
    user.drop(nnsim.examples() / "font_untrained.net", nnsim.examples() / "font.pat")
    start = user.document.project
    user.train()
    end, pane = user.network, user.view("Runs")
    user.until(lambda: [len(each[0]) for each in user.window.graph.curves.values()] == [100])
    user.drag(user.window.graph, on_graph(user, 60), on_graph(user, 20))
    then = nnsim.train(start.network, start.patterns(), start.rule, epochs=20, shuffle=False).network
    assert user.network.weights.tolist() == then.weights.tolist()
    user.press("Shift+Right")
    user.fill("Learning rate", "0.5")
    user.train()
    first, branch = user.document.project.runs
    assert (first.curve.epochs, branch.first_epoch, branch.curve.epochs) == (100, 21, 100)
    assert pane.table()["η"].tolist() == ["2.0", "0.5"] and "Shuffle" not in pane.table().names

    cell = pane.grid.visualRect(pane.grid.model().index(0, 0))
    user.click(pane.grid.viewport(), QPointF(cell.center()))
    user.press("F2", "Ctrl+A")
    user.type("<b>fast</b>")
    user.settle()
    user.click(pane.grid.viewport(), QPointF(cell.left() + 12, cell.center().y()))
    user.settle()
    user.until(lambda: list(user.window.graph.curves) == [(1, False)])
    user.click("Restore")
    assert user.network is end and user.document.project.rule == start.rule
    assert user.document.project.runs[0].name == "<b>fast</b>"


def test_the_presentation_fits_a_projector_and_steps(user):
    user.drop(*XOR)
    user.press("F5")
    user.window.showNormal()
    user.window.resize(1024, 768)
    user.activate()
    user.press("PgDown")
    user.settle()
    assert (user.window.width(), user.network.progress.epochs) == (1024, 1)
    labels = [each for each in user.window.findChildren(QLabel) if each.isVisible() and each.text()]
    assert labels and min(each.font().pixelSize() for each in labels) >= 20 <= theme.font(11).pixelSize()
    assert user.window.graph.isVisible() and not user.window.side.isVisible()
    user.press("Escape")
    assert user.window.side.isVisible() and theme.font(11).pixelSize() == 11


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_the_canvas_exports_as_a_figure(user, name, tmp_path):
    user.drop(*XOR)
    with user.answering(tmp_path / name):
        user.command("Export the canvas")
    user.settle()
    content = (tmp_path / name).read_bytes()
    assert {"a.png": b"PNG", "a.svg": b">xor<", "a.pdf": b"%PDF"}[name] in content and len(content) > 5000
