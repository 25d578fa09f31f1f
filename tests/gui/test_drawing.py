"""The network editor."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

import nnsim
from tests.gui.user import SHIFT, User
from tests.support import shared


def ends(network):
    return set(zip(network.links.source.tolist(), network.links.target.tolist(), strict=True))


def link(user, source, target, kind=None):
    user.drag(user.canvas, user.port(source), user.frame(target).center() + QPointF(3, 3))
    if kind:
        user.click(kind)
    user.press("Return")


def test_xor_in_three_actions(user):
    user.draw("2-2-1")
    user.click("XOR")
    user.press("Space")
    assert user.actions == 3
    user.settle()
    assert nnsim.predict(user.network, user.document.patterns).round().ravel().tolist() == [0, 1, 1, 0]


def test_the_font_network_in_fifteen_actions(user):
    for sizes, across, down in (("24x24", 0.2, 0.5), ("4x6", 0.65, 0.25), ("4x6", 0.65, 0.8), ("5x15", 0.93, 0.5)):
        user.draw(sizes, across, down)
    _, upper, lower, _ = (layer.id for layer in user.network.layers)
    link(user, "Input", upper, "Rows")
    link(user, "Input", lower, "Columns")
    link(user, upper, "Output")
    link(user, lower, "Output")
    assert user.actions <= 15
    original = nnsim.load_network(shared("snns/examples/font_untrained.net"))
    assert user.network.units.role.tolist() == original.units.role.tolist()
    assert ends(user.network) == ends(original)


def test_the_popover_counts_links_before_it_makes_them(user):
    user.draw("6x6", 0.2)
    user.draw("2x2", 0.7)
    user.drag(user.canvas, user.port("Input"), user.frame("Output").center())
    for kind, text in (
        ("Full", "144 new"),
        ("Random", "108 new"),
        ("Rows", "needs 6 units"),
        ("Receptive fields", "36 new"),
    ):
        user.click(kind)
        assert text in user.canvas.popover.count.text()
    assert len(user.canvas.popover.preview[0]) == 36 and user.network.n_links == 0
    user.press("Escape")
    assert user.canvas.popover is None and user.network.n_links == 0


def test_single_links_are_drawn_changed_and_deleted(user):
    user.draw("2-2-1")
    user.click("XOR")
    user.settle()
    before = user.network
    user.drag(user.canvas, user.unit(0), user.unit(4))
    assert ends(user.network) - ends(before) == {(0, 4)}
    user.press("Delete")
    assert user.network == before
    middle = (user.unit(2) + user.unit(4)) / 2
    user.click(user.canvas, middle)
    user.scroll(middle, 3)
    user.settle()
    np.testing.assert_allclose(user.network.weights - before.weights, [0, 0, 0, 0, 0.3, 0], atol=1e-6)
    assert user.window.probe.reading.values[4] == nnsim.predict(user.network, [0, 0])[0, 0]


def test_feedback_and_self_links_are_marked_with_a_fix(user):
    user.draw("2-2-1")
    before = user.network
    user.drag(user.canvas, user.unit(4), user.unit(2))
    user.click("Link tool")
    user.drag(user.canvas, user.unit(3), user.unit(3) + QPointF(70, 0), user.unit(3))
    assert ends(user.network) - ends(before) == {(4, 2), (3, 3)}
    assert "A cycle is closed by 2 links" in user.notices and len(user.canvas.problems[0].links) == 2
    user.click("Remove the links")
    assert user.network == before and not user.canvas.problems


def test_a_mismatch_offers_to_resize(user):
    user.draw("3x7-4")
    user.drop(nnsim.examples() / "encoder_4.pat")
    assert "The patterns have 4 inputs, the network 21" in user.notices
    user.click("Resize the input layer")
    assert (user.network.n_inputs, user.network.n_links, user.notices) == (4, 16, "")


def test_moving_resizing_and_cancelling(user):
    user.draw("2-2-1")
    before, step = user.network, 84 * user.canvas.camera.zoom
    user.drag(user.canvas, user.title("Hidden"), user.title("Hidden") + QPointF(0, -60), release=False)
    user.press("Escape")
    user.click(user.canvas, QPointF(5, 5))
    assert user.network is before
    user.drag(user.canvas, user.title("Hidden"), user.title("Hidden") + QPointF(0, -60))
    assert user.network.layer("Hidden").y == pytest.approx(
        before.layer("Hidden").y - 60 / user.canvas.camera.zoom, abs=1
    )
    corner = user.frame("Hidden").bottomRight()
    user.drag(user.canvas, corner, corner + QPointF(0, step))
    assert (user.network.n_units, user.network.n_links) == (6, 9)
    assert set(before.weights) < set(user.network.weights)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.network is before


def test_a_layer_dropped_on_a_ribbon_is_inserted(user):
    user.draw("5x5-3x5")
    user.draw("6", 0.62, 0.03)
    user.press("F")
    ribbon = user.canvas.camera.point(QPointF(*user.canvas.viewport.scene.ribbons[0].middle.tolist()))
    user.drag(user.canvas, user.title(3), ribbon)
    assert user.network.n_links == 25 * 6 + 6 * 15
    assert [layer.id for layer in sorted(user.network.layers, key=lambda layer: layer.x)] == [1, 3, 2]


def test_selecting(user):
    user.draw("2-3-1")
    user.drag(user.canvas, user.frame("Input").topLeft() - QPointF(20, 30), user.unit(4) + QPointF(9, 9))
    assert user.document.units.tolist() == [0, 1, 2, 3, 4]
    user.click(user.canvas, user.unit(1), SHIFT)
    assert user.document.units.tolist() == [0, 2, 3, 4]
    user.press("Escape", "PgDown", "PgDown", "Down", "Down")
    assert user.document.units.tolist() == [3]
    user.press("I")
    assert user.document.links.tolist() == [2, 3]


def test_the_inspector_changes_many_units_at_once(user):
    user.draw("2-3-1")
    user.click(user.canvas, user.title("Hidden"))
    assert user.find("Bias").placeholderText() == "mixed"
    user.fill("Bias", "-0,25")
    user.fill("Layer", "<b>Code</b> & co")
    user.choose("Activation", "Logistic with steepness")
    user.fill("Parameter", "4")
    user.click("Frozen")
    units = user.network.units.take(user.network.members("<b>Code</b> & co"))
    assert set(zip(units.bias, units.activation, units.frozen, strict=True)) == {(-0.25, "Act_SteepLogistic(4)", True)}
    user.fill("Bias", "nan")
    assert "not a finite number" in user.notices and user.find("Bias").text() == "-0.25"


def test_copy_and_paste_between_windows(user, program, qtbot):
    user.draw("2-3-1")
    user.press("Ctrl+A", "Ctrl+C", "Ctrl+Shift+N")
    other = User(program.windows[1], qtbot)
    other.press("Ctrl+V")
    assert other.network.links == user.network.links
    assert other.network.layers == user.network.layers


def test_duplicate_align_shortcuts_and_layout(user):
    user.draw("2-3-1")
    user.click(user.canvas, user.title("Hidden"))
    user.press("Ctrl+D", "Alt+Right")
    assert user.network.n_links == 18 and user.network.layer("Hidden 2").x == user.network.layer("Hidden").x + 20
    user.click(user.canvas, user.title("Hidden"), SHIFT)
    user.command("Align left")
    assert user.network.layer("Hidden 2").x == user.network.layer("Hidden").x
    user.command("shortcuts add")
    user.press("A")
    assert user.network.n_links == 20 and user.network.layer("Hidden 2").y == -user.network.layer("Hidden").y


def test_a_network_by_keyboard_alone(user):
    for sizes in ("3x2", "2"):
        user.press("N")
        user.type(sizes)
    user.press("L", "Down", "Down", "Down", "Return")
    assert ends(user.network) == {(0, 6), (1, 6), (2, 6), (3, 7), (4, 7), (5, 7)}


def test_zoom_pan_and_fit(user):
    user.drop(nnsim.examples() / "font_untrained.net")
    user.press("F")
    fitted, at = user.canvas.camera, user.unit(580)
    assert len(user.canvas.viewport.single_links) == 0
    user.scroll(at, 8)
    assert (user.unit(580) - at).manhattanLength() < 1e-6 and len(user.canvas.viewport.single_links) > 100
    user.drag(user.canvas, at, at + QPointF(40, 0), button=Qt.MouseButton.MiddleButton)
    assert user.unit(580).x() == pytest.approx(at.x() + 40)
    user.press("F")
    assert user.canvas.camera == fitted
