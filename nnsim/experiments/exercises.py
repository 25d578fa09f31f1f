"""Checks an exercise's goals, and works its solution."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnsim.autofit import modelling
from nnsim.errors import NnsimError, counted
from nnsim.evaluation import prediction
from nnsim.evaluation.scores import Scores
from nnsim.experiments import plans
from nnsim.experiments.outcome import Outcome
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.experiments.trials import with_run
from nnsim.experiments.values import split_values
from nnsim.locations import resources
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.project.exercise import Exercise, Goal, SolutionStep
from nnsim.project.project import Project
from nnsim.training.fitting import initialised_for

SECTIONS = {"course": "Exercises", "concept": "Concepts", "modern": "Pictures and depth", "family": "Other families"}
RUNS_LOOKED_AT = 8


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


def _place_of(name: str, project: Project) -> int | None:
    """Of the set with this `name` or role."""
    return next((k for k, each in enumerate(project.sets) if name in (each.patterns.name, each.use)), None)


def _digest_of(patterns: Patterns) -> str:
    """The same for the same inputs and targets, in any order."""
    taught = patterns.changed(targets=patterns.remapped_targets, remap=None)
    return hashlib.sha256(np.sort(taught.fingerprints()).astype("<i8").tobytes()).hexdigest()[:16]


def misfit(goal: Goal, network: Network) -> str:
    functions = {name.partition("(")[0] for name in network.units.activation.tolist()}
    if not network.n_units:
        return "There is no network."
    if goal.units not in (0, network.n_units) or goal.links not in (0, network.n_links):
        return f"It has {counted(network.n_units, 'unit')} and {counted(network.n_links, 'link')}."
    if 0 < goal.most_links < network.n_links:
        return f"It has {counted(network.n_links, 'link')}, and {goal.most_links:,} are allowed."
    if 0 < goal.most_units < (n_hidden := network.n_units - len({*network.input_units, *network.output_units})):
        return f"It has {counted(n_hidden, 'hidden unit')}, and {goal.most_units:,} are allowed."
    return "" if goal.activation in {"", *functions} else f"No unit has {goal.activation}."


def shortfall(goal: Goal, project: Project, network: Network) -> str:
    """What keeps a `network` from a `goal`, on the `project`'s patterns. It is empty if the goal is met."""
    from nnsim.engine.evaluator import Evaluator

    if (lacking := misfit(goal, network)) or not goal.measures:
        return lacking
    project, lift = replace(project, network=network), 0.0
    # The automatic fit ends by learning from all rows, so its results on the test rows are those that it kept.
    if goal.set == "test" and (kept := project.current_assessments) and not goal.sse:
        scores, payoffs = Scores.of(kept[0]), project.payoffs
        lift = scores.money(payoffs).lift if payoffs and payoffs.covers(scores.classes) else 0
        is_enough = lift >= goal.lift and 100 * scores.figures.get("accuracy", 0) >= goal.accuracy
        return "" if is_enough else "Its results on the held-out rows fall short."
    if (place := _place_of(goal.set, project)) is None or not len(patterns := project.sets[place].patterns):
        return f"There is no {goal.set} set."
    own = project.exercise.own_sets.get(goal.set) if project.exercise else None
    if own and own != _digest_of(patterns):
        return "The patterns are not the exercise's own."
    if goal.classes and (patterns.targets is None or len(np.unique(patterns.targets, axis=0)) < goal.classes):
        return "The set has too few different targets."
    try:
        result = Evaluator.for_thread()(network, patterns)
        if goal.lift and project.payoffs:
            lift = prediction.assess(project, place).money(project.payoffs).lift
    except NnsimError as error:
        return f"{str(error).partition('. ')[0].removesuffix('.')}."
    if goal.lift and lift < goal.lift:
        return f"The lift is {lift:,.0f}."
    if (goal.accuracy and not 100 * result.accuracy >= goal.accuracy - 1e-9) or (
        goal.fails and not result.accuracy < 1
    ):
        return f"{result.accuracy:.1%} is right" + (f", short of {goal.accuracy:g}%." if goal.accuracy else ".")
    return f"The SSE is {result.sse:.4g}, above {goal.sse:g}." if goal.sse and not result.sse <= goal.sse else ""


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
        for run in project.runs[-RUNS_LOOKED_AT:]
        if goal.rule in ("", type(run.rule).__name__)
        and run.curve.epochs >= goal.epochs
        and (not (goal.fails or is_waiting) or goal.set in (run.trained_on, "training"))
    ]
    networks = [run.network for run in runs if run.network]
    if not (goal.rule or goal.epochs or goal.fails or is_waiting):
        networks.insert(0, project.network)
    return not goal.varied and not all(shortfall(goal, project, network) for network in networks)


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
    return replace(solved, sets=(*solved.sets, *made), exercise=replace(exercise_in(own), shows_solution=True))


