"""Writes `.nnsim` files."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnsim.data.study import Study
from nnsim.formats.files import replacing
from nnsim.formats.project_index import (
    INDEX,
    PICTURE,
    VERSION,
    AboutColumn,
    AboutExercise,
    AboutNetwork,
    AboutRun,
    AboutSet,
    AboutStep,
    AboutStudy,
    AboutTraining,
    Index,
    same_fields,
)
from nnsim.model.arrays import Array, codes_of, is_filled
from nnsim.model.network import Network
from nnsim.training.project import Project


def _described(network: Network | None) -> AboutNetwork | None:
    return AboutNetwork(**same_fields(AboutNetwork, network)) if network else None


def _about(study: Study) -> AboutStudy:
    return AboutStudy(
        name=study.table.name,
        columns=[AboutColumn(name=column.name, kind=column.kind) for column in study.table.columns],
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
            steps = [AboutStep(action=step.action, options=step.options) for step in exercise.steps]
            goals = [goal.values() for goal in exercise.goals]
            task = AboutExercise.model_validate(same_fields(AboutExercise, exercise) | {"goals": goals, "steps": steps})
            with archive.open(PICTURE, "w") as member:
                member.write(exercise.picture)
            for number, step in enumerate(exercise.steps):
                pack(replace(step.project, exercise=None), packed := io.BytesIO())
                with archive.open(f"solution/{number}.nnsim", "w", force_zip64=True) as member:
                    member.write(packed.getbuffer())
        index = Index(
            exercise=task,
            **AboutTraining.fields_of(project),
            version=VERSION,
            network=AboutNetwork(**same_fields(AboutNetwork, project.network)),
            origin=_described(project.origin),
            is_branch=project.is_branch,
            sets=[AboutSet(**same_fields(AboutSet, each.patterns, each)) for each in project.sets],
            runs=[
                AboutRun(
                    **same_fields(AboutRun, run, run.curve) | AboutTraining.fields_of(run), end=_described(run.network)
                )
                for run in project.runs
            ],
            study=_about(project.study) if project.study else None,
            recipe=project.recipe,
            payoffs=project.payoffs,
            texts=texts,
        )
        with archive.open(INDEX, "w") as member:
            member.write(json.dumps(index.model_dump(), indent=1).encode())
