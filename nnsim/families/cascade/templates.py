"""New Cascade-Correlation networks."""

from nnsim.families.cascade.rules import CascadeCorrelation
from nnsim.families.template import Template
from nnsim.network.build import build

TEMPLATES = {
    "cascade": Template("Cascade-Correlation network", "2-1", build, CascadeCorrelation(), 50),
}
