"""One trial, and the place where many run: this machine's cores or a Dask cluster, with a journal to resume from."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nnsim.errors import NnsimError
from nnsim.experiments.factors import Variant, varied
from nnsim.formats.registry import patterns_in
from nnsim.model.arrays import Array
from nnsim.training.history import Run
from nnsim.training.project import Project

Job = tuple[Variant, int]  # and the number of its seed
_POINTS = 100


@dataclass(frozen=True)
class Trial:
    variant: Variant
    number: int
    planned: int  # epochs
    epochs: int
    reached: int  # the epoch that met the goal, or else got every pattern right; 0 for none
    diverged: bool
    sse: float  # these four are of the final weights
    mse: float
    accuracy: float
    validation_mse: float
    links: int
    seconds: float
    curve: list[float]  # the SSE at `marks(planned)`


def marks(epochs: int) -> Array:
    return np.unique(np.linspace(1, max(epochs, 1), _POINTS).round().astype(int))


def _trained(project: Project, check: Callable[[], object]) -> Run:
    from nnsim.training.trainer import Trainer

    return Trainer(
        project.network, patterns_in(project), project.rule, project.settings, project.patterns("validation")
    ).finish(lambda _: check())


def run_trial(base: Project, variant: Variant, number: int, check: Callable[[], object] = lambda: None) -> Trial:
    from nnsim.engine.evaluator import Evaluator

    project, started = varied(base, variant, number), time.thread_time()
    run, goal, evaluate = _trained(project, check), project.settings.goal, Evaluator.for_thread()
    seconds, training, validation = time.thread_time() - started, project.patterns(), project.patterns("validation")
    assert training is not None
    final, met = evaluate(run.network, training), np.flatnonzero(run.sse <= goal if goal else run.accuracy == 1)
    curve = np.append(run.sse, np.inf if run.diverged or not run.epochs else run.sse[-1])
    return Trial(
        variant,
        number,
        project.settings.epochs,
        run.epochs,
        int(met[0]) + 1 if len(met) and not run.diverged else 0,
        run.diverged,
        final.sse,
        final.sse / len(training),
        final.accuracy,
        evaluate(run.network, validation).sse / len(validation) if validation else np.nan,
        run.network.n_links,
        seconds,
        curve[np.minimum(marks(project.settings.epochs) - 1, run.epochs)].tolist(),
    )


def with_run(project: Project, check: Callable[[], object]) -> Project:
    return project.after(_trained(project, check), patterns_in(project))


def replayed(base: Project, trial: Trial, check: Callable[[], object] = lambda: None) -> Project:
    """The trial's project with its trained network. Training it again takes less than keeping every network."""
    return with_run(varied(base, trial.variant, trial.number), check)


def _fingerprint(base: Project) -> str:
    from nnsim.engine.jit.cache import kernel_folder

    digest = hashlib.sha256(
        repr((kernel_folder().name, base.rule, base.settings, base.network.snns, base.network.layers)).encode()
    )
    arrays: list[Array | None] = [*base.network.units.columns().values(), *base.network.links.columns().values()]
    for each in base.sets:
        digest.update(repr((each.use, each.patterns.name, each.patterns.inputs.shape)).encode())
        arrays += [each.patterns.inputs, each.patterns.remapped_targets, each.patterns.epoch_order()]
    for array in (each for each in arrays if each is not None):
        digest.update(repr(array.tolist()).encode() if array.dtype == object else np.ascontiguousarray(array).data)
    return digest.hexdigest()[:24]


def _key(variant: Variant, number: int) -> str:
    return json.dumps([variant, number], sort_keys=True)


class Lab:
    """Use `opened_lab`."""

    def __init__(self, base: Project, journal: Path, start: Callable[[Sequence[Job]], Iterator[Trial]]) -> None:
        self.base, self._journal, self._start = base, journal, start
        self._done: dict[str, Trial] = {}
        with suppress(OSError):
            for line in journal.read_text("utf-8", "replace").splitlines():
                with suppress(ValueError, TypeError):  # a line that a crash cut off
                    trial = Trial(**json.loads(line))
                    self._done[_key(trial.variant, trial.number)] = trial

    def run(self, jobs: Sequence[Job], finished: Callable[[Trial], object] = lambda _: None) -> list[Trial]:
        """In the order of the jobs. `finished` hears of each as it comes, and may raise to stop."""
        for job in (job for job in jobs if _key(*job) in self._done):
            finished(self._done[_key(*job)])
        with self._journal.open("a", encoding="utf-8") as file:
            for trial in self._start([job for job in jobs if _key(*job) not in self._done]):
                self._done[_key(trial.variant, trial.number)] = trial
                file.write("\n" + json.dumps(vars(trial)))
                file.flush()
                finished(trial)
        return [self._done[_key(*job)] for job in jobs]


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
    # As a task, not scattered: the scheduler keeps it, and can hand it to a new worker when one dies.
    data = client.submit(_same, base, pure=False)

    def start(jobs: Sequence[Job]) -> Iterator[Trial]:
        waiting = distributed.as_completed(
            [client.submit(_run_encoded, data, json.dumps(job), pure=False) for job in jobs], loop=client.loop
        )
        while not waiting.is_empty():
            check()
            yield from (future.result() for future in waiting.next_batch(block=False))
            time.sleep(0.01)

    return start


def _same(value: Any) -> Any:
    return value


def _run_encoded(base: Project, job: str) -> Trial:
    """As text, or Dask would search the job for keys of its own."""
    return run_trial(base, *json.loads(job))


@contextmanager
def opened_lab(
    project: Project, name: str, workers: int = 0, cluster: str = "", check: Callable[[], object] = lambda: None
) -> Iterator[Lab]:
    """The journal of the experiment `name` stays until that has run to its end. Test sets never get here."""
    from nnsim.engine.jit.cache import cache_root

    base = Project(
        project.network.afresh(),
        tuple(each for each in project.sets if each.use != "test"),
        project.rule,
        project.settings,
        recipe=project.recipe,
    )
    journal = (
        cache_root() / "experiments" / f"{_fingerprint(base)}-{hashlib.sha256(name.encode()).hexdigest()[:12]}.jsonl"
    )
    journal.parent.mkdir(exist_ok=True)
    with ExitStack() as stack:
        yield Lab(
            base,
            journal,
            _on_cluster(stack, base, cluster, check) if cluster else _locally(stack, base, workers, check),
        )
    journal.unlink(missing_ok=True)
