"""Training and prediction from Python. Numba, pandas and scikit-learn are imported on first use."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnsim import rules
from nnsim.analysis import answering, modelling
from nnsim.analysis.scores import Scores
from nnsim.data.payoffs import Payoffs, payoffs_for
from nnsim.data.study import Study
from nnsim.data.table import Kind, Table
from nnsim.data.table_edits import as_table
from nnsim.errors import NnsimError, warn
from nnsim.experiments import plans
from nnsim.experiments.outcome import Outcome
from nnsim.experiments.surgery import Pruning, Rewiring
from nnsim.formats.table_reader import load_table
from nnsim.model.arrays import Floats
from nnsim.model.network import Network
from nnsim.model.patterns import Patterns, as_matrix
from nnsim.training.history import Run
from nnsim.training.project import Project
from nnsim.training.reach import warn_if_unreachable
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
    trainer = Trainer(network, patterns, rule or rules.default_for(network), Settings.of(settings), validation)
    warn_if_unreachable(network, patterns, trainer.rule)
    run = trainer.finish(report)
    if run.diverged:
        warn(run.message)
    return run


def evaluate(network: Network, patterns: Patterns, **options: int) -> "Evaluation":
    """The outputs, their SSE, and which patterns are answered correctly. `options` are steps and free_from."""
    from nnsim.engine.evaluator import Evaluator

    return Evaluator(**options)(network, patterns)


def predict(network: Network, inputs: ArrayLike | Patterns, **options: int) -> Floats:
    """The outputs, a row per pattern. A flat list as long as the input layer is one pattern."""
    if not isinstance(inputs, Patterns):
        rows = as_matrix(inputs, "inputs")
        is_one = np.ndim(inputs) == 1 and len(rows) in (0, network.n_inputs)
        inputs = Patterns(rows.reshape(-1, max(network.n_inputs, 1)) if is_one else rows)
    return evaluate(network, Patterns(inputs.inputs, input_extent=inputs.input_extent), **options).outputs


def recall(network: Network, inputs: ArrayLike, steps: int | None = None) -> Floats:
    """The states that an associative network goes through from one pattern, a row for each change."""
    from nnsim.engine.evaluator import Evaluator

    return Evaluator(steps).recall(network, as_matrix(inputs, "inputs").ravel())


def _table(data: Any, needed: Mapping[str, Kind] | None = None) -> Table:
    return load_table(data, needed=needed) if isinstance(data, str | os.PathLike) else as_table(data, needed)


def fit(
    table: Any,
    target: str | int | Iterable[str | int],
    treatments: Mapping[str, str | Mapping[str, Any]] | None = None,
    payoffs: Payoffs | None = None,
    **shares: Any,
) -> Project:
    """A model of one or more columns from the others. `table` is a file's path, a `Table` or a pandas DataFrame.

    `treatments` gives a column a coding, or other fields of its `Treatment`. `shares` are test, folds, split and seed.
    The model holds its table, but is saved without it unless `save_project` gets `rows=True`.
    """
    study = Study.of(_table(table), target, **shares)
    for name, changes in (treatments or {}).items():
        study = study.treating(name, **({"coding": changes} if isinstance(changes, str) else changes))
    return modelling.fit(Project(study=study, payoffs=payoffs and payoffs_for(payoffs, study.recipe), saves_rows=False))


def score(model: Project, rows: Any) -> Table:
    """The rows with the model's answers. `rows` is a table as for `fit`, or a dict for one row."""
    return answering.score(model, _table(rows, model.recipe.kinds if model.recipe else None))


def cross_validate(project: Project, folds: int = 5) -> Scores:
    """The whole of `fit` for a project with a table; otherwise its network, rule and settings."""
    if project.study:
        return modelling.cross_validate_fit(project.study, folds)
    return modelling.cross_validate_network(project, folds)


def sweep(project: Project, factors: Mapping[str, Any], seeds: int = 5, workers: int = 0, cluster: str = "") -> Outcome:
    """Train every combination of the factors' values from each seed. Without factors these are restarts."""
    return plans.conduct(project, plans.Sweep.over(project, factors, seeds), workers, cluster)


def capacity(project: Project, seeds: int = 5, most: int = 0, workers: int = 0, cluster: str = "") -> Outcome:
    """The outcome's `capacity` is how many random patterns the network memorises."""
    return plans.conduct(project, plans.capacity_sweep(project, seeds, most), workers, cluster)


def evolve(project: Project, workers: int = 0, cluster: str = "", **options: Any) -> Outcome:
    """A genetic search, with the `options` generations, population and largest. See the outcome's `front`."""
    return plans.conduct(project, plans.Evolution.of(options), workers, cluster)


def outcomes(project: Project) -> list[Outcome]:
    """The results of the experiments that a project holds, the oldest first."""
    return [Outcome.of(each) for each in project.experiments]


def prune(project: Project, **options: Any) -> Network:
    return (deque(Pruning.of(options).stages(project), maxlen=1) or [project.network])[0]


def rewire(project: Project, **options: Any) -> Network:
    return (deque(Rewiring.of(options).stages(project), maxlen=1) or [project.network])[0]
