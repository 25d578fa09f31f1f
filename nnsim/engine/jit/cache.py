"""The folder that keeps compiled kernels between runs."""

import hashlib
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import llvmlite
import platformdirs

from nnsim.engine.jit.machine import LANES

_SOURCES = "engine/**/*.py", "rules/kernels/*.py", "rules/rprop.py", "training/loop.py", "training/history.py"
_scratch: list[tempfile.TemporaryDirectory[str]] = []


@cache
def cache_root() -> Path:
    root = Path(os.environ.get("NNSIM_CACHE") or platformdirs.user_cache_dir("nnsim", appauthor=False))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        # A read-only home: compile for this process alone.
        _scratch.append(tempfile.TemporaryDirectory(prefix="nnsim-"))
        return Path(_scratch[0].name)
    return root


@cache
def kernel_folder() -> Path:
    """Named after the kernel sources, as Numba alone serves stale code when a helper's file changes."""
    package = Path(__file__).parents[2]
    checked = os.environ.get("NUMBA_BOUNDSCHECK")
    digest = hashlib.sha256(f"{package} {sys.version} {llvmlite.__version__} {LANES} {checked}".encode())
    for source in sorted(path for pattern in _SOURCES for path in package.glob(pattern)):
        digest.update(source.read_bytes())
    folder = cache_root() / f"kernels-{digest.hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    return folder
