"""Prints the tables of docs/performance.md."""

import argparse
import importlib
import tempfile
from pathlib import Path

PARTS = ("training", "batches", "convolution", "tables", "families", "waiting", "window", "features")

parser = argparse.ArgumentParser(prog="scripts/benchmark")
parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
parser.add_argument("--only", default="", help="just the rows whose name holds this text")
arguments = parser.parse_args()
for part in arguments.parts or PARTS:
    with tempfile.TemporaryDirectory() as folder:
        for cells in importlib.import_module(f"benchmarks.{part}").rows(Path(folder), arguments.only):
            print(f"| {' | '.join(cells)} |" if cells else "", flush=True)
