"""Cases for the statements about the critical points of MLPs."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from symmorse import MLP, Case, Vector, ledger, strategies
from symmorse.exact import vector
from symmorse.lazy import st
from symmorse.networks import estimates
from theorems.cases import draws, witness


@witness("KK-2.6", "no_critical_point")
@witness("KK-2.7", "no_critical_point")
def with_a_minimum() -> Case:
    """5 softplus(x) + 5 softplus(−x) − 7 is close to x² on (−9/8, 9/8)."""
    network = MLP.of([[[1], [-1]], [[5, 5]]], [[0, 0], [-7]], "softplus", ("-9/8", "9/8"))
    return {"network": network, "x": (Fraction(0),), "radius": Fraction(1)}


@ledger()["KK-2.6"].score
@ledger()["KK-2.7"].score
def closeness(network: MLP, x: Vector, radius: Fraction) -> float:
    """How little Φ differs from the paraboloid on the axes of the ball, in units of r²."""
    steps = np.kron(np.eye(len(x)), np.linspace(-1, 1, 9)) * float(radius)
    *_, (_, values) = estimates(network.layers, np.array(x, float)[:, None] + steps)
    return -float(np.abs(values - (steps**2).sum(0)).max() / radius**2)


@witness("KK-2.8", "two_inputs")
def on_a_line() -> Case:
    """tanh x."""
    network = MLP.of([[[1]], [[1]]])
    return {"network": network, "x": vector([0])}


@witness("KK-3.16", "regular_activations")
def cube() -> Case:
    """x³ is strictly increasing and flat at 0."""
    return {"network": MLP.of([[[1]], [[1]]], activation={"expr": "t**3"}), "x": (0,)}


@draws("KK-3.13")
def networks_and_coordinates(draw: st.DrawFn, without: str | None) -> Case:
    rows = draw(st.integers(1, 2))
    A = draw(strategies.matrices(rows, rows + draw(st.integers(0, 1)), rows - bool(without)))
    x, widths = draw(strategies.vectors(A.shape[1])), [rows, rows + 1, 1]
    if draw(st.booleans()):
        return {"network": draw(strategies.mlps(widths)), "A": A, "x": x}
    network, _ = draw(
        strategies.mlps_with_critical_point(widths, activations=["softplus"], x=A @ x)
    )
    return {"network": network, "A": A, "x": x}


@draws("KK-3.21")
def parameters(draw: st.DrawFn) -> Case:
    return {"v": draw(strategies.vectors(2))}
