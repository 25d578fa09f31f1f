"""Works a window with mouse and key events alone, which go through Qt as a person's would."""

from contextlib import contextmanager

from PySide6.QtCore import QMimeData, QPoint, QPointF, QRectF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QWidget,
)

LEFT, PLAIN, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
RIGHT = Qt.MouseButton.RightButton


class User:
    def __init__(self, window, qtbot):
        self.window, self.document, self.canvas, self._qtbot = window, window.document, window.canvas, qtbot
        self.actions = 0
        window.showNormal()
        window.resize(1366, 768)
        self.activate()

    def activate(self):
        top = QApplication.activeModalWidget() or self.window
        top.activateWindow()
        self.until(top.isActiveWindow)

    @property
    def network(self):
        return self.document.network

    @property
    def notices(self):
        return " ".join(self.window.notices.texts.values())

    def until(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def settle(self):
        """Wait until nothing more is under way."""
        window = self.window
        for _ in range(2):
            QTest.qWait(1)
            self.until(lambda: all(each.is_settled for each in (*window.views.panes.values(), window.exercise_bar)))
            self.until(lambda: not (window.tasks.running or window.controller.is_running) and window.probe.is_settled)

    def _done(self):
        self.actions += 1
        QTest.qWait(1)

    @staticmethod
    def _keyboard():
        top = QApplication.activePopupWidget() or QApplication.activeModalWidget() or QApplication.activeWindow()
        return top.focusWidget() or top

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._keyboard(), combination.key(), combination.keyboardModifiers())
            self._done()

    def type(self, text):
        """Ends with Enter."""
        QTest.keyClicks(self._keyboard(), text)
        self.press("Return")

    def fill(self, name, text):
        self.activate()
        self.click(self.find(name))
        self.press("Ctrl+A")
        self.type(text)

    def fill_in(self, **texts):
        """Several fields of a dialog, by their names, and then Return."""
        self.activate()
        for name, text in texts.items():
            self.click(self.find(name))
            self.press("Ctrl+A")
            QTest.keyClicks(QApplication.focusWidget(), text)
        self.press("Return")
        self.settle()
        self.activate()

    def choose(self, name, text):
        box = self.find(name)
        QTest.mouseClick(box, LEFT)
        self.press("Home", *["Down"] * box.findText(text, Qt.MatchFlag.MatchStartsWith), "Return")
        self.activate()
        assert box.currentText().startswith(text)

    def command(self, title, waits=True):
        self.press("Ctrl+K")
        self.until(lambda: isinstance(QApplication.focusWidget(), QLineEdit) and not self.window.isActiveWindow())
        self.type(title)
        if waits:  # not for a dialog that `answering` closes at once
            self.activate()

    def find(self, name):
        """A visible widget by its caption or its accessible name."""
        found = [
            each
            for each in (QApplication.activeModalWidget() or self.window).findChildren(QWidget)
            if each.isVisible()
            and (
                each.accessibleName() == name
                or (
                    isinstance(each, QAbstractButton)
                    and not each.accessibleName().endswith(" tool")
                    and each.text().replace("&", "").strip() == name
                )
            )
        ]
        assert found, f"'{name}' is not on show"
        return found[0]

    def _point(self, widget, at):
        at = QRectF(widget.rect()).center() if at is None else at
        return widget.window().windowHandle(), widget.mapTo(widget.window(), at).toPoint()

    def click(self, widget, at=None, modifier=PLAIN, button=LEFT):
        window, point = self._point(self.find(widget) if isinstance(widget, str) else widget, at)
        QTest.mouseClick(window, button, modifier, point)
        self._done()

    def double_click(self, widget, at=None):
        window, point = self._point(widget, at)
        QTest.mouseDClick(window, LEFT, PLAIN, point)
        self._done()

    def drag(self, widget, *places, modifier=PLAIN, button=LEFT, release=True):
        window, start = self._point(widget, places[0])
        QTest.mousePress(window, button, modifier, start)
        for place in places[1:]:
            end = self._point(widget, place)[1]
            for point in ((start + end) / 2, start := end):
                QTest.mouseMove(window, point)
                QTest.qWait(1)
        if release:
            QTest.mouseRelease(window, button, modifier, start)
        self._done()

    def hover(self, widget, at):
        QTest.mouseMove(*self._point(widget, at))
        self._done()

    def scroll(self, at, notches, widget=None, modifier=PLAIN):
        event = QWheelEvent(
            at,
            at,
            QPoint(),
            QPoint(0, 120 * notches),
            Qt.MouseButton.NoButton,
            modifier,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(widget or self.canvas, event)
        self._done()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(QPointF(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        self.settle()

    @contextmanager
    def answering(self, *answers):
        """For dialogs that block: each answer is a button's caption, or a path to type."""
        waiting, timer = list(answers), QTimer(interval=5)

        def answer():
            if waiting and isinstance(dialog := QApplication.activeModalWidget(), QFileDialog | QMessageBox):
                if isinstance(given := waiting.pop(0), str):
                    QTest.mouseClick(self.find(given), LEFT)
                else:
                    entry = dialog.findChild(QLineEdit, "fileNameEdit")
                    entry.setText(str(given))
                    QTest.mouseClick(dialog.findChild(QDialogButtonBox).buttons()[0], LEFT)

        timer.timeout.connect(answer)
        timer.start()
        yield
        self.until(lambda: not waiting)
        timer.stop()

    def draw(self, sizes, across=0.5, down=0.5):
        """Double-click and type, which is one gesture."""
        self.double_click(self.canvas, QPointF(self.canvas.width() * across, self.canvas.height() * down))
        self.type(sizes)
        self.actions -= 1

    def view(self, title):
        view = next(view for view, each in self.window.views.entries.items() if each.title == title)
        if (number := list(self.window.views.entries).index(view) + 1) < 10:
            self.press(f"Alt+{number}")
        else:
            self.command(title)
        self.settle()
        return self.window.views.panes[view]

    def train(self):
        self.choose("Pace", "Unlimited")
        self.canvas.setFocus()
        self.press("Space")
        self.settle()

    def offered(self, widget, at=None):
        """Right-click, and give the titles in the menu."""
        self.click(widget, at, button=RIGHT)
        return [each.text() for each in QApplication.activePopupWidget().actions() if each.text()]

    def pick(self, title):
        """From the menu that is open."""
        menu = QApplication.activePopupWidget()
        action = next(each for each in menu.actions() if each.text().startswith(title))
        QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(action).center())
        self._done()
        self.activate()

    def frame(self, layer):
        return self.canvas.camera.rect(self.canvas.viewport.scene.blocks[self.network.layer(layer).id].frame)

    def title(self, layer):
        return QPointF(self.frame(layer).center().x(), self.frame(layer).top() - 8)

    def port(self, layer):
        return QPointF(self.frame(layer).right(), self.frame(layer).center().y())

    def unit(self, row):
        return QPointF(*self.canvas.viewport.pixels[row].tolist())
