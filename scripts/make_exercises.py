"""Writes `resources/exercises` from the definitions in `scripts/exercises`, each with a picture of its solution."""

import io
import os
import sys
import tempfile
from dataclasses import replace

from exercises import concept, course, family
from make_screenshots import settle
from PIL import Image, ImageOps, ImageQt
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QApplication

import nnsim
from nnsim.gui.application import prepared_program
from nnsim.gui.exercises.gallery import PICTURE
from nnsim.gui.window import Window
from nnsim.locations import resources


def picture_of(window: Window, project: nnsim.Project) -> bytes:
    window.document.open(project)
    window.exercise_bar.solve()
    settle(window)
    window.document.commit("", replace(window.document.project, exercise=None))
    window.canvas.fit()
    if (pane := window.views.first) and pane.title == "Recall":
        pane.smudge()
    for _ in range(5):
        settle(window)
    shown = pane.body if pane and pane.title != "Worked step" else window.canvas if window.shows_canvas else window.page
    if window.page is window.experiments_page:
        shown = window.experiments_page.charts[-1][0]
    is_comparison = shown is window.canvas and len(window.document.project.runs) > 1 and project.exercise.page != "data"
    shown = window.graph if is_comparison else shown
    image = ImageQt.fromqpixmap(shown.grab(QRect(QPoint(), shown.size()))).convert("RGB")
    image = ImageOps.pad(
        image.crop(ImageOps.invert(image).getbbox()),
        (2 * PICTURE.width() - 16, 2 * PICTURE.height() - 16),
        Image.Resampling.LANCZOS,
        "white",
    )
    ImageOps.expand(image, 8, "white").quantize(64).save(packed := io.BytesIO(), "PNG", optimize=True)
    return packed.getvalue()


def main(only: str) -> None:
    program = prepared_program(QApplication([]))
    program.start([])
    window = program.windows[0]
    window.resize(1366, 640)
    for section in (course, concept, family):
        for number, make in enumerate(section.ALL, 1):
            name = f"{section.__name__.split('.')[-1]}-{number:02}-{make.__name__.replace('_', '-')}"
            if only in name:
                project = make()
                pictured = replace(project, exercise=replace(project.exercise, picture=picture_of(window, project)))
                nnsim.save_project(pictured, resources() / "exercises" / f"{name}.nnsim")
    window.document.open(nnsim.Project())
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ.update(NNSIM_STATE=state, NNSIM_THEME="light", QT_QPA_PLATFORM="offscreen")
        main("".join(sys.argv[1:]))
