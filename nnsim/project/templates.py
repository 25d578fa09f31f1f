"""A project with a new network of a family, and a rule that trains it."""

from dataclasses import replace

from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError, counted
from nnsim.families import TEMPLATES
from nnsim.network.build import split_sizes
from nnsim.project.project import Project
from nnsim.training.fitting import adopted
from nnsim.training.settings import Settings


class Sizes(Declared):
    """Layers can be resized on the canvas later."""

    sizes: str = parameter("", "Layer sizes", "From the inputs on. Each is a count, or a grid such as 5x7.")


def template(family: str, sizes: str = "", seed: int = 0) -> Project:
    """A project with a new network, its rule and its settings.

    `family` is a key of `TEMPLATES`, such as "elman". `sizes` are those of the layers, by default the usual ones, and
    `seed` draws the weights.
    """
    if family not in TEMPLATES:
        raise NnsimError(f"There is no family '{family}'. Use one of: {', '.join(TEMPLATES)}.")
    chosen = TEMPLATES[family]
    sizes, count = sizes or chosen.sizes, len(split_sizes(chosen.sizes))
    if len(split_sizes(sizes)) != count:
        raise NnsimError(f"This kind of network takes {counted(count, 'size')}. Write them as in {chosen.sizes}.")
    network = chosen.rule.initialise(adopted(chosen.make(sizes), chosen.rule), None, seed)
    return Project(replace(network, name=chosen.title), rule=chosen.rule, settings=Settings(chosen.epochs, seed=seed))