def unmet_by_solution(project: Project) -> list[Goal]:
    left = list(exercise_in(project).goals)
    for state in worked(project):
        left = [goal for goal in left if not is_met(goal, *state)]
    return left


def with_own_sets_noted(start: Project) -> Project:
    """A goal on a set that the exercise brings, and that its solution leaves alone, counts only on that very set."""
    exercise, own = exercise_in(start), {}
    for goal in (each for each in exercise.goals if each.measures and not each.classes):
        stages = [start, *(step.project for step in exercise.steps)]
        places = [_place_of(goal.set, each) for each in stages]
        digests = {k is not None and _digest_of(each.sets[k].patterns) for each, k in zip(stages, places, strict=True)}
        if len(digests) == 1 and (digest := digests.pop()):
            own[goal.set] = digest
    return replace(start, exercise=replace(exercise, own_sets=own))


def handout(project: Project) -> Project:
    """An exercise for students: without its solution, its runs and its test set."""
    exercise = exercise_in(project)
    if exercise.shows_solution or exercise.is_handout:
        raise NnsimError("This is not the exercise as you made it. Open that again.")
    if any(_are_alike(project.network, step.project.network) for step in exercise.steps if step.action == "show"):
        raise NnsimError("The network on the canvas is the solution. Take new weights first.")
    tests = [each.patterns for each in project.sets if each.use == "test"]
    hidden = tuple(name for each in tests for name in ("test", each.name) if name)
    if (study := project.study) and (tests or any(goal.set == "test" for goal in exercise.goals)):
        rows, hidden = study.parts[2], ("test", *hidden)
        sets = (each for each in project.sets if each.rows is not None and not np.isin(each.rows, rows).any())
        table = study.table.take(np.delete(np.arange(len(study.table)), rows))
        project = replace(project, sets=tuple(replace(a, rows=None) for a in sets), study=replace(study, table=table))
    elif tests:  # a set that was split has those patterns too
        idle = (each for each in project.sets if each.use in ("test", "unused"))
        secret = [each for each in idle if np.isin(each.patterns.fingerprints(), tests[0].fingerprints()).any()]
        project = replace(project, sets=tuple(each for each in project.sets if all(each is not a for a in secret)))
    exercise = replace(exercise, solution="", steps=(), picture=b"", is_handout=True, hidden_sets=hidden)
    return replace(project, exercise=exercise, runs=(), experiments=(), assessments=(), origin=None, is_branch=False)


def _are_alike(first: Network, second: Network) -> bool:
    return first.n_links > 0 and np.array_equal(first.weights, second.weights)


def made_into_exercise(project: Project, exercise: Exercise, keeps_network: bool) -> Project:
    """The project as it stands becomes the solution. Students start from untrained weights, or from an empty canvas."""
    solution = replace(project, runs=(), experiments=(), origin=None, exercise=None, is_branch=False)
    untrained = project.origin or initialised_for(
        project.network, project.rule, project.patterns(), project.settings.seed
    )
    start = replace(solution, network=untrained.afresh() if keeps_network else Network())
    start = with_own_sets_noted(replace(start, exercise=replace(exercise, steps=(SolutionStep(solution, "show"),))))
    if unmet := unmet_by_solution(start):
        raise NnsimError(
            f"The network on the canvas does not meet the goal '{unmet[0].text}' Train it, or ask for less. "
            "Your words are kept."
        )
    return start
