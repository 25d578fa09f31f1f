"""Opening, saving and exporting, each off the window's thread."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox, QWidget

from nnsim.engine.requirements import fits_sizes
from nnsim.errors import NnsimError
from nnsim.evaluation.results import Extract
from nnsim.evaluation.scores import Scores
from nnsim.families import TEMPLATES
from nnsim.formats import registry
from nnsim.formats.files import Stamp, are_same, blaming, has_changed, kind_of, stamp_of, stem_of
from nnsim.formats.images import load_images
from nnsim.formats.nearby import fitting_pattern_files, with_classes_from_nearby
from nnsim.formats.results import save_results
from nnsim.formats.snns.res_file import is_result_file, load_results
from nnsim.formats.tables.reader import TABLE_KINDS, is_table
from nnsim.formats.tables.writer import TABLE_WRITTEN, save_table
from nnsim.gui.background import Task, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.forms import FormDialog
from nnsim.gui.parts.pictures import PICTURES, Paint, picture_of, save_bytes
from nnsim.gui.shell import preferences
from nnsim.locations import examples
from nnsim.network.network import Network
from nnsim.patterns.generators import ImageGrid
from nnsim.patterns.naming import own_names
from nnsim.patterns.patterns import Patterns
from nnsim.project import starts
from nnsim.project.project import PatternSet, Project
from nnsim.project.templates import Sizes, template
from nnsim.tables.table import Table

_TEST_NAME = re.compile(r"(?<![a-z])(test|t10k)(?![a-z])", re.IGNORECASE)
_Button = QMessageBox.StandardButton


def _scores_in(path: Path, _: Task) -> Scores:
    with blaming(path):
        return replace(load_results(path).scores(), name=path.name)


class Files(QObject):
    said = Signal(str)
    typing_wanted = Signal()  # before saving, so that nothing half typed is left out
    table_wanted = Signal(Path)
    results_opened = Signal(object)
    table_saved = Signal(Path)  # within a project, for the first time under this name
    found_nearby = Signal(list)  # pattern files

    def __init__(self, window: QWidget, document: Document, tasks: Tasks) -> None:
        super().__init__(window)
        self._window, self._document, self.tasks = window, document, tasks
        self._saving: Task | None = None
        self._sources: list[tuple[Network | Patterns, Path, Stamp]] = []  # what was opened from files of its own

    def _folder(self) -> Path:
        known = [path for path in (self._document.path, *preferences.recent_files()) if path]
        return next((path.parent for path in known if not path.is_relative_to(examples())), Path.cwd())

    def _choose(self, title: str, filters: Sequence[str], mode: QFileDialog.FileMode, name: str = "") -> list[Path]:
        """Let the user choose files to open or, if a `name` is proposed, one to save."""
        dialog = QFileDialog(self._window, title, str(self._folder()))
        dialog.setFileMode(mode)
        dialog.setNameFilters(filters)
        if name:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(Path(name).suffix)
            dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(chosen.split("*")[1].strip(" )")))
            dialog.selectFile(name)
        chosen = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        return [Path(each) for each in chosen]

    def take_typing(self) -> None:
        """A cell or a field hands over what is typed in it when it loses the focus."""
        self.typing_wanted.emit()
        if isinstance(typed_in := self._window.focusWidget(), QLineEdit):
            before = set(self.tasks.running)
            typed_in.clearFocus()
            if typed_in.isVisible():
                typed_in.setFocus()
            for task in set(self.tasks.running) - before:
                self.tasks.wait(task)

    def may_discard(self) -> bool:
        """Asks about unsaved work."""
        self.take_typing()
        self._document.about_to_edit.emit()
        if not self._document.is_modified:
            return True
        box = QMessageBox(
            QMessageBox.Icon.Question,
            "Unsaved work",
            f"Save the changes to {self._document.title}?",
            parent=self._window,
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
        box.setDefaultButton(_Button.Save)
        answer = box.exec()
        box.deleteLater()
        if answer == _Button.Save:
            self.save()
            self.tasks.wait()
        return answer == _Button.Discard or not self._document.is_modified

    def new(self) -> None:
        if self.may_discard():
            self._document.open(starts.blank_project())

    def new_network(self, family: str) -> None:
        """Patterns that fit it stay."""

        def take(project: Project) -> None:
            if self.may_discard():
                before = self._document.project
                self._document.open(
                    replace(project, sets=self._fitting_sets(before, project.network), exercise=before.exercise)
                )

        def make(sizes: Sizes) -> None:
            self.tasks.start("Making the network", lambda _: template(family, sizes.sizes), take)

        dialog = FormDialog(self._window, Sizes(TEMPLATES[family].sizes), make)
        dialog.setWindowTitle(TEMPLATES[family].title)
        dialog.open()

    def _fitting_sets(self, before: Project, network: Network) -> tuple[PatternSet, ...]:
        kept = () if self._document.is_greeting and not before.exercise else before.sets
        return tuple(each for each in kept if fits_sizes(network, each.patterns.n_inputs, each.patterns.n_outputs))

    def choose_and_open(self) -> None:
        everything = " ".join(
            f"*{kind} *{kind.upper()} *{kind}.gz" for kind in dict.fromkeys([*registry.READ, *TABLE_KINDS, "-ubyte"])
        )
        self.open(
            self._choose(
                "Open",
                [f"Networks, patterns, tables and projects ({everything})", "All files (*)"],
                QFileDialog.FileMode.ExistingFiles,
            )
        )

    def open(self, paths: Iterable[Path], then: Callable[[], object] = lambda: None) -> None:
        """A network or a project takes the window's place; patterns join what is there."""
        paths = list(paths)
        for path in [each for each in paths if is_result_file(each)]:
            paths.remove(path)
            self.tasks.start(f"Opening {path.name}", partial(_scores_in, path), self.results_opened.emit)
        if len(paths) == 1 and is_table(paths[0]):
            self.table_wanted.emit(paths[0])
            return
        ordered = sorted(
            paths,
            key=lambda path: (
                kind_of(path) not in (".nnsim", *registry.OF_NETWORKS),
                bool(_TEST_NAME.search(path.name)),
            ),
        )
        before, stamps = self._document.project, {path: stamp_of(path) for path in ordered}

        def read(task: Task) -> list[tuple[Path, Project]]:
            if sum(registry.format_of(path).holds_network for path in ordered) > 1:
                raise NnsimError("A window holds one network. Open the others in new windows.")
            loaded = [(path, registry.load_project(path)) for path in ordered]
            if registry.format_of(ordered[0]).holds_network or own_names(before.network):
                return loaded
            return [
                (path, each.with_patterns(0, with_classes_from_nearby(path, registry.patterns_in(each))))
                for path, each in loaded
            ]

        def take(loaded: list[tuple[Path, Project]]) -> None:
            path, project = loaded[0]
            if registry.format_of(path).holds_network:
                if not self.may_discard():
                    return
                self._open_document(path, stamps[path], project, before if len(loaded) == 1 else Project())
            for number, (path, project) in enumerate(
                each for each in loaded if not registry.format_of(each[0]).holds_network
            ):
                self._add_patterns(path, project, is_first=number == 0)
            then()

        if ordered:
            self.tasks.start(f"Opening {ordered[0].name}", read, take)

    def source_of(self, part: Network | Patterns) -> Path | None:
        """The `.net` or pattern file that holds this `part` of the project as it is, if one does."""
        for loaded, path, stamp in reversed(self._sources):
            is_same = loaded is part or (
                isinstance(loaded, Network) and isinstance(part, Network) and loaded.computes_like(part)
            )
            if is_same and stamp_of(path) == stamp:
                return path.absolute()
        return None

    def _open_document(self, path: Path, stamp: Stamp, project: Project, before: Project) -> None:
        preferences.remember_file(path)
        if kind_of(path) != ".nnsim":
            # SNNS users open patterns and network in either order.
            project = replace(starts.project_for(project.network), sets=self._fitting_sets(before, project.network))
        held = [each.patterns for each in project.sets]
        self._sources = [each for each in self._sources if any(each[0] is patterns for patterns in held)]
        if kind_of(path) != ".nnsim":
            self._sources.append((project.network, path, stamp))
        self._document.open(project, path, stamp)
        if not project.sets and not project.recipe:
            self.tasks.start(
                "Looking for patterns",
                lambda _: fitting_pattern_files(path, project.network),
                self.found_nearby.emit,
            )

    def _leave_greeting_for(self, patterns: Patterns) -> None:
        if self._document.is_greeting and patterns.n_inputs != self._document.network.n_inputs:
            self._document.open(starts.blank_project())

    def add_patterns(self, patterns: Patterns) -> None:
        """Add `patterns` that were made from a table."""
        self._leave_greeting_for(patterns)
        is_test = self._document.project.patterns() is not None and _TEST_NAME.search(patterns.name)
        self._document.add_patterns("Open patterns", patterns, "test" if is_test else None)

    def _add_patterns(self, path: Path, loaded: Project, is_first: bool) -> None:
        document, patterns = self._document, registry.patterns_in(loaded)
        preferences.remember_file(path)
        self._sources.append((patterns, path, stamp_of(path)))
        self._leave_greeting_for(patterns)
        # Until something is changed, all is still in the files that it came from.
        is_on_disk = not document.is_modified and (document.path is None or kind_of(document.path) != ".nnsim")
        # A file that calls itself a test set must not take the training set's place.
        is_test = document.project.patterns() is not None and kind_of(path) != ".pat" and _TEST_NAME.search(path.name)
        document.add_patterns("Open patterns", patterns, "test" if is_test else None if is_first else "unused")
        for other in (each for each in loaded.sets if each.patterns is not patterns):
            document.add_patterns("Open patterns", other.patterns, other.use if is_first else "unused")
        if is_on_disk:
            document.mark_saved(document.project, document.path, document.stamp)

    def choose_file(self, title: str, kind: str) -> list[Path]:
        return self._choose(title, [kind], QFileDialog.FileMode.ExistingFile)

    def choose_folder(self, title: str) -> list[Path]:
        return self._choose(title, [], QFileDialog.FileMode.Directory)

    def choose_table(self, title: str) -> list[Path]:
        kinds = " ".join(f"*{kind} *{kind.upper()} *{kind}.gz" for kind in TABLE_KINDS)
        return self.choose_file(title, f"Tables ({kinds})")

    def import_images(self, ask: Callable[[ImageGrid, Callable[[ImageGrid], object]], object]) -> None:
        def load(folder: Path, grid: ImageGrid) -> None:
            self.tasks.start(
                f"Reading {folder.name}",
                lambda task: load_images(folder, grid.width, grid.height, task.report),
                lambda patterns: self._document.add_patterns("Import images", patterns),
            )

        for folder in self.choose_folder("Folder of images"):
            ask(ImageGrid.proposed(self._document.network), partial(load, folder))

    def save(self) -> None:
        """Only a project file is saved over without asking: the others cannot hold everything."""
        self.take_typing()
        # A save that is still under way would look like a change from outside.
        if self._saving:
            self.tasks.wait(self._saving)
        path = self._document.path
        if path is None or kind_of(path) != ".nnsim":
            self.save_as()
        elif has_changed(path, self._document.stamp):
            self._ask_about_changed(path)
        else:
            self._save(path)

    def _ask_about_changed(self, path: Path) -> None:
        text = f"{path.name} has changed on disk since it was opened here. Replacing it loses those changes."
        box = QMessageBox(QMessageBox.Icon.Warning, "Changed on disk", text, _Button.Cancel, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        elsewhere = box.addButton("Save as…", QMessageBox.ButtonRole.AcceptRole)
        over = box.addButton("Replace", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(elsewhere)
        box.exec()
        answer = box.clickedButton()
        box.deleteLater()
        if answer is elsewhere:
            self.save_as(f"{stem_of(path)} 2")
        elif answer is over:
            self._save(path)

    def destination(self, title: str, kinds: Sequence[str], stem: str = "") -> list[Path]:
        titles = (
            {kind: each.title for kind, each in registry.FORMATS.items()}
            | {".res": "SNNS results", ".html": "Report", ".txt": "Text"}
            | TABLE_WRITTEN
            | PICTURES
        )
        stem = stem or (stem_of(self._document.path) if self._document.path else self._document.title)
        return self._choose(
            title,
            [f"{titles[kind]} (*{kind})" for kind in kinds],
            QFileDialog.FileMode.AnyFile,
            Path(stem).name + kinds[0],
        )

    def save_as(self, stem: str = "") -> None:
        self.take_typing()
        for path in self.destination("Save project", (".nnsim", ".net"), stem):
            self._save(path)

    def export_network(self) -> None:
        """A model of a table can also go into a project file, which then holds none of the rows."""
        self._document.about_to_edit.emit()
        project = self._document.project

        def write(path: Path, _: Task) -> None:
            registry.check_destination(path, network=True)
            registry.save_project(project, path, rows=False)

        if project.recipe:
            kinds = [".nnsim", *registry.OF_NETWORKS]
            self.export("Export model", kinds, f"{project.network.name or 'table'}_model", write)
        else:
            self.export("Export network", registry.OF_NETWORKS, "", write)

    def _save(self, path: Path) -> None:
        self._document.about_to_edit.emit()
        project, history = self._document.project, self._document.history

        def write(task: Task) -> Stamp:
            registry.check_destination(path, network=True)
            registry.save_project(project, path, rows=True)
            return stamp_of(path)

        def done(stamp: Stamp) -> None:
            preferences.remember_file(path)
            if kind_of(path) != ".nnsim":
                self.said.emit(f"Exported the network to {path}.")
                return
            self.said.emit(registry.saved_message(project, path))
            if history is self._document.history:
                if project.study and path != self._document.path:
                    self.table_saved.emit(path)
                self._document.mark_saved(project, path, stamp)

        self._saving = self.tasks.start(f"Saving {path.name}", write, done, can_cancel=False)

    def export_patterns(self) -> None:
        if (patterns := self._document.patterns) is not None:
            self.export(
                "Export patterns",
                registry.OF_PATTERNS,
                patterns.name,
                lambda path, _: registry.save_patterns(patterns, path),
            )

    def export_results(self) -> None:
        network, patterns = self._document.network, self._document.patterns

        def write(extract: Extract, path: Path, _: Task) -> None:
            from nnsim.engine.evaluator import Evaluator

            assert patterns is not None
            save_results(network, patterns, Evaluator()(network, patterns).outputs, path, **extract.values())

        def save(path: Path, extract: Extract) -> None:
            self.write(path, partial(write, extract))

        if patterns is None:
            return
        for path in self.destination(
            "Export results", (".res", *TABLE_WRITTEN), f"{patterns.name or 'network'}_results"
        ):
            if kind_of(path) == ".res":
                FormDialog(self._window, Extract(), partial(save, path)).open()
            else:
                save(path, Extract())

    def export(
        self, title: str, kinds: Sequence[str], stem: str, write: Callable[[Path, Task], None], can_cancel: bool = False
    ) -> None:
        for path in self.destination(title, kinds, stem):
            self.write(path, write, can_cancel)

    def write(
        self,
        path: Path,
        write: Callable[[Path, Task], None],
        can_cancel: bool = False,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Let `write` fill the file at `path` off the window's thread, and `then` go on, or say that it is saved."""
        if (own := self._document.path) and kind_of(own) == ".nnsim" and are_same(own, path):
            self.tasks.failed.emit(f"{path.name} is this project, and an export holds less. Give it another name.")
            return
        done = then or partial(self.said.emit, f"Saved {path}.")
        self.tasks.start(f"Saving {path.name}", partial(write, path), lambda _: done(), can_cancel)

    def export_picture(self, title: str, paint: Paint, size: QSize, numbers: Callable[[], Table] | None = None) -> None:
        """Ask for a file, and save what `paint` draws. With `numbers`, the user may choose a table instead."""
        for path in self.destination(
            f"Export {title}", [*PICTURES, *([".csv"] if numbers else [])], title.lower().replace(" ", "_")
        ):
            if numbers and kind_of(path) in TABLE_WRITTEN:
                self.write(path, partial(lambda table, path, _: save_table(table, path), numbers()))
                continue
            try:
                self.write(
                    path, partial(lambda content, path, _: save_bytes(content, path), picture_of(paint, size, path))
                )
            except NnsimError as error:
                self.tasks.failed.emit(str(error))
