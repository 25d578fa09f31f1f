"""What stands between a project and a good run, each with its fix where there is one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from nnsim.engine import support
from nnsim.errors import NnsimError, counted
from nnsim.model import edits, graph, layers
from nnsim.model.arrays import Array
from nnsim.model.families import FEED_FORWARD, family_of
from nnsim.model.network import Network, Role
from nnsim.model.patterns import Patterns
from nnsim.rules import Perceptron, Rule, fitting
from nnsim.rules.base import Growing
from nnsim.training.fitting import BLANK, adopted, is_blank
from nnsim.training.project import Project


def _no_rows() -> Array:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Problem:
    message: str
    fix_title: str = ""
    fix: Callable[[Network], Network] | None = None
    units: Array = field(default_factory=_no_rows)
    links: Array = field(default_factory=_no_rows)
    rule: Rule | None = None  # that would take the network as it is


def find_problems(project: Project) -> list[Problem]:
    network, patterns = project.network, project.patterns()
    if network.n_units == 0:
        return []
    found: list[Problem] = []
    if family_of(network) is FEED_FORWARD and project.rule.family is FEED_FORWARD:
        found += _wiring(network, isinstance(project.rule, Growing))
    if family_of(network):
        found += _sizes(network, patterns) if patterns is not None else []
    if not found:
        try:
            network = adopted(network, project.rule)
            for each in (patterns, project.patterns("validation")):
                if each is not None and len(each):
                    support.check_trainable(network, each)
        except NnsimError as error:
            found.append(Problem(str(error)))
    if found and project.rule.misfit(network):
        found[0] = replace(found[0], rule=next(fitting(network), None))
    if not found and is_blank(network, project.rule):
        found.append(Problem(BLANK, "New weights", lambda network: edits.initialise(network, project.settings.seed)))
    outputs = network.output_units
    if isinstance(project.rule, Perceptron) and np.any(network.units.activation[outputs] != "Act_Perceptron"):
        found.append(
            Problem(
                "The perceptron rule is meant for threshold units.",
                "Make the outputs threshold units",
                lambda network: edits.set_units(network, outputs, activation="Act_Perceptron"),
            )
        )
    return found


def _wiring(network: Network, grows: bool) -> Iterator[Problem]:
    units, links = network.units, network.links
    feedback = graph.feedback_links(network)
    into_inputs = np.flatnonzero((units.role == Role.INPUT)[links.target])
    for rows, cause in (
        (feedback, "A cycle is closed by"),
        (np.setdiff1d(into_inputs, feedback), "The inputs are fed by"),
    ):
        if len(rows):
            message = f"{cause} {counted(len(rows), 'link')}, and the learning rule is feed-forward."
            yield Problem(message, "Remove the link" + "s" * (len(rows) > 1), _without_links(rows), links=rows)
    if not network.n_outputs or grows:
        return
    dead = np.flatnonzero(~graph.reaches_output(network))
    unlinked = np.intersect1d(dead, network.input_units)
    if len(unlinked) == network.n_inputs > 0:
        yield Problem("No input reaches an output.", "Link the layers from left to right", _link_in_order, unlinked)
    elif len(hidden := np.setdiff1d(dead, unlinked)):
        who = network.label(hidden[0]).capitalize() + " reaches" if len(hidden) == 1 else f"{len(hidden):,} units reach"
        yield Problem(
            f"{who} no output.",
            "Link to the outputs",
            lambda n: edits.connect(n, hidden, n.output_units, seed=0),
            hidden,
        )


def _without_links(rows: Array) -> Callable[[Network], Network]:
    return lambda network: edits.remove_links(network, rows)


def _link_in_order(network: Network) -> Network:
    """Link each layer that feeds nothing to the nearest on its right."""
    for layer in network.layers:
        further = [other for other in network.layers if other.x > layer.x + 60]
        if further and not np.isin(network.members(layer.id), network.links.source).any():
            nearest = min(other.x for other in further)
            for other in further:
                if other.x <= nearest + 60:
                    network = edits.connect(network, layer.id, other.id, seed=network.n_links)
    return network


def _sizes(network: Network, patterns: Patterns) -> Iterator[Problem]:
    if patterns.input_extent:
        return
    for noun, side, rows, wanted in (
        ("input", "input", network.input_units, patterns.n_inputs),
        ("target", "output", network.output_units, patterns.n_outputs),
    ):
        if len(rows) and wanted and wanted != len(rows) and (side == "input" or support.needs_targets(network)):
            layer = int(network.units.layer[rows[-1]])
            size = len(network.members(layer)) + wanted - len(rows)
            message = f"The patterns have {counted(wanted, noun)}, the network {len(rows):,}."
            yield Problem(message, f"Resize the {side} layer", _resized(layer, size) if size > 0 else None, rows)


def _resized(layer: int, size: int) -> Callable[[Network], Network]:
    return lambda network: layers.resize_layer(network, layer, size, seed=size)
