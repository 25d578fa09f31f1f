"""An effect curve over its column's histogram."""

import numpy as np

from nnsim.project.assessment import Effect
from nnsim.tables.recipe import Coder
from nnsim.tables.table import spelled_values
from nnsim.views.figure import Boxes, Dots, Figure, Line, Mark, evenly, round_ticks, span_of

_HISTOGRAM = 0.25  # of the height


def effect_figure(effect: Effect, column: Coder, target: Coder, focus: int, beside: list[Effect]) -> Figure:
    """`focus` is the class whose chance is shown. All effects `beside` it get the same scale, so that they compare."""
    place, factor = (focus, 100) if target.values else (0, 1)
    y = np.array(effect.answers)[:, place] * factor
    x = np.array(effect.values) if effect.values else np.arange(len(y), dtype=float)
    low, high = span_of(y, *(np.array(each.answers)[:, place] * factor for each in beside))
    floor, half = low - _HISTOGRAM * (high - low), 0.45 * (np.diff(x).min() if len(x) > 1 else 1)
    tops = floor + (low - floor) * np.array(effect.shares) / (max(effect.shares) or 1)
    marks: list[Mark] = [Boxes(np.c_[x - half, np.full(len(x), floor), x + half, tops], "faint")]
    marks.append(Line(x, y) if effect.values else Dots(x, y, size=10))
    across: dict[float, str] | None = None
    if effect.names:
        room = max(72 // len(x), 3)
        names = [name[:room] for name in effect.names]
        if len(set(names)) < len(names):  # they differ towards their ends
            names = [name if len(name) <= room else f"…{name[1 - room :]}" for name in effect.names]
        across = dict(zip(x.tolist(), names, strict=True))
    elif column.kind == "date":
        days = evenly(x, 4).round()
        across = dict(zip(days.tolist(), spelled_values(days, "date"), strict=True))
    up = f"Chance of '{target.values[focus][:20]}' in %" if target.values else _with_unit(target)
    numbers = {
        column.name: np.array(effect.names, object) if effect.names else x,
        up: y,
        "share of rows": np.array(effect.shares),
    }
    ticks = (
        across,
        {value: text for value, text in round_ticks((low, high), 7).items() if not target.values or 0 <= value <= 100},
    )
    return Figure(
        marks,
        (x[0] - 1.3 * half, x[-1] + 1.3 * half),
        (floor, high),
        (_with_unit(column), up),
        numbers=numbers,
        ticks=ticks,
    )


def _with_unit(coder: Coder) -> str:
    return f"{coder.name[:40]} in {coder.unit}" if coder.unit else coder.name[:40]
