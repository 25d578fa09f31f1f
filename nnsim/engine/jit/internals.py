"""All that nnsim uses of Numba beyond `numba` and `numba.extending`. Check these when raising its version."""

import hashlib
import pickle
from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils, serialize
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.np.arrayobj import populate_array

from nnsim.engine.jit.cache import read_entry, write_entry

__all__ = [
    "INNER_OPTIONS",
    "AttributeTemplate",
    "cgutils",
    "compiled",
    "compiled_module",
    "kernel_address",
    "populate_array",
]

# Kernels allocate nothing, so they need no reference counting.
KERNEL_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True}
INNER_OPTIONS = {**KERNEL_OPTIONS, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_libraries: list[Any] = []


class _KernelCache(NullCache):
    """Takes the place of Numba's own cache, which runs whatever a damaged file holds and stops at a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def _entry(self, codegen: Any) -> str:
        return hashlib.sha256(repr((self._name, codegen.magic_tuple())).encode()).hexdigest()[:24] + ".kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        content = read_entry(self._entry(context.codegen()))
        return None if content is None else CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # an address of this process would be wrong in the next
            write_entry(self._entry(result.codegen), serialize.dumps(result._reduce()))


def compiled(function: Callable[..., Any], signature: Any, by_address: bool) -> Any:
    """See `compiler.entry_point`."""
    if by_address:
        options = {"_nrt": False, "error_model": "numpy"}
        kernel = CFunc(function, (signature.args, signature.return_type), {}, options)
        kernel._cache = _KernelCache(function)
        kernel.compile()
        return kernel
    kernel = numba.njit(**KERNEL_OPTIONS)(function)
    kernel._cache = _KernelCache(function)
    kernel.compile(signature)
    kernel.disable_compile()
    return kernel


def compiled_module(module: Any, name: str) -> int:
    """The address of the function with this `name` in an LLVM `module`. It lives as long as the process."""
    with global_compiler_lock:
        codegen = cpu_target.target_context.codegen()
        library, empty = codegen.create_library(name), codegen._create_empty_module(name)
        module.triple, module.data_layout = empty.triple, empty.data_layout
        library.add_ir_module(module)
        library.finalize()
        _libraries.append(library)
        return int(library.get_pointer_to_function(name))


def kernel_address(kernel: Any) -> int:
    """Where other kernels can call one that Python calls too."""
    (result,) = kernel.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name))
