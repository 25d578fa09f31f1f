"""Reads the connection section of a `.net` file, in batches for speed."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array, filled
from nnsim.core.limits import check_network_size
from nnsim.errors import NnsimError
from nnsim.formats.files import FileError, blaming, quoted
from nnsim.formats.snns import snns_text
from nnsim.network.network import PLAIN_LINK, Links

_BATCH = 200_000  # characters
# A comma between digits is a decimal comma, unless what follows it is the next link's source.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d++(?!\s*:))")
_LINK = re.compile(r"(\d+)\s*:\s*([^\s,;(]+)\s*(?:\(([^()]*)\))?[\s,;]*")
_TO_BLANKS = str.maketrans(":,", "  ")
_WITHOUT_NUMBERS = str.maketrans("", "", "0123456789.+-eE \t\n")


class LinkReader:
    def __init__(self, path: Path, ids: Array, sites: list[str], unit_sites: list[str]) -> None:
        self._path, self._sites, self._unit_sites = path, sites, unit_sites
        self._order = np.argsort(ids).astype(np.int32)
        self._ids = ids[self._order]
        self._target, self._site = -1, PLAIN_LINK
        self._waiting: list[tuple[int, int, int, str]] = []  # line, target, site, text
        self._parts: list[Links] = []
        # The long columns grow in place, as joining their parts would take twice the memory.
        self._buffers = {name: bytearray() for name in ("source", "target", "weight")}
        self._lines: list[Array] = []  # line number and link count, for messages
        self._count = self._characters = 0

    def add(self, line: int, text: str) -> None:
        if "|" in text:
            *heads, text = (cell.strip() for cell in text.rstrip("|").split("|", 2))
            if len(heads) == 2 and heads[0]:
                self._target = self.row_of(snns_text.whole(heads[0]))
            if self._target >= 0:
                self._site = self._site_number(heads[-1] if heads else "")
        if self._target < 0:
            raise NnsimError(f"{quoted(text)} has no target. Write 'target | site | source:weight, ...'.")
        self._waiting.append((line, self._target, self._site, text))
        self._characters += len(text)
        if self._characters >= _BATCH:
            self._flush()

    def row_of(self, unit: int) -> int:
        place = int(self._ids.searchsorted(unit))
        if place == len(self._ids) or self._ids[place] != unit:
            raise NnsimError(f"Unit {unit} is not in the unit definition section. Define it, or remove this mention.")
        return int(self._order[place])

    def _site_number(self, name: str) -> int:
        if not name:
            return PLAIN_LINK
        if name not in self._unit_sites[self._target].split(","):
            raise NnsimError(f"The target unit has no site {quoted(name)}. Add it to the unit's row.")
        return self._sites.index(name) + 1

    def _flush(self) -> None:
        if not self._waiting:
            return
        lines, targets, sites, texts = zip(*self._waiting, strict=True)
        counts = np.array([text.count(":") for text in texts])
        self._count += int(counts.sum())
        check_network_size(links=self._count)
        values = self._read_quickly(texts, int(counts.sum()))
        if values is None:
            single = (
                each for line, text in zip(lines, texts, strict=True) for each in enumerate(text.split("\n"), line)
            )
            values = np.array([link for line, text in single for link in self._read(line, text.strip())]).reshape(-1, 4)
        part = Links.new(
            self._order[self._ids.searchsorted(values[:, 0])],
            np.repeat(targets, counts),
            weight=values[:, 1],
            site=np.repeat(sites, counts) if any(sites) else PLAIN_LINK,
            window=values[:, 2:] if values[:, 2:].any() else 0,
        )
        for name, buffer in self._buffers.items():
            buffer += getattr(part, name).tobytes()
        self._parts.append(replace(part, **{name: filled(len(part), 0, np.int32) for name in self._buffers}))
        self._lines.append(np.stack([lines, counts]).astype(np.int32))
        self._waiting, self._characters = [], 0

    def _read_quickly(self, texts: tuple[str, ...], count: int) -> Array | None:
        """Sources and weights of lines without any surprise."""
        joined = ",".join(text.rstrip(",") for text in texts) + ","
        if joined.translate(_WITHOUT_NUMBERS) != ":," * count:
            joined = _DECIMAL_COMMA.sub(".", joined)
            if joined.translate(_WITHOUT_NUMBERS) != ":," * count:
                return None
        values = snns_text.numbers(joined.translate(_TO_BLANKS))
        if values is None or len(values) != 2 * count or not np.isin(values[::2], self._ids).all():
            return None
        return values.reshape(-1, 2)

    def _read(self, line: int, text: str) -> list[list[float]]:
        with blaming(self._path, line):
            links, rest = [], _DECIMAL_COMMA.sub(".", re.sub(r"(?<=\.)(\d+),(?=\d+[.)])", r"\1, ", text))
            position = 0
            while position < len(rest):
                match = _LINK.match(rest, position)
                window = re.split(r"\s*[,;]\s*", match[3].strip()) if match and match[3] else ["0", "0"]
                if not match or len(window) != 2:
                    raise NnsimError(f"{quoted(rest[position:])} is not a link. Write each as source:weight.")
                self.row_of(snns_text.whole(match[1]))
                links.append([snns_text.number(each) for each in (match[1], match[2], *window)])
                position = match.end()
            return links

    def links(self) -> Links:
        self._flush()
        empty = Links.new()
        columns = {name: np.frombuffer(each, getattr(empty, name).dtype) for name, each in self._buffers.items()}
        links = replace(Links.concatenate([empty, *self._parts]), **columns)
        target, source = links.target, links.source
        if not np.all((target[1:] > target[:-1]) | ((target[1:] == target[:-1]) & (source[1:] > source[:-1]))):
            keys = (target.astype(np.int64) * len(self._ids) + source) * (len(self._sites) + 1) + links.site
            order = np.argsort(keys, kind="stable")
            if len(repeats := order[1:][np.diff(keys[order]) == 0]):
                repeat = repeats[0]
                lines, counts = np.hstack(self._lines)
                line = int(lines[np.searchsorted(np.cumsum(counts), repeat, side="right")])
                unit = self._ids[self._order == source[repeat]][0]
                raise FileError(self._path, line, f"The link from unit {unit} is listed twice. Remove one of them.")
        return links.by_target()
