"""Loads extensions into a window, and again whenever their files change."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer
from PySide6.QtWidgets import QApplication

from nnsim import extensions
from nnsim.errors import collect_warnings
from nnsim.extensions import Extension
from nnsim.formats.files import Stamp, stamp_of
from nnsim.gui.background import Task
from nnsim.gui.shell.commands import Command
from nnsim.gui.training.rule_choice import RuleChoice
from nnsim.optimisers.gradient import computes_alike
from nnsim.project.project import Project
from nnsim.rules.missing import restored

if TYPE_CHECKING:
    from nnsim.gui.shell.window import Window

_QUIET_MS = 150  # an editor may save a file in several steps
# Of each file as it was last read, whether that worked or not. All windows share the extensions.
_stamps: dict[Path, Stamp] = {}


def _prepared(path: Path, _: Task) -> Extension:
    """Load the extension at `path` and compile its kernels, so that training starts at once."""
    from nnsim.engine.kernels.activation import selector_of
    from nnsim.training.trainer import rule_kernel

    extension = extensions.read_extension(path)
    for kind in extension.rules:
        rule_kernel(kind())
    for function in extension.activations:
        selector_of(function)
    return extension


def _renewed(project: Project, extension: Extension) -> Project:
    """With the extension's present definitions. A rule that has changed may mean something else by its state."""
    name, network = type(project.rule).__name__, project.network
    if name in extension.names:
        old, was_loaded = project.rule, project.rule.has_step()
        values, declared = project.rule.values(), project.rule.parameters()
        if was_loaded:  # what was left at its default follows the file
            values = {key: value for key, value in values.items() if value != declared[key].default}
        project = replace(project, rule=restored(name, values))
        if was_loaded and not computes_alike(old, project.rule):
            progress = replace(network.progress, rule="", updates=0)
            return replace(project, network=replace(network.afresh(), progress=progress), is_branch=True)
    used = {each.partition("(")[0] for each in set(network.units.activation.tolist())}
    if used.isdisjoint(extension.names):
        return project
    # A new column makes all that shows the network work it out again.
    return replace(project, network=replace(network, units=network.units.assign(activation=network.units.activation)))


class Extensions(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._watcher, self._timer = QFileSystemWatcher(self), QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._watcher.fileChanged.connect(lambda: self._timer.start())
        self._watcher.directoryChanged.connect(lambda: self._timer.start())
        self._timer.timeout.connect(self._load_changed)
        self._paths: set[Path] = set()

    def choose(self) -> None:
        for path in self._window.files.choose_file("Load an extension", "Python files (*.py)"):
            self.load(path.resolve())

    def load(self, path: Path) -> None:
        """A file with a mistake is watched too, so that correcting it is enough."""
        _stamps[path] = stamp_of(path)
        self._watch(path)
        self._window.tasks.start(f"Loading {path.name}", partial(_prepared, path), self._take, can_cancel=False)

    def show_loaded(self) -> None:
        """Offer what earlier windows have loaded in this one too."""
        for extension in extensions.LOADED.values():
            _stamps.setdefault(extension.path, stamp_of(extension.path))
            self._show(extension)

    def _watch(self, path: Path) -> None:
        # Many editors replace the file, which ends a watch on it. The watch on its folder goes on.
        self._paths.add(path)
        self._watcher.addPaths([str(each) for each in (path, path.parent) if each.exists()])

    def _load_changed(self) -> None:
        for path in sorted(self._paths):
            if path.exists() and stamp_of(path) != _stamps.get(path):
                self.load(path)

    def _take(self, extension: Extension) -> None:
        with collect_warnings() as warnings:
            extensions.register(extension)
        for warning in warnings:
            self._window.tasks.warned.emit(warning)
        was_running, had_state = self._window.controller.is_running, self._window.document.network.progress.rule
        for widget in QApplication.topLevelWidgets():
            if widget.isVisible() and (own := widget.findChild(Extensions)):
                own._show(extension)
        self._window.notices.withdraw("error")
        message = f"Loaded {', '.join(extension.names)} from {extension.path.name}."
        if had_state and not self._window.document.network.progress.rule:
            message += " The step has changed, so its state starts afresh."
        if was_running and not self._window.controller.is_running:
            message += " Training has paused; Space goes on with the new version."
        self._window.status.showMessage(message)

    def _show(self, extension: Extension) -> None:
        window, document = self._window, self._window.document
        self._watch(extension.path)
        for kind in extension.views:
            if kind.id not in window.commands.actions:
                command = Command(kind.title, partial(window.toggle_view, kind.id), id=kind.id)
                window.views_menu.addAction(action := window.commands.add(window, "Inside", command))
                action.setCheckable(True)
            window.commands.actions[kind.id].setText(kind.title)
            window.views.add(kind)
        for choice in window.findChildren(RuleChoice):
            choice.list_rules()
        window.inspector.list_activations()
        with collect_warnings():  # a parameter that has gone is plain to see in the form
            if _renewed(document.project, extension) is not document.project:
                document.edit("Load extension", partial(_renewed, extension=extension))
                window.notices.withdraw("warning")
