"""Any sequence of edits can be undone, and each state survives saving."""

import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nnsim
from nnsim import edits, layers, wiring
from nnsim.formats.project.reader import unpack
from nnsim.formats.project.writer import pack
from nnsim.gui.document import Document
from nnsim.gui.undo import UndoHistory
from nnsim.network.sketch import sketch


def layer(network, rng):
    return network.layers[rng.integers(len(network.layers))].id


def some(count, rng):
    return rng.choice(count, rng.integers(1, min(count, 4) + 1), replace=False) if count else []


def size(rng):
    return rng.choice(["1", "3", "2x2", "4x3", "17"])


NAMES = ["", "a|b", "größe = 1, 2", "<b>", "7", "x~y"]
EDITS = {
    "sketch": lambda n, r: sketch(n, r.choice([size(r), "2-2"]), tuple(r.uniform(-500, 900, 2).tolist()), 0),
    "resize": lambda n, r: layers.resize_layer(n, layer(n, r), size(r), 0),
    "move": lambda n, r: layers.move_layers(n, [layer(n, r)], 10.5, -3),
    "rename": lambda n, r: layers.rename_layer(n, layer(n, r), str(r.choice(NAMES))),
    "duplicate": lambda n, r: layers.duplicate(n, some(n.n_units, r)),
    "paste": lambda n, r: layers.paste(n, layers.copy(n, some(n.n_units, r))),
    "delete": lambda n, r: edits.remove_units(n, some(n.n_units - 1, r)),
    "link": lambda n, r: edits.connect(n, layer(n, r), layer(n, r), r.choice(wiring.WIRINGS)(), 0),
    "unlink": lambda n, r: edits.remove_links(n, some(n.n_links, r)),
    "shortcuts": lambda n, r: edits.add_shortcuts(n, 0),
    "insert": lambda n, r: layers.insert_layer(n, layer(n, r), layer(n, r), layer(n, r), 0),
    "arrange": lambda n, r: nnsim.arrange(n),
    "initialise": lambda n, r: edits.initialise(n, 1),
    "units": lambda n, r: edits.set_units(
        n,
        some(n.n_units, r),
        name=str(r.choice(NAMES)),
        role=r.choice(["input", "hidden", "output", "constant"]),
        frozen=r.random() < 0.3,
    ),
    "weights": lambda n, r: edits.set_links(n, some(n.n_links, r), weight=r.normal(), frozen=r.random() < 0.3),
}


def reloaded(project):
    pack(project, file := io.BytesIO())
    return unpack(file, Path("memory"))


@pytest.mark.filterwarnings("ignore::nnsim.NnsimWarning")
@settings(max_examples=60)
@given(steps=st.lists(st.tuples(st.sampled_from(sorted(EDITS)), st.integers(0, 10**6)), min_size=3, max_size=12))
def test_edits_undo_to_the_start_and_survive_saving(qapp, tmp_path_factory, steps):
    path = tmp_path_factory.getbasetemp() / "state.net"
    document = Document(nnsim.Project(nnsim.build("2x2-3-2", seed=0)))
    copies = [reloaded(document.project)]
    for name, seed in steps:
        before = document.project
        document.edit_network(
            name, lambda network, name=name, seed=seed: EDITS[name](network, np.random.default_rng(seed))
        )
        if document.project is not before:
            copies.append(reloaded(document.project))
            assert copies[-1] == document.project
            nnsim.save_network(document.network, path)
            ours, theirs = document.network, nnsim.load_network(path)
            assert theirs.links == ours.links.assign(frozen=False)
            for column in ("name", "role", "bias", "frozen"):
                assert getattr(theirs.units, column).tolist() == getattr(ours.units, column).tolist()
    for copy in reversed(copies[:-1]):
        document.undo()
        assert document.project == copy
    assert document.history.undo_title is None
    for copy in copies[1:]:
        document.redo()
        assert document.project == copy


def test_the_history_forgets_its_oldest_steps_at_the_cap():
    network = nnsim.build("100-100", seed=0)
    history = UndoHistory(nnsim.Project(network), cap=10 * network.weights.nbytes)
    for seed in range(50):
        history.push("New weights", nnsim.Project(edits.initialise(network, seed)))
    assert 7 <= len(list(history.titles)) <= 10
    for step in range(2000):
        history.push("Move", nnsim.Project(layers.move_layers(network, [1], step, 0)))
    assert len(list(history.titles)) >= 2000  # steps share what they do not change
