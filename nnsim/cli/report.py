"""What every command shares: its shape, its report and its progress bar."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nnsim.core.parameters import Declared
from nnsim.errors import NnsimError


@dataclass(frozen=True)
class Report:
    text: str
    facts: dict[str, Any]
    failed: int = 0  # the exit status


class Command(NamedTuple):
    declare: Callable[[ArgumentParser], object]
    run: Callable[[Namespace], Report]
    trains_in_place: bool = False  # its output may be the file that the network came from
    error_status: int = 2
    has_own_help: bool = False  # as -h means something else


def add_options(parser: ArgumentParser, kind: type[Declared]) -> None:
    for name, declared in kind.parameters().items():
        action = BooleanOptionalAction if isinstance(declared.default, bool) else "store"
        choices = f" {declared.range.capitalize()}." if declared.choices else ""
        default = f" Default: {declared.default}." if declared.default != "" else ""
        parser.add_argument(f"--{name.replace('_', '-')}", action=action, help=f"{declared.help}{choices}{default}")


def given(arguments: Namespace, kind: type[Declared]) -> dict[str, Any]:
    return {name: value for name in kind.parameters() if (value := getattr(arguments, name)) is not None}


def assignments(texts: Sequence[str], example: str) -> dict[str, str]:
    if bare := [text for text in texts if "=" not in text]:
        raise NnsimError(f"'{bare[0]}' has no value. Write NAME=VALUE, as in {example}.")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts)}


def aligned(rows: Sequence[Sequence[object]], right: bool = False) -> list[str]:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pad = str.rjust if right else str.ljust
    return ["  " + "  ".join(map(pad, row, widths, strict=False)).rstrip() for row in cells]
