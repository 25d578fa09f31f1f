"""The `.nnsim` file: a zip of `project.json` and `.npy` arrays. `docs/file-formats.md` describes it."""

import io
import json
import math
import tokenize
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from nnsim import rules
from nnsim.data.payoffs import Payoffs
from nnsim.data.recipe import Recipe
from nnsim.data.study import Shares, Study
from nnsim.data.table import Column, Kind, Table
from nnsim.data.treatments import Treatment
from nnsim.errors import NnsimError
from nnsim.formats.files import ZIP_DAMAGE, FileError, blaming, replacing
from nnsim.model.arrays import Array, codes_of, freeze, is_filled
from nnsim.model.consistency import check_consistent
from nnsim.model.limits import MAX_FILE_BYTES, check_network_size, check_unpacked_size
from nnsim.model.network import Layer, Links, Network, Progress, SnnsDetails, Units
from nnsim.model.patterns import Extent, Patterns
from nnsim.training.curve import Curve
from nnsim.training.exercise import Action, Exercise, Goal, Page, Step
from nnsim.training.history import N_COLUMNS
from nnsim.training.project import PatternSet, Project, RunRecord, Use
from nnsim.training.settings import Settings

VERSION = 1
_INDEX, _PICTURE = "project.json", "picture.png"
_MOST_INDEX_BYTES = 1 << 28
AnyTable = TypeVar("AnyTable", Units, Links)
Values = dict[str, bool | int | float | str]


class _Network(BaseModel):
    name: str
    n_units: int
    n_links: int
    layers: tuple[Layer, ...]
    snns: SnnsDetails
    progress: Progress


class _Set(BaseModel):
    name: str
    use: Use
    redistribution: tuple[int, ...]
    remap: tuple[str, tuple[float, ...]] | None
    input_extent: Extent | None
    target_extent: Extent | None


class _Training(BaseModel):
    rule: str
    parameters: Values
    settings: Values

    @staticmethod
    def fields_of(owner: Project | RunRecord) -> dict[str, Any]:
        return {
            "rule": type(owner.rule).__name__,
            "parameters": owner.rule.values(),
            "settings": owner.settings.values(),
        }

    def restore(self) -> tuple[rules.Rule, Settings]:
        return rules.named(self.rule).of(self.parameters), Settings.of(self.settings)


class _Run(_Training):
    name: str
    n_patterns: int
    n_validation: int
    n_outputs: int
    epochs: int
    stride: int
    first_epoch: int
    is_hidden: bool
    trained_on: str = ""
    end: _Network | None


class _Column(BaseModel):
    name: str
    kind: Kind


class _Study(BaseModel):
    name: str
    columns: list[_Column]
    target: str
    chosen: dict[str, dict[str, int | str]]
    shares: Values


class _Step(BaseModel):
    action: Action
    options: dict[str, str]


class _Exercise(BaseModel):
    title: str
    task: str
    hint: str
    solution: str
    page: Page
    views: tuple[str, ...]
    is_logarithmic: bool = False
    goals: list[Values]
    steps: list[_Step]


class _Index(_Training):
    version: int
    network: _Network
    origin: _Network | None
    is_branch: bool
    sets: list[_Set]
    runs: list[_Run]
    study: _Study | None
    recipe: Recipe | None
    payoffs: Payoffs | None
    exercise: _Exercise | None = None
    texts: dict[str, list[str]]  # for each array of names, what its numbers stand for


def _same_fields(model: type[BaseModel], *owners: Any) -> dict[str, Any]:
    return {name: getattr(owner, name) for owner in owners for name in model.model_fields if hasattr(owner, name)}


def _described(network: Network | None) -> _Network | None:
    return _Network(**_same_fields(_Network, network)) if network else None


def _about(study: Study) -> _Study:
    return _Study(
        name=study.table.name,
        columns=[_Column(name=column.name, kind=column.kind) for column in study.table.columns],
        target=study.target,
        chosen={name: treatment.values() for name, treatment in study.chosen.items()},
        shares=study.shares.values(),
    )


def write_project(project: Project, path: Path) -> None:
    with replacing(path) as file:
        pack(project, file)


