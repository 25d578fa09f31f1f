"""Copy as Python: finds or saves what a run started from, and puts the script on the clipboard."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication

from nnsim import extensions
from nnsim.formats import registry
from nnsim.formats.export.script import Sources, script_for
from nnsim.gui.document import Document
from nnsim.gui.shell.files import Files
from nnsim.optimisers.gradient import computes_alike
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project
from nnsim.project.runs import RunRecord
from nnsim.rules.missing import restored


def _sets_of(run: RunRecord, project: Project) -> tuple[Patterns, Patterns | None] | None:
    """The training and the validation set of a `run`. A reopened project knows them by name and size."""
    if run.sets:
        return run.sets
    validation = project.patterns("validation") if run.n_validation else None
    fitting = (each.patterns for each in project.sets if run.fits(run.rule, each.patterns, validation))
    return (patterns, validation) if (patterns := next(fitting, None)) is not None else None


def copy_as_python(document: Document, files: Files, number: int = -1) -> None:
    """Copy a script that repeats the run with this `number`.

    It reads the files that the run started from. If there are none, the user is asked where to save that start.
    """
    document.about_to_edit.emit()
    run = document.project.runs[number]
    sets = _sets_of(run, document.project)
    if sets is None or not run.moments or run.moments[0].progress.epochs != run.first_epoch:
        document.refused.emit("This run's starting weights or its patterns are gone. Train again, and copy that run.")
        return
    if not computes_alike(run.rule, restored(type(run.rule).__name__, run.rule.values())):
        document.refused.emit("This run's rule has been changed in its file since. Train again, and copy that run.")
        return
    network, (patterns, validation) = run.moments[0], sets

    def copy(sources: Sources) -> None:
        QGuiApplication.clipboard().setText(script_for(run, sources, extensions.LOADED))
        files.said.emit(f"Copied a script that repeats the run. It starts from {sources.network}.")

    def save(path: Path) -> None:
        start = Project(network, rule=run.rule, settings=run.settings).with_set(patterns)
        start = start.with_set(validation, "validation") if validation else start
        files.write(path, lambda *_: registry.save_project(start, path), then=lambda: copy(Sources(path.absolute())))

    network_file, pattern_file = files.source_of(network), files.source_of(patterns)
    validation_file = files.source_of(validation) if validation else None
    if network_file and pattern_file and (validation_file or not validation):
        copy(Sources(network_file, pattern_file, validation_file))
        return
    title = "Save the starting weights and the patterns, for the script to read"
    for path in files.destination(title, [".nnsim"], f"{network.name or 'network'}_start"):
        save(path)
