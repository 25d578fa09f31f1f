"""Saves an experiment as a table of its trials, or as one HTML file that needs no other."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.experiments.charts import charts
from nnsim.experiments.outcome import Outcome
from nnsim.formats.files import PathLike, kind_of, writing
from nnsim.formats.registry import save_project
from nnsim.formats.tables.writer import save_table
from nnsim.tables.table import Table
from nnsim.views.figure import Band, Colour, Dots, Figure, Line, Picture, Text, round_ticks

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
_WIDTH, _HEIGHT = 460, 300
_STYLE = (
    "body{font:14px sans-serif;margin:2em;color:#1b2129}figure{display:inline-block;margin:0 1em 1em 0}"
    "text{font-size:11px}table{border-collapse:collapse}"
    "td,th{padding:3px 10px;border-bottom:1px solid #d9dde3;text-align:right}"
)


def _colour(colour: Colour) -> str:
    return (
        _COLOURS[colour % len(_COLOURS)] if isinstance(colour, int) else "#a9b0ba" if colour == "faint" else _COLOURS[0]
    )


def _tag(name: str, **attributes: object) -> str:
    return f"<{name} " + " ".join(f'{key}="{value}"' for key, value in attributes.items()) + "/>"


def _svg(figure: Figure) -> Iterator[str]:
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

    yield f'<figure><svg width="{_WIDTH + 90}" height="{_HEIGHT + 55}" viewBox="-75 -10 {_WIDTH + 90} {_HEIGHT + 55}">'
    yield f'<svg width="{_WIDTH}" height="{_HEIGHT}">'
    yield _tag("rect", width=_WIDTH, height=_HEIGHT, fill="none", stroke="#a9b0ba")
    for mark in figure.marks:
        if isinstance(mark, Band):
            outline = f"{points(mark.x, mark.low)} {points(mark.x[::-1], mark.high[::-1])}"
            yield _tag("polygon", points=outline, fill=_colour(mark.colour), opacity=0.15)
        elif isinstance(mark, Line):
            style = f"fill:none;stroke:{_colour(mark.colour)};stroke-width:2" + (
                ";stroke-dasharray:6 4" if mark.is_dashed else ""
            )
            yield _tag("polyline", points=points(mark.x, mark.y), style=style)
        elif isinstance(mark, Dots):
            yield from (
                _tag("circle", cx=x, cy=y, r=mark.size / 2, fill=_colour(mark.colour)) for x, y in at(mark.x, mark.y)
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
        given or round_ticks(span, 6) for given, span in zip(figure.ticks, (figure.across, figure.up), strict=True)
    )
    yield from (
        text(at(value, 0)[0][0], _HEIGHT + 15, name) for value, name in list(across.items())[:: len(across) // 13 + 1]
    )
    yield from (text(-6, at(0, value)[0][1] + 4, name, "end") for value, name in up.items())
    yield text(_WIDTH / 2, _HEIGHT + 36, figure.titles[0]) + text(
        -_HEIGHT / 2, -60, figure.titles[1], more='transform="rotate(-90)"'
    )
    yield f"</svg><figcaption>{escape(figure.caption)}</figcaption></figure>"


def _html_table(table: Table) -> Iterator[str]:
    yield "<table><tr>" + "".join(f"<th>{escape(name)}</th>" for name in table.names) + "</tr>"
    for cells in zip(*(column.cells() for column in table.columns), strict=True):
        yield "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in cells) + "</tr>"
    yield "</table>"


def save_outcome(outcome: Outcome, path: PathLike) -> None:
    """Save an `outcome` at `path`: as a table of the trials, as an HTML report, or as a project."""
    if kind_of(Path(path)) == ".nnsim":
        save_project(outcome.project.with_experiment(outcome), path)
        return
    if kind_of(Path(path)) != ".html":
        save_table(outcome.table, path)
        return
    project = outcome.project
    title = escape(f"Experiment with {project.network.name or 'a network'}")
    parts = [
        f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f"<style>{_STYLE}</style><h1>{title}</h1>",
        f"<p>{escape(outcome.verdict)}</p><p>Where not varied: {escape(f'{project.rule}, {project.settings}')}</p>",
        *(part for figure in charts(outcome) for part in _svg(figure)),
        *_html_table(outcome.summary),
        "<details><summary>Every trial</summary>",
        *_html_table(outcome.table),
        "</details></html>",
    ]
    with writing(Path(path)) as file:
        file.write("\n".join(parts))
