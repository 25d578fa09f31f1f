"""Numbers and names as SNNS's text files spell them."""

import re
import time
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.formats.files import quoted

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
LARGEST = float(np.finfo(np.float32).max)
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|1\.#)", re.IGNORECASE)
_ESCAPED = "x~"
_LONGEST_NAME = 250
UNIT_NAME = re.compile(r"(?:[A-Za-z][!-+\--{}~]*)?")  # a letter first; no blank, comma or bar
CLASS_NAME = re.compile(r"(?![Vv]\d+\.\d)[!\"$-Z\\^-~]+")  # no blank, # or bracket, and not like a version


def number(text: str) -> float:
    """One finite float32, with a decimal point or comma."""
    plain = text.replace(",", ".").replace("−", "-")
    is_number = NUMBER.fullmatch(plain)
    if is_number and abs(float(plain)) <= LARGEST * (1 + 2**-25):
        return float(plain)
    if is_number or _NOT_FINITE.match(plain):
        raise NnsimError(f"{quoted(text)} is not a finite number. Replace it, or use a copy from before it arose.")
    raise NnsimError(f"{quoted(text)} is not a number. Correct or remove it.")


def whole(text: str) -> int:
    if not re.fullmatch(r"\s*[-+]?\d{1,10}\s*", text, re.ASCII) or abs(int(text)) >= 2**31:
        raise NnsimError(f"{quoted(text)} is not a whole number below 2³¹. Correct it.")
    return int(text)


def numbers(text: str) -> Array | None:
    """All of a text's blank-separated numbers as float64, quickly; None if any is not a finite float32."""
    if not text or text.isspace():
        return np.empty(0)
    try:
        values = np.loadtxt([text.replace("\n", " ")], comments=None, ndmin=1)
    except ValueError:
        return None
    return values if np.abs(values).max(initial=0) <= LARGEST * (1 + 2**-25) else None


def spelled(values: Array) -> list[str]:
    """The shortest spellings that read back as the same float32."""
    distinct, places = np.unique(values.astype(np.float32).ravel().view(np.uint32), return_inverse=True)
    spellings = [text.removesuffix(".0") for text in distinct.view(np.float32).astype(str).tolist()]
    return list(np.array(spellings, object)[places])


def in_lines(words: list[str], separator: str = " ", line_break: str = "\n", per_line: int = 10) -> str:
    return line_break.join(separator.join(words[k : k + per_line]) for k in range(0, len(words), per_line))


def escaped(name: str, allowed: re.Pattern[str] = UNIT_NAME) -> str:
    """A name that SNNS would refuse becomes one that it takes, and that `unescaped` restores."""
    return name if allowed.fullmatch(name) and not name.startswith(_ESCAPED) else _ESCAPED + quote(name, safe="=:()")


def unescaped(name: str) -> str:
    return unquote(name.removeprefix(_ESCAPED)) if name.startswith(_ESCAPED) else name


def refusals(names: Iterable[str], kind: str) -> Iterator[str]:
    """Why SNNS would refuse a file of this `kind` with these escaped `names`."""
    if len(longest := max(names, key=len, default="")) > _LONGEST_NAME:
        yield (
            f"SNNS cannot open this {kind}, as the name {quoted(unescaped(longest))} takes {len(longest):,} characters "
            f"there, and {_LONGEST_NAME} fit. nnsim can."
        )


def date_line() -> str:
    return f"generated at {time.asctime()}"
