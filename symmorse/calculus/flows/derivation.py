"""The gradient and Hessian of a neural ODE, by the chain rule through its flow.

With Y = ∂h/∂a and c the read-out's row, the gradient is WᵀY(T)ᵀcᵀ, and the Hessian is WᵀK(T)W for
the Hessian K of c·h(T) in a (Kuehn and Kuntz, Lemmas 4.9 and 4.16).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from symmorse.calculus.derivation import Derivation, Equation, Section
from symmorse.calculus.derivatives import MAX_TERMS
from symmorse.calculus.flows.closed import (
    ClosedFlow,
    FlowSymbols,
    closed_form,
)
from symmorse.calculus.flows.linear import attempt
from symmorse.calculus.flows.liouville import liouville_determinant
from symmorse.calculus.names import Names
from symmorse.errors import InputError
from symmorse.lazy import sympy
from symmorse.networks import MLP, NeuralODE

_CALLS = 5_000_000


def derive_flow(network: NeuralODE, output: int = 0) -> Derivation:
    """The gradient and Hessian of one output, counted from 0. Weights may be symbols.

    Where the flow has no closed form, h, Y and K stand for the values at T of the equations shown.
    """
    if not 0 <= output < network.outputs:
        raise InputError(f"output: {output} is not between 0 and {network.outputs - 1}")
    n, m = network.inputs, network.states
    layers = network.field.layers if isinstance(network.field, MLP) else ()
    terms = 3 * m**3 + n * m * (m + n) + sum(k.outputs * m * (k.inputs + m) for k in layers)
    if terms > MAX_TERMS:
        raise InputError(
            f"the derivation of this {network} would have about {terms:,} terms, over the limit of "
            f"{MAX_TERMS:,}; evaluate the derivatives at a point, or derive a smaller network"
        )
    writer = _Writer(network, output)
    if not layers and attempt(writer.field) is None:
        raise InputError("field: a constant in it is undefined, or too large to write out")
    flow = closed_form(network)
    solved = attempt(lambda: list(writer.solved(flow)), calls=_CALLS) if flow else None
    sections = (
        Section("Initial state", _equations(*zip(*writer.start.items(), strict=True))),
        *(solved or writer.unsolved()),
        writer.liouville(bool(solved)),
    )
    W, KW = network.lift.W.to_sympy(), writer.matrix("M", n)
    chain_rule = Section(
        "Chain rule",
        _equations(KW, writer.K * W),
        "With Y and K at time T, the gradient is WᵀYᵀcᵀ and the Hessian is WᵀM for M = KW.",
    )
    return Derivation(
        writer.symbols.x,
        (*sections, chain_rule),
        sympy.ImmutableMatrix(W.T * (writer.Y.T * writer.c.T)),
        sympy.ImmutableMatrix(W.T * KW),
        MLP([network.readout]).formula(writer.symbols.h)[output],
    )


def _equations(names: Sequence[Any], values: Sequence[Any]) -> tuple[Equation, ...]:
    """Entry by entry, and once for each name of a symmetric matrix."""
    return tuple(Equation(*pair) for pair in dict(zip(names, values, strict=True)).items())


def _slopes(names: Sequence[Any]) -> list[sympy.Symbol]:
    return [sympy.Symbol(f"{name}′") for name in names]


class _Writer:
    def __init__(self, network: NeuralODE, output: int) -> None:
        self.network, self.symbols = network, FlowSymbols.of(network)
        self.names = Names(self.symbols.weights)
        self.start = self.symbols.lifted(network, self.symbols.x)
        self.c = network.readout.W.to_sympy()[output, :]
        self.Y, self.K = self.matrix("Y"), self.matrix("K", symmetric=True)

    def matrix(self, stem: str, columns: int | None = None, symmetric: bool = False) -> Any:
        shape = self.network.states, columns or self.network.states

        def entry(i: int, j: int) -> sympy.Symbol:
            row, column = sorted((i + 1, j + 1)) if symmetric else (i + 1, j + 1)
            return self.names(stem, *([10 * row + column] if max(shape) < 10 else [row, column]))

        return sympy.Matrix(*shape, entry)

    def field(self) -> sympy.Matrix:
        return self.network.field_formula(self.symbols.t, self.symbols.h)

    def solved(self, flow: ClosedFlow) -> Iterator[Section]:
        h, Y, field = self.symbols.h, self.Y, self.field()
        yield Section("Field", _equations(_slopes(h), field), "From h(0) = a.")
        yield Section(
            "Variational equation",
            _equations(_slopes(Y), field.jacobian(h) * Y),
            "Y = ∂h/∂a solves Y′ = (∂f/∂h)Y from Y(0) = I.",
        )
        # A sum over the roots of the characteristic polynomial is long, and recurs in every entry.
        sums = sorted((s for s in flow.state.atoms(sympy.RootSum) if not s.has(*flow.a)), key=str)
        S = [self.names("S", k + 1) for k in range(len(sums))]
        S_of_t, h_of_t = ([sympy.Symbol(f"{name}(t)") for name in names] for names in (S, h))
        state = flow.state.xreplace(dict(zip(sums, S_of_t, strict=True)))
        yield Section(
            "Closed form",
            _equations([*S_of_t, *h_of_t], [*sums, *state]),
            "Checked by substitution. It holds while no denominator, root or logarithm meets 0.",
        )
        sums_at_end = [roots.xreplace({flow.t: flow.T}) for roots in sums]
        at_end = state.xreplace({flow.t: flow.T, **dict(zip(S_of_t, S, strict=True))})
        Y_at_end = at_end.jacobian(flow.a)
        yield Section(
            f"At time T = {self.network.T}",
            _equations(
                [*S, *h, *Y, *self.K],
                [*sums_at_end, *at_end, *Y_at_end, *(self.c * Y_at_end).jacobian(flow.a)],
            ),
            "K is the Hessian of c·h in a, where c is the row of the read-out.",
        )

    def unsolved(self) -> Iterator[Section]:
        h, Y, K = self.symbols.h, self.Y, self.K
        p = sympy.Matrix([self.names("p", i + 1) for i in range(len(h))])
        A, B, BY = self.matrix("A"), self.matrix("B", symmetric=True), self.matrix("C")
        if isinstance(self.network.field, MLP):
            layers, field, jacobian, curvature = self._through_layers(self.network.field, p)
            yield layers
        else:
            field = self.field()
            jacobian = field.jacobian(h)
            curvature = (p.T * jacobian).jacobian(h)
        yield Section(
            "Field", _equations(_slopes(h), field), "From h(0) = a. No closed form was found."
        )
        yield Section(
            "Variational equation",
            _equations([*A, *_slopes(Y)], [*jacobian, *A * Y]),
            "With A = ∂f/∂h, the Jacobian Y = ∂h/∂a solves Y′ = AY from Y(0) = I.",
        )
        yield Section(
            "Second variation",
            _equations(
                [*_slopes(p), *B, *BY, *_slopes(K)], [*-A.T * p, *curvature, *B * Y, *Y.T * BY]
            ),
            "The row c of the read-out runs back by p′ = −Aᵀp from p(T) = cᵀ, and B is the Hessian "
            "of p·f in h. From K(0) = 0, K′ = YᵀBY ends in the Hessian K(T) of c·h(T) in a.",
        )

    def _through_layers(self, field: MLP, p: Any) -> tuple[Section, Any, Any, Any]:
        """f, A and B in named quantities, so that they stay short however deep the field is."""
        equations: list[Equation] = []

        def named(stem: str, layer: int, values: Any) -> Any:
            def name(i: int, j: int) -> sympy.Symbol:
                return self.names(stem, layer, i + 1, *[j + 1] * (stem == "J"))

            names = sympy.Matrix(*values.shape, name)
            equations.extend(_equations(names, values))
            return names

        h, passes = sympy.Matrix(self.network.field_inputs(self.symbols.t, self.symbols.h)), []
        A = h.jacobian(self.symbols.h)
        for k, layer in enumerate(field.layers, 1):
            W = layer.W.to_sympy()
            u, J = named("u", k, W * h + layer.b.to_sympy()), named("J", k, W * A)
            neurons = list(zip(layer.sigmas, u, strict=True))
            h = sympy.Matrix([sigma.formula(x) for sigma, x in neurons])
            first, second = (sympy.diag(*(s.derivative(x, n) for s, x in neurons)) for n in (1, 2))
            A = first * J
            passes.append((k, W, J, first, second))
        z, B = p, sympy.zeros(field.outputs)
        for k, W, J, first, second in reversed(passes):
            B += J.T * sympy.diag(*second * z) * J
            z = named("z", k - 1, W.T * (first * z)) if k > 1 else z
        note = "In each layer u is the pre-activation, J = ∂u/∂h, and z = ∂(p·f)/∂σ(u); p is below."
        return Section("Layers of the field", tuple(equations), note), h, A, B

    def liouville(self, is_solved: bool) -> Section:
        name, note = sympy.Symbol("det Y(T)"), "det Y(T) = exp ∫ tr(∂f/∂h) dt, if h reaches T."
        determinant = liouville_determinant(self.network)
        if determinant is None and is_solved and self.Y.rows <= 3:
            determinant, note = self.Y.det(), f"{note} Here it is taken from Y itself."
        if determinant is None:
            return Section("Liouville's formula", (), f"{note} No closed form was found.")
        return Section("Liouville's formula", (Equation(name, determinant),), note)
