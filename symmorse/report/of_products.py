"""The gradient and the Hessian in matrix form."""

import math
from typing import Any

from symmorse.calculus import GradientProduct
from symmorse.report.data import as_data
from symmorse.report.outline import Cell, Formula, Outline, Prose, Section, outline_of

_MOST_TERMS = 200


@outline_of.register(GradientProduct)
def of_product(result: GradientProduct) -> Outline:
    names = " ".join(name for name, _ in result.factors)
    slopes = [Formula(factor, name) for name, factor in result.factors if name.startswith("Ψ")]
    gradient: list[Cell] = [
        Prose("Here $a_l$ is the argument of the activations in block $l$, and"),
        *reversed(slopes),
    ]
    if math.prod(result.network.layer_widths) <= _MOST_TERMS:
        gradient += ["Multiplied out,", Formula(result.gradient, "∇Φ")]
    hessian = (
        "$H = ∑_l J_lᵀ diag(z_l σ″(a_l)) J_l$. The product of the factors to the right of $Ψ_l$ is "
        "$J_l = ∂a_l/∂x$, and that of those to its left is the row $z_l$, which multiplies $σ″$ "
        "entry by entry."
    )
    sections = [
        Section("The network", [Formula(result.network)]),
        Section("The gradient", gradient),
        Section("The Hessian", [Prose(hessian)]),
    ]
    return Outline(str(result.network), [Prose(f"$∇Φ(x)ᵀ = {names}$")], sections)


@as_data.register
def _product(result: GradientProduct) -> Any:
    factors = [{"name": name, "matrix": factor.tolist()} for name, factor in result.factors]
    return as_data({"factors": factors})
