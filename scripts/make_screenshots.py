"""Takes the pictures of the docs from a real window. Without a desktop, run it under xvfb-run."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import nnsim
from nnsim.experiments.exercises import shipped
from nnsim.gui.shell.application import prepared_program
from nnsim.gui.shell.window import Window
from nnsim.gui.training.worker import Pace

FOLDER = Path(__file__).parents[1] / "docs" / "images"


def settle(window: Window) -> None:
    loop = QEventLoop()
    while True:
        QTimer.singleShot(300, loop.quit)
        loop.exec()
        if window.probe.is_settled and not (window.tasks.running or window.controller.is_running):
            return


def save(window: Window, name: str) -> None:
    settle(window)
    window.grab().save(str(FOLDER / f"{name}.png"))


def font(window: Window) -> None:
    window.files.open([nnsim.examples() / name for name in ("font_untrained.net", "font.pat")])
    for rule in (nnsim.rules.Std_Backpropagation(2), nnsim.rules.BackpropMomentum(0.8, 0.6)):
        settle(window)
        window.controller.reset()
        window.document.edit("Change rule", lambda project, rule=rule: replace(project, rule=rule))
        window.controller.toggle()
    settle(window)
    window.document.show_pattern(17)
    save(window, "font")


def money(window: Window) -> None:
    window.commands.actions["synthetic_mailing.csv.gz"].trigger()
    settle(window)
    window.tables.fit()
    settle(window)
    window.results_page.tabs.setCurrentWidget(window.results_page.money)
    save(window, "money")


def inside(window: Window) -> None:
    window.greet()
    window.controller.toggle()
    settle(window)
    for view in ("decision-regions", "worked-step"):
        window.toggle_view(view)
    window.document.show_pattern(1)
    for _ in range(6):
        settle(window)
        window.step_on(1)
    settle(window)
    save(window, "inside")


def convolution(window: Window) -> None:
    window.document.open(nnsim.load_project(next(each for each in shipped() if "convolution" in each.name)))
    window.document.open(replace(window.document.project, exercise=None))
    window.views.open_only(["filters", "feature-maps"])
    window.controller.toggle()
    settle(window)
    window.document.show_pattern(3)
    save(window, "convolution")
    window.views.open_only([])


def gallery(window: Window) -> None:
    window.exercises.choose()
    settle(window)
    (dialog := QApplication.activeModalWidget()).grab().save(str(FOLDER / "gallery.png"))
    dialog.close()


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    program = prepared_program(QApplication([]))
    program.start([])
    window = program.windows[0]
    window.resize(1366, 768)
    window.controller.set_pace(Pace.UNLIMITED)
    for scene in (font, money, inside, convolution, gallery):
        scene(window)
        window.document.open(nnsim.Project())
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ.update(NNSIM_STATE=state, NNSIM_THEME="light")
        main()
