"""Shows pruning or rewiring on the canvas as it goes, as one undo step."""

import time
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from nnsim.errors import counted
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.gui.background import Kernels, Latest, Task, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.forms import FormDialog
from nnsim.network.network import Network

_SECONDS_A_STAGE, _SLOW_STAGES = 0.08, 50  # the first stages wait to be seen


class Pruner(QObject):
    said = Signal(str)
    _staged = Signal(object, object)

    def __init__(self, window: QWidget, document: Document, tasks: Tasks, kernels: Kernels) -> None:
        super().__init__(window)
        self._window, self._document, self._kernels = window, document, kernels
        self._latest = Latest(tasks, "Changing the links")
        self._used: dict[type, Pruning | Rewiring] = {}
        self._shown: Network | None = None
        self._staged.connect(self._show, Qt.ConnectionType.QueuedConnection)
        document.about_to_edit.connect(self._latest.cancel)
        document.replaced.connect(self._used.clear)

    def ask(self, kind: type[Pruning | Rewiring]) -> None:
        FormDialog(self._window, self._used.get(kind) or kind(), self.start).open()

    def start(self, how: Pruning | Rewiring) -> None:
        self._document.about_to_edit.emit()
        project, self._used[type(how)], self._title = self._document.project, how, how.title
        self._shown = project.network

        def operate(task: Task) -> Network:
            self._kernels.wait(task)
            network, due = project.network, 0.0
            for number, network in enumerate(how.stages(project, task.report)):
                if number < _SLOW_STAGES:
                    time.sleep(max(due - time.perf_counter(), 0))
                if time.perf_counter() >= due:
                    self._staged.emit(task, network)
                    due = time.perf_counter() + _SECONDS_A_STAGE
            self._staged.emit(task, network)
            return network

        self._latest.start(
            operate,
            lambda after: self.said.emit(f"From {counted(project.network.n_links, 'link')} to {after.n_links:,}."),
        )

    def _show(self, task: Task, network: Network) -> None:
        if self._document.network is not self._shown:  # training has taken over
            self._latest.cancel()
        elif not task.cancelled and network is not self._shown:
            self._shown = network
            self._document.commit(self._title, replace(self._document.project, network=network, origin=None), task)
