"""Above the page: an exercise's task, and its goals, ticked off as they are met."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame

from nnsim.experiments.exercises import is_met, with_own_sets, worked
from nnsim.experiments.outcome import Outcome
from nnsim.gui.background import Kernels, Latest, Task, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.widgets import Choice, button, close_button, column, label, row
from nnsim.gui.shell import preferences
from nnsim.gui.training.controller import Controller
from nnsim.project.exercise import Exercise, Goal
from nnsim.project.project import Project

_CHECK_MS = 250


def _is_hidden(goal: Goal, exercise: Exercise) -> bool:
    return goal.measures and goal.set in exercise.hidden_sets


class ExerciseBar(QFrame):
    solved = Signal(object)  # with the solution's last experiment, if it has one
    next_wanted, hand_in_wanted = Signal(), Signal()
    _checked = Signal(object, object)

    def __init__(
        self,
        controller: Controller,
        document: Document,
        tasks: Tasks,
        kernels: Kernels,
        pool: ThreadPoolExecutor,
        outcome: Callable[[], Outcome | None],
    ) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._document, self._kernels, self._pool, self._outcome = document, kernels, pool, outcome
        self._controller, self._next = controller, button("Next exercise…", self.next_wanted.emit, "small")
        self._solving = Latest(tasks, "Working the solution")
        self.met, self._met_by_solution = set[int](), set[int]()
        self._hand_in = button("Hand in…", self.hand_in_wanted.emit, "small")
        self._is_busy = False
        self._title, self.text, self.goals = label(style="title"), label(wrap=True), label(wrap=True)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.goals.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.goals.setFixedWidth(300)
        self.goals.setAccessibleName("Goals")
        self._parts = {title: button(title, style="small") for title in ("Task", "Hint", "Solution")}
        for part in self._parts.values():
            part.setCheckable(True)
            part.setAutoExclusive(True)
            part.toggled.connect(self._show_text)
        self._run, self._sets_title, self.sets = (
            button("Run the solution", self.solve, "small"),
            label("Train on", "muted"),
            Choice(),
        )
        self.sets.setAccessibleName("Train on")
        self.sets.setFixedWidth(150)
        self.sets.on_choice(self._train_on)
        heading = row(
            self._title,
            *self._parts.values(),
            self._run,
            self._next,
            self._hand_in,
            None,
            self._sets_title,
            self.sets,
            close_button("Leave the exercise", self._leave),
        )
        words = row(self.text, self.goals, spacing=24)
        words.setStretch(0, 1)
        self.setLayout(layout := column(heading, words, spacing=2))
        layout.setContentsMargins(14, 4, 4, 8)
        self._timer = QTimer(self, singleShot=True, interval=_CHECK_MS)
        self._timer.timeout.connect(self._check)
        self._checked.connect(self._tick, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._follow)
        document.replaced.connect(self._start)
        for change in (tasks.changed, kernels.progressed, controller.state_changed):
            change.connect(self._schedule)
        self.hide()

    @property
    def is_settled(self) -> bool:
        return not (self._is_busy or self._timer.isActive())

    @property
    def _is_solved(self) -> bool:
        exercise = self._document.project.exercise
        return exercise is not None and not exercise.shows_solution and len(self.met) == len(exercise.goals) > 0

    def _start(self) -> None:
        self._solving.cancel()
        self.met, self._met_by_solution = set(), set()
        self._parts["Task"].setChecked(True)
        self._follow()

    def _follow(self) -> None:
        project = self._document.project
        self.setVisible(project.exercise is not None)
        if project.exercise:
            sets = [
                (each.patterns.name, k) for k, each in enumerate(project.sets) if each.use in ("training", "unused")
            ]
            if sets != [(self.sets.itemText(k), value) for k, value in enumerate(self.sets.values)]:
                self.sets.set_items(sets)
            self.sets.show_value(next((k for k, each in enumerate(project.sets) if each.use == "training"), None))
            for widget in (self.sets, self._sets_title):
                widget.setVisible(len(sets) > 1)
            self._show_text()
            self._schedule()

    def _show_text(self) -> None:
        if exercise := self._document.project.exercise:
            texts = {
                "Task": "\n".join([exercise.task, *exercise.questions]),
                "Hint": exercise.hint,
                "Solution": exercise.solution or ("Run it to see it." if exercise.steps else ""),
            }
            for title, part in self._parts.items():
                part.setVisible(bool(texts[title]))
            self.text.setText(next((texts[title] for title, part in self._parts.items() if part.isChecked()), ""))
            self._run.setVisible(self._parts["Solution"].isChecked() and bool(exercise.steps))
            state = "  ·  worked solution" if exercise.shows_solution else "  ✓ Solved" if self._is_solved else ""
            self._title.setText(exercise.title + state)
            self._next.setVisible((self._is_solved or exercise.shows_solution) and not exercise.is_handout)
            self._hand_in.setVisible(exercise.is_handout)
            met = self._met_by_solution if exercise.shows_solution else self.met
            lines = (
                f"{'✓' if k in met else '○'}  {goal.text}"
                + " This is judged when it is marked." * _is_hidden(goal, exercise)
                for k, goal in enumerate(exercise.goals)
            )
            self.goals.setText("\n".join(lines))

    def _schedule(self) -> None:
        if self._document.project.exercise and not self._timer.isActive():
            self._timer.start()

    def _check(self) -> None:
        project, outcome = self._document.project, self._outcome()
        if self._is_busy:
            self._timer.start()
        elif (
            project.exercise
            and not project.exercise.shows_solution
            and self._kernels.is_ready
            and self.window().isVisible()
        ):
            # A run may pass through a low validation error without keeping it.
            waits = ("validation", "test") if self._controller.is_running else ()
            left = {k: a for k, a in enumerate(project.exercise.goals) if k not in self.met and a.set not in waits}
            self._is_busy, history = True, self._document.history
            checking = self._pool.submit(lambda: {k for k, goal in left.items() if is_met(goal, project, outcome)})
            checking.add_done_callback(lambda done: self._checked.emit(history, done))

    def _tick(self, history: object, done: Future[set[int]]) -> None:
        self._is_busy = False
        if history is self._document.history and not done.cancelled():
            self.met |= done.result()
            if done.result() and self._is_solved and (exercise := self._document.project.exercise) and exercise.id:
                preferences.remember_solved(exercise.id)
            self._show_text()

    def _train_on(self, index: int) -> None:
        """From the weights before the last run, so that the runs can be compared."""
        self._document.edit(
            "Change training set",
            lambda p: replace(p.with_use(index, "training"), network=p.origin or p.network, origin=None),
        )
        self._document.show_pattern(0, index)

    def _leave(self) -> None:
        self._document.edit("Leave the exercise", lambda project: replace(project, exercise=None))

    def solve(self) -> None:
        self._document.about_to_edit.emit()
        project, exercise = self._document.project, self._document.project.exercise

        def work(task: Task) -> tuple[Project, Outcome | None, set[int]]:
            self._kernels.wait(task)
            assert isinstance(exercise, Exercise)
            last, outcome, met = project, None, set[int]()
            for number, (last, found) in enumerate(worked(project, lambda: task.report(task.share or 0)), 1):
                outcome = found or outcome
                met |= {k for k, goal in enumerate(exercise.goals) if is_met(goal, last, found)}
                task.report(number / len(exercise.steps))
            return last, outcome, met

        def show(result: tuple[Project, Outcome | None, set[int]]) -> None:
            self._met_by_solution = result[2]
            self._document.edit("Run the solution", partial(with_own_sets, result[0]))
            self._document.show_pattern(
                0, next((k for k, each in enumerate(result[0].sets) if each.use == "training"), 0)
            )
            self.solved.emit(result[1])

        if exercise and exercise.steps:
            self._solving.start(work, show)
