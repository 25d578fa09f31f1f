"""Whatever a user does, also during training, raises no exception."""

import os
import traceback

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton, QTabBar, QWidget

from nnsim.experiments.exercises import shipped
from nnsim.gui.parts.widgets import Choice, Field

ACTIONS = int(os.environ.get("NNSIM_TEST_ACTIONS", 250))
_LEFT_OUT = ("Close window", "Quit", "New window", "Print the canvas", "Dark theme", "Coupons (synthetic) example")
_TYPED = ("3", "2-3-2", "1-4-1", "4x3", "0", "-1", "1e30", "0,5", "abc", "<b>|'\"", "")


def dismiss_dialog():
    if dialog := QApplication.activeModalWidget():
        discard = isinstance(dialog, QMessageBox) and dialog.button(QMessageBox.StandardButton.Discard)
        discard.click() if discard else dialog.reject()


def act(user, rng):
    window = user.window

    def any_of(kind):
        found = [each for each in window.findChildren(kind) if each.isVisible() and each.isEnabled()]
        return found[rng.integers(len(found))] if found else None

    def places(widget, count):
        return [QPointF(*(rng.random(2) * (widget.width(), widget.height())).tolist()) for _ in range(count)]

    kind = rng.choice(
        ["command", "train", "draw", "drag", "choose", "type", "button", "tab", "exercise"],
        p=[0.32, 0.08, 0.05, 0.23, 0.12, 0.06, 0.08, 0.04, 0.02],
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
            for each in (window.canvas, window.graph, *(pane.body for pane in window.views.panes.values()))
            if not each.visibleRegion().isEmpty()
        ]
        for surface in rng.permutation(surfaces)[:1]:
            user.drag(surface, *places(surface, rng.integers(1, 3)))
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
