"""Training and prediction from Python. Numba is imported on first use."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnsim import rules
from nnsim.errors import NnsimError, warn
from nnsim.model.arrays import Floats
from nnsim.model.network import Network
from nnsim.model.patterns import Patterns, as_matrix
from nnsim.training.history import Run
from nnsim.training.settings import Settings

if TYPE_CHECKING:
    from nnsim.engine.evaluator import Evaluation
    from nnsim.training.trainer import Trainer


def train(
    network: Network,
    patterns: Patterns,
    rule: rules.Rule | None = None,
    *,
    validation: Patterns | None = None,
    report: "Callable[[Trainer], object] | None" = None,
    **settings: Any,
) -> Run:
    """Train a copy of `network`, from its weights.

    `settings` are epochs, shuffle, seed, goal, patience, noise, jog and threads. Training `run.network` with
    the same kind of rule continues the run; `run.network.afresh()` forgets the rule's state. `report` is
    called about every 20 ms.
    """
    from nnsim.training.trainer import Trainer

    if not isinstance(patterns, Patterns):
        raise NnsimError("Training needs a pattern set. Pass nnsim.Patterns(inputs, targets).")
    run = Trainer(network, patterns, rule or rules.default_for(network), Settings.of(settings), validation).finish(
        report
    )
    if run.diverged:
        warn(run.message)
    return run


def evaluate(network: Network, patterns: Patterns) -> "Evaluation":
    """The outputs, their SSE, and which patterns are answered correctly."""
    from nnsim.engine.evaluator import Evaluator

    return Evaluator()(network, patterns)


def predict(network: Network, inputs: ArrayLike | Patterns) -> Floats:
    """The outputs, a row per pattern. A flat list as long as the input layer is one pattern."""
    if not isinstance(inputs, Patterns):
        rows = as_matrix(inputs, "inputs")
        is_one = np.ndim(inputs) == 1 and len(rows) in (0, network.n_inputs)
        inputs = Patterns(rows.reshape(-1, max(network.n_inputs, 1)) if is_one else rows)
    return evaluate(network, Patterns(inputs.inputs, input_extent=inputs.input_extent)).outputs
