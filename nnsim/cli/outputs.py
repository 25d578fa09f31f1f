"""The one guard over the files that commands write: no input is replaced, and long work is never lost."""

import itertools
import os
import signal
import tempfile
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nnsim.errors import NnsimError, collect_warnings
from nnsim.formats import registry
from nnsim.formats.files import FileError, are_same, has_changed, kind_of, stamp_of, stem_of
from nnsim.project.project import Project

_OUTPUT_OPTIONS = ("output", "best", "report")
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Interrupted(KeyboardInterrupt):
    """Its message says what was kept."""


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _paths(each)


def guard(arguments: Namespace, trains_in_place: bool) -> None:
    """Refuse before any work. Each path among the arguments is an output or else an input."""
    options = vars(arguments)
    outputs = [path for name in _OUTPUT_OPTIONS for path in _paths(options.get(name))]
    for name, value in options.items():
        if name in _OUTPUT_OPTIONS or (name == "network" and trains_in_place):
            continue
        for output, source in itertools.product(outputs, _paths(value)):
            if are_same(output, source):
                raise FileError(
                    output, None, "The output would replace a file that it is made from. Give it another name."
                )
    for first, second in itertools.combinations(outputs, 2):
        if are_same(first, second):
            raise FileError(second, None, "Two outputs would go into this file. Give each a name of its own.")
    for path in outputs:
        registry.check_folder(path)
    arguments.stamps = {path: stamp_of(path) for path in outputs}


def check_unchanged(path: Path, arguments: Namespace) -> None:
    if has_changed(path, arguments.stamps[path]):
        raise FileError(path, None, "Something else has saved it since this command began, so it is not replaced.")


def save_beside(project: Project, path: Path, word: str) -> Path:
    """Under a free name such as `font.interrupted.net`; if that fails, in a private temporary folder."""
    ending = kind_of(path) if kind_of(path) in registry.READ else ".nnsim"
    stems = (f"{stem_of(path)}.{word}{f'-{k}' if k > 1 else ''}" for k in itertools.count(1))
    free = next(each for stem in stems if not os.path.lexists(each := path.with_name(stem + ending)))
    with collect_warnings():
        try:
            # Saving keeps a file's permissions, so the copy is no more public than the original.
            if path.exists():
                free.touch(path.stat().st_mode & 0o666 | 0o600)
            registry.save_project(project, free)
        except FileError, OSError:
            with suppress(OSError):
                free.unlink()
            free = Path(tempfile.mkdtemp(prefix="nnsim-")) / free.with_suffix(".nnsim").name
            registry.save_project(project, free)
    return free


def save_work(project: Project, path: Path, arguments: Namespace) -> None:
    """Save what took long to make. If that fails it is kept elsewhere, and the message says where."""
    try:
        check_unchanged(path, arguments)
        registry.save_project(project, path)
    except FileError as error:
        try:
            kept = save_beside(project, path, "rescued")
        except NnsimError, OSError:
            raise error from None
        raise NnsimError(f"{error} The work is kept in {kept}.") from None


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Ctrl+C, or the end of a terminal or a batch job, sets the event. Training then stops between two slices."""
    event = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    # Under nohup a signal is ignored, and must stay so.
    heard = [number for number in _STOP_SIGNALS if is_main and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda *_: event.set()) for number in heard}
    try:
        yield event
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def interrupted(project: Project, path: Path | None, when: str) -> Interrupted:
    """The output stays as it was, as the work is unfinished."""
    if path is None:
        return Interrupted(f"Interrupted {when}. Nothing was saved.")
    return Interrupted(f"Interrupted {when}. What was learned is kept in {save_beside(project, path, 'interrupted')}.")


def saved(project: Project, path: Path | None) -> str:
    """The last line of a report."""
    return "Not saved: name a file with -o." if path is None else registry.saved_message(project, path)
