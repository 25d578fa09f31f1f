"""Turns a network's outputs into answers: probabilities of named classes, or quantities in the user's units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnsim.analysis.calibration import mixture, softmax
from nnsim.analysis.scores import Scores
from nnsim.data.payoffs import Payoffs
from nnsim.data.recipe import Recipe
from nnsim.data.table import Column, Table, distinct_names
from nnsim.engine.support import needs_targets
from nnsim.errors import NnsimError, counted
from nnsim.model.arrays import Array
from nnsim.model.families import VECTOR_QUANTISER, family_of
from nnsim.model.limits import MAX_CLASS_NUMBERS
from nnsim.model.naming import output_names
from nnsim.model.network import Network
from nnsim.model.patterns import Patterns
from nnsim.training.exposure import was_trained_on
from nnsim.training.project import Project

_LEAST_TO_CALIBRATE = 20  # rows
HONESTY = "test", "validation", "training", "unused"  # the order in which sets are reported on


@dataclass(frozen=True)
class Answerer:
    network: Network
    training: Patterns | None  # shows what the outputs mean, unless a recipe does
    validation: Patterns | None = None
    recipe: Recipe | None = None

    @classmethod
    def of(cls, project: Project, patterns: Patterns | None = None) -> "Answerer":
        """For judging `patterns`, on which it is then not calibrated."""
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
        return cls(network, project.patterns() or patterns, None if validation is patterns else validation, recipe)

    @cached_property
    def _levels(self) -> tuple[float, float]:
        is_usual = self.recipe or self._numbers is not None
        return (0, 1) if is_usual or not self.training else self.training.levels or (0, 1)

    @cached_property
    def _numbers(self) -> Array | None:
        """Of the classes, where the one output is a class number."""
        if family_of(self.network) is not VECTOR_QUANTISER or not self.training or self.training.targets is None:
            return None
        return np.arange(np.clip(self.training.targets.max(), 1, MAX_CLASS_NUMBERS) + 1, dtype=int)

    def _one_of_n(self, values: Array) -> Array:
        return values if self._numbers is None else (values == self._numbers).astype(np.float32)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        patterns = self.training
        if self.recipe or not patterns:
            return self.recipe.classes if self.recipe else ()
        if self._numbers is not None and patterns.targets is not None:
            named = dict(
                zip(patterns.targets[:, 0].tolist(), () if patterns.classes is None else patterns.classes, strict=False)
            )
            return tuple(distinct_names(named.get(number) or str(number) for number in self._numbers.tolist()))
        if patterns.winners is not None:
            return tuple(output_names(self.network, patterns))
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
        targets = self._one_of_n(targets)
        return np.asarray(
            targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0] > sum(self._levels) / 2, np.intp
        )

    def outputs(self, patterns: Patterns) -> Array:
        from nnsim.engine.evaluator import Evaluator

        outputs = Evaluator()(self.network, patterns).outputs
        if not np.isfinite(outputs).all():
            raise NnsimError("Some of the network's outputs are not finite. Train it again from new weights.")
        return self._one_of_n(outputs)

    def _logarithms(self, outputs: Array) -> Array:
        low, high = self._levels
        shares = (outputs.astype(np.float64) - low) / (high - low)
        return np.asarray(np.log(np.maximum(shares if shares.shape[1] > 1 else np.hstack([1 - shares, shares]), 1e-12)))

    @cached_property
    def sharpness(self) -> float | None:
        """The factor on the log-probabilities that fits the validation rows best."""
        held_out = self.validation
        if held_out is None or held_out.targets is None or len(held_out) < _LEAST_TO_CALIBRATE:
            return None
        truth = np.eye(len(self.classes))[self._truth(held_out)]
        return max(
            float(mixture([self._logarithms(self.outputs(held_out))], truth, with_biases=False).weights[0]), 1e-3
        )

    def answers(self, outputs: Array) -> Array:
        if self.classes:
            return softmax(self._logarithms(outputs) * (self.sharpness or 1))
        return self.recipe.target.unscaled(outputs) if self.recipe else outputs.astype(np.float64)

    def scores(self, patterns: Patterns, name: str, rows: Array | None = None, is_held_out: bool = True) -> Scores:
        """`rows` are those of the table, if the patterns came from one."""
        targets = patterns.remapped_targets
        if targets is None or not len(patterns):
            raise NnsimError("These patterns have no targets to compare the answers with. Choose another set.")
        outputs = self.outputs(patterns)
        actual = self._truth(patterns) if self.classes else self.answers(targets)
        is_calibrated = not self.classes or self.sharpness is not None or self.network.progress.is_calibrated
        picked = np.arange(len(patterns)) if rows is None else rows
        return Scores(
            name,
            picked,
            self._one_of_n(targets),
            outputs,
            self.classes,
            actual,
            self.answers(outputs),
            is_held_out,
            is_calibrated,
            rows is not None,
        )


def assess(project: Project, index: int | None = None) -> Scores:
    """The results on one of the project's sets, by default the test set."""
    if not project.sets:
        raise NnsimError("There are no patterns to judge the network on. Open some, or fit a table.")
    rank = [HONESTY.index(each.use) for each in project.sets]
    chosen = project.sets[int(np.argmin(rank)) if index is None else index]
    name = chosen.patterns.name or chosen.use
    is_held_out = not was_trained_on(project, chosen)
    return Answerer.of(project, chosen.patterns).scores(chosen.patterns, name, chosen.rows, is_held_out)


