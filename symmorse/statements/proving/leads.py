"""Rational networks that may take a branch. They are only leads, until the engines confirm one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from random import Random
from typing import Any

from symmorse.budget import Budget
from symmorse.exact.reals import satisfiable
from symmorse.lazy import sympy
from symmorse.networks import Activation
from symmorse.statements.proving.branches import Branch
from symmorse.statements.proving.contradictions import conditions_of
from symmorse.statements.proving.unknowns import AnyActivation

_STEPS_PER_LEAD = 4000
_ROUNDS = 4


def leads(
    branch: Branch, blocks: Sequence[set[Any]], member: Activation | None, budget: Budget
) -> Iterator[dict[str, Fraction]]:
    """Values for the symbols, with every neuron's argument at 0, where its jet is rational.

    Each try after the first draws all `blocks` of symbols but one, so the gradient is linear.
    `member` is the activation that an abstract one stands for.
    """
    at_zero: dict[Any, Any] = {}
    for sigma, jet in branch.neurons.values():
        known = member if member and isinstance(sigma, AnyActivation) else sigma
        exact = (known.exact(Fraction(0), order) for order in count())
        at_zero |= {s: sympy.Rational(x) for s, x in zip(jet, exact, strict=False) if x is not None}
    random = Random(0)
    for free in [None, *list(blocks) * _ROUNDS] if len(blocks) > 1 else [None]:
        drawn = sorted(set().union(*blocks) - free, key=str) if free else []
        values = {symbol: sympy.Integer(random.choice([-2, -1, 1, 1, 2, 3])) for symbol in drawn}
        conditions = list(conditions_of(branch, at_zero | values, budget))
        found = satisfiable(conditions, budget.share(steps=_STEPS_PER_LEAD))
        if found.is_proved and all(isinstance(x, Fraction) for x in found.witness.values()):
            yield {str(s): Fraction(x) for s, x in (values | found.witness).items()}
