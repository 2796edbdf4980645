"""MLPs whose derivatives at a given point are rational, or whose gradient vanishes there."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from symmorse.errors import InputError
from symmorse.exact import Matrix, Vector, vector
from symmorse.lazy import st
from symmorse.networks import MLP, ActivationLike, Architecture, Layer
from symmorse.statements.strategies.basic import composite, matrices, points, width_lists

RATIONAL_AT_ZERO = ("tanh", "sigmoid")


def centred(network: MLP, x: Vector) -> MLP:
    """The network with biases that make every activation's argument zero at x.

    Each activation that feeds another must be rational at 0, as tanh and the sigmoid are.
    """
    layers, h = [], list(x)
    last = max((k for k, layer in enumerate(network.layers) if layer.activations), default=-1)
    for k, layer in enumerate(network.layers):
        if layer.activations:
            layer = Layer(layer.W, -(layer.W @ Matrix.column(h)), layer.activations)
        if k < last:
            value = MLP([layer]).exact_value(h)
            if value is None:
                raise InputError(f"layer {k + 1}: an activation is not rational at 0")
            h = list(value)
        layers.append(layer)
    return network.with_layers(layers)


@composite
def mlps_with_critical_point(
    draw: st.DrawFn,
    widths: Sequence[int] | None = None,
    kind: Architecture | str | None = Architecture.AUGMENTED,
    activations: Sequence[ActivationLike] = RATIONAL_AT_ZERO,
    x: Sequence[int] | Vector | None = None,
) -> tuple[MLP, Vector]:
    """A scalar MLP and a point, drawn unless given, at which its gradient is exactly zero.

    If a layer widens, every matrix has full rank; if none does, one matrix is deficient. With
    zero pre-activations the slopes are constants, so one matrix can be drawn inside the kernel of
    the product that follows it.
    """
    sizes = widths or draw(width_lists(kind, widest=3))
    is_plain = [k % 2 == 1 and not widths for k in range(len(sizes) - 2)] + [True]
    sigmas = [None if plain else draw(st.sampled_from(activations)) for plain in is_plain]
    shapes = zip(sizes[1:], sizes[:-1], sigmas, strict=True)
    network = MLP(Layer(draw(matrices(m, n, min(m, n))), None, sigma) for m, n, sigma in shapes)
    layers = list(network.layers)
    widening = [k for k, layer in enumerate(layers) if layer.outputs > layer.inputs]
    chosen = draw(st.sampled_from(widening or range(len(layers))))
    after = Matrix.identity(1)
    for k in reversed(range(chosen, len(layers))):
        slopes = vector(sigma.exact(Fraction(0), 1) for sigma in layers[k].sigmas)
        after = after @ Matrix.diagonal(slopes)
        after = after @ layers[k].W if k > chosen else after
    kernel, layer = after.kernel(), layers[chosen]
    rank = min(kernel.shape[1], layer.inputs)
    W = kernel @ draw(matrices(kernel.shape[1], layer.inputs, rank))
    layers[chosen] = Layer(W, layer.b, layer.activations)
    point = draw(points(network)) if x is None else vector(x)
    return centred(MLP(layers), point), point
