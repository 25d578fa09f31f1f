"""Copies cells to the clipboard. Spelling millions of them takes seconds, so that is done off the window's thread."""

from collections.abc import Callable

from PySide6.QtGui import QGuiApplication

from nnsim.errors import Report
from nnsim.gui.background import Tasks

CELLS_AT_ONCE = 20_000  # so few are there before the next key is pressed
_MOST_CELLS = 100_000_000  # as for a sheet of a workbook


def copy_cells(tasks: Tasks, count: int, spell: Callable[[Report], str]) -> None:
    clipboard = QGuiApplication.clipboard()
    if count <= CELLS_AT_ONCE:
        clipboard.setText(spell(lambda _: None))
    elif count > _MOST_CELLS:
        tasks.failed.emit(
            f"The clipboard takes up to {_MOST_CELLS:,} cells, not {count:,}. Select fewer, or export them."
        )
    else:
        clipboard.clear()  # so that an early paste does not bring what was copied before
        tasks.start("Copying", lambda task: spell(task.report), clipboard.setText)
