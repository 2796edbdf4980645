"""What the engines answer about unknown weights: questions about ranks of products.

By the chain rule the Jacobian is W_L Ψ_{L−1} ⋯ Ψ₁ W₁, where each Ψ is the diagonal matrix of a
layer's slopes. The value, slope and curvature of each neuron become unknowns of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NoReturn

from symmorse.exact import Matrix
from symmorse.lazy import sympy
from symmorse.morse import CriticalPoints, MorseClass
from symmorse.networks import IDENTITY, MLP, Activation, Graph, Layer, Network, has_flow, layered
from symmorse.networks.operations import Affine
from symmorse.regions import Count
from symmorse.statements.proving.branches import Neuron, current, unreadable
from symmorse.statements.proving.unknowns import (
    Unknown,
    UnknownMatrix,
    factors_of,
    formula_of,
    written_out,
)
from symmorse.statements.theorem import Fact
from symmorse.verdict import Verdict, as_verdict, proved

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def with_matrices(network: MLP | Graph, change: Callable[[Matrix, str], Matrix]) -> MLP | Graph:
    """The network with `change` applied to each matrix and bias, which it is given with a name."""
    numbers = (str(k).translate(_SUBSCRIPTS) for k in count(1))
    if isinstance(network, MLP):
        marks = [
            "\u0303" * position + k
            for block, k in zip(network.blocks, numbers, strict=False)
            for position, part in enumerate(block)
            if any(part is layer for layer in network.layers)
        ]
        return network.with_layers(
            Layer(change(layer.W, f"W{mark}"), change(layer.b, f"b{mark}"), layer.activations)
            for layer, mark in zip(network.layers, marks, strict=True)
        )

    def changed(node: Any) -> Any:
        if not isinstance(node, Affine):
            return node
        k = next(numbers) if node.is_dense else ""
        matrices = tuple(change(W, f"W{k}") for W in node.matrices)
        return replace(node, matrices=matrices, b=change(node.b, f"b{k}"))

    return Graph(network.rebuilt(network.nodes[0], changed), network.domain)


def unknown(matrix: Matrix, name: str) -> Matrix:
    return UnknownMatrix([matrix.to_sympy()], name) if matrix.is_symbolic else matrix


def _layers(network: Network) -> Sequence[Layer]:
    if has_flow(network):
        unreadable("a flow")
    if isinstance(network, Graph):
        network = with_matrices(network, lambda matrix, _: Matrix(written_out(matrix)))
    return layered(network).layers


def _jet(sigma: Activation, argument: Any, order: int) -> tuple[Any, Any, Any]:
    if sigma is IDENTITY:
        return argument, sympy.S.One, sympy.S.Zero
    if not sigma.is_smooth(order).is_proved:
        unreadable(f"a derivative of {sigma}, which may not exist")
    neurons = current().neurons
    h, s, c = (sympy.Symbol(f"σ{mark}_{len(neurons) + 1}", real=True) for mark in ("", "′", "″"))
    return neurons.setdefault((id(sigma), argument), Neuron(sigma, (h, s, c))).jet


def _forward(network: Network, x: Sequence[Any], order: int) -> list[tuple[Layer, list[Any]]]:
    """Each layer with its values, slopes and curvatures."""
    h, passes = sympy.Matrix(list(map(formula_of, x))), []
    for layer in _layers(network):
        a = written_out(layer.W) * h + written_out(layer.b)
        jets = [_jet(sigma, t, order) for sigma, t in zip(layer.sigmas, a, strict=True)]
        passes.append((layer, [sympy.Matrix(column) for column in zip(*jets, strict=True)]))
        h = passes[-1][1][0]
    return passes


def _jacobian(network: Network, x: Sequence[Any], name: str) -> UnknownMatrix:
    factors: list[Any] = []
    for layer, (_, slopes, _) in reversed(_forward(network, x, 1)):
        factors += [sympy.diag(*slopes)] * bool(layer.activations) + [*factors_of(layer.W)]
    return UnknownMatrix(factors, name)


def _hessian(network: Network, x: Sequence[Any], name: str) -> UnknownMatrix:
    """W₁ᵀSW₁, where S is the Hessian in the first layer's arguments."""
    z, S = sympy.ones(1), sympy.zeros(1)
    for layer, (_, slopes, curvatures) in reversed(_forward(network, x, 2)):
        D = sympy.diag(*slopes)
        inner = D * S * D + sympy.diag(*z.multiply_elementwise(curvatures))
        W = written_out(layer.W)
        z, S = W.T * D * z, W.T * inner * W
    return UnknownMatrix([W.T, inner, W], name)


