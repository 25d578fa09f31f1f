"""Saves a network's answers beside the patterns, as `.res` or as a table."""

from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.requirements import needs_targets
from nnsim.evaluation.results import Extract, Results
from nnsim.evaluation.scores import UNDECIDED, strongest
from nnsim.formats.files import FileError, PathLike, kind_of
from nnsim.formats.snns.res_file import write_res
from nnsim.formats.tables.sheet import table_of
from nnsim.formats.tables.writer import TABLE_WRITTEN, save_table
from nnsim.network.family import traits_of
from nnsim.network.network import Network
from nnsim.network.prototypes import nearest
from nnsim.patterns.naming import output_names
from nnsim.patterns.patterns import Patterns
from nnsim.tables.table import Column, Table


def save_results(
    network: Network,
    patterns: Patterns,
    outputs: Array,
    path: PathLike,
    with_inputs: bool = False,
    origin: Table | None = None,
    *,
    with_targets: bool = True,
    first: int = 1,
    last: int = 0,
) -> None:
    """Save a `network`'s `outputs` for some `patterns` at `path`, as a table or as `.res`.

    A table always has the inputs, under the titles of their `origin`. A `.res` has them `with_inputs`, and the
    targets `with_targets`. `first` and `last` choose a range of patterns, counted from 1, with all their sub-patterns.
    """
    counts = patterns.cut.counts if patterns.cut else np.ones(len(patterns), int)
    path, owners = Path(path), np.repeat(np.arange(len(counts)), counts)
    rows = np.flatnonzero(np.isin(owners, Extract(first, last).rows(len(counts))))
    if len(rows) < len(patterns):
        patterns, outputs, origin = patterns.take(rows), outputs[rows], origin and origin.take(rows)
    if kind_of(path) == ".res":
        targets = traits_of(network).taught(patterns).remapped_targets if with_targets else None
        write_res(
            Results(outputs, targets, patterns.inputs if with_inputs else None, patterns.n_inputs, owners[rows] + 1),
            path,
        )
        return
    if kind_of(path) not in TABLE_WRITTEN:
        raise FileError(path, None, f"Results are saved as .res, {', '.join(TABLE_WRITTEN)}. Use one of these.")
    names = output_names(network, patterns, sign="")
    titles = ["prediction"] if len(names) == 1 else [f"p_{name}" for name in names]
    columns = [Column.of_floats(title, values) for title, values in zip(titles, outputs.T, strict=True)]
    if len(names) > 1 and needs_targets(network) and (patterns.targets is None or patterns.winners is not None):
        columns.insert(0, Column("prediction", "text", strongest(outputs).astype(np.int32), (*names, UNDECIDED)))
    if traits_of(network).is_map:
        columns = [Column("winner", "number", nearest(network, patterns.inputs)[0] + 1.0), *columns]
    save_table((origin or table_of(patterns)).beside(columns), path)
