"""Keeps a copy of each window's unsaved work, for the next launch to find after a crash."""

import glob
import re
import secrets
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Qt, QTimer, Signal

from nnsim.errors import NnsimError
from nnsim.formats.files import FileError, Stamp, blaming, writing
from nnsim.formats.project.array_store import ArrayStore
from nnsim.gui.document import Document
from nnsim.gui.shell.preferences import state_folder
from nnsim.locations import make_private_folder, remove_old
from nnsim.project.project import Project

_LEAST_WAIT_MS, _MOST_WAIT_MS = 2000, 5000
_TIME_SHARE = 0.05  # of the time goes into saving, as far as those waits allow


def _folder() -> Path:
    return state_folder() / "autosave"


class Slot:
    """One window's files, which only their owner can read. Its lock tells other windows that the owner is alive."""

    def __init__(self, name: str) -> None:
        self.project_file = _folder() / f"{name}.nnsim"
        self._origin_file = self.project_file.with_suffix(".path")
        self._store = ArrayStore(self.project_file.with_suffix(".arrays"))
        self._lock = QLockFile(str(self.project_file.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    @classmethod
    def abandoned(cls) -> list[Slot]:
        """Claims those that no living window holds. What a crash left without a project goes once it is old."""
        with suppress(OSError):
            _folder().chmod(0o700)
        names = sorted(path.stem for path in _folder().glob("*.nnsim"))
        for name in {path.stem for path in _folder().glob("*")} - set(names):
            remove_old(_folder(), f"{glob.escape(name)}.*")
        slots = [cls(name) for name in names]
        return [slot for slot in slots if slot._lock.tryLock(0)]

    def origin(self) -> tuple[Path | None, Stamp]:
        """The file that the window had open, and its stamp then. Without a stamp the file counts as changed."""
        text = self._origin_file.read_text("utf-8", "replace") if self._origin_file.exists() else ""
        name, _, stamp = text.partition("\0")
        return Path(name) if name else None, tuple(map(int, re.findall(r"-?\d+", stamp)))

    def write(self, project: Project, origin: Path | None, stamp: Stamp = ()) -> None:
        from nnsim.formats.project.writer import write_project

        with suppress(OSError):
            make_private_folder(_folder())
        if not (self._lock.isLocked() or self._lock.tryLock(0)):
            raise FileError(_folder(), None, "Cannot write to this folder.")
        with blaming(self.project_file):
            write_project(project, self.project_file, self._store)
        # After the project, so that a crash in between cannot pair older work with the stamp of a newer file.
        with writing(self._origin_file, is_private=True) as file:
            name = str(origin.absolute()).encode("utf-8", "replace").decode() if origin else ""
            file.write(f"{name}\0{stamp}")

    def read(self) -> Project:
        """A copy that cannot be read is kept for a while, but not offered again."""
        from nnsim.formats.project.reader import read_project

        try:
            return read_project(self.project_file, self._store.folder)
        except NnsimError as error:
            kept = self.project_file.rename(self.project_file.with_suffix(".unreadable"))
            kept.touch()
            self._lock.unlock()
            raise NnsimError(f"Unsaved work could not be recovered, and is kept as {kept}. {error}") from None

    def clear(self) -> None:
        with suppress(OSError):
            self.project_file.unlink(missing_ok=True)
            self._origin_file.unlink(missing_ok=True)
        self._store = ArrayStore(self._store.folder)
        self._store.drop_the_rest()
        self._lock.unlock()


class Autosave(QObject):
    failed = Signal(str)
    _done = Signal(object)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self.slot = document, Slot(secrets.token_hex(8))
        self._pool = ThreadPoolExecutor(1, "autosave")
        self._has_failed = self._is_closed = False
        self._writing: Future[float] | None = None
        self._timer = QTimer(self, singleShot=True, interval=_LEAST_WAIT_MS)
        self._timer.timeout.connect(self._save_when_free)
        self._done.connect(self._finish, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self._schedule)

    def adopt(self, slot: Slot) -> None:
        self._pool.submit(self.slot.clear)
        self.slot = slot

    def _schedule(self) -> None:
        if not self._timer.isActive() and not self._is_closed:
            self._timer.start()

    def _save_when_free(self) -> None:
        if self._writing and not self._writing.done():
            self._timer.start()
        else:
            self.save_now()

    def save_now(self) -> None:
        """Copy the unsaved work. If nothing is unsaved, remove the copy."""
        document, slot = self._document, self.slot
        project, path, stamp, is_modified = document.project, document.path, document.stamp, document.is_modified

        def write() -> float:
            started = time.perf_counter()
            if is_modified:
                slot.write(project, path, stamp)
            else:
                slot.clear()
            return time.perf_counter() - started

        if not self._is_closed:
            self._writing = self._pool.submit(write)
            self._writing.add_done_callback(self._done.emit)

    def _finish(self, future: Future[float]) -> None:
        try:
            self._timer.setInterval(min(max(_LEAST_WAIT_MS, int(1000 * future.result() / _TIME_SHARE)), _MOST_WAIT_MS))
        except NnsimError as error:
            if not self._has_failed:
                self.failed.emit(f"Autosave is not working, so save your work yourself. {error}")
            self._has_failed = True

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown()
        self.slot.clear()
