"""Networks of one weight and one bias, whose whole error surface shows a known trouble of gradient descent."""

from dataclasses import replace
from typing import NamedTuple

from nnsim import rules
from nnsim.network import edits
from nnsim.network.build import build
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project
from nnsim.training.settings import Settings
from nnsim.views.figure import Span
from nnsim.views.surface import Surface


class Landscape(NamedTuple):
    about: str
    activation: str
    inputs: list[float]
    targets: list[float]
    start: tuple[float, float]  # weight and bias
    eta: float
    spans: tuple[Span, Span]

    def project(self, name: str) -> Project:
        network = edits.set_links(build("1-1", activation=self.activation), [0], weight=self.start[0])
        network = edits.set_units(network, [0, 1], name=["x", "y"], bias=[0, self.start[1]])
        project = Project(
            replace(network, name=name), rule=rules.BackpropBatch(eta=self.eta), settings=Settings(shuffle=False)
        )
        return project.with_set(Patterns(self.inputs, self.targets, name=name))

    @property
    def view(self) -> Surface:
        return Surface(picked=(0, 2), start=self.start, spans=self.spans)


LANDSCAPES = {
    "Plateau": Landscape(
        "The saturated unit has almost no slope, so backpropagation creeps. Rprop looks only at the sign.",
        "Act_Logistic", [-1, -0.5, 0.5, 1], [0.1, 0.25, 0.75, 0.9], (-1, 8), 2, ((-6, 8), (-6, 10)),
    ),
    "Gorge": Landscape(
        "The inputs lie far from zero. Backpropagation swings from wall to wall, and hardly moves along the floor.",
        "Act_IdentityPlusBias", [2, 2.5, 3, 3.5], [1, 0.5, 0, -0.5], (1.6, -1.5), 0.216, ((-2.5, 2.5), (-3, 5)),
    ),
    "Lost minimum": Landscape(
        "The start is near the best minimum, but the steps are too large for it, and leap out onto the flat.",
        "Act_Exponential", [-2, -1, 0, 1, 2, 3, 4], [0, 0, 0, 0.6, 1, 0.6, 0], (1.15, -1.8), 30, ((-5, 5), (-8, 8)),
    ),
    "Local minimum": Landscape(
        "The unit can fit the small hump or the large one. From here every way down leads to the small one.",
        "Act_Exponential", [-3, -2, -1, 0, 1, 2, 3], [0.1, 0.7, 0.1, 0, 0.6, 1, 0.6], (2.6, 4), 1, ((-1, 4), (-6, 8)),
    ),
}  # fmt: skip
