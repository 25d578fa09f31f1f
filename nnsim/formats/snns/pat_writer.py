"""Writes SNNS pattern files."""

import math
from collections.abc import Iterator
from pathlib import Path

from nnsim.core.arrays import Array
from nnsim.errors import warn
from nnsim.formats.files import located, writing
from nnsim.formats.snns import pat_header as keys
from nnsim.formats.snns.pat_reader import read_pat
from nnsim.formats.snns.snns_text import CLASS_NAME, date_line, escaped, in_lines, refusals, spelled
from nnsim.patterns.patterns import Extent, Patterns

_VALUES_AT_ONCE = 200_000


def spelled_rows(table: Array) -> Iterator[list[str]]:
    width = table.shape[1]
    stride = max(1, _VALUES_AT_ONCE // width)
    for start in range(0, len(table), stride):
        words = spelled(table[start : start + stride])
        yield from (words[k : k + width] for k in range(0, len(words), width))


def _listed(values: tuple[float, ...]) -> str:
    return f"[ {' '.join(map(str, values))} ]"


def _blocks(table: Array, extent: Extent | None = None) -> Iterator[str]:
    for row, words in enumerate(spelled_rows(table)):
        if extent:
            yield f"{_listed(extent.sizes[row])}\n{in_lines(words[: extent.per_cell * math.prod(extent.sizes[row])])}\n"
        else:
            yield f"{in_lines(words)}\n"


def _header(patterns: Patterns) -> dict[str, object]:
    inputs, targets = patterns.input_extent, patterns.target_extent
    header: dict[str, object] = {
        keys.PATTERNS: len(patterns),
        keys.INPUTS: inputs.per_cell if inputs else patterns.n_inputs,
    }
    if patterns.targets is not None:
        header[keys.OUTPUTS] = targets.per_cell if targets else patterns.n_outputs
    if inputs:
        header |= {keys.INPUT_DIMENSIONS: len(inputs.maxima), keys.INPUT_MAXIMA: _listed(inputs.maxima)}
    if targets:
        header |= {keys.OUTPUT_DIMENSIONS: len(targets.maxima), keys.OUTPUT_MAXIMA: _listed(targets.maxima)}
    if patterns.class_names:
        header[keys.CLASSES] = len(patterns.class_names)
    if patterns.redistribution:
        header[keys.REDISTRIBUTION] = _listed(patterns.redistribution)
    if patterns.remap:
        header[keys.REMAP] = patterns.remap[0]
        if patterns.remap[1]:
            header[keys.REMAP_PARAMETERS] = _listed(patterns.remap[1])
    return header


def write_pat(patterns: Patterns, path: Path) -> None:
    parts = {"Input pattern": _blocks(patterns.inputs, patterns.input_extent)}
    if patterns.targets is not None:
        parts["Output pattern"] = _blocks(patterns.targets, patterns.target_extent)
    if patterns.classes is not None:
        parts["Class of pattern"] = (f"{escaped(name, CLASS_NAME)}\n" for name in patterns.classes)
    with writing(path, read_pat) as file:
        file.write(f"SNNS pattern definition file V4.2\n{date_line()}\n\n\n")
        file.writelines(f"{key} : {value}\n" for key, value in _header(patterns).items())
        file.write("\n")
        for number, blocks in enumerate(zip(*parts.values(), strict=True), 1):
            file.write("".join(f"# {title} {number}:\n{block}" for title, block in zip(parts, blocks, strict=True)))
    for refusal in refusals((escaped(name, CLASS_NAME) for name in patterns.class_names), "pattern set"):
        warn(located(path, None, refusal))
    if not len(patterns):
        warn(located(path, None, "SNNS cannot open this pattern set, as it is empty. nnsim can."))
