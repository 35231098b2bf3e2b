"""The diagram as a picture. Always in the light theme, and without need of a window."""

import math
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QImage, QImageWriter, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from engine import Diagram, FormatError
from engine.arrays import Floats
from engine.files import write_atomically
from engine.formats.markup import printable
from engine.layout.curves import trace
from meugui.canvas import captions, ink
from meugui.canvas.artist import Artist
from meugui.canvas.frame import caption_box
from meugui.canvas.scene import Scene
from meugui.theme import LIGHT

FORMATS = {"PNG image": (".png",), "SVG drawing": (".svg",), "PDF document": (".pdf",)}

_MARGIN = 16
_MOST_PIXELS = 40e6
_LONGEST_IMAGE = 30_000
_LONGEST_PAGE = 14_400  # points; PDF readers refuse more


def svg(diagram: Diagram | Scene) -> str:
    scene, frame = _framed(diagram)
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(96)
    generator.setSize(frame.size().toSize())
    generator.setViewBox(QRectF(0, 0, frame.width(), frame.height()))
    generator.setTitle(scene.diagram.title or "Influence diagram")
    generator.setDescription("")
    with QPainter(generator) as painter:
        _draw(painter, scene, frame, 1.0)
    return printable(bytes(buffer.data().data()).decode())


def size(scene: Scene) -> Floats:
    """The width and the height of its picture."""
    _, frame = _framed(scene)
    return np.array([frame.width(), frame.height()])


def image(diagram: Diagram | Scene, scale: float = 2.0) -> QImage:
    """At ``scale`` pixels for each unit, or fewer if the image would be huge."""
    scene, frame = _framed(diagram)
    width, height = frame.width(), frame.height()
    scale = min(
        scale, math.sqrt(_MOST_PIXELS / width / height), _LONGEST_IMAGE / max(width, height)
    )
    pixels = QSize(math.ceil(width * scale), math.ceil(height * scale))
    result = QImage(pixels, QImage.Format.Format_RGB32)
    result.fill(LIGHT.surface)
    with QPainter(result) as painter:
        _draw(painter, scene, frame, scale, zoom=scale)
    # So that a document shows it at its natural size.
    result.setDotsPerMeterX(round(scale * 96 / 0.0254))
    result.setDotsPerMeterY(result.dotsPerMeterX())
    return result


def export(diagram: Diagram | Scene, path: Path | str) -> None:
    """Write a PNG, SVG or PDF file, as the extension says."""
    suffix, buffer = Path(path).suffix.lower(), QBuffer()
    if suffix == ".svg":
        buffer.setData(svg(diagram).encode())
    elif suffix == ".png":
        QImageWriter(buffer, b"png").write(image(diagram))
    elif suffix == ".pdf":
        _write_pdf(diagram, buffer)
    else:
        raise FormatError(f"A picture's name must end in .png, .svg or .pdf: “{Path(path).name}”.")
    write_atomically(path, bytes(buffer.data().data()))


def _write_pdf(diagram: Diagram | Scene, buffer: QBuffer) -> None:
    scene, frame = _framed(diagram)
    scale = min(0.75, _LONGEST_PAGE / max(frame.width(), frame.height()))
    points = QSizeF(math.ceil(frame.width() * scale), math.ceil(frame.height() * scale))
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(scene.diagram.title)
    writer.setResolution(72)
    writer.setPageSize(
        QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
    )
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        _draw(painter, scene, frame, scale)


def _framed(diagram: Diagram | Scene) -> tuple[Scene, QRectF]:
    scene = diagram if isinstance(diagram, Scene) else Scene(diagram)
    box = scene.bounds()
    arcs = trace(scene.courses(np.arange(len(scene.arcs))), 8).reshape(-1, 2)
    words = [each.box for each in captions.placed(scene, np.arange(len(scene.arcs)))]
    if (caption := caption_box(scene)) is not None:
        words.append(caption)
    points = np.concatenate([np.zeros((1, 2)) if box is None else box, arcs, *words])
    corners = [np.floor(points.min(axis=0)) - _MARGIN, np.ceil(points.max(axis=0)) + _MARGIN]
    return scene, ink.rectangle(np.array(corners))


def _draw(painter: QPainter, scene: Scene, frame: QRectF, scale: float, zoom: float = 1.0) -> None:
    painter.scale(scale, scale)
    painter.translate(-frame.topLeft())
    painter.fillRect(frame, LIGHT.surface)
    artist = Artist(painter, scene, LIGHT, zoom, hurried=False)
    list(artist.ground(scene.notes))
    list(artist.draw(np.arange(len(scene.nodes)), np.arange(len(scene.arcs))))
