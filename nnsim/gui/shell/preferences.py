"""What nnsim remembers between launches."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

from nnsim.project.exercise import Exercise

_MOST_RECENT = 10


def state_folder() -> Path:
    return Path(os.environ.get("NNSIM_STATE") or platformdirs.user_state_dir("nnsim", appauthor=False))


def settings() -> QSettings:
    return QSettings(str(state_folder() / "window.ini"), QSettings.Format.IniFormat)


def texts(key: str) -> list[str]:
    stored = settings().value(key, [], list)
    return [str(each) for each in stored] if isinstance(stored, list) else []


def recent_files() -> list[Path]:
    return [Path(name) for name in texts("recent")]


def remember_solved(exercise_id: str) -> None:
    settings().setValue("solved", [*dict.fromkeys([*texts("solved"), exercise_id])])


def is_solved(exercise: Exercise) -> bool:
    """Whether this user has solved an `exercise`. Version 0.1.0 noted titles, not ids."""
    return not {exercise.id, exercise.title}.isdisjoint(texts("solved"))


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    settings().setValue("recent", [str(each) for each in paths][:_MOST_RECENT])
