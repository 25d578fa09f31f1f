"""The sizes past which nnsim refuses at once, instead of running out of memory."""

from nnsim.errors import NnsimError

MAX_UNITS = 2_000_000
MAX_LINKS = 50_000_000
MAX_PATTERN_VALUES = 1_000_000_000
MAX_PATTERNS = 100_000_000
MAX_CLASS_NUMBERS = 10_000  # of a vector quantiser
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_TABLE_BYTES = 2_000_000_000
MAX_FILE_BYTES = 16_000_000_000


def check_network_size(units: int = 0, links: int = 0) -> None:
    _check(units, MAX_UNITS, "units", "Use smaller layers.")
    _check(links, MAX_LINKS, "links", "Use smaller layers, or link them partly.")


def check_pattern_size(patterns: int, values_each: int) -> None:
    _check(patterns, MAX_PATTERNS, "patterns", "Use fewer patterns.")
    _check(patterns * values_each, MAX_PATTERN_VALUES, "pattern values", "Use fewer or smaller patterns.")


def check_table_size(rows: int, columns: int) -> None:
    _check(columns, MAX_COLUMNS, "columns", "Use fewer columns.")
    _check(rows * columns, MAX_CELLS, "cells", "Use a sample of the rows.")


def check_unpacked_size(size: int, limit: int) -> None:
    if size > limit:
        raise NnsimError(f"The file holds more than nnsim's limit of {limit:,} bytes. Split it, or use a sample.")


def _check(size: int, limit: int, things: str, remedy: str) -> None:
    if size > limit:
        raise NnsimError(f"{size:,} {things} are more than nnsim's limit of {limit:,}. {remedy}")
