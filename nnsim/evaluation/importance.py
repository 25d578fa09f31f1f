"""Which inputs a network relies on: how much its error grows when one is shuffled among the rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from nnsim.core.arrays import freeze
from nnsim.errors import NnsimError, Report
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project
from nnsim.tables.recipe import Recipe
from nnsim.tables.table import distinct_names

_ROWS = 3000  # a small set is repeated, to even out the shuffles
_LINK_VISITS = 2e10  # in all; a large network gets fewer rows


def importance(project: Project, patterns: Patterns | None = None, report: Report = lambda _: None) -> dict[str, float]:
    """How much each input of a `project` matters, as shares that add up to 1, the largest first.

    It is measured on these `patterns`, by default held-out ones. A column counts as one input. `report` hears the
    progress.
    """
    if patterns is None and (kept := project.current_assessments):
        return as_shares([each.importance for each in kept])
    patterns = patterns or project.patterns("test") or project.patterns("validation") or project.patterns()
    return as_shares([error_growth(project.network, project.recipe, patterns, report)])


def as_shares(parts: Sequence[Mapping[str, float]]) -> dict[str, float]:
    totals = {name: sum(part.get(name, 0) for part in parts) for part in parts for name in part}
    whole = sum(max(each, 0) for each in totals.values()) or 1
    return {name: max(totals[name], 0) / whole for name in sorted(totals, key=lambda name: -totals[name])}


def error_growth(
    network: Network,
    recipe: Recipe | None,
    patterns: Patterns | None,
    report: Report = lambda _: None,
    most_rows: int = _ROWS,
) -> dict[str, float]:
    from nnsim.engine.evaluator import Evaluator

    evaluate, rng = Evaluator(), np.random.default_rng(0)
    if not patterns or patterns.targets is None:
        raise NnsimError("Importance is measured on patterns with targets. Open some, or fit a table.")
    names = distinct_names(name or f"input {k}" for k, name in enumerate(network.units.name[network.input_units], 1))
    spans = (
        dict(zip(recipe.kinds, recipe.spans, strict=True))
        if recipe
        else {name: slice(k, k + 1) for k, name in enumerate(names)}
    )
    count = int(np.clip(_LINK_VISITS / len(spans) / (network.n_products + 50 * network.n_inputs), 50, most_rows))
    sample = patterns.take(np.resize(rng.permutation(len(patterns)), count))
    base, order, growth = evaluate(network, sample).sse, rng.permutation(count), dict[str, float]()
    for name, span in spans.items():
        report(len(growth) / len(spans))
        inputs = sample.inputs.copy()
        inputs[:, span] = inputs[order, span]
        growth[name] = evaluate(network, Patterns(freeze(inputs), sample.remapped_targets)).sse - base
    return growth
