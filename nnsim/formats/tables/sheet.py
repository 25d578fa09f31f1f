"""Patterns as a table of numbers: CSV files, and cells pasted from a spreadsheet."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.formats.files import blaming
from nnsim.formats.pictures import picture_sets
from nnsim.formats.tables.options import Hints, TableOptions
from nnsim.formats.tables.reader import parse_table, read_table
from nnsim.formats.tables.writer import from_text, save_table
from nnsim.patterns.patterns import Patterns
from nnsim.tables.cells import CellError, as_kind, likely_kind
from nnsim.tables.pixels import label_and_pixels, picture_shape
from nnsim.tables.table import Column, Table

_TARGET = re.compile(r"(target|out(put)?)[ _]?\d*", re.IGNORECASE)
_HINTS = Hints({}, {}, words=("class",))


def is_numeric(cell: str) -> bool:
    return bool(cell.strip()) and likely_kind([cell]) == "number"


def pasted_cells(text: str) -> list[list[str]]:
    """Spreadsheets part cells by tabs, so in one column a comma is a decimal comma."""
    is_one_column = all(re.fullmatch(r"[^\s,;]*(,\d+)?", line.strip()) for line in text.splitlines())
    separator = "\t" if is_one_column else next((each for each in "\t;," if each in text), " ")
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise NnsimError(f"This is not a table ({error}).") from None
    return [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]


def has_titles(cells: list[list[str]]) -> bool:
    return len(cells) > 1 and not any(map(is_numeric, cells[0])) and any(map(is_numeric, cells[-1]))


def _numbers(columns: list[Column], count: int, dtype: type = np.float64) -> Array:
    table: Array = np.empty((count, len(columns)), dtype, order="F")
    for number, column in enumerate(columns):
        try:
            table[:, number] = as_kind(column, "number").values
        except CellError:
            raise NnsimError(
                f"The column '{column.name}' holds text, and patterns are numbers. Remove it, "
                "or fit a model to the table."
            ) from None
        if len(faulty := np.flatnonzero(np.isnan(table[:, number]))):
            raise NnsimError(
                f"Row {faulty[0] + 1} has a gap in column '{column.name}'. Fill it in, or fit a model to the table."
            )
    return table


def _pictures_from(table: Table, label: Column | None, pixels: list[Column]) -> Patterns:
    width, height, n_maps = picture_shape(len(pixels)) or (len(pixels), 1, 1)
    pictures = _numbers(pixels, len(table), np.float32).reshape(-1, n_maps, height, width)
    if n_maps == 3:  # neighbours are alike, which tells whether the colours of a pixel stand side by side
        interleaved = pictures.reshape(-1, height, width, 3)
        if np.abs(np.diff(interleaved[:200], axis=1)).mean() < np.abs(np.diff(pictures[:200], axis=2)).mean():
            pictures = interleaved
    labels = None
    if label is not None:
        labels = np.array(label.cells()) if label.kind == "text" else _numbers([label], len(table))[:, 0]
    return picture_sets([(table.name, pictures, labels)])[0]


def patterns_from(table: Table, n_inputs: int | None = None) -> Patterns:
    """Columns titled `target…` or `out…` are targets, and `class` holds names.

    Without such titles, the first `n_inputs` columns are inputs and the rest targets. A label with a column for each
    pixel gives pictures.
    """
    if n_inputs is None and (found := label_and_pixels(table)):
        return _pictures_from(table, *found)
    last = table.columns[-1]
    names = last if last.kind == "text" and last.name == f"column {len(table.columns)}" else table.find("class")
    columns = [column for column in table.columns if column is not names]
    inputs = [column for column in columns if not _TARGET.fullmatch(column.name)]
    inputs = inputs[:n_inputs] if len(inputs) == len(columns) else inputs
    if not inputs:
        raise NnsimError("The table has no input column. Add one, with any title but 'target', 'out' or 'class'.")
    targets = [column for column in columns if not any(column is each for each in inputs)]
    classes = None if names is None else [from_text(cell.strip()) for cell in names.cells()]
    return Patterns(_numbers(inputs, len(table)), _numbers(targets, len(table)), classes, table.name)


def parse_sheet(text: str, n_inputs: int | None, name: str) -> Patterns:
    return patterns_from(
        replace(parse_table(text, Path("The clipboard"), TableOptions(), _HINTS).table, name=name), n_inputs
    )


def read_sheet(path: Path) -> Table:
    return read_table(path, TableOptions(), _HINTS).table


def read_csv(path: Path) -> Patterns:
    with blaming(path):
        return patterns_from(read_sheet(path))


def table_of(patterns: Patterns) -> Table:
    if patterns.input_extent or patterns.target_extent:
        raise NnsimError("Variable-size patterns do not make a table. Save them as .pat or .nnsim.")
    columns = [
        Column.of_floats(f"{title}{number}", values)
        for title, table in (("input", patterns.inputs), ("target", patterns.remapped_targets))
        if table is not None
        for number, values in enumerate(table.T, 1)
    ]
    return Table(
        tuple(columns + ([] if patterns.classes is None else [Column.of_text("class", patterns.classes.tolist())]))
    )


def write_csv(patterns: Patterns, path: Path) -> None:
    save_table(table_of(patterns), path)
