"""Compiles or loads every kernel. The window runs this as a process of its own the first time."""

from collections.abc import Iterator

from nnsim.engine.jit.cache import read_entry, write_entry
from nnsim.rules import BUILT_IN, BackpropMomentum


def is_compiled(part: str = "plain") -> bool:
    """Whether the cache has a `part` of the kernels: the "plain" ones for feed-forward networks, or "everything"."""
    return read_entry(part) is not None


def load_kernels() -> Iterator[float]:
    """Load the kernels that feed-forward networks need, compiling them if need be. Yields the share that is done."""
    from nnsim.engine.evaluator import evaluation_kernel
    from nnsim.engine.loop import training_kernel
    from nnsim.training.trainer import rule_kernel

    yield 0.05
    training_kernel()
    yield 0.75
    evaluation_kernel()
    yield 0.85
    rule_kernel(BackpropMomentum())  # the first window's. The others follow, or are compiled when they are first used
    if not is_compiled():
        write_entry("plain")


def compile_the_rest() -> None:
    """Compile the kernels of the other families into the cache, from where they are loaded on first use."""
    from nnsim.engine.driver import driver_kernels
    from nnsim.engine.extras import extra_kernel
    from nnsim.engine.kernels.prototypes import prototype_kernels
    from nnsim.engine.threads import team_kernel
    from nnsim.families.cascade.kernel import cascade_kernel
    from nnsim.training.trainer import rule_kernel

    for rule in BUILT_IN:
        rule_kernel(rule())
    team_kernel()
    extra_kernel()
    for rule in BUILT_IN:
        if name := rule.driver or rule.family.driver:
            driver_kernels(name)
    cascade_kernel()
    prototype_kernels()
    write_entry("everything")


if __name__ == "__main__":
    for share in load_kernels():
        print(share, flush=True)
    print(1, flush=True)
    compile_the_rest()
