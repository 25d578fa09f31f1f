"""Rows of a measure beside its target."""

HEADER = (["Measure", "Result", "Target"], ["---", "---:", "---:"])


def at_most(name: str, value: float, target: float, unit: str) -> list[str]:
    return [name, f"{value:.3g} {unit}", f"{target:.3g} {unit}" + " **missed**" * bool(value > target)]


def at_least(name: str, value: float, target: float, unit: str) -> list[str]:
    return [name, f"{value:.0f} {unit}", f"{target:.0f} {unit}" + " **missed**" * bool(value < target)]


def chosen_rows(measures, folder, only: str):
    yield from HEADER
    for measure in measures:
        if only in measure.__name__:
            yield from measure(folder)
    yield []