def _require_scalar(network: Network) -> None:
    if network.outputs != 1:
        unreadable("the critical points of a network with several outputs")


def is_critical(network: Network, x: Sequence[Any]) -> Verdict:
    _require_scalar(network)
    if vanishes := _jacobian(network, x, "∇Φ(x)").is_zero:
        _deny(Fact.NO_CRITICAL_POINT, network)
    return as_verdict(vanishes)


def is_degenerate(network: Network, x: Sequence[Any]) -> Verdict:
    _require_scalar(network)
    return as_verdict(not _hessian(network, x, "the Hessian at x").has_full_rank())


def _deny(fact: Fact, network: Network) -> None:
    if network.domain is None:  # x may lie outside a box
        current().denied.append((fact, network))


def values_at(network: Network, x: Sequence[Any], precision: int = 0) -> list[Unknown]:
    return list(map(Unknown.of, _forward(network, x, 0)[-1][1][0]))


def jacobian_at(network: Network, x: Sequence[Any], precision: int = 0) -> UnknownMatrix:
    return _jacobian(network, x, "the Jacobian at x")


class _Partial:
    """A result of which only some fields are known."""

    def __init__(self, **known: Any) -> None:
        vars(self).update(known)

    def __getattr__(self, name: str) -> NoReturn:
        unreadable(f"`{name}` of a result")


def _about(network: Network, options: dict[str, Any]) -> int:
    """A number for the network, so that claims about different ones stay apart."""
    if network.domain is not None or any(options.values()):
        unreadable("a question about part of the space, or with options")
    layers = _layers(network)
    key = tuple((written_out(k.W), written_out(k.b), *map(id, k.sigmas)) for k in layers)
    return current().networks.setdefault(key, len(current().networks))


def critical_points(network: Network, timeout: Any = None, **options: Any) -> Any:
    """Unless the class is C1, a new unknown ξ is a critical point that shows the class."""
    _require_scalar(network)
    key, branch = _about(network, options), current()
    x = [Unknown.of(sympy.Symbol(f"x{i + 1}", real=True)) for i in range(network.inputs)]
    if branch.ask(("C1", key), "Φ has a critical point ξ", "Φ has no critical point"):
        _require(not _jacobian(network, x, "∇Φ(x)").is_zero)
        return CriticalPoints(network, MorseClass.C1, proved(), complete=True, constant=False)
    xi = [Unknown.of(sympy.Symbol(f"ξ{i + 1}_{key}", real=True)) for i in range(network.inputs)]
    _require(_jacobian(network, xi, "∇Φ(ξ)").is_zero)
    _deny(Fact.NO_CRITICAL_POINT, network)
    if _hessian(network, xi, "the Hessian at ξ").has_full_rank():
        _deny(Fact.NO_REGULAR_CRITICAL_POINT, network)
        return _Partial(verdict=proved(), morse_class=MorseClass.C2)
    return _Partial(verdict=proved(), morse_class=MorseClass.C3)


class Impossible(Exception):
    """The branch contradicts the meaning of its own questions."""


def _require(holds: bool) -> None:
    if not holds:
        raise Impossible


def decision_regions(network: Network, timeout: Any = None, **options: Any) -> Any:
    key, branch = _about(network, options), current()
    if not branch.ask(("connected", key), "a class is not connected", "every class is connected"):
        _deny(Fact.CONNECTED_REGIONS, network)
        unreadable("the components of a class that is not connected")
    counts = [
        int(branch.ask(("occurs", key, k), f"class {k} is empty", f"class {k} occurs"))
        for k in range(network.outputs)
    ]
    bounds = tuple(Count(n, n) for n in counts)
    return _Partial(verdict=proved(), complete=True, counts=counts, bounds=bounds)


STAND_INS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        is_critical,
        is_degenerate,
        values_at,
        jacobian_at,
        critical_points,
        decision_regions,
    )
}
