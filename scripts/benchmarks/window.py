"""How fluid a real window is, at 1366×768."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from benchmarks.report import at_least, at_most, chosen_rows
from benchmarks.workloads import FASHION, stock, synthetic, workloads
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import nnsim
from nnsim.gui.shell.application import prepared_program
from nnsim.gui.training.worker import Pace
from nnsim.gui.views.registry import VIEWS
from nnsim.project import starts
from nnsim.training.settings import Settings

# Prints when the window has been painted, when it can train, and its longest pause in between.
_LAUNCH = """
import os, time
from nnsim.cli.main import launch
from nnsim.gui.shell import application
from PySide6.QtCore import QTimer
def start(program, files, start=application.Program.start):
    start(program, files)
    ticks, timer = [], QTimer(program, interval=5)
    def tick():
        if program.windows[0].windowHandle().isExposed():
            ticks.append(time.time())
        if program.kernels.is_ready:
            print(ticks[1], ticks[-1], max(b - a for a, b in zip(ticks[1:], ticks[2:])), flush=True)
            program.kernels._process.waitForFinished(-1)  # the other families, which would slow the next measure
            os._exit(0)
    timer.timeout.connect(tick)
    timer.start()
application.Program.start = start
launch()
"""


@cache
def _window():
    program = prepared_program(QApplication.instance() or QApplication([]))
    program.start([])
    delays_until(lambda: program.kernels.is_ready)
    program.windows[0].controller.set_pace(Pace.UNLIMITED)
    return program.windows[0]


def close_window() -> None:
    if _window.cache_info().currsize:
        _window().document.open(nnsim.Project())
        _window().close()
        _window.cache_clear()


def opened(network, patterns, **more):
    window = _window()
    window.document.open(nnsim.Project(network, **more).with_set(patterns))
    delays_for(0.3)
    return window


def delays_until(condition) -> np.ndarray:
    """Runs the event loop, and gives how late a 5 ms timer was each time, in ms."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    return np.diff(ticks) * 1000 - 5


def delays_for(seconds: float) -> np.ndarray:
    end = time.perf_counter() + seconds
    return delays_until(lambda: time.perf_counter() > end)


def painted_ms(action) -> float:
    started = time.perf_counter()
    action()
    QApplication.processEvents()
    QApplication.processEvents()
    return (time.perf_counter() - started) * 1000


def launch(folder: Path):
    def launched() -> tuple[float, ...]:
        started, environment = time.time(), os.environ | {"NNSIM_CACHE": str(folder / "cache")}
        shown, ready, pause = map(
            float, subprocess.check_output([sys.executable, "-c", _LAUNCH], env=environment).split()
        )
        return shown - started, ready - started, pause

    _, ready, pause = launched()
    yield at_most(f"First launch ever: ready to train (longest pause {pause * 1000:.0f} ms)", ready, 4, "s")
    shown, ready, _ = min(launched() for _ in range(3))
    yield at_most("Later launches: window visible", shown, 1.5, "s")
    yield at_most("Later launches: ready to train", ready, 1.5, "s")


def training(folder: Path):
    rule = nnsim.rules.Std_Backpropagation(0.05)
    for each in workloads():
        if each.name.startswith(("font", "nettalk", "784")):
            window = opened(each.network, each.patterns, rule=rule, settings=Settings(epochs=10**9))
            started = time.perf_counter()
            window.controller.toggle()
            delays = delays_for(4)
            pause = painted_ms(window.controller.pause)
            taken, epochs = time.perf_counter() - started, window.document.network.progress.epochs
            started = time.perf_counter()
            nnsim.train(each.network, each.patterns, rule, epochs=epochs)
            yield at_least(
                f"{each.name}: speed against headless", 100 * (time.perf_counter() - started) / taken, 80, "%"
            )
            yield at_most(f"{each.name}: event-loop delay, 99th percentile", np.percentile(delays, 99), 33, "ms")
            yield at_most(f"{each.name}: pause takes effect", pause, 100, "ms")
    window = opened(*synthetic("784-512-10", 50_000), rule=rule)
    window.controller.toggle()
    delays_for(1.5)
    yield at_most("Pause within an epoch of several seconds", painted_ms(window.controller.pause), 100, "ms")


