"""nnsim as estimators for scikit-learn's pipelines and searches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nnsim import api, rules
from nnsim.autofit import modelling
from nnsim.autofit.members import plain_network
from nnsim.core.arrays import Array
from nnsim.errors import counted
from nnsim.evaluation.prediction import Predictor
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project
from nnsim.tables.study import AUTO, RANDOM, Study
from nnsim.tables.table import Column, Table, distinct_names
from nnsim.tables.table_edits import as_table
from nnsim.tables.treatments import FLAG, ONE_OF_N, STANDARDISE, Treatment
from nnsim.tables.weights import repeated


def _name_of(y: Any) -> str:
    return y.name if isinstance(y, pd.Series) and isinstance(y.name, str) and y.name.strip() else "target"


def _is_frame(X: Any) -> bool:
    """A DataFrame of numbers without titles counts as the array that it was made from."""
    if not isinstance(X, pd.DataFrame):
        return False
    return any(isinstance(name, str) for name in X.columns) or any(kind.kind not in "iuf" for kind in X.dtypes)


class _Network(BaseEstimator):  # type: ignore[misc]
    """By default the automatic fit, which takes about so much `time` in seconds, or with 0 what suits the table.

    With `layers`, the sizes of hidden ReLU layers, or with a `rule`, it is a plain network trained for so many
    `epochs`. X may be a DataFrame with text, dates and gaps. After `fit`, `model_` is the project, without rows.
    """

    def __init__(
        self,
        layers: Sequence[int] | None = None,
        rule: rules.Rule | None = None,
        epochs: int = 100,
        time: float = 0,
        random_state: Any = 0,
    ) -> None:
        self.layers, self.rule, self.epochs, self.time, self.random_state = layers, rule, epochs, time, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: Any, is_new: bool) -> Table:
        if not _is_frame(X):
            X = validate_data(self, X, reset=is_new, dtype=np.float64, ensure_all_finite="allow-nan", copy=True)
            names = self._names if not is_new else [f"x{k}" for k in range(X.shape[1])]
            return Table(tuple(Column(name, "number", values) for name, values in zip(names, X.T, strict=True)))
        validate_data(self, X, reset=is_new, skip_check_array=True)
        if is_new:
            return as_table(X)
        assert self.model_.recipe
        return as_table(X.set_axis(self._names[: X.shape[1]], axis=1), self.model_.recipe.kinds)

    def _checked(self, y: Any, table: Table, dtype: Any) -> Array:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
        check_consistent_length(np.empty(len(table)), y)
        if len(y) < 2:
            raise ValueError(f"There is {counted(len(y), 'sample')}, and nothing to learn from. Give at least 2.")
        return np.array(y)

    def _fit(self, table: Table, target: Column, weights: Array | None, is_frame: bool) -> None:
        self._names: list[str] = table.names
        table, rows = table.beside([target]), np.arange(len(table))
        if weights is not None:
            is_whole = not np.any(weights % 1) and 0 < weights.sum() <= 20 * len(rows)
            rows = np.repeat(rows, weights.astype(int)) if is_whole else repeated(rows, weights)
        chosen = {table.names[-1]: Treatment(ONE_OF_N if target.kind == "text" else STANDARDISE)}
        if not is_frame:  # plain numbers have no meaning to find, and nor has their order
            numbers = np.column_stack([each.values[rows] for each in table.columns])
            rows = rows[
                np.argsort(pd.util.hash_pandas_object(pd.DataFrame(numbers), index=False).to_numpy(), kind="stable")
            ]
            for each in table.columns[:-1]:
                if not each.gaps[rows].all():
                    chosen[each.name] = (
                        Treatment(STANDARDISE, FLAG) if each.gaps[rows].any() else Treatment(STANDARDISE)
                    )
        seed = self.random_state
        seed = seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**20)
        shares = {"test": 0, "folds": 0, "seed": seed, "time": self.time, "split": AUTO if is_frame else RANDOM}
        study = replace(Study.of(table.take(rows), table.names[-1], **shares), chosen=chosen)
        if self.layers is None and self.rule is None:
            model = modelling.fit(Project(study=study))
        else:
            patterns, rule = study.recipe.patterns(study.cases), self.rule or rules.Adam(eta=0.003, batch=32)
            start = plain_network(patterns, (100,) if self.layers is None else self.layers, int(seed))
            model = Project(
                api.train(start, patterns, rule, epochs=self.epochs, seed=seed).network, recipe=study.recipe
            )
        self.model_: Project = replace(model, study=None, sets=())

    def _answers(self, X: Any) -> Array:
        check_is_fitted(self)
        predictor = Predictor.of(self.model_)
        assert predictor.recipe
        return predictor.answers(predictor.outputs(Patterns(predictor.recipe.encode(self._table(X, is_new=False)))))


def _row_weights(sample_weight: Any, count: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.full(count, float(sample_weight)) if np.isscalar(sample_weight) else np.array(sample_weight, float)  # type: ignore[arg-type]
    if weights.shape != (count,) or not np.all(weights >= 0) or not weights.any():
        raise ValueError("sample_weight needs a weight from 0 on for each row, and must not be all zero.")
    return weights


class NetworkClassifier(ClassifierMixin, _Network):  # type: ignore[misc]
    __doc__ = _Network.__doc__

    def __init__(
        self,
        layers: Sequence[int] | None = None,
        rule: rules.Rule | None = None,
        epochs: int = 100,
        time: float = 0,
        random_state: Any = 0,
        class_weight: Mapping[Any, float] | str | None = None,
    ) -> None:
        super().__init__(layers, rule, epochs, time, random_state)
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table = self._table(X, is_new=True)
        name, y = _name_of(y), self._checked(y, table, None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = _row_weights(sample_weight, len(y))
        if len(np.unique(codes if weights is None else codes[weights > 0])) < 2:
            raise ValueError("y has only one class, so there is nothing to learn. Give rows of two or more.")
        self._labels = tuple(distinct_names(map(str, self.classes_)))
        self._fit(
            table,
            Column(name, "text", codes.astype(np.int32), self._labels, is_declared=True),
            weights,
            _is_frame(X),
        )
        odds = compute_class_weight(self.class_weight, classes=self.classes_, y=y, sample_weight=weights)
        network = modelling.with_odds(self.model_.network, np.maximum(odds[self._learned], 1e-30))
        self.model_ = replace(self.model_, network=network)
        return self

    @property
    def _learned(self) -> list[int]:
        """For each output, its place among `classes_`."""
        assert self.model_.recipe
        return [self._labels.index(each) for each in self.model_.recipe.classes]

    def predict_proba(self, X: Any) -> Array:
        answers = self._answers(X)
        found = np.zeros((len(answers), len(self.classes_)))
        found[:, self._learned] = answers
        return found

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class NetworkRegressor(RegressorMixin, _Network):  # type: ignore[misc]
    __doc__ = _Network.__doc__

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table = self._table(X, is_new=True)
        target = Column(_name_of(y), "number", self._checked(y, table, np.float64))
        self._fit(table, target, _row_weights(sample_weight, len(table)), _is_frame(X))
        return self

    def predict(self, X: Any) -> Array:
        return self._answers(X)[:, 0]
