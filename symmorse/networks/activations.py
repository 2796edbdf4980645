"""What is known of an activation, and the classical ones. What is not declared is unknown."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq_poly

from symmorse.exact import Floats, ball
from symmorse.exact.expressions import Expression, T
from symmorse.exact.intervals import LINE, POSITIVE, Interval
from symmorse.lazy import sympy
from symmorse.verdict import Verdict, as_verdict, proved, refuted, undecided

_NARROW = 2**-20


class Asymptote(NamedTuple):
    """Towards one end of the line, σ(t) = slope·t + offset + q·u and σ′(t) = slope + q·v.

    Here q = e^(−rate·t) on the right and e^(rate·t) on the left. It holds up to a kink, and
    everywhere if there is none.
    """

    slope: Fraction | int
    offset: Fraction | int
    rate: int
    factors: Callable[[arb], tuple[arb, arb]]
    """u and v, each a monotone function of q ≥ 0."""


class Activation(ABC):
    """A function on all of R, applied to one neuron."""

    is_formula = False
    """Nothing is declared, so each property is proved from a user's formula, which is slow."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    def formula(self, t: Any) -> sympy.Expr:
        """σ(t) in SymPy."""
        if self.left_piece is None:
            return self.written_out().to_sympy(t=sympy.S(t))
        return sympy.Piecewise((t, sympy.S(t) > 0), (self.left_piece.to_sympy(t=sympy.S(t)), True))

    def written_out(self) -> Expression:
        """σ as a formula in t, for an activation without a kink."""
        return Expression(self.name, (T,))

    def derivative(self, t: Any, order: int = 1) -> sympy.Expr:
        """σ⁽ᵒʳᵈᵉʳ⁾(t) in SymPy, valid away from a kink."""
        variable = sympy.Dummy(real=True)
        return self.formula(variable).diff(variable, order).xreplace({variable: sympy.S(t)})

    @abstractmethod
    def jet(self, x: arb, order: int) -> list[arb]:
        """Enclosures of σ, σ′, …, σ⁽ᵒʳᵈᵉʳ⁾ on a ball; NaN where one may not exist."""

    @abstractmethod
    def exact(self, x: Fraction, order: int = 0) -> Fraction | None:
        """σ⁽ᵒʳᵈᵉʳ⁾(x) where it is known to be rational, else None."""

    def estimate(self, t: Floats) -> Any:
        """σ in plain floats, which guide and draw but prove nothing."""
        if self.left_piece is None:
            return self.written_out().estimate({"t": t})
        return np.where(t > 0, t, self.left_piece.estimate({"t": np.minimum(t, 0)}))

    @property
    def range(self) -> Interval | None:
        """The exact image of R, or None if it is not known. Its upper end is never attained."""
        return None

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        """Outer bounds of σ⁽ᵒʳᵈᵉʳ⁾; the whole line if none is known or it may not exist.

        At a kink, those of σ′ hold both one-sided slopes, so they give a Lipschitz constant.
        """
        return (self.range or LINE) if order == 0 else LINE

    @property
    def degree(self) -> int:
        """About how many times larger than its argument an exact value is, in bits."""
        return 1

    @property
    def negative_slope(self) -> Fraction | None:
        """α if σ(t) is t for t > 0 and αt otherwise; None for any other activation."""
        return None

    @property
    def left_piece(self) -> Expression | None:
        """If σ has a kink at 0 and is t to the right of it, its formula to the left."""
        return None

    @property
    def has_kink(self) -> bool:
        return self.left_piece is not None

    @property
    def as_tanh(self) -> tuple[Fraction, Fraction] | None:
        """(k, c) if σ(t) = k tanh(kt) + c."""
        return None

    @property
    def odd_slope(self) -> int | None:
        """q if σ(t) − σ(−t) = qt: 0 for an even function, and 1 for a smoothed ReLU."""
        return None

    @property
    def is_ramp(self) -> bool:
        """Whether σ(t) is known to be within 1 of max(t, 0)."""
        return False

    @property
    def polynomial(self) -> fmpq_poly | None:
        """σ, if it is a rational polynomial of moderate size."""
        return None

    @property
    def curvature(self) -> Interval:
        """The signs that σ″ has, with a kink counted: not negative if σ is convex."""
        return self.bounds(2)

    def asymptote(self, side: int) -> Asymptote | None:
        """As side·t → ∞, if σ nears a line exponentially."""
        return None

    def is_defined(self, on: Interval = LINE, analytic: bool = False) -> bool:
        """Whether σ is proved continuous there, or analytic apart from a declared kink."""
        return self.has_kink or self.is_smooth(math.inf if analytic else 0).is_proved

    def is_smooth(self, order: float = math.inf) -> Verdict:
        """Whether σ is `order` times continuously differentiable on R; 0 asks for continuity."""
        return undecided(f"{self} is not known to be smooth")

    def is_increasing(self) -> Verdict:
        """Whether σ is continuous and strictly increasing on R."""
        if self.bounds(1).sign > 0:
            return proved(f"{self} is strictly increasing")
        return undecided(f"{self} is not known to increase")

    def is_injective(self) -> Verdict:
        """Whether σ is continuous and strictly monotone on R."""
        rises = self.is_increasing()
        return rises if rises.is_proved else undecided(f"{self} is not known to be monotone")

    def is_regular(self) -> Verdict:
        """Whether σ is C¹ and σ′ never vanishes."""
        if not (smooth := self.is_smooth(1)).is_proved:
            return smooth
        if sign := self.bounds(1).sign:
            return proved(f"{self} has a {'positive' if sign > 0 else 'negative'} derivative")
        return undecided(f"the derivative of {self} is not known to be non-zero")

    def __str__(self) -> str:
        return self.name


