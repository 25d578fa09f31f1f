"""New Cascade-Correlation networks."""

from nnsim.families.cascade.rules import CascadeCorrelation
from nnsim.families.cascade.tacoma import TACOMA
from nnsim.families.template import Template
from nnsim.network.build import build

TEMPLATES = {
    "cascade": Template("Cascade-Correlation network", "2-1", build, CascadeCorrelation(), 50),
    "tacoma": Template("TACOMA network", "2-1", build, TACOMA(), 30),
}
