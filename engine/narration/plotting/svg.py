"""A picture as SVG, with its text as text."""

from html import escape

from engine.arrays import Floats
from engine.formats.markup import printable
from engine.narration.plotting.picture import (
    DASHES,
    RING,
    Blocks,
    Discs,
    Fill,
    Picture,
    Shape,
    Stroke,
    Words,
)


def svg(picture: Picture, family: str, title: str, description: str = "") -> str:
    width, height = picture.width, picture.height
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" font-family="{escape(family)}, sans-serif" '
        f'font-size="{picture.font_size:g}" role="img">',
        f"<title>{escape(title)}</title><desc>{escape(description)}</desc>",
        f'<rect width="{width:g}" height="{height:g}" fill="{picture.ground}"/>',
        *map(_element, picture.shapes),
        "</svg>",
    ]
    return printable("\n".join(lines))


def _element(shape: Shape) -> str:
    match shape:
        case Words(text, box, colour, anchor):
            x = {"start": box.left, "middle": (box.left + box.right) / 2, "end": box.right}[anchor]
            place = f'x="{x:.1f}" y="{shape.baseline:.1f}" text-anchor="{anchor}"'
            place += ' font-weight="600"' * shape.bold
            return f'<text {place} fill="{colour}">{escape(text, quote=False)}</text>'
        case Stroke(points, colour, width, dashed):
            dashes = f' stroke-dasharray="{DASHES[0]},{DASHES[1]}"' * dashed
            pen = f'stroke="{colour}" stroke-width="{width:g}" stroke-linejoin="round"{dashes}'
            return f'<polyline points="{_listed(points)}" fill="none" {pen}/>'
        case Fill(points, colour, opacity):
            paint = f'fill="{colour}" fill-opacity="{opacity:g}" fill-rule="evenodd"'
            return f'<polygon points="{_listed(points)}" {paint}/>'
        case Blocks(corners, colour):
            path = (f"M{a:.1f} {b:.1f}H{c:.1f}V{d:.1f}H{a:.1f}Z" for a, b, c, d in corners.tolist())
            return f'<path d="{"".join(path)}" fill="{colour}"/>'
        case Discs(points, colour, radius, opacity, inside):
            paint = f'fill="{inside or colour}" fill-opacity="{opacity:g}"'
            if inside:
                paint, radius = (
                    f'{paint} stroke="{colour}" stroke-width="{RING}"',
                    radius - RING / 2,
                )
            discs = (
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}"/>' for x, y in points.tolist()
            )
            return f"<g {paint}>{''.join(discs)}</g>"


def _listed(points: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())
