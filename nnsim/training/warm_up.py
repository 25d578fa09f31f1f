"""Compiles or loads every kernel. The window runs this as a process of its own the first time."""

from collections.abc import Iterator
from pathlib import Path

from nnsim.engine.jit.cache import kernel_folder
from nnsim.rules import RULES


def marker(part: str = "plain") -> Path:
    """Exists once those kernels have been compiled."""
    return kernel_folder() / part


def load_kernels() -> Iterator[float]:
    """Those that the window starts with. Yields the share that is done."""
    from nnsim.engine.evaluator import evaluation_kernel
    from nnsim.training.loop import training_kernel
    from nnsim.training.trainer import rule_kernel

    yield 0.05
    evaluation_kernel()
    yield 0.35
    training_kernel()
    plain = [rule for rule in RULES.values() if rule.is_plain()]
    for number, rule in enumerate(plain):
        yield 0.6 + 0.4 * number / len(plain)
        rule_kernel(rule)
    marker().touch()


def compile_the_rest() -> None:
    """The other families' kernels, which are loaded on first use."""
    from nnsim.engine.lessons.base import lesson_kernels
    from nnsim.rules.kernels.cascade import cascade_kernel
    from nnsim.rules.kernels.prototypes import prototype_kernels
    from nnsim.training.trainer import rule_kernel

    for rule in RULES.values():
        if name := rule.lesson or rule.family.lesson:
            lesson_kernels(name)
        if rule.has_step():
            rule_kernel(rule)
    cascade_kernel()
    prototype_kernels()
    marker("everything").touch()


if __name__ == "__main__":
    for share in load_kernels():
        print(share, flush=True)
    print(1, flush=True)
    compile_the_rest()
