"""The student's dialog for handing in, and the lecturer's list of marks."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QWidget

from nnsim.errors import counted
from nnsim.experiments.marking import Marks, Submission
from nnsim.gui.parts.widgets import button, column, label, row
from nnsim.gui.tables.grid import RowsView
from nnsim.project.exercise import Exercise


class HandInDialog(QDialog):
    """What is typed is kept in the project whichever way it closes, so that answers can be written bit by bit."""

    def __init__(self, parent: QWidget, exercise: Exercise, action: Callable[[Exercise, bool], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Hand in")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._exercise, self._action, self._name = exercise, action, QLineEdit(exercise.student)
        self._name.setAccessibleName("Your name")
        layout, self._answers = column(label("Your name", "heading"), self._name, margin=16), list[QPlainTextEdit]()
        for k, question in enumerate(exercise.questions):
            self._answers.append(answer := QPlainTextEdit("".join(exercise.answers[k : k + 1])))
            answer.setAccessibleName(f"Answer {k + 1}")
            answer.setTabChangesFocus(True)
            answer.setMinimumHeight(44)
            layout.addWidget(label(question, wrap=True))
            layout.addWidget(answer)
        save = button("Save…", self.accept, "primary")
        save.setEnabled(bool(exercise.student))
        self._name.textChanged.connect(lambda name: save.setEnabled(bool(name.strip())))
        layout.addWidget(
            label("A goal on the test set is judged by the network that is on the canvas now.", "muted", wrap=True)
        )
        layout.addLayout(row(None, button("Later", self.reject), save))
        self.setLayout(layout)
        self.setFixedWidth(520)

    def done(self, result: int) -> None:
        answers = tuple(each.toPlainText().strip() for each in self._answers)
        super().done(result)
        self._action(replace(self._exercise, student=self._name.text().strip(), answers=answers), bool(result))


class MarksWindow(QDialog):
    def __init__(
        self, parent: QWidget, marks: Marks, show: Callable[[Submission], object], export: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Marks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._marks, self._show, self.rows = marks, show, RowsView("Marks")
        self.rows.show_rows(marks.table)
        self.rows.clicked.connect(self._open)
        self.rows.activated.connect(self._open)
        about = label(f"{counted(len(marks.table), 'file')}. A click on a row opens that work.", "muted")
        self.setLayout(column(self.rows, row(about, None, button("Export…", export, "primary")), margin=12))
        self.resize(960, 420)

    def _open(self, index: QModelIndex) -> None:
        self._show(self._marks.submissions[int(self.rows.cells.rows[index.row()])])
