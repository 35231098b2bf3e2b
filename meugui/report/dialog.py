"""Choosing what a report holds, beside its pages as they will be."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QRadioButton,
    QScrollArea,
    QWidget,
)

from meugui.report.preview import Preview
from meugui.report.request import Request, section_names
from meugui.text import menu_text, plain_label
from meugui.widgets.labels import caption
from meugui.widgets.layouts import hbox, vbox

_PAUSE = 300  # milliseconds after the last change, before the pages are set again
_LONGEST_NAME = 200


class ReportDialog(QDialog):
    changed = Signal()
    save_asked = Signal(str)  # the extension

    def __init__(self, parent: QWidget, request: Request) -> None:
        super().__init__(parent)
        self.setWindowTitle("Report")
        self._given = request
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self.changed)
        self.fields = {
            name: QLineEdit(getattr(request, name), maxLength=_LONGEST_NAME, cursorPosition=0)
            for name in ("title", "client", "author")
        }
        self.brief, self.full = QRadioButton("&Brief"), QRadioButton("&Full")
        self.brief.setToolTip("The main charts and tables. It says what is left out.")
        self.full.setToolTip("Every chart and table")
        (self.full if request.full else self.brief).setChecked(True)
        self.boxes: dict[str, QCheckBox] = {}
        self._sections = vbox(spacing=6)
        self.preview, self.status = Preview(), caption()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(140)
        self.progress.setAccessibleName("Progress")
        self.buttons = {
            ".xlsx": QPushButton("Save &Workbook…", autoDefault=False),
            ".html": QPushButton("Save Web Pa&ge…", autoDefault=False),
            ".pdf": QPushButton("Save &PDF…", default=True),
        }
        for extension, button in self.buttons.items():
            button.clicked.connect(lambda _=False, own=extension: self.save_asked.emit(own))
        for field in self.fields.values():
            field.textEdited.connect(self._note_change)
        self.full.toggled.connect(self._note_change)
        self._lay_out()
        room = self.screen().availableSize()
        self.resize(min(1080, room.width() - 60), min(900, room.height() - 60))

    @property
    def request(self) -> Request:
        """A section that this model lacks keeps the choice that was last made for it."""
        sections = [
            name
            for name in section_names()
            if (self.boxes[name].isChecked() if name in self.boxes else self._given.wants(name))
        ]
        title, client, author = (field.text().strip() for field in self.fields.values())
        names = {"title": title, "client": client, "author": author}
        return replace(self._given, sections=sections, full=self.full.isChecked(), **names)

    def offer(self, sections: Mapping[str, str]) -> None:
        """Their titles, by name. A later offer may only withdraw some."""
        for name in self.boxes.keys() - sections.keys():
            self.boxes.pop(name).deleteLater()
        for name in [each for each in sections if each not in self.boxes]:
            box = self.boxes[name] = QCheckBox(menu_text(sections[name]))
            box.setChecked(self._given.wants(name))
            box.toggled.connect(self._note_change)
            self._sections.addWidget(box)
        if not any(box.isChecked() for box in self.boxes.values()):
            for box in self.boxes.values():
                box.setChecked(True)
        for before, after in pairwise([self.full, *self.boxes.values()]):
            self.setTabOrder(before, after)
        self._keep_one()

    def show_status(self, text: str, done: float | None = None) -> None:
        """``done`` is the share of the work, if any is going on."""
        self.status.setText(text)
        self.progress.setVisible(done is not None)
        self.progress.setValue(round(100 * (done or 0)))

    def _note_change(self) -> None:
        self._keep_one()
        self._pause.start()

    def _keep_one(self) -> None:
        ticked = [box for box in self.boxes.values() if box.isChecked()]
        for box in self.boxes.values():
            box.setEnabled(ticked != [box])

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        form.setVerticalSpacing(4)
        for label, field in zip(
            ("&Title", "Prepared f&or", "Prepared b&y"), self.fields.values(), strict=True
        ):
            form.addRow(label, field)
        lengths = hbox(spacing=16)
        lengths.addWidget(self.brief)
        lengths.addWidget(self.full, 1)
        choices = QWidget()
        column = vbox(choices, (16, 14, 16, 8), 8)
        column.addLayout(form)
        for name, layout in (("Length", lengths), ("Sections", self._sections)):
            heading = plain_label(name)
            heading.setProperty("role", "heading")
            column.addSpacing(8)
            column.addWidget(heading)
            column.addLayout(layout)
        column.addStretch()
        side = QScrollArea(widgetResizable=True)
        side.setFrameShape(QScrollArea.Shape.NoFrame)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        side.setWidget(choices)
        side.setFixedWidth(280)
        body = hbox(spacing=0)
        body.addWidget(side)
        body.addWidget(self.preview, 1)
        close = QPushButton("Close", autoDefault=False)
        close.clicked.connect(self.reject)
        foot = hbox(margins=(16, 10, 12, 10), spacing=8)
        foot.addWidget(self.progress)
        foot.addWidget(self.status, 1)
        for button in (close, *self.buttons.values()):
            foot.addWidget(button)
        whole = vbox(self, spacing=0)
        whole.addLayout(body, 1)
        whole.addLayout(foot)
