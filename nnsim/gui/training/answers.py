"""Beside the canvas: the truth table of a small task, or else the three strongest outputs."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nnsim.core.arrays import Array
from nnsim.engine.requirements import needs_targets
from nnsim.gui.document import Document
from nnsim.gui.parts import theme
from nnsim.gui.training.probe import Probe
from nnsim.patterns.naming import brief, output_names
from nnsim.patterns.patterns import Patterns

_CENTRE = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


def _scale() -> float:
    return theme.font(13).pixelSize() / 13


def _input_width(table: Patterns) -> int:
    return 52 if np.any(table.inputs % 1) else 34


def paint_top_three(painter: QPainter, area: QRectF, outputs: Array, names: list[str]) -> None:
    colours, height = theme.current(), area.height() / 3
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for place, unit in enumerate(np.argsort(-outputs, kind="stable")[:3]):
        line = QRectF(area.left(), area.top() + place * height, area.width(), height - 14)
        painter.setPen(QColor(colours.muted if place else colours.ink))
        painter.setFont(theme.font(15 if place else 22, bold=not place))
        painter.drawText(
            line,
            _LEFT,
            painter.fontMetrics().elidedText(
                names[unit], Qt.TextElideMode.ElideRight, int(area.width() - 40 * _scale())
            ),
        )
        painter.setFont(theme.font(12))
        painter.drawText(line, _RIGHT, theme.short(outputs[unit]))
        painter.setPen(Qt.PenStyle.NoPen)
        for colour, share in (
            (colours.hover, 1.0),
            (colours.faint if place else colours.accent, np.clip(np.nan_to_num(outputs[unit]), 0, 1)),
        ):
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(QRectF(line.left(), line.bottom(), line.width() * float(share), 5), 2.5, 2.5)


class Answers(QWidget):
    def __init__(self, document: Document, probe: Probe) -> None:
        super().__init__()
        self._document, self._probe = document, probe
        probe.updated.connect(self._refresh)
        self.hide()

    def _table(self) -> Patterns | None:
        patterns, network = self._document.patterns, self._document.network
        fits = (
            patterns
            and needs_targets(network)
            and (patterns.n_inputs, patterns.n_outputs) == (network.n_inputs, network.n_outputs)
        )
        return (
            patterns
            if patterns and fits and len(patterns) <= 16 and patterns.n_inputs <= 4 and patterns.n_outputs in (1, 2)
            else None
        )

    def _refresh(self) -> None:
        table, patterns = self._table(), self._document.patterns
        self.setVisible(
            table is not None
            or (
                self._probe.reading.whole_set is not None
                and self._document.network.n_outputs > 2
                and needs_targets(self._document.network)
                and not ((recipe := self._document.project.recipe) and recipe.more_targets)  # these do not compete
                and (patterns is None or patterns.levels is None or patterns.winners is not None)  # several may be on
            )
        )
        self.setFixedWidth(
            int((_input_width(table) * table.n_inputs + 112 * table.n_outputs + 28 if table else 140) * _scale())
        )
        self.update()

    def _line(self, index: int, count: int) -> QRectF:
        height = min(30 * _scale(), (self.height() - 16) / (count + 1))
        return QRectF(4, (self.height() - height * (count - 1)) / 2 + index * height, self.width() - 24, height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        count = len(self._table() or ())
        for index in range(count):
            if self._line(index, count).contains(event.position()):
                self._document.show_pattern(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.current().paper))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if table := self._table():
                self._paint_table(painter, table)
            else:
                self._paint_answers(painter)

    def _paint_answers(self, painter: QPainter) -> None:
        reading, patterns = self._probe.reading, self._document.patterns
        names = output_names(reading.network, patterns)
        area = QRectF(6, self.height() / 2 - 66 * _scale(), self.width() - 26, 144 * _scale())
        painter.setPen(QColor(theme.current().muted))
        painter.setFont(theme.font(12))
        painter.drawText(QRectF(area.left(), area.top() - 28, area.width(), 26), _LEFT, "Top answers")
        if (
            patterns
            and patterns.winners is not None
            and not self._probe.shows_own_inputs
            and len(names) == patterns.n_outputs
        ):
            target = names[int(patterns.winners[self._document.pattern_index])]
            painter.drawText(QRectF(area.left(), area.bottom(), area.width(), 26), _LEFT, f"Target: {target}")
        paint_top_three(painter, area, reading.values[reading.network.output_units], names)

    def _paint_table(self, painter: QPainter, table: Patterns) -> None:
        colours, reading, network = theme.current(), self._probe.reading, self._document.network
        result = reading.whole_set if reading.patterns is table else None
        assert table.remapped_targets is not None
        widths = [_input_width(table) * _scale()] * table.n_inputs + [56 * _scale()] * (2 * table.n_outputs)
        titles = [name[:4] or f"x{k}" for k, name in enumerate(network.units.name[network.input_units], 1)]
        if table.n_outputs == 1:
            titles += ["target", "output"]
        else:
            names = [name[:5] or str(k) for k, name in enumerate(network.units.name[network.output_units], 1)]
            titles += [f"{kind}\n{name}\n" for kind in ("target", "output") for name in names]
        for index in range(-1, len(table)):
            line = self._line(index, len(table))
            cells = titles
            if index >= 0:
                cells = [
                    brief(value).replace("-", "−") for value in (*table.inputs[index], *table.remapped_targets[index])
                ]
                cells += [theme.short(value) for value in result.outputs[index]] if result else ["–"] * table.n_outputs
            if index == self._document.pattern_index:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.alpha(colours.gold, 0.3))
                painter.drawRoundedRect(line, 5, 5)
            is_wrong = index >= 0 and result is not None and result.correct is not None and not result.correct[index]
            left = line.left()
            for number, (text, width) in enumerate(zip(cells, widths, strict=True)):
                is_output = number >= table.n_inputs + table.n_outputs
                painter.setFont(
                    theme.font(12 if index < 0 else min(14, int(line.height()) - 3), bold=is_wrong and is_output)
                )
                painter.setPen(
                    QColor(colours.muted if index < 0 else colours.negative if is_wrong and is_output else colours.ink)
                )
                painter.drawText(QRectF(left, line.top(), width, line.height()), _CENTRE, text)
                left += width
            if index < 0:
                painter.setPen(QColor(colours.line))
                painter.drawLine(line.bottomLeft(), line.bottomRight())
