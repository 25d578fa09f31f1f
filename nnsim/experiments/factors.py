"""What an experiment can vary, and how a choice of values changes a project."""

import itertools
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnsim import rules
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError
from nnsim.experiments import shapes
from nnsim.network import edits, layers
from nnsim.network.activations import activation_named
from nnsim.network.family import is_sequential
from nnsim.network.network import Network
from nnsim.optimisers.rule import Growing
from nnsim.patterns import pattern_edits
from nnsim.patterns.patterns import Patterns
from nnsim.project.experiment import Variant
from nnsim.project.project import PatternSet, Project
from nnsim.training.fitting import adopted, initialised_for
from nnsim.training.settings import Settings

MOST_VARIANTS = 10_000


class Design(Declared):
    """What can be varied besides the rule's parameters and the settings."""

    rule: str = parameter("", "Rule", "By name, such as Rprop.")
    hidden: str = parameter("", "Hidden layers", "Sizes such as 8 or 8-4, fully linked; 0 for none.")
    density: float = parameter(100.0, "Links kept in %", "Of each unit's incoming links, at random.", 1, 100)
    shortcuts: bool = parameter(False, "Shortcuts", "Links past layers.")
    activation: str = parameter("", "Activation", "Of the hidden units, or of the outputs if there are none.")
    coding: str = parameter(
        "", "Coding", "01, half or 1: values of 0 and 1, ±½ or ±1.", choices=("", "01", "half", "1")
    )
    set: str = parameter("", "Pattern set", "The name of the set to train on.")
    patterns: int = parameter(0, "Patterns", "So many of the training patterns, at random.", 0, 10**9)
    memorised: int = parameter(0, "Patterns to memorise", "So many random ones, each its own target.", 0, 10**6)
    weights: str = parameter(
        "new", "Weights", "New ones for each seed, or the current ones.", choices=("new", "current")
    )


def declared_factors(*first: type[rules.Rule]) -> dict[str, Any]:
    """Where rules share a name, the declaration of the `first` counts."""
    kinds: tuple[type[Declared], ...] = (Design, *first, *rules.RULES.values(), Settings)
    found = ChainMap(*(kind.parameters() for kind in kinds))
    return {name: found[name] for kind in kinds for name in kind.parameters() if name not in ("seed", "threads")}


def _applies(name: str, rule: type[rules.Rule]) -> bool:
    return name in Design.parameters() | Settings.parameters() | rule.parameters()


def variants_of(project: Project, factors: Mapping[str, Sequence[Any]]) -> list[Variant]:
    """Every combination. A parameter counts only for the rules that have it."""
    known, kinds = (
        declared_factors(),
        [rules.named(str(name)) for name in factors.get("rule", ())] or [type(project.rule)],
    )
    for name, values in factors.items():
        if name not in known:
            raise NnsimError(f"'{name}' cannot be varied. Choose from: {', '.join(known)}.")
        if not len(values) or not any(_applies(name, kind) for kind in kinds):
            raise NnsimError(
                f"'{name}' has no values, or is no parameter of {kinds[0].__name__}. Give values, or vary the rule too."
            )
    if np.prod([float(len(values)) for values in factors.values()]) > MOST_VARIANTS:
        raise NnsimError(f"These are more than {MOST_VARIANTS:,} combinations. Use fewer values.")
    found: dict[str, Variant] = {}
    for values in itertools.product(*factors.values()):
        variant = {
            name: known[name].parse(value.strip()) if isinstance(value, str) else value
            for name, value in zip(factors, values, strict=True)
        }
        variant = {
            name: str(value) if isinstance(known[name].default, str) else np.asarray(value).item()
            for name, value in variant.items()
        }
        kind = rules.named(variant["rule"]) if "rule" in variant else kinds[0]
        variant = {name: value for name, value in variant.items() if _applies(name, kind)}
        found[repr(variant)] = variant
    return list(found.values())


def label_of(variant: Variant) -> str:
    parts = (
        str(value) if name == "rule" else f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in variant.items()
        if name != "weights"
    )
    return ", ".join(parts) or "as it is"


def _own(kind: type[Declared], variant: Variant) -> dict[str, Any]:
    return {name: value for name, value in variant.items() if name in kind.parameters()}


def _shaped(network: Network, design: Design, rule: rules.Rule, seed: int, rng: np.random.Generator) -> Network:
    if isinstance(rule, Growing) and (design.hidden or design.shortcuts or design.density < 100):
        raise NnsimError(f"{type(rule).__name__} makes its own hidden units and links. Vary its parameters instead.")
    if design.hidden:
        network = shapes.with_hidden(network, design.hidden)
    if design.shortcuts:
        network = edits.add_shortcuts(network, seed)
    if design.density < 100:
        network = shapes.thinned(network, design.density, rng)
    if design.activation:
        name, inner = activation_named(design.activation), shapes.inner_units(network)
        network = edits.set_units(network, inner if len(inner) else network.output_units, activation=name)
    return network


def _to_memorise(width: int, count: int, rng: np.random.Generator) -> Patterns:
    """Distinct ones, as a pattern that comes twice takes no more memory."""
    if count > 2.0**width:
        raise NnsimError(f"{width} inputs have only {2**width:,} different patterns. Use fewer.")
    bits = rng.integers(2, size=(count, width))
    head = min(width, 40)
    bits[:, :head] = rng.choice(2**head, count, replace=False)[:, None] >> np.arange(head) & 1
    return Patterns(bits, bits, name=f"{count} random")


def check_variant(project: Project, variant: Variant) -> None:
    trial = varied(project, variant, 0)
    adopted(trial.network, trial.rule)


def varied(project: Project, variant: Variant, number: int) -> Project:
    """The project of one trial, before training. It depends on nothing but the arguments."""
    design, seed = Design.of(_own(Design, variant)), project.settings.seed + number
    kind = rules.named(design.rule) if design.rule else type(project.rule)
    rule = kind.of((project.rule.values() if kind is type(project.rule) else {}) | _own(kind, variant))
    settings = Settings.of(project.settings.values() | _own(Settings, variant) | {"seed": seed, "threads": 1})
    rng = np.random.default_rng([seed, 1])
    network = _shaped(project.network, design, rule, seed, rng)
    if design.set:
        names = [each.patterns.name for each in project.sets]
        if design.set not in names:
            raise NnsimError(f"There is no set '{design.set}' to train on. The sets are: {', '.join(names)}.")
        project = project.with_use(names.index(design.set), "training")
    if design.memorised:
        if not (network.n_outputs or rule.family.recalls):
            raise NnsimError("A network without outputs has no memory capacity. Add an output layer.")
        if network.n_outputs not in (0, network.n_inputs):
            network = layers.resize_layer(
                network, int(network.units.layer[network.output_units[-1]]), network.n_inputs, seed
            )
        project = replace(project, sets=(PatternSet(_to_memorise(network.n_inputs, design.memorised, rng)),))
    training = project.training_set()
    if 0 < design.patterns < len(training):
        part = pattern_edits.split(
            training, [design.patterns, len(training) - design.patterns], seed, is_sequential(network)
        )[0]
        project = project.with_set(part)
    network = initialised_for(network, rule, project.patterns(), seed) if design.weights == "new" else network.afresh()
    project = replace(project, network=network, rule=rule, settings=settings, runs=(), origin=None)
    return (
        project.recoded(dict(zip(("01", "half", "1"), pattern_edits.CODINGS, strict=True))[design.coding])
        if design.coding
        else project
    )
