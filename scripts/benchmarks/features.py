"""Every feature at its usual size and at ten times that, through Python, the command line and the window.

The data are synthetic. Tables are timed in `waiting`.
"""

import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.waiting import best, command
from benchmarks.window import close_window, delays_for, delays_until, opened

import nnsim
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.gui.views.registry import VIEWS
from nnsim.training.settings import Settings

_SIZES = ((30, 1000), (100, 3000))  # hidden units and patterns: ten times the work for an epoch
_SEARCH = {"generations": 2, "population": 8}


def _project(hidden: int, count: int, family: str = "feed-forward") -> nnsim.Project:
    rng = np.random.default_rng(0)
    inputs = rng.integers(2, size=(count, 144))
    targets = np.eye(10)[(inputs @ rng.standard_normal((144, 10))).argmax(axis=1)]
    sizes = {"map": f"12x12-{hidden // 5}x10", "hopfield": "12x12"}.get(family, f"12x12-{hidden}-10")
    project = nnsim.template(family, sizes).with_set(nnsim.Patterns(inputs, targets))
    project = replace(project, settings=Settings(epochs=20))
    return replace(project, network=nnsim.train(project.network, project.patterns(), project.rule, epochs=20).network)


def _until_settled(window, action) -> tuple[float, float]:
    """The seconds until the result is on show, and the longest that the window did not answer."""

    def is_settled() -> bool:
        parts = (*window.views.panes.values(), window.probe, window.results_page)
        return not (window.tasks.running or window.controller.is_running) and all(each.is_settled for each in parts)

    started = time.perf_counter()
    action()
    held = time.perf_counter() - started
    longest = delays_until(is_settled).max()
    return time.perf_counter() - started, max(held, longest / 1000, delays_for(0.05).max() / 1000)


def _features(project: nnsim.Project, folder: Path, window):
    """Name, and the feature in Python, as a command's words, and in the window. None where an interface lacks it."""
    network, patterns, file = project.network, project.patterns(), folder / "project.nnsim"
    nnsim.save_project(project, file)

    def experiment(kind: str) -> None:
        page = window.experiments_page
        window.show_page(page)
        page.kind.show_value(kind)
        page.evolution.show_value(page.evolution.value.of(_SEARCH))
        page.run()

    def saving(path: Path):
        return partial(window.files.write, path, lambda path, _: nnsim.save_project(project, path))

    for kind in (".nnsim", ".net", ".pat", ".onnx", ".c"):
        path = folder / f"saved{kind}"
        yield f"Save `{kind}`", partial(nnsim.save_project, project, path), ["convert", file, path], saving(path)
        if kind not in (".onnx", ".c"):
            yield (
                f"Open `{kind}`",
                partial(nnsim.load_project, path),
                ["info", path],
                partial(window.files.open, [path]),
            )
    yield (
        "Train 20 epochs",
        partial(nnsim.train, network, patterns, project.rule, epochs=20),
        ["train", file],
        window.controller.toggle,
    )
    yield (
        "Results",
        lambda: nnsim.assess(project).figures,
        ["predict", file, folder / "saved.pat", "-o", folder / "answers.csv"],
        partial(window.show_page, window.results_page),
    )
    yield "Importance", partial(nnsim.importance, project), None, None
    yield "Cross-validation", partial(nnsim.cross_validate, project), None, None
    yield "Restarts", partial(nnsim.sweep, project, {}), ["sweep", file], partial(experiment, "Restarts")
    yield "Capacity", partial(nnsim.capacity, project), ["capacity", file], partial(experiment, "Memory capacity")
    words = [f"--{name}={value}" for name, value in _SEARCH.items()]
    yield (
        "Genetic search",
        partial(nnsim.evolve, project, **_SEARCH),
        ["evolve", file, *words],
        partial(experiment, "Genetic search"),
    )
    for method in ("magnitude", "brain damage", "skeletonisation", "non-contributing"):
        yield (
            f"Prune, {method}",
            partial(nnsim.prune, project, method=method, retraining=5),
            ["prune", file, "--method", method, "--retraining", "5"],
            partial(window.pruner.start, Pruning(method, retraining=5)),
        )
    yield "Rewire", partial(nnsim.rewire, project), ["rewire", file], partial(window.pruner.start, Rewiring())
    yield "Data page", None, None, window.show_data
    for view, entry in VIEWS.items():
        yield entry.title, None, None, partial(window.toggle_view, view)


def _timed(size: tuple[int, int], folder: Path, only: str):
    project = _project(*size)
    window = opened(project.network, project.patterns())
    own = {"Map": "map", "Recall": "hopfield", "Over time": "elman"}
    for name, in_python, words, in_window in _features(project, folder, window):
        if only in name:
            window.views.open_only([])
            window.show_page(window.network_page)
            _until_settled(
                window, partial(window.document.open, _project(*size, own[name]) if name in own else project)
            )
            times = (in_python and best(in_python, 2), words and command(*words, times=1))
            yield name, (*times, *(_until_settled(window, in_window) if in_window else (None, None)))


def rows(folder: Path, only: str):
    os.environ["NNSIM_STATE"] = str(folder)
    yield from (["Seconds", "Python", "Command line", "Window", "Longest pause"], ["---"] + ["---:"] * 4)
    usual, tenfold = (dict(_timed(size, folder, only)) for size in _SIZES)
    for name, times in usual.items():
        yield [name, *(f"{a:.2g} → {b:.2g}" if a else "" for a, b in zip(times, tenfold[name], strict=True))]
    yield []
    close_window()
