"""What every driver has, and how a kernel calls one."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from numba import types

from nnsim.engine.acyclic import AcyclicView
from nnsim.engine.jit.compiler import entry_point, inline
from nnsim.engine.jit.shared import Shared, attacher, call_with
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Workspace
from nnsim.network.network import Network


class Driver(Shared):
    """A module of `nnsim.families` holds a subclass as `DRIVER`, and its kernel as `drive`, which takes the address."""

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
    def acyclic_view(network: Network) -> AcyclicView:
        return AcyclicView(network)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        pass

    def adjust(self, values: Mapping[str, Any], work: Workspace) -> None:
        """Takes the parameters that are named like its fields."""
        for name in values.keys() & vars(self)["_fields"].keys():
            setattr(self, name, values[name])


def driver_kind(name: str) -> type[Driver]:
    kind: type[Driver] = import_module(f"nnsim.families.{name}").DRIVER
    return kind


@cache
def driver_kernels(name: str) -> tuple[Any, Any]:
    from nnsim.engine.passes import engine_kernel

    drive = import_module(f"nnsim.families.{name}").drive
    return entry_point(drive, types.void(types.int64), by_address=True), engine_kernel()


def make_driver(name: str, network: Network, plan: Plan, work: Workspace) -> Driver:
    """The workspace calls it from now on. The caller keeps it alive."""
    kernel, engine = (each.address for each in driver_kernels(name))
    driver = driver_kind(name)(kernel=kernel, engine=engine, work=work.address)
    driver.prepare(network, plan, work)
    work.driver = driver.address
    return driver


_attach = attacher(Driver)


@inline
def run_driver(work: Workspace, source: int, position: int, count: int, learning: Any) -> None:
    driver = _attach(work.driver)
    driver.source, driver.position, driver.count, driver.learning = source, position, count, learning
    call_with(driver.kernel, driver)
