"""Rules that need no gradient: they try random weights, and keep those that do well."""

from typing import ClassVar

from nnsim.core.parameters import parameter
from nnsim.optimisers.rule import WHOLE_EPOCH, Rule

SQUARES, MISTAKES, MARGINS = range(3)  # what a trial is scored by


class MonteCarlo(Rule):
    """Each epoch draws all weights anew, and keeps them if the SSE is the lowest so far."""

    title = "Monte-Carlo"
    snns_name = "Monte-Carlo"
    driver = "feedforward.random_driver"
    score: ClassVar[int] = SQUARES

    low: float = parameter(-5.0, "Lowest weight", "Weights and biases are drawn from here…", -1e6, 1e6, slot=0)
    high: float = parameter(5.0, "Highest weight", "…up to here.", -1e6, 1e6, slot=1)

    @property
    def period(self) -> int:
        return WHOLE_EPOCH

    def numbers(self, n_patterns: int) -> dict[str, float]:
        return super().numbers(n_patterns) | {"score": self.score, "anneals": isinstance(self, Sim_Ann_SS)}


class Sim_Ann_SS(MonteCarlo):
    """Each epoch draws one weight anew. The colder it is, the less often a rise is kept (Kirkpatrick et al., 1983)."""

    title = "Simulated annealing"
    snns_name = "Sim_Ann_SS"

    temperature: float = parameter(
        5.0, "Temperature", "At the start. At 0 no rise is kept.", 0, 1e12, symbol="T", slot=2
    )
    cooling: float = parameter(0.999, "Cooling", "The factor on the temperature after each epoch.", 0, 1, slot=3)


class Sim_Ann_WTA(Sim_Ann_SS):
    """Simulated annealing of the number of patterns whose highest output is the wrong one (SNNS)."""

    title = "Simulated annealing: mistakes"
    snns_name = "Sim_Ann_WTA"
    score = MISTAKES


class Sim_Ann_WWTA(Sim_Ann_SS):
    """Simulated annealing of the mistakes, where a right answer counts up to ½, the less the clearer it is (SNNS)."""

    title = "Simulated annealing: margins"
    snns_name = "Sim_Ann_WWTA"
    score = MARGINS
