"""Writes `resources/exercises` from the definitions in `scripts/exercises`, each with a picture of its solution."""

import io
import os
import sys
import tempfile
from dataclasses import replace

import numpy as np
from exercises import concept, course, family, modern
from make_screenshots import settle
from PIL import Image, ImageOps, ImageQt
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QApplication

import nnsim
from nnsim.engine.history import SSE
from nnsim.gui.exercises.gallery import PICTURE
from nnsim.gui.parts.frame import Frame
from nnsim.gui.shell.application import prepared_program
from nnsim.gui.shell.window import Window
from nnsim.locations import resources
from nnsim.views.figure import Dots, Figure, Line, Text, span_of
from nnsim.views.signals import Signals


def _figure(window: Window, page: str) -> Figure | None:
    pane, runs = window.views.first, window.document.project.runs
    if window.page is window.experiments_page:
        return window.experiments_page.shown.figures[-1]
    if window.page is window.results_page:
        scores = window.results_page.results.scores
        curves = [Line(*scores.roc(k), k, 3) for k in range(len(scores.classes))]
        return Figure(
            [Line(np.arange(2), np.arange(2), "faint", is_dashed=True), *curves], (-0.02, 1.02), (-0.02, 1.02)
        )
    if pane and pane.title == "Recall":
        recall = pane.recall
        given, recalled = (recall.picture(each, "").marks[0] for each in (recall.start, recall.states[-1]))
        width = given.across[1]
        return Figure(
            [given, recalled._replace(across=(1.2 * width, 2.2 * width))], (0, 2.2 * width), given.up, is_square=True
        )
    if pane or len(runs) < 2 or page == "data":
        return getattr(pane, "figure", None)
    curves = [Line(*run.curve.points(SSE), k, 3) for k, run in enumerate(runs)]
    return Figure(curves, span_of(*(each.x for each in curves)), span_of(np.zeros(1), *(each.y[:1] for each in curves)))


def _painted(figure: Figure) -> QPixmap:
    """Without axes or words, which would be too small to read."""
    marks = [
        mark._replace(label="") if isinstance(mark, Line | Dots) else mark
        for mark in figure.marks
        if not isinstance(mark, Text)
    ]
    figure, pixmap = replace(figure, marks=marks, titles=("", ""), ticks=({}, {})), QPixmap(2 * PICTURE)
    pixmap.fill(QColor("white"))
    with QPainter(pixmap) as painter:
        Frame.within(figure, QRectF(pixmap.rect())).paint(painter)
    return pixmap


def picture_of(window: Window, project: nnsim.Project) -> bytes:
    window.document.open(project)
    if project.exercise.views == ("signals",):  # these show what goes wrong, over a whole run
        window.views.first.set_view(Signals(mode=2 if "Dead" in project.exercise.title else 0))
        window.controller.toggle()
    else:
        window.exercise_bar.solve()
    settle(window)
    if (pane := window.views.first) and pane.title == "Recall":
        pane.smudge()
    for _ in range(3):
        settle(window)
    if not (figure := _figure(window, project.exercise.page)):
        window.views.open_only([])
        window.canvas.fit()
        settle(window)
    image = ImageQt.fromqpixmap(_painted(figure) if figure else window.canvas.grab()).convert("RGB")
    size = 2 * PICTURE.width() - 24, 2 * PICTURE.height() - 24
    image = ImageOps.pad(image.crop(ImageOps.invert(image).getbbox()), size, Image.Resampling.LANCZOS, "white")
    ImageOps.expand(image, 12, "white").quantize(96).save(packed := io.BytesIO(), "PNG", optimize=True)
    return packed.getvalue()


def main(only: str) -> None:
    program = prepared_program(QApplication([]))
    program.start([])
    window = program.windows[0]
    window.resize(1366, 768)
    for section in (course, concept, modern, family):
        for number, make in enumerate(section.ALL, 1):
            name = f"{section.__name__.split('.')[-1]}-{number:02}-{make.__name__.replace('_', '-')}"
            if only in name:
                project = make()
                exercise = replace(project.exercise, id=name, picture=picture_of(window, project))
                pictured = replace(project, exercise=exercise)
                nnsim.save_project(pictured, resources() / "exercises" / f"{name}.nnsim")
    window.document.open(nnsim.Project())
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ.update(NNSIM_STATE=state, NNSIM_THEME="light", QT_QPA_PLATFORM="offscreen")
        main("".join(sys.argv[1:]))
