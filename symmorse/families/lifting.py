"""A family as one network with rational weights: its parameters are further inputs.

A weight f(p) becomes a branch that computes f from those inputs, and a product. An irrational
constant is a formula too, so exp(2) becomes a neuron. In a flow, parameters are constant states.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np

from symmorse.errors import InputError, quoted
from symmorse.exact import Matrix, rational
from symmorse.exact.expressions import Expression
from symmorse.exact.formulas import formula_text
from symmorse.families.symbols import symbol
from symmorse.lazy import sympy
from symmorse.networks import MLP, Custom, Graph, Layer, Network, NeuralODE, as_written, layered
from symmorse.networks.operations import Affine, Flow, Input, Node, concatenate


def lifted(network: Network, names: Sequence[str]) -> Network:
    """(x, p) ↦ Φₚ(x), without a domain. `names` lists every symbol, in the order of p."""
    network = as_written(network)
    if isinstance(network, NeuralODE):
        return _lifted_flow(network, names)
    z = Input(network.inputs + len(names))
    x = z[: network.inputs] if names else z
    return Graph(Graph.of(network).rebuilt(x, _Lifting(z, names).without_formulas))


class _Lifting:
    """The parameters are the last entries of the vector z."""

    def __init__(self, z: Node, names: Sequence[str]) -> None:
        self.z, self.names = z, names
        start = z.size - len(names)
        self._nodes = {symbol(name): z[start + k] for k, name in enumerate(names)}

    def without_formulas(self, node: Node) -> Node:
        if isinstance(node, Flow) and node.ode.is_symbolic:
            parameters = [self._nodes[symbol(name)] for name in self.names]
            return concatenate([*node.sources, *parameters]).through(lifted(node.ode, self.names))
        if not isinstance(node, Affine) or not any(M.is_symbolic for M in (*node.matrices, node.b)):
            return node
        terms: list[tuple[Node, Matrix]] = []
        for source, W in zip(node.sources, node.matrices, strict=True):
            numbers, parts = _separated(W)
            terms.append((source, numbers))
            for formula, C in parts.items():
                # Only the rows that hold the formula need a product.
                rows = [i for i, row in enumerate(C.rows) if any(row)]
                product = source.affine(Layer(C.select(rows))) * self._node(formula)
                terms.append((product, Matrix(np.eye(node.size)[:, rows])))
        bias, parts = _separated(node.b)
        terms += [(self._node(formula), column) for formula, column in parts.items()]
        sources, matrices = zip(*terms, strict=True)
        return Affine(sources, node.size, matrices, bias)

    def _node(self, formula: Any) -> Node:
        if formula not in self._nodes:
            self._nodes[formula] = self._computed(formula)
        return self._nodes[formula]

    def _computed(self, formula: Any) -> Node:
        if formula.is_Rational:
            return self.z.affine(Layer(Matrix.zeros(1, self.z.size), [rational(formula)]))
        if len(formula.free_symbols) <= 1:
            source = next(iter(formula.free_symbols), sympy.S.Zero)
            return self._applied(formula.xreplace({source: symbol("t")} if source else {}), source)
        if formula.is_Add or formula.is_Mul:
            return reduce(add if formula.is_Add else mul, map(self._node, formula.args))
        inner, *others = (part for part in formula.args if part.free_symbols)
        if others:
            raise InputError(f"the weight {quoted(formula_text(formula))} cannot be enclosed")
        outer = formula.func(*(symbol("t") if part == inner else part for part in formula.args))
        return self._applied(outer, inner)

    def _applied(self, function: Any, argument: Any) -> Node:
        sigma = Custom(Expression.parse(formula_text(function), ["t"]))
        return self._node(argument).apply(sigma)


def _separated(M: Matrix) -> tuple[Matrix, dict[Any, Matrix]]:
    """M = M₀ + Σ fₖ Mₖ with rational matrices: M₀, and each Mₖ by its formula fₖ."""
    if not M.is_symbolic:
        return M, {}
    tables = {sympy.S.One: M.to_sympy().tolist()}
    for (i, j), entry in M.formulas.items():
        tables[sympy.S.One][i][j] = 0
        for formula, coefficient in entry.as_coefficients_dict().items():
            table = tables.setdefault(sympy.S(formula), np.zeros(M.shape, int).tolist())
            table[i][j] = coefficient
    parts = {formula: Matrix(table) for formula, table in tables.items()}
    return parts.pop(sympy.S.One), parts


def _lifted_flow(network: NeuralODE, names: Sequence[str]) -> Network:
    if not network.is_symbolic and not names:
        return network.on(None)
    count, states = len(names), network.states
    before = _keeping(Graph(Input(network.inputs).affine(network.lift)), names)
    after = layered(lifted(Graph(Input(states).affine(network.readout)), names))
    field: Any
    if isinstance(network.field, MLP):
        rates = layered(lifted(network.field, names))
        field = rates.then(np.eye(states + count, states))
    else:
        state = {name: Expression.parse(f"h{states + k + 1}") for k, name in enumerate(names)}
        field = [*(f.substituted(**state) for f in network.field), *["0"] * count]
    identity = Layer(Matrix.identity(states + count))
    # Where they stay affine, the lift and the read-out remain part of the neural ODE.
    lift, readout = (
        part.layers[0] if len(part.layers) == 1 else identity for part in (before, after)
    )
    ode = network.replace(
        W=lift.W, b=lift.b, field=field, W_out=readout.W, b_out=readout.b, domain=None
    )
    if len(before.layers) == len(after.layers) == 1:
        return ode
    z = Input(before.inputs)
    end = (z.through(before) if len(before.layers) > 1 else z).through(ode)
    return Graph(end.through(after) if len(after.layers) > 1 else end)


def _keeping(network: Graph, names: Sequence[str]) -> MLP:
    """(x, p) ↦ (Φₚ(x), p)."""
    graph = Graph.of(lifted(network, names))
    kept = [graph.nodes[0][network.inputs :]] if names else []
    return layered(Graph(concatenate([graph.output, *kept])))
