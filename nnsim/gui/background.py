"""Work off the window's thread: one-off tasks, and the kernels' first compilation."""

import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QCoreApplication, QEventLoop, QObject, QProcess, QProcessEnvironment, Qt, Signal

from nnsim.errors import NnsimError, collect_warnings


class Cancelled(Exception):
    pass


@dataclass(eq=False)
class Task:
    title: str
    done: Callable[[Any], object]
    can_cancel: bool
    share: float | None = None
    cancelled: bool = False
    can_stop: bool = False  # it can end early with what it has
    is_stopped: bool = False

    def report(self, share: float) -> None:
        """Say which `share` of the work is done. Once the task is cancelled, this raises to end it."""
        self.share = share
        if self.cancelled:
            raise Cancelled


class Tasks(QObject):
    changed = Signal()
    failed = Signal(str)
    warned = Signal(str)
    _finished = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def start(
        self, title: str, work: Callable[[Task], Any], done: Callable[[Any], object], can_cancel: bool = True
    ) -> Task:
        task = Task(title, done, can_cancel)

        def run() -> None:
            with collect_warnings() as warnings:
                try:
                    result = work(task)
                except Exception as error:
                    result = error
            if not task.cancelled:
                self._finished.emit(task, result, warnings)

        self.running.append(task)
        threading.Thread(target=run, name=title, daemon=can_cancel).start()
        self.changed.emit()
        return task

    def cancel(self, only: Task | None = None) -> None:
        for task in self.running:
            task.cancelled = task is only if only else task.can_cancel
        self.running = [task for task in self.running if not task.cancelled]
        self.changed.emit()

    def stop_or_cancel(self) -> None:
        """Work that can keep what it has is first asked to stop. A second request cancels it."""
        if task := next((each for each in self.running if each.can_stop and not each.is_stopped), None):
            task.is_stopped = True
            self.changed.emit()
        else:
            self.cancel()

    def wait(self, only: Task | None = None) -> None:
        """Keeps the window painted meanwhile, but takes no input."""
        flags = QEventLoop.ProcessEventsFlag
        while only in self.running if only else self.running:
            QCoreApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)

    def _finish(self, task: Task, result: Any, warnings: list[str]) -> None:
        if task.cancelled:
            return
        self.running.remove(task)
        self.changed.emit()
        if isinstance(result, NnsimError):
            self.failed.emit(str(result))
        elif isinstance(result, Exception):
            raise result
        else:
            task.done(result)
        for warning in warnings:
            self.warned.emit(warning)


class Latest:
    """Work of which only the last request counts."""

    def __init__(self, tasks: Tasks, title: str) -> None:
        self._tasks, self._title = tasks, title
        self._task: Task | None = None

    @property
    def is_running(self) -> bool:
        return self._task in self._tasks.running

    def start(self, work: Callable[[Task], Any], done: Callable[[Any], object], can_cancel: bool = True) -> Task:
        self.cancel()
        self._task = self._tasks.start(self._title, work, done, can_cancel)
        return self._task

    def cancel(self) -> None:
        if self.is_running:
            self._tasks.cancel(self._task)


class Kernels(QObject):
    """Compiling holds Python's lock for seconds, so the first time it is left to another process."""

    progressed = Signal()
    _loaded = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.is_ready = False
        self.compiled_share: float | None = None  # while compiling
        self._process = QProcess(self)
        self._loader = threading.Thread(target=self._load, name="kernels")
        self._started = False
        self._loaded.connect(self._announce, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        from nnsim.engine.jit.cache import cache_root, is_read_only
        from nnsim.training import warm_up

        if self._started:
            return
        self._started = True
        if warm_up.is_compiled():
            self._loader.start()
        if warm_up.is_compiled("everything") or (warm_up.is_compiled() and is_read_only()):
            return
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("NNSIM_CACHE", str(cache_root()))
        environment.insert("PYTHONPATH", os.pathsep.join(filter(None, sys.path)))
        self._process.setProcessEnvironment(environment)
        self._process.readyReadStandardOutput.connect(self._read_progress)
        self._process.stateChanged.connect(self._load_when_over)
        self.compiled_share = None if self._loader.ident else 0.0
        self.progressed.emit()
        self._process.start(sys.executable, ["-P", "-m", warm_up.__name__])

    def wait(self, task: Task) -> None:
        """Hold up a `task` until the kernels are compiled."""
        while not self.is_ready:
            task.report(0)
            time.sleep(0.05)

    def stop(self) -> None:
        self._process.blockSignals(True)
        self._process.kill()
        self._process.waitForFinished(1000)

    def _read_progress(self) -> None:
        while self._process.canReadLine():
            share = float(bytes(self._process.readLine().data()))
            if not self._loader.ident:
                self.compiled_share = share
                if share == 1:  # the process goes on with the other families
                    self._loader.start()
                self.progressed.emit()

    def _load_when_over(self, state: QProcess.ProcessState) -> None:
        # If that process failed, loading compiles here and shows the cause.
        if state == QProcess.ProcessState.NotRunning and not self._loader.ident:
            self._loader.start()

    def _load(self) -> None:
        from nnsim.training.warm_up import load_kernels

        try:
            list(load_kernels())
        except Exception as error:
            self._loaded.emit(error)
        else:
            self._loaded.emit(None)

    def _announce(self, error: Exception | None) -> None:
        self.is_ready, self.compiled_share = error is None, None
        self.progressed.emit()
        if error:
            raise error
