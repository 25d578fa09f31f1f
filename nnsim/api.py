"""Training and prediction from Python. Numba, pandas and scikit-learn are imported on first use."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnsim import rules
from nnsim.autofit import modelling
from nnsim.core.arrays import Floats
from nnsim.core.progress import progress
from nnsim.engine.history import Run
from nnsim.errors import NnsimError, warn
from nnsim.evaluation import prediction, scoring
from nnsim.evaluation.reasons import Explanation, explanations
from nnsim.evaluation.scores import Scores
from nnsim.experiments import plans
from nnsim.experiments.outcome import Outcome
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.formats.tables.reader import load_table
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns, as_matrix
from nnsim.patterns.sub_patterns import SubPatterns, cut_for
from nnsim.project.project import Project
from nnsim.project.reach import warn_if_unreachable
from nnsim.tables.payoffs import Payoffs, payoffs_for
from nnsim.tables.study import Study
from nnsim.tables.table import Kind, Table
from nnsim.tables.table_edits import as_table
from nnsim.training.settings import Settings

# These load Numba, which takes a second. They stand in quotes, so that `help` works without them.
if TYPE_CHECKING:
    from nnsim.engine.evaluator import Evaluation
    from nnsim.training.trainer import Trainer


def train(
    network: Network,
    patterns: Patterns,
    rule: rules.Rule | None = None,
    *,
    validation: Patterns | None = None,
    report: "Callable[[Trainer], object] | None" = None,  # noqa: UP037
    **settings: Any,
) -> Run:
    """Train a copy of a `network` on some `patterns`, from its weights, and give the run.

    The `rule` is by default the one that suits the network. `validation` patterns are measured after each epoch, and
    `report` is called about every 20 ms. `settings` are epochs, shuffle, seed, goal, patience, noise, jog, threads,
    shift and flip.
    Training `run.network` with the same kind of rule continues the run; `run.network.afresh()` forgets the rule's
    state.
    """
    from nnsim.training.trainer import Trainer

    if not isinstance(patterns, Patterns):
        raise NnsimError("Training needs a pattern set. Pass nnsim.Patterns(inputs, targets).")
    patterns, validation = cut_for(network, patterns), validation and cut_for(network, validation)
    trainer = Trainer(network, patterns, rule or rules.default_for(network), Settings.of(settings), validation)
    warn_if_unreachable(network, patterns, trainer.rule)
    with progress("Training") as show:
        run = trainer.finish(report or (lambda _: show(trainer.epochs_done / max(trainer.settings.epochs, 1))))
    if run.diverged:
        warn(run.message)
    return run


def evaluate(network: Network, patterns: Patterns, **options: int) -> "Evaluation":  # noqa: UP037
    """A `network`'s outputs for these `patterns`, their SSE, and which patterns are answered correctly.

    The `options` are `steps`, the most sweeps of an associative network, and `free_from`, the pattern from which on a
    network with contexts gets its own outputs as inputs.
    """
    from nnsim.engine.evaluator import Evaluator

    return Evaluator(**options)(network, cut_for(network, patterns))


def predict(network: Network, inputs: ArrayLike | Patterns, **options: int) -> Floats:
    """A `network`'s outputs, a row per pattern of the `inputs`. For the `options` see `evaluate`.

    A flat list as long as the input layer is one pattern.
    """
    if not isinstance(inputs, Patterns):
        rows = as_matrix(inputs, "inputs")
        is_one = np.ndim(inputs) == 1 and len(rows) in (0, network.n_inputs)
        inputs = Patterns(rows.reshape(-1, max(network.n_inputs, 1)) if is_one else rows)
    return evaluate(network, Patterns(inputs.inputs, input_extent=inputs.input_extent), **options).outputs


def sub_patterns(patterns: Patterns, network: Network, **options: str) -> Patterns:
    """The windows that a `network` sees of some `patterns` of variable size.

    The `options` are window, step, target_window and target_step, such as step="20x15". Training and evaluation cut
    such patterns by themselves, with a step of 1.
    """
    return SubPatterns.of({name: str(each) for name, each in options.items()}).fitted(network, patterns).make(patterns)


def recall(network: Network, inputs: ArrayLike, steps: int | None = None) -> Floats:
    """The states that an associative `network` goes through from the `inputs`, a row for each change. `steps` limits
    the sweeps.
    """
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
    """A project with a model of the `target` column, or of several, from the other columns of a `table`.

    `table` is a file's path, a `Table` or a pandas DataFrame. `treatments` gives a column a coding, or other fields of
    its `Treatment`. With `payoffs` the model also decides. `shares` are test, folds, split, seed, time and
    weights. The model holds its table, but is saved without it unless `save_project` gets `rows=True`.
    """
    study = Study.of(_table(table), target, **shares)
    for name, changes in (treatments or {}).items():
        study = study.treating(name, **({"coding": changes} if isinstance(changes, str) else changes))
    project = Project(study=study, payoffs=payoffs and payoffs_for(payoffs, study.recipe), saves_rows=False)
    with progress("Fitting") as show:
        return modelling.fit(project, show)


def score(model: Project, rows: Any, reasons: int = 0) -> Table:
    """The `rows` with the `model`'s answers, and so many `reasons` each. They are a table as for `fit`, or a dict."""
    with progress("Scoring") as show:
        return scoring.score(model, _table(rows, model.recipe.kinds if model.recipe else None), reasons, show)


