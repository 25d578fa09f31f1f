"""A Python script that repeats a run."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nnsim.project.runs import Change, RunRecord
from nnsim.training.settings import Settings


class Sources(NamedTuple):
    """The files that hold what a run started from."""

    network: Path
    patterns: Path | None = None  # None if `network` is a project, which holds the sets too
    validation: Path | None = None


def _loading(sources: Sources, has_validation: bool) -> Iterator[str]:
    if sources.patterns is None:
        yield f"start = nnsim.load_project({str(sources.network)!r})"
        yield "network, patterns = start.network, start.patterns()"
        if has_validation:
            yield 'validation = start.patterns("validation")'
        return
    yield f"network = nnsim.load_network({str(sources.network)!r})"
    yield f"patterns = nnsim.load_patterns({str(sources.patterns)!r})"
    if sources.validation:
        yield f"validation = nnsim.load_patterns({str(sources.validation)!r})"


def _training(stretch: Change, epochs: int, is_cut_short: bool, has_validation: bool) -> Iterator[str]:
    yield f"rule = nnsim.rules.{stretch.rule!r}"
    # With patience a call ends on its best weights, whereas the window went on from the latest.
    settings = stretch.settings.values() | {"epochs": epochs} | ({"patience": 0} if is_cut_short else {})
    usual = Settings().values()
    arguments = [f"{k}={v!r}" for k, v in settings.items() if k in ("epochs", "shuffle", "seed") or v != usual[k]]
    if has_validation:
        arguments.append("validation=validation")
    yield f"run = nnsim.train(network, patterns, rule, {', '.join(arguments)})"
    yield "network = run.network"
    yield 'print(run.message, f"SSE in the last epoch: {run.sse[-1]:.5g}")'


def script_for(run: RunRecord, sources: Sources, extensions: Iterable[Path] = ()) -> str:
    """Python code that loads these `extensions` and `sources`, and trains as the `run` did. It holds no data."""
    lines = ["import nnsim", "", *(f"nnsim.load_extension({str(path)!r})" for path in extensions)]
    lines += _loading(sources, run.n_validation > 0)
    stretches, end = run.stretches, run.first_epoch + run.curve.epochs
    for stretch, following in zip(stretches, (*stretches[1:], None), strict=True):
        if stretch.cause == "edit":
            lines += [
                "",
                f"# In epoch {int(stretch.epoch) + 1:,} the window's run was edited by hand, so this ends here.",
            ]
            break
        if stretch.epoch % 1:
            lines += [
                "",
                "# In the window this change came within an epoch, so from here on the figures differ a little.",
            ]
        epochs = min(math.ceil(following.epoch) if following else end, end) - math.ceil(stretch.epoch)
        if epochs > 0:
            is_cut_short = following is not None and following.cause == "parameters"
            lines += ["", *_training(stretch, epochs, is_cut_short, run.n_validation > 0)]
    return "\n".join(lines) + "\n"
