"""The window loses nothing, overwrites nothing unasked, and says nothing that is not so."""

import os
import stat

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

import nnsim
from nnsim.gui.shell.autosave import Slot
from nnsim.project.project import Project
from tests.gui.user import User
from tests.support import DATA, xor

FAULTS = DATA / "faults"


def saved_xor(user, path):
    nnsim.save_project(Project(nnsim.build("2-2-1", 0)).with_set(xor()), path)
    user.drop(path)


def reopened(user, path):
    user.press("Ctrl+S")
    user.settle()
    user.press("Ctrl+N")
    user.drop(path)


@pytest.mark.parametrize("has_crashed", [False, True])
def test_a_file_that_changed_on_disk_is_replaced_only_when_asked(user, program, qtbot, tmp_path, has_crashed):
    saved_xor(user, path := tmp_path / "shared.nnsim")
    user.press("Ctrl+I", "Ctrl+S", "Ctrl+I", "Ctrl+S", "Ctrl+I")  # our own saves are no reason to ask
    user.settle()
    if has_crashed:
        (slot := Slot("crashed")).write(user.document.project, path, user.document.stamp)
        user = User(program.new_window(), qtbot)
        user.window.recover(slot)
        user.settle()
    nnsim.save_network(theirs := nnsim.build("3-1"), path)
    with user.answering("Cancel"):
        user.press("Ctrl+S")
    user.activate()
    with user.answering("Save as…", tmp_path / "mine.nnsim"):
        user.press("Ctrl+S")
    user.settle()
    user.activate()
    assert nnsim.load_network(path) == theirs and nnsim.load_network(tmp_path / "mine.nnsim") == user.network
    nnsim.save_network(theirs, tmp_path / "mine.nnsim")
    with user.answering("Replace"):
        user.press("Ctrl+S")
    user.settle()
    assert nnsim.load_network(tmp_path / "mine.nnsim") == user.network


def test_experiments_are_unsaved_work_and_come_back(user, tmp_path):
    saved_xor(user, path := tmp_path / "a.nnsim")
    page = user.window.experiments_page
    user.press("Ctrl+3")
    verdicts = []
    for kind in ("Compare", "Restarts"):
        user.choose("Experiment", kind)
        user.click("Run")
        user.settle()
        verdicts.append(page.verdict.text())
    assert user.document.is_modified and verdicts[0] != verdicts[1]
    reopened(user, path)
    assert page.verdict.text() == verdicts[1]
    user.choose("Experiment shown", "1: eta")
    user.settle()
    assert page.verdict.text() == verdicts[0]
    user.click("Delete")
    user.settle()
    assert (page.verdict.text(), len(user.document.project.experiments)) == (verdicts[1], 1)


def test_opening_a_trial_keeps_what_was_made_since(user, tmp_path):
    saved_xor(user, tmp_path / "a.nnsim")
    user.press("Ctrl+3", "Space")
    user.settle()
    user.document.add_patterns("Make", nnsim.generators.TruthTable("AND").make())
    user.press("Ctrl+1")
    user.train()
    user.press("Ctrl+3")
    user.double_click(user.window.experiments_page.grids[0].viewport(), QPointF(30, 10))
    user.settle()
    project = user.document.project
    assert [(each.patterns.name, each.use) for each in project.sets] == [("XOR", "training"), ("AND", "unused")]
    assert [run.trained_on for run in project.runs] == ["AND", "XOR"] and len(project.experiments) == 1


def test_the_timeline_comes_back(user, tmp_path):
    saved_xor(user, path := tmp_path / "a.nnsim")
    user.train()
    before = user.document.project.runs[0].states
    reopened(user, path)
    after = user.document.project.runs[0].states
    assert len(before) > 50 and [each.weights.tolist() for each in after] == [each.weights.tolist() for each in before]
    user.press("Shift+Left")
    assert user.network is after[-2] and user.network.progress.epochs == before[-2].progress.epochs
    user.press("Shift+Right")
    assert not user.document.project.is_branch


