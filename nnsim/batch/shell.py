"""Runs a script's shell commands, with nnsim's `analyze` and `batchman` in the place of SNNS's."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path


def run_command(command: str) -> tuple[int, list[str]]:
    """The exit status of a shell `command`, and the words that it prints."""
    with tempfile.TemporaryDirectory(prefix="nnsim-") as folder:
        for name in ("analyze", "batchman"):
            # -P keeps a file in the user's folder from passing for a library.
            if sys.platform == "win32":
                Path(folder, f"{name}.cmd").write_text(f'@"{sys.executable}" -P -m nnsim {name} %*\n', "oem")
            else:
                path = Path(folder, name)
                path.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m nnsim {name} "$@"\n', "utf-8")
                path.chmod(0o700)
        environment = os.environ | {"PATH": folder + os.pathsep + os.environ.get("PATH", os.defpath)}
        done = subprocess.run(
            command, shell=True, env=environment, stdout=subprocess.PIPE, text=True, errors="replace", check=False
        )
    return done.returncode, done.stdout.split()
