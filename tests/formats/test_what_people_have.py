"""Files as other programs write them, each read to its right values."""

import shutil

import numpy as np
import pandas as pd
import pytest

import nnsim
from nnsim.tables import dates
from tests.support import DATA

FILES = DATA / "faults" / "files"


def cells(name, **options):
    return {each.name: each.cells() for each in nnsim.load_table(FILES / name, **options).columns}


def test_a_typed_cell_keeps_its_value_whatever_the_text_cells_beside_it():
    assert {1.125, 3.375} < set(nnsim.load_table(FILES / "number-cells.xlsx")["kg"])


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_workbooks_that_libreoffice_saved(kind):
    table = nnsim.load_table(DATA / "tables" / f"typed.{kind}")
    assert {each.name: (each.kind, each.cells()) for each in table.columns} == {
        "item": ("text", ["bolt", "nut", "Łódź"]),
        "weight": ("number", ["1.125", "3.375", "12"]),
        "bought": ("date", ["2026-01-31", "2026-02-01", "2026-03-04"]),
        "took": ("number", ["26.5", "1.25", "0.75"]),
        "paid": ("text", ["True", "False", "True"]),
    }


def test_durations_are_hours_also_past_24():
    hours = nnsim.load_table(FILES / "durations.xlsx")["dur"]
    assert hours[0] == pytest.approx(7.2) and hours.max() > 24
    np.testing.assert_allclose(
        *(nnsim.load_table(FILES / name)["size"] for name in ("duration.csv", "plain.csv")), atol=1.01 / 60
    )


@pytest.mark.parametrize(
    ("name", "n_rows", "titles"),
    [
        ("hidden-sheet.xlsx", 5, "a b"),
        ("export-tab.xls", 120, "when flag share zip size y"),
        ("export-html.xls", 120, "when flag share zip size y"),
        ("three-titles.tab", 12, "length width kind"),
        ("number-titles.csv", 12, "400 410 kind"),
        ("from-r.txt", 6, "row length width kind"),
        ("sepcolon.csv", 2, "a b"),
    ],
)
def test_the_table_is_found(name, n_rows, titles):
    table = nnsim.load_table(FILES / name)
    assert (len(table), table.names) == (n_rows, titles.split())


@pytest.mark.filterwarnings("ignore:.*has a weight")
@pytest.mark.parametrize("name", ["tabs", "blanks", "last-comma", "weight", "comment", "range", "brace"])
def test_arff_as_weka_reads_it(name):
    found = cells(f"{name}.arff")
    assert [(title, len(each), each[0]) for title, each in found.items()] == [
        ("length", 2, "1.5"),
        ("width", 2, "2"),
        ("kind", 2, "p"),
    ]


def test_arff_declarations_are_followed():
    assert cells("integer.arff")["dose"][0] == "0.96"
    first = [each[0] for each in cells("date-formats.arff").values()]
    assert first[1:] == ["2020-01-31", "2020-01-01", "2020-01-02", "2020-01-02 03:04:05"]


def test_files_of_fann_and_snns(tmp_path):
    square, xor = (nnsim.load_patterns(FILES / f"{name}-fann.data") for name in ("square", "xor"))
    assert [(len(each), each.n_inputs, each.n_outputs) for each in (square, xor)] == [(3, 3, 3), (4, 2, 1)]
    nnsim.save_patterns(xor, tmp_path / "xor.data")
    assert (tmp_path / "xor.data").read_text().split() == (FILES / "xor-fann.data").read_text().split()
    assert cells("result.res") == cells("result.pat") == {"target1": ["1"], "output1": ["0.93"]}
    with pytest.warns(nnsim.NnsimWarning, match="4 whole patterns"):
        assert len(nnsim.load_patterns(FILES / "count-placeholder.pat")) == 4


@pytest.mark.parametrize("name", ["year-month", "month-name-year", "weekday-long", "yyyymmdd"])
def test_spellings_of_dates(name):
    expected = cells("dates.csv")["when"]
    if "month" in name:
        expected = [f"{day[:7]}-01" for day in expected]
    assert cells(f"{name}.csv")["when"] == expected


def test_no_spelling_of_a_date_follows_the_locale(monkeypatch):
    spellings, parsed = [], dates.parsed
    monkeypatch.setattr(dates, "parsed", lambda text, spelling: spellings.append(spelling) or parsed(text, spelling))
    found = cells("months.csv")
    assert (found["when"][0], found["at"][0]) == ("2026-01-05", "2026-01-25 09:30:00")
    assert spellings and not any(code in each for each in spellings for code in ("%a", "%A", "%b", "%B", "%p", "%x"))


def test_a_code_for_a_gap_is_a_gap_unless_the_kind_is_set():
    with pytest.warns(nnsim.NnsimWarning, match="-999 in 24 cells of 'size' is taken for a gap"):
        assert np.isnan(nnsim.load_table(FILES / "sentinel.csv")["size"]).sum() == 24
    assert nnsim.load_table(FILES / "sentinel.csv", kinds={"size": "number"})["size"].min() == -999


def test_the_encoding_is_named_and_can_be_set():
    assert nnsim.load_table(FILES / "cp1250.csv").read_as.encoding == "cp1252"
    assert cells("cp1250.csv", encoding="cp1250")["miasto"][0] == "Łódź"


@pytest.mark.parametrize("name", ["white-ink.png", "float.tif"])
def test_an_image_is_its_picture(name, tmp_path):
    from PIL import Image

    shutil.copy(FILES / name, tmp_path)
    pixels = np.asarray(Image.open(FILES / name), float)
    ink = pixels[..., 3] / 255 if pixels.ndim == 3 else pixels
    found = nnsim.load_images(tmp_path, 4, 4).inputs.reshape(4, 4)
    assert min(np.abs(found - ink).max(), np.abs(1 - found - ink).max()) < 0.01 and np.ptp(found) == 1


def test_a_workbook_never_cuts_a_text(tmp_path):
    table = nnsim.table_edits.as_table(pd.DataFrame({"note": ["short", "x" * 40_000]}))
    with pytest.raises(nnsim.NnsimError, match="'note'"):
        nnsim.save_table(table, tmp_path / "notes.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "lines",
    ["when|09/15/2003 07:00 AM|09/16/2003 08:00 PM", "when|Jan 5, 2026|Feb 7, 2026", "town|New York|Oslo|San Jose"],
)
def test_a_single_column_is_not_split_at_its_blanks(lines, tmp_path):
    (tmp_path / "new.csv").write_text(lines.replace("|", "\n"))
    table = nnsim.load_table(tmp_path / "new.csv")
    assert (table.names, len(table)) == ([lines[:4]], lines.count("|"))
