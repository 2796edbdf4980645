"""Closed-form flows, found one group of states at a time and checked by substitution."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from symmorse.budget import Budget
from symmorse.calculus.flows.fields import (
    Formulas,
    blocks,
    field_formulas,
    needed_by,
    polynomial_degree,
    read_states,
)
from symmorse.calculus.flows.from_sympy import as_expression, has_doubtful_pole, values_of
from symmorse.calculus.flows.linear import (
    Unsolved,
    attempt,
    linear_solution,
    terms_of,
    vanishes,
)
from symmorse.calculus.flows.memory import remembered
from symmorse.calculus.flows.orders import REALS, interval_of
from symmorse.calculus.flows.reach import input_ranges, time_range
from symmorse.calculus.names import Names
from symmorse.exact import Matrix
from symmorse.exact.intervals import Interval
from symmorse.lazy import sympy
from symmorse.networks import MLP, Expression, NeuralODE

if TYPE_CHECKING:  # a dataclass looks `sympy.X` up, which would load SymPy
    from sympy import ImmutableMatrix, Rational, Symbol

_LARGEST_LINEAR_GROUP = 8
_CALLS_PER_FIELD = 5_000_000


@dataclass(frozen=True)
class FlowSymbols:
    """The time, the inputs, the initial state and the state, under names that no weight has."""

    t: Symbol
    x: tuple[sympy.Symbol, ...]
    a: tuple[sympy.Symbol, ...]
    h: tuple[sympy.Symbol, ...]
    weights: frozenset[str]

    @staticmethod
    def of(network: NeuralODE) -> FlowSymbols:
        layers, taken = [network.lift, network.readout], set[str]()
        if isinstance(network.field, MLP):
            layers += network.field.layers
        else:
            taken = taken.union(*(f.symbols for f in network.field)) - {"t", *network.state_names}
        matrices = (M for layer in layers for M in (layer.W, layer.b) if M.is_symbolic)
        taken |= {symbol.name for M in matrices for symbol in M.to_sympy().free_symbols}
        names = Names(taken)
        sizes = ("x", network.inputs), ("a", network.states), ("h", network.states)
        x, a, h = (tuple(names(stem, i + 1) for i in range(size)) for stem, size in sizes)
        return FlowSymbols(names("t"), x, a, h, frozenset(taken))

    def lifted(self, network: NeuralODE, x: Sequence[Any]) -> dict[sympy.Symbol, sympy.Expr]:
        """The substitution a = Wx + b."""
        return dict(zip(self.a, MLP([network.lift]).formula(x), strict=True))

    def at_end(self, network: NeuralODE, x: Sequence[Any]) -> dict[sympy.Symbol, sympy.Expr]:
        """The substitution t = T and a = Wx + b."""
        return {self.t: sympy.Rational(network.T), **self.lifted(network, x)}


@dataclass(frozen=True)
class ClosedFlow:
    """h(t) in terms of h(0) = a, valid wherever the formula is analytic from time 0 to t."""

    t: Symbol
    a: tuple[sympy.Symbol, ...]
    state: ImmutableMatrix
    T: Rational

    @property
    def time_map(self) -> sympy.ImmutableMatrix:
        return self.state.xreplace({self.t: self.T})

    @cached_property
    def jacobian(self) -> sympy.ImmutableMatrix:
        """Y(t) = ∂h(t)/∂a."""
        return self.state.jacobian(self.a)


def closed_form(network: NeuralODE, budget: Budget | None = None) -> ClosedFlow | None:
    """The flow of a linear field, a scalar Bernoulli, Riccati or exponential one, or a chain."""
    if (solved := solved_states(network, network.state_names, budget)) is None:
        return None
    symbols = FlowSymbols.of(network)
    state = sympy.ImmutableMatrix([solved[name] for name in network.state_names])
    # The weights may fix the start where a denominator is zero, as h′ = a₁h + 1 has at a₁ = 0.
    if attempt(lambda: state.xreplace(symbols.at_end(network, symbols.x)), budget) is None:
        return None
    return ClosedFlow(symbols.t, symbols.a, state, sympy.Rational(network.T))


def flow_formula(
    network: NeuralODE, x: Sequence[Any], budget: Budget | None = None
) -> sympy.Matrix | None:
    """Φ(x) in SymPy. Only the states that are read out need a closed form."""
    if (solved := solved_states(network, read_states(network), budget)) is None:
        return None

    def formula() -> sympy.Matrix:
        values = FlowSymbols.of(network).at_end(network, x)
        state = [solved.get(name, sympy.S.Zero).xreplace(values) for name in network.state_names]
        return MLP([network.readout]).formula(state)

    return attempt(formula, budget)


def solution_ranges(
    network: NeuralODE, states: Iterable[str], budget: Budget | None = None
) -> dict[str, Interval] | None:
    """The values of these states and those that feed them, for t in [0, T] and x in the domain.

    None unless their closed forms are proved analytic there, and so are the true solution.
    """
    if (solved := solved_states(network, states, budget)) is None:
        return None
    symbols = FlowSymbols.of(network)
    ranges = dict.fromkeys(symbols.weights, REALS)
    ranges |= zip(map(str, symbols.x), input_ranges(network), strict=True)
    ranges[str(symbols.t)] = time_range(network)

    def bounds() -> dict[str, Interval]:
        start, found = symbols.lifted(network, symbols.x), {}
        for name, solution in solved.items():
            # Denominators are tested alone, since a substitution may turn 1/(1 + 1/0) into 0.
            poles = (p.base for p in solution.atoms(sympy.Pow) if not p.exp.is_nonnegative)
            if not all(values_of(base.xreplace(start), ranges).sign for base in poles):
                raise Unsolved
            formula = as_expression(solution.xreplace(start), ranges)
            if formula is None or (values := interval_of(formula, ranges)) is None:
                raise Unsolved
            found[name] = values
        return found

    return attempt(bounds, budget)


def solved_states(
    network: NeuralODE, states: Iterable[str], budget: Budget | None
) -> dict[str, sympy.Expr] | None:
    """Closed forms of these states and of those that feed them, if all have one."""
    if not (states := list(states)):
        return {}
    if (formulas := field_formulas(network)) is None:
        return None
    needed = needed_by(formulas, states)
    if not all(_may_be_solved(formulas, group) for group in blocks(formulas) if group[0] in needed):
        return None
    if not network.is_symbolic:  # then all networks with this field share one answer
        zeros = Matrix.zeros(network.states, 1)
        network = NeuralODE(zeros, network.field, zeros.T, time=network.time)
    solved = _solve(network, budget)
    return {name: solved[name] for name in needed} if needed <= solved.keys() else None


def _may_be_solved(formulas: Formulas, group: list[str]) -> bool:
    """A look at the formulas that spares most fields the import of SymPy."""

    def is_elementary(node: Expression) -> bool:
        allowed = node.head in ("symbol", "+", "-", "*", "/", "**", "sqrt", "exp")
        return group[0] not in node.symbols or (allowed and all(map(is_elementary, node.arguments)))

    if len(group) == 1:
        return is_elementary(formulas[group[0]])
    is_linear = all(polynomial_degree(formulas[name], group) <= 1 for name in group)
    return is_linear and len(group) <= _LARGEST_LINEAR_GROUP


@remembered
def _solve(network: NeuralODE, budget: Budget) -> Mapping[str, sympy.Expr]:
    """Every state for which a closed form in t and a is found."""
    formulas, symbols = field_formulas(network) or {}, FlowSymbols.of(network)
    a, h = (dict(zip(network.state_names, v, strict=True)) for v in (symbols.a, symbols.h))
    solved: dict[str, sympy.Expr] = {}

    def solve(group: list[str]) -> None:
        slopes = sympy.Matrix([formulas[k].to_sympy(t=symbols.t, **h | solved) for k in group])
        unknowns, start = [h[name] for name in group], [a[name] for name in group]
        solution = _solution(slopes, unknowns, start, symbols.t)
        along = slopes.xreplace(dict(zip(unknowns, solution, strict=True)))
        errors = solution.diff(symbols.t) - along, solution.subs(symbols.t, 0) - sympy.Matrix(start)
        is_checked = all(vanishes(entry) for error in errors for entry in error)
        if is_checked and not has_doubtful_pole(solution):
            solved.update(zip(group, solution, strict=True))

    def solve_all() -> None:
        for group in blocks(formulas):
            if needed_by(formulas, group) <= {*solved, *group} and _may_be_solved(formulas, group):
                with suppress(Unsolved, sympy.polys.polyerrors.BasePolynomialError):
                    solve(group)

    attempt(solve_all, budget, _CALLS_PER_FIELD)
    return solved


def _solution(slopes: sympy.Matrix, h: list[Any], start: list[Any], t: Any) -> sympy.Matrix:
    A = slopes.jacobian(h)
    if A.has(*h):
        return sympy.Matrix([_scalar_solution(slopes[0], h[0], start[0], t)])
    return linear_solution(A, slopes.xreplace(dict.fromkeys(h, sympy.S.Zero)), start, t)


def _scalar_solution(slope: Any, h: Any, a: Any, t: Any) -> sympy.Expr:
    """Three classical substitutions that make a scalar equation linear."""
    c: dict[Any, Any] = {sympy.S.One: sympy.S.Zero, h: sympy.S.Zero}
    for term in terms_of(slope):
        coefficient, part = term.as_independent(h, as_Add=False)
        c[part] = c.get(part, 0) + coefficient
    constant, linear = c.pop(sympy.S.One), c.pop(h)
    if len(c) != 1:
        raise Unsolved
    ((part, leading),) = c.items()

    def from_one(rate: Any, forcing: Any) -> Any:
        u = linear_solution(sympy.Matrix([rate]), sympy.Matrix([forcing]), [1], t)[0]
        return sympy.collect(sympy.expand(u), a)

    base, p = part.as_base_exp()
    if base == h and p.is_Rational and constant == 0:  # Bernoulli: u = (h/a)¹⁻ᵖ
        return a * from_one((1 - p) * linear, (1 - p) * leading * a ** (p - 1)) ** (1 / (1 - p))
    if base == sympy.E and not (k := p / h).has(h, t) and linear == 0:  # u = e^(k(a − h))
        return a - sympy.log(from_one(-k * constant, -k * leading * sympy.exp(k * a))) / k
    if part == h**2:  # Riccati: h is a ratio
        system = sympy.Matrix([[linear, constant], [-leading, 0]])
        top, bottom = linear_solution(system, sympy.zeros(2, 1), [a, 1], t)
        return top / bottom
    raise Unsolved
