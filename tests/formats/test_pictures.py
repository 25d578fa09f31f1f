"""Sets of pictures as they are published, and convolutional networks on disk."""

import gzip
from pathlib import Path

import numpy as np
import onnx
import pytest

import nnsim
from tests import convolutions
from tests.engine.test_convolution import mixed
from tests.formats.test_export import check
from tests.support import random_patterns

FASHION = Path("/usr/share/datasets/fashion-mnist")
RNG = np.random.default_rng(0)
PICTURES = (RNG.integers(0, 256, (30, 8, 8)) * (RNG.random((30, 8, 8)) < 0.5)).astype(np.uint8)
PICTURES[:, 0, 0] = PICTURES[:, -1, -1] = 0
LABELS = np.arange(30, dtype=np.uint8) % 3


def check_pictures(patterns):
    assert patterns.shape == (8, 8, 1)
    np.testing.assert_allclose(patterns.inputs, PICTURES.reshape(30, -1) / 255, atol=1e-7)
    np.testing.assert_array_equal(patterns.targets, np.eye(3)[LABELS])


def idx(values):
    return bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes() + values.tobytes()


@pytest.mark.parametrize("name", ["t10k-{}-idx{}-ubyte", "train-{}.idx{}-ubyte", "a-{}-idx{}-ubyte.gz"])
def test_either_idx_file_opens_both(name, tmp_path):
    paths = tmp_path / name.format("images", 3), tmp_path / name.format("labels", 1)
    for path, values in zip(paths, (PICTURES, LABELS), strict=True):
        path.write_bytes(gzip.compress(idx(values)) if name.endswith("gz") else idx(values))
    for path in paths:
        check_pictures(nnsim.load_patterns(path))


def test_an_idx_file_that_is_cut_off_says_so(tmp_path):
    (path := tmp_path / "a-images-idx3-ubyte").write_bytes(idx(PICTURES)[:-5])
    with pytest.raises(nnsim.NnsimError, match="30 items, but is cut off"):
        nnsim.load_patterns(path)


@pytest.mark.skipif(not FASHION.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist_has_its_published_figures():
    patterns = nnsim.load_patterns(FASHION / "t10k-images-idx3-ubyte.gz")
    assert (len(patterns), patterns.shape) == (10_000, (28, 28, 1))
    assert patterns.targets.sum(axis=0).tolist() == [1000] * 10
    assert patterns.winners[:5].tolist() == [9, 2, 1, 1, 6]


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": PICTURES, "y": LABELS},
        {"images": PICTURES[..., None], "labels": LABELS[:, None]},
        {"X": PICTURES.reshape(30, -1), "Y": LABELS.astype(float)},
        {"x_train": PICTURES / 255, "y_train": np.eye(3)[LABELS]},
        {"arr_0": PICTURES[:, None], "arr_1": LABELS},
    ],
    ids=lambda arrays: " ".join(arrays),
)
def test_npz_as_people_save_it(arrays, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    check_pictures(nnsim.load_patterns(tmp_path / "a.npz"))


def test_colours_become_maps(tmp_path):
    coloured = RNG.integers(0, 256, (4, 5, 6, 3), np.uint8)
    np.savez(tmp_path / "a.npz", x=coloured, y=[0, 1, 0, 1])
    patterns = nnsim.load_patterns(tmp_path / "a.npz")
    assert patterns.shape == (6, 5, 3)
    np.testing.assert_allclose(patterns.inputs[1, 30:60], coloured[1, :, :, 1].ravel() / 255, atol=1e-7)


def test_objects_in_an_npz_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([{}], object))
    with pytest.raises(nnsim.NnsimError, match="Python objects"):
        nnsim.load_patterns(tmp_path / "a.npz")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", ["pixel{}", "Pixel_{}", None])
@pytest.mark.parametrize("is_label_first", [True, False])
def test_a_table_of_pixels_is_pictures(is_label_first, title, separator, tmp_path):
    rows = [[label, *picture.ravel()] for label, picture in zip(LABELS, PICTURES, strict=True)]
    rows = [["label", *map(title.format, range(64))], *rows] if title else rows
    lines = (separator.join(map(str, row if is_label_first else [*row[1:], row[0]])) for row in rows)
    (tmp_path / "a.csv").write_text("\r\n".join(lines), newline="")
    check_pictures(nnsim.load_patterns(tmp_path / "a.csv"))


@pytest.mark.parametrize("seed", [*range(6), "mixed"])
def test_exports_answer_as_the_network_does(seed, tmp_path):
    network = mixed() if seed == "mixed" else convolutions.case(seed)[0]
    check(network, random_patterns(network, 5).inputs, tmp_path)


def test_exports_keep_the_windows(tmp_path):
    network = nnsim.build("28x28-6c5-p2-2", seed=0)
    for kind in ("c", "onnx"):
        nnsim.save_network(network, tmp_path / f"net.{kind}")
    assert {"Conv", "MaxPool"} <= {node.op_type for node in onnx.load(tmp_path / "net.onnx").graph.node}
    assert (tmp_path / "net.c").stat().st_size < 100_000


def test_a_net_file_gets_the_links_unrolled(tmp_path):
    network = nnsim.build("7x7-3c3p1-p2-2c2-a2-2", seed=0, activation="Act_TanH")
    with pytest.warns(UserWarning, match="unrolled|written out"):
        nnsim.save_network(network, tmp_path / "a.net")
    inputs, loaded = random_patterns(network, 9).inputs, nnsim.load_network(tmp_path / "a.net")
    assert not loaded.slidings
    np.testing.assert_allclose(nnsim.predict(loaded, inputs), nnsim.predict(network, inputs), atol=1e-4)


def test_a_project_keeps_windows_dropout_and_the_shape_of_pictures(tmp_path):
    np.savez(tmp_path / "a.npz", x=PICTURES, y=LABELS)
    project = nnsim.Project(nnsim.build("8x8-3c3s2p1-p2-d0.5-3", seed=0)).with_set(
        nnsim.load_patterns(tmp_path / "a.npz")
    )
    nnsim.save_project(project, tmp_path / "a.nnsim")
    loaded = nnsim.load_project(tmp_path / "a.nnsim")
    assert loaded.network == project.network
    assert len(loaded.network.slidings) == 2 and loaded.network.units.dropout.max() == 0.5
    check_pictures(loaded.patterns())
