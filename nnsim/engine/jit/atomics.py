"""Words through which threads signal to each other within a kernel."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from nnsim.engine.jit.machine import IS_X86
from nnsim.engine.jit.simd import address_of
from nnsim.engine.jit.tracing import call


@intrinsic
def peek(_: Any, words: Any, index: Any) -> Any:
    """`words[index]`. Whatever its writer wrote before is visible too."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if IS_X86:  # a waiting thread leaves the core to its twin
            call(builder, "llvm.x86.sse2.pause", ir.VoidType())
        return builder.load_atomic(
            address_of(context, builder, (words, values[0]), (index, values[1]), 0), "acquire", 8
        )

    return types.int64(words, index), emit


@intrinsic
def swap_if(_: Any, words: Any, index: Any, old: Any, new: Any) -> Any:
    """Put `new` in place of `old`, and say whether that was there. Of several threads, only one succeeds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = address_of(context, builder, (words, values[0]), (index, values[1]), 0)
        return builder.extract_value(builder.cmpxchg(place, values[2], values[3], "seq_cst"), 1)

    return types.boolean(words, index, types.int64, types.int64), emit
