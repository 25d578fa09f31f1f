"""Keeps a copy of each window's unsaved work, for the next launch to find after a crash."""

import secrets
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Qt, QTimer, Signal

from nnsim.errors import NnsimError
from nnsim.formats.files import FileError, writing
from nnsim.formats.registry import load_project, save_project
from nnsim.gui.document import Document
from nnsim.gui.preferences import state_folder
from nnsim.training.project import Project

_LEAST_WAIT_MS = 2000
_TIME_SHARE = 0.02  # at most, so that a large project is saved less often


class Slot:
    """One window's files. Its lock tells other windows that the owner is alive."""

    def __init__(self, name: str) -> None:
        self.project_file = state_folder() / "autosave" / f"{name}.nnsim"
        self._origin_file = self.project_file.with_suffix(".path")
        self._lock = QLockFile(str(self.project_file.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    @classmethod
    def abandoned(cls) -> list["Slot"]:
        """Claims those that no living window holds."""
        slots = [cls(path.stem) for path in sorted((state_folder() / "autosave").glob("*.nnsim"))]
        return [slot for slot in slots if slot._lock.tryLock(0)]

    @property
    def origin(self) -> Path | None:
        """The file that the window had open."""
        text = self._origin_file.read_text("utf-8") if self._origin_file.exists() else ""
        return Path(text) if text else None

    def write(self, project: Project, origin: Path | None) -> None:
        with suppress(OSError):
            self.project_file.parent.mkdir(parents=True, exist_ok=True)
        if not (self._lock.isLocked() or self._lock.tryLock(0)):
            raise FileError(self.project_file.parent, None, "Cannot write to this folder.")
        with writing(self._origin_file) as file:
            file.write(str(origin.absolute()).encode("utf-8", "replace").decode() if origin else "")
        save_project(project, self.project_file)

    def read(self) -> Project:
        """A copy that cannot be read is kept, but not offered again."""
        try:
            return load_project(self.project_file)
        except NnsimError as error:
            kept = self.project_file.rename(self.project_file.with_suffix(".unreadable"))
            self.clear()
            raise NnsimError(f"Unsaved work could not be recovered, and is kept as {kept}. {error}") from None

    def clear(self) -> None:
        with suppress(OSError):
            self.project_file.unlink(missing_ok=True)
            self._origin_file.unlink(missing_ok=True)
        self._lock.unlock()


class Autosave(QObject):
    failed = Signal(str)
    _done = Signal(object)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self.slot = document, Slot(secrets.token_hex(8))
        self._pool = ThreadPoolExecutor(1, "autosave")
        self._has_failed = self._is_closed = False
        self._timer = QTimer(self, singleShot=True, interval=_LEAST_WAIT_MS)
        self._timer.timeout.connect(self.save_now)
        self._done.connect(self._finish, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._schedule)

    def adopt(self, slot: Slot) -> None:
        self._pool.submit(self.slot.clear)
        self.slot = slot

    def _schedule(self) -> None:
        if not self._timer.isActive() and not self._is_closed:
            self._timer.start()

    def save_now(self) -> None:
        """Or remove the copy, if nothing is unsaved."""
        slot, project, path, is_modified = (
            self.slot,
            self._document.project,
            self._document.path,
            self._document.is_modified,
        )

        def write() -> float:
            started = time.perf_counter()
            if is_modified:
                slot.write(project, path)
            else:
                slot.clear()
            return time.perf_counter() - started

        if not self._is_closed:
            self._pool.submit(write).add_done_callback(self._done.emit)

    def _finish(self, future: "Future[float]") -> None:
        try:
            self._timer.setInterval(max(_LEAST_WAIT_MS, int(1000 * future.result() / _TIME_SHARE)))
        except NnsimError as error:
            if not self._has_failed:
                self.failed.emit(f"Autosave is not working, so save your work yourself. {error}")
            self._has_failed = True

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown()
        self.slot.clear()
