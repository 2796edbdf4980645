"""Proofs by interval arithmetic: no critical point on a box, and all those on an interval."""

from itertools import pairwise
from typing import NamedTuple

from flint import fmpq

from symmorse.certificates.checker.critical import Point
from symmorse.certificates.checker.derivatives import PRECISION, enclose
from symmorse.certificates.checker.network import Network
from symmorse.certificates.checker.outcomes import Clock, UndecidedError
from symmorse.certificates.coq.bisection import Rehearsal, smoothness
from symmorse.certificates.coq.document import (
    Document,
    in_box,
    listed,
    rational,
    real,
    sides,
    variables,
)
from symmorse.runtime import working_precision

MOST_INPUTS = 8
HALVINGS = 120


def gradient_on_box(document: Document, clock: Clock) -> str:
    network, name = document.subject.scalar, document.scalar()
    if network.domain is None or network.inputs > MOST_INPUTS:
        raise UndecidedError(f"this needs a box with at most {MOST_INPUTS} sides")
    if not smoothness(network):
        raise UndecidedError("an activation has a kink")
    cuts, xs = Rehearsal(clock).cuts([network], 1, network.domain), variables(network.inputs)
    theorem = f"""\
Theorem gradient_is_not_zero_on_the_box {" ".join(xs)} :
  {" -> ".join(in_box(network.domain, "<="))} ->
  gradient_is_not_zero (fun x => run {name} x O) (point {listed(xs)}).
Proof.
  intros. apply (gradient_by_bisection _ {sides(network.domain)}
    {listed(cuts)}%nat); [reflexivity | compute_it | in_box].
Qed."""
    document.add(["derivatives", "intervals"], theorem)
    return "gradient_is_not_zero_on_the_box"


class _Root(NamedTuple):
    """A critical point of a curve: in [low, high], and alone in [left, right]."""

    left: fmpq
    low: fmpq
    high: fmpq
    right: fmpq
    is_minimum: bool

    @staticmethod
    def of(network: Network, point: Point, clock: Clock) -> _Root:
        """The slope is monotone within the point's radius. The ends are short decimals."""
        (centre,), (radius,) = point.centre, point.radii
        root, sign = centre, -1 if point.index else 1
        with working_precision(PRECISION):
            for k in range(1, HALVINGS):
                is_past = sign * enclose(network, [root], 1, clock).gradient[0] > 0
                root += radius / 2**k * (-1 if is_past else 1)
        walls = network.domain[0] if network.domain else []
        room = min([radius - abs(root - centre), *(abs(root - wall) for wall in walls)])
        if room < radius / 2 ** (HALVINGS // 2):
            raise UndecidedError("a critical point is too near the end of the interval")
        coarse = fmpq(10) ** (len(str(room.p)) - len(str(room.q)) - 2)  # at most room/10
        fine = coarse / 10**6
        return _Root(
            ((root - room / 2) / coarse).ceil() * coarse,
            ((root / fine).floor() - 1) * fine,
            ((root / fine).ceil() + 1) * fine,
            ((root + room / 2) / coarse).floor() * coarse,
            sign > 0,
        )

    def facts(self, c: str) -> str:
        bend = f"Derive_n f 2 {c} {'>' if self.is_minimum else '<'} 0"
        return f"{real(self.low)} <= {c} <= {real(self.high)} /\\ Derive f {c} = 0 /\\ {bend}"

    def lemma(self, c: str, name: str, depth: int) -> str:
        ends = " ".join(map(rational, (self.left, self.low, self.high, self.right)))
        return f"""\
Lemma point_{c} : exists c,
  ({self.facts("c")}) /\\
  forall x, {real(self.left)} <= x <= {real(self.right)} -> Derive f x = 0 -> x = c.
Proof.
  destruct (extremum {name} eq_refl {str(self.is_minimum).lower()}
    {ends} {depth})
    as [c [Near [Zero [Bends Alone]]]]; [compute_it |].
  exists c. unfold f. split; [by_rationals |]. intros x Hx. apply Alone. by_rationals.
Qed."""


def _gap(number: int, name: str, low: fmpq, high: fmpq, depth: int) -> str:
    return f"""\
Lemma gap{number} x : {real(low)} <= x <= {real(high)} -> Derive f x <> 0.
Proof.
  intro Hx. apply (no_zero {name} eq_refl {rational(low)} {rational(high)} {depth});
    [compute_it | by_rationals].
Qed."""


def critical_points(document: Document, points: list[Point], is_all: bool, clock: Clock) -> str:
    network, name = document.subject.scalar, document.scalar()
    if network.inputs > 1:
        raise UndecidedError("critical points are exported only for one input")
    if smoothness(network) < 2:
        raise UndecidedError("an activation is not twice differentiable")
    ordered = sorted((_Root.of(network, point, clock) for point in points), key=lambda r: r.low)
    roots = {f"c{k}": root for k, root in enumerate(ordered, 1)}
    rehearsal = Rehearsal(clock)

    def depth(order: int, low: fmpq, high: fmpq) -> int:
        return len(rehearsal.cuts([network], order, [[low, high]]))

    for t in [t for root in ordered for t in (root.low, root.high)]:
        depth(1, t, t)  # Coq must also tell the signs of the slope there.
    lemmas = [root.lemma(c, name, depth(2, root.left, root.right)) for c, root in roots.items()]
    facts = [f"({root.facts(c)})" for c, root in roots.items()]
    steps = [f"destruct point_{c} as [{c} [Is_{c} Only_{c}]]." for c in roots]
    steps.append(f"exists {', '.join(roots)}. repeat (split; [assumption |]).")
    chain = list(roots)
    if network.domain:
        ((start, end),) = network.domain
        chain = [real(start), *chain, real(end)]
    order = " /\\ ".join(f"{a} < {b}" for a, b in pairwise(chain))
    facts.append(f"({order or 'True'})")
    if is_all and network.domain:
        options = " \\/ ".join(f"x = {c}" for c in roots)
        facts.append(
            f"forall x, {real(start)} < x < {real(end)} -> Derive f x = 0 ->\n    {options}"
        )
        steps.append("split; [lra |]. intros x Hx Zero.")
        low = start
        for number, (c, root) in enumerate([*roots.items(), ("", None)]):
            if low < (high := root.left if root else end):
                lemmas.append(_gap(number, name, low, high, depth(1, low, high)))
                steps.append(_up_to(high, f"contradict Zero. apply gap{number}. lra."))
            if root:
                alone = f"rewrite (Only_{c} x) by (assumption || lra). auto {len(roots) + 1}."
                steps.append(_up_to(low := root.right, alone))
    steps.append("lra.")
    conjunction, proof = " /\\\n  ".join(facts), "\n  ".join(steps)
    document.add(
        ["derivatives", "intervals", "curves"],
        f"Definition f := curve {name}.",
        "Theorem f_is_twice_differentiable x : ex_derive f x /\\ ex_derive (Derive f) x.\n"
        "Proof. now apply twice_differentiable. Qed.",
        *lemmas,
        f"Theorem critical_points : exists {' '.join(roots)},\n  {conjunction}.\n"
        f"Proof.\n  {proof}\nQed.",
    )
    return "critical_points"


def _up_to(end: fmpq, proof: str) -> str:
    return f"destruct (Rle_dec x ({real(end)})). {{ {proof} }}"
