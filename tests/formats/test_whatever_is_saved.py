"""Whatever is saved opens again, whole; and what would not open replaces nothing."""

import pickle
import stat
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nnsim
from nnsim import edits, layers, rules
from nnsim.errors import collect_warnings
from nnsim.formats.files import FileError, replacing
from nnsim.network.network import Links
from nnsim.tables.cells import CellError
from tests.support import DATA, xor

ROWS = st.lists(st.integers(0, 5), min_size=1, max_size=4)
NUMBERS = st.sampled_from([0, -1.5, 1e-45, 1e30, 3e38, 1e39, np.inf, np.nan])
NAMES = st.sampled_from(["", "a b", "x~", "Größe\n|", "\ud800", 7, None])
EDITS = st.one_of(
    st.tuples(st.just(nnsim.connect), ROWS, ROWS),
    st.tuples(st.just(edits.remove_units), ROWS),
    st.tuples(st.just(edits.remove_links), ROWS),
    st.tuples(st.just(layers.duplicate), ROWS),
    st.tuples(st.just(edits.add_shortcuts)),
    st.tuples(st.just(layers.resize_layer), st.just("Hidden"), st.integers(1, 5)),
    st.tuples(st.just(layers.move_layers), st.just(["Hidden"]), NUMBERS, NUMBERS),
    st.tuples(st.just(nnsim.initialise), st.just(0), NUMBERS.map(abs)),
    st.tuples(st.just(lambda net, rows, weight: edits.set_links(net, rows, weight=weight)), ROWS, NUMBERS),
    st.tuples(st.just(lambda net, rows, name: edits.set_units(net, rows, name=name)), ROWS, NAMES),
    st.tuples(st.just(lambda net, rows: edits.set_units(net, rows, activation="Act_ReLU")), ROWS),
)


@settings(max_examples=250)
@given(
    changes=st.lists(EDITS, max_size=3),
    rule=st.sampled_from([kind for kind in rules.RULES.values() if kind.has_step()]),
    scale=st.sampled_from([1, 1e-30, 1.7e12, 1e25, 3e38]),
    name=st.sampled_from(["work.nnsim", "work.net"]),
)
def test_edits_rules_and_extreme_data(changes, rule, scale, name, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / name
    network = nnsim.build("2-3-1", 0, activation="Act_ReLU", output_activation="Act_IdentityPlusBias")
    patterns = nnsim.Patterns(xor().inputs * np.float32(scale), xor().targets)
    with collect_warnings():
        for edit, *arguments in changes:
            with suppress(nnsim.NnsimError):
                network = edit(network, *arguments)
        project = nnsim.Project(network, rule=rule()).with_set(patterns)
        with suppress(nnsim.NnsimError):
            project = project.after(nnsim.train(network, patterns, rule(), epochs=3), patterns)
        if not project.network.n_units:
            return
        nnsim.save_project(project, path)
        opened = nnsim.load_network(path)
    assert sorted(opened.weights) == sorted(project.network.weights)
    assert opened.units.name.tolist() == project.network.units.name.tolist()


def test_an_overflow_in_the_rules_state_is_divergence():
    network = nnsim.build("2-8-1", 0, activation="Act_ReLU", output_activation="Act_IdentityPlusBias")
    timestamps = nnsim.Patterns(np.c_[1.7e12 + 1e9 * np.arange(40), np.ones(40)], np.linspace(0, 1, 40))
    with pytest.warns(nnsim.NnsimWarning, match="diverged in epoch 1.*scale the inputs"):
        run = nnsim.train(network, timestamps, rules.Adam(), epochs=5)
    assert run.network.weights.tolist() == network.weights.tolist() and not run.network.links.memory.any()


def test_a_unit_named_twice_gets_one_link():
    assert nnsim.connect(nnsim.build("2-3-1"), [0, 0], [5, 5]).n_links == 10


@pytest.mark.parametrize("name", ["a.nnsim", "a.net", "a.net.gz"])
def test_what_would_not_open_replaces_nothing(name, tmp_path):
    sound = nnsim.build("2-1", 0)
    nnsim.save_network(sound, tmp_path / name)
    broken = replace(sound, links=Links.new([0, 1], [2, 2], weight=np.inf))
    with pytest.raises(nnsim.NnsimError, match=f"{name}: Not saved, as it would not open again"):
        nnsim.save_network(broken, tmp_path / name)
    assert [nnsim.load_network(path).weights.tolist() for path in tmp_path.iterdir()] == [sound.weights.tolist()]


def test_version_1_with_an_overflowed_state_opens_with_its_weights():
    with pytest.warns(nnsim.NnsimWarning, match="state had overflowed"):
        project = nnsim.load_project(DATA / "projects" / "version-1-overflowed.nnsim")
    stored = np.load(DATA / "projects" / "version-1-overflowed.nnsim")["network/links/weight"]
    assert project.network.weights.tolist() == stored.tolist() and project.network.progress.epochs == 3
    assert (len(project.runs), len(project.patterns())) == (1, 40)


def test_version_1_with_a_doubled_link_answers_as_it_did():
    with pytest.warns(nnsim.NnsimWarning, match="Merged 1 doubled link"):
        network = nnsim.load_network(DATA / "projects" / "version-1-doubled-link.nnsim")
    np.testing.assert_allclose(nnsim.predict(network, [[1, 0], [1, 1]]), [[0.40002364], [0.40665197]], rtol=1e-6)


def test_the_draft_of_a_private_file_is_private(tmp_path):
    (path := tmp_path / "mine").touch(0o600)
    with replacing(path):
        assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()} == {0o600}


def test_a_workbook_of_several_sheets_is_not_replaced(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("Data").write_column(0, 0, ["x", 1, 2])
        book.add_worksheet("Notes").write(0, 0, "Mine")
    with pytest.raises(nnsim.NnsimError, match="would drop its sheets Data, Notes"):
        nnsim.save_table(nnsim.load_table(path), path)


@pytest.mark.parametrize("error", [FileError("a.net", 3, "Cut off."), CellError(2, "No number.")])
def test_errors_can_be_sent_between_processes(error):
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
