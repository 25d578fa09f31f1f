"""The formats by extension. Every file is read as a project, and written from one."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from nnsim import rules
from nnsim.errors import NnsimError, counted, warn
from nnsim.evaluation.privacy import without_rows
from nnsim.formats.export.to_c import write_c
from nnsim.formats.export.tracing import program_of
from nnsim.formats.files import FileError, PathLike, blaming, is_gzip, kind_of, located, stem_of
from nnsim.formats.pictures import read_idx, read_npz
from nnsim.formats.snns.net_reader import read_net
from nnsim.formats.snns.net_writer import write_net
from nnsim.formats.snns.pat_reader import read_pat
from nnsim.formats.snns.pat_writer import write_pat
from nnsim.formats.tables.sheet import read_csv, write_csv
from nnsim.formats.tables.simulator_tables import write_fann
from nnsim.network.maps import unrolled
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project


@dataclass(frozen=True)
class Format:
    title: str
    read: Callable[[Path], Project]
    write: Callable[[Project, Path], None]
    holds_network: bool = False
    holds_patterns: bool = False
    is_text: bool = True  # and so may add .gz


def project_of(network: Network) -> Project:
    return Project(network, rule=rules.default_for(network))


def network_in(project: Project) -> Network:
    if project.network.n_units == 0:
        raise NnsimError("There is no network here. Use a .net file, or a project that has one.")
    return project.network


def patterns_in(project: Project) -> Patterns:
    """The training set, or else the first."""
    if not project.sets and project.recipe:
        raise NnsimError("This model was saved without its rows, so it has no patterns. Fit it again with --rows.")
    if not project.sets:
        raise NnsimError("There are no patterns here. Use a .pat file, or a project that has some.")
    training = project.patterns()
    return project.sets[0].patterns if training is None else training


def _write_net(project: Project, path: Path) -> None:
    network = network_in(project)
    trained_by = rules.RULES.get(network.progress.rule)
    if trained_by:
        network = replace(network, snns=replace(network.snns, learning_function=trained_by.name_in_files()))
    write_net(unrolled(network) if network.slidings else network, path)
    if network.slidings:
        lost = f"Its kernels are unrolled into some {network.n_products:,} links, which would each learn by themselves."
        warn(located(path, None, f"A .net file has no convolution or pooling. {lost} Save as .nnsim to keep them."))
    if project.recipe:
        warn(located(path, None, "A .net file cannot hold the table's recipe. Keep the .nnsim file to score new rows."))


# pydantic takes a tenth of a second to import, which only project files need to pay.
def _read_project(path: Path) -> Project:
    from nnsim.formats.project.reader import read_project

    return read_project(path)


def _write_project(project: Project, path: Path) -> None:
    from nnsim.formats.project.writer import write_project

    write_project(project, path)


def _unreadable(path: Path) -> Project:
    raise FileError(path, None, "nnsim only writes this format. Open the .nnsim or .net file that it was made from.")


def _unwritable(project: Project, path: Path) -> None:
    raise FileError(path, None, "nnsim only reads this format. Save the patterns as .nnsim, .pat or .csv.")


def _write_onnx(project: Project, path: Path) -> None:
    from nnsim.formats.export.to_onnx import write_onnx

    write_onnx(program_of(project, stem_of(path)), path)


def _write_c(project: Project, path: Path) -> None:
    write_c(program_of(project, stem_of(path)), path)


def _patterns_format(
    title: str, read: Callable[[Path], Patterns], write: Callable[[Patterns, Path], None], is_text: bool = True
) -> Format:
    return Format(
        title,
        lambda path: Project().with_set(read(path)),
        lambda project, path: write(patterns_in(project), path),
        holds_patterns=True,
        is_text=is_text,
    )


FORMATS = {
    ".nnsim": Format(
        "nnsim project", _read_project, _write_project, holds_network=True, holds_patterns=True, is_text=False
    ),
    ".net": Format("SNNS network", lambda path: project_of(read_net(path)), _write_net, holds_network=True),
    ".pat": _patterns_format("SNNS patterns", read_pat, write_pat),
    ".csv": _patterns_format("Table of numbers", read_csv, write_csv),
    **dict.fromkeys((".data", ".train", ".test"), _patterns_format("FANN data", read_csv, write_fann)),
    ".idx": Format("IDX pictures", lambda path: Project().with_set(read_idx(path)), _unwritable, holds_patterns=True),
    ".npz": Format("numpy arrays", read_npz, _unwritable, holds_patterns=True, is_text=False),
    ".onnx": Format("ONNX model", _unreadable, _write_onnx, holds_network=True, is_text=False),
    ".c": Format("C source", _unreadable, _write_c, holds_network=True),
}
READ = {kind: each for kind, each in FORMATS.items() if each.read is not _unreadable}
OF_NETWORKS = [kind for kind, each in FORMATS.items() if each.holds_network and not each.holds_patterns]
OF_PATTERNS = [
    kind
    for kind, each in FORMATS.items()
    if each.holds_patterns and not each.holds_network and each.write is not _unwritable
]


def format_of(path: Path) -> Format:
    if kind_of(path) not in FORMATS or (is_gzip(path) and not FORMATS[kind_of(path)].is_text):
        problem = f"nnsim knows a file's kind by its extension. Use {', '.join(FORMATS)}; text files may add .gz."
        raise FileError(path, None, problem)
    return FORMATS[kind_of(path)]


def check_destination(path: Path, network: bool = False) -> None:
    """Refuse before long work, not after it."""
    if network and not format_of(path).holds_network:
        raise FileError(path, None, "This format cannot hold a network. Use .net or .nnsim.")
    if format_of(path).write is _unwritable:
        _unwritable(Project(), path)
    check_folder(path)


def check_holds(path: Path, project: Project) -> None:
    """Whether the network could be saved there once its rule has trained it."""
    check_destination(path, network=True)
    if kind_of(path) not in READ:
        with blaming(path):
            program_of(replace(project, network=project.rule.family_for(project.network).adopt(project.network)), "")


def check_folder(path: Path) -> None:
    if not os.access(path.resolve().parent, os.W_OK) or path.is_dir():
        raise FileError(path, None, "Cannot save there: the folder is missing or read-only. Choose another place.")
    if path.exists() and not os.access(path, os.W_OK):
        raise FileError(path, None, "Cannot save it: the file is read-only. Choose another name.")


def load_project(path: PathLike) -> Project:
    """All that the file at `path` holds, in any format that nnsim reads."""
    with blaming(Path(path)):
        return format_of(Path(path)).read(Path(path))


def save_project(project: Project, path: PathLike, rows: bool | None = None) -> None:
    """Save as much of a `project` at `path` as the format of its extension holds.

    Without `rows` a project file holds nothing of a table but the model. By default it keeps the rows, unless it has
    just come from `fit`.
    """
    if kind_of(Path(path)) == ".nnsim" and not (project.saves_rows if rows is None else rows):
        project = without_rows(project)
    with blaming(Path(path)):
        format_of(Path(path)).write(project, Path(path))


def saved_message(project: Project, path: Path) -> str:
    """Whoever passes the file on should know if a table goes with it."""
    if kind_of(path) == ".nnsim" and project.study and project.saves_rows:
        table = project.study.table
        return f"Saved {path}. It holds the whole table: {counted(len(table), 'row')} of {len(table.columns)} columns."
    return f"Saved {path}."


def load_network(path: PathLike) -> Network:
    """The network in the file at `path`: a `.net` or a `.nnsim`."""
    with blaming(Path(path)):
        return network_in(load_project(path))


def load_patterns(path: PathLike) -> Patterns:
    """The patterns in the file at `path`; of a project, the training set."""
    with blaming(Path(path)):
        return patterns_in(load_project(path))


def save_network(network: Network, path: PathLike) -> None:
    """Save a `network` at `path`, in the format of its extension."""
    save_project(project_of(network), path)


def save_patterns(patterns: Patterns, path: PathLike) -> None:
    """Save some `patterns` at `path`, in the format of its extension."""
    save_project(Project().with_set(patterns), path)
