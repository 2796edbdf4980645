"""Plain interval bounds on the neurons of a network, over a region that may be unbounded."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from symmorse.exact.intervals import Interval, MaybeUndefined, is_infinite
from symmorse.networks import IDENTITY, MLP, SIGMOID, SOFTPLUS, Activation, Box, Custom, Elu, Layer
from symmorse.networks import formula_proofs as proofs
from symmorse.networks.formula_bounds import formula_bounds, rising_image
from symmorse.runtime import working_precision
from symmorse.verdict import Evidence, Verdict, proved, undecided

Region = tuple[Interval, ...]
"""An open box whose sides may be infinite."""


def region_of(network: MLP) -> Region:
    if network.domain is None:
        return (Interval(),) * network.inputs
    return tuple(Interval(low, high) for low, high in network.domain.sides)


def box_of(region: Region) -> Box | None:
    bounded = all(side.is_bounded for side in region)
    return Box((side.low, side.high) for side in region) if bounded else None


def walls_of(region: Region) -> list[list[Fraction]]:
    """Affine functions, as rows for a linear programme, that are all positive in the region."""
    return [
        [*(Fraction(sign * (i == j)) for i in range(len(region))), -sign * end]
        for j, side in enumerate(region)
        for sign, end in ((1, side.low), (-1, side.high))
        if not is_infinite(end)
    ]


def value_bounds(sigma: Activation, x: Interval) -> Interval:
    if isinstance(sigma, Custom):
        with suppress(MaybeUndefined):
            return formula_bounds(sigma.expression, x)
        return Interval()
    if sigma == IDENTITY:
        return x
    if (alpha := sigma.negative_slope) is not None:
        return x.scaled((1 + alpha) / 2) + abs(x).scaled((1 - alpha) / 2)
    with working_precision(64):
        return rising_image(sigma, x)


def slope_bounds(sigma: Activation, x: Interval) -> Interval:
    """Bounds on σ′, for an activation that is custom or else C¹."""
    if isinstance(sigma, Custom):
        if not proofs.is_defined(sigma.expression, x, True):
            return Interval()
        everywhere = proofs.derivative_sign(sigma.expression, 1)
        return everywhere & proofs.derivative_bounds(sigma.expression, x, 1)
    if sigma == IDENTITY:
        return Interval.point(1)
    steepest = Fraction(1, 4) if sigma == SIGMOID else Fraction(1)
    return Interval(Fraction(0), steepest, False, sigma != SOFTPLUS)


def layer_bounds(network: MLP, region: Region) -> Iterator[tuple[list[Interval], list[Interval]]]:
    """Per layer, bounds on the pre-activations and on the values."""
    h = list(region)
    for layer in network.layers:
        a = [
            sum((x.scaled(w) for x, w in zip(h, row, strict=True) if w), Interval.point(bias))
            for row, bias in zip(layer.W.rows, layer.b.entries, strict=True)
        ]
        h = [value_bounds(sigma, x) for sigma, x in zip(layer.sigmas, a, strict=True)]
        yield a, h


def image_bounds(network: MLP, region: Region) -> Region:
    *_, (_, outputs) = layer_bounds(network, region)
    return tuple(side.opened() for side in outputs)


def is_defined(network: MLP, analytic: bool) -> Verdict:
    """Whether each custom activation is continuous, or analytic, on all that reaches it."""
    doubtful = [
        sigma
        for sigma in network.activations
        if isinstance(sigma, Custom)
        and not proofs.is_defined(sigma.expression, Interval(), analytic)
    ]
    if doubtful:
        bounds = layer_bounds(network, region_of(network))
        for k, (layer, (a, _)) in enumerate(zip(network.layers, bounds, strict=True), 1):
            for sigma, x in zip(layer.sigmas, a, strict=True):
                if sigma in doubtful and not proofs.is_defined(sigma.expression, x, analytic):
                    wanted = "smooth" if analytic else "defined"
                    return undecided(
                        f"layer {k}: {sigma.is_smooth(2 * analytic).reason or sigma}, so the "
                        f"network is not proved {wanted} on its domain"
                    )
    return proved("", Evidence.ENCLOSURE)


def without_unreached_kinks(network: MLP) -> MLP:
    """The same map on its domain, with the identity for each kink that is always to the left."""
    layers = []
    bounds = layer_bounds(network, region_of(network))
    for layer, (a, _) in zip(network.layers, bounds, strict=True):
        sigmas = [
            IDENTITY if has_kink(sigma) and x.low >= 0 else sigma
            for sigma, x in zip(layer.sigmas, a, strict=True)
        ]
        layers.append(Layer(layer.W, layer.b, sigmas))
    return network.with_layers(layers)


def has_kink(sigma: Activation) -> bool:
    return isinstance(sigma, Elu) or sigma.negative_slope not in (None, 1)
