"""Pattern sets, their generators and their edits."""

import numpy as np
import pytest

import nnsim
from nnsim import Patterns, generators, pattern_edits
from nnsim.patterns import pictures
from nnsim.patterns.naming import brief
from tests.support import xor


@pytest.mark.parametrize(
    ("inputs", "targets", "message"),
    [
        ([[1, 2], [3]], None, "rows of equal length"),
        ([[1, np.nan]], None, "Value 2 of the inputs of pattern 1"),
        ([[1], [2]], [1, 1e39], "Value 1 of the targets of pattern 2"),
        ([[1], [2]], [1], "2 rows of inputs but 1 of targets"),
    ],
)
def test_bad_values_are_refused(inputs, targets, message):
    with pytest.raises(nnsim.NnsimError, match=message):
        Patterns(inputs, targets)


def test_patterns_keep_their_own_copy():
    values = np.zeros((2, 2), np.float32)
    patterns = Patterns(values)
    values[0, 0] = 1
    assert not patterns.inputs.any()


@pytest.mark.parametrize(
    ("function", "targets"),
    [("XOR", [0, 1, 1, 0]), ("AND", [0, 0, 0, 1]), ("OR", [0, 1, 1, 1]), ("NAND", [1, 1, 1, 0])],
)
def test_truth_tables(function, targets):
    table = generators.TruthTable(function).make()
    assert (table.inputs.tolist(), table.targets.ravel().tolist()) == ([[0, 0], [0, 1], [1, 0], [1, 1]], targets)


def test_decoders():
    unary, one_of_n = (generators.Decoder(code).make() for code in ("unary", "one of n"))
    assert unary.inputs[5].tolist() == [0, 1, 0, 1]
    assert (unary.targets[5].tolist(), one_of_n.winners[5]) == ([1] * 5 + [0] * 5, 5)


def test_copies_are_shifted_within_reach_and_keep_their_targets():
    dot = np.zeros((5, 5))
    dot[2, 2] = 1
    copies = generators.Copies(copies=200, shift=1, flips=0).make(Patterns([dot], [[0.7]]), width=5)
    assert set(copies.inputs.argmax(axis=1)) == {6, 7, 8, 11, 12, 13, 16, 17, 18}
    assert (copies.inputs.sum(axis=1) == 1).all() and (copies.targets == np.float32(0.7)).all()
    flipped = generators.Copies(copies=2000, flips=0.1).make(Patterns([dot]))
    assert (flipped.inputs != dot.ravel()).mean() == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_a_split_is_a_partition_with_the_same_mix(seed):
    classes = np.random.default_rng(seed).choice(3, 50 + 37 * seed, p=[0.7, 0.2, 0.1])
    parts = pattern_edits.split(Patterns(np.arange(len(classes)), np.eye(3)[classes]), [60, 25, 15], seed)
    assert sorted(np.concatenate([part.inputs.ravel() for part in parts])) == list(range(len(classes)))
    for part, share in zip(parts, (0.6, 0.25, 0.15), strict=True):
        np.testing.assert_allclose(part.targets.sum(axis=0), np.bincount(classes) * share, atol=1.5)


def test_recoding_changes_values_and_activations_and_can_be_reversed():
    project = nnsim.Project(nnsim.build("2-2-1")).with_set(xor())
    recoded = project.recoded("±1")
    assert recoded.patterns().inputs[1].tolist() == [-1, 1]
    assert recoded.patterns().targets.ravel().tolist() == [-1, 1, 1, -1]
    assert recoded.network.units.activation[2:].tolist() == ["Act_TanH"] * 3
    assert recoded.recoded("±½").recoded("0 and 1") == project


def test_table_edits():
    edited = pattern_edits.set_values(pattern_edits.move(xor(), [3], 0), 3, 1, [[5, 6], [7, 8]])
    edited = pattern_edits.remove(edited, [1])
    assert np.hstack([edited.inputs, edited.targets]).tolist() == [[1, 1, 0], [0, 1, 1], [1, 5, 6], [0, 7, 8]]
    with pytest.raises(nnsim.NnsimError, match="2 columns do not fit"):
        pattern_edits.set_values(edited, 0, 2, [[1, 2]])


def test_each_new_class_takes_a_free_output():
    patterns = Patterns.blank(1, 3)
    for name in ("cat", "2", "cat", "dog"):
        patterns = pattern_edits.add_example(patterns, [0], name, [])
    assert patterns.winners.tolist() == [0, 2, 0, 1]
    with pytest.raises(nnsim.NnsimError, match="none left for 'eel'"):
        pattern_edits.add_example(patterns, [0], "eel", [])


def test_a_drawing_is_put_where_the_examples_have_their_ink():
    font = nnsim.load_patterns(nnsim.examples() / "font.pat")
    network = nnsim.load_network(nnsim.examples() / "font_untrained.net")
    network = nnsim.train(network, font, nnsim.rules.BackpropMomentum(0.8, 0.6), epochs=100).network
    drawings = [
        np.pad(np.kron(each.reshape(24, 24), np.ones((3, 3))), ((5, 83), (70, 18))) for each in font.inputs[:75]
    ]
    seen = [pictures.fitted(drawing, 24, 24, font.inputs).ravel() > 0.45 for drawing in drawings]
    assert (nnsim.predict(network, seen).argmax(axis=1) == np.arange(75)).mean() > 0.9


def test_patterns_share_no_memory_that_can_change():
    import pandas as pd

    frame = pd.DataFrame({"x": np.zeros(3, np.float32)})
    made = [nnsim.Patterns(each) for each in (frame["x"], frame["x"].to_numpy(), frame.to_numpy())]
    frame.loc[0, "x"] = 7
    assert not any(each.inputs.any() for each in made)
    assert made[0].changed(name="other").inputs is made[0].inputs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([np.ma.array([[1, 2]], mask=[[0, 1]])], "Value 2 of the inputs of pattern 1 is missing"),
        ([np.array([1j])], "real numbers"),
        ([np.array(["2026-01-01"], "datetime64[D]")], "real numbers"),
        ([[1, 2], None, "ab"], "not one text"),
    ],
)
def test_what_would_be_misread_is_refused(arguments, message):
    with pytest.raises(nnsim.NnsimError, match=message):
        nnsim.Patterns(*arguments)


def test_a_split_keeps_equal_patterns_together():
    inputs = np.random.default_rng(0).random((40, 3)).repeat(3, axis=0)
    first, second = nnsim.pattern_edits.split(nnsim.Patterns(inputs, inputs[:, 0] > 0.5), [75, 25])
    assert len(second) == 30 and not set(first.inputs[:, 0]) & set(second.inputs[:, 0])


@pytest.mark.parametrize(("value", "text"), [(0, "0"), (0.125, "0.12"), (-1, "-1"), (120, "120"), (2e6, "2e+06")])
def test_a_value_is_brief_but_keeps_its_whole_digits(value, text):
    assert brief(value) == text
