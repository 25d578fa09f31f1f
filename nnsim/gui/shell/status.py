"""The status bar: messages, the network's size, and work under way with its progress."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from nnsim.errors import counted
from nnsim.gui.background import Kernels, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.widgets import button, label


class Status(QStatusBar):
    def __init__(self, document: Document, tasks: Tasks, kernels: Kernels) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document, self._tasks, self._kernels = document, tasks, kernels
        self.activity, self._sizes = label(style="muted"), label(style="muted")
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedWidth(140)
        self.cancel = button("Cancel", tasks.stop_or_cancel, "small")
        for widget in (self.activity, self._progress, self.cancel, self._sizes):
            self.addPermanentWidget(widget)
        self._timer = QTimer(self, interval=100)
        for signal in (self._timer.timeout, tasks.changed, kernels.progressed):
            signal.connect(self._show_work)
        document.changed.connect(self._show_sizes)
        self._show_work()

    def _show_sizes(self) -> None:
        network = self._document.network
        self._sizes.setText(f"{counted(network.n_units, 'unit')}, {counted(network.n_links, 'link')}  ")

    def _show_work(self) -> None:
        task = next(iter(self._tasks.running), None)
        share = task.share if task else self._kernels.compiled_share
        self.activity.setText(
            ("Finishing with what there is…" if task.is_stopped else f"{task.title}…")
            if task
            else ""
            if share is None
            else "Compiling the engine for this computer, once…"
        )
        self._progress.setVisible(bool(self.activity.text()))
        self._progress.setMaximum(0 if task and share is None else 100)
        self._progress.setValue(int(100 * (share or 0)))
        self.cancel.setVisible(task is not None and task.can_cancel)
        stops = task is not None and task.can_stop and not task.is_stopped
        self.cancel.setText("Stop" if stops else "Cancel")
        self.cancel.setToolTip("Finish soon, with the best so far" if stops else "")
        if task:
            self._timer.start()
        else:
            self._timer.stop()