def _monotone(function: Callable[[arb], arb], x: arb) -> arb:
    """A monotone function on a ball. Wide balls are much tighter through their ends."""
    return function(x) if x.rad() < _NARROW else function(x.lower()).union(function(x.upper()))


def logistic_pair(x: arb) -> tuple[arb, arb]:
    """sigmoid(x) and sigmoid(−x), each with relative accuracy."""
    if not x.is_finite():
        return arb.nan(), arb.nan()
    if not x.rad() < _NARROW:
        (s, c), (t, d) = logistic_pair(x.lower()), logistic_pair(x.upper())
        return s.union(t), c.union(d)
    is_right = x.mid() > 0
    decay = (-x if is_right else x).exp()
    large = 1 / (1 + decay)
    return (large, decay * large) if is_right else (decay * large, large)


def logistic_jet(s: Any, c: Any, order: int) -> list[Any]:
    """The sigmoid and its derivatives where it is s = 1 − c, in any ring.

    By Leibniz's rule for s′ = sc, every derivative has the factor sc, and its relative accuracy.
    """
    jet = [s, s * c]
    for n in range(1, order):
        middle = (jet[k] * jet[n - k] * -math.comb(n, k) for k in range(1, n))
        jet.append(sum(middle, (c - s) * jet[n]))
    return jet[: order + 1]


def _logistic_at_zero(order: int) -> Fraction:
    return Fraction(logistic_jet(Fraction(1, 2), Fraction(1, 2), order)[order])


class _Logistic(Activation):
    """Analytic, with a positive slope."""

    slopes: Interval

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        if order == 0:
            return on.rising(lambda t: self.jet(t, 0)[0], self.range or LINE)
        return self.slopes if order == 1 else LINE

    def is_smooth(self, order: float = math.inf) -> Verdict:
        return proved(f"{self} is analytic")


@dataclass(frozen=True)
class Sigmoid(_Logistic):
    name = "sigmoid"
    range = Interval(Fraction(0), Fraction(1))
    slopes = Interval(Fraction(0), Fraction(1, 4), has_high=True)
    as_tanh = Fraction(1, 2), Fraction(1, 2)

    def asymptote(self, side: int) -> Asymptote:
        return Asymptote(0, int(side > 0), 1, lambda q: (-side / (1 + q), 1 / (1 + q) ** 2))

    def jet(self, x: arb, order: int) -> list[arb]:
        return logistic_jet(*logistic_pair(x), order)

    def exact(self, x: Fraction, order: int = 0) -> Fraction | None:
        return None if x else _logistic_at_zero(order)


