"""What the four cases of Theorem 3.25 share: their notation, hypotheses and erratum.

The cases are whether the widths rise before the first bottleneck, and whether Z has a zero.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from symmorse import MLP, Architecture, Budget, Erratum, Step, Vector, Verdict, architecture
from symmorse.enclosure import values_at
from theorems.bottleneck import factors
from theorems.bottleneck.factors import differentiates_to, first_neck, halves, symbolic_factors
from theorems.mlp.nondegenerate_critical_points_persist import persistence
from theorems.mlp.surgery import is_of_class

NOTATION = (
    "Let $Φ$ be a scalar MLP with $n$ inputs and $C²$ activations with $σ′ ≠ 0$. "
    "Number $x, a₁, h₁, a₂, …$ as the layers $0, 1, 2, 3, …$, with widths $d₀, d₁, …$, and let "
    "$j$ be the first bottleneck (the paper's j*). Cut the product $∇Φᵀ = W̃_L Ψ_L W_L ⋯ W̃₁ Ψ₁ W₁$ "
    "at a layer $l$ into $Z_l Y_l$: the $d_l×n$ matrix $Y_l$ is the Jacobian of that layer, after "
    "its activation, and the row $Z_l$ is the gradient of the later layers."
)

ALMOST_ALL = Erratum(
    "Read over all weights of the architecture, the claim about almost all of them is false. Let "
    "$g(u) = 2 softplus(u) − softplus(2u)$, which has a non-degenerate maximum at 0. Then "
    "$g(tanh(x₁ + x₂))$ and $g(tanh x₁ + tanh x₂ + tanh(x₁ + x₂))$ are of class C3, and so are "
    "all networks near them.",
    "Almost all means among the weights for which $Z$ never vanishes.",
)

MOST_WRITTEN_NEURONS = 20
MOST_WRITTEN_PATHS = 300


def has_bottleneck(network: MLP) -> bool:
    """Some layer is narrower than one before it and one after it."""
    return architecture(network) == Architecture.BOTTLENECK


def narrowing_first(network: MLP) -> bool:
    """The widths never rise before the first bottleneck."""
    return first_neck(network).widest == 0


def widening_first(network: MLP) -> bool:
    """The widths rise before the first bottleneck."""
    return first_neck(network).widest > 0


def z_has_zero(network: MLP, x: Vector | None = None, budget: Budget | None = None) -> Verdict:
    """$Z$ vanishes somewhere in the domain."""
    return factors.z_has_zero(network, x, budget)


def z_never_zero(network: MLP, x: Vector | None = None, budget: Budget | None = None) -> Verdict:
    """$Z$ vanishes nowhere in the domain."""
    return ~factors.z_has_zero(network, x, budget)


def case_of(network: MLP, budget: Budget | None = None) -> str | None:
    """The letter of the case, or None if Z is undecided."""
    has_zero = z_has_zero(network, budget=budget).answer
    if has_zero is None:
        return None
    if narrowing_first(network):
        return "b" if has_zero else "a"
    return "d" if has_zero else "c"


def z_and_y(network: MLP) -> Iterator[Step]:
    """The two factors of the gradient."""
    neck, widths = first_neck(network), network.widths
    rise = f", and the widest layer before it is $i = {neck.widest}$" if neck.widest else ""
    yield Step.given(
        f"The widths are {'-'.join(map(str, widths))}. The first bottleneck is "
        f"$j = {neck.narrow}${rise}."
    )
    if sum(widths) > MOST_WRITTEN_NEURONS or math.prod(widths) > MOST_WRITTEN_PATHS:
        return
    split = neck.split
    Z, Y = symbolic_factors(network, split)
    yield Step(
        f"$∇Φᵀ = ZY$ at layer {split}, where $σ′(a_{{lk}})$ is the slope of neuron $k$ of block "
        "$l$.",
        differentiates_to(halves(network, split)[0], Y) & differentiates_to(network, Z * Y),
        {f"Z_{{{split}}}": Z, f"Y_{{{split}}}": Y},
    )


def stays_degenerate(network: MLP, formula: str) -> Iterator[Step]:
    """The erratum, for a network g(u(x)) with two inputs, whose first block is u."""
    yield Step.given(
        f"$Φ = g(u)$ with $u = {formula}$ and $g(u) = 2 softplus(u) − softplus(2u)$:",
        network,
        erratum=True,
    )
    yield Step("It is of class C3.", is_of_class(network, "C3"), erratum=True)
    (u, g), half = halves(network, 2), Fraction(1, 2)
    radius = persistence(g.on((-half, half)))
    yield Step(
        "$g$ keeps a critical point in $(−1/2, 1/2)$ when its weights and biases move by up to "
        "$r$.",
        radius > 0,
        {"r": radius},
        erratum=True,
    )
    (below,), (above,) = values_at(u, (-1, -1)), values_at(u, (1, 1))
    yield Step(
        "$u(−1, −1) < −1/2$ and $u(1, 1) > 1/2$. For all nearby weights, too, $u$ therefore "
        "passes that point. There $Z = 0$, and the Hessian $g″∇u∇uᵀ$ is singular. So an open set "
        "of weights is of class C3.",
        2 * below < -1 and 2 * above > 1,
        printed="almost all weights give a Morse function",
        erratum=True,
    )
