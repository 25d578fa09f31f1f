"""Finds the pattern files that belong to a network file."""

import difflib
import itertools
from contextlib import suppress
from pathlib import Path

from nnsim.engine.requirements import fits_sizes
from nnsim.errors import NnsimError, collect_warnings
from nnsim.formats.files import kind_of, stem_of
from nnsim.formats.snns.pat_reader import read_sizes
from nnsim.network.network import Network

_MOST_TRIED = 200
_MOST_FOUND = 3


def fitting_pattern_files(path: Path, network: Network) -> list[Path]:
    """Those beside it with the right sizes, the most alike in name first."""

    def likeness(other: Path) -> float:
        return difflib.SequenceMatcher(None, stem_of(path).lower(), stem_of(other).lower()).ratio()

    def fits(other: Path) -> bool:
        with suppress(NnsimError), collect_warnings():
            return fits_sizes(network, *read_sizes(other))
        return False

    with suppress(OSError):
        files = [other for other in sorted(path.parent.iterdir()) if kind_of(other) == ".pat" and other.is_file()]
        return list(
            itertools.islice(filter(fits, sorted(files, key=likeness, reverse=True)[:_MOST_TRIED]), _MOST_FOUND)
        )
    return []