def pack(project: Project, file: Any) -> None:
    arrays: dict[str, Array | None] = {}
    ends = ((f"runs/{number}", run.network) for number, run in enumerate(project.runs))
    for name, network in (("network", project.network), ("origin", project.origin), *ends):
        for part, table in (("units", network.units), ("links", network.links)) if network else ():
            arrays |= {f"{name}/{part}/{k}": v[:1] if is_filled(v) else v for k, v in table.columns().items()}
    for number, each in enumerate(project.sets):
        arrays |= {f"sets/{number}/{name}": getattr(each.patterns, name) for name in ("inputs", "targets", "classes")}
        arrays[f"sets/{number}/rows"] = each.rows
    for number, column in enumerate(project.study.table.columns if project.study else ()):
        arrays[f"table/{number}"] = column.values
        if column.kind == "text":
            # Only the texts still in use, so that a deleted row leaves no trace.
            used, places = np.unique(column.values, return_inverse=True)
            arrays[f"table/{number}"] = places.astype(np.int32)
            arrays[f"table/{number}/levels"] = np.frombuffer(
                json.dumps([column.levels[k] for k in used]).encode(), np.uint8
            )
    for number, run in enumerate(project.runs):
        arrays[f"runs/{number}"] = np.vstack([run.curve.low, run.curve.high, run.curve.last])

    texts, exercise, task = {}, project.exercise, None
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            if array is not None:
                if array.dtype == object:
                    texts[name], array = codes_of(array)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        if exercise:
            steps = [_Step(action=step.action, options=step.options) for step in exercise.steps]
            goals = [goal.values() for goal in exercise.goals]
            task = _Exercise.model_validate(_same_fields(_Exercise, exercise) | {"goals": goals, "steps": steps})
            with archive.open(_PICTURE, "w") as member:
                member.write(exercise.picture)
            for number, step in enumerate(exercise.steps):
                pack(replace(step.project, exercise=None), packed := io.BytesIO())
                with archive.open(f"solution/{number}.nnsim", "w", force_zip64=True) as member:
                    member.write(packed.getbuffer())
        index = _Index(
            exercise=task,
            **_Training.fields_of(project),
            version=VERSION,
            network=_Network(**_same_fields(_Network, project.network)),
            origin=_described(project.origin),
            is_branch=project.is_branch,
            sets=[_Set(**_same_fields(_Set, each.patterns, each)) for each in project.sets],
            runs=[
                _Run(**_same_fields(_Run, run, run.curve) | _Training.fields_of(run), end=_described(run.network))
                for run in project.runs
            ],
            study=_about(project.study) if project.study else None,
            recipe=project.recipe,
            payoffs=project.payoffs,
            texts=texts,
        )
        with archive.open(_INDEX, "w") as member:
            member.write(json.dumps(index.model_dump(), indent=1).encode())


def read_project(path: Path) -> Project:
    with blaming(path), path.open("rb") as file:
        return unpack(file, path)


def read_cover(path: Path) -> Exercise:
    """Of an exercise that comes with nnsim: all but its steps."""
    with zipfile.ZipFile(path) as archive:
        reader = _Reader(archive)
        assert reader.index.exercise
        return reader.exercise(reader.index.exercise.model_copy(update={"steps": []}))


def unpack(file: Any, path: Path) -> Project:
    try:
        with zipfile.ZipFile(file) as archive:
            return _Reader(archive).project()
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    except _DAMAGE as error:
        cause = str(error)[:200]
    raise FileError(path, None, f"This is not a whole nnsim project ({cause}). Copy it again, or use an earlier copy.")


