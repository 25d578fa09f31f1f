"""A save that is killed at any moment leaves the last whole state."""

import os
import random
import subprocess
import sys
import time

import pytest

import nnsim
from nnsim.gui.shell.autosave import Slot

KILLS = int(os.environ.get("NNSIM_TEST_KILLS", 3))
# Every weight of a state is its number, so a mixture of two would show.
_SAVER = """
import itertools, sys
import numpy as np
import nnsim
from nnsim.gui.shell.autosave import Slot

network, slot = nnsim.build("60-60-10"), Slot("killed")
for number in itertools.count(1):
    state = nnsim.Project(nnsim.edits.set_links(network, np.arange(network.n_links), weight=number))
    slot.write(state, None) if sys.argv[1] == "autosave" else nnsim.save_project(state, sys.argv[1])
    print(number, flush=True)
"""


@pytest.mark.parametrize("name", ["work.nnsim", "work.net", "autosave"])
def test_the_last_saved_state_opens(name, tmp_path):
    rng = random.Random(0)
    for _ in range(KILLS):
        with subprocess.Popen([sys.executable, "-c", _SAVER, name], cwd=tmp_path, stdout=subprocess.PIPE) as saver:
            reported = saver.stdout.readline()
            time.sleep(rng.uniform(0, 0.05))
            saver.kill()
            last = int((reported + saver.stdout.read()).split()[-1])
        if name == "autosave":
            (slot,) = Slot.abandoned()
            project = slot.read()
            slot.clear()
        else:
            project = nnsim.load_project(tmp_path / name)
        assert set(project.network.weights.tolist()) in ({last}, {last + 1})


def test_a_later_save_removes_old_remnants_and_nothing_else(tmp_path):
    old, fresh, other = (tmp_path / f".nnsim-{name}.part" for name in ("0123456789ab", "ba9876543210", "mine"))
    for path in (old, fresh, other):
        path.touch()
    for path in (old, other):
        os.utime(path, (0, 0))
    nnsim.save_network(nnsim.build("2-1"), tmp_path / "a.net")
    assert set(tmp_path.iterdir()) == {fresh, other, tmp_path / "a.net"}
