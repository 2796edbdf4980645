"""The one forward walk. An `Arithmetic` says what a number is: a formula, a ball, a series…"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy
from symmorse.networks.activations import Activation
from symmorse.networks.layers import Layer
from symmorse.networks.tails import CONSTANT, Tail

if TYPE_CHECKING:
    from symmorse.networks.graph import Network


class Arithmetic[T](ABC):
    """Numbers of type T. An engine that must stop in time charges its budget in `apply`."""

    def number(self, value: Fraction) -> T:
        raise NotImplementedError

    def affine(self, layer: Layer, h: Sequence[T]) -> Sequence[T]:
        """Wh + b; by default from `number`, + and ×, leaving out the zero weights."""
        number: Any = self.number
        return [
            sum((number(w) * x for w, x in zip(row, h, strict=True) if w), number(bias))
            for row, bias in zip(layer.W.rows, layer.b.entries, strict=True)
        ]

    @abstractmethod
    def apply(self, sigma: Activation, a: T) -> T: ...

    def steps(
        self, layers: Sequence[Layer], x: Sequence[T]
    ) -> Iterator[tuple[Sequence[T], Sequence[T]]]:
        """Per layer, the pre-activations and the values."""
        for layer in layers:
            a = self.affine(layer, x)
            x = list(map(self.apply, layer.activations, a, strict=True)) if layer.activations else a
            yield a, x

    def run(self, network: Network, x: Sequence[T]) -> Sequence[T]:
        """Φ(x), for an MLP or a graph without a flow."""
        from symmorse.networks.layering import layered  # graphs are built from MLPs

        *_, (_, values) = self.steps(layered(network).layers, x)
        return values


class Formulas(Arithmetic[Any]):
    """SymPy expressions."""

    def affine(self, layer: Layer, h: Sequence[Any]) -> Sequence[Any]:
        return list(layer.W.to_sympy() * sympy.Matrix(h) + layer.b.to_sympy())

    def apply(self, sigma: Activation, a: Any) -> Any:
        return sigma.formula(a)


class NotRational(Exception):
    """A value is not known to be a rational number of moderate size."""


class Rationals(Arithmetic[Fraction]):
    MOST_BITS = 200_000
    """Each layer of squares doubles the size of a number, and no limit could stop one product."""

    def affine(self, layer: Layer, h: Sequence[Fraction]) -> Sequence[Fraction]:
        return layer.affine(h)

    def apply(self, sigma: Activation, a: Fraction) -> Fraction:
        bits = a.numerator.bit_length() + a.denominator.bit_length()
        is_small = sigma.negative_slope is not None or bits * sigma.degree <= self.MOST_BITS
        if not is_small or (value := sigma.exact(a)) is None:
            raise NotRational
        return value


class Dual(NamedTuple):
    value: Tail
    slope: Tail
    """The derivative by x."""


class Tails(Arithmetic[Dual]):
    """A network with one input, on the closure of an interval that is not the whole line."""

    @staticmethod
    def of(network: Network, piece: Interval) -> Sequence[Dual]:
        x = Tail.variable(piece)
        return Tails().run(network, [Dual(x, x.constant(1))])

    def affine(self, layer: Layer, h: Sequence[Dual]) -> list[Dual]:
        on, sums = h[0].value.on, []
        for row, bias in zip(layer.W.flint.tolist(), layer.b.flint.entries(), strict=True):
            fed = [(w, x) for w, x in zip(row, h, strict=True) if w]
            values = [(scale, c * w) for w, x in fed for scale, c in x.value.terms]
            slopes = [(scale, c * w) for w, x in fed for scale, c in x.slope.terms]
            sums.append(Dual(Tail(on, [*values, (CONSTANT, bias)]), Tail(on, slopes)))
        return sums

    def apply(self, sigma: Activation, a: Dual) -> Dual:
        if sigma.negative_slope == 1:
            return a
        value, slope = a.value.activated(sigma)
        return Dual(value, slope * a.slope)


def estimates(layers: Sequence[Layer], x: Any) -> Iterator[tuple[Any, Any]]:
    """`Arithmetic.steps` in plain floats, with a column per point. They guide and draw only."""
    for layer in layers:
        a = layer.W.floats @ x + layer.b.floats
        x = a.copy()
        for sigma, rows in layer.rows_by_activation.items():
            x[rows] = sigma.estimate(a[rows])
        yield a, x
