"""Files of other simulators that are tables of numbers: SNNS's results, and FANN's training data."""

import re
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import check_table_size
from nnsim.errors import NnsimError, counted
from nnsim.formats.files import stem_of, writing
from nnsim.formats.snns.pat_writer import spelled_rows
from nnsim.formats.snns.res_file import parse_results
from nnsim.formats.snns.snns_text import numbers
from nnsim.patterns.patterns import Patterns
from nnsim.tables.table import Column, Table

_FANN_HEADER = re.compile(r"\s*(\d{1,9})[ \t]+(\d{1,9})[ \t]+(\d{1,9})[ \t]*\r?\n")


def _table(values: Array, widths: dict[str, int], path: Path) -> Table:
    check_table_size(0, sum(widths.values()))
    names = [f"{part}{k}" for part, width in widths.items() for k in range(1, width + 1)]
    columns = values.reshape(-1, len(names)).T
    return Table(
        tuple(Column(name, "number", each.copy()) for name, each in zip(names, columns, strict=True)), stem_of(path)
    )


def results_table(text: str, path: Path) -> Table:
    """A row per pattern: the inputs and the targets, if the file has them, and the outputs."""
    results = parse_results(text, "")
    parts = {"input": results.inputs, "target": results.targets, "output": results.outputs}
    given = {name: each for name, each in parts.items() if each is not None}
    return _table(np.hstack(list(given.values())), {name: each.shape[1] for name, each in given.items()}, path)


def parse_fann(text: str, path: Path) -> Table | None:
    """None unless the first line counts the patterns, inputs and outputs that follow."""
    header = _FANN_HEADER.match(text)
    if not header:
        return None
    count, n_inputs, n_outputs = map(int, header.groups())
    lines = [line for line in text[header.end() :].splitlines() if line.strip()]
    values = numbers(" ".join(lines))
    if values is None or not (count and n_inputs and n_outputs):
        return None
    if len(values) == count * (n_inputs + n_outputs):
        return _table(values, {"input": n_inputs, "target": n_outputs}, path)
    if [len(line.split()) for line in lines[:2]] == [n_inputs, n_outputs] != [3, 3]:
        raise NnsimError(
            f"FANN's header promises {counted(count, 'pattern')} of {n_inputs} + {n_outputs} values, "
            f"but there are {len(values):,} values. Correct the first line, or copy the file again."
        )
    return None


def write_fann(patterns: Patterns, path: Path) -> None:
    targets = patterns.remapped_targets
    if targets is None or not len(patterns) or patterns.input_extent or patterns.target_extent:
        raise NnsimError("FANN needs patterns of one size, with targets. Save these as .pat.")
    with writing(path) as file:
        file.write(f"{len(patterns)} {patterns.n_inputs} {patterns.n_outputs}\n")
        for inputs, outputs in zip(spelled_rows(patterns.inputs), spelled_rows(targets), strict=True):
            file.write(f"{' '.join(inputs)}\n{' '.join(outputs)}\n")
