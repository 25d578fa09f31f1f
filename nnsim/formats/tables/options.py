"""What can be said about a table's file before it is read, and what reading it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from nnsim.core.parameters import Declared, parameter
from nnsim.tables.cells import COMMA, POINT
from nnsim.tables.dates import DAY_FIRST, MONTH_FIRST
from nnsim.tables.table import Kind, Table

GUESS = "guess"
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " ", "colon": ":"}


class TableOptions(Declared):
    """What is otherwise guessed from the file."""

    title: ClassVar[str] = "Import a table"
    separator: str = parameter(GUESS, "Separator", "Between the cells of a text file.", choices=(GUESS, *SEPARATORS))
    decimal: str = parameter(GUESS, "Decimal mark", "For numbers such as 1.234.", choices=(GUESS, POINT, COMMA))
    dates: str = parameter(GUESS, "Dates", "For dates such as 01/02/2026.", choices=(GUESS, DAY_FIRST, MONTH_FIRST))
    header: str = parameter(GUESS, "Header", "Whether the first row holds titles.", choices=(GUESS, "yes", "no"))
    line: int = parameter(0, "First line", "Where the table starts; 0 guesses.", 0, 10**6)
    sheet: int = parameter(0, "Sheet", "Of a workbook, from 1; 0 takes the largest.", 0, 10_000)
    encoding: str = parameter(GUESS, "Encoding", "Of a text file, such as utf-8, cp1250 or shift-jis.")


@dataclass(frozen=True)
class Hints:
    kinds: Mapping[str, Kind]  # chosen by the user: cells that do not fit become gaps
    needed: Mapping[str, Kind]  # by a model: cells must fit, and a doubt about any other column leaves it text
    words: tuple[str, ...] = ()  # columns that are text, if the table has them
    is_preview: bool = False  # a doubt leaves any column text, and is handed back


@dataclass(frozen=True)
class Imported:
    table: Table
    guesses: TableOptions  # what was found, where anything was
    problem: str = ""  # in a preview