def test_an_autosave_is_private_and_writes_large_arrays_once(state_folder):
    large = nnsim.Patterns(np.random.default_rng(0).random((2000, 100)), np.zeros(2000))
    slot, project = Slot("mine"), Project(nnsim.build("100-1")).with_set(large)
    slot.write(project, None)
    (array,) = state_folder.glob("autosave/*.arrays/*")
    os.utime(array, (0, 0))
    slot.write(project := project.with_network(nnsim.initialise(project.network, 1)), None)
    assert [each.stat().st_mtime for each in array.parent.iterdir()] == [0] and slot.read() == project
    for path in (state_folder / "autosave", *state_folder.glob("autosave/**/*")):
        assert path.suffix == ".lock" or not stat.S_IMODE(path.stat().st_mode) & 0o077
    slot.write(Project(project.network), None)
    assert not array.exists()
    slot.clear()
    assert not list(state_folder.glob("autosave/*"))


def test_old_remnants_are_cleared_but_never_unsaved_work(state_folder):
    (slot := Slot("work")).write(Project(nnsim.build("2-1")), None)
    slot._lock.unlock()
    for name in ("old.unreadable", "old.path", "recent.unreadable"):
        (state_folder / "autosave" / name).touch()
    for path in (*state_folder.glob("autosave/old.*"), *state_folder.glob("autosave/work.*")):
        os.utime(path, (0, 0))
    (slot,) = Slot.abandoned()
    assert {path.stem for path in state_folder.glob("autosave/*")} == {"work", "recent"}
    slot.clear()


def test_the_textbook_xor_shows_its_regions(user):
    user.drop(FAULTS / "window" / "xor-by-hand.nnsim")
    assert user.view("Decision regions").caption.text().count("·w₁") == 4


@pytest.mark.parametrize(
    ("answer", "points"),
    [
        ("0", [(0.5 + 0.22 * np.sin(turn), 0.5 - 0.4 * np.cos(turn)) for turn in np.linspace(0, 2 * np.pi, 25)]),
        ("0", [(0.5 + 0.35 * np.sin(turn), 0.5 - 0.4 * np.cos(turn)) for turn in np.linspace(0, 2 * np.pi, 25)]),
        ("1", [(0.5, 0.1), (0.52, 0.9)]),
    ],
)
def test_the_pad_keeps_a_drawings_shape(user, answer, points):
    user.drop(FAULTS / "window" / "digits.nnsim")
    user.press("Ctrl+2")
    page = user.window.data_page
    page.tools.setCurrentWidget(page.pad)
    user.settle()
    pad = page.pad.surface
    user.drag(pad, *(pad.area.topLeft() + QPointF(x, y) * pad.area.width() for x, y in points))
    user.settle()
    assert pad.ink.any(axis=0).sum() == (3 if answer == "0" else 1)
    assert answer == "1" or not pad.ink[2:5, 1].any()
    assert str(user.window.probe.reading.values[user.network.output_units].argmax()) == answer


def test_a_rules_parameters_stay_with_their_project(user):
    user.command("Bank customers")
    user.settle()
    user.click("Build by hand")
    user.settle()
    assert user.document.project.rule.decay == 0.001
    with user.answering("Discard"):
        user.press("Ctrl+N")
    user.activate()
    user.choose("Learning rule", "Adam")
    assert user.document.project.rule == nnsim.rules.Adam()


def test_copies_get_no_role_and_results_knows_what_was_trained_on(user, tmp_path):
    saved_xor(user, tmp_path / "a.nnsim")
    user.train()
    user.command("Noisy and shifted")
    user.fill("Noise", "0.1")
    user.settle()
    user.activate()
    project = user.document.project
    assert [each.use for each in project.sets] == ["training", "unused"]
    swapped = project.with_use(1, "training")
    assert [nnsim.assess(swapped, k).is_held_out for k in (0, 1)] == [False, True]


