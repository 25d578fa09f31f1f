"""Recognises a table of pictures: a label, and a column for each pixel."""

import math
import re

import numpy as np

from nnsim.tables.table import Column, Table

_PIXEL = re.compile(r"(pixel|pix|px|p)[ _.]?\d+([ _.x]\d+)?|\d+[x_]\d+", re.IGNORECASE)
_UNTITLED = re.compile(r"(column |v|x)?\d+", re.IGNORECASE)
_COUNTER = re.compile(r"(image[ _]?)?id|index|unnamed: 0|column 1", re.IGNORECASE)
_FEWEST_PIXELS = 64


def picture_shape(n_values: int) -> tuple[int, int, int] | None:
    """The width, height and maps of a square picture with so many values, grey or in colour, if there is one."""
    for n_maps in (1, 3):
        side = math.isqrt(n_values // n_maps)
        if side * side * n_maps == n_values and side * side >= _FEWEST_PIXELS:
            return side, side, n_maps
    return None


def _commonest_share(column: Column) -> float:
    return float(np.unique(column.values[:2000], return_counts=True)[1].max() / len(column.values[:2000]))


def _are_grey_levels(columns: list[Column]) -> bool:
    if any(column.kind != "number" for column in columns):
        return False
    sample = np.array([column.values[:200] for column in columns])
    return bool(
        np.all((sample >= 0) & (sample <= 255) & (sample % 1 == 0)) and sample.max() > 9 and np.mean(sample == 0) > 0.02
    )


def label_and_pixels(table: Table) -> tuple[Column | None, list[Column]] | None:
    """The label, if there is one, and the pixels of a `table` of square pictures. None for any other table."""
    if len(table.columns) < _FEWEST_PIXELS or not len(table):
        return None
    pixels = [column for column in table.columns if _PIXEL.fullmatch(column.name)]
    others = [
        column for column in table.columns if not (_PIXEL.fullmatch(column.name) or _COUNTER.fullmatch(column.name))
    ]
    if picture_shape(len(pixels)) and len(others) <= 1:
        is_plain = not re.match(r"p[ _.]?\d", pixels[0].name, re.IGNORECASE) or _are_grey_levels(pixels)
        return (others[0] if others else None, pixels) if is_plain else None
    if not picture_shape(len(table.columns) - 1) or sum(not _UNTITLED.fullmatch(name) for name in table.names) > 1:
        return None
    # Without titles the label is the first or the last column. A corner of the pictures is mostly blank, and it is not.
    ends = table.columns[0], table.columns[-1]
    titled = [each for each in ends if not _UNTITLED.fullmatch(each.name) or each.kind == "text"]
    label = titled[0] if titled else min(ends, key=_commonest_share)
    pixels = [column for column in table.columns if column is not label]
    return (label, pixels) if _are_grey_levels(pixels) and len(np.unique(label.values[:2000])) <= 200 else None
