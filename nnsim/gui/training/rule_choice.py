"""The list of rules: those that fit the network, and then the others with what each would need."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QStandardItemModel

from nnsim.gui.document import Document
from nnsim.gui.parts.widgets import Choice, tooltip
from nnsim.network.network import Network
from nnsim.rules import RULES, Rule


class RuleChoice(Choice):
    """Judges the rules only when it is used, as that takes a while on a large network."""

    def __init__(self, document: Document) -> None:
        super().__init__((kind.title, kind) for kind in RULES.values())
        self.setAccessibleName("Learning rule")
        self.setMaxVisibleItems(24)
        self._document = document
        self._judged: Network | None = None
        document.changed.connect(self._forget_verdicts)

    def _forget_verdicts(self) -> None:
        project = self._document.project
        if self._judged is not None and not project.network.same_structure(self._judged):
            self.list_rules()

    def list_rules(self) -> None:
        self._judged = None
        self.set_items((kind.title, kind) for kind in RULES.values())
        self.show_rule(self._document.project.rule)

    def show_rule(self, rule: Rule) -> None:
        """By name, as its extension may have been loaded again, or not at all."""
        self.setPlaceholderText(rule.title)
        self.show_value(RULES.get(type(rule).__name__))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.judge()
        super().focusInEvent(event)

    def showPopup(self) -> None:
        self._judged = None  # a rule may ask for certain weights too
        self.judge()
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def judge(self) -> None:
        project, model = self._document.project, self.model()
        if self._judged is not None or not isinstance(model, QStandardItemModel):
            return
        self._judged = network = project.network
        unmet_needs = {
            kind: kind().unmet_need(network) if network.n_links or network.n_outputs else "" for kind in RULES.values()
        }
        ordered = sorted(unmet_needs, key=lambda kind: bool(unmet_needs[kind]))
        self.set_items(
            (f"{kind.title}  –  {unmet_needs[kind]}" if unmet_needs[kind] else kind.title, kind) for kind in ordered
        )
        for number, kind in enumerate(ordered):
            model.item(number).setEnabled(not unmet_needs[kind])
            self.setItemData(number, tooltip(kind.__doc__ or ""), Qt.ItemDataRole.ToolTipRole)
        self.show_rule(project.rule)
