"""Steps through a worked training step, forwards and back, with the flow on the canvas."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QHideEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QScrollArea

from nnsim.gui.canvas.spotlight import Spotlight
from nnsim.gui.parts import theme
from nnsim.gui.parts.forms import FormDialog
from nnsim.gui.parts.frame import Frame
from nnsim.gui.parts.pictures import save_bytes
from nnsim.gui.parts.widgets import Check, button, row
from nnsim.gui.views import worksheet
from nnsim.gui.views.pane import Body, Pane, Surroundings
from nnsim.gui.views.typesetting import SetStep
from nnsim.network.network import Network, Role
from nnsim.optimisers.explaining import Sketch
from nnsim.tables.table import Table
from nnsim.views.convolution import WorkedSlide
from nnsim.views.figure import Dots, Figure, Line, Mark, Subject, span_of
from nnsim.views.worked import Worked, WorkedStep

_SKETCH_HEIGHT, _SLIDE_HEIGHT = 190, 170


class _Page(NamedTuple):
    worked: Worked | WorkedSlide
    place: int
    set_step: SetStep
    is_question: bool
    made_for: tuple[object, ...]


def _figure_of(sketch: Sketch) -> Figure:
    marks: list[Mark] = [Line(*sketch.curve, "muted", 1.5)]
    marks += [
        Dots(np.array([x]), np.array([y]), k, 10, label=name) for k, (name, (x, y)) in enumerate(sketch.points.items())
    ]
    return Figure(marks, span_of(sketch.curve[0], margin=0.2), span_of(sketch.curve[1], margin=0.2), sketch.titles)


class WorkedPane(Pane):
    ID, TITLE = "worked-step", "Worked step"

    def __init__(self, around: Surroundings) -> None:
        self._scroll = scroll = QScrollArea(widgetResizable=True)
        super().__init__(self.TITLE, around, scroll)
        self._sheet = Body(self)
        scroll.setWidget(self._sheet)
        self.page: _Page | None = None
        self._place, self._is_revealed = 0, False
        self.hides = Check("Hide answers")
        self.hides.clicked.connect(lambda: self.go(0))
        self._back, self._next = button("Back", lambda: self.go(-1)), button("Next", lambda: self.go(1), "primary")
        self._worksheet = button("Worksheet…", self.save_worksheet)
        self.tools.addLayout(row(self._back, self._next, self.hides, None, self._worksheet))
        self.document.selection_changed.connect(self._start_at_selection)
        self.document.replaced.connect(lambda: self.go(-self._place))

    def _start_at_selection(self) -> None:
        if self.document.network.slidings:
            self._place = 0

    def go(self, steps: int) -> None:
        """Next first reveals a hidden answer. After the last step it makes the change, and takes the next pattern."""
        page, bar = self.page, self._scroll.verticalScrollBar()
        if steps > 0 and theme.is_presenting() and bar.value() < bar.maximum():  # a presenter's remote cannot scroll
            bar.triggerAction(bar.SliderAction.SliderPageStepAdd)
            return
        bar.setValue(0)
        if steps > 0 and page and self.hides.isChecked() and not self._is_revealed and self._place:
            self._is_revealed = True
        elif steps > 0 and page and self._place >= len(page.worked.steps) - 1:
            self._apply(page)
        else:
            self._place, self._is_revealed = max(self._place + steps, 0), steps < 0
        self.refresh()

    def _apply(self, page: _Page) -> None:
        if isinstance(page.worked, WorkedSlide):  # it goes round again
            self._place = 0
            return
        self.document.about_to_edit.emit()
        if page.made_for[0] is self.document.network:
            after, epochs = page.worked.after, self.document.network.progress.epochs
            after = replace(after, progress=replace(after.progress, epochs=epochs))
            self.document.edit(
                "Worked step", lambda project: replace(project, network=after, origin=project.origin or project.network)
            )
            self._place, self._is_revealed = 0, False
            self.document.show_pattern(self.document.pattern_index + len(page.worked.batch))

    def work(self, subject: Subject) -> Callable[[], _Page]:
        made_for = subject.project.network, subject.project.rule, subject.shown, subject.units, subject.drawn
        last, colours, wanted = self.page, theme.current(), self._place
        is_question, size = self.hides.isChecked() and not self._is_revealed, int(17 * theme.current().weight ** 0.6)

        def page() -> _Page:
            is_same = (
                last
                and all(a is b for a, b in zip(made_for, last.made_for, strict=True))
                and last.worked.index == subject.index
            )
            worked = last.worked if last and is_same else (WorkedSlide if subject.network.slidings else Worked)(subject)
            place = min(wanted, len(worked.steps) - 1)
            return _Page(
                worked,
                place,
                SetStep.of(worked.steps[place], size, colours, is_question),
                is_question and place > 0,
                made_for,
            )

        return page

    def show_result(self, result: _Page) -> None:
        self.page, steps = result, result.worked.steps
        self._place = min(self._place, len(steps) - 1)
        self._back.setEnabled(result.place > 0)
        slides = isinstance(result.worked, WorkedSlide)
        is_last = result.place == len(steps) - 1 and not slides
        self._next.setText("Reveal" if result.is_question else "Apply" if is_last else "Next")
        advice = "Select up to 12 units to work through those." if result.worked.is_partial else ""
        self.caption.setText("Next slides the window on. Click a unit of any map to start there." if slides else advice)
        self._worksheet.setVisible(not slides)
        self._sheet.update()
        self._light_up()

    def _light_up(self) -> None:
        page = self.page if self.body.isVisible() else None
        if page is None or page.made_for[0] is not self.document.network:
            self.around.canvas.spotlight.show(None)
            return
        step, network = page.set_step.step, page.worked.before
        if isinstance(page.worked, WorkedSlide):
            self.around.canvas.spotlight.show(Spotlight(network, step.units, step.links, False, step.units[:0], {}))
            return
        steps = page.worked.steps
        known = steps[: page.place if page.is_question else page.place + 1]
        waiting = [each.units for each in steps[len(known) :] if each.phase == "forward"]
        deltas = {int(each.units[0]): each.equations[-1].result for each in known if each.phase == "backward"}
        light = Spotlight(
            network,
            step.units,
            step.links,
            step.phase == "backward",
            np.concatenate([step.units[:0], *waiting]),
            deltas,
        )
        self.around.canvas.spotlight.show(light)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.around.canvas.spotlight.show(None)

    def picture_size(self) -> QSize:
        return QSize(self._sheet.width(), self._sheet.minimumHeight())

    def paint(self, painter: QPainter) -> None:
        if (page := self.page) is None:
            return
        step: WorkedStep = page.set_step.step
        width, font = self._sheet.width() - 8, theme.font(14, bold=True)
        painter.fillRect(self._sheet.rect(), QColor(theme.current().paper))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(font)
        painter.setPen(QColor(theme.current().signal if step.phase == "backward" else theme.current().ink))
        painter.drawText(QRectF(4, 6, width, 40), f"{page.place + 1}/{len(page.worked.steps)}  {step.title}")
        top = font.pixelSize() + 22.0
        if step.sketch and not page.is_question:
            Frame.within(_figure_of(step.sketch), QRectF(0, top, width, _SKETCH_HEIGHT)).paint(painter)
            top += _SKETCH_HEIGHT + 6
        for figure in step.figures:
            line = theme.font(12).pixelSize() + 8
            height = _SLIDE_HEIGHT if figure.is_square else min(np.ptp(figure.up), 6) * line + 2 * line
            Frame.within(figure, QRectF(0, top, width, height)).paint(painter)
            top += height
        page.set_step.paint(painter, 4, top, width)
        self._sheet.setMinimumHeight(int(top + page.set_step.height(width)))

    def table(self) -> Table:
        return self.page.worked.table if self.page else Table(())

    def save_worksheet(self) -> None:
        if self.page is None or self.body.isHidden() or not isinstance(worked := self.page.worked, Worked):
            return
        files, document = self.around.files, self.document
        subject = Subject(document.project, document.patterns, worked.index, document.units)
        unknown = np.flatnonzero(worked.before.units.role != Role.INPUT)

        def paint_network(network: Network, area: QRectF, painter: QPainter) -> None:
            self.around.canvas.painting.paint_figure(painter, area, unknown, True, network)

        def save(paths: list[Path], variants: list[worksheet.Variant]) -> None:
            for path, has_solutions in zip(paths, (False, True), strict=True):
                content = worksheet.worksheet(variants, has_solutions, paint_network)
                files.write(path, partial(lambda content, path, _: save_bytes(content, path), content))

        def typeset(sheets: worksheet.Sheets) -> None:
            for path in files.destination("Save the questions", (".pdf",), "worksheet"):
                for other in files.destination("Save the solutions", (".pdf",), f"{path.stem}_solutions"):
                    files.tasks.start(
                        "Typesetting",
                        lambda task: worksheet.variants_of(subject, sheets, task.report),
                        partial(save, [path, other]),
                    )

        FormDialog(self, worksheet.Sheets(), typeset).open()
