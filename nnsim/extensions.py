"""Your own rules, activations and views, from a Python file. `docs/extending.md` has an example of each.

An extension imports all that it needs from this module.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import FrozenInstanceError, dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from nnsim import rules
from nnsim.core.parameters import parameter
from nnsim.errors import NnsimError, warn
from nnsim.formats.files import FileError, PathLike, blaming, located
from nnsim.formula.graph import FormulaError, evaluate, logistic
from nnsim.network import activations
from nnsim.network.activations import Activation, activation
from nnsim.optimisers.gradient import GRADIENT, UPDATES, WEIGHT, state_variable
from nnsim.rules import GradientRule, Optimiser, Rule
from nnsim.views.figure import Dots, Figure, Line, Subject, View

__all__ = [
    "Dots", "Figure", "GradientRule", "Line", "Optimiser", "Subject", "View", "activation", "load_extension",
    "load_installed", "logistic", "parameter",
]  # fmt: skip

ENTRY_POINTS = "nnsim.extensions"


@dataclass(frozen=True)
class Extension:
    path: Path
    rules: tuple[type[Rule], ...]
    activations: tuple[Activation, ...]
    views: tuple[type[View], ...]

    @property
    def names(self) -> list[str]:
        return [
            *(each.__name__ for each in self.rules),
            *(each.name for each in self.activations),
            *(each.title for each in self.views),
        ]


LOADED: dict[Path, Extension] = {}


@contextmanager
def _blaming_its_code(path: Path, line: int | None = None) -> Iterator[None]:
    """Any mistake becomes a message with the last line of this file that ran, or else with `line`."""
    try:
        yield
    except SyntaxError as error:
        at_fault = Path(error.filename or path)
        raise FileError(at_fault, error.lineno, f"This is not valid Python: {error.msg}. Correct it.") from None
    except (Exception, SystemExit) as error:
        lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)]
        is_worded = isinstance(error, NnsimError | FormulaError)
        problem = str(error) if is_worded else f"{type(error).__name__}: {str(error).rstrip('.')}. Correct it."
        if isinstance(error, FrozenInstanceError):
            problem = "A rule cannot change itself. Keep numbers in `state`, which also counts the updates."
        raise FileError(path, lines[-1] if lines else line, problem) from None


def _first_line(function: object) -> int | None:
    code = getattr(function, "__code__", None)
    return code.co_firstlineno if code else None


def _checked_rule(kind: type[Rule], path: Path) -> type[Rule]:
    with _blaming_its_code(path, _first_line(vars(kind).get("step"))):
        if rules.find(kind.__name__) in rules.BUILT_IN:
            raise NnsimError(f"nnsim has a rule {kind.__name__} already. Give yours another name.")
        if not isinstance(rule := kind(), GradientRule):
            raise NnsimError(f"{kind.__name__} has no step. Derive it from Optimiser.")
        if not isinstance(kind.state, list | tuple) or not all(isinstance(name, str) for name in kind.state):
            raise NnsimError('`state` is a list of names, whose numbers start at 0. Write it as state = ["m", "v"].')
        # What it inherits from a built-in rule describes that rule.
        kind.title, kind.snns_name = vars(kind).get("title", kind.__name__), None
        if "step" in vars(kind) and "explain" not in vars(kind):
            kind.explain, kind.sketch = GradientRule.explain, Rule.sketch  # type: ignore[method-assign, assignment]
        if doubt := _doubt_about(rule):
            warn(located(path, _first_line(vars(kind).get("step")), doubt))
    return kind


def _doubt_about(rule: GradientRule) -> str:
    """Try the first step with a gradient of 1, on weights of 0 and 1, which shows the commonest slips."""
    given = rule.numbers(1) | {GRADIENT: 1, UPDATES: 0} | dict.fromkeys(map(state_variable, rule.state), 0)
    with np.errstate(all="ignore"):
        values = {name: np.full(2, value, float) for name, value in given.items()} | {WEIGHT: np.arange(2.0)}
        change, from_one = np.broadcast_to(evaluate([rule.traced.change], values)[0], 2)
    if abs(from_one - change - 1) < 0.1:
        return f"{rule.title} seems to return the new weight. Return only the change, which nnsim adds to w."
    if not np.isfinite(change).all():
        return f"The first step of {rule.title} is not finite. The state, and state.updates, start at 0."
    return f"{rule.title} goes uphill. Here g points downhill already, so descent is +eta * g." if change < 0 else ""


def _checked_activation(function: Activation, path: Path) -> Activation:
    with _blaming_its_code(path, function.line):
        if function.name.lower() in (each.name.lower() for each in activations.BUILT_IN):
            raise NnsimError(f"nnsim has an activation {function.name} already. Give yours another name.")
        _ = function.formulas
    return function


def _guarded_view(kind: type[View], path: Path) -> type[View]:
    """A view meets its mistakes only when it is drawn. They then show in its own pane."""
    own_figure = kind.figure

    def figure(self: View, subject: Subject) -> Figure:
        try:
            found = own_figure(self, subject)
        except NnsimError:  # it says what the view needs
            raise
        except Exception as error:
            with _blaming_its_code(path):
                raise error
        if not isinstance(found, Figure):
            raise FileError(
                path, _first_line(own_figure), "figure() must return a Figure, such as Figure.of(Line(x, y))."
            )
        return found

    title = str(vars(kind).get("title", kind.__name__))
    return type(kind.__name__, (kind,), {"id": f"own-{kind.__name__.lower()}", "title": title, "figure": figure})


def _found_in(module: ModuleType, path: Path) -> Extension:
    own = [value for name, value in vars(module).items() if not name.startswith("_")]
    classes = [each for each in own if isinstance(each, type) and each.__module__ == module.__name__]
    functions = [each for each in own if isinstance(each, Activation) and each not in activations.BUILT_IN]
    extension = Extension(
        path,
        tuple(_checked_rule(each, path) for each in classes if issubclass(each, Rule)),
        tuple(_checked_activation(each, path) for each in functions),
        tuple(_guarded_view(each, path) for each in classes if issubclass(each, View)),
    )
    if not extension.names:
        raise FileError(path, None, "There is no Optimiser, @activation or View here. See Extending in the manual.")
    return extension


def read_extension(path: Path) -> Extension:
    """Run the Python file at `path`, and check what it defines. Nothing is registered yet."""
    with blaming(path):
        source = path.read_bytes()
    # Compiled anew each time, as Python's own cache misses a change within the same second.
    module = sys.modules[f"nnsim_extension_{path.stem}"] = ModuleType(f"nnsim_extension_{path.stem}")
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # so that it can import the files beside it, as a script can
    try:
        with _blaming_its_code(path):
            exec(compile(source, str(path), "exec"), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    return _found_in(module, path)


def register(extension: Extension) -> None:
    """Make what the `extension` defines available by name, in the place of its earlier version."""
    unload(extension.path)
    for other in LOADED.values():
        if twice := sorted(set(other.names) & set(extension.names)):
            warn(located(extension.path, None, f"Its {', '.join(twice)} now replaces the one in {other.path.name}."))
    LOADED[extension.path] = extension
    rules.RULES.update((each.__name__, each) for each in extension.rules)
    activations.ACTIVATIONS.update((each.name, each) for each in extension.activations)


def unload(path: Path) -> None:
    """Take back what the extension at `path` has registered, if anything."""
    if earlier := LOADED.pop(path, None):
        for kind in earlier.rules:
            if rules.RULES.get(kind.__name__) is kind:
                del rules.RULES[kind.__name__]
        for function in earlier.activations:
            if activations.ACTIVATIONS.get(function.name) is function:
                del activations.ACTIVATIONS[function.name]


def load_extension(path: PathLike) -> Extension:
    """Run the Python file at `path`, and register its rules, activations and views. Gives what it has.

    After a mistake in the file, which raises `NnsimError` with the line, everything is as it was.
    """
    register(extension := read_extension(Path(path).resolve()))
    return extension


@cache
def load_installed() -> None:
    """Load the modules that installed packages name in the entry points `nnsim.extensions`. A broken one warns."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        try:
            with _blaming_its_code(Path(entry.value)):
                module = entry.load()
                path = Path(module.__file__)
            register(_found_in(module, path))
        except NnsimError as error:
            warn(f"The installed extension {entry.name} is left out. {error}")
