"""A view's frame, and the way it follows the document without holding up the window or the training."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from nnsim.errors import NnsimError
from nnsim.gui.background import Kernels
from nnsim.gui.canvas.view import Canvas
from nnsim.gui.document import Document
from nnsim.gui.parts.frame import Frame
from nnsim.gui.parts.widgets import Choice, button, close_button, column, label, row
from nnsim.gui.shell.files import Files
from nnsim.gui.training.controller import Controller
from nnsim.gui.training.log import Log
from nnsim.gui.training.probe import Probe
from nnsim.tables.table import Table
from nnsim.views.figure import Figure, Subject, View

_LEAST_WAIT_MS = 30
_WAIT_WHILE_TRAINING_MS = 150
_TIME_SHARE = 0.1  # at most, for each view, while training
_VIEWS_AT_FULL_PACE = 3  # more of them share the time of so many


@dataclass(frozen=True)
class Surroundings:
    document: Document
    controller: Controller
    canvas: Canvas
    files: Files
    kernels: Kernels
    probe: Probe
    log: Log
    pool: ThreadPoolExecutor  # one thread for all views, so that their results arrive one by one


class Body(QWidget):
    """Hands its painting and the mouse to its pane."""

    def __init__(self, pane: Pane) -> None:
        super().__init__()
        self._pane = pane
        self.setMinimumHeight(170)

    def paintEvent(self, event: QPaintEvent) -> None:
        self._pane.wake()
        with QPainter(self) as painter:
            self._pane.paint(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pane.press(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pane.drag(event.position())


class Pane(QFrame):
    closed = Signal()
    double_clicked = Signal()
    _done = Signal(object)

    def __init__(self, title: str, around: Surroundings, body: QWidget | None = None) -> None:
        super().__init__()
        self.title, self.around, self.document = title, around, around.document
        self.setObjectName("sheet")
        self.setAccessibleName(title)
        self.body, self.caption, self.need = (
            body or Body(self),
            label(style="help", wrap=True),
            label(style="muted", wrap=True),
        )
        self.need.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tools = row()
        self._export = button("Export…", self.export, "small")
        heading = row(label(title, "heading"), None, self._export, close_button(f"Close {title}", self.closed.emit))
        layout = column(heading, self.tools, self.need, self.body, self.caption, margin=8, spacing=4)
        layout.setStretch(2, 1)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.need.hide()
        self._is_stale, self._is_busy = True, False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.wake)
        self._done.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        for signal in (
            self.document.changed,
            self.document.selection_changed,
            self.document.pattern_changed,
            around.kernels.progressed,
            around.probe.inputs_drawn,
        ):
            signal.connect(self.refresh)

    @property
    def is_settled(self) -> bool:
        return not self._is_busy and (not self._is_stale or self.visibleRegion().isEmpty())

    @property
    def subject(self) -> Subject:
        document = self.document
        return Subject(
            document.project,
            document.patterns,
            document.pattern_index,
            document.units,
            document.links,
            self.around.probe.own_inputs,
        )

    def work(self, subject: Subject) -> Callable[[], Any]:
        """What to compute off the window's thread."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def table(self) -> Table:
        raise NotImplementedError

    def paint(self, painter: QPainter) -> None:
        raise NotImplementedError

    def picture_size(self) -> QSize:
        return self.body.size()

    def press(self, at: QPointF) -> None:
        pass

    def drag(self, to: QPointF) -> None:
        pass

    def refresh(self) -> None:
        self._is_stale = True
        self.wake()

    def wake(self) -> None:
        """A view that is hidden, or scrolled out of sight, does nothing until it is painted again."""
        if (
            self._is_stale
            and not (self._is_busy or self._timer.isActive() or self.visibleRegion().isEmpty())
            and self.around.kernels.is_ready
        ):
            self._is_stale, self._is_busy, work = False, True, self.work(self.subject)

            def timed() -> tuple[Any, float]:
                started = time.perf_counter()
                try:
                    with np.errstate(all="ignore"):
                        return work(), time.perf_counter() - started
                except NnsimError as error:
                    return error, 0

            self.around.pool.submit(timed).add_done_callback(self._done.emit)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.wake()
        super().paintEvent(event)

    def _receive(self, future: Future[tuple[Any, float]]) -> None:
        self._is_busy = False
        if future.cancelled():
            return
        result, seconds = future.result()
        n_open = sum(each.isVisible() for each in self.window().findChildren(Pane))
        resting = int(max(_WAIT_WHILE_TRAINING_MS, 1000 * seconds / _TIME_SHARE) * max(n_open / _VIEWS_AT_FULL_PACE, 1))
        self._timer.start(resting if self.around.controller.is_running else _LEAST_WAIT_MS)
        is_lacking = isinstance(result, NnsimError)
        self.need.setText(str(result) if is_lacking else "")
        for widget in (self.body, self.caption, self._export, self.need):
            widget.setVisible(is_lacking == (widget is self.need))
        if not is_lacking:
            self.show_result(result)
            self.body.update()

    def hurry(self) -> None:
        """Training has stopped, so there is no more need to rest."""
        if not self.around.controller.is_running:
            self._timer.stop()
            self.wake()

    def export(self) -> None:
        self.around.files.export_picture(self.title, self.paint, self.picture_size(), self.table)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Export…", self.export).setEnabled(self._export.isVisible())
        menu.addAction("Maximise or restore", self.double_clicked.emit)
        menu.addAction("Close", self.closed.emit)
        menu.popup(event.globalPos())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()


class FigurePane(Pane):
    def __init__(self, view: View, around: Surroundings) -> None:
        super().__init__(view.title, around)
        self.view = view.adopting(self.subject)
        self.figure: Figure | None = None
        if view.modes:
            self.mode = Choice((title, number) for number, title in enumerate(view.modes))
            self.mode.setAccessibleName(f"{view.title} shows")
            self.mode.on_choice(lambda mode: self.set_view(replace(self.view, mode=mode)))
            self.tools.addWidget(self.mode)
        self.document.selection_changed.connect(lambda: self.set_view(self.view.adopting(self.subject)))
        self.document.replaced.connect(lambda: self.set_view(replace(view, mode=self.view.mode)))

    def set_view(self, view: View) -> None:
        self.view = view
        self.refresh()

    @property
    def frame(self) -> Frame | None:
        return Frame.within(self.figure, QRectF(self.body.rect())) if self.figure else None

    def work(self, subject: Subject) -> Callable[[], Figure]:
        view = self.view
        return lambda: view.figure(subject)

    def show_result(self, result: Figure) -> None:
        self.figure = result
        self.caption.setText(result.caption)

    def table(self) -> Table:
        return self.figure.table if self.figure else Table(())

    def paint(self, painter: QPainter) -> None:
        if frame := self.frame:
            frame.paint(painter)

    def press(self, at: QPointF) -> None:
        """Selects what is nearest. A figure that is behind the document may speak of rows that are gone."""
        frame, document = self.frame, self.document
        if not frame or not (picks := frame.figure.picks) or not len(picks.x) or not frame.area.contains(at):
            return
        nearest = picks.rows[[np.linalg.norm(frame.pixels(picks.x, picks.y) - (at.x(), at.y()), axis=1).argmin()]]
        if picks.kind == "pattern":
            document.show_pattern(int(nearest[0]))
        elif picks.kind == "unit":
            document.select(nearest[nearest < document.network.n_units])
        else:
            document.select(links=nearest[nearest < document.network.n_links])
