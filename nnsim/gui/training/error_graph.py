"""The error of each run against the epoch, and a second measure beside it if wanted."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from nnsim.core.arrays import Array
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.chart import kept_within
from nnsim.gui.parts.frame import Frame, Legend, legend_for, paint_legend
from nnsim.gui.parts.widgets import Check, Choice, button, column, label, row
from nnsim.gui.shell.files import Files
from nnsim.gui.training.controller import Controller
from nnsim.gui.training.curve_chart import CurveChart
from nnsim.optimisers.rule import Procedure
from nnsim.project.runs import RunRecord
from nnsim.project.timeline import place_of
from nnsim.views.curves import ACCURACY, MEASURES, MSE, SSE, Curves, Key, curves_table, differ_in_size, shown_runs
from nnsim.views.figure import Dots, Figure, Span

_FEWEST_EPOCHS = 2  # in view
_EXPORTED = QSize(760, 400)  # for each measure


class Plots(QWidget):
    """The charts side by side or, in a tall pane, above each other, with one legend for all."""

    def __init__(self, charts: tuple[CurveChart, ...]) -> None:
        super().__init__()
        self.legend: Legend = []
        self._labelled: Figure | None = None
        self._layout = row(*charts, spacing=0)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_legend_of(self, figure: Figure | None) -> None:
        self._labelled, whole = figure, QRectF(self.rect())
        legend, rest = legend_for(figure, whole) if figure else ([], whole)
        self._layout.setContentsMargins(0, int(rest.top()), int(whole.right() - rest.right()), 0)
        is_wide = rest.width() > 2 * rest.height()
        self._layout.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)
        self.legend = legend
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_legend_of(self._labelled)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_legend(painter, self.legend)


class ErrorGraph(QWidget):
    double_clicked = Signal()

    def __init__(self, document: Document, controller: Controller, files: Files) -> None:
        super().__init__()
        self._document, self._controller, self._files = document, controller, files
        self.measure = Choice((each.title, each) for each in MEASURES)
        self.second = Choice([("alone", None), *((f"and {each.title}", each) for each in MEASURES)])
        self.charts = CurveChart("Curves"), CurveChart("Curves of the second measure")
        self.logarithmic, self._hint = Check("Log scale"), label(style="help")
        self._hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._fit = button("Show all", self.show_all, "small")
        self._clear = button("Clear earlier", self.clear_earlier_runs, "small")
        self._export = button("Export…", self.export, "small")
        self._across: Span | None = None  # None: all epochs
        self._ups: dict[CurveChart, Span] = {}  # those that were set by hand
        self._is_measure_chosen, self._n_runs = False, 0
        tools = row(self.measure, self.second, self.logarithmic, self._hint, self._fit, self._clear, self._export)
        tools.setStretch(3, 1)
        tools.setContentsMargins(10, 6, 10, 0)
        self.plots = Plots(self.charts)
        self.setLayout(layout := column(tools, self.plots, spacing=0))
        layout.setStretch(1, 1)
        self.setMinimumSize(300, 150)
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

        self._timer = QTimer(self, singleShot=True, interval=70)
        self._timer.timeout.connect(self._draw)
        for chart, choice, name in zip(
            self.charts, (self.measure, self.second), ("Measure", "Second measure"), strict=True
        ):
            choice.setAccessibleName(name)
            choice.activated.connect(self._rescale)
            chart.scrubbed.connect(self._scrub)
            chart.zoomed.connect(partial(self._zoom, chart))
            chart.panned.connect(partial(self._pan, chart))
        self.measure.activated.connect(self._keep_measure)
        self.logarithmic.toggled.connect(self._rescale)
        document.changed.connect(self._schedule)
        document.replaced.connect(self._start_afresh)
        self._restyle()

    @property
    def curves(self) -> dict[Key, tuple[Array, Array]]:
        """The epochs and the heights that are drawn for the first measure."""
        return self.charts[0].curves

    @property
    def _runs(self) -> dict[int, RunRecord]:
        return shown_runs(self._document.project.runs)

    def clear_earlier_runs(self) -> None:
        project = self._document.project
        self._document.commit("Clear runs", replace(project, runs=project.runs[-1:] if project.origin else ()))

    def show_all(self) -> None:
        """Undo any zoom."""
        self._across = None
        self._rescale()

    def export(self) -> None:
        """As a picture in a figure's proportions, or as a table of every epoch."""
        self._draw()
        figures = [self._figure(chart, has_legend=True) for chart in self._charts_in_use]

        def paint(painter: QPainter) -> None:
            for number, figure in enumerate(figures):
                room = QRectF(0, number * _EXPORTED.height(), _EXPORTED.width(), _EXPORTED.height())
                Frame.within(replace(figure, titles=("Epoch", figure.titles[1])), room).paint(painter)

        size = QSize(_EXPORTED.width(), _EXPORTED.height() * len(figures))
        self._files.export_picture("Error graph", paint, size, partial(curves_table, self._runs))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._schedule()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._schedule()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_timer"):
            self._restyle()

    def _restyle(self) -> None:
        for choice, width in ((self.measure, 126), (self.second, 176)):
            choice.setMaximumWidth(int(width * theme.current().weight ** 0.6))
            choice.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._draw()

    def _schedule(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def _scrub(self, number: int, epoch: float, merge_key: object) -> None:
        if number < len(self._document.project.runs):
            self._controller.rewind(number, epoch, merge_key)

    def _zoom(self, chart: CurveChart, across: Span, up: Span, is_upright: bool) -> None:
        if not self._runs:
            return
        if not is_upright:
            self._across = kept_within(across, self._all_epochs(), _FEWEST_EPOCHS)
        elif 1e-7 * max(abs(up[1]), 1e-20) < up[1] - up[0] < (600 if self.logarithmic.isChecked() else 1e30):
            self._ups[chart] = up
        self._draw()

    def _pan(self, chart: CurveChart, across: Span, up: Span) -> None:
        self._across = kept_within(across, self._all_epochs(), _FEWEST_EPOCHS)
        if chart in self._ups:  # otherwise the heights follow the epochs in view
            self._ups[chart] = up
        self._draw()

    def _keep_measure(self) -> None:
        self._is_measure_chosen = True

    def _rescale(self) -> None:
        self._ups = {}
        QTimer.singleShot(0, self, self._draw)

    def _start_afresh(self) -> None:
        self._is_measure_chosen = False
        self.show_all()

    def _all_epochs(self) -> Span:
        project = self._document.project
        done = max((run.first_epoch + run.curve.epochs for run in self._runs.values()), default=0)
        # An axis that stays put lets the eye follow the curve.
        planned = 0
        if (run := project.open_run) and self._controller.is_under_way and not isinstance(run.rule, Procedure):
            planned = 0 if project.settings.goal else run.first_epoch + project.settings.epochs
        if len(self._controller.under_way) > 1:  # epochs are long, so few will be seen
            return 0, max(done + 1, min(planned, 2 * done + 2))
        return 0, max(done, min(planned, 10 * max(done, 100)), 2 if done else 10)

    @property
    def _charts_in_use(self) -> tuple[CurveChart, ...]:
        return self.charts if self.second.value else self.charts[:1]

    def _figure(self, chart: CurveChart, has_legend: bool) -> Figure:
        assert chart.source
        return chart.source.figure(self._ups.get(chart), self._across is not None, has_legend)

    def _draw(self) -> None:
        project, runs, whole = self._document.project, self._runs, self._all_epochs()
        # A sum over fewer patterns is smaller, so sets of different sizes are compared per pattern.
        if not self._is_measure_chosen:
            self.measure.show_value(MSE if differ_in_size(runs) else SSE)
        if len(project.runs) > self._n_runs:  # a new run is seen whole
            self._across, self._ups = None, {}
        self._n_runs = len(project.runs)
        if self.second.value is self.measure.value:
            self.second.show_value(None)
        self._across = self._across and kept_within(self._across, whole, _FEWEST_EPOCHS)
        under_way = self._controller.under_way
        if not (runs and list(runs.values())[-1] is project.open_run):
            under_way = under_way[:0]
        place, in_use = place_of(project) if project.is_branch else None, self._charts_in_use
        for chart, choice in zip(in_use, (self.measure, self.second), strict=False):
            is_logarithmic = self.logarithmic.isChecked() and choice.value is not ACCURACY
            chart.source = Curves(runs, choice.value, is_logarithmic, self._across or whole, under_way)
            chart.curves = chart.source.points
            figure = self._figure(chart, has_legend=False)
            x, y = chart.curves.get((place[0], False), ((), ())) if place else ((), ())
            if len(x):  # where the network is from
                epoch = np.array([project.network.progress.epochs])
                figure.marks.append(Dots(epoch, np.interp(epoch, x, y), "gold", 13))
            chart.show_figure(figure)
        self.charts[1].setVisible(len(in_use) > 1)
        self.plots.show_legend_of(self._figure(self.charts[0], has_legend=True))
        self._fit.setVisible(self._across is not None or bool(self._ups))
        self._clear.setVisible(len(project.runs) > (1 if project.origin else 0))
        self._export.setVisible(bool(runs) and not theme.is_presenting())
        advice = self._advice(runs, is_past=place is not None)
        self._hint.setText(self._hint.fontMetrics().elidedText(advice, Qt.TextElideMode.ElideRight, self._hint.width()))
        self._hint.setToolTip(advice)

    def _advice(self, runs: dict[int, RunRecord], is_past: bool) -> str:
        if not runs:
            return "by epoch. No run yet."
        if is_past:
            return "Training branches off here."
        if self.measure.value.scale in ("sum", "per output") and differ_in_size(runs):
            return "These sum over sets of different sizes. Compare them by MSE."
        for chart in self._charts_in_use:
            has_points = any(len(x) for x, _ in chart.curves.values())
            if chart.source and not has_points and not self._across and any(run.curve.epochs for run in runs.values()):
                return f"{chart.source.measure.title} does not apply to these runs."
        return "by epoch. Scroll to zoom; drag a curve to go back."
