"""Marks students' files against the lecturer's. Only their networks are judged, and nothing that they claim."""

import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from nnsim.errors import NnsimError, Report, collect_warnings
from nnsim.evaluation.prediction import Predictor
from nnsim.experiments.exercises import RUNS_LOOKED_AT, exercise_in, misfit, shortfall
from nnsim.formats.files import ZIP_DAMAGE, FileError, PathLike, kind_of
from nnsim.formats.registry import load_project
from nnsim.network.network import Network
from nnsim.project.assessment import digest_of
from nnsim.project.exercise import Goal
from nnsim.project.project import Project
from nnsim.tables.table import Column, Table, distinct_names

LARGEST_FILE = 200_000_000  # bytes, unpacked
_MOST_FILES = 5000
_MOST_PRODUCTS = 10**11  # of a network for all patterns, which takes some seconds
_MOODLE_FOLDER = re.compile(r"([^/]+?)_\d+_assignsubmission")
_LITTER = re.compile(r"(^|/)(\.|__MACOSX|Thumbs\.db$|desktop\.ini$)")


def _is_work(name: str) -> bool:
    return name.lower().endswith((".nnsim", ".net"))


@dataclass(frozen=True)
class Submission:
    """A file in a folder, or a member of a zip."""

    source: Path
    name: str

    def load(self) -> Project:
        if not _is_work(self.name):
            raise NnsimError("This is neither a .nnsim nor a .net file.")
        try:
            if self.source.is_dir():
                return _load_small(self.source / self.name)
            with zipfile.ZipFile(self.source) as archive, tempfile.TemporaryDirectory(prefix="nnsim-") as folder:
                _check_size(archive.getinfo(self.name).file_size)
                copy = Path(folder, f"submission{kind_of(Path(self.name))}")  # never under the name in the zip
                with archive.open(self.name) as member, copy.open("wb") as file:
                    shutil.copyfileobj(member, file)
                return _load_small(copy)
        except FileError as error:
            raise NnsimError(error.problem) from None
        except (OSError, *ZIP_DAMAGE) as error:
            raise NnsimError(f"It cannot be read ({error}).") from None


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise NnsimError(f"It holds {size / 1e6:,.0f} MB, and up to {LARGEST_FILE / 1e6:.0f} are marked.")


def _load_small(path: Path) -> Project:
    _check_size(path.stat().st_size)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(each.file_size for each in archive.infolist()))
    with collect_warnings():
        return load_project(path)


def submissions_in(source: Path) -> list[Submission]:
    """All files in a folder and those below it, or in a zip."""
    if source.is_dir():
        names = [each.relative_to(source).as_posix() for each in source.rglob("*") if each.is_file()]
    elif kind_of(source) == ".zip" and zipfile.is_zipfile(source):
        try:
            with zipfile.ZipFile(source) as archive:
                names = [each.filename for each in archive.infolist() if not each.is_dir()]
        except ZIP_DAMAGE as error:
            raise FileError(source, None, f"The zip file is damaged ({error}). Download it again.") from None
    else:
        raise FileError(source, None, "This is neither a folder nor a whole zip file. Choose the submissions.")
    names = sorted({name for name in names if not _LITTER.search(name)}, key=str.casefold)
    # An essay beside a student's project is no second submission.
    served = {found[0] for name in names if _is_work(name) and (found := _MOODLE_FOLDER.search(name))}
    names = [name for name in names if _is_work(name) or not ((a := _MOODLE_FOLDER.search(name)) and a[0] in served)]
    if not 0 < len(names) <= _MOST_FILES:
        raise FileError(source, None, f"It holds {len(names):,} files. Choose a folder with 1 to {_MOST_FILES:,}.")
    return [Submission(source, name) for name in names]


def _needs_the_lecturer(goal: Goal, exercise: Project) -> str:
    """Why a `goal` cannot be judged from networks alone."""
    if goal.rule or goal.epochs or goal.fails or goal.varied:
        return "it rests on the student's own record of runs"
    if exercise.study:
        return "an SSE depends on how the table is coded" if goal.sse else ""
    if goal.classes or (goal.measures and goal.set not in exercise_in(exercise).own_sets):
        return "it rests on the student's own patterns"
    return ""


def _shortfall_on_table(goal: Goal, exercise: Project, work: Project) -> str:
    """The student's model gets the lecturer's rows, through its own recipe."""
    study, recipe = exercise.study, work.recipe
    if (lacking := misfit(goal, work.network)) or not goal.measures or study is None:
        return lacking
    wanted = study.recipe.target
    if not recipe or (recipe.target.name, recipe.target.values) != (wanted.name, wanted.values):
        return f"It is no model of '{wanted.name}'."
    if any(each.name == wanted.name for each in recipe.inputs):
        return f"It takes '{wanted.name}' as an input."
    rows = study.parts[2] if goal.set == "test" else study.usable_rows
    scores = Predictor.of(work).scores(recipe.patterns(study.table.take(rows)), goal.set, rows)
    accuracy, payoffs = scores.figures.get("accuracy", 0), exercise.payoffs
    if 100 * accuracy < goal.accuracy - 1e-9:
        return f"{accuracy:.1%} is right, short of {goal.accuracy:g}%."
    lift = scores.money(payoffs).lift if goal.lift and payoffs else 0
    return f"The lift is {lift:,.0f}, short of {goal.lift:,.0f}." if lift < goal.lift else ""


