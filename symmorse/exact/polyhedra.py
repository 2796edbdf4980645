"""Finite unions of rational polyhedra, whose faces may be open or closed.

Every question is answered exactly, by linear programmes. This is for a few pieces in a few
dimensions: the work grows exponentially with both.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise, product

from symmorse.exact.linear_programs import Affine, find_point
from symmorse.exact.matrix import Matrix
from symmorse.exact.numbers import Vector
from symmorse.lazy import nx

Point = Sequence[Fraction | int]
Side = tuple[Fraction | int | None, Fraction | int | None]


@dataclass(frozen=True, order=True)
class HalfSpace:
    """a·x + c > 0, or ≥ 0 if not strict, for the row (a, c) of coprime integers."""

    row: tuple[int, ...]
    strict: bool

    @staticmethod
    def of(row: Affine, strict: bool = False) -> HalfSpace:
        scale = math.lcm(*(entry.denominator for entry in row))
        integers = [entry.numerator * (scale // entry.denominator) for entry in row]
        divisor = math.gcd(*integers) or 1
        return HalfSpace(tuple(entry // divisor for entry in integers), strict)

    def __invert__(self) -> HalfSpace:
        return HalfSpace(tuple(-entry for entry in self.row), not self.strict)

    def __contains__(self, x: Point) -> bool:
        value = sum(a * t for a, t in zip(self.row, (*x, 1), strict=True) if a)
        return value > 0 if self.strict else value >= 0

    def written(self, as_equation: bool = False) -> str:
        *a, c = self.row
        sign = -1 if next(filter(None, a), 0) < 0 else 1
        terms = (
            f"{'+' if sign * k > 0 else '−'} {abs(k) if abs(k) > 1 else ''}x{_lowered(i)}"
            for i, k in enumerate(a, 1)
            if k
        )
        left = " ".join(terms).removeprefix("+ ") or 0
        relation = "=" if as_equation else {1: "≥>", -1: "≤<"}[sign][self.strict]
        return f"{left} {relation} {-sign * c}".replace("-", "−")


def _lowered(number: int) -> str:
    return "".join("₀₁₂₃₄₅₆₇₈₉"[int(digit)] for digit in str(number))


@dataclass(frozen=True)
class Polyhedron:
    """An intersection of half-spaces."""

    dimension: int
    faces: tuple[HalfSpace, ...] = ()

    @cached_property
    def point(self) -> Vector | None:
        """Some point of it, or None if it is empty."""
        strict = [face.row for face in self.faces if face.strict]
        weak = [face.row for face in self.faces if not face.strict]
        return find_point(self.dimension, strict, weak)

    @property
    def is_empty(self) -> bool:
        return self.point is None

    def __contains__(self, x: Point) -> bool:
        return all(x in face for face in self.faces)

    def cut(self, *faces: HalfSpace) -> Polyhedron:
        strictest: dict[tuple[int, ...], HalfSpace] = {}
        for face in self.faces + faces:
            if face.strict or face.row not in strictest:
                strictest[face.row] = face
        part = Polyhedron(self.dimension, tuple(strictest.values()))
        known = vars(self).get("point")
        if known is not None and all(known in face for face in faces):
            vars(part)["point"] = known  # saves most of the linear programmes
        return part

    def lies_in(self, face: HalfSpace) -> bool:
        return face in self.faces or self.cut(~face).is_empty

    def closure(self) -> Polyhedron:
        if self.is_empty:
            return self
        return Polyhedron(self.dimension, tuple(HalfSpace(f.row, False) for f in self.faces))

    def interior(self) -> Polyhedron:
        """The interior relative to the affine hull."""
        strict = (HalfSpace(face.row, True) for face in self.faces)
        return self.cut(*(face for face in strict if not self.cut(face).is_empty))

    def outside(self, others: Sequence[Polyhedron]) -> Iterator[Polyhedron]:
        """Non-empty pieces that make up what none of the others covers."""
        if self.is_empty:
            return
        # Taking away first the one with the fewest new faces keeps the pieces few.
        others = sorted(others, key=lambda other: len(set(other.faces) - set(self.faces)))
        for k, other in enumerate(others):
            if not self.cut(*other.faces).is_empty:
                rest = self
                for face in (face for face in other.faces if face not in self.faces):
                    yield from rest.cut(~face).outside(others[k + 1 :])
                    rest = rest.cut(face)
                return
        yield self

    def preimage(self, W: Matrix, b: Point) -> Polyhedron:
        """{x : Wx + b lies in it}."""
        columns = [*zip(*W.rows, strict=True), b]

        def pulled_back(face: HalfSpace) -> HalfSpace:
            *a, c = face.row
            row = [sum(k * w for k, w in zip(a, column, strict=True)) for column in columns]
            return HalfSpace.of([*row[:-1], row[-1] + c], face.strict)

        return Polyhedron(W.shape[1], tuple(map(pulled_back, self.faces)))

    def image(self, W: Matrix, b: Point) -> Polyhedron:
        """{Wx + b : x lies in it}, by eliminating x from the graph of the map."""
        outputs = W.shape[0]
        faces = [HalfSpace((*f.row[:-1], *[0] * outputs, f.row[-1]), f.strict) for f in self.faces]
        for i, (weights, bias) in enumerate(zip(W.rows, b, strict=True)):
            faces += _equation([*weights, *(-int(i == k) for k in range(outputs)), bias])
        graph = Polyhedron(self.dimension + outputs, tuple(faces))
        for _ in range(self.dimension):
            graph = graph._without_first_coordinate()
        return graph.simplified()

    def _without_first_coordinate(self) -> Polyhedron:
        """One step of Fourier–Motzkin elimination."""
        below = [face for face in self.faces if face.row[0] > 0]
        above = [face for face in self.faces if face.row[0] < 0]
        pairs = list(product(below, above))
        for p, q in pairs:
            if (~p).row == q.row and not (p.strict or q.strict):  # an equation: substitute it
                pairs = [(p, other) for other in above] + [(other, q) for other in below]
                break
        faces = [HalfSpace(face.row[1:], face.strict) for face in self.faces if not face.row[0]]
        for p, q in pairs:
            row = [s * -q.row[0] + t * p.row[0] for s, t in zip(p.row, q.row, strict=True)]
            faces.append(HalfSpace.of(row[1:], p.strict or q.strict))
        origin = [0] * (self.dimension - 1)
        needed = {face for face in faces if any(face.row[:-1]) or origin not in face}
        shadow = Polyhedron(len(origin), tuple(sorted(needed)))
        # Left alone, the number of faces would square at each step.
        return shadow.simplified() if len(pairs) > len(below) + len(above) else shadow

    def simplified(self) -> Polyhedron:
        """The same set, without the faces that the others imply."""
        kept = self
        for face in self.faces:
            others = Polyhedron(self.dimension, tuple(f for f in kept.faces if f != face))
            if others.lies_in(face):
                kept = others
        return kept

    def __str__(self) -> str:
        """Two opposite closed faces are written as one equation."""
        closed = {face.row for face in self.faces if not face.strict}
        texts = (f.written(f.row in closed and (~f).row in closed) for f in self.faces)
        return f"{{{', '.join(dict.fromkeys(texts))}}}" if self.faces else "the whole space"


def _equation(row: Affine) -> list[HalfSpace]:
    return [HalfSpace.of(row), HalfSpace.of([-entry for entry in row])]


@dataclass(frozen=True, init=False, eq=False)
class Polyhedra:
    """A union of polyhedra. For such a set, connected and path-connected are the same.

    >>> punctured = Polyhedra.box([(None, 0)]) | Polyhedra.box([(0, None)])
    >>> punctured.is_connected(), punctured.closure().is_convex()
    (False, True)
    """

    dimension: int
    pieces: tuple[Polyhedron, ...]
    """None is empty."""

    def __init__(self, dimension: int, pieces: Iterable[Polyhedron] = ()) -> None:
        kept = tuple(piece for piece in dict.fromkeys(pieces) if not piece.is_empty)
        object.__setattr__(self, "dimension", dimension)
        object.__setattr__(self, "pieces", kept)

    @staticmethod
    def where(
        dimension: int,
        positive: Iterable[Affine] = (),
        nonnegative: Iterable[Affine] = (),
        zero: Iterable[Affine] = (),
    ) -> Polyhedra:
        """The points at which these affine functions, given as rows (a, c), have these signs."""
        faces = [HalfSpace.of(row, True) for row in positive]
        faces += [*map(HalfSpace.of, nonnegative), *(f for row in zero for f in _equation(row))]
        return Polyhedra(dimension, [Polyhedron(dimension, tuple(faces))])

    @staticmethod
    def box(sides: Sequence[Side], closed: bool = False) -> Polyhedra:
        """A product of intervals; None is an infinite end."""
        rows = [
            [*(sign * (i == k) for k in range(len(sides))), -sign * end]
            for i, side in enumerate(sides)
            for sign, end in zip((1, -1), side, strict=True)
            if end is not None
        ]
        return Polyhedra.where(len(sides), [] if closed else rows, rows if closed else [])

    @staticmethod
    def orthant(corner: Point) -> Polyhedra:
        """{x : x ≥ corner}."""
        return Polyhedra.box([(end, None) for end in corner], closed=True)

    @staticmethod
    def polygon(vertices: Sequence[Point]) -> Polyhedra:
        """The segments between consecutive vertices."""
        (unit,) = Polyhedra.box([(0, 1)], closed=True).pieces
        segments = (
            unit.image(Matrix.column([t - s for s, t in zip(u, v, strict=True)]), u)
            for u, v in pairwise(vertices)
        )
        return Polyhedra(len(vertices[0]), segments)

    def __contains__(self, x: Point) -> bool:
        return any(x in piece for piece in self.pieces)

    def __or__(self, other: Polyhedra) -> Polyhedra:
        return Polyhedra(self.dimension, self.pieces + other.pieces)

    def __and__(self, other: Polyhedra) -> Polyhedra:
        pairs = product(self.pieces, other.pieces)
        return Polyhedra(self.dimension, (P.cut(*Q.faces) for P, Q in pairs))

    def __sub__(self, other: Polyhedra) -> Polyhedra:
        return Polyhedra(self.dimension, (R for P in self.pieces for R in P.outside(other.pieces)))

    def __le__(self, other: Polyhedra) -> bool:
        return all(next(piece.outside(other.pieces), None) is None for piece in self.pieces)

    def __ge__(self, other: Polyhedra) -> bool:
        return other <= self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polyhedra) and self <= other <= self

    def closure(self) -> Polyhedra:
        return Polyhedra(self.dimension, (piece.closure() for piece in self.pieces))

    def image(self, W: Matrix, b: Point) -> Polyhedra:
        return Polyhedra(W.shape[0], (piece.image(W, b) for piece in self.pieces))

    def preimage(self, W: Matrix, b: Point) -> Polyhedra:
        return Polyhedra(W.shape[1], (piece.preimage(W, b) for piece in self.pieces))

    @property
    def is_empty(self) -> bool:
        return not self.pieces

    def is_closed(self) -> bool:
        return self.closure() <= self

    def is_open(self, within: Polyhedra | None = None) -> bool:
        """Whether it is open in the whole space, or relative to a set that contains it."""
        outside = (within or Polyhedra.where(self.dimension)) - self
        return (self & outside.closure()).is_empty

    def envelope(self) -> Polyhedron:
        """The closed half-spaces of its pieces that hold it all: its closure, if that is convex."""
        faces = dict.fromkeys(face for piece in self.pieces for face in piece.closure().faces)
        valid = (face for face in faces if all(piece.lies_in(face) for piece in self.pieces))
        return Polyhedron(self.dimension, tuple(valid)).simplified()

    def is_convex(self) -> bool:
        """A convex set holds the interior of its envelope, and meets each face in a convex set."""
        if len(self.pieces) <= 1:
            return True
        points = (piece.point for piece in self.pieces if piece.point)
        for u, v in combinations(points, 2):  # a quick way out for most sets that are not convex
            if [(s + t) / 2 for s, t in zip(u, v, strict=True)] not in self:
                return False
        # Strict faces that hold everything are kept, which saves looking at them.
        faces = (face for piece in self.pieces for face in piece.faces if face.strict)
        valid = (f for f in dict.fromkeys(faces) if all(P.lies_in(f) for P in self.pieces))
        envelope = self.envelope().cut(*valid)
        if Polyhedra(self.dimension, [envelope]) <= self:
            return True
        interior = envelope.interior()
        walls = (Polyhedra.where(self.dimension, zero=[f.row]) for f in interior.faces if f.strict)
        return Polyhedra(self.dimension, [interior]) <= self and all(
            (self & wall).is_convex() for wall in walls
        )

    @cached_property
    def _contacts(self) -> nx.Graph[Polyhedron]:
        """The pieces, joined at a `point` of one that lies in the closure of the other."""
        graph: nx.Graph[Polyhedron] = nx.Graph()
        graph.add_nodes_from(self.pieces)
        for P, Q in combinations(self.pieces, 2):
            if not nx.has_path(graph, P, Q):
                point = P.cut(*Q.closure().faces).point or Q.cut(*P.closure().faces).point
                if point is not None:
                    graph.add_edge(P, Q, point=point)
        return graph

    def count_components(self) -> int:
        return nx.number_connected_components(self._contacts)

    def is_connected(self) -> bool:
        """The empty set counts as connected."""
        return self.count_components() <= 1

    def path(self, u: Vector, v: Vector) -> tuple[Vector, ...] | None:
        """The vertices of a polygon from u to v inside the set, or None if there is none."""
        first, last = (next((P for P in self.pieces if x in P), None) for x in (u, v))
        if first is None or last is None or not nx.has_path(self._contacts, first, last):
            return None
        chain = nx.shortest_path(self._contacts, first, last)
        exits = [*(self._contacts.edges[edge]["point"] for edge in pairwise(chain)), v]
        # From an interior point, a segment to the closure of a piece stays inside until its end.
        stops = ((P.interior().point, end) for P, end in zip(chain, exits, strict=True))
        return (u, *(vertex for pair in stops for vertex in pair if vertex is not None))

    def __str__(self) -> str:
        return " ∪ ".join(map(str, self.pieces)) or "∅"
