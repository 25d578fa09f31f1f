"""What stands between a project and a good run, each with its fix where there is one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine import requirements
from nnsim.errors import NnsimError, counted
from nnsim.network import edits, graph, layers
from nnsim.network.family import family_of, traits_of
from nnsim.network.network import Layer, Network, Role
from nnsim.optimisers.rule import Growing
from nnsim.patterns.patterns import Patterns
from nnsim.patterns.sub_patterns import SubPatterns, needs_cutting
from nnsim.project import reach
from nnsim.project.project import Project
from nnsim.rules import Perceptron, fitting
from nnsim.rules.missing import MissingRule
from nnsim.training.fitting import BLANK, adopted, is_blank

_LINK_IN_ORDER = "Link the layers from left to right"
_SAME_COLUMN = 60  # canvas units


def _no_rows() -> Array:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Problem:
    message: str
    fixes: dict[str, Callable[[Project], Project]] = field(default_factory=dict)  # by title
    units: Array = field(default_factory=_no_rows)
    links: Array = field(default_factory=_no_rows)


def _editing(title: str, edit: Callable[[Network], Network]) -> dict[str, Callable[[Project], Project]]:
    return {title: lambda project: project.with_network(edit(project.network))}


def find_problems(project: Project) -> list[Problem]:
    network, patterns = project.network, project.patterns()
    if network.n_units == 0:
        return []
    found: list[Problem] = []
    if traits_of(network).is_feed_forward and project.rule.family.is_feed_forward:
        found += _wiring(network, isinstance(project.rule, Growing))
    if family_of(network):
        found += _sizes(network, patterns) if patterns is not None else []
    if not found:
        try:
            network = adopted(network, project.rule)
            for each in (patterns, project.patterns("validation")):
                if each is not None and len(each):
                    requirements.check_trainable(network, each)
        except NnsimError as error:
            found.append(Problem(str(error)))
    is_waiting = isinstance(project.rule, MissingRule)  # for its extension, which another rule would not bring
    if found and not is_waiting and project.rule.unmet_need(network) and (rule := next(fitting(network), None)):
        other_rule = {f"Use the rule “{rule.title}”": partial(Project.with_rule, rule=rule)}
        found[0] = replace(found[0], fixes={**found[0].fixes, **other_rule})
    if not found and patterns is not None:
        found += _reach(project, patterns)
    if not found and is_blank(network, project.rule):
        found.append(Problem(BLANK, _editing("New weights", partial(edits.initialise, seed=project.settings.seed))))
    outputs = network.output_units
    if isinstance(project.rule, Perceptron) and np.any(network.units.activation[outputs] != "Act_Perceptron"):
        as_thresholds = partial(edits.set_units, group=outputs, activation="Act_Perceptron")
        found.append(
            Problem(
                "The perceptron rule is meant for threshold units.",
                _editing("Make the outputs threshold units", as_thresholds),
            )
        )
    return found


def _reach(project: Project, patterns: Patterns) -> Iterator[Problem]:
    network = project.network
    if message := reach.unreachable(network, patterns, project.rule):
        fixes: dict[str, Callable[[Project], Project]] = {}
        if not isinstance(project.rule, Perceptron):
            fixes["Use linear outputs"] = reach.with_linear_outputs
        if project.recipe is None:  # a recipe would no longer know the scale
            fixes["Scale the targets"] = reach.with_scaled_targets
        yield Problem(message, fixes, network.output_units[reach.out_of_reach(network, patterns, project.rule)])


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
            title = "Remove the links" if len(rows) > 1 else "Remove the link"
            yield Problem(message, _editing(title, partial(edits.remove_links, rows=rows)), links=rows)
    if not network.n_outputs or grows:
        return
    dead = np.flatnonzero(~graph.reaches_output(network))
    unlinked = np.intersect1d(dead, network.input_units)
    if len(unlinked) == network.n_inputs > 0:
        yield Problem("No input reaches an output.", _editing(_LINK_IN_ORDER, _link_in_order), unlinked)
    elif len(hidden := np.setdiff1d(dead, unlinked)):
        who = network.label(hidden[0]).capitalize() + " reaches" if len(hidden) == 1 else f"{len(hidden):,} units reach"
        to_outputs = partial(edits.connect, source=hidden, target=network.output_units, seed=0)
        yield Problem(f"{who} no output.", _editing("Link to the outputs", to_outputs), hidden)
    elif unfed := _unfed_layers(network):
        message = f"No link leads into the layer '{unfed[0].name}', so it answers the same for every pattern."
        can_link = any(other.x < unfed[0].x - _SAME_COLUMN for other in network.layers)
        yield Problem(
            message, _editing(_LINK_IN_ORDER, _link_in_order) if can_link else {}, network.members(unfed[0].id)
        )


def _unfed_layers(network: Network) -> list[Layer]:
    """The layers that compute, but that no link leads into."""
    units = network.units
    is_fed = np.diff(graph.incoming(network)) > 0
    needs_none = units.frozen | ~np.isin(units.role, (Role.HIDDEN, Role.OUTPUT))
    served = {*np.unique(units.layer[is_fed | needs_none]).tolist(), *(each.target for each in network.slidings)}
    return [layer for layer in network.layers if layer.id not in served]


def _neighbours(network: Network, layer: Layer, side: int) -> list[Layer]:
    """The nearest column of layers on the right, for a `side` of 1, or on the left, for -1."""
    beyond = [other for other in network.layers if side * (other.x - layer.x) > _SAME_COLUMN]
    nearest = min((side * other.x for other in beyond), default=0)
    return [other for other in beyond if side * other.x <= nearest + _SAME_COLUMN]


def _link_in_order(network: Network) -> Network:
    """Link each layer that feeds nothing to its neighbours on the right, then each unfed one from those on the left."""
    for layer in network.layers:
        members = network.members(layer.id)
        feeds = np.isin(members, network.links.source).any() or any(
            each.source == layer.id for each in network.slidings
        )
        if not feeds and network.units.role[members[0]] != Role.OUTPUT:
            for other in _neighbours(network, layer, 1):
                if network.units.role[network.members(other.id)[0]] != Role.INPUT:
                    network = edits.connect(network, layer.id, other.id, seed=network.n_links)
    for layer in _unfed_layers(network):
        for other in _neighbours(network, layer, -1):
            network = edits.connect(network, other.id, layer.id, seed=network.n_links)
    return network


def _sizes(network: Network, patterns: Patterns) -> Iterator[Problem]:
    if patterns.input_extent:
        if needs_cutting(network, patterns):
            message = "These patterns are of variable size. The network sees them through a sliding window."
            yield Problem(message, {"Cut into sub-patterns": partial(Project.with_sub_patterns, how=SubPatterns())})
        return
    for noun, side, rows, wanted in (
        ("input", "input", network.input_units, patterns.n_inputs),
        ("target", "output", network.output_units, patterns.n_outputs),
    ):
        if len(rows) and wanted and wanted != len(rows) and (side == "input" or requirements.needs_targets(network)):
            layer = int(network.units.layer[rows[-1]])
            size = len(network.members(layer)) + wanted - len(rows)
            message = f"The patterns have {counted(wanted, noun)}, the network {len(rows):,}."
            is_picture = size == wanted and (side == "input" or patterns.targets is patterns.inputs)
            resized = partial(
                layers.resize_layer,
                key=layer,
                shape=patterns.shape if is_picture and patterns.shape else size,
                seed=size,
            )
            fixes = _editing(f"Resize the {side} layer", resized) if size > 0 else {}
            if side == "output" and len(rows) == patterns.n_inputs:
                fixes = {"Use the inputs as targets": partial(Project.with_inputs_as_targets, is_on=True), **fixes}
            yield Problem(message, fixes, rows)
