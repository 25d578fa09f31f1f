"""What the commands do with exercises: open one from the gallery, set the window up for it, and make one."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nnsim.experiments.exercises import handout
from nnsim.experiments.outcome import Outcome
from nnsim.formats import registry
from nnsim.gui.exercises.gallery import Gallery
from nnsim.gui.exercises.making import Demands, ExerciseDialog
from nnsim.project.exercise import Exercise
from nnsim.project.project import Project

if TYPE_CHECKING:
    from nnsim.gui.shell.window import Window


class ExerciseActions:
    def __init__(self, window: Window) -> None:
        self._window, self._document = window, window.document
        self._has_set_up = False
        self._draft: tuple[Exercise, Demands] | None = None  # what was typed, in case it could not be saved
        window.exercise_bar.next_wanted.connect(self.choose)
        window.document.replaced.connect(self._set_up)
        window.exercise_bar.solved.connect(self._show_solution)

    def choose(self) -> None:
        Gallery(self._window, self.open).open()

    def open(self, path: Path) -> None:
        """Open an exercise. The document forgets its `path`, so that saving cannot replace the file."""

        def take(project: Project) -> None:
            if self._window.files.may_discard():
                self._document.open(project, is_greeting=True)

        self._window.tasks.start("Opening the exercise", lambda _: registry.load_project(path), take)

    def _set_up(self) -> None:
        window, exercise = self._window, self._document.project.exercise
        if exercise or self._has_set_up:
            window.views.open_only(exercise.views if exercise else [])
            window.graph.logarithmic.setChecked(bool(exercise and exercise.is_logarithmic))
        self._has_set_up, self._draft = exercise is not None, None
        if exercise:
            if exercise.page == "data":
                window.show_data()
            else:
                window.show_page(window.experiments_page if exercise.page == "experiments" else window.network_page)

    def _show_solution(self, outcome: Outcome | None) -> None:
        window = self._window
        window.show_page(
            window.experiments_page
            if outcome
            else window.results_page
            if self._document.project.recipe
            else window.network_page
        )
        window.canvas.fit()

    def make(self) -> None:
        self._document.about_to_edit.emit()
        project, result, window = self._document.project, self._window.probe.reading.whole_set, self._window

        def save(made: Project) -> None:
            window.files.export(
                "Save the exercise", (".nnsim",), "exercise", lambda path, _: registry.save_project(made, path)
            )

        def check(exercise: Exercise, demands: Demands) -> None:
            self._draft = exercise, demands
            exercise = replace(
                exercise, id="", views=tuple(window.views.open_ids), is_logarithmic=window.graph.logarithmic.isChecked()
            )
            window.tasks.start("Checking the goals", lambda _: handout(project, exercise, demands.keeps_network), save)

        demands = Demands()
        if result and not math.isnan(result.accuracy):
            demands = Demands(accuracy=math.floor(100 * result.accuracy))
        elif result and result.sse < 1e11:
            demands = Demands(accuracy=0, sse=float(f"{1.3 * result.sse:.2g}"))
        draft = self._draft or (project.exercise or Exercise(project.network.name, "", ()), demands)
        ExerciseDialog(window, project, *draft, check).open()
