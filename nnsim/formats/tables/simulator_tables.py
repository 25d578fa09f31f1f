"""Files of other simulators that are tables of numbers: SNNS's results, and FANN's training data."""

import re
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import check_table_size
from nnsim.errors import NnsimError, counted
from nnsim.formats.files import stem_of, writing
from nnsim.formats.snns.pat_writer import spelled_rows
from nnsim.formats.snns.snns_text import number, numbers
from nnsim.patterns.patterns import Patterns
from nnsim.tables.table import Column, Table

RESULTS_TITLE = re.compile(r"\s*SNNS\s+result\s+file", re.IGNORECASE)
_FANN_HEADER = re.compile(r"\s*(\d{1,9})[ \t]+(\d{1,9})[ \t]+(\d{1,9})[ \t]*\r?\n")


def _table(values: Array, widths: dict[str, int], path: Path) -> Table:
    check_table_size(0, sum(widths.values()))
    names = [f"{part}{k}" for part, width in widths.items() for k in range(1, width + 1)]
    columns = values.reshape(-1, len(names)).T
    return Table(
        tuple(Column(name, "number", each.copy()) for name, each in zip(names, columns, strict=True)), stem_of(path)
    )


def parse_results(text: str, path: Path) -> Table:
    """A row per pattern: the inputs and the targets, if the file has them, and the outputs."""
    header, mark, body = text.partition("#")
    counts = [re.search(rf"{side}\s+units\s*:\s*(\d{{1,9}})", header, re.IGNORECASE) for side in ("input", "output")]
    if not (counts[0] and counts[1] and int(counts[1][1]) and mark):
        raise NnsimError("This SNNS result file lacks its counts of units, or its patterns. Save it again.")
    n_inputs, n_outputs = int(counts[0][1]), int(counts[1][1])
    widths = {
        "input": n_inputs if "input patterns included" in header.lower() else 0,
        "target": n_outputs if "teaching output included" in header.lower() else 0,
        "output": n_outputs,
    }
    body, n_patterns = re.subn(r"#[^\n\r]*", "", mark + body)
    values = numbers(body.replace("\r", " ").replace(",", "."))
    if values is None:
        values = np.array([number(word) for word in body.split()])  # which names the word at fault
    if len(values) != n_patterns * sum(widths.values()):
        raise NnsimError(
            f"This SNNS result file has {len(values):,} values, but {counted(n_patterns, 'pattern')} of "
            f"{sum(widths.values())} each. Copy it again."
        )
    return _table(values, widths, path)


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
