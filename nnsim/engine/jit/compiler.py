"""The decorators that compile kernels."""

import hashlib
import pickle
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult

from nnsim.engine.jit.cache import read_entry, write_entry

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True}
_INNER = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, **_INNER)(function))


def subroutine(function: Function) -> Function:
    """Compile a function for kernels to call."""
    return cast(Function, numba.njit(**_INNER)(function))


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


def entry_point(function: Callable[..., Any], signature: Any, *, by_address: bool = False) -> Any:
    """Compile now, or load from the cache. With `by_address`, kernels call the result's `address`."""
    if by_address:
        options = {"_nrt": False, "error_model": "numpy"}
        kernel = CFunc(function, (signature.args, signature.return_type), {}, options)
        kernel._cache = _KernelCache(function)
        kernel.compile()
        return kernel
    kernel = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    kernel._cache = _KernelCache(function)
    kernel.compile(signature)
    kernel.disable_compile()
    return kernel
