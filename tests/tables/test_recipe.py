"""Treatments, the fitted recipe, and edits to tables."""

import numpy as np
import pytest

import nnsim
from nnsim import table_edits
from nnsim.tables import cleaning
from nnsim.tables.study import Shares, Study
from nnsim.tables.table_edits import as_table


def recipe_of(values, **treatment):
    table = as_table({"x": values, "y": np.resize(["a", "b"], len(values))})
    return Study.of(table).treating("x", **treatment).recipe


def coded(recipe, values):
    return recipe.encode(as_table({"x": values})).astype(float).round(4).tolist()


@pytest.mark.parametrize(
    ("coding", "expected"),
    [
        ("0 to 1", [0, 0.0909, 1]),
        ("-1 to 1", [-1, -0.8182, 1]),
        ("logarithmic", [0, 0.5, 1]),
        ("standardise", [-0.8054, -0.604, 1.4094]),
    ],
)
def test_scalings(coding, expected):
    recipe = recipe_of([1, 10, 100], coding=coding)
    assert coded(recipe, [1, 10, 100]) == [[value] for value in expected]
    np.testing.assert_allclose(recipe.inputs[0].unscaled(np.array(expected)), [1, 10, 100], rtol=1e-2)


@pytest.mark.parametrize(
    ("coding", "names", "expected"),
    [
        ("one of n", ["x=low", "x=mid", "x=high"], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
        ("ordered", ["x"], [[0], [0.5], [1]]),
        ("thermometer", ["x≥mid", "x≥high"], [[0, 0], [1, 0], [1, 1]]),
        ("binary", ["x bit 1", "x bit 0"], [[0, 0], [0, 1], [1, 0]]),
    ],
)
def test_codes(coding, names, expected):
    recipe = recipe_of(["high", "low", "mid"], coding=coding, order="low; mid; high")
    assert (recipe.input_names, coded(recipe, [" LOW", "Mid", "high"])) == (names, expected)


@pytest.mark.parametrize(
    ("treatment", "expected"),
    [
        ({"gaps": "mean"}, [0.4]),
        ({"gaps": "mean and flag"}, [0.4, 1]),
        ({"gaps": "most frequent"}, [0.3]),
        ({"gaps": "constant", "constant": "7,5"}, [0.75]),
    ],
)
def test_completion(treatment, expected):
    assert coded(recipe_of([0, 3, 3, 10, None], coding="0 to 1", **treatment), [None]) == [expected]


def test_the_most_probable_value_follows_from_the_other_columns():
    size = np.linspace(0, 1, 90)
    table = as_table({"size": size, "weight": 2 * size, "label": np.where(size > 0.5, "big", "small"), "y": size > 0.2})
    recipe = (
        Study.of(table)
        .treating("weight", coding="0 to 1", gaps="most probable")
        .treating("label", gaps="most probable")
        .recipe
    )
    found = recipe.encode(as_table({"size": [0.1, 0.9], "weight": [None, 1.8], "label": ["small", None]}))
    np.testing.assert_allclose(found[:, 1:], [[0.1, 1], [0.9, 0]], atol=0.02)


def test_rows_with_a_gap_can_be_dropped():
    study = Study.of(as_table({"x": [1, None, 3, 4], "y": ["a", "b", None, "b"]}))
    assert (study.usable_rows.tolist(), study.treating("x", gaps="drop the row").usable_rows.tolist()) == (
        [0, 1, 3],
        [0, 3],
    )


def test_proposals():
    rng, count = np.random.default_rng(0), 6000
    columns = {
        "row": np.arange(count),
        "code": [f"C{k}" for k in range(count)],
        "country": ["DE"] * count,
        "empty": [None] * count,
        "e-mail": [f"u{k // 2}@example.org" for k in range(count)],
        "town": [f"t{k}" for k in rng.zipf(1.15, count)],
        "sales": rng.lognormal(0, 2, count),
        "age": rng.normal(40, 9, count),
        "phone_service": rng.choice(["y", "n"], count),
        "y": rng.integers(3, size=count),
    }
    study = Study.of(as_table(columns))
    assert [each.coding for each, _ in study.treatments.values()] == ["leave out"] * 5 + [
        "one of n",
        "logarithmic",
        "standardise",
        "one of n",
        "one of n",
    ]
    assert [reason[:5] for _, reason in study.treatments.values()][:5] == ["A key", "A key", "Const", "Empty", "Perso"]
    counts = study.table.column("town").categories.counts
    assert len(counts) > 2000 and len(study.recipe.inputs[0].values) == np.sum(counts >= 8)


def test_the_recipe_knows_only_the_training_rows():
    rng = np.random.default_rng(0)
    columns = {
        "x": rng.normal(size=300),
        "c": rng.choice(["a", "b", "c"], 300).astype(object),
        "y": rng.random(300) < 0.3,
    }
    study = Study.of(as_table(columns))
    training, _, test = study.parts
    columns["x"][test], columns["c"][test] = 1e6, "new"
    assert len(test) == 60 and Study.of(as_table(columns)).recipe_for(training) == study.recipe_for(training)


def test_new_values_get_harmless_inputs():
    assert coded(recipe_of(["a", "a", "b", "c"]), ["never seen", None]) == [[0.5, 0.25, 0.25]] * 2
    assert coded(recipe_of([10, 15, 20], coding="0 to 1"), [25, 1e30, -1e30]) == [[1.5], [2], [-1]]
    assert coded(recipe_of([0, 9, 99], coding="logarithmic"), [9, -5]) == [[0.5], [0]]


def test_capital_and_small_letters_of_an_alphabet_stay_apart():
    letters = list("abcdefgABCDEFG")
    assert np.argmax(coded(recipe_of(letters * 3), ["A", "a"]), axis=1).tolist() == [0, 7]


def test_cleaning_points_out_outliers_and_contradictions():
    table = as_table({"x": [1, 2, 2, 3, 4, 4, 500, None], "c": list("aaabbbbb"), "y": list("pqppqqpp")})
    found = {name: np.flatnonzero(rows).tolist() for name, rows in cleaning.suspects(Study.of(table)).items()}
    assert found == {cleaning.GAPS: [7], cleaning.OUTLIERS: [6], cleaning.COPIES: [], cleaning.INCONSISTENT: [1, 2]}


def test_append_join_and_filter():
    table = table_edits.append(as_table({"id": [1, 2], "age": [17, 30]}), as_table({"AGE": [45], "id": [3]}))
    with pytest.warns(nnsim.NnsimWarning, match="No match was found for 1 row"):
        table = table_edits.join(table, as_table({"town": ["Oslo", "Bern", "Rome"], "ID": [3, 1, 9]}), "id")
    assert table.to_pandas().to_numpy().tolist() == [[1, 17, "Bern"], [2, 30, ""], [3, 45, "Oslo"]]
    for condition, ids in (("age >= 18", [2, 3]), ("Town = oslo", [3]), ("town != Oslo", [1, 2]), ("town =", [2])):
        assert table_edits.where(table, condition)["id"].tolist() == ids
    with pytest.raises(nnsim.NnsimError, match="The key '1' is in 2 rows"):
        table_edits.join(table, as_table({"id": [1, 1], "z": [0, 1]}), "id")


def test_quantities_are_not_taken_for_keys_or_personal_data():
    rng = np.random.default_rng(0)
    columns = {
        "year": np.arange(1900, 2020),
        "emails_opened": rng.integers(90, size=120),
        "phone_minutes": rng.random(120),
    }
    assert len(Study.of(as_table(columns | {"y": rng.random(120)})).recipe.inputs) == 3


def test_the_seed_chooses_the_test_rows_and_the_validation_share_does_not():
    table = as_table({"x": np.arange(500) % 7, "y": np.random.default_rng(0).random(500)})
    first, watched, other = (
        Study(table, "y", shares=each).parts[2] for each in (Shares(), Shares(validation=20), Shares(seed=1))
    )
    assert first.tolist() == watched.tolist() and len(np.intersect1d(first, other)) < 40
    with pytest.raises(nnsim.NnsimError, match=r"Write 20 for 0\.2"):
        Shares(test=0.2)


def test_far_values_are_warned_of():
    with pytest.warns(nnsim.NnsimWarning, match="'x' is far outside the training values, such as '2000', in 1 row"):
        marks = recipe_of([10, 15, 20]).outside(as_table({"x": [20.5, 2000]}))
    assert marks.cells() == ["", "x"]


def test_conditions_join_with_and_and_an_unknown_value_is_refused():
    table = nnsim.table_edits.as_table({"kind": ["bed and breakfast", "inn", "inn"], "beds": [4, 2, 9]})
    assert nnsim.table_edits.where(table, "kind != inn AND beds > 3")["beds"].tolist() == [4]
    assert nnsim.table_edits.where(table, "kind = bed and breakfast")["beds"].tolist() == [4]
    with pytest.raises(nnsim.NnsimError, match="No row has 'inn or beds > 3'"):
        nnsim.table_edits.where(table, "kind != inn or beds > 3")
