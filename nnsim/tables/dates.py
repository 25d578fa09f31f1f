"""Reads written dates. Names of months and days are replaced before pandas sees them, as it follows the locale."""

import re

import numpy as np

from nnsim.core.arrays import Array
from nnsim.tables.table import SECONDS_A_DAY

DAY_FIRST, MONTH_FIRST = "day first", "month first"
EXCEL_1970 = 25_569  # Excel counts days from 1900
_SERIALS = 3654, 73_051  # 1910 to 2100, which leaves out numbers that are years
_LAST_SHORT_YEAR = 2049

_MONTHS = (
    "january januar jänner", "february februar", "march märz mrz", "april", "may mai", "june juni", "july juli",
    "august", "september sept", "october oktober", "november", "december dezember",
)  # fmt: skip
MONTH_NUMBERS = {
    spelling: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
_MONTH = rf"(?:{'|'.join(sorted(MONTH_NUMBERS, key=len, reverse=True))})"
_DAY_NAMES = (
    "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag samstag"
)
_WEEKDAY = (
    rf"(?:{_DAY_NAMES.replace(' ', '|')}|sonntag|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun|mo|di|mi|do|fr|sa|so)\b\.?,? "
)
_YEAR, _TWELVE = r"[12]\d{3}", "(?:0?[1-9]|1[0-2])"
_DAY, _CLOCK = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:[ t,].*)?"

NUMERIC_DAY = re.compile(rf"\d{{1,4}}([-./])\d\d?\1\d{{1,4}}{_CLOCK}")
_WHOLE_DAY = re.compile(
    rf"(?:{_WEEKDAY})?(?:{NUMERIC_DAY.pattern}|{_DAY}[-/ ]?{_MONTH}\.?,?[-/ ]?\d{{2,4}}{_CLOCK}"
    rf"|{_MONTH}\.?[- ]{_DAY},?[- ]{_YEAR}{_CLOCK}|{_YEAR}[- ]{_MONTH}[- ]\d\d?{_CLOCK})"
)
_DAY_ALONE = re.compile(_WHOLE_DAY.pattern.replace(_CLOCK, ""))
# Codes can look like these, so they count as dates only if the whole column does.
_PERIOD = re.compile(
    rf"{_YEAR}[-/m]{_TWELVE}|{_TWELVE}[-/]{_YEAR}|{_MONTH}\.?[-/ ]{_YEAR}|{_MONTH}-\d\d|{_YEAR}[- ]{_MONTH}"
    rf"|{_YEAR}[-/ ]?q[1-4]|q[1-4][-/ ]{_YEAR}|{_YEAR}-?w[0-5]\d"
)
_COMPACT_DAY = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:t\d{4,6}z?)?")
_COMPACT_MONTH = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])")
DATE_TITLE = re.compile(r"(?i)date|datum|month|monat|period|^day$|^dt$|_dt$|^when$|yyyy|dob|birth")
_KEY_TITLE = re.compile(r"(?i)(^|[\W_])(id|key|no|nr|number|code)$")


def _hour_of_24(time: re.Match[str]) -> str:
    hour = int(time[1]) % 12 + (12 if time[3] == "p" else 0)
    return f" {hour}{time[2] or ':00'}" if int(time[1]) <= 12 else time[0]


# Applied in this order to a text with a date per line. A month's name becomes `#` and its number.
_TO_NUMBERS = (
    (re.compile(rf"^{_WEEKDAY}", re.M), ""),
    (re.compile(r"(?<=\d)(?:st|nd|rd|th)\b"), ""),
    (re.compile(rf"\.?[-/ ]?({_MONTH})\.?,?[-/ ]?"), lambda name: f" #{MONTH_NUMBERS[name[1]]} "),
    (re.compile(r"^ (#\d+ \d\d?)-", re.M), r"\1 "),
    (re.compile(r"^ | $|,(?= )| at(?= )| (?:gmt|utc)$", re.M), ""),
    (re.compile(r" (\d\d?)(:\d\d(?::\d\d)?)? ?([ap])\.?m\.?"), _hour_of_24),
    (re.compile(r"^(\d{4})[-/ ]?q(\d)$", re.M), lambda part: f"{part[1]} #{3 * int(part[2]) - 2}"),
    (re.compile(r"^q(\d)[-/ ](\d{4})$", re.M), lambda part: f"{part[2]} #{3 * int(part[1]) - 2}"),
    (re.compile(r"^(\d{4})-?w(\d\d)$", re.M), r"\1 w\2 1"),
)
_PLAIN_DAYS = "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d #%m %Y", "%d #%m %y", "#%m %d %Y", "%Y #%m %d"
_PERIODS = "%Y/%m", "%YM%m", "%m/%Y", "%m-%Y", "#%m %Y", "#%m %y", "%Y #%m", "%G W%V %u"
_ORDERED_DAYS = {
    DAY_FIRST: ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"),
    MONTH_FIRST: ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"),
}
_TIMES = "", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %H:%M:%S %z"


