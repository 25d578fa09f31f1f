"""Tables as people save them."""

import datetime
import re

import numpy as np
import openpyxl
import pytest

import nnsim
from nnsim.tables.table_edits import as_table
from tests.support import shared

ROWS = [
    ["id", "city", "income", "joined", "good"],
    ["007", "Köln", "1234.5", "2024-01-31", "yes"],
    ["012", "São Paulo", "", "2023-12-05", "no"],
    ["345", "Köln", "-20.25", "2022-03-04", "yes"],
    ["400", "Oslo", "1000000", "", "no"],
]
INCOME = [1234.5, np.nan, -20.25, 1e6]


def text(separator=",", **columns):
    cells = [[title, *columns.get(title, usual)] for title, *usual in zip(*ROWS, strict=True)]
    return "".join(separator.join(row) + "\n" for row in zip(*cells, strict=True))


def load(folder, content, name="t.csv", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return nnsim.load_table(folder / name, **options)


def assert_clean(table):
    assert [name.lower() for name in table.names] == ROWS[0]
    assert [column.kind for column in table.columns] == ["text", "text", "number", "date", "text"]
    assert table["id"].tolist() == ["007", "012", "345", "400"]
    assert table.column("city").categories.codes.tolist() == [0, 2, 0, 1]
    assert table["city"][1].strip().lower() == "são paulo"
    np.testing.assert_array_equal(table["income"], INCOME)
    assert table["joined"].tolist() == ["2024-01-31", "2023-12-05", "2022-03-04", ""]


@pytest.mark.parametrize(
    "content",
    [
        text(),
        text().encode("cp1252"),
        text("\t").replace("\n", "\r\n").encode("utf-16"),
        text("|").encode("utf-8-sig"),
        "sep=;\n" + text(";"),
        "Customers 2026\n\nExported on Monday\n" + text(),
        "Customers 2026,,,,\n,,,,\n" + text().replace("\n345", "\n\n,,,,\n345"),
        text(" , "),
        text().upper(),
        text(",").replace("\n", ",,\n"),
        re.sub(r"(?m)^", ",", text().rstrip()),
        text().replace("345,Köln", "id,city,income,joined,good\n345,KÖLN "),
        text(";", income=["1234,5", "?", "-20,25", "1000000"]),
        text(";", income=["1.234,50 €", "NA", "20,25-", "1.000.000"]),
        text(";", income=["1\u00a0234,5", "-", "−20,25", "1 000 000"]),
        text(income=['"$1,234.50"', "#DIV/0!", "(20.25)", '"1,000,000"']),
        text(income=["1'234.5", "null", "-2.025E1", "1e6"]),
        text(joined=["31.01.2024", "5.12.2023", "04.03.22", "?"]),
        text(joined=["31/01/2024", "05/12/2023", "04/03/2022", ""]),
        text(joined=["1/31/2024", "12/5/2023", "3/4/2022", ""]),
        text(joined=["31-Jan-24", '"December 5, 2023"', "4 Mar 2022", ""]),
        text(joined=["2024-01-31 00:00:00", "2023-12-05T00:00:00Z", "2022/03/04", ""]),
    ],
    ids=range(22),
)
def test_variants_give_the_clean_table(content, tmp_path):
    assert_clean(load(tmp_path, content))


@pytest.mark.parametrize(
    "content",
    [
        text() + "Total,,1001214.25,,\n",
        text() + "Source: sales\n",
        text().replace("good\n", "good\n,,(kg),,\n"),
        text().replace("good\n", "good\ncode,,euro,day,\n"),
    ],
)
def test_totals_notes_and_units_are_not_rows(content, tmp_path):
    with pytest.warns(nnsim.NnsimWarning, match=r"line \d: .* not taken for a"):
        assert_clean(load(tmp_path, content))


def test_a_table_without_a_header_keeps_its_first_row(tmp_path):
    for content in (text(), (nnsim.examples() / "bank_customers.csv").read_text()):
        table = load(tmp_path, content.split("\n", 1)[1])
        assert (len(table), table.names[0]) == (content.count("\n") - 1, "column 1")


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (
            "a;b\n1.234;x\n5.678;y\n",
            "line 2: '1.234' in column 'a' may have a decimal mark",
            {"decimal": "comma"},
            [1234, 5678],
        ),
        ('a,b\n"1,234",x\n7,y\n', "line 2: '1,234' in column 'a' may have", {"decimal": "comma"}, [1.234, 7]),
        (
            "a,b\n01/02/2024,x\n03/04/2024,y\n",
            "line 2: .* day or the month first",
            {"dates": "day first"},
            ["2024-02-01", "2024-04-03"],
        ),
        (
            "a,b\n1.5,x\n\nabout 2,y\n3,z\n",
            "line 4: 'about 2' in column 'a' is not a number",
            {"kinds": {"a": "text"}},
            ["1.5", "about 2", "3"],
        ),
    ],
)
def test_a_doubt_is_named_and_can_be_settled(content, message, options, expected, tmp_path):
    with pytest.raises(nnsim.NnsimError, match=f"t.csv, {message}"):
        load(tmp_path, content)
    assert load(tmp_path, content, **options)["a"].tolist() == expected


