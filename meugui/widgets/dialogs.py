"""Questions and messages that wait for an answer. Their text is never read as markup."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from meugui import theme

ACCEPT = QMessageBox.ButtonRole.AcceptRole
DESTROY = QMessageBox.ButtonRole.DestructiveRole
REJECT = QMessageBox.ButtonRole.RejectRole


def ask(
    parent: QWidget | None,
    question: str,
    explanation: str,
    answers: Mapping[str, QMessageBox.ButtonRole],
    icon: str = "warning",
    details: str = "",
) -> str:
    """The chosen answer. The first harmless one is the default, and Escape gives the last."""
    box = QMessageBox(parent)
    box.setWindowTitle("meugui")
    box.setIconPixmap(theme.icon(icon).pixmap(40))
    box.setText(question)
    box.setInformativeText(explanation)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    buttons = [box.addButton(text, role) for text, role in answers.items()]
    box.setDefaultButton(next(each for each in buttons if box.buttonRole(each) != DESTROY))
    box.setEscapeButton(buttons[-1])
    box.exec()
    box.deleteLater()
    return (box.clickedButton() or buttons[-1]).text()


def complain(parent: QWidget | None, what: str, why: str, details: str = "") -> None:
    ask(parent, what, why, {"OK": ACCEPT}, "error", details)


def last_folder() -> Path:
    return Path(str(QSettings().value("folder", str(Path.cwd()))))


def choose_to_open(parent: QWidget, kinds: Mapping[str, tuple[str, ...]]) -> Path | None:
    """``kinds`` gives the extensions of each kind of file."""
    filters = ";;".join([*_filters(kinds), "All files (*)"])
    name, _ = QFileDialog.getOpenFileName(parent, "Open", str(last_folder()), filters)
    return _remembering_folder(Path(name)) if name else None


def choose_to_write(
    parent: QWidget, title: str, suggestion: Path, kinds: Mapping[str, tuple[str, ...]]
) -> Path | None:
    """A path with the extension of one of ``kinds``, which the user is willing to replace."""
    by_filter = dict(zip(_filters(kinds), kinds.values(), strict=True))
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(by_filter))
    if not name:
        return None
    path = Path(name)
    if not any(path.suffix.lower() in extensions for extensions in kinds.values()):
        path = path.with_name(path.name + by_filter.get(chosen, next(iter(kinds.values())))[0])
        # The dialog asked about the name as typed, not about this one.
        question = f"“{path.name}” already exists. Replace it?"
        answers = {"Replace": DESTROY, "Cancel": REJECT}
        if path.exists() and ask(parent, question, "", answers) == "Cancel":
            return None
    return _remembering_folder(path)


def _filters(kinds: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [f"{name} ({' '.join('*' + e for e in endings)})" for name, endings in kinds.items()]


def _remembering_folder(path: Path) -> Path:
    QSettings().setValue("folder", str(path.parent))
    return path
