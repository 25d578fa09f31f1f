"""Files as people really save them give the clean file's result, and broken ones a message with the line."""

import gzip
import re

import numpy as np
import pytest

import nnsim
from tests.support import random_graph

NET = (nnsim.examples() / "xor.net").read_text()
PAT = """SNNS pattern definition file V4.2
generated at some time

No. of patterns : 2
No. of input units : 2
No. of output units : 1

# first
0.5 -1.25
1
# second
2e-3 4
0
"""
CSV = "x,y,target\n0.5,-1.25,1\n0.002,4,0\n"
CLEAN = nnsim.Patterns([[0.5, -1.25], [0.002, 4]], [1, 0], name="file")
WAYS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "trailing blanks": lambda text: text.replace("\n", "  \n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("way", WAYS)
def test_encodings_and_line_ends(way, tmp_path):
    assert nnsim.load_network(saved(tmp_path, "a.net", WAYS[way](NET))) == nnsim.load_network(
        nnsim.examples() / "xor.net"
    )
    for name, text in (("file.pat", PAT), ("file.csv", CSV)):
        assert nnsim.load_patterns(saved(tmp_path, name, WAYS[way](text))) == CLEAN


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("file.pat", re.sub(r"(?<=\d)\.(?=\d)", ",", PAT)),
        ("file.pat", PAT.replace("5 -", "5, -").replace("3 4", "3,4")),
        ("file.pat", PAT.upper()),
        ("file.PAT", PAT.replace(" ", "\t")),
        ("file.csv", CSV.replace(",", ";").replace(".", ",")),
        ("file.csv", "Measurements\n\n" + CSV.replace(",", "\t").upper()),
        ("file.csv", re.sub(r"[^,\n]+", r'"\g<0>"', CSV) + ",,\n"),
    ],
)
def test_spellings(name, text, tmp_path):
    assert nnsim.load_patterns(saved(tmp_path, name, text)) == CLEAN


@pytest.mark.parametrize(
    ("name", "encoding"), [("−dög", "utf-8"), ("±½ é", "cp1252"), ("中文", "utf-16"), ("€", "utf-8")]
)
def test_a_few_special_letters_are_read_right(name, encoding, tmp_path):
    text = f"x,target,class\n0.5,1,cat\n4,0,{name}\n"
    assert nnsim.load_patterns(saved(tmp_path, "a.csv", text.encode(encoding))).classes[1] == name


def test_a_network_with_decimal_commas(tmp_path):
    commas = re.sub(r"(?<=\d)\.(?=\d{2})", ",", NET)
    assert nnsim.load_network(saved(tmp_path, "a.net", commas)) == nnsim.load_network(saved(tmp_path, "b.net", NET))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pat", PAT.replace("-1.25", "nan"), r"line 9: 'nan' is not a finite number"),
        ("a.pat", PAT.replace("4\n0\n", "1e99\n0\n"), r"line 12: '1e99' is not a finite number"),
        ("a.pat", PAT.removesuffix("4\n0\n"), r"line 12: .* cut off in pattern 2"),
        ("a.pat", PAT.replace(": 2\n", ": 1000000000\n", 1), r"line 4: .* more than nnsim's limit"),
        ("a.pat", NET, r"line 1: This is a network"),
        ("a.net", PAT, r"line 1: .* It holds patterns"),
        ("a.net", NET.replace("   4:", "  44:"), r"line \d+: Unit 44 is not in the unit definition section"),
        ("a.net", re.sub(r"   4:\S+", "   4:inf", NET), r"line \d+: 'inf' is not a finite number"),
        ("a.net", NET[:-40], r"line \d+: .*cut off"),
        ("a.net", NET.replace("Act_Logistic", "Act_Magic"), r"line \d+: The activation function 'Act_Magic'"),
        ("a.net", "", r"line 1: The header line"),
        ("a.csv", CSV.replace("4", ""), "Row 2 has a gap in column 'y'"),
        (
            "a.csv",
            "x;target\n1,250;1\n",
            r"line 2: .*'1,250' in column 'x' may have a decimal mark or a thousands separator",
        ),
        ("a.net.gz", gzip.compress(NET.encode())[:-20], "The gzip data are damaged"),
        ("a.txt", NET, "by its extension"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_faults_name_the_file_and_the_line(name, text, message, tmp_path):
    with pytest.raises(nnsim.NnsimError, match=f"{name}.*{message}"):
        nnsim.load_project(saved(tmp_path, name, text))


@pytest.mark.parametrize("seed", range(10))
def test_any_float32_survives_text(seed, tmp_path):
    network, rng = random_graph(seed), np.random.default_rng(seed)
    values = rng.integers(2**32, size=network.n_links, dtype=np.uint32).view(np.float32)
    values = np.where(np.isfinite(values), values, 0)
    nnsim.save_network(nnsim.edits.set_links(network, range(len(values)), weight=values), tmp_path / "a.net.gz")
    assert nnsim.load_network(tmp_path / "a.net.gz").weights.tobytes() == values.tobytes()
    nnsim.save_patterns(nnsim.Patterns(values), tmp_path / "a.pat.gz")
    assert nnsim.load_patterns(tmp_path / "a.pat.gz").inputs.tobytes() == values.tobytes()


@pytest.mark.parametrize("name", ["a.pat", "a.csv"])
def test_class_names_stay_text(name, tmp_path):
    patterns = nnsim.Patterns(range(5), range(5), ["=1+1", "two words", "#3", 'größe "4",5', "7"], "a")
    nnsim.save_patterns(patterns, tmp_path / name)
    assert nnsim.load_patterns(tmp_path / name) == patterns
    assert name == "a.pat" or ",'=1+1\n" in (tmp_path / name).read_text("utf-8")


def test_saving_says_what_snns_could_not_run(tmp_path):
    network = nnsim.build("2-2-2", activation="Act_LeakyReLU(0.1)", output_activation="Act_TrueSoftmax")
    with pytest.warns(nnsim.NnsimWarning, match=r"SNNS cannot run .* Act_LeakyReLU\(0.1\), Act_TrueSoftmax"):
        nnsim.save_network(network, tmp_path / "a.net")
    assert nnsim.load_network(tmp_path / "a.net").units.activation.tolist() == network.units.activation.tolist()
