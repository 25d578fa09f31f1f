"""The panes for pictures that are worked by hand: the pad beside the canvas, and the map of an autoencoder's code."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QHideEvent, QPainter

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.gui.parts.widgets import button, row
from nnsim.gui.patterns.painter import Pad
from nnsim.gui.views.pane import FigurePane, Pane, Surroundings
from nnsim.patterns.naming import output_names, picture_shape_of
from nnsim.tables.table import Table
from nnsim.views.autoencoder import Autoencoder
from nnsim.views.figure import Figure, Subject


class PadPane(Pane):
    """The canvas and the other views show the drawing instead of the current pattern."""

    ID, TITLE = "pad", "Pad"

    def __init__(self, around: Surroundings) -> None:
        self.pad = Pad(around.document, around.probe)
        super().__init__(self.TITLE, around, self.pad)
        self.pad.drawn.connect(lambda: around.probe.show_inputs(self.pad.inputs()))
        self.document.pattern_changed.connect(self.pad.clear)
        self.tools.addLayout(row(button("Clear", self._clear), None))
        self.caption.setText("Draw at any size; the whole network answers as you go. The right button erases.")

    def _clear(self) -> None:
        self.pad.clear()
        self.around.probe.show_inputs()

    def hideEvent(self, event: QHideEvent) -> None:
        if self.pad.ink.any():
            self._clear()

    def work(self, subject: Subject) -> Callable[[], tuple[int, int, Array]]:
        def grid() -> tuple[int, int, Array]:
            shape = picture_shape_of(subject.network, None)
            if shape is None or shape[0][2] > 1 or shape[0][1] == 1:
                raise NnsimError("This view needs a network whose inputs are a grey picture, such as 8x8.")
            return shape[0][0], shape[0][1], shape[1]

        return grid

    def show_result(self, result: tuple[int, int, Array]) -> None:
        self.pad.reshape(*result)

    def table(self) -> Table:
        reading = self.around.probe.reading
        names = np.array(output_names(reading.network, self.document.patterns), object)
        return Figure(
            [], (0, 1), (0, 1), numbers={"answer": names, "output": reading.values[reading.network.output_units]}
        ).table

    def paint(self, painter: QPainter) -> None:
        self.pad.paint(painter)


class AutoencoderPane(FigurePane):
    def __init__(self, around: Surroundings) -> None:
        super().__init__(Autoencoder(), around)
        self.document.pattern_changed.connect(lambda: self._decode(None))

    def _decode(self, point: tuple[float, float] | None) -> None:
        assert isinstance(self.view, Autoencoder)
        self.set_view(replace(self.view, point=point))

    def drag(self, to: QPointF) -> None:
        if self.view.mode and (frame := self.frame):
            x, y = frame.place(to).tolist()
            self._decode((x, y))
