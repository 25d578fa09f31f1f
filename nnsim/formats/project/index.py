"""The `.nnsim` file is a zip of `.npy` arrays and this index. `docs/file-formats.md` describes it.

No other module imports pydantic, which breaks if two threads import it at once.
"""

from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from nnsim import rules
from nnsim.network.network import Layer, Progress, Sliding, SnnsDetails
from nnsim.patterns.patterns import Cut, Extent
from nnsim.project.assessment import Effect, Estimates, Ranges
from nnsim.project.exercise import Action, Page
from nnsim.project.notes import Note
from nnsim.project.project import Project, Use
from nnsim.project.runs import Cause, Change, RunRecord
from nnsim.rules.missing import restored
from nnsim.tables.payoffs import Payoffs
from nnsim.tables.recipe import Recipe
from nnsim.tables.table import Kind
from nnsim.training.settings import Settings

VERSION = 2
INDEX, PICTURE = "project.json", "picture.png"
Values = dict[str, bool | int | float | str]
ASSESSMENT_ARRAYS = "actual", "answers", "rows", "blocks"
TRIAL_FIGURES: dict[str, Any] = {
    **dict.fromkeys(("number", "planned", "epochs", "reached", "links"), int),
    "diverged": bool,
    **dict.fromkeys(("sse", "mse", "accuracy", "validation_mse", "seconds"), float),
}


class AboutNetwork(BaseModel):
    name: str
    n_units: int
    n_links: int
    layers: tuple[Layer, ...]
    snns: SnnsDetails
    progress: Progress
    slidings: tuple[Sliding, ...] = ()


class AboutSet(BaseModel):
    name: str
    use: Use
    redistribution: tuple[int, ...]
    remap: tuple[str, tuple[float, ...]] | None
    input_extent: Extent | None
    target_extent: Extent | None
    shape: tuple[int, int, int] | None = None
    cut: Cut | None = None


class AboutTraining(BaseModel):
    rule: str
    parameters: Values
    settings: Values

    @staticmethod
    def fields_of(owner: Project | RunRecord | Change) -> dict[str, Any]:
        return {
            "rule": type(owner.rule).__name__,
            "parameters": owner.rule.values(),
            "settings": owner.settings.values(),
        }

    def restore(self) -> tuple[rules.Rule, Settings]:
        return restored(self.rule, self.parameters), Settings.of(self.settings)


class AboutMoments(BaseModel):
    """A network, and later states of it that differ in weights and biases alone."""

    first: AboutNetwork
    epochs: list[int]
    updates: list[int]


class AboutChange(AboutTraining):
    epoch: float = Field(ge=0, lt=2**62)
    cause: Cause


class AboutRun(AboutTraining):
    name: str
    n_patterns: int
    n_validation: int
    n_outputs: int
    epochs: int
    stride: int
    first_epoch: int
    is_hidden: bool
    trained_on: str = ""
    end: AboutNetwork | None
    timeline: list[AboutMoments] = []
    changes: list[AboutChange] = []


class AboutExperiment(AboutTraining):
    network: AboutNetwork
    sets: list[AboutSet]
    recipe: Recipe | None
    size: int
    variants: list[Values]
    population: int


class AboutAssessment(BaseModel):
    target: str
    name: str
    reason: str
    classes: tuple[str, ...]
    estimates: Estimates
    fold_figures: tuple[dict[str, float], ...]
    comparisons: dict[str, Estimates]
    importance: dict[str, float]
    is_held_out: bool
    digest: str
    ranges: Ranges | None = None
    effects: dict[str, Effect] = {}


class AboutColumn(BaseModel):
    name: str
    kind: Kind
    unit: str = ""
    gap_code: float | None = None
    is_declared: bool = False


class AboutStudy(BaseModel):
    name: str
    columns: list[AboutColumn]
    target: str
    chosen: dict[str, dict[str, int | str]]
    shares: Values
    more_targets: tuple[str, ...] = ()


class AboutStep(BaseModel):
    action: Action
    options: dict[str, str]


class AboutExercise(BaseModel):
    title: str
    task: str
    hint: str
    solution: str
    page: Page
    views: tuple[str, ...]
    is_logarithmic: bool = False
    id: str = ""
    questions: tuple[str, ...] = ()
    own_sets: dict[str, str] = {}
    is_handout: bool = False
    hidden_sets: tuple[str, ...] = ()
    shows_solution: bool = False
    student: str = ""
    answers: tuple[str, ...] = ()
    goals: list[Values]
    steps: list[AboutStep]


class Index(AboutTraining):
    version: int
    network: AboutNetwork
    origin: AboutNetwork | None
    is_branch: bool
    sets: list[AboutSet]
    runs: list[AboutRun]
    study: AboutStudy | None
    recipe: Recipe | None
    payoffs: Payoffs | None
    exercise: AboutExercise | None = None
    notes: tuple[Note, ...] = ()
    experiments: list[AboutExperiment] = []
    assessments: list[AboutAssessment] = []
    texts: dict[str, list[str]]  # for each array of names, what its numbers stand for
    aliases: dict[str, str] = {}  # an array that is needed twice is stored once
    outside: dict[str, str] = {}  # in an autosave, the files that hold the large arrays


def same_fields(model: type[BaseModel], *owners: Any) -> dict[str, Any]:
    return {name: getattr(owner, name) for owner in owners for name in model.model_fields if hasattr(owner, name)}


def checked[Checked](kind: type[Checked], content: Any) -> Checked:
    try:
        return TypeAdapter(kind).validate_python(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
