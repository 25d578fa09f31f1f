"""Undo and redo over immutable projects, within a memory cap."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from nnsim.core.arrays import Array, is_filled
from nnsim.project.project import Project

MEMORY_CAP = 512 * 2**20  # bytes held only for undo and redo


def _arrays(project: Project) -> Iterator[Array | None]:
    for network in filter(None, (project.network, project.origin)):
        yield from (*network.units.columns().values(), *network.links.columns().values())
    for each in project.sets:
        yield from (each.patterns.inputs, each.patterns.targets, each.patterns.classes)
    for column in project.study.table.columns if project.study else ():
        yield column.values
    for run in project.runs:
        yield from (run.curve.low, run.curve.high, *(each.weights for each in run.states))


@dataclass
class Entry:
    title: str
    project: Project
    merge_key: object = None
    sizes: dict[int, int] = field(init=False)  # of its arrays, by identity, as steps share most of them

    def __post_init__(self) -> None:
        self.sizes = {id(a): 150 + (0 if is_filled(a) else a.nbytes) for a in _arrays(self.project) if a is not None}


class UndoHistory:
    def __init__(self, project: Project, cap: int = MEMORY_CAP) -> None:
        self._cap, self._holders, self.bytes = cap, Counter[int](), 0
        self._steps, self._index = [self._count(Entry("", project), 1)], 0

    def _count(self, step: Entry, change: int) -> Entry:
        for array, size in step.sizes.items():
            was_held = array in self._holders
            self._holders[array] += change
            if not self._holders[array]:
                del self._holders[array]
            self.bytes += size * ((array in self._holders) - was_held)
        return step

    @property
    def project(self) -> Project:
        return self._steps[self._index].project

    @property
    def titles(self) -> Iterator[str]:
        """The titles of the steps that led to the current project."""
        return (step.title for step in itertools.islice(self._steps, 1, self._index + 1))

    @property
    def undo_title(self) -> str | None:
        return self._steps[self._index].title if self._index else None

    @property
    def redo_title(self) -> str | None:
        return self._steps[self._index + 1].title if self._index + 1 < len(self._steps) else None

    def push(self, title: str, project: Project, merge_key: object = None) -> None:
        """Steps with the same `merge_key` in a row become one."""
        merges = merge_key is not None and self.redo_title is None and self._steps[self._index].merge_key == merge_key
        step = self._count(Entry(title, project, merge_key), 1)
        while len(self._steps) > self._index + (not (merges and self._index)):
            self._count(self._steps.pop(), -1)
        self._steps.append(step)
        while len(self._steps) > 2 and self.bytes - sum(step.sizes.values()) > self._cap:
            self._count(self._steps.pop(0), -1)
        self._index = len(self._steps) - 1

    def move(self, steps: int) -> None:
        self._index = min(max(self._index + steps, 0), len(self._steps) - 1)
