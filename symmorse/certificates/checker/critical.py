"""Claims about the critical points of a scalar MLP."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz

from symmorse.certificates.checker import reading, taylor
from symmorse.certificates.checker.activations import sign_changes
from symmorse.certificates.checker.claim import (
    CLASS,
    CONSTANT,
    Claim,
    Implied,
    Known,
    Subject,
    at_least,
    counted,
    exactly,
    require_equal,
    shown,
)
from symmorse.certificates.checker.derivatives import PRECISION, enclose, exact_jet, small
from symmorse.certificates.checker.network import Box, Network, identity
from symmorse.certificates.checker.outcomes import (
    Clock,
    FalseClaimError,
    UndecidedError,
    UnsupportedError,
)
from symmorse.certificates.checker.reading import Fields, Vector, list_of, record
from symmorse.errors import InputError

CUT_PARTS = 256
MOST_CUTS_DEEP = 1000
SPARE_HALVINGS = 40
HESSIAN_BITS = 1 << 14


@dataclass(frozen=True)
class Isolated:
    """The closed box `around` holds exactly one critical point, which lies in `balls`."""

    around: Box
    balls: list[arb]
    index: int


def isolate(network: Network, centre: Vector, radii: Vector, clock: Clock) -> Isolated:
    """Prove that a box holds exactly one critical point, and that it is non-degenerate.

    In the coordinates u of the box, let g be the gradient and A a symmetric matrix with
    ‖I − A⁻¹H‖ ≤ q < 1 for every Hessian H on the box. Then u ↦ u − A⁻¹g(u) is a contraction. If
    its first step is at most 1 − q, it maps the ball of radius step/(1 − q) into itself. Every
    matrix between A and H is invertible, so they have the same index.
    """
    n = len(centre)
    box = [c + r * arb(0, 1) for c, r in zip(centre, radii, strict=True)]
    hessian = enclose(network, box, 2, clock).hessian
    scaled = arb_mat([[radii[i] * hessian[i][j] * radii[j] for j in range(n)] for i in range(n)])
    # The network is multiplied by a positive factor, so that A can be a matrix of integers.
    factor = arb(2) ** (HESSIAN_BITS // n) / _norm(scaled)
    if not factor.is_finite():
        raise UnsupportedError("the Hessian is zero or is not enclosed")
    factor = factor.mid()
    scaled *= factor
    A = fmpq_mat([[_floor(scaled[max(i, j), min(i, j)]) for j in range(n)] for i in range(n)])
    inverse = arb_mat(A).solve(arb_mat(identity(n)), nonstop=True)
    gradient = enclose(network, centre, 1, clock).gradient
    slopes = arb_mat([[factor * r * g] for r, g in zip(radii, gradient, strict=True)])
    step, room = _norm(inverse * slopes), 1 - _norm(arb_mat(identity(n)) - inverse * scaled)
    if not step < room:
        raise UnsupportedError("Newton's map is not shown to contract its box into itself")
    reach = step / room * arb(0, 1)
    return Isolated(
        [[c - r, c + r] for c, r in zip(centre, radii, strict=True)],
        [c + r * reach for c, r in zip(centre, radii, strict=True)],
        # Descartes' rule of signs is exact for a polynomial whose roots are all real.
        sign_changes((-A).charpoly().coeffs()),
    )


def _floor(ball: arb) -> fmpz:
    return ball.mid().floor().unique_fmpz() or fmpz(0)


def _norm(matrix: arb_mat) -> arb:
    """An upper bound on the largest absolute row sum."""
    sums = [sum(map(abs, row), arb(0)) for row in matrix.tolist()]
    return max(total.upper() for total in sums) if all(map(arb.is_finite, sums)) else arb.nan()


@dataclass(frozen=True)
class Point:
    box: Box
    index: int
    value: Vector
    centre: Vector
    radii: Vector


class CriticalPoints(Claim):
    kind = "critical_points"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.scalar
        self.points = fields.take("points", reading.some(record(self._point)))
        indices = Counter(point.index for point in self.points)
        tally = ", ".join(f"{times} of index {k}" for k, times in sorted(indices.items()))
        self.statement = (
            f"{subject.name} has distinct non-degenerate critical points {subject.place}, "
            f"within the listed boxes and values: {tally}"
        )

    def _point(self, fields: Fields) -> Point:
        n = self.network.inputs
        point = Point(
            fields.take("box", list_of(reading.vector(2), n)),
            fields.take("index", reading.count),
            fields.take("value", reading.vector(2)),
            fields.take("centre", reading.vector(n)),
            fields.take("radii", reading.vector(n)),
        )
        if min(point.radii) <= 0:
            raise InputError("radii: expected positive numbers")
        return point

    def check(self, known: Known) -> None:
        found = []
        with ctx.workprec(PRECISION):
            for number, point in enumerate(self.points, 1):
                try:
                    found.append(self._check_point(point, known.clock))
                except (UnsupportedError, FalseClaimError) as error:
                    raise type(error)(f"point {number}: {error}") from None
            for (i, one), (j, other) in combinations(enumerate(found, 1), 2):
                known.clock.tick()
                if all(map(arb.overlaps, one.balls, other.balls, strict=False)):
                    raise UnsupportedError(f"points {i} and {j} may be the same")
        known.points = found

    def implies(self) -> Implied:
        return {CLASS: range(2, 4), CONSTANT: exactly(False), "points": at_least(len(self.points))}

    def _check_point(self, point: Point, clock: Clock) -> Isolated:
        isolated = isolate(self.network, point.centre, point.radii, clock)
        require_equal(point.index, isolated.index, "its index")
        if not self.network.holds(isolated.balls):
            raise UnsupportedError("it is not shown to lie in the open domain")
        if not _within(isolated.balls, point.box):
            raise UnsupportedError("it is not shown to lie in its listed box")
        if not _within(enclose(self.network, isolated.balls, 0, clock).values, [point.value]):
            raise UnsupportedError("its value is not shown to lie in the listed range")
        return isolated


def _within(entries: Iterable[Any], box: Box) -> bool:
    return all(t >= low and t <= high for t, (low, high) in zip(entries, box, strict=True))


def is_inside(inner: Box, outer: Box) -> bool:
    return all(_within(ends, outer) for ends in zip(*inner, strict=True))


Part = tuple[Box, taylor.GradientModel | None]


def cut(part: Part, axis: int, position: int) -> tuple[Part, Part]:
    """The lower and the upper part of a box, each with the model that it inherits."""
    box, model = part
    share = fmpq(position, CUT_PARTS)
    low, high = box[axis]
    middle = low + share * (high - low)

    def piece(side: Vector, start: fmpq, end: fmpq) -> Part:
        inherited = model.restricted(axis, start, end) if model else None
        return [*box[:axis], side, *box[axis + 1 :]], inherited

    u = 2 * share - 1
    return piece([low, middle], fmpq(-1), u), piece([middle, high], u, fmpq(1))


def _rises(direction: Vector, part: Part, expansion: taylor.Expansion, halvings: int) -> bool:
    """The writer's release may have had a tighter model here, so smaller boxes are tried too."""
    box, model = part
    if (model or expansion.gradient(box)).rises_along(direction):
        return True
    columns = zip(box, zip(*expansion.network.layers[0].rows, strict=True), strict=True)
    reaches = [(high - low) * sum(map(abs, weights)) for (low, high), weights in columns]
    halves = cut((box, None), reaches.index(max(reaches)), CUT_PARTS // 2)
    return halvings > 0 and all(_rises(direction, half, expansion, halvings - 1) for half in halves)


class NoOtherCriticalPoint(Claim):
    """The steps walk a tree of boxes, depth first, from the closed domain.

    Only a cut makes boxes, and its two parts cover their parent, so the leaves cover the domain.
    """

    kind = "no_other_critical_point"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.scalar
        self.count = fields.take("count", reading.count)
        self.degree = fields.take("degree", reading.below(taylor.MOST_DEGREE + 1, least=1))
        if comb(self.network.inputs + self.degree, self.degree) > taylor.MOST_MONOMIALS:
            raise InputError(f"degree: gives over {taylor.MOST_MONOMIALS} monomials")
        self.steps = fields.take("steps", list_of(self._step))
        amount = f"exactly {counted(self.count, 'critical point')}"
        self.statement = (
            f"{subject.name} has {amount if self.count else 'no critical point'} {subject.place}"
        )

    def _step(self, value: Any) -> tuple[Any, ...]:
        n = self.network.inputs
        match value:
            case ["expand"]:
                return ("expand",)
            case ["cut", axis, position]:
                return "cut", reading.below(n)(axis), reading.below(CUT_PARTS, 1)(position)
            case ["rises", *direction]:
                return "rises", reading.vector(n)(direction)
            case ["point", number]:
                return "point", reading.count(number)
        raise reading.expected("a step: expand, cut, rises or point", value)

    def check(self, known: Known) -> None:
        if self.network.domain is None:
            raise UnsupportedError("boxes do not cover the whole space")
        if len(known.points) != self.count:
            known.clock.tick()
            raise UnsupportedError(f"{len(known.points)} points are verified")
        with ctx.workprec(taylor.PRECISION):
            self._walk(self.network.domain, known)
        known.has_no_others = True

    def implies(self) -> Implied:
        return {CLASS: exactly(2 if self.count else 1), "points": exactly(self.count)}

    def _walk(self, domain: Box, known: Known) -> None:
        expansion = taylor.Expansion(self.network, self.degree, known.clock)
        waiting: list[tuple[Part, int]] = [((domain, None), 0)]
        for number, step in enumerate(self.steps, 1):
            known.clock.tick()
            if not waiting:
                raise UnsupportedError(f"step {number} has no box")
            (box, model), depth = waiting.pop()
            match step:
                case ("expand",):
                    waiting.append(((box, expansion.gradient(box)), depth))
                case ("cut", axis, position) if depth < MOST_CUTS_DEEP:
                    lower, upper = cut((box, model), axis, position)
                    waiting += [(upper, depth + 1), (lower, depth + 1)]
                case ("rises", v) if model and _rises(v, (box, model), expansion, SPARE_HALVINGS):
                    pass
                case ("point", k) if k < self.count and is_inside(box, known.points[k].around):
                    pass
                case _:
                    corner = shown([low for low, _ in box])
                    raise UnsupportedError(f"step {number} fails on the box at {corner}")
        if waiting:
            raise UnsupportedError("the boxes do not cover the domain")


def is_critical(network: Network, x: Vector, clock: Clock) -> bool:
    with ctx.workprec(PRECISION):
        if any(slope != 0 for slope in enclose(network, x, 1, clock).gradient):
            return False
    if all(slope == 0 for slope in exact_jet(network, x, 1, clock).gradient):
        return True
    raise UndecidedError("the gradient is too close to zero, and is not zero by an identity")


class DegeneratePoint(Claim):
    kind = "degenerate_point"
    may_repeat = True

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.scalar
        self.x = fields.take("x", reading.vector(self.network.inputs))
        self.statement = f"{subject.name} has a degenerate critical point at {shown(self.x)}"

    def check(self, known: Known) -> None:
        if not self.network.holds(self.x):
            raise FalseClaimError("the point is not in the open domain")
        if not is_critical(self.network, self.x, known.clock):
            raise FalseClaimError("the gradient is not zero there")
        with ctx.workprec(PRECISION):
            if arb_mat(enclose(self.network, self.x, 2, known.clock).hessian).det() != 0:
                raise FalseClaimError("the Hessian is invertible there")
        if not _is_singular(exact_jet(self.network, self.x, 2, known.clock).hessian, known.clock):
            raise UndecidedError("the Hessian is not singular by an identity")
        known.has_degenerate_point = True

    def implies(self) -> Implied:
        return {CLASS: exactly(3)}


def _is_singular(rows: list[list[Any]], clock: Clock) -> bool:
    """Bareiss's elimination on polynomials. Its divisions leave no remainder."""
    previous = 1
    while rows:
        pivot = next((row for row in rows if row[0] != 0), None)
        if pivot is None:
            return True
        rows = [row for row in rows if row is not pivot]
        for k, row in enumerate(rows):
            clock.tick()
            pairs = zip(row[1:], pivot[1:], strict=True)
            rows[k] = [small((pivot[0] * a - row[0] * b) / previous) for a, b in pairs]
        previous = pivot[0]
    return False


class MorseClass(Claim):
    """It follows from the claims before it."""

    kind = "morse_class"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.scalar
        self.name = fields.take("class", reading.one_of(["C1", "C2", "C3"]))
        self.statement = f"{subject.name} is of class {self.name} {subject.place}"

    def check(self, known: Known) -> None:
        if known.has_degenerate_point:
            require_equal(self.name, "C3", "the class")
        elif known.has_no_others:
            require_equal(self.name, "C2" if known.points else "C1", "the class")
        elif known.points and self.name == "C1":
            raise FalseClaimError("it has a critical point")
        else:
            raise UndecidedError("it does not follow from the verified claims")

    def implies(self) -> Implied:
        return {CLASS: exactly(int(self.name[1]))}
