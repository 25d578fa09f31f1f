"""A worked step is a real training step, and its arithmetic adds up."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim import rules
from nnsim.views.figure import Subject
from nnsim.views.worked import Worked
from tests import oracle
from tests.support import is_plain, xor


def worked(network, patterns, rule, index=1):
    return Worked(Subject(nnsim.Project(network, rule=rule), patterns, index))


def calculated(latex):
    """Reads the filled-in formula as a student with a calculator would."""
    text = re.sub(r"\\left|\\right", "", latex).replace(r"\text{−}", "-")
    text = re.sub(r"\\cdot 10\^\{(-?\d+)\}", r"e\1", text)
    text = re.sub(r"\\begin\{cases\} 1 & (.*) \\geq (.*) \\\\.*", r"(\1 >= \2)", text)
    text = re.sub(r"\\tanh (.*)", r"tanh(\1)", text).replace("e^{", "exp{").replace(r"\frac{1}{2}(", "0.5*(")
    inner = r"((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)"  # braces, nested up to twice
    while r"\frac" in text:
        text = re.sub(rf"\\frac\{{{inner}\}}\{{{inner}\}}", r"((\1)/(\2))", text)
    text = re.sub(r"\\cdot|\\,", "*", text).replace("^", "**").replace("\\", "").replace("{", "(").replace("}", ")")
    return eval(text, vars(math) | {"min": min})


@pytest.mark.parametrize("epochs_before", [0, 1, 7, 30])
@pytest.mark.parametrize("kind", [kind for kind in rules.RULES.values() if is_plain(kind)])
def test_every_rule_shows_its_real_step(kind, epochs_before):
    activation = {rules.Perceptron: "Act_Perceptron", rules.Rprop: "Act_TanH"}.get(kind, "Act_Logistic")
    rule, patterns = kind(), xor()
    network = nnsim.train(nnsim.build("2-2-1", 1, activation=activation), patterns, rule, epochs=epochs_before).network
    example = worked(network, patterns, rule)
    real = nnsim.train(
        network, patterns.take([1]) if rule.period == 1 else patterns, rule, epochs=1, shuffle=False
    ).network
    shown = {each.left: each.result for step in example.steps for each in step.equations}
    for source, target, weight in zip(real.links.source + 1, real.links.target + 1, real.weights, strict=True):
        if target == 5 or rule.signal.name == "GRADIENT":
            assert shown[f"{{w_{{{source},{target}}}}}'"] == weight
    assert shown["o_{5}"] == pytest.approx(nnsim.predict(network, patterns)[1, 0])
    filled = [each for step in example.steps for each in step.equations if each.filled]
    assert len(filled) >= 12
    for each in filled:
        sizes = [float(number) for number in re.findall(r"\d+\.\d+", each.filled)]
        # Four digits are shown, which limits a difference of nearly equal numbers.
        rounding = 0.25 * abs(each.result) if "P - S" in each.formula else 2e-3 * max(abs(each.result), *sizes, 0)
        assert calculated(each.filled) == pytest.approx(float(each.result), abs=float(rounding) + 1e-9), each


def test_the_deltas_are_the_slopes_of_the_error():
    network, pattern = nnsim.build("2-3-2-1", 3, shortcuts=True), xor().take([1])
    example = worked(network, xor(), rules.Std_Backpropagation())
    deltas = {int(step.units[0]): step.equations[0].result for step in example.steps if step.phase == "backward"}
    expected = oracle.downhill(network, pattern)[network.n_links :]
    assert deltas == pytest.approx({unit: expected[unit] for unit in range(2, 8)}, rel=1e-3)
    phases = [step.phase for step in example.steps]
    assert phases == ["pattern", *["forward"] * 6, "error", *["backward"] * 6, *["change"] * 6]


def test_quickprop_jumps_to_the_vertex_of_the_parabola_it_draws():
    network, line = nnsim.build("1-1", 0, activation="Act_Identity"), nnsim.Patterns([1], [2])
    rule = rules.Quickprop(eta=1.3, nu=0)
    sketch = worked(nnsim.train(network, line, rule, epochs=1).network, line, rule, 0).steps[-1].sketch
    assert sketch.points["next"][0] == pytest.approx(2, abs=1e-5)
    assert sketch.curve[0][sketch.curve[1].argmin()] == pytest.approx(2, abs=0.05)


def test_a_large_network_is_worked_for_the_selected_units():
    project = nnsim.load_project(nnsim.examples() / "font_untrained.net")
    subject = Subject(project, nnsim.load_patterns(nnsim.examples() / "font.pat"))
    for each, count in ((subject, 3), (replace(subject, units=np.array([600])), 1)):
        assert sum(step.phase == "forward" for step in Worked(each).steps) == count
