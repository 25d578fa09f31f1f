"""Keeps compiled kernels between runs. A cache that is damaged, full or read-only costs time, and nothing else."""

import hashlib
import os
import secrets
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
import numpy as np
import platformdirs
from llvmlite import binding

from nnsim.engine.jit.machine import LANES
from nnsim.locations import remove_old

_SOURCES = (
    "formula/*.py",
    "engine/**/*.py",
    "families/**/*.py",
    "optimisers/*.py",
    *(f"network/{name}.py" for name in ("activations", "combiners", "losses")),
)
_DIGEST_BYTES = hashlib.sha256().digest_size
_scratch: list[tempfile.TemporaryDirectory[str]] = []


def _chosen_root() -> Path:
    return Path(os.environ.get("NNSIM_CACHE") or platformdirs.user_cache_dir("nnsim", appauthor=False))


@cache
def cache_root() -> Path:
    """Where to write: the user's cache folder, or if that is read-only one for this process alone."""
    root = _chosen_root()
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        with suppress(OSError):
            _scratch.append(tempfile.TemporaryDirectory(prefix="nnsim-"))
            return Path(_scratch[0].name)
    return root


def is_read_only() -> bool:
    return cache_root() != _chosen_root()


@cache
def _folder_name() -> str:
    """A hash of all that the machine code depends on, so that stale code is never served."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    target = binding.get_host_cpu_name(), LANES, numba.config.BOUNDSCHECK, numba.config.CPU_NAME
    digest, package = hashlib.sha256(repr((versions, target)).encode()), Path(__file__).parents[2]
    for source in sorted(path for pattern in _SOURCES for path in package.glob(pattern)):
        digest.update(source.read_bytes())
    return f"kernels-{digest.hexdigest()[:16]}"


def read_entry(name: str) -> bytes | None:
    """None unless it is there and whole. A read-only cache, as in a computer lab, is read too."""
    for root in (_chosen_root(), cache_root()):
        with suppress(OSError):
            stored = (root / _folder_name() / name).read_bytes()
            digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if hashlib.sha256(content).digest() == digest:
                with suppress(OSError):
                    os.utime(root / _folder_name())  # so that a folder in use never counts as old
                return content
    return None


def write_entry(name: str, content: bytes = b"") -> None:
    folder = cache_root() / _folder_name()
    draft = folder / f"{secrets.token_hex(8)}.part"
    try:
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            remove_old(cache_root(), f"kernels-{'[0-9a-f]' * 16}")
        draft.write_bytes(hashlib.sha256(content).digest() + content)
        draft.replace(folder / name)
    except OSError:
        with suppress(OSError):
            draft.unlink()
