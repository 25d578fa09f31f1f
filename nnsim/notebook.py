"""How a network, a run and a model show in a notebook."""

from html import escape

import numpy as np

from nnsim.engine.history import Run
from nnsim.errors import counted
from nnsim.evaluation import summary
from nnsim.evaluation.scores import Scores
from nnsim.formats.model_report import figures_table
from nnsim.network import layout
from nnsim.network.network import Network
from nnsim.network.projections import find_projections
from nnsim.project.project import Project
from nnsim.views.figure import Boxes, Dots, Figure, Line, Mark, Text, evenly, span_of
from nnsim.views.html import html_table, svg

_MOST_LINKS, _MOST_UNITS, _MOST_POINTS = 300, 100, 600


def diagram(network: Network) -> str:
    """The layers as on the canvas. Blue links are positive, and orange ones negative."""
    if not network.n_units:
        return escape(repr(network))
    (x, y), marks = layout.centres(network).T * [[1], [-1]], list[Mark]()
    if network.n_links <= _MOST_LINKS and not network.slidings:
        widths = 0.5 + 2.5 * np.abs(network.weights) / (np.abs(network.weights).max(initial=0) or 1)
        for source, target, weight, width in zip(
            network.links.source, network.links.target, network.weights, widths, strict=True
        ):
            marks.append(Line(x[[source, target]], y[[source, target]], int(weight < 0), round(float(width), 1)))
    else:
        for each in find_projections(network):
            ends = network.layer(each.source), network.layer(each.target)
            marks.append(Line(np.array([a.x for a in ends]), np.array([-a.y for a in ends]), "faint", 3))
    room = 0.1 * max(float(np.ptp(x)), float(np.ptp(y)), 100)
    for layer in network.layers:
        rows = network.members(layer.id)
        if len(rows) <= _MOST_UNITS:
            marks.append(Dots(x[rows], y[rows], "ink", 12 if len(rows) <= 12 else 4))
        else:
            marks.append(
                Boxes(np.array([[x[rows].min() - 2, y[rows].min() - 2, x[rows].max() + 2, y[rows].max() + 2]]), "faint")
            )
        marks += [
            Text(layer.x, y[rows].max() + 0.5 * room, layer.name[:16]),
            Text(layer.x, y[rows].min() - 0.5 * room, f"{len(rows):,}"),
        ]
    caption = f"{counted(network.n_units, 'unit')}, {counted(network.n_links, 'link')}"
    return svg(
        Figure(
            marks, (x.min() - room, x.max() + room), (y.min() - room, y.max() + room), caption=caption, ticks=({}, {})
        )
    )


def curve(run: Run) -> str:
    """The error per pattern, by epoch."""
    epochs = evenly(np.arange(run.epochs), _MOST_POINTS)
    if not len(epochs):
        return escape(run.message)
    mark = Line(epochs + 1, run.mse[epochs])
    return svg(Figure([mark], span_of(mark.x, margin=0), span_of(np.append(mark.y, 0)), ("Epoch", "MSE"), run.message))


def overview(project: Project) -> str:
    """A model's results, or else the project's network."""
    parts = [f"<p>{escape(repr(project))}</p>"]
    for each in project.current_assessments:
        parts.append(figures_table({f"{each.target}, on {each.name}": each.estimates}))
        parts += [f"<p>{escape(text)}</p>" for text in summary.caveats(Scores.of(each))]
        shares = [[name, summary.share(share)] for name, share in list(each.importance.items())[:8]]
        parts.append(html_table(["Column", "Importance"], shares))
    return "".join(parts if project.recipe else [*parts, diagram(project.network)])


def teach_classes() -> None:
    """Notebooks ask an object for its HTML. These classes lie below the views, so they get that method from here."""
    for kind, show in ((Network, diagram), (Run, curve), (Project, overview)):
        kind._repr_html_ = show  # type: ignore[union-attr]
