"""The error of each run against the epoch."""

import html
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

import pyqtgraph as pg  # isort: skip  (after PySide6, which tells it the binding)

from nnsim.engine import history
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.plot import Plot
from nnsim.gui.parts.widgets import Check, Choice, button, column, label, row
from nnsim.optimisers.rule import Procedure
from nnsim.project.project import RunRecord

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
_SSE, _MSE, _SSE_PER_OUTPUT = MEASURES[:3]


def _differ_in_size(runs: list[RunRecord]) -> bool:
    return len({count for run in runs for count in (run.n_patterns, run.n_validation) if count}) > 1


class ErrorGraph(QWidget):
    double_clicked = Signal()
    scrubbed = Signal(int, float, object)  # run, epoch, and a key for the whole drag

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.measure = Choice((each.title, each) for each in MEASURES)
        self.measure.setAccessibleName("Measure")
        self.logarithmic = Check("Log scale")
        self._clear = button("Clear earlier", self.clear_earlier_runs)
        self._hint = label(style="help")
        self._hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.plot = Plot()
        self._legend = self.plot.addLegend(offset=(-4, 2), verSpacing=-7, labelTextSize="8pt")
        self.curves: dict[tuple[int, bool], Any] = {}  # by run number, and whether it is the validation curve
        self._drawn: dict[tuple[int, bool], RunRecord] = {}
        self._held: tuple[int, object] | None = None
        self._is_measure_chosen = False
        tools = row(self.measure, label("by epoch", "muted"), self.logarithmic, self._hint, self._clear, spacing=12)
        tools.setStretch(3, 1)
        self.setMinimumHeight(150)
        tools.setContentsMargins(10, 6, 10, 0)
        self.setLayout(column(tools, self.plot, spacing=2))
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

        self._timer = QTimer(self, singleShot=True, interval=70)
        self._timer.timeout.connect(self._draw)
        document.changed.connect(self._schedule)
        self.measure.activated.connect(self._choose_measure)
        document.replaced.connect(self._forget_measure)
        self.logarithmic.toggled.connect(self._restyle)
        self._restyle()

    def clear_earlier_runs(self) -> None:
        project = self._document.project
        self._document.commit("Clear runs", replace(project, runs=project.runs[-1:] if project.origin else ()))

    def _place(self, event: QMouseEvent) -> tuple[float, float]:
        at = self.plot.getViewBox().mapSceneToView(
            self.plot.mapToScene(self.plot.mapFrom(self, event.position().toPoint()))
        )
        return at.x(), at.y()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Takes hold of the nearest curve. Only a drag goes back in time, so a stray click changes nothing."""
        (x, y), self._held = self._place(event), None
        points = {
            key[0]: curve.getData() for key, curve in self.curves.items() if not key[1] and len(curve.getData()[0])
        }
        if points and self.plot.geometry().contains(event.position().toPoint()):
            nearest = min(
                reversed(points),
                key=lambda k: (
                    not points[k][0][0] - 1 <= x <= points[k][0][-1],
                    np.nan_to_num(abs(np.interp(x, *points[k]) - y)),
                ),
            )
            self._held = nearest, object()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held and self._held[0] < len(self._document.project.runs):
            self.scrubbed.emit(self._held[0], self._place(event)[0], self._held[1])

    def _show_cursor(self) -> None:
        """Where the network is from, if from the past."""
        project, places = self._document.project, list[tuple[float, float]]()
        for (number, is_validation), run in self._drawn.items():
            if project.is_branch and not is_validation and any(each is project.network for each in run.states):
                (x, y), epoch = self.curves[number, False].getData(), project.network.progress.epochs
                places += [(epoch, float(np.interp(epoch, x, y)))] if len(x) else []
        self.cursor_dot.setData(pos=places[-1:])
        if places:
            self._hint.setText("Training branches off here.")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._schedule()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_timer"):
            self._restyle()

    def _schedule(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def _choose_measure(self) -> None:
        self._is_measure_chosen = True
        self._restyle()

    def _forget_measure(self) -> None:
        self._is_measure_chosen = False
        self._schedule()

    def _propose_measure(self, runs: list[RunRecord]) -> None:
        """A sum over fewer patterns is smaller, so sets of different sizes are compared per pattern."""
        proposed = _MSE if _differ_in_size(runs) else _SSE
        if not self._is_measure_chosen and self.measure.value is not proposed:
            self.measure.show_value(proposed)
            self._drawn = {}

    def _restyle(self) -> None:
        colours = theme.current()
        self.plot.restyle()
        self._legend.setLabelTextColor(colours.ink)
        self._legend.setLabelTextSize(f"{theme.font(11).pixelSize()}px")
        self.plot.getAxis("left").setWidth(5.3 * theme.font(11).pixelSize())
        self.measure.setFixedWidth(int(140 * colours.weight**0.6))
        self._legend.setBrush(theme.alpha(colours.paper, 0.8))
        self.plot.getAxis("left").setStyle(maxTickLevel=int(self.logarithmic.isChecked()))
        self.plot.getAxis("left").setLogMode(self.logarithmic.isChecked())
        self._drawn = {}
        self._draw()

    def _draw(self) -> None:
        runs = self._document.project.runs
        wanted = {
            (number, is_validation): run
            for number, run in [pair for pair in enumerate(runs) if not pair[1].is_hidden][-_MOST_RUNS:]
            for is_validation in (False, True)[: 1 + (run.n_validation > 0)]
        }
        self._propose_measure(list(wanted.values()))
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
        self._show_cursor()

    def _make_curves(self, wanted: dict[tuple[int, bool], RunRecord]) -> None:
        self.plot.clear()
        self.cursor_dot = self.plot.dots(np.empty(0), np.empty(0), theme.current().gold, size=13)
        self.cursor_dot.setZValue(1)
        self._legend.clear()
        self.curves, self._drawn, colours = {}, {}, theme.current().curves
        for (number, is_validation), run in wanted.items():
            style = Qt.PenStyle.DashLine if is_validation else Qt.PenStyle.SolidLine
            curve = pg.PlotCurveItem(
                pen=pg.mkPen(colours[number % len(colours)], width=2 * theme.current().weight, style=style),
                antialias=True,
            )
            # Separate segments are drawn many times faster than one wide, jagged path.
            curve.setSegmentedLineMode("off" if is_validation else "on")
            curve.opts["pen"].setCapStyle(Qt.PenCapStyle.FlatCap)
            self.plot.addItem(curve)
            name = run.name + (
                f", on {run.trained_on[:30]}" if len({each.trained_on for each in wanted.values()}) > 1 else ""
            )
            self._legend.addItem(curve, html.escape(f"{number + 1}: validation" if is_validation else name))
            self.curves[number, is_validation] = curve
        self._legend.setVisible(bool(wanted))

    def _points(self, run: RunRecord, is_validation: bool) -> tuple[Any, Any]:
        measure = self.measure.value
        epochs, values = run.curve.points(measure.validation_column if is_validation else measure.column, _MOST_BUCKETS)
        values = values * measure.scale(run, run.n_validation if is_validation else run.n_patterns)
        values = np.log10(np.maximum(values, _LOG_FLOOR)) if self.logarithmic.isChecked() else values
        if len(epochs) == 1:  # a line needs two ends
            epochs, values = epochs[0] + np.array([-0.2, 0.2]), values.repeat(2)
        return (epochs + float(run.first_epoch))[np.isfinite(values)], values[np.isfinite(values)]

    def _frame(self, runs: tuple[RunRecord, ...]) -> None:
        values = np.concatenate([np.empty(0), *(curve.getData()[1] for curve in self.curves.values())])
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        if not self.logarithmic.isChecked():
            low = 0
        epochs = max((run.first_epoch + run.curve.epochs for run in self._drawn.values()), default=0)
        # An axis that stays put lets the eye follow the curve.
        planned = (
            runs[-1].first_epoch + runs[-1].settings.epochs
            if runs
            and self._document.project.origin
            and not (runs[-1].settings.goal or isinstance(runs[-1].rule, Procedure))
            else 0
        )
        end = max(epochs, min(planned, 10 * max(epochs, 100)), 10)
        self.plot.setRange(
            xRange=(0, end), yRange=(low, high + 0.06 * (high - low) if high > low else low + 1), padding=0
        )
        if not epochs:
            self._hint.setText("No run yet.")
        elif self.measure.value in (_SSE, _SSE_PER_OUTPUT) and _differ_in_size(list(self._drawn.values())):
            self._hint.setText("These sum over sets of different sizes. Compare them by MSE.")
        else:
            self._hint.setText("Drag to go back." if len(values) else "This measure does not apply to these runs.")
