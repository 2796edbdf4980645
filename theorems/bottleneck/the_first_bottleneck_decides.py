"""The class of an MLP with a bottleneck depends on its first bottleneck and on one factor Z.

Write the gradient as ZY, where Z collects the layers after the first bottleneck j* if the widths
only fall until then, and those after the widest earlier layer i* if they first rise. The four
cases are whether the widths first rise, and whether Z has a zero.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from symmorse import (
    KK,
    MLP,
    Architecture,
    Budget,
    Erratum,
    Layer,
    Standing,
    Step,
    Theorem,
    Vector,
    Verdict,
    architecture,
    conditions,
    decide,
)
from symmorse.lazy import sympy
from theorems.bottleneck import factors
from theorems.bottleneck.factors import first_neck, halves, symbolic_factors
from theorems.mlp.almost_all_weights import almost_surely_morse
from theorems.mlp.gradient_is_a_matrix_product import MOST_PATHS
from theorems.mlp.non_augmented_has_no_critical_point import gradient_is_not_zero, no_critical_point
from theorems.mlp.nondegenerate_critical_points_persist import persistence
from theorems.mlp.surgery import is_of_class, one_block

ALMOST_ALL = Erratum(
    "Read over all weights, the claim about almost all of them is false. Let "
    "g(u) = 2 softplus(u) − softplus(2u), which has a non-degenerate maximum at 0. Then "
    "g(tanh(x₁ + x₂)) and g(tanh x₁ + tanh x₂ + tanh(x₁ + x₂)) are of class C3, and so are all "
    "networks near them.",
    "Almost all means among the weights for which Z never vanishes.",
)
_case = partial(Theorem, paper=KK)

case_a = _case(
    "KK-3.25a",
    "Narrowing first, with Z ≠ 0, gives C1",
    label="Theorem 3.25(a)",
    standing=Standing.READING,
    uses=("KK-3.6", "KK-3.15", "KK-C.1"),
    erratum=ALMOST_ALL,
    statement="If the widths only fall until the first bottleneck, the matrices have full rank and "
    "the gradient Z of the later layers never vanishes, there is no critical point.",
)
case_b = _case(
    "KK-3.25b",
    "Narrowing first, with a zero of Z, gives C3",
    label="Theorem 3.25(b)",
    standing=Standing.HOLDS,
    uses=("KK-3.15",),
    statement="If the widths only fall until the first bottleneck, every zero of the gradient Z of "
    "the later layers is a degenerate critical point.",
)
case_c = _case(
    "KK-3.25c",
    "Widening first, with Z ≠ 0, is almost surely Morse",
    label="Theorem 3.25(c)",
    standing=Standing.READING,
    uses=("KK-3.20", "KK-3.22", "KK-3.23"),
    erratum=ALMOST_ALL,
    statement="If the widths rise before the first bottleneck and the gradient Z of the layers "
    "after the widest never vanishes, the network is Morse for almost all such weights. This "
    "certifies no given network.",
)
case_d = _case(
    "KK-3.25d",
    "Widening first, with a zero of Z, gives C2 or C3",
    label="Theorem 3.25(d)",
    standing=Standing.FAULTY,
    uses=("KK-3.15",),
    statement="If the widths rise before the first bottleneck and the gradient Z of the layers "
    "after the widest has a zero, there is a critical point, which may be degenerate or not.",
    erratum=Erratum(
        "The proof that both kinds occur assumes a bottleneck wider than the input.",
        "C2 or C3 is right. But with full ranks and a bottleneck narrower than the input, a zero "
        "of Z leaves the Hessian at most that rank, so the class is C3.",
    ),
)
remark = _case(
    "KK-3.23",
    "The almost-sure argument extends to some bottlenecks",
    label="Remarks 3.23 and B.2",
    standing=Standing.READING,
    aliases=("KK-B.2",),
    uses=("KK-3.22",),
    erratum=ALMOST_ALL,
    statement="The proof of Theorem 3.22 needs only the rank condition, which also holds for the "
    "bottlenecks of Theorem 3.25(c).",
)


def has_bottleneck(network: MLP) -> bool:
    """Some layer is narrower than one before it and one after it."""
    return architecture(network) == Architecture.BOTTLENECK


for theorem in (case_a, case_b, case_c, case_d, remark):
    theorem.setting(conditions.scalar_output)
    theorem.setting(has_bottleneck)
    theorem.setting(conditions.twice_differentiable)


@case_a.assume
@case_b.assume
def narrowing_first(network: MLP) -> bool:
    """The widths never rise before the first bottleneck."""
    return first_neck(network).widest == 0


@case_c.assume
@case_d.assume
@remark.assume
def widening_first(network: MLP) -> bool:
    """The widths rise before the first bottleneck."""
    return first_neck(network).widest > 0


for theorem in (case_a, case_c, remark):
    theorem.assume(conditions.full_rank)
    theorem.assume(conditions.regular_activations)


@case_b.assume
@case_d.assume
def z_has_zero(network: MLP, x: Vector | None = None, budget: Budget | None = None) -> Verdict:
    """Z vanishes somewhere in the domain."""
    return factors.z_has_zero(network, x, budget)


@case_a.assume
@case_c.assume
@remark.assume
def z_never_zero(network: MLP, x: Vector | None = None, budget: Budget | None = None) -> Verdict:
    """Z vanishes nowhere in the domain."""
    return ~factors.z_has_zero(network, x, budget)


case_a.conclude(gradient_is_not_zero)
case_a.conclude(no_critical_point)
for theorem in (case_c, remark):
    theorem.conclude(almost_surely_morse)


@case_b.conclude
def degenerate_point(network: MLP, budget: Budget | None = None) -> Verdict:
    """The network is of class C3."""
    return is_of_class(network, "C3", budget=budget)


@case_d.conclude
def critical_point(network: MLP, budget: Budget | None = None) -> Verdict:
    """The network is of class C2 or C3."""
    return is_of_class(network, "C2", "C3", budget=budget)


def case_of(network: MLP, budget: Budget | None = None) -> str | None:
    """The letter of the case, or None if Z is undecided."""
    has_zero = z_has_zero(network, budget=budget).answer
    return None if has_zero is None else "abcd"[2 * widening_first(network) + has_zero]


@case_a.derive
@case_b.derive
@case_c.derive
@case_d.derive
def z_and_y(network: MLP, budget: Budget | None = None) -> Iterator[Step]:
    """The two factors of the gradient."""
    split, letter = first_neck(network).split, case_of(network, budget)
    yield Step(f"the split is at layer {split}, and this is case ({letter})", letter is not None)
    if sympy.prod(network.widths) > MOST_PATHS:
        return
    x = sympy.symbols(f"x1:{network.inputs + 1}", real=True)
    slopes, h = {}, sympy.Matrix(x)
    for number, (inner, outer) in enumerate(network.blocks, 1):
        a = inner.W.to_sympy() * h + inner.b.to_sympy()
        for i, sigma in enumerate(inner.sigmas):
            slopes[sympy.Symbol(f"s{number}_{i + 1}", real=True)] = sigma.derivative(a[i])
        h = MLP([inner, outer]).formula(h)
    Z, Y = symbolic_factors(network, split)
    head = halves(network, split)[0].formula(x)
    yield Step(
        "Y, in the slopes s of the neurons, is the Jacobian of that layer",
        decide.equal(Y.xreplace(slopes), head.jacobian(x)),
        Y,
    )
    yield Step("and Z times it is ∇Φᵀ", decide.equal((Z * Y).xreplace(slopes), h.jacobian(x)), Z)


def _behind_a_maximum(rows: list[list[int]]) -> MLP:
    hill = one_block([1, 2], [0, 0], [2, -1], "softplus")
    return MLP([Layer(rows, None, "tanh"), Layer([[1] * len(rows)]), *hill])


@case_a.example
@case_b.example
def open_set_after_narrowing() -> Iterator[Step]:
    """g(tanh(x₁ + x₂))."""
    yield from _stays_degenerate(_behind_a_maximum([[1, 1]]), "b")


@case_c.example
@case_d.example
@remark.example
def open_set_after_widening() -> Iterator[Step]:
    """g(tanh x₁ + tanh x₂ + tanh(x₁ + x₂))."""
    yield from _stays_degenerate(_behind_a_maximum([[1, 0], [0, 1], [1, 1]]), "d")


def _stays_degenerate(network: MLP, letter: str) -> Iterator[Step]:
    yield Step(f"it is in case ({letter})", case_of(network) == letter)
    yield Step("it is of class C3", is_of_class(network, "C3"))
    found = persistence(halves(network, 2)[1], [0])
    text = found and f"the weights of g may move by {found.radius}"
    yield Step("the maximum of g persists, and with it the critical curve", found is not None, text)


@case_d.example
def narrow_but_morse() -> Iterator[Step]:
    """An increasing block after Σ softplus(±xᵢ)."""
    bowl = [Layer([[1, 0], [-1, 0], [0, 1], [0, -1]], None, "softplus"), Layer([[1, 1, 1, 1]])]
    network = MLP([*bowl, *one_block([1, 1], [0, 1], [1, 1], "softplus")])
    yield Step("a narrow bottleneck alone leaves the class C2", is_of_class(network, "C2"))
