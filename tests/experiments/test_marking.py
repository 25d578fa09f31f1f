"""A class hands in, honestly and otherwise."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim.cli.main import main
from nnsim.experiments import marking
from nnsim.experiments.exercises import handout, made_into_exercise, worked
from nnsim.patterns.pattern_edits import Split
from nnsim.project.exercise import Exercise, Goal
from tests.support import exercise_file


def trained(project, sizes, seed):
    rule = nnsim.rules.Rprop()
    return replace(project, network=nnsim.train(nnsim.build(sizes, seed), project.patterns(), rule, epochs=200).network)


@pytest.fixture(scope="module")
def exercise():
    points = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    project = nnsim.Project().with_set(nnsim.Patterns(points, points.sum(axis=1) > 0, name="All"))
    goals = Goal("Right", "test", accuracy=90, most_units=3, points=4), Goal("Close", sse=5, points=1.5)
    task = Exercise("Line", "Learn it.", goals, solution="A secret", questions=("Why?",))
    return made_into_exercise(trained(project.split(0, Split(validation=0, test=30)), "2-2-1", 0), task, True)


def test_a_handout_holds_neither_the_solution_nor_the_test_set(exercise, tmp_path):
    nnsim.save_project(exercise, tmp_path / "task.nnsim")
    assert main(["handout", str(tmp_path / "task.nnsim"), "-o", str(tmp_path / "out.nnsim")]) == 0
    with zipfile.ZipFile(tmp_path / "out.nnsim") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert exercise.patterns().inputs[0].tobytes() in content
    secrets = (
        b"A secret",
        exercise.exercise.steps[0].project.network.weights.tobytes(),
        *exercise.patterns("test").inputs,
    )
    assert not any(bytes(each) in content for each in secrets)
    assert main(["exercises", "--check", str(tmp_path / "out.nnsim")]) == 2


@pytest.mark.parametrize("is_zip", [False, True])
def test_marks(exercise, tmp_path, monkeypatch, is_zip):
    given = handout(exercise)
    good = replace(trained(given, "2-2-1", 1), exercise=replace(given.exercise, student="=A1", answers=("Because",)))
    easy = given.with_patterns(0, given.patterns().changed(targets=np.ones(len(given.patterns()))))
    cheat = replace(trained(easy, "2-2-1", 1), exercise=replace(given.exercise, goals=(), own_sets={}))
    works = {
        "a good": good,
        "b copy": good,
        "c untouched": given,
        "d cheat": cheat,
        "e large": trained(given, "2-9-1", 1),
        "f misfit": replace(given, network=nnsim.build("3-1")),
        "g huge": given.with_set(nnsim.Patterns(np.random.default_rng(0).random((30_000, 2))), "unused"),
        "h Student_12_assignsubmission_file_/work": replace(given, network=nnsim.Network()),
    }
    monkeypatch.setattr(marking, "LARGEST_FILE", 200_000)
    for name, work in works.items():
        (path := tmp_path / "in" / f"{name}.nnsim").parent.mkdir(exist_ok=True)
        nnsim.save_project(work, path)
    (tmp_path / "in" / "i damaged.nnsim").write_bytes(path.read_bytes()[:300])
    (tmp_path / "in" / "j notes.pdf").write_bytes(b"%PDF")
    source = tmp_path / "in"
    if is_zip:
        with zipfile.ZipFile(source := tmp_path / "all.zip", "w") as archive:
            for each in (tmp_path / "in").rglob("*"):
                archive.write(each, each.relative_to(tmp_path / "in"))
    cells = {each.name: list(each.cells(slice(None))) for each in nnsim.mark(exercise, source).table.columns}
    assert cells["points of 5.5"] == ["5.5", "5.5", "0", "0", "1.5", "0", "0", "0", "0", "0"]
    assert cells["same weights as"][:4] == ["b copy.nnsim", "a good.nnsim", "the handout", ""]
    assert (cells["student"][0], cells["student"][7], cells["Why?"][0]) == ("=A1", "h Student", "Because")
    expected = "", "", "is right", "The SSE is", "9 hidden units", "2 inputs", "MB", "no network", "", "neither"
    assert all(words in reason for words, reason in zip(expected, cells["reasons"], strict=True))
    assert cells["reasons"][8]
    with pytest.raises(nnsim.NnsimError, match="handout"):
        nnsim.mark(given, source)


def points_for(exercise, work, folder):
    nnsim.save_project(work, folder / "work.nnsim", rows=True)
    return [each.values[0] for each in nnsim.mark(exercise, folder).table.columns if each.name.startswith("goal")]


def test_earlier_runs_count_and_what_only_a_record_shows_is_left_open(tmp_path):
    exercise = nnsim.load_project(exercise_file("gates"))
    *_, (work, _) = worked(exercise)
    np.testing.assert_array_equal(points_for(exercise, work, tmp_path), [1, 1, np.nan])


def test_a_model_of_a_table_is_marked_on_rows_that_the_handout_lacks(tmp_path):
    exercise = nnsim.load_project(exercise_file("mailing"))
    given = handout(exercise)
    assert len(given.study.table) == len(exercise.study.table) - len(exercise.study.parts[2]) == 8000
    assert points_for(exercise, given, tmp_path) == [0]
    assert points_for(exercise, nnsim.fit(given.study.table, given.study.target), tmp_path) == [1]
