"""The gradient and Hessian of an MLP, layer by layer.

With a = Wh + b in each layer, z = ∂Φ/∂σ(a) and J = ∂a/∂x, the gradient is the chain rule's
product and the Hessian is Σ Jᵀ diag(z σ″(a)) J over the layers. Naming a, z and J keeps the
derivation linear in the number of weights; written out, it is exponential in the depth.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cmp_to_key
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from symmorse.calculus.derivation import Derivation, Equation, Section
from symmorse.calculus.names import Names
from symmorse.errors import InputError
from symmorse.lazy import sympy
from symmorse.networks import MLP, Activation, Layer

MAX_TERMS = 100_000

Row = Sequence[Any]


class _Forward(NamedTuple):
    """One layer's weights and, per neuron, σ(a), σ′(a) and σ″(a)."""

    W: list[Row]
    values: Row
    slopes: Row
    curvatures: Row


def derive(network: MLP, output: int = 0) -> Derivation:
    """The gradient and Hessian of one output, counted from 0. Weights may be symbols.

    >>> derivation = derive(MLP.of([[[2]], [[3]]], activation="tanh"))
    >>> derivation.expand(derivation.gradient[0])
    6 - 6*tanh(2*x1)**2
    """
    if not 0 <= output < network.outputs:
        raise InputError(f"output: {output} is not between 0 and {network.outputs - 1}")
    *hidden, last = network.layers
    chosen = Layer(last.W.select([output]), last.b.select([output]), last.sigmas[output])
    layers = [*hidden, chosen]
    _require_printable(MLP(layers))
    matrices = [matrix for layer in layers for matrix in (layer.W, layer.b) if matrix.is_symbolic]
    writer = _Writer(Names(s for matrix in matrices for s in matrix.to_sympy().free_symbols))

    x = tuple(writer.names("x", j + 1) for j in range(network.inputs))
    passes: list[_Forward] = []
    for k, layer in enumerate(layers, 1):
        passes.append(writer.forward(k, layer, passes[-1].values if passes else x))
    gradient, bends = writer.backward(passes)
    hessian = _hessian(bends, writer.jacobians(passes, bends), len(x))
    sections = tuple(writer.sections)
    return Derivation(x, sections, sympy.ImmutableMatrix(gradient), hessian, passes[-1].values[0])


