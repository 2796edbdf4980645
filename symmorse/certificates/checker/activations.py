"""The activations, defined afresh from their formulas.

Each is built on the logistic function s(t) = 1/(1 + e⁻ᵗ), is the identity for t > 0, or is a
formula. An enclosure is NaN wherever a derivative may not exist.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpz_poly

from symmorse.certificates.checker.formulas import Formula, bits
from symmorse.certificates.checker.outcomes import UndecidedError, limit
from symmorse.certificates.checker.reading import Fields, expected, number, record, text

LOGISTIC_BOUNDS = (1, 1, 1, 1, 1, 2, 5)
"""Bounds on |Q₁|, …, |Q₇| over [0, 1]. The tests prove them by isolating real roots."""


@cache
def logistic_factor(k: int) -> fmpz_poly:
    """The polynomial Qₖ with s⁽ᵏ⁾ = s′·Qₖ(s). It follows from s′ = s(1 − s)."""
    return (
        fmpz_poly([1]) if k == 1 else (logistic_factor(k - 1) * fmpz_poly([0, 1, -1])).derivative()
    )


@cache
def _ball_factor(k: int) -> arb_poly:
    return arb_poly(logistic_factor(k))


def _logistic(t: arb) -> arb:
    return 1 / (1 + (-t).exp())


def _logistic_slope(t: arb) -> arb:
    """s′, which is even and decreases in |t|."""
    return 1 / (2 + 2 * t.cosh())


def _softplus(t: arb) -> arb:
    return t.exp().log1p()


def _monotone(function: Callable[[arb], arb], low: arb, high: arb) -> arb:
    result = function(low)
    return result if low == high else result.union(function(high))


def _logistic_derivatives(t: arb, order: int) -> list[arb]:
    s = _monotone(_logistic, t.lower(), t.upper())
    slope = _monotone(_logistic_slope, t.abs_lower(), t.abs_upper())
    return [s, *(slope * _ball_factor(k)(s) for k in range(1, order + 1))]


_VALUE_AND_SLOPE: dict[str, tuple[Callable[[arb], arb], ...]] = {
    "tanh": (arb.tanh, lambda t: 1 / ((c := t.cosh()) * c)),
    "sigmoid": (_logistic, _logistic_slope),
    "softplus": (_softplus, _logistic),
}


@dataclass(frozen=True)
class Activation:
    name: str
    """tanh, sigmoid, softplus, elu, linear (slope α for t < 0, and 1 beyond) or formula."""
    alpha: fmpq = fmpq(1)  # noqa: RUF009 (immutable)
    formula: Formula | None = None

    def derivatives(self, t: arb, order: int) -> list[arb]:
        """Balls that hold σ, σ′, …, σ⁽ᵒʳᵈᵉʳ⁾ on the whole ball t."""
        if not t.is_finite():
            return [arb.nan()] * (order + 1)
        if self.formula:
            return self.formula.derivatives(t, order)
        if self.name == "sigmoid":
            return _logistic_derivatives(t, order)
        if self.name == "tanh":  # tanh t = 2s(2t) − 1
            slopes = enumerate(_logistic_derivatives(2 * t, order)[1:], 1)
            value = _monotone(arb.tanh, t.lower(), t.upper())
            return [value, *((2 << k) * slope for k, slope in slopes)]
        if self.name == "softplus":  # its derivative is s
            value = _monotone(_softplus, t.lower(), t.upper())
            return [value, *_logistic_derivatives(t, order - 1)][: order + 1]
        if t > 0 or self == IDENTITY:
            return _line(t, arb(1), order)
        if t < 0:
            return self._left(t, order)
        left, right = (
            self._left(t.lower().union(arb(0)), 1),
            _line(t.upper().union(arb(0)), arb(1), 1),
        )
        slope = left[1].union(right[1]) if self.alpha == 1 else arb.nan()
        return [left[0].union(right[0]), slope, *[arb.nan()] * order][: order + 1]

    def at(self, points: list[arb], order: int) -> list[arb]:
        """σ or σ′ on narrow balls, for which no care is needed."""
        if self.name in _VALUE_AND_SLOPE:
            return list(map(_VALUE_AND_SLOPE[self.name][order], points))
        return [self.derivatives(t, order)[order] for t in points]

    def _left(self, t: arb, order: int) -> list[arb]:
        if self.name == "linear":
            return _line(t, arb(self.alpha), order)
        slope = self.alpha * _monotone(arb.exp, t.lower(), t.upper())
        return [slope - self.alpha, *[slope] * order]

    def bounds(self, t: arb, order: int) -> list[arb]:
        """Upper bounds on |σ′|, …, |σ⁽ᵒʳᵈᵉʳ⁾| over t: tighter than `derivatives` if t is wide."""
        if self.name not in ("tanh", "sigmoid", "softplus") or not t.is_finite():
            return [slope.abs_upper() for slope in self.derivatives(t, order)[1:]]
        peak = _logistic_slope(t.abs_lower() * (2 if self.name == "tanh" else 1))
        bounds = [peak * LOGISTIC_BOUNDS[k] for k in range(order)]
        if self.name == "tanh":
            return [(4 << k) * bound for k, bound in enumerate(bounds)]
        return [_logistic(t.upper()), *bounds[:-1]] if self.name == "softplus" else bounds

    def is_regular(self) -> bool:
        """Whether σ is C¹ with a derivative that never vanishes."""
        if not self.formula:
            return self.alpha == 1
        if self.formula.polynomial is None:
            raise UndecidedError("the checker does not decide the sign of this activation's slope")
        return _has_no_real_root(self.formula.polynomial.derivative())


def _has_no_real_root(p: fmpq_poly) -> bool:
    """Sturm's theorem: each root is one more change of sign in this chain at −∞ than at +∞."""
    limit(p.degree() ** 2 * bits(p), 200_000, "bits in a Sturm chain")
    chain = [p, p.derivative()]
    while chain[-1]:
        chain.append(-(chain[-2] % chain[-1]))
    ends = [(q[q.degree()], q.degree()) for q in chain if q]
    changes = [sign_changes([top * side**degree for top, degree in ends]) for side in (-1, 1)]
    return bool(p) and changes[0] == changes[1]


