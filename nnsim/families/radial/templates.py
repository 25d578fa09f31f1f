"""New radial-basis networks."""

from nnsim.families.radial.rules import RBF_DDA, RBF_Weights
from nnsim.families.template import Template, unlinked
from nnsim.network.build import build
from nnsim.network.network import Network


def _radial(sizes: str) -> Network:
    return build(sizes, activation="Act_RBF_Gaussian", output_activation="Act_IdentityPlusBias")


TEMPLATES = {
    "rbf": Template("Radial-basis network", "2-12-1", _radial, RBF_Weights(), 200),
    "dda": Template("Growing radial-basis network", "2-2", unlinked, RBF_DDA(), 10),
}
