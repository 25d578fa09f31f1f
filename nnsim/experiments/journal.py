"""The finished trials of an experiment that is under way, so that it can go on after a cancel or a crash."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

import numpy as np

from nnsim import rules
from nnsim.core.arrays import Array
from nnsim.formula import graph
from nnsim.locations import OWNER_ONLY, make_private_folder, remove_old
from nnsim.network.activations import ACTIVATIONS
from nnsim.project.experiment import Trial, Variant
from nnsim.project.project import Project


@cache
def code_version() -> str:
    """A hash of nnsim's sources. Trials that other code made are not comparable."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        digest.update(source.read_bytes().replace(b"\r", b""))
    return digest.hexdigest()


def _fingerprint(base: Project, name: str) -> str:
    """A hash of all that the trials depend on."""
    from nnsim.engine.jit.machine import LANES

    # Extensions are not among nnsim's sources, so their formulas count.
    network, kinds = base.network, (type(base.rule), *rules.RULES.values())
    steps = [rule.traced for rule in (base.rule, *(kind() for kind in kinds)) if isinstance(rule, rules.GradientRule)]
    formulas = [each for step in steps for each in (step.change, *step.new_state)]
    formulas += [each for function in ACTIVATIONS.values() for each in function.formulas]
    code = code_version(), version("numba"), np.__version__, LANES, graph.key_of(formulas), [kind() for kind in kinds]
    digest = hashlib.sha256(repr((name, code, base.rule, base.settings, network.snns, network.layers)).encode())
    arrays: list[Array | None] = [*network.units.columns().values(), *network.links.columns().values()]
    for each in base.sets:
        patterns = each.patterns
        digest.update(repr((each.use, patterns.name, patterns.inputs.shape)).encode())
        arrays += [patterns.inputs, patterns.remapped_targets, patterns.classes, patterns.epoch_order()]
    for array in arrays:
        if array is not None:
            digest.update(repr(array.tolist()).encode() if array.dtype == object else np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def key_of(variant: Variant, number: int) -> str:
    return json.dumps([variant, number], sort_keys=True)


class Journal:
    """Only its owner can read it. If it cannot be written, the experiment goes on without it."""

    def __init__(self, base: Project, name: str) -> None:
        from nnsim.engine.jit.cache import cache_root

        self.trials: dict[str, Trial] = {}
        self._path = cache_root() / "experiments" / f"{_fingerprint(base, name)}.jsonl"
        self._file: TextIO | None = None
        with suppress(OSError):
            for line in self._path.read_text("utf-8", "replace").splitlines():
                with suppress(ValueError, TypeError):  # a line that a crash cut off
                    trial = Trial(**json.loads(line))
                    self.trials[key_of(trial.variant, trial.number)] = trial
        remove_old(self._path.parent, "*.jsonl")
        with suppress(OSError):
            make_private_folder(self._path.parent)
            self._file = open(self._path, "a", encoding="utf-8", opener=partial(os.open, mode=OWNER_ONLY))  # noqa: SIM115

    def add(self, trial: Trial) -> None:
        self.trials[key_of(trial.variant, trial.number)] = trial
        if self._file:
            with suppress(OSError):
                self._file.write("\n" + json.dumps(vars(trial)))
                self._file.flush()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
