"""A worked step as two PDF files: the network with the questions, and the solutions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from nnsim.core.parameters import Declared, parameter
from nnsim.errors import Report
from nnsim.gui.parts import theme
from nnsim.gui.parts.pictures import Paint, pdf_of
from nnsim.gui.views.typesetting import SetStep
from nnsim.network import edits
from nnsim.network.network import Network
from nnsim.views.figure import Subject
from nnsim.views.worked import Worked

_A4 = QSize(794, 1123)
_MARGIN, _WIDTH, _PICTURE = 64, 666, 300
_MOST_GIVEN = 60


class Sheets(Declared):
    """The questions and the solutions go into a file each, with a sheet for each variant."""

    title: ClassVar[str] = "Worksheet"
    variants: int = parameter(1, "Variants", "Each after the first has other weights.", 1, 500)
    is_rounded: bool = parameter(True, "Round weights", "To tenths, for working by hand.")


class Variant(NamedTuple):
    worked: Worked
    questions: list[SetStep]
    solutions: list[SetStep]


def variants_of(subject: Subject, sheets: Sheets, report: Report) -> list[Variant]:
    variants = []
    for number in range(sheets.variants):
        report(number / sheets.variants)
        network = edits.initialise(subject.network, number, spread=1) if number else subject.network
        if sheets.is_rounded:
            units = replace(network.units, bias=network.biases.round(1) + 0)
            network = replace(network, units=units, links=replace(network.links, weight=network.weights.round(1) + 0))
        worked = Worked(replace(subject, project=replace(subject.project, network=network)))
        questions, solutions = (
            [SetStep.of(step, 15, theme.LIGHT, hidden) for step in worked.steps] for hidden in (True, False)
        )
        variants.append(Variant(worked, questions, solutions))
    return variants


def _givens(worked: Worked) -> str:
    network, rule = worked.before, worked.rule
    ids, links = network.units.id, network.links
    values = [f"{rule.parameters()[name].symbol or name} = {value}" for name, value in rule.main_values().items()]
    text = f"{rule.title}: {', '.join(values)}. w(i,j) is the weight from unit i to unit j."
    if network.n_links > _MOST_GIVEN:
        return text
    numbers = [
        f"w({ids[s]},{ids[t]}) = {w:.4g}" for s, t, w in zip(links.source, links.target, links.weight, strict=True)
    ]
    numbers += [f"b({ids[unit]}) = {network.biases[unit]:.4g}" for unit in np.unique(links.target)]
    if network.progress.updates and rule.state:
        numbers.append(
            "The rule's memory, in the same order: "
            + "; ".join(
                ", ".join(f"{v:.4g}" for v in change.memory[: len(rule.state)])
                for _, change in worked.changes(np.arange(network.n_links + network.n_units))
            )
        )
    return f"{text}\n{',   '.join(each.replace(' = ', '=') for each in numbers)}".replace("-", "−")


def _text(text: str, box: QRectF, size: int, is_bold: bool, painter: QPainter) -> None:
    painter.setPen(QColor(theme.current().ink))
    painter.setFont(theme.font(size, is_bold))
    painter.drawText(box, Qt.TextFlag.TextWordWrap, text)


def worksheet(
    variants: list[Variant], has_solutions: bool, paint_network: Callable[[Network, QRectF, QPainter], object]
) -> bytes:
    pages: list[list[Paint]] = []
    top = 0.0

    def room(height: float) -> QRectF:
        nonlocal top
        if top + height > _A4.height() - _MARGIN:
            pages.append([])
            top = _MARGIN
        top += height
        return QRectF(_MARGIN, top - height, _WIDTH, height)

    def write(text: str, height: float, size: int, is_bold: bool) -> None:
        box = room(height)
        pages[-1].append(partial(_text, text, box, size, is_bold))

    with theme.using(theme.LIGHT):
        for variant, (worked, questions, solutions) in enumerate(variants, 1):
            top, title = _A4.height(), "Solutions" if has_solutions else "Worksheet"
            title += f" {variant}" if len(variants) > 1 else ""
            write(f"{title}: one training step of {worked.before.name or 'the network'}", 44, 20, True)
            if not has_solutions:
                write("Name: " + "_" * 50, 34, 13, False)
                pages[-1].append(partial(paint_network, worked.before, room(_PICTURE)))
            write(givens := _givens(worked), 50 + 18 * (len(givens) // 95), 12, False)
            for number, each in enumerate(solutions if has_solutions else questions, 1):
                box = room(each.height(_WIDTH) + 40)
                pages[-1].append(partial(_text, f"{number}. {each.step.title}", box, 13, True))
                pages[-1].append(partial(each.paint, left=_MARGIN, top=box.top() + 24, width=_WIDTH))
        return pdf_of([partial(_paint_all, page) for page in pages], _A4)


def _paint_all(parts: list[Paint], painter: QPainter) -> None:
    for paint in parts:
        painter.save()
        paint(painter)
        painter.restore()
