"""Markup, quotes, bars and formulas in names stay text, wherever the names go."""

import csv
import json
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import onnx
import openpyxl
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import Qt, QTextDocumentFragment
from PySide6.QtWidgets import QGraphicsTextItem, QGraphicsView, QLabel, QWidget

import nnsim
from nnsim.gui.views.registry import VIEWS

NAMES = ["<b>zq</b>", "=zq+1", "zq|\"a\",'b'", "zq*/&amp;\\{$%s"]


def table():
    rng = np.random.default_rng(0)
    kinds, classes = rng.integers(len(NAMES), size=(2, 120))
    numbers = {name: rng.random(120) + classes for name in NAMES[1:3]}
    return {NAMES[3]: np.take(NAMES, kinds), **numbers, NAMES[0]: np.take(NAMES, classes)}


def named_project():
    network = nnsim.edits.set_units(nnsim.build("4-4-4", 0), range(12), name=NAMES * 3)
    network = replace(nnsim.layers.rename_layer(network, "Hidden", NAMES[0]), name=NAMES[0])
    patterns = nnsim.Patterns(np.eye(4), np.eye(4), NAMES, NAMES[0])
    return nnsim.Project(network, rule=nnsim.rules.Rprop()).with_set(patterns)


def shown_texts(window):
    """As the reader sees them, so markup that was obeyed is gone."""

    def rendered(text):
        return QTextDocumentFragment.fromHtml(text).toPlainText() if Qt.mightBeRichText(text) else text

    for each in window.findChildren(QWidget):
        yield rendered(each.toolTip())
        if isinstance(each, QLabel):
            yield each.text() if each.textFormat() == Qt.TextFormat.PlainText else rendered(each.text())
        for item in each.scene().items() if isinstance(each, QGraphicsView) else ():
            if isinstance(item, QGraphicsTextItem):
                yield item.toPlainText()


def count_names(window):
    texts = [shown for shown in shown_texts(window) if "zq" in shown]
    for text in texts:
        assert text.count("zq") == sum(text.count(name) for name in NAMES), text
    return len(texts)


def check_sheet(path):
    if path.suffix == ".xlsx":
        cells = [cell for row in openpyxl.load_workbook(path).active for cell in row]
        assert all(cell.data_type != "f" for cell in cells)
        return [str(cell.value) for cell in cells]
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert len({len(row) for row in rows}) == 1 and not any(cell.startswith("=") for row in rows for cell in row)
    return [cell for row in rows for cell in row]


def test_in_every_view_and_its_exports(user, tmp_path):
    nnsim.save_project(named_project(), tmp_path / "a.nnsim")
    user.drop(tmp_path / "a.nnsim")
    user.train()
    user.press("Ctrl+R", "Ctrl+A", "I", "Down")
    found = count_names(user.window)
    for title in (each.title for view, each in VIEWS.items() if view != "log"):
        pane = user.view(title)
        found += count_names(user.window)
        for name in ("a.svg", "a.csv") if pane.body.isVisible() else ():
            with user.answering(tmp_path / f"{title}{name}"):
                user.click("Export…")
            user.settle()
            user.activate()
        user.click(f"Close {title}")
    with user.answering(tmp_path / "canvas.svg"):
        user.command("Export the canvas")
    user.settle()
    drawings = [ElementTree.parse(path).getroot() for path in tmp_path.glob("*.svg")]
    assert found and not any(each.tag.endswith("}b") for drawing in drawings for each in drawing.iter())
    assert all(any(name[:6] in "".join(drawing.itertext()) for drawing in drawings) for name in NAMES)
    assert any("zq" in cell for path in tmp_path.glob("*.csv") for cell in check_sheet(path))
    assert all(check_sheet(path) for path in tmp_path.glob("*.csv"))


def test_from_a_table_to_its_results(user, tmp_path):
    nnsim.save_project(nnsim.fit(table(), NAMES[0]), tmp_path / "a.nnsim")
    user.drop(tmp_path / "a.nnsim")
    for keys in ("Ctrl+2", "Ctrl+4"):
        user.press(keys)
        user.settle()
    bar = user.window.results_page.tabs.tabBar()
    for number in range(bar.count()):
        user.click(bar, QPointF(bar.tabRect(number).center()))
        user.settle()
        assert count_names(user.window)


@pytest.mark.parametrize("kind", [".csv", ".xlsx"])
def test_in_scored_tables_results_and_trials(kind, tmp_path):
    project, path = named_project(), tmp_path / f"a{kind}"
    for save in (
        lambda: nnsim.save_table(nnsim.score(nnsim.fit(table(), NAMES[0]), table()), path),
        lambda: nnsim.save_results(project.network, project.patterns(), np.eye(4), path),
    ):
        save()
        assert {cell.removeprefix("'") for cell in check_sheet(path)} >= set(NAMES)
    nnsim.save_outcome(
        nnsim.sweep(project.with_set(project.patterns().changed(name=NAMES[1])), {"set": NAMES[1:2]}, 1), path
    )
    assert any(cell.endswith(NAMES[1]) for cell in check_sheet(path))


def test_in_the_report_the_snns_files_and_the_exports(tmp_path):
    project = named_project()
    nnsim.save_outcome(nnsim.sweep(project, {"set": NAMES[:1]}, 1), tmp_path / "a.html")
    report = (tmp_path / "a.html").read_text("utf-8")
    assert "<b>" not in report and report.count("&lt;b&gt;zq") > 3
    for name in ("a.net", "a.pat", "a.onnx", "a.c"):
        nnsim.save_project(project, tmp_path / name)
    assert nnsim.load_network(tmp_path / "a.net").units.name.tolist() == NAMES * 3
    assert nnsim.load_patterns(tmp_path / "a.pat").classes.tolist() == NAMES
    assert json.loads(onnx.load(tmp_path / "a.onnx").metadata_props[0].value) == NAMES
    program = (
        '#include <stdio.h>\n#include "a.c"\nint main(void) { for (int i = 0; i < 4; i++) puts(a_output_names[i]); }'
    )
    subprocess.run(["cc", "-x", "c", "-", "-o", "a", "-lm"], input=program, text=True, cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a", text=True).splitlines() == NAMES
