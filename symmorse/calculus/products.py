"""The gradient as one product of matrices, as in Kuehn and Kuntz's Proposition 3.15."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Any

from symmorse.errors import InputError
from symmorse.lazy import sympy
from symmorse.networks import IDENTITY, MLP, Network, as_written

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
MOST_NEURONS = 64


@dataclass(frozen=True)
class GradientProduct:
    """∇Φᵀ is the product of the factors. The slopes σ′(a) stay unexpanded, as symbols."""

    network: MLP
    factors: tuple[tuple[str, Any], ...]
    """W̃, Ψ and W of each block by name, the last block first. An identity W̃ is left out."""

    @property
    def gradient(self) -> Any:
        """A column."""
        return reduce(mul, (factor for _, factor in self.factors)).T


def gradient_product(network: Network) -> GradientProduct:
    """The symbol σ′(a₁₂) is the slope of neuron 2 of block 1, at its argument."""
    if not isinstance(network := as_written(network), MLP):
        raise InputError("the product of matrices is for MLPs; derive this network layer by layer")
    if (neurons := sum(network.layer_widths)) > MOST_NEURONS:
        raise InputError(f"the product is written for up to {MOST_NEURONS} neurons, not {neurons}")
    factors: list[tuple[str, Any]] = []
    for k, (inner, outer) in enumerate(network.blocks, 1):
        mark, comma = str(k).translate(_SUBSCRIPTS), "," * (max(k, inner.outputs) > 9)
        factors.append((f"W{mark}", inner.W.to_sympy()))
        slopes = [
            1
            if sigma == IDENTITY
            else sympy.Symbol(f"σ′(a{mark}{comma}{str(i).translate(_SUBSCRIPTS)})", real=True)
            for i, sigma in enumerate(inner.sigmas, 1)
        ]
        factors += [(f"Ψ{mark}", sympy.diag(*slopes))] * (not inner.is_affine)
        factors += [(f"W̃{mark}", outer.W.to_sympy())] * any(outer is x for x in network.layers)
    return GradientProduct(network, tuple(reversed(factors)))
