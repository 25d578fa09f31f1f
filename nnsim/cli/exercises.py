"""The commands for exercises, and for the desktop's menu."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import platformdirs

import nnsim
from nnsim.cli.report import Command, Report, aligned
from nnsim.core.progress import progress
from nnsim.errors import NnsimError, counted
from nnsim.experiments.exercises import exercise_in, handout, shipped, unmet_by_solution
from nnsim.formats.files import FileError, blaming, kind_of, writing
from nnsim.locations import resources


def _declare(parser: ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE", help="default: those that come with nnsim")
    parser.add_argument("--check", action="store_true", help="run each worked solution against its goals")


def exercises(arguments: Namespace) -> Report:
    """List the exercises, or check their worked solutions."""
    paths, found = arguments.files or shipped(), list[dict[str, Any]]()
    with progress("Exercises") as report:
        for path in paths:
            with blaming(path):
                project = nnsim.load_project(path)
                if arguments.check and exercise_in(project).is_handout:
                    raise NnsimError("This is a handout, or a student's work. To judge it, use 'nnsim mark'.")
                unmet = [goal.text for goal in unmet_by_solution(project)] if arguments.check else None
                found.append(
                    {"name": path.stem, "title": exercise_in(project).title, "file": str(path), "unmet": unmet}
                )
            report(len(found) / len(paths))
    rows = [
        (
            each["name"],
            each["title"],
            "FAILS: " + " ".join(each["unmet"])
            if each["unmet"]
            else ("the worked solution meets the goals" if arguments.check else ""),
        )
        for each in found
    ]
    return Report("\n".join(aligned(rows)), {"exercises": found}, failed=any(each["unmet"] for each in found))


def _declare_handout(parser: ArgumentParser) -> None:
    parser.add_argument("exercise", type=Path, help="the lecturer's file")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .nnsim file")


def make_handout(arguments: Namespace) -> Report:
    """Save an exercise for students, without its solution and its test set."""
    if kind_of(arguments.output) != ".nnsim":
        raise FileError(arguments.output, None, "A handout is a project. Name it .nnsim.")
    with blaming(arguments.exercise):
        made = handout(nnsim.load_project(arguments.exercise))
    nnsim.save_project(made, arguments.output)
    return Report(f"Saved {arguments.output}.", {"output": str(arguments.output)})


def _declare_mark(parser: ArgumentParser) -> None:
    parser.add_argument("exercise", type=Path, help="the lecturer's file")
    parser.add_argument("folder", type=Path, help="the submissions: a folder, or a zip such as Moodle's")
    parser.add_argument("-o", "--output", type=Path, help=".csv or .xlsx")


def mark(arguments: Namespace) -> Report:
    """Judge each student's network afresh, on the patterns of the lecturer's file."""
    if arguments.exercise.is_dir() or kind_of(arguments.exercise) == ".zip":
        raise NnsimError("Name the exercise first, and then the submissions.")
    with blaming(arguments.exercise), progress("Marking") as report:
        table = nnsim.mark(nnsim.load_project(arguments.exercise), arguments.folder, report).table
    rows = list(zip(*(each.cells(slice(None)) for each in table.columns), strict=True))
    facts = {"marks": [dict(zip(table.names, row, strict=True)) for row in rows]}
    if arguments.output:
        nnsim.save_table(table, arguments.output)
        open_rows = int(table.columns[1].gaps.sum())
        rest = f" {open_rows:,} have no total yet, as a goal must be marked by hand." if open_rows else ""
        return Report(f"Saved the marks for {counted(len(table), 'file')} in {arguments.output}.{rest}", facts)
    return Report("\n".join(aligned([table.names, *rows])), facts)


def _quoted(word: str) -> str:
    """By the rules for Exec in the Desktop Entry Specification, where a backslash is escaped twice."""
    return '"' + "".join({"\\": "\\" * 4, "%": "%%"}.get(c, ("\\\\" if c in '"`$' else "") + c) for c in word) + '"'


def desktop(arguments: Namespace) -> Report:
    """Add nnsim to the desktop's menu of applications."""
    if sys.platform != "linux":
        raise NnsimError("Desktop entries are for Linux. Make a shortcut to the nnsim program instead.")
    folder = platformdirs.user_data_path()
    entry = (
        (resources() / "nnsim.desktop")
        .read_text("utf-8")
        .replace("Exec=nnsim", f"Exec={_quoted(sys.executable)} -P -m nnsim")
    )
    icon = (resources() / "icons" / "nnsim.svg").read_text("utf-8").replace("currentColor", "#0072b2")
    files = {folder / "applications/nnsim.desktop": entry, folder / "icons/hicolor/scalable/apps/nnsim.svg": icon}
    for path, text in files.items():
        with blaming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path) as file:
            file.write(text)
    return Report("\n".join(f"Saved {path}." for path in files), {"files": list(map(str, files))})


COMMANDS = {
    "exercises": Command(_declare, exercises),
    "handout": Command(_declare_handout, make_handout),
    "mark": Command(_declare_mark, mark),
    "desktop": Command(lambda parser: None, desktop),
}
