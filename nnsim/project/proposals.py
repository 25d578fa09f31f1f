"""Activations, starting weights and a rule that suit a network's shape and its data.

The window proposes them for a network that is being drawn, until the user sets one of them by hand.
"""

import math
from dataclasses import replace

import numpy as np

from nnsim import rules
from nnsim.core.arrays import Array
from nnsim.engine.requirements import fits_sizes
from nnsim.network import edits, graph
from nnsim.network.activations import SOFTMAX, parse_activation
from nnsim.network.family import has_cycle, traits_of
from nnsim.network.network import LINEAR, LOGISTIC, Network, Role
from nnsim.network.sharing import tied
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project

COURSE_RULE, COURSE_EPOCHS = rules.BackpropMomentum(eta=0.3, mu=0.9), 1000
_RELU, _TANH = "Act_ReLU", "Act_TanH"
_FEW_PATTERNS, _FEW_INPUTS, _FEW_LINKS, _NARROW_CODE = 32, 4, 3000, 16
_UPDATES = 12_000  # in a run, unless that would be too few or too many epochs
_PRODUCTS = 2.5e11  # in a run: about twenty seconds on a laptop


def _learning_hidden(network: Network) -> Array:
    """The hidden units whose activation is free to choose: none of pooling, and no fixed feature."""
    pooled = [each.target for each in network.slidings if not each.has_kernels]
    units = network.units
    return np.flatnonzero((units.role == Role.HIDDEN) & ~units.frozen & ~np.isin(units.layer, pooled))


def _is_like_the_course(network: Network, patterns: Patterns) -> bool:
    """A truth table or the like, for which the course's logistic units and momentum do well."""
    depth = len(np.unique(graph.heights(network)[_learning_hidden(network)]))
    return len(patterns) <= _FEW_PATTERNS and depth <= 1 and patterns.levels == (0, 1) and not network.slidings


def _output_activation(network: Network, patterns: Patterns) -> str:
    targets = patterns.remapped_targets
    assert targets is not None
    is_mapped = any(each.target in network.units.layer[network.output_units] for each in network.slidings)
    if patterns.levels == (0, 1) and patterns.winners is not None and not is_mapped:
        return LOGISTIC if np.isin(network.links.source, network.output_units).any() else SOFTMAX.name
    if patterns.levels == (-1, 1):
        return _TANH
    is_share = targets.min() >= 0 and targets.max() <= 1
    return LOGISTIC if patterns.levels == (0, 1) or (is_share and network.n_outputs > _FEW_INPUTS) else LINEAR


def _with_activations(network: Network, patterns: Patterns) -> Network:
    hidden = _learning_hidden(network)
    network = edits.set_units(network, hidden, activation=_TANH if network.n_inputs <= _FEW_INPUTS else _RELU)
    keys, counts = np.unique(network.units.layer[hidden], return_counts=True)
    if patterns.targets is patterns.inputs and len(keys) and counts.min() <= _NARROW_CODE:
        network = edits.set_units(network, int(keys[counts.argmin()]), activation=LINEAR)  # a few ReLUs may all die
    return edits.set_units(network, network.output_units, activation=_output_activation(network, patterns))


