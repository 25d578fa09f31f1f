"""Sets of pictures as they are published: IDX files such as MNIST's, and numpy's `.npz`."""

import math
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.core.limits import MAX_FILE_BYTES, check_pattern_size, check_unpacked_size
from nnsim.errors import NnsimError, warn
from nnsim.formats.files import ZIP_DAMAGE, blaming, is_gzip, located, stem_of, unpacked
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project, Use
from nnsim.tables.pixels import picture_shape

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_WHITES = 1, 16, 255, 65535  # 16 is that of scikit-learn's digits
_MOST_NUMBERED = 1000  # classes that count from 0
_INPUTS, _LABELS = r"x|images?|imgs?|data|inputs?|features|arr_0", r"y|labels?|targets?|classes|arr_1"
_USES: dict[Use, str] = {"training": "train(?:ing)?|", "validation": "val(?:id|idation)?|dev", "test": "test(?:ing)?"}


def _as_pictures(values: Array) -> tuple[Array, tuple[int, int, int] | None]:
    """A row for each picture, map after map; and their shape, if they are pictures."""
    if values.ndim == 4 and values.shape[3] <= 4:  # the colours come last
        values = values.transpose(0, 3, 1, 2)
    rows = values.reshape(len(values), math.prod(values.shape[1:]))
    if values.ndim in (3, 4):
        return rows, (values.shape[-1], values.shape[-2], values.shape[1] if values.ndim == 4 else 1)
    is_grey = values.ndim == 2 and values.dtype.kind != "b" and rows.min(initial=0) >= 0 and not np.any(rows[:200] % 1)
    return rows, picture_shape(rows.shape[1]) if is_grey else None


def _class_names(labels: Sequence[Array]) -> list[str] | None:
    """The classes of all sets in the order of the outputs, or None if these labels are targets already."""
    if not labels or any(each.ndim != 1 for each in labels):
        return None
    values = np.unique(np.concatenate(labels))
    if values.dtype.kind in "US":
        return list(map(str, values.astype(str)))
    if np.any(values % 1) or len(values) > _MOST_NUMBERED:
        return None
    # A set that lacks a class must still fit the network for one that has it.
    is_counted = len(values) and values.min() >= 0 and values.max() < min(_MOST_NUMBERED, max(4 * len(values), 10))
    return [str(int(each)) for each in (range(int(values.max()) + 1) if is_counted else values)]


def picture_sets(parts: Sequence[tuple[str, Array, Array | None]]) -> list[Patterns]:
    """Patterns for each name, with its pictures and their labels. Pictures go from 0 to 1, and classes are one of n."""
    for _, pictures, labels in parts:
        if (
            pictures.dtype.kind not in "biuf"
            or pictures.ndim == 0
            or (labels is not None and labels.dtype.kind not in "biufUS")
        ):
            raise NnsimError("The pictures must be numbers, with one row for each, and the labels numbers or texts.")
        if labels is not None and (labels.ndim == 0 or len(labels) != len(pictures)):
            raise NnsimError(
                f"There are {len(pictures):,} pictures but {labels.size:,} labels. Use files that belong together."
            )
        check_pattern_size(len(pictures), math.prod(pictures.shape[1:]))
    flat = [None if a is None else a[:, 0] if a.shape[1:] == (1,) else a for _, _, a in parts]
    flat = [a.astype(np.int8) if a is not None and a.dtype == bool else a for a in flat]
    names = _class_names([each for each in flat if each is not None])
    lowest, highest = min(a.min(initial=0) for _, a, _ in parts), max(a.max(initial=0) for _, a, _ in parts)
    white = next((each for each in _WHITES if highest <= each), highest)
    made = []
    for (name, pictures, _), labels in zip(parts, flat, strict=True):
        rows, shape = _as_pictures(pictures)
        inputs = np.divide(rows, white if shape and lowest >= 0 else 1, dtype=np.float32)
        classes, targets = None, labels
        if labels is not None and names:
            classes = labels.astype(str) if labels.dtype.kind in "US" else labels.astype(np.int64).astype(str)
            check_pattern_size(len(classes), rows.shape[1] + len(names))
            targets = classes[:, None] == np.array(names)
        made.append(Patterns(freeze(inputs), targets, classes, name, shape=shape))
    return made


