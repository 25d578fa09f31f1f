"""What a linear model and gradient boosting achieve on the rows that the fit was judged on."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.autofit.modelling import judging_folds
from nnsim.errors import Report
from nnsim.evaluation.intervals import estimates_of, measure_of
from nnsim.project.assessment import Estimates
from nnsim.tables.study import Study
from nnsim.tables.weights import repeated

LINEAR, BOOSTED = "Linear model", "Gradient boosting"


def _models(has_classes: bool) -> dict[str, Any]:
    from sklearn import ensemble, linear_model

    if has_classes:
        return {
            LINEAR: linear_model.LogisticRegression(max_iter=300),
            BOOSTED: ensemble.HistGradientBoostingClassifier(random_state=0, early_stopping=False),
        }
    return {
        LINEAR: linear_model.Ridge(),
        BOOSTED: ensemble.HistGradientBoostingRegressor(random_state=0, early_stopping=False),
    }


def baselines(study: Study, report: Report = lambda _: None) -> dict[str, Estimates]:
    """Of scikit-learn's models at their usual settings, with the recipe of a `study` that has one target."""
    study = study.treating(study.target)
    folds, column = (
        judging_folds(study, 0 if study.structure.time else study.shares.folds),
        study.cases.column(study.target),
    )
    target, answers = study.recipe.target, dict[str, list[Any]]()
    truth = target.places(column) if target.values else column.values
    for number, fold in enumerate(folds):
        report(number / len(folds))
        recipe = replace(study.recipe_for(fold.training), more_targets=())
        rows = fold.training if study.weights is None else repeated(fold.training, study.weights[fold.training])
        known, new = (recipe.encode(study.cases.take(each)) for each in (rows, fold.held_out))
        for name, model in _models(bool(target.values)).items():
            found = np.zeros((len(new), len(target.values) or 1))
            with warnings.catch_warnings(action="ignore"):
                if not target.values:
                    found[:, 0] = model.fit(known, truth[rows]).predict(new)
                elif len(present := np.unique(truth[rows])) > 1:
                    found[:, present] = model.fit(known, truth[rows]).predict_proba(new)
                else:
                    found[:, present] = 1
            weighted = found * study.odds(target)
            answers.setdefault(name, []).append(
                weighted / weighted.sum(axis=1, keepdims=True) if target.values else found
            )
    if not folds:
        return {}
    judged, results = np.concatenate([fold.held_out for fold in folds]), {}
    actual, blocks = truth[judged] if target.values else truth[judged, None], study.split.take(judged).blocks
    for name, parts in answers.items():
        found = np.vstack(parts)
        predicted = found.argmax(axis=1) if target.values else None
        figures = measure_of(actual, found, predicted)(np.ones(len(judged)))
        results[name] = estimates_of(figures, actual, found, predicted, blocks)
    return results
