"""Whatever a user does, also during training, raises no exception."""

import os
import traceback

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton, QTabBar, QWidget

from nnsim.experiments.exercises import shipped
from nnsim.gui.canvas.tools import Tool
from nnsim.gui.parts.chart import Chart
from nnsim.gui.parts.widgets import Choice, Field
from tests.gui.user import RIGHT

ACTIONS = int(os.environ.get("NNSIM_TEST_ACTIONS", 300))
_LEFT_OUT = ("Close window", "Quit", "New window", "Print the canvas", "Dark theme", "Coupons (synthetic) example")
_TYPED = ("3", "2-3-2", "1-4-1", "4x3", "0", "-1", "1e30", "0,5", "abc", "<b>|'\"", "")


def dismiss_dialog():
    if dialog := QApplication.activeModalWidget():
        discard = isinstance(dialog, QMessageBox) and dialog.button(QMessageBox.StandardButton.Discard)
        discard.click() if discard else dialog.reject()


def point_at_something(user, rng, anywhere):
    """A random place is seldom on a unit, a ribbon or a note."""
    viewport = user.canvas.viewport
    places = [
        *viewport.scene.centres[rng.permutation(user.network.n_units)[:4]].tolist(),
        *(ribbon.middle.tolist() for ribbon in viewport.scene.ribbons[:2]),
        *((note.x, note.y) for note in viewport.scene.notes[:2]),
    ]
    pixels = [anywhere, *(viewport.camera.point(QPointF(*place)) for place in places)]
    start, end = (pixels[k] for k in rng.integers(len(pixels), size=2))
    if viewport.area.contains(start):
        gestures = (
            lambda: user.click(user.canvas, start),
            lambda: user.click(user.canvas, start, button=RIGHT),
            lambda: user.double_click(user.canvas, start),
            lambda: user.drag(user.canvas, start, anywhere, end),
        )
        gestures[rng.integers(len(gestures))]()


def act(user, rng):
    window = user.window

    def any_of(kind):
        found = [each for each in window.findChildren(kind) if each.isVisible() and each.isEnabled()]
        return found[rng.integers(len(found))] if found else None

    def places(widget, count):
        return [QPointF(*(rng.random(2) * (widget.width(), widget.height())).tolist()) for _ in range(count)]

    kind = rng.choice(
        ["command", "train", "draw", "drag", "choose", "type", "button", "tab", "exercise", "tool", "point", "key"],
        p=[0.25, 0.07, 0.04, 0.16, 0.1, 0.05, 0.07, 0.03, 0.02, 0.04, 0.12, 0.05],
    )
    if kind == "command":
        actions = [
            each for each in window.commands.all if each.text().rstrip("…") not in _LEFT_OUT and each.isEnabled()
        ]
        actions[rng.integers(len(actions))].trigger()
    elif kind == "exercise":
        window.exercises.open(rng.choice([path for path in shipped() if "coupons" not in path.name]))
    elif kind == "train":
        window.train_or_pause()
    elif kind == "draw" and window.canvas.isVisible():
        window.canvas.ask_for_size(*places(window.canvas, 1))
        window.canvas.popover.entry.setText(str(rng.choice(_TYPED)))
        window.canvas.popover.accept()
    elif kind == "drag":
        surfaces = [
            each
            for each in (
                window.canvas,
                *window.findChildren(Chart),
                *(pane.body for pane in window.views.panes.values()),
            )
            if not each.visibleRegion().isEmpty()
        ]
        for surface in rng.permutation(surfaces)[:1]:
            user.drag(surface, *places(surface, rng.integers(1, 3)))
            user.scroll(*places(surface, 1), int(rng.integers(-2, 4)), surface)
    elif kind == "tool":
        window.canvas.choose_tool(rng.choice(list(Tool)))
    elif kind == "point" and window.canvas.isVisible():
        point_at_something(user, rng, *places(window.canvas, 1))
    elif kind == "key":
        for key in rng.choice(["1", "-", "5", "Tab", "Shift+Tab", "Return", "Escape", "X"], 3):
            if QApplication.activeWindow():
                user.press(key)
    elif kind == "choose" and (choice := any_of(Choice)) and choice.count():
        choice.setCurrentIndex(index := int(rng.integers(choice.count())))
        choice.activated.emit(index)
    elif kind == "type" and (field := any_of(Field)):
        field.selectAll()
        field.insert(str(rng.choice(_TYPED)))
        field.editingFinished.emit()
    elif kind == "button" and (button := any_of(QPushButton)) and not button.menu():
        button.click()
    elif kind == "tab" and (tabs := any_of(QTabBar)):
        user.click(tabs, *places(tabs, 1))


@pytest.mark.parametrize("seed", range(int(os.environ.get("NNSIM_TEST_SEEDS", 2))))
def test_random_actions(user, qtbot, seed):
    rng, timer = np.random.default_rng(seed), QTimer(interval=1)
    timer.timeout.connect(dismiss_dialog)
    timer.start()
    user.window.greet()
    with qtbot.captureExceptions() as exceptions:
        for _ in range(ACTIONS):
            act(user, rng)
            qtbot.wait(3)
            if popup := QApplication.activePopupWidget():
                popup.close()
        user.window.tasks.cancel()
    timer.stop()
    assert not exceptions, "".join(traceback.format_exception(*exceptions[0]))
    qtbot.wait(10)
    assert len(user.window.findChildren(QWidget)) < 1500  # every view and page makes some 1,100
