"""A global Lipschitz constant of the field, in the maximum norm."""

from fractions import Fraction

from symmorse.calculus.flows.orders import REALS, Ranges, interval_of
from symmorse.calculus.flows.reach import time_range
from symmorse.exact import Matrix
from symmorse.exact.intervals import Interval
from symmorse.networks import MLP, Activation, Expression, Layer, NeuralODE
from symmorse.networks.activations import LOGISTIC
from symmorse.networks.formula_proofs import derivative_bounds


def maximum_norm(matrix: Matrix) -> Fraction:
    return max(sum(map(abs, row), Fraction(0)) for row in matrix.rows)


def lipschitz_constant(network: NeuralODE) -> Fraction | None:
    """Some K with ‖f(t, h) − f(t, g)‖ ≤ K‖h − g‖ for all h, g and t in [0, T], if one is found."""
    if not isinstance(network.field, MLP):
        times = {"t": time_range(network)}
        return _largest([_steepness(f, network.state_names, times) for f in network.field])
    constant, (first, *rest) = Fraction(1), network.field.layers
    in_states = first.W.select(columns=range(network.time, first.inputs))
    for layer in (Layer(in_states, first.b, first.activations), *rest):
        if (slope := _largest([_largest_slope(sigma) for sigma in set(layer.sigmas)])) is None:
            return None
        constant *= slope * maximum_norm(layer.W)
    return constant


def _largest(bounds: list[Fraction | None]) -> Fraction | None:
    return None if None in bounds else max(bound for bound in bounds if bound is not None)


def _largest_slope(sigma: Activation) -> Fraction | None:
    known = abs(sigma.bounds(1)).finite_ends[1]
    return _steepness(sigma.written_out(), ["t"], {}) if known is None else known


def _steepness(formula: Expression, variables: list[str], ranges: Ranges) -> Fraction | None:
    """A bound on the sum of the absolute partial derivatives."""
    if interval_of(formula, ranges) is None:
        return None
    slopes = [_slope(formula, name, ranges) for name in formula.symbols.intersection(variables)]
    if not all(slope.is_bounded for slope in slopes):
        return None
    return sum((abs(slope).high for slope in slopes), Fraction(0))


def _slope(formula: Expression, name: str, ranges: Ranges) -> Interval:
    """The values of a partial derivative of a formula that is analytic on the ranges."""
    if name not in formula.symbols or formula.head == "symbol":
        return Interval.point(name in formula.symbols)
    values = [interval_of(argument, ranges) or REALS for argument in formula.arguments]
    slopes = [_slope(argument, name, ranges) for argument in formula.arguments]
    match formula.head:
        case "+":
            return slopes[0] + slopes[1]
        case "-":
            return slopes[0] - slopes[1]
        case "*":
            return slopes[0] * values[1] + values[0] * slopes[1]
        case "/":
            return (slopes[0] - values[0] / values[1] * slopes[1]) / values[1]
    if formula.head in LOGISTIC:
        return Interval(Fraction(0), _largest_slope(LOGISTIC[formula.head]), True, True) * slopes[0]
    outer = Expression(formula.head, (Expression("symbol", value="t"),), formula.value)
    return derivative_bounds(outer, values[0], 1) * slopes[0]
