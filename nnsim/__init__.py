"""A neural network simulator, the successor to SNNS and JavaNNS. `docs/python.md` describes this interface."""

from nnsim import rules
from nnsim.api import (
    capacity,
    cross_validate,
    evaluate,
    evolve,
    explain,
    fit,
    outcomes,
    predict,
    prune,
    recall,
    rewire,
    score,
    sub_patterns,
    sweep,
    train,
)
from nnsim.engine.history import Run
from nnsim.errors import NnsimError, NnsimWarning
from nnsim.evaluation.effects import effects
from nnsim.evaluation.importance import importance
from nnsim.evaluation.prediction import assess
from nnsim.experiments.marking import mark
from nnsim.experiments.report import save_outcome
from nnsim.extensions import load_extension
from nnsim.families.competitive.grid import topographic_error
from nnsim.families.context.layers import add_context
from nnsim.formats.images import load_images
from nnsim.formats.model_report import save_report
from nnsim.formats.registry import load_network, load_patterns, load_project, save_network, save_patterns, save_project
from nnsim.formats.results import save_results
from nnsim.formats.snns.res_file import load_results
from nnsim.formats.tables.reader import load_table
from nnsim.formats.tables.writer import save_table
from nnsim.locations import examples
from nnsim.network import edits, layers, maps, wiring
from nnsim.network.build import build
from nnsim.network.edits import connect, initialise
from nnsim.network.layers import add_layer
from nnsim.network.layout import arrange
from nnsim.network.network import Network, Role
from nnsim.network.sharing import share_weights
from nnsim.notebook import teach_classes
from nnsim.patterns import generators, pattern_edits
from nnsim.patterns.patterns import Patterns
from nnsim.project.project import Project
from nnsim.project.templates import template
from nnsim.tables import table_edits
from nnsim.tables.payoffs import Payoffs
from nnsim.tables.table import Table
from nnsim.training.initialisers import initialise_as_snns

__all__ = [
    "Network",
    "NnsimError",
    "NnsimWarning",
    "Patterns",
    "Payoffs",
    "Project",
    "Role",
    "Run",
    "Table",
    "add_context",
    "add_layer",
    "arrange",
    "assess",
    "build",
    "capacity",
    "connect",
    "cross_validate",
    "edits",
    "effects",
    "evaluate",
    "evolve",
    "examples",
    "explain",
    "fit",
    "generators",
    "importance",
    "initialise",
    "initialise_as_snns",
    "layers",
    "load_extension",
    "load_images",
    "load_network",
    "load_patterns",
    "load_project",
    "load_results",
    "load_table",
    "maps",
    "mark",
    "outcomes",
    "pattern_edits",
    "predict",
    "prune",
    "recall",
    "rewire",
    "rules",
    "save_network",
    "save_outcome",
    "save_patterns",
    "save_project",
    "save_report",
    "save_results",
    "save_table",
    "score",
    "share_weights",
    "sub_patterns",
    "sweep",
    "table_edits",
    "template",
    "topographic_error",
    "train",
    "wiring",
]  # fmt: skip

teach_classes()
