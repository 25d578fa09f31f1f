"""New feed-forward networks."""

from nnsim.families.template import Template
from nnsim.network.build import build
from nnsim.optimisers.backpropagation import BackpropMomentum

TEMPLATES = {
    "feed-forward": Template("Feed-forward network", "2-4-1", build, BackpropMomentum(eta=0.3, mu=0.9), 1000),
}