def sign_changes(numbers: Iterable[Any]) -> int:
    return sum(a != b for a, b in pairwise(t > 0 for t in numbers if t != 0))


def _line(t: arb, slope: arb, order: int) -> list[arb]:
    return [slope * t, slope, *[arb(0)] * order][: order + 1]


IDENTITY, RELU = Activation("linear"), Activation("linear", fmpq(0))
_FORMULAS = {
    "gelu": "t * (1 + erf(t / sqrt(2))) / 2",
    "gelutanh": "t * sigmoid(sqrt(8 / pi) * (t + 0.044715 * t**3))",
    "silu": "t * sigmoid(t)",
    "mish": "t * tanh(softplus(t))",
    "sin": "sin(t)",
    "cos": "cos(t)",
    "square": "t**2",
}
_NAMED = {
    **{name: Activation("formula", formula=Formula(text)) for name, text in _FORMULAS.items()},
    **{name: Activation(name) for name in ("tanh", "sigmoid", "softplus", "elu")},
    "identity": IDENTITY,
    "relu": RELU,
    "leakyrelu": Activation("linear", fmpq(1, 100)),
}


def read_activation(value: Any) -> Activation:
    if isinstance(value, dict):
        return record(_described)(value)
    name = re.sub(r"[-_\s]", "", text(value).lower())
    if name not in _NAMED:
        raise expected("the name of an activation", value)
    return _NAMED[name]


def _described(fields: Fields) -> Activation:
    if formula := fields.optional("expr", lambda source: Formula(text(source))):
        return Activation("formula", formula=formula)
    family = fields.take("name", lambda name: read_activation(text(name)))
    alpha = fields.optional("alpha", number)
    if alpha is None:
        return family
    if family != _NAMED["leakyrelu"] and not (family.name == "elu" and alpha > 0):
        raise expected("an alpha only for leaky_relu, or a positive one for elu", str(alpha))
    return Activation(family.name, alpha)
