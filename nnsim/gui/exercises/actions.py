"""What the commands do with exercises: open one from the gallery, set the window up for it, and make one."""

import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nnsim.experiments.exercises import handout, made_into_exercise
from nnsim.experiments.marking import Marks, Submission, mark
from nnsim.experiments.outcome import Outcome
from nnsim.formats import registry
from nnsim.gui.background import Kernels, Task
from nnsim.gui.exercises.gallery import Gallery
from nnsim.gui.exercises.homework import HandInDialog, MarksWindow
from nnsim.gui.exercises.making import Demands, ExerciseDialog
from nnsim.project.exercise import Exercise
from nnsim.project.project import Project

if TYPE_CHECKING:
    from nnsim.gui.shell.window import Window


class ExerciseActions:
    def __init__(self, window: Window, kernels: Kernels) -> None:
        self._window, self._document, self._kernels = window, window.document, kernels
        self._has_set_up = False
        self._draft: tuple[Exercise, Demands] | None = None  # what was typed, in case it could not be saved
        window.exercise_bar.next_wanted.connect(self.choose)
        window.exercise_bar.hand_in_wanted.connect(self.hand_in)
        window.document.replaced.connect(self._set_up)
        window.exercise_bar.solved.connect(self._show_solution)

    def choose(self) -> None:
        Gallery(self._window, self.open).open()

    def open(self, path: Path) -> None:
        """Open an exercise. The document forgets its `path`, so that saving cannot replace the file."""
        self._window.tasks.start("Opening the exercise", lambda _: registry.load_project(path), self._take)

    def _take(self, project: Project) -> None:
        if self._window.files.may_discard():
            self._document.open(project, is_greeting=True)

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

    def export_handout(self) -> None:
        def save(made: Project) -> None:
            self._window.files.export(
                "Export the handout", (".nnsim",), "handout", lambda path, _: registry.save_project(made, path)
            )

        project = self._document.project
        self._window.tasks.start("Making the handout", lambda _: handout(project), save)

    def hand_in(self) -> None:
        def keep(exercise: Exercise, saves: bool) -> None:
            if exercise != self._document.project.exercise:
                self._document.edit("Name and answers", lambda project: replace(project, exercise=exercise))
            if saves:  # without the timelines, which may be large
                project = self._document.project
                work = replace(project, runs=tuple(replace(run, moments=()) for run in project.runs))
                stem = re.sub(r"[^\w-]+", "_", f"{exercise.student} {exercise.title}")
                self._window.files.export(
                    "Hand in", (".nnsim",), stem, lambda path, _: registry.save_project(work, path)
                )

        self._document.about_to_edit.emit()
        if exercise := self._document.project.exercise:
            HandInDialog(self._window, exercise, keep).open()

    def mark(self, is_zip: bool) -> None:
        """Against the exercise in this window. A student's work then takes its place."""
        window, project = self._window, self._document.project

        def show(submission: Submission) -> None:
            window.tasks.start(f"Opening {submission.name}", lambda _: submission.load(), self._take)

        def list_marks(marks: Marks) -> None:
            MarksWindow(window, marks, show, lambda: window.tables.export("Export the marks", marks.table)).show()

        def work(source: Path, task: Task) -> Marks:
            self._kernels.wait(task)
            return mark(project, source, task.report)

        title = "The submissions"
        for source in window.files.choose_file(title, "Zip (*.zip)") if is_zip else window.files.choose_folder(title):
            window.tasks.start("Marking", partial(work, source), list_marks)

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
            window.tasks.start(
                "Checking the goals", lambda _: made_into_exercise(project, exercise, demands.keeps_network), save
            )

        demands = Demands()
        if result and not math.isnan(result.accuracy):
            demands = Demands(accuracy=math.floor(100 * result.accuracy))
        elif result and result.sse < 1e11:
            demands = Demands(accuracy=0, sse=float(f"{1.3 * result.sse:.2g}"))
        draft = self._draft or (project.exercise or Exercise(project.network.name, "", ()), demands)
        ExerciseDialog(window, project, *draft, check).open()
