"""What the exercises are put together from. Their data are synthetic, but for bank customers and digits."""

from dataclasses import replace

import numpy as np

import nnsim
from nnsim import edits, rules
from nnsim.experiments.exercises import with_own_sets_noted
from nnsim.project.exercise import Exercise, SolutionStep
from nnsim.project.project import PatternSet, Project
from nnsim.tables.study import Study
from nnsim.training.settings import Settings

MOMENTUM = rules.BackpropMomentum(0.3, 0.9)

# A glyph is its rows from the top, each a number whose bits are the pixels.
_DIGITS = ["7555557", "2622227", "7117447", "7113117", "5557111", "7447117", "7447557", "7112222", "7557557", "7557117"]
_LETTERS = {
    "A": (14, 17, 17, 31, 17, 17, 17), "B": (30, 17, 17, 30, 17, 17, 30), "C": (15, 16, 16, 16, 16, 16, 15),
    "D": (30, 17, 17, 17, 17, 17, 30), "E": (31, 16, 16, 30, 16, 16, 31), "F": (31, 16, 16, 30, 16, 16, 16),
    "G": (15, 16, 16, 19, 17, 17, 15), "H": (17, 17, 17, 31, 17, 17, 17), "I": (14, 4, 4, 4, 4, 4, 14),
    "J": (15, 1, 1, 1, 1, 17, 14), "K": (17, 18, 20, 24, 20, 18, 17), "L": (16, 16, 16, 16, 16, 16, 31),
    "M": (17, 27, 21, 21, 17, 17, 17), "N": (17, 25, 25, 21, 19, 19, 17), "O": (14, 17, 17, 17, 17, 17, 14),
    "P": (30, 17, 17, 30, 16, 16, 16), "Q": (14, 17, 17, 17, 21, 18, 13), "R": (30, 17, 17, 30, 20, 18, 17),
    "S": (15, 16, 16, 14, 1, 1, 30), "T": (31, 4, 4, 4, 4, 4, 4), "U": (17, 17, 17, 17, 17, 17, 14),
    "V": (17, 17, 17, 10, 10, 4, 4), "W": (17, 17, 17, 21, 21, 27, 17), "X": (17, 10, 10, 4, 10, 10, 17),
    "Y": (17, 17, 10, 4, 4, 4, 4), "Z": (31, 1, 2, 4, 8, 16, 31),
}  # fmt: skip


def _pixels(glyphs, width: int) -> np.ndarray:
    return np.array([[int(row) for row in glyph] for glyph in glyphs])[..., None] >> np.arange(width)[::-1] & 1


def digits() -> nnsim.Patterns:
    return nnsim.Patterns(_pixels(_DIGITS, 3), np.eye(10), range(10), "Digits")


def numbers() -> nnsim.Patterns:
    (tens, ones), glyphs = np.divmod(np.arange(100), 10), _pixels(_DIGITS, 3)
    pictures = np.concatenate([glyphs[tens], np.zeros((100, 7, 1)), glyphs[ones]], axis=2)
    return nnsim.Patterns(pictures, np.c_[np.eye(10)[tens], np.eye(10)[ones]], range(100), "Numbers")


def letters(names: str = "".join(_LETTERS)) -> nnsim.Patterns:
    return nnsim.Patterns(_pixels([_LETTERS[name] for name in names], 5), np.eye(len(names)), list(names), "Letters")


def truth(name: str) -> nnsim.Patterns:
    return nnsim.generators.TruthTable(name).make()


def plane(name: str, inside, count: int = 200) -> nnsim.Patterns:
    points = np.random.default_rng(0).uniform(-1, 1, (count, 2))
    return nnsim.Patterns(points, inside(*points.T), name=name)


def noisy_sine(count: int, seed: int) -> nnsim.Patterns:
    curve = nnsim.generators.SampledCurve("sine", count, 0.1, seed).make()
    return curve.changed(inputs=8 * curve.inputs - 4, name=f"Noisy sine, {count} points")


def perceptron(sizes: str) -> nnsim.Network:
    return edits.initialise(nnsim.build(sizes, activation="Act_Perceptron"), spread=0)


def project(network, *sets, rule=MOMENTUM, validation=None, test=None, **settings) -> Project:
    """The first set is trained on. `network` may be its sizes."""
    held = [PatternSet(each, use) for each, use in ((validation, "validation"), (test, "test")) if each is not None]
    own = [PatternSet(each, "unused" if number else "training") for number, each in enumerate(sets)]
    network = nnsim.build(network, 0) if isinstance(network, str) else network or nnsim.Network()
    return Project(network, (*own, *held), rule, Settings.of({"epochs": 1000} | settings))


def table(name: str, payoffs: str = "") -> Project:
    amounts = nnsim.Payoffs.from_table(nnsim.load_table(nnsim.examples() / payoffs)) if payoffs else None
    return replace(project(None), study=Study.of(nnsim.load_table(nnsim.examples() / name)), payoffs=amounts)


def exercise(start: Project, title: str, task: str, *goals, steps=None, **more) -> Project:
    """Without `steps`, the solution is to train. A step may be a project alone, which is then trained."""
    steps = tuple(each if isinstance(each, SolutionStep) else SolutionStep(each) for each in steps or [start])
    made = replace(start, exercise=Exercise(title, task, goals, steps=steps, **more))
    return made if start.study else with_own_sets_noted(made)
