"""Reads `.nnsim` files, and trusts nothing in them."""

import io
import json
import math
import tokenize
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from nnsim.core.arrays import Array, filled, freeze, is_finite
from nnsim.core.limits import MAX_FILE_BYTES, check_network_size, check_unpacked_size
from nnsim.engine.history import N_COLUMNS
from nnsim.errors import NnsimError, warn
from nnsim.evaluation.intervals import measure_of
from nnsim.formats.files import ZIP_DAMAGE, FileError, blaming, located
from nnsim.formats.project.index import (
    INDEX,
    PICTURE,
    TRIAL_FIGURES,
    VERSION,
    AboutAssessment,
    AboutExercise,
    AboutExperiment,
    AboutMoments,
    AboutNetwork,
    AboutRun,
    AboutSet,
    AboutStudy,
    Index,
    Values,
    checked,
)
from nnsim.formats.project.mending import mended, view_id
from nnsim.formats.snns.net_reader import as_nnsim_runs_it
from nnsim.network.activations import ACTIVATIONS, DORMANT
from nnsim.network.consistency import check_consistent
from nnsim.network.network import Links, Network, Progress, Units
from nnsim.patterns.patterns import Patterns
from nnsim.project.assessment import Assessment
from nnsim.project.exercise import Exercise, Goal, SolutionStep
from nnsim.project.experiment import CURVE_POINTS, Experiment, Trial, marks
from nnsim.project.project import PatternSet, Project
from nnsim.project.runs import Change, RunRecord
from nnsim.rules.missing import MissingRule
from nnsim.tables.study import Shares, Study
from nnsim.tables.table import Column, Table
from nnsim.tables.treatments import Treatment
from nnsim.training.curve import Curve

_MOST_INDEX_BYTES = 1 << 28
_SINCE_VERSION_2 = "share", "is_loose", "offset", "dropout"  # columns that are all 0 if they are missing


def read_project(path: Path, store: Path | None = None) -> Project:
    """`store` is the folder with the large arrays of an autosave."""
    with blaming(path), path.open("rb") as file:
        return unpack(file, path, store)


def read_cover(path: Path) -> Exercise:
    """The shipped exercise at `path`, without the steps of its solution."""
    with zipfile.ZipFile(path) as archive:
        reader = _Reader(archive)
        assert reader.index.exercise
        return reader.exercise(reader.index.exercise.model_copy(update={"steps": []}))


def unpack(file: Any, path: Path, store: Path | None = None) -> Project:
    try:
        with zipfile.ZipFile(file) as archive:
            reader = _Reader(archive, store=store)
            project = reader.project()
        for repair in dict.fromkeys([*reader.repairs, *_lacking(project)]):
            warn(located(path, None, repair))
        return project
    except _DAMAGE as error:
        cause = str(error)[:200]
    raise FileError(path, None, f"This is not a whole nnsim project ({cause}). Copy it again, or use an earlier copy.")


def _lacking(project: Project) -> list[str]:
    """Opening a file never runs code, so the extensions that it names are the user's to load."""
    spellings = set(project.network.units.activation.tolist())
    names = sorted({each.partition("(")[0] for each in spellings} - ACTIVATIONS.keys() - DORMANT.keys())
    if isinstance(project.rule, MissingRule):
        names.append(type(project.rule).__name__)
    remedy = "Load that from the File menu, or with --extension."
    return [f"It uses {' and '.join(names)} from an extension that is not loaded. {remedy}"] if names else []


