"""The figures that can be worked: a unit's line, the start of a race, and the logistic's steepness."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QSlider, QWidget

from nnsim.core.arrays import Array
from nnsim.gui.document import Document
from nnsim.gui.parts.forms import ParameterSlider
from nnsim.gui.parts.widgets import Check, Choice, column, label, row
from nnsim.gui.views.pane import FigurePane, Surroundings
from nnsim.network import edits
from nnsim.network.activations import ACTIVATIONS, DORMANT, parse_activation, spell_activation
from nnsim.network.features import FEATURES, feature_units, with_features
from nnsim.network.network import LOGISTIC, Network
from nnsim.patterns.generators import Playground
from nnsim.project.project import Project
from nnsim.views.activity import ActivationPlot
from nnsim.views.figure import Figure
from nnsim.views.landscapes import LANDSCAPES
from nnsim.views.regions import Boundary, Regions, RegionsFigure
from nnsim.views.surface import Surface

_REACH = 9  # pixels
_STEEP = ACTIVATIONS["Act_SteepLogistic"]
_NOTCHES = 10  # per unit of steepness


class PlaygroundControls(QWidget):
    """For generated points in the plane: their shape, their noise, and fixed features of the two inputs."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, declared = document, Playground.parameters()
        self.shape, self._noise = Choice((each, each) for each in declared["shape"].choices), label(style="muted")
        self.shape.setAccessibleName("Shape of the points")
        self.shape.on_choice(lambda shape: self._generate(shape=shape))
        self.slider = ParameterSlider((0, 0.5), self._show_noise, lambda noise: self._generate(noise=noise))
        self.slider.setAccessibleName("Noise")
        self._noise.setFixedWidth(92)
        self.switches = {name: Check(name) for name in FEATURES}
        for each in self.switches.values():
            each.clicked.connect(self._switch)
        self.setLayout(
            column(row(self.shape, self._noise, self.slider), row(*self.switches.values(), None, spacing=10), spacing=4)
        )
        document.changed.connect(self._follow)
        self._follow()

    def _show_noise(self, text: str) -> None:
        self._noise.setText(f"Noise {text}")

    def _follow(self) -> None:
        generator, network = Playground.of_set(self._document.project.patterns()), self._document.network
        if self.parentWidget() or generator is None:
            self.setVisible(generator is not None)
        if generator:
            self.shape.show_value(generator.shape)
            self.slider.show_value(generator.noise)
            self._show_noise(f"{generator.noise:g}")
            for name, each in self.switches.items():
                each.setChecked(name in network.units.name[feature_units(network)])

    def _generate(self, **changes: Any) -> None:
        """The training goes on with the new points. A set that was changed by hand is kept."""

        def changed(project: Project) -> Project:
            old = project.training_set()
            if (generator := Playground.of_set(old)) is None:
                return project
            if generator.make() == old:
                project = replace(project, sets=tuple(each for each in project.sets if each.patterns is not old))
            return project.with_set(replace(generator, **changes).make())

        self._document.edit("Change the points", changed)
        self._document.show_pattern(0, len(self._document.project.sets) - 1)

    def _switch(self) -> None:
        names, seed = [name for name, each in self.switches.items() if each.isChecked()], self._document.fresh_seed
        self._document.edit_network("Change features", lambda network: with_features(network, names, seed))
        self._follow()


