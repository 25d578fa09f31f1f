"""The estimators, by scikit-learn's own checks and in its tools."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from nnsim import rules
from nnsim.sklearn import NetworkClassifier, NetworkRegressor
from tests.evaluation.test_explanations import customers, houses


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        NetworkClassifier(),
        NetworkRegressor(),
        NetworkClassifier((16,), rules.Adam(0.02, 16)),
        NetworkRegressor((16,), rules.Adam(0.02, 16)),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(each["check_name"], str(each["exception"])[:300]) for each in results if each["status"] == "failed"] == []
    assert len(results) > 50


def test_a_frame_with_text_and_gaps_in_a_pipeline():
    table = houses(300)
    table.loc[::9, "colour"], table.loc[::50, "area"] = None, np.nan
    pipeline = make_pipeline(FunctionTransformer(), NetworkRegressor())
    assert cross_val_score(pipeline, table.drop(columns="price"), table.price, cv=2).min() > 0.9


def test_a_grid_search_over_layers_and_rules():
    table = customers(400)
    grid = {"layers": [(), (4,)], "rule": [rules.Adam(0.01, 16), rules.Adam(0, 16)]}
    search = GridSearchCV(NetworkClassifier(epochs=20), grid, scoring="neg_log_loss", cv=2).fit(
        table[["debt", "age"]], table.leaves
    )
    assert search.best_params_["rule"].eta == 0.01
    assert set(search.predict(table[["debt", "age"]])) == {"yes", "no"}
