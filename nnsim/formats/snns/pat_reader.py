"""Reads SNNS pattern files.

The body is a stream of words in which line breaks mean nothing. A file that agrees with its header is read
in one quick pass. Any other is read again line by line, to repair it beyond doubt or to name the fault.
"""

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.core.limits import check_pattern_size
from nnsim.errors import NnsimError, counted, warn
from nnsim.formats.files import FileError, blaming, chunks, located, most_bytes, quoted, reading, stem_of
from nnsim.formats.snns import pat_header as keys
from nnsim.formats.snns.pat_header import Header, read_header
from nnsim.formats.snns.snns_text import number, numbers, unescaped, whole
from nnsim.patterns.patterns import Extent, Patterns

_COMMENT = re.compile(r"#[^\n]*")
_WORD = re.compile(r"[\[\]]|[^\s\[\]]+")
_SEPARATING_COMMA = re.compile(r"\d,(?:\s|$|[-+]|[\d.]*[,.])|\.\d*,|\s,")


def read_pat(path: Path) -> Patterns:
    # 0,1 is one number or two. The header's counts decide which, as only one reading can agree with them.
    for comma in (".", " "):
        with reading(path) as text:
            header = read_header(path, text)
            may_be_true = header.counts[keys.PATTERNS] * header.counts[keys.INPUTS] <= most_bytes(path)
            parts, saw_comma = _read_quickly(header, text, comma) if may_be_true else (None, False)
        if parts or not saw_comma:
            break
    with reading(path) as text:
        parts = parts or _Careful(path, read_header(path, text), text).read()
        remap = (header.remap, header.remap_parameters) if header.remap else None
        patterns = Patterns(**parts, name=stem_of(path), redistribution=header.lists[keys.REDISTRIBUTION], remap=remap)
    promised, found = header.counts[keys.CLASSES], len(patterns.class_names)
    if promised != found and len(patterns):
        warn(
            located(
                path,
                header.line_of[keys.CLASSES],
                f"The header says {counted(promised, 'class')}; {found} were found.",
            )
        )
    return patterns


def read_sizes(path: Path) -> tuple[int, int]:
    """Inputs and targets, from the header alone."""
    with reading(path) as text:
        counts = read_header(path, text).counts
    return counts[keys.INPUTS], counts[keys.OUTPUTS]


def _body(header: Header, text: TextIO) -> Iterator[str]:
    start = header.body_start
    for chunk in itertools.chain(chunks(text), [""]):
        content, end, _ = (start + chunk).partition("\x1a")
        start = ""
        yield content
        if end:
            return


