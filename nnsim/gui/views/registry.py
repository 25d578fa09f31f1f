"""The views, and the column beside the canvas that holds those which are open."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea

from nnsim.gui.parts.widgets import boxed, column, discard, later
from nnsim.gui.views.handles import ActivationPane, RegionsPane, SurfacePane
from nnsim.gui.views.log import LogPane
from nnsim.gui.views.pane import FigurePane, Pane, Surroundings
from nnsim.gui.views.pictures import AutoencoderPane, PadPane
from nnsim.gui.views.recall import RecallPane
from nnsim.gui.views.runs import RunsPane
from nnsim.gui.views.worked import WorkedPane
from nnsim.views.activity import ActivationPlot, Analyzer, Codes
from nnsim.views.answers import Evidence, Mistakes
from nnsim.views.autoencoder import Autoencoder
from nnsim.views.convolution import FeatureMaps, Filters
from nnsim.views.figure import View
from nnsim.views.maps import Map
from nnsim.views.prototypes import Prototypes
from nnsim.views.regions import Regions
from nnsim.views.sequence import Sequence
from nnsim.views.signals import Signals
from nnsim.views.surface import Surface
from nnsim.views.weights import Histograms, Weights
from nnsim.views.windows import SlidingWindow


class Entry(NamedTuple):
    title: str
    make: Callable[[Surroundings], Pane]


def _entry(kind: type[View]) -> dict[str, Entry]:
    return {kind.id: Entry(kind.title, partial(FigurePane, kind()))}


# By id. The first nine get Alt and their number.
VIEWS: dict[str, Entry] = {
    WorkedPane.ID: Entry(WorkedPane.TITLE, WorkedPane),
    Regions.id: Entry(Regions.title, RegionsPane),
    Surface.id: Entry(Surface.title, SurfacePane),
    **_entry(Weights),
    **_entry(Histograms),
    **_entry(Codes),
    **_entry(Analyzer),
    ActivationPlot.id: Entry(ActivationPlot.title, ActivationPane),
    RunsPane.ID: Entry(RunsPane.TITLE, RunsPane),
    **_entry(Filters),
    **_entry(FeatureMaps),
    **_entry(Evidence),
    **_entry(Mistakes),
    PadPane.ID: Entry(PadPane.TITLE, PadPane),
    Autoencoder.id: Entry(Autoencoder.title, AutoencoderPane),
    **_entry(Signals),
    **_entry(Sequence),
    **_entry(SlidingWindow),
    **_entry(Map),
    **_entry(Prototypes),
    RecallPane.ID: Entry(RecallPane.TITLE, RecallPane),
    LogPane.ID: Entry(LogPane.TITLE, LogPane),
}
LEAST_WIDTH, _LEAST_HEIGHT = 390, 320


class Views(QScrollArea):
    changed = Signal()
    double_clicked = Signal()

    def __init__(self, around: Surroundings) -> None:
        super().__init__(widgetResizable=True)
        self._around, self._column = around, column(spacing=1)
        self.entries = dict(VIEWS)
        self.panes: dict[str, Pane] = {}  # made when first opened
        self.open_ids: list[str] = []
        self.setWidget(boxed(self._column, "parted"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(LEAST_WIDTH)
        self._alone: Pane | None = None

    @property
    def first(self) -> Pane | None:
        """The one that was opened last, and stands on top."""
        return self._alone or (self.panes[self.open_ids[0]] if self.open_ids else None)

    def toggle(self, view: str) -> None:
        if view in self.open_ids:
            self.open_ids.remove(view)
        else:
            self.open_ids.insert(0, view)
            self._column.insertWidget(0, self.panes.get(view) or self._make(view), 1)
            later(lambda: self.verticalScrollBar().setValue(0))
        self.show_alone(None)
        self.changed.emit()

    def open_only(self, ids: Iterable[str]) -> None:
        """Open the views with these `ids` and close the others. An unknown id is skipped."""
        for view in [*self.open_ids, *reversed(dict.fromkeys(each for each in ids if each in self.entries))]:
            self.toggle(view)

    def add(self, kind: type[View]) -> None:
        """An extension's view. It takes the place of an earlier version."""
        self.entries |= _entry(kind)
        was_open = kind.id in self.open_ids
        if was_open:
            self.toggle(kind.id)
        if kind.id in self.panes:
            discard(self.panes.pop(kind.id))
        if was_open:
            self.toggle(kind.id)

    def _make(self, view: str) -> Pane:
        pane = self.panes[view] = self.entries[view].make(self._around)
        pane.setMinimumHeight(_LEAST_HEIGHT)
        pane.closed.connect(partial(self.toggle, view))
        pane.double_clicked.connect(partial(self.show_alone, pane))
        pane.double_clicked.connect(self.double_clicked)
        self._around.controller.state_changed.connect(pane.hurry)
        return pane

    def show_alone(self, chosen: Pane | None) -> None:
        self._alone = chosen
        for view, pane in self.panes.items():
            pane.setVisible(view in self.open_ids and chosen in (None, pane))

    def refresh(self) -> None:
        for pane in self.panes.values():
            pane.refresh()

    def close_all(self) -> None:
        self.hide()
        self._around.pool.shutdown(cancel_futures=True)
