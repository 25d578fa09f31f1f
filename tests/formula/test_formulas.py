"""Every operation of the language means the same in numpy, in the kernels, in the exports and in its derivative."""

import numpy as np
import pytest

import nnsim
from nnsim.formula import graph
from nnsim.formula.derivatives import derivative
from nnsim.formula.graph import FormulaError, evaluate, logistic, variable
from nnsim.formula.typesetting import latex
from nnsim.network.activations import ACTIVATIONS, activation
from tests.formats.test_export import check

X = np.linspace(-2.93, 3.11, 41)
FUNCTIONS = {
    "arithmetic": lambda x: -(x**3) / 9 + 2 / (4 + x) - 1.5**x + np.abs(x) ** 0.5 + (x + 4) ** (x / 9),
    "limits": lambda x: np.clip(x, -1, 2) + np.floor(x) * x + np.sign(x) * np.square(x),
    "waves": lambda x: np.sin(x) * np.cos(2 * x) + np.tanh(x) + logistic(x) + np.sinh(x / 3) - np.cosh(x / 2),
    "growth": lambda x: np.log(x + 3) + np.sqrt(x + 3) + np.exp(-x * x) + np.log1p(x * x) + np.expm1(x / 4),
    "logic": lambda x: np.where((x < -1) | ((x >= 1) & ~(x > 2)), x, 0.5) + (x <= 0) * x + (x != 7) + (x == 7),
}


def test_these_functions_use_every_primitive():
    used = {part.operation for part in graph.parts_of([each(variable("x")) for each in FUNCTIONS.values()])}
    assert used - {None} == set(graph.PRIMITIVES)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_value_and_derivative(name):
    function, formula = FUNCTIONS[name], FUNCTIONS[name](variable("x"))
    value, slope = evaluate([formula, derivative(formula, "x")], {"x": X})
    np.testing.assert_allclose(value, function(X), atol=1e-12)
    np.testing.assert_allclose(slope, (function(X + 1e-6) - function(X - 1e-6)) / 2e-6, atol=1e-6)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_kernels_and_the_exports_agree_with_numpy(name, monkeypatch, tmp_path):
    monkeypatch.setitem(ACTIVATIONS, "Act_Own", activation(lambda x: FUNCTIONS[name](x)))
    monkeypatch.setitem(ACTIVATIONS, "Act_<lambda>", ACTIVATIONS["Act_Own"])
    network = nnsim.edits.set_units(nnsim.build("1-1"), "Output", activation="Act_Own", bias=0)
    network, inputs = nnsim.edits.set_links(network, [0], weight=1), X[:, None].astype(np.float32)
    np.testing.assert_allclose(
        nnsim.predict(network, inputs), FUNCTIONS[name](inputs.astype(float)), atol=3e-6, rtol=1e-6
    )
    check(network, inputs, tmp_path)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: max(x, 0), "Use np.where"),
        (np.arctan, "cannot use arctan"),
        (np.sum, "cannot use sum"),
        (float, "math"),
    ],
)
def test_what_a_formula_cannot_do_is_named(function, message):
    with pytest.raises(FormulaError, match=message):
        function(variable("x"))


def test_typesetting_brackets_what_needs_it():
    a, b = variable("a"), variable("b")
    assert latex((a + b) * a - (a - b) / (b * b), {}) == r"\left(a + b\right)\cdot a - \frac{a - b}{{b}^{2}}"
    assert latex(np.sign(a + b), {(a + b).key: "s"}) == r"\mathrm{sign}(s)"