_DAMAGE = (
    *ZIP_DAMAGE, OSError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError, SyntaxError,
    tokenize.TokenError,
)  # fmt: skip


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, used: int = 0) -> None:
        # zipfile never unpacks more than a member's declared size.
        self.used = used + sum(each.file_size for each in archive.infolist())
        check_unpacked_size(self.used, MAX_FILE_BYTES)
        check_unpacked_size(archive.getinfo(_INDEX).file_size, _MOST_INDEX_BYTES)
        content = json.loads(archive.read(_INDEX))
        if content["version"] > VERSION:
            raise NnsimError(
                f"It has format version {content['version']}, and this nnsim reads up to {VERSION}. Update nnsim."
            )
        self.archive, self.index = archive, _Index.model_validate(content)

    def array(self, name: str) -> Array:
        with self.archive.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read(1)  # reaching the end checks the CRC
        return freeze(np.array(self.index.texts[name], object)[array] if name in self.index.texts else array)

    def optional(self, name: str) -> Array | None:
        return self.array(name) if f"{name}.npy" in self.archive.namelist() else None

    def table(self, name: str, empty: AnyTable, count: int) -> AnyTable:
        columns: dict[str, Array] = {}
        for key in empty.columns():
            model: Array = getattr(empty, key)
            column = self.array(f"{name}/{key}").astype(model.dtype, casting="equiv", copy=False)
            columns[key] = np.broadcast_to(column, (count, *model.shape[1:]))
        return type(empty)(**columns)

    def network(self, name: str, about: _Network) -> Network:
        check_network_size(about.n_units, about.n_links)
        units = self.table(f"{name}/units", Units.new(0), about.n_units)
        links = self.table(f"{name}/links", Links.new(), about.n_links)
        network = Network(units, links, about.layers, about.name, about.snns, about.progress)
        check_consistent(network)
        return network

    def pattern_set(self, number: int, about: _Set, n_rows: int) -> PatternSet:
        targets, classes = (self.optional(f"sets/{number}/{name}") for name in ("targets", "classes"))
        details = {name: value for name, value in about if name != "use"}
        patterns = Patterns(self.array(f"sets/{number}/inputs"), targets, classes, **details)
        for extent, width in (
            (about.input_extent, patterns.n_inputs),
            (about.target_extent, patterns.n_outputs),
        ):
            if extent and (
                len(extent.sizes) != len(patterns) or any(extent.per_cell * math.prod(s) > width for s in extent.sizes)
            ):
                raise ValueError("the pattern sizes do not fit the patterns")
        rows = self.optional(f"sets/{number}/rows")
        if rows is not None and (
            rows.shape != (len(patterns),) or rows.dtype.kind != "i" or not np.all((rows >= 0) & (rows < n_rows))
        ):
            raise ValueError("a set's rows are not in the table")
        return PatternSet(patterns, about.use, rows)

    def study(self, about: _Study) -> Study:
        columns = []
        for number, each in enumerate(about.columns):
            values: Array = self.array(f"table/{number}").astype(
                np.int32 if each.kind == "text" else np.float64, casting="equiv", copy=False
            )
            levels = (
                tuple(map(str, json.loads(self.array(f"table/{number}/levels").tobytes())))
                if each.kind == "text"
                else ()
            )
            columns.append(Column(each.name, each.kind, values, levels))
            if values.shape != (len(columns[0]),) or (
                each.kind == "text" and not np.all((values >= 0) & (values < len(levels)))
            ):
                raise ValueError("the table's columns do not fit together")
        table = Table(tuple(columns), about.name)
        chosen = {table.column(name).name: Treatment.of(values) for name, values in about.chosen.items()}
        return Study(table, table.column(about.target).name, chosen, Shares.of(about.shares))

    def run(self, number: int, about: _Run) -> RunRecord:
        rows = self.array(f"runs/{number}").astype(np.float64)
        buckets = -(-about.epochs // about.stride)
        if rows.shape != (2 * buckets + 1, N_COLUMNS) or about.stride < 1:
            raise ValueError("a run's curve does not fit its epochs")
        curve = Curve(about.epochs, about.stride, rows[:buckets], rows[buckets:-1], tuple(rows[-1].tolist()))
        return RunRecord(
            about.name,
            *about.restore(),
            about.n_patterns,
            about.n_validation,
            about.n_outputs,
            curve,
            about.first_epoch,
            about.is_hidden,
            self.network(f"runs/{number}", about.end) if about.end else None,
            about.trained_on,
        )

    def exercise(self, about: _Exercise) -> Exercise:
        steps = []
        for number, step in enumerate(about.steps):
            with zipfile.ZipFile(io.BytesIO(self.archive.read(f"solution/{number}.nnsim"))) as archive:
                inner = _Reader(archive, self.used)
                self.used, inner.index.exercise = inner.used, None
                steps.append(Step(inner.project(), step.action, step.options))
        parts: dict[str, Any] = {
            "goals": tuple(map(Goal.of, about.goals)),
            "steps": tuple(steps),
            "picture": self.archive.read(_PICTURE),
        }
        return Exercise(**dict(about) | parts)

    def project(self) -> Project:
        index = self.index
        study = self.study(index.study) if index.study else None
        if index.recipe:
            index.recipe.check()
        project = Project(
            self.network("network", index.network),
            tuple(
                self.pattern_set(number, about, len(study.table) if study else 0)
                for number, about in enumerate(index.sets)
            ),
            *index.restore(),
            tuple(self.run(number, about) for number, about in enumerate(index.runs)),
        )
        origin = self.network("origin", index.origin) if index.origin else None
        return replace(
            project,
            origin=origin,
            is_branch=index.is_branch,
            study=study,
            recipe=index.recipe,
            payoffs=index.payoffs,
            exercise=self.exercise(index.exercise) if index.exercise else None,
        )
