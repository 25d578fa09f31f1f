"""Pattern sets made from a few parameters. Each generator is declared once; its form derives from that."""

import re
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import MAX_PATTERNS, MAX_UNITS, check_pattern_size
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError
from nnsim.network.network import Network
from nnsim.patterns.naming import input_grid
from nnsim.patterns.patterns import Patterns


class Generator(Declared):
    def make(self) -> Patterns:
        raise NotImplementedError

    @classmethod
    def proposed(cls, network: Network) -> Self:
        """Sized for the network, as far as the bounds allow."""
        sizes = {"inputs": network.n_inputs, "size": network.n_inputs, "numbers": network.n_outputs}
        sizes["outputs"] = 0 if network.n_outputs == network.n_inputs else network.n_outputs
        return cls(**{k: sizes[k] for k, each in cls.parameters().items() if k in sizes and each.accepts(sizes[k])})


def _binary(numbers: Array, bits: int) -> Array:
    """The most significant bit first."""
    return numbers[:, None] >> np.arange(bits)[::-1] & 1


def _seed() -> int:
    return parameter(0, "Seed", "Another seed gives other patterns.", 0, 2**31 - 1)


_BOOLEAN: dict[str, Callable[[Array, int], Array]] = {
    "XOR": lambda ones, n: ones % 2 == 1,
    "AND": lambda ones, n: ones == n,
    "OR": lambda ones, n: ones > 0,
    "NAND": lambda ones, n: ones < n,
    "NOR": lambda ones, n: ones == 0,
    "XNOR": lambda ones, n: ones % 2 == 0,
    "majority": lambda ones, n: 2 * ones > n,
    "adder": lambda ones, n: _binary(ones.astype(int), n.bit_length())[:, ::-1],  # the sum's bit, then the carries
}


class TruthTable(Generator):
    """Every combination of the inputs, with a Boolean function as the target."""

    title = "Truth table"
    function: str = parameter(
        "XOR",
        "Function",
        "Of more than two inputs, XOR is parity. An adder gives sum and carry.",
        choices=tuple(_BOOLEAN),
    )
    inputs: int = parameter(2, "Inputs", "Each one doubles the table.", 1, 20)

    def make(self) -> Patterns:
        rows = _binary(np.arange(2**self.inputs), self.inputs)
        return Patterns(rows, _BOOLEAN[self.function](rows.sum(axis=1), self.inputs), name=self.function)


class Identity(Generator):
    """One input on at a time, and the same as the target: the encoder task."""

    title = "Identity"
    size: int = parameter(4, "Size", "Inputs, outputs and patterns.", 1, MAX_UNITS)

    def make(self) -> Patterns:
        check_pattern_size(self.size, 2 * self.size)
        rows = np.eye(self.size, dtype=np.float32)
        return Patterns(rows, rows, name=f"Identity {self.size}")


class Decoder(Generator):
    """Numbers in binary as the inputs; as the target, so many ones (unary) or a single one (one of n)."""

    title = "Binary decoder"
    code: str = parameter(
        "one of n", "Target", "Unary 3 is 1 1 1 0 0; one of n is 0 0 0 1 0.", choices=("one of n", "unary")
    )
    numbers: int = parameter(10, "Numbers", "Counted from 0; also the number of outputs.", 2, 4096)

    def make(self) -> Patterns:
        values = np.arange(self.numbers)
        targets = values[:, None] > values if self.code == "unary" else values[:, None] == values
        return Patterns(_binary(values, (self.numbers - 1).bit_length()), targets, values, f"Binary to {self.code}")


class RandomPatterns(Generator):
    """Random bits or numbers, with random targets or a copy of the inputs."""

    title = "Random patterns"
    count: int = parameter(20, "Patterns", "How many are made.", 1, MAX_PATTERNS)
    inputs: int = parameter(8, "Inputs", "Values per pattern.", 1, MAX_UNITS)
    outputs: int = parameter(0, "Outputs", "0 makes the target a copy of the input.", 0, MAX_UNITS)
    binary: bool = parameter(True, "Binary", "0 or 1, instead of anything between.")
    seed: int = _seed()

    def make(self) -> Patterns:
        check_pattern_size(self.count, self.inputs + (self.outputs or self.inputs))
        values = np.random.default_rng(self.seed).random((self.count, self.inputs + self.outputs), np.float32)
        inputs, targets = np.hsplit(values.round() if self.binary else values, [self.inputs])
        return Patterns(inputs, targets if self.outputs else inputs, name="Random")


