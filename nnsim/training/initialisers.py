"""SNNS's init functions by their names and parameters, with the random numbers that SNNS draws for a seed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from nnsim import rules
from nnsim.core.arrays import Array
from nnsim.core.parameters import Declared, parameter
from nnsim.engine.requirements import check_inputs
from nnsim.errors import NnsimError
from nnsim.families.resonance import family as resonance
from nnsim.families.resonance.rules import with_unused_classes
from nnsim.network import edits, prototypes
from nnsim.network.family import contexts_of, family_of, prototype_layer, radial_unmet_need
from nnsim.network.network import Network, Role
from nnsim.network.sharing import tied
from nnsim.patterns.patterns import Patterns
from nnsim.training.settings import Settings


class Drand48:
    """The C library's generator of that name: x ← (a·x + c) mod 2⁴⁸."""

    def __init__(self, seed: int) -> None:
        self.state = (seed % 2**32) << 16 | 0x330E

    def draw(self, count: int) -> Array:
        """The next numbers, from 0 to below 1. After k steps, x has become aᵏ·x + c·(1 + a + … + aᵏ⁻¹)."""
        powers = np.cumprod(np.full(count, 0x5DEECE66D, np.uint64))  # overflowing keeps the low bits right
        sums = np.cumsum(powers) - powers + np.uint64(1)
        states = (powers * np.uint64(self.state) + sums * np.uint64(11)) & np.uint64(2**48 - 1)
        self.state = int(states[-1]) if count else self.state
        return np.asarray(states / 2**48)

    def uniform(self, low: float, high: float, count: int) -> Array:
        """Equal bounds use up no numbers."""
        shares = self.draw(count) if low != high else np.zeros(count)
        return np.asarray(shares.astype(np.float32) * (np.float32(high) - np.float32(low)) + np.float32(low))


def in_snns_order(network: Network, links: Array) -> Array:
    """The rows in this mask of `links` as SNNS visits them: unit by unit, and each unit's last link first."""
    rows = np.flatnonzero(links)
    return rows[np.lexsort((-rows, network.links.target[rows]))]


class _Given(NamedTuple):
    network: Network
    random: Drand48
    patterns: Patterns | None

    def need_patterns(self) -> Patterns:
        if not self.patterns:
            raise NnsimError("This init function takes its weights from patterns. Load some first.")
        check_inputs(self.network, self.patterns.n_inputs)
        return self.patterns

    def need(self, unmet_need: str) -> None:
        if unmet_need:
            raise NnsimError(f"This init function {unmet_need}. Choose one that fits the network.")


def _uniform(given: _Given, low: float, high: float, links: Array | bool = True) -> Network:
    """Unit by unit, the bias and then the links."""
    network = given.network
    units, rows = np.flatnonzero(~network.units.frozen), in_snns_order(network, network.free_links & links)
    values = np.empty(len(units) + len(rows), np.float32)
    order = np.argsort(np.concatenate([units, network.links.target[rows]]), kind="stable")
    values[order] = given.random.uniform(low, high, len(values))
    return replace(
        network,
        units=network.units.assign(units, bias=values[: len(units)]),
        links=network.links.assign(rows, weight=values[len(units) :]),
    )


def _sparing_inputs(given: _Given, low: float, high: float) -> Network:
    return _uniform(given, low, high, given.network.units.role[given.network.links.source] != Role.INPUT)


def _by_fan_in(given: _Given, low: float, high: float) -> Network:
    network, rows = given.network, in_snns_order(given.network, given.network.free_links)
    weights = given.random.uniform(low, high, len(rows)) / np.bincount(network.links.target)[network.links.target[rows]]
    return edits.set_units(edits.set_links(network, rows, weight=weights), ~network.units.frozen, bias=0)


def _with_contexts(given: _Given, low: float, high: float, memory: float, copying: float, initial: float) -> Network:
    network, links = _uniform(given, low, high), given.network.links
    rows = np.flatnonzero(np.isin(links.target, contexts_of(network)))
    network = edits.set_links(network, rows, weight=np.where(links.source == links.target, memory, copying)[rows])
    return replace(network, units=network.units.assign(contexts_of(network), bias=0.5, initial=initial))


def _with_directions(given: _Given, points: Array) -> Network:
    given.need(prototype_layer(given.network))
    return prototypes.with_points(given.network, prototypes.unit_length(points))


