"""A progress bar for long work, on a terminal or in a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], object]]:
    """Gives a function that takes the share that is done."""
    if not ((sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(
        total=1, leave=False, delay=_QUIET_SECONDS, desc=title, bar_format="{l_bar}{bar}| {elapsed}<{remaining}"
    ) as bar:
        yield lambda share: bar.update(min(share, 1) - bar.n)
