"""Opening files and training in the window."""

import json
import sys
import threading

import numpy as np
import pytest

import nnsim
from nnsim.gui.parts.theme import DARK, LIGHT, apply
from tests.gui.user import User
from tests.support import DATA, shared, shared_files

FONT = [nnsim.examples() / name for name in ("font_untrained.net", "font.pat")]


def curve(user, run=-1):
    return user.document.project.runs[run].curve.points(0)[1]


def test_the_first_launch_learns_xor_on_space(program, qtbot):
    program.start([])
    user = User(program.windows[0], qtbot)
    assert "Press Space to train" in user.notices
    user.train()
    assert user.find("Accuracy").text() == "100%"
    assert user.window.close()  # nothing here is the user's work, so nothing is asked


def test_font_untrained_follows_the_curve_of_snns_on_space(user):
    case = json.loads((DATA / "snns/reference/font.json").read_text())["cases"][0]
    assert (case["learn"], case["params"][0]) == ("Std_Backpropagation", 2)
    user.drop(shared("snns/examples/font_untrained.net"))
    assert user.network == nnsim.load_network(shared("snns/examples/font_untrained.net"))
    assert "font.pat fits this network" in user.notices
    user.press("Space")
    user.until(lambda: user.network.progress.epochs > 0)
    assert user.find("Pause") and user.network.progress.epochs < 100  # slowly enough to watch
    user.choose("Pace", "Unlimited")
    user.settle()
    np.testing.assert_allclose(curve(user)[:50], case["sse"], rtol=1e-4)
    user.until(lambda: np.array_equal(user.window.graph.curves[0, False][1], curve(user)))


def test_pausing_stepping_and_pace_do_not_change_the_result(user):
    user.drop(*FONT)
    project = user.document.project
    for pace, button in (("One pattern", "Step"), ("1 epoch", "Step"), ("1 epoch", "Step")):
        user.choose("Pace", pace)
        user.click(button)
        user.settle()
        if pace == "One pattern":
            assert user.find("Epoch").text() == "0 + 1"
    assert user.find("Epoch").text() == "2"
    user.choose("Pace", "10 epochs")
    user.click("Train")
    user.until(lambda: user.network.progress.epochs > 3)
    user.click("Pause")
    user.train()
    expected = nnsim.train(project.network, project.patterns(), project.rule, **project.settings.values())
    assert user.network == expected.network
    assert curve(user).tolist() == expected.sse.tolist()


def test_reset_new_weights_and_undo(user):
    user.drop(*FONT)
    untrained = user.network
    user.train()
    trained = user.network
    user.click("Reset")
    assert user.network is untrained
    user.choose("Learning rule", "Rprop")
    user.fill("First step", "0,6")
    user.train()
    assert [run.name[:14] for run in user.document.project.runs] == ["1: Backpropaga", "2: Rprop, Δ₀ 0"]
    assert user.document.project.rule == nnsim.rules.Rprop(0.6)
    user.until(lambda: len(user.window.graph.curves) == 2)
    user.click("New weights")
    assert user.network.progress.epochs == 0 and not np.any(user.network.weights == untrained.weights)
    user.press(*["Ctrl+Z"] * 5)
    assert user.network is trained


def test_a_parameter_out_of_bounds_is_refused(user):
    before = user.document.project.rule
    user.fill("Momentum", "1.5")
    assert user.document.project.rule is before
    assert user.find("Momentum").text() == "0.9"


def test_the_graph_shows_every_measure_with_a_dashed_validation_curve(user):
    user.drop(*FONT)
    user.command("Split")
    user.click("OK")
    user.activate()
    user.train()
    graph = user.window.graph
    user.until(lambda: len(graph.curves) == 2 and len(graph.curves[0, True][1]) == 100)
    assert user.find("Measure").currentText() == "MSE"  # so that sets of different sizes compare
    user.choose("Measure", "SSE")
    sse, held_out = (graph.curves[0, dashed][1] for dashed in (False, True))
    assert held_out[-1] == pytest.approx(nnsim.evaluate(user.network, user.document.project.patterns("validation")).sse)
    for measure, divisor in (("MSE", 90), ("SSE per output", 75)):
        user.choose("Measure", measure)
        np.testing.assert_allclose(graph.curves[0, False][1], sse / divisor)
    user.click("Log scale")
    np.testing.assert_allclose(graph.curves[0, False][1], np.log10(sse / 75))


