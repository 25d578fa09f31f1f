"""Compiles or loads every kernel. The window runs this as a process of its own the first time."""

from collections.abc import Iterator

from nnsim.engine.jit.cache import read_entry, write_entry
from nnsim.rules import BUILT_IN, GradientRule


def is_compiled(part: str = "plain") -> bool:
    """Whether the cache has a `part` of the kernels: the "plain" ones for feed-forward networks, or "everything"."""
    return read_entry(part) is not None


def load_kernels() -> Iterator[float]:
    """Load the kernels that feed-forward networks need, compiling them if need be. Yields the share that is done."""
    from nnsim.engine.evaluator import evaluation_kernel
    from nnsim.engine.loop import training_kernel
    from nnsim.training.trainer import rule_kernel

    yield 0.05
    evaluation_kernel()
    yield 0.35
    training_kernel()
    plain = [kind() for kind in BUILT_IN if issubclass(kind, GradientRule) and not (kind.driver or kind.family.driver)]
    for number, rule in enumerate(plain):
        yield 0.6 + 0.4 * number / len(plain)
        rule_kernel(rule)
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

    extra_kernel()
    team_kernel()
    for rule in BUILT_IN:
        if name := rule.driver or rule.family.driver:
            driver_kernels(name)
        rule_kernel(rule())
    cascade_kernel()
    prototype_kernels()
    write_entry("everything")


if __name__ == "__main__":
    for share in load_kernels():
        print(share, flush=True)
    print(1, flush=True)
    compile_the_rest()
