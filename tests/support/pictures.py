"""What would make a chart hard to read, found from its shapes alone."""

from itertools import combinations

from engine.narration.chart import Chart
from engine.narration.plotting.picture import Blocks, Picture, Rectangle


def faults(chart: Chart, picture: Picture) -> list[str]:
    page, words = Rectangle(0, 0, picture.width, picture.height), picture.words
    found = [f"{each.text} is clipped" for each in words if not page.holds(each.box)]
    found += [f"{a.text} meets {b.text}" for a, b in combinations(words, 2) if a.box.meets(b.box)]
    frame, texts = picture.frame.box, [each.text for each in words]
    if not chart.is_map:
        bars = [
            (Rectangle(a + 0.8, b + 0.8, c - 0.8, d - 0.8), shape.colour)
            for shape in picture.shapes
            if isinstance(shape, Blocks) and shape.colour != picture.ground
            for a, b, c, d in shape.corners.tolist()
            if min(c - a, d - b) > 1.6
        ]
        found += [f"{w.text} lies on a bar" for w in words for bar, _ in bars if bar.meets(w.box)]
        pairs = combinations(bars, 2)
        found += ["a bar hides another" for (a, x), (b, y) in pairs if x != y and a.meets(b)]
    if chart.rows and not chart.is_map:
        wanted = (each.text for each in chart.labels if round(-each.y) in picture.rows)
        found += [f"{text} is left out" for text in wanted if text not in texts]
    across = [w.text for w in words if frame.bottom < w.box.top < frame.bottom + 15]
    if len(set(across)) < max(len(across), min(2, len(chart.x.ticks))):
        found.append(f"the ticks read {across}")
    return found
