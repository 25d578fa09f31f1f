"""Random convolutional networks, and the same computations in PyTorch.

Run as a program, with PyTorch installed, it records PyTorch's figures for the tests.
"""

from dataclasses import replace

import numpy as np

import nnsim
from nnsim.network import maps
from nnsim.network.sharing import tied
from tests.support import DATA

RECORDED = DATA / "convolution.npz"
N_CASES, BATCH, STEPS, RATE = 24, 4, 20, 0.002


def random_sizes(rng):
    """Pictures, grey or colour, or sequences; with any stride and padding."""
    while True:
        height = 1 if rng.random() < 0.2 else rng.integers(7, 15)
        words = [f"{rng.integers(9, 18)}x{height}x{rng.choice([1, 1, 2, 3])}"]
        for _ in range(rng.integers(1, 4)):
            n_maps = rng.choice([1, 2, 3, 6, 8, 9, 16, 17, 35], p=[0.1, 0.1, 0.15, 0.15, 0.15, 0.1, 0.1, 0.1, 0.05])
            words.append(f"{n_maps}c{rng.integers(1, 6)}s{rng.choice([1, 1, 2, 3])}p{rng.choice([0, 0, 1, 2])}")
            if rng.random() < 0.6:
                words.append(f"{rng.choice(['p', 'a'])}{rng.integers(2, 4)}s{rng.integers(1, 4)}")
        sizes = "-".join([*words, *(["5"] if rng.random() < 0.5 else []), "3"])
        try:
            if nnsim.build(sizes).n_links < 6000:
                return sizes
        except nnsim.NnsimError:
            continue


def case(seed):
    """A network with weights of its own, and patterns for so many steps."""
    rng = np.random.default_rng(seed)
    activation = ("Act_ReLU", "Act_TanH", "Act_Logistic")[seed % 3]
    network = nnsim.build(random_sizes(rng), activation=activation, output_activation="Act_TrueSoftmax")
    fan_in = np.bincount(network.links.target)[network.links.target]
    weights, biases = rng.normal(size=network.n_links) / np.sqrt(fan_in), rng.normal(0, 0.1, network.n_units)
    network = tied(
        replace(network, links=network.links.assign(weight=weights), units=network.units.assign(bias=biases))
    )
    count = BATCH * STEPS
    return network, nnsim.Patterns(rng.normal(size=(count, network.n_inputs)), np.eye(3)[rng.integers(3, size=count)])


def as_torch(network):
    """A chain of layers as a PyTorch model, which gives the net inputs of the outputs."""
    import torch
    from torch import nn

    functions = {"Act_ReLU": nn.ReLU, "Act_TanH": nn.Tanh, "Act_Logistic": nn.Sigmoid}
    first, parts = network.layers[0], []
    for source, layer in zip(network.layers, network.layers[1:], strict=False):
        rows, sliding = network.members(layer.id), maps.sliding_between(network, source.id, layer.id)
        if sliding and not sliding.has_kernels:
            parts.append((nn.MaxPool2d if sliding.kind == "max" else nn.AvgPool2d)(sliding.size[::-1], sliding.stride))
            continue
        if sliding:
            module = nn.Conv2d(source.maps, layer.maps, sliding.size[::-1], sliding.stride, sliding.padding[::-1])
            weights, biases = maps.kernels_of(network, sliding), network.biases[rows][:: layer.width * layer.height]
        else:
            parts.append(nn.Flatten())
            module = nn.Linear(len(network.members(source.id)), len(rows))
            weights, biases = (
                network.weights[nnsim.edits.links_between(network, source.id, layer.id)],
                network.biases[rows],
            )
        module.weight.data, module.bias.data = torch.tensor(weights).reshape(module.weight.shape), torch.tensor(biases)
        function = functions.get(network.units.activation[rows[0]])
        parts += [module, function()] if function else [module]
    return nn.Sequential(*parts), (first.maps, first.height, first.width)


def pytorch_figures(network, patterns):
    """The outputs, the weights' gradient for the first batch, and the weights after all steps of Adam."""
    import torch

    model, shape = as_torch(network)
    model, inputs = model.double(), torch.tensor(patterns.inputs).double().reshape(-1, *shape)
    weights = [each for name, each in model.named_parameters() if name.endswith("weight")]
    outputs, optimiser = model(inputs[:8]).softmax(1).detach().numpy(), torch.optim.Adam(model.parameters(), RATE)
    for step, (batch, classes) in enumerate(
        zip(inputs.split(BATCH), torch.tensor(patterns.winners).long().split(BATCH), strict=True)
    ):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(batch), classes).backward()
        if step == 0:
            gradient = torch.cat([each.grad.ravel() for each in weights]).numpy().copy()
        optimiser.step()
    trained = torch.cat([each.ravel() for each in weights]).detach().numpy()
    return outputs, gradient[::7], trained[::7], model(inputs[:8]).softmax(1).detach().numpy()


def own_figures(network, patterns):
    from nnsim.training.inspection import inspect

    rule, first = nnsim.rules.Adam(RATE, BATCH), patterns.inputs[:8]
    gradient = -inspect(network, patterns.take(np.arange(BATCH)), rule).gradient[: network.n_links] / BATCH
    trained = nnsim.train(network, patterns, rule, epochs=1, shuffle=False).network
    return nnsim.predict(network, first), gradient[::7], trained.weights[::7], nnsim.predict(trained, first)


if __name__ == "__main__":
    figures = (pytorch_figures(*case(seed)) for seed in range(N_CASES))
    np.savez_compressed(
        RECORDED,
        **{
            f"{seed}-{k}": part.astype(np.float32) for seed, parts in enumerate(figures) for k, part in enumerate(parts)
        },
    )