def _with_weights(network: Network, patterns: Patterns, seed: int) -> Network:
    """Weights that keep the signal's size from layer to layer (He and others, 2015), also for inputs far from 1."""
    units, links, sample = (
        network.units,
        network.links,
        patterns.inputs[:: len(patterns) // 1000 + 1].astype(np.float64),
    )
    sizes = np.ones(network.n_units)
    sizes[network.input_units] = np.maximum(np.sqrt((sample**2).mean(axis=0)), 1)
    for row in np.flatnonzero(units.frozen & (units.role == Role.HIDDEN))[:20]:  # a square of an input is larger still
        is_product = units.activation[row] in ("Act_Square", "Act_Product")
        sizes[row] = sizes[network.input_units].max() ** 2 if is_product else 1
    gains = np.where(units.activation == _RELU, 2, 1)[links.target] / np.bincount(links.target)[links.target]
    weights = np.random.default_rng(seed).uniform(-1, 1, len(links)) * np.sqrt(3 * gains) / sizes[links.source]
    learns = ~units.frozen & np.isin(units.role, (Role.HIDDEN, Role.OUTPUT))
    links = links.assign(weight=np.where(links.frozen | ~learns[links.target], links.weight, weights))
    # Smooth units start spread over the inputs, or their bends would all lie in one place.
    biases = np.where(units.activation == _TANH, np.random.default_rng([seed, 1]).uniform(-1, 1, len(units)), 0)
    return tied(replace(network, units=units.assign(learns, bias=biases[learns]), links=links).afresh())


def _rule_and_epochs(network: Network, patterns: Patterns) -> tuple[rules.Rule, int]:
    batch = 64 if len(patterns) > 10_000 else 32 if len(patterns) > 1000 else min(16, max(len(patterns) // 4, 1))
    wanted = _UPDATES * batch / len(patterns) * (3 if network.n_links < _FEW_LINKS and not network.slidings else 1)
    epochs = min((each for each in (5, 10, 20, 50, 100, 200, 500, 1000)), key=lambda each: abs(math.log(each / wanted)))
    is_small = network.n_products < _FEW_LINKS
    epochs = epochs if is_small else min(epochs, 100)
    if epochs * len(patterns) * network.n_products > _PRODUCTS:
        epochs = max(round(_PRODUCTS / (len(patterns) * network.n_products)), 5)
    large_inputs = max(-patterns.input_range[0], patterns.input_range[1]) > 20
    rate = (0.01 if is_small else 0.003 if network.slidings or len(patterns) <= 10_000 else 0.002) / (
        10 if large_inputs else 1
    )
    is_logistic = network.units.activation[network.output_units[0]] == LOGISTIC
    rule = rules.Adam(eta=rate, batch=batch, schedule="cosine", span=epochs)
    with_entropy = replace(rule, loss="cross-entropy")
    return with_entropy if is_logistic and not with_entropy.unmet_need(network) else rule, epochs


def proposed(project: Project, draws_weights: bool = True) -> Project:
    """The `project` with what suits it. Unless it `draws_weights`, they are new only if an activation is."""
    network, patterns = project.network, project.patterns()
    if not patterns or patterns.targets is None or not fits_sizes(network, patterns.n_inputs, patterns.n_outputs):
        return project
    if (
        not traits_of(network).is_feed_forward
        or has_cycle(network)
        or not graph.reaches_output(network)[network.input_units].any()
    ):
        return project
    rule: rules.Rule
    if is_plain := _is_like_the_course(network, patterns):
        suited = edits.set_units(
            network, np.append(_learning_hidden(network), network.output_units), activation=LOGISTIC
        )
        rule, epochs = COURSE_RULE, COURSE_EPOCHS
    else:
        suited = _with_activations(network, patterns)
        rule, epochs = _rule_and_epochs(suited, patterns)
    if not np.array_equal(suited.units.activation, network.units.activation) or (draws_weights and not is_plain):
        seed = project.settings.seed
        network = edits.initialise(suited, seed) if is_plain else _with_weights(suited, patterns, seed)
        project = replace(project, network=network, origin=None)
    if (rule, epochs) != (project.rule, project.settings.epochs):
        project = replace(
            project, rule=rule, settings=replace(project.settings, epochs=epochs), proposal=(rule, epochs)
        )
    return project


def _is_set_by_hand(before: Network, after: Network) -> bool:
    """Whether an edit has changed a weight, a bias or an activation, and nothing of the wiring."""
    if before.units.id is not after.units.id or before.links.source is not after.links.source:
        return False
    pairs = (
        (before.weights, after.weights),
        (before.biases, after.biases),
        (before.units.activation, after.units.activation),
    )
    return before.progress.epochs == after.progress.epochs and not all(
        old is new or np.array_equal(old, new) for old, new in pairs
    )


def following(before: Project, after: Project) -> Project:
    """The project `after` an edit, with what now suits it. What the user has chosen stays."""
    if before.proposal != (after.rule, after.settings.epochs) or after.exercise or after.recipe:
        return after
    is_redrawn, has_new_data = before.settings.seed != after.settings.seed, before.patterns() is not after.patterns()
    if _is_set_by_hand(before.network, after.network) and not is_redrawn:
        return replace(after, proposal=None)
    is_rewired = before.network.links.source is not after.network.links.source
    if (
        after.network.progress.epochs
        or after.network.progress.updates
        or not (is_redrawn or has_new_data or is_rewired)
    ):
        return after
    return proposed(after, draws_weights=is_redrawn or has_new_data)


def in_words(project: Project) -> str:
    """What a `project`'s network and rule now are, for the user to see what was proposed."""
    network = project.network

    def titles(rows: Array) -> str:
        return " and ".join(
            dict.fromkeys(parse_activation(each)[0].title for each in dict.fromkeys(network.units.activation[rows]))
        )

    hidden = f"{titles(rows)} hidden units, " if len(rows := _learning_hidden(network)) else ""
    rule = f"{project.rule.title} for {project.settings.epochs:,} epochs"
    return f"To suit these data: {hidden}{titles(network.output_units)} outputs, new weights, and {rule}. Press Space."
