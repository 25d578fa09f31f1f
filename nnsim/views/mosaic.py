"""Many small pictures as one figure."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network.network import Network
from nnsim.patterns.naming import picture_shape_of
from nnsim.patterns.patterns import Patterns
from nnsim.views.figure import Boxes, Figure, Mark, Picks, Picture, Text

_WIDTH_TO_HEIGHT = 1.7  # of a view's usual room


def as_pictures(network: Network, patterns: Patterns, rows: Array) -> Array:
    """These `rows` of inputs as pictures from 0 to 1. Three maps become colours, on the last axis."""
    if (shape := picture_shape_of(network, patterns)) is None:
        raise NnsimError("This view needs inputs that form a picture, such as 8x8.")
    (width, height, n_maps), cells, (low, high) = *shape, patterns.input_range
    pictures = np.full((len(rows), width * height * n_maps), np.nan, np.float32)
    pictures[:, cells] = (rows - low) / (high - low)
    if n_maps == 3:
        return pictures.reshape(-1, 3, height, width).transpose(0, 2, 3, 1)
    return pictures.reshape(len(rows), -1, width)


def mosaic(
    pictures: Array,
    palette: Literal["grey", "signed"],
    labels: Sequence[str] = (),
    picks: tuple[Literal["unit", "link", "pattern"], Array] | None = None,
    marked: Array | None = None,
    per_line: int = 0,
) -> Figure:
    """The `pictures` in lines, each above its label. A click on one picks its row, and those `marked` are outlined.

    Pictures with a fourth axis are in colour.
    """
    count, height, width = pictures.shape[:3]
    tall = max(height, width / 6)  # a sequence is drawn as a band
    step, drop = width + 0.14 * max(width, tall), tall + (0.5 if labels else 0.14) * max(tall, width / 2)
    if not per_line:
        lines = min(count, max(1, round(math.sqrt(count / _WIDTH_TO_HEIGHT * step / drop))))
        per_line = -(-count // lines)
    line, column = np.divmod(np.arange(count), per_line)
    left, top = column * step, -line * drop
    corners = np.c_[left, top - tall, left + width, top]
    marks: list[Mark] = [
        Picture(levels, (a, c), (b, d), "colour" if pictures.ndim == 4 else palette)
        for levels, (a, b, c, d) in zip(pictures, corners.tolist(), strict=True)
    ]
    marks.append(Boxes(corners, "line", True))
    marks += [Text(x + width / 2, y - (tall + drop) / 2, text) for x, y, text in zip(left, top, labels, strict=False)]
    if marked is not None:
        marks.append(Boxes(corners[marked], "gold", True))
    room = (step - width) / 2
    across, up = (-room, per_line * step - room), (top[-1] - drop, room)
    clicks = Picks(picks[0], left + width / 2, top - tall / 2, picks[1]) if picks else None
    return Figure(marks, across, up, picks=clicks, ticks=({}, {}), is_square=True)
