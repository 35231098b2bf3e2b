"""Where the icons, fonts, examples and manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries both folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent

ICONS = _ROOT / "assets" / "icons"
FONTS = _ROOT / "assets" / "fonts"
STYLE_SHEET = _ROOT / "assets" / "style.qss"
EXAMPLES = _ROOT / "assets" / "examples"
DOCS = _ROOT / "docs"
