"""A network's field, and its variational equations, as systems of forms.

Time is measured in units of T, so every system runs from 0 to 1.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from symmorse.enclosure.flow.forms import Form, differentiate
from symmorse.enclosure.point import ball_matrix
from symmorse.exact.expressions import Expression
from symmorse.networks import MLP, Activation, Layer, NeuralODE
from symmorse.networks.series import enclose_expression
from symmorse.networks.walk import Arithmetic


class System(NamedTuple):
    """variables′ = rates, which may read the time."""

    variables: list[Form]
    rates: list[Form]
    time: Form


class _Forms(Arithmetic[Form]):
    def affine(self, layer: Layer, h: Sequence[Form]) -> list[Form]:
        rows = zip(ball_matrix(layer.W).tolist(), ball_matrix(layer.b).entries(), strict=True)
        return [Form.combination(zip(row, h, strict=True), bias) for row, bias in rows]

    def apply(self, sigma: Activation, a: Form) -> Form:
        if sigma.negative_slope == 1:
            return a
        if not sigma.has_kink:
            return _formula(sigma.written_out(), {"t": a})
        if sigma.negative_slope is not None:
            return a.node("ramp") * (1 - sigma.negative_slope) + a * sigma.negative_slope
        assert sigma.left_piece is not None
        negative = -1 * (-1 * a).node("ramp")
        return a - negative + _formula(sigma.left_piece, {"t": negative})


def state_system(network: NeuralODE) -> System:
    h, time = [Form.variable() for _ in range(network.states)], Form.variable()
    if isinstance(network.field, MLP):
        rates = _Forms().run(network.field, network.field_inputs(time * network.T, h))
    else:
        symbols = dict(zip(network.state_names, h, strict=True), t=time * network.T)
        rates = [_formula(formula, symbols) for formula in network.field]
    return System(h, [rate * network.T for rate in rates], time)


def tangent_system(network: NeuralODE, directions: int) -> System:
    """h, then its derivative along each direction."""
    h, f, time = state_system(network)
    variables, rates = list(h), list(f)
    for _ in range(directions):
        tangent = [Form.variable() for _ in h]
        variables += tangent
        rates += differentiate(f, dict(zip(h, tangent, strict=True)))
    return System(variables, rates, time)


def jet_system(network: NeuralODE, order: int) -> System:
    """h, its derivatives up to `order` along one line of initial states, and ∫ tr A."""
    h, f, time = state_system(network)
    m = network.states
    jet, jet_rates = [*h, *(Form.variable() for _ in range(order * m))], list(f)
    along = dict(zip(jet, jet[m:], strict=False))
    for _ in range(order):
        jet_rates += differentiate(jet_rates[-m:], along)
    diagonal = (differentiate([rate], {x: Form({}, 1)})[0] for x, rate in zip(h, f, strict=True))
    trace = Form.combination((1, entry) for entry in diagonal)
    return System([*jet, Form.variable()], [*jet_rates, trace], time)


def _formula(expression: Expression, symbols: dict[str, Form]) -> Form:
    def apply(node: Expression, arguments: list[Form]) -> Form:
        if not node.symbols:
            return Form({}, enclose_expression(node, {}))
        z = arguments[0]
        return _power(z, node.value) if node.head == "**" else _function(node.head, z)

    return expression.evaluate(symbols, lambda number: Form({}, number), apply)


def _power(z: Form, exponent: Fraction | int) -> Form:
    if exponent.denominator > 1:
        return (_function("log", z) * exponent).node("exp")
    if exponent < 0:
        return _power(z.node("reciprocal"), -exponent)
    if exponent < 2:
        return z if exponent else z * 0 + 1
    half = _power(z, exponent // 2)
    return half * half * z if exponent % 2 else half * half


def _function(name: str, z: Form) -> Form:
    match name:
        case "exp" | "sin" | "sigmoid":
            return z.node(name)
        case "cos":
            return z.cos()
        case "tanh":
            return 2 * (2 * z).node("sigmoid") - 1
        case "sqrt":
            return _power(z, Fraction(1, 2))
        case "sinh" | "cosh":
            mirror = (-1 * z).node("exp") * (1 if name == "cosh" else -1)
            return (z.node("exp") + mirror) * Fraction(1, 2)
    # The copy makes the function and its slope read one polynomial, as `Antiderivative` needs.
    copy = z.node("copy")
    return copy.node(name, _slope(name, copy))


def _slope(name: str, z: Form) -> Form:
    match name:
        case "log":
            return z.node("reciprocal")
        case "atan":
            return (z * z + 1).node("reciprocal")
        case "erf":
            return (-1 * (z * z)).node("exp") * (2 / arb.pi().sqrt())
        case "softplus":
            return z.node("sigmoid")
    raise NotImplementedError(f"the integrator does not know the function {name}")
