"""The Experiments page, and pruning on the canvas."""

import pytest
from PySide6.QtCore import QPointF

import nnsim

FONT = [nnsim.examples() / name for name in ("font_untrained.net", "font.pat")]


def test_the_four_font_settings_in_one_action_and_a_trial_opens(user, tmp_path):
    user.drop(*FONT)
    before, page = user.document.project, user.window.experiments_page
    user.command("four font settings")
    user.settle()
    assert page.isVisible() and len(page.shown.tables[0]) == 4
    with user.answering(tmp_path / "a.html"):
        user.click("Export…")
    user.settle()
    user.activate()
    assert "Quickprop" in (tmp_path / "a.html").read_text("utf-8")
    grid = page.grids[0]
    user.click(grid.viewport(), QPointF(grid.visualRect(grid.model().index(3, 0)).center()))
    user.press("Return")
    user.settle()
    assert user.canvas.isVisible() and user.document.project.rule == nnsim.rules.Rprop(0.6)
    assert nnsim.evaluate(user.network, before.patterns()).sse == page.shown.outcome.trials[3].sse
    user.press("Ctrl+Z")
    assert user.network is before.network and len(user.document.project.experiments) == 1


def test_a_sweep_of_two_factors_and_cancelling(user):
    user.draw("2-2-1")
    user.click("XOR")
    user.click("Experiments")
    user.choose("Vary 2", "hidden")
    user.fill("Values 2", "1, 2, 4")
    user.click("Run")
    user.settle()
    page = user.window.experiments_page
    assert len(page.shown.outcome.trials) == 45 and page.shown.figures[1].titles == ("eta", "hidden")
    user.fill("Epochs", "1000000000")
    user.click("Run")
    user.click("Cancel")
    user.settle()
    assert len(page.shown.outcome.trials) == 45


@pytest.mark.parametrize(
    "kind", ["Restarts", "Generalisation by network", "Generalisation by patterns", "Memory", "Genetic"]
)
def test_every_kind_runs(user, kind):
    user.draw("2-4-1")
    user.document.add_patterns(
        "", nnsim.generators.Copies(8, flips=0, noise=0.1).make(nnsim.generators.TruthTable().make())
    )
    user.fill("Epochs", "30")
    user.click("Experiments")
    user.choose("Experiment", kind)
    user.click("Run")
    user.settle()
    shown = user.window.experiments_page.shown
    assert len(shown.outcome.trials) == shown.outcome.size and not user.window.experiments_page.grab().isNull()


def test_pruning_shows_on_the_canvas_and_is_one_undo_step(user):
    user.draw("2-5-1")
    user.click("XOR")
    user.train()
    trained, seen = user.network, set()
    user.document.changed.connect(lambda: seen.add(user.network.n_links))
    user.command("Prune")
    user.click("OK")
    user.activate()
    user.settle()
    assert len(seen) > 2 and user.network.n_links == min(seen) < 15
    user.press("Ctrl+Z")
    assert user.network is trained


def test_the_first_factor_follows_the_rule(user):
    user.window.greet()
    user.choose("Learning rule", "Rprop")
    user.press("Ctrl+3")
    user.click("Run")
    user.settle()
    assert [each["delta0"] for each in user.window.experiments_page.shown.outcome.variants] == [0.05, 0.1, 0.2]
