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
    threads: int = parameter(
        0,
        "Threads",
        "The most cores to use for large batches; 0 is all. The result is the same.",
        0,
        256,
        zero="all",
        is_rare=True,
    )
    shift: int = _option(
        0, "Shift pictures", "Move each picture by up to so many cells each way, anew each time.", 1000
    )
    flip: bool = parameter(False, "Flip pictures", "Mirror half of the pictures from left to right.", is_rare=True)
