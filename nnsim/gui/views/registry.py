"""The views, and the column beside the canvas that holds those which are open."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea

from nnsim.gui.views.handles import ActivationPane, RegionsPane, SurfacePane
from nnsim.gui.views.pane import FigurePane, Pane, Surroundings
from nnsim.gui.views.recall import RecallPane
from nnsim.gui.views.runs import RunsPane
from nnsim.gui.views.worked import WorkedPane
from nnsim.gui.widgets import boxed, column, later
from nnsim.insight.activity import ActivationPlot, Analyzer, Codes
from nnsim.insight.maps import Map
from nnsim.insight.regions import Regions
from nnsim.insight.sequence import Sequence
from nnsim.insight.surface import Surface
from nnsim.insight.weights import Histograms, Weights

VIEWS: dict[str, Callable[[Surroundings], Pane]] = {
    WorkedPane.TITLE: WorkedPane,
    Regions.title: RegionsPane,
    Surface.title: SurfacePane,
    **{kind.title: partial(FigurePane, kind()) for kind in (Weights, Histograms, Codes, Analyzer)},
    ActivationPlot.title: ActivationPane,
    RunsPane.TITLE: RunsPane,
    **{kind.title: partial(FigurePane, kind()) for kind in (Sequence, Map)},
    RecallPane.TITLE: RecallPane,
}
_LEAST_HEIGHT = 320


class Views(QScrollArea):
    changed = Signal()
    double_clicked = Signal()

    def __init__(self, around: Surroundings) -> None:
        super().__init__(widgetResizable=True)
        self._around, self._column = around, column(spacing=1)
        self.panes: dict[str, Pane] = {}  # made when first opened
        self.open_titles: list[str] = []
        self.setWidget(boxed(self._column, "parted"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(390)
        self._alone: Pane | None = None

    @property
    def first(self) -> Pane | None:
        """The one that was opened last, and stands on top."""
        return self._alone or (self.panes[self.open_titles[0]] if self.open_titles else None)

    def toggle(self, title: str) -> None:
        if title in self.open_titles:
            self.open_titles.remove(title)
        else:
            self.open_titles.insert(0, title)
            self._column.insertWidget(0, self.panes.get(title) or self._make(title), 1)
            later(lambda: self.verticalScrollBar().setValue(0))
        self.show_alone(None)
        self.changed.emit()

    def open_only(self, titles: list[str]) -> None:
        for title in [*self.open_titles, *reversed(dict.fromkeys(titles))]:
            self.toggle(title)

    def _make(self, title: str) -> Pane:
        pane = self.panes[title] = VIEWS[title](self._around)
        pane.setMinimumHeight(_LEAST_HEIGHT)
        pane.closed.connect(partial(self.toggle, title))
        pane.double_clicked.connect(partial(self.show_alone, pane))
        pane.double_clicked.connect(self.double_clicked)
        self._around.controller.state_changed.connect(pane.hurry)
        return pane

    def show_alone(self, chosen: Pane | None) -> None:
        self._alone = chosen
        for title, pane in self.panes.items():
            pane.setVisible(title in self.open_titles and chosen in (None, pane))

    def refresh(self) -> None:
        for pane in self.panes.values():
            pane.refresh()

    def close_all(self) -> None:
        self.hide()
        self._around.pool.shutdown(cancel_futures=True)
