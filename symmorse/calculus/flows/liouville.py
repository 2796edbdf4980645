"""Liouville's formula in closed form: det Y(T) = exp ∫ tr(∂f/∂h) dt along the solution."""

from __future__ import annotations

from symmorse.budget import Budget
from symmorse.calculus.flows.closed import FlowSymbols, solved_states
from symmorse.calculus.flows.from_sympy import has_doubtful_pole
from symmorse.calculus.flows.linear import Unsolved, attempt, cancelled, integral, vanishes
from symmorse.lazy import sympy
from symmorse.networks import NeuralODE


def liouville_determinant(network: NeuralODE, budget: Budget | None = None) -> sympy.Expr | None:
    """In x1…xn, where the flow reaches T. Only the states in the trace need a closed form."""
    symbols = FlowSymbols.of(network)
    t, s = symbols.t, sympy.Dummy(real=True)

    def trace_in_the_states() -> sympy.Expr:
        field = network.field_formula(t, symbols.h)
        trace = sympy.Add(*(slope.diff(h) for slope, h in zip(field, symbols.h, strict=True)))
        if trace.has(sympy.Piecewise):  # its jumps do not show in a derivative
            raise Unsolved
        idle = {h: a for h, a in zip(symbols.h, symbols.a, strict=True) if vanishes(trace.diff(h))}
        return trace.xreplace(idle)

    if (trace := attempt(trace_in_the_states, budget)) is None:
        return None
    states = zip(symbols.h, network.state_names, strict=True)
    names = {h: name for h, name in states if trace.has(h)}
    if (solved := solved_states(network, names.values(), budget)) is None:
        return None

    def determinant() -> sympy.Expr:
        along = trace.xreplace({h: solved[name] for h, name in names.items()})
        total = integral(along.xreplace({t: s}), s, t)
        if not vanishes(total.diff(t) - along) or has_doubtful_pole(total):
            raise Unsolved
        total = sympy.expand(total, log=False)
        total = sympy.collect(total, total.atoms(sympy.log), cancelled)
        return sympy.exp(total).xreplace(symbols.at_end(network, symbols.x))

    return attempt(determinant, budget)
