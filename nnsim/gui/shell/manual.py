"""The docs, read without a network."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QPixmap, QTextBlockFormat, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import column, row
from nnsim.locations import docs

_PICTURE_WIDTH = 720


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("nnsim manual")
        self._pages = dict(re.findall(r"\[(.+?)\]\((\S+\.md)\)", (docs() / "README.md").read_text("utf-8")))
        self.contents, self.text, self.search = (
            QListWidget(),
            QTextBrowser(openLinks=False),
            QLineEdit(placeholderText="Find"),
        )
        self.contents.addItems(list(self._pages))
        self.contents.currentTextChanged.connect(lambda title: self.show_page(QUrl(self._pages[title])))
        self.text.anchorClicked.connect(self.show_page)
        self.contents.setSpacing(3)
        self.search.returnPressed.connect(self._find)
        for widget, name in ((self.search, "Find"), (self.contents, "Pages")):
            widget.setAccessibleName(name)
            widget.setFixedWidth(190)
        self.setLayout(row(column(self.search, self.contents), self.text, margin=8))
        self.resize(1000, 660)
        self.contents.setCurrentRow(0)

    def show_page(self, link: QUrl) -> None:
        names = list(self._pages.values())
        if (name := link.path() or names[self.contents.currentRow()]) not in names:
            return
        self.contents.setCurrentRow(names.index(name))
        markdown, document = (docs() / name).read_text("utf-8"), self.text.document()
        self.text.setMarkdown(markdown)
        for picture in re.findall(r"!\[.*?\]\((.+?)\)", markdown):
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(picture), self._picture(picture))
        document.markContentsDirty(0, document.characterCount())
        document.setDocumentMargin(18)
        for table in (frame for frame in document.rootFrame().childFrames() if isinstance(frame, QTextTable)):
            style = table.format()
            style.setCellPadding(4)
            style.setBorderBrush(theme.alpha(theme.current().line, 1))
            table.setFormat(style)
        for block in map(document.findBlockByNumber, range(document.blockCount())):
            if block.blockFormat().headingLevel() > 1:
                spaced = QTextBlockFormat()
                spaced.setTopMargin(18)
                QTextCursor(block).mergeBlockFormat(spaced)
                if re.sub(r"[^\w-]", "", block.text().lower().replace(" ", "-")) == link.fragment():
                    self.text.verticalScrollBar().setValue(
                        int(document.documentLayout().blockBoundingRect(block).top())
                    )

    def _picture(self, name: str) -> QPixmap:
        """Scaled here, as a document would drop pixels."""
        ratio = self.devicePixelRatioF()
        picture = QPixmap(docs() / name).scaledToWidth(
            int(_PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        return picture

    def _find(self) -> None:
        """The next place, on this page or a later one."""
        for _ in range(len(self._pages) + 1):
            if not self.search.text() or self.text.find(self.search.text()):
                return
            self.contents.setCurrentRow((self.contents.currentRow() + 1) % len(self._pages))
