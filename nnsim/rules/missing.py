"""Rules that a project names, although their extension is not loaded or has changed since."""

from collections.abc import Mapping
from typing import Any

from nnsim.core.parameters import parameter
from nnsim.errors import warn
from nnsim.network.network import Network
from nnsim.rules import BUILT_IN, Rule, find


class MissingRule(Rule):
    """Keeps the name and the parameters of a rule whose extension is not loaded, so that saving loses nothing."""

    def unmet_need(self, network: Network) -> str:
        return "needs its extension to be loaded"


def _missing(name: str, values: Mapping[str, Any]) -> Rule:
    # Python makes a class's __init__ from the names of its fields, so a file must not choose them freely.
    is_plain = all(key.isidentifier() and key[0] != "_" and not hasattr(Rule, key) for key in values)
    if not (name.isidentifier() and is_plain):
        raise ValueError("the rule's names are damaged")
    fields = {key: parameter(value, key, "", -float("inf"), float("inf")) for key, value in values.items()}
    annotations = {key: type(value) for key, value in values.items()}
    kind = type(name, (MissingRule,), {"title": name, "__annotations__": annotations, **fields})
    kind.__doc__ = "Its extension is not loaded."
    rule: Rule = kind()
    return rule


def restored(name: str, values: Mapping[str, Any]) -> Rule:
    """The rule with this `name` as it is defined now, with those of these `values` that it still takes."""
    kind = find(name)
    if kind is None:
        return _missing(name, values)
    if kind in BUILT_IN:
        return kind.of(values)
    declared = kind.parameters()
    taken = {key: value for key, value in values.items() if key in declared and declared[key].accepts(value)}
    if lost := [f"{key}={value}" for key, value in values.items() if key not in taken]:
        warn(f"{name} has changed, and no longer takes {', '.join(lost)}.")
    return kind.of(taken)
