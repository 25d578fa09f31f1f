"""What a fully recurrent network needs."""

from nnsim.network.family import Family, family_of, has_cycle, separate_ends
from nnsim.network.network import Network


def _recurrent(network: Network) -> str:
    if not (has_cycle(network) or family_of(network) is RECURRENT):
        return "needs a feedback link"
    is_softmax = network.units.activation == "Act_TrueSoftmax"
    return separate_ends(network) or (
        "needs softmax units that feed nothing" if is_softmax[network.links.source].any() else ""
    )


RECURRENT = Family(
    "fully recurrent network",
    ("BPTT_Order", "BBTT_Order"),
    _recurrent,
    driver="recurrent.driver",
    has_gradient=True,
    parameters=("backsteps",),
    is_sequential=True,
)
