"""From a study to a project with patterns and a network, and cross-validation of either."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.analysis.answering import Answerer
from nnsim.analysis.ensemble import Report, fit_network, plain_network
from nnsim.analysis.scores import Scores
from nnsim.data.recipe import Recipe
from nnsim.data.study import Study
from nnsim.errors import NnsimError
from nnsim.model import edits
from nnsim.model.families import is_sequential
from nnsim.model.network import Network
from nnsim.model.pattern_edits import deal, strata_of
from nnsim.rules import Adam
from nnsim.training.fitting import initialised_for
from nnsim.training.project import USES, PatternSet, Project
from nnsim.training.settings import Settings


def study_in(project: Project) -> Study:
    if project.study is None:
        raise NnsimError("This project has no table. Import one.")
    return project.study


def _with_patterns(project: Project, study: Study) -> Project:
    """Sets made for another recipe would not fit this one, so they go."""
    recipe = study.recipe
    sets = tuple(
        PatternSet(recipe.patterns(study.table.take(rows), f"{study.table.name} {use}".strip()), use, rows)
        for rows, use in zip(study.parts, USES, strict=False)
        if len(rows)
    )
    payoffs = project.payoffs if project.payoffs and project.payoffs.covers(recipe.classes) else None
    return replace(project, sets=sets, study=study, recipe=recipe, payoffs=payoffs, runs=(), origin=None)


def _named(network: Network, recipe: Recipe, name: str) -> Network:
    network = edits.set_units(network, network.input_units, name=recipe.input_names)
    return replace(edits.set_units(network, network.output_units, name=recipe.output_names), name=name)


def prepare(project: Project) -> Project:
    """Patterns and a small untrained network, for training by hand."""
    study = study_in(project)
    if study.shares.test and not study.shares.validation:
        study = replace(study, shares=replace(study.shares, validation=min(20, 90 - study.shares.test)))
    project = _with_patterns(project, study)
    network = plain_network(project.sets[0].patterns, [8], study.shares.seed)
    settings = Settings(epochs=200, patience=20 if study.shares.validation else 0, seed=study.shares.seed)
    return replace(
        project, network=_named(network, study.recipe, study.table.name), rule=Adam(decay=1e-3), settings=settings
    )


def fit(project: Project, report: Report = lambda _: None) -> Project:
    """Patterns and a trained network. The test rows take no part."""
    study = study_in(project)
    project = _with_patterns(project, study)
    network = _named(
        fit_network(project.sets[0].patterns, study.shares.seed, report, study.originals[study.parts[0]]),
        study.recipe,
        study.table.name,
    )
    return replace(
        project, network=network, rule=Adam(1e-4, decay=1e-3), settings=Settings(epochs=10, seed=study.shares.seed)
    )


def _pooled(parts: list[Scores], name: str) -> Scores:
    arrays: dict[str, Any] = {
        key: np.concatenate([getattr(each, key) for each in parts])
        for key in ("rows", "targets", "outputs", "actual", "answers")
    }
    order, fold = arrays["rows"].argsort(), np.repeat(np.arange(len(parts)), [len(each) for each in parts])
    return replace(replace(parts[0], **arrays).take(order), name=name, fold=fold[order])


def _check_folds(folds: int, count: int) -> None:
    if not 2 <= folds <= count:
        raise NnsimError(f"{count:,} rows cannot be cross-validated in {folds} folds. Use 2 to {count:,}.")


def cross_validate_fit(study: Study, folds: int = 5, report: Report = lambda _: None) -> Scores:
    """Each usable row is answered by a recipe and a network that were made without it."""
    rows, table, parts = study.usable_rows, study.table, list[Scores]()
    _check_folds(folds, len(np.unique(study.originals[rows])))
    target = study.recipe.target  # a fold may lack a rare class, whose output must still be there
    for number, held_out in enumerate(study.dealt(rows, [1] * folds)):
        training = np.setdiff1d(rows, held_out)
        recipe = study.recipe_for(training, target if target.values else None)
        network = fit_network(
            recipe.patterns(table.take(training)),
            study.shares.seed,
            lambda share: report((len(parts) + share) / folds),
            study.originals[training],
        )
        answerer = Answerer(network, None, recipe=recipe)
        parts.append(answerer.scores(recipe.patterns(table.take(held_out)), str(number), held_out))
    return _pooled(parts, f"{folds}-fold cross-validation")


def cross_validate_network(project: Project, folds: int = 5, report: Report = lambda _: None) -> Scores:
    """Over the training set: the project's network, from new weights, with its rule and settings."""
    from nnsim.training.trainer import Trainer

    whole, settings = next((each for each in project.sets if each.use == "training"), None), project.settings
    if whole is None:
        raise NnsimError("There is no training set to cross-validate on. Give a set that role.")
    patterns, validation, parts = whole.patterns, project.patterns("validation"), list[Scores]()
    groups = (
        project.study.originals[whole.rows] if project.study and whole.rows is not None else np.arange(len(patterns))
    )
    _check_folds(folds, len(np.unique(groups)))
    if is_sequential(project.network):
        raise NnsimError("Folds would tear the sequence apart. Split off its end as a test set instead.")
    meaning = Answerer.of(project)
    for number, picks in enumerate(deal(strata_of(patterns), [1] * folds, settings.seed, groups)):
        start, training = (
            initialised_for(project.network, project.rule, patterns, settings.seed + number),
            patterns.take(np.delete(np.arange(len(patterns)), picks)),
        )
        run = Trainer(start, training, project.rule, settings, validation).finish(
            lambda trainer: report((len(parts) + trainer.epochs_done / max(settings.epochs, 1)) / folds)
        )
        if run.diverged:
            raise NnsimError(f"Fold {number + 1}: {run.message}")
        scores = replace(meaning, network=run.network).scores(
            patterns.take(picks), "", picks if whole.rows is None else whole.rows[picks]
        )
        parts.append(replace(scores, of_table=whole.rows is not None))
    return _pooled(parts, f"{folds}-fold cross-validation")
