"""The learning rule and the settings of a run."""

from dataclasses import replace
from itertools import pairwise

from PySide6.QtWidgets import QWidget

from nnsim.gui.document import Document
from nnsim.gui.parts.forms import Form
from nnsim.gui.parts.widgets import column, discard, label, tooltip
from nnsim.gui.training.rule_choice import RuleChoice
from nnsim.network.family import is_sequential
from nnsim.rules import GradientRule, Rule
from nnsim.training.settings import Settings

COMMON = tuple(GradientRule.parameters())  # most rules have these, so they need no help beside them


class ControlPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._last_used: dict[type[Rule], Rule] = {}
        self.rule_choice = RuleChoice(document)
        self.rule_choice.on_choice(self._choose)
        self.rule_form = self._form_for(document.project.rule)
        self.settings_form = Form(document.project.settings, with_help=False)
        self.settings_form.edited.connect(self._set_settings)
        self._layout = column(
            label("Learning rule", "heading"),
            self.rule_choice,
            self.rule_form,
            label("Run", "heading"),
            self.settings_form,
        )
        self.setLayout(self._layout)
        document.changed.connect(self._refresh)
        document.replaced.connect(self._forget_rules)
        self._refresh()

    def _forget_rules(self) -> None:
        """Parameters that were set for one project must not turn up in the next."""
        rule = self._document.project.rule
        self._last_used = {type(rule): rule}

    def _form_for(self, rule: Rule) -> Form[Rule]:
        self.rule_choice.show_rule(rule)
        self.rule_choice.setToolTip(tooltip(rule.__doc__ or ""))
        form = Form(rule, brief=COMMON)
        form.edited.connect(self._set_parameters)
        return form

    def _choose(self, kind: type[Rule]) -> None:
        if kind is not type(self._document.project.rule):
            rule = self._last_used.get(kind) or kind()
            self._document.edit("Change rule", lambda project: project.with_rule(rule))
            self.rule_choice.show_rule(self._document.project.rule)

    def _set_parameters(self, rule: Rule) -> None:
        if type(rule) is type(self._document.project.rule):
            self._document.commit("Change parameter", replace(self._document.project, rule=rule))

    def _set_settings(self, settings: Settings) -> None:
        self._document.commit("Change setting", replace(self._document.project, settings=settings))

    def _refresh(self) -> None:
        project = self._document.project
        self._last_used[type(project.rule)] = project.rule
        if type(project.rule) is not type(self.rule_form.value):
            old, self.rule_form = self.rule_form, self._form_for(project.rule)
            self._layout.replaceWidget(old, self.rule_form)
            discard(old)
            chain = [self.rule_choice, *self.rule_form.fields.values(), *self.settings_form.fields.values()]
            for first, second in pairwise(chain):
                QWidget.setTabOrder(first, second)
        self.rule_form.show_value(project.rule)
        self.settings_form.show_value(project.settings)
        for name in self.rule_form.fields:
            self.rule_form.set_shown(name, project.rule.applies(name, project.network))
        # A sequence keeps its order, whatever is set.
        shuffle, can_shuffle = self.settings_form.fields["shuffle"], not is_sequential(project.network)
        shuffle.setEnabled(can_shuffle)
        shuffle.setProperty("checked", project.settings.shuffle and can_shuffle)
