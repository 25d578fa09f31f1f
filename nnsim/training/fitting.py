"""Brings a network and a rule together, or says why they do not fit."""

from dataclasses import replace

from nnsim import rules
from nnsim.engine.history import SSE
from nnsim.engine.requirements import check_known, check_runnable
from nnsim.errors import NnsimError
from nnsim.network.edits import initialise
from nnsim.network.network import Network
from nnsim.network.sharing import has_shared_weights
from nnsim.patterns.patterns import Patterns
from nnsim.rules.missing import MissingRule
from nnsim.training.curve import Curve

BLANK = "All weights are 0, so the hidden units would all learn the same."
_LARGE_INPUT = 20


def _sharing_need(network: Network, rule: rules.Rule) -> str:
    return "needs links that share no weights" if has_shared_weights(network) and not rule.has_step() else ""


def adopted(network: Network, rule: rules.Rule) -> Network:
    """The network as the rule's family runs it."""
    family = check_known(network)
    if isinstance(rule, MissingRule):
        raise NnsimError(f"{rule.title} comes from an extension. Load that, or choose another rule.")
    if unmet_need := rule.unmet_need(network) or _sharing_need(network, rule):
        if family.is_feed_forward and rule.family_for(network).is_feed_forward:
            check_runnable(network)  # which names the link at fault
        if isinstance(rule, rules.GradientRule) and unmet_need == rule.loss_unmet_need(network):
            rule.check_loss(network)
        names = ", ".join(type(each).__name__ for each in rules.fitting(network) if not _sharing_need(network, each))
        raise NnsimError(
            f"{type(rule).__name__} {unmet_need}. Change the network"
            + (f", or use one of: {names}" if names else "")
            + "."
        )
    network = rule.adopt(network)
    if rule.name_in_files() != network.snns.learning_function and (
        not rule.has_step() or rule.driver_for(network) or rule.averages_copies
    ):
        return replace(network, snns=replace(network.snns, learning_function=rule.name_in_files()))
    return network


def initialised_for(network: Network, rule: rules.Rule, patterns: Patterns | None, seed: int | None) -> Network:
    return initialise(network, seed) if rule.unmet_need(network) else rule.initialise(network, patterns, seed)


def is_blank(network: Network, rule: rules.Rule) -> bool:
    return rule.has_step() and len(network.hidden_units) > 1 and network.n_links > 0 and not network.weights.any()


def advice_if_stuck(curve: Curve, rule: rules.Rule, patterns: Patterns, accuracy: float) -> str:
    """For a run that has lost much of what it had, or whose last half gained under 2% with patterns still wrong.

    `accuracy` is that of the final weights. The curve's was counted while they were still changing.
    """
    if curve.epochs < 50 or accuracy == 1:
        return ""
    if isinstance(rule, rules.MonteCarlo):
        return "Random search takes many thousands of epochs. Train for longer." if accuracy < 1 else ""
    low, half = curve.low[:, SSE], len(curve.low) // 2
    descends = rule.has_step() and not isinstance(rule, rules.Perceptron)
    if descends and low[-len(low) // 10 :].min() > 1.5 * low.min() + 0.05 * low[0]:
        return "The error has risen again. Take smaller steps, or set a patience, which keeps the best weights."
    if not accuracy < 1 or low[half:].min() < 0.98 * low[:half].min():
        return ""
    if isinstance(rule, rules.Perceptron):
        cause = "If no straight line parts the classes, a perceptron never learns them."
    elif descends and (largest := max(patterns.inputs.max(initial=0), -patterns.inputs.min(initial=0))) > _LARGE_INPUT:
        cause = f"Inputs as large as {largest:.4g} saturate the units. Scale them to about 1."
    else:
        cause = "It may be on a plateau or in a local minimum, or the network may be too small."
    return f"This run is stuck: the error has stopped falling, and some patterns are still wrong. {cause}"