class RegionsPane(FigurePane):
    """Dragging the middle of a line shifts it; dragging near an end turns it about the other."""

    def __init__(self, around: Surroundings) -> None:
        super().__init__(Regions(), around)
        self._held: tuple[Network, Boundary, Array, Array, Array] | None = None
        self.tools.addWidget(PlaygroundControls(self.document))

    def press(self, at: QPointF) -> None:
        frame, figure, self._held = self.frame, self.figure, None
        for boundary in figure.boundaries if frame and isinstance(figure, RegionsFigure) and self.is_settled else ():
            if frame and (ends := boundary.ends(frame.figure.across, frame.figure.up)) is not None:
                start, end = frame.pixels(*ends.T)
                along = ((at.x(), at.y()) - start) @ (end - start) / max((end - start) @ (end - start), 1)
                if np.linalg.norm(start + along * (end - start) - (at.x(), at.y())) <= _REACH:
                    grip = ends[0] + along * (ends[1] - ends[0])
                    moves = np.array([along < 2 / 3, along > 1 / 3])[:, None]
                    self._held = (
                        self.document.network,
                        boundary,
                        ends if moves.all() else np.where(moves, grip, ends),
                        moves,
                        frame.place(at),
                    )
                    return
        super().press(at)

    def drag(self, to: QPointF) -> None:
        if self._held and (frame := self.frame) and self._held[0].same_structure(self.document.network):
            network, boundary, ends, moves, start = self._held
            self.document.edit_network(
                "Move a line",
                lambda _: boundary.moved(network, ends + moves * (frame.place(to) - start)),
                id(self._held),
            )


class SurfacePane(FigurePane):
    def __init__(self, around: Surroundings) -> None:
        super().__init__(Surface(), around)
        self.presets = Choice((name, name) for name in LANDSCAPES)
        self.presets.setAccessibleName("Preset")
        self.presets.setPlaceholderText("Open a preset")
        self.presets.setCurrentIndex(-1)
        self.presets.on_choice(self.open_preset)
        self.tools.addWidget(self.presets)
        self.mode.activated.connect(
            lambda: self.set_view(replace(self.view, start=None) if isinstance(self.view, Surface) else self.view)
        )
        self.document.replaced.connect(lambda: self.presets.setCurrentIndex(-1))

    def open_preset(self, name: str) -> None:
        if self.around.files.may_discard():
            self.document.open(LANDSCAPES[name].project(name), is_greeting=True)
            self.presets.show_value(name)
            self.mode.setCurrentIndex(0)
            self.set_view(LANDSCAPES[name].view)

    def show_result(self, result: Figure) -> None:
        super().show_result(result)
        if self.presets.currentIndex() >= 0:
            self.caption.setText(f"{LANDSCAPES[self.presets.value].about} {result.caption}")

    def press(self, at: QPointF) -> None:
        if (frame := self.frame) and frame.area.contains(at) and isinstance(self.view, Surface):
            x, y = frame.place(at).tolist()
            self.set_view(replace(self.view, start=(x, y)))


class ActivationPane(FigurePane):
    def __init__(self, around: Surroundings) -> None:
        super().__init__(ActivationPlot(), around)
        self.slider, self._steepness = QSlider(Qt.Orientation.Horizontal), label(style="muted")
        self.slider.setAccessibleName("Steepness")
        self.slider.setRange(1, 10 * _NOTCHES)
        self.slider.setEnabled(False)
        self.slider.valueChanged.connect(self._set_steepness)
        for widget in (self._steepness, self.slider):
            self.tools.addWidget(widget)

    def show_result(self, result: Figure) -> None:
        super().show_result(result)
        network = self.document.network
        spelling = network.units.activation[ActivationPlot.units(self.subject)[0]] if network.n_links else LOGISTIC
        function, steepness = parse_activation(LOGISTIC if spelling in DORMANT else spelling)
        self.slider.setEnabled(function is _STEEP or spelling == LOGISTIC)
        self._steepness.setText(
            f"Steepness {steepness:.1f}" if self.slider.isEnabled() else "Steepness is for logistic units"
        )
        if not self.slider.isSliderDown() and self.is_settled:
            self.slider.blockSignals(True)
            self.slider.setValue(round(steepness * _NOTCHES))
            self.slider.blockSignals(False)

    def _set_steepness(self, notches: int) -> None:
        spelling = LOGISTIC if notches == _NOTCHES else spell_activation(_STEEP, notches / _NOTCHES)

        def steepened(network: Network) -> Network:
            units = ActivationPlot.units(self.subject)
            is_logistic = [
                name.partition("(")[0] in (LOGISTIC, _STEEP.name) for name in network.units.activation[units]
            ]
            return edits.set_units(network, units[is_logistic], activation=spelling)

        self.document.edit_network("Change steepness", steepened, "steepness")
