"""A network's answers along a sequence, and the state that it carries."""

from dataclasses import dataclass

import numpy as np

from nnsim.errors import NnsimError
from nnsim.network.family import answering_units, traits_of
from nnsim.network.network import Role
from nnsim.views.figure import Boxes, Dots, Figure, Line, Mark, Picks, Picture, Subject, View, span_of, unit_name
from nnsim.views.weights import named_ticks

_RUN_UP = 2000  # patterns
_MOST_LINES, _MOST_ROWS = 4, 100
_ANSWERS, _FREE, _STATE = range(3)


@dataclass(frozen=True)
class Sequence(View):
    id = "over-time"
    title = "Over time"
    modes = ("Prediction", "Running free from this pattern", "Every unit")

    def figure(self, subject: Subject) -> Figure:
        from nnsim.engine.evaluator import Evaluator

        network, whole = subject.network, subject.patterns
        shown = (
            160 if not whole.levels else 40 if network.n_outputs < 2 else 12
        )  # two-valued answers jump at every step
        first = max(min(subject.index - shown // 2, len(whole) - shown), 0)
        start, rows = max(first - _RUN_UP, 0), np.arange(first, min(first + shown, len(whole)))
        chosen = subject.units[network.units.role[subject.units] != Role.INPUT]
        units = (chosen if len(chosen) else answering_units(network))[:_MOST_LINES]
        units = np.arange(network.n_units)[-_MOST_ROWS:] if self.mode == _STATE else units
        if self.mode == _FREE and (not traits_of(network).has_contexts or network.n_outputs > network.n_inputs):
            raise NnsimError("Running free needs a Jordan or Elman network whose outputs predict its next inputs.")
        run = Evaluator(free_from=subject.index + 1 - start) if self.mode == _FREE else Evaluator.for_thread()
        outputs = np.nan_to_num(
            run(network, whole.take(np.arange(start, rows[-1] + 1)), units).outputs[first - start :]
        )
        x, names, across = rows + 1.0, [unit_name(network, unit) for unit in units], (first + 0.5, rows[-1] + 1.5)
        numbers, marks, spread = {"pattern": x, **dict(zip(names, outputs.T, strict=True))}, list[Mark](), [outputs]
        if self.mode == _STATE:
            low, high = span_of(outputs, margin=0)
            marks, up = (
                [Picture((outputs.T - low) / (high - low), across, (0, len(units)), "grey")],
                (0.0, len(units) + 0.0),
            )
        else:
            for number, (unit, name, values) in enumerate(zip(units, names, outputs.T, strict=True)):
                marks.append(Line(x, values, number, label=name))
                if unit in network.output_units and whole.remapped_targets is not None:
                    spread.append(whole.remapped_targets[rows, network.output_units.searchsorted(unit)])
                    marks.append(
                        Dots(
                            x,
                            spread[-1],
                            number if len(units) > 1 else "negative",
                            5,
                            label=("target" if not number else ""),
                        )
                    )
            up = span_of(*spread)
        marks.append(Boxes(np.array([[subject.index + 0.5, up[0], subject.index + 1.5, up[1]]]), "gold", True))
        caption = (
            "After the gold mark the network gets its own outputs as inputs."
            if self.mode == _FREE
            else "← and → step through the sequence."
        )
        ticks = (
            {len(units) - at: name for at, name in named_ticks(subject, units).items()} if self.mode == _STATE else None
        )
        return Figure(
            marks,
            across,
            up,
            ("Pattern", "Unit" if self.mode == _STATE else "Output"),
            caption,
            numbers,
            Picks("pattern", x, 0 * x + up[0], rows),
            (None, ticks),
        )
