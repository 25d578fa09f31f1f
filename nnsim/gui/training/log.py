"""The log: a line for each thing that was done, and the error at intervals."""

import time

from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from nnsim.errors import counted
from nnsim.gui.document import Document
from nnsim.network.network import Network
from nnsim.project.project import Project
from nnsim.project.runs import Change, describe

_MOST_LINES = 10_000


def _size_of(network: Network) -> str:
    return f"{counted(network.n_units, 'unit')}, {counted(network.n_links, 'link')}"


def _details(before: Project, after: Project) -> str:
    if type(before.rule) is not type(after.rule):
        return after.rule.title
    if before.settings.epochs != after.settings.epochs:
        return f"epochs {before.settings.epochs:,} → {after.settings.epochs:,}"
    if _size_of(before.network) != _size_of(after.network):
        return _size_of(after.network)
    if len(after.sets) > len(before.sets):
        patterns = after.sets[-1].patterns
        return f"{patterns.name or 'a set'}, {counted(len(patterns), 'pattern')}"
    return describe(*(Change(0, "parameters", each.rule, each.settings) for each in (before, after)))


class Log(QTextDocument):
    def __init__(self, document: Document) -> None:
        super().__init__(undoRedoEnabled=False, maximumBlockCount=_MOST_LINES)
        self.setDocumentLayout(QPlainTextDocumentLayout(self))
        self._document, self._last_key = document, object()
        document.replaced.connect(self._note_opening)
        document.committed.connect(self._note_edit)
        document.stepped.connect(self.note)

    def note(self, text: str) -> None:
        """Add a line of `text`, after the time of day."""
        cursor = QTextCursor(self)
        cursor.movePosition(QTextCursor.MoveOperation.End)
        if not self.isEmpty():
            cursor.insertBlock()
        cursor.insertText(f"{time.strftime('%H:%M:%S')}  {' '.join(text.splitlines())}")
        self._last_key = object()

    def _note_opening(self) -> None:
        if self._document.network.n_units or self._document.project.sets:
            self.note(f"Opened {self._document.title}: {_size_of(self._document.network)}")

    def _note_edit(self, title: str, before: Project, merge_key: object) -> None:
        """One line for each undo step. Training writes its own."""
        if title != "Training" and (merge_key is None or merge_key != self._last_key):
            details = _details(before, self._document.project)
            self.note(f"{title}: {details}" if details else title)
            self._last_key = merge_key
