"""A student's own rule, activation and view."""

import subprocess
import sys

import numpy as np
import pytest

import nnsim
from nnsim import extensions
from nnsim.views.figure import Subject
from nnsim.views.worked import Worked
from tests.support import extension_file, xor
from tests.views.test_worked import calculated

HEAD = "import math\nimport numpy as np\nfrom nnsim.extensions import *\n"
WIDE = """
class Wide(Optimiser):
    state = ["a", "b", "c", "d"]
    dmin: float = 0.5
    dmax: float = 9
    doubled: bool = False

    def step(self, w, g, state):
        state.d, state.c, state.b, state.a = state.c, state.b, state.a, g
        change = self.eta * (state.a + state.b + state.c + state.d) * self.dmin * self.dmax
        return 2 * change if self.doubled else change
"""


def load(folder, text):
    (folder / "own.py").write_text(HEAD + text)
    return nnsim.load_extension(folder / "own.py")


def test_a_rule_learns_and_shows_its_working(tmp_path):
    (kind,) = nnsim.load_extension(extension_file("lion.py", tmp_path)).rules
    run = nnsim.train(nnsim.build("2-4-1", 0), xor(), kind(0.05), epochs=300)
    assert run.accuracy[-1] == 1 and nnsim.rules.named("lion") is kind
    steps = Worked(Subject(nnsim.Project(run.network, rule=kind(0.05)), xor())).steps
    mean, change = steps[-1].equations[1:3]
    assert change.formula.startswith(r"\eta \cdot \mathrm{sign}(0.9") and abs(change.result) == pytest.approx(
        0.05, rel=1e-3
    )
    assert calculated(mean.filled) == pytest.approx(mean.result, rel=2e-3)


def test_state_of_any_size_is_saved_and_no_name_of_a_parameter_is_special(tmp_path):
    (kind,) = load(tmp_path, WIDE).rules
    network, rule = nnsim.build("2-4-1", 0), kind(0.1)
    whole = nnsim.train(network, xor(), rule, epochs=9)
    assert whole.network.n_links == network.n_links and whole.sse[0] > whole.sse[-1] > 0.5
    nnsim.save_project(
        nnsim.Project(nnsim.train(network, xor(), rule, epochs=4).network, rule=rule), tmp_path / "a.nnsim"
    )
    again = nnsim.load_project(tmp_path / "a.nnsim")
    assert nnsim.train(again.network, xor(), again.rule, epochs=5).network == whole.network
    assert nnsim.train(network, xor(), kind(0.05, doubled=True), epochs=9).sse == pytest.approx(whole.sse)
    assert nnsim.train(nnsim.layers.resize_layer(again.network, "Hidden", 5), xor(), rule, epochs=2).epochs == 2


def test_a_project_opens_without_its_extensions_and_loses_nothing(tmp_path):
    paths = [extension_file(name, tmp_path).resolve() for name in ("lion.py", "swish.py")]
    lion, _ = map(nnsim.load_extension, paths)
    rule = lion.rules[0](beta=0.5)
    project = nnsim.Project(nnsim.build("2-4-1", 0, activation="Act_Swish(2)"), rule=rule).with_set(xor())
    project = project.after(nnsim.train(project.network, xor(), rule, epochs=3), xor())
    nnsim.save_project(project, tmp_path / "a.nnsim")
    for path in paths:
        extensions.unload(path)
    with pytest.warns(nnsim.NnsimWarning, match="uses Act_Swish and Lion from an extension that is not loaded"):
        bare = nnsim.load_project(tmp_path / "a.nnsim")
    assert bare.network == project.network and not extensions.LOADED
    with pytest.raises(nnsim.NnsimError, match="Lion comes from an extension"):
        nnsim.train(nnsim.build("2-1"), xor(), bare.rule)
    nnsim.save_project(bare, tmp_path / "b.nnsim")
    for path in paths:
        nnsim.load_extension(path)
    assert nnsim.load_project(tmp_path / "b.nnsim").rule.values() == rule.values()


