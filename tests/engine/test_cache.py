"""A kernel cache that is damaged, full or read-only costs time, and nothing else."""

import os
import subprocess
import sys

import pytest

from nnsim.engine.jit import cache

# Prints a kernel's answer, and whether it had to be compiled.
PROGRAM = """
import os, resource, sys, tempfile
from numba import types
from nnsim.engine.jit.compiler import entry_point

def double(x):
    return 2 * x

def refuse(*_, **__):
    raise PermissionError

if "full" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
if "read-only" in sys.argv:
    tempfile.TemporaryFile = refuse  # permissions do not bind root
kernel = entry_point(double, types.int64(types.int64))
print(kernel(21), "compiled" if kernel.stats.cache_misses else "loaded")
"""


def run(folder, *how):
    environment = os.environ | {"NNSIM_CACHE": str(folder)}
    done = subprocess.run([sys.executable, "-c", PROGRAM, *how], env=environment, capture_output=True, text=True)
    return done.stdout.strip() + done.stderr


def test_a_damaged_file_is_compiled_again_once(tmp_path):
    assert run(tmp_path) == "42 compiled"
    (path,) = tmp_path.glob("kernels-*/*")
    whole, half = path.read_bytes(), path.stat().st_size // 2
    for damaged in (b"", whole[:half], whole[:half] + bytes(64) + whole[half + 64 :]):
        path.write_bytes(damaged)
        assert run(tmp_path) == "42 compiled"
    assert run(tmp_path, "read-only") == "42 loaded"


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_stops_nothing_and_leaves_nothing(tmp_path):
    assert run(tmp_path, "full") == "42 compiled"
    assert not list(tmp_path.glob("kernels-*/*"))


def test_another_numba_has_another_folder(monkeypatch):
    usual = cache._folder_name.__wrapped__()
    monkeypatch.setattr("numba.__version__", "0.0.1")
    assert cache._folder_name.__wrapped__() != usual
