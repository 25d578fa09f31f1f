"""The gradient of a radial-basis network, by centres, widths and output weights."""

from typing import Any

from nnsim.engine import passes
from nnsim.engine.acyclic import AcyclicView, with_plain_hidden_units
from nnsim.engine.driver import Driver
from nnsim.engine.jit import simd
from nnsim.engine.jit.compiler import inline
from nnsim.engine.jit.machine import LANES
from nnsim.engine.jit.shared import attacher
from nnsim.engine.jit.simd import first_lanes, item, load, splat, store, where
from nnsim.engine.kernels.products import tile_distance
from nnsim.engine.plan import Plan
from nnsim.engine.workspace import Reals, Workspace, attach_workspace
from nnsim.formula.derivatives import derivative
from nnsim.formula.graph import evaluate
from nnsim.network.activations import ACTIVATIONS
from nnsim.network.family import RADIAL_BASES
from nnsim.network.network import Network


class RadialDriver(Driver):
    function: int
    by_width: Reals  # ∂a/∂b per slot
    centre_factor: float  # of the 2 in ∂q/∂w = 2(w − o), which SNNS leaves out

    sums_gradient = True

    @staticmethod
    def acyclic_view(network: Network) -> AcyclicView:
        return with_plain_hidden_units(network)

    def prepare(self, network: Network, plan: Plan, work: Workspace) -> None:
        self.function = RADIAL_BASES.index(network.units.activation[network.hidden_units[0]])
        self.by_width = work.old.copy()


def _with_slopes(name: str) -> Any:
    value = ACTIVATIONS[name].formulas[0]
    formulas = value, derivative(value, "s"), derivative(value, "b")
    return lambda q, b: evaluate(formulas, {"s": q, "b": b})


DRIVER, _attach = RadialDriver, attacher(RadialDriver)
_radial = simd.switch([_with_slopes(name) for name in RADIAL_BASES], 3)


def drive(address: int) -> None:
    driver = _attach(address)
    work = attach_workspace(driver.work)
    stage, width = work.stages[1], work.n_inputs
    for position in range(driver.position, driver.position + driver.count):
        passes.run_stages(driver, work, position, 0, 1)
        for unit in range(0, stage.size, LANES):
            at, real = stage.slot + unit, first_lanes(stage.size - unit)
            q = tile_distance(work.weights, work.bundles[0].first_row * LANES + unit * width, work.outputs, 0, width)
            value, by_distance, by_width = _radial(driver.function, q, load(work.weights, at))
            store(work.outputs, at, where(real, value, 0))
            store(work.nets, at, by_distance * driver.centre_factor)
            store(driver.by_width, at, by_width)
            store(work.slopes, at, splat(1))
            store(work.errors, at, splat(0))
        passes.run_stages(driver, work, position, 2, len(work.stages))
        passes.compare(driver, work, position, 1)
        if driver.learning:
            passes.send_back(driver, work)
            _add_gradient(driver, work)


@inline
def _add_gradient(driver: RadialDriver, work: Workspace) -> None:
    gradient, errors, first_output = work.gradient, work.errors, work.stages[2].slot
    for at in range(work.stages[1].slot, work.n_slots, LANES):
        slope = load(driver.by_width, at) if at < first_output else splat(1)
        store(gradient, at, load(gradient, at) + load(errors, at) * slope)
    for bundle in work.bundles:
        for tile in range(bundle.tiles):
            slot, first = bundle.slot + tile * LANES, (bundle.first_row + tile * bundle.rows) * LANES
            delta = load(errors, slot) * (load(work.nets, slot) if slot < first_output else splat(1))
            for row in range(bundle.rows):
                at, operand = first + row * LANES, splat(item(work.outputs, bundle.source + row))
                operand = load(work.weights, at) - operand if slot < first_output else operand
                store(gradient, at, load(gradient, at) + delta * operand)
