"""The automatic fit beside four peers at their defaults, on the public tables in `../shared/tables`."""

import json
import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn import (
    compose,
    ensemble,
    impute,
    linear_model,
    metrics,
    model_selection,
    neural_network,
    pipeline,
    preprocessing,
)

import nnsim

TABLES = Path(__file__).parents[3] / "shared" / "tables"
SPLITS = int(os.environ.get("NNSIM_BENCHMARK_SPLITS", "3"))
TIE = 0.005
PEERS = "LightGBM", "linear", "forest", "MLP"


def tables(only: str = "") -> Iterator[tuple[dict, pd.DataFrame]]:
    for folder in (TABLES / "bench", TABLES / "more"):
        for about in json.loads((folder / "manifest.json").read_text("utf-8")):
            if only in about["name"]:
                files = sorted(folder.glob(f"{about['name']}*.csv.gz"))
                table = pd.concat((pd.read_csv(each, na_values="?") for each in files), ignore_index=True)
                yield about, table.astype({name: "str" for name, kind in table.dtypes.items() if kind.kind == "O"})


def halves(about: dict, table: pd.DataFrame, seed: int) -> list[pd.DataFrame]:
    """Three quarters to learn from, and one to be judged on."""
    strata = None if about["task"] == "regression" else table[about["target"]]
    return model_selection.train_test_split(table, test_size=0.25, random_state=seed, stratify=strata)


def peer(name: str, is_quantity: bool):
    """Gaps get the median, numbers are standardised, and categories are one of n."""
    import lightgbm

    model = {
        "LightGBM": (lightgbm.LGBMClassifier(verbose=-1, n_jobs=2), lightgbm.LGBMRegressor(verbose=-1, n_jobs=2)),
        "linear": (linear_model.LogisticRegression(max_iter=1000), linear_model.Ridge()),
        "forest": (ensemble.RandomForestClassifier(n_jobs=2), ensemble.RandomForestRegressor(n_jobs=2)),
        "MLP": (neural_network.MLPClassifier(), neural_network.MLPRegressor()),
    }[name][is_quantity]
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    if is_quantity:
        model = compose.TransformedTargetRegressor(model, transformer=preprocessing.StandardScaler())
    numbers = pipeline.make_pipeline(impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler())
    texts = preprocessing.OneHotEncoder(handle_unknown="ignore", max_categories=100, sparse_output=False)
    coding = compose.make_column_transformer(
        (numbers, compose.make_column_selector(dtype_include="number")), remainder=texts
    )
    return pipeline.make_pipeline(coding, model)


def peer_answers(name: str, about: dict, training: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    target, is_quantity = about["target"], about["task"] == "regression"
    with warnings.catch_warnings(action="ignore"):
        model = peer(name, is_quantity).fit(training.drop(columns=target), training[target])
        return (model.predict if is_quantity else model.predict_proba)(test.drop(columns=target))


def own_answers(about: dict, training: pd.DataFrame, test: pd.DataFrame, /, **options) -> np.ndarray:
    """Whole numbers that the manifest calls classes are named as such, as they are for the peers."""
    target, is_quantity = about["target"], about["task"] == "regression"
    with warnings.catch_warnings(action="ignore"):
        model = nnsim.fit(training, target, {target: "standardise" if is_quantity else "one of n"}, **options)
        scored = nnsim.score(model, test.drop(columns=target))
    if is_quantity:
        return np.asarray(scored["prediction"], float)
    return np.column_stack([scored[f"p_{each}"] for each in np.unique(training[target])])


def figures(about: dict, training: pd.DataFrame, test: pd.DataFrame, answers: np.ndarray) -> tuple[float, float]:
    """AUC, accuracy or R², by the task; and for classes the log-loss."""
    truth, classes = test[about["target"]], np.unique(training[about["target"]])
    if about["task"] == "regression":
        return metrics.r2_score(truth, answers), np.nan
    loss = metrics.log_loss(truth, answers / answers.sum(axis=1, keepdims=True), labels=classes)
    if about["task"] == "binary":
        return metrics.roc_auc_score(truth == classes[1], answers[:, 1]), loss
    return metrics.accuracy_score(truth, classes[answers.argmax(axis=1)]), loss


def summary(title: str, results: np.ndarray) -> list[str]:
    """`results` has a row for each table, in which higher is better and nnsim comes first."""
    lead, ranks = results[:, 0] - results[:, 1], rankdata(-results, axis=1).mean(axis=0)
    counts = (lead > TIE).sum(), (np.abs(lead) <= TIE).sum(), (lead < -TIE).sum()
    return [title, "{} wins, {} ties, {} losses".format(*counts), *(f"{each:.2f}" for each in ranks)]


def rows(folder: Path, only: str):
    yield ["Table", "Rows", "Measure", "nnsim", *PEERS, "Log-loss, nnsim", "LightGBM", "Seconds"]
    yield ["---", "---:", "---", *["---:"] * 8]
    found, is_fresh = [], []
    for about, table in tables(only):
        results, seconds = [], []
        for seed in range(SPLITS):
            parts, started = halves(about, table, seed), time.perf_counter()
            answers = [own_answers(about, *parts)]
            seconds.append(time.perf_counter() - started)
            answers += [peer_answers(name, about, *parts) for name in PEERS]
            results.append([figures(about, *parts, each) for each in answers])
        found.append(means := np.mean(results, axis=0))
        is_fresh.append(not about.get("used_for_tuning", True))
        yield [
            about["name"] + " *" * is_fresh[-1],
            f"{len(parts[0]):,}",
            {"binary": "AUC", "multi": "accuracy", "regression": "R²"}[about["task"]],
            *(f"{each:.3f}" for each in means[:, 0]),
            *("" if np.isnan(each) else f"{each:.3f}" for each in means[:2, 1]),
            f"{min(seconds):.1f}",
        ]
    scores, losses = np.transpose(found, (2, 0, 1))
    yield from ([], ["", "Against LightGBM", "Mean rank, nnsim", *PEERS], ["---", "---", *["---:"] * 5])
    for title, picks in (("all", np.ones(len(found), bool)), ("those with *", np.array(is_fresh))):
        for name, values in (("The measure", scores[picks]), ("Log-loss", -losses[picks & ~np.isnan(losses[:, 0])])):
            if len(values):
                yield summary(f"{name}, {title}", values)
    yield []
