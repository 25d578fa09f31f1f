"""The canvas widget: paints the network, and turns mouse events into selections and gestures."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QInputDevice,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.gui.canvas import gestures, paint_links, paint_units
from nnsim.gui.canvas.camera import Camera
from nnsim.gui.canvas.popovers import LinkPopover, Popover, SizePopover
from nnsim.gui.canvas.scene import Scene
from nnsim.gui.canvas.spotlight import Lighting
from nnsim.gui.canvas.stage import Hit, Part, Stage, strongest
from nnsim.gui.document import NO_ROWS, Document
from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import discard
from nnsim.gui.training.probe import Probe
from nnsim.network import edits
from nnsim.network.network import Role
from nnsim.network.sketch import sketch
from nnsim.patterns.naming import output_names
from nnsim.project.diagnostics import Problem

_DRAG_DISTANCE = 5
_WEIGHT_PER_NOTCH = 0.1
_MOST_LIT = 200
_MOST_NUMBERED = 40
_CURSORS = {
    Part.PORT: Qt.CursorShape.CrossCursor,
    Part.CORNER: Qt.CursorShape.SizeFDiagCursor,
    Part.LAYER: Qt.CursorShape.OpenHandCursor,
}


class Canvas(QWidget):
    menu_wanted = Signal(QPoint)
    inspection_wanted = Signal()

    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__()
        self.document, self._probe = document, probe
        self.camera, self._is_fitted = Camera(), True
        self.popover: Popover | None = None
        self.problems: list[Problem] = []
        self._stage = Stage(Scene(document.network), document.network, self.camera, QRectF())
        self._gesture: gestures.Gesture | None = None
        self._press: tuple[QPointF, Hit] | None = None
        self._hover, self.spotlight = Hit(), Lighting(self)
        self._backdrop: tuple[Stage, theme.Theme, bool, QPixmap] | None = None
        self._in_motion = QTimer(self, singleShot=True, interval=150)
        self._in_motion.timeout.connect(self.update)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(240, 140)
        self.setAccessibleName("Network canvas")
        document.changed.connect(self._follow_document)
        document.replaced.connect(self.close_popover)
        document.replaced.connect(self.fit)
        document.selection_changed.connect(self.update)
        probe.updated.connect(self.update)

    @property
    def stage(self) -> Stage:
        stage, view = self._stage, QRectF(self.rect())
        network = self._gesture.preview(self.document.network) if self._gesture else self.document.network
        scene = stage.scene if stage.scene.shows(network) else Scene(network, stage.scene)
        is_same = network.units is stage.network.units and network.links is stage.network.links
        if not (is_same and scene is stage.scene and self.camera == stage.camera and view == stage.view):
            self._stage = Stage(scene, network, self.camera, view)
        return self._stage

    def look(self, camera: Camera) -> None:
        self.camera, self._is_fitted = camera, False
        self._in_motion.start()
        self.update()

    def zoom(self, factor: float) -> None:
        self.look(self.camera.zoomed(factor, QRectF(self.rect()).center()))

    def fit(self) -> None:
        self.camera, self._is_fitted = Camera.fitting(self.stage.scene.bounds, QRectF(self.rect())), True
        self.update()

    def show_problems(self, problems: list[Problem]) -> None:
        self.problems = problems
        self.update()

    def _follow_document(self) -> None:
        before = self._stage
        if not before.scene.is_wired_like(self.document.network):
            self._gesture, self._press, self._hover = None, None, Hit()  # their rows are out of date
            if isinstance(self.popover, LinkPopover):
                self.close_popover()
        if self.stage.scene.bounds != before.scene.bounds:
            self._is_fitted = False
            self._keep_in_view(before)
        self.update()

    def _keep_in_view(self, before: Stage) -> None:
        """If all was in view, it stays so."""
        bounds = before.scene.bounds
        if bounds.isEmpty() or before.view.contains(self.camera.rect(bounds)):
            self.camera = self.camera.including(self.stage.scene.bounds, QRectF(self.rect()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_fitted:
            self.fit()
        else:
            self._keep_in_view(replace(self._stage, view=QRectF(QPointF(), event.oldSize())))

    def ask_for_size(self, at: QPointF | None = None) -> None:
        """Without a place, to the right of everything."""
        bounds = self.stage.scene.bounds
        place = QPointF(bounds.right() + 330, bounds.center().y()) if at is None else self.camera.place(at)

        def add(sizes: str) -> None:
            document = self.document
            document.about_to_edit.emit()
            network, patterns = document.network, document.project.patterns()
            is_complete = patterns is not None and 0 < patterns.n_outputs == network.n_outputs
            drawn = sketch(network, sizes, (place.x(), place.y()), document.fresh_seed, is_complete)
            document.edit_network("Add units", lambda _: drawn)
            if at is None or not (network.n_units or len(drawn.layers) == 1):
                self.fit()

        self._open(SizePopover(self, at or QRectF(self.rect()).center(), add))

    def ask_for_links(self, sources: Array, targets: Array, at: QPointF | None = None) -> None:
        popover = LinkPopover(self, at or QPointF(self.width(), 0), self.document, sources, targets)
        popover.previewed.connect(self.update)
        self._open(popover)

    def _open(self, popover: Popover) -> None:
        if self.popover:
            discard(self.popover)
        self.popover = popover
        popover.closed.connect(self.close_popover)
        self.update()

    def close_popover(self) -> None:
        if self.popover:
            self.setFocus()
            discard(self.popover)
            self.popover = None
            self.update()

    def cancel(self) -> None:
        """Drop the gesture under way, or else the selection."""
        if not (self._gesture or self.popover):
            self.document.select()
        self._gesture = self._press = None
        self.close_popover()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.close_popover()
        self._gesture, self._press = None, (event.position(), self.stage.hit(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._press and not self._gesture and (at - self._press[0]).manhattanLength() > _DRAG_DISTANCE:
            if event.buttons() & Qt.MouseButton.LeftButton:
                self._gesture = gestures.gesture_for(self, *self._press, _adds(event))
            elif event.buttons():
                self._gesture = gestures.Pan(self, self._press[0])
        if self._gesture:
            self._hover = Hit()
            self._gesture.move(at)
            self._in_motion.start()
            self.update()
        elif (hit := self.stage.hit(at)) != self._hover:
            self._hover = hit
            self.setCursor(_CURSORS.get(hit.part, Qt.CursorShape.ArrowCursor))
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, press = self._gesture, self._press
        self._gesture = self._press = None
        if gesture:
            gesture.finish()
        elif press and event.button() == Qt.MouseButton.LeftButton:
            self._select(press[1], _adds(event))
        elif press and event.button() == Qt.MouseButton.RightButton:
            units, links = _rows(press[1])
            if not (np.isin(units, self.document.units).all() and np.isin(links, self.document.links).all()):
                self._select(press[1], adds=False)
            self.menu_wanted.emit(event.globalPosition().toPoint())
        self.update()

    def _select(self, hit: Hit, adds: bool) -> None:
        units, links = _rows(hit)
        if not adds:
            self.document.select(units, links)
        elif len(links):
            self.document.select(links=np.setxor1d(links, self.document.links))
        elif len(units):
            is_in = np.isin(units, self.document.units).all()
            self.document.select(
                np.setdiff1d(self.document.units, units) if is_in else np.union1d(units, self.document.units)
            )

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self.stage.hit(event.position())
        if event.button() != Qt.MouseButton.LeftButton or _adds(event):
            self.mousePressEvent(event)
        elif hit.part is Part.NOTHING:
            self.ask_for_size(event.position())
        else:
            is_picture = hit.block and not self.stage.has_circles(hit.block)
            self._select(replace(hit, part=Part.LAYER) if is_picture else hit, adds=False)
            self.inspection_wanted.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = Hit()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches, document, hit = event.angleDelta().y() / 120, self.document, self.stage.hit(event.position())
        is_touchpad = event.deviceType() == QInputDevice.DeviceType.TouchPad and not event.pixelDelta().isNull()
        if hit.part is Part.LINK and hit.row in document.links:
            self.nudge_weights(notches)
        elif is_touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.look(self.camera.panned(QPointF(event.pixelDelta())))
        elif not self._gesture:
            self.look(self.camera.zoomed(1.2**notches, event.position()))

    def nudge_weights(self, notches: float) -> None:
        rows, step = self.document.links, notches * _WEIGHT_PER_NOTCH
        key = "weight", rows.tobytes()
        self.document.edit_network(
            "Change weight", lambda n: edits.set_links(n, rows, weight=n.weights[rows] + step), key
        )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.look(self.camera.zoomed(1 + event.value(), event.position()))
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        stage, document, colours = self.stage, self.document, theme.current()
        painter.drawPixmap(0, 0, self._links_picture(stage))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not stage.network.n_units:
            self._paint_invitation(painter)
            return
        marks = [(p.units, p.links, colours.negative) for p in self.problems] + [
            (document.units, document.links, colours.gold)
        ]
        for _, links, colour in marks:
            if len(links):
                paint_links.paint_marked(painter, stage, links, colour)
        paint_links.paint_weights(painter, stage, document.links if len(document.links) == 1 else NO_ROWS)
        lit = self._lit_links(stage)
        if len(lit):
            painter.fillRect(self.rect(), theme.alpha(colours.paper, 0.85))

        light = self.spotlight.on(stage)
        self._paint_layers(painter, stage, light.unknown if light else NO_ROWS, is_numbered=light is not None)
        self.spotlight.paint(painter, stage)
        self._paint_hover(painter, stage, lit)
        for units, _, colour in marks:
            if len(units):
                paint_units.paint_marked(painter, stage, units, colour)
        if self.popover:
            paint_links.paint_preview(painter, stage, *self.popover.preview)
        if self._gesture:
            self._gesture.paint(painter)
        else:
            self._paint_handles(painter, stage)

    def _paint_layers(self, painter: QPainter, stage: Stage, unknown: Array, is_numbered: bool) -> None:
        reading, patterns, units = self._probe.reading, self.document.patterns, stage.network.units
        values = (reading.values if len(reading.values) == len(units) else units.initial).copy()
        values[unknown if reading.has_run else units.role != Role.INPUT] = np.nan
        names = units.name.copy()
        if stage.network.n_outputs > 1:
            names[stage.network.output_units] = output_names(stage.network, patterns)
        if is_numbered and len(units) <= _MOST_NUMBERED:
            names = np.array(
                [
                    name if len(name) > 5 and role == Role.INPUT else str(number)
                    for name, number, role in zip(names, units.id, units.role, strict=True)
                ],
                object,
            )
        for block in stage.scene.blocks.values():
            paint_units.paint_layer(painter, stage, block, values, names, patterns.input_range if patterns else (0, 1))

    def paint_figure(
        self, painter: QPainter, area: QRectF, unknown: Array = NO_ROWS, is_numbered: bool = False
    ) -> None:
        """The whole network and nothing else, for a slide or for paper."""
        stage = replace(self.stage, camera=Camera.fitting(self.stage.scene.bounds, area), view=area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_units.paint_frames(painter, stage)
        paint_links.paint_all_links(painter, stage)
        self._paint_layers(painter, stage, unknown, is_numbered)

    def _links_picture(self, stage: Stage) -> QPixmap:
        """Kept while only activations, the hover or the selection change."""
        colours, is_draft = theme.current(), self._in_motion.isActive() and len(stage.single_links) > 40
        if not self._backdrop or self._backdrop[0] is not stage or self._backdrop[1:3] != (colours, is_draft):
            picture = QPixmap(self.size() * self.devicePixelRatioF())
            picture.setDevicePixelRatio(self.devicePixelRatioF())
            picture.fill(QColor(colours.paper))
            with QPainter(picture) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_draft)
                paint_units.paint_frames(painter, stage)
                paint_links.paint_all_links(painter, stage)
            self._backdrop = stage, colours, is_draft, picture
        return self._backdrop[3]

    def _lit_links(self, stage: Stage) -> Array:
        """Those of the hovered unit."""
        row, links = self._hover.row, stage.network.links
        return (
            np.flatnonzero((links.source == row) | (links.target == row)) if self._hover.part is Part.UNIT else NO_ROWS
        )

    def _paint_hover(self, painter: QPainter, stage: Stage, lit: Array) -> None:
        if self._hover.part is Part.LINK:
            paint_links.paint_weights(painter, stage, np.array([self._hover.row]))
        elif self._hover.part is Part.UNIT:
            ends = np.concatenate([stage.network.links.source[lit], stage.network.links.target[lit], [self._hover.row]])
            paint_units.paint_marked(painter, stage, ends, theme.current().accent, frames_layers=False)
            paint_links.paint_single_links(
                painter, stage, strongest(stage.network, lit, _MOST_LIT), 1 if len(lit) < 30 else 0.6
            )
            paint_links.paint_weights(painter, stage, lit)
            if name := stage.network.units.name[self._hover.row][:60]:
                x, y = stage.pixels[self._hover.row].tolist()
                above = QPointF(x, y - stage.scene.radii[self._hover.row] * stage.camera.zoom - 14)
                paint_links.pill(painter, above, name, theme.current().ink, theme.current().accent)

    def _paint_handles(self, painter: QPainter, stage: Stage) -> None:
        """On the hovered and the selected layers, and on those that wait for their first link."""
        active = {layer.id for layer in self.document.selected_layers} | {
            self._hover.block and self._hover.block.layer.id
        }
        for key, block in stage.scene.blocks.items():
            if key in active or key not in stage.scene.linked_layers:
                paint_units.paint_handles(painter, stage, block)

    def _paint_invitation(self, painter: QPainter) -> None:
        for offset, size, colour, text in (
            (-16, 19, theme.current().ink, "Double-click and type 2-2-1"),
            (16, 13, theme.current().muted, "or 24x24 for one layer, or drop a .net file here"),
        ):
            painter.setFont(theme.font(size))
            painter.setPen(QColor(colour))
            painter.drawText(
                self.rect().translated(0, offset), Qt.AlignmentFlag.AlignCenter, "" if self.popover else text
            )


def _adds(event: QMouseEvent) -> bool:
    return bool(event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier))


def _rows(hit: Hit) -> tuple[Array, Array]:
    """The units and the links that a click there means."""
    if hit.block:
        return np.array([hit.row]) if hit.part is Part.UNIT else hit.block.members, NO_ROWS
    return NO_ROWS, hit.ribbon.bundle.rows if hit.ribbon else np.array([hit.row]) if hit.part is Part.LINK else NO_ROWS
