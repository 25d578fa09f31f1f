"""Which part of the canvas the widget shows."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF

from nnsim.core.arrays import Array
from nnsim.gui.parts import theme

_LEAST_ZOOM, _MOST_ZOOM, _MOST_FITTED_ZOOM = 0.01, 400.0, 1.35
_MARGINS = QMarginsF(26, 34, 26, 16)  # pixels; the layers' titles stand above them


@dataclass(frozen=True)
class Camera:
    """screen = canvas × zoom + (x, y)"""

    zoom: float = 1
    x: float = 0
    y: float = 0

    @classmethod
    def fitting(cls, content: QRectF, view: QRectF) -> Camera:
        room = view.marginsRemoved(_MARGINS)
        zoom = 1.0 if content.isEmpty() else min(room.width() / content.width(), room.height() / content.height())
        # A small network is drawn larger where there is much room, but never huge.
        most = _MOST_FITTED_ZOOM * max(theme.current().weight, min(view.height() / 420, view.width() / 800, 1.8))
        zoom = min(max(zoom, _LEAST_ZOOM), most)
        shift = room.center() - content.center() * zoom
        return cls(zoom, shift.x(), shift.y())

    def including(self, content: QRectF, view: QRectF) -> Camera:
        """The least change that brings all into view, so that what is being drawn stays under the pointer."""
        factor = min(1, Camera.fitting(content, view).zoom / self.zoom)
        camera, room = self.zoomed(factor, self.point(content.center())), view.marginsRemoved(_MARGINS)
        shown = camera.rect(content)
        dx = max(room.left() - shown.left(), 0) + min(room.right() - shown.right(), 0)
        dy = max(room.top() - shown.top(), 0) + min(room.bottom() - shown.bottom(), 0)
        return camera.panned(QPointF(dx, dy))

    def points(self, places: Array) -> Array:
        return np.asarray(places * self.zoom + (self.x, self.y))

    def point(self, place: QPointF) -> QPointF:
        return place * self.zoom + QPointF(self.x, self.y)

    def rect(self, area: QRectF) -> QRectF:
        return QRectF(self.point(area.topLeft()), area.size() * self.zoom)

    def place(self, pixel: QPointF) -> QPointF:
        return (pixel - QPointF(self.x, self.y)) / self.zoom

    def panned(self, by: QPointF) -> Camera:
        return replace(self, x=self.x + by.x(), y=self.y + by.y())

    def zoomed(self, factor: float, about: QPointF) -> Camera:
        zoom = min(max(self.zoom * factor, _LEAST_ZOOM), _MOST_ZOOM)
        shift = about - self.place(about) * zoom
        return Camera(zoom, shift.x(), shift.y())
