"""Figures and tables as HTML that needs no other file. All texts are escaped."""

from collections.abc import Iterable, Iterator
from html import escape

import numpy as np

from nnsim.core.arrays import Array
from nnsim.views.figure import Band, Boxes, Colour, Dots, Figure, Line, Picture, Text, round_ticks

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
_WIDTH, _HEIGHT = 460, 300
_STYLE = (
    "body{font:14px sans-serif;margin:2em;color:#1b2129}figure{display:inline-block;margin:0 1em 1em 0}"
    "p{max-width:52em}.help,figcaption{color:#5c6673}h2{margin-top:1.6em}"
    "table{border-collapse:collapse;margin:1em 0}"
    "td,th{padding:3px 10px;border-bottom:1px solid #d9dde3;text-align:right}"
    "td:first-child,th:first-child{text-align:left}"
)


def _colour(colour: Colour) -> str:
    if isinstance(colour, int):
        return _COLOURS[colour % len(_COLOURS)]
    return {"faint": "#a9b0ba", "ink": "#1b2129"}.get(colour, _COLOURS[0])


def _tag(name: str, **attributes: object) -> str:
    return f"<{name} " + " ".join(f'{key}="{value}"' for key, value in attributes.items()) + "/>"


def _elements(figure: Figure, caption: str) -> Iterator[str]:
    def at(x: Array | float, y: Array | float) -> list[list[float]]:
        shares = np.c_[
            (np.asarray(x) - figure.across[0]) / np.ptp(figure.across),
            (figure.up[1] - np.asarray(y)) / np.ptp(figure.up),
        ]
        return list((np.nan_to_num(shares).clip(-9, 9) * (_WIDTH, _HEIGHT)).round(1).tolist())

    def points(x: Array, y: Array) -> str:
        return " ".join(f"{a},{b}" for a, b in at(x, y))

    def text(x: float, y: float, content: str, anchor: str = "middle", more: str = "") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{escape(content)}</text>'

    size = f'width="{_WIDTH + 90}" height="{_HEIGHT + 55}" viewBox="-75 -10 {_WIDTH + 90} {_HEIGHT + 55}"'
    yield f'<figure><svg {size} font-size="11" style="background:white">'
    yield f'<svg width="{_WIDTH}" height="{_HEIGHT}">'
    yield _tag("rect", width=_WIDTH, height=_HEIGHT, fill="none", stroke="#a9b0ba")
    for mark in figure.marks:
        if isinstance(mark, Band):
            outline = f"{points(mark.x, mark.low)} {points(mark.x[::-1], mark.high[::-1])}"
            yield _tag("polygon", points=outline, fill=_colour(mark.colour), opacity=0.15)
        elif isinstance(mark, Line):
            style = f"fill:none;stroke:{_colour(mark.colour)};stroke-width:{mark.width}" + (
                ";stroke-dasharray:6 4" if mark.is_dashed else ""
            )
            yield _tag("polyline", points=points(mark.x, mark.y), style=style)
        elif isinstance(mark, Dots):
            yield from (
                _tag("circle", cx=x, cy=y, r=mark.size / 2, fill=_colour(mark.colour)) for x, y in at(mark.x, mark.y)
            )
        elif isinstance(mark, Boxes):
            for left, bottom, right, top in mark.corners.tolist():
                (x, y), (far_x, far_y) = at(np.array([left, right]), np.array([top, bottom]))
                yield _tag(
                    "rect", x=x, y=y, width=round(far_x - x, 1), height=round(far_y - y, 1), fill=_colour(mark.colour)
                )
        elif isinstance(mark, Text):
            yield text(at(mark.x, 0)[0][0], at(0, mark.y)[0][1] + 4, mark.text)
        elif isinstance(mark, Picture):
            width, height = _WIDTH / mark.levels.shape[1], _HEIGHT / len(mark.levels)
            for (r, c), level in np.ndenumerate(np.nan_to_num(mark.levels)):
                yield _tag(
                    "rect",
                    x=c * width,
                    y=r * height,
                    width=width,
                    height=height,
                    fill=_COLOURS[0],
                    opacity=round(level * 0.4, 2),
                )
    named = (mark for mark in figure.marks if isinstance(mark, Line) and mark.label)
    yield from (
        text(_WIDTH - 8, 16 + 14 * k, mark.label, "end", f'fill="{_colour(mark.colour)}"')
        for k, mark in enumerate(named)
    )
    yield "</svg>"
    across, up = (
        round_ticks(span, 6) if given is None else given
        for given, span in zip(figure.ticks, (figure.across, figure.up), strict=True)
    )
    yield from (
        text(at(value, 0)[0][0], _HEIGHT + 15, name) for value, name in list(across.items())[:: len(across) // 13 + 1]
    )
    yield from (text(-6, at(0, value)[0][1] + 4, name, "end") for value, name in up.items())
    yield text(_WIDTH / 2, _HEIGHT + 36, figure.titles[0]) + text(
        -_HEIGHT / 2, -60, figure.titles[1], more='transform="rotate(-90)"'
    )
    yield f"</svg><figcaption>{escape(caption)}</figcaption></figure>"


def svg(figure: Figure, caption: str = "") -> str:
    """A `figure`, above this `caption` or else its own."""
    return "\n".join(_elements(figure, caption or figure.caption))


def html_table(titles: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{escape(title)}</th>" for title in titles)
    lines = ("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in cells) + "</tr>" for cells in rows)
    return "\n".join([f"<table><tr>{head}</tr>", *lines, "</table>"])


def html_page(title: str, parts: Iterable[str]) -> str:
    """A whole page of these `parts`, which are HTML already."""
    head = f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    return "\n".join([head, f"<h1>{escape(title)}</h1>", *parts, "</html>"])
