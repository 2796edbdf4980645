"""Every activation that has a name. To add one, add it here and to the checker's own table.

A formula is enough. The facts beside it save proving them anew, and each is tested.
"""

import math
from dataclasses import dataclass, field

from symmorse.exact.expressions import Expression
from symmorse.exact.intervals import LINE, Interval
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
from symmorse.verdict import Verdict, proved


@dataclass(frozen=True)
class Analytic(Custom):
    """A named formula that is analytic on all of R."""

    title: str
    outer_bounds: tuple[Interval, ...] = field(default=(), compare=False, repr=False)
    """Of σ, σ′, … on all of R."""

    @property
    def name(self) -> str:
        return self.title

    def bounds(self, order: int, on: Interval = LINE) -> Interval:
        if order >= len(self.outer_bounds):
            return super().bounds(order, on)
        known = self.outer_bounds[order]
        return known if on == LINE else known & super().bounds(order, on)

    def is_smooth(self, order: float = math.inf) -> Verdict:
        return proved(f"{self} is analytic")


def _formula(text: str) -> Expression:
    return Expression.parse(text, ["t"])


def _analytic(name: str, text: str, *bounds: tuple[str | None, str | None]) -> Analytic:
    return Analytic(_formula(text), name, tuple(Interval.closed(*ends) for ends in bounds))


GELU = _analytic("gelu", "t*(1 + erf(t/sqrt(2)))/2", ("-0.17", None), ("-0.13", "1.13"))
GELU_TANH = _analytic(
    "gelu_tanh",
    "t*(1 + tanh(sqrt(2/pi)*(t + 0.044715*t**3)))/2",
    ("-0.171", None),
    ("-0.13", "1.13"),
)
SILU = _analytic("silu", "t*sigmoid(t)", ("-0.279", None), ("-0.1", "1.1"))
MISH = _analytic("mish", "t*tanh(softplus(t))", ("-0.309", None), ("-0.113", "1.089"))
SINE = _analytic("sin", "sin(t)", ("-1", "1"), ("-1", "1"), ("-1", "1"))
COSINE = _analytic("cos", "cos(t)", ("-1", "1"), ("-1", "1"), ("-1", "1"))
SQUARE = _analytic("square", "t**2", ("0", None), (None, None), ("2", "2"))
INVERSE_SQRT = Custom(_formula("t**(-1/2)"))

NAMED: dict[str, Activation] = {
    sigma.name: sigma
    for sigma in (
        *(TANH, SIGMOID, SOFTPLUS, ELU, RELU, LEAKY_RELU, IDENTITY),
        *(GELU, GELU_TANH, SILU, MISH, SINE, COSINE, SQUARE),
    )
}
