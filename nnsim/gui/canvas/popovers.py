"""Small forms that open on the canvas, where the gesture ended."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QGridLayout, QLayout, QLineEdit, QWidget

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError, counted
from nnsim.gui.document import NO_ROWS, Document
from nnsim.gui.parts.forms import Form
from nnsim.gui.parts.widgets import ARROWS, Choice, boxed, button, column, discard, label, row
from nnsim.network import edits, layers
from nnsim.network.maps import Convolution, Pooling, Slide, places_of, slide_of, sliding_between
from nnsim.network.network import Layer, Network
from nnsim.network.wiring import WIRINGS, Wiring

_MOST_PREVIEWED = 700
_KINDS: tuple[type[Wiring | Slide], ...] = (*WIRINGS, Convolution, Pooling)
_PER_COLUMN = 3


class Popover(QFrame):
    """Enter accepts and Escape closes. The window's one-key shortcuts rest meanwhile."""

    closed = Signal()
    holds_rows = False  # of units or links, which an edit may put out of date

    def __init__(self, canvas: QWidget, at: QPointF) -> None:
        super().__init__(canvas)
        self.setObjectName("popover")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._at = at
        self.preview = NO_ROWS, NO_ROWS  # sources and targets

    def open_with(self, layout: QLayout, focus: QWidget) -> None:
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.show()
        focus.setFocus()

    def accept(self) -> None:
        raise NotImplementedError

    def leave(self) -> None:
        """The user has clicked elsewhere."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(not event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            return event.isAccepted()
        if event.type() == QEvent.Type.Resize and (canvas := self.parentWidget()):
            self.move(
                max(4, min(int(self._at.x()), canvas.width() - self.width() - 4)),
                max(4, min(int(self._at.y()), canvas.height() - self.height() - 4)),
            )
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.accept()
        elif event.key() == Qt.Key.Key_Escape:
            self.closed.emit()


class EntryPopover(Popover):
    """One field. A click elsewhere keeps what was typed, and Tab asks for the next."""

    tabbed = Signal(int)  # 1, or -1 with Shift
    holds_rows = True

    def __init__(
        self, canvas: QWidget, at: QPointF, title: str, text: str, take: Callable[[str], object], width: int = 150
    ) -> None:
        """`take` gets the text if it was changed, and may refuse with an NnsimError."""
        super().__init__(canvas, at)
        self._take, self.entry, self.fault = take, QLineEdit(text), label(style="fault", wrap=True)
        self.entry.setAccessibleName(f"{title} on the canvas")
        self.entry.setFixedWidth(width)
        self.entry.selectAll()
        self.fault.hide()
        self.open_with(column(row(label(title, "muted"), self.entry), self.fault, margin=6), self.entry)

    def _is_taken(self) -> bool:
        try:
            if self.entry.isModified():
                self._take(self.entry.text())
                self.entry.setModified(False)
        except NnsimError as error:
            self.fault.setText(str(error))
            self.fault.show()
            return False
        return True

    def accept(self) -> None:
        if self._is_taken():
            self.closed.emit()

    def leave(self) -> None:
        self._is_taken()

    def focusNextPrevChild(self, next: bool, /) -> bool:
        if not self.isHidden() and self._is_taken():
            self.closed.emit()
            self.tabbed.emit(1 if next else -1)
        return True


class SizePopover(Popover):
    def __init__(self, canvas: QWidget, at: QPointF, add: Callable[[str], object]) -> None:
        """`add` may refuse with an NnsimError."""
        super().__init__(canvas, at - QPointF(110, 24))
        self._add = add
        self.entry = QLineEdit(placeholderText="8,  24x24,  4-2-4  or  8x8-6c3-p2-10")
        self.entry.setAccessibleName("Size of the new layer or network")
        self.hint = label(
            "A layer, a grid or a whole network. 6c3 is six 3×3 kernels, and p2 is 2×2 pooling. Then Enter.",
            "help",
            wrap=True,
        )
        self.hint.setFixedWidth(270)
        self.open_with(column(self.entry, self.hint, margin=10), self.entry)

    def accept(self) -> None:
        try:
            if self.entry.text().strip():
                self._add(self.entry.text())
        except NnsimError as error:
            self.hint.setText(str(error))
        else:
            self.closed.emit()


class LinkPopover(Popover):
    """Asks how to link two groups. If they are linked already, it also offers to replace those links."""

    previewed = Signal()
    holds_rows = True

    def __init__(self, canvas: QWidget, at: QPointF, document: Document, sources: Array, targets: Array) -> None:
        super().__init__(canvas, at + QPointF(14, 8))
        self._document = document
        self.source, self.target = self._group_choice("From", sources), self._group_choice("To", targets)
        self._kinds = QButtonGroup(self)
        grid = QGridLayout()
        grid.setSpacing(2)
        self.buttons = {kind.title: button(kind.title, style="choice") for kind in _KINDS}
        for number, each in enumerate(self.buttons.values()):
            each.setCheckable(True)
            each.setChecked(number == 0)
            each.installEventFilter(self)
            self._kinds.addButton(each, number)
            grid.addWidget(each, number % _PER_COLUMN, number // _PER_COLUMN)
        self._kinds.idClicked.connect(self._choose)
        self.form: Form[Wiring | Slide] = Form(_KINDS[0](), with_help=False)
        self.count = label(style="help", wrap=True)
        self.count.setFixedWidth(190)
        self._link, self._replace = (
            button("Link", partial(self._apply, False), "primary"),
            button("Replace", partial(self._apply, True)),
        )
        self.replacing = label(style="help", wrap=True)
        self.replacing.setFixedWidth(190)
        self._replacement = boxed(row(self.replacing, self._replace))
        self._layout = column(
            row(self.source, label("→"), self.target),
            grid,
            self.form,
            row(self.count, self._link),
            self._replacement,
            margin=10,
        )
        self.open_with(self._layout, self.buttons[_KINDS[0].title])
        self._refresh()
        if present := self._present_slide():
            self._kinds.button(_KINDS.index(type(present))).click()

    def _present_slide(self) -> Slide | None:
        network = self._document.network
        source, target = (int(network.units.layer[each.value[0]]) for each in (self.source, self.target))
        sliding = sliding_between(network, source, target)
        return slide_of(sliding, network.layer(target).maps) if sliding else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Up and Down go through all columns of kinds."""
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in ARROWS:
            across, down = ARROWS[Qt.Key(event.key())]
            self._kinds.button((self._kinds.checkedId() + down + _PER_COLUMN * across) % len(_KINDS)).click()
            return True
        return False

    def _group_choice(self, title: str, units: Array) -> Choice:
        network = self._document.network
        groups = [(layer.name, network.members(layer.id)) for layer in network.layers]
        index = next((k for k, (_, members) in enumerate(groups) if np.array_equal(members, units)), None)
        choice = Choice(groups if index is not None else [(counted(len(units), "unit"), units), *groups])
        choice.setCurrentIndex(index or 0)
        choice.setAccessibleName(title)
        choice.activated.connect(self._refresh)
        return choice

    def _choose(self, number: int) -> None:
        grids = (edits.grid_of(self._document.network, each.value) for each in (self.source, self.target))
        kind, present = _KINDS[number], self._present_slide()
        value = kind.proposed(*grids) if issubclass(kind, Wiring) else present if isinstance(present, kind) else kind()
        old, self.form = self.form, Form(value, with_help=False)
        self.form.edited.connect(self._refresh)
        self._layout.replaceWidget(old, self.form)
        self.form.show()
        discard(old)
        self._kinds.button(number).setFocus()
        self._refresh()

    def _whole_layers(self) -> tuple[Layer, Layer]:
        network = self._document.network
        source, target = (network.layer(int(network.units.layer[each.value[0]])) for each in (self.source, self.target))
        if source is target or any(
            len(end.value) != len(network.members(layer.id))
            for end, layer in ((self.source, source), (self.target, target))
        ):
            raise NnsimError("A window slides from one whole layer to another.")
        return source, target

    def _refresh_slide(self, how: Slide) -> None:
        self.preview, is_possible = (NO_ROWS, NO_ROWS), True
        try:
            source, target = self._whole_layers()
            sliding, n_maps = how.between(source, target.id)
            width, height = places_of(sliding, source)
            self.count.setText(f"{target.name} becomes {counted(n_maps, 'map')} of {width}×{height}.")
        except NnsimError as error:
            self.count.setText(str(error))
            is_possible = False
        self._link.setEnabled(is_possible)
        self._link.setText("Link")
        self._replacement.hide()
        for widget in (self.count, self._link):
            widget.show()
        self.previewed.emit()

    def _refresh(self) -> None:
        network, ends, surplus = self._document.network, (self.source.value, self.target.value), 0
        if isinstance(wiring := self.form.value, Slide):
            self._refresh_slide(wiring)
            return
        if edits.is_sliding(network, *ends):  # other links can only take the window's place
            network = edits.disconnect(network, *ends)
        try:
            links = edits.new_links(network, *ends, wiring)
            surplus = len(edits.surplus_links(network, *ends, wiring))
        except NnsimError as error:
            self.preview = NO_ROWS, NO_ROWS
            self.count.setText(str(error))
        else:
            rows = np.random.default_rng(0).choice(len(links), min(len(links), _MOST_PREVIEWED), replace=False)
            self.preview, present = (links.source[rows], links.target[rows]), len(edits.links_between(network, *ends))
            beside = f", beside the {present:,} that are there" if present else ""
            self.count.setText(
                counted(len(links), "new link") + beside if len(links) else "These links are all there already."
            )
            added = f", and add {len(links):,}" if len(links) else ""
            self.replacing.setText(f"Keep {present - surplus:,} with their weights, remove {surplus:,}{added}.")
        can_add = len(self.preview[0]) > 0
        self._link.setEnabled(can_add)
        self._link.setText("Add" if surplus else "Link" if network is self._document.network else "Replace")
        self._replacement.setVisible(surplus > 0)
        for widget in (self.count, self._link):
            widget.setVisible(can_add or not surplus)
        self.previewed.emit()

    def accept(self) -> None:
        """Enter adds the new links. If there are none, it replaces."""
        self.setFocus()  # a field that is being typed in reports its value
        self._apply(replaces=not self._link.isEnabled())

    def _apply(self, replaces: bool) -> None:
        self.setFocus()
        if self.form.confirm() and (self._replacement.isVisible() if replaces else self._link.isEnabled()):
            self._document.edit_network(
                "Replace links" if replaces else "Link", partial(self._linked, replaces=replaces)
            )
            self.closed.emit()

    def _linked(self, network: Network, replaces: bool) -> Network:
        sources, targets, how, seed = self.source.value, self.target.value, self.form.value, self._document.fresh_seed
        if isinstance(how, Slide):
            source, target = self._whole_layers()
            return layers.slide(network, source.id, target.id, how, seed)
        edit = edits.reconnect if replaces or edits.is_sliding(network, sources, targets) else edits.connect
        return edit(network, sources, targets, how, seed)
