"""How nnsim reports progress, bad input, and repairs that are beyond doubt."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Report = Callable[[float], object]  # hears the share of the work that is done, and may raise to cancel it
_collector: ContextVar[Callable[[str], object] | None] = ContextVar("collector", default=None)


class NnsimError(Exception):
    """Bad input. The message names the cause and the remedy, and for a file its name and line."""


class NnsimWarning(UserWarning):
    """Something was repaired or could not be kept."""


def warn(message: str) -> None:
    """Report through `warnings`, unless a front end is collecting."""
    collect = _collector.get()
    if collect is None:
        warnings.warn(message, NnsimWarning, stacklevel=3)
    else:
        collect(message)


@contextmanager
def collect_warnings(show: Callable[[str], object] = lambda _: None) -> Iterator[list[str]]:
    """Gather this thread's warnings, and `show` each as it comes. `warnings.catch_warnings` is not thread-safe."""
    collected: list[str] = []

    def collect(message: str) -> None:
        collected.append(message)
        show(message)

    token = _collector.set(collect)
    try:
        yield collected
    finally:
        _collector.reset(token)


def counted(number: int, noun: str) -> str:
    """'1 pattern', '4,752 links'."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
