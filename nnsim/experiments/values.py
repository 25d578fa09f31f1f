"""A factor's values as one line of text."""

import re
from collections.abc import Iterable
from typing import Any

from nnsim.errors import NnsimError
from nnsim.experiments.factors import declared_factors
from nnsim.project.project import Project

_USUAL = {
    "rule": "Std_Backpropagation, BackpropMomentum, Quickprop, Rprop",
    "hidden": "2, 4, 8, 16",
    "density": "50, 75, 100",
    "activation": "Logistic, TanH, ReLU",
    "patterns": "10, 20, 40",
    "memorised": "10, 20, 40",
}


def split_values(name: str, text: str) -> list[str]:
    """Commas part the values, unless semicolons or blanks do and the commas are decimal commas."""
    declared, text = declared_factors().get(name), text.strip()
    parts = text.split(";") if ";" in text else text.split(",")
    if declared and isinstance(declared.default, float):
        if ";" not in text and "." not in text and re.search(r"\d,\d", text):
            spaced = re.split(r",?\s+", text)
            if len(spaced) > 1 and all(
                re.fullmatch(r"\d+|0,\d+" if ", " in text else r"\d+(,\d+)?", a) for a in spaced
            ):
                parts = spaced
            elif len(spaced) > 1 or text.startswith("0,"):
                raise NnsimError(
                    f"In '{text}' a comma may be a decimal comma. Write 0.5, or part the values as in 0; 5."
                )
        parts = [each.replace(",", ".") for each in parts]
    return [each.strip() for each in parts if each.strip()]


def listed_values(name: str, values: Any) -> list[Any]:
    """A single number is one value, and a text is read as on the command line, not letter by letter."""
    if isinstance(values, str):
        return split_values(name, values)
    return list(values) if isinstance(values, Iterable) else [values]


def suggested_values(name: str, project: Project) -> str:
    declared = declared_factors(type(project.rule))[name]
    if name == "mu" and declared.high == 1:
        return "0, 0.5, 0.9"
    if name in _USUAL:
        return _USUAL[name]
    if isinstance(declared.default, bool | str):
        names = [each.patterns.name for each in project.sets if each.use in ("training", "unused")]
        return "no, yes" if isinstance(declared.default, bool) else ", ".join(filter(None, declared.choices or names))
    now = (project.settings.values() | project.rule.values()).get(name, declared.default)
    around = (now / 2, now, now * 2) if now else (0, 100) if isinstance(now, int) else (0, 0.1, 0.2)
    values = (type(declared.default)(min(max(each, declared.low), declared.high)) for each in around)
    return ", ".join(f"{each:.10g}" for each in dict.fromkeys(values))
