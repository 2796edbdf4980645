"""A slider over the level or over a parameter. Each stop holds an answer that is proved."""

import base64
import io
import math
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from functools import singledispatch
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.image import imsave

from symmorse import morse
from symmorse.analysis import Analysis, Shape
from symmorse.analysis.families import FamilyAnalysis
from symmorse.analysis.levels import LevelRange, level_ranges
from symmorse.budget import Budget
from symmorse.exact import Floats
from symmorse.families.result import Diagram
from symmorse.networks import Network
from symmorse.report import wording
from symmorse.report.of_families import counts_text
from symmorse.report.plots import sampling, style, write_picture
from symmorse.topology import Barcode

MOST_STOPS, MOST_PICTURED = 60, 10
_SECONDS, _PIXELS, _SLICES = 5, 320, 12


class Stop(NamedTuple):
    where: str
    answer: str
    picture: str | None = None


class Slider(NamedTuple):
    name: str
    stops: Sequence[Stop]
    caption: str = ""


def encoded(write: Callable[[Any], object]) -> str:
    """What is written to a file, for a `data:` address."""
    write(file := io.BytesIO())
    return base64.b64encode(file.getvalue()).decode()


@singledispatch
def slider_of(result: Any) -> Slider | None:
    return None


slider_of.register(Analysis, lambda result: _over_levels((result.window or result).scalar))
slider_of.register(Shape, lambda result: slider_of(result.barcode))
slider_of.register(Barcode, lambda result: _over_levels(result.network))
slider_of.register(FamilyAnalysis, lambda result: slider_of(result.diagram))


def _between(low: float, name: str, high: float) -> str:
    """Rounded inward, with as many digits as keep the ends apart."""
    for digits in range(5, 18):
        left = Context(digits, ROUND_CEILING).create_decimal(low)
        if left < (right := Context(digits, ROUND_FLOOR).create_decimal(high)):
            break
    ends = [
        f"{left.normalize():f} < " * (low > -math.inf),
        f" < {right.normalize():f}" * (high < math.inf),
    ]
    return name.join(ends).replace("-", "−")


def _thinned[T](items: Sequence[T]) -> Sequence[T]:
    return items[:: math.ceil(len(items) / MOST_STOPS)]


def _over_levels(network: Network | None) -> Slider | None:
    if network is None or network.domain is None or network.inputs > 3:
        return None
    if not (ranges := level_ranges(network, Budget(_SECONDS))):
        return None
    heights = None
    if network.inputs <= 2:
        pixels = sampling.resolution(network, _PIXELS)
        _, x = sampling.grid(sampling.floats(network.domain.sides, 2), pixels)
        heights = sampling.values(network, x).reshape(-1, pixels)
    stops = [
        Stop(
            _between(span.low, "c", span.high),
            f"Φ < c has {wording.counted(span.below, 'component')}, and Φ > c has {span.above}.",
            None if heights is None else _level_picture(heights, span),
        )
        for span in _thinned(ranges)
    ]
    caption = f"On {network.domain}. Blue is below the level, and orange above."
    return Slider("the level c", stops, caption)


def _level_picture(heights: Floats, span: LevelRange) -> str:
    """In floats, at the middle of the range. With one input, the area under the graph."""
    shades = (heights > span.low / 2 + span.high / 2).astype(int)
    if len(heights) == 1:
        rungs = np.linspace(heights.min() - np.ptp(heights) / 8, heights.max(), heights.size)
        shades = np.where(rungs[:, None] <= heights, shades, 2)
    colours = ListedColormap([style.SKY, style.ORANGE, "white"])
    return encoded(lambda file: imsave(file, shades, 0, 2, colours, "png", "lower"))


@slider_of.register
def _over_parameter(diagram: Diagram) -> Slider | None:
    if len(diagram.symbols) == 2:
        return _over_first_of_two(diagram)
    if len(diagram.symbols) > 2 or not diagram.cells:
        return None
    (name,), cells = diagram.symbols, _thinned(sorted(diagram.cells, key=lambda cell: cell.box))
    budget, stops = Budget(_SECONDS), []
    for cell in cells:
        ((low, high),), picture = cell.box, None
        if len(cells) <= MOST_PICTURED and diagram.network.inputs <= 2:
            member = diagram.network.substitute({name: Fraction(low / 2 + high / 2)})
            if not member.is_symbolic and (found := morse.critical_points(member, budget)).complete:
                picture = encoded(lambda file: write_picture(found, file, "png", 60))
        answer = f"Class {cell.morse_class}: {counts_text(cell.indices)}."
        stops.append(Stop(_between(low, name, high), answer, picture))
    return Slider(name, stops, "Each picture shows the middle of its range.")


def _over_first_of_two(diagram: Diagram) -> Slider:
    first, second = diagram.symbols
    low, high = diagram.ranges.sides[0]
    stops = []
    for value in (low + (high - low) * Fraction(k, _SLICES) for k in range(_SLICES + 1)):
        met = (c for c in diagram.cells if c.box[0][0] <= value <= c.box[0][1])
        lines = []
        for counts, run in groupby(sorted(met, key=lambda c: c.box[1]), lambda c: c.indices):
            spans = _joined([cell.box[1] for cell in run])
            lines += [f"{_between(a, second, b)}: {counts_text(counts)}" for a, b in spans]
        stops.append(Stop(f"{first} = {wording.number(value)}", "\n".join(lines) or "Undecided."))
    return Slider(first, stops)


def _joined(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    joined = spans[:1]
    for low, high in spans[1:]:
        start, end = joined[-1]
        joined[-1:] = [(start, max(end, high))] if low <= end else [joined[-1], (low, high)]
    return joined
