"""The error of each run against the epoch."""

import html
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

import pyqtgraph as pg  # isort: skip  (after PySide6, which tells it the binding)

from nnsim.gui import theme
from nnsim.gui.document import Document
from nnsim.gui.plot import Plot
from nnsim.gui.widgets import Check, Choice, button, column, label, row
from nnsim.training import history
from nnsim.training.project import RunRecord

_MOST_RUNS = 6
_MOST_BUCKETS = 400  # about one for every two pixels
_LOG_FLOOR = 1e-12


class Measure(NamedTuple):
    title: str
    column: int
    validation_column: int
    scale: Any  # (run, patterns) -> factor


MEASURES = (
    Measure("SSE", history.SSE, history.VALIDATION_SSE, lambda run, count: 1),
    Measure("MSE", history.SSE, history.VALIDATION_SSE, lambda run, count: 1 / max(count, 1)),
    Measure("SSE per output", history.SSE, history.VALIDATION_SSE, lambda run, count: 1 / max(run.n_outputs, 1)),
    Measure("Accuracy in %", history.ACCURACY, history.VALIDATION_ACCURACY, lambda run, count: 100),
    Measure(
        "Cross-entropy",
        history.CROSS_ENTROPY,
        history.VALIDATION_CROSS_ENTROPY,
        lambda run, count: 1 / max(count, 1),
    ),
)


class ErrorGraph(QWidget):
    double_clicked = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.measure = Choice((each.title, each) for each in MEASURES)
        self.measure.setAccessibleName("Measure")
        self.measure.setFixedWidth(140)
        self.logarithmic = Check("Log scale")
        self._clear = button("Clear earlier runs", self.clear_earlier_runs)
        self._hint = label(style="help")
        self.plot = Plot()
        self.plot.getAxis("left").setWidth(58)
        self._legend = self.plot.addLegend(offset=(-4, 2), verSpacing=-7, labelTextSize="8pt")
        self.curves: dict[tuple[int, bool], Any] = {}  # by run number, and whether it is the validation curve
        self._drawn: dict[tuple[int, bool], RunRecord] = {}
        self._shown: tuple[RunRecord, ...] | None = None
        tools = row(
            self.measure, label("by epoch", "muted"), self.logarithmic, self._hint, None, self._clear, spacing=12
        )
        tools.setContentsMargins(10, 6, 10, 0)
        self.setLayout(column(tools, self.plot, spacing=2))
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

        self._timer = QTimer(self, singleShot=True, interval=70)
        self._timer.timeout.connect(self._draw)
        document.changed.connect(self._schedule)
        self.measure.activated.connect(self._restyle)
        self.logarithmic.toggled.connect(self._restyle)
        self._restyle()

    def clear_earlier_runs(self) -> None:
        project = self._document.project
        self._document.commit("Clear runs", replace(project, runs=project.runs[-1:] if project.origin else ()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._schedule()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_timer"):
            self._restyle()

    def _schedule(self) -> None:
        if self.isVisible() and not self._timer.isActive() and self._document.project.runs is not self._shown:
            self._timer.start()

    def _restyle(self) -> None:
        colours = theme.current()
        self.plot.restyle()
        self._legend.setLabelTextColor(colours.ink)
        self._legend.setBrush(theme.alpha(colours.paper, 0.8))
        self.plot.getAxis("left").setStyle(maxTickLevel=int(self.logarithmic.isChecked()))
        self.plot.getAxis("left").setLogMode(self.logarithmic.isChecked())
        self._drawn = {}
        self._draw()

    def _draw(self) -> None:
        self._shown = runs = self._document.project.runs
        wanted = {
            (number, is_validation): run
            for number, run in list(enumerate(runs))[-_MOST_RUNS:]
            for is_validation in (False, True)[: 1 + (run.n_validation > 0)]
        }
        if {key: run.name for key, run in wanted.items()} != {
            key: run.name for key, run in self._drawn.items()
        } or not wanted:
            self._make_curves(wanted)
        for key, run in wanted.items():
            if self._drawn.get(key) is not run:
                self.curves[key].setData(*self._points(run, key[1]))
        self._drawn = wanted
        self._clear.setVisible(len(runs) > (self._document.project.origin is not None))
        self._frame(runs)

    def _make_curves(self, wanted: dict[tuple[int, bool], RunRecord]) -> None:
        self.plot.clear()
        self._legend.clear()
        self.curves, self._drawn, colours = {}, {}, theme.current().curves
        for (number, is_validation), run in wanted.items():
            style = Qt.PenStyle.DashLine if is_validation else Qt.PenStyle.SolidLine
            curve = pg.PlotCurveItem(
                pen=pg.mkPen(colours[number % len(colours)], width=2, style=style),
                antialias=True,
                connect="finite",
            )
            # Separate segments are drawn many times faster than one wide, jagged path.
            curve.setSegmentedLineMode("off" if is_validation else "on")
            curve.opts["pen"].setCapStyle(Qt.PenCapStyle.FlatCap)
            self.plot.addItem(curve)
            self._legend.addItem(curve, html.escape(f"{number + 1}: validation" if is_validation else run.name))
            self.curves[number, is_validation] = curve
        self._legend.setVisible(bool(wanted))

    def _points(self, run: RunRecord, is_validation: bool) -> tuple[Any, Any]:
        measure = self.measure.value
        epochs, values = run.curve.points(measure.validation_column if is_validation else measure.column, _MOST_BUCKETS)
        values = values * measure.scale(run, run.n_validation if is_validation else run.n_patterns)
        return epochs.astype(float), np.log10(
            np.maximum(values, _LOG_FLOOR)
        ) if self.logarithmic.isChecked() else values

    def _frame(self, runs: tuple[RunRecord, ...]) -> None:
        values = np.concatenate([np.empty(0), *(curve.getData()[1] for curve in self.curves.values())])
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        if not self.logarithmic.isChecked():
            low = 0
        epochs = max((run.curve.epochs for run in runs[-_MOST_RUNS:]), default=0)
        # An axis that stays put lets the eye follow the curve.
        planned = (
            runs[-1].settings.epochs if runs and self._document.project.origin and not runs[-1].settings.goal else 0
        )
        end = max(epochs, min(planned, 10 * max(epochs, 100)), 10)
        self.plot.setRange(
            xRange=(0, end), yRange=(low, high + 0.06 * (high - low) if high > low else low + 1), padding=0
        )
        if not epochs:
            self._hint.setText("The error appears here during training.")
        else:
            self._hint.setText("" if len(values) else "This measure does not apply to these runs.")