def explain(model: Project, row: Any, target: str | None = None) -> Explanation:
    """Why a `model` gives its answer for one `row`, such as a dict or a Series. `target` picks one of several."""
    table = _table(row, model.recipe.kinds if model.recipe else None)
    if len(table) != 1:
        raise NnsimError(f"There are {len(table):,} rows. Explain one, or score them all with reasons=3.")
    return explanations(prediction.Predictor.of(model, place=prediction.place_of_target(model, target)), table)[0]


def cross_validate(project: Project, folds: int = 5) -> Scores:
    """The results of a `project` in so many `folds`.

    With a table that is the whole of `fit`; otherwise it is the network, the rule and the settings.
    """
    if project.study:
        return modelling.cross_validate_fit(project.study, folds)
    return modelling.cross_validate_network(project, folds)


def sweep(project: Project, factors: Mapping[str, Any], seeds: int = 5, workers: int = 0, cluster: str = "") -> Outcome:
    """Train a `project` with every combination of the values of the `factors`, from so many `seeds`. Gives the outcome.

    Without factors these are restarts. So many `workers` run at once, where 0 is all cores, unless `cluster` is the
    address of a Dask scheduler.
    """
    return plans.conduct(project, plans.Sweep.over(project, factors, seeds), workers, cluster)


def capacity(project: Project, seeds: int = 5, most: int = 0, workers: int = 0, cluster: str = "") -> Outcome:
    """Find how many random patterns a `project`'s network memorises. That is the outcome's `capacity`.

    Each count up to `most`, where 0 lets nnsim choose, is tried from so many `seeds`. For `workers` and `cluster` see
    `sweep`.
    """
    return plans.conduct(project, plans.capacity_sweep(project, seeds, most), workers, cluster)


def evolve(project: Project, workers: int = 0, cluster: str = "", **options: Any) -> Outcome:
    """A genetic search from a `project`. The best networks for their size are the outcome's `front`.

    The `options` are generations, population and largest. For `workers` and `cluster` see `sweep`.
    """
    return plans.conduct(project, plans.Evolution.of(options), workers, cluster)


def outcomes(project: Project) -> list[Outcome]:
    """The results of the experiments that a `project` holds, the oldest first."""
    return [Outcome.of(each) for each in project.experiments]


def prune(project: Project, **options: Any) -> Network:
    """The `project`'s network without the links or units that it can spare. `options` are those of `Pruning`."""
    return (deque(Pruning.of(options).stages(project), maxlen=1) or [project.network])[0]


def rewire(project: Project, **options: Any) -> Network:
    """The `project`'s network after training in which idle links move. `options` are those of `Rewiring`."""
    return (deque(Rewiring.of(options).stages(project), maxlen=1) or [project.network])[0]
