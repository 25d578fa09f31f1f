"""Which inputs a network relies on: how much its error grows when one is shuffled among the rows."""

import numpy as np

from nnsim.analysis.ensemble import Report
from nnsim.data.table import distinct_names
from nnsim.errors import NnsimError
from nnsim.model.arrays import freeze
from nnsim.model.patterns import Patterns
from nnsim.training.project import Project

_ROWS = 3000  # a small set is repeated, to even out the shuffles
_LINK_VISITS = 2e10  # in all; a large network gets fewer rows


def importance(project: Project, patterns: Patterns | None = None, report: Report = lambda _: None) -> dict[str, float]:
    """Shares that add up to 1, the largest first, on the test set by default. A column counts as one input."""
    from nnsim.engine.evaluator import Evaluator

    network, recipe, evaluate, rng = project.network, project.recipe, Evaluator(), np.random.default_rng(0)
    patterns = patterns or project.patterns("test") or project.patterns("validation") or project.patterns()
    if not patterns or patterns.targets is None:
        raise NnsimError("Importance is measured on patterns with targets. Open some, or fit a table.")
    names = distinct_names(name or f"input {k}" for k, name in enumerate(network.units.name[network.input_units], 1))
    spans = (
        dict(zip(recipe.kinds, recipe.spans, strict=True))
        if recipe
        else {name: slice(k, k + 1) for k, name in enumerate(names)}
    )
    count = int(np.clip(_LINK_VISITS / len(spans) / (network.n_links + 50 * network.n_inputs), 50, _ROWS))
    sample = patterns.take(np.resize(rng.permutation(len(patterns)), count))
    base, order, growth = evaluate(network, sample).sse, rng.permutation(count), dict[str, float]()
    for name, span in spans.items():
        report(len(growth) / len(spans))
        inputs = sample.inputs.copy()
        inputs[:, span] = inputs[order, span]
        growth[name] = max(evaluate(network, Patterns(freeze(inputs), sample.remapped_targets)).sse - base, 0)
    total = sum(growth.values()) or 1
    return {name: growth[name] / total for name in sorted(growth, key=lambda name: -growth[name])}
