"""Fits drawings and images to the grid of an input layer."""

import numpy as np
from PIL import Image

from nnsim.core.arrays import Array, Floats

_INK = 0.25
_COMPARED = 48  # pixels a side


def scaled(picture: Array, width: int, height: int) -> Floats:
    """The `picture` at this `width` and `height`. Each cell is the mean of the pixels that it covers."""
    return np.asarray(Image.fromarray(picture.astype(np.float32)).resize((width, height), Image.Resampling.BOX))


def ink_box(picture: Array) -> tuple[int, int, int, int] | None:
    """Left, top, width and height of what is drawn."""
    rows, columns = np.flatnonzero((picture > _INK).any(axis=1)), np.flatnonzero((picture > _INK).any(axis=0))
    return (
        (int(columns[0]), int(rows[0]), int(columns[-1] - columns[0] + 1), int(rows[-1] - rows[0] + 1))
        if len(rows)
        else None
    )


def fitted(drawing: Array, width: int, height: int, examples: Array | None = None) -> Floats:
    """Crop a drawing (0 paper, 1 ink) and put it where the most similar of the `examples` has its ink.

    A shift of one cell can halve a network's accuracy, so size and place must follow the training patterns.
    """
    box = ink_box(drawing)
    if box is None:
        return np.zeros((height, width), np.float32)
    crop = drawing[box[1] : box[1] + box[3], box[0] : box[0] + box[2]]
    pictures = np.empty((0, height, width)) if examples is None else examples.reshape(-1, height, width)
    shape, best, least = scaled(crop, _COMPARED, _COMPARED), None, np.inf
    for picture in pictures:
        if place := ink_box(picture):
            # The shapes are compared finely: squeezed into one column, any drawing would look like a bar.
            theirs = scaled(picture[place[1] : place[1] + place[3], place[0] : place[0] + place[2]], *shape.shape)
            stretch = abs(np.log(place[2] / place[3] * box[3] / box[2]))
            distance = np.abs(shape - theirs).sum() / (shape.sum() + theirs.sum()) + 0.15 * stretch
            if distance < least:
                best, least = place, distance
    return _centred(crop, width, height) if best is None else _placed(crop, width, height, best)


def _placed(crop: Array, width: int, height: int, box: tuple[int, int, int, int]) -> Floats:
    grid = np.zeros((height, width), np.float32)
    ink = scaled(crop, box[2], box[3])
    grid[box[1] : box[1] + box[3], box[0] : box[0] + box[2]] = ink / max(float(ink.max()), 1e-6)
    return grid


def _centred(crop: Array, width: int, height: int) -> Floats:
    scale = min(width / crop.shape[1], height / crop.shape[0])
    across, down = (max(1, round(length * scale)) for length in crop.shape[::-1])
    return _placed(crop, width, height, ((width - across) // 2, (height - down) // 2, across, down))
