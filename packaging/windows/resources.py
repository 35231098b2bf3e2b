"""The pictures and the version that Windows shows for the programs and their installer."""

import re
from importlib.metadata import version
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from meugui.resources import ICONS

_ICON_SIDES = (256, 64, 48, 40, 32, 24, 20, 16)
_BANNER_SIZE = (328, 628)  # twice what NSIS asks for, to stay sharp on a dense screen


def draw_icon(path: Path) -> None:
    largest, *others = icons = [_icon(side) for side in _ICON_SIDES]
    largest.save(path, sizes=[icon.size for icon in icons], append_images=others)


def draw_banner(path: Path) -> None:
    banner, icon = Image.new("RGB", _BANNER_SIZE, "#1b3358"), _icon(256)
    banner.paste(icon, ((banner.width - icon.width) // 2, 90), icon)
    banner.save(path)


def version_info() -> object:
    """“Open with” and the Task Manager call a program by its description."""
    from PyInstaller.utils.win32 import versioninfo as info  # imports on Windows only

    release = version("meugui")
    numbers = (*map(int, re.findall(r"\d+", release)[:3]), 0)
    texts = {"FileDescription": "meugui", "ProductName": "meugui", "ProductVersion": release}
    english = info.StringTable("040904B0", [info.StringStruct(*each) for each in texts.items()])
    languages = info.VarStruct("Translation", [0x0409, 0x04B0])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers),
        [info.StringFileInfo([english]), info.VarFileInfo([languages])],
    )


def _icon(side: int) -> Image.Image:
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICONS / "app.svg")).render(painter)
    return ImageQt.fromqimage(image)
