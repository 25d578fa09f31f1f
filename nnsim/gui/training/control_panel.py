"""The learning rule and the settings of a run."""

from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from nnsim.gui.document import Document
from nnsim.gui.parts.forms import Form
from nnsim.gui.parts.widgets import button, column, discard, label, row, tooltip
from nnsim.gui.training.rule_choice import RuleChoice
from nnsim.network.family import is_sequential
from nnsim.rules import GradientRule, Rule
from nnsim.training.settings import Settings

COMMON = tuple(GradientRule.parameters())  # most rules have these, so they need no help beside them
_MAIN_PARAMETERS = 2  # that a presentation shows


class RulePanel(QWidget):
    """The choice of rule, and its parameters. As a row it has only the main ones."""

    form_changed = Signal()

    def __init__(self, document: Document, is_row: bool = False) -> None:
        super().__init__()
        self._document, self._is_row = document, is_row
        self._last_used: dict[type[Rule], Rule] = {}
        self.choice = RuleChoice(document)
        self.choice.on_choice(self._choose)
        self.form = self._form_for(document.project.rule)
        self._layout = row(self.choice, self.form, None, spacing=18) if is_row else column(self.choice, self.form)
        self.setLayout(self._layout)
        if is_row:
            self._layout.setContentsMargins(6, 2, 6, 2)
            self.choice.setMinimumWidth(380)
            self.setMinimumWidth(600)  # whatever its fields would need, the window fits the screen
        document.changed.connect(self._refresh)
        document.replaced.connect(self._forget_rules)
        self._refresh()

    def _forget_rules(self) -> None:
        """Parameters that were set for one project must not turn up in the next."""
        rule = self._document.project.rule
        self._last_used = {type(rule): rule}

    def _form_for(self, rule: Rule) -> Form[Rule]:
        self.choice.show_rule(rule)
        self.choice.setToolTip(tooltip(rule.__doc__ or ""))
        form = Form(rule, with_help=not self._is_row, brief=COMMON, is_row=self._is_row)
        form.edited.connect(self._set_parameters)
        return form

    def _choose(self, kind: type[Rule]) -> None:
        if kind is not type(self._document.project.rule):
            rule = self._last_used.get(kind) or kind()
            self._document.edit("Change rule", lambda project: project.with_rule(rule))
            self.choice.show_rule(self._document.project.rule)

    def _set_parameters(self, rule: Rule) -> None:
        if type(rule) is type(self._document.project.rule):
            self._document.commit("Change parameter", replace(self._document.project, rule=rule))

    def _refresh(self) -> None:
        project = self._document.project
        self._last_used[type(project.rule)] = project.rule
        if self._is_row and not self.isVisible():
            return
        if type(project.rule) is not type(self.form.value):
            old, self.form = self.form, self._form_for(project.rule)
            self._layout.replaceWidget(old, self.form)
            discard(old)
            self.form_changed.emit()
        self.form.show_value(project.rule)
        for place, name in enumerate(self.form.fields):
            has_room = place < _MAIN_PARAMETERS or not self._is_row
            self.form.set_shown(name, has_room and project.rule.applies(name, project.network))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()


class ControlPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.rule = document, RulePanel(document)
        self.settings_form = Form(document.project.settings, with_help=False)
        self.settings_form.edited.connect(self._set_settings)
        self._is_unfolded, self._fold = False, button("", self._toggle_fold, "fold")
        self._fold.setAccessibleName("More settings")
        parts = label("Learning rule", "heading"), self.rule, label("Run", "heading"), self.settings_form, self._fold
        self.setLayout(column(*parts))
        self.rule.form_changed.connect(self._chain_fields)
        document.changed.connect(self._refresh)
        self._refresh()

    def _chain_fields(self) -> None:
        chain = [self.rule.choice, *self.rule.form.fields.values(), *self.settings_form.fields.values()]
        for first, second in pairwise(chain):
            QWidget.setTabOrder(first, second)

    def _toggle_fold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._refresh()

    def _set_settings(self, settings: Settings) -> None:
        self._document.commit("Change setting", replace(self._document.project, settings=settings))

    def _refresh(self) -> None:
        project = self._document.project
        self.settings_form.show_value(project.settings)
        # A setting that is in use is never folded away.
        for name, declared in Settings.parameters().items():
            is_idle = declared.is_rare and getattr(project.settings, name) == declared.default
            self.settings_form.set_shown(name, self._is_unfolded or not is_idle)
        self._fold.setText("▾  Fewer settings" if self._is_unfolded else "▸  Stopping, noise, shifts, threads")
        # A sequence keeps its order, whatever is set.
        shuffle, can_shuffle = self.settings_form.fields["shuffle"], not is_sequential(project.network)
        shuffle.setEnabled(can_shuffle)
        shuffle.setProperty("checked", project.settings.shuffle and can_shuffle)
