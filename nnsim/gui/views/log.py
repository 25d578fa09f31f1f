"""The pane that shows the log."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit

from nnsim.formats.files import writing
from nnsim.gui.parts.widgets import button, row
from nnsim.gui.training.scripting import copy_as_python
from nnsim.gui.views.pane import Pane, Surroundings
from nnsim.views.figure import Subject


class LogPane(Pane):
    ID, TITLE = "log", "Log"

    def __init__(self, around: Surroundings) -> None:
        self.text = QPlainTextEdit(readOnly=True)
        super().__init__(self.TITLE, around, self.text)
        self.text.setDocument(around.log)
        self.text.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.text.setAccessibleName("Lines of the log")
        self._script = button("Copy as Python", lambda: copy_as_python(self.document, around.files))
        self._script.setToolTip("A script that repeats the last run")
        self.tools.addLayout(row(button("Copy", self._copy), self._script, button("Clear", around.log.clear), None))
        self.caption.setText("The error is summed while training, as in the graph.")
        bar = self.text.verticalScrollBar()
        self._end = 0
        bar.rangeChanged.connect(self._follow_end)

    def _follow_end(self, _: int, end: int) -> None:
        """Keep the newest line in view, unless the user has scrolled back."""
        bar = self.text.verticalScrollBar()
        if bar.value() >= self._end:
            bar.setValue(end)
        self._end = end

    def work(self, subject: Subject) -> Callable[[], bool]:
        return lambda: bool(subject.project.runs)

    def show_result(self, result: bool) -> None:
        self._script.setEnabled(result)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.around.log.toPlainText())
        self.around.files.said.emit("Copied the log.")

    def export(self) -> None:
        text = self.around.log.toPlainText()

        def write(path: Path, _: object) -> None:
            with writing(path) as file:
                file.write(text + "\n")

        self.around.files.export("Export the log", [".txt"], "log", write)