def _random_directions(given: _Given, low: float, high: float) -> Network:
    network = given.network
    points = given.random.uniform(low, high, len(network.hidden_units) * network.n_inputs)
    network = _with_directions(given, points.reshape(-1, max(network.n_inputs, 1))[:, ::-1])
    rows = in_snns_order(network, network.free_links & (network.units.role[network.links.target] == Role.OUTPUT))
    return edits.set_links(network, rows, weight=given.random.uniform(low, high, len(rows)))


def _one_direction(given: _Given) -> Network:
    return _with_directions(given, np.ones((len(given.network.hidden_units), given.network.n_inputs)))


def _directions_of_patterns(given: _Given) -> Network:
    inputs = given.need_patterns().inputs
    picks = (given.random.draw(len(given.network.hidden_units)) * len(inputs)).astype(int)
    return _with_directions(given, inputs[picks])


def _fitted(given: _Given, rule: rules.Rule) -> Network:
    from nnsim.training.trainer import Trainer

    return Trainer(given.network, given.need_patterns(), rule, Settings(epochs=1, shuffle=False)).finish().network


def _radial(given: _Given, low: float, high: float, smoothness: float, bias: float, _: float) -> Network:
    return _fitted(given, rules.RBF_Weights(low, high, smoothness, bias))


def _radial_outputs(given: _Given, low: float, high: float, smoothness: float) -> Network:
    """Frozen units keep their centres and their widths."""
    units = given.network.units
    frozen = replace(given.network, units=units.assign(given.network.hidden_units, frozen=True))
    network = _fitted(given._replace(network=frozen), rules.RBF_Weights(low, high, smoothness))
    return replace(network, units=replace(network.units, frozen=units.frozen))


def _radial_centres(given: _Given, passes: float, rate: float, shuffles: float) -> Network:
    """The centre nearest to each pattern moves towards it."""
    given.need(radial_unmet_need(given.network))
    inputs, count = given.need_patterns().inputs, len(given.network.hidden_units)
    shares = given.random.draw(count) if shuffles else np.arange(count) / count
    centres = inputs[(shares * len(inputs)).astype(int)].copy()
    for _ in range(int(passes)):
        for point in inputs:
            nearest = ((centres - point) ** 2).sum(axis=1).argmin()
            centres[nearest] += rate * (point - centres[nearest])
    return prototypes.with_points(given.network, centres)


def _resonant(given: _Given, *values: float) -> Network:
    given.need("" if family_of(given.network) in resonance.FAMILIES else "needs an ART network")
    return with_unused_classes(given.network, values)


def _taught_outputs(given: _Given) -> Array:
    """What each unit shows for each pattern, if all are inputs or outputs."""
    network, patterns = given.network, given.need_patterns()
    shown = np.zeros((len(patterns), network.n_units), np.float32)
    if patterns.n_outputs == network.n_outputs:
        shown[:, network.output_units] = patterns.remapped_targets
    shown[:, network.input_units] = patterns.inputs
    return shown


def _with_matrix(network: Network, matrix: Array) -> Network:
    rows = np.flatnonzero(network.free_links)
    return edits.set_links(network, rows, weight=matrix[network.links.source[rows], network.links.target[rows]])


def _hebb(given: _Given, input_bias: float, output_bias: float, clips: bool = False) -> Network:
    shown, network = _taught_outputs(given), given.network
    network = _with_matrix(network, np.sign(shown.T @ shown) if clips else shown.T @ shown)
    # In SNNS, a bias of exactly 1 or −1 stands for a logarithm.
    biases = {1.0: np.log(max(network.n_outputs, 1)), -1.0: np.log(network.n_inputs)}
    network = edits.set_units(network, network.input_units, bias=biases.get(input_bias, input_bias))
    return edits.set_units(network, network.output_units, bias=biases.get(output_bias, output_bias))


def _hebb_for_fixed_activity(given: _Given, active: float, noise: float) -> Network:
    shown, share = _taught_outputs(given), active / given.network.n_units
    network = _with_matrix(given.network, shown.T @ shown / given.network.n_units)
    return edits.set_units(network, ~network.units.frozen, bias=len(shown) * share**3 + share * (1 - noise / 100) / 2)


