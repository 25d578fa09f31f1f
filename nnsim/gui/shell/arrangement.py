"""Which of the window's panes are on show: for the page, with one maximised, or in a presentation."""

from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QWidget

from nnsim.gui.canvas.camera import Camera
from nnsim.gui.canvas.tools import Tool
from nnsim.gui.parts import theme
from nnsim.gui.views.registry import LEAST_WIDTH
from nnsim.gui.views.worked import WorkedPane

if TYPE_CHECKING:
    from nnsim.gui.shell.window import Window


_VIEW_ON_A_SLIDE = 620  # pixels
_RETURN_MS = 800  # a window manager may animate the end of the full screen


class _Layout(NamedTuple):
    """What a presentation puts back at its end."""

    state: Qt.WindowState
    size: QSize
    page: QWidget
    maximised: QWidget | None
    splitters: tuple[list[int], list[int]]
    camera: Camera | None  # None if the drawing was fitted


class Arrangement:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._maximised: QWidget | None = None
        self._before: _Layout | None = None
        self._returning: _Layout | None = None
        self._return = QTimer(window, singleShot=True, interval=_RETURN_MS)
        self._return.timeout.connect(self._forget_layout)

    @property
    def is_presenting(self) -> bool:
        return self._before is not None

    def maximise(self, pane: QWidget | None) -> None:
        """Show a `pane` alone. If one is shown alone already, restore all instead."""
        self._maximised = None if self._maximised else pane
        self.apply()

    def restore(self) -> None:
        self.maximise(None)

    def toggle_presentation(self) -> None:
        if self._before:
            self._end_presentation(self._before)
        else:
            self._start_presentation()
        self._window.views.refresh()
        self._window.probe.refresh()

    def _start_presentation(self) -> None:
        window, canvas = self._window, self._window.canvas
        splitters, camera = (window.left.sizes(), window.across.sizes()), None if canvas.is_fitted else canvas.camera
        now = _Layout(window.windowState(), window.size(), window.page, self._maximised, splitters, camera)
        self._before, self._returning = self._returning or now, None
        canvas.choose_tool(Tool.SELECT)
        # The panels go before the text grows, or the window would widen to hold them.
        window.show_page(window.network_page)
        theme.present(True)
        window.setWindowState(Qt.WindowState.WindowFullScreen)
        window.left.setSizes([580, 420])
        canvas.fit()

    def _end_presentation(self, before: _Layout) -> None:
        window = self._window
        self._before, self._returning = None, before
        theme.present(False)
        window.show_page(before.page)
        self.maximise(before.maximised)
        window.setWindowState(before.state)
        window.canvas.fit()
        self._return.start()
        QTimer.singleShot(0, window, self.put_layout_back)

    def put_layout_back(self) -> None:
        """The window leaves the full screen in steps, after each of which this gives the panes their old sizes."""
        window, before = self._window, self._returning
        if before:
            if window.windowState() == before.state == Qt.WindowState.WindowNoState:
                window.resize(before.size)
            window.left.setSizes(before.splitters[0])
            window.across.setSizes(before.splitters[1])
            if before.camera:
                window.canvas.look(before.camera)

    def _forget_layout(self) -> None:
        self.put_layout_back()
        self._returning = None

    def apply(self) -> None:
        window, presenting = self._window, self.is_presenting
        is_about_training = window.page in (window.network_page, window.data_page)
        has_view = bool(window.views.open_ids) and window.shows_canvas
        alone = self._maximised if is_about_training else window.upper  # tables and results need the whole window
        if alone is window.views and not has_view:
            alone = self._maximised = None
        shown = {
            window.upper: alone in (None, window.upper),
            window.graph: alone is window.graph or (alone is None and not (presenting and has_view)),
            window.views: has_view and alone in (None, window.views),
            window.left: alone is not window.views,
            window.side: (alone is None and not presenting) or window.page is window.experiments_page,
            window.strip_holder: is_about_training and not presenting,
            window.answers_holder: not has_view,
            window.rule_bar: presenting,
            window.top_bar.readings: is_about_training,
            **dict.fromkeys(
                (window.tool_palette, window.rail, window.status, window.menuBar(), *window.top_bar.extras),
                not presenting,
            ),
        }
        # On a slide a flat network stands above its worked step, as both need the width.
        bounds = window.canvas.viewport.scene.bounds
        is_flat = (
            presenting
            and isinstance(window.views.first, WorkedPane)
            and bounds.width() > 2 * bounds.height()
            and not window.document.network.slidings
        )
        orientation = Qt.Orientation.Vertical if is_flat else Qt.Orientation.Horizontal
        if orientation != window.across.orientation():
            window.across.setOrientation(orientation)
            window.across.setSizes([365, 635])
        window.views.setMinimumWidth(_VIEW_ON_A_SLIDE if presenting else LEAST_WIDTH)
        for widget, is_shown in shown.items():
            widget.setVisible(is_shown)
        if window.shows_canvas and shown[window.upper]:
            window.notices.float_over(window.network_page)
        else:
            window.notices.stand_in(window.centre, 1)
        window.views.show_alone(window.views.first if presenting or alone is window.views else None)
