"""The decorators that compile kernels."""

from collections.abc import Callable
from typing import Any, cast

import numba

from nnsim.engine.jit.internals import INNER_OPTIONS, compiled


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, **INNER_OPTIONS)(function))


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function for kernels to call."""
    return cast(Function, numba.njit(**INNER_OPTIONS)(function))


def entry_point(function: Callable[..., Any], signature: Any, *, by_address: bool = False) -> Any:
    """Compile a `function` for its `signature` now, or load it from the cache.

    Python calls the result. With `by_address`, kernels call its `address` instead.
    """
    return compiled(function, signature, by_address)