def answer_columns(
    answers: Array, classes: tuple[str, ...], recipe: Recipe | None, payoffs: Payoffs | None
) -> list[Column]:
    if not classes:
        names = ["prediction"] if answers.shape[1] == 1 else [f"prediction {k + 1}" for k in range(answers.shape[1])]
        if recipe and recipe.target.kind == "date":
            return [Column(names[0], "date", answers[:, 0].round())]
        return [Column.of_floats(name, values) for name, values in zip(names, answers.T, strict=True)]
    columns = [Column("prediction", "text", answers.argmax(axis=1).astype(np.int32), classes)]
    if recipe and recipe.target.kind == "number":
        columns = [Column("prediction", "number", np.array(classes, np.float64)[columns[0].values])]
    columns += [Column.of_floats(f"p_{name}", values) for name, values in zip(classes, answers.T, strict=True)]
    if payoffs and payoffs.covers(classes):
        payoffs = payoffs.ordered(classes)
        expected = answers @ payoffs.matrix.T
        columns.append(Column("decision", "text", payoffs.decide(answers).astype(np.int32), payoffs.actions))
        columns.append(Column.of_floats("expected_gain", expected.max(axis=1) - expected[:, 0]))
    return columns


def answered_rows(project: Project, scores: Scores, answers_first: bool = False) -> Table:
    """The rows that were judged, each with its answer."""
    answers = answer_columns(scores.answers, scores.classes, project.recipe, project.payoffs)
    if scores.classes and not scores.of_table:
        answers[0] = Column("prediction", "text", scores.predicted.astype(np.int32), scores.answer_names)
    if scores.of_table and project.study:
        own = project.study.table.take(scores.rows)
    else:
        truth = [Column("target", "text", scores.actual.astype(np.int32), scores.classes)] if scores.classes else []
        truth = truth or [Column.of_floats(f"target {k}", values) for k, values in enumerate(scores.actual.T, 1)]
        own = Table((Column("pattern", "number", scores.rows + 1.0), *truth))
    if answers_first and scores.of_table and project.study:
        target = own.column(project.study.target)
        return Table((target,)).beside([*answers, *(each for each in own.columns if each is not target)])
    return own.beside(answers)


def score(project: Project, table: Table) -> Table:
    """Every row, in its order, with the answer; with payoffs also the decision and its gain over doing nothing."""
    if project.recipe is None:
        raise NnsimError("This network has no recipe for a table's columns. Fit one to a table first.")
    answerer, inputs = Answerer.of(project), Patterns(project.recipe.encode(table))
    project.recipe.warn_of_surprises(table)
    answers = answerer.answers(answerer.outputs(inputs))
    return table.beside(answer_columns(answers, answerer.classes, project.recipe, project.payoffs))
