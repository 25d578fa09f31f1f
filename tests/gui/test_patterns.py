"""The Data page."""

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

import nnsim

# Strokes through the corners of a seven-segment display, as (column, row) of the 3×7 grid.
CORNERS = {"a": (0, 0), "b": (2, 0), "c": (0, 3), "d": (2, 3), "e": (0, 6), "f": (2, 6)}
DIGITS = ["abfea", "bf", "abdcef", "abdcdfe", "acdbf", "bacdfe", "baefdc", "abf", "cabfecd", "dcabfe"]


def place(area, across, down):
    return QPointF(area.left() + area.width() * across, area.top() + area.height() * down)


def paint(user, digit):
    grid = user.find("Pixel painter")
    user.drag(grid, *(place(grid.area, (CORNERS[c][0] + 0.5) / 3, (CORNERS[c][1] + 0.5) / 7) for c in DIGITS[digit]))


def values(patterns):
    return np.hstack([patterns.inputs, patterns.targets]).tolist()


def click_cell(user, row, column):
    table = user.window.data_page.table
    user.click(table.viewport(), QPointF(table.visualRect(table.model().index(row, column)).center()))


def test_painted_digits_are_learned_by_a_perceptron_and_read_from_the_pad(user):
    user.draw("3x7-10")
    user.choose("Learning rule", "Perceptron")
    user.click("Make the outputs threshold units")
    user.click("Paint patterns")
    for digit in range(10):
        paint(user, digit)
        user.type(str(digit))
    digits = user.document.patterns
    assert digits.inputs[7].reshape(7, 3).tolist() == [[1, 1, 1]] + [[0, 0, 1]] * 6
    user.press("Ctrl+1")
    user.train()
    assert nnsim.predict(user.network, digits).tolist() == np.eye(10).tolist()

    user.press("Ctrl+2")
    tabs = user.window.data_page.tools.tabBar()
    user.click(tabs, QPointF(tabs.tabRect(1).center()))
    pad = user.find("Drawing pad")
    user.drag(pad, *(place(pad.area, x, y) for x, y in ((0.55, 0.1), (0.8, 0.1), (0.8, 0.85))))
    user.settle()
    assert user.window.probe.reading.values[user.network.output_units].tolist() == np.eye(10)[7].tolist()


def test_the_table_edits_reorders_deletes_and_pastes(user):
    user.draw("2-2-1")
    user.click("XOR")
    user.click("Data")
    click_cell(user, 1, 2)
    user.press("5")
    user.type(",5")
    assert values(user.document.patterns)[1] == [0, 5.5, 1]
    user.click("Down")
    click_cell(user, 0, 1)
    user.press("Delete")
    user.click("Add row")
    assert values(user.document.patterns) == [[1, 0, 1], [0, 0, 0], [0, 5.5, 1], [1, 1, 0]]
    QApplication.clipboard().setText("0,25\t1\t0\r\n2\t3\t1\r\n")
    click_cell(user, 3, 1)
    user.press("Ctrl+V")
    assert values(user.document.patterns)[3:] == [[0.25, 1, 0], [2, 3, 1]]
    QApplication.clipboard().setText("1\tten")
    user.press("Ctrl+V")
    assert "'ten' is not a number" in user.notices and len(user.document.patterns) == 5


def test_generate_copy_recode_and_assign_roles(user):
    user.draw("4-2-4")
    user.command("Identity")
    user.click("OK")
    user.settle()
    user.activate()
    user.command("Noisy and shifted")
    user.click("OK")
    user.settle()
    user.activate()
    user.choose("Role", "Validation")
    user.choose("Coding", "±1")
    assert [(len(each.patterns), each.use) for each in user.document.project.sets] == [
        (4, "training"),
        (20, "validation"),
    ]
    assert user.document.project.sets[0].patterns.inputs.tolist() == (2 * np.eye(4) - 1).tolist()
    assert set(user.network.units.activation[4:]) == {"Act_TanH"}


def test_points_and_curves_are_painted_in_the_plane(user):
    user.command("Points painted")
    plane = user.window.data_page.plane.plane
    user.click(plane, place(plane.area, 0.25, 0.25))
    user.choose("Class to paint", "■")
    user.click(plane, place(plane.area, 0.5, 0.9))
    np.testing.assert_allclose(values(user.document.patterns), [[0.25, 0.75, 1], [0.5, 0.1, 0]], atol=0.01)
    user.command("Painted curve")
    user.drag(plane, place(plane.area, 0, 1), place(plane.area, 0.99, 0.5))
    painted = user.document.patterns
    assert len(painted) >= 49
    np.testing.assert_allclose(painted.targets, painted.inputs / 2, atol=0.02)


def test_a_folder_of_images(user, tmp_path):
    for name, box in (("left/a.png", (0, 10, 10, 20)), ("right/a.jpg", (20, 10, 30, 20))):
        image = Image.new("RGB", (30, 30), "white")
        image.paste("black", box)
        (tmp_path / name).parent.mkdir()
        image.save(tmp_path / name)
    user.draw("3x3-2")
    with user.answering(tmp_path):
        user.command("Folder of images")
    user.click("OK")
    user.settle()
    patterns = user.document.patterns
    assert (patterns.classes.tolist(), patterns.targets.tolist()) == (["left", "right"], [[1, 0], [0, 1]])
    np.testing.assert_allclose(patterns.inputs, np.eye(9)[[3, 5]], atol=0.03)
