"""The reports on the shape of classes and of landscapes."""

from collections.abc import Sequence
from functools import singledispatch
from itertools import chain
from typing import Any

from symmorse.analysis.shape import Shape
from symmorse.morse.result import Bounds
from symmorse.report import wording
from symmorse.report.data import as_data
from symmorse.report.outline import Cell, Marked, Outline, Section, outline_of
from symmorse.report.wording import listing, title_of
from symmorse.topology import (
    Bar,
    Barcode,
    BettiNumbers,
    CriticalCell,
    CriticalCells,
    Extrema,
    Extremum,
    FacePoint,
    Piece,
    SampleGroups,
)
from symmorse.verdict import Status, Verdict

Parts = tuple[list[Cell], list[Section]]
"""The lines of the answer, and the sections."""

_SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MOST_SAMPLES = 12


@singledispatch
def parts_of(result: Any) -> Parts:
    """What a result adds to a report."""
    return [], []


@outline_of.register(BettiNumbers | Extrema | Barcode | CriticalCells | SampleGroups)
def _of_one(result: Any) -> Outline:
    return Outline(title_of(result.network), *parts_of(result))


@outline_of.register(Shape)
def _of_shape(shape: Shape) -> Outline:
    results = shape.betti_numbers, shape.sample_groups, shape.extrema, shape.barcode
    answers, sections = zip(*map(parts_of, (*results, shape.critical_cells)), strict=True)
    notes = [*shape.notes]
    if shape.level is not None:
        notes.append(f"Class 0 is where the output is below {shape.level}, class 1 where above.")
    if shape.network.outputs > 1 and shape.output is None:
        notes.append("For extrema and barriers, choose one output or a difference: --output 0-1.")
    elif shape.network.domain is None:
        notes.append("For extrema and barriers, give a box with --domain.")
    closing = [Section("Notes", list(map(wording.sentence, notes)))] if notes else []
    chosen = "" if shape.output is None else f", output {' − '.join(map(str, shape.output))}"
    title = title_of(shape.network) + chosen
    return Outline(title, [*chain(*answers)], [*chain(*sections), *closing])


def _line(text: str, is_proved: bool) -> Marked:
    return Marked(text, Status.PROVED if is_proved else Status.UNDECIDED)


def _grounds(verdict: Verdict) -> str:
    return wording.sentence(wording.grounds(verdict))


def _table(title: str, rows: list[list[str]], header: list[str]) -> list[Section]:
    return [Section(title, [*listing(rows, header)])] if rows else []


def _spelt(count: int, noun: str, plural: str = "") -> str:
    number = _SMALL[count] if count < len(_SMALL) else f"{count:,}"
    return f"{number} {noun if count <= 1 else plural or noun + 's'}"


def in_words(betti: Sequence[int]) -> str:
    """
    >>> in_words((1, 2, 0))
    'one piece with two tunnels and no cavity'
    """
    pieces, *holes = betti
    if not pieces or not holes:
        return _spelt(pieces, "interval") if pieces else "empty"
    if len(holes) == 1:
        return f"{_spelt(pieces, 'piece')} with {_spelt(holes[0], 'hole')}"
    between = enumerate(holes[1:-1], 2)
    kinds = [
        _spelt(holes[0], "tunnel"),
        *(_spelt(b, f"{k}-dimensional hole") for k, b in between if b),
    ]
    cavities = _spelt(holes[-1], "cavity", "cavities")
    return f"{_spelt(pieces, 'piece')} with {', '.join(kinds)} and {cavities}"


def _numbers(betti: Sequence[int] | None) -> str:
    if betti is None:
        return "undecided"
    is_long = len(betti) > wording.MOST_COORDINATES
    last = max((k for k, b in enumerate(betti) if b), default=0) + 2 if is_long else len(betti)
    return ", ".join(map(str, betti[:last])) + ", …" * (last < len(betti))


