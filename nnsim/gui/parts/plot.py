"""A pyqtgraph plot in nnsim's style."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from nnsim.core.arrays import Array
from nnsim.gui.parts import theme
from nnsim.views.figure import round_ticks

_MOST_POINTS = 600


class _Axis(pg.AxisItem):
    """Plain numbers; on a log scale only the powers of ten and, where there is room, 2 and 5 times them."""

    def logTickStrings(self, values: Any, scale: float, spacing: Any) -> list[str]:
        span = self.range[1] - self.range[0]
        named = ("1",) if span > 2.2 else ("1", "2", "5") if span > 0.7 else tuple("123456789")
        return [f"{10.0**value:.6g}" if span < 0.3 or f"{10.0**value:.0e}"[0] in named else "" for value in values]

    def tickStrings(self, values: Any, scale: float, spacing: Any) -> list[str]:
        if self.logMode:
            return self.logTickStrings(values, scale, spacing)
        # A longer label would not fit beside the plot, and would be left out.
        is_long = self.orientation == "left" and max(map(abs, values), default=0) >= 1e6
        return [f"{value:.3g}".replace("e+0", "e") if is_long else f"{value:,.10g}" for value in values]

    def logTickValues(self, minVal: float, maxVal: float, size: float, stdTicks: Any) -> Any:
        """A narrow range may hold no whole multiple of a power of ten."""
        if maxVal - minVal >= 0.3:
            return super().logTickValues(minVal, maxVal, size, stdTicks)
        return [(None, np.log10([each for each in round_ticks((10.0**minVal, 10.0**maxVal), 3) if each > 0]).tolist())]


class Plot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(axisItems={"left": _Axis("left"), "bottom": _Axis("bottom")}, enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(0, 6, 26, 4)
        self.restyle()

    def restyle(self) -> None:
        colours = theme.current()
        self.setBackground(colours.paper)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setTickDensity(1.6 if side == "left" else 1)
            axis.setPen(colours.faint)
            axis.setTextPen(colours.muted)
            axis.setStyle(tickFont=theme.font(11), maxTickLevel=0, tickLength=4)

    def start(self, across: str, up: str) -> None:
        """An empty plot with these titles on its axes."""
        self.clear()
        self.restyle()
        for side, title in (("bottom", across), ("left", up)):
            self.setLabel(side, html.escape(title[:60]), **{"color": theme.current().muted, "font-size": "11px"})

    def line(self, x: Array, y: Array, colour: str, is_guide: bool = False) -> Any:
        picks = [*range(0, len(x) - 1, len(x) // _MOST_POINTS + 1), -1][: len(x)]
        pen = pg.mkPen(
            colour, width=1 if is_guide else 2, style=Qt.PenStyle.DashLine if is_guide else Qt.PenStyle.SolidLine
        )
        self.addItem(curve := pg.PlotCurveItem(x[picks], y[picks], pen=pen, antialias=True))
        return curve

    def dots(self, x: Array, y: Array, colour: str, size: int = 5) -> Any:
        step = len(x) // (3 * _MOST_POINTS) + 1
        brush = theme.alpha(colour, 1 if len(x) < 100 else 0.45)
        self.addItem(dots := pg.ScatterPlotItem(x[::step], y[::step], pen=None, brush=brush, size=size))
        return dots
