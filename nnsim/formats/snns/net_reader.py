"""Reads SNNS network files."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from nnsim.core.limits import check_network_size
from nnsim.errors import NnsimError, counted, warn
from nnsim.families.resonance.control_units import without_control_units
from nnsim.formats.files import FileError, blaming, located, quoted, reading, stem_of
from nnsim.formats.snns import net_sections
from nnsim.formats.snns.net_links import LinkReader
from nnsim.formats.snns.snns_text import number, unescaped, whole
from nnsim.network.activations import ACTIVATIONS, DORMANT, OUTPUT_FUNCTIONS, parse_activation
from nnsim.network.combiners import SITE_FUNCTIONS
from nnsim.network.grouping import with_inferred_layers
from nnsim.network.network import IDENTITY_OUTPUT, LOGISTIC, Network, Role, SnnsDetails, Units, UnitType
from nnsim.network.sharing import has_shared_weights
from nnsim.network.time_delay import with_copies_linked

ROLE_LETTERS = {Role.INPUT: "i", Role.HIDDEN: "h", Role.OUTPUT: "o", Role.DUAL: "d", Role.CONSTANT: ""}
HEADER_FIELDS = {
    "source files": "source_files",
    "learning function": "learning_function",
    "update function": "update_function",
    "pruning function": "pruning_function",
    "subordinate learning function": "subordinate_function",
    "init function": "init_function",
}
UPDATE_PARAMETERS = "update parameters"
_ROLES = {
    prefix + letter: (role, bool(prefix))
    for role, letter in ROLE_LETTERS.items()
    for prefix in ("", "s")
    if prefix + letter
}
_MOST_SITES = 2**16 - 1


def read_net(path: Path) -> Network:
    reader = _Reader(path)
    with reading(path) as text:
        for section, line, row in net_sections.rows(path, text):
            try:
                reader.read(section, line, row)
            except NnsimError:
                with blaming(path, line):
                    raise
        return reader.network()


def _cells(row: str, least: int, most: int) -> list[str]:
    cells = [cell.strip() for cell in row.split("|")]
    if len(cells) < least or any(cells[most:]):
        raise NnsimError(f"{quoted(row)} has {counted(len(cells), 'column')} instead of {most}. Correct the row.")
    return (cells + [""] * most)[:most]


def _role(letters: str) -> tuple[Role, bool]:
    if letters.lower() not in _ROLES:
        raise NnsimError(f"{quoted(letters)} is not a unit type. Use i, h, o, d, s, si, sh, so or sd.")
    return _ROLES[letters.lower()]


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: dict[str, tuple[int, str]] = {}
        self.sites: dict[str, str] = {}
        self.types: dict[str, UnitType] = {}
        self.translations: list[tuple[int, int, int]] = []
        self.defaults = ["0", "0", "h", "0", "1", LOGISTIC, IDENTITY_OUTPUT]
        self.columns: dict[str, list[Any]] = defaultdict(list)
        self.seen_ids: set[int] = set()
        self.known: dict[tuple[str, str], str] = {}
        self.links: LinkReader | None = None
        self.has_link_section = False
        self.unfinished = ""  # a row whose list of sites goes on in the next line
        self.group = 0  # the subnet or layer being listed
        self.last_line = 0

    def read(self, section: str, line: int, row: str) -> None:
        self.last_line = line
        if section == "connection definition":
            self.has_link_section = True
            self._link_reader().add(line, row)
        elif section in ("unit definition", "type definition"):
            row, self.unfinished = self.unfinished + row, ""
            if row.endswith(","):
                self.unfinished = row
            else:
                (self._unit if section == "unit definition" else self._type)(row)
        elif self.unfinished:
            raise NnsimError(f"The row {quoted(self.unfinished)} before this ends in a comma. Remove the comma.")
        elif section == net_sections.HEADER:
            self._header(line, row)
        elif section == "site definition":
            self._site(row)
        elif section == "unit default":
            self._defaults(row)
        elif section == "3d translation":
            x, y, z = map(whole, _cells(row, 3, 3))
            self.translations.append((x, y, z))
        elif section == "time delay":
            unit, *delay = map(whole, _cells(row, 6, 6))
            self.columns["delay"][self._link_reader().row_of(unit)] = delay
        elif section != "end":
            self._members("subnet" if section == "subnet definition" else "display_layers", row)

    def _header(self, line: int, row: str) -> None:
        key, _, value = row.partition(":")
        self.header[" ".join(key.lower().split())] = line, value.strip()
        check_network_size(self._promised("units"), self._promised("connections"))

    def _promised(self, things: str) -> int:
        value = self.header.get(f"no. of {things}", (0, ""))[1]
        return int(value) if re.fullmatch(r"[0-9]{1,30}", value) else -1

    def _site(self, row: str) -> None:
        name, function = _cells(row, 2, 2)
        if len(self.sites) == _MOST_SITES or not name or "," in name:
            raise NnsimError(f"{quoted(name)} cannot name a site. Use up to {_MOST_SITES:,} names without commas.")
        self.sites[name] = self._function("site", function)

    def _type(self, row: str) -> None:
        name, activation, output, sites = _cells(row, 3, 4)
        functions = self._function("activation", activation), self._function("output", output)
        self.types[name] = UnitType(name, *functions, self._site_list(sites))

    def _defaults(self, row: str) -> None:
        self.defaults = initial, bias, role, subnet, layers, activation, output = [
            cell or default for cell, default in zip(_cells(row, 5, 7), self.defaults, strict=True)
        ]
        # Checked here, so that a fault is reported at this line.
        _ = number(initial), number(bias), _role(role), whole(subnet), whole(layers)
        _ = self._function("activation", activation), self._function("output", output)

    def _function(self, kind: str, name: str) -> str:
        if (kind, name) not in self.known:
            others = {"activation": [], "output": list(OUTPUT_FUNCTIONS), "site": list(SITE_FUNCTIONS)}[kind]
            dormant = [each for each in DORMANT if each.lower().startswith(kind[:3])]
            spellings = {each.lower(): each for each in (*others, *dormant, *(ACTIVATIONS if not others else ()))}
            stem, bracket, rest = name.partition("(")
            if stem.lower() not in spellings or (bracket and (others or spellings[stem.lower()] in DORMANT)):
                raise NnsimError(
                    f"The {kind} function {quoted(name)} is not part of SNNS or nnsim. "
                    f"Load its extension, or replace it with one such as {next(iter(others), LOGISTIC)}."
                )
            self.known[kind, name] = spellings[stem.lower()] + bracket + rest
            if bracket:
                parse_activation(self.known[kind, name])
        return self.known[kind, name]

    def _site_list(self, text: str) -> str:
        names = [name.strip() for name in text.split(",")] if text else []
        for name in names:
            if name not in self.sites:
                raise NnsimError(f"The site {quoted(name)} is not in the site definition section. Define it there.")
        return ",".join(names)

    def _unit(self, row: str) -> None:
        unit, type_name, name, initial, bias, letters, position, activation, output, sites = _cells(row, 7, 10)
        if self.links is not None:
            raise NnsimError("This unit is defined after the links. Move it into the first unit definition section.")
        if whole(unit) in self.seen_ids:
            raise NnsimError(f"Unit {unit} is defined twice. Give each unit a number of its own.")
        self.seen_ids.add(int(unit))
        check_network_size(units=len(self.seen_ids))
        if type_name and type_name not in self.types:
            raise NnsimError(f"The type {quoted(type_name)} is not in the type definition section. Define it there.")
        defaults = self.defaults
        kind = self.types.get(type_name) or UnitType("", defaults[5], defaults[6], "")
        role, frozen = _role(letters or defaults[2])
        place = [whole(each) for each in position.split(",")] if position else []
        values = {
            "id": int(unit),
            "type_name": type_name,
            "name": unescaped(name),
            "initial": number(initial or defaults[0]),
            "bias": number(bias or defaults[1]),
            "role": role,
            "frozen": frozen,
            "position": (*place, 0, 0, 0)[:3],
            "activation": self._function("activation", activation or kind.activation),
            "output": self._function("output", output or kind.output),
            "sites": self._site_list(sites) or kind.sites,
            "subnet": int(defaults[3]),
            "display_layers": int(defaults[4]),
            "delay": (0, 0, 0, 0, 0),
        }
        for column, value in values.items():
            self.columns[column].append(value)

    def _members(self, column: str, row: str) -> None:
        head, bar, members = row.rpartition("|")
        if bar and head:
            self.group = whole(head)
        for unit in members.replace(",", " ").split():
            self.columns[column][self._link_reader().row_of(whole(unit))] = self.group

    def _link_reader(self) -> LinkReader:
        if self.links is None:
            # Pattern columns go to units in order of their numbers, whatever the order of the rows.
            order = np.argsort(self.columns["id"]).tolist()
            for column in self.columns.values():
                column[:] = [column[row] for row in order]
            ids = np.array(self.columns["id"], np.int32)
            self.links = LinkReader(self.path, ids, list(self.sites), self.columns["sites"])
        return self.links

    def network(self) -> Network:
        links = self._link_reader().links()
        count = len(self.seen_ids)
        for things, found, is_missing in (
            ("units", count, not count),
            ("connections", len(links), not self.has_link_section),
        ):
            promised = self._promised(things)
            if is_missing and (promised > 0 or (promised < 0 and not count)):
                problem = f"The file is cut off: it ends before its {things}. Copy or save it again."
                raise FileError(self.path, self.last_line, problem)
            if promised not in (-1, found):
                problem = f"The header says {counted(promised, things[:-1])}; {found:,} were found."
                warn(located(self.path, self.header[f"no. of {things}"][0], problem))
        header = {key: value for key, (_, value) in self.header.items() if value}
        details = SnnsDetails(
            **{field: header[key] for key, field in HEADER_FIELDS.items() if key in header},
            sites=tuple(self.sites.items()),
            types=tuple(self.types.values()),
            translations=tuple(self.translations),
            update_parameters=tuple(map(number, header.get(UPDATE_PARAMETERS, "").split())),
        )
        units = Units.new(count, **(self.columns if count else {}))
        name = unescaped(header.get("network name", stem_of(self.path)))
        return as_nnsim_runs_it(Network(units, links, name=name, snns=details))


def as_nnsim_runs_it(network: Network) -> Network:
    """With links for the copies of a time-delay `network`, without ART's control units, and with layers."""
    if not has_shared_weights(network):
        network = with_copies_linked(network)
    network = without_control_units(network)
    return network if network.layers else with_inferred_layers(network)
