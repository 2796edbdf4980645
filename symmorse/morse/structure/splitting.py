"""Writing a scalar circuit as a composition, or as a sum in separate variables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice, product

from symmorse.exact import Matrix, Vector
from symmorse.exact.intervals import Interval
from symmorse.morse.structure.findings import Findings, Point
from symmorse.networks.circuit import Circuit, Form, Unit

MAX_LISTED = 2000


class Cut:
    """Φ = outer ∘ inner, where `inner` holds the units up to a level and has `rank` outputs.

    At level 0, `inner` is linear.
    """

    def __init__(self, circuit: Circuit, level: int) -> None:
        self.circuit, self.level = circuit, level
        front = {v for v, own in circuit.levels.items() if own <= level}
        # Only the units behind the cut that read across it, and the variables that they read.
        self._readers = [
            v
            for v, unit in circuit.units.items()
            if v not in front and not front.isdisjoint(unit.argument.weights)
        ]
        forms = [*(circuit.units[v].argument for v in self._readers), *circuit.outputs]
        self._front, self._read = front, sorted({v for f in forms for v in f.weights} & front)
        self._matrix = Matrix([form.row(self._read) for form in forms])
        self.rank = self._matrix.rank()

    @cached_property
    def _basis(self) -> Matrix:
        """Rows of the matrix itself keep neurons apart; unit rows keep a box a box."""
        if self.level == 0 and self.rank == len(self._read) < self.circuit.inputs:
            return Matrix.identity(self.rank)
        return self._matrix.select(self._matrix.T.pivots())

    @cached_property
    def inner(self) -> Circuit:
        rows = (zip(self._read, row, strict=True) for row in self._basis.rows)
        return self.circuit.with_outputs(Form({v: w for v, w in row if w}) for row in rows)

    @cached_property
    def outer(self) -> Circuit:
        first = self._basis.select(columns=range(self.rank))
        pivots = range(self.rank) if first.has_full_rank() else self._basis.pivots()
        inverse = self._basis.select(columns=pivots).inverse()
        *rows, last = (self._matrix.select(columns=pivots) @ inverse).rows
        old, front = self.circuit, self._front

        def rewritten(form: Form, row: Vector) -> Form:
            """With the new input j as the variable ~j, which no unit has."""
            kept = {v: w for v, w in form.weights.items() if v not in front}
            return Form(kept | {~j: w for j, w in enumerate(row) if w}, form.bias)

        units = {v: unit for v, unit in old.units.items() if v not in front}
        for v, row in zip(self._readers, rows, strict=True):
            units[v] = Unit(units[v].sigma, rewritten(units[v].argument, row))
        rear = Circuit(0, units, (rewritten(old.outputs[0], last),))
        return rear.substituted(self.rank, {~j: Form.variable(j) for j in range(self.rank)})


def summands(circuit: Circuit) -> Iterator[tuple[list[int], Circuit]]:
    """Groups of inputs, and functions of each group alone that sum to Φ."""
    groups = {v: {v} for v in circuit.levels}
    for v, unit in circuit.units.items():
        for u in unit.argument.weights.keys() & groups.keys():
            if groups[u] is not groups[v]:
                groups[u] |= groups[v]
                groups.update(dict.fromkeys(groups[v], groups[u]))
    for first in range(circuit.inputs):
        if min(group := groups[first]) == first:
            axes = sorted(v for v in group if v < circuit.inputs)
            if len(axes) == circuit.inputs:
                yield axes, circuit
                return
            values = dict.fromkeys(range(circuit.inputs), Form({}, Fraction(0)))
            values |= {axis: Form.variable(j) for j, axis in enumerate(axes)}
            # The first part also takes the constant terms.
            (output,), is_first = circuit.outputs, first == 0
            terms = {
                v: w
                for v, w in output.weights.items()
                if v in group or (is_first and v not in groups)
            }
            part = circuit.with_outputs([Form(terms, output.bias * is_first)])
            yield axes, part.substituted(len(axes), values)


def of_sum(parts: Iterable[Findings], order: Sequence[int]) -> Findings:
    """The critical points of a sum in separate variables are the tuples of its parts' points.

    `order` lists the inputs of the first part, then those of the second, and so on.
    """
    solved = []
    for part in parts:
        if part.complete and not part.points:
            reason = "the variables separate, and one part has no critical point"
            return Findings(reason, complete=True, is_exact=part.is_exact)
        solved.append(part)
    choices = [sorted(part.points, key=lambda point: point.index is not None) for part in solved]
    points = tuple(
        _joined(tuple(choice), order) for choice in islice(product(*choices), MAX_LISTED)
    )
    count = math.prod(map(len, choices))
    all_known = all(part.complete for part in solved)
    notes = [note for part in solved for note in part.notes]
    if count > MAX_LISTED:
        notes.append(f"Only {MAX_LISTED} of {count} proved critical points are listed.")
    if points and points[0].index is None:
        reason = "the variables separate, and one part has a degenerate critical point"
    elif all_known:
        reason = f"the variables separate into {len(solved)} parts, each solved completely"
    else:
        reason = "the variables separate, but one part may have further critical points"
    return Findings(
        reason,
        points,
        complete=all_known and count <= MAX_LISTED,
        is_morse=all_known and not any(part.is_degenerate for part in solved),
        values=sum((part.values for part in solved), Interval.point(0)),
        notes=tuple(dict.fromkeys(notes)),
    )


def _joined(choice: tuple[Point, ...], order: Sequence[int]) -> Point:
    """The Hessian is block diagonal, so the indices add."""
    places = sorted(range(len(order)), key=order.__getitem__)
    balls = [t for point in choice for t in point.balls]
    exact = [t for point in choice for t in point.exact or ()]
    indices = [point.index for point in choice if point.index is not None]
    return Point(
        tuple(balls[k] for k in places),
        sum(indices) if len(indices) == len(choice) else None,
        tuple(exact[k] for k in places) if len(exact) == len(order) else None,
    )
