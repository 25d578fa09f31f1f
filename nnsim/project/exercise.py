"""A task that comes with a project: its words, the goals that are checked, and a worked solution."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from nnsim.core.parameters import Declared, parameter

if TYPE_CHECKING:
    from nnsim.project.project import Project

Action = Literal["show", "train", "fit", "sweep", "capacity", "evolve", "prune", "rewire"]
Page = Literal["network", "data", "experiments"]


class Goal(Declared):
    """Met once all of its conditions hold, for the network on the canvas or one from an earlier run. 0 sets none."""

    text: str = parameter("", "Text", "What the student reads.")
    set: str = parameter("training", "Set", "The name or the role of the set that is measured.")
    accuracy: float = parameter(0.0, "Accuracy in %", "At least.", 0, 100)
    sse: float = parameter(0.0, "SSE", "At most.", 0, 1e30)
    lift: float = parameter(0.0, "Lift", "At least this much money.", 0, 1e30)
    classes: int = parameter(0, "Different targets", "At least so many in the set.", 0, 10**9)
    units: int = parameter(0, "Units", "Exactly.", 0, 10**9)
    links: int = parameter(0, "Links", "Exactly.", 0, 10**9)
    most_links: int = parameter(0, "Most links", "At most.", 0, 10**9)
    most_units: int = parameter(0, "Most hidden units", "At most.", 0, 10**9, kw_only=True)
    points: float = parameter(1.0, "Points", "What it counts when homework is marked.", 0, 10**6, kw_only=True)
    activation: str = parameter("", "Activation", "That some unit has.")
    rule: str = parameter("", "Rule", "That a run or a trial has used.")
    epochs: int = parameter(0, "Epochs", "At least so many in that run.", 0, 10**9)
    fails: bool = parameter(False, "Fails", "A run on the set leaves a pattern wrong.")
    varied: str = parameter(
        "", "Varied", "Factors of the last experiment, parted by spaces; 'generation' for a search."
    )
    settings: int = parameter(0, "Settings", "At least so many in that experiment.", 0, 10**9)

    @property
    def measures(self) -> bool:
        """Whether it asks for answers on a set of patterns."""
        return bool(self.accuracy or self.sse or self.lift or self.classes or self.fails)


@dataclass(frozen=True)
class SolutionStep:
    """Starts from its own project; one without a table takes the exercise's."""

    project: Project
    action: Action = "train"
    options: dict[str, str] = field(default_factory=dict)  # for a sweep, each factor's values parted by commas


@dataclass(frozen=True)
class Exercise:
    title: str
    task: str
    goals: tuple[Goal, ...]
    hint: str = ""
    solution: str = ""
    steps: tuple[SolutionStep, ...] = ()
    page: Page = "network"
    views: tuple[str, ...] = ()
    is_logarithmic: bool = False  # the error graph
    id: str = ""  # of one that comes with nnsim, under which it is remembered as solved
    picture: bytes = field(default=b"", repr=False)  # a PNG, for the gallery
    questions: tuple[str, ...] = ()  # to be answered in words
    own_sets: dict[str, str] = field(default_factory=dict)  # for a goal's set, the digest of the patterns that count
    # The rest belongs to a student's copy.
    is_handout: bool = False
    hidden_sets: tuple[str, ...] = ()  # that only the lecturer has
    shows_solution: bool = False  # the project is the worked solution, and not the student's work
    student: str = ""
    answers: tuple[str, ...] = ()