def views(folder: Path):
    """The window is made taller than the screen, as a view that is scrolled out of sight would rest."""
    window = opened(*stock("font_untrained", "font"), settings=Settings(epochs=10**9))
    size = window.size()
    window.showNormal()
    window.resize(1366, 360 * len(VIEWS))
    for view in VIEWS:
        window.toggle_view(view)
    delays_for(3)
    assert all(not pane.visibleRegion().isEmpty() for pane in window.views.panes.values())
    window.controller.toggle()
    delays = delays_for(6)
    window.controller.pause()
    yield at_most(
        f"font with all {len(VIEWS)} views open: event-loop delay, 99th percentile", np.percentile(delays, 99), 33, "ms"
    )
    for view in VIEWS:
        window.toggle_view(view)
    window.resize(size)


def pictures(folder: Path):
    """With what the window proposes for a network that is drawn."""
    window, test = _window(), nnsim.load_patterns(FASHION / "t10k-images-idx3-ubyte.gz")
    window.document.open(starts.blank_project().with_set(nnsim.load_patterns(FASHION / "train-images-idx3-ubyte.gz")))
    window.document.edit_network("Add network", lambda _: nnsim.build("28x28-16c3-p2-32c3-p2-64-10", 0))
    window.views.open_only(["filters", "feature-maps"])
    delays_for(3)
    started = time.perf_counter()
    window.controller.toggle()
    delays = delays_until(lambda: not window.controller.is_running)
    name = "Fashion-MNIST with filters and maps on show"
    yield at_most(f"{name}: the proposed run", time.perf_counter() - started, 30, "s")
    yield at_least(f"{name}: test set right", 100 * nnsim.evaluate(window.document.network, test).accuracy, 90, "%")
    yield at_most(f"{name}: event-loop delay, 99th percentile", np.percentile(delays, 99), 33, "ms")
    window.views.open_only([])


def long_run(folder: Path):
    window = opened(nnsim.build("2-2-1", seed=0), nnsim.generators.TruthTable().make(), settings=Settings(epochs=10**9))
    window.controller.toggle()
    delays_until(lambda: window.document.network.progress.epochs > 10**7)
    delays, curve = delays_for(2), window.document.project.runs[0].curve
    window.controller.pause()
    name = f"Event-loop delay after 10 million epochs, whose curve takes {2 * curve.low.nbytes / 1000:.0f} kB"
    yield at_most(name, np.percentile(delays, 99), 33, "ms")


def _frames_per_second(steps) -> float:
    """Of the slowest tenth of the frames."""
    return 1000 / np.percentile([painted_ms(step) for step in steps], 90)


def canvas(folder: Path):
    for name, workload, goal in (
        ("font", stock("font_untrained", "font"), 60),
        ("100,000 links", synthetic("28x28-126-10", 500), 30),
    ):
        window = opened(*workload)
        view, document, layer = window.canvas, window.document, workload[0].layers[1]
        start = view.camera.point(QPointF(layer.x, layer.y)).toPoint()
        QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=start)
        moves = (partial(QTest.mouseMove, view, start + QPoint(k, k // 2)) for k in range(8, 68))
        yield at_least(f"{name}: dragging a layer", _frames_per_second(moves), goal, "fps")
        QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=start)
        zooms = (partial(view.zoom, factor) for factor in [1.06] * 45 + [1 / 1.06] * 45)
        yield at_least(f"{name}: zooming", _frames_per_second(zooms), goal, "fps")
    edits = (
        lambda n: nnsim.layers.resize_layer(n, layer.id, 130),
        lambda n: nnsim.edits.remove_units(n, [800]),
        lambda n: nnsim.connect(n, "Input", "Output"),
        lambda n: nnsim.edits.set_units(n, layer.id, activation="Act_TanH"),
        lambda n: replace(nnsim.arrange(n), name="edited"),
    )
    for title, steps in (
        ("edit", [partial(document.edit_network, "Edit", edit) for edit in edits]),
        ("undo", [document.undo] * 5),
    ):
        yield at_most(
            f"{name}: the slowest {title}", max((painted_ms(step), delays_for(0.2))[0] for step in steps), 100, "ms"
        )


def rows(folder: Path, only: str):
    os.environ["NNSIM_STATE"] = str(folder)
    yield from chosen_rows((launch, training, views, pictures, long_run, canvas), folder, only)
    close_window()
