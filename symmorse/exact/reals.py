"""Deciding conditions on real symbols with z3, which is loaded on first use.

Conditions are SymPy relations, joined by And, Or, Not and Implies. For rational functions and
roots the method is complete, given enough work. See `real_terms` for other functions.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from symmorse.budget import Budget, OutOfReach
from symmorse.exact.formulas import holds_at
from symmorse.lazy import LazyModule, sympy
from symmorse.runtime import isolated
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided

if TYPE_CHECKING:
    import z3

    from symmorse.exact.real_terms import Translation
else:
    z3 = LazyModule("z3")

Witness = dict[Any, Any]
"""For each symbol a Fraction, or an algebraic number of SymPy where no Fraction was found."""

# z3 counts its own work, in units of about 0.2 µs, so that outcomes do not depend on the load.
_UNITS_PER_STEP = 50
_FIRST_EFFORT = 100_000
_MOST_EFFORT = 30_000_000
_TIGHTENINGS = 12
_POLL_SECONDS = 0.05


def satisfiable(conditions: Iterable[Any], budget: Budget | None = None) -> Verdict:
    """Whether some real values meet all the conditions. The witness of "proved" has such values."""
    return _solve(list(conditions), None, budget or Budget())


def implies(assumptions: Iterable[Any], claim: Any, budget: Budget | None = None) -> Verdict:
    """Whether the claim holds wherever the assumptions do. The witness of "refuted" breaks it.

    Contradictory assumptions imply anything: ask `satisfiable` first where they come from a user.
    """
    return ~_solve(list(assumptions), claim, budget or Budget())


@isolated()
def _solve(conditions: list[Any], denied: Any, budget: Budget) -> Verdict:
    from symmorse.exact.real_terms import Translation

    terms = Translation()
    goals = list(map(terms.condition, conditions))
    if denied is not None:
        goals.append(z3.Not(terms.condition(denied)))
    try:
        for turn in range(_TIGHTENINGS):
            model = _model(terms, goals, budget)
            if model is None:
                return refuted("", Evidence.REAL_ARITHMETIC)
            model = _more_rational(terms, goals, model, budget)
            witness = {symbol: _exact(model.eval(x, True)) for symbol, x in terms.symbols.items()}
            if not terms.is_relaxed or _confirms(witness, conditions, denied):
                return proved(values_text(witness), Evidence.REAL_ARITHMETIC, witness)
            if not terms.increasing:
                break
            for function, t, y in terms.increasing:
                for end in _neighbours(_near(model.eval(t, True)), turn):
                    terms.tighten(function, t, y, end)
    except OutOfReach as stop:
        return undecided(str(stop))
    return undecided("it depends on more than is known of a function that is not a polynomial")


def values_text(values: Mapping[Any, Any]) -> str:
    """Such as "a = 2, c = 0"."""
    return ", ".join(f"{name} = {values[name]}" for name in sorted(values, key=str))


def _neighbours(x: Fraction, fineness: int) -> list[Fraction]:
    """The points next to x in a coarse, a middling and a fine grid."""
    cells = (Fraction(1, 4**k) for k in (0, fineness // 2, fineness))
    return sorted({(x // cell + side) * cell for cell in cells for side in (0, 1)})


def _confirms(witness: Witness, conditions: list[Any], denied: Any) -> bool:
    """A model of a relaxation is only a lead, until the conditions themselves hold there."""
    values = {symbol: sympy.sympify(x, strict=True) for symbol, x in witness.items()}
    return (
        all(sympy.check_assumptions(x, symbol) for symbol, x in values.items())
        and all(holds_at(condition, values) for condition in conditions)
        and (denied is None or holds_at(denied, values) is False)
    )


def _solvers(context: Any) -> Iterator[Any]:
    """Cylindrical decomposition in two orders of the variables, and linear reasoning between."""
    yield z3.Tactic("qfnra-nlsat", context).solver()
    yield z3.SimpleSolver(context)
    yield z3.With(z3.Tactic("qfnra-nlsat", context), shuffle_vars=True, seed=1).solver()


def _model(
    terms: Translation, goals: list[Any], budget: Budget, most: int = _MOST_EFFORT
) -> Any | None:
    """None if there is none. Each solver gets a turn, then each a longer one."""
    effort = _FIRST_EFFORT
    while effort <= most:
        for solver in _solvers(terms.context):
            budget.charge()
            solver.set(
                rlimit=int(min(effort, budget.steps_left * _UNITS_PER_STEP + 1)), ctrl_c=False
            )
            solver.add(*terms.facts, *goals)
            outcome = _check(solver, budget)
            if outcome != z3.unknown:
                return solver.model() if outcome == z3.sat else None
            budget.spend(effort / _UNITS_PER_STEP)
        effort *= 4
    raise OutOfReach("the conditions are too hard for real arithmetic")


def _check(solver: Any, budget: Budget) -> Any:
    """In a thread, so that Ctrl-C and the clock are noticed without z3 touching any signal."""
    with budget.stopping(), ThreadPoolExecutor(1) as thread:
        running = thread.submit(solver.check)
        try:
            while not wait([running], _POLL_SECONDS).done:
                budget.charge(0)
        finally:
            while not running.done():
                solver.interrupt()
                wait([running], _POLL_SECONDS)
        return running.result()


def _more_rational(terms: Translation, goals: list[Any], model: Any, budget: Budget) -> Any:
    """Pin one irrational value after another to a fraction nearby, where the goals allow it."""
    pins: list[Any] = []
    for _ in range(2):
        for x in terms.symbols.values():
            if z3.is_rational_value(value := model.eval(x, True)):
                continue
            for denominator in (1, 16, 2**20):
                pin = x == terms.number(_near(value).limit_denominator(denominator))
                with suppress(OutOfReach):
                    if (
                        found := _model(terms, [*goals, *pins, pin], budget, _FIRST_EFFORT)
                    ) is not None:
                        model, pins = found, [*pins, pin]
                        break
    return model


def _near(value: Any) -> Fraction:
    close = value if z3.is_rational_value(value) else value.approx(20)
    return Fraction(close.as_fraction())


def _exact(value: Any) -> Any:
    if z3.is_rational_value(value):
        return _near(value)
    coefficients = [c.as_fraction() for c in value.poly()]
    polynomial = sympy.Poly(coefficients[::-1], sympy.Symbol("x")).sqf_part()
    return sympy.rootof(polynomial, value.index() - 1)
