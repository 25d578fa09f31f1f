"""From a study to a project with patterns, a network and its results; and cross-validation of either."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.autofit import leaks
from nnsim.autofit.ensemble import fit_ensemble
from nnsim.autofit.members import SOFTMAX, plain_network
from nnsim.autofit.merging import merged
from nnsim.autofit.search import Clock
from nnsim.autofit.wide import Effort
from nnsim.core.arrays import Array
from nnsim.engine.history import Stop
from nnsim.errors import NnsimError, Report, counted
from nnsim.evaluation.importance import as_shares, error_growth
from nnsim.evaluation.prediction import Predictor
from nnsim.evaluation.ranges import ranges_for
from nnsim.evaluation.scores import Scores
from nnsim.network import edits
from nnsim.network.family import is_sequential
from nnsim.network.network import LINEAR, Network, Progress
from nnsim.patterns.pattern_edits import strata_of
from nnsim.patterns.patterns import Patterns
from nnsim.project.assessment import Assessment, digest_of
from nnsim.project.project import USES, PatternSet, Project
from nnsim.rules import Adam
from nnsim.tables.recipe import Coder, Recipe
from nnsim.tables.split import Fold, Split
from nnsim.tables.study import RANDOM, Study
from nnsim.tables.treatments import LEAVE_OUT, LOGARITHMIC, ONE_OF_N
from nnsim.tables.weights import repeated
from nnsim.training.fitting import initialised_for
from nnsim.training.settings import Settings

USUAL_SECONDS, _FIXED_SHARE = 8.0, 0.3  # for up to 5,000 rows
_LEAST_TO_JUDGE = 6  # rows
_EFFORT_IN_JUDGING = 0.7  # so the figures err on the low side
_IMPORTANCE_ROWS = 3000  # over all folds


def study_in(project: Project) -> Study:
    if project.study is None:
        raise NnsimError("This project has no table. Import one.")
    return project.study


def _part_of(report: Report, start: float, end: float) -> Report:
    return lambda share: report(start + (end - start) * share)


def _with_model(project: Project, study: Study, recipe: Recipe, parts: Sequence[Array]) -> Project:
    """Sets made for another recipe would not fit this one, so they go."""
    sets = tuple(
        PatternSet(recipe.patterns(study.cases.take(rows), f"{study.table.name} {use}".strip()), use, rows)
        for rows, use in zip(parts, USES, strict=False)
        if len(rows)
    )
    payoffs = project.payoffs
    if payoffs and not any(payoffs.covers(each.values) for each in recipe.targets):
        payoffs = None
    return replace(
        project, sets=sets, study=study, recipe=recipe, payoffs=payoffs, runs=(), origin=None, assessments=()
    )


def _named(network: Network, recipe: Recipe, name: str) -> Network:
    network = edits.set_units(network, network.input_units, name=recipe.input_names)
    return replace(edits.set_units(network, network.output_units, name=recipe.output_names), name=name)


def prepare(project: Project) -> Project:
    """Patterns and a small untrained network, for training by hand."""
    study = study_in(project)
    if study.shares.test and not study.shares.validation:
        study = replace(study, shares=replace(study.shares, validation=min(20, 90 - study.shares.test)))
    if not len(study.parts[0]):
        raise NnsimError("No row has all the targets. Choose fewer, or use the automatic fit.")
    recipe = study.recipe_for(study.parts[0])
    project = _with_model(project, study, recipe, study.parts)
    network = plain_network(project.sets[0].patterns, [8], study.shares.seed)
    for coder, span in zip(recipe.targets, recipe.output_spans, strict=True):
        network = edits.set_units(network, network.output_units[span], activation=SOFTMAX if coder.values else LINEAR)
    settings = Settings(epochs=200, patience=20 if study.shares.validation else 0, seed=study.shares.seed)
    return replace(project, network=_named(network, recipe, study.table.name), rule=Adam(decay=1e-3), settings=settings)


def _clock_of(recipe: Recipe) -> Clock:
    clocks = [(coder, span) for coder, span in zip(recipe.inputs, recipe.spans, strict=True) if coder.is_clock]
    trends = [(span.start, span.start + 1 + 2 * len(coder.cycles)) for coder, span in clocks if coder.looks_ahead]
    seasons = [
        span.start + 1 + 2 * k + wave
        for coder, span in clocks
        for k, cycle in enumerate(coder.cycles)
        for wave in (0, 1)
        if cycle.startswith("year")
    ]
    series = [
        slice(span.start, span.start + coder.code.shape[1])
        for coder, span in zip(recipe.inputs, recipe.spans, strict=True)
        if coder.coding == ONE_OF_N and len(coder.code) > 2
    ]
    series = sorted(series, key=lambda span: span.start - span.stop)[:3]  # those with the most categories
    return Clock([span.start for _, span in clocks], trends[0] if trends else None, seasons, series)


def _with_right_sum(network: Network, output: int, coder: Coder, patterns: Patterns, total: float) -> Network:
    """Answers that are cut off at what is possible, or that come from a logarithm, would add up wrongly."""
    from scipy.optimize import brentq

    outputs = Predictor(network, None).all_outputs(Patterns(patterns.inputs))[:, output].astype(np.float64)

    def excess(shift: float) -> float:
        return float(coder.quantity(outputs + shift).sum() - total)

    if not excess(-3) < 0 < excess(3):
        return network
    unit = network.output_units[output]
    return edits.set_units(network, [unit], bias=network.biases[unit] + brentq(excess, -3, 3, xtol=1e-7))


def with_odds(network: Network, odds: Array) -> Network:
    """The `network` with the odds of each of its classes multiplied by these."""
    return edits.set_units(network, network.output_units, bias=network.biases[network.output_units] + np.log(odds))


def _fitted(study: Study, recipe: Recipe, rows: Array, report: Report, effort: Effort) -> Network:
    """A network that has learned each target from those of these rows that have it."""
    ensembles, quantities, odds = [], [], np.concatenate([study.odds(each) for each in recipe.targets])
    for place, coder in enumerate(recipe.targets):
        own = rows[~study.cases.column(coder.name).gaps[rows]]
        own = own if study.weights is None else repeated(own, study.weights[own])
        patterns = replace(recipe, target=coder, more_targets=()).patterns(study.cases.take(own))
        is_amount = coder.least is not None and coder.least >= 0 and coder.coding != LOGARITHMIC
        ensembles.append(
            fit_ensemble(
                patterns,
                study.only(coder.name).split.take(own),
                study.shares.seed,
                _part_of(report, place / len(recipe.targets), (place + 1) / len(recipe.targets)),
                float(coder.scaled(0.0)) if is_amount else None,
                _clock_of(recipe),
                effort,
            )
        )
        # A forecast starts from the latest level, so it need not add up over the past.
        if not coder.values and (coder.coding == LOGARITHMIC or not study.structure.time):
            total = float(study.cases.column(coder.name).values[own].sum())
            quantities.append((recipe.output_spans[place].start, coder, patterns, total))
    network = merged(len(recipe.input_names), ensembles)
    network = with_odds(network, odds)
    for quantity in quantities:
        network = _with_right_sum(network, *quantity)
    return replace(network, progress=Progress(is_calibrated=all(each.is_calibrated for each in ensembles)))


def _pooled(parts: list[Scores], name: str, is_cross_validation: bool = True) -> Scores:
    arrays: dict[str, Any] = {
        key: np.concatenate([getattr(each, key) for each in parts])
        for key in ("rows", "targets", "outputs", "actual", "answers")
    }
    order, fold = arrays["rows"].argsort(), np.repeat(np.arange(len(parts)), [len(each) for each in parts])
    return replace(
        replace(parts[0], **arrays).take(order), name=name, fold=fold[order] if is_cross_validation else None
    )


def _check_folds(folds: int, count: int) -> None:
    if not 2 <= folds <= count:
        raise NnsimError(f"{count:,} rows cannot be cross-validated in {folds} folds. Use 2 to {count:,}.")


def judging_folds(study: Study, n_folds: int) -> list[Fold]:
    """The table's rows in so many folds, or with 0 those for training and for the test."""
    rows, shares = study.usable_rows, study.shares
    split = study.split.take(rows)
    if n_folds:
        folds = split.folds(min(n_folds, split.n_groups), shares.seed)
    else:
        folds = split.hold_out((shares.test or 20) / 100, shares.seed)
    return [Fold(rows[a.training], rows[a.held_out]) for a in folds if len(a.training) > 1 and len(a.held_out)]


