"""Writes `.nnsim` files."""

import io
import json
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from nnsim.core.arrays import Array, codes_of, is_filled
from nnsim.formats.files import FileError, replacing
from nnsim.formats.project.array_store import ArrayStore
from nnsim.formats.project.index import (
    ASSESSMENT_ARRAYS,
    INDEX,
    PICTURE,
    TRIAL_FIGURES,
    VERSION,
    AboutAssessment,
    AboutChange,
    AboutColumn,
    AboutExercise,
    AboutExperiment,
    AboutMoments,
    AboutNetwork,
    AboutRun,
    AboutSet,
    AboutStep,
    AboutStudy,
    AboutTraining,
    Index,
    same_fields,
)
from nnsim.formats.project.reader import read_project
from nnsim.network.network import Network
from nnsim.project.assessment import Assessment
from nnsim.project.exercise import Exercise
from nnsim.project.experiment import CURVE_POINTS, Experiment, Trial
from nnsim.project.project import PatternSet, Project
from nnsim.project.runs import RunRecord
from nnsim.tables.study import Study
from nnsim.tables.table import Column

_MOMENTS_AT_ONCE = 32  # so that an autosave during training writes only the last few again


def write_project(project: Project, path: Path, store: ArrayStore | None = None) -> None:
    """With a `store` this is an autosave: private, and with the large arrays beside it."""
    with replacing(path, None if store else read_project, is_private=store is not None) as file:
        try:
            pack(project, file, store)
        except ValueError as error:
            cause = " ".join(str(error).split())[:200]
            raise FileError(
                path, None, f"Not saved, as it would not open again ({cause}). Undo the last change."
            ) from None
    if store:
        store.drop_the_rest()


def pack(project: Project, file: Any, store: ArrayStore | None = None) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        index = _Writer(archive, store).project(project)
        with archive.open(INDEX, "w") as member:
            member.write(json.dumps(index.model_dump(), indent=1).encode())


def _json_bytes(content: Any) -> Array:
    return np.frombuffer(json.dumps(content).encode(), np.uint8)


def _stretches(moments: Sequence[Network]) -> list[list[Network]]:
    """In each, the networks differ from the first in their weights and biases alone."""
    found: list[list[Network]] = []
    for moment in moments:
        first = found[-1][0] if found and len(found[-1]) < _MOMENTS_AT_ONCE else None
        if first and moment.same_structure(first) and moment.layers == first.layers and not moment.progress.rule:
            found[-1].append(moment)
        else:
            found.append([moment])
    return found


def _curves(trials: Sequence[Trial]) -> Array:
    curves = np.zeros((len(trials), CURVE_POINTS))
    for row, trial in zip(curves, trials, strict=True):
        row[: len(trial.curve)] = trial.curve
    return curves


