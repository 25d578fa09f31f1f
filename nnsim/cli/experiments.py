"""The commands for experiments, pruning and rewiring."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import nnsim
from nnsim.cli.networks import declare_training, project_to_train
from nnsim.cli.outputs import Interrupted, check_unchanged, interrupted, save_work, saved, stop_requests
from nnsim.cli.report import Command, Report, add_options, aligned, assignments, given
from nnsim.core.progress import progress
from nnsim.errors import NnsimError, counted
from nnsim.experiments import plans
from nnsim.experiments.factors import declared_factors
from nnsim.experiments.outcome import Outcome
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.experiments.report import save_outcome
from nnsim.experiments.trials import with_trial
from nnsim.experiments.values import split_values
from nnsim.formats import registry
from nnsim.formats.files import kind_of
from nnsim.formats.tables.writer import check_table_destination
from nnsim.project.project import Project

_MOST_LINES = 60
_RESUMES = "The finished trials are kept: run the experiment again, and it goes on from there."


def _declare(parser: ArgumentParser, has_seeds: bool = True) -> None:
    declare_training(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        help="a row per trial as .csv or .xlsx, a report as .html, or all as .nnsim",
    )
    parser.add_argument("--best", type=Path, metavar="FILE", help="save the best trial's network: .net or .nnsim")
    parser.add_argument("--workers", type=int, default=0, help="default: one per core")
    parser.add_argument("--cluster", default="", metavar="ADDRESS", help="of a Dask scheduler")
    if has_seeds:
        parser.add_argument("--seeds", type=int, default=5, help="trials of each setting (default 5)")


def _save_outputs(arguments: Namespace, project: Project, outcome: Outcome) -> None:
    """Write each output file. One that fails does not stop the others."""
    failures, project = [], project.with_experiment(outcome)
    for path in [*arguments.output, *filter(None, [arguments.best])]:
        try:
            check_unchanged(path, arguments)
            if path is arguments.best:
                nnsim.save_project(with_trial(project, outcome.project_of(outcome.best)), path)
            elif kind_of(path) == ".nnsim":
                nnsim.save_project(project, path)
            else:
                save_outcome(outcome, path)
        except NnsimError as error:
            failures.append(str(error))
    if failures:
        raise NnsimError(" ".join([*failures, "Any other output was saved.", _RESUMES]))


def _conduct(arguments: Namespace, project: Project, plan: plans.Sweep | plans.Evolution) -> Report:
    for path in arguments.output:
        if kind_of(path) not in (".html", ".nnsim"):
            check_table_destination(path)
    if arguments.best:
        registry.check_holds(arguments.best, project)
    with progress("Trials") as report:
        try:
            outcome = plans.conduct(
                project,
                plan,
                max(arguments.workers, 0),
                arguments.cluster,
                lambda so_far: report(len(so_far.trials) / so_far.size),
                keep=partial(_save_outputs, arguments, project),
            )
        except KeyboardInterrupt:
            raise Interrupted(f"Interrupted. {_RESUMES}") from None
    summary = outcome.summary
    rows = list(zip(*(column.cells() for column in summary.columns), strict=True))
    lines = [*aligned([summary.names, *rows[:_MOST_LINES]])]
    if len(rows) > _MOST_LINES:
        lines.append("  …")
    lines.append(outcome.verdict)
    lines += [saved(project, path) for path in arguments.stamps]
    records = [
        dict(zip(summary.names, values, strict=True))
        for values in zip(*(summary[name].tolist() for name in summary.names), strict=True)
    ]
    return Report(
        "\n".join(lines),
        {
            "trials": len(outcome.trials),
            "summary": records,
            "best": dict(outcome.best.variant),
            "capacity": outcome.capacity,
        },
    )


def _declare_sweep(parser: ArgumentParser) -> None:
    _declare(parser)
    parser.add_argument("--vary", action="append", default=[], metavar="NAME=A,B,…", help=", ".join(declared_factors()))


def sweep(arguments: Namespace) -> Report:
    """Train every combination of some values, over several seeds. Without --vary: restarts."""
    project = project_to_train(arguments)
    factors = {
        name: split_values(name, values) for name, values in assignments(arguments.vary, "--vary eta=0.2,0.5").items()
    }
    return _conduct(arguments, project, plans.Sweep.over(project, factors, arguments.seeds))


def _declare_capacity(parser: ArgumentParser) -> None:
    _declare(parser)
    parser.add_argument("--most", type=int, default=0, help="patterns to go up to")


def capacity(arguments: Namespace) -> Report:
    """Find how many random patterns a network can memorise."""
    project = project_to_train(arguments, needs_patterns=False)
    return _conduct(arguments, project, plans.capacity_sweep(project, arguments.seeds, arguments.most))


def _declare_evolve(parser: ArgumentParser) -> None:
    _declare(parser, has_seeds=False)
    add_options(parser, plans.Evolution)


def evolve(arguments: Namespace) -> Report:
    """Search for small networks with a low validation error, by a genetic algorithm."""
    return _conduct(arguments, project_to_train(arguments), plans.Evolution.of(given(arguments, plans.Evolution)))


def _declare_surgery(kind: type[Pruning | Rewiring], parser: ArgumentParser) -> None:
    declare_training(parser)
    parser.add_argument("-o", "--output", type=Path, help="where to save the network: .net or .nnsim")
    add_options(parser, kind)


def _operate(kind: type[Pruning | Rewiring], arguments: Namespace) -> Report:
    project = project_to_train(arguments)
    if arguments.output:
        registry.check_holds(arguments.output, project)
    how, after = kind.of(given(arguments, kind)), project.network
    with progress(kind.title) as show, stop_requests() as stop:

        def report(share: float) -> None:
            show(share)
            if stop.is_set():
                so_far = replace(project, network=after, origin=None)
                raise interrupted(so_far, arguments.output, f"at {counted(after.n_links, 'link')}")

        for stage in how.stages(project, report):
            after = stage
        if arguments.output:
            save_work(replace(project, network=after, origin=None), arguments.output, arguments)
    states = {"before": project.network, "after": after}
    facts = {
        key: {"links": n.n_links, "units": n.n_units, "sse": nnsim.evaluate(n, registry.patterns_in(project)).sse}
        for key, n in states.items()
    }
    lines = [
        f"{key.title()}: {counted(n.n_units, 'unit')}, {counted(n.n_links, 'link')}, SSE {facts[key]['sse']:.6g}"
        for key, n in states.items()
    ]
    return Report(
        "\n".join([*lines, saved(project, arguments.output)]),
        facts,
    )


def _surgery(kind: type[Pruning | Rewiring]) -> Command:
    run: Callable[[Namespace], Report] = partial(_operate, kind)
    run.__doc__ = kind.__doc__
    return Command(partial(_declare_surgery, kind), run, trains_in_place=True)


COMMANDS = {
    "sweep": Command(_declare_sweep, sweep),
    "capacity": Command(_declare_capacity, capacity),
    "evolve": Command(_declare_evolve, evolve),
    "prune": _surgery(Pruning),
    "rewire": _surgery(Rewiring),
}
