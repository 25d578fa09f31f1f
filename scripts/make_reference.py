"""Writes docs/reference.md from the declarations. A test keeps it current."""

from collections.abc import Iterator
from pathlib import Path

from nnsim import generators, rules, wiring
from nnsim.core.parameters import Declared
from nnsim.experiments.factors import Design
from nnsim.experiments.plans import Evolution
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.network.activations import ACTIVATIONS
from nnsim.project.exercise import Goal
from nnsim.tables.treatments import Treatment
from nnsim.training.settings import Settings

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"


def _described(kind: type[Declared], level: str = "###") -> Iterator[str]:
    yield from ("", f"{level} `{kind.__name__}`", "", kind.__doc__)
    # What all rules with a gradient have is listed once.
    own = (
        kind().main_values()
        if issubclass(kind, rules.GradientRule) and kind is not rules.GradientRule
        else kind.parameters()
    )
    if issubclass(kind, rules.GradientRule) and "batch" in kind.parameters().keys() - own.keys():
        yield from ("", "It learns after each pattern." if kind().batch else "It learns after each epoch.")
    if own:
        yield from ("", "| Name | | Default | Range | |", "|---|---|---|---|---|")
    for name in own:
        each = kind.parameters()[name]
        yield f"| `{name}` | {f'{each.label} {each.symbol}'.strip()} | {each.default} | {each.range} | {each.help} |"


def _lines() -> Iterator[str]:
    yield "# Reference\n\nGenerated from the declarations by `scripts/make_reference.py`."
    yield from _described(Settings, "##")
    for kind in (Treatment, Design, Pruning, Rewiring, Evolution, Goal):
        yield from _described(kind, "##")
    yield "\n## Learning rules\n"
    yield "g = δ·o is the downhill slope of ½·SSE at a weight; for softmax outputs, of the cross-entropy."
    yield "\nEvery rule with a step also has these parameters, to be given by name.\n"
    yield from list(_described(rules.GradientRule))[5:]
    yield "\nA schedule multiplies each step. Its time t counts spans since the rule began, update by update:"
    yield "`step` is ½^⌊t⌋, `exponential` 0.1^t, `cosine` ½ + ½·cos π(t − ⌊t⌋), and `warm-up` min(t, 1)."
    yield "The last two are at least 0.01."
    for kind in rules.RULES.values():
        yield from _described(kind)
    yield "\n## Activations\n\ns = Σ w·o, b is the bias, x = s + b and q = Σ (o − w)². A parameter k goes in brackets:"
    yield "`Act_SteepLogistic(4)`.\n\n| Name | In the window | Value | In SNNS |\n|---|---|---|---|"
    for each in ACTIVATIONS.values():
        yield f"| `{each.name}` | {each.title} | {each.description} | {'yes' if each.in_snns else 'no'} |"
    for title, kinds in (("Wirings", wiring.WIRINGS), ("Generators", (*generators.GENERATORS, generators.Copies))):
        yield f"\n## {title}"
        for kind in kinds:
            yield from _described(kind)


def page() -> str:
    return "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
