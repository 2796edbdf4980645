"""Proved bounds of activations over arrays. This is the one place that asks which one it has."""

from functools import lru_cache

from symmorse.enclosure.activations.kernel import Kernel, Quadratics
from symmorse.enclosure.activations.logistic import Sigmoid, Softplus, Tanh
from symmorse.enclosure.activations.pieces import ExponentialLinear, Identity, Leaky, Square
from symmorse.networks import IDENTITY, SIGMOID, SOFTPLUS, TANH, Activation, Elu
from symmorse.networks.catalogue import SQUARE

__all__ = ["Kernel", "Quadratics", "kernel_of"]

_BY_HAND: dict[Activation, type[Kernel]] = {
    SIGMOID: Sigmoid,
    TANH: Tanh,
    SOFTPLUS: Softplus,
    IDENTITY: Identity,
    SQUARE: Square,
}


@lru_cache(maxsize=32)
def kernel_of(sigma: Activation) -> Kernel:
    """Any activation without a kernel of its own is tabulated."""
    if sigma in _BY_HAND:
        return _BY_HAND[sigma]()
    if isinstance(sigma, Elu):
        return ExponentialLinear(sigma.alpha)
    if sigma.negative_slope is not None:
        return Leaky(sigma.negative_slope)
    from symmorse.enclosure.activations.tables import Tabulated

    return Tabulated(sigma)
