"""Opening files: gzip by extension, errors that name the file, and saves that are all or nothing."""

import gzip
import io
import os
import secrets
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TextIO, cast

import charset_normalizer

from nnsim.errors import NnsimError
from nnsim.model.limits import MAX_FILE_BYTES, check_unpacked_size

PathLike = str | os.PathLike[str]
_SAMPLE = 1 << 20
_CHUNK = 1 << 18
_LONGEST_LINE = 1 << 28
_BEST_PACKING = 1032  # the most that deflate can shrink anything by
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
_DRAFT_SECONDS = 24 * 3600  # after which a draft is the remnant of a killed save


class FileError(NnsimError):
    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        super().__init__(located(path, line, problem))


def located(path: Path, line: int | None, problem: str) -> str:
    return f"{path}, line {line}: {problem}" if line else f"{path}: {problem}"


def quoted(text: str) -> str:
    """A piece of a file, short enough for a message."""
    text = "".join(character if character.isprintable() else " " for character in text.strip()[:41])
    return f"'{text[:40]}…'" if len(text) > 40 else f"'{text}'"


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def kind_of(path: Path) -> str:
    """'.net' for `a.NET` and `a.net.gz`."""
    return (path.with_suffix("") if is_gzip(path) else path).suffix.lower()


def stem_of(path: Path) -> str:
    return (path.with_suffix("") if is_gzip(path) else path).stem


@contextmanager
def blaming(path: Path, line: int | None = None) -> Iterator[None]:
    """Put the file's name to whatever goes wrong while reading it."""
    try:
        yield
    except FileError:
        raise
    except NnsimError as error:
        raise FileError(path, line, str(error)) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FileError(path, None, f"The gzip data are damaged or cut off ({error}). Copy the file again.") from None
    except UnicodeError:
        raise FileError(path, None, "The file mixes text encodings. Save it as UTF-8.") from None
    except OSError as error:
        raise FileError(path, None, f"Cannot read it: {error.strerror}. Check the name and its permissions.") from None


def most_bytes(path: Path) -> int:
    """That a file can hold, once unpacked."""
    return path.stat().st_size * (_BEST_PACKING if is_gzip(path) else 1)


@lru_cache(maxsize=8)
def _unpacked_size(path: Path, limit: int, state: tuple[int, ...]) -> int:
    """Counted until it passes the limit. Kept while the file is in this `state`, as a reader may open it thrice."""
    size = 0
    with gzip.open(path) as file:
        while size <= limit and (chunk := file.read(_SAMPLE)):
            size += len(chunk)
    return size


def unpacked(path: Path, limit: int) -> IO[bytes]:
    """Refuses a file past the limit before any of it is parsed, or held in memory."""
    if (size := most_bytes(path)) > limit and is_gzip(path):
        status = path.stat()
        size = _unpacked_size(path, limit, (status.st_ino, status.st_size, status.st_ctime_ns))
    check_unpacked_size(size, limit)
    return cast(IO[bytes], gzip.open(path) if is_gzip(path) else path.open("rb"))


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    with blaming(path), unpacked(path, MAX_FILE_BYTES) as raw:
        sample = raw.read(_SAMPLE)
        if len(sample) == _SAMPLE:
            sample = sample.rstrip(bytes(range(128, 256)))  # it may end in mid-character
        raw.seek(0)
        yield io.TextIOWrapper(raw, encoding_of(sample))


def encoding_of(data: bytes) -> str:
    # One sample of one character turns off the guess by plausibility, which takes a UTF-8 minus for Windows text.
    options: dict[str, Any] = {
        "cp_isolation": ["utf_8", "cp1252", "utf_16"],
        "threshold": 1,
        "steps": 1,
        "chunk_size": 1,
    }
    match = charset_normalizer.from_bytes(data, **options).best()
    if match is None:
        raise NnsimError("This is not a text file. Choose another file.")
    return match.encoding.replace("utf_8", "utf_8_sig")


def chunks(text: TextIO) -> Iterator[str]:
    """The rest of the text, in pieces of whole lines."""
    while chunk := text.read(_CHUNK):
        rest = text.readline(_LONGEST_LINE)
        if len(rest) == _LONGEST_LINE:
            raise NnsimError(f"A line is longer than nnsim's limit of {_LONGEST_LINE:,} characters. Break it.")
        yield chunk + rest


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The old file stays whole until the new one is complete and on disk."""
    real = Path(os.path.realpath(path))
    draft = real.with_name(f".nnsim-{secrets.token_hex(6)}.part")
    try:
        if real.exists() and not os.access(real, os.W_OK):
            raise PermissionError(13, "The file is read-only")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
        finally:
            if draft.exists():
                draft.unlink()
    except OSError as error:
        problem = f"Cannot save it: {error.strerror}. Nothing was overwritten. Choose another folder, or make room."
        raise FileError(path, None, problem) from None
    with suppress(OSError):
        for remnant in real.parent.glob(f".nnsim-{'[0-9a-f]' * 12}.part"):
            if remnant.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                remnant.unlink()


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as raw:
        packed = gzip.GzipFile("", "wb", 6, raw, mtime=0) if is_gzip(path) else None
        text = io.TextIOWrapper(cast(IO[bytes], packed or raw), "utf-8", newline="\n", write_through=True)
        try:
            yield text
        finally:
            if packed:
                packed.close()
            else:
                text.detach()
