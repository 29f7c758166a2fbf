"""Line charts as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from viewsmith.evaluation.pages.markup import Markup, tag

WIDTH, HEIGHT = 520, 300
LEFT, RIGHT, TOP, BOTTOM = 58, 500, 12, 256
MOST_MARKERS = 12
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #7b3294 #8c510a #222222 #999933 #e41a1c #44aa99 #888888"

Points = Sequence[tuple[float, float]]


class Axis(NamedTuple):
    ticks: list[float]
    start_px: float
    end_px: float

    def place(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start_px + share * (self.end_px - self.start_px), 1)


def round_ticks(values: Sequence[float]) -> list[float]:
    """Return a few round numbers that span the values."""
    low, high = min(values), max(values)
    if high - low < 1e-9:
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    unit = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (unit * factor) <= 6)
    return [count * step for count in range(math.floor(low / step), math.ceil(high / step) + 1)]


def colours_for(names: Sequence[str]) -> dict[str, str]:
    """Give each name the colour that it keeps in every chart."""
    colours = COLOURS.split()
    return {name: colours[number % len(colours)] for number, name in enumerate(names)}


def line_chart(
    title: str,
    x_label: str,
    lines: Mapping[str, Points],
    colours: Mapping[str, str],
    levels: Mapping[str, float] | None = None,
) -> Markup:
    """`levels` are dashed across the chart. With no line to draw there is no chart."""
    lines, levels = {name: line for name, line in lines.items() if line}, levels or {}
    if not lines:
        return Markup()
    xs, ys = zip(*(point for line in lines.values() for point in line), strict=True)
    x, y = Axis(round_ticks(xs), LEFT, RIGHT), Axis(round_ticks([*ys, *levels.values()]), BOTTOM, TOP)

    def across(value: float, **style: str) -> Markup:
        return tag("line", x1=LEFT, x2=RIGHT, y1=y.place(value), y2=y.place(value), **style)

    parts = [tag("text", x_label, x=(LEFT + RIGHT) / 2, y=HEIGHT - 6, text_anchor="middle")]
    parts += [tag("text", f"{tick:g}", x=x.place(tick), y=BOTTOM + 18, text_anchor="middle") for tick in x.ticks]
    parts += [tag("text", f"{tick:g}", x=LEFT - 8, y=y.place(tick) + 4, text_anchor="end") for tick in y.ticks]
    parts += [across(tick, stroke="#e4e4e4") for tick in y.ticks]
    parts += [across(level, stroke=colours[name], stroke_dasharray="6 4") for name, level in levels.items()]
    for name, line in lines.items():
        placed = [(x.place(a), y.place(b)) for a, b in line]
        path = " ".join(f"{a},{b}" for a, b in placed)
        parts.append(tag("polyline", tag("title", name), points=path, stroke=colours[name]))
        if len(placed) <= MOST_MARKERS:
            parts += [tag("circle", tag("title", name), cx=a, cy=b, r=3, fill=colours[name]) for a, b in placed]
    legend = [
        tag("li", tag("i", style=f"border-top: 3px {'dashed' if name in levels else 'solid'} {colours[name]}"), name)
        for name in (*lines, *levels)
    ]
    chart = tag("svg", *parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label=f"{title} against {x_label}")
    return tag("figure", tag("figcaption", title), chart, tag("ul", *legend), class_="chart")
