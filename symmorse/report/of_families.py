"""The reports on families: a common class, a bifurcation diagram and a radius."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np

from symmorse.analysis.families import FamilyAnalysis, Rank
from symmorse.enclosure.box_sets import radii, rounded_outward
from symmorse.exact import Matrix
from symmorse.exact.conditions import condition_text
from symmorse.exact.formulas import formula_text
from symmorse.families import result as families
from symmorse.families.result import Cause, CommonClass, Counts, Diagram, Gap, Stability, counts_of
from symmorse.report import notation, wording
from symmorse.report.data import as_data
from symmorse.report.outline import Cell, Marked, Outline, Section, Table, outline_of
from symmorse.report.wording import MOST_ROWS, title_of
from symmorse.verdict import Status

_EVENTS = {
    Cause.FOLD: "a fold",
    Cause.DEGENERATE: "a degenerate point",
    Cause.WALL: "a point crosses a wall",
    Cause.INFINITY: "a point comes from infinity",
    Cause.UNDECIDED: "undecided",
}
_MEANINGS = {
    "C1": "there is no critical point",
    "C2": "there are critical points, all non-degenerate",
    "C3": "there is a degenerate critical point",
}
_DIGITS = 7


def counts_text(counts: Counts) -> str:
    """Such as "2 minima, 1 saddle"."""
    saddle = "" if len(counts) <= 3 else " of index {}"
    names = [
        ("saddle" + saddle.format(k), "saddles" + saddle.format(k)) for k in range(len(counts))
    ]
    names[0], names[-1] = ("minimum", "minima"), ("maximum", "maxima")
    parts = [
        f"{count} {name[count > 1]}" for count, name in zip(counts, names, strict=True) if count
    ]
    return ", ".join(parts) or "no critical point"


def shares_by_counts(diagram: Diagram) -> dict[Counts, float]:
    """The share of the ranges that has each list of counts, the largest first."""
    shares: dict[Counts, float] = defaultdict(float)
    sizes = radii(rounded_outward(diagram.ranges))
    for cell in diagram.cells:
        shares[cell.indices] += float((radii(np.array(cell.box)) / sizes).prod())
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def open_percentage(diagram: Diagram) -> str:
    return f"{_rounded(100 * diagram.open_share, 2, ROUND_CEILING)}%"


@outline_of.register(FamilyAnalysis)
def of_family(result: FamilyAnalysis) -> Outline:
    found = (
        result.diagram,
        result.stability,
        result.common,
        result.critical_points,
        result.regions,
    )
    parts = [outline_of(part) for part in found if part is not None]
    answer = [line for part in parts for line in part.answer]
    if result.assumptions:
        answer.insert(0, f"Assumed: {' and '.join(map(condition_text, result.assumptions))}.")
    if not parts:
        answer.append("For critical points, choose one output or a difference: --output 0 or 0-1.")
    sections = [section for part in parts for section in part.sections]
    return Outline(title_of(result.network), answer, [*sections, *_structure(result)])


def _structure(result: FamilyAnalysis) -> Iterator[Section]:
    facts = [["symbols", ", ".join(result.symbols)]] if result.symbols else []
    facts += [["architecture", str(result.architecture)]] if result.architecture else []
    pairs = enumerate(zip(result.matrices, result.matrix_ranks, strict=True), 1)
    ranks = [[str(number), W.size_text, _rank(W, rank)] for number, (W, rank) in pairs]
    yield Section(
        "Structure", [*[Table(facts)] * bool(facts), Table(ranks, ["layer", "size", "exact rank"])]
    )
    rows: list[list[Cell]] = []
    for check in result.theorems:
        if check.proviso is not None:
            outcome: list[Cell] = [
                Marked("applies if", Status.UNDECIDED),
                condition_text(check.proviso),
            ]
        elif check.applies.is_proved:
            outcome = [Marked("applies", Status.PROVED), str(check.theorem.certifies)]
        else:
            outcome = [
                "does not apply" if check.applies.is_refuted else "undecided",
                check.applies.reason,
            ]
        rows.append([check.theorem.id, *outcome])
    if rows:
        yield Section("Theorems", [Table(rows)])


def _rank(W: Matrix, rank: Rank) -> str:
    if rank.value is not None:
        return str(rank.value)
    return (
        "undecided" if rank.full_if is None else f"{min(W.shape)} if {condition_text(rank.full_if)}"
    )


@outline_of.register(CommonClass)
def of_common_class(result: CommonClass) -> Outline:
    if kind := result.morse_class:
        text = f"Every member is of class {kind}: {_MEANINGS[kind]}."
    else:
        text = (
            "The members differ in class."
            if result.verdict.is_refuted
            else "No class is proved for all members."
        )
    status = Status.UNDECIDED if result.verdict.is_undecided else Status.PROVED
    # A reason may begin with a symbol, which must keep its case.
    return Outline("", [Marked(text, status), f"Reason: {wording.grounds(result.verdict)}."])


@outline_of.register(Diagram)
def of_diagram(diagram: Diagram) -> Outline:
    sides = zip(diagram.symbols, diagram.ranges.sides, strict=True)
    ranges = ", ".join(
        f"{wording.number(a)} ≤ {name} ≤ {wording.number(b)}" for name, (a, b) in sides
    )
    if not diagram.cells:
        text = f"No cell is proved for {ranges}."
    elif diagram.open_share:
        share = open_percentage(diagram)
        text = f"Critical points are counted for {ranges}, except on at most {share} of that."
    else:
        text = f"Critical points are counted for all of {ranges}."
    answer: list[Cell] = [
        Marked(text, diagram.verdict.status),
        wording.sentence(wording.grounds(diagram.verdict)),
    ]
    table = _line_table(diagram) if len(diagram.symbols) == 1 else _phase_table(diagram)
    items: list[Cell | Table] = [Table(table.rows[:MOST_ROWS], table.header)]
    if len(table.rows) > MOST_ROWS:
        items.append(f"{len(table.rows) - MOST_ROWS:,} more rows are given by --json.")
    return Outline(
        title_of(diagram.network), answer, [Section("Cells", items)] if diagram.cells else []
    )


def _rounded(x: float, digits: int, direction: str) -> str:
    return f"{Context(digits, direction).create_decimal(x).normalize():f}".replace("-", "−")


def _bounds(low: Any, high: Any, is_inner: bool) -> str:
    """Rounded so that what is said of the interval stays true. Exact ends are left out of it."""
    digits = _DIGITS
    if isinstance(low, float) and isinstance(high, float):
        digits = max(digits, 3 + int(np.log10(max(abs(low), abs(high)) / (high - low))))
    down, up = (ROUND_CEILING, ROUND_FLOOR) if is_inner else (ROUND_FLOOR, ROUND_CEILING)
    left = (
        f"[{_rounded(low, digits, down)}" if isinstance(low, float) else f"({notation.inline(low)}"
    )
    right = (
        f"{_rounded(high, digits, up)}]" if isinstance(high, float) else f"{notation.inline(high)})"
    )
    return f"{left}, {right}"


def _line_table(diagram: Diagram) -> Table:
    rows: list[tuple[float, Sequence[Cell]]] = []
    for cell in diagram.cells:
        where = _bounds(*diagram.interval(cell), is_inner=True)
        rows.append((cell.box[0][0], [where, cell.morse_class, counts_text(cell.indices)]))
    for gap in diagram.gaps:
        where = (
            _bounds(*gap.range, is_inner=False) if gap.exact is None else notation.inline(gap.exact)
        )
        rows.append((gap.range[0], [where, "", _event(gap)]))
    header = [*diagram.symbols, "class", "critical points, and what happens between"]
    return Table([row for _, row in sorted(rows, key=lambda row: row[0])], header)


def _event(gap: Gap) -> Cell:
    if gap.cause is Cause.UNDECIDED:
        return Marked(_EVENTS[gap.cause], Status.UNDECIDED)
    place = (
        f" near x = ({', '.join(f'{round(t, 3) + 0.0:g}' for t in gap.near)})" if gap.near else ""
    )
    return _EVENTS[gap.cause] + place


def _phase_table(diagram: Diagram) -> Table:
    rows = [
        [f"{100 * share:.3g}%", families.class_of(counts), counts_text(counts)]
        for counts, share in shares_by_counts(diagram).items()
    ]
    return Table(rows, ["share", "class", "critical points"])


@outline_of.register(Stability)
def of_stability(result: Stability) -> Outline:
    within = f"within {wording.number(result.radius)}"
    kept = counts_text(result.indices) if result.indices else ""
    text = {
        Status.PROVED: f"Stable: every network {within} has {kept}.",
        Status.REFUTED: f"Not stable: a network {within} differs.",
        Status.UNDECIDED: f"Stability {within} is undecided.",
    }[result.verdict.status]
    answer: list[Cell] = [
        Marked(text, result.verdict.status),
        wording.sentence(wording.grounds(result.verdict)),
    ]
    if result.other:
        counts = counts_of(result.other)
        has = counts_text(counts) if counts else "a degenerate critical point"
        answer.append(f"It has {has}; --json gives its weights.")
    return Outline("", answer)


@as_data.register
def _family(result: FamilyAnalysis) -> Any:
    found, common, regions = result.critical_points, result.common, result.regions
    data: dict[str, Any] = {
        "name": result.network.name,
        "widths": result.network.widths,
        "domain": result.network.domain,
        "symbols": result.symbols,
        "assumptions": list(map(condition_text, result.assumptions)),
        "architecture": result.architecture,
        "ranks": result.ranks,
        "full_rank_if": [
            None if r.full_if is None else condition_text(r.full_if) for r in result.matrix_ranks
        ],
        "theorems": result.theorems,
        "morse_class": result.morse_class,
        "morse_verdict": found.verdict if found else common and common.verdict,
        "members": common and common.members,
    }
    if found:
        points = found.points if found.points or found.complete else None
        data |= {"critical_points": points, "complete": found.complete, "indices": result.indices}
    if regions:
        data |= {"components": regions.counts, "regions_verdict": regions.verdict}
    parts = (as_data(part) for part in (data, result.diagram, result.stability) if part)
    return {key: value for part in parts for key, value in part.items()}


@as_data.register
def _diagram(diagram: Diagram) -> Any:
    return as_data(
        {
            "ranges": dict(zip(diagram.symbols, diagram.ranges.sides, strict=True)),
            "cells": diagram.cells,
            "gaps": diagram.gaps if len(diagram.symbols) == 1 else None,
            "open_share": diagram.open_share,
            "cells_verdict": diagram.verdict,
        }
    )


@as_data.register
def _gap(gap: Gap) -> Any:
    exact = None if gap.exact is None else formula_text(gap.exact)
    return as_data({"range": gap.range, "cause": gap.cause, "exact": exact, "near": gap.near})


@as_data.register
def _stability(result: Stability) -> Any:
    other = result.other
    return as_data(
        {
            "radius": result.radius,
            "stable": result.verdict.answer,
            "stable_verdict": result.verdict,
            "indices": result.indices,
            "differing": other and {"network": other.network, "indices": counts_of(other)},
        }
    )
