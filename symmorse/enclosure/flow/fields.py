"""A network's field, and its variational equations, as autonomous systems of forms.

Time is measured in units of T, so every system runs from 0 to 1.
"""

from fractions import Fraction
from typing import NamedTuple

from flint import arb

from symmorse.enclosure.flow.forms import Form, differentiate
from symmorse.enclosure.point import ball_matrix
from symmorse.exact.expressions import Expression
from symmorse.networks import IDENTITY, MLP, Activation, Custom, Elu, NeuralODE, PiecewiseLinear
from symmorse.networks.series import enclose_expression


class System(NamedTuple):
    """variables′ = rates. A clock, if the field needs one, comes last and starts at 0."""

    variables: list[Form]
    rates: list[Form]


def state_system(network: NeuralODE) -> System:
    """The states h, and the clock."""
    h, clock = [Form.variable() for _ in range(network.states)], []
    if isinstance(network.field, MLP):
        clock = [Form.variable()] * network.time
        rates = [*_mlp(network.field, clock + h), *[Form({}, 1)] * network.time]
    else:
        symbols = dict(zip(network.state_names, h, strict=True), t=Form.variable())
        rates = [_formula(formula, symbols) for formula in network.field]
        if any("t" in formula.symbols for formula in network.field):
            clock, rates = [symbols["t"]], [*rates, Form({}, 1)]
    return System(h + clock, [rate * network.T for rate in rates])


def variational_system(network: NeuralODE, order: int) -> System:
    """h, its derivatives up to `order` along one line of initial states, ∫ tr A, the clock."""
    variables, rates = state_system(network)
    m = network.states
    h, f = variables[:m], rates[:m]
    jet, jet_rates = [*h, *(Form.variable() for _ in range(order * m))], list(f)
    along = dict(zip(jet, jet[m:], strict=False))
    for _ in range(order):
        jet_rates += differentiate(jet_rates[-m:], along)
    diagonal = (differentiate([rate], {x: Form({}, 1)})[0] for x, rate in zip(h, f, strict=True))
    trace = Form.combination((1, entry) for entry in diagonal)
    return System([*jet, Form.variable(), *variables[m:]], [*jet_rates, trace, *rates[m:]])


def graph_system(sigma: Activation) -> System:
    """A clock z, and a second variable with the rate σ(z)."""
    z = Form.variable()
    return System([z, Form.variable()], [Form({}, 1), _activated(sigma, z)])


def _mlp(field: MLP, h: list[Form]) -> list[Form]:
    for layer in field.layers:
        rows = zip(ball_matrix(layer.W).tolist(), ball_matrix(layer.b).entries(), strict=True)
        sums = [Form.combination(zip(row, h, strict=True), bias) for row, bias in rows]
        h = [_activated(sigma, z) for sigma, z in zip(layer.sigmas, sums, strict=True)]
    return h


def _activated(sigma: Activation, z: Form) -> Form:
    if sigma == IDENTITY:
        return z
    if isinstance(sigma, Custom):
        return _formula(sigma.expression, {"t": z})
    if isinstance(sigma, PiecewiseLinear | Elu):
        negative = (-1 * z).node("step") * z
        left = negative.node("exp") - 1 if isinstance(sigma, Elu) else negative
        return z - negative + left * sigma.alpha
    return _function(sigma.name, z)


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
