"""Loading an extension in the window, and changing it there."""

import numpy as np

import nnsim
from nnsim import extensions
from tests.support import extension_file

XOR = [nnsim.examples() / name for name in ("xor.net", "xor.pat")]


def load(user, path):
    with user.answering(path):
        user.command("Load an extension")
    user.activate()
    user.settle()


def test_a_rule_gets_its_form_and_follows_its_file(user, tmp_path):
    user.drop(*XOR)
    load(user, path := extension_file("lion.py", tmp_path))
    user.choose("Learning rule", "Lion")
    user.fill("Memory", "0.5")
    user.train()
    assert user.document.project.runs[-1].name.startswith("1: Lion") and user.view("Worked step").need.isHidden()

    text, first = path.read_text("utf-8"), user.document.project.rule
    path.write_text(text.replace("self.eta *", "self.ate *"), "utf-8")
    user.until(lambda: "lion.py, line 16: AttributeError" in user.notices)
    assert user.document.project.rule is first
    path.write_text(text.replace("self.eta *", "0 *"), "utf-8")
    user.until(lambda: user.document.project.rule is not first)
    before = user.network.weights
    user.train()
    assert user.document.project.rule.beta == 0.5 and np.array_equal(user.network.weights, before)
    assert "AttributeError" not in user.notices


def test_a_view_is_drawn_and_its_mistake_stays_in_its_pane(user, tmp_path):
    user.drop(*XOR)
    load(user, path := extension_file("sizes.py", tmp_path))
    np.testing.assert_allclose(user.view("Sorted weights").table()["Size"], np.sort(np.abs(user.network.weights)), 1e-6)
    path.write_text(path.read_text("utf-8").replace(".weights", ".wieghts"), "utf-8")
    user.until(lambda: "sizes.py, line 11: AttributeError" in user.window.views.first.need.text())


def test_a_project_waits_for_its_extension(user, tmp_path):
    path = extension_file("swish.py", tmp_path).resolve()
    nnsim.load_extension(path)
    project = nnsim.Project(nnsim.build("2-3-1", activation="Act_Swish")).with_set(nnsim.load_patterns(XOR[1]))
    nnsim.save_project(project, tmp_path / "a.nnsim")
    extensions.unload(path)
    user.drop(tmp_path / "a.nnsim")
    user.click(user.canvas, user.unit(3))
    assert "Act_Swish from an extension that is not loaded" in user.notices and user.network == project.network
    load(user, path)
    user.train()
    assert user.network.progress.epochs == 100 and "Act_Swish" not in user.notices
