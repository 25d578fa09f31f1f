"""How the links into a unit or a site are combined into one number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Combiner:
    start: float
    fold: Callable[[Any, Any, Any], Any]  # (so far, weight, source output)
    finish: Callable[[Any], Any] = lambda total: total
    empty: float = 0  # the result without links


def _add(total: Any, w: Any, o: Any) -> Any:
    return total + w * o


SUM = Combiner(0, _add)
IGNORED = Combiner(0, lambda total, w, o: total)
PRODUCT = Combiner(1, lambda total, w, o: total * w * o, empty=1)
LEAST_SUM = Combiner(np.inf, lambda total, w, o: np.minimum(total, o + w))
SQUARED_DISTANCE = Combiner(0, lambda total, w, o: total + np.square(o - w))

SITE_FUNCTIONS: dict[str, Combiner] = {
    "Site_WeightedSum": SUM,
    "Site_Produkt": Combiner(1, PRODUCT.fold),
    "Site_Pi": Combiner(1, lambda total, w, o: total * o),
    "Site_Max": Combiner(-np.inf, lambda total, w, o: np.maximum(total, w * o)),
    "Site_Min": Combiner(np.inf, lambda total, w, o: np.minimum(total, w * o)),
    "Site_Reciprocal": Combiner(0, _add, lambda s: np.where(s == 0, 0, 1 / s)),
    "Site_at_least_1": Combiner(0, _add, lambda s: np.where(s >= 1, 1, 0)),
    "Site_at_least_2": Combiner(0, _add, lambda s: np.where(s >= 2, 1, 0)),
    "Site_at_most_0": Combiner(0, _add, lambda s: np.where(s <= 0, 1, 0), empty=1),
}

COMBINERS = tuple(dict.fromkeys([*SITE_FUNCTIONS.values(), IGNORED, PRODUCT, LEAST_SUM, SQUARED_DISTANCE]))
