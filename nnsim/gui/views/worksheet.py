"""A worked step as a PDF: the network and the questions, then the solutions."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from nnsim.gui.parts import theme
from nnsim.gui.parts.pictures import Paint, pdf_of
from nnsim.gui.views.typesetting import SetStep
from nnsim.views.worked import Worked

_A4 = QSize(794, 1123)
_MARGIN, _WIDTH, _PICTURE = 64, 666, 300
_MOST_GIVEN = 60


def set_steps(worked: Worked) -> tuple[list[SetStep], list[SetStep]]:
    """The questions and the solutions."""
    questions, solutions = (
        [SetStep.of(step, 15, theme.LIGHT, hidden) for step in worked.steps] for hidden in (True, False)
    )
    return questions, solutions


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
    worked: Worked,
    questions: list[SetStep],
    solutions: list[SetStep],
    paint_network: Callable[[QPainter, QRectF], object],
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
        for title, steps in (("Worksheet", questions), ("Solutions", solutions)):
            top = _A4.height()
            write(f"{title}: one training step of {worked.before.name or 'the network'}", 44, 20, True)
            if steps is questions:
                pages[-1].append(partial(lambda area, painter: paint_network(painter, area), room(_PICTURE)))
                write(givens := _givens(worked), 50 + 18 * (len(givens) // 95), 12, False)
            for number, each in enumerate(steps, 1):
                box = room(each.height(_WIDTH) + 40)
                pages[-1].append(partial(_text, f"{number}. {each.step.title}", box, 13, True))
                pages[-1].append(partial(each.paint, left=_MARGIN, top=box.top() + 24, width=_WIDTH))
        return pdf_of([partial(_paint_all, page) for page in pages], _A4)


def _paint_all(parts: list[Paint], painter: QPainter) -> None:
    for paint in parts:
        painter.save()
        paint(painter)
        painter.restore()
