"""Where the files that ship with nnsim are."""

from pathlib import Path


def _shipped(name: str) -> Path:
    """Inside the package when installed from a wheel; beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def examples() -> Path:
    """The folder of example networks and patterns."""
    return _shipped("networks")


def resources() -> Path:
    return _shipped("resources")


def docs() -> Path:
    return _shipped("docs")
