"""Which of the window's panes are on show: for the page, with one maximised, or in a presentation."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from nnsim.gui.parts import theme

if TYPE_CHECKING:
    from nnsim.gui.shell.window import Window


class Arrangement:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._maximised: QWidget | None = None
        self._state_before: Qt.WindowState | None = None

    @property
    def is_presenting(self) -> bool:
        return self._state_before is not None

    def maximise(self, pane: QWidget | None) -> None:
        """Or restore all panes, if one is maximised."""
        self._maximised = None if self._maximised else pane
        self.apply()

    def restore(self) -> None:
        self.maximise(None)

    def toggle_presentation(self) -> None:
        window, before = self._window, self._state_before
        self._state_before = window.windowState() if before is None else None
        theme.present(self.is_presenting)
        window.show_page(window.network_page)
        window.setWindowState(Qt.WindowState.WindowFullScreen if before is None else before)
        window.views.refresh()
        window.probe.refresh()
        window.canvas.fit()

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
            window.top_bar.readings: is_about_training,
            **dict.fromkeys((window.rail, window.status, window.menuBar(), *window.top_bar.extras), not presenting),
        }
        for widget, is_shown in shown.items():
            widget.setVisible(is_shown)
        window.views.show_alone(window.views.first if presenting or alone is window.views else None)
