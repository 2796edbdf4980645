"""Every activation that has a name. To add one, add it here and to the checker's own table.

A formula is enough. The facts beside it save proving them anew, and each is tested.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from symmorse.exact.expressions import Expression
from symmorse.exact.intervals import LINE, POSITIVE, Interval, MaybeUndefined
from symmorse.networks.activations import (
    ELU,
    IDENTITY,
    LEAKY_RELU,
    RELU,
    SIGMOID,
    SOFTPLUS,
    TANH,
    Activation,
)
from symmorse.networks.custom import Custom
from symmorse.networks.formula_bounds import formula_bounds
from symmorse.verdict import Verdict, proved


@dataclass(frozen=True)
class Analytic(Custom):
    """A named formula with declared facts, so that none has to be proved with SymPy."""

    title: str
    outer_bounds: tuple[Interval, ...] = field(default=(), compare=False, repr=False)
    """Of σ, σ′, … on the whole domain."""
    odd_slope: int | None = field(default=None, compare=False, repr=False)
    is_ramp: bool = field(default=False, compare=False, repr=False)
    range: Interval | None = field(default=None, compare=False, repr=False)
    domain: Interval = field(default=LINE, compare=False, repr=False)
    """Where it is analytic."""
    is_formula = False

    @property
    def name(self) -> str:
        return self.title

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        if not self.is_defined(on):
            return LINE
        known = self.outer_bounds[order] if order < len(self.outer_bounds) else LINE
        if on == LINE:
            return known
        formula = self.expression
        for _ in range(order):
            formula = formula.derivative
        with suppress(MaybeUndefined):
            known &= formula_bounds(formula, on)
        return known

    def is_defined(self, on: Interval = LINE, analytic: bool = False) -> bool:
        return on & self.domain == on

    def is_smooth(self, order: float = math.inf) -> Verdict:
        return proved(f"{self} is analytic") if self.is_defined() else super().is_smooth(order)


def _analytic(name: str, text: str, *bounds: tuple[Any, Any], **facts: Any) -> Analytic:
    outer_bounds = tuple(Interval.closed(*ends) for ends in bounds)
    return Analytic(Expression.parse(text, ["t"]), name, outer_bounds, **facts)


_SMOOTHED_RELU = {"odd_slope": 1, "is_ramp": True}

GELU = _analytic(
    "gelu", "t*(1 + erf(t/sqrt(2)))/2", ("-0.17", None), ("-0.13", "1.13"), **_SMOOTHED_RELU
)
GELU_TANH = _analytic(
    "gelu_tanh",
    "t*(1 + tanh(sqrt(2/pi)*(t + 0.044715*t**3)))/2",
    ("-0.171", None),
    ("-0.13", "1.13"),
    **_SMOOTHED_RELU,
)
SILU = _analytic("silu", "t*sigmoid(t)", ("-0.279", None), ("-0.1", "1.1"), **_SMOOTHED_RELU)
MISH = _analytic("mish", "t*tanh(softplus(t))", ("-0.309", None), ("-0.113", "1.089"), is_ramp=True)
SINE = _analytic("sin", "sin(t)", (-1, 1), (-1, 1), (-1, 1))
COSINE = _analytic("cos", "cos(t)", (-1, 1), (-1, 1), (-1, 1), odd_slope=0)
SQUARE = _analytic(
    "square", "t**2", (0, None), (None, None), (2, 2), odd_slope=0, range=Interval.closed(0, None)
)
INVERSE_SQRT = _analytic("t**(-1/2)", "t**(-1/2)", (0, None), (None, 0), domain=POSITIVE)
"""For normalising layers, whose epsilon keeps its argument positive."""

NAMED: dict[str, Activation] = {
    sigma.name: sigma
    for sigma in (
        *(TANH, SIGMOID, SOFTPLUS, ELU, RELU, LEAKY_RELU, IDENTITY),
        *(GELU, GELU_TANH, SILU, MISH, SINE, COSINE, SQUARE),
    )
}
