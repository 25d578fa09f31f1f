"""What a Jordan or an Elman network needs."""

from dataclasses import replace

import numpy as np

from nnsim.network.family import (
    Family,
    contexts_of,
    family_of,
    has_cycle,
    separate_ends,
)
from nnsim.network.network import Network


def _context(network: Network) -> str:
    contexts = contexts_of(network)
    if not len(contexts) or not (has_cycle(network) or family_of(network) is CONTEXT):
        return "needs a context layer"
    rest = replace(network, links=network.links.take(~np.isin(network.links.target, contexts)))
    return separate_ends(network) or ("needs all feedback to go through context units" if has_cycle(rest) else "")


CONTEXT = Family(
    "Jordan or Elman network",
    ("JE_Order", "JE_Special"),
    _context,
    driver="context.driver",
    has_gradient=True,
    parameters=("real_share",),
    is_sequential=True,
    has_contexts=True,
)
