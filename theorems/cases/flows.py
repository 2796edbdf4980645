"""Cases for the statements about neural ODEs."""

from __future__ import annotations

from fractions import Fraction

from symmorse import Case, Matrix, NeuralODE, ledger, strategies
from symmorse.exact import vector
from symmorse.lazy import st
from theorems.cases import draws, witness

PARABOLA = NeuralODE([[1], [0]], ["0", "h1**2"], [[0, 1]])

# Each case of these integrates a flow several times, so fewer are drawn.
for _name in ("4.9", "4.10", "4.13", "4.14", "4.16", "4.23b", "D.1", "D.2"):
    ledger()[f"KK-{_name}"].budget = 200


@witness("KK-4.11", "non_augmented")
def the_bottom_of_a_parabola() -> Case:
    """A second state makes room for Φ = x²."""
    return {"network": PARABOLA, "x": vector([0])}


@witness("KK-4.11", "full_rank")
def a_valley() -> Case:
    """With W of rank 1, Φ = (x₁ + x₂)²."""
    return {"network": PARABOLA.replace(W=Matrix([[1, 1], [0, 0]])), "x": vector([1, -1])}


@witness("KK-4.6", "degenerate")
@witness("KK-4.17", "degenerate")
@witness("KK-4.18", "degenerate")
def a_parabola() -> Case:
    """With full ranks, Φ = x² has a non-degenerate minimum and ignores no direction."""
    return {"network": PARABOLA}


@draws("KK-4.15")
def with_the_exponential_field(draw: st.DrawFn) -> Case:
    W, readout = draw(strategies.matrices(2, 1)), draw(strategies.matrices(1, 2))
    return {"network": NeuralODE(W, ["0", "exp(h1)"], readout, b=draw(strategies.vectors(2)))}


@draws("KK-4.19")
def with_the_linear_field(draw: st.DrawFn) -> Case:
    W = draw(strategies.matrices(2, 2, 1))
    readout = W.T.kernel().T if draw(st.booleans()) else draw(strategies.matrices(1, 2))
    return {"network": NeuralODE(W, ["h1", "h2"], readout, b=draw(strategies.vectors(2)))}


@draws("KK-4.20")
def formulas(draw: st.DrawFn) -> Case:
    n = draw(st.integers(1, 3))
    leaves = st.sampled_from([f"x{i + 1}" for i in range(n)]) | strategies.rationals().map(
        "({})".format
    )
    forms = st.sampled_from(["({} + {})", "{}*{}", "sin({})", "tanh({})", "exp({})", "({})**2"])

    def combined(parts: st.SearchStrategy[str]) -> st.SearchStrategy[str]:
        return st.builds(str.format, forms, parts, parts)

    return {
        "target": draw(st.recursive(leaves, combined, max_leaves=5)),
        "inputs": n,
        "states": n + draw(st.integers(1, 2)),
        "T": draw(st.sampled_from([1, 2, Fraction(1, 3)])),
    }


@draws("KK-4.23b")
def shifted_fields(draw: st.DrawFn, without: str | None) -> Case:
    network = draw(strategies.neural_odes(field_kinds=["waves", "mlp"]))
    shift = draw(strategies.vectors(network.states))
    size = max(map(abs, shift))
    delta = size / 16 if without else size + Fraction(1, 8)
    return {
        "network": network,
        "x": draw(strategies.points(network)),
        "shift": shift,
        "delta": delta,
    }
