"""The classes of an ART network, each as its prototype."""

from dataclasses import dataclass

import numpy as np

from nnsim.errors import NnsimError
from nnsim.families.resonance.family import ANALOGUE, FAMILIES, link_rows, modules_of
from nnsim.network.family import family_of
from nnsim.views.figure import Boxes, Figure, Mark, Picks, Picture, Subject, Text, View

_MOST_SHOWN = 120


@dataclass(frozen=True)
class Prototypes(View):
    id = "prototypes"
    title = "Prototypes"

    def figure(self, subject: Subject) -> Figure:
        network = subject.network
        if family_of(network) not in FAMILIES:
            raise NnsimError("This view needs an ART network. Make one under File › New network.")
        patterns = subject.sample(2000)[1]
        inputs, classes, prototype = modules_of(network)[0]
        points = network.weights[link_rows(network, classes, prototype)]
        is_analogue = family_of(network) is ANALOGUE
        is_used = points.any(axis=1) if is_analogue else ~points.all(axis=1)
        wins = subject.outputs(patterns, classes).sum(axis=0)
        current = subject.outputs(patterns.take([0]).changed(inputs=[subject.inputs]), classes)[0]
        shown, layer = np.flatnonzero(is_used)[:_MOST_SHOWN], network.layer(int(network.units.layer[inputs[0]]))
        width, height = layer.width, layer.height * layer.maps
        gap = max(width, height) / 3
        across = max(round(np.sqrt(1.3 * len(shown) * (height + gap) / (width + gap / 2))), 1)
        down, column = np.divmod(np.arange(len(shown)), across)
        left, top, marks = column * (width + gap / 2), -down * (height + gap) - gap, list[Mark]()
        for k, each in enumerate(shown.tolist()):
            levels = np.full(width * height, np.nan)
            levels[network.units.cell[inputs]] = points[each] / max(points.max(), 1e-9)
            box = np.array([[left[k], top[k] - height, left[k] + width, top[k]]])
            marks += [
                Picture(levels.reshape(height, width), (box[0, 0], box[0, 2]), (box[0, 1], box[0, 3]), "grey"),
                Boxes(box, "gold" if current[each] else "faint", True),
                Text(left[k] + width / 2, top[k] + gap / 2, f"{wins[each]:.0f}", "muted"),
            ]
        caption = f"{is_used.sum():,} of {len(classes):,} classes are in use. Above each, the patterns that it wins. "
        if homeless := round(len(patterns) - wins.sum()):
            caption += f"{homeless:,} fit none. "
        return Figure(
            marks,
            (-gap / 4, across * (width + gap / 2) - gap / 4),
            (-(down.max(initial=0) + 1) * (height + gap) - gap / 4, 0),
            caption=caption + "Gold: this pattern's." if len(shown) else "No class is in use yet. Train first.",
            numbers={"class": shown + 1, "patterns": wins[shown]},
            picks=Picks("unit", left + width / 2, top - height / 2, classes[shown]),
            ticks=({}, {}),
            is_square=True,
        )