def _require_printable(network: MLP) -> None:
    n = network.inputs
    weights = network.weight_count
    neurons = sum(network.layer_widths[1:])
    terms = 2 * weights + 5 * neurons
    if not network.is_piecewise_linear:
        terms += n * (weights - n * network.layers[0].outputs) + neurons * n * (n + 1) // 2
    # The Hessian is a full matrix even where it is zero.
    terms = max(terms, n * n // 10)
    if terms > MAX_TERMS:
        raise InputError(
            f"the derivation of this {network} would have about {terms:,} terms, over the limit of "
            f"{MAX_TERMS:,}; evaluate the derivatives at a point, or derive a smaller network"
        )


class _Writer:
    """Collects definitions into titled sections."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.sections: list[Section] = []
        self._open: list[Equation] = []

    def define(self, stem: str, indices: Sequence[int], values: Iterable[Any]) -> Row:
        """Name each value, except one that is already as short as a name."""
        named = []
        for i, value in enumerate(values, 1):
            if stem == "a" or not (value.is_Symbol or value.is_Number):
                self._open.append(Equation(self.names(stem, *indices, i), value))
                value = self._open[-1].name
            named.append(value)
        return named

    def close(self, title: str, note: str = "") -> None:
        if self._open:
            self.sections.append(Section(title, tuple(self._open), note))
        self._open = []

    def forward(self, k: int, layer: Layer, h: Row) -> _Forward:
        W = layer.W.to_sympy().tolist()
        sums = (
            _sum([*_products(row, h), bias])
            for row, bias in zip(W, layer.b.to_sympy(), strict=True)
        )
        a = self.define("a", [k], sums)
        values, slopes, curvatures = zip(*map(_jet, layer.sigmas, a, strict=False), strict=True)
        h, s = self.define("h", [k], values), self.define("s", [k], slopes)
        kinked = [sigma for sigma in set(layer.sigmas) if not sigma.is_smooth(2).is_proved]
        self.close(
            f"Layer {k}: a = Wh + b" + ("" if layer.is_affine else ", h = σ(a), s = σ′(a)"),
            "The derivatives hold where each σ is twice differentiable at a." if kinked else "",
        )
        return _Forward(W, h, s, curvatures)

    def backward(self, passes: Sequence[_Forward]) -> tuple[Row, list[Row]]:
        """The gradient, and z σ″(a) for each layer."""
        z: Row = [sympy.S.One]
        bends: list[Row] = []
        for k, layer in reversed(list(enumerate(passes, 1))):
            z = self.define("z", [k], z)
            d = self.define("d", [k], _products(z, layer.slopes))
            bends.insert(0, self.define("c", [k], _products(z, layer.curvatures)))
            self.close(f"Back through layer {k}: z = ∂Φ/∂h, d = z σ′(a), c = z σ″(a)")
            z = [_dot(column, d) for column in zip(*layer.W, strict=True)]
        return z, bends

    def jacobians(self, passes: Sequence[_Forward], bends: Sequence[Row]) -> list[list[Row]]:
        """∂a/∂x up to the last layer that bends."""
        depth = max((k for k, bend in enumerate(bends, 1) if any(c != 0 for c in bend)), default=0)
        jacobians = [passes[0].W]
        for k in range(1, depth):
            before = zip(*jacobians[-1], strict=True)
            columns = [_products(column, passes[k - 1].slopes) for column in before]
            jacobians.append(
                [
                    self.define("J", [k + 1, i], (_dot(row, column) for column in columns))
                    for i, row in enumerate(passes[k].W, 1)
                ]
            )
            self.close(f"Layer {k + 1}: J = ∂a/∂x")
        return jacobians


def _hessian(bends: Sequence[Row], jacobians: Sequence[list[Row]], size: int) -> Any:
    layers = zip(bends, jacobians, strict=False)
    neurons = [(c, row) for bend, J in layers for c, row in zip(bend, J, strict=True) if c != 0]
    hessian = sympy.zeros(size)
    for p, q in combinations_with_replacement(range(size if neurons else 0), 2):
        terms = (_product(row[p], _product(row[q], c)) for c, row in neurons)
        hessian[p, q] = hessian[q, p] = _sum(terms)
    return hessian.as_immutable()


def _jet(sigma: Activation, a: sympy.Symbol) -> Row:
    t, templates = _templates(sigma)
    return [template.xreplace({t: a}) for template in templates]


@cache
def _templates(sigma: Activation) -> tuple[sympy.Symbol, Row]:
    """σ, σ′ and σ″ of a dummy, since substituting is much cheaper than differentiating."""
    t = sympy.Dummy(real=True)
    return t, [sigma.formula(t), sigma.derivative(t), sigma.derivative(t, 2)]


def _products(left: Row, right: Row) -> Row:
    return [_product(a, b) for a, b in zip(left, right, strict=True)]


def _product(weight: sympy.Expr, term: sympy.Expr) -> sympy.Expr:
    if weight.is_Rational and (term.is_Symbol or term.is_Mul):
        number, rest = term.as_coeff_Mul()
        number = weight if rest is term else number * weight
        # Already in SymPy's canonical form, which it would spend most of its time confirming.
        if number.is_Rational and number.p not in (0, number.q) and not rest.is_Add:
            return sympy.Mul(number, *sympy.Mul.make_args(rest), evaluate=False)
    return sympy.Mul(weight, term)


def _sum(terms: Iterable[sympy.Expr]) -> sympy.Expr:
    kept = [term for term in terms if term is not sympy.S.Zero]
    kinds = {term.as_coeff_mul()[1] for term in kept}
    if len(kinds) < len(kept) or any(term.is_Add for term in kept):
        return sympy.Add(*kept)
    # With nothing to collect, the canonical form is just the sorted one.
    return sympy.Add(*sorted(kept, key=cmp_to_key(sympy.Basic.compare)), evaluate=False)


def _dot(left: Row, right: Row) -> sympy.Expr:
    return _sum(_products(left, right))