_CURVES: dict[str, Callable[[Array], Array]] = {
    "sine": lambda x: 0.5 + 0.4 * np.sin(2 * np.pi * x),
    "parabola": lambda x: 0.1 + 3.2 * (x - 0.5) ** 2,
    "bump": lambda x: 0.1 + 0.8 * np.exp(-(((x - 0.5) / 0.12) ** 2)),
    "step": lambda x: np.where(x < 0.5, 0.2, 0.8),
    "zigzag": lambda x: 0.1 + 1.6 * np.abs(2 * x % 1 - 0.5),
}


class SampledCurve(Generator):
    """A function of one input from 0 to 1, within a logistic unit's reach."""

    title = "Sampled curve"
    curve: str = parameter("sine", "Curve", "The function to sample.", choices=tuple(_CURVES))
    count: int = parameter(40, "Patterns", "Evenly spaced.", 2, MAX_PATTERNS)
    noise: float = parameter(0.0, "Noise", "Standard deviation added to the targets.", 0, 1)
    seed: int = _seed()

    def make(self) -> Patterns:
        x = np.linspace(0, 1, self.count)
        noise = np.random.default_rng(self.seed).normal(0, self.noise, self.count)
        return Patterns(x, _CURVES[self.curve](x) + noise, name=self.curve.title())


