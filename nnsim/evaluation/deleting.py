"""Deleting rows of a table, from everything in the project that was made of them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array, Bools
from nnsim.errors import NnsimError
from nnsim.evaluation.scores import Scores
from nnsim.project.assessment import Assessment
from nnsim.project.project import PatternSet, Project
from nnsim.tables.recipe import Recipe
from nnsim.tables.table import Table


def _without(
    sets: tuple[PatternSet, ...], recipe: Recipe | None, gone: Table, new_row: Array
) -> tuple[PatternSet, ...]:
    """A set that was split or edited no longer knows its rows, so there they are found by their inputs."""
    coded, kept = set[bytes](), []
    if recipe and any(each.rows is None for each in sets):
        with suppress(NnsimError):
            coded = {row.tobytes() for row in recipe.encode(gone)}
    for each in sets:
        if each.rows is None:
            stays = np.array([row.tobytes() not in coded for row in each.patterns.inputs], bool)
            kept.append(each if stays.all() else replace(each, patterns=each.patterns.take(stays)))
        else:
            rows = new_row[each.rows]
            kept.append(
                PatternSet(
                    each.patterns if (rows >= 0).all() else each.patterns.take(rows >= 0), each.use, rows[rows >= 0]
                )
            )
    return tuple(kept)


def _of_the_rest(assessment: Assessment, stays: Bools) -> Assessment:
    """The figures follow the rows, so that they agree with the charts."""
    if stays.all():
        return assessment
    estimates = Scores.of(assessment).take(stays).estimates
    return replace(assessment.take(stays), estimates=estimates, fold_figures=())


def keeping_rows(project: Project, stays: Bools) -> Project:
    """The other rows also go from the pattern sets, the experiments and the results."""
    assert project.study
    table, new_row = project.study.table, np.where(stays, np.cumsum(stays) - 1, -1)
    gone, assessments = table.take(~stays), []
    for each in project.assessments:
        if each.rows is None:
            assessments.append(each)
        elif stays[each.rows].any():
            assessments.append(_of_the_rest(replace(each, rows=new_row[each.rows]), stays[each.rows]))
    experiments = tuple(
        replace(
            each, project=replace(each.project, sets=_without(each.project.sets, each.project.recipe, gone, new_row))
        )
        for each in project.experiments
    )
    return replace(
        project,
        study=replace(project.study, table=table.take(stays)),
        sets=_without(project.sets, project.recipe, gone, new_row),
        experiments=experiments,
        assessments=tuple(assessments),
    )
