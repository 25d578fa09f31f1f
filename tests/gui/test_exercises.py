"""The gallery, the bar with its goals, and the help."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication

import nnsim
from nnsim.experiments.exercises import shipped, unmet_by_solution
from nnsim.gui.exercises.homework import MarksWindow
from nnsim.gui.parts import theme
from nnsim.locations import docs
from tests.support import DATA, exercise_file

XOR = nnsim.examples() / "xor.net", nnsim.examples() / "xor.pat"


def goals(user):
    user.settle()
    return [line.startswith("✓") for line in user.window.exercise_bar.goals.text().splitlines()]


def test_an_exercise_opens_from_the_gallery_and_its_goals_are_checked_live(user, tmp_path):
    user.press("Ctrl+E")
    user.activate()
    cards = QApplication.activeModalWidget().tabs.currentWidget()
    assert cards.count() == 14 and not any(cards.item(k).icon().isNull() for k in range(14))
    user.click(cards.viewport(), QPointF(cards.visualItemRect(cards.item(6)).center()))
    user.activate()
    assert not any(goals(user)) and user.document.path is None
    user.click("Hint")
    assert user.window.exercise_bar.text.text() == user.document.project.exercise.hint
    user.click("Solution")
    user.click("Run the solution")
    assert all(goals(user)) and user.network.n_units == 699
    user.press("Ctrl+Z")
    assert user.network.n_units == 0
    with user.answering(tmp_path / "mine.nnsim"):
        user.press("Ctrl+S")
    user.settle()
    assert nnsim.load_project(tmp_path / "mine.nnsim").exercise.goals == user.document.project.exercise.goals


@pytest.mark.parametrize("path", shipped(), ids=lambda path: path.stem)
def test_no_exercise_is_done_when_it_opens(user, path):
    user.drop(path)
    assert not all(goals(user)) and user.window.diagnostics.problems == []
    assert user.window.views.open_ids == list(user.document.project.exercise.views)


def test_a_lecturer_makes_an_exercise_and_a_student_solves_it(user, tmp_path):
    user.window.greet()
    user.train()
    user.view("Weights")
    user.command("Make an exercise")
    user.click("Title")
    user.press("Ctrl+A", "Tab")
    with user.answering(tmp_path / "task.nnsim"):
        user.type("Teach it <b>XOR</b>.")
        user.click("Save…")
    user.activate()
    user.click("Close Weights")
    user.until((tmp_path / "task.nnsim").exists)
    assert unmet_by_solution(nnsim.load_project(tmp_path / "task.nnsim")) == []
    user.drop(tmp_path / "task.nnsim")
    user.activate()
    assert user.window.exercise_bar.text.text() == "Teach it <b>XOR</b>." and user.window.views.open_ids == ["weights"]
    assert goals(user) == [False]
    user.train()
    assert goals(user) == [True]


def test_a_stuck_run_says_so_and_offers_new_weights(user):
    user.window.greet()
    zeros = user.network.n_links * [0]
    user.document.edit_network(
        "Zero", lambda n: replace(n, links=n.links.assign(weight=zeros), units=n.units.assign(bias=0))
    )
    user.train()
    assert "stuck" in user.notices and user.window.probe.reading.whole_set.accuracy < 1
    user.click("Train from new weights")
    user.settle()
    assert "stuck" not in user.notices and user.window.probe.reading.whole_set.accuracy == 1


def test_the_manual_holds_every_page_and_finds_words(user):
    user.press("F1")
    user.until(lambda: not user.window.isActiveWindow() and QApplication.activeWindow())
    manual = QApplication.activeWindow()
    assert manual.contents.count() == len(list(docs().glob("*.md"))) - 1
    picture = manual.text.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/inside.png"))
    assert 500 < picture.width() < manual.text.width()
    user.click(manual.search)
    user.type("Optimal Brain Damage")
    assert manual.text.textCursor().selectedText() == "Optimal Brain Damage" and manual.contents.currentRow() > 0


def test_the_list_of_shortcuts(user):
    user.press("Ctrl+/")
    user.activate()
    found = QApplication.activeModalWidget().list
    keys = {item.text(0): item.text(2) for item in map(found.topLevelItem, range(found.topLevelItemCount()))}
    assert len(keys) > 50 and all(keys.values()) and keys["New weights"] == "Ctrl+I"


def test_a_refused_goal_keeps_what_was_typed(user):
    user.window.greet()
    user.settle()
    user.command("Make an exercise")
    user.click("Task")
    user.type("My words")
    user.click("Least accuracy in %")
    user.press("Ctrl+A", "9", "9")
    user.click("Save…")
    user.activate()
    user.settle()
    assert "does not meet the goal" in user.notices
    user.command("Make an exercise")
    assert user.find("Task").toPlainText() == "My words" and user.find("Least accuracy in %").text() == "99"
    user.click("Cancel")


def test_a_validation_error_passed_on_the_way_meets_no_goal(user):
    user.drop(exercise_file("generalisation"))
    user.press("Space")
    assert goals(user) == [True, False] and user.window.graph.logarithmic.isChecked()


def test_space_runs_the_experiment_of_an_exercise_and_the_gallery_ticks_it(user):
    user.drop(exercise_file("capacity"))
    user.press("Space")
    assert goals(user) == [True]
    user.click("Next exercise…")
    cards = QApplication.activeModalWidget().tabs.currentWidget()
    assert [k for k in range(cards.count()) if cards.item(k).text().startswith("✓")] == [12]
    QApplication.activeModalWidget().reject()


def test_space_trains_after_a_layer_is_resized(user):
    user.drop(exercise_file("encoders"))
    user.click(user.canvas, user.title("Hidden"))
    user.fill("Size", "3")
    assert goals(user) == [False] * 3
    user.press("Space")
    assert goals(user) == [False, True, False]


def test_the_theme_is_chosen_in_the_menu(user):
    user.command("Dark theme")
    assert theme.current() is theme.DARK
    user.command("System theme")
    assert theme.current() is theme.LIGHT


def test_an_exercise_of_version_1_keeps_its_views(user):
    user.drop(DATA / "projects" / "version-1-exercise.nnsim")
    assert [user.window.views.entries[each].title for each in user.window.views.open_ids] == ["Decision regions"]


def test_neither_the_solution_nor_other_targets_solve_an_exercise(user):
    user.drop(exercise_file("hopfield"))
    user.command("Run the solution")
    assert goals(user) == [True] and "Solved" not in user.window.exercise_bar._title.text()
    user.press("Ctrl+Z")
    assert goals(user) == [False]
    user.document.edit("Fewer", lambda project: project.with_patterns(0, project.patterns().take([0])))
    user.train()
    assert goals(user) == [False] and user.window.probe.reading.whole_set.accuracy == 1


def test_homework_goes_out_and_comes_back(user, tmp_path):
    (folder := tmp_path / "in").mkdir()
    user.window.greet()
    user.train()
    user.command("Make an exercise")
    user.click("Questions")
    with user.answering(tmp_path / "task.nnsim"):
        user.type("Why two layers?")
        user.click("Save…")
    user.activate()
    user.settle()
    user.drop(tmp_path / "task.nnsim")
    with user.answering(tmp_path / "handout.nnsim"):
        user.command("Export the handout", waits=False)
    user.settle()
    user.drop(tmp_path / "handout.nnsim")
    user.activate()
    user.train()
    user.click("Hand in…")
    user.activate()
    user.click("Answer 1")
    user.type("No line parts it")
    user.click("Your name")
    user.press("Z")
    with user.answering(folder / "work.nnsim"):
        user.click("Save…")
    user.settle()
    user.activate()
    with user.answering("Discard"):
        user.drop(tmp_path / "task.nnsim")
    user.activate()
    with user.answering(folder):
        user.command("Mark a folder", waits=False)
    user.settle()
    rows = user.window.findChild(MarksWindow).rows
    cells = {each.name: each.cells(slice(None))[0] for each in rows.cells.table.columns}
    assert (cells["student"].lower(), cells["points of 1"], cells["Why two layers?"]) == ("z", "1", "No line parts it")
    user.click(rows.viewport(), QPointF(20, 8))
    user.settle()
    assert user.document.project.exercise.answers == ("No line parts it",)
