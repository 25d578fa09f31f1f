"""A damaged file loads or raises `NnsimError`, and what loads can be trained and saved or is refused likewise."""

import gzip
import io
import json
import os
import random
import re
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pytest

import nnsim
from tests.support import DATA, exercise_file, random_patterns

ROUNDS = int(os.environ.get("NNSIM_TEST_ROUNDS", 1))
_EACH_ROUND = 100
_WORDS = (
    b"", b"0", b"-1", b"1", b"2", b"0.5", b"99999", b"2147483648", b"1e39", b"1e999", b"9" * 30, b"nan", b"inf", b"1,5",
    b"x", b"|", b":", b",", b";", b'"', b"'", b"#", b"%", b"[", b"]", b"{", b"}", b"?", b"\t", b"\r", b"\n", b"\0",
    b"\xff", "é٣²".encode(), b"\xef\xbb\xbf", b"31.02.2024", b"2024-13-01",
)  # fmt: skip
_VALUES = (None, True, 0, -1, 1, 2, 10**6, 2**63, 0.5, 1e300, float("nan"), "", "x", "\ud800", [], [0], [[]], {})
_ARFF = """% synthetic
@relation 'a table'
@attribute size numeric
@attribute 'the colour' {red, 'dark blue'}
@attribute seen date "yyyy-MM-dd"
@attribute note string
@data
1.5, red, 2024-01-31, 'one, two'
?, 'dark blue', 2024-02-29, three
{0 3, 1 red, 2 2023-12-01, 3 four}
"""
_CSV = 'Customers\n\nid;income;since;kind\n1;1.234,50;31.01.2024;"a; b"\n2;NA;29.02.2024;c\n3;-7,25;01.12.2023; C \n'


def mutated_bytes(data, rng):
    pieces = re.split(rng.choice([rb"(\n)", rb"([^\w.-])", rb"([^\w.-])", rb"(?s)(.{1,3})"]), data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        kind = rng.random()
        if kind < 0.5:
            pieces[at] = rng.choice(_WORDS)
        elif kind < 0.6:
            pieces[at] = rng.randbytes(len(pieces[at]))
        elif kind < 0.75:
            pieces[at], pieces[other] = pieces[other], pieces[at]
        elif kind < 0.95:
            pieces[at:at] = pieces[other : other + rng.randrange(1, 4)]
        else:
            del pieces[at + 1 :]
    return b"".join(pieces)


def mutated_json(value, rng):
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.03:
        return value + rng.choice([-1, 1]) if type(value) is int and rng.random() < 0.4 else rng.choice(_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.05:
        del value[key]
    else:
        value[key] = mutated_json(value[key], rng)
    return value


def mutated_array(data, rng):
    array = np.load(io.BytesIO(data))
    if array.size and rng.random() < 0.7:
        with np.errstate(all="ignore"):
            array.flat[rng.randrange(array.size)] = np.array(rng.choice([-1, 0, 1, 2, 5, 2**31 - 1, np.nan])).astype(
                array.dtype
            )
    else:
        array = rng.choice([array[1:], array.T, array.ravel(), array[None], array.astype("f8"), array.astype("S3")])
    np.save(packed := io.BytesIO(), array)
    return packed.getvalue()


def mutated_archive(data, rng):
    """Packed again, so that the checksums do not hide the damage from the reader."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        names = old.namelist()
        chosen = rng.choice(
            [rng.choice(names), next(name for name in names if "project.json" in name or "sheet1" in name)]
        )
        for name in names:
            content = old.read(name)
            if name == chosen and rng.random() < 0.15:
                content = mutated_bytes(content, rng)
            elif name == chosen:
                content = mutated(name, content, rng)
            new.writestr(name, content)
    return packed.getvalue()


def mutated(name, data, rng):
    if name.endswith((".nnsim", ".xlsx")) and rng.random() < 0.9:
        return mutated_archive(data, rng)
    if name.endswith(".json"):
        return json.dumps(mutated_json(json.loads(data), rng)).encode()
    return mutated_array(data, rng) if name.endswith(".npy") else mutated_bytes(data, rng)


def samples(kind, folder):
    if kind in (".net", ".pat"):
        return [
            path.read_bytes() for path in sorted((DATA / "snns" / "made").glob(f"*{kind}")) if "Act_" not in path.name
        ]
    if kind == ".net.gz":
        return [gzip.compress(each, mtime=0) for each in samples(".net", folder)]
    if kind == ".nnsim":
        own = [exercise_file(name) for name in ("course-01-gates", "course-10-bank", "hopfield", "elman")]
        return [path.read_bytes() for path in [*sorted((DATA / "projects").iterdir()), *own]]
    if kind in (".res", ".data"):
        return [path.read_bytes() for path in sorted((DATA / "faults" / "files").glob(f"*{kind}"))]
    if kind == ".xlsx":
        (folder / "sample.csv").write_text(_CSV)
        nnsim.save_table(nnsim.load_table(folder / "sample.csv"), folder / "sample.xlsx")
        return [(folder / "sample.xlsx").read_bytes()]
    bank = (nnsim.examples() / "bank_customers.csv").read_bytes()
    return (
        [_ARFF.encode()]
        if kind == ".arff"
        else [_CSV.encode(), _CSV.encode("utf-16"), bank, b"a,b,out\n0,1,1\n1,1,0\n"]
    )


def use(project, folder):
    with suppress(nnsim.NnsimError):
        nnsim.save_project(project, folder / "again.nnsim")
    for each, save, name in (
        (project.network, nnsim.save_network, "again.net"),
        *((each.patterns, nnsim.save_patterns, "again.pat") for each in project.sets),
    ):
        with suppress(nnsim.NnsimError):
            save(each, folder / name)
    with suppress(nnsim.NnsimError):
        if project.recipe and project.study:
            nnsim.score(project, project.study.table)
    with suppress(nnsim.NnsimError):
        if 0 < project.network.n_units < 1000:
            patterns = project.patterns() or random_patterns(project.network, 3)
            nnsim.evaluate(project.network, patterns)
            nnsim.train(project.network, patterns, project.rule, epochs=1)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("kind", [".net", ".net.gz", ".pat", ".nnsim", ".csv", ".arff", ".xlsx", ".res", ".data"])
def test_damage_is_reported(kind, seed, tmp_path):
    rng, originals, path, refusals = random.Random(seed), samples(kind, tmp_path), tmp_path / f"damaged{kind}", 0
    warnings.simplefilter("ignore", nnsim.NnsimWarning)
    for _ in range(_EACH_ROUND):
        path.write_bytes(mutated(path.name, rng.choice(originals), rng))
        try:
            if kind in (".csv", ".arff", ".xlsx", ".res", ".data"):
                nnsim.load_table(path)
            if kind not in (".arff", ".xlsx", ".res"):
                use(nnsim.load_project(path), tmp_path)
        except nnsim.NnsimError as error:
            refusals += 1
            assert path.name in str(error)
    assert refusals
