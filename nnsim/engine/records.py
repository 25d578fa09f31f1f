"""Tables of numbers that the kernels read by name."""

import numpy as np


def record(whole: str, real: str = "") -> np.dtype[np.void]:
    """A row with these `whole` and `real` numbers, each given as names between spaces."""
    return np.dtype([(n, np.int64) for n in whole.split()] + [(n, np.float32) for n in real.split()], align=True)
