"""Answers to pictures: the pixels that decided one, and the worst mistakes."""

from dataclasses import dataclass, replace

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.errors import NnsimError
from nnsim.patterns.naming import output_names, picture_shape_of
from nnsim.patterns.patterns import Patterns
from nnsim.views.figure import Boxes, Figure, Mark, Picture, Subject, View
from nnsim.views.mosaic import as_pictures, mosaic

_MOST_COVERED = 1024  # places of the patch
_MOST_MISTAKES = 18
_TINY = 1e-37


def _lead(outputs: Array, answer: Array | int) -> Array:
    """How far an `answer` is ahead of the other outputs, as the logarithm of its odds. That never saturates."""
    outputs = outputs.astype(np.float64)
    is_own = np.arange(outputs.shape[1]) == np.reshape(answer, (-1, 1))
    if outputs.min() < 0:
        return np.asarray((outputs * is_own).sum(axis=1) - np.where(is_own, outputs.min(), outputs).max(axis=1))
    rest = (outputs * ~is_own).sum(axis=1) if outputs.shape[1] > 1 else np.abs(1 - outputs[:, 0])
    return np.asarray(np.log((outputs * is_own).sum(axis=1) + _TINY) - np.log(rest + _TINY))


@dataclass(frozen=True)
class Evidence(View):
    """Covers one patch of the picture at a time, and sees how the answer fares (Zeiler and Fergus, 2014)."""

    id = "deciding-pixels"
    title = "Deciding pixels"

    def figure(self, subject: Subject) -> Figure:
        network, patterns, inputs = subject.network, subject.patterns, subject.inputs
        picture = as_pictures(network, patterns, inputs[None])[0]
        shape = picture_shape_of(network, patterns)
        assert shape
        (width, height, _), (down, across) = shape[0], np.divmod(shape[1] % (shape[0][0] * shape[0][1]), shape[0][0])
        most = min(_MOST_COVERED, max(64, 2_000_000_000 // network.n_products))
        stride = int(np.ceil(np.sqrt(width * height / most)))
        reach = max(max(width, height) // 20, stride // 2)
        y, x = (
            (each.reshape(-1, 1) for each in np.mgrid[stride // 2 : height : stride, stride // 2 : width : stride])
            if height > 1
            else (np.zeros((1, 1)), np.arange(width).reshape(-1, 1))
        )
        is_covered = (np.abs(down - y) <= reach) & (np.abs(across - x) <= reach)
        # A patch gets the picture's median level, which is its background. The set's average would add shapes.
        map_of = shape[1] // (width * height)
        background = np.array([np.median(inputs[map_of == k]) for k in range(shape[0][2])])[map_of]
        covered = np.where(is_covered, background, inputs)
        outputs = subject.outputs(
            Patterns(freeze(np.vstack([inputs, covered]).astype(np.float32))), network.output_units
        )
        answer = int(outputs[0].argmax())
        leads = _lead(outputs, answer)
        support = np.zeros((height, width))
        support[down, across] = (leads[0] - leads[1:]) @ is_covered / np.maximum(is_covered.sum(axis=0), 1)
        tall, gap = max(height, width / 6), 1.1 * width
        marks: list[Mark] = [
            Picture(picture, (0, width), (0, tall), "colour" if picture.ndim == 3 else "grey"),
            Picture(support / (np.abs(support).max() or 1), (gap, gap + width), (0, tall), "signed"),
            Boxes(np.array([[0, 0, width, tall], [gap, 0, gap + width, tall]]), "line", True),
        ]
        name = f"'{output_names(network, patterns)[answer]}'" if network.n_outputs > 1 else "a high output"
        caption = f"Blue speaks for {name}, and orange against it: its odds fall or rise when that part is wiped out."
        rows, columns = np.indices(support.shape).reshape(2, -1) + 1
        numbers = {"row": rows, "column": columns, "support": support.ravel()}
        return Figure(
            marks,
            (-0.2, gap + width + 0.2),
            (-0.2, tall + 0.2),
            caption=caption,
            numbers=numbers,
            ticks=({}, {}),
            is_square=True,
        )


@dataclass(frozen=True)
class Mistakes(View):
    id = "worst-mistakes"
    title = "Worst mistakes"

    def figure(self, subject: Subject) -> Figure:
        network, whole = subject.network, subject.patterns
        as_pictures(network, whole, whole.inputs[:1])
        if whole.winners is None:
            raise NnsimError("This view needs patterns of several classes, with one output for each.")
        rows, patterns = subject.sample(10_000, 6_000_000_000)
        outputs, truth = subject.outputs(patterns, network.output_units), whole.winners[rows]
        answers, names = outputs.argmax(axis=1), output_names(network, whole)
        wrong = np.flatnonzero(answers != truth)
        among = f"{len(rows):,} patterns" + (", an even sample" if len(rows) < len(whole) else "")
        if not len(wrong):
            raise NnsimError(f"There is no mistake among these {among}. Choose another set under Data.")
        worst = wrong[np.argsort(_lead(outputs[wrong], truth[wrong]), kind="stable")[:_MOST_MISTAKES]]
        labels = [f"{names[truth[k]][:9]}→{names[answers[k]][:9]}" for k in worst]
        is_wordy = max(map(len, labels)) > 9  # then there is room for fewer
        worst, labels = (worst[:6], labels[:6]) if is_wordy else (worst, labels)
        pictures = as_pictures(network, whole, patterns.inputs[worst])
        figure = mosaic(
            pictures,
            "grey",
            labels,
            ("pattern", rows[worst]),
            rows[worst] == subject.index,
            min(len(worst), 3) if is_wordy else 0,
        )
        caption = f"{len(wrong):,} wrong among {among}. The surest come first, as class → answer. Click one to show it."
        named = np.array(names, object)
        numbers = {"pattern": rows[worst] + 1, "class": named[truth[worst]], "answer": named[answers[worst]]}
        return replace(figure, caption=caption, numbers=numbers | {"its output": outputs[worst].max(axis=1)})
