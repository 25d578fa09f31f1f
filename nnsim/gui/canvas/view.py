"""The canvas widget: holds the camera and the tool, and turns mouse events into selections and gestures."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QInputDevice,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.gui.canvas import gestures, moving
from nnsim.gui.canvas.camera import Camera
from nnsim.gui.canvas.entries import Entries
from nnsim.gui.canvas.matrix import MOST_CELLS, MatrixPopover
from nnsim.gui.canvas.notes import note_at
from nnsim.gui.canvas.painting import Painting
from nnsim.gui.canvas.popovers import LinkPopover, Popover, SizePopover
from nnsim.gui.canvas.scene import Scene
from nnsim.gui.canvas.spotlight import Lighting
from nnsim.gui.canvas.tools import Tool
from nnsim.gui.canvas.viewport import Hit, Part, Viewport
from nnsim.gui.document import NO_ROWS, Document
from nnsim.gui.parts.widgets import discard
from nnsim.gui.training.probe import Probe
from nnsim.network import edits
from nnsim.network.maps import sliding_between
from nnsim.network.sketch import sketch, sketch_unit
from nnsim.patterns.naming import output_names
from nnsim.project.diagnostics import Problem

_DRAG_DISTANCE = 5
_WEIGHT_PER_NOTCH = 0.1
_CURSORS = {
    Part.PORT: Qt.CursorShape.CrossCursor,
    Part.CORNER: Qt.CursorShape.SizeFDiagCursor,
    Part.LAYER: Qt.CursorShape.OpenHandCursor,
    Part.NOTE: Qt.CursorShape.OpenHandCursor,
    Part.TIP: Qt.CursorShape.CrossCursor,
    Part.RIBBON: Qt.CursorShape.PointingHandCursor,
}


class Canvas(QWidget):
    menu_wanted = Signal(QPoint, object)  # on the screen, and what was hit
    tool_changed = Signal(object)

    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__()
        self.document, self.tool, self.hover = document, Tool.SELECT, Hit()
        self.camera, self.is_fitted = Camera(), True  # while it is fitted, it follows the canvas's size
        self.covered = 0  # pixels at the bottom, by notices
        self.popover: Popover | None = None
        self.gesture: gestures.Gesture | None = None
        self.problems: list[Problem] = []
        self.spotlight, self.painting, self.entries = Lighting(self), Painting(self, probe), Entries(self)
        self._viewport = Viewport(Scene(document.network), document.network, self.camera, QRectF())
        self._outputs: list[str] = []
        self._press: tuple[QPointF, Hit] | None = None
        self._is_by_hand = False  # an edit comes from the pointer, under which nothing may move
        self._in_motion = QTimer(self, singleShot=True, interval=150)
        self._in_motion.timeout.connect(self.update)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(200, 140)
        self.setAccessibleName("Network canvas")
        document.changed.connect(self._follow_document)
        document.pattern_changed.connect(self._follow_document)
        document.replaced.connect(self._start_afresh)
        document.selection_changed.connect(self.update)
        probe.updated.connect(self.update)

    @property
    def viewport(self) -> Viewport:
        """What is on show, with the gesture under way."""
        viewport, area = self._viewport, QRectF(self.rect())
        project = self.gesture.preview(self.document.project) if self.gesture else self.document.project
        network, scene = project.network, viewport.scene
        if not scene.shows(network, self._outputs, project.notes):
            scene = Scene(network, self._outputs, project.notes, scene)
        is_same = network.units is viewport.network.units and network.links is viewport.network.links
        if not (is_same and scene is viewport.scene and self.camera == viewport.camera and area == viewport.area):
            self._viewport = Viewport(scene, network, self.camera, area)
        return self._viewport

    @property
    def is_in_motion(self) -> bool:
        return self._in_motion.isActive()

    @property
    def _room(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, 0, 0, -min(self.covered, self.height() / 3))

    def look(self, camera: Camera) -> None:
        self.camera, self.is_fitted = camera, False
        self._in_motion.start()
        self.update()

    def zoom(self, factor: float) -> None:
        self.look(self.camera.zoomed(factor, QRectF(self.rect()).center()))

    def fit(self) -> None:
        self.camera, self.is_fitted = Camera.fitting(self.viewport.scene.bounds, self._room), True
        self.update()

    def refit(self) -> None:
        """Fit the drawing to the room that it is about to get, unless the user has zoomed in on a part of it."""
        if self._shows_all(self.viewport):
            self.fit()

    def keep_in_view(self) -> None:
        """Move as little as possible to show the whole drawing, if any of it is cut off."""
        if not self._shows_all(self.viewport):
            self.camera = self.camera.including(self.viewport.scene.bounds, self._room)

    def _shows_all(self, viewport: Viewport) -> bool:
        bounds = viewport.scene.bounds
        return bounds.isEmpty() or viewport.area.contains(self.camera.rect(bounds).adjusted(0, -12, 0, 0))

    def cover(self, height: int) -> None:
        """Notices now hide so many pixels at the bottom. Only a drawing that was just opened makes way for them."""
        is_more, self.covered = height > self.covered, height
        if is_more and self.is_fitted and not self.document.history.undo_title:
            self.fit()

    def choose_tool(self, tool: Tool) -> None:
        self.tool, self.gesture, self._press = tool, None, None
        self.tool_changed.emit(tool)
        self._show_cursor()
        self.update()

    def show_problems(self, problems: list[Problem]) -> None:
        self.problems = problems
        self.update()

    def _start_afresh(self) -> None:
        self.close_popover()
        self.choose_tool(Tool.SELECT)
        self.fit()

    def _follow_document(self) -> None:
        before, network = self._viewport, self.document.network
        self._outputs = output_names(network, self.document.patterns) if network.n_outputs > 1 else []
        if not before.scene.is_wired_like(network) or len(before.scene.notes) != len(self.document.project.notes):
            self.gesture, self._press, self.hover = None, None, Hit()  # their rows are out of date
            if self.popover and self.popover.holds_rows:
                self.close_popover()
        if self.viewport.scene.bounds != before.scene.bounds and not self.gesture:
            self.is_fitted = False
            if self._shows_all(before) and not self._is_by_hand:
                self.keep_in_view()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.is_fitted:
            self.fit()
        elif self._shows_all(replace(self._viewport, area=QRectF(QPointF(), event.oldSize()))):
            self.keep_in_view()

    def _place_for(self, at: QPointF | None) -> tuple[float, float]:
        """The place on the canvas under a pixel, or else one to the right of everything."""
        bounds = self.viewport.scene.bounds
        place = QPointF(bounds.right() + 330, bounds.center().y()) if at is None else self.camera.place(at)
        return place.x(), place.y()

    @property
    def _has_all_outputs(self) -> bool:
        patterns = self.document.project.patterns()
        return patterns is not None and 0 < patterns.n_outputs == self.document.network.n_outputs

    def ask_for_size(self, at: QPointF | None = None) -> None:
        """Ask for a layer's size, and add it `at` this pixel, or else to the right of everything."""
        place = self._place_for(at)

        def add(sizes: str) -> None:
            document = self.document
            document.about_to_edit.emit()
            network = document.network
            drawn = sketch(network, sizes, place, document.fresh_seed, self._has_all_outputs)
            document.edit_network("Add units", lambda _: drawn)
            if at is None or not (network.n_units or len(drawn.layers) == 1):
                self.fit()

        self.open_popover(SizePopover(self, at or QRectF(self.rect()).center(), add))

    def add_unit(self, at: QPointF | None = None) -> None:
        """Add a unit `at` this pixel, or else below the selected layer, or to the right of everything."""
        place, seed, keeps_roles = self._place_for(at), self.document.fresh_seed, self._has_all_outputs
        if at is None and (chosen := self.document.selected_layers):
            frame = self.viewport.scene.blocks[chosen[0].id].frame
            place = frame.center().x(), frame.bottom() + 30
        self.document.edit_network("Add unit", lambda network: sketch_unit(network, place, seed, keeps_roles))

    def add_note(self, at: QPointF | None = None) -> None:
        """Ask for the words of a note `at` this pixel, or else below the drawing."""
        bounds = self.viewport.scene.bounds
        place = QPointF(bounds.center().x(), bounds.bottom() + 36) if at is None else self.camera.place(at)
        self.entries.write_note(len(self.document.project.notes), note_at(self.camera, place))

    def ask_for_links(self, sources: Array, targets: Array, at: QPointF | None = None) -> None:
        popover = LinkPopover(self, at or QPointF(self.width(), 0), self.document, sources, targets)
        popover.previewed.connect(self.update)
        self.open_popover(popover)

    def show_matrix(self, at: QPointF | None = None) -> None:
        """Open the matrix between the two layers that the first selected link joins."""
        network, row = self.document.network, self.document.links[0]
        source, target = (int(network.units.layer[ends[row]]) for ends in (network.links.source, network.links.target))
        is_kernel = sliding_between(network, source, target) is not None
        if not is_kernel and len(network.members(source)) * len(network.members(target)) > MOST_CELLS:
            self.document.refused.emit(
                f"A matrix shows up to {MOST_CELLS:,} pairs of units, and these layers have more."
            )
        else:
            self.open_popover(MatrixPopover(self, at or QPointF(self.width(), 0), self.document, source, target))

    def open_popover(self, popover: Popover) -> None:
        if self.popover:
            discard(self.popover)
        self.popover = popover
        popover.closed.connect(self.close_popover)
        self.update()

    def close_popover(self) -> None:
        if popover := self.popover:
            self.popover = None
            self.setFocus()
            discard(popover)
            self.update()

    def leave_popover(self) -> None:
        """Close the popover as a click elsewhere does, which keeps what was typed."""
        if self.popover:
            self.popover.leave()
        self.close_popover()

    def cancel(self) -> None:
        """Drop the gesture under way, or else the tool and the selection."""
        if not (self.gesture or self.popover):
            self.document.select()
            self.choose_tool(Tool.SELECT)
        self.gesture = self._press = None
        self.close_popover()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.leave_popover()
        if isinstance(self.gesture, gestures.DrawLink) and event.button() == Qt.MouseButton.LeftButton:
            self.gesture.move(event.position())  # the second click of the link tool
        else:
            self.gesture, self._press = None, (event.position(), self.viewport.hit(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._press and not self.gesture and (at - self._press[0]).manhattanLength() > _DRAG_DISTANCE:
            if event.buttons() & Qt.MouseButton.LeftButton:
                self.gesture = self._gesture_for(*self._press, _adds(event))
            elif event.buttons():
                self.gesture = gestures.Pan(self, self._press[0])
        if self.gesture:
            self.hover = Hit()
            self.gesture.move(at)
            self._in_motion.start()
            self.update()
        elif (hit := self.viewport.hit(at)) != self.hover:
            self.hover = hit
            self._show_cursor()
            self.update()

    def _show_cursor(self) -> None:
        usual = Qt.CursorShape.ArrowCursor if self.tool is Tool.SELECT else Qt.CursorShape.CrossCursor
        self.setCursor(_CURSORS.get(self.hover.part, usual) if self.tool is Tool.SELECT else usual)

    def _gesture_for(self, start: QPointF, hit: Hit, adds: bool) -> gestures.Gesture:
        """The gesture for a drag with the left button. With Shift it always selects."""
        selected = self.document.units
        if hit.part in (Part.NOTE, Part.TIP) and not adds:
            return moving.MoveNote(self, start, hit)
        if self.tool is Tool.NOTE and not adds:
            return moving.DrawArrow(self, start)
        if adds or hit.block is None:
            return gestures.RubberBand(self, start, adds)
        if hit.part is Part.PORT or self.tool is Tool.LINK:
            return gestures.DrawLink(self, start, hit)
        if hit.part is Part.CORNER:
            return gestures.Resize(self, start, hit.block)
        is_layer_selected = bool(np.isin(hit.block.members, selected).all())
        is_circle = self.viewport.is_circle(hit)
        if is_circle and (hit.row not in selected or (is_layer_selected and len(selected) == len(hit.block.members))):
            return moving.Move(self, start, hit, np.array([hit.row]))
        # A picture moves as a whole, unless the unit under the pointer was selected first.
        return moving.Move(
            self, start, hit, selected if is_layer_selected or hit.row in selected else hit.block.members
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, press = self.gesture, self._press
        self.gesture = self._press = None
        self._is_by_hand = True
        try:
            if gesture:
                gesture.finish()
            elif press and event.button() == Qt.MouseButton.LeftButton:
                self._click(*press, _adds(event))
        finally:
            self._is_by_hand = False
        if press and not gesture and event.button() == Qt.MouseButton.RightButton:
            units, links = _rows(press[1])
            is_selected = np.isin(units, self.document.units).all() and np.isin(links, self.document.links).all()
            if not is_selected or not len(units) + len(links):
                self._select(press[1], adds=False)
            self.menu_wanted.emit(event.globalPosition().toPoint(), press[1])
        self.update()

    def _click(self, at: QPointF, hit: Hit, adds: bool) -> None:
        tool, is_free = self.tool, hit.part in (Part.NOTHING, Part.LINK, Part.RIBBON)
        if tool is Tool.UNIT and (is_free or hit.part in (Part.LAYER, Part.CORNER)):
            self.add_unit(at)
        elif tool is Tool.LINK and hit.block:
            self.gesture = gestures.DrawLink(self, at, hit)  # it follows the pointer until the next click
        elif tool is Tool.LAYER and is_free:
            self.choose_tool(Tool.SELECT)
            self.ask_for_size(at)
        elif tool is Tool.NOTE and hit.part is not Part.NOTE:
            self.choose_tool(Tool.SELECT)
            self.add_note(at)
        else:
            self._select(hit, adds)
            if hit.part is Part.RIBBON and len(self.document.links) and not adds:
                self.show_matrix(at + QPointF(16, 8))

    def _select(self, hit: Hit, adds: bool) -> None:
        (units, links), document = _rows(hit), self.document
        if hit.ribbon and not len(links):  # pooling has no links, so its layer stands for it
            units = document.network.members(hit.ribbon.projection.target)
        if not adds:
            document.select(units, links, hit.row if hit.part in (Part.NOTE, Part.TIP) else None)
        elif len(links):
            document.select(links=np.setxor1d(links, document.links))
        elif np.isin(units, document.units).all():
            document.select(np.setdiff1d(document.units, units), document.links if not len(units) else NO_ROWS)
        else:
            document.select(np.union1d(units, document.units))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self.viewport.hit(event.position())
        if event.button() != Qt.MouseButton.LeftButton or _adds(event) or self.tool is not Tool.SELECT:
            self.mousePressEvent(event)
            return
        self._press = None
        if hit.part is Part.NOTHING:
            self.ask_for_size(event.position())
        elif hit.block and not self.viewport.is_circle(hit):
            self.document.select(hit.block.members)
            self.entries.rename_layer(hit.block.layer.id)
        elif hit.part is not Part.RIBBON:
            self._select(hit, adds=False)
            if hit.part is Part.LINK:
                self.entries.type_number()
            else:
                self.entries.rename()

    def leaveEvent(self, event: QEvent) -> None:
        self.hover = Hit()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches, document, hit = event.angleDelta().y() / 120, self.document, self.viewport.hit(event.position())
        is_touchpad = event.deviceType() == QInputDevice.DeviceType.TouchPad and not event.pixelDelta().isNull()
        if hit.part is Part.LINK and hit.row in document.links:
            self.nudge_weights(notches)
        elif is_touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.look(self.camera.panned(QPointF(event.pixelDelta())))
        elif not self.gesture:
            self.look(self.camera.zoomed(1.2**notches, event.position()))

    def nudge_weights(self, notches: float) -> None:
        rows, step = self.document.links, notches * _WEIGHT_PER_NOTCH
        key = "weight", rows.tobytes()
        self.document.edit_network(
            "Change weight", lambda n: edits.set_links(n, rows, weight=n.weights[rows] + step), key
        )

    def focusNextPrevChild(self, next: bool, /) -> bool:
        """Tab goes from one selected link or unit to the next. With nothing selected it leaves the canvas."""
        if not self.hasFocus() or len(self.document.links) + len(self.document.units) != 1:
            return super().focusNextPrevChild(next)
        self.entries.select_next(1 if next else -1)
        return True

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.look(self.camera.zoomed(1 + event.value(), event.position()))
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.painting.paint(painter)


def _adds(event: QMouseEvent) -> bool:
    return bool(event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier))


def _rows(hit: Hit) -> tuple[Array, Array]:
    """The units and the links that a click there means."""
    if hit.block:
        return np.array([hit.row]) if hit.part is Part.UNIT else hit.block.members, NO_ROWS
    if hit.ribbon:
        return NO_ROWS, hit.ribbon.projection.rows
    return NO_ROWS, np.array([hit.row]) if hit.part is Part.LINK else NO_ROWS