def test_browsing_patterns_shows_their_activations(user):
    user.drop(*FONT)
    user.press("Right", "Right", "Left")
    assert user.document.pattern_index == 1
    user.click(user.window.strip.viewport(), user.window.strip.rect_of(5).center())
    user.settle()
    shown, inputs = user.window.probe.reading.values, user.document.patterns.inputs[5]
    np.testing.assert_array_equal(shown[user.network.input_units], inputs)
    np.testing.assert_array_equal(shown[user.network.output_units], nnsim.predict(user.network, inputs)[0])


def test_an_edit_pauses_training_which_then_goes_on(user):
    user.drop(nnsim.examples() / "xor.net", nnsim.examples() / "xor.pat")
    user.press("Space")
    user.until(lambda: user.network.progress.epochs > 5)
    user.click(user.canvas, user.title("Hidden"))
    user.fill("Size", "4")
    assert not user.window.controller.is_running and user.network.n_units == 7
    user.train()
    assert (user.network.n_units, user.network.progress.epochs, len(user.document.project.runs)) == (7, 1000, 1)


def test_divergence_is_told(user):
    user.draw("2-1")
    user.click("AND")
    user.click(user.canvas, user.unit(2))
    user.choose("Activation", "Linear")
    user.fill("Learning rate", "50")
    user.train()
    assert "diverged" in user.notices and np.isfinite(user.network.weights).all()


def test_closing_in_mid_run_asks_and_stops_the_worker(user, program):
    user.drop(*FONT)
    user.fill("Epochs", "100,000,000")
    user.choose("Pace", "Unlimited")
    user.click("Train")
    user.until(lambda: user.network.progress.epochs > 0)
    with user.answering("Discard"):
        user.press("Ctrl+W")
    assert not program.windows
    assert "training" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_shown_and_loses_nothing(user, program, monkeypatch):
    user.draw("2-2-1")
    before = user.document.project
    monkeypatch.setattr(sys, "excepthook", program.report)
    monkeypatch.setattr("nnsim.network.layout.arrange", lambda network: 1 / 0)
    user.press("A")
    assert "division by zero" in program.error_box.text() and program.error_box.isVisible()
    assert user.document.project is before
    program.error_box.close()


def test_a_bad_file_gives_its_line_and_changes_nothing(user, tmp_path):
    user.draw("2-2-1")
    before = user.document.project
    (tmp_path / "cut.net").write_text(FONT[0].read_text()[:60_000])
    user.drop(tmp_path / "cut.net")
    assert "cut.net, line" in user.notices and user.document.project is before


def test_recent_files_open_again(user):
    user.drop(FONT[0])
    user.press("Ctrl+N", "Alt+F", *["Down"] * 4, "Right", "Return")
    user.settle()
    assert user.network.n_units == 699


def test_every_stock_network_is_drawn(user, qapp):
    for name in shared_files("snns/examples/*.net"):
        user.drop(shared(name))
        assert user.document.path.name == shared(name).name
        picture = user.canvas.grab().toImage()
        assert (
            len({picture.pixel(x, y) for x in range(0, picture.width(), 9) for y in range(0, picture.height(), 9)}) > 3
        )
    user.drop(shared("snns/examples/art1_letters.net"))
    assert [layer.name for layer in user.network.layers] == ["Input", "Classes", "Prototype"]
    apply(qapp, DARK)
    assert user.canvas.grab().toImage().pixelColor(1, 1).name() == DARK.paper
    apply(qapp, LIGHT)
