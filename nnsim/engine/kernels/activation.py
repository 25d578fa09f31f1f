"""Activations in the kernels.

The built-in ones are compiled into every kernel that needs them. Any other gets a kernel of its own, which is kept
under the key of its formulas. So an extension never changes the code that other networks run.
"""

from typing import Any

import numpy as np

from nnsim.engine.jit import simd
from nnsim.formula.graph import key_of
from nnsim.network.activations import BUILT_IN, CONSTANT, OUTPUT_FUNCTIONS, Activation, Unit

_COMPILED_IN = (*BUILT_IN, CONSTANT)
_CASES = {id(function): case for case, function in enumerate(_COMPILED_IN)}


def _value_and_slope(function: Activation) -> Any:
    return lambda *operands: function.value_and_slope(Unit(*operands))


def selector_of(function: Activation) -> int:
    """The number by which `activation_and_slope` finds this `function`. It holds within this process only."""
    if id(function) in _CASES:
        return _CASES[id(function)]
    return simd.callable_case(_value_and_slope(function), len(Unit._fields), key_of(function.formulas))


def _any_output_function(number: Any, activation: Any) -> Any:
    output = activation
    for place, function in enumerate(OUTPUT_FUNCTIONS.values()):
        output = np.where(number == place, function(activation), output)
    return output


activation_and_slope = simd.switch([_value_and_slope(each) for each in _COMPILED_IN], 2, has_callable_cases=True)
output_of = simd.formula(_any_output_function)
