"""Where a script's output, messages, warnings and errors go."""

import sys
from typing import TextIO

from nnsim.batch.values import Value, shown

_MOST_WARNINGS = 20


class Log:
    def __init__(self, file: TextIO, has_messages: bool = True, has_warnings: bool = True) -> None:
        self._file, self.has_messages, self._warnings_left = file, has_messages, _MOST_WARNINGS * has_warnings
        self.line = 0  # of the statement that is running

    def print(self, text: str) -> None:
        print(text, file=self._file, flush=True)

    def say(self, message: str, *parameters: Value) -> None:
        if self.has_messages:
            self.print(f"#  {message}")
            if parameters:
                self.print("#  Parameters are: " + "".join(f"{shown(each)} " for each in parameters))

    def warn(self, problem: str) -> None:
        if self._warnings_left:
            self._warnings_left -= 1
            print(f"-> Batchman warning at line {self.line}:\n   {problem}", file=sys.stderr)
            if not self._warnings_left:
                print("-> Further warnings suppressed.", file=sys.stderr)

    def fail(self, problem: str, is_syntax: bool = False) -> None:
        print(f"*** Batchman {'parser ' * is_syntax}error at line {self.line}:\n    {problem}", file=sys.stderr)
