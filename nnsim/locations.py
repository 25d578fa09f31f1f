"""Where the files that ship with nnsim are, and the folders that it keeps for itself."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

OWNER_ONLY = 0o600
DAYS_KEPT = 30  # for what a crash or an earlier version has left behind


def _shipped(name: str) -> Path:
    """Inside the package when installed from a wheel; beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def examples() -> Path:
    """The folder of example networks and patterns."""
    return _shipped("networks")


def resources() -> Path:
    return _shipped("resources")


def docs() -> Path:
    return _shipped("docs")


def make_private_folder(folder: Path) -> None:
    """Make a `folder` that only its owner can look into."""
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)


def remove_old(folder: Path, pattern: str, days: float = DAYS_KEPT) -> None:
    """Remove the files and folders of this pattern that have not changed for so many days."""
    with suppress(OSError):
        for path in list(folder.glob(pattern)):
            if path.lstat().st_mtime < time.time() - days * 24 * 3600:
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink()
