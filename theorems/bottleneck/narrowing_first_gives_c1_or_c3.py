"""Cases (a) and (b) of Theorem 3.25: the widths only fall until the first bottleneck."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Budget,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
)
from theorems.bottleneck.every_class_occurs import constant, increasing
from theorems.bottleneck.four_cases import (
    ALMOST_ALL,
    NOTATION,
    case_of,
    has_bottleneck,
    narrowing_first,
    stays_degenerate,
    z_and_y,
    z_has_zero,
    z_never_zero,
)
from theorems.mlp.non_augmented_has_no_critical_point import gradient_is_not_zero, no_critical_point
from theorems.mlp.surgery import is_of_class, mlp_example

case_a = Theorem(
    "KK-3.25a",
    "Narrowing first, with Z ≠ 0, gives C1",
    paper=KK,
    label="Theorem 3.25(a)",
    standing=Standing.READING,
    uses=("KK-3.6", "KK-3.15", "KK-C.1"),
    statement=f"{NOTATION}\n\n"
    "Let the widths never rise before layer $j$, and let $Z_j(x) ≠ 0$ for all $x$. If the "
    "matrices have full rank, $Φ$ has no critical point. So almost all such weights give class C1.",
    erratum=ALMOST_ALL,
)
case_a.setting(conditions.scalar_output)
case_a.setting(has_bottleneck)
case_a.setting(conditions.twice_differentiable)
case_a.assume(narrowing_first)
case_a.assume(conditions.full_rank)
case_a.assume(conditions.regular_activations)
case_a.assume(z_never_zero)
case_a.conclude(gradient_is_not_zero)
case_a.conclude(no_critical_point)

case_a.step(
    "$∇Φᵀ = Z_j Y_j$, and the rows of $Y_j$ are independent at every point.",
    "The factors of $Y_j$ have full rank, since no slope is zero, and the widths never rise up to "
    "layer $j$. So it has full rank $d_j$.",
    uses=["KK-3.15", "KK-C.1"],
)
case_a.step(
    "So $∇Φ$ is nowhere zero.",
    "It is a combination of these rows, and its coefficients $Z_j$ are not all zero.",
    OnExample(increasing),
)
case_a.step(
    "Among the weights for which $Z_j$ never vanishes, those not of class C1 lie in a null set.",
    "They have a deficient matrix.",
    uses=["KK-3.6"],
)

case_a.derive(z_and_y)
case_a.example(increasing)


@case_a.example
def open_set_of_exceptions() -> Iterator[Step]:
    """Almost all weights cannot mean all those of the architecture."""
    yield from stays_degenerate(mlp_example("KK-3.25a-erratum"), "tanh(x₁ + x₂)")


case_b = Theorem(
    "KK-3.25b",
    "Narrowing first, with a zero of Z, gives C3",
    paper=KK,
    label="Theorem 3.25(b)",
    standing=Standing.HOLDS,
    uses=("KK-3.15",),
    statement=f"{NOTATION}\n\n"
    "Let the widths never rise before layer $j$, and let $Z_j$ have a zero. Then each of its "
    "zeros is a degenerate critical point, so $Φ$ is of class C3.",
)
case_b.setting(conditions.scalar_output)
case_b.setting(has_bottleneck)
case_b.setting(conditions.twice_differentiable)
case_b.assume(narrowing_first)
case_b.assume(z_has_zero)


@case_b.conclude
def degenerate_point(network: MLP, budget: Budget | None = None) -> Verdict:
    """The network is of class C3."""
    return is_of_class(network, "C3", budget=budget)


case_b.derive(z_and_y)
case_b.example(constant)


@case_b.example
def a_ridge() -> Iterator[Step]:
    """A network of this case that is not constant."""
    network = mlp_example("KK-3.25a-erratum")
    yield Step.given("The second block has a maximum at 0.", network)
    yield from z_and_y(network)
    yield Step("$Z₁$ vanishes where $x₁ + x₂ = 0$, so this is case (b).", case_of(network) == "b")
    yield Step("Decided without the theorem, the class is C3.", degenerate_point(network))


case_b.step(
    "A zero of $Z_j$ is a critical point, and row $k$ of the Hessian there is $(∂Z_j/∂x_k) Y_j$.",
    "Differentiate $∇Φᵀ = Z_j Y_j$. The other term of the product rule has the factor $Z_j = 0$.",
    uses=["KK-3.15"],
)
case_b.step(
    "So the Hessian is singular.",
    "Its rows are combinations of the $d_j$ rows of $Y_j$. And $d_j < n$, because some earlier "
    "layer is wider than layer $j$, and none is wider than the input.",
    OnExample(a_ridge),
)