def days_of(moments: Array) -> Array:
    return np.asarray((moments.astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(SECONDS_A_DAY, "s"))


def look_like_dates(lines: list[str], title: str = "") -> bool:
    """`lines` are written cells in lower case."""
    if 2 * sum(bool(_WHOLE_DAY.fullmatch(line)) for line in lines) > len(lines):
        return True
    spellings = [_PERIOD]
    if not _KEY_TITLE.search(title):
        spellings.append(_COMPACT_DAY)
    if DATE_TITLE.search(title):
        spellings.append(_COMPACT_MONTH)
    return bool(lines) and any(all(map(each.fullmatch, lines)) for each in spellings)


def is_one_date(line: str) -> bool:
    """Whether a day or a period, with a time at most, is all that there is."""
    day = re.sub(r",?[ t]\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?$", "", line.strip().lower())
    return bool(_PERIOD.fullmatch(day) or _DAY_ALONE.fullmatch(day))


def has_whole_days(text: str) -> bool:
    return any(map(_WHOLE_DAY.fullmatch, text.strip().split("\n", 20)[:20]))


def parsed(cells: Array, spelling: str) -> Array:
    """Days since 1970, in UTC if the cells have a zone; NaN where a cell is not spelled so."""
    import pandas as pd

    moments = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True)
    if "%y" in spelling:  # 65 is a year of birth
        moments = moments.where(moments.year <= _LAST_SHORT_YEAR, moments - pd.DateOffset(years=100))
    return days_of(moments.tz_localize(None).to_numpy())


def in_numbers(text: str) -> str:
    """A text with a date per line, with numbers for months' names and with 24 hours a day."""
    if re.search("[a-su-y]|,", text):  # ISO dates have no letters but T and Z
        for pattern, replacement in _TO_NUMBERS:
            text = pattern.sub(replacement, text)
    return text.upper()


def read_dates(text: str, takes_serials: bool) -> dict[str, Array]:
    """For each order of day and month, the days of a text with a cell per line, in lower case."""
    import pandas as pd

    codes, distinct = pd.factorize(np.array(text.split("\n"), object))
    cells = np.array(in_numbers("\n".join(distinct)).split("\n"), object)
    known, is_date = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    for k, cell in enumerate(distinct):
        is_date[k] = any(each.fullmatch(cell) for each in (_WHOLE_DAY, _PERIOD, _COMPACT_DAY))
        if is_date[k]:
            continue
        if _COMPACT_MONTH.fullmatch(cell):
            cells[k], is_date[k] = f"{cell[:4]}-{cell[4:]}", True
        elif takes_serials and re.fullmatch(r"\d{4,5}([.,]\d+)?", cell):
            serial = float(cell.replace(",", "."))
            known[k] = serial - EXCEL_1970 if _SERIALS[0] <= serial < _SERIALS[1] else np.nan
    times, readings = _TIMES if ":" in "".join(cells) else _TIMES[:1], {}
    for order, ordered in _ORDERED_DAYS.items():
        days = known.copy()
        for spelling in ("ISO8601", *(day + time for day in (*ordered, *_PLAIN_DAYS) for time in times), *_PERIODS):
            if (waiting := np.isnan(days) & is_date).any():
                days[waiting] = parsed(cells[waiting], spelling)
                if spelling == "ISO8601":
                    known = days.copy()  # which the other order need not read again
        readings[order] = days[codes]
    return readings
