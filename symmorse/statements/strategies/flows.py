"""Vector fields, and neural ODEs of a given kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from symmorse.errors import InputError, quoted
from symmorse.lazy import st
from symmorse.networks import (
    MLP,
    Architecture,
    Box,
    DomainLike,
    NeuralODE,
    activation,
)
from symmorse.statements.strategies.aims import specimen_of
from symmorse.statements.strategies.basic import SMOOTH, composite
from symmorse.statements.strategies.designs import Design, Field, Form
from symmorse.statements.strategies.networks import at_the_centre
from symmorse.statements.strategies.specimens import formulas
from symmorse.statements.strategies.vector_fields import field_of

FIELD_KINDS = ("shear", "triangular", "waves", "mlp")


def _field_kind(name: str) -> Field:
    if name not in Field:
        names = ", ".join(kind.value for kind in Field)
        raise InputError(f"unknown kind of field {quoted(name)}; use {names}")
    return Field(name)


@composite
def fields(draw: st.DrawFn, states: int, kind: str = "waves") -> MLP | list[str]:
    """A smooth field that is not zero.

    In a "shear" the last state grows by a function of the others, and a "triangular" field is
    polynomial in t and the earlier states: both have closed forms. The other kinds are "linear",
    "waves" (linear plus bounded terms), "mlp" (one hidden layer) and "quadratic" (may blow up).
    """
    choices = at_the_centre(draw)
    field = field_of(_field_kind(kind), states, choices, activation(choices.pick(SMOOTH)))
    return field if isinstance(field, MLP) else formulas(field, states)


@composite
def neural_odes(
    draw: st.DrawFn,
    kind: Architecture | str | None = None,
    field_kinds: Sequence[str] = FIELD_KINDS,
    widths: tuple[int, int] | None = None,
    domain: DomainLike = None,
) -> NeuralODE:
    """A scalar neural ODE of this kind, or of any. `widths` fixes the inputs and the states."""
    choices = at_the_centre(draw)
    kinds = [Architecture.NON_AUGMENTED, Architecture.AUGMENTED, Architecture.DEGENERATE]
    kind = kind or choices.pick(kinds)
    small, large = sorted(choices.integer(1, 2) for _ in range(2))
    n, m = (
        widths
        or {
            Architecture.NON_AUGMENTED: (large, small),
            Architecture.AUGMENTED: (small, large + 1),
            Architecture.DEGENERATE: (small + 1, large + 1),
        }[Architecture(kind)]
    )
    design = Design(
        n,
        (),
        1,
        (activation(choices.pick(SMOOTH)),),
        form=Form.FLOW,
        states=m,
        deficient=0 if kind == Architecture.DEGENERATE else None,
        box=Box.of(domain, n),
        field=_field_kind(choices.pick(field_kinds)),
    )
    return cast(NeuralODE, specimen_of(design, choices, breeding=0).network)
