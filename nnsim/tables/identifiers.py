"""Finds the columns that say who a row is about, where one customer has several rows."""

import re
from collections.abc import Sequence

import numpy as np

from nnsim.tables.table import Column
from nnsim.tables.timing import title_words

_PEOPLE = (
    "customer|cust|client|user|patient|pat|subject|subj|person|participant|member|account|acct|household|hh|student|"
    "pupil|employee|emp|respondent|resp|individual|buyer|visitor|driver|player|guest|donor|borrower|policy ?holder|"
    "policy|subscriber|speaker|author|reviewer|animal|kunden?"
)
_ID = "id|uuid|guid|key|#"
_PERSON = re.compile(
    rf"({_PEOPLE}) ?(?P<suffix>{_ID}|no|nr|nbr|num|number|nummer|code|name|ref)?"
    "|(?P<bare>id|(.* )?(pid|uid|hid|hhid|cid))"
)
_HAS_ID = re.compile(rf"(^| )({_ID})$|^id ")
_KEY_WORDS = r"id|key|no|nr|number|index|matric|matrikel\w*|serial|ref"
KEY_TITLE = re.compile(rf"(?i:(^|[\W_])({_KEY_WORDS})\W*$|^id[\W_]|^(#|row|unnamed: 0)$)|[a-z]I[Dd]$")
# These will come again in the rows to be scored, so the model may know them.
_CATEGORY = re.compile(
    r"\b(store|shop|product|item|article|region|category|cat|type|class|status|country|state|city|town|zip|post\w*|plz|"
    r"channel|department|dept|branch|brand|model|sku|plan|campaign|segment|area|district|route|airport|station|"
    r"diagnosis|diag|level|grade|age|year|month|week|day|hour|time)"
)
_PERSONAL_TITLE = re.compile(
    r"(first|last|sur|full|family|given|vor|nach) ?name|^(e ?mail|phone|mobile|telephone|address|street|iban|ssn)"
    r"( (address|number|no))?$"
)
_MAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_RUNNING_CODE = re.compile(r"(\D*)\d+")
_HASH = re.compile(r"[0-9a-f-]{12,}")
_LEAST_UNNAMED = 15  # values, for a column whose title does not tell
_MOST_ROWS_EACH = 30  # likewise; a value that comes more often is a category


def is_whole(column: Column) -> bool:
    return column.kind == "number" and bool(np.all(column.values[~column.gaps] % 1 == 0))


def has_id_title(column: Column) -> bool:
    return bool(_HAS_ID.search(title_words(column.name)))


def is_personal(column: Column) -> bool:
    """Whether a `column` names persons, by its title or by its cells, however often each value comes."""
    if column.kind == "date" or (column.kind == "number" and not np.nanmin(column.values, initial=np.inf) >= 1e6):
        return False
    names = column.categories.names
    is_mail = 2 * sum(bool(_MAIL.fullmatch(name)) for name in names[:100]) > len(names[:100])
    return is_mail or (len(names) > 5 and bool(_PERSONAL_TITLE.search(title_words(column.name))))


def _is_constant_within(column: Column, groups: Column) -> bool:
    codes, values = groups.categories.codes, column.values if column.kind != "text" else column.categories.codes
    firsts = np.zeros(len(groups.categories.names) + 1, np.intp)
    firsts[codes] = np.arange(len(codes))
    return np.array_equal(values, values[firsts[codes]], equal_nan=True) and len(np.unique(values)) > 1


def names_the_same(column: Column, groups: Column) -> bool:
    """Whether it is another name for the same customers."""
    could_name = column.kind == "text" or (is_whole(column) and KEY_TITLE.search(column.name) is not None)
    has_as_many = len(column.categories.names) >= 0.9 * len(groups.categories.names)
    return could_name and has_as_many and _is_constant_within(column, groups)


def _likelihood(column: Column, columns: Sequence[Column]) -> int:
    """3 for a person's identifier, 2 for their address, 1 for the identifier of something else, and 0 for none."""
    if not (column.kind == "text" or is_whole(column)):
        return 0
    words, count = title_words(column.name), len(column) - int(column.gaps.sum())
    n_values = len(column.categories.names if column.kind == "text" else np.unique(column.values[~column.gaps]))
    if not 5 <= n_values <= 0.98 * count:
        return 0
    if (person := _PERSON.fullmatch(words)) and (person["suffix"] or person["bare"] or n_values >= 10):
        return 3
    # Many people share a first name, or a street.
    if is_personal(column) and not re.search("first|given|vor|last|sur|family|nach|street", words):
        return 2
    if n_values < _LEAST_UNNAMED or _CATEGORY.search(words):
        return 0
    is_in_blocks = np.count_nonzero(np.diff(column.values)) < n_values
    if has_id_title(column) or (is_in_blocks and words in ("nr", "no")):
        return 1
    if column.kind == "text":
        names = [name.lower() for name in column.categories.names[:200]]
        prefixes = {code[1] if (code := _RUNNING_CODE.fullmatch(name)) else None for name in names}
        is_code = (len(prefixes) == 1 and None not in prefixes) or all(map(_HASH.fullmatch, names))
        if words == "name" or is_code:
            return int(is_in_blocks or count <= _MOST_ROWS_EACH * n_values)
        is_numbered = True
    else:
        is_numbered = (
            np.nanmax(column.values) - np.nanmin(column.values) < 1.2 * n_values and np.nanmin(column.values) <= 1
        )
    # One block of rows after another, each with attributes of its own.
    if not is_in_blocks:
        return 0
    attributes = [each for each in columns if each is not column and _is_constant_within(each, column)]
    # What follows from a sorted quantity, such as an age group, changes far more seldom than from block to block.
    n_own = sum(
        np.count_nonzero(np.diff(each.values)) > n_values / 4 for each in attributes if len(each.categories.names) <= 5
    )
    return int(bool(attributes) if is_numbered else n_own >= 2 and count >= 3 * n_values)


def find_identifier(columns: Sequence[Column]) -> tuple[Column | None, bool]:
    """The column that groups the rows, and whether it stands for people."""
    ranks = [_likelihood(column, columns) for column in columns]
    if not any(ranks):
        return None, False
    # Of an order and its customer, the larger group keeps both together.
    best = min((each for each, rank in zip(columns, ranks, strict=True) if rank == max(ranks)), key=_count_of_values)
    return best, max(ranks) > 1


def _count_of_values(column: Column) -> int:
    return len(column.categories.names)