@parts_of.register
def _of_betti_numbers(result: BettiNumbers) -> Parts:
    answer: list[Cell] = []
    for label, (betti, euler) in enumerate(zip(result.classes, result.euler, strict=True)):
        if betti is None:
            found = sum(piece.label == label for piece in result.components)
            known = f"; it has at least {_spelt(found, 'piece')}" if found else ""
            answer.append(_line(f"Class {label} is undecided{known}.", False))
        else:
            numbers = f" (Betti numbers {_numbers(betti)}; χ = {euler})" if betti[0] else ""
            answer.append(_line(f"Class {label} is {in_words(betti)}{numbers}.", True))
    reach = "reaches a wall" if result.network.domain else "unbounded"
    words = {True: "bounded", False: reach, None: "undecided"}
    rows = [
        [
            name,
            _numbers(piece.betti),
            "" if piece.euler is None else str(piece.euler),
            words[piece.bounded],
            wording.point(piece.point),
        ]
        for name, piece in zip(
            wording.piece_names(p.label for p in result.components), result.components, strict=True
        )
    ]
    title = "Components" if result.complete else "Components (there may be more)"
    header = ["piece", "Betti numbers", "χ", "extent", "a point inside"]
    return [*answer, _grounds(result.verdict)], _table(title, rows, header)


def _value(bounds: Bounds) -> str:
    """No more digits than the enclosure gives."""
    low, high = bounds
    if high - low > 1e-6 * max(1, abs(low)) or not high - low < 1:
        return f"between {wording.number(low)} and {wording.number(high)}"
    digits = next((k for k in range(9, 0, -1) if high - low < 10.0**-k * abs(low)), 0)
    return f"{low / 2 + high / 2 + 0.0:.{digits}g}" if digits else f"0 ± {max(-low, high):.1g}"


def _place(x: Sequence[float]) -> str:
    return wording.point([float(f"{t:.6g}") for t in x])


def _extremum(name: str, found: Extremum) -> Marked:
    if found.exact is not None:
        text = f"{wording.number(found.exact)}, at {wording.point(found.point)}"
    else:
        near = "near" if found.tight else "so far best near"
        text = f"{_value(found.value)}, {near} {_place(found.x)}"
    return _line(f"The {name} value on the closed box is {text}.", found.tight)


@parts_of.register
def _of_extrema(result: Extrema) -> Parts:
    lines = [_extremum("least", result.minimum), _extremum("greatest", result.maximum)]
    return [*lines, _grounds(result.verdict)], []


def bar_name(position: int) -> str:
    return f"m{position + 1}"


def _face_point(point: FacePoint) -> str:
    where = " corner" if all(point.walls) else " wall" if any(point.walls) else ""
    return _place(point.x) + where


@parts_of.register
def _of_barcode(result: Barcode) -> Parts:
    if not result.complete:
        found = sum(point.index == 0 for point in result.points)
        known = f" Proved so far: {_spelt(found, 'local minimum', 'local minima')}." * bool(found)
        return [_line(f"The merge tree is undecided.{known}", False), _grounds(result.verdict)], []
    text = f"There {'is' if len(result.bars) == 1 else 'are'} "
    text += _spelt(len(result.bars), "local minimum", "local minima")
    if barriers := [bar.barrier for bar in result.bars if bar.barrier]:
        text += f"; the highest barrier is {_value(max(barriers))}"
    rows = [
        [
            bar_name(k) + "*" * bar.tied,
            _face_point(bar.minimum),
            _value(bar.birth),
            "" if bar.joins is None else bar_name(bar.joins),
            _face_point(bar.saddle) if bar.saddle else "",
            _value(bar.barrier) if bar.barrier else "",
        ]
        for k, bar in enumerate(result.bars)
    ]
    header = ["", "minimum", "value", "joins", "over the saddle", "barrier"]
    (section,) = _table("Merge tree", rows, header)
    if any(bar.tied for bar in result.bars):
        note = "* Equal in value to another, or too close to order. These may trade places."
        section = Section(section.title, [*section.items, note])
    return [_line(f"{text}.", True), _grounds(result.verdict)], [section]


