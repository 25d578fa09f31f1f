"""Compiles or loads every kernel. The window runs this as a process of its own the first time."""

from collections.abc import Iterator
from pathlib import Path

from nnsim.engine.jit.cache import kernel_folder
from nnsim.rules import RULES


def marker() -> Path:
    """Exists once everything has been compiled."""
    return kernel_folder() / "complete"


def load_kernels() -> Iterator[float]:
    """Yields the share that is done."""
    from nnsim.engine.evaluator import evaluation_kernel
    from nnsim.training.loop import training_kernel
    from nnsim.training.trainer import rule_kernel

    yield 0.05
    evaluation_kernel()
    yield 0.35
    training_kernel()
    for number, rule in enumerate(RULES.values()):
        yield 0.6 + 0.4 * number / len(RULES)
        rule_kernel(rule)
    marker().touch()


if __name__ == "__main__":
    for share in load_kernels():
        print(share, flush=True)