@dataclass(frozen=True)
class Tanh(_Logistic):
    """tanh t = 2 sigmoid(2t) − 1."""

    name = "tanh"
    range = Interval(Fraction(-1), Fraction(1))
    slopes = Interval(Fraction(0), Fraction(1), has_high=True)
    as_tanh = Fraction(1), Fraction(0)

    def asymptote(self, side: int) -> Asymptote:
        return Asymptote(0, side, 2, lambda q: (-2 * side / (1 + q), 4 / (1 + q) ** 2))

    def jet(self, x: arb, order: int) -> list[arb]:
        logistic = logistic_jet(*logistic_pair(2 * x), order) if order else []
        slopes = [2 ** (n + 1) * logistic[n] for n in range(1, order + 1)]
        return [_monotone(arb.tanh, x), *slopes]

    def exact(self, x: Fraction, order: int = 0) -> Fraction | None:
        return None if x else (2 << order) * _logistic_at_zero(order) - (order == 0)


@dataclass(frozen=True)
class Softplus(_Logistic):
    """log(1 + eᵗ), whose derivative is the sigmoid."""

    name = "softplus"
    range = POSITIVE
    slopes = Interval(Fraction(0), Fraction(1))
    curvature = POSITIVE
    odd_slope = 1
    is_ramp = True

    def asymptote(self, side: int) -> Asymptote:
        def factors(q: arb) -> tuple[arb, arb]:
            return arb(1) if q.is_zero() else q.log1p() / q, -side / (1 + q)

        return Asymptote(int(side > 0), 0, 1, factors)

    def jet(self, x: arb, order: int) -> list[arb]:
        value = _monotone(lambda t: t + (-t).exp().log1p() if t > 0 else t.exp().log1p(), x)
        return [value, *logistic_jet(*logistic_pair(x), order - 1)] if order else [value]

    def exact(self, x: Fraction, order: int = 0) -> Fraction | None:
        return None if x or not order else _logistic_at_zero(order - 1)


@dataclass(frozen=True)
class _Kinked(Activation):
    """The identity for t > 0, and another analytic function for t ≤ 0."""

    alpha: Fraction

    @property
    @abstractmethod
    def smoothness(self) -> float:
        """The largest k for which it is Cᵏ."""

    @property
    def curvature(self) -> Interval:
        return Interval.closed(0, None) if self.has_kink and self.alpha <= 1 else self.bounds(2)

    def asymptote(self, side: int) -> Asymptote | None:
        slope = 1 if side > 0 else self.alpha
        return Asymptote(slope, 0, 1, lambda _: (arb(0), arb(0))) if self.has_kink else None

    @abstractmethod
    def _left_jet(self, x: arb, order: int) -> list[arb]: ...

    def jet(self, x: arb, order: int) -> list[arb]:
        if x > 0:
            return _linear_jet(x, arb(1), order)
        if x < 0:
            return self._left_jet(x, order)
        right = _linear_jet(x.upper().union(arb(0)), arb(1), order)
        left = self._left_jet(x.lower().union(arb(0)), order)
        return [
            left[n].union(right[n]) if n <= self.smoothness else arb.nan() for n in range(order + 1)
        ]

    def is_smooth(self, order: float = math.inf) -> Verdict:
        return as_verdict(order <= self.smoothness, f"{self} is only C^{self.smoothness} at 0")

    def is_increasing(self) -> Verdict:
        return as_verdict(self.alpha > 0, f"{self} does not increase for t < 0")

    def is_injective(self) -> Verdict:
        return self.is_increasing()

    def is_regular(self) -> Verdict:
        if self.smoothness < 1:
            return refuted(f"{self} is not differentiable at 0")
        return super().is_regular()


