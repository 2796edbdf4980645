"""Values, gradients and Hessians by the chain rule: in balls, or exactly."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from operator import mul
from typing import Any, NamedTuple

from flint import arb, arb_mat, fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symmorse.certificates.checker.activations import IDENTITY, Activation, logistic_factor
from symmorse.certificates.checker.network import Layer, Network
from symmorse.certificates.checker.outcomes import Clock, UndecidedError, limit
from symmorse.certificates.checker.reading import Vector

PRECISION = 256
MOST_HESSIAN_INPUTS = 64
MOST_DERIVATIVES = 4_000_000
MOST_EXACT_NEURONS = 100
MOST_EXACT_TERMS = 500
MOST_EXACT_BITS = 200_000


class Jet(NamedTuple):
    values: list[Any]
    """One per output. The derivatives, as far as they were asked for, are those of the first."""
    gradient: list[Any]
    hessian: list[list[Any]]


def _chain_rule(
    network: Network,
    x: Sequence[Any],
    order: int,
    derivatives: Callable[[Activation, Any, int], list[Any]],
    clock: Clock,
) -> Jet:
    """Forward differentiation in any ring, given the activations' derivatives in it."""
    limit(len(x) if order > 1 else 0, MOST_HESSIAN_INPUTS, "inputs of a Hessian")
    carried = max(network.widths[1:]) * len(x) ** order
    limit(carried, MOST_DERIVATIVES, "derivatives in one layer")

    def times(layer: Layer, entries: Sequence[Any]) -> list[Any]:
        clock.tick()
        if isinstance(zero, arb):
            return (layer.balls * arb_mat(len(entries), 1, entries)).entries()
        return [small(sum(map(mul, entries, row, strict=False))) for row in layer.rows]

    def activated(sigma: Activation, t: Any) -> list[Any]:
        clock.tick()
        return derivatives(sigma, t, order)

    zero, axes = 0 * x[0], range(len(x) if order else 0)
    pairs = list(combinations_with_replacement(axes, 2)) if order > 1 else []
    h = list(x)
    first: list[list[Any]] = []
    second = {}
    for depth, layer in enumerate(network.layers):
        a = [s + b for s, b in zip(times(layer, h), layer.b.entries(), strict=True)]
        if depth == 0:
            first = [[zero + row[i] for row in layer.rows] for i in axes]
            second = {pair: [zero] * layer.outputs for pair in pairs}
        else:
            first = [times(layer, entries) for entries in first]
            second = {pair: times(layer, entries) for pair, entries in second.items()}
        d = list(map(activated, layer.sigmas, a, strict=False))
        for (i, j), old in second.items():
            clock.tick()
            second[i, j] = [
                small(s[1] * old[k] + small(s[2] * first[i][k]) * first[j][k])
                for k, s in enumerate(d)
            ]
        first = [[small(s[1] * old[k]) for k, s in enumerate(d)] for old in first]
        h = [s[0] for s in d]
    hessian = [[second[min(i, j), max(i, j)][0] for j in axes] for i in axes] if pairs else []
    return Jet(h, [entries[0] for entries in first], hessian)


def enclose(network: Network, x: Sequence[arb | fmpq], order: int, clock: Clock) -> Jet:
    """Balls that hold the jet at every point of a box, at the working precision."""
    return _chain_rule(network, [arb(t) for t in x], order, Activation.derivatives, clock)


def exact_jet(network: Network, x: Vector | None, order: int, clock: Clock) -> Jet:
    """The jet at x, or at an unknown point, as polynomials in the irrational numbers that occur.

    The zero polynomial proves that a value is zero. Any other polynomial proves nothing, unless
    it is a constant.
    """
    limit(sum(network.widths), MOST_EXACT_NEURONS, "neurons for exact values")
    unknowns = _Unknowns(2 * sum(network.widths))
    inputs = [unknowns.named(f"x{i}") for i in range(network.inputs)]
    point = inputs if x is None else [unknowns.ring.constant(t) for t in x]
    return _chain_rule(network, point, order, unknowns.derivatives, clock)


class _Unknowns:
    """Gives each value of s, softplus or exp its own variable; equal arguments share one."""

    def __init__(self, size: int) -> None:
        self.ring = fmpq_mpoly_ctx.get(("u", size), "lex")
        self._numbers: dict[str, int] = {}

    def named(self, name: str) -> Any:
        return self.ring.gen(self._numbers.setdefault(name, len(self._numbers)))

    def _logistic(self, t: Any, order: int) -> list[Any]:
        if t == 0:
            s = t + fmpq(1, 2)
        else:  # s(t) = 1 − s(−t)
            s = self.named(f"s({t})") if t.coeffs()[0] > 0 else 1 - self.named(f"s({-t})")
        factors = (_horner(logistic_factor(k), s) for k in range(1, order + 1))
        return [s, *(s * (1 - s) * factor for factor in factors)]

    def _softplus(self, t: Any) -> Any:
        if t != 0 and t.coeffs()[0] < 0:
            return t + self._softplus(-t)
        return self.named(f"softplus({t})")

    def derivatives(self, sigma: Activation, t: Any, order: int) -> list[Any]:
        if sigma.name == "sigmoid":
            return self._logistic(t, order)
        if sigma.name == "tanh":
            return [(2 << k) * d - int(k == 0) for k, d in enumerate(self._logistic(2 * t, order))]
        if sigma.name == "softplus":
            return [self._softplus(t), *self._logistic(t, order)]
        if sigma.formula:
            if (p := sigma.formula.polynomial) is None:
                raise UndecidedError("the checker has no exact values of this activation")
            return [_horner(q, t) for q in (p, p.derivative(), p.derivative().derivative())]
        if sigma == IDENTITY:
            return [t, 1, 0]
        if not t.is_constant() or (t == 0 and order > (sigma.alpha == 1)):
            raise UndecidedError("a neuron may sit on the kink of its activation")
        if t == 0 or t.coeffs()[0] > 0:
            return [t, 1, 0]
        if sigma.name == "linear":
            return [sigma.alpha * t, sigma.alpha, 0]
        slope = sigma.alpha * self.named(f"exp({t})")
        return [slope - sigma.alpha, slope, slope]


def small(t: Any) -> Any:
    """The value, unless it is an exact one that is too long to go on with."""
    if isinstance(t, fmpq_mpoly):
        limit(len(t), MOST_EXACT_TERMS, "terms in an exact value")
        limit(sum(c.height_bits() for c in t.coeffs()), MOST_EXACT_BITS, "bits in an exact value")
        limit(int(t.total_degree()), MOST_EXACT_TERMS, "factors in an exact value")
    return t


def _horner(polynomial: Any, t: Any) -> Any:
    result = 0 * t
    for coefficient in reversed(polynomial.coeffs()):
        result = small(result * t + coefficient)
    return result
