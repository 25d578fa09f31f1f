"""The list of pattern sets, and the ways of making, splitting and recoding them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QListWidget, QMenu, QWidget

from nnsim.core.parameters import Declared
from nnsim.errors import counted
from nnsim.gui.background import Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.forms import FormDialog
from nnsim.gui.parts.widgets import Check, Choice, Field, button, column, label, row
from nnsim.patterns import generators, pattern_edits
from nnsim.patterns.naming import input_grid
from nnsim.patterns.patterns import Patterns
from nnsim.patterns.sub_patterns import SubPatterns
from nnsim.project.project import USES, Project, Use


class SetList(QWidget):
    said = Signal(str)

    def __init__(self, document: Document, tasks: Tasks) -> None:
        super().__init__()
        self._document, self._tasks = document, tasks
        self.dialog: QDialog | None = None
        self.new_menu, self.more_menu = QMenu(self), QMenu(self)
        self.list = QListWidget()
        self.list.setSpacing(2)
        self.list.setAccessibleName("Pattern sets")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(lambda index: document.show_pattern(0, index))
        self.name = Field(lambda name: document.edit_patterns("Rename set", lambda p: p.changed(name=name.strip())))
        self.use = Choice((use.title(), use) for use in USES)
        self.use.on_choice(self._set_use)
        self.coding = Choice((name, name) for name in pattern_edits.CODINGS)
        self.coding.setPlaceholderText("other")
        self.coding.setToolTip("Recodes every set, and gives the units the activation with that range.")
        self.coding.on_choice(self._recode)
        self._coded: Patterns | None = None
        new, self._more = button("New set  "), button("Change  ")
        new.setMenu(self.new_menu)
        self._more.setMenu(self.more_menu)
        layout = column(label("Pattern sets", "heading"), self.list, row(new, self._more), margin=10)
        for title, field in (("Name", self.name), ("Role", self.use), ("Coding", self.coding)):
            field.setAccessibleName(title)
            field.setFixedWidth(122)
            layout.addLayout(row(label(title), field))
        self.to_itself = Check("Inputs as targets")
        self.to_itself.setToolTip("For an autoencoder. The sets with their own targets are kept.")
        self.to_itself.clicked.connect(self._switch_targets)
        layout.addWidget(self.to_itself)
        self.setLayout(layout)
        self.setFixedWidth(204)

    def follow(self) -> None:
        sets, patterns = self._document.project.sets, self._document.patterns
        texts = [
            f"{each.patterns.name or 'Unnamed'}\n{counted(len(each.patterns), 'pattern')}, {each.use}" for each in sets
        ]
        self.list.blockSignals(True)
        if texts != [self.list.item(k).text() for k in range(self.list.count())]:
            self.list.clear()
            self.list.addItems(texts)
        self.list.setCurrentRow(self._document.set_index)
        self.list.blockSignals(False)
        for widget in (self.name, self.use, self.coding, self._more):
            widget.setEnabled(patterns is not None)
        self.to_itself.setEnabled(self._document.project.patterns() is not None)
        self.to_itself.setChecked(self._document.project.has_inputs_as_targets)
        self.name.show_text("" if patterns is None else patterns.name)
        if patterns is not None:
            self.use.show_value(sets[self._document.set_index].use)
            if patterns is not self._coded:
                self._coded = patterns
                self.coding.show_value(pattern_edits.coding_of(patterns))

    def _set_use(self, use: Use) -> None:
        self._document.edit("Change role", lambda project: project.with_use(self._document.set_index, use))

    def _switch_targets(self, is_on: bool) -> None:
        document = self._document
        document.edit("Inputs as targets" if is_on else "Own targets", lambda p: p.with_inputs_as_targets(is_on))
        document.show_pattern(0, next(k for k, each in enumerate(document.project.sets) if each.use == "training"))
        self.follow()

    def _recode(self, coding: str) -> None:
        self._document.edit("Recode", lambda project: project.recoded(coding))
        self._coded = None
        self.follow()

    def ask[Kind: Declared](self, value: Kind, action: Callable[[Kind], object]) -> None:
        self.dialog = FormDialog(self.window(), value, action)
        self.dialog.open()

    def _make(self, work: Callable[[], Patterns]) -> None:
        self._tasks.start(
            "Making patterns",
            lambda _: work(),
            lambda made: self._document.add_patterns("Make patterns", made),
        )

    def generate(self, kind: type[generators.Generator]) -> None:
        self.ask(kind.proposed(self._document.network), lambda generator: self._make(generator.make))

    def add_blank(self, n_inputs: int, n_outputs: int, name: str) -> None:
        self._document.add_patterns("New set", Patterns.blank(n_inputs, n_outputs, name))

    def add_copies(self) -> None:
        """They get no role: copies are as often made to test on as to train on."""

        def add(made: Patterns) -> None:
            self._document.add_patterns("Make patterns", made, "unused")
            self._document.show_pattern(0, len(self._document.project.sets) - 1)
            self.said.emit("The copies have no role yet. To train on them, set their Role to Training.")

        def make(patterns: Patterns, copies: generators.Copies) -> None:
            width = input_grid(self._document.network, patterns)[0]
            self._tasks.start("Making patterns", lambda _: copies.make(patterns, width), add)

        if (patterns := self._document.patterns) is not None:
            self.ask(generators.Copies(), partial(make, patterns))

    def cut(self) -> None:
        """For sub-patterns on show, the last set of variable size is cut again."""
        network, patterns = self._document.network, self._document.patterns
        whole = [each.patterns for each in self._document.project.sets if each.patterns.input_extent]
        if patterns is None or not whole:
            self.said.emit("Sub-patterns are cut from patterns of variable size, and there are none. Open some.")
            return
        source = patterns if patterns.input_extent else whole[-1]

        def add(made: Patterns) -> None:
            uses = [a.use for a in self._document.project.sets if a.patterns is patterns and a.use != "unused"]
            self._document.add_patterns("Cut into sub-patterns", made, uses[0] if uses else "training")
            self._document.show_pattern(0, len(self._document.project.sets) - 1)

        def make(how: SubPatterns) -> None:
            self._tasks.start("Cutting", lambda _: how.fitted(network, source).make(source), add)

        self.ask(SubPatterns().fitted(network, source), make)

    def split(self) -> None:
        index = self._document.set_index
        self.ask(pattern_edits.Split(), lambda how: self._document.edit("Split", lambda p: p.split(index, how)))

    def remove(self) -> None:
        def removed(project: Project) -> Project:
            index = self._document.set_index
            return replace(project, sets=project.sets[:index] + project.sets[index + 1 :])

        self._document.edit("Remove set", removed)