def _linear_jet(x: arb, slope: arb, order: int) -> list[arb]:
    return [slope * x, slope, *[arb(0)] * (order - 1)][: order + 1]


@dataclass(frozen=True)
class PiecewiseLinear(_Kinked):
    """t for t > 0 and αt otherwise: ReLU for α = 0, the identity for α = 1, else leaky ReLU."""

    @property
    def name(self) -> str:
        return "relu" if self.alpha == 0 else "identity" if self.alpha == 1 else "leaky_relu"

    @property
    def negative_slope(self) -> Fraction:
        return self.alpha

    @property
    def smoothness(self) -> float:
        return math.inf if self.alpha == 1 else 0

    @property
    def range(self) -> Interval:
        return LINE if self.alpha > 0 else Interval.closed(0, None)

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        if order == 1:
            return Interval.closed(min(self.alpha, 1), max(self.alpha, 1))
        if not self.has_kink:
            return Interval.point(0) if order else on
        if order:
            return LINE
        return (on.scaled((1 + self.alpha) / 2) + abs(on).scaled((1 - self.alpha) / 2)) & self.range

    @cached_property
    def left_piece(self) -> Expression | None:
        return (
            None
            if self.alpha == 1
            else Expression("*", (Expression("number", value=self.alpha), T))
        )

    @property
    def polynomial(self) -> fmpq_poly | None:
        return None if self.has_kink else fmpq_poly([0, 1])

    def written_out(self) -> Expression:
        return super().written_out() if self.has_kink else T

    def _left_jet(self, x: arb, order: int) -> list[arb]:
        return _linear_jet(x, ball(self.alpha), order)

    def exact(self, x: Fraction, order: int = 0) -> Fraction | None:
        if x == 0 and order > self.smoothness:
            return None
        slope = Fraction(1) if x > 0 else self.alpha
        return slope * x if order == 0 else slope * (order == 1)

    def __str__(self) -> str:
        return f"{self.name}({float(self.alpha):g})" if self.name == "leaky_relu" else self.name


@dataclass(frozen=True)
class Elu(_Kinked):
    """t for t > 0 and α(eᵗ − 1) otherwise, with α > 0."""

    name = "elu"

    @property
    def smoothness(self) -> float:
        return 1 if self.alpha == 1 else 0

    @property
    def range(self) -> Interval:
        return Interval(-self.alpha)

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        slopes = Interval(Fraction(0), max(self.alpha, Fraction(1)), has_high=True)
        if order == 0:
            return on.rising(lambda t: self.jet(t, 0)[0], self.range)
        return slopes if order == 1 else LINE

    @cached_property
    def left_piece(self) -> Expression:
        return Expression(
            "*", (Expression("number", value=self.alpha), Expression.parse("exp(t) - 1"))
        )

    @property
    def is_ramp(self) -> bool:
        return self.alpha <= 1

    def asymptote(self, side: int) -> Asymptote | None:
        if side > 0:
            return super().asymptote(side)
        return Asymptote(0, -self.alpha, 1, lambda _: (ball(self.alpha), ball(self.alpha)))

    def _left_jet(self, x: arb, order: int) -> list[arb]:
        alpha = ball(self.alpha)
        return [alpha * _monotone(arb.expm1, x), *[alpha * _monotone(arb.exp, x)] * order]

    def exact(self, x: Fraction, order: int = 0) -> Fraction | None:
        return None if x < 0 or (x == 0 and order > self.smoothness) else IDENTITY.exact(x, order)

    def __str__(self) -> str:
        return self.name if self.alpha == 1 else f"{self.name}({float(self.alpha):g})"


TANH, SIGMOID, SOFTPLUS, ELU = Tanh(), Sigmoid(), Softplus(), Elu(Fraction(1))
RELU, LEAKY_RELU, IDENTITY = (PiecewiseLinear(Fraction(a)) for a in (0, "1/100", 1))
LOGISTIC: dict[str, Activation] = {sigma.name: sigma for sigma in (TANH, SIGMOID, SOFTPLUS)}
"""The activations that a formula may call by name."""
