"""One trial, and the place where many run: this machine's cores or a Dask cluster."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nnsim.engine.history import ACCURACY, SSE, Stop
from nnsim.errors import NnsimError
from nnsim.experiments.factors import varied
from nnsim.experiments.journal import Journal, code_version, key_of
from nnsim.extensions import load_installed
from nnsim.formats.registry import patterns_in
from nnsim.project.experiment import Trial, Variant, marks
from nnsim.project.project import Project
from nnsim.project.timeline import thinned
from nnsim.training.curve import Curve

if TYPE_CHECKING:
    from nnsim.training.trainer import Trainer

Job = tuple[Variant, int]  # and the number of its seed


def _trainer(project: Project) -> Trainer:
    from nnsim.training.trainer import Trainer

    return Trainer(
        project.network, patterns_in(project), project.rule, project.settings, project.patterns("validation")
    )


def run_trial(base: Project, variant: Variant, number: int, check: Callable[[], object] = lambda: None) -> Trial:
    from nnsim.engine.evaluator import Evaluator

    project, started = varied(base, variant, number), time.thread_time()
    trainer, settings, evaluate = _trainer(project), project.settings, Evaluator.for_thread()
    # Only the marks of the history are kept, so a long trial takes no more memory than a short one.
    marked, curve, reached, last = marks(settings.epochs), list[float](), 0, np.inf
    for rows in trainer.slices():
        check()
        before = trainer.epochs_done - len(rows)
        curve += rows[marked[(marked > before) & (marked <= trainer.epochs_done)] - before - 1, SSE].tolist()
        is_met = rows[:, SSE] <= settings.goal if settings.goal else rows[:, ACCURACY] == 1
        if not reached and is_met.any():
            reached = before + int(is_met.argmax()) + 1
        if len(rows):
            last = float(rows[-1, SSE])
    network, diverged, seconds = trainer.network(), trainer.stop is Stop.DIVERGED, time.thread_time() - started
    training, validation = project.training_set(), project.patterns("validation")
    final = evaluate(network, training)
    return Trial(
        variant,
        number,
        settings.epochs,
        trainer.epochs_done,
        0 if diverged else reached,
        diverged,
        final.sse,
        final.sse / len(training),
        final.accuracy,
        evaluate(network, validation).sse / len(validation) if validation else np.nan,
        network.n_links,
        seconds,
        curve + [np.inf if diverged else last] * (len(marked) - len(curve)),
    )


def with_run(project: Project, check: Callable[[], object]) -> Project:
    trainer, curve = _trainer(project), Curve()
    for rows in trainer.slices():
        check()
        curve = curve.extended(rows)
    return project.with_run(trainer.network(), curve, patterns_in(project))


def replayed(base: Project, trial: Trial, check: Callable[[], object] = lambda: None) -> Project:
    """The trial's project with its trained network. Training it again takes less than keeping every network."""
    return with_run(varied(base, trial.variant, trial.number), check)


def with_trial(project: Project, trial: Project) -> Project:
    """With the network, rule, sets and run of a `replayed` trial. All else that the project holds stays."""
    (run,) = trial.runs
    run = replace(run, name=f"{len(project.runs) + 1}: {run.name.partition(': ')[2]}")
    sets = project.with_sets_of(trial).sets
    # A test set that was made after the experiment keeps its role.
    if (test := project.patterns("test")) and trial.patterns("test") is None and trial.recipe == project.recipe:
        sets = replace(project, sets=sets).including(test, "test").sets
    return replace(
        project,
        network=trial.network,
        origin=trial.origin,
        is_branch=False,
        sets=sets,
        rule=trial.rule,
        settings=trial.settings,
        recipe=trial.recipe,
        assessments=project.assessments if trial.recipe == project.recipe else (),
        runs=thinned((*project.runs, run)),
    )


class Lab:
    """Use `opened_lab`."""

    def __init__(self, base: Project, journal: Journal, start: Callable[[Sequence[Job]], Iterator[Trial]]) -> None:
        self.base, self._journal, self._start = base, journal, start

    def run(self, jobs: Sequence[Job], finished: Callable[[Trial], object] = lambda _: None) -> list[Trial]:
        """In the order of the jobs. `finished` hears of each as it comes, and may raise to stop."""
        done, waiting = self._journal.trials, []
        for job in jobs:
            if key_of(*job) in done:
                finished(done[key_of(*job)])
            else:
                waiting.append(job)
        for trial in self._start(waiting):
            self._journal.add(trial)
            finished(trial)
        return [done[key_of(*job)] for job in jobs]


def _locally(
    stack: ExitStack, base: Project, workers: int, check: Callable[[], object]
) -> Callable[[Sequence[Job]], Iterator[Trial]]:
    pool, is_over = ThreadPoolExecutor(workers or os.cpu_count(), "trial"), list[bool]()
    stack.callback(pool.shutdown, cancel_futures=True)
    stack.callback(is_over.append, True)

    def go_on() -> None:
        check()
        if is_over:
            raise NnsimError("The experiment has ended.")

    return lambda jobs: (
        each.result() for each in as_completed([pool.submit(run_trial, base, *job, go_on) for job in jobs])
    )


_PATIENCE_FOR_WORKERS = 10  # seconds


def _on_cluster(
    stack: ExitStack, base: Project, address: str, check: Callable[[], object]
) -> Callable[[Sequence[Job]], Iterator[Trial]]:
    try:
        import distributed
    except ImportError:
        raise NnsimError("A cluster needs Dask. Install nnsim with its extra 'cluster'.") from None
    try:
        client = stack.enter_context(distributed.Client(address, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise NnsimError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or correct the address."
        ) from None
    deadline = time.monotonic() + _PATIENCE_FOR_WORKERS
    while not client.nthreads():
        check()
        if time.monotonic() > deadline:
            raise NnsimError(f"The Dask scheduler at {address} has no workers. Start some: dask worker {address}")
        time.sleep(0.1)
    # As a task, not scattered: the scheduler keeps it, and can hand it to a new worker when one dies.
    data = client.submit(_same, base, pure=False)

    def start(jobs: Sequence[Job]) -> Iterator[Trial]:
        waiting = distributed.as_completed(
            [client.submit(_run_encoded, data, json.dumps(job), code_version(), pure=False) for job in jobs],
            loop=client.loop,
        )
        while not waiting.is_empty():
            check()
            yield from (future.result() for future in waiting.next_batch(block=False))
            time.sleep(0.01)

    return start


def _same(value: Any) -> Any:
    return value


def _run_encoded(base: Project, job: str, version: str) -> Trial:
    """Run a `job` that came as text. In any other form Dask would search it for keys of its own."""
    if version != code_version():
        raise NnsimError("A worker of the cluster has another version of nnsim. Install the same one everywhere.")
    load_installed()
    return run_trial(base, *json.loads(job))


@contextmanager
def opened_lab(
    project: Project, name: str, workers: int = 0, cluster: str = "", check: Callable[[], object] = lambda: None
) -> Iterator[Lab]:
    """The journal of the experiment `name` stays until that has run to its end. Test sets never get here."""
    base = Project(
        project.network.afresh(),
        tuple(each for each in project.sets if each.use != "test"),
        project.rule,
        project.settings,
        recipe=project.recipe,
    )
    with ExitStack() as stack:
        journal = stack.enter_context(closing(Journal(base, name)))
        start = _on_cluster(stack, base, cluster, check) if cluster else _locally(stack, base, workers, check)
        yield Lab(base, journal, start)
    journal.remove()
