"""Reads and writes SNNS result files."""

import gzip
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import check_table_size
from nnsim.errors import NnsimError, counted
from nnsim.evaluation.results import Results
from nnsim.formats.files import PathLike, blaming, is_gzip, reading, stem_of, writing
from nnsim.formats.snns import pat_header as keys
from nnsim.formats.snns.pat_writer import spelled_rows
from nnsim.formats.snns.snns_text import date_line, in_lines, number, numbers

TITLE = re.compile(r"\s*SNNS\s+result\s+file", re.IGNORECASE)
_NEXT_PART = re.compile(r"^(?=[ \t]*SNNS\s+result\s+file)", re.IGNORECASE | re.MULTILINE)
_MARK = re.compile(r"#[ \t]*(\d{0,9})[^\n\r]*")
_INPUTS, _TARGETS = "input patterns included", "teaching output included"


def is_result_file(path: Path) -> bool:
    """By its first line, as people name them freely."""
    with suppress(OSError, EOFError, zlib.error):
        if path.is_file():
            with gzip.open(path) if is_gzip(path) else path.open("rb") as file:
                return bool(TITLE.match(file.read(200).replace(b"\0", b"").decode("ascii", "ignore")))
    return False


def load_results(path: PathLike) -> Results:
    """The outputs, targets and inputs in the SNNS result file at `path`. Its `scores()` judge them."""
    with reading(Path(path)) as text, blaming(Path(path)):
        return parse_results(text.read(), stem_of(Path(path)))


def _count(header: str, words: str) -> int | None:
    found = re.search(rf"{words}\s*:\s*(\d{{1,9}})".replace(" ", r"\s+"), header, re.IGNORECASE)
    return int(found[1]) if found else None


def _part(text: str) -> tuple[tuple[int, int, int, int], Array, Array]:
    """The count of inputs and the three widths; the patterns' numbers; and all their values."""
    header, mark, body = text.partition("#")
    n_inputs, n_outputs = _count(header, "input units"), _count(header, "output units")
    if n_inputs is None or not n_outputs or not mark:
        raise NnsimError("This SNNS result file lacks its counts of units, or its patterns. Save it again.")
    plain = " ".join(header.lower().split())
    widths = n_inputs * (_INPUTS in plain), n_outputs * (_TARGETS in plain), n_outputs
    marks, body = _MARK.findall(mark + body), _MARK.sub("", mark + body).removesuffix("\x1a")
    check_table_size(0, sum(widths))
    values = numbers(body.replace("\r", " ").replace(",", "."))
    if values is None:
        values = np.array([number(word) for word in body.split()])  # which names the word at fault
    count = max(_count(header, "patterns") or 0, len(marks))
    if len(values) != count * sum(widths) or count != len(marks):
        raise NnsimError(
            f"This SNNS result file has {len(values):,} values, but {counted(count, 'pattern')} of "
            f"{sum(widths)} each. Copy it again."
        )
    patterns = np.array([int(each or k) for k, each in enumerate(marks, 1)])
    return (n_inputs, *widths), patterns, values.reshape(count, -1)


def parse_results(text: str, name: str) -> Results:
    """Results that were appended to the file follow the first."""
    if not TITLE.match(text):
        raise NnsimError("This is not an SNNS result file, whose first line says so. Choose another file.")
    shapes, patterns, values = zip(*(_part(each) for each in _NEXT_PART.split(text) if each.strip()), strict=True)
    if len(set(shapes)) > 1:
        raise NnsimError("Results of different sizes were appended to this file. Save each in a file of its own.")
    n_inputs, *widths = shapes[0]
    inputs, targets, outputs = np.hsplit(np.vstack(values), np.cumsum(widths[:2]))
    given = (each if each.shape[1] else None for each in (targets, inputs))
    return Results(outputs, next(given), next(given), n_inputs, np.concatenate(patterns), name)


def _rows(table: Array, is_rounded: bool) -> Iterator[list[str]]:
    if is_rounded:
        return ([f"{value:.5f}".rstrip("0").rstrip(".") for value in row.tolist()] for row in table)
    return spelled_rows(table)


def write_res(results: Results, path: Path, appends: bool = False, is_rounded: bool = False) -> None:
    """With `is_rounded`, the values have SNNS's five decimals."""
    tables = {f"{_INPUTS}\n": results.inputs, f"{_TARGETS}\n": results.targets, "": results.outputs}
    included = {note: table for note, table in tables.items() if table is not None}
    patterns = results.patterns.tolist()
    counts = {
        keys.PATTERNS: len(results),
        keys.INPUTS: results.n_inputs,
        keys.OUTPUTS: results.outputs.shape[1],
        "startpattern": min(patterns, default=1),
        "endpattern": max(patterns, default=0),
    }
    windows = np.arange(len(results)) - results.patterns.searchsorted(results.patterns) + 1
    with writing(path) as file:
        if appends and path.exists():
            with reading(path) as earlier:
                shutil.copyfileobj(earlier, file)
        file.write(f"SNNS result file V1.4-3D\n{date_line()}\n\n")
        file.writelines(f"{key:19} : {value}\n" for key, value in counts.items())
        file.writelines(included)
        parts = (_rows(table, is_rounded) for table in included.values())
        for pattern, window, *blocks in zip(patterns, windows.tolist(), *parts, strict=True):
            file.write("\n".join([f"#{pattern}.{window}", *map(in_lines, blocks)]) + " " * is_rounded + "\n")
