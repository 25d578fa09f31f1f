"""The list of a table's columns: histogram, gaps, treatment and the reason for it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QAbstractItemView, QStyledItemDelegate, QStyleOptionViewItem

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.gui.parts import theme
from nnsim.gui.tables.grid import ROOT, Grid, Index, Role
from nnsim.tables import cleaning
from nnsim.tables.recipe import Recipe
from nnsim.tables.study import Study
from nnsim.tables.table import Column, spelled_values
from nnsim.tables.treatments import LEAVE_OUT, Treatment

_BARS = 20
_TITLES = {"Column": 170, "Histogram": 120, "Values": 170, "Gaps": 60, "Coding": 96, "Units": 50, "Reason": 200}
_HISTOGRAM = 1


class Line(NamedTuple):
    name: str
    bars: Array
    values: str
    gaps: int
    treatment: Treatment
    units: list[str]
    reason: str


@dataclass(frozen=True)
class Overview:
    """All that the page shows of a study, which takes a while for a large one."""

    study: Study
    lines: list[Line]
    suspects: dict[str, Array]
    marked: dict[str, Array]
    problem: str
    recipes: list[Recipe]  # that a network made now would have: fitted, or built by hand

    @classmethod
    def of(cls, study: Study) -> Overview:
        treatments = {name: (study.chosen.get(name, Treatment()), "") for name in study.table.names}
        suspects, units, problem = dict[str, Array](), dict[str, list[str]](), ""
        recipes = []
        try:
            treatments, suspects = study.treatments, cleaning.suspects(study)
            units = {coder.name: coder.unit_names for coder in study.recipe.inputs}
            for coder, span in zip(study.recipe.targets, study.recipe.output_spans, strict=True):
                units[coder.name] = study.recipe.output_names[span]
            recipes.append(study.recipe)
            with suppress(NnsimError):
                recipes.append(study.recipe_for(study.parts[0]))
        except NnsimError as error:
            problem = str(error)
        lines = [
            Line(
                c.name,
                *_distribution(c),
                int(c.gaps.sum()),
                treatments[c.name][0],
                units.get(c.name, []),
                treatments[c.name][1],
            )
            for c in study.cases.columns
        ]
        return cls(
            study,
            lines,
            suspects,
            {c.name: c.gaps | cleaning.outliers(c) for c in study.table.columns},
            problem,
            recipes,
        )


def _distribution(column: Column) -> tuple[Array, str]:
    if column.gaps.all():
        return np.zeros(1), ""
    if column.kind == "text":
        commonest = np.argsort(-column.categories.counts, kind="stable")[:_BARS]
        return column.categories.counts[commonest], ", ".join(column.categories.names[k] for k in commonest)
    values = column.values[~column.gaps]
    ends = np.array([values.min(), values.max()])
    span = ends[1] / 2 - ends[0] / 2
    bars = int(2 * span) + 1 if span < _BARS and not np.any(values % 1) else _BARS
    places = ((values / 2 - ends[0] / 2) / (span or 1) * bars).astype(int).clip(0, bars - 1)
    texts = [f"{end:,.6g}" for end in ends] if column.kind == "number" else spelled_values(np.floor(ends), "date")
    return np.bincount(places, minlength=bars), f"{' to '.join(texts)} {column.unit}".strip()


class ColumnsModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.targets: tuple[str, ...] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return list(_TITLES)[section] if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        line = self.lines[index.row()]
        if role == Role.DisplayRole:
            counts = (f"{count:,}" if count else "" for count in (line.gaps, len(line.units)))
            return (line.name, "", line.values, next(counts), line.treatment.coding, next(counts), line.reason)[
                index.column()
            ]
        if role == Role.ForegroundRole and line.treatment.coding == LEAVE_OUT:
            return QColor(theme.current().faint if index.column() < len(_TITLES) - 1 else theme.current().muted)
        if role == Role.FontRole and line.name in self.targets:
            return theme.font(12, bold=True)
        return None


class _Histogram(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model, colours = index.model(), theme.current()
        assert isinstance(model, ColumnsModel)
        line, area = model.lines[index.row()], QRectF(option.rect).adjusted(6, 4, -6, -3)
        colour = (
            colours.gold
            if line.name in model.targets
            else colours.faint
            if line.treatment.coding == LEAVE_OUT
            else colours.accent
        )
        step = min(area.width() / len(line.bars), 18)
        for number, count in enumerate(line.bars.tolist()):
            height = max(area.height() * count / max(line.bars.max(), 1), count > 0)
            painter.fillRect(
                QRectF(area.left() + number * step, area.bottom() - height, step - 1, height), QColor(colour)
            )


class ColumnsView(Grid):
    def __init__(self) -> None:
        super().__init__("Columns")
        self.cells = ColumnsModel()
        self.setModel(self.cells)
        self.setItemDelegateForColumn(_HISTOGRAM, _Histogram(self))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(27)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for number, width in enumerate(_TITLES.values()):
            self.setColumnWidth(number, width)

    @property
    def current(self) -> Line:
        return self.cells.lines[max(self.currentIndex().row(), 0)]

    def show_overview(self, overview: Overview) -> None:
        place = min(max(self.currentIndex().row(), 0), len(overview.lines) - 1)
        self.cells.beginResetModel()
        self.cells.lines, self.cells.targets = overview.lines, overview.study.targets
        self.cells.endResetModel()
        self.selectRow(place)
