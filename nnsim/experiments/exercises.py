"""Checks an exercise's goals, and works its solution."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnsim.autofit import modelling
from nnsim.errors import NnsimError
from nnsim.evaluation import prediction
from nnsim.evaluation.scores import Scores
from nnsim.experiments import plans
from nnsim.experiments.outcome import Outcome
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.experiments.trials import with_run
from nnsim.experiments.values import split_values
from nnsim.locations import resources
from nnsim.network.network import Network
from nnsim.project.exercise import Exercise, Goal, SolutionStep
from nnsim.project.project import Project
from nnsim.training.fitting import initialised_for

SECTIONS = {"course": "Exercises", "concept": "Concepts", "modern": "Pictures and depth", "family": "Other families"}
_RUNS_LOOKED_AT = 8


def shipped(section: str = "") -> list[Path]:
    return [
        path
        for key in SECTIONS
        if section in ("", key)
        for path in sorted((resources() / "exercises").glob(f"{key}-*.nnsim"))
    ]


def _experiment_meets(goal: Goal, outcome: Outcome) -> bool:
    trials, is_whole = outcome.trials, len(outcome.trials) == outcome.size
    if goal.rule:
        return any(trial.variant.get("rule") == goal.rule and trial.epochs >= goal.epochs for trial in trials)
    names = {name for name in trials[0].variant if len({trial.variant.get(name) for trial in trials}) > 1}
    names = {"generation"} if outcome.population else names
    return is_whole and set(goal.varied.split()) <= names and len(outcome.groups) >= goal.settings


def _network_meets(goal: Goal, project: Project, network: Network) -> bool:
    from nnsim.engine.evaluator import Evaluator

    if not network.n_units or goal.units not in (0, network.n_units) or goal.links not in (0, network.n_links):
        return False
    functions = {name.partition("(")[0] for name in network.units.activation.tolist()}
    if 0 < goal.most_links < network.n_links or goal.activation not in {"", *functions}:
        return False
    if not (goal.accuracy or goal.sse or goal.lift or goal.classes or goal.fails):
        return True
    # The automatic fit ends by learning from all rows, so its results on the test rows are those that it kept.
    if goal.set == "test" and (kept := replace(project, network=network).current_assessments) and not goal.sse:
        scores, payoffs = Scores.of(kept[0]), project.payoffs
        lift = scores.money(payoffs).lift if payoffs and payoffs.covers(scores.classes) else 0
        return lift >= goal.lift and 100 * scores.figures.get("accuracy", 0) >= goal.accuracy
    places = [k for k, each in enumerate(project.sets) if goal.set in (each.patterns.name, each.use)]
    if not places or not len(patterns := project.sets[places[0]].patterns):
        return False
    if goal.classes and (patterns.targets is None or len(np.unique(patterns.targets, axis=0)) < goal.classes):
        return False
    with suppress(NnsimError):
        result = Evaluator.for_thread()(network, patterns)
        if goal.lift and not (
            project.payoffs
            and prediction.assess(replace(project, network=network), places[0]).money(project.payoffs).lift >= goal.lift
        ):
            return False
        is_accurate = not goal.accuracy or 100 * result.accuracy >= goal.accuracy
        return is_accurate and (not goal.sse or result.sse <= goal.sse) and (not goal.fails or result.accuracy < 1)
    return False


def is_met(goal: Goal, project: Project, outcome: Outcome | None = None) -> bool:
    if (
        outcome
        and outcome.trials
        and (goal.varied or goal.rule)
        and not (goal.accuracy or goal.sse)
        and _experiment_meets(goal, outcome)
    ):
        return True
    # A run on one set may pass through weights that happen to solve another.
    is_waiting = any(each.use == "unused" and each.patterns.name == goal.set for each in project.sets)
    runs = [
        run
        for run in project.runs[-_RUNS_LOOKED_AT:]
        if goal.rule in ("", type(run.rule).__name__)
        and run.curve.epochs >= goal.epochs
        and (not (goal.fails or is_waiting) or goal.set in (run.trained_on, "training"))
    ]
    networks = [run.network for run in runs if run.network]
    if not (goal.rule or goal.epochs or goal.fails or is_waiting):
        networks.insert(0, project.network)
    return not goal.varied and any(_network_meets(goal, project, network) for network in networks)


def exercise_in(project: Project) -> Exercise:
    if project.exercise is None:
        raise NnsimError("This project is no exercise. Make one in the window, under Exercises.")
    return project.exercise


def _taken(step: SolutionStep, project: Project, check: Callable[[], object]) -> tuple[Project, Outcome | None]:
    options = step.options
    if step.action == "train":
        return with_run(project, check), None
    if step.action == "fit":
        return modelling.fit(project, lambda _: check()), None
    if step.action in ("prune", "rewire"):
        stages = (Pruning if step.action == "prune" else Rewiring).of(options).stages(project, lambda _: check())
        return replace(project, network=(deque(stages, maxlen=1) or [project.network])[0]), None
    makers: dict[str, Callable[[], plans.Sweep | plans.Evolution]] = {
        "sweep": lambda: plans.Sweep.over(
            project, {name: split_values(name, values) for name, values in options.items()}, 3
        ),
        "capacity": lambda: plans.capacity_sweep(project, 3),
        "evolve": lambda: plans.Evolution.of(options),
    }
    return project, plans.conduct(project, makers[step.action](), check=check) if step.action in makers else None


def worked(project: Project, check: Callable[[], object] = lambda: None) -> Iterator[tuple[Project, Outcome | None]]:
    """The project after each step of the solution, and the step's experiment if it is one."""
    for step in exercise_in(project).steps:
        start = replace(step.project, runs=project.runs, exercise=project.exercise, experiments=project.experiments)
        start = start if start.study else replace(start, study=project.study, payoffs=project.payoffs)
        project, outcome = _taken(step, start, check)
        if outcome:
            project = project.with_experiment(outcome)
        yield project, outcome


def with_own_sets(solved: Project, own: Project) -> Project:
    """The worked solution, and without a role the sets that the student has made or changed."""
    made = [
        replace(each, use="unused")
        for each in own.sets
        if each.rows is None and all(each.patterns != other.patterns for other in solved.sets)
    ]
    return replace(solved, sets=(*solved.sets, *made))


def unmet_by_solution(project: Project) -> list[Goal]:
    left = list(exercise_in(project).goals)
    for state in worked(project):
        left = [goal for goal in left if not is_met(goal, *state)]
    return left


def handout(project: Project, exercise: Exercise, keeps_network: bool) -> Project:
    """The project as it stands becomes the solution. Students start from untrained weights, or from an empty canvas."""
    solution = replace(project, runs=(), experiments=(), origin=None, exercise=None, is_branch=False)
    untrained = project.origin or initialised_for(
        project.network, project.rule, project.patterns(), project.settings.seed
    )
    start = replace(solution, network=untrained.afresh() if keeps_network else Network())
    start = replace(start, exercise=replace(exercise, steps=(SolutionStep(solution, "show"),)))
    if unmet := unmet_by_solution(start):
        raise NnsimError(
            f"The network on the canvas does not meet the goal '{unmet[0].text}' Train it, or ask for less. "
            "Your words are kept."
        )
    return start
