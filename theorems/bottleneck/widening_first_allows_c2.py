"""Cases (c) and (d) of Theorem 3.25: the widths rise before the first bottleneck."""

from __future__ import annotations

from collections.abc import Iterator

from symmorse import (
    KK,
    MLP,
    Budget,
    Erratum,
    OnExample,
    Standing,
    Step,
    Theorem,
    Verdict,
    conditions,
    morse,
)
from theorems.bottleneck.every_class_occurs import (
    degenerate_zero,
    depending_on_alpha,
    nondegenerate_zero,
)
from theorems.bottleneck.factors import z_is_zero_at
from theorems.bottleneck.four_cases import (
    ALMOST_ALL,
    NOTATION,
    has_bottleneck,
    stays_degenerate,
    widening_first,
    z_and_y,
    z_has_zero,
    z_never_zero,
)
from theorems.mlp.almost_all_weights import almost_surely_morse
from theorems.mlp.surgery import centre, is_of_class, mlp_example

WIDENING = (
    f"{NOTATION}\n\n"
    "Let the widths rise before layer $j$, and let $i$ be the first widest layer before it (the "
    "paper's i*). "
)

remark = Theorem(
    "KK-3.23",
    "The almost-sure argument extends to some bottlenecks",
    paper=KK,
    label="Remarks 3.23 and B.2",
    standing=Standing.READING,
    aliases=("KK-B.2",),
    uses=("KK-3.22",),
    statement=WIDENING
    + "The proof of Theorem 3.22 uses the widths only to give $Y_i$ the rank $n$ and to keep "
    "$Z_i$ from zero. So almost all weights with these two properties give a Morse function.",
    erratum=ALMOST_ALL,
)
remark.setting(conditions.scalar_output)
remark.setting(has_bottleneck)
remark.setting(conditions.twice_differentiable)
remark.assume(widening_first)
remark.assume(conditions.full_rank)
remark.assume(conditions.regular_activations)
remark.assume(z_never_zero)
remark.conclude(almost_surely_morse)

remark.step(
    "Outside a null set of weights, no degenerate critical point has both $rank Y_i = n$ and "
    "$Z_i ≠ 0$.",
    "This is step 2 of the proof of Theorem 3.22, which assumes nothing about the widths.",
    uses=["KK-3.22"],
)
remark.step(
    "So if both hold at every point, and the weights are outside that set, $Φ$ is Morse.",
    "No point is left at which a critical point could be degenerate.",
)


def open_set_of_exceptions() -> Iterator[Step]:
    """Almost all weights cannot mean all those of the architecture."""
    network = mlp_example("KK-3.25c-erratum")
    yield from stays_degenerate(network, "tanh x₁ + tanh x₂ + tanh(x₁ + x₂)")


remark.example(depending_on_alpha)
remark.example(open_set_of_exceptions)


case_c = Theorem(
    "KK-3.25c",
    "Widening first, with Z ≠ 0, is almost surely Morse",
    paper=KK,
    label="Theorem 3.25(c)",
    standing=Standing.READING,
    uses=("KK-3.20", "KK-3.22", "KK-3.23"),
    statement=WIDENING
    + "Let $Z_i(x) ≠ 0$ for all $x$. Then, for almost all such weights, $Φ$ is of class C1 or C2. "
    "This certifies no given network.",
    erratum=ALMOST_ALL,
)
case_c.setting(conditions.scalar_output)
case_c.setting(has_bottleneck)
case_c.setting(conditions.twice_differentiable)
case_c.assume(widening_first)
case_c.assume(conditions.full_rank)
case_c.assume(conditions.regular_activations)
case_c.assume(z_never_zero)
case_c.conclude(almost_surely_morse)

case_c.step(
    "If the matrices have full rank, $Y_i$ has rank $n$ at every point.",
    "The widths never fall up to layer $i$, for a fall would make an earlier bottleneck, and no "
    "slope is zero. So $Y_i$ is a monotone product of matrices of full rank.",
    uses=["KK-3.15", "KK-C.1"],
)
case_c.step(
    "Among the weights for which $Z_i$ never vanishes, those of class C3 lie in a null set.",
    "Either they have a deficient matrix, or they have a degenerate critical point with "
    "$rank Y_i = n$ and $Z_i ≠ 0$. Both kinds form null sets.",
    OnExample(depending_on_alpha),
    uses=["KK-3.6", "KK-3.23"],
)

case_c.derive(z_and_y)
case_c.example(depending_on_alpha)
case_c.example(open_set_of_exceptions)


case_d = Theorem(
    "KK-3.25d",
    "Widening first, with a zero of Z, gives C2 or C3",
    paper=KK,
    label="Theorem 3.25(d)",
    standing=Standing.FAULTY,
    uses=("KK-3.15",),
    statement=WIDENING
    + "Let $Z_i$ have a zero. Then each of its zeros is a critical point, so $Φ$ is of class C2 "
    "or C3. Both occur.",
    erratum=Erratum(
        "Only a slip of an index: the proof writes j* for i*. So it takes $Z_j = 0$ and "
        "$d_j > n$, neither of which need hold.",
        "Read i* throughout. The statement is unchanged.",
    ),
)
case_d.setting(conditions.scalar_output)
case_d.setting(has_bottleneck)
case_d.setting(conditions.twice_differentiable)
case_d.assume(widening_first)
case_d.assume(z_has_zero)


@case_d.conclude
def critical_point(network: MLP, budget: Budget | None = None) -> Verdict:
    """The network is of class C2 or C3."""
    return is_of_class(network, "C2", "C3", budget=budget)


case_d.derive(z_and_y)
case_d.example(nondegenerate_zero)
case_d.example(degenerate_zero)


@case_d.example
def narrower_than_the_input() -> Iterator[Step]:
    """The bottleneck need not be wider than the input."""
    network = mlp_example("KK-3.25c-erratum")
    yield Step.given("Here $i = 1$ and $j = 2$.", network, erratum=True)
    origin = centre(network)
    yield Step(
        "$Z₁(0) = 0$, so this is case (d). Its widths have $d_i = 3 > n = 2$, but $d_j = 1$.",
        z_is_zero_at(network, 1, origin) & (network.widths[:3] == (2, 3, 1)),
        printed="$d_j > n$",
        erratum=True,
    )
    yield Step(
        "With so narrow a bottleneck, the critical point 0 is degenerate.",
        morse.is_critical(network, origin) & morse.is_degenerate(network, origin),
    )


case_d.step(
    "A zero of $Z_i$ is a critical point, so $Φ$ is not of class C1.",
    "$∇Φᵀ = Z_i Y_i$.",
    uses=["KK-3.15"],
)
case_d.step(
    "Class C2 occurs.",
    "Example 3.26(d) has such a network, of widths 1-2-1-2-1.",
    OnExample(nondegenerate_zero),
    uses=["KK-3.26d"],
)
case_d.step(
    "Class C3 occurs.",
    "The same example has such a network too.",
    OnExample(degenerate_zero),
    uses=["KK-3.26d"],
)
case_d.step(
    "Not all widths allow both: if $d_j < n$ and the matrices have full rank, the class is C3.",
    "$Z_i = Z_j M$, where $M$ is the product of the factors between the two layers. The widths "
    "never rise there, so $M$ has independent rows, and a zero of $Z_i$ is one of $Z_j$. As in "
    "case (b), the Hessian there has rank at most $d_j$.",
    OnExample(narrower_than_the_input),
    uses=["KK-C.1", "KK-3.25b"],
)