class _Writer:
    def __init__(self, archive: zipfile.ZipFile, store: ArrayStore | None) -> None:
        self._archive, self._store = archive, store
        self._names: dict[tuple[int, ...], str] = {}  # of what has been written, by the ids of its sources
        self._texts: dict[str, list[str]] = {}
        self._aliases: dict[str, str] = {}
        self._outside: dict[str, str] = {}

    def derived(self, name: str, sources: tuple[object, ...], make: Callable[[], Array]) -> None:
        """Write an array that depends on nothing but its `sources`, which are parts of the project."""
        key = tuple(map(id, sources))
        if key in self._names:
            self._aliases[name] = self._names[key]
            return
        self._names[key] = name
        content = self._store.keep(sources, make) if self._store else make()
        if isinstance(content, str):
            self._outside[name] = content
            return
        # Weights are noise, which takes long to compress and hardly shrinks.
        is_noise = name.endswith(("/weight", "/weights")) and content.nbytes > 10**6
        entry: Any = zipfile.ZipInfo(f"{name}.npy") if is_noise else f"{name}.npy"
        with self._archive.open(entry, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, content, allow_pickle=False)

    def array(self, name: str, array: Array | None, may_be_filled: bool = False) -> None:
        if array is None:
            return
        content = array[:1] if may_be_filled and is_filled(array) else array
        if content.dtype == object and (id(array),) not in self._names:
            self._texts[name], content = codes_of(content)
        self.derived(name, (array,), lambda: content)

    def network(self, name: str, network: Network) -> AboutNetwork:
        for part, table in (("units", network.units), ("links", network.links)):
            for key, column in table.columns().items():
                self.array(f"{name}/{part}/{key}", column, may_be_filled=True)
        return AboutNetwork(**same_fields(AboutNetwork, network))

    def sets(self, name: str, sets: Sequence[PatternSet]) -> list[AboutSet]:
        for number, each in enumerate(sets):
            for part in ("inputs", "targets", "classes"):
                self.array(f"{name}/{number}/{part}", getattr(each.patterns, part))
            self.array(f"{name}/{number}/rows", each.rows)
        return [AboutSet(**same_fields(AboutSet, each.patterns, each)) for each in sets]

    def moments(self, name: str, first: Network, *later: Network) -> AboutMoments:
        for part in ("weights", "biases") if later else ():
            rows = tuple(getattr(each, part) for each in later)
            self.derived(f"{name}/{part}", (np.stack, *rows), partial(np.stack, rows))
        return AboutMoments(
            first=self.network(name, first),
            epochs=[each.progress.epochs for each in later],
            updates=[each.progress.updates for each in later],
        )

    def run(self, name: str, run: RunRecord) -> AboutRun:
        self.derived(name, (run.curve,), lambda: np.vstack([run.curve.low, run.curve.high, run.curve.last]))
        changes = [AboutChange(epoch=a.epoch, cause=a.cause, **AboutTraining.fields_of(a)) for a in run.changes]
        fields = same_fields(AboutRun, run, run.curve) | AboutTraining.fields_of(run)
        fields["changes"] = changes
        return AboutRun(
            **fields,
            end=self.network(name, run.network) if run.network else None,
            timeline=[self.moments(f"{name}/timeline/{k}", *each) for k, each in enumerate(_stretches(run.moments))],
        )

    def experiment(self, name: str, experiment: Experiment) -> AboutExperiment:
        trials, start = experiment.trials, experiment.project
        self.derived(f"{name}/variants", (_json_bytes, trials), lambda: _json_bytes([dict(t.variant) for t in trials]))
        self.derived(f"{name}/curves", (_curves, trials), lambda: _curves(trials))
        self.derived(
            f"{name}/trials",
            (trials,),
            lambda: np.array([[getattr(trial, key) for key in TRIAL_FIGURES] for trial in trials], np.float64),
        )
        return AboutExperiment(
            **same_fields(AboutExperiment, experiment) | AboutTraining.fields_of(start),
            network=self.network(f"{name}/network", start.network),
            sets=self.sets(f"{name}/sets", start.sets),
            recipe=start.recipe,
        )

    def assessment(self, name: str, assessment: Assessment) -> AboutAssessment:
        for part in ASSESSMENT_ARRAYS:
            self.array(f"{name}/{part}", getattr(assessment, part))
        return AboutAssessment(**same_fields(AboutAssessment, assessment))

    def column(self, name: str, column: Column) -> None:
        if column.kind != "text":
            self.array(name, column.values)
            return
        # Only the texts still in use, so that a deleted row leaves no trace.
        is_used = np.bincount(column.values, minlength=len(column.levels)) > 0
        self.derived(name, (column,), lambda: (np.cumsum(is_used, dtype=np.int32) - 1)[column.values])
        self.derived(
            f"{name}/levels", (_json_bytes, column), lambda: _json_bytes(list(compress(column.levels, is_used)))
        )

    def study(self, study: Study) -> AboutStudy:
        for number, column in enumerate(study.table.columns):
            self.column(f"table/{number}", column)
        return AboutStudy(
            name=study.table.name,
            columns=[AboutColumn(**same_fields(AboutColumn, column)) for column in study.table.columns],
            target=study.target,
            chosen={name: treatment.values() for name, treatment in study.chosen.items()},
            shares=study.shares.values(),
            more_targets=study.more_targets,
        )

    def exercise(self, exercise: Exercise) -> AboutExercise:
        with self._archive.open(PICTURE, "w") as member:
            member.write(exercise.picture)
        for number, step in enumerate(exercise.steps):
            pack(replace(step.project, exercise=None), packed := io.BytesIO(), self._store)
            with self._archive.open(f"solution/{number}.nnsim", "w", force_zip64=True) as member:
                member.write(packed.getbuffer())
        steps = [AboutStep(action=step.action, options=step.options) for step in exercise.steps]
        goals = [goal.values() for goal in exercise.goals]
        return AboutExercise.model_validate(same_fields(AboutExercise, exercise) | {"goals": goals, "steps": steps})

    def project(self, project: Project) -> Index:
        return Index(
            **AboutTraining.fields_of(project),
            version=VERSION,
            network=self.network("network", project.network),
            origin=self.network("origin", project.origin) if project.origin else None,
            is_branch=project.is_branch,
            sets=self.sets("sets", project.sets),
            runs=[self.run(f"runs/{number}", run) for number, run in enumerate(project.runs)],
            experiments=[self.experiment(f"experiments/{k}", each) for k, each in enumerate(project.experiments)],
            assessments=[self.assessment(f"assessments/{k}", each) for k, each in enumerate(project.assessments)],
            study=self.study(project.study) if project.study else None,
            recipe=project.recipe,
            payoffs=project.payoffs,
            exercise=self.exercise(project.exercise) if project.exercise else None,
            notes=project.notes,
            texts=self._texts,
            aliases=self._aliases,
            outside=self._outside,
        )