_DAMAGE = (
    *ZIP_DAMAGE, OSError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError, SyntaxError,
    tokenize.TokenError,
)  # fmt: skip


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, used: int = 0, store: Path | None = None) -> None:
        # zipfile never unpacks more than a member's declared size.
        self.used = used + sum(each.file_size for each in archive.infolist())
        check_unpacked_size(self.used, MAX_FILE_BYTES)
        check_unpacked_size(archive.getinfo(INDEX).file_size, _MOST_INDEX_BYTES)
        content = json.loads(archive.read(INDEX))
        if content["version"] > VERSION:
            raise NnsimError(
                f"It has format version {content['version']}, and this nnsim reads up to {VERSION}. Update nnsim."
            )
        self.archive, self.index, self.store = archive, checked(Index, content), store
        self.repairs: list[str] = []
        self._names = {name.removesuffix(".npy") for name in archive.namelist()} | self.index.aliases.keys()
        # What was one object when it was saved is one again, as the timeline and undo go by identity.
        self._arrays: dict[str, Array] = {}
        self._filled: dict[tuple[int | str, int], Array] = {}
        self._networks: dict[tuple[object, ...], Network] = {}

    def _open(self, name: str) -> IO[bytes]:
        if self.store and name in self.index.outside:
            return (self.store / Path(self.index.outside[name]).name).open("rb")
        return self.archive.open(f"{name}.npy")

    def array(self, name: str) -> Array:
        name = self.index.aliases.get(name, name)
        if name not in self._arrays:
            with self._open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                member.read(1)  # reaching the end checks the CRC
            if isinstance(array.base, np.ndarray):
                freeze(array.base)
            texts = self.index.texts.get(name)
            self._arrays[name] = freeze(array if texts is None else np.array(texts, object)[array])
        return self._arrays[name]

    def optional(self, name: str) -> Array | None:
        return self.array(name) if name in self._names or name in self.index.outside else None

    def table[Store: (Units, Links)](self, name: str, empty: Store, count: int) -> Store:
        columns: dict[str, Array] = {}
        for key in empty.columns():
            model: Array = getattr(empty, key)
            if key in _SINCE_VERSION_2 and self.optional(f"{name}/{key}") is None:
                columns[key] = self._filled.setdefault((key, count), filled((count, *model.shape[1:]), 0, model.dtype))
                continue
            column, shape = self.array(f"{name}/{key}"), (count, *model.shape[1:])
            if key == "memory" and column.ndim == 2:  # as wide as the rule's state
                shape = count, max(column.shape[1], shape[1])
            if column.shape != shape:
                column = self._filled.setdefault((id(column), count), np.broadcast_to(column, shape))
            columns[key] = column.astype(model.dtype, casting="equiv", copy=False)
            if columns[key].shape != shape:
                raise ValueError(f"{name}/{key} has the wrong shape")
        return type(empty)(**columns)

    def network(self, name: str, about: AboutNetwork) -> Network:
        check_network_size(about.n_units, about.n_links)
        units = self.table(f"{name}/units", Units.new(0), about.n_units)
        links = self.table(f"{name}/links", Links.new(), about.n_links)
        parts = [
            f"{name}/{part}/{key}" for part, each in (("units", units), ("links", links)) for key in each.columns()
        ]
        key = repr(about), *(self.index.aliases.get(part, part) for part in parts)
        if key not in self._networks:
            network = Network(units, links, about.layers, about.name, about.snns, about.progress, about.slidings)
            if self.index.version == 1:
                network, repairs = mended(network)
                self.repairs += repairs
            check_consistent(network)
            self._networks[key] = as_nnsim_runs_it(network) if self.index.version == 1 else network
        return self._networks[key]

    def moments(self, name: str, about: AboutMoments) -> Iterator[Network]:
        yield (first := self.network(name, about.first))
        if not about.epochs:
            return
        weights, biases = (self.array(f"{name}/{part}") for part in ("weights", "biases"))
        for rows, width in ((weights, first.n_links), (biases, first.n_units)):
            if rows.shape != (len(about.epochs), width) or rows.dtype != np.float32 or not is_finite(rows):
                raise ValueError("a run's timeline does not fit its network")
        if not all(0 <= done < 2**62 for done in (*about.epochs, *about.updates)):
            raise ValueError("a run's timeline has an impossible epoch")
        for k, (epochs, updates) in enumerate(zip(about.epochs, about.updates, strict=True)):
            units, links = replace(first.units, bias=biases[k]), replace(first.links, weight=weights[k])
            yield replace(first, units=units, links=links, progress=Progress(epochs=epochs, updates=updates))

    def sets(self, name: str, abouts: list[AboutSet], n_rows: int) -> tuple[PatternSet, ...]:
        return tuple(self.pattern_set(f"{name}/{number}", about, n_rows) for number, about in enumerate(abouts))

    def pattern_set(self, name: str, about: AboutSet, n_rows: int) -> PatternSet:
        targets, classes = (self.optional(f"{name}/{part}") for part in ("targets", "classes"))
        details = {key: value for key, value in about if key != "use"}
        patterns = Patterns(self.array(f"{name}/inputs"), targets, classes, **details)
        for extent, width in (
            (about.input_extent, patterns.n_inputs),
            (about.target_extent, patterns.n_outputs),
        ):
            if extent and (
                len(extent.sizes) != len(patterns) or any(extent.per_cell * math.prod(s) > width for s in extent.sizes)
            ):
                raise ValueError("the pattern sizes do not fit the patterns")
        rows = self.optional(f"{name}/rows")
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
            columns.append(Column(values=values, levels=levels, **dict(each)))
            if values.shape != (len(columns[0]),) or (
                each.kind == "text" and not np.all((values >= 0) & (values < len(levels)))
            ):
                raise ValueError("the table's columns do not fit together")
        table = Table(tuple(columns), about.name)
        chosen = {table.column(name).name: Treatment.of(values) for name, values in about.chosen.items()}
        target, *more = (table.column(name).name for name in (about.target, *about.more_targets))
        return Study(table, target, chosen, Shares.of(about.shares), tuple(more))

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
            tuple(
                moment
                for k, stretch in enumerate(about.timeline)
                for moment in self.moments(f"runs/{number}/timeline/{k}", stretch)
            ),
            tuple(Change(each.epoch, each.cause, *each.restore()) for each in about.changes),
        )

    def experiment(self, name: str, about: AboutExperiment, n_rows: int) -> Experiment:
        variants = checked(list[Values], json.loads(self.array(f"{name}/variants").tobytes()))
        figures, curves = (self.array(f"{name}/{part}").astype(np.float64) for part in ("trials", "curves"))
        if not 0 < len(variants) <= about.size or about.population < 0 or curves.shape[1:] != (CURVE_POINTS,):
            raise ValueError("an experiment's trials do not fit its size")
        trials = []
        for variant, row, curve in zip(variants, figures.tolist(), curves.tolist(), strict=True):
            values = {key: kind(value) for (key, kind), value in zip(TRIAL_FIGURES.items(), row, strict=True)}
            trials.append(Trial(variant, **values, curve=curve[: len(marks(values["planned"]))]))
        if about.recipe:
            about.recipe.check()
        network, sets = self.network(f"{name}/network", about.network), self.sets(f"{name}/sets", about.sets, n_rows)
        start = Project(network, sets, *about.restore(), recipe=about.recipe)
        return Experiment(start, trials, about.size, about.variants, about.population)

    def assessment(self, name: str, about: AboutAssessment, n_rows: int) -> Assessment:
        actual, answers = self.array(f"{name}/actual"), self.array(f"{name}/answers")
        rows, blocks, width = self.optional(f"{name}/rows"), self.optional(f"{name}/blocks"), len(about.classes)
        fits = answers.shape == (len(actual), width or 1) and answers.dtype.kind == "f" and is_finite(answers)
        for part, end in ((actual if width else None, width), (rows, n_rows), (blocks, np.inf)):
            if part is not None:
                fits = (
                    fits
                    and part.shape == (len(actual),)
                    and part.dtype.kind == "i"
                    and 0 <= part.min() <= part.max() < end
                )
        keys = measure_of(actual, answers, actual if width else None)(np.ones(len(actual))).keys() if fits else ()
        if not keys or any(each.keys() != keys for each in (about.estimates, *about.comparisons.values())):
            raise ValueError("a model's results do not fit together")
        if about.ranges and not 0 < len(about.ranges.at) == len(about.ranges.below) == len(about.ranges.above):
            raise ValueError("the intervals are damaged")
        for each in about.effects.values():
            sizes = {len(each.values) + len(each.names), len(each.shares), len(each.answers)}
            if len(sizes) > 1 or {len(row) for row in each.answers} != {width or 1} or (each.values and each.names):
                raise ValueError("an effect is damaged")
        return Assessment(actual=actual, answers=answers, rows=rows, blocks=blocks, **dict(about))

    def exercise(self, about: AboutExercise) -> Exercise:
        steps = []
        for number, step in enumerate(about.steps):
            with zipfile.ZipFile(io.BytesIO(self.archive.read(f"solution/{number}.nnsim"))) as archive:
                inner = _Reader(archive, self.used, self.store)
                self.used, inner.index.exercise = inner.used, None
                steps.append(SolutionStep(inner.project(), step.action, step.options))
        parts: dict[str, Any] = {
            "goals": tuple(map(Goal.of, about.goals)),
            "steps": tuple(steps),
            "views": tuple(map(view_id, about.views)) if self.index.version == 1 else about.views,
            "picture": self.archive.read(PICTURE),
        }
        return Exercise(**dict(about) | parts)

    def project(self) -> Project:
        index = self.index
        study = self.study(index.study) if index.study else None
        n_rows = len(study.table) if study else 0
        if index.recipe:
            index.recipe.check()
        project = Project(
            self.network("network", index.network),
            self.sets("sets", index.sets, n_rows),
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
            notes=index.notes,
            exercise=self.exercise(index.exercise) if index.exercise else None,
            assessments=tuple(
                self.assessment(f"assessments/{number}", about, n_rows)
                for number, about in enumerate(index.assessments)
            ),
            experiments=tuple(
                self.experiment(f"experiments/{number}", about, n_rows)
                for number, about in enumerate(index.experiments)
            ),
        )
