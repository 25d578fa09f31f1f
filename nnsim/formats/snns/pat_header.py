"""The header of an SNNS pattern file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from nnsim.core.limits import check_pattern_size
from nnsim.errors import NnsimError
from nnsim.formats.files import FileError, blaming, quoted
from nnsim.formats.snns.snns_text import number, whole
from nnsim.patterns.patterns import REMAPS

PATTERNS, INPUTS, OUTPUTS = "No. of patterns", "No. of input units", "No. of output units"
INPUT_DIMENSIONS, INPUT_MAXIMA = "No. of variable input dimensions", "Maximum input dimensions"
OUTPUT_DIMENSIONS, OUTPUT_MAXIMA = "No. of variable output dimensions", "Maximum output dimensions"
CLASSES, REDISTRIBUTION = "No. of classes", "Class redistribution"
REMAP, REMAP_PARAMETERS = "Remap function", "Remap parameters"
_COUNTS = (PATTERNS, INPUTS, OUTPUTS, INPUT_DIMENSIONS, OUTPUT_DIMENSIONS, CLASSES)
_LISTS = (INPUT_MAXIMA, OUTPUT_MAXIMA, REDISTRIBUTION)
_LONGEST = 1 << 16


def _key(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())


_KEYS = {_key(name): name for name in (*_COUNTS, *_LISTS, REMAP, REMAP_PARAMETERS)}


@dataclass
class Header:
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_COUNTS, 0))
    lists: dict[str, tuple[int, ...]] = field(default_factory=lambda: dict.fromkeys(_LISTS, ()))
    placeholder: str = ""  # where the count of patterns should be
    remap: str = ""
    remap_parameters: tuple[float, ...] = ()
    line_of: dict[str, int] = field(default_factory=dict)
    body_line: int = 0
    body_start: str = ""  # the first line of data, which had to be read to find the header's end

    def take(self, name: str, value: str) -> None:
        words = value.replace("[", " ").replace("]", " ").replace(", ", " ").split()
        if name == PATTERNS and not re.search(r"\d", value):  # a script was to fill it in
            self.placeholder = value or "nothing"
        elif name in _COUNTS:
            if not re.fullmatch(r"\+?[0-9]{1,30}", value):
                raise NnsimError(f"{quoted(value)} is not a count. Write '{name} :' and a whole number.")
            self.counts[name] = int(value)
            check_pattern_size(max(self.counts[PATTERNS], 1), self.counts[INPUTS] + self.counts[OUTPUTS])
        elif name in _LISTS:
            self.lists[name] = tuple(map(whole, words))
            if min(self.lists[name], default=0) < 0:
                raise NnsimError(f"'{name}' holds a negative number. Correct it.")
        elif name == REMAP:
            self.remap = next((known for known in REMAPS if known.lower() == value.lower()), "")
            if not self.remap:
                raise NnsimError(f"There is no remap function {quoted(value)}. Use one of: {', '.join(REMAPS)}.")
        else:
            self.remap_parameters = tuple(map(number, words))


def read_header(path: Path, text: TextIO) -> Header:
    header, line_number = Header(), 0
    while line := text.readline(_LONGEST):
        line_number += 1
        content = line.partition("#")[0].strip()
        name, colon, value = content.partition(":")
        if colon and _key(name) in _KEYS:
            header.line_of[_KEYS[_key(name)]] = line_number
            with blaming(path, line_number):
                header.take(_KEYS[_key(name)], value.strip())
        elif _key(content).startswith("snnsnetwork"):
            raise FileError(path, line_number, "This is a network, not a pattern file. Name it .net.")
        elif _key(content).startswith("snnsresultfile"):
            problem = "This is an SNNS result file, not a pattern file. Open it by itself, or with 'nnsim analyze'."
            raise FileError(path, line_number, problem)
        elif content and (header.line_of or not content[0].isalpha()):
            header.body_start = line
            break
        elif line_number > _LONGEST:
            break
    header.body_line = max(line_number, 1)
    if missing := [f"'{name} : …'" for name in (PATTERNS, INPUTS) if name not in header.line_of]:
        raise FileError(
            path,
            header.body_line,
            f"The SNNS header is missing: there is no {' or '.join(missing)} before the data. Add those lines and "
            f"'{OUTPUTS} : …', or, if this is a plain table, name it .csv to import it.",
        )
    if header.counts[INPUTS] == 0:
        raise FileError(path, header.line_of[INPUTS], "A pattern needs at least one input. Correct the header.")
    for dimensions, maxima in ((INPUT_DIMENSIONS, INPUT_MAXIMA), (OUTPUT_DIMENSIONS, OUTPUT_MAXIMA)):
        if header.counts[dimensions] != len(header.lists[maxima]):
            line_number = header.line_of.get(maxima) or header.line_of[dimensions]
            raise FileError(
                path,
                line_number,
                f"'{maxima}' must list one size for each of the '{dimensions}'. Correct it.",
            )
    return header
