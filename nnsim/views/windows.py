"""The window of a sub-pattern, where it lies on its pattern."""

from dataclasses import dataclass

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.patterns import sub_patterns
from nnsim.patterns.patterns import Cut, Patterns
from nnsim.views.figure import Boxes, Figure, Mark, Picks, Picture, Subject, View, levels_of

_MOST_ANSWERED = 250_000  # windows of one pattern


def _whole_set(subject: Subject, how: Cut) -> Patterns:
    """The set that the patterns on show were cut from."""
    shown = subject.patterns
    for each in (a.patterns for a in subject.project.sets if a.patterns.input_extent and len(a.patterns)):
        try:
            is_same = sub_patterns.window_counts(each, how).sum() == len(shown)
            is_same = is_same and np.array_equal(sub_patterns.first_window(each, how), shown.inputs[0])
        except NnsimError:
            continue
        if is_same:
            return each
    raise NnsimError("The set that these sub-patterns were cut from is gone. Open it again.")


def _grey(values: Array, box: tuple[float, float, float, float]) -> Picture:
    return Picture(levels_of(values), (box[0], box[2]), (box[1], box[3]), "grey")


@dataclass(frozen=True)
class SlidingWindow(View):
    id = "sliding-window"
    title = "Sliding window"
    modes = ("Over the pattern", "Over the answers")

    def figure(self, subject: Subject) -> Figure:
        if not (subject.shown and (how := subject.shown.cut)):
            raise NnsimError("This view needs sub-patterns. Open patterns of variable size, and cut them.")
        whole = _whole_set(subject, how)
        assert whole.input_extent
        counts = sub_patterns.place_counts(whole.input_extent, how.size, how.step)
        ends = np.cumsum(counts.prod(axis=1))
        row = int(ends.searchsorted(subject.index, "right"))
        rows = np.arange(ends[row] - counts[row].prod(), ends[row])
        cells, offsets = sub_patterns.cells_of(whole.inputs, whole.input_extent, row), np.indices(counts[row])
        is_picture = len(how.size) == 2
        if is_picture:
            picture, (height, width), (down, across) = cells.mean(axis=2), how.size, how.step
            top, left = len(picture) - offsets[0].ravel() * down, offsets[1].ravel() * across
        else:  # time goes across, and the values of a step down
            picture, (height, width), (down, across) = cells.T, (cells.shape[1], how.size[0]), (0, how.step[0])
            top, left = np.full(len(rows), height), offsets[0] * across

        marks: list[Mark] = [_grey(picture, (0, 0, picture.shape[1], len(picture)))]
        caption = "Gold: what the network sees now. ← and → move it, and so does a click."
        if self.mode == 1:
            if len(rows) > _MOST_ANSWERED:
                raise NnsimError(f"This view shows up to {_MOST_ANSWERED:,} answers. Cut with a larger step.")
            answers = subject.outputs(subject.patterns.take(rows), subject.network.output_units)
            x, y = left[[0, -1]] + (width + np.array([-across, across])) / 2, top[[-1, 0]] - height / 2
            box = (x[0], y[0] - down / 2, x[1], y[1] + down / 2) if is_picture else (x[0], 0, x[1], height)
            marks = [_grey(answers[:, 0].reshape(counts[row]) if is_picture else answers.T, box)]
            caption = f"The {'first output' if is_picture else 'outputs'} for each place of the window."
        here = subject.index - rows[0]
        box_here = np.array([[left[here], top[here] - height, left[here] + width, top[here]]], float)
        marks.append(Boxes(box_here, "gold", True))
        if (room := max(picture.shape) / 30) > max(width, height):  # a small window gets a frame, to be found
            marks.append(Boxes(box_here + np.array([-room, -room, room, room]), "gold", True))
        return Figure(
            marks,
            (0, picture.shape[1]),
            (0, len(picture)),
            caption=f"Pattern {row + 1}, window {here + 1:,} of {len(rows):,}. {caption}",
            picks=Picks("pattern", left + width / 2, top - height / 2, rows),
            ticks=({}, {}) if is_picture else (None, {}),
            is_square=is_picture,
        )
