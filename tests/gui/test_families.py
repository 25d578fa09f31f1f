"""The families beyond feed-forward, from File › New network to their own views."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

import nnsim
from nnsim import rules
from nnsim.experiments.exercises import shipped
from nnsim.families import TEMPLATES
from nnsim.families.context.family import CONTEXT
from nnsim.network.family import family_of
from tests.support import exercise_file, snns_file


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_a_new_network_comes_with_its_rule_and_without_problems(user, template):
    user.command(template.title)
    user.click("OK")
    user.settle()
    assert user.network.name == template.title and user.document.project.rule == template.rule
    assert user.window.diagnostics.problems == []


def test_a_context_layer_brings_a_rule_that_fits(user):
    user.draw("1-4-1")
    user.click(user.canvas, user.title("Hidden"))
    user.command("Add context layer")
    assert family_of(user.network) is CONTEXT and user.network.n_units == 10
    assert user.window.diagnostics.problems == [] and user.document.project.rule.family_for(user.network) is CONTEXT
    user.press("Ctrl+Z")
    assert user.network.n_units == 6 and user.document.project.rule.family is not CONTEXT


def test_the_list_of_rules_says_why_the_others_do_not_fit(user):
    user.drop(nnsim.examples() / "xor.net")
    user.click(choice := user.find("Learning rule"))
    user.press("Esc")
    items = {kind: choice.model().item(number) for number, kind in enumerate(choice.values)}
    assert items[rules.SCG].isEnabled() and items[rules.SCG].text() == rules.SCG.title
    assert not items[rules.HebbStorage].isEnabled() and "needs" in items[rules.HebbStorage].text()
    enabled = [item.isEnabled() for item in items.values()]
    assert enabled == sorted(enabled, reverse=True)


def test_a_smudged_picture_is_recalled_as_the_energy_falls(user):
    user.drop(exercise_file("hopfield"))
    user.train()
    pane, stored = user.window.views.panes["recall"], user.document.patterns.inputs[0]
    given = pane.frames()[0]
    user.drag(pane.body, *(QPointF(*given.pixels(x, 4.5)[0].tolist()) for x in (1.5, 2.5, 3.5)))
    user.settle()
    assert (pane.recall.start != stored).sum() == 3
    user.click("Smudge")
    user.settle()
    assert (pane.recall.start != stored).mean() == pytest.approx(0.2, abs=0.01)
    assert np.array_equal(pane.recall.states[-1], stored) and pane.caption.text().startswith("It recalls")
    assert np.all(np.diff(pane.recall.energies) <= 1e-6) and pane.recall.energies[-1] < pane.recall.energies[0]


def test_a_map_unfolds_and_shows_in_four_ways(user):
    user.drop(exercise_file("kohonen"))
    user.train()
    sse, pane, tables = user.document.project.runs[-1].curve.low[:, 0], user.window.views.panes["map"], []
    assert sse[-1] < sse[0] / 10
    for mode in pane.view.modes:
        user.choose("Map shows", mode)
        user.settle()
        tables.append(pane.figure.numbers)
    assert len({tuple(numbers) for numbers in tables}) == 4
    assert tables[1]["patterns won"].sum() == len(user.document.patterns)


def test_cascade_correlation_grows_on_the_canvas_and_undo_takes_it_back(user):
    user.drop(exercise_file("cascade"))
    user.train()
    assert user.network.n_units > 10 and len(user.canvas.viewport.pixels) == user.network.n_units
    assert user.window.probe.reading.whole_set.accuracy == 1
    user.press("Ctrl+Z")
    assert user.network.n_units == 3


def test_the_list_of_rules_forgets_the_network_before(user):
    user.drop(nnsim.examples() / "xor.net")
    user.click(choice := user.find("Learning rule"))
    user.press("Esc")
    user.drop(exercise_file("hopfield"))
    assert choice.currentText() == rules.HebbStorage.title


@pytest.mark.parametrize("path", shipped("family"), ids=lambda path: path.stem)
def test_every_page_shows_every_family(user, path):
    user.drop(path)
    user.press(".")
    for keys in ("Ctrl+4", "Ctrl+3", "Ctrl+2"):
        user.press(keys)
        user.settle()
        user.window.grab()
    patterns = user.document.patterns
    assert user.window.data_page.table.cells.columnCount() == 1 + patterns.n_inputs + patterns.n_outputs


@pytest.mark.parametrize(("family", "task"), [("elman", "Wave"), ("jordan", "Wave"), ("recurrent", "XOR in time")])
def test_a_new_network_with_feedback_learns_the_task_on_offer(user, family, task):
    user.command(TEMPLATES[family].title)
    user.click("OK")
    user.activate()
    user.settle()
    user.click(task)
    user.train()
    targets = user.document.patterns.targets
    assert user.window.probe.reading.whole_set.sse < 0.1 * targets.var() * len(targets)


def test_a_vector_quantiser_takes_any_number_of_painted_classes(user):
    user.document.open(nnsim.template("lvq"))
    user.press("Ctrl+2")
    grid = user.find("Pixel painter")
    for number, name in enumerate("LTI"):
        user.click(grid, grid.area.topLeft() + QPointF((number + 0.5) * grid.area.width() / 5, 5))
        user.type(name)
    user.press("Ctrl+1")
    user.train()
    scores = nnsim.assess(user.document.project)
    assert scores.classes == tuple("LTI") and scores.confusion.tolist() == np.eye(3).tolist()


def test_weights_that_are_all_zero_bring_the_offer_of_new_ones(user):
    user.document.open(nnsim.Project(nnsim.initialise(nnsim.build("2-2-1"), spread=0)))
    assert "All weights are 0" in user.notices
    user.press("Ctrl+I")
    assert "All weights are 0" not in user.notices


def test_the_vigilance_decides_how_many_prototypes_there_are(user):
    user.drop(exercise_file("resonance"))
    pane, counts = user.window.views.panes["prototypes"], []
    for vigilance in ("0.3", "0.9"):
        user.fill("Vigilance", vigilance)
        user.press("Ctrl+I")
        user.train()
        user.settle()
        counts.append(len(pane.figure.numbers["class"]))
    assert counts[0] < 10 < 20 < counts[1]
    assert sorted(user.network.layers, key=lambda layer: layer.x)[1].name == "Classes"


def test_a_window_slides_over_patterns_of_variable_size(user):
    user.drop(snns_file("made/window_6_3_2.net"), snns_file("made/images_2d.pat"))
    user.command("Cut into sub-patterns")
    user.fill_in(**{"Window": "3x2", "Target window": "1x1"})
    pane = user.view("Sliding window")
    before = pane.figure.marks[-1].corners
    user.canvas.setFocus()
    user.press("Right")
    user.settle()
    assert (pane.figure.marks[-1].corners - before).tolist() == [[1, 0, 1, 0]]
    assert user.window.diagnostics.problems == []


def test_weights_as_snns_draws_them(user):
    user.drop(nnsim.examples() / "xor.net")
    expected = nnsim.initialise_as_snns(user.network, "Randomize_Weights", (0.5, -0.5), seed=1)
    user.command("New weights as in SNNS")
    user.fill_in(Parameters="0,5 -0,5")
    np.testing.assert_array_equal(user.network.weights, expected.weights)


def test_a_result_file_shows_under_results_whatever_its_name(user, tmp_path):
    patterns = nnsim.Patterns(np.eye(2), np.eye(2))
    nnsim.save_results(nnsim.build("2-2"), patterns, np.array([[0.9, 0.1], [0.45, 0.55]]), tmp_path / "a.res")
    before = user.document.project
    user.drop((tmp_path / "a.res").rename(tmp_path / "run.12"))
    verdicts = user.window.results_page.quality.verdicts
    user.until(lambda: "402040: 50.0% right, 50.0% unknown" in verdicts.text())
    user.click("Bounds…")
    user.fill_in(**{"402040: low": "0.5", "402040: high": "0.5"})
    assert "402040: 100.0% right" in verdicts.text() and user.document.project is before
