"""Vector fields of several kinds, and neural ODEs with a critical point at a given place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from symmorse.exact import Matrix
from symmorse.networks import MLP, TANH, Activation, Layer
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.coincidences import orthogonal_row
from symmorse.statements.strategies.designs import Design, Field
from symmorse.statements.strategies.specimens import Specimen, Term

FACTORS = tuple(Fraction(halves, 2) for halves in (2, -2, 2, -2, 1, -1, 4, -4))
LINEAR_AT_ZERO = ("{}", "sin({})", "tanh({})")
FLAT_AT_ZERO = ("{}**2", "{}**3", "{}**4")


def _formulas_for(kind: Field, state: int, states: int) -> list[str]:
    names = [f"h{i + 1}" for i in range(states)]
    earlier = names[:state]

    def each(forms: Sequence[str], of: Sequence[str]) -> list[str]:
        return [form.format(name) for form in forms for name in of]

    def products(of: Sequence[str]) -> list[str]:
        return [f"{g}*{h}" for g, h in combinations(of, 2)]

    match kind:
        case Field.SHEAR if states > 1:
            forms = (*FLAT_AT_ZERO, *LINEAR_AT_ZERO, "exp({})", "{}**2", "{}**3")
            return each(forms, earlier) + products(earlier) if state + 1 == states else []
        case Field.TRIANGULAR:
            powers = each(["{}**2", "{}", "t*{}"], earlier) + each(["{}**3"], earlier[:1])
            return powers + products(earlier) or ["t"] * (states == 1)
        case Field.WAVES:
            return each([*LINEAR_AT_ZERO, "sin({})", "tanh({} + t)"], names)
        case Field.QUADRATIC:
            return each(["{}**2", "{}"], names) + products(names)
    return names


def field_of(
    kind: Field, states: int, choices: Choices, sigma: Activation = TANH
) -> tuple[Term, ...] | MLP:
    """A field of this kind that is not zero."""
    if kind == Field.MLP:
        hidden = Design(states, (choices.integer(1, 3),), states, (sigma,), bound=1)
        return MLP(hidden.plain(choices).layers)
    terms = []
    for state in range(states):
        if options := _formulas_for(kind, state, states):
            most = 3 if kind == Field.SHEAR else 2
            chosen = dict.fromkeys(choices.pick(options) for _ in range(choices.integer(1, most)))
            terms += [Term(state, choices.pick(FACTORS), formula) for formula in chosen]
    return tuple(terms)


def flowing(design: Design, choices: Choices) -> Specimen:
    """A neural ODE of this design. Its biases are small, to keep the solutions short."""
    ends = design.plain(choices)
    ends = ends.with_layer(0, Layer(ends.layers[0].W, ends.layers[0].b * Fraction(1, 2)))
    field = field_of(design.field, design.widths[1], choices, design.palette[0])
    return replace(ends, field=field, T=choices.pick([Fraction(1), Fraction(1, 2)]))


def critical(specimen: Specimen, choices: Choices) -> Specimen:
    """The first output is critical at the point, if the lift misses a direction.

    The point is lifted to an equilibrium at which the field's Jacobian A is nilpotent. The flow's
    Jacobian Y = exp(AT) is then a finite sum, and the read-out is chosen with W̃YW = 0.
    """
    lift, readout = specimen.layers
    field, A = _resting_at_zero(specimen.field or (), lift.outputs, choices)
    Y = power = Matrix.identity(lift.outputs)
    for k in range(1, lift.outputs):
        power = power @ A * (specimen.T / k)
        Y += power
    row = orthogonal_row(Y @ lift.W, choices) or readout.W.rows[0]
    layers = (
        Layer(lift.W, [-entry for entry in lift.W @ specimen.points[0]]),
        Layer([row, *readout.W.rows[1:]], readout.b),
    )
    return replace(specimen, layers=layers, field=field)


def _resting_at_zero(
    field: tuple[Term, ...] | MLP, states: int, choices: Choices
) -> tuple[tuple[Term, ...] | MLP, Matrix]:
    """What is left of a field that must vanish at 0, and its strictly triangular Jacobian there."""
    if isinstance(field, MLP):
        W = field.layers[0].W
        W = W if W.rank() < W.shape[0] else W.above(Matrix([[2] * W.shape[0]]) @ W)
        V = [orthogonal_row(W, choices) for _ in range(states)]
        return MLP([Layer(W, None, TANH), Layer(V)]), Matrix.zeros(states, states)
    linear = {form.format(f"h{j + 1}"): j for form in LINEAR_AT_ZERO for j in range(states)}
    kept, A = [], [[Fraction(0)] * states for _ in range(states)]
    for term in field:
        if term.formula in linear and linear[term.formula] < term.state:
            A[term.state][linear[term.formula]] += term.factor
            kept.append(term)
        elif term.formula.startswith("h") and term.formula not in linear:  # a power or a product
            kept.append(term)
    return tuple(kept) or field, Matrix(A)
