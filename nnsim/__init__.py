"""A neural network simulator, the successor to SNNS and JavaNNS. `docs/python.md` describes this interface."""

from nnsim import rules
from nnsim.analysis.answering import assess
from nnsim.analysis.importance import importance
from nnsim.api import (
    capacity,
    cross_validate,
    evaluate,
    evolve,
    fit,
    outcomes,
    predict,
    prune,
    recall,
    rewire,
    score,
    sweep,
    train,
)
from nnsim.data import table_edits
from nnsim.data.payoffs import Payoffs
from nnsim.data.table import Table
from nnsim.errors import NnsimError, NnsimWarning
from nnsim.experiments.report import save_outcome
from nnsim.extensions import load_extension
from nnsim.formats.images import load_images
from nnsim.formats.registry import (
    load_network,
    load_patterns,
    load_project,
    save_network,
    save_patterns,
    save_project,
)
from nnsim.formats.results import save_results
from nnsim.formats.table_reader import load_table
from nnsim.formats.table_writer import save_table
from nnsim.locations import examples
from nnsim.model import edits, generators, layers, pattern_edits, wiring
from nnsim.model.build import build
from nnsim.model.context import add_context
from nnsim.model.edits import connect, initialise
from nnsim.model.layers import add_layer
from nnsim.model.layout import arrange
from nnsim.model.network import Network, Role
from nnsim.model.patterns import Patterns
from nnsim.training.history import Run
from nnsim.training.project import Project
from nnsim.training.templates import template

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
    "evaluate",
    "evolve",
    "examples",
    "fit",
    "generators",
    "importance",
    "initialise",
    "layers",
    "load_extension",
    "load_images",
    "load_network",
    "load_patterns",
    "load_project",
    "load_table",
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
    "save_results",
    "save_table",
    "score",
    "sweep",
    "table_edits",
    "template",
    "train",
    "wiring",
]  # fmt: skip
