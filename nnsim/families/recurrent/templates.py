"""New fully recurrent networks."""

from nnsim.families.recurrent.rules import BPTT
from nnsim.families.template import Template
from nnsim.network import edits, wiring
from nnsim.network.build import build
from nnsim.network.network import Network


def _recurrent(sizes: str) -> Network:
    return edits.connect(edits.connect(build(sizes), "Hidden", "Hidden"), "Hidden", "Hidden", wiring.OneToOne())


TEMPLATES = {
    "recurrent": Template("Fully recurrent network", "2-6-1", _recurrent, BPTT(eta=0.5), 500),
}