def test_a_changed_activation_takes_effect_and_touches_no_other(tmp_path):
    plain = nnsim.build("2-3-1", 0)
    before = nnsim.predict(plain, xor())
    for factor in (2, 3):
        load(tmp_path, f"@activation\ndef line(x):\n    return {factor} * x\n")
        if factor == 2:
            network = nnsim.build("1-1", 0, activation="Act_Line")
        assert nnsim.predict(network, [0])[0, 0] == pytest.approx(factor * network.biases[1])
    assert np.array_equal(nnsim.predict(plain, xor()), before)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("@activation\ndef f(x:\n", 5, "not valid Python"),
        ("@activation\ndef f(x):\n    return x if x > 0 else 0\n", 6, "Use np.where"),
        ("@activation\ndef f(x):\n    return math.exp(x)\n", 6, "cannot use the module math"),
        ("@activation\ndef f(x):\n    y = np.arctan(x)\n    return y\n", 6, "cannot use arctan"),
        ("@activation\ndef f(x):\n    x + 1\n", 4, "Is a return missing"),
        ("@activation\ndef reLU(x):\n    return x\n", 4, "Act_ReLU already"),
        ("class A(Optimiser):\n    def step(self, w, g, state):\n        return self.rate * g\n", 6, "AttributeError"),
        (
            "class A(Optimiser):\n    def step(self, w, g, state):\n        state.m = g\n        return g\n",
            5,
            "Add 'm'",
        ),
        ("class A(Optimiser):\n    def step(self, w, g, state):\n        return np.random.normal() * g\n", 5, "random"),
        ("class A(Optimiser):\n    state = {'m': 1}\n    def step(self, w, g, state):\n        return g\n", 6, "at 0"),
        ("raise SystemExit(3)\n", 4, "SystemExit"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_harms_nothing(text, line, message, tmp_path):
    (kind,) = load(tmp_path, WIDE).rules
    with pytest.raises(nnsim.NnsimError, match=f"own.py, line {line}: .*{message}"):
        load(tmp_path, text)
    assert nnsim.rules.named("Wide") is kind and nnsim.train(nnsim.build("2-1"), xor(), kind(), epochs=1).epochs == 1


def test_an_installed_package_is_found_by_its_entry_point(tmp_path):
    extension_file("lion.py", tmp_path)
    (about := tmp_path / "lion-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: lion\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[nnsim.extensions]\nlion = lion\nbroken = no_such_module\n")
    files = [nnsim.examples() / name for name in ("xor.net", "xor.pat")]
    command = [sys.executable, "-m", "nnsim", "train", *files, "--rule", "Lion"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "100 epochs" in done.stdout and "The installed extension broken is left out" in done.stderr


def test_a_plain_assignment_is_a_parameter_and_a_wrong_sign_is_pointed_out(tmp_path):
    text = "class A(Optimiser):\n eta = 1\n k = 0.5\n def step(self, w, g, state):\n  return -self.eta * g\n"
    with pytest.warns(nnsim.NnsimWarning, match="line 7: A goes uphill"):
        (kind,) = load(tmp_path, text).rules
    assert kind().main_values() == {"eta": 1, "batch": 32, "k": 0.5} and kind.parameters()["eta"].symbol == "η"


@pytest.mark.parametrize(
    "body, message",
    [
        ("m = state.m; m *= 0.9; m += g; return m", "never sets state.m"),
        ("np.maximum(state.m, g, out=state.m); return state.m", "in place"),
        ("return state.v", "Add 'v' to the names"),
        ("return g ^ 2", r"x\*\*2"),
    ],
)
def test_habits_from_numpy_never_fail_in_silence(body, message, tmp_path):
    with pytest.raises(nnsim.NnsimError, match=message):
        load(tmp_path, f"class Own(Optimiser):\n    state = ['m']\n    def step(self, w, g, state):\n        {body}\n")


def test_returning_the_new_weight_is_pointed_out(tmp_path):
    with pytest.warns(nnsim.NnsimWarning, match="only the change"):
        load(tmp_path, "class Own(Optimiser):\n    def step(self, w, g, state):\n        return w + self.eta * g\n")


def test_state_is_found_by_its_name(tmp_path):
    load(tmp_path, WIDE)
    half = nnsim.train(nnsim.build("2-2-1", 0), xor(), nnsim.rules.Wide(), epochs=5).network
    whole = nnsim.train(half, xor(), nnsim.rules.Wide(), epochs=5).network
    load(tmp_path, WIDE.replace('["a", "b", "c", "d"]', '["d", "a", "c", "b"]'))
    assert nnsim.train(half, xor(), nnsim.rules.Wide(), epochs=5).network.weights.tolist() == whole.weights.tolist()


def test_a_softplus_as_in_the_textbook_does_not_overflow(tmp_path):
    (tmp_path / "helper_beside.py").write_text("LOW = 0")
    text = (
        "from helper_beside import LOW\n@activation\ndef soft(x):\n    return np.clip(np.log1p(np.exp(x)), LOW, None)\n"
    )
    (soft,) = load(tmp_path, text).activations
    network = nnsim.edits.set_links(
        nnsim.edits.set_units(nnsim.build("1-1", activation="Act_Soft"), [1], bias=0), [0], weight=1
    )
    x = np.array([-3, 0, 2, 200], np.float32)
    np.testing.assert_allclose(nnsim.predict(network, x).ravel(), np.logaddexp(0, x), rtol=1e-5)
    assert soft(0.0) == pytest.approx(np.log(2))
