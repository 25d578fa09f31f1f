"""A model as it is passed on: with its recipe and its results, and without any row."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from nnsim.errors import NnsimError
from nnsim.evaluation.effects import effects
from nnsim.evaluation.importance import importance
from nnsim.evaluation.prediction import Predictor, assess
from nnsim.project.assessment import Assessment, digest_of
from nnsim.project.project import Project
from nnsim.tables.payoffs import Payoffs
from nnsim.tables.treatments import LEAVE_OUT

_POOLED_ROWS = 5


def _pooled(assessment: Assessment, payoffs: Payoffs | None) -> Assessment:
    """Rows with neighbouring answers get their mean, so that no row's answer or quantity is left.

    Only rows with the same prediction and decision are pooled, which keeps the confusion matrix and the money exact.
    """
    if assessment.rows is None:
        return assessment
    answers, classes = assessment.answers, assessment.classes
    kinds = answers.argmax(axis=1)
    if payoffs and payoffs.covers(classes):
        kinds = kinds * len(payoffs.actions) + payoffs.ordered(classes).decide(answers)
    order = np.lexsort((answers.max(axis=1), kinds))
    _, firsts, kind_of, sizes = np.unique(kinds[order], return_index=True, return_inverse=True, return_counts=True)
    # The last pool of a kind takes the rest, so that none is smaller than it need be.
    within = np.minimum(
        (np.arange(len(order)) - firsts[kind_of]) // _POOLED_ROWS, np.maximum(sizes // _POOLED_ROWS - 1, 0)[kind_of]
    )
    _, starts, pool_of, counts = np.unique(
        firsts[kind_of] + within, return_index=True, return_inverse=True, return_counts=True
    )
    means = (np.add.reduceat(answers[order], starts) / counts[:, None])[pool_of]
    actual = assessment.actual[order]
    if classes:
        actual = actual[np.lexsort((actual, pool_of))]
    else:
        actual = (np.add.reduceat(actual, starts) / counts[:, None])[pool_of]
    return replace(assessment, actual=actual, answers=means, rows=None, blocks=None)


def _assessed_now(project: Project) -> list[Assessment]:
    """Assess a network that was trained by hand, and so has no assessment of its own."""
    assert project.recipe
    with suppress(NnsimError):
        shares, digest = importance(project), digest_of(project.network)
        return [
            replace(assess(project, target=each.name).assessed(""), importance=shares, digest=digest)
            for each in project.recipe.targets
        ]
    return []


def without_rows(project: Project) -> Project:
    """It gives the same answers, and holds no pattern, no row and no value of a column that is left out."""
    if project.recipe is None:
        return replace(project, study=None, sets=tuple(replace(each, rows=None) for each in project.sets))
    chosen = project.study.chosen if project.study else {}
    if stale := [
        each.name for each in project.recipe.inputs if each.name in chosen and chosen[each.name].coding == LEAVE_OUT
    ]:
        raise NnsimError(f"The model was fitted before '{stale[0]}' was left out, and still holds it. Fit it again.")
    # The calibration of a network that was trained by hand comes from its validation rows.
    first, *more = (
        replace(each, sharpness=Predictor.of(project, place=place).sharpness) if each.values else each
        for place, each in enumerate(project.recipe.targets)
    )
    assessments = project.current_assessments or _assessed_now(project)
    with suppress(NnsimError):  # the table may have changed since the fit
        assessments = [replace(each, effects=effects(project, each.target)) for each in assessments]
    return replace(
        project,
        sets=(),
        study=None,
        experiments=(),
        exercise=None,
        recipe=replace(project.recipe, target=first, more_targets=tuple(more)),
        assessments=tuple(_pooled(each, project.payoffs) for each in assessments),
    )
