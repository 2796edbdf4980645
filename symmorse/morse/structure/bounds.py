"""Plain interval bounds on the neurons of a network, over a region that may be unbounded."""

from collections.abc import Sequence
from fractions import Fraction

from symmorse.exact.intervals import LINE, Interval, is_infinite
from symmorse.networks import IDENTITY, MLP, Activation, Box, Layer
from symmorse.networks.walk import Arithmetic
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


class Intervals(Arithmetic[Interval]):
    def affine(self, layer: Layer, h: Sequence[Interval]) -> list[Interval]:
        return [
            sum((x.scaled(w) for x, w in zip(h, row, strict=True) if w), Interval.point(bias))
            for row, bias in zip(layer.W.rows, layer.b.entries, strict=True)
        ]

    def apply(self, sigma: Activation, a: Interval) -> Interval:
        return sigma.bounds(0, a)


def preactivation_bounds(network: MLP, region: Region) -> list[Sequence[Interval]]:
    return [a for a, _ in Intervals().steps(network.layers, region)]


def image_bounds(network: MLP, region: Region) -> Region:
    return tuple(side.opened() for side in Intervals().run(network, region))


def is_defined(network: MLP, analytic: bool) -> Verdict:
    """Whether each activation is continuous, or analytic but for kinks, on all that reaches it."""
    region = region_of(network)
    doubtful = [sigma for sigma in network.activations if not sigma.is_defined(LINE, analytic)]
    for k, layer in enumerate(network.layers):
        for sigma in filter(layer.rows_by_activation.__contains__, doubtful):
            rows = layer.rows_by_activation[sigma]
            neurons = Layer(layer.W.select(rows), layer.b.select(rows))
            # In a normalising layer, the squares just before settle it without any walk.
            local = [tau.bounds(0) for tau in network.layers[k - 1].sigmas] if k else region
            if all(sigma.is_defined(a, analytic) for a in Intervals().affine(neurons, local)):
                continue
            arguments = Intervals().run(MLP([*network.layers[:k], neurons]), region)
            if not all(sigma.is_defined(a, analytic) for a in arguments):
                return undecided(
                    f"layer {k + 1}: {sigma.is_smooth(2 * analytic).reason or sigma}, so the "
                    f"network is not proved {'smooth' if analytic else 'defined'} on its domain"
                )
    return proved("", Evidence.ENCLOSURE)


def has_kinks(network: MLP) -> bool:
    return any(sigma.has_kink for sigma in network.activations)


def without_unreached_kinks(network: MLP) -> MLP:
    """The same map on its domain, with the identity for each kink that is always to the left."""
    layers = []
    bounds = preactivation_bounds(network, region_of(network))
    for layer, a in zip(network.layers, bounds, strict=True):
        sigmas = [
            IDENTITY if sigma.has_kink and x.low >= 0 else sigma
            for sigma, x in zip(layer.sigmas, a, strict=True)
        ]
        layers.append(Layer(layer.W, layer.b, sigmas))
    return network.with_layers(layers)
