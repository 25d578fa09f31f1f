"""Saves an experiment as a table of its trials, or as one HTML file that needs no other."""

from html import escape
from pathlib import Path

from nnsim.experiments.charts import charts
from nnsim.experiments.outcome import Outcome
from nnsim.formats.files import PathLike, kind_of, writing
from nnsim.formats.registry import save_project
from nnsim.formats.tables.writer import save_table
from nnsim.tables.table import Table
from nnsim.views.html import html_page, html_table, svg


def _html_table(table: Table) -> str:
    return html_table(table.names, zip(*(column.cells() for column in table.columns), strict=True))


def save_outcome(outcome: Outcome, path: PathLike) -> None:
    """Save an `outcome` at `path`: as a table of the trials, as an HTML report, or as a project."""
    if kind_of(Path(path)) == ".nnsim":
        save_project(outcome.project.with_experiment(outcome), path)
        return
    if kind_of(Path(path)) != ".html":
        save_table(outcome.table, path)
        return
    project = outcome.project
    parts = [
        f"<p>{escape(outcome.verdict)}</p><p>Where not varied: {escape(f'{project.rule}, {project.settings}')}</p>",
        *map(svg, charts(outcome)),
        _html_table(outcome.summary),
        "<details><summary>Every trial</summary>",
        _html_table(outcome.table),
        "</details>",
    ]
    with writing(Path(path)) as file:
        file.write(html_page(f"Experiment with {project.network.name or 'a network'}", parts))
