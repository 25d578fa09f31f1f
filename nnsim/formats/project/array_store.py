"""A folder of large arrays, each written once. An autosave then writes only what has changed."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.formats.files import replacing
from nnsim.locations import make_private_folder

_LEAST_BYTES = 100_000  # a smaller array is written again faster than a file is made


class ArrayStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Projects are immutable, so the same object has the same content. Holding it keeps its id from being reused.
        self._files: dict[tuple[int, ...], tuple[str, tuple[object, ...]]] = {}
        self._needed: set[tuple[int, ...]] = set()

    def keep(self, sources: tuple[object, ...], make: Callable[[], Array]) -> str | Array:
        """The name of the file with the array that is made from these `sources`; or that array, if it is small."""
        key = tuple(map(id, sources))
        if key not in self._files or not (self.folder / self._files[key][0]).exists():
            array, name = make(), f"{secrets.token_hex(8)}.npy"
            if array.nbytes < _LEAST_BYTES:
                return array
            make_private_folder(self.folder)
            with replacing(self.folder / name, is_private=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
            self._files[key] = name, sources
        self._needed.add(key)
        return self._files[key][0]

    def drop_the_rest(self) -> None:
        """Remove the files that were not asked for since the last call."""
        self._files, self._needed = {key: self._files[key] for key in self._needed}, set()
        names = {name for name, _ in self._files.values()}
        with suppress(OSError):
            for path in list(self.folder.iterdir()):
                if path.name not in names:
                    path.unlink()
            self.folder.rmdir()  # which fails unless it is empty
