"""Saves a network's answers beside the patterns, as `.res` or `.csv`."""

from pathlib import Path

import numpy as np

from nnsim.formats.files import FileError, kind_of
from nnsim.formats.pat_writer import write_res
from nnsim.formats.registry import PathLike
from nnsim.formats.sheet import write_csv
from nnsim.model.arrays import Array
from nnsim.model.naming import output_names
from nnsim.model.network import Network
from nnsim.model.patterns import Patterns


def save_results(
    network: Network, patterns: Patterns, outputs: Array, path: PathLike, with_inputs: bool = False
) -> None:
    """A `.csv` always has the inputs; a `.res` has them on request."""
    path = Path(path)
    if kind_of(path) == ".res":
        write_res(patterns, outputs, path, with_inputs)
    elif kind_of(path) != ".csv":
        raise FileError(path, None, "Results are saved as .res or .csv. Use one of these extensions.")
    elif outputs.shape[1] == 1:
        write_csv(patterns, path, {"prediction": outputs[:, 0]})
    else:
        names = np.array(output_names(network, patterns), object)
        is_choice = patterns.targets is None or patterns.winners is not None
        winner = {"prediction": names[outputs.argmax(axis=1)]} if is_choice else {}
        write_csv(
            patterns,
            path,
            winner | {f"p_{name}": column for name, column in zip(names, outputs.T, strict=True)},
        )
