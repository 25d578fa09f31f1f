"""The record of a run, with what was changed on its way, and words for how runs differ."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal, Self

from nnsim.network.network import Network, Role
from nnsim.patterns.patterns import Patterns
from nnsim.rules import Rule
from nnsim.training.curve import Curve
from nnsim.training.settings import Settings

# New parameters during training or a pause; training again after it had ended; an edit by hand.
Cause = Literal["parameters", "again", "edit"]
_WITHOUT_EFFECT = "epochs", "threads"  # on the way that a run takes


@dataclass(frozen=True)
class Change:
    """From this epoch on, a run went on with this rule and these settings."""

    epoch: float  # of the network; a fraction if it came within an epoch
    cause: Cause
    rule: Rule
    settings: Settings


@dataclass(frozen=True)
class RunRecord:
    name: str
    rule: Rule
    settings: Settings
    n_patterns: int
    n_validation: int
    n_outputs: int
    curve: Curve = field(default_factory=Curve)
    first_epoch: int = 0  # how many the network had behind it
    is_hidden: bool = False
    network: Network | None = None  # at the end
    trained_on: str = ""  # the set's name
    moments: tuple[Network, ...] = field(default=(), compare=False)  # on the way
    changes: tuple[Change, ...] = ()
    sets: tuple[Patterns, Patterns | None] | None = field(default=None, compare=False)  # at its start; not saved

    @property
    def states(self) -> tuple[Network, ...]:
        return (*self.moments, self.network) if self.network else self.moments

    @property
    def stretches(self) -> tuple[Change, ...]:
        """The start of the run, and then each change."""
        return Change(self.first_epoch, "again", self.rule, self.settings), *self.changes

    @classmethod
    def start(
        cls,
        earlier: Sequence[RunRecord],
        rule: Rule,
        settings: Settings,
        patterns: Patterns,
        validation: Patterns | None,
        network: Network,
    ) -> Self:
        """The record of a run that has yet to train this `network`. It is numbered after the `earlier` ones."""
        name = ", ".join([f"{len(earlier) + 1}: {rule.title}", *_main_values(rule)])
        return cls(
            name,
            rule,
            settings,
            patterns.n_per_epoch,
            len(validation or ()),
            patterns.n_outputs,
            first_epoch=network.progress.epochs,
            trained_on=patterns.name,
            moments=(network,),
            sets=(patterns, validation),
        )

    def fits(self, rule: Rule, patterns: Patterns | None, validation: Patterns | None) -> bool:
        """Whether epochs with this `rule` on these sets can lie on the same curve."""
        mine = self.trained_on, self.n_patterns, self.n_validation, self.n_outputs
        theirs = patterns and (patterns.name, patterns.n_per_epoch, len(validation or ()), patterns.n_outputs)
        return type(rule) is type(self.rule) and theirs == mine


def values_of(*owners: Rule | Settings) -> dict[str, Any]:
    """The values of a rule or of settings that bear on a run's curve, by symbol or label."""
    return {
        each.symbol or each.label.lower(): getattr(owner, name)
        for owner in owners
        for name, each in owner.parameters().items()
        if name not in _WITHOUT_EFFECT
    }


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _main_values(rule: Rule) -> list[str]:
    main = [(each.symbol, getattr(rule, name)) for name, each in list(rule.parameters().items())[:2]]
    return [f"{symbol} {_spelled(value)}" for symbol, value in main if symbol and value]


def describe(before: Change, change: Change) -> str:
    """What a `change` altered, such as "η 0.2 → 0.5". It is empty if the run merely went on."""
    old, new = values_of(before.rule, before.settings), values_of(change.rule, change.settings)
    parts = [f"{key} {_spelled(old[key])} → {_spelled(new[key])}" for key in new if new[key] != old.get(key, new[key])]
    return ", ".join([*parts, "edited"] if change.cause == "edit" else parts)


def describe_changes(run: RunRecord) -> Iterator[tuple[float, str]]:
    """Each epoch at which something was changed in a `run`, and what."""
    for before, change in pairwise(run.stretches):
        if text := describe(before, change):
            yield change.epoch, text


def _circumstances(run: RunRecord) -> dict[str, str]:
    """What may set a run apart from those with the same rule, in words."""
    found = {key: f"{key} {_spelled(value)}" for key, value in values_of(run.settings).items()}
    found["set"] = f"on {run.trained_on or 'a nameless set'}"
    found["start"] = f"from epoch {run.first_epoch:,}" if run.first_epoch else ""
    if run.states:
        found["size"] = f"{run.states[0].n_units:,} units and {run.states[0].n_links:,} links"
        hidden = run.states[0].units.activation[run.states[0].units.role != Role.INPUT]
        found["units"] = f"{hidden[0].removeprefix('Act_')} units" if len(hidden) else ""
    return found


def _differing(own: Mapping[str, Any], others: Sequence[Mapping[str, Any]]) -> list[str]:
    return [key for key, value in own.items() if any(other.get(key, value) != value for other in others)]


def labels_of(runs: Mapping[int, RunRecord]) -> dict[int, str]:
    """For each of these `runs`, its number and what sets it apart from the others. One with a given name keeps it."""
    circumstances, labels = {number: _circumstances(run) for number, run in runs.items()}, {}
    for number, run in runs.items():
        if not (numbered := re.match(rf"(\d+): {re.escape(run.rule.title)}", run.name)):
            labels[number] = run.name
            continue
        values = values_of(run.rule)
        alike = [values_of(other.rule) for other in runs.values() if type(other.rule) is type(run.rule)]
        parts = [f"{key} {_spelled(values[key])}" for key in _differing(values, alike)]
        own = circumstances[number]
        differing = _differing(own, list(circumstances.values()))
        if {"units", "size"} & set(differing):  # another network needs other weights anyway
            differing = [key for key in differing if key != "seed"]
        parts += filter(None, (own[key] for key in differing))
        if len(alike) < len(runs) or not parts:
            parts = [run.rule.title, *(parts or _main_values(run.rule))]
        if changes := [text for _, text in describe_changes(run)]:
            parts.append(f"then {changes[-1]}")
        labels[number] = f"{numbered[1]}: {', '.join(parts)}"
    return labels