def _read_quickly(header: Header, text: TextIO, comma: str) -> tuple[dict[str, Any] | None, bool]:
    """The parts of the pattern set, unless anything is amiss; and whether a comma was met."""
    count, n_inputs, n_outputs = (header.counts[name] for name in (keys.PATTERNS, keys.INPUTS, keys.OUTPUTS))
    if header.lists[keys.INPUT_MAXIMA] or header.lists[keys.OUTPUT_MAXIMA]:
        return None, False
    width, has_classes = n_inputs + n_outputs, header.counts[keys.CLASSES] > 0
    inputs, targets = np.empty((count, n_inputs), np.float32), np.empty((count, n_outputs), np.float32)
    classes: list[str] = []
    rest, done, n_words, saw_comma = np.empty(0), 0, 0, False
    for chunk in _body(header, text):
        chunk = _COMMENT.sub("", chunk)
        if has_classes:
            words = chunk.split()
            names = slice((width - n_words) % (width + 1), None, width + 1)
            n_words += len(words)
            classes += map(unescaped, words[names])
            del words[names]
            chunk = " ".join(words)
        saw_comma |= "," in chunk
        values = numbers(chunk.replace(",", comma).replace(";", " "))
        if values is None:
            return None, saw_comma
        rest = np.concatenate([rest, values])
        rows, rest = rest[: len(rest) // width * width].reshape(-1, width), rest[len(rest) // width * width :]
        if done + len(rows) > count:
            return None, saw_comma
        inputs[done : done + len(rows)], targets[done : done + len(rows)] = (
            rows[:, :n_inputs],
            rows[:, n_inputs:],
        )
        done += len(rows)
    if done < count or len(rest) or (has_classes and len(classes) != count):
        return None, saw_comma
    return {
        "inputs": freeze(inputs),
        "targets": freeze(targets),
        "classes": classes if has_classes else None,
    }, saw_comma


class _Careful:
    def __init__(self, path: Path, header: Header, text: TextIO) -> None:
        self.path, self.header = path, header
        self.lines = self._lines(text)
        self.line, self.line_length = header.body_line, 0
        self.words: list[str] = []  # what is left of the line, last word first
        self.ends_with_newline = True

    def _lines(self, text: TextIO) -> Iterator[tuple[int, list[str]]]:
        line_number = self.header.body_line - 1
        for chunk in filter(None, _body(self.header, text)):
            self.ends_with_newline = chunk[-1].isspace()
            for line in chunk.removesuffix("\n").split("\n"):
                line_number += 1
                content = line.partition("#")[0].replace(";", " ")
                if "," in content and _SEPARATING_COMMA.search(content):
                    content = content.replace(",", " ")
                if words := _WORD.findall(content):
                    yield line_number, words

    def _has_more(self) -> bool:
        if not self.words and (following := next(self.lines, None)):
            self.line, self.words, self.line_length = following[0], following[1][::-1], len(following[1])
        return bool(self.words)

    def _take(self, count: int) -> Iterator[list[str]]:
        """The next words, a line's worth at a time."""
        while count:
            if not self._has_more():
                raise EOFError
            taken = self.words[: -count - 1 : -1]
            del self.words[-count:]
            count -= len(taken)
            yield taken

    def _word(self) -> str:
        return next(self._take(1))[0]

    def _part(self, per_cell: int, maxima: tuple[int, ...]) -> tuple[tuple[int, ...], Array]:
        sizes: tuple[int, ...] = ()
        if maxima:
            first, *inside, last = [self._word() for _ in range(len(maxima) + 2)]
            sizes = tuple(map(whole, inside)) if (first, last) == ("[", "]") else ()
            if not sizes or not all(0 < size <= most for size, most in zip(sizes, maxima, strict=True)):
                found = quoted(" ".join([first, *inside, last]))
                raise NnsimError(f"{found} is not a size such as {list(maxima)}, the header's largest. Correct it.")
        values = [number(word) for words in self._take(per_cell * math.prod(sizes)) for word in words]
        return sizes, np.array(values, np.float32)

    def read(self) -> dict[str, Any]:
        counts, lists = self.header.counts, self.header.lists
        shapes = [
            (counts[keys.INPUTS], lists[keys.INPUT_MAXIMA]),
            (counts[keys.OUTPUTS], lists[keys.OUTPUT_MAXIMA]),
        ]
        widest = sum(per_cell * math.prod(maxima) for per_cell, maxima in shapes)
        parts: list[list[tuple[tuple[int, ...], Array]]] = [[], []]
        classes: list[str] = []
        found, misaligned, is_cut = 0, None, False
        while self._has_more():
            start, first_length = self.line, self.line_length
            try:
                check_pattern_size(found + 1, widest)
                for part, shape in zip(parts, shapes, strict=True):
                    part.append(self._part(*shape))
                classes += [unescaped(self._word())] if counts[keys.CLASSES] else []
            except EOFError:
                is_cut = True
                break
            except NnsimError:
                with blaming(self.path, self.line):
                    raise
            found += 1
            if self.words and not misaligned:
                misaligned = FileError(
                    self.path,
                    start,
                    f"The header gives each pattern {counts[keys.INPUTS]} + {counts[keys.OUTPUTS]} = "
                    f"{counted(counts[keys.INPUTS] + counts[keys.OUTPUTS], 'value')}, but this line has "
                    f"{first_length}, so pattern {found} would end in the middle of line {self.line}. "
                    "Correct the header's counts or the data.",
                )
        self._settle_count(found, misaligned, is_cut)
        inputs, targets = (
            _padded([values for _, values in part], shape) for part, shape in zip(parts, shapes, strict=True)
        )
        extents = [
            Extent(*shape, tuple(size for size, _ in part)) if shape[1] else None
            for part, shape in zip(parts, shapes, strict=True)
        ]
        return {
            "inputs": inputs,
            "targets": targets,
            "classes": classes if counts[keys.CLASSES] else None,
            "input_extent": extents[0],
            "target_extent": extents[1],
        }

    def _settle_count(self, found: int, misaligned: FileError | None, is_cut: bool) -> None:
        """A wrong count is beyond doubt only if every pattern ends at the end of a line."""
        promised = self.header.counts[keys.PATTERNS]
        said = f"The header says {counted(promised, 'pattern').replace(',', '')}"
        if self.header.placeholder:
            said = f"The header has {quoted(self.header.placeholder)} for the count of patterns"
        if found == promised and not is_cut:
            return
        if misaligned:
            raise misaligned
        if is_cut or (found < promised and found and not self.ends_with_newline):
            where = f"pattern {found + is_cut:,}"
            raise FileError(
                self.path,
                self.line,
                f"{said}, but the file is cut off in {where}. Copy it again, or complete that pattern.",
            )
        if not found:
            raise FileError(
                self.path, self.line, f"{said}, but the file has no data. Add the patterns after the header."
            )
        verb = "was" if found == 1 else "were"
        warn(
            located(
                self.path,
                self.header.line_of[keys.PATTERNS],
                f"{said}; {counted(found, 'whole pattern')} {verb} found.",
            )
        )


def _padded(rows: list[Array], shape: tuple[int, tuple[int, ...]]) -> Array:
    table = np.zeros((len(rows), max(map(len, rows), default=shape[0])), np.float32)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row
    return freeze(table)
