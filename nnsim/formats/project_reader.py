"""Reads `.nnsim` files, and trusts nothing in them."""

import io
import json
import math
import tokenize
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from nnsim.data.study import Shares, Study
from nnsim.data.table import Column, Table
from nnsim.data.treatments import Treatment
from nnsim.errors import NnsimError
from nnsim.formats.files import ZIP_DAMAGE, FileError, blaming
from nnsim.formats.project_index import (
    INDEX,
    PICTURE,
    VERSION,
    AboutExercise,
    AboutNetwork,
    AboutRun,
    AboutSet,
    AboutStudy,
    checked_index,
)
from nnsim.model.arrays import Array, freeze
from nnsim.model.consistency import check_consistent
from nnsim.model.limits import MAX_FILE_BYTES, check_network_size, check_unpacked_size
from nnsim.model.network import Links, Network, Units
from nnsim.model.patterns import Patterns
from nnsim.training.curve import Curve
from nnsim.training.exercise import Exercise, Goal, Step
from nnsim.training.history import N_COLUMNS
from nnsim.training.project import PatternSet, Project, RunRecord

_MOST_INDEX_BYTES = 1 << 28
AnyTable = TypeVar("AnyTable", Units, Links)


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
        check_unpacked_size(archive.getinfo(INDEX).file_size, _MOST_INDEX_BYTES)
        content = json.loads(archive.read(INDEX))
        if content["version"] > VERSION:
            raise NnsimError(
                f"It has format version {content['version']}, and this nnsim reads up to {VERSION}. Update nnsim."
            )
        self.archive, self.index = archive, checked_index(content)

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

    def network(self, name: str, about: AboutNetwork) -> Network:
        check_network_size(about.n_units, about.n_links)
        units = self.table(f"{name}/units", Units.new(0), about.n_units)
        links = self.table(f"{name}/links", Links.new(), about.n_links)
        network = Network(units, links, about.layers, about.name, about.snns, about.progress)
        check_consistent(network)
        return network

    def pattern_set(self, number: int, about: AboutSet, n_rows: int) -> PatternSet:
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

    def study(self, about: AboutStudy) -> Study:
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

    def run(self, number: int, about: AboutRun) -> RunRecord:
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

    def exercise(self, about: AboutExercise) -> Exercise:
        steps = []
        for number, step in enumerate(about.steps):
            with zipfile.ZipFile(io.BytesIO(self.archive.read(f"solution/{number}.nnsim"))) as archive:
                inner = _Reader(archive, self.used)
                self.used, inner.index.exercise = inner.used, None
                steps.append(Step(inner.project(), step.action, step.options))
        parts: dict[str, Any] = {
            "goals": tuple(map(Goal.of, about.goals)),
            "steps": tuple(steps),
            "picture": self.archive.read(PICTURE),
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
