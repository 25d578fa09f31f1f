"""Finds the pattern files that belong to a network file, and the other way round."""

import difflib
import itertools
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from nnsim.engine.requirements import fits_sizes
from nnsim.errors import NnsimError, collect_warnings
from nnsim.formats.files import kind_of, stem_of
from nnsim.formats.snns.net_reader import read_net
from nnsim.formats.snns.pat_reader import read_sizes
from nnsim.network.network import Network
from nnsim.patterns.naming import own_names
from nnsim.patterns.patterns import Patterns

HELD_OUT_NAME = re.compile("valid|test", re.IGNORECASE)
_MOST_TRIED = 200
_MOST_FOUND = 3
_LARGEST_READ = 5_000_000  # bytes of a network that is opened only for its names


def fitting_pattern_files(path: Path, network: Network) -> list[Path]:
    """Those beside it with the right sizes, the most alike in name first, and those for testing last."""

    def likeness(other: Path) -> float:
        is_held_out = HELD_OUT_NAME.search(stem_of(other)) is not None
        return difflib.SequenceMatcher(None, stem_of(path).lower(), stem_of(other).lower()).ratio() - is_held_out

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


def with_classes_from_nearby(path: Path, patterns: Patterns) -> Patterns:
    """The `patterns` of the file at `path`, with classes named after the outputs of the network of the same name.

    SNNS's pattern files seldom name their classes, and a network that is drawn by hand has no names of its own.
    """
    if patterns.classes is not None or patterns.winners is None:
        return patterns
    with suppress(NnsimError, OSError), collect_warnings():
        sibling = path.with_name(f"{stem_of(path)}.net")
        network = read_net(sibling) if sibling.stat().st_size <= _LARGEST_READ else Network()
        if (network.n_inputs, network.n_outputs) == (patterns.n_inputs, patterns.n_outputs) and (
            names := own_names(network)
        ):
            return patterns.changed(classes=np.take(names, patterns.winners))
    return patterns
