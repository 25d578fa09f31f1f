"""The main window: puts the panes together and connects them to one document."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QMenu,
    QMessageBox,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QToolBar,
    QWidget,
)

from nnsim.formats.project.mending import view_id
from nnsim.gui.background import Kernels, Tasks
from nnsim.gui.canvas.editor import NetworkEditor
from nnsim.gui.canvas.inspector import Inspector
from nnsim.gui.canvas.tools import Palette, Tool
from nnsim.gui.canvas.view import Canvas
from nnsim.gui.document import Document
from nnsim.gui.exercises.actions import ExerciseActions
from nnsim.gui.exercises.bar import ExerciseBar
from nnsim.gui.experiments.page import ExperimentsPage
from nnsim.gui.experiments.pruner import Pruner
from nnsim.gui.parts.widgets import boxed, column, row, uses_key, without_mnemonics
from nnsim.gui.patterns.page import DataPage
from nnsim.gui.results.page import ResultsPage
from nnsim.gui.shell import preferences
from nnsim.gui.shell.arrangement import Arrangement
from nnsim.gui.shell.autosave import Autosave, Slot
from nnsim.gui.shell.commands import Commands, Finder
from nnsim.gui.shell.context_menus import ContextMenus
from nnsim.gui.shell.diagnostics import Diagnostics
from nnsim.gui.shell.extensions import Extensions
from nnsim.gui.shell.files import Files
from nnsim.gui.shell.manual import Manual
from nnsim.gui.shell.menus import menus_for
from nnsim.gui.shell.notices import Notices, Offer
from nnsim.gui.shell.rail import Rail
from nnsim.gui.shell.status import Status
from nnsim.gui.shell.top_bar import TopBar
from nnsim.gui.tables.actions import TableActions
from nnsim.gui.tables.page import TablePage
from nnsim.gui.training.answers import Answers
from nnsim.gui.training.control_panel import ControlPanel, RulePanel
from nnsim.gui.training.controller import Controller
from nnsim.gui.training.error_graph import ErrorGraph
from nnsim.gui.training.log import Log
from nnsim.gui.training.probe import Probe
from nnsim.gui.training.strip import PatternStrip
from nnsim.gui.views.pane import Surroundings
from nnsim.gui.views.registry import VIEWS, Views
from nnsim.gui.views.worked import WorkedPane
from nnsim.project import starts
from nnsim.project.project import Project
from nnsim.rules import Perceptron

_SIZE = QSize(1366, 768)


class Window(QMainWindow):
    another_wanted = Signal()
    closed = Signal()

    def __init__(self, kernels: Kernels) -> None:
        super().__init__()
        self.document = document = Document(starts.blank_project())
        self.tasks, self.autosave = Tasks(self), Autosave(document, self)
        self.controller, self.probe = Controller(document, kernels, self), Probe(document, kernels, self)
        self.files, self.log = Files(self, document, self.tasks), Log(document)
        self.status = Status(document, self.tasks, kernels)
        self.setStatusBar(self.status)
        self.tables = TableActions(self, document, self.tasks, self.files, kernels)
        self.arrangement = Arrangement(self)
        self._build_panes(kernels)
        self.files.typing_wanted.connect(self.canvas.leave_popover)
        self.document.replaced.connect(self._start_afresh)
        self.exercises = ExerciseActions(self, kernels)
        self.extensions = Extensions(self)
        self._manual: Manual | None = None
        self._stuck: Project | None = None
        self.commands = Commands(self, menus_for(self))
        self._build_bars()
        self._connect()
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))
        if self.screen().availableSize().height() < _SIZE.height() + 40:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        for key, restore in (
            ("geometry", self.restoreGeometry),
            ("splitter", self.left.restoreState),
            ("across", self.across.restoreState),
        ):
            if isinstance(stored := preferences.settings().value(key), QByteArray):
                restore(stored)
        self.extensions.show_loaded()
        self.views.open_only(map(view_id, preferences.texts("views")))
        self.show_page(self.network_page)
        document.open(document.project)

    def _build_panes(self, kernels: Kernels) -> None:
        document, probe = self.document, self.probe
        self.notices, self.canvas = Notices(), Canvas(document, probe)
        self.network_editor, self.answers = NetworkEditor(self.canvas), Answers(document, probe)
        self.answers_holder = boxed(row(self.answers))
        self._beside = row(self.canvas, self.answers_holder, spacing=0)
        self._beside.setStretch(0, 1)
        self.network_page = boxed(self._beside)
        self.data_page = DataPage(document, probe, self.tasks)
        self.table_page = TablePage(document, self.tasks, self.tables)
        self.results_page = ResultsPage(document, self.tasks, kernels, self.tables)
        self.experiments_page = ExperimentsPage(document, self.tasks, kernels, self.files)
        self.pruner = Pruner(self, document, self.tasks, kernels)
        self._data_tabs = QTabWidget()
        self._data_tabs.addTab(self.data_page, "Patterns")
        self._data_tabs.addTab(self.table_page, "Table")
        self._pages = QStackedWidget()
        self._pages.setMinimumSize(300, 200)  # or the widest page would set it for all
        for page in (self.network_page, self._data_tabs, self.experiments_page, self.results_page):
            self._pages.addWidget(page)
        self.strip, self.graph = PatternStrip(document, probe), ErrorGraph(document, self.controller, self.files)
        self.strip_holder = boxed(column(self.strip))
        self.upper = boxed(above := column(self._pages, self.strip_holder, spacing=0))
        above.setStretch(0, 1)
        self.left = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        for index, (pane, stretch) in enumerate(((self.upper, 3), (self.graph, 1))):
            self.left.addWidget(pane)
            self.left.setStretchFactor(index, stretch)
        self.left.setSizes([480, 180])

        self.inspector, self.control_panel = Inspector(document, probe), ControlPanel(document)
        self.side = QScrollArea(widgetResizable=True)
        self.side.setObjectName("panel")
        self.side.setFixedWidth(272)
        self.side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.side.setWidget(boxed(column(self.inspector, self.control_panel, None, margin=12, spacing=10)))
        pool, trials = ThreadPoolExecutor(1, "views"), self.experiments_page
        self.views = Views(
            Surroundings(document, self.controller, self.canvas, self.files, kernels, self.probe, self.log, pool)
        )
        self.exercise_bar = ExerciseBar(self.controller, document, self.tasks, kernels, pool, lambda: trials.outcome)
        self.across = across = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        for pane in (self.left, self.views):
            across.addWidget(pane)
        across.setSizes([560, 460])
        self.centre = centre = column(self.exercise_bar, across, spacing=0)
        centre.setStretch(1, 1)
        self.setCentralWidget(boxed(row(centre, self.side, spacing=0)))

    def _build_bars(self) -> None:
        actions, menus = self.commands.actions, self.commands.menus
        self.top_bar = TopBar(self.document, self.controller, self.probe, actions)
        self.addToolBar(self.top_bar)
        self.addToolBarBreak()
        self.rule_bar = QToolBar("Rule", movable=False)  # for a presentation, which has no control panel
        self.rule_bar.setObjectName("top")
        self.rule_bar.addWidget(RulePanel(self.document, is_row=True))
        self.addToolBar(self.rule_bar)
        self.views_menu = self.commands.fill(QMenu(self), VIEWS)
        self.rail = Rail(actions, self.views_menu)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.rail)
        for view in VIEWS:
            actions[view].setCheckable(True)
        self.addActions(self.commands.all)  # so that the keys work while the menus are hidden
        self.data_page.sets.new_menu.addActions([*menus["Patterns/New set"].actions(), actions["open"]])
        self.data_page.sets.more_menu.addActions([*menus["Patterns/Change set"].actions(), actions["export-patterns"]])
        menus["File/Open recent"].aboutToShow.connect(self._list_recent_files)
        self.context_menus, self.tool_palette = ContextMenus(self), Palette(actions)
        self._beside.insertWidget(0, self.tool_palette)

    def _connect(self) -> None:
        document = self.document
        ways: list[Offer] = [
            ("Paint patterns", partial(self.show_page, self.data_page)),
            ("Open…", self.files.choose_and_open),
        ]
        self.diagnostics = Diagnostics(document, self.notices, ways, self.files.open)
        self.diagnostics.problems_changed.connect(lambda: self.canvas.show_problems(self.diagnostics.problems))
        self.files.table_saved.connect(self._say_table_is_saved)
        self.files.found_nearby.connect(self.diagnostics.offer_files)
        for failure in (document.refused, self.controller.refused, self.tasks.failed, self.autosave.failed):
            failure.connect(self.complain)
        self.tasks.warned.connect(self._warn)
        document.proposed.connect(partial(self.notices.post, "hint"))
        document.proposed.connect(self.log.note)
        for saying in (self.data_page.sets.said, self.controller.said, self.files.said, self.pruner.said):
            saying.connect(self.status.showMessage)
            saying.connect(self.log.note)
        self.controller.logged.connect(self.log.note)
        self.controller.state_changed.connect(self._follow_training)
        document.about_to_edit.connect(partial(self.notices.withdraw, "error"))
        self.controller.stuck.connect(self._offer_new_weights)
        document.changed.connect(self._check_still_stuck)
        document.saved_changed.connect(self.autosave.save_now)
        for change in (document.changed, document.selection_changed, document.saved_changed):
            change.connect(self._refresh)
        self._data_tabs.currentChanged.connect(lambda: self.show_page(self._data_tabs.currentWidget()))
        for event, page in (
            (self.tables.imported, self.table_page),
            (self.tables.prepared, self.network_page),
            (self.experiments_page.trial_opened, self.network_page),
            (self.tables.fitted, self.results_page),
            (self.results_page.pattern_shown, self.network_page),
        ):
            event.connect(partial(self.show_page, page))
        self.tables.scored.connect(lambda *_: self.show_page(self.results_page))
        self.files.results_opened.connect(lambda _: self.show_page(self.results_page))
        self.files.results_opened.connect(self.results_page.show_file)
        for made in (self.tables.prepared, self.tables.fitted, self.experiments_page.trial_opened):
            made.connect(self.canvas.fit)
        self.canvas.tool_changed.connect(self.tool_palette.show_tool)
        self.notices.resized.connect(self.canvas.cover)
        self.graph.double_clicked.connect(partial(self.arrangement.maximise, self.graph))
        self.views.double_clicked.connect(partial(self.arrangement.maximise, self.views))
        for follow in (self.canvas.refit, self.arrangement.restore, self._refresh):
            self.views.changed.connect(follow)
        self.strip.double_clicked.connect(partial(self.arrangement.maximise, self.upper))

    @property
    def shows_canvas(self) -> bool:
        return self._pages.currentWidget() is self.network_page

    @property
    def page(self) -> QWidget:
        shown = self._pages.currentWidget()
        return self._data_tabs.currentWidget() if shown is self._data_tabs else shown or self.network_page

    def editing(self, action: str) -> Callable[[], object] | None:
        """What Copy, Paste and their like do on this page, if anything."""
        editors = {self.network_page: self.network_editor, self.data_page: self.data_page.table}
        return getattr(editors.get(self.page, self.page), action, None)

    def show_data(self) -> None:
        self.show_page(self.table_page if self.document.project.study else self.data_page)

    def show_page(self, page: QWidget) -> None:
        is_data = self._data_tabs.indexOf(page) >= 0
        if is_data:
            self._data_tabs.setCurrentWidget(page)
        self._pages.setCurrentWidget(self._data_tabs if is_data else page)
        self.arrangement.restore()
        if self.shows_canvas:
            self.canvas.setFocus()
        else:
            self.document.select()
            self.setFocus()
        self.rail.show_page(self._pages.currentIndex())
        self._refresh()

    def toggle_view(self, view: str) -> None:
        self.views.toggle(view)
        self.show_page(self.network_page)

    def step_on(self, steps: int) -> None:
        """Through a worked step, through training in a presentation, or else through the layers."""
        pane = self.views.first
        if isinstance(pane, WorkedPane) and pane.isVisible():
            pane.go(steps)
        elif not self.arrangement.is_presenting:
            self.network_editor.select_layer(steps)
        elif steps > 0:
            self.controller.step()
        elif self.document.project.runs:
            self.controller.step_in_time(-1)

    def escape(self) -> None:
        if self.arrangement.is_presenting and not self.canvas.popover and self.canvas.tool is Tool.SELECT:
            self.arrangement.toggle_presentation()
        self.canvas.cancel()

    def train_or_pause(self) -> None:
        """A table on show is fitted, an experiment run. With no patterns yet, the file on offer is opened first."""
        if self.page is self.table_page and self.document.project.study:
            self.tables.fit()
        elif self.page is self.experiments_page and not self.controller.is_running:
            self.experiments_page.run()
        elif self.document.project.sets or not self.diagnostics.nearby:
            self.controller.toggle()
        else:
            self.files.open(self.diagnostics.nearby[:1], then=self.controller.toggle)

    def greet(self) -> None:
        self.document.open(starts.first_project(), is_greeting=True)
        offers = [
            ("Exercises", self.exercises.choose),
            ("Font example", self.commands.actions["font_untrained.net"].trigger),
            ("Draw your own", self.files.new),
        ]
        self.notices.post("hint", "This network is to learn XOR. Press Space to train.", offers)

    def recover(self, slot: Slot) -> None:
        def restore(project: Project) -> None:
            self.autosave.adopt(slot)
            self.document.open(project, *slot.origin(), modified=True)
            self.notices.post(
                "hint",
                "nnsim did not close properly. This is your unsaved work.",
                [("Save", self.files.save)],
            )

        self.tasks.start("Recovering unsaved work", lambda _: slot.read(), restore, can_cancel=False)

    def _offer_new_weights(self, message: str) -> None:
        def try_again() -> None:
            self.controller.new_weights()
            self.controller.toggle()

        has_minima = not isinstance(self.document.project.rule, Perceptron)
        self.notices.post("stuck", message, [("Train from new weights", try_again)] if has_minima else [])
        self._stuck = self.document.project

    def _check_still_stuck(self) -> None:
        """The notice is about one network on one set."""
        project, stuck = self.document.project, self._stuck
        if stuck and not (project.network is stuck.network and project.patterns() is stuck.patterns()):
            self._stuck = None
            self.notices.withdraw("stuck")

    def _say_table_is_saved(self, path: Path) -> None:
        offers: list[Offer] = [("Export model…", self.files.export_network)] if self.document.project.recipe else []
        text = (
            f"{path.name} holds the whole table, with the columns that are left out. An exported model holds no rows."
        )
        self.notices.post("hint", text, offers)

    def show_manual(self) -> None:
        self._manual = self._manual or Manual(self)
        self._manual.show()
        self._manual.activateWindow()

    def list_shortcuts(self) -> None:
        finder = Finder(self, (each for each in self.commands.all if not each.shortcut().isEmpty()))
        finder.setWindowTitle("Keyboard shortcuts")
        finder.open()

    def complain(self, message: str) -> None:
        self.log.note(message)
        if not any(message.startswith(text) for text in self.notices.texts.values()):
            self.notices.post("error", message, is_problem=True)

    def _warn(self, message: str) -> None:
        earlier = self.notices.texts.get("warning", "").splitlines()[-3:]
        self.notices.post("warning", "\n".join([*earlier, message]))

    def _start_afresh(self) -> None:
        for key in ("hint", "warning", "error"):
            self.notices.withdraw(key)
        self.diagnostics.offer_files([])
        if self.page in (self.table_page, self.results_page):
            self.show_page(self.network_page)
        self.status.clearMessage()

    def _follow_training(self) -> None:
        if self.controller.is_running:
            self.status.clearMessage()
            for key in ("hint", "error"):
                self.notices.withdraw(key)

    def _refresh(self) -> None:
        self.commands.refresh()
        for view in self.views.entries:
            self.commands.actions[view].setChecked(view in self.views.open_ids)
        history = self.document.history
        for command, title, step in (("undo", "Undo", history.undo_title), ("redo", "Redo", history.redo_title)):
            self.commands.actions[command].setText(f"{title} {(step or '').lower()}".strip())
        self.setWindowTitle(f"{self.document.title}{' •' if self.document.is_modified else ''} – nnsim")

    def _list_recent_files(self) -> None:
        menu = self.commands.menus["File/Open recent"]
        menu.clear()
        for path in preferences.recent_files():
            menu.addAction(without_mnemonics(str(path)), partial(self.files.open, [path]))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def find_command(self) -> None:
        Finder(self, self.commands.all).open()

    def show_about(self) -> None:
        from importlib.metadata import version

        QMessageBox.about(
            self,
            "About nnsim",
            f"nnsim {version('nnsim')}\nA neural network simulator, the successor to SNNS and JavaNNS.",
        )

    def _begins_number(self, event: QKeyEvent) -> bool:
        return self.shows_canvas and self.canvas.entries.begins_number(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A number that no field has taken is for the selection on the canvas."""
        if self._begins_number(event):
            self.canvas.entries.type_number(event.text())
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and (uses_key(self.focusWidget(), event) or self._begins_number(event))
        ):
            event.accept()
            return True
        if event.type() == QEvent.Type.Resize and hasattr(self, "rail"):
            QTimer.singleShot(0, self, self.arrangement.put_layout_back)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "rail"):
            self.views.refresh()
            self.rail.show_page(self._pages.currentIndex())
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.files.take_typing()
        self.tasks.cancel()
        self.tasks.wait()
        if not self.files.may_discard():
            event.ignore()
            return
        if self.arrangement.is_presenting:
            self.arrangement.toggle_presentation()
        self.views.close_all()
        self.probe.close()
        self.autosave.close()
        preferences.settings().setValue("geometry", self.saveGeometry())
        for key, splitter in (("splitter", self.left), ("across", self.across)):
            preferences.settings().setValue(key, splitter.saveState())
        preferences.settings().setValue("views", self.views.open_ids)
        self.closed.emit()
