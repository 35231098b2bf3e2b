"""Dressing the application in the light or the dark theme.

Any widget may ask for a look with ``setProperty("role", ...)``; see ``assets/style.qss``.
"""

from string import Template

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QFontDatabase, QFontInfo, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from meugui.resources import FONTS, ICONS, STYLE_SHEET
from meugui.theme import DARK, LIGHT, Theme, mix

_SCHEMES = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}


def apply(app: QApplication) -> None:
    """Call once, before any window is made."""
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(ICONS / "app.svg")))
    if not QFontInfo(app.font()).family():  # a machine with no fonts would show boxes for letters
        for file in FONTS.glob("*.otf"):
            QFontDatabase.addApplicationFont(str(file))
    font = app.font()
    if font.family() == "Sans Serif":  # the desktop has no font of its own choosing
        font.setFamilies(["Inter", "Noto Sans", font.family()])
        font.setPointSizeF(9.75)
        app.setFont(font)
    app.styleHints().setColorScheme(_SCHEMES[chosen()])
    app.styleHints().colorSchemeChanged.connect(_dress)
    _dress()


def chosen() -> str:
    """The user's choice: "system", "light" or "dark"."""
    choice = str(QSettings().value("theme"))
    return choice if choice in _SCHEMES else "system"


def choose(choice: str) -> None:
    QSettings().setValue("theme", choice)
    QGuiApplication.styleHints().setColorScheme(_SCHEMES[choice])  # for title bars and dialogs
    _dress()


def _dress() -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    scheme = app.styleHints().colorScheme() if chosen() == "system" else _SCHEMES[chosen()]
    theme = DARK if scheme == Qt.ColorScheme.Dark else LIGHT
    shades = _shades(theme)
    sheet = Template(STYLE_SHEET.read_text(encoding="utf-8")).substitute(
        shades, controls=(ICONS / "controls").as_posix()
    )
    if sheet != app.styleSheet():
        # Widgets under a style sheet keep their old palette, so it comes off for the change.
        app.setStyleSheet("")
        app.setPalette(_palette(shades))
        app.setStyleSheet(sheet)


def _shades(theme: Theme) -> dict[str, str]:
    colours = {name: value for name, value in vars(theme).items() if isinstance(value, str)}
    return colours | {
        "raised": mix(theme.window, theme.text, 0.05) if theme is DARK else theme.surface,
        "stripe": mix(theme.surface, theme.text, 0.025),
        "hover": mix(theme.window, theme.text, 0.07),
        "pressed": mix(theme.window, theme.text, 0.13),
        "edge": mix(theme.border, theme.muted, 0.25),
        "faint": mix(theme.muted, theme.window, 0.4),
        "tint": mix(theme.surface, theme.accent, 0.24 if theme is DARK else 0.16),
        "solid": LIGHT.accent,  # white text is legible on it in both themes
        "solid_hover": mix(LIGHT.accent, theme.text, 0.15),
        "notice": mix(theme.surface, theme.accent, 0.1),
    }


def _palette(shades: dict[str, str]) -> QPalette:
    role = QPalette.ColorRole
    texts = role.WindowText, role.Text, role.ButtonText
    palette = QPalette(QColor(shades["window"]))
    for shade, roles in {
        "window": [role.Window, role.Button],
        "surface": [role.Base],
        "stripe": [role.AlternateBase],
        "raised": [role.ToolTipBase, role.Light],
        "text": [*texts, role.ToolTipText, role.HighlightedText],
        "muted": [role.PlaceholderText],
        "tint": [role.Highlight],
        "accent": [role.Accent, role.Link, role.LinkVisited],
        "border": [role.Mid, role.Midlight],
        "edge": [role.Dark],
    }.items():
        for each in roles:
            palette.setColor(each, QColor(shades[shade]))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(shades["faint"]))
    return palette
