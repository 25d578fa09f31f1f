"""Units and currencies beside numbers, as in `91.0 kg` and `EUR 12`."""

import re
from collections import Counter

_SYMBOLS = {"€": "eur", "£": "gbp", "¥": "jpy", "₹": "inr", "euro": "eur", "euros": "eur", "usd": "$", "us$": "$"}
_CURRENCIES = "eur usd gbp chf jpy cny inr cad aud nzd sek nok dkk pln czk huf brl mxn zar rub try krw"
_MEASURES = (
    "mg g kg t lb oz μm mm cm m km in ft mi m2 km2 ha sqft sqm m3 cc ml cl l gal ms s sec min h hr hour day week month "
    "year yr km/h kmh mph m/s kmpl mpg rpm w kw mw wh kwh mwh hp bhp ps nm v mv ma mah hz khz mhz ghz kb mb gb tb "
    "° °c °f pa hpa kpa bar psi mmhg db kcal kj ppm bpm px k"
)
_KNOWN = {*_CURRENCIES.split(), *_MEASURES.split(), *_SYMBOLS.values()}
_AMOUNT = r"[-+−(]?[\d.,' ’]*\d[.,]?\)?-?"
_BEFORE = re.compile(rf"^(-?)(us\$|[$€£¥₹]|{_CURRENCIES.replace(' ', '|')}) ?({_AMOUNT})$", re.M)
_AFTER = re.compile(rf"^({_AMOUNT})( ?)([$€£¥₹]|[a-zμ°][a-zμ°/²³2-3]{{0,11}})\.?$", re.M)


def unit_key(unit: str) -> str:
    """What the spellings of one unit have in common: `€` is `EUR`, and `years` is `year`."""
    unit = _SYMBOLS.get(unit.lower(), unit.lower())
    return unit[:-1] if unit.endswith("s") and len(unit) > 2 and (len(unit) > 3 or unit[:-1] in _KNOWN) else unit


def are_measures(units: Counter[str]) -> bool:
    return all(unit in _KNOWN for unit in units)


def split_units(text: str) -> tuple[str, Counter[str]]:
    """A text with a cell per line, in lower case: its bare numbers, and how often each unit stood beside them."""
    found = Counter[str]()

    def after(cell: re.Match[str]) -> str:
        # Without a blank, only a known unit counts: 12b is a code.
        if not cell[2] and unit_key(cell[3]) not in _KNOWN:
            return cell[0]
        found[unit_key(cell[3])] += 1
        return cell[1]

    def before(cell: re.Match[str]) -> str:
        found[unit_key(cell[2])] += 1
        return cell[1] + cell[3]

    if re.search(r"[^\d\n.,e+%: -]", text):
        text = _BEFORE.sub(before, _AFTER.sub(after, text))
    return text, found
