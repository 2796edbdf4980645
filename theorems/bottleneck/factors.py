"""The gradient of an MLP with a bottleneck, split at a layer l as ∇Φᵀ = Zₗ Yₗ.

Zₗ is the gradient of the later layers at the value of layer l, and Yₗ the Jacobian of that value.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import matmul
from typing import Any, NamedTuple

from symmorse import (
    MLP,
    Budget,
    Evidence,
    Layer,
    Matrix,
    Vector,
    Verdict,
    calculus,
    decide,
    morse,
    proved,
    refuted,
    undecided,
)
from symmorse.enclosure import jacobian_at, values_at
from symmorse.exact import ball
from symmorse.lazy import sympy
from symmorse.networks import IDENTITY, bottlenecks
from theorems.mlp.gradient_is_a_matrix_product import unspecified
from theorems.mlp.surgery import centre, chain, classified, with_shortcut


class Neck(NamedTuple):
    """The first bottleneck j*, and the first widest layer i* before it: 0 if none is wider."""

    narrow: int
    widest: int

    @property
    def split(self) -> int:
        """The layer whose Z the theorem asks about."""
        return self.widest or self.narrow


def first_neck(network: MLP) -> Neck:
    narrow = bottlenecks(network.widths)[0]
    return Neck(narrow, network.widths.index(max(network.widths[:narrow])))


def halves(network: MLP, split: int) -> tuple[MLP, MLP]:
    layers = chain(network)
    return MLP(layers[:split], network.domain), MLP(layers[split:])


def symbolic_factors(network: MLP, split: int) -> tuple[sympy.Matrix, sympy.Matrix]:
    """Z and Y, with the symbol σ′(a₂₁) for the slope of the first neuron of block 2."""
    factors = [factor for _, factor in calculus.gradient_product(MLP(chain(network))).factors]
    early = len(calculus.gradient_product(halves(network, split)[0]).factors)
    return reduce(matmul, factors[:-early]), reduce(matmul, factors[-early:])


def differentiates_to(network: MLP, product: sympy.Matrix) -> Verdict:
    """Whether a matrix in the symbols for the slopes is the Jacobian, whatever the activations."""
    factors = reversed(calculus.gradient_product(MLP(chain(network))).factors)
    symbols = (s for name, Psi in factors if name[0] == "Ψ" for s in Psi.diagonal() if s != 1)
    x = sympy.symbols(f"x1:{network.inputs + 1}", real=True)
    h, slopes = sympy.Matrix(x), dict[Any, Any]()
    for layer in network.layers:
        neurons = list(zip(layer.sigmas, layer.W.to_sympy() * h + layer.b.to_sympy(), strict=True))
        slopes |= {next(symbols): unspecified(s, a, 1) for s, a in neurons if s != IDENTITY}
        h = sympy.Matrix([unspecified(sigma, a, 0) for sigma, a in neurons])
    # With one symbol for each distinct slope, both sides are polynomials.
    names = {slope: symbol for symbol, slope in slopes.items()}
    return decide.equal(product.xreplace(slopes).xreplace(names), h.jacobian(x).xreplace(names))


def z_is_zero_at(network: MLP, split: int, x: Vector) -> Verdict:
    """Z(x) is the gradient at s = 0 of the network with s added to the value of the layer."""
    head, tail = halves(network, split)
    frozen = head.layers[0].after(Layer(Matrix.zeros(network.inputs, head.outputs), x))
    nudged = with_shortcut([frozen, *head.layers[1:]], Matrix.identity(head.outputs))
    return morse.is_critical(MLP([*nudged, *tail.layers]), [0] * head.outputs)


def z_has_zero(network: MLP, x: Vector | None = None, budget: Budget | None = None) -> Verdict:
    """Whether the theorem's Z vanishes somewhere in the domain; x is a place to try first."""
    if network.is_symbolic:
        return undecided("the zeros of Z are sought only for weights that are numbers")
    split = first_neck(network).split
    place = centre(network) if x is None else x
    if (not network.domain or place in network.domain) and z_is_zero_at(
        network, split, place
    ).is_proved:
        return proved(f"Z{split} is exactly zero at ({', '.join(map(str, place))})", witness=place)
    head, tail = halves(network, split)
    if network.domain:
        box = [ball(low).union(ball(high)) for low, high in network.domain.sides]
        if any(entry != 0 for entry in jacobian_at(tail, values_at(head, box)).entries()):
            return refuted(f"Z{split} is enclosed away from zero", Evidence.ENCLOSURE)
    if classified(tail, budget and budget.share(0.3)).morse_class == "C1":
        return refuted("the later layers have no critical point", Evidence.ENCLOSURE)
    # A zero of a later Z is one of this Z too.
    for later in range(split, len(network.widths) - 1):
        if network.widths[later] == 1 and passes_a_critical_point(network, later, budget):
            return proved(f"layer {later} passes a critical point of the rest", Evidence.ENCLOSURE)
    return undecided(f"Z{split} was neither kept from zero nor shown to vanish")


def passes_a_critical_point(
    network: MLP, split: int, budget: Budget | None, nondegenerate: bool = False
) -> bool:
    """Whether the one value of this layer lies on both sides of a critical point of the rest.

    It then takes that value, by the intermediate value theorem, since the domain is connected.
    """
    head, tail = halves(network, split)
    values = [values_at(head, x)[0] for x in _trial_points(network)]
    return any(
        any(value < low for value in values) and any(value > high for value in values)
        for point in classified(tail, budget and budget.share(0.3)).points
        if point.index is not None or not nondegenerate
        for low, high in point.box
    )


def _trial_points(network: MLP) -> Iterator[Vector]:
    middle = centre(network)
    yield middle
    for axis in range(min(network.inputs, 8)):
        reach = network.domain.upper[axis] - middle[axis] if network.domain else Fraction(32)
        for share in (Fraction(k, 64) for k in (-63, -16, -4, -1, 1, 4, 16, 63)):
            yield (*middle[:axis], middle[axis] + share * reach, *middle[axis + 1 :])
