"""A neural network simulator, the successor to SNNS and JavaNNS. `docs/python.md` describes this interface."""

from nnsim import rules
from nnsim.api import evaluate, predict, train
from nnsim.errors import NnsimError, NnsimWarning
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
from nnsim.locations import examples
from nnsim.model import edits, generators, layers, pattern_edits, wiring
from nnsim.model.build import build
from nnsim.model.edits import connect, initialise
from nnsim.model.layers import add_layer
from nnsim.model.layout import arrange
from nnsim.model.network import Network, Role
from nnsim.model.patterns import Patterns
from nnsim.training.history import Run
from nnsim.training.project import Project

__all__ = [
    "Network", "NnsimError", "NnsimWarning", "Patterns", "Project", "Role", "Run",
    "add_layer", "arrange", "build", "connect", "edits", "evaluate", "examples", "generators", "initialise", "layers",
    "load_images", "load_network", "load_patterns", "load_project", "pattern_edits", "predict", "rules",
    "save_network", "save_patterns", "save_project", "save_results", "train", "wiring",
]  # fmt: skip
