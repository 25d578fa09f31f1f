"""Convolutional networks beside PyTorch, on Debian's `dataset-fashion-mnist`."""

import os
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from benchmarks.training import race
from benchmarks.workloads import FASHION

import nnsim

sys.path.append(str(Path(__file__).parents[2]))
from tests.convolutions import as_torch

PICTURES = 6400
# With the batch size, the activation and the target.
NETWORKS = (
    ("28x28-6c5-p2-16c5-p2-120-84-10", 32, "Act_ReLU", 3),
    ("28x28-16c3-p2-32c3-p2-64-10", 64, "Act_ReLU", 2),
    ("28x28-6c5p2-a2-16c5-a2-120-84-10", 32, "Act_TanH", 2),
    ("28x28-8c3-p2-10", 32, "Act_ReLU", 2),
    ("28x28-16c3s2p1-32c3s2p1-10", 64, "Act_ReLU", 2),
    ("28x28-8c3p1-8c3p1-p2-16c3p1-16c3p1-p2-32-10", 32, "Act_ReLU", 2),
    ("28x28-20c5-p2-50c5-p2-500-10", 64, "Act_ReLU", 2),
    ("784x1-8c9s2-p4-12c5-p4-10", 32, "Act_ReLU", 2),
    *((each, 32, "Act_ReLU", 2) for each in os.environ.get("NNSIM_BENCHMARK_SIZES", "").split()),
)


@cache
def fashion(part: str = "train") -> nnsim.Patterns:
    return nnsim.load_patterns(FASHION / f"{part}-images-idx3-ubyte.gz")


def ours(network, patterns, batch: int, threads: int):
    def timer(epochs: int) -> float:
        started = time.perf_counter()
        nnsim.train(network, patterns, nnsim.rules.Adam(0.001, batch), epochs=epochs, threads=threads)
        return time.perf_counter() - started

    return timer


def pytorch(network, patterns, batch: int, threads: int, layout: str):
    """With fused Adam, and its pictures already shuffled and in the given layout."""
    import torch

    model, shape = as_torch(network)
    model = model.to(memory_format=getattr(torch, layout))
    inputs = torch.tensor(patterns.inputs).reshape(-1, *shape).contiguous(memory_format=getattr(torch, layout))
    batches = list(zip(inputs.split(batch), torch.tensor(patterns.winners).long().split(batch), strict=True))
    optimiser = torch.optim.Adam(model.parameters(), 0.001, fused=True)

    def timer(epochs: int) -> float:
        torch.set_num_threads(threads)
        started = time.perf_counter()
        for pictures, classes in batches * epochs:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(pictures), classes).backward()
            optimiser.step()
        return time.perf_counter() - started

    return timer


def rows(folder: Path, only: str):
    patterns = fashion().take(np.arange(PICTURES))
    yield ["Network, batch", "Cores", "nnsim, µs a picture", "PyTorch", "Ratio", "Target"]
    yield ["---", *["---:"] * 5]
    for sizes, batch, activation, target in (each for each in NETWORKS if only in each[0]):
        network = nnsim.build(sizes, 0, activation=activation, output_activation="Act_TrueSoftmax")
        for cores in (1, 2):
            layouts = {
                each: pytorch(network, patterns, batch, cores, each) for each in ("channels_last", "contiguous_format")
            }
            taken = race({"ours": ours(network, patterns, batch, cores), **layouts})
            own, peer = taken["ours"] / PICTURES * 1e6, min(taken[each] for each in layouts) / PICTURES * 1e6
            verdict = f"{target}x" + (" **missed**" if peer / own < target else "")
            yield [f"{sizes}, {batch}", str(cores), f"{own:.0f}", f"{peer:.0f}", f"{peer / own:.1f}x", verdict]
    yield []
