"""Saving, the prompt about unsaved work, and recovery after a crash."""

import subprocess
import sys

import nnsim
from tests.gui.user import User

TWO_WINDOWS = """
from PySide6.QtWidgets import QApplication
import nnsim
from nnsim.gui.shell.application import Program
from nnsim.gui.background import Kernels

application = QApplication([])
program = Program(application, Kernels())
for sizes in ("2-3-1", "4-5-6"):
    program.new_window().document.edit_network("Add", lambda _: nnsim.build(sizes, seed=0))
application.exec()
"""


def test_a_project_is_saved_and_opened_whole(user, tmp_path):
    user.draw("2-2-1")
    user.click("XOR")
    user.train()
    with user.answering(tmp_path / "mine"):
        user.press("Ctrl+S")
    user.settle()
    user.activate()
    saved = user.document.project
    assert user.window.windowTitle() == "mine.nnsim – nnsim"
    user.press("Ctrl+N")
    user.drop(tmp_path / "mine.nnsim")
    assert user.document.project is not saved and user.document.project == saved


def test_unsaved_work_is_asked_about(user, program, tmp_path):
    user.draw("2-2-1")
    drawn = user.network
    with user.answering("Cancel"):
        user.press("Ctrl+N")
    assert user.network is drawn
    user.activate()
    with user.answering("Save", tmp_path / "kept.nnsim"):
        user.press("Ctrl+W")
    assert not program.windows and nnsim.load_network(tmp_path / "kept.nnsim") == drawn


def test_a_failed_save_keeps_the_window_and_the_old_file(user, program, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    nnsim.save_network(nnsim.build("2-1"), tmp_path / "old.nnsim")
    content = (tmp_path / "old.nnsim").read_bytes()
    user.drop(tmp_path / "old.nnsim")
    user.click("New weights")
    monkeypatch.setattr("os.fsync", full)
    with user.answering("Save"):
        user.press("Ctrl+W")
    assert program.windows and user.document.is_modified and "No space left" in user.notices
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_exports(user, tmp_path):
    user.drop(nnsim.examples() / "xor.net", nnsim.examples() / "xor.pat")
    for title, name in (("network", "a.net"), ("patterns", "a.csv"), ("results", "a.res")):
        with user.answering(tmp_path / name):
            user.command(f"Export {title}")
        user.settle()
        user.activate()
    user.fill_in(**{"First pattern": "2"})
    assert nnsim.load_results(tmp_path / "a.res").numbers.tolist() == [2, 3, 4]
    assert nnsim.load_network(tmp_path / "a.net") == user.network
    assert (tmp_path / "a.csv").read_text().splitlines()[:3] == ["input1,input2,target1", "0,0,0", "0,1,1"]
    assert "#4.1" in (tmp_path / "a.res").read_text()


def test_the_work_of_two_windows_survives_a_kill(program, qtbot, state_folder):
    process = subprocess.Popen([sys.executable, "-c", TWO_WINDOWS])
    try:
        qtbot.waitUntil(lambda: len(list(state_folder.glob("autosave/*.nnsim"))) == 2, timeout=60_000)
        program.start([])
        assert [window.document.is_greeting for window in program.windows] == [True]  # their owner is alive
        program.windows[0].close()
    finally:
        process.kill()
        process.wait()
    program.start([])
    users = [User(window, qtbot) for window in program.windows]
    for user in users:
        user.settle()
        assert user.document.is_modified and "unsaved work" in user.notices
        assert user.network == nnsim.build(user.network.name, seed=0)
    assert sorted(user.network.name for user in users) == ["2-3-1", "4-5-6"]
    with users[1].answering("Discard"):
        users[1].window.close()
    assert len(list(state_folder.glob("autosave/*.nnsim"))) == 1
