"""Forms generated from parameter declarations."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QSlider, QWidget

from nnsim.core.parameters import Declared, Parameter
from nnsim.errors import NnsimError
from nnsim.gui.parts.widgets import Check, Choice, Field, NumberField, boxed, button, column, label, row, tooltip


class ParameterSlider(QSlider):
    """Sets a number in steps of two digits. While it is dragged it only reports, so a drag is one change."""

    def __init__(
        self, ends: tuple[float, float], show: Callable[[str], object], take: Callable[[float], object]
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setTracking(False)
        low, high = ends
        spaced = np.geomspace(low, high, 201) if low else np.arange(0, high + 0.005, 0.01)
        self._values = np.unique([float(f"{each:.2g}") for each in spaced])
        self.setMaximum(len(self._values) - 1)
        self.setObjectName("parameter")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the field beside it serves the keyboard, and Space still trains
        self.sliderMoved.connect(lambda place: show(f"{self._values[place]:g}"))
        self.valueChanged.connect(lambda place: take(float(self._values[place])))

    def show_value(self, value: float) -> None:
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(int(np.abs(self._values - value).argmin()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change what passes under the pointer


class Form[Kind: Declared](QWidget):
    edited = Signal(object)

    def __init__(self, value: Kind, with_help: bool = True, brief: Sequence[str] = (), is_row: bool = False) -> None:
        """The help of the parameters in `brief` is only in their tooltips. With `is_row` they stand side by side."""
        super().__init__()
        self.value, self._was_refused = value, False
        self.fields: dict[str, QCheckBox | Choice | Field] = {}
        self.sliders: dict[str, ParameterSlider] = {}
        self._rows: dict[str, QWidget] = {}
        self._fault = label(style="fault", wrap=True)
        layout = row(spacing=18) if is_row else column(spacing=5)
        for name, declared in value.parameters().items():
            field = self.fields[name] = self._field(name, declared)
            title = label(declared.symbol if is_row and declared.symbol else f"{declared.label}  {declared.symbol}")
            title.setBuddy(field)
            field.setAccessibleName(declared.label)
            field.setFixedWidth(130 if declared.choices else 170 if isinstance(declared.default, str) else 84)
            for widget in (title, field):
                widget.setToolTip(tooltip(f"{declared.help}\n{declared.range.capitalize()}."))
            lines = row(title, field) if is_row else column(row(title, None, field), spacing=0)
            if declared.slider and isinstance(field, Field):
                slider = self.sliders[name] = ParameterSlider(
                    declared.slider, field.show_text, partial(self._take, name)
                )
                slider.setAccessibleName(f"{declared.label} slider")
                lines.addWidget(slider)
            if with_help and name not in brief and declared.help:
                bounds = (
                    ""
                    if isinstance(declared.default, bool | str)
                    else f" ({declared.range})".replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
                )
                lines.addWidget(label(declared.help + bounds, "help", wrap=True))
            self._rows[name] = boxed(lines)
            layout.addWidget(self._rows[name])
        layout.addWidget(self._fault)
        self._fault.hide()
        self.setLayout(layout)
        self._display()

    def _field(self, name: str, declared: Parameter) -> QCheckBox | Choice | Field:
        take = partial(self._take, name)
        if isinstance(declared.default, bool):
            box = Check()
            box.clicked.connect(lambda: take(box.isChecked()))
            return box
        if declared.choices:
            choice = Choice((each, each) for each in declared.choices)
            choice.on_choice(take)
            return choice
        if isinstance(declared.default, str):
            return Field(take)
        return NumberField(take, whole=isinstance(declared.default, int))

    def _take(self, name: str, entry: Any) -> None:
        try:
            value, fault = self.value.of(self.value.values() | {name: entry}), ""
        except NnsimError as error:
            value, fault = self.value, str(error).replace(name, self.value.parameters()[name].label, 1)
        self._was_refused = bool(fault)
        self._fault.setText(fault)
        self._fault.setVisible(bool(fault))
        is_new, self.value = value != self.value, value
        self._display()
        if is_new:
            self.edited.emit(value)

    def set_shown(self, name: str, is_shown: bool) -> None:
        self._rows[name].setVisible(is_shown)

    def confirm(self) -> bool:
        """Whether the last entry was taken. Asking clears the verdict, as the field shows a valid value again."""
        was_valid, self._was_refused = not self._was_refused, False
        return was_valid

    def show_value(self, value: Kind) -> None:
        if value != self.value:
            self.value = value
            self._display()

    def _display(self) -> None:
        for name, field in self.fields.items():
            value = getattr(self.value, name)
            if isinstance(field, QCheckBox):
                field.setChecked(value)
            elif isinstance(field, Choice):
                field.show_value(value)
            elif value == 0 and (word := self.value.parameters()[name].zero):
                field.show_text(word)
            else:
                field.show_text(str(value) if isinstance(value, int | str) else f"{value:.10g}")
        for name, slider in self.sliders.items():
            slider.show_value(getattr(self.value, name))


class FormDialog[Kind: Declared](QDialog):
    def __init__(self, parent: QWidget, value: Kind, action: Callable[[Kind], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle(value.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form, self._action = Form(value), action
        self.ok = button("OK", self.accept, "primary")
        self.ok.setDefault(True)
        about = label(value.__doc__ or "", wrap=True)
        self.setLayout(
            column(
                about,
                self.form,
                None,
                row(None, button("Cancel", self.reject), self.ok),
                margin=16,
                spacing=12,
            )
        )
        self.setFixedWidth(380)

    def accept(self) -> None:
        self.setFocus()  # a field that is being typed in reports its value
        if self.form.confirm():
            super().accept()
            self._action(self.form.value)