def test_one_column_settles_the_doubt_of_another(tmp_path):
    table = load(tmp_path, "a;b;c;d\n1.234;0,5;01/02/2024;25/12/2024\n")
    assert (table["a"][0], table["c"][0]) == (1234, "2024-02-01")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", text().replace("Oslo", "Oslo, Norway"), "line 5: This row has 6 cells, not 5"),
        ("t.csv", text()[:-12], "line 5: This row has 3 cells, not 5"),
        ("t.csv", text().replace(",no\n345", ',"no\n345'), "line 3: .* quotation marks"),
        ("t.csv", "a,b\n", "no rows below these titles"),
        ("t.csv", "\n\n", "There is no table here"),
        ("t.xlsx", "PK\x03\x04 cut off", "workbook cannot be read"),
        ("t.arff", "@relation r\n@attribute a real\n@data\nx\n", "line 4: 'x' of 'a' is not a number"),
    ],
    ids=range(7),
)
def test_faults(name, content, message, tmp_path):
    with pytest.raises(nnsim.NnsimError, match=message):
        load(tmp_path, content, name)


def test_a_workbook_with_a_title_and_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Customers")
    for row in (["Customers"], [], ROWS[0]):
        sheet.append([None, *row])
    for row, income in zip(ROWS[1:], INCOME, strict=True):
        sheet.append(
            [
                None,
                *row[:2],
                income if row[2] else None,
                datetime.date.fromisoformat(row[3]) if row[3] else None,
                row[4],
            ]
        )
    book.save(tmp_path / "t.xlsx")
    assert_clean(nnsim.load_table(tmp_path / "t.xlsx"))


def test_arff(tmp_path):
    header = "% made up\n@RELATION r\n@attribute id string\n"
    header += "@attribute city {Köln,'São Paulo',Oslo}\n@attribute income numeric\n"
    header += "@attribute joined date 'yyyy-MM-dd'\n@attribute good {yes,no}\n@data\n"
    assert_clean(
        load(
            tmp_path,
            header + "".join(",".join(f"'{c}'" if c else "?" for c in row) + "\r\n" for row in ROWS[1:]),
            "t.arff",
        )
    )


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.xlsx"])
def test_what_is_saved_reads_back(name, tmp_path):
    nnsim.save_table(load(tmp_path, text()), tmp_path / name)
    assert_clean(nnsim.load_table(tmp_path / name))


def test_formulas_stay_text(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "+x", "-2+3", "http://example.org", "{=1}"]
    table = as_table({"=title": cells, "n": [-1.5] * 6})
    for name in ("t.xlsx", "t.csv"):
        nnsim.save_table(table, tmp_path / name)
    written = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in written] == [
        (each, "s", None) for each in ["=title", *cells]
    ]
    assert (tmp_path / "t.csv").read_text().splitlines()[:5] == ["'=title,n", *(f"'{cell},-1.5" for cell in cells[:4])]


@pytest.mark.parametrize(
    ("name", "target", "counts"),
    [
        ("telco-churn.csv", "Churn", [5174, 1869]),
        ("german-credit.arff", "class", [300, 700]),
        ("german-credit-coded.csv", 21, [700, 300]),
        ("credit-risk.csv", "risk", [6, 5, 3]),
        ("credit-risk-pt.csv", "risco", [6, 5, 3]),
    ],
)
def test_real_tables(name, target, counts):
    table = nnsim.load_table(shared(f"tables/{name}"))
    assert table.column(target).categories.counts.tolist() == counts
    assert sum(column.gaps.sum() for column in table.columns) == (11 if "telco" in name else 0)


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("name,2021,2022\nAb,1,2\n", "2022", [2]),
        ("0,1,2\n5,5,1\n4,4,1\n3,3,0\n", "1", [5, 4, 3]),
        ("born,x\n01/15/65,1\n12/31/9999,2\n", "born", ["1965-01-15", "9999-12-31"]),
        ("income,x\n1.5,1\nunknown,2\nUnknown,2\n7,1\n", "income", [1.5, np.nan, np.nan, 7]),
        ("at,x\n13:30,1\n06:15:00,2\n", "at", [13.5, 6.25]),
    ],
)
def test_further_spellings(content, name, expected, tmp_path):
    np.testing.assert_array_equal(load(tmp_path, content)[name], expected)


def test_north_america_is_not_a_gap(tmp_path):
    table = load(tmp_path, "region,good\nNA,yes\nEU,NA\nAPAC,no\n")
    assert [column.gaps.tolist() for column in table.columns] == [[False] * 3, [False, True, False]]


def test_an_undeclared_arff_value_with_a_percent_sign_is_named(tmp_path):
    (tmp_path / "a.arff").write_text("@relation a\n@attribute b {x, y}\n@data\nx\n'5%s'\n")
    with pytest.raises(nnsim.NnsimError, match="line 5: '5%s' of 'b' is not declared"):
        nnsim.load_table(tmp_path / "a.arff")
