"""Curves of p99 against offered load, as an SVG.

It has no background, and its colours are mid-tones, so it suits a light page and a dark one.
"""

import math
from dataclasses import dataclass
from typing import Iterator, Sequence
from xml.sax.saxutils import escape

_WIDTH, _HEIGHT = 720, 380
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 700, 64, 328
_INK = "#768390"
_COLOURS = ("#2f81f7", "#db6d28")
_RADIUS = 4
_TITLE = "p99 latency against offered load"
_SUBTITLE = "Half Gets and half Puts, with flushes, on one core"


@dataclass(frozen=True)
class Point:
    rate: int
    p99_us: float
    was_sustained: bool


@dataclass(frozen=True)
class Curve:
    name: str
    points: Sequence[Point]


class _LogAxis:
    """Whole decades that hold the values, laid between two coordinates."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        lowest = math.floor(math.log10(min(values)))
        self._exponents = range(lowest, max(math.ceil(math.log10(max(values))), lowest + 1) + 1)
        self.ticks = [10.0**exponent for exponent in self._exponents]
        self._start = start
        self._decade = (end - start) / (len(self._exponents) - 1)

    def place(self, value: float) -> float:
        return round(self._start + (math.log10(value) - self._exponents[0]) * self._decade, 1)


def _duration(microseconds: float) -> str:
    if microseconds >= 1e6:
        return f"{microseconds / 1e6:g} s"
    return f"{microseconds / 1e3:g} ms" if microseconds >= 1e3 else f"{microseconds:g} µs"


def _text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def _rule(path: str, opacity: float) -> str:
    return f'<path d="{path}" stroke="{_INK}" stroke-opacity="{opacity}"/>'


def _marker(x: float, y: float, colour: str, is_filled: bool) -> str:
    return (f'<circle cx="{x:g}" cy="{y:g}" r="{_RADIUS}" stroke="{colour}" stroke-width="1.5" '
            f'fill="{colour if is_filled else "none"}"/>')


def _grid(across: _LogAxis, up: _LogAxis) -> Iterator[str]:
    for tick in up.ticks:
        yield _rule(f"M{_LEFT} {up.place(tick):g}H{_RIGHT}", 0.3)
        yield _text(_LEFT - 10, up.place(tick) + 4, _duration(tick), "end")
    for tick in across.ticks:
        yield _rule(f"M{across.place(tick):g} {_TOP}V{_BOTTOM}", 0.3)
        yield _text(across.place(tick), _BOTTOM + 20, f"{tick:,.0f}",
                    "end" if tick == across.ticks[-1] else "middle")
    for tick in across.ticks[:-1]:
        yield _rule("".join(f"M{across.place(tick * multiple):g} {_TOP}V{_BOTTOM}"
                            for multiple in range(2, 10)), 0.1)
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, "Calls offered a second", "middle")


def _draw(curve: Curve, colour: str, across: _LogAxis, up: _LogAxis) -> Iterator[str]:
    places = [(across.place(point.rate), up.place(point.p99_us)) for point in curve.points]
    for (x1, y1), (x2, y2), end in zip(places, places[1:], curve.points[1:]):
        dashes = "" if end.was_sustained else ' stroke-dasharray="4 4"'
        yield (f'<path d="M{x1:g} {y1:g}L{x2:g} {y2:g}" stroke="{colour}" '
               f'stroke-width="2"{dashes}/>')
    for (x, y), point in zip(places, curve.points):
        yield _marker(x, y, colour, point.was_sustained)


def _legend(curves: Sequence[Curve]) -> Iterator[str]:
    x = _RIGHT - 160
    for curve, colour, offset in zip(curves, _COLOURS, (0, 70)):
        yield _marker(x + offset - 10, 20, colour, True)
        yield _text(x + offset, 24, curve.name, style=f' fill="{colour}" font-weight="bold"')
    yield _marker(x - 10, 40, _INK, False)
    yield _text(x, 44, "the server fell behind")


def render(curves: Sequence[Curve]) -> str:
    """One curve or two."""
    points = [point for curve in curves for point in curve.points]
    across = _LogAxis([point.rate for point in points], _LEFT, _RIGHT)
    up = _LogAxis([point.p99_us for point in points], _BOTTOM, _TOP)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
        f'viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="13" fill="{_INK}">',
        f"<title>{_TITLE}</title>",
        _text(_LEFT, 24, _TITLE, style=' font-size="16" font-weight="bold"'),
        _text(_LEFT, 44, _SUBTITLE),
        *_legend(curves), *_grid(across, up),
        *(shape for curve, colour in zip(curves, _COLOURS)
          for shape in _draw(curve, colour, across, up)),
        "</svg>\n"])
