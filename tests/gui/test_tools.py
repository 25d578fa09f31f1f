"""The palette, free placing, typing on the canvas, notes and the matrix."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

import nnsim
from nnsim.gui.canvas.matrix import MatrixPopover
from nnsim.gui.canvas.spotlight import delta_boxes
from nnsim.gui.canvas.viewport import inside
from nnsim.network import layout, placing
from tests.gui.test_drawing import ends, link
from tests.gui.user import RIGHT
from tests.support import shared

XOR = nnsim.examples() / "xor.net", nnsim.examples() / "xor.pat"


def on_screen(user):
    """Where each unit is in the window."""
    corner = user.canvas.mapTo(user.window, QPoint())
    return np.add(user.canvas.viewport.pixels, (corner.x(), corner.y()))


def near(first, second):
    return (first - second).manhattanLength() < 2


def test_a_newcomer_draws_xor_with_a_shortcut_and_nothing_moves(user):
    user.click("Unit tool")
    places = [QPointF(*each) for each in ((150, 140), (150, 290), (650, 215), (400, 90))]
    for place in places:
        user.click(user.canvas, place)
    assert [nnsim.Role(role).name for role in user.network.units.role] == ["INPUT", "INPUT", "OUTPUT", "HIDDEN"]
    assert all(near(user.unit(row), places[row]) for row in (0, 2, 3))
    before = on_screen(user)
    user.click("Link tool")
    for source, target in ((0, 3), (1, 3), (3, 2), (0, 2)):
        user.drag(user.canvas, user.unit(source), user.unit(target))
        assert on_screen(user) == pytest.approx(before)
    user.click(user.canvas, user.unit(1))  # two clicks do as well as a drag
    user.hover(user.canvas, user.unit(2))
    user.click(user.canvas, user.unit(2))
    assert ends(user.network) == {(0, 3), (1, 3), (3, 2), (0, 2), (1, 2)} and "learn" in user.notices
    user.click("XOR")
    user.fill("Epochs", "5000")
    user.train()
    assert nnsim.evaluate(user.network, user.document.patterns).accuracy == 1


def test_units_can_be_drawn_from_the_output_backwards(user):
    user.press("U")
    for x in (600, 350, 100):
        user.click(user.canvas, QPointF(x, 200))
    assert [layer.name for layer in user.network.layers] == ["Output", "Hidden", "Input"]


def test_the_layer_tool_asks_for_a_size_and_gives_way_to_selecting(user):
    user.click("Layer tool")
    user.click(user.canvas, QPointF(200, 200))
    user.type("3")
    assert near(user.unit(1), QPointF(200, 200)) and user.find("Select tool").isChecked()


def test_a_unit_leaves_its_grid_snaps_and_returns(user, tmp_path):
    user.draw("2-3-1")
    before, start = user.network, user.unit(2)
    aside = QPointF(user.unit(5).x() + 4, start.y() - 30)
    user.drag(user.canvas, start, aside, release=False)
    assert user.canvas.gesture.guides.lines[0] == before.layer("Output").x
    user.press("Escape")
    user.click(user.canvas, QPointF(5, 5))
    assert user.network is before
    user.drag(user.canvas, start, aside)
    assert user.network.units.is_loose.tolist() == [0, 0, 1, 0, 0, 0] and user.network.links == before.links
    assert user.unit(2).x() == pytest.approx(user.unit(5).x()) and user.unit(2).y() == pytest.approx(aside.y(), abs=1)
    nnsim.save_project(user.document.project, tmp_path / "a.nnsim")
    assert nnsim.load_project(tmp_path / "a.nnsim").network == user.network
    user.drag(user.canvas, user.unit(2), start + QPointF(8, -7))
    assert user.network == before


def test_a_pixel_leaves_its_picture_once_it_is_selected(user):
    user.draw("5x7-3")
    layer, away = user.network.layer("Input"), user.frame("Input").topLeft() + QPointF(-70, 50)
    user.click(user.canvas, user.unit(12))
    user.drag(user.canvas, user.unit(12), away)
    assert np.flatnonzero(user.network.units.is_loose).tolist() == [12] and user.network.layer("Input") == layer
    assert len(user.canvas.viewport.single_links) == 3
    assert "Put back in the grid" in user.offered(user.canvas, user.unit(12))
    user.pick("Put back")
    assert not user.network.units.is_loose.any()


def test_a_unit_joins_another_layer_with_its_links(user):
    user.draw("2-3-2-1")
    before = user.network
    moved = before.units.id[4]
    user.drag(user.canvas, user.unit(4), user.title("Hidden 2"))
    assert user.network.units.id[user.network.members("Hidden 2")].tolist() == [moved, 6, 7]
    assert user.network.layer("Hidden 1").height == 2
    np.testing.assert_array_equal(nnsim.predict(user.network, [1, 0]), nnsim.predict(before, [1, 0]))
    user.drag(user.canvas, user.unit(6), user.title("Output"))
    assert user.network.n_outputs == 2


def test_weights_and_biases_are_typed_one_after_the_other(user):
    user.draw("2-1")
    camera = user.canvas.camera
    user.click(user.canvas, user.unit(0) * 0.6 + user.unit(2) * 0.4)
    user.press("-", "1", ",", "5", "Tab")
    user.type("2e1")
    assert user.network.weights.tolist() == [-1.5, 20] and user.canvas.camera == camera
    user.click(user.canvas, user.unit(2))
    user.press("0")
    user.type(".x")
    assert "not a" in user.canvas.popover.fault.text()
    user.press("Backspace", "2", "5")
    user.click(user.canvas, QPointF(5, 5))  # a click elsewhere keeps it
    assert user.network.biases[2] == 0.25
    user.click(user.canvas, user.unit(2))
    user.press("7", "Escape")
    assert user.network.biases[2] == 0.25


def test_a_threshold_has_one_name(user):
    user.document.open(nnsim.Project(nnsim.build("2-1", activation="Act_Perceptron")))
    user.click(user.canvas, user.unit(2))
    user.press("1")
    texts = [each.text() for each in user.window.findChildren(type(user.window.inspector.heading)) if each.isVisible()]
    assert texts.count("Threshold  θ") == 2 and not any("Bias" in text or "≥ b" in text for text in texts)


def test_a_double_click_renames(user):
    user.draw("2-1")
    user.double_click(user.canvas, user.unit(2))
    user.type("a and b")
    user.double_click(user.canvas, user.title("Input"))
    user.type("Switches")
    assert user.network.units.name[2] == "a and b" and user.network.layers[0].name == "Switches"


def test_notes_and_arrows_are_saved_moved_exported_and_deleted(user, tmp_path):
    user.drop(*XOR)
    user.click("Note tool")
    user.click(user.canvas, QPointF(150, 40))
    user.type("<b>XOR</b> needs a hidden layer")
    user.press("T")
    user.drag(user.canvas, QPointF(560, 40), user.unit(2) + QPointF(30, -30))
    user.type("OR")
    words, arrow = user.document.project.notes
    assert (words.tip, arrow.text) == (None, "OR") and user.document.history.undo_title == "Write note"
    user.drag(user.canvas, QPointF(560, 40), QPointF(600, 77))
    assert user.document.project.notes[1].tip == arrow.tip and user.document.project.notes[1].x > arrow.x
    user.train()
    user.press("Shift+Left", "Ctrl+R")
    nnsim.save_project(user.document.project, tmp_path / "a.nnsim")
    assert len(notes := nnsim.load_project(tmp_path / "a.nnsim").notes) == 2 and notes == user.document.project.notes
    with user.answering(tmp_path / "a.svg"):
        user.command("Export the canvas")
    user.settle()
    assert "<b>XOR</b> needs" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    user.activate()
    user.click(user.canvas, user.canvas.camera.point(QPointF(words.x, words.y)))
    user.press("Delete")
    assert [note.text for note in user.document.project.notes] == ["OR"]


def test_going_back_in_time_keeps_the_drawing(user):
    user.drop(*XOR)
    user.train()
    user.drag(user.canvas, user.unit(2), user.unit(2) + QPointF(60, -40))
    places = layout.centres(user.network)
    user.press("Shift+Left", "Shift+Left")
    assert user.network.progress.epochs < 1000 and np.array_equal(layout.centres(user.network), places)


def test_linked_layers_are_offered_a_replacement(user):
    user.draw("6x6-8")
    before = dict(zip(user.network.link_ids.tolist(), user.network.weights.tolist(), strict=True))
    user.drag(user.canvas, user.port("Input"), user.title("Output"))
    user.click("Random")
    assert user.canvas.popover.replacing.text() == "Keep 216 with their weights, remove 72."
    user.press("Return")
    assert [before[key] for key in user.network.link_ids.tolist()] == user.network.weights.tolist()
    assert user.network.n_links == 216
    link(user, "Input", "Output")
    assert user.network.n_links == 288


def test_a_ribbon_opens_its_matrix_where_links_are_painted_and_typed(user):
    user.draw("4x4-8")
    ribbon = user.canvas.camera.point(QPointF(*user.canvas.viewport.scene.ribbons[0].middle.tolist()))
    places, before = on_screen(user), user.network
    user.click(user.canvas, ribbon)
    cells = user.canvas.popover.cells

    def cell(source, target):
        return QPointF(*cells.frame.pixels(source + 0.5, -target - 0.5)[0].tolist())

    user.drag(cells, cell(2, 1), cell(5, 1), cell(5, 3))
    assert ends(before) - ends(user.network) == {(2, 17), (3, 17), (4, 17), (5, 17), (5, 18), (5, 19)}
    user.drag(cells, cell(3, 1), cell(0, 1))
    assert ends(before) - ends(user.network) == {(4, 17), (5, 17), (5, 18), (5, 19)}
    user.click(cells, cell(3, 1))
    user.press("4", "Tab")
    user.type("-2")
    rows = nnsim.edits.links_between(user.network, [3, 6], [17])
    assert dict(zip(user.network.links.source[rows], user.network.weights[rows], strict=True)) == {3: 4, 6: -2}
    user.scroll(cell(3, 1), 3, cells)
    assert np.ptp(cells.figure.across) < 16 and on_screen(user) == pytest.approx(places)
    user.press(*["Ctrl+Z"] * 4)
    assert user.network is before and isinstance(user.canvas.popover, MatrixPopover)
    user.press("Ctrl+Z")
    assert user.canvas.popover is None


def test_everything_has_a_context_menu(user):
    user.drop(nnsim.examples() / "font_untrained.net", nnsim.examples() / "font.pat")
    user.train()
    ribbon = user.canvas.camera.point(QPointF(*user.canvas.viewport.scene.ribbons[0].middle.tolist()))
    for widget, at, title in (
        (user.canvas, ribbon, "Show as a matrix"),
        (user.canvas, user.title("Output"), "Rename…"),
        (user.canvas, user.unit(580), "Type weight or bias…"),
        (user.window.graph.charts[0], None, "Copy as Python"),
        (user.canvas, QPointF(4, 4), "Add a note here…"),
    ):
        assert title in user.offered(widget, at)
        user.press("Escape")
        user.activate()
    user.click(user.canvas, QPointF(4, 200), button=RIGHT)
    user.pick("Add a unit here")
    assert user.network.n_units == 700


def test_opening_a_view_refits_the_drawing_unless_it_is_zoomed_in(user):
    user.draw("2-2-1")
    user.drag(user.canvas, user.title("Output"), user.title("Output") + QPointF(20, 0))
    wide = user.canvas.camera
    user.view("Weights")
    assert user.canvas.viewport.area.contains(user.canvas.camera.rect(user.canvas.viewport.scene.bounds))
    user.view("Weights")
    assert user.canvas.camera.zoom == pytest.approx(wide.zoom, rel=0.1)
    user.scroll(user.unit(2), 6)
    close = user.canvas.camera
    user.view("Weights")
    assert user.canvas.camera == close


@pytest.mark.parametrize("folder", ["example", "snns"])
def test_a_hand_drawn_font_network_answers_with_the_glyph(user, folder):
    user.draw("24x24-5x15")
    user.drop(nnsim.examples() / "font.pat" if folder == "example" else shared("snns/examples/font.pat"))
    names = user.canvas.viewport.scene.names[user.network.output_units].tolist()
    assert (names[0], names[17]) == ("0", "A")


def test_snns_positions_are_a_layout(user):
    user.drop(shared("snns/examples/encoder.net"))
    user.command("Lay out as in SNNS")
    places, grid = layout.centres(user.network), user.network.units.position[:, :2]
    scale = np.ptp(places[:, 0]) / np.ptp(grid[:, 0])
    assert places - places[0] == pytest.approx((grid - grid[0]) * scale, abs=0.01)
    user.press("A")
    assert user.network.layers == nnsim.load_network(shared("snns/examples/encoder.net")).layers


def test_a_presentation_offers_the_rule_and_restores_the_layout(user):
    user.drop(*XOR)
    user.view("Worked step")
    user.window.across.setSizes([500, 500])
    user.scroll(user.unit(2), 2)
    before = user.window.across.sizes(), user.window.left.sizes(), user.canvas.camera
    user.press("F5")
    user.activate()
    user.fill("Learning rate", "0.7")
    assert user.document.project.rule.eta == 0.7 and not user.window.side.isVisible()
    viewport = user.canvas.viewport
    heads = viewport.camera.points(viewport.scene.curves(viewport.single_links)[:, -1])
    assert not any(inside(heads, box).any() for box, _ in delta_boxes(viewport, {2: -0.0123, 3: 0.0456, 4: 0.789}))
    user.press("F5")
    user.until(lambda: (user.window.across.sizes(), user.window.left.sizes(), user.canvas.camera) == before)
    assert user.window.windowState() == Qt.WindowState.WindowNoState


def test_a_worked_step_fits_the_slide_after_a_presentation_without_it(user):
    user.drop(*XOR)
    user.press("F5", "Esc")
    pane = user.view("Worked step")
    user.press("F5")
    user.settle()
    assert pane.width() <= user.window.views.viewport().width()


def test_a_unit_that_leaves_a_layer_leaves_the_others_where_they_are():
    network = nnsim.build("2-1-2")
    moved = placing.move_into(network, np.array([4]), "Hidden")
    before, after = (dict(zip(each.units.id, layout.centres(each).tolist(), strict=True)) for each in (network, moved))
    assert all(after[key] == before[key] for key in network.units.id[:4])


def test_a_second_unit_far_below_the_first_shares_its_column():
    network = placing.add_unit(nnsim.add_layer(nnsim.Network(), 1, "input", at=(0, 0)), 1, (0, 200))
    assert not network.units.is_loose.any()
    assert layout.centres(network).tolist() == [[0, 0], [0, 200]]
