"""Turns a network's outputs into answers: probabilities of named classes, or quantities in the user's units."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import MAX_CLASS_NUMBERS
from nnsim.engine.requirements import needs_targets
from nnsim.errors import NnsimError, counted
from nnsim.evaluation.calibration import mixture, softmax
from nnsim.evaluation.scores import Scores
from nnsim.network.family import traits_of
from nnsim.network.network import Network
from nnsim.patterns.naming import output_names
from nnsim.patterns.patterns import Patterns
from nnsim.project.exposure import was_trained_on
from nnsim.project.project import Project
from nnsim.tables.payoffs import Payoffs
from nnsim.tables.recipe import Coder, Recipe
from nnsim.tables.table import Column, Table, distinct_names, folded

_LEAST_TO_CALIBRATE = 20  # rows
_PRODUCTS_FOR_A_THREAD = 5_000_000_000  # with fewer, laying the network out again costs too much
HONESTY = "test", "validation", "training", "unused"  # the order in which sets are reported on


@dataclass(frozen=True)
class Predictor:
    network: Network
    training: Patterns | None  # shows what the outputs mean, unless a recipe does
    validation: Patterns | None = None
    recipe: Recipe | None = None
    place: int = 0  # of the target among the recipe's

    @classmethod
    def of(cls, project: Project, patterns: Patterns | None = None, place: int = 0) -> Predictor:
        """A predictor for judging `patterns`. It is never calibrated on those same patterns."""
        validation, recipe, network = project.patterns("validation"), project.recipe, project.network
        if not needs_targets(network):
            raise NnsimError("This network gives no answers to judge. See Map or Recall under Inside.")
        if recipe and (len(recipe.input_names), len(recipe.output_names)) != (network.n_inputs, network.n_outputs):
            raise NnsimError(
                f"The recipe has {counted(len(recipe.input_names), 'input')} and "
                f"{counted(len(recipe.output_names), 'output')}, "
                f"the network {network.n_inputs} and {network.n_outputs}. Undo the change to the network, "
                "or fit the table again."
            )
        return cls(
            network, project.patterns() or patterns, None if validation is patterns else validation, recipe, place
        )

    @property
    def target(self) -> Coder | None:
        return self.recipe.targets[self.place] if self.recipe else None

    def own(self, values: Array) -> Array:
        """Of outputs or targets, those of this target. Its classes share a softmax with those of the others."""
        if not self.recipe or not self.recipe.more_targets:
            return values
        values = values[:, self.recipe.output_spans[self.place]]
        return values / np.maximum(values.sum(axis=1, keepdims=True), 1e-37) if self.classes else values

    @cached_property
    def _levels(self) -> tuple[float, float]:
        is_usual = self.recipe or self._numbers is not None
        return (0, 1) if is_usual or not self.training else self.training.levels or (0, 1)

    @cached_property
    def _numbers(self) -> Array | None:
        """The numbers of the classes, where the one output is a class number."""
        if not traits_of(self.network).answers_class_number or not self.training or self.training.targets is None:
            return None
        return np.arange(np.clip(self.training.targets.max(), 1, MAX_CLASS_NUMBERS) + 1, dtype=int)

    def _one_of_n(self, values: Array) -> Array:
        return values if self._numbers is None else (values == self._numbers).astype(np.float32)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        patterns = self.training
        if self.recipe or not patterns:
            return self.target.values if self.target else ()
        if self._numbers is not None and patterns.targets is not None:
            named = dict(
                zip(patterns.targets[:, 0].tolist(), () if patterns.classes is None else patterns.classes, strict=False)
            )
            return tuple(distinct_names(named.get(number) or str(number) for number in self._numbers.tolist()))
        if patterns.winners is not None:
            return tuple(output_names(self.network, patterns, sign=""))
        if patterns.levels is None or patterns.n_outputs > 1:
            return ()
        truth = self._truth(patterns)
        names = [set() if patterns.classes is None else set(patterns.classes[truth == k].tolist()) for k in (0, 1)]
        if len(names[0]) == len(names[1]) == 1 and len(names[0] | names[1] - {""}) == 2:
            return names[0].pop(), names[1].pop()
        return tuple(f"{level:g}" for level in patterns.levels)

    def _truth(self, patterns: Patterns) -> Array:
        targets = patterns.remapped_targets
        assert targets is not None
        targets = self._one_of_n(self.own(targets))
        return np.asarray(
            targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0] > sum(self._levels) / 2, np.intp
        )

    def outputs(self, patterns: Patterns) -> Array:
        return self._one_of_n(self.own(self.all_outputs(patterns)))

    def all_outputs(self, patterns: Patterns) -> Array:
        from nnsim.engine.evaluator import Evaluator

        count = min(len(patterns) * self.network.n_products // _PRODUCTS_FOR_A_THREAD, os.process_cpu_count() or 1)
        if count > 1 and traits_of(self.network).is_feed_forward and self.recipe:
            parts = [Patterns(rows) for rows in np.array_split(patterns.inputs, count)]
            with ThreadPoolExecutor(count) as pool:
                outputs = np.vstack(list(pool.map(lambda part: Evaluator()(self.network, part).outputs, parts)))
        else:
            outputs = Evaluator.for_thread()(self.network, patterns).outputs
        if not np.isfinite(outputs).all():
            raise NnsimError("Some of the network's outputs are not finite. Train it again from new weights.")
        return outputs

    def _logarithms(self, outputs: Array) -> Array:
        low, high = self._levels
        shares = (outputs.astype(np.float64) - low) / (high - low)
        return np.asarray(np.log(np.maximum(shares if shares.shape[1] > 1 else np.hstack([1 - shares, shares]), 1e-12)))

    @cached_property
    def sharpness(self) -> float | None:
        """The factor on the log-probabilities that fits the validation rows best."""
        held_out = self.validation
        if held_out is None or held_out.targets is None or len(held_out) < _LEAST_TO_CALIBRATE:
            return self.target.sharpness if self.target else None
        truth = np.eye(len(self.classes))[self._truth(held_out)]
        return max(
            float(mixture([self._logarithms(self.outputs(held_out))], truth, with_biases=False).weights[0]), 1e-3
        )

    def answers(self, outputs: Array) -> Array:
        if not self.classes:
            return self.target.quantity(outputs) if self.target else outputs.astype(np.float64)
        probabilities = softmax(self._logarithms(outputs) * (self.sharpness or 1))
        return self.target.tempered(probabilities) if self.target else probabilities

    def scores(
        self,
        patterns: Patterns,
        name: str,
        rows: Array | None = None,
        is_held_out: bool = True,
        outputs: Array | None = None,
    ) -> Scores:
        """`rows` are those of the table, if the patterns came from one. `outputs` spare running the network."""
        if patterns.remapped_targets is None or not len(patterns):
            raise NnsimError("These patterns have no targets to compare the answers with. Choose another set.")
        outputs, targets = self.outputs(patterns) if outputs is None else outputs, self.own(patterns.remapped_targets)
        if self.classes:
            actual = self._truth(patterns)
        else:
            actual = self.target.unscaled(targets) if self.target else targets.astype(np.float64)
        return Scores(
            name,
            np.arange(len(patterns)) if rows is None else rows,
            self._one_of_n(targets),
            outputs,
            self.classes,
            actual,
            self.answers(outputs),
            is_held_out,
            not self.classes or self.sharpness is not None or self.network.progress.is_calibrated,
            rows is not None,
            target=self.target.name if self.target else "",
        )


def place_of_target(project: Project, target: str | None) -> int:
    names = [folded(each.name) for each in project.recipe.targets] if project.recipe else []
    if target is not None and folded(target) not in names:
        raise NnsimError(f"'{target}' is no target of this model. It has: {', '.join(names) or 'none'}.")
    return 0 if target is None else names.index(folded(target))


def assess(project: Project, index: int | None = None, target: str | None = None) -> Scores:
    """A `project`'s results on rows that were not learned from: those of the automatic fit, or else on the test set.

    `index` chooses one of the project's sets instead, and `target` one of several.
    """
    place, kept = place_of_target(project, target), project.current_assessments
    if index is None and project.recipe:
        for assessment in kept:
            if assessment.target == project.recipe.targets[place].name:
                return Scores.of(assessment)
    if not project.sets:
        raise NnsimError("There are no patterns to judge the network on. Open some, or fit a table.")
    rank = [HONESTY.index(each.use) for each in project.sets]
    chosen = project.sets[int(np.argmin(rank)) if index is None else index]
    predictor, name = Predictor.of(project, chosen.patterns, place), chosen.patterns.name or chosen.use
    scores = predictor.scores(chosen.patterns, name, chosen.rows, not was_trained_on(project, chosen))
    if project.study and chosen.rows is not None:
        with suppress(NnsimError):  # the study may be in the middle of a change
            return replace(scores, blocks=project.study.split.take(chosen.rows).blocks)
    return scores


def answer_columns(
    answers: Array,
    classes: tuple[str, ...],
    target: Coder | None,
    payoffs: Payoffs | None,
    is_one_of_several: bool = False,
    ends: tuple[Array, Array] | None = None,
) -> list[Column]:
    """The `answers` as table columns, with the `ends` of a quantity's interval.

    With several targets, the titles say which one they are of.
    """
    of = f"_{target.name}" if target and is_one_of_several else ""
    if not classes:
        names = (
            [f"prediction{of}"] if answers.shape[1] == 1 else [f"prediction {k + 1}" for k in range(answers.shape[1])]
        )
        values = list(answers.T)
        if ends and target:
            names += [f"low{of}", f"high{of}"]
            values += [np.clip(each, target.least, target.most) for each in ends]
        if target and target.kind == "date":
            return [Column(name, "date", each.round()) for name, each in zip(names, values, strict=True)]
        return [Column.of_floats(name, each) for name, each in zip(names, values, strict=True)]
    columns = [Column(f"prediction{of}", "text", answers.argmax(axis=1).astype(np.int32), classes, is_declared=True)]
    if target and target.kind == "number":
        columns = [Column(f"prediction{of}", "number", np.array(classes, np.float64)[columns[0].values])]
    columns += [Column.of_floats(f"p{of}_{name}", values) for name, values in zip(classes, answers.T, strict=True)]
    if payoffs and payoffs.covers(classes):
        payoffs = payoffs.ordered(classes)
        expected = answers @ payoffs.matrix.T
        columns.append(Column(f"decision{of}", "text", payoffs.decide(answers).astype(np.int32), payoffs.actions))
        columns.append(Column.of_floats(f"expected_gain{of}", expected.max(axis=1) - expected[:, 0]))
    return columns


def answered_rows(project: Project, scores: Scores, answers_first: bool = False) -> Table:
    """The rows that were judged, each with its answer. A model without rows has none."""
    if scores.is_pooled:
        return Table(())
    targets = project.recipe.targets if project.recipe else ()
    target = next((each for each in targets if each.name == scores.target), None)
    answers = answer_columns(scores.answers, scores.classes, target, project.payoffs)
    if scores.classes and not scores.of_table:
        answers[0] = Column("prediction", "text", scores.predicted.astype(np.int32), scores.answer_names)
    if scores.of_table and project.study:
        own = project.study.table.take(scores.rows)
    else:
        truth = [Column("target", "text", scores.actual.astype(np.int32), scores.classes)] if scores.classes else []
        truth = truth or [Column.of_floats(f"target {k}", values) for k, values in enumerate(scores.actual.T, 1)]
        own = Table((Column("pattern", "number", scores.rows + 1.0), *truth))
    if answers_first and (first := own.find(scores.target)) is not None:
        return Table((first,)).beside([*answers, *(each for each in own.columns if each is not first)])
    return own.beside(answers)


def answers_for(project: Project, table: Table) -> list[list[Column]]:
    """For each target, the columns of its answers."""
    if project.recipe is None:
        raise NnsimError("This network has no recipe for a table's columns. Fit one to a table first.")
    predictors = [Predictor.of(project, place=place) for place in range(len(project.recipe.targets))]
    inputs, found = project.recipe.encode(table), []
    outputs, kept = (
        predictors[0].all_outputs(Patterns(inputs)),
        {a.target: a.ranges for a in project.current_assessments},
    )
    for each, target in zip(predictors, project.recipe.targets, strict=True):
        answers, ranges = each.answers(each.own(outputs)), kept.get(target.name)
        ends = (
            ranges.around(answers[:, 0], inputs)
            if ranges and len(ranges.widening) in (0, inputs.shape[1] + 1)
            else None
        )
        found.append(answer_columns(answers, each.classes, target, project.payoffs, len(predictors) > 1, ends))
    return found