def _judged(study: Study, n_folds: int, report: Report, effort: Effort) -> tuple[Scores, dict[str, float]] | None:
    """Held-out rows are answered by a recipe and a network that were made without them. Also weighs the columns."""
    folds, parts, growths = judging_folds(study, n_folds), list[Scores](), []
    effort = effort.times(_EFFORT_IN_JUDGING / max(len(folds), 1) ** 0.85)
    for number, fold in enumerate(folds):
        recipe = study.recipe_for(fold.training)
        network = _fitted(
            study, recipe, fold.training, _part_of(report, number / len(folds), (number + 1) / len(folds)), effort
        )
        patterns = recipe.patterns(study.cases.take(fold.held_out))
        scores = Predictor(network, None, recipe=recipe).scores(patterns, "", fold.held_out)
        if not scores.classes:  # exactly as in the table
            scores = replace(scores, actual=study.cases.column(study.target).values[fold.held_out, None])
        parts.append(scores)
        growths.append(error_growth(network, recipe, patterns, most_rows=_IMPORTANCE_ROWS // len(folds) + 50))
    if not parts:
        return None
    if study.split.take(study.usable_rows).moments is None:
        name = f"{len(folds)}-fold cross-validation" if n_folds else "the test rows"
    else:
        name = "the later rows, stretch by stretch" if n_folds else "the latest rows"
    scores = _pooled(parts, name, n_folds > 0)
    return replace(scores, blocks=study.split.take(scores.rows).blocks), as_shares(growths)


def _error_of(scores: Scores) -> float:
    """The share of the target's variance that the answers leave unexplained."""
    truth = scores.targets.astype(np.float64) if scores.classes else scores.actual
    return float(np.sum((scores.answers - truth) ** 2) / max(np.sum((truth - truth.mean(axis=0)) ** 2), 1e-300))


def _assessment(study: Study, recipe: Recipe, report: Report, effort: Effort) -> Assessment | None:
    """Judge the automatic fit on held-out rows of a `study` that has one target. `recipe` is the model's."""
    shares, (time, group, *_) = study.shares, study.structure
    if len(study.usable_rows) < _LEAST_TO_JUDGE or not (shares.folds or shares.test):
        return None
    # One long stretch at the end is most like the rows to come. Short ones in turn would flatter the model.
    n_folds = 0 if time else shares.folds
    judged = _judged(study, n_folds, _part_of(report, 0, 0.6), effort)
    if judged is None:
        return None
    # With other inputs, whole numbers might be taken for another kind of target.
    study = study.treating(study.target)
    scores, others = judged[0], dict[str, Study]()
    if group is not None:
        how = f"time={time.column}" if time else RANDOM
        known = replace(study, shares=replace(shares, split=how))
        others[f"For a '{group.name}' that is known"] = (
            known if group.name in study.chosen else known.treating(group.name, coding=LEAVE_OUT)
        )
    leaking, without = leaks.suspects(study, _error_of(scores) < 0.01) if _error_of(scores) < 0.35 else [], study
    for name in leaking:
        without = without.treating(name, coding=LEAVE_OUT)
    if leaking:
        names, them = " and ".join(f"'{name}'" for name in leaking), "them" if len(leaking) > 1 else "it"
        others[f"{names} may give the target away, so leave {them} out if not known in advance. Without {them}"] = (
            without
        )
    comparisons = {}
    for number, (title, other) in enumerate(others.items()):
        span = 0.6 + 0.4 * np.array([number, number + 1]) / len(others)
        found = _judged(other, n_folds, _part_of(report, *span), effort)
        if found and (other is not without or _error_of(found[0]) > 2 * _error_of(scores) + 0.01):
            comparisons[title] = found[0].estimates
    assert scores.blocks is not None
    ranges, notes = None, [study.split_reason]
    if not scores.classes:
        inputs = recipe.encode(study.cases.take(scores.rows))
        ranges = ranges_for(scores.actual[:, 0], scores.answers[:, 0], inputs, scores.blocks)
    if study.weights is not None:
        notes.append("The rows' weights count in learning; in these figures each row counts once.")
    elif how := shares.weights.strip():
        notes.append(
            f"The classes are weighted ({how}): more of a heavier class is found, and its chances are overstated."
        )
    if effort.is_stopped():
        notes.append("The fit was stopped early, so the model has fewer members than it could.")
    return replace(scores.assessed(" ".join(notes)), comparisons=comparisons, importance=judged[1], ranges=ranges)


def _effort_for(study: Study, is_stopped: Callable[[], bool] = lambda: False) -> Effort:
    """What fits into the `study`'s time on two cores of a laptop, where a part of the usual time is fixed."""
    usual = USUAL_SECONDS * max(len(study.usable_rows) / 5000, 1) ** 0.5
    wanted = study.shares.time / len(study.targets) or usual
    return Effort((wanted / usual - _FIXED_SHARE) / (1 - _FIXED_SHARE), is_stopped)


def fit(project: Project, report: Report = lambda _: None, is_stopped: Callable[[], bool] = lambda: False) -> Project:
    """Fit a model to all rows, and judge it on held-out ones. Once it `is_stopped`, it adds only quick members."""
    study, assessments = study_in(project), []
    recipe, count, effort = study.recipe, len(study.targets), _effort_for(study, is_stopped)
    first = 0.3 if study.shares.folds and not study.structure.time else 0.55  # of the work
    network = _named(
        _fitted(study, recipe, study.usable_rows, _part_of(report, 0, first), effort), recipe, study.table.name
    )
    for place, target in enumerate(study.targets):
        span = first + (1 - first) * np.array([place, place + 1]) / count
        assessments.append(_assessment(study.only(target), recipe, _part_of(report, *span), effort))
    return replace(
        _with_model(project, study, recipe, [study.rows_with(*study.targets)]),
        network=network,
        rule=Adam(eta=1e-4, decay=1e-3),
        settings=Settings(epochs=10, seed=study.shares.seed),
        assessments=tuple(replace(each, digest=digest_of(network)) for each in assessments if each),
    )


def cross_validate_fit(study: Study, folds: int = 5, report: Report = lambda _: None) -> Scores:
    """Of the first target. In a table through time, each stretch is answered from those before it."""
    study = study.only(study.target)
    _check_folds(folds, study.split.take(study.usable_rows).n_groups)
    judged = _judged(study, folds, report, _effort_for(study))
    if judged is None:
        raise NnsimError(f"{counted(len(study.usable_rows), 'row')} are too few to cross-validate. Add some.")
    return judged[0]


def cross_validate_network(project: Project, folds: int = 5, report: Report = lambda _: None) -> Scores:
    """Over the training set: the project's network, from new weights, with its rule and settings."""
    from nnsim.training.trainer import Trainer

    whole, settings = next((each for each in project.sets if each.use == "training"), None), project.settings
    if whole is None:
        raise NnsimError("There is no training set to cross-validate on. Give a set that role.")
    patterns, validation, parts = whole.patterns, project.patterns("validation"), list[Scores]()
    split = Split(strata_of(patterns), np.arange(len(patterns)))
    if project.study and whole.rows is not None:
        split = project.study.split.take(whole.rows)
    _check_folds(folds, split.n_groups)
    if is_sequential(project.network):
        raise NnsimError("Folds would tear the sequence apart. Split off its end as a test set instead.")
    meaning, turns = Predictor.of(project), split.folds(folds, settings.seed)
    for number, fold in enumerate(turns):
        start = initialised_for(project.network, project.rule, patterns, settings.seed + number)
        trainer = Trainer(start, patterns.take(fold.training), project.rule, settings, validation)
        for _ in trainer.slices():
            report((number + trainer.epochs_done / max(settings.epochs, 1)) / len(turns))
        if trainer.stop is Stop.DIVERGED:
            raise NnsimError(f"Fold {number + 1}: {trainer.message}")
        rows = fold.held_out if whole.rows is None else whole.rows[fold.held_out]
        scores = replace(meaning, network=trainer.network()).scores(patterns.take(fold.held_out), "", rows)
        parts.append(replace(scores, of_table=whole.rows is not None))
    return _pooled(parts, f"{folds}-fold cross-validation")
