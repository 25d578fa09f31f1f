"""The settings of a run."""

from nnsim.core.parameters import Declared, parameter


def _option[Number: (int, float)](off: Number, label: str, help: str, high: float) -> Number:
    """A setting that most runs leave off."""
    return parameter(off, label, help, 0, high, zero="off", is_rare=True)


class Settings(Declared):
    """How a run is conducted, whatever the rule."""

    epochs: int = parameter(100, "Epochs", "Passes through all patterns.", 0, 2 * 10**9)
    shuffle: bool = parameter(True, "Shuffle", "Present the patterns in a new order each epoch.")
    seed: int = parameter(0, "Seed", "The same seed gives the same run.", 0, 2**53)
    goal: float = _option(0.0, "Error goal", "Stop once the SSE is this low; 0 runs on.", 1e12)
    patience: int = _option(
        0, "Patience", "Stop after so many epochs without a new best, and keep the best weights; 0 runs on.", 10**9
    )
    noise: float = _option(0.0, "Input noise", "Add up to ± this to each input, anew each time.", 1000)
    jog: float = _option(0.0, "Weight jogging", "Before each epoch, change each weight by up to ± this share.", 1)
    threads: int = parameter(1, "Threads", "Cores for a rule that learns once per epoch.", 1, 256, is_rare=True)
