"""New Jordan and Elman networks."""

from collections.abc import Callable

from nnsim.families.context.layers import add_context
from nnsim.families.context.rules import JE_BP_Momentum
from nnsim.families.template import Template
from nnsim.network.build import build
from nnsim.network.network import Network


def _with_context(layer: str) -> Callable[[str], Network]:
    return lambda sizes: add_context(build(sizes), layer)


TEMPLATES = {
    "elman": Template("Elman network", "1-6-1", _with_context("Hidden"), JE_BP_Momentum(eta=0.3, mu=0.5), 500),
    "jordan": Template("Jordan network", "1-6-1", _with_context("Output"), JE_BP_Momentum(eta=0.3, mu=0.5), 500),
}
