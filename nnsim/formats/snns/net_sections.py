"""Splits a `.net` file into its header and the rows of its tables."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from nnsim.formats.files import FileError, chunks, quoted

HEADER = "header"
# Each section's first column title, by which a title line is told from a row.
SECTIONS = {
    "site definition": "site name",
    "type definition": "name",
    "unit default": "act",
    "unit definition": "no.",
    "connection definition": "target",
    "subnet definition": "subnet",
    "layer definition": "layer",
    "3d translation": "delta x",
    "time delay": "no.",
}
_SECTION = re.compile(r"([\w ]{1,40}?) section ?:?")
# For speed, the lines that merely continue a list of links stay with the one before.
_ROW_END = re.compile(r"\n(?:(?<!,\n)|(?![ \t]*\d+:))")


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    number = 1
    for chunk in chunks(text):
        content, end, _ = chunk.partition("\x1a")
        for row in _ROW_END.split(content.removesuffix("\n")):
            for piece in row.split("\n") if "#" in row else [row]:
                if (line := piece.strip().removeprefix("#nnsim ")) and line[0] != "#":
                    yield number, line
                number += 1 + piece.count("\n")
        if end:
            return


def rows(path: Path, text: TextIO) -> Iterator[tuple[str, int, str]]:
    """(section, line number, line) for each line that holds content."""
    lines = _lines(text)
    number, line = next(lines, (1, ""))
    if not _plain(line).startswith("snns network definition file"):
        hint = "It holds patterns: name it .pat." if "pattern" in line.lower() else "Choose a network file."
        raise FileError(path, number, f"The header line 'SNNS network definition file' is missing. {hint}")
    section, n_rows, closed, rules = HEADER, 0, True, 0
    for number, line in lines:
        if line[0].isdigit() and section != HEADER and "section" not in line[-12:].lower():
            pass  # the common case, first for speed
        elif line.startswith(("--", "-|")):
            rules += 1
            closed = n_rows > 0 or rules > 1
            continue
        elif "|" not in line and (heading := _SECTION.fullmatch(_plain(line))):
            section, n_rows, closed, rules = heading[1], 0, False, 0
            if section not in SECTIONS:
                raise FileError(path, number, f"SNNS has no section {quoted(line)}. Correct its title, or remove it.")
            continue
        elif section != HEADER and not n_rows and not rules and _plain(line.split("|")[0]) == SECTIONS[section]:
            continue
        n_rows, closed = n_rows + 1, section == HEADER
        yield section, number, line
    if not closed:
        problem = f"The file is cut off: it ends inside the {section} section, before its closing line of dashes."
        raise FileError(path, number + line.count("\n"), f"{problem} Copy or save it again.")
    yield "end", number, ""
