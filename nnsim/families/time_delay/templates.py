"""New time-delay networks."""

from dataclasses import replace

import numpy as np

from nnsim.errors import NnsimError
from nnsim.families.template import Template
from nnsim.families.time_delay.rules import TimeDelayBackprop
from nnsim.network import edits
from nnsim.network.build import build
from nnsim.network.network import Network
from nnsim.network.time_delay import with_copies_linked


def _time_delay(sizes: str) -> Network:
    """In a grid, the features go across and the time down. A unit sees as many steps as its layer is shorter, and 1."""
    network = build(sizes, activation="Act_TD_Logistic")
    before, hidden, _ = network.layers
    if hidden.height >= before.height or before.maps * hidden.maps > 1:
        raise NnsimError("Write features x time steps, with fewer steps in the hidden layer, as in 2x12-4x9-3.")
    delay = np.zeros((network.n_units, 5), np.int32)
    for number, layer in enumerate(network.layers, 1):
        rows = network.members(layer.id)
        step, feature = np.divmod(network.units.cell[rows], layer.width)
        shift = step * (layer is hidden)
        delay[rows] = np.c_[
            0 * rows + number, feature * layer.height + step + 1, -shift, shift, 0 * rows + (number > 1)
        ]
    links, step = network.links, network.units.cell // before.width
    is_too_late = np.isin(links.source, network.input_units) & (step[links.source] > before.height - hidden.height)
    network = edits.remove_links(network, np.flatnonzero(is_too_late))
    details = replace(network.snns, learning_function="TimeDelayBackprop", update_function="TimeDelay_Order")
    return with_copies_linked(replace(network, units=replace(network.units, delay=delay), snns=details))


TEMPLATES = {"time-delay": Template("Time-delay network", "2x12-4x9-3", _time_delay, TimeDelayBackprop(eta=1.0), 300)}
