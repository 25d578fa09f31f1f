"""Parses the command line, runs one command and prints its report."""

import argparse
import errno
import gc
import json
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from nnsim.cli import exercises, experiments, networks, snns, tables
from nnsim.cli.outputs import guard
from nnsim.errors import NnsimError, collect_warnings
from nnsim.extensions import load_extension, load_installed

COMMANDS = networks.COMMANDS | tables.COMMANDS | experiments.COMMANDS | exercises.COMMANDS | snns.COMMANDS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise NnsimError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"nnsim {version('nnsim')}")
        parser.exit()


def _declare_extensions(parser: argparse.ArgumentParser) -> None:
    help = "a Python file with your own rules, activations or views"
    parser.add_argument("--extension", action="append", default=[], metavar="FILE", help=help)


def _without_extensions(words: list[str]) -> list[str]:
    """Load them first, as the other options may name what they define."""
    _declare_extensions(parser := _Parser(prog="nnsim", add_help=False, allow_abbrev=False))
    found, rest = parser.parse_known_args(words)
    with collect_warnings(_show_warning):
        load_installed()
        for path in found.extension:
            load_extension(path)
    return rest


def _show_warning(warning: str) -> None:
    print(f"nnsim: warning: {warning}", file=sys.stderr)


def _parser() -> _Parser:
    parser = _Parser(
        prog="nnsim",
        usage="nnsim [FILE ...]\n       nnsim COMMAND ...",
        description="A neural network simulator. Without a command, opens the window with the given files.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _declare_extensions(parser)
    choices = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", prog="nnsim")
    for name, command in COMMANDS.items():
        summary = (command.run.__doc__ or "").strip()
        sub = choices.add_parser(
            name,
            help=summary,
            add_help=not command.has_own_help,
            description=summary,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.declare(sub)
        _declare_extensions(sub)
        sub.add_argument("--json", action="store_true", help="print the report as JSON")
    return parser


def _without_nan(value: Any) -> Any:
    """JSON has no spelling for a number that is not finite."""
    if isinstance(value, dict):
        return {key: _without_nan(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_nan(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _open_window(files: Sequence[str]) -> int:
    for name in files:
        if not Path(name).exists():
            raise NnsimError(f"'{name}' is neither a file nor a command. The commands are: {', '.join(COMMANDS)}.")
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise NnsimError("There is no display to open the window on. Run nnsim on a desktop, or see 'nnsim --help'.")
    from nnsim.gui.shell.application import run

    return run([Path(name) for name in files])


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    as_json = "--json" in words
    try:
        words = _without_extensions(words)
        if not words or not (words[0] in COMMANDS or words[0].startswith("-")):
            return _open_window(words)
        arguments = _parser().parse_args(words)
        command = COMMANDS[arguments.command]
        guard(arguments, command.trains_in_place)
        with collect_warnings(_show_warning) as warnings:
            report = command.run(arguments)
    except (NnsimError, MemoryError, KeyboardInterrupt) as error:
        message = str(error) or "Interrupted. Nothing was saved."
        if isinstance(error, MemoryError):
            message = "There is not enough memory for this. Use a smaller network or fewer patterns."
        print(f"nnsim: {message}", file=sys.stderr)
        if as_json:
            print(json.dumps({"error": message}))
        status = COMMANDS[words[0]].error_status if words and words[0] in COMMANDS else 2
        return 130 if isinstance(error, KeyboardInterrupt) else status
    text = json.dumps(_without_nan({**report.facts, "warnings": warnings})) if as_json else report.text
    if text:
        print(text.encode(sys.stdout.encoding or "utf-8", "replace").decode(sys.stdout.encoding or "utf-8"))
    return int(report.failed)


def launch() -> int:
    """As a process of its own, where searching the imported libraries for garbage would take a fifth of a short run."""
    gc.set_threshold(100_000)
    try:
        status = main()
        sys.stdout.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and error.errno != errno.ENOSPC:
            raise
        # Python flushes once more on its way out, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # the reader has all that it wants, as with `| head`
            return 0
        print("nnsim: The disk is full, so the report is cut off. Make room.", file=sys.stderr)
        return 2
    gc.freeze()
    return status
