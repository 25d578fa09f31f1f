"""Targets that the outputs cannot reach, such as 120 for a logistic unit, and the two ways out."""

from dataclasses import replace

import numpy as np

from nnsim import rules
from nnsim.core.arrays import Array
from nnsim.engine.requirements import needs_targets
from nnsim.errors import warn
from nnsim.network import edits
from nnsim.network.activations import parse_activation
from nnsim.network.network import IDENTITY_OUTPUT, LINEAR, Network
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import PatternSet, Project

_SLACK = 0.05  # a noisy measurement may lie a little outside
_MARGIN = 0.1  # of the range, left free at each end, as a sigmoid only comes close to its ends
_CLIPPED = {"Out_Clip_01": (0, 1), "Out_Clip_11": (-1, 1), "Out_Threshold05": (0, 1)}


def _ranges(network: Network) -> tuple[Array, Array]:
    """The lowest and the highest value of each output."""
    units, outputs = network.units, network.output_units
    pairs = list(zip(units.activation[outputs].tolist(), units.output[outputs].tolist(), strict=True))
    found = {}
    for activation, output in set(pairs):
        function = parse_activation(activation)[0]
        unbounded = (0 if function.is_often_zero else -np.inf, np.inf)
        found[activation, output] = _CLIPPED.get(output) or function.range or unbounded
    low, high = np.array([found[pair] for pair in pairs], np.float64).T
    return low, high


def out_of_reach(network: Network, patterns: Patterns, rule: rules.Rule) -> Array:
    """The places of those outputs that cannot reach their targets. The network can run, and the patterns fit it."""
    targets = patterns.remapped_targets
    if targets is None or not len(targets) or not (needs_targets(network) and rule.has_step()):
        return np.empty(0, np.intp)
    low, high = _ranges(network)
    return np.flatnonzero((targets.min(axis=0) < low - _SLACK) | (targets.max(axis=0) > high + _SLACK))


def unreachable(network: Network, patterns: Patterns, rule: rules.Rule) -> str:
    """What is wrong, in words; empty if every target can be reached."""
    places, targets = out_of_reach(network, patterns, rule), patterns.remapped_targets
    if not len(places) or targets is None:
        return ""
    low, high = (ends[places[0]] for ends in _ranges(network))
    reach = f"between {low:g} and {high:g}" if np.isfinite(high) else f"at {low:g} or above"
    values, unit = targets[:, places[0]], network.label(network.output_units[places[0]])
    return f"The targets run from {values.min():.4g} to {values.max():.4g}, but the output of {unit} stays {reach}."


def with_linear_outputs(project: Project) -> Project:
    """A learning rate that suits logistic outputs makes linear ones diverge. Rprop's steps suit any scale."""
    outputs = project.network.output_units
    project = project.with_network(edits.set_units(project.network, outputs, activation=LINEAR, output=IDENTITY_OUTPUT))
    return project if rules.Rprop().unmet_need(project.network) else project.with_rule(rules.Rprop())


def with_scaled_targets(project: Project) -> Project:
    """All targets are mapped alike, so that the training set's lie well within reach. A trained network starts anew."""
    training = project.training_set()
    places, targets = out_of_reach(project.network, training, project.rule), training.remapped_targets
    assert targets is not None
    low, high = (ends[places] for ends in _ranges(project.network))
    span = np.where(np.isfinite(high), high - low, 1)
    least, width = targets[:, places].min(axis=0), np.ptp(targets[:, places].astype(np.float64), axis=0)
    margin = 0 if training.levels else _MARGIN  # two classes take the ends, as the other sets of classes do

    def scaled(each: PatternSet) -> PatternSet:
        if each.patterns.remapped_targets is None or each.patterns.n_outputs != training.n_outputs:
            return each
        values = each.patterns.remapped_targets.astype(np.float64)
        shares = (values[:, places] - least) / np.where(width > 0, width, 1)
        values[:, places] = low + span * (margin + (1 - 2 * margin) * shares)
        return replace(each, patterns=each.patterns.changed(targets=values, remap=None))

    project = replace(project, sets=tuple(map(scaled, project.sets)))
    if not project.network.progress.epochs:
        return project
    # Chasing those targets has saturated the outputs, which would never learn again.
    return replace(project, network=edits.initialise(project.network, project.settings.seed), origin=None)


def warn_if_unreachable(network: Network, patterns: Patterns, rule: rules.Rule) -> None:
    if problem := unreachable(network, patterns, rule):
        warn(f"{problem} Scale the targets, or use linear outputs: the output activation {LINEAR}, with Rprop.")