def _pseudo_inverse(given: _Given) -> Network:
    shown = _taught_outputs(given)
    return _with_matrix(
        given.network, np.linalg.pinv(shown * np.isin(given.network.units.role, (Role.INPUT, Role.DUAL))) @ shown
    )


class InitFunction(NamedTuple):
    apply: Callable[..., Network]
    defaults: tuple[float, ...] = ()  # JavaNNS's


_RANGE = -1.0, 1.0
INIT_FUNCTIONS = {
    **dict.fromkeys(("Randomize_Weights", "DLVQ_Weights", "CC_Weights"), InitFunction(_uniform, _RANGE)),
    "RM_Random_Weights": InitFunction(_sparing_inputs, _RANGE),
    "Random_Weights_Perc": InitFunction(_by_fan_in, _RANGE),
    "JE_Weights": InitFunction(_with_contexts, (*_RANGE, 0, 1, 0.2)),
    **dict.fromkeys(
        ("Kohonen_Weights_v3.2", "CPN_Weights_v3.2", "CPN_Weights_v3.3"), InitFunction(_random_directions, _RANGE)
    ),
    "Kohonen_Const": InitFunction(_one_direction),
    **dict.fromkeys(("Kohonen_Rand_Pat", "CPN_Rand_Pat"), InitFunction(_directions_of_patterns)),
    "RBF_Weights": InitFunction(_radial, (0, 1, 0, 0.02, 0)),
    "RBF_Weights_Redo": InitFunction(_radial_outputs, (0, 1, 0)),
    "RBF_Weights_Kohonen": InitFunction(_radial_centres, (50, 0.4, 1)),
    "ART1_Weights": InitFunction(_resonant, (1, 1)),
    "ART2_Weights": InitFunction(_resonant, (0.9, 1.2)),
    "ARTMAP_Weights": InitFunction(_resonant, (1, 1, 1, 1)),
    "Hebb": InitFunction(_hebb, (1, -1)),
    "ClippHebb": InitFunction(lambda given, *biases: _hebb(given, biases[0], biases[1], clips=True), (1, -1)),
    "Hebb_Fixed_Act": InitFunction(_hebb_for_fixed_activity, (10, 10)),
    "PseudoInv": InitFunction(_pseudo_inverse),
}


def init_function(name: str) -> InitFunction:
    if name not in INIT_FUNCTIONS:
        raise NnsimError(f"There is no init function '{name}'. Use one of: {', '.join(INIT_FUNCTIONS)}.")
    return INIT_FUNCTIONS[name]


def initialise_as_snns(
    network: Network,
    function: str = "Randomize_Weights",
    parameters: Sequence[float] = (),
    seed: int | Drand48 = 1,
    patterns: Patterns | None = None,
) -> Network:
    """The `network` after SNNS's init `function` with these `parameters`. Those that are left out are JavaNNS's.

    `Randomize_Weights` gives the weights that SNNS gives for this `seed`. Some functions need `patterns`.
    """
    apply, defaults = init_function(function)
    values = [*parameters, *defaults[len(parameters) :]][: len(defaults)]
    if not np.all(np.abs(values) < 1e30):
        raise NnsimError("The parameters of an init function must be finite numbers.")
    given = _Given(network, seed if isinstance(seed, Drand48) else Drand48(seed), patterns)
    return tied(apply(given, *values).afresh())


class SnnsStart(Declared):
    """New weights from one of SNNS's init functions. Randomize_Weights gives the same ones as SNNS for a seed."""

    title: ClassVar[str] = "New weights as in SNNS"
    function: str = parameter("Randomize_Weights", "Init function", "By its name.", choices=tuple(INIT_FUNCTIONS))
    numbers: str = parameter("", "Parameters", "In SNNS's order, such as 1 -1. Those left out are JavaNNS's.")
    seed: int = parameter(1, "Seed", "As given to setSeed.", 0, 2**32 - 1)

    def apply(self, network: Network, patterns: Patterns | None) -> Network:
        words = self.numbers.replace(", ", " ").replace(";", " ").replace(",", ".").replace("−", "-").split()
        try:
            values = [float(word) for word in words]
        except ValueError:
            raise NnsimError(f"'{self.numbers}' are not numbers. Part them by blanks, as in 1 -1.") from None
        return initialise_as_snns(network, self.function, values, self.seed, patterns)