def _read_idx_array(path: Path) -> Array:
    with blaming(path), unpacked(path, MAX_FILE_BYTES, is_text=False) as file:
        start = file.read(4)
        if len(start) < 4 or start[:2] != b"\0\0" or start[2] not in _IDX_TYPES or not 1 <= start[3] <= 4:
            raise NnsimError("This is not an IDX file. If it was unpacked on the way, take the .gz off its name.")
        sides = np.frombuffer(file.read(4 * start[3]).ljust(4 * start[3], b"\0"), ">u4").tolist()
        kind = np.dtype(_IDX_TYPES[start[2]])
        check_pattern_size(sides[0], math.prod(sides[1:]))
        content = file.read(size := math.prod(sides) * kind.itemsize)
        if len(content) < size or not size:
            raise NnsimError(f"It should hold {sides[0]:,} items, but is cut off or empty. Copy the file again.")
        return np.frombuffer(content, kind).reshape(sides)


def _partner(path: Path, wants_labels: bool) -> Path | None:
    """The file of labels beside one of pictures, or the other way round."""
    own, other = (("images", "3"), ("labels", "1")) if wants_labels else (("labels", "1"), ("images", "3"))
    name = path.with_suffix("").name if is_gzip(path) else path.name
    wanted = re.sub(f"(?<=idx){own[1]}", other[1], name.lower().replace(own[0], other[0]))

    def plain(text: str) -> str:
        return re.sub("[-._]", "", text.lower().removesuffix(".gz"))

    alike = (each for each in sorted(path.parent.iterdir()) if plain(each.name) == plain(wanted) != plain(name))
    return next((each for each in alike if each.is_file()), None)


def read_idx(path: Path) -> Patterns:
    """Pictures with the labels from the file beside them. Either of the two may be named."""
    first = _read_idx_array(path)
    partner = _partner(path, wants_labels=first.ndim > 1)
    if first.ndim == 1 and partner is None:
        raise NnsimError("This file holds labels, and no file of images lies beside it. Open the images.")
    if partner is None:
        warn(located(path, None, "No file of labels lies beside it, so the pictures have no targets."))
    second = _read_idx_array(partner) if partner else None
    pictures, labels = (second, first) if first.ndim == 1 and second is not None else (first, second)
    name = re.sub(r"[-._]?(images|labels)?[-._]?idx\d?([-._]ubyte)?(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    return picture_sets([(name or stem_of(path), pictures, labels)])[0]


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(sum(each.file_size for each in archive.infolist()), MAX_FILE_BYTES)
            wanted = (
                name
                for name in archive.namelist()
                if re.search(f"{_INPUTS}|{_LABELS}", name.removesuffix(".npy").lower()) or len(archive.namelist()) == 1
            )
            return {
                name.removesuffix(".npy").lower(): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in wanted
            }
    except NnsimError:
        raise
    except (*ZIP_DAMAGE, SyntaxError, TokenError, MemoryError, TypeError) as error:
        cause = "it holds Python objects, which nnsim never loads" if "allow_pickle" in str(error) else str(error)[:100]
        raise NnsimError(f"This is not a whole .npz of numbers ({cause}). Save plain arrays with np.savez.") from None


def read_npz(path: Path) -> Project:
    """Arrays such as `x` and `y`, or `x_train`, `y_train`, `x_test` and `y_test`, as sets in their roles."""
    arrays = _read_arrays(path)

    def find(part: str, use: str) -> Array | None:
        spelling = f"({part})[_ -]?({use})|({use})[_ -]?({part})"
        return next((array for name, array in arrays.items() if re.fullmatch(spelling, name)), None)

    found = {
        use: (inputs, find(_LABELS, word)) for use, word in _USES.items() if (inputs := find(_INPUTS, word)) is not None
    }
    if not found and len(arrays) == 1:
        found = {"training": (next(iter(arrays.values())), None)}
    if not found:
        raise NnsimError(
            "None of its arrays is named as pictures are. Name them x and y, or x_train, y_train, x_test and y_test."
        )
    names = [f"{stem_of(path)} {use}" if len(found) > 1 else stem_of(path) for use in found]
    project = Project()
    for use, patterns in zip(
        found, picture_sets([(name, *each) for name, each in zip(names, found.values(), strict=True)]), strict=True
    ):
        project = project.with_set(patterns, use)
    return project
