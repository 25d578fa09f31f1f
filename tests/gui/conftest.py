import pytest
from PySide6.QtWidgets import QApplication

from nnsim.gui.background import Kernels
from nnsim.gui.shell.application import Program, collect_garbage_here
from nnsim.training.warm_up import load_kernels
from tests.gui.user import User


@pytest.fixture(scope="session")
def ready_program(qapp):
    list(load_kernels())
    collect_garbage_here(qapp)
    kernels = Kernels()
    kernels.is_ready = True
    return Program(qapp, kernels)


@pytest.fixture
def program(ready_program):
    yield ready_program
    for window in ready_program.windows:
        window.controller.pause()
        window.canvas.close_popover()
        window.document.mark_saved(window.document.project, None)
        window.close()
    QApplication.clipboard().clear()  # the offscreen platform would free it after Python has gone
    QApplication.processEvents()


@pytest.fixture
def user(program, qtbot):
    """At an empty window."""
    return User(program.new_window(), qtbot)