class Spirals(Generator):
    """Two classes that wind around each other in the plane (Lang and Witbrock, 1988)."""

    title = "Two spirals"
    count: int = parameter(97, "Points", "Of each spiral.", 2, MAX_PATTERNS // 2)
    turns: float = parameter(3.0, "Turns", "Around the middle.", 0.1, 100)

    def make(self) -> Patterns:
        angle, radius = np.linspace(0, 2 * np.pi * self.turns, self.count), np.linspace(6.5, 0.5, self.count)
        points = np.c_[radius * np.sin(angle), radius * np.cos(angle)]
        return Patterns(np.hstack([points, -points]).reshape(-1, 2), np.tile([1, 0], self.count), name=self.title)


class Playground(Generator):
    """Two classes of points from −6 to 6, shaped like the data sets of TensorFlow Playground."""

    title = "Points in the plane"
    shape: str = parameter(
        "Spiral", "Shape", "The spiral has 1¾ turns.", choices=("Circle", "Quadrants", "Clouds", "Spiral")
    )
    noise: float = parameter(0.0, "Noise", "How far the points stray from their class.", 0, 0.5, slider=(0, 0.5))
    count: int = parameter(400, "Points", "Of both classes together.", 4, MAX_PATTERNS)
    seed: int = _seed()

    def make(self) -> Patterns:
        rng, is_on = np.random.default_rng(self.seed), np.arange(self.count) % 2 == 0
        along, stray, side = (
            rng.random(self.count),
            rng.uniform(-1, 1, (self.count, 2)),
            np.where(is_on, 1, -1)[:, None],
        )
        if self.shape == "Spiral":
            angle = 1.75 * 2 * np.pi * along[:, None]
            points = side * 5 * along[:, None] * np.c_[np.sin(angle), np.cos(angle)] + 2 * self.noise * stray
        elif self.shape == "Circle":
            radius, angle = np.where(is_on, 2.5 * along, 3.5 + 1.5 * along), rng.uniform(0, 2 * np.pi, self.count)
            points = radius[:, None] * np.c_[np.sin(angle), np.cos(angle)] + 3 * self.noise * stray
        elif self.shape == "Clouds":
            points = 2 * side + rng.normal(size=(self.count, 2)) * np.sqrt(0.5 + 7 * self.noise)
        else:
            points = rng.uniform(0.3, 5.3, (self.count, 2)) * rng.choice([-1, 1], (self.count, 1))
            points = points * np.c_[np.ones(self.count), side] + 3 * self.noise * stray
        return Patterns(points, is_on, name=self.shape + (f", noise {self.noise:g}" if self.noise else ""))

    @classmethod
    def of_set(cls, patterns: Patterns | None) -> Self | None:
        """The generator that made these `patterns`, to judge by their name and size."""
        match = (
            re.fullmatch(r"(\w+)(?:, noise (0\.\d+))?", patterns.name) if patterns and patterns.n_inputs == 2 else None
        )
        if not (patterns and match and match[1] in cls.parameters()["shape"].choices and len(patterns) >= 4):
            return None
        return cls(match[1], min(float(match[2] or 0), 0.5), len(patterns))


class Digits(Generator):
    """1,797 handwritten digits of 8×8 pixels, by E. Alpaydin and C. Kaynak (UCI, 1998), from scikit-learn."""

    title = "Handwritten digits"
    part: str = parameter("all", "Part", "The first 1,400, or the rest.", choices=("all", "training", "test"))

    def make(self) -> Patterns:
        from sklearn.datasets import load_digits

        pictures, classes = (
            each[{"all": slice(None), "training": slice(1400), "test": slice(1400, None)}[self.part]]
            for each in load_digits(return_X_y=True)
        )
        name = "Digits" if self.part == "all" else f"Digits {self.part}"
        return Patterns(pictures / 16, np.eye(10)[classes], classes, name, shape=(8, 8, 1))


class Series(Generator):
    """For networks with feedback: a wave's next value, or the XOR of the two bits before, each given as two inputs."""

    title = "Sequence"
    task: str = parameter("Wave", "Task", "Neither can be solved without a memory.", choices=("Wave", "XOR in time"))
    count: int = parameter(120, "Patterns", "Steps in time.", 3, MAX_PATTERNS)
    seed: int = _seed()

    def make(self) -> Patterns:
        if self.task == "Wave":
            wave = 0.5 + 0.35 * np.sin(np.arange(self.count + 1) * 2 * np.pi / 20)
            return Patterns(wave[:-1], wave[1:], name=self.task)
        bits = np.random.default_rng(self.seed).integers(2, size=self.count)
        return Patterns(np.c_[bits, 1 - bits], np.r_[0, 0, bits[1:-1] ^ bits[:-2]], name=self.task)


GENERATORS: tuple[type[Generator], ...] = (
    TruthTable,
    Identity,
    Decoder,
    RandomPatterns,
    SampledCurve,
    Playground,
    Spirals,
    Digits,
    Series,
)


class ImageGrid(Declared):
    """Each image is scaled to this grid. Its class is its subfolder, or else its name without a counter."""

    title: ClassVar[str] = "Import images"
    width: int = parameter(16, "Width", "In units.", 1, MAX_UNITS)
    height: int = parameter(16, "Height", "In units.", 1, MAX_UNITS)

    @classmethod
    def proposed(cls, network: Network) -> Self:
        return cls(*input_grid(network)[:2]) if network.n_inputs > 8 else cls()


class Copies(Declared):
    """Each pattern again, shifted and with noise. The targets stay."""

    title: ClassVar[str] = "Noisy and shifted copies"
    copies: int = parameter(5, "Copies", "Of each pattern.", 1, 100_000)
    shift: int = parameter(0, "Shift", "By up to so many cells, across and down.", 0, 1000)
    flips: float = parameter(0.05, "Flipped share", "Of the inputs, turned from low to high or back.", 0, 1)
    noise: float = parameter(0.0, "Noise", "Standard deviation added to each input.", 0, 1000)
    seed: int = _seed()

    def make(self, patterns: Patterns, width: int = 1) -> Patterns:
        """`width` is that of the input layer's grid."""
        if len(patterns) == 0 or patterns.input_extent:
            raise NnsimError("Copies need patterns of one size. Choose another set, or add some patterns.")
        check_pattern_size(len(patterns) * self.copies, patterns.n_inputs + patterns.n_outputs)
        rng = np.random.default_rng(self.seed)
        repeated = patterns.take(np.repeat(np.arange(len(patterns)), self.copies))
        low, high = patterns.inputs.min(), patterns.inputs.max()
        inputs = repeated.inputs
        if self.shift:
            inputs = _shifted(inputs, width if patterns.n_inputs % width == 0 else 1, self.shift, float(low), rng)
        inputs = np.where(rng.random(inputs.shape, np.float32) < self.flips, low + high - inputs, inputs)
        if self.noise:
            inputs = inputs + self.noise * rng.standard_normal(inputs.shape, np.float32)
        return repeated.changed(inputs=inputs, name=f"{patterns.name} copies".strip())


def _shifted(inputs: Array, width: int, most: int, background: float, rng: np.random.Generator) -> Array:
    pictures = inputs.reshape(len(inputs), -1, width)
    height = pictures.shape[1]
    down, across = min(most, height - 1), min(most, width - 1)
    framed = np.pad(pictures, ((0, 0), (down, down), (across, across)), constant_values=background)
    views = np.lib.stride_tricks.sliding_window_view(framed, (height, width), axis=(1, 2))
    rows, columns = (rng.integers(2 * reach + 1, size=len(inputs)) for reach in (down, across))
    return np.asarray(views[np.arange(len(inputs)), rows, columns].reshape(inputs.shape))
