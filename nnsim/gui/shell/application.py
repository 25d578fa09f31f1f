"""Starts the program: its windows, recovery after a crash, and the last word on unexpected errors."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QMessageBox

from nnsim.gui.background import Kernels
from nnsim.gui.parts import theme
from nnsim.gui.shell.autosave import Slot
from nnsim.gui.shell.window import Window

_GARBAGE_THRESHOLDS = 700, 10, 10  # per generation; small collections make short pauses


class Program(QObject):
    def __init__(self, application: QApplication, kernels: Kernels) -> None:
        super().__init__()
        self.windows: list[Window] = []
        self.kernels = kernels
        self.error_box: QMessageBox | None = None
        application.setApplicationName("nnsim")
        application.setDesktopFileName("nnsim")
        application.setStyle("Fusion")
        application.setWindowIcon(theme.icon("nnsim", theme.LIGHT.accent))
        theme.follow_system(application)
        application.styleHints().colorSchemeChanged.connect(lambda: theme.follow_system(application))

    def start(self, files: Sequence[Path]) -> None:
        for slot in Slot.abandoned():
            self.new_window().recover(slot)
        if files:
            self.new_window().files.open(files)
        elif not self.windows:
            self.new_window().greet()
        QTimer.singleShot(50, self, self.kernels.start)  # after the first paint

    def new_window(self) -> Window:
        window = Window(self.kernels)
        window.another_wanted.connect(self.new_window)
        window.closed.connect(self._forget_window)
        window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.windows.append(window)
        window.show()
        return window

    def _forget_window(self) -> None:
        self.windows = [window for window in self.windows if window is not self.sender()]

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """Projects are immutable, so a step that failed has changed nothing."""
        details = "".join(traceback.format_exception(kind, error, trace))
        print(details, file=sys.stderr)
        for window in self.windows:
            window.autosave.save_now()
        if self.error_box is None or self.error_box.isHidden():
            cause = (
                "There is not enough memory for that."
                if issubclass(kind, MemoryError)
                else f"Something went wrong in nnsim: {error}"
            )
            self.error_box = QMessageBox(
                QMessageBox.Icon.Warning,
                "Unexpected error",
                f"{cause}\n\nYour work is intact, and you can go on.",
            )
            self.error_box.setTextFormat(Qt.TextFormat.PlainText)
            self.error_box.setDetailedText(details)
            self.error_box.setModal(False)
            self.error_box.show()


def collect_garbage_here(parent: QObject) -> None:
    """Python would collect on any thread, and Qt's objects may die only on this one."""

    def collect() -> None:
        due = [count > most for count, most in zip(gc.get_count(), _GARBAGE_THRESHOLDS, strict=True)]
        if due[0]:
            gc.collect(2 if due[2] else int(due[1]))

    gc.disable()
    timer = QTimer(parent, interval=250)
    timer.timeout.connect(collect)
    timer.start()


def prepared_program(application: QApplication) -> Program:
    collect_garbage_here(application)
    program = Program(application, Kernels())
    # What has been imported lives to the end, and need not be searched for garbage.
    program.kernels.progressed.connect(gc.freeze)
    return program


def _started_application() -> QApplication:
    """Qt aborts the process if it cannot reach the display, so its last message is caught instead."""
    said: list[str] = []

    def hear(kind: QtMsgType, _: object, message: str) -> None:
        if kind != QtMsgType.QtFatalMsg:
            said.append(message)
            return
        cause = f" ({said[0]})" if said else ""
        remedy = "Check DISPLAY, or run nnsim on a desktop. 'nnsim --help' lists the commands that need no window."
        print(f"nnsim: The window cannot be opened{cause}. {remedy}", file=sys.stderr, flush=True)
        os._exit(2)

    qInstallMessageHandler(hear)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    return application


def run(files: Sequence[Path]) -> int:
    application = _started_application()
    program = prepared_program(application)
    sys.excepthook = program.report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, application.closeAllWindows))
    program.start(files)
    try:
        return application.exec()
    finally:
        program.kernels.stop()
