"""SNNS's own two programs, `batchman` and `analyze`, with their flags and their output."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from nnsim.cli.report import Command, Report
from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.evaluation.verdicts import RIGHT, UNKNOWN, VERDICTS, WRONG, Bounds
from nnsim.formats.files import blaming, reading, writing
from nnsim.formats.snns.res_file import load_results, parse_results

_BOUNDS_OF = {"402040": ("low", "high"), "WTA": ("lead", "least"), "band": ("below", "above")}
_NO_CLASS = -1


def _declare_batchman(parser: ArgumentParser) -> None:
    parser.add_argument("-f", dest="script", type=Path, help="the script; without it, standard input")
    parser.add_argument("-l", dest="output", type=Path, metavar="LOG", help="write what is printed to this file")
    parser.add_argument("-p", dest="only_parses", action="store_true", help="only check the syntax")
    parser.add_argument("-q", dest="is_quiet", action="store_true", help="no warnings, and no lines that begin with #")
    parser.add_argument("-s", dest="hides_warnings", action="store_true", help="no warnings")


def batchman(arguments: Namespace) -> Report:
    """Run a script in SNNS's batch language. A script can run shell commands."""
    from nnsim.batch.interpreter import run_script
    from nnsim.batch.log import Log

    with ExitStack() as stack:
        text = stack.enter_context(reading(arguments.script)).read() if arguments.script else sys.stdin.read()
        file = sys.stdout
        if arguments.output:  # line by line, so that a long run can be followed
            with blaming(arguments.output):
                file = stack.enter_context(arguments.output.open("w", encoding="utf-8"))
        log = Log(file, not arguments.is_quiet, not (arguments.is_quiet or arguments.hides_warnings))
        status = run_script(text, log, arguments.only_parses)
    return Report("", {"status": status}, status)


def _declare_analyze(parser: ArgumentParser) -> None:
    parser.add_argument("--help", action="help", help="show this help message and exit")
    for flag, name, help in (
        ("-w", "wrong", "list the wrong patterns (the default)"),
        ("-r", "right", "list the right patterns"),
        ("-u", "unknown", "list the patterns whose answer is unknown"),
        ("-a", "all", "list all three"),
        ("-v", "is_verbose", "put the verdict before each number"),
        ("-s", "statistics", "print the shares and the SSE instead of a list"),
        ("-c", "by_class", "add the shares of each class"),
        ("-m", "matrix", "add the confusion matrix"),
    ):
        parser.add_argument(flag, dest=name, action="store_true", help=help)
    parser.add_argument("-S", dest="confused", metavar='"T C"', help="list the patterns of class T answered as C")
    parser.add_argument("-e", dest="rule", choices=_BOUNDS_OF, default="402040", help="the rule (default 402040)")
    parser.add_argument("-l", dest="low", type=float, help="its lower bound: 0.4 for 402040, 0 for WTA, 0.1 for band")
    parser.add_argument("-h", dest="high", type=float, help="its upper bound: 0.6, 0 and 0.1")
    parser.add_argument("-i", dest="file", type=Path, help="the result file; without it, standard input")
    parser.add_argument("-o", dest="output", type=Path, help="write to this file")


def _shares(verdicts: Array, total: int) -> Iterator[str]:
    for verdict in (WRONG, RIGHT, UNKNOWN):
        count = np.count_nonzero(verdicts == verdict)
        yield f"{VERDICTS[verdict]:7} : {100 * count / max(total, 1):5.2f} %  ( {count} pattern(s) )"


def _matrix(classes: Array, answers: Array, n_classes: int) -> Iterator[str]:
    counts = np.zeros((n_classes + 1, n_classes + 1), int)
    np.add.at(counts, (classes, answers), 1)  # no class is -1, and so comes last
    yield from ("", "CONFUSION MATRIX (rows: teaching input, colums: classification)", "")
    yield " class " + "".join(f"|{k:5}  " for k in range(n_classes)) + "| unknown"
    yield "-------+" * (n_classes + 1) + "--------"
    for k, row in enumerate(counts.tolist()):
        yield (f"{k:5}  " if k < n_classes else "noclass") + "".join(f"|{count:6} " for count in row)


def _listing(arguments: Namespace, numbers: Array, verdicts: Array, classes: Array, answers: Array) -> Iterator[str]:
    wanted = {k for k, name in enumerate(VERDICTS) if arguments.all or getattr(arguments, name)}
    pair = arguments.confused.split() if arguments.confused else []
    if pair and (len(pair) != 2 or not all(each.removeprefix("-").isdecimal() for each in pair)):
        raise NnsimError('-S takes two classes, counted from 0. Write them as in -S "0 1".')
    for number, verdict, *own in zip(numbers, verdicts, classes, answers, strict=True):
        names = [VERDICTS[verdict]] if verdict in (wanted if wanted or pair else {WRONG}) else []
        for name in names + ["specific"] * (own == [int(each) for each in pair]):
            yield f"{name:7} : {number}" if arguments.is_verbose else str(number)


def analyze(arguments: Namespace) -> Report:
    """Judge the answers in an SNNS result file as right, wrong or unknown."""
    results = load_results(arguments.file) if arguments.file else parse_results(sys.stdin.read(), "")
    with blaming(arguments.file or Path("standard input")):
        outputs, targets = results.outputs.astype(np.float32), results.known_targets().astype(np.float32)
    given = zip(_BOUNDS_OF[arguments.rule], (arguments.low, arguments.high), strict=True)
    bounds, n_outputs = Bounds.of({name: value for name, value in given if value is not None}), outputs.shape[1]
    classes = np.where(targets.max(axis=1) > 0, targets.argmax(axis=1), _NO_CLASS)
    if arguments.rule == "band":
        verdicts = bounds.by_band(outputs, targets)
    else:
        verdicts = (bounds.by_winner if arguments.rule == "WTA" else bounds.by_402040)(outputs, classes)
    answers = np.where(verdicts == UNKNOWN, _NO_CLASS, outputs.argmax(axis=1))
    counted = verdicts[(classes != _NO_CLASS) | (n_outputs == 1)]
    # In float32 and in order, so that the last digits are SNNS's.
    error = float(np.cumsum(np.cumsum((targets - outputs) ** 2, axis=1)[:, -1])[-1])

    if arguments.statistics:
        lines = [f"STATISTICS ( {len(results)} patterns )", *_shares(counted, len(results)), f"error   : {error:f}"]
    else:
        lines = list(_listing(arguments, results.numbers, verdicts, classes, answers))
    if arguments.by_class:
        lines += ["", ""]
        for k in range(n_outputs):
            own = verdicts[classes == k]
            lines += [f"1ST ORDER STATISTICS FOR CLASS NO. : {k}", *_shares(own, len(own)), ""]
    if arguments.matrix and arguments.rule != "band":
        lines += _matrix(classes, answers, n_outputs)
    facts = {name: int(np.count_nonzero(counted == k)) for k, name in enumerate(VERDICTS)} | {"patterns": len(results)}
    if arguments.output:
        with writing(arguments.output) as file:
            file.writelines(f"{line}\n" for line in lines)
    return Report("" if arguments.output else "\n".join(lines), {**facts, "sse": error})


COMMANDS = {
    "batchman": Command(_declare_batchman, batchman, error_status=1),
    "analyze": Command(_declare_analyze, analyze, error_status=1, has_own_help=True),
}
