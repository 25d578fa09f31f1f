"""The properties of whatever is selected: one or many units, a layer, or links."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QWidget

from nnsim.core.arrays import Array
from nnsim.errors import counted
from nnsim.formats.snns.snns_text import number
from nnsim.gui.document import Document
from nnsim.gui.parts.widgets import Check, Choice, Field, NumberField, column, label
from nnsim.gui.training.probe import Probe
from nnsim.network import edits, layers
from nnsim.network.activations import ACTIVATIONS, OUTPUT_FUNCTIONS, bias_name, parse_activation, spell_activation
from nnsim.network.maps import describe, only_sliding_into, spelled
from nnsim.network.network import Layer, Network, Role

_MIXED = "mixed"


def _common(values: Array) -> Any:
    """The one value that all have, or None."""
    return values[0] if np.all(values == values[0]) else None


class Inspector(QWidget):
    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__()
        self._document, self._probe = document, probe
        self.heading, self._details = label(style="heading", wrap=True), label(style="help", wrap=True)
        self.layer_name = Field(lambda name: self._edit_layer("Rename layer", layers.rename_layer, name))
        self.size_field = Field(
            lambda size: self._edit_layer("Resize layer", partial(layers.resize_layer, seed=document.fresh_seed), size)
        )
        self.name = Field(lambda name: self._set_units("Rename", lambda: {"name": name.strip()}))
        self.role = Choice((role.name.title(), role) for role in Role)
        self.role.on_choice(self._set_role)
        self.activation = Choice((each.title, each) for each in ACTIVATIONS.values())
        self.activation.on_choice(lambda each: self._set_activation(each, lambda: parse_activation(each.name)[1]))
        self.parameter = NumberField(lambda text: self._set_activation(self.activation.value, lambda: number(text)))
        self.output = Choice((name.removeprefix("Out_").replace("_", " "), name) for name in OUTPUT_FUNCTIONS)
        self.output.on_choice(lambda name: self._set_units("Change output function", lambda: {"output": name}))
        self.bias = NumberField(lambda text: self._set_units("Change bias", lambda: {"bias": number(text)}))
        self.initial = NumberField(lambda text: self._set_units("Change value", lambda: {"initial": number(text)}))
        self.weight = NumberField(
            lambda text: document.edit_network(
                "Change weight", lambda n: edits.set_links(n, document.links, weight=number(text))
            )
        )
        self.dropout = NumberField(
            lambda text: self._set_units(
                "Change dropout", lambda: {"dropout": 0 if text.lower() == "off" else number(text)}
            )
        )
        self.dropout.setToolTip("The share of the units that are silenced for each pattern, while training.")
        self.frozen = Check()
        self.frozen.clicked.connect(self._freeze)

        self._form = QFormLayout(
            verticalSpacing=4, fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow
        )
        self._rows: dict[str, QWidget] = {
            "Layer": self.layer_name, "Size": self.size_field, "Name": self.name, "Role": self.role,
            "Activation": self.activation, "Parameter": self.parameter, "Output": self.output, "Bias": self.bias,
            "Value": self.initial, "Weight": self.weight, "Dropout": self.dropout, "Frozen": self.frozen,
        }  # fmt: skip
        self._titles = {field: label(title) for title, field in self._rows.items()}
        for title, field in self._rows.items():
            field.setAccessibleName(title)
            self._form.addRow(self._titles[field], field)
        self.setLayout(column(self.heading, self._details, self._form, spacing=4))
        for signal in (document.selection_changed, document.changed, probe.updated):
            signal.connect(self._refresh)
        self.hide()

    def _whole_layer(self) -> Layer | None:
        chosen = self._document.selected_layers
        is_whole = len(chosen) == 1 and len(self._document.network.members(chosen[0].id)) == len(self._document.units)
        return chosen[0] if is_whole else None

    def _edit_layer(self, title: str, edit: Callable[[Network, int, str], Network], text: str) -> None:
        if layer := self._whole_layer():
            self._document.edit_network(title, lambda network: edit(network, layer.id, text))
            self._document.select(self._document.network.members(layer.id))

    def _set_units(self, title: str, values: Callable[[], dict[str, Any]]) -> None:
        if len(self._document.units):
            self._document.edit_network(
                title, lambda network: edits.set_units(network, self._document.units, **values())
            )
        self._refresh()

    def _set_role(self, role: Role) -> None:
        def changed(network: Network) -> Network:
            network = edits.set_units(network, self._document.units, role=role)
            return layers.named_for_role(network, layer.id, role) if layer else network

        layer = self._whole_layer()
        self._document.edit_network("Change role", changed)

    def focus_first_field(self) -> None:
        field = next((each for each in self._rows.values() if each.isVisible()), None)
        if (layer := self._whole_layer()) and only_sliding_into(self._document.network, layer.id):
            field = self.size_field
        if isinstance(field, Field):
            field.setFocus()
            field.selectAll()

    def _set_activation(self, function: Any, parameter: Callable[[], float]) -> None:
        self._set_units("Change activation", lambda: {"activation": spell_activation(function, parameter())})

    def _freeze(self) -> None:
        document, frozen = self._document, self.frozen.checkState() != Qt.CheckState.Unchecked
        if len(document.units):
            self._set_units("Freeze" if frozen else "Thaw", lambda: {"frozen": frozen})
        else:
            document.edit_network(
                "Freeze" if frozen else "Thaw", lambda n: edits.set_links(n, document.links, frozen=frozen)
            )

    def _refresh(self) -> None:
        document = self._document
        self.setVisible(len(document.units) + len(document.links) > 0)
        if self.isHidden():
            return
        shown = (
            self._show_units(document.network, document.units)
            if len(document.units)
            else self._show_links(document.network, document.links)
        )
        for field in self._rows.values():
            if field.isHidden() == (field in shown):
                self._form.setRowVisible(field, field in shown)

    def list_activations(self) -> None:
        shown = self.activation.currentText()
        self.activation.set_items((each.title, each) for each in ACTIVATIONS.values())
        self.activation.setCurrentIndex(self.activation.findText(shown))

    def _show_value(self, field: Field, values: Array) -> None:
        value = _common(values)
        field.setPlaceholderText(_MIXED if value is None else "")
        field.show_text("" if value is None else value if isinstance(value, str) else f"{value:.6g}")

    def _show_frozen(self, values: Array) -> None:
        states = {
            None: Qt.CheckState.PartiallyChecked,
            True: Qt.CheckState.Checked,
            False: Qt.CheckState.Unchecked,
        }
        self.frozen.setCheckState(states[_common(values)])
        self.frozen.setTristate(False)

    def _show_units(self, network: Network, rows: Array) -> list[QWidget]:
        units, layer, reading = network.units, self._whole_layer(), self._probe.reading
        self.heading.setText(f"Unit {units.id[rows[0]]}" if len(rows) == 1 else counted(len(rows), "unit"))
        role, spelling = _common(units.role[rows]), _common(units.activation[rows])
        is_known = spelling is not None and spelling.partition("(")[0] in ACTIVATIONS
        function, parameter = parse_activation(spelling) if is_known else (None, 0.0)
        is_computed = role not in (Role.INPUT, Role.CONSTANT)
        details = [f"a = {function.description}"] if function and is_computed else []
        details += [describe(each) for each in network.slidings if each.target == _common(units.layer[rows])]
        if len(rows) == 1 and reading.network.units.id is units.id:
            details.append(f"output {reading.values[rows[0]]:.5g}")
        self._details.setText(",  ".join(details))
        for choice, value in (
            (self.role, role),
            (self.activation, function),
            (self.output, _common(units.output[rows])),
        ):
            choice.setPlaceholderText(spelling if choice is self.activation and spelling else _MIXED)
            choice.show_value(value)
        for field, values in (
            (self.name, units.name),
            (self.bias, units.bias),
            (self.initial, units.initial),
        ):
            self._show_value(field, values[rows])
        self._titles[self.bias].setText("  ".join(bias_name(spelling or "")))
        self._show_frozen(units.frozen[rows])
        shown: list[QWidget] = [self.name, self.role, self.output]
        shown += [self.activation, self.bias, self.frozen] if is_computed else [self.initial]
        if role == Role.HIDDEN:
            self._show_value(self.dropout, units.dropout[rows])
            if self.dropout.text() == "0":
                self.dropout.show_text("off")
            shown.append(self.dropout)
        if layer:
            self.layer_name.show_text(layer.name)
            grid = f"{layer.width}x{layer.height}" + (f"x{layer.maps}" if layer.maps > 1 else "")
            self.size_field.show_text(grid if layer.width > 1 or layer.maps > 1 else str(len(rows)))
            if sliding := only_sliding_into(network, layer.id):
                self.size_field.show_text(spelled(sliding, layer.maps))
            self.size_field.setToolTip("6c5s2p1 is six 5×5 kernels with stride 2 and padding 1." if sliding else "")
            shown += [self.layer_name, self.size_field]
        if function and function.parameter and is_computed:
            self._titles[self.parameter].setText(function.parameter[0].title())
            self.parameter.show_text(f"{parameter:g}")
            shown.append(self.parameter)
        return shown

    def _show_links(self, network: Network, rows: Array) -> list[QWidget]:
        links, weights = network.links, network.weights[rows]
        self.heading.setText("Link" if len(rows) == 1 else counted(len(rows), "link"))
        ends = f"From {network.label(links.source[rows[0]])} to {network.label(links.target[rows[0]])}"
        self._details.setText(ends if len(rows) == 1 else f"Weights from {weights.min():.3g} to {weights.max():.3g}")
        self._show_value(self.weight, weights)
        self._show_frozen(links.frozen[rows])
        return [self.weight, self.frozen]
