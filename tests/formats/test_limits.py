"""What is past the limits is refused without the memory or the work that it would take."""

import gzip
import os
import resource
import subprocess
import sys
import zipfile

import pytest

import nnsim
from nnsim.core import limits
from nnsim.formats import files
from nnsim.formats.project import reader as project_reader
from nnsim.formats.tables import reader as table_reader
from nnsim.formats.tables import workbook_reader

_HEADER = "SNNS pattern definition file V3.2\nNo. of patterns : {}\nNo. of input units : {}\nNo. of output units : 1\n"


def capped(*words, folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command, one_thread = [sys.executable, "-m", "nnsim", *words], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, cwd=folder, env=one_thread, preexec_fn=cap, capture_output=True, text=True)


def test_the_limits_are_above_what_users_bring():
    assert limits.MAX_UNITS >= 10**6 and limits.MAX_LINKS >= 2 * 10**7 and 4 * limits.MAX_PATTERN_VALUES >= 2 * 2**30


@pytest.mark.parametrize(
    ("count", "width", "words"), [(10**9, 2, "limit"), (9, 10**9, "limit"), (10**7, 90, "cut off")]
)
def test_a_header_that_claims_too_much(count, width, words, tmp_path):
    (tmp_path / "vast.pat").write_text(_HEADER.format(count, width) + "0 1 1\n")
    result = capped("info", "vast.pat", folder=tmp_path)
    assert result.returncode == 2 and "vast.pat" in result.stderr and words in result.stderr


@pytest.mark.parametrize(
    "words", ["100000-100000", "9000000-1", "5000x5000-1", "100000 --family hopfield", "9-9000-9 --family elman"]
)
def test_a_network_that_is_too_large(words, tmp_path):
    result = capped("new", *words.split(), "-o", "vast.net", folder=tmp_path)
    assert result.returncode == 2 and "limit" in result.stderr and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["a.net.gz", "a.pat.gz", "a.csv.gz", "a.nnsim", "a.xlsx"])
def test_an_archive_is_refused_at_the_limit(name, tmp_path, monkeypatch):
    for module, limit in (
        (files, "MAX_FILE_BYTES"),
        (project_reader, "MAX_FILE_BYTES"),
        (table_reader, "MAX_TABLE_BYTES"),
        (workbook_reader, "MAX_TABLE_BYTES"),
    ):
        monkeypatch.setattr(module, limit, 10**7)
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(b"No. of patterns" + b"\n" * 10**6) * 20 + b"never reached")
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("project.json", b" " * 2 * 10**7)
    with pytest.raises(nnsim.NnsimError, match=f"{name}.*limit of 10,000,000 bytes"):
        (nnsim.load_table if name.endswith(".xlsx") else nnsim.load_project)(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.net.gz", b"1\n", "SNNS header"),
        ("a.pat.gz", b"No. of 1 ", "line is longer"),
        ("a.csv.gz", b"1,", "line is longer"),
    ],
)
def test_an_endless_archive_is_refused_as_soon_as_its_content_gives_it_away(
    name, content, cause, tmp_path, monkeypatch
):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10**7)
    monkeypatch.setattr(table_reader, "MAX_TABLE_BYTES", 10**7)
    monkeypatch.setattr(files, "_LONGEST_LINE", 10**6)
    (tmp_path / name).write_bytes(gzip.compress(content * 10**6) * 20 + b"never reached")
    with pytest.raises(nnsim.NnsimError, match=cause):
        nnsim.load_project(tmp_path / name)