def test_validation_is_drawn_on_the_scale_of_training(user):
    many = nnsim.generators.Copies(25, flips=0).make(xor())
    user.document.open(Project(nnsim.build("2-2-1", 0)).with_set(many).with_set(xor(), "validation"))
    user.train()
    graph = user.window.graph
    user.until(lambda: len(graph.curves) == 2)
    training, validation = (curve[1][0] for curve in graph.curves.values())
    assert graph.measure.currentText() == "MSE" and validation == pytest.approx(training, rel=0.1)


def test_parallel_layers_are_both_linked(user):
    network = nnsim.Network()
    for size, role, at in ((2, "input", (0, 0)), (3, "hidden", (300, -200)), (3, "hidden", (300, 200))):
        network = nnsim.add_layer(network, size, role, at=at)
    user.document.open(Project(nnsim.connect(nnsim.add_layer(network, 1, "output"), 1, 2)))
    user.settle()
    user.click("Link the layers from left to right")
    assert user.network.n_links == 2 * 6 + 6 and not user.window.diagnostics.problems
    unfed = nnsim.edits.links_between(user.network, 1, 3)
    user.document.edit_network("Unlink", lambda network: nnsim.edits.remove_links(network, unfed))
    assert "No link leads into the layer" in user.notices


def test_the_stuck_notice_goes_with_its_network(user):
    user.drop(FAULTS / "window" / "xor-by-hand.nnsim")
    solved = user.network
    user.document.open(Project(nnsim.build("2-1", 0)).with_set(xor()))
    user.train()
    assert "stuck" in user.notices
    user.document.edit_network("Edit", lambda _: solved)
    assert "stuck" not in user.notices


@pytest.mark.parametrize("fix", ["Use linear outputs", "Scale the targets"])
def test_targets_out_of_reach_come_with_fixes_that_work(user, fix):
    user.drop(*(FAULTS / "answers" / name for name in ("unscaled.net", "unscaled.pat")))
    assert "The targets run from 20 to 120" in user.notices
    user.click(fix)
    user.train()
    patterns = user.document.patterns
    assert not user.window.diagnostics.problems
    assert np.abs(nnsim.predict(user.network, patterns) - patterns.targets).max() < 0.05 * np.ptp(patterns.targets)


def test_many_cells_are_copied_and_pasted_in_the_background(user):
    patterns = nnsim.Patterns(np.random.default_rng(0).random((300, 100)), np.arange(300), ["=a", "b", "c"] * 100)
    user.document.open(Project().with_set(patterns).with_set(nnsim.Patterns.blank(100, 1), "unused"))
    user.press("Ctrl+2")
    started = []
    user.window.tasks.changed.connect(lambda: started.extend(task.title for task in user.window.tasks.running))
    user.press("Ctrl+A", "Ctrl+C")
    user.settle()
    assert QApplication.clipboard().text().startswith("'=a\t0.6369617\t")
    user.document.show_pattern(0, 1)
    user.press("Ctrl+V")
    user.settle()
    assert user.document.patterns == patterns and set(started) == {"Copying", "Pasting"}


def test_saving_takes_the_cell_that_is_being_typed_in_and_no_export_replaces_the_project(user, tmp_path):
    path = tmp_path / "bank.nnsim"
    nnsim.save_project(nnsim.fit(nnsim.examples() / "bank_customers.csv", "risk"), path, rows=True)
    user.drop(path)
    user.press("Ctrl+2")
    user.settle()
    rows = user.window.table_page.rows
    user.click(rows.viewport(), QPointF(rows.visualRect(rows.model().index(0, 1)).center()))
    user.press("F2", "Ctrl+A", "X", "Ctrl+S")
    user.settle()
    assert nnsim.load_project(path).study.table["debt"][0].lower() == "x"
    user.window.files.write(path, lambda path, _: path.write_text("less"))
    user.settle()
    assert "is this project" in user.notices and nnsim.load_project(path).study
