"""Drives the real SNNS kernel, from conda-forge's `r-rsnns`, through one long-lived R process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_END = "<<done>>"


class Snns:
    def __init__(self) -> None:
        rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
        if not rscript:
            sys.exit("Rscript was not found. Install r-rsnns from conda-forge, and put it on PATH or in RSCRIPT.")
        server = (
            'suppressMessages(library(RSNNS)); input <- file("stdin"); open(input); '
            "while (length(line <- readLines(input, 1))) { "
            f'cat(format(eval(parse(text=line)), digits=10), "{_END}\\n"); flush(stdout()) }}'
        )
        self._process = subprocess.Popen(
            [rscript, "-e", server], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def ask(self, code: str) -> list[float]:
        self._process.stdin.write(code.replace("\n", " ") + "\n")
        self._process.stdin.flush()
        while not (line := self._process.stdout.readline()).rstrip().endswith(_END):
            if not line:
                sys.exit(f"R stopped at: {code}")
        return [float(word) for word in line.split()[:-1]]

    def seconds(self, preparation: str, code: str) -> float:
        return self.ask(f'{preparation}; t <- Sys.time(); {code}; as.numeric(Sys.time() - t, units="secs")')[0]

    def load_network(self, path: Path) -> list[float]:
        """The error code, and the number of units."""
        return self.ask(f's <- SnnsRObjectFactory(); c(s$loadNet("{path}")$err, s$getNoOfUnits())')

    def load_patterns(self, path: Path) -> list[float]:
        """The error code, and the number of patterns in an epoch."""
        return self.ask(f'c(s$loadNewPatterns("{path}")$err, s$getNoOfPatterns())')

    def choose(self, rule: str) -> None:
        self.ask(f's$setLearnFunc("{rule}"); s$shufflePatterns(FALSE); s$DefTrainSubPat(); 0')

    def errors(self, parameters: list[float], epochs: int) -> list[float]:
        return self.ask(f"sapply(1:{epochs}, function(k) s$learnAllPatterns({vector(parameters)})[[2]][1])")


def vector(values: list[float]) -> str:
    return f"c({', '.join(map(str, [*values, 0, 0, 0, 0, 0][:5]))})"
