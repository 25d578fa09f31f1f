"""The decorators that compile kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from nnsim.engine.jit.cache import kernel_folder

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


def entry_point(function: Callable[..., Any], signature: Any, *, by_address: bool = False) -> Any:
    """Compile now, or load from the cache. With `by_address`, kernels call the result's `address`."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(kernel_folder())
    try:
        if by_address:
            return numba.cfunc(signature, cache=True, _nrt=False, error_model="numpy")(function)
        return numba.njit(signature, cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = usual