def _shortfall(goal: Goal, exercise: Project, work: Project) -> str:
    """As in the window, the network of an earlier run may meet a goal. The test set is no place for several tries."""
    n_patterns = len(exercise.study.table) if exercise.study else sum(len(each.patterns) for each in exercise.sets)
    is_hidden = any(each.use == "test" and goal.set in ("test", each.patterns.name) for each in exercise.sets)
    earlier = [] if is_hidden or exercise.study else [run.network for run in work.runs[-RUNS_LOOKED_AT:] if run.network]
    if sum(each.n_products for each in (work.network, *earlier)) * n_patterns > _MOST_PRODUCTS:
        return "The network is too large to be marked."
    if exercise.study:
        return _shortfall_on_table(goal, exercise, work)
    lacking = shortfall(goal, exercise, work.network)
    return lacking if lacking and all(shortfall(goal, exercise, each) for each in earlier) else ""


def _judged(exercise: Project, work: Project) -> Iterator[tuple[float, str]]:
    """The points for each goal, and the reason. They are NaN where the lecturer has to look."""
    for goal in exercise_in(exercise).goals:
        if reason := _needs_the_lecturer(goal, exercise):
            yield np.nan, f"Mark by hand, as {reason}."
        else:
            lacking = _shortfall(goal, exercise, work)
            yield (0, lacking) if lacking else (goal.points, "")


def _weights_of(network: Network) -> str:
    return digest_of(network) if network.weights.any() else ""


@dataclass(frozen=True)
class Marks:
    submissions: list[Submission]
    table: Table  # a row for each


def mark(exercise: Project, source: PathLike, report: Report = lambda _: None) -> Marks:
    """Judge each file in the folder or zip at `source` by the goals and the patterns of the lecturer's `exercise`.

    `report` hears the share that is done.
    """
    task, submissions = exercise_in(exercise), submissions_in(Path(source))
    if task.is_handout:
        raise NnsimError("This is the handout, or a student's work. Mark against the exercise that you made it from.")
    points = np.zeros((len(submissions), len(task.goals)))
    students, reasons, digests, answers = list[str](), list[str](), list[str](), list[tuple[str, ...]]()
    for number, each in enumerate(submissions):
        report(number / len(submissions))
        try:
            work = each.load()
            verdicts = list(_judged(exercise, work))
            points[number] = [earned for earned, _ in verdicts]
            reasons.append(" ".join(f"Goal {k}: {why}" for k, (_, why) in enumerate(verdicts, 1) if why))
        except NnsimError as error:
            work = Project()
            reasons.append(str(error))
        own, folder = work.exercise, _MOODLE_FOLDER.search(each.name)
        if own and own.shows_solution:
            reasons[-1] = f"This is the worked solution. {reasons[-1]}".strip()
        if own and own.title != task.title:
            reasons[-1] = f"This is work on another exercise, '{own.title}'. {reasons[-1]}".strip()
        students.append(folder[1] if folder else (own and own.student) or PurePosixPath(each.name).stem)
        digests.append(_weights_of(work.network))
        answers.append((*(own.answers if own else ()), *[""] * len(task.questions)))

    for number, name in enumerate(students):
        if (count := students.count(name)) > 1:
            reasons[number] = f"{reasons[number]} This is one of {count} files under this name.".strip()
    owners: dict[str, list[str]] = defaultdict(list)
    owners[_weights_of(exercise.network)].append("the handout")
    for each, digest in zip(submissions, digests, strict=True):
        owners[digest].append(each.name)
    twins = [_others(owners[key], each.name) if key else "" for each, key in zip(submissions, digests, strict=True)]
    columns = [
        Column.of_text("student", students),
        Column(f"points of {sum(goal.points for goal in task.goals):g}", "number", points.sum(axis=1)),
        *(Column(f"goal {k + 1}: {goal.text}", "number", points[:, k].copy()) for k, goal in enumerate(task.goals)),
        Column.of_text("reasons", reasons),
        Column.of_text("same weights as", twins),
        *(Column.of_text(question, [each[k] for each in answers]) for k, question in enumerate(task.questions)),
        Column.of_text("file", [each.name for each in submissions]),
    ]
    named = zip(columns, distinct_names(each.name for each in columns), strict=True)
    return Marks(submissions, Table(tuple(replace(each, name=name) for each, name in named), "marks"))


def _others(names: list[str], own: str) -> str:
    others = [name for name in dict.fromkeys(names) if name != own]
    if others and others[0] == "the handout":  # that others have left it untouched too says nothing
        return others[0]
    return ", ".join(others[:3]) + (f" and {len(others) - 3} more" if len(others) > 3 else "")
