"""The `.nnsim` file."""

import io
import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest

import nnsim
from nnsim.formats.project.index import VERSION
from tests.support import DATA

KEPT = DATA / "projects" / "version-1.nnsim"


def altered(folder, name, change):
    with zipfile.ZipFile(KEPT) as original, zipfile.ZipFile(folder / "altered.nnsim", "w") as copy:
        for member in original.namelist():
            copy.writestr(member, change(original.read(member)) if member == name else original.read(member))
    return folder / "altered.nnsim"


def npy(array):
    np.save(file := io.BytesIO(), array, allow_pickle=True)
    return file.getvalue()


def test_a_file_of_each_version_is_kept():
    assert sorted(path.stem for path in KEPT.parent.glob("version-?.nnsim")) == [
        f"version-{k + 1}" for k in range(VERSION)
    ]


def test_version_1_opens_whole_and_training_goes_on():
    project = nnsim.load_project(KEPT)
    network, (run,) = project.network, project.runs
    assert [(layer.name, layer.height) for layer in network.layers] == [("Input", 2), ("Größe <1>", 3), ("Output", 1)]
    assert [(each.patterns.name, each.use) for each in project.sets] == [("XOR", "training"), ("AND", "validation")]
    assert (project.rule, project.settings.seed, network.links.frozen.sum()) == (nnsim.rules.Rprop(0.3), 7, 1)
    assert (run.curve.epochs, network.progress.epochs, project.origin.progress.epochs) == (10, 10, 0)
    whole = nnsim.train(project.origin, project.patterns(), project.rule, epochs=15)
    np.testing.assert_allclose(run.curve.points(0)[1], whole.sse[:10], rtol=1e-4)
    np.testing.assert_allclose(
        nnsim.train(network, project.patterns(), project.rule, epochs=5).sse, whole.sse[10:], rtol=1e-4
    )


def test_version_2_opens_whole():
    project = nnsim.load_project(KEPT.with_name("version-2.nnsim"))
    (run,), (outcome,) = project.runs, nnsim.outcomes(project)
    assert (run.curve.epochs, len(run.moments) > 1, len(outcome.trials)) == (10, True, 4)
    whole = nnsim.train(project.origin, project.patterns(), project.rule, epochs=15)
    continued = nnsim.train(project.network, project.patterns(), project.rule, epochs=5)
    np.testing.assert_allclose(continued.sse, whole.sse[10:], rtol=1e-4)

    model = nnsim.load_project(KEPT.with_name("version-2-model.nnsim"))
    scored = nnsim.score(model, {"load": [10, 35]})
    np.testing.assert_allclose([scored["prediction_wear"], scored["prediction_heat"]], [[30, 105], [20, 70]], rtol=0.05)
    assert model.study is None and nnsim.assess(model, target="heat").estimates["r2"].low > 0.99


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("project.json", lambda old: json.dumps(json.loads(old) | {"version": 99}), "version 99.* Update nnsim"),
        ("project.json", lambda old: old[:-30], "not a whole nnsim project"),
        ("network/links/weight.npy", lambda _: npy(np.array([print], object)), "not a whole nnsim project"),
        ("network/links/source.npy", lambda _: npy(np.full(9, 77, np.int32)), "a link ends at a missing unit"),
        ("network/units/bias.npy", lambda _: npy(np.full(6, np.nan, np.float32)), "a number is not finite"),
    ],
)
def test_damage_is_refused(name, change, message, tmp_path):
    with pytest.raises(nnsim.NnsimError, match=f"altered.nnsim: .*{message}"):
        nnsim.load_project(altered(tmp_path, name, change))


def test_a_model_of_version_1_still_scores():
    model = nnsim.load_project(KEPT.with_name("version-1-model.nnsim"))
    scored = nnsim.score(model, model.study.table)
    assert scored["prediction"].tolist() == scored["risk"].tolist()
    assert (scored["decision"] == "lend").tolist() == (scored["risk"] != "high").tolist()
    assert model.study.recipe.input_names == model.network.units.name[model.network.input_units].tolist()


@pytest.mark.filterwarnings("ignore::nnsim.NnsimWarning")
@pytest.mark.parametrize("read", [str, nnsim.load_table, pd.read_csv])
def test_a_model_of_version_1_answers_as_it_did_although_tables_are_now_read_better(read):
    model = nnsim.load_project(KEPT.with_name("version-1-spellings.nnsim"))
    scored = nnsim.score(model, read(DATA / "tables" / "spellings.csv"))
    np.testing.assert_allclose(scored["prediction"][:4], [36.40536, 41.928154, 57.26459, 49.380817], rtol=1e-5)


def test_a_cut_off_file_is_refused(tmp_path):
    for length in range(0, KEPT.stat().st_size, 997):
        (tmp_path / "cut.nnsim").write_bytes(KEPT.read_bytes()[:length])
        with pytest.raises(nnsim.NnsimError, match="not a whole nnsim project"):
            nnsim.load_project(tmp_path / "cut.nnsim")


@pytest.mark.parametrize("name", ["a.nnsim", "a.net", "a.net.gz"])
def test_running_out_of_room_leaves_the_old_file_whole(name, tmp_path):
    resource = pytest.importorskip("resource")
    nnsim.save_network(nnsim.build("2-1"), tmp_path / name)
    content, limits = (tmp_path / name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(nnsim.NnsimError, match=f"{name}: Cannot save it: .* Nothing was overwritten"):
            nnsim.save_network(nnsim.build("200-200"), tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_folder_gives_a_message(tmp_path):
    nnsim.save_network(nnsim.build("2-1"), tmp_path / "a.nnsim")
    content, is_root = (tmp_path / "a.nnsim").read_bytes(), os.geteuid() == 0
    tmp_path.chmod(0o555)
    if is_root:
        os.seteuid(65534)  # permissions do not bind root
    try:
        with pytest.raises(nnsim.NnsimError, match="Cannot save it: Permission denied"):
            nnsim.save_network(nnsim.build("3-1"), tmp_path / "a.nnsim")
    finally:
        if is_root:
            os.seteuid(0)
        tmp_path.chmod(0o755)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]