def kind_of_cell(cell: CriticalCell) -> str:
    if not any(cell.indices):
        return "terrace"
    inputs = len(cell.point)
    name = "minimum" if cell.indices[0] else "maximum" if cell.indices[inputs] else "saddle"
    name = name if cell.index is not None or name != "saddle" else "multiple saddle"
    return f"flat {name}" if cell.flat else name


@parts_of.register
def _of_critical_cells(result: CriticalCells) -> Parts:
    if not result.complete:
        return [_line("The critical vertices are undecided.", False), _grounds(result.verdict)], []
    flats = sum(cell.flat for cell in result.cells)
    vertices = _spelt(len(result.cells) - flats, "critical vertex", "critical vertices")
    text = f"It is piecewise linear, with {vertices} and {_spelt(flats, 'flat critical cell')}."
    rows = [
        [
            wording.point(cell.point),
            wording.number(cell.value),
            ", ".join(
                f"{k} ({n} times)" if n > 1 else str(k) for k, n in enumerate(cell.indices) if n
            )
            or "none",
            kind_of_cell(cell),
        ]
        for cell in result.cells
    ]
    sections = _table("Critical vertices and flat cells", rows, ["x", "value", "index", "kind"])
    return [_line(text, True), _grounds(result.verdict)], sections


@parts_of.register
def _of_sample_groups(result: SampleGroups) -> Parts:
    classed = sum(map(len, result.groups))
    count = (
        f"{'exactly' if result.complete else 'at most'} {_spelt(len(result.groups), 'component')}"
    )
    text = f"{wording.counted(classed, 'sample')} {'lies' if classed == 1 else 'lie'} in {count}."
    if rest := len(result.labels) - classed:
        text += f" For {rest:,} more, no class is proved."
    rows = [
        [
            str(result.labels[group[0]]),
            f"{len(group):,}",
            ", ".join(map(str, group[:_MOST_SAMPLES])) + ", …" * (len(group) > _MOST_SAMPLES),
        ]
        for group in result.groups
    ]
    sections = _table("Samples that share a component", rows, ["class", "size", "counted from 0"])
    return [_line(text, result.complete), _grounds(result.verdict)], sections


def _with_properties(value: Any, *names: str) -> Any:
    return as_data.dispatch(object)(value) | as_data({n: getattr(value, n) for n in names})


as_data.register(Piece, lambda piece: _with_properties(piece, "euler"))
as_data.register(Bar, lambda bar: _with_properties(bar, "barrier"))
as_data.register(Extremum, lambda found: _with_properties(found, "x"))
as_data.register(CriticalCell, lambda c: _with_properties(c, "index") | {"kind": kind_of_cell(c)})
as_data.register(BettiNumbers, lambda r: _with_properties(r, "betti", "euler", "complete"))
as_data.register(Barcode, lambda r: _with_properties(r, "points", "complete"))
as_data.register(SampleGroups, lambda r: _with_properties(r, "labels", "complete"))
as_data.register(Extrema | CriticalCells, lambda result: _with_properties(result, "complete"))


@as_data.register
def _shape_data(shape: Shape) -> Any:
    betti, extrema, barcode = shape.betti_numbers, shape.extrema, shape.barcode
    cells, samples = shape.critical_cells, shape.sample_groups
    return as_data(
        {
            "name": shape.network.name,
            "domain": shape.network.domain,
            "complete": shape.complete,
            "betti": betti and betti.betti,
            "betti_by_class": betti and betti.classes,
            "euler": betti and betti.euler,
            "pieces": betti and betti.components,
            "betti_verdict": betti and betti.verdict,
            "minimum": extrema.minimum if extrema and extrema.minimum.tight else None,
            "maximum": extrema.maximum if extrema and extrema.maximum.tight else None,
            "range": extrema and (extrema.minimum.value[0], extrema.maximum.value[1]),
            "extrema_verdict": extrema and extrema.verdict,
            "barcode": barcode.bars if barcode and barcode.complete else None,
            "face_points": barcode and barcode.points,
            "barcode_verdict": barcode and barcode.verdict,
            "critical_cells": cells.cells if cells and cells.complete else None,
            "critical_cells_verdict": cells and cells.verdict,
            "samples": samples,
            "notes": shape.notes,
        }
    )
