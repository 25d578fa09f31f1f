"""Keeps the notices true to the project: its problems with their fixes, and patterns that would fit it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from nnsim.formats.nearby import HELD_OUT_NAME
from nnsim.gui.document import Document
from nnsim.gui.shell.notices import Notices, Offer
from nnsim.network.build import build
from nnsim.network.family import is_sequential
from nnsim.network.network import Network
from nnsim.optimisers.rule import Growing
from nnsim.patterns import generators
from nnsim.patterns.patterns import Patterns
from nnsim.project.diagnostics import Problem, find_problems
from nnsim.project.project import Project


def _fitting_generators(network: Network) -> list[tuple[str, generators.Generator]]:
    n_inputs, n_outputs = network.n_inputs, network.n_outputs
    found: list[tuple[str, generators.Generator]] = []
    if is_sequential(network):  # it would learn the order of a table's rows
        tasks = {(1, 1): ["Wave"], (2, 1): ["XOR in time"]}.get((n_inputs, n_outputs), [])
        return [(task, generators.Series(task)) for task in tasks]
    if n_outputs == 1 and 1 < n_inputs <= 10:
        found += [(name, generators.TruthTable(name, n_inputs)) for name in ("XOR", "AND", "OR")]
    if (n_inputs, n_outputs) == (2, 1) and len(network.hidden_units) > 2:
        found = [found[0], *((shape, generators.Playground(shape)) for shape in ("Circle", "Spiral"))]
    if n_inputs in (2, 3) and n_outputs == 2:
        found.append(("Half adder" if n_inputs == 2 else "Full adder", generators.TruthTable("adder", n_inputs)))
    if (n_inputs, n_outputs) == (64, 10):
        found.append(("Digits", generators.Digits()))
    if n_outputs == n_inputs == 1:
        found.append(("Sine", generators.SampledCurve()))
    if 1 < n_inputs == n_outputs <= 256:
        found.append(("Identity", generators.Identity(n_inputs)))
    if 2 < n_outputs <= 256 and (n_outputs - 1).bit_length() == n_inputs:
        found += [(f"Binary to {code}", generators.Decoder(code, n_outputs)) for code in ("one of n", "unary")]
    return found


def _inputs_of(patterns: Patterns) -> str:
    return (
        "x".join(map(str, patterns.shape)).removesuffix("x1")
        if patterns.shape and min(patterns.shape[:2]) > 1
        else str(patterns.n_inputs)
    )


def _dense_sizes(patterns: Patterns) -> str:
    hidden = max(3, min(32, (patterns.n_inputs + patterns.n_outputs) // 2))
    if patterns.shape and len(patterns) > 5000:
        hidden = 128
    outputs = _inputs_of(patterns) if patterns.targets is patterns.inputs else patterns.n_outputs
    return f"{_inputs_of(patterns)}-{hidden}-{outputs}"


def _convolutional_sizes(patterns: Patterns) -> list[str]:
    """For classes of pictures, a small network that suits their size."""
    side = min(patterns.shape[:2]) if patterns.shape and patterns.winners is not None else 0
    if not 6 <= side <= 64:
        return []
    return [f"{_inputs_of(patterns)}-{'16c3-p2-32c3-p2-64' if side >= 16 else '16c3-p2'}-{patterns.n_outputs}"]


class Diagnostics(QObject):
    problems_changed = Signal()

    def __init__(
        self,
        document: Document,
        notices: Notices,
        ways_to_patterns: list[Offer],
        open_files: Callable[[list[Path]], object],
    ) -> None:
        super().__init__(notices)
        self._document, self._notices, self._ways = document, notices, ways_to_patterns
        self._judged = Project()
        self._open_files, self.nearby = open_files, list[Path]()
        self.problems: list[Problem] = []
        document.changed.connect(self._refresh)

    def offer_files(self, paths: list[Path]) -> None:
        self.nearby = paths
        self._offer_patterns()

    def _refresh(self) -> None:
        project, judged = self._document.project, self._judged
        if (
            project.network.same_structure(judged.network)
            and project.sets is judged.sets
            and project.rule == judged.rule
            and project.network.weights.any() == judged.network.weights.any()
        ):
            return
        self._judged, self.problems = project, find_problems(project)
        self._notices.withdraw("problem")
        for number, problem in enumerate(self.problems[:3]):
            fixes: list[Offer] = [(title, partial(self._fix, title, fix)) for title, fix in problem.fixes.items()]
            self._notices.post(f"problem {number}", problem.message, fixes, is_problem=True)
        self._offer_patterns()
        self.problems_changed.emit()

    def _fix(self, title: str, fix: Callable[[Project], Project]) -> None:
        """If the fix brings another training set, that is shown."""
        document, before = self._document, self._document.project.patterns()
        document.edit(title, fix)
        for place, each in enumerate(document.project.sets):
            if each.use == "training" and each.patterns is not before:
                document.show_pattern(0, place)

    def _offer_patterns(self) -> None:
        document, network = self._document, self._document.network
        patterns = document.project.patterns()
        self._notices.withdraw("offer")
        if document.project.exercise:  # its task says what to do
            return
        if patterns is not None and patterns.n_outputs and not network.n_units and not patterns.input_extent:
            ways = [_dense_sizes(patterns), *_convolutional_sizes(patterns)]
            offers: list[Offer] = [(f"Make a {each} network", partial(self._build, each)) for each in ways]
            self._notices.post("offer", "These patterns have no network yet.", offers)
        elif (
            not (document.project.sets or document.project.recipe)
            and network.n_inputs
            and (network.n_links or isinstance(document.project.rule, Growing))
        ):
            made = [(title, partial(self._generate, generator)) for title, generator in _fitting_generators(network)]
            files: list[Offer] = [(f"Open {path.name}", partial(self._open_files, [path])) for path in self.nearby]
            text = "What should this network learn?"
            if files and HELD_OUT_NAME.search(self.nearby[0].name):
                text = f"{self.nearby[0].name} fits this network, and is named as a set for testing it."
            elif files:
                text = f"{self.nearby[0].name} fits this network. Press Space to train on it."
            self._notices.post("offer", text, files or [*made, *self._ways])

    def _build(self, sizes: str) -> None:
        self._document.edit_network("Add network", lambda _: build(sizes, self._document.fresh_seed))

    def _generate(self, generator: generators.Generator) -> None:
        if isinstance(generator, generators.Digits):  # with some held out, or there would be no mistakes to look at
            training, test = (generators.Digits(part).make() for part in ("training", "test"))
            self._document.edit("Make patterns", lambda project: project.with_set(training).with_set(test, "test"))
        else:
            self._document.add_patterns("Make patterns", generator.make())
