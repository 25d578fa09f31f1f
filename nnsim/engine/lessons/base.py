"""What every lesson has, and how a kernel calls one."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from numba import types

from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.shared import Shared, attacher, call_with
from nnsim.engine.plan import Plan
from nnsim.engine.stand_in import StandIn
from nnsim.engine.workspace import Workspace
from nnsim.model.network import Network


class Lesson(Shared):
    """A module of this package holds a subclass as `LESSON`, and its kernel as `teach`, which takes the address."""

    kernel: int  # addresses
    engine: int
    work: int
    source: int
    position: int  # the patterns to present: their place in the order, and how many
    count: int
    learning: int

    remembered = ()  # type: tuple[str, ...]  # numbers that a network keeps, so that training again continues
    sums_gradient = False  # even for one pattern
    tries_weights = False  # within an epoch they may be ones that it will take back

    @staticmethod
    def stand_in(network: Network) -> StandIn:
        return StandIn(network)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        pass

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        """Takes the parameters that are named like its fields."""
        for name in values.keys() & vars(self)["_fields"].keys():
            setattr(self, name, values[name])


def lesson_kind(name: str) -> type[Lesson]:
    kind: type[Lesson] = import_module(f"{__package__}.{name}").LESSON
    return kind


@cache
def lesson_kernels(name: str) -> tuple[Any, Any]:
    from nnsim.engine.lessons.passes import engine_kernel

    teach = import_module(f"{__package__}.{name}").teach
    return entry_point(teach, types.void(types.int64), by_address=True), engine_kernel()


def make_lesson(name: str, network: Network, plan: Plan, work: Workspace) -> Lesson:
    """The workspace calls it from now on. The caller keeps it alive."""
    kernel, engine = (each.address for each in lesson_kernels(name))
    lesson = lesson_kind(name)(kernel=kernel, engine=engine, work=work.address)
    lesson.prepare(network, plan, work)
    work.lesson = lesson.address
    return lesson


_attach = attacher(Lesson)


@inline
def give_lesson(work: Workspace, source: int, position: int, count: int, learning: Any) -> None:
    lesson = _attach(work.lesson)
    lesson.source, lesson.position, lesson.count, lesson.learning = source, position, count, learning
    call_with(lesson.kernel, lesson)
