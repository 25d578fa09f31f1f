"""Patterns as a table of numbers: CSV files, and cells pasted from a spreadsheet."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nnsim.errors import NnsimError, counted
from nnsim.formats import snns_text
from nnsim.formats.files import FileError, chunks, quoted, reading, stem_of, writing
from nnsim.formats.pat_writer import spelled_rows
from nnsim.model.arrays import Array, freeze
from nnsim.model.limits import check_pattern_size
from nnsim.model.patterns import Patterns

_TARGET = re.compile(r"(target|out(put)?)[ _]?\d*", re.IGNORECASE)
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def as_text(name: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.startswith(_FORMULA) and not snns_text.NUMBER.fullmatch(name) else name


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell


def is_numeric(cell: str) -> bool:
    return bool(snns_text.NUMBER.fullmatch(cell.replace(",", ".").replace("−", "-")))


def rows_of(text: str, separator: str = "") -> Iterator[tuple[int, list[str]]]:
    """Line number and cells of each row that is not empty."""
    sample = [line for line in re.sub(r'"[^"]*"', "", text[:100_000]).splitlines() if line.strip()][-20:-1] or [text]
    separator = separator or next(
        (each for each in "\t;|," if all(each in line for line in sample[len(sample) // 2 :])), " "
    )
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise _RowError(reader.line_num, f"This is not a table ({error}). Save it as CSV.") from None


def pasted_cells(text: str) -> list[list[str]]:
    """Spreadsheets part cells by tabs, so in one column a comma is a decimal comma."""
    if "\t" in text or all(re.fullmatch(r"[^\s,;]*(,\d+)?", line.strip()) for line in text.splitlines()):
        return [cells for _, cells in rows_of(text, "\t")]
    return [cells for _, cells in rows_of(text)]


def has_titles(cells: list[list[str]]) -> bool:
    return len(cells) > 1 and not any(map(is_numeric, cells[0])) and any(map(is_numeric, cells[-1]))


class _RowError(NnsimError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"Line {line}: {problem}")
        self.line, self.problem = line, problem


def parse_sheet(text: str, n_inputs: int | None = None, name: str = "") -> Patterns:
    """Columns titled `target…` or `out…` are targets, and `class` holds names.

    Without such titles, the first `n_inputs` columns are inputs and the rest targets.
    """
    rows, titles = rows_of(text), list[str]()
    for first in rows:
        if is_numeric(first[1][0]) or (len(first[1]) == len(titles) and any(map(is_numeric, first[1]))):
            break
        titles = first[1]
    else:
        raise NnsimError("There is no row of numbers. Give a row per pattern, its inputs before its targets.")
    width = len(titles) if len(titles) >= len(first[1]) else len(first[1])
    titles = titles if len(titles) == width else [""] * (width - 1) + ["" if is_numeric(first[1][-1]) else "class"]
    class_column = next((k for k, title in enumerate(titles) if title.lower() == "class"), None)
    is_target = np.array([bool(_TARGET.fullmatch(title)) for k, title in enumerate(titles) if k != class_column])
    if n_inputs is not None and not is_target.any():
        is_target[n_inputs:] = True

    parts, classes = [], []
    remaining = itertools.chain([first], rows)
    while batch := list(itertools.islice(remaining, 1 + 100_000 // width)):
        for line, cells in batch:
            if len(cells) != width:
                raise _RowError(
                    line, f"This row has {counted(len(cells), 'cell')}, not {width}. Fill in or remove cells."
                )
            classes.append("" if class_column is None else from_text(cells.pop(class_column)))
        check_pattern_size(len(classes), width)
        parts.append(_values(batch).astype(np.float32).reshape(len(batch), -1))
    table = np.concatenate(parts)
    if is_target.all():
        raise NnsimError("The table has no input column. Add one, with any title but 'target', 'out' or 'class'.")
    return Patterns(
        freeze(table[:, ~is_target]),
        freeze(table[:, is_target]),
        None if class_column is None else classes,
        name,
    )


def _values(batch: list[tuple[int, list[str]]]) -> Array:
    text = " ".join(" ".join(cells) for _, cells in batch)
    values = snns_text.numbers(text.replace(",", "."))
    commas = re.findall(r"\S*,\S*", text) if "," in text else []
    unclear = bool(commas) and ("." in text or all(map(_THOUSANDS.fullmatch, commas)))
    if (
        values is not None
        and not unclear
        and len(values) == len(batch) * len(batch[0][1])
        and all(all(c) for _, c in batch)
    ):
        return values
    careful = []
    for line, cells in batch:
        for column, cell in enumerate(cells, 1):
            try:
                if unclear and _THOUSANDS.fullmatch(cell):
                    raise NnsimError(
                        f"{quoted(cell)} may hold a decimal comma or a thousands separator. Write it without the comma."
                    )
                careful.append(snns_text.number(cell))
            except NnsimError as error:
                raise _RowError(
                    line, f"Column {column}: {error if cell else 'The cell is empty. Fill it in.'}"
                ) from None
    return np.array(careful)


def read_csv(path: Path) -> Patterns:
    with reading(path) as text:
        try:
            return parse_sheet("".join(chunks(text)), name=stem_of(path))
        except _RowError as error:
            raise FileError(path, error.line, error.problem) from None


def sheet_rows(patterns: Patterns, more: dict[str, Array] | None = None) -> Iterator[list[str]]:
    """The titles, then a row per pattern. `more` adds columns of numbers or names."""
    if patterns.input_extent or patterns.target_extent:
        raise NnsimError("Variable-size patterns do not make a table. Save them as .pat or .nnsim.")
    tables = {"input": patterns.inputs} | ({} if patterns.targets is None else {"target": patterns.remapped_targets})
    columns = ({} if patterns.classes is None else {"class": patterns.classes}) | (more or {})
    yield [
        f"{title}{k + 1}" for title, table in tables.items() if table is not None for k in range(table.shape[1])
    ] + list(map(as_text, columns))
    sources = [spelled_rows(table) for table in tables.values() if table is not None] + [
        ([as_text(name)] for name in column) if column.dtype == object else spelled_rows(column[:, None])
        for column in columns.values()
    ]
    for parts in zip(*sources, strict=True):
        yield [cell for part in parts for cell in part]


def write_csv(patterns: Patterns, path: Path, more: dict[str, Array] | None = None) -> None:
    with writing(path) as file:
        csv.writer(file, lineterminator="\n").writerows(sheet_rows(patterns, more))
