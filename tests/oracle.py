"""A slow float64 network, unit by unit, that shares no code with the engine."""

import graphlib
import math

import numpy as np

from nnsim import Role

FUNCTIONS = {
    "Act_Logistic": lambda x: 1 / (1 + np.exp(-x)),
    "Act_LogisticTbl": lambda x: 1 / (1 + np.exp(-x)),
    "Act_SteepLogistic(3)": lambda x: 1 / (1 + np.exp(-3 * x)),
    "Act_LogSym": lambda x: 1 / (1 + np.exp(-x)) - 0.5,
    "Act_TanH": np.tanh,
    "Act_TanH_Xdiv2": lambda x: np.tanh(np.clip(x, -9, 9) / 2),
    "Act_Elliott": lambda x: x / (1 + np.abs(x)),
    "Act_IdentityPlusBias": lambda x: x,
    "Act_ReLU": lambda x: np.maximum(x, 0),
    "Act_LeakyReLU(0.2)": lambda x: np.where(x > 0, x, 0.2 * x),
    "Act_Sinus": lambda x: np.sin(0.1 * x),
    "Act_Exponential": lambda x: math.e ** (-x * x / 2),
}
SOFTMAX = "Act_TrueSoftmax"


def parameters_of(network):
    return np.concatenate([network.weights, network.biases]).astype(float)


def outputs(network, inputs, parameters=None):
    parameters = parameters_of(network) if parameters is None else parameters
    weights, biases = np.split(parameters, [network.n_links])
    links, units = network.links, network.units
    values = np.zeros((network.n_units, len(inputs)))
    values[network.input_units] = np.transpose(inputs)
    feeding = {unit: links.source[links.target == unit] for unit in range(network.n_units)}
    for unit in graphlib.TopologicalSorter(feeding).static_order():
        if units.role[unit] != Role.INPUT:
            x = weights[links.target == unit] @ values[feeding[unit]] + biases[unit]
            values[unit] = np.exp(x) if units.activation[unit] == SOFTMAX else FUNCTIONS[units.activation[unit]](x)
    result = values[network.output_units].T
    return result / result.sum(axis=1, keepdims=True) if SOFTMAX in units.activation else result


def loss(network, patterns, parameters):
    """Half the SSE, or the cross-entropy for softmax outputs."""
    found = outputs(network, patterns.inputs, parameters)
    if SOFTMAX in network.units.activation:
        return -np.sum(patterns.targets * np.log(found))
    return np.sum((patterns.targets - found) ** 2) / 2


def downhill(network, patterns, parameters=None, picks=None):
    """The negative gradient, by central differences."""
    parameters = parameters_of(network) if parameters is None else parameters
    steps = np.eye(len(parameters))[slice(None) if picks is None else picks] * 1e-6
    return (
        np.array([loss(network, patterns, parameters - h) - loss(network, patterns, parameters + h) for h in steps])
        / 2e-6
    )
