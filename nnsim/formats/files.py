"""Opening files: gzip by extension, errors that name the file, and saves that are all or nothing."""

import errno
import gzip
import io
import os
import re
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, TextIO, cast

import charset_normalizer

from nnsim.core.limits import MAX_FILE_BYTES, check_unpacked_size
from nnsim.errors import NnsimError, collect_warnings
from nnsim.locations import OWNER_ONLY, remove_old

PathLike = str | os.PathLike[str]
Reader = Callable[[Path], object]
Stamp = tuple[int, ...]
_SAMPLE = 1 << 20
_CHUNK = 1 << 18
_LONGEST_LINE = 1 << 28
_TOO_LONG = f"A line is longer than nnsim's limit of {_LONGEST_LINE:,} characters. Break it."
_BEST_PACKING = 1032  # the most that deflate can shrink anything by
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_DRAFT_DAYS = 1  # after which a draft is the remnant of a killed save


class FileError(NnsimError):
    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        # All three are arguments of the exception, so that it can be sent to another process.
        super().__init__(path, line, problem)
        self.path, self.line, self.problem = path, line, problem

    def __str__(self) -> str:
        return located(self.path, self.line, self.problem)


def located(path: Path, line: int | None, problem: str) -> str:
    return f"{path}, line {line}: {problem}" if line else f"{path}: {problem}"


def quoted(text: str) -> str:
    """A piece of a file, short enough for a message."""
    text = "".join(character if character.isprintable() else " " for character in text.strip()[:41])
    return f"'{text[:40]}…'" if len(text) > 40 else f"'{text}'"


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def kind_of(path: Path) -> str:
    """'.net' for `a.NET` and `a.net.gz`. IDX files have no extension, but end as `a-idx3-ubyte` does."""
    plain = path.with_suffix("") if is_gzip(path) else path
    return ".idx" if re.search(r"[-._]idx\d([-._]ubyte)?$", plain.name, re.IGNORECASE) else plain.suffix.lower()


def stem_of(path: Path) -> str:
    return (path.with_suffix("") if is_gzip(path) else path).stem


def are_same(first: Path, second: Path) -> bool:
    """Also through a link, or in another letter case where the disk ignores it."""
    with suppress(OSError):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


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
        at_fault = Path(error.filename) if isinstance(error.filename, str) else path
        problem = f"Cannot read it: {error.strerror}. Check the name and its permissions."
        raise FileError(at_fault, None, problem) from None


def most_bytes(path: Path) -> int:
    """The most bytes that the file at `path` can hold, once unpacked."""
    return path.stat().st_size * (_BEST_PACKING if is_gzip(path) else 1)


@lru_cache(maxsize=8)
def _unpacked_size(path: Path, limit: int, is_text: bool, state: tuple[int, ...]) -> int:
    """Counted until it passes the limit. Kept while the file is in this `state`, as a reader may open it thrice."""
    size = line = 0
    with gzip.open(path) as file:
        while size <= limit and (chunk := file.read(_SAMPLE)):
            size += len(chunk)
            line = line + len(chunk) if is_text and b"\n" not in chunk and b"\r" not in chunk else 0
            if line > _LONGEST_LINE:
                raise NnsimError(_TOO_LONG)
    return size


def unpacked(path: Path, limit: int, is_text: bool = True) -> IO[bytes]:
    """Refuses a file past the limit before any of it is parsed, or held in memory."""
    if (size := most_bytes(path)) > limit and is_gzip(path):
        status = path.stat()
        size = _unpacked_size(path, limit, is_text, (status.st_ino, status.st_size, status.st_ctime_ns))
    check_unpacked_size(size, limit)
    return cast(IO[bytes], gzip.open(path) if is_gzip(path) else path.open("rb"))


def _check_start(path: Path) -> None:
    """Counting a huge gzip file takes many seconds, which one without a header is not worth."""
    if is_gzip(path) and most_bytes(path) > MAX_FILE_BYTES:
        with gzip.open(path) as file:
            start = file.read(_SAMPLE)
        if len(start) == _SAMPLE and not re.search(rb"no\.?\s*of", start.replace(b"\0", b""), re.IGNORECASE):
            raise NnsimError(
                "It does not begin with an SNNS header, which counts its units or patterns. Choose another file."
            )


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    """The text of an SNNS file."""
    with blaming(path):
        _check_start(path)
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
            raise NnsimError(_TOO_LONG)
        yield chunk + rest


def stamp_of(path: Path) -> Stamp:
    """What changes whenever the file is saved. It is empty if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size


def has_changed(path: Path, stamp: Stamp) -> bool:
    """Whether saving would replace something that came after the `stamp` was taken."""
    return stamp_of(path) not in (stamp, ())


def _check_draft(path: Path, draft: Path, read: Reader) -> None:
    try:
        with collect_warnings():
            read(draft)
    except NnsimError as error:
        cause = error.problem if isinstance(error, FileError) else str(error)
        problem = f"Not saved, as it would not open again: {cause.partition('. ')[0]}. Nothing was overwritten."
        remedy = "Load its extension first." if "its extension, or" in cause else "Undo the last change."
        raise FileError(path, None, f"{problem} {remedy}") from None


@contextmanager
def replacing(path: Path, read: Reader | None = None, is_private: bool = False) -> Iterator[IO[bytes]]:
    """The old file stays whole until the new one is complete, on disk, and has been opened by `read`."""
    real = Path(os.path.realpath(path))
    draft = real.with_name(f".nnsim-{secrets.token_hex(6)}.part{'.gz' if is_gzip(path) else ''}")
    try:
        if real.exists() and not os.access(real, os.W_OK):
            raise PermissionError(13, "The file is read-only")
        # Others must not read the draft of a file that they cannot read.
        mode = OWNER_ONLY if is_private or real.exists() else 0o666
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if read:
                _check_draft(path, draft, read)
            if real.exists() and not is_private:
                shutil.copymode(real, draft)
            draft.replace(real)
        finally:
            if draft.exists():
                draft.unlink()
    except OSError as error:
        remedy = "Close it in other programs, or choose another place."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Make room, or choose another disk."
        elif isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError):
            remedy = "Choose another place."
        raise FileError(path, None, f"Cannot save it: {error.strerror}. Nothing was overwritten. {remedy}") from None
    remove_old(real.parent, f".nnsim-{'[0-9a-f]' * 12}.part*", _DRAFT_DAYS)


class _Packing(io.RawIOBase):
    """Writes gzip. `GzipFile` would keep what a full disk refused, and complain once it is collected."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.packer = file, zlib.compressobj(6, wbits=_GZIP_FORMAT)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._file.write(self.packer.compress(data))
        return len(data)


@contextmanager
def writing(path: Path, read: Reader | None = None, is_private: bool = False) -> Iterator[TextIO]:
    """Like `replacing`, for text. It is packed if the `path` ends in .gz."""
    with replacing(path, read, is_private) as raw:
        packing = _Packing(raw) if is_gzip(path) else None
        text = io.TextIOWrapper(cast(IO[bytes], packing or raw), "utf-8", newline="\n", write_through=True)
        try:
            yield text
        finally:
            text.detach()
        if packing:
            raw.write(packing.packer.flush())
