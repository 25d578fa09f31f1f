"""The project that a window shows, with its undo history, selection and current pattern."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.formats.files import Stamp
from nnsim.gui.undo import UndoHistory
from nnsim.network.network import Layer, Network
from nnsim.patterns.patterns import Patterns
from nnsim.project import proposals
from nnsim.project.project import Project, Use

NO_ROWS: Array = np.empty(0, np.intp)
_TRYING_OUT = {"Training", "Reset", "New weights", "Go back in time", "Change training set", "Run the solution"}


class Document(QObject):
    about_to_edit = Signal()  # training pauses, and hands over its weights
    changed = Signal()
    committed = Signal(str, object, object)  # an undo step's title, the project before it, and its merge key
    stepped = Signal(str)  # what was undone or redone
    replaced = Signal()  # by another project altogether
    saved_changed = Signal()
    selection_changed = Signal()
    pattern_changed = Signal()
    refused = Signal(str)
    proposed = Signal(str)  # what was chosen to suit the network and its data

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.history = UndoHistory(project)
        self.path: Path | None = None
        self.stamp: Stamp = ()  # of the file when it was opened or saved
        self.saved: Project | None = project
        self._is_greeting = False
        self.units, self.links = NO_ROWS, NO_ROWS  # selected rows
        self.note: int | None = None  # the place of the selected one
        self.set_index, self.pattern_index = 0, 0

    @property
    def project(self) -> Project:
        return self.history.project

    @property
    def network(self) -> Network:
        return self.project.network

    @property
    def patterns(self) -> Patterns | None:
        """The set on show, which need not be the training set."""
        return self.project.sets[self.set_index].patterns if self.project.sets else None

    @property
    def is_modified(self) -> bool:
        return self.project is not self.saved and not self.is_greeting

    @property
    def is_greeting(self) -> bool:
        """Whether this is the first launch's example, at most trained: nobody's work."""
        return self._is_greeting and _TRYING_OUT.issuperset(self.history.titles)

    @property
    def title(self) -> str:
        return (
            self.path.name
            if self.path
            else self.project.exercise.title
            if self.project.exercise
            else self.network.name or (self.project.study and self.project.study.table.name) or "Untitled"
        )

    def mark_saved(self, project: Project, path: Path | None, stamp: Stamp = ()) -> None:
        self.saved, self.path, self.stamp, self._is_greeting = project, path, stamp, False
        self.saved_changed.emit()

    @property
    def fresh_seed(self) -> int:
        """For an edit's random weights: it differs from edit to edit, and the same edits give the same network."""
        return self.project.settings.seed + self.network.n_units + self.network.n_links

    @property
    def selected_layers(self) -> list[Layer]:
        """The layers that have a selected unit."""
        ids = set(np.unique(self.network.units.layer[self.units]).tolist())
        return [layer for layer in self.network.layers if layer.id in ids]

    def open(
        self,
        project: Project,
        path: Path | None = None,
        stamp: Stamp = (),
        modified: bool = False,
        is_greeting: bool = False,
    ) -> None:
        self.about_to_edit.emit()
        self._is_greeting, self.stamp = is_greeting, stamp
        self.history, self.path, self.saved = UndoHistory(project), path, None if modified else project
        self.units, self.links, self.note, self.pattern_index = NO_ROWS, NO_ROWS, None, 0
        self.set_index = next((k for k, each in enumerate(project.sets) if each.use == "training"), 0)
        for signal in (self.changed, self.replaced, self.selection_changed, self.pattern_changed):
            signal.emit()

    def commit(self, title: str, project: Project, merge_key: object = None) -> None:
        """Make `project` the current one, as one undo step. Training goes on meanwhile."""
        before = self.project
        if project is not before:
            self.history.push(title, project, merge_key)
            self.committed.emit(title, before, merge_key)
            self._follow(before)

    def edit(self, title: str, change: Callable[[Project], Project], merge_key: object = None) -> bool:
        """Pause, then apply `change`. If that refuses, say why and return False."""
        self.about_to_edit.emit()
        try:
            project = change(self.project)
        except NnsimError as error:
            self.refused.emit(str(error))
            return False
        suited = proposals.following(self.project, project)
        self.commit(title, suited, merge_key)
        if suited is not project and (
            suited.rule != project.rule
            or not np.array_equal(suited.network.units.activation, project.network.units.activation)
        ):
            self.proposed.emit(proposals.in_words(suited))
        return True

    def edit_network(self, title: str, change: Callable[[Network], Network], merge_key: object = None) -> bool:
        return self.edit(title, lambda project: project.with_network(change(project.network)), merge_key)

    def edit_patterns(self, title: str, change: Callable[[Patterns], Patterns], merge_key: object = None) -> bool:
        index = self.set_index
        return self.edit(title, lambda p: p.with_patterns(index, change(p.sets[index].patterns)), merge_key)

    def add_patterns(self, title: str, patterns: Patterns, use: Use | None = None) -> None:
        """By default they become the training set, unless they have no targets and there is one."""
        trains = patterns.targets is not None or self.project.patterns() is None
        self.edit(title, lambda project: project.with_set(patterns, use or ("training" if trains else "unused")))
        if use is None:
            self.show_pattern(0, len(self.project.sets) - 1)

    def undo(self, steps: int = -1) -> None:
        self.about_to_edit.emit()
        before, title = self.project, self.history.undo_title if steps < 0 else self.history.redo_title
        self.history.move(steps)
        if title:
            self.stepped.emit(f"{'Undo' if steps < 0 else 'Redo'}: {title.lower()}")
        self._follow(before)

    def redo(self) -> None:
        self.undo(1)

    def _follow(self, before: Project) -> None:
        """Keep the selection on the same units and links, wherever their rows have gone."""
        old, new = before.network, self.network
        moved = old.units.id is not new.units.id or old.links.source is not new.links.source
        if moved:
            self.units = np.flatnonzero(np.isin(new.units.id, old.units.id[self.units]))
            self.links = np.flatnonzero(np.isin(new.link_ids, old.link_ids[self.links])) if len(self.links) else NO_ROWS
        if len(before.notes) != len(self.project.notes):
            self.note = None
        self.set_index = min(self.set_index, max(len(self.project.sets) - 1, 0))
        self.pattern_index = min(self.pattern_index, max(len(self.patterns or ()) - 1, 0))
        self.changed.emit()
        if moved:
            self.selection_changed.emit()
        if before.sets is not self.project.sets:
            self.pattern_changed.emit()

    def select(self, units: Array = NO_ROWS, links: Array = NO_ROWS, note: int | None = None) -> None:
        self.units, self.links, self.note = np.unique(units), np.unique(links), note
        self.selection_changed.emit()

    def show_pattern(self, index: int, set_index: int | None = None) -> None:
        before = self.set_index, self.pattern_index
        self.set_index = self.set_index if set_index is None else set_index
        self.pattern_index = index % max(len(self.patterns or ()), 1)
        if before != (self.set_index, self.pattern_index):
            self.pattern_changed.emit()
