"""The neural ODE of Kuehn and Kuntz: Φ(x) = W̃h(T) + b̃, where h′ = f(t, h) and h(0) = Wx + b."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, MatrixLike, rational
from symmorse.exact.expressions import Expression
from symmorse.lazy import sympy
from symmorse.networks.domain import Box, DomainLike
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP

if TYPE_CHECKING:
    from symmorse.networks.graph import Graph

Field = tuple[Expression, ...] | MLP


@dataclass(frozen=True, init=False)
class NeuralODE:
    """The field is a network, or a formula in t, h1…hm for each coordinate.

    With `time=True`, a network's first input is t. Time is not a state. A `Graph` is kept in its
    layered form.
    """

    name: str | None = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    lift: Layer
    field: Field
    time: bool
    """Whether the field is a network that reads t. Formulas name it instead."""
    T: Fraction
    readout: Layer
    domain: Box | None

    def __init__(
        self,
        W: MatrixLike,
        field: MLP | Graph | Sequence[Any],
        W_out: MatrixLike,
        *,
        b: MatrixLike = None,
        b_out: MatrixLike = None,
        T: Any = 1,
        time: bool = False,
        domain: DomainLike = None,
        name: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        lift = Layer(W, b)
        with at("read-out (W_out, b_out)"):
            readout = Layer(W_out, b_out)
            if readout.inputs != lift.outputs:
                raise InputError(f"has {readout.inputs} columns for {lift.outputs} states")
        with at("T"):
            duration = rational(T)
            if duration <= 0:
                raise InputError(f"must be positive, got {duration}")
        if not isinstance(time, bool):
            raise InputError(f"time: expected true or false, got {quoted(time)}")
        with at("field"):
            checked = _field(field, lift.outputs, time)
        self.__dict__.update(time=time and isinstance(checked, MLP))
        self.__dict__.update(lift=lift, field=checked, T=duration, readout=readout, name=name)
        self.__dict__.update(domain=Box.of(domain, lift.inputs), notes=tuple(notes))

    @property
    def inputs(self) -> int:
        return self.lift.inputs

    @property
    def states(self) -> int:
        return self.lift.outputs

    @property
    def outputs(self) -> int:
        return self.readout.outputs

    @property
    def weights(self) -> tuple[Matrix, Matrix]:
        """W and W̃."""
        return self.lift.W, self.readout.W

    @property
    def widths(self) -> tuple[int, int, int]:
        return self.inputs, self.states, self.outputs

    @property
    def state_names(self) -> list[str]:
        return _state_names(self.states)

    @property
    def is_symbolic(self) -> bool:
        if MLP([self.lift, self.readout]).is_symbolic:
            return True
        if isinstance(self.field, MLP):
            return self.field.is_symbolic
        return any(formula.symbols - {"t", *self.state_names} for formula in self.field)

    def replace(self, **changes: Any) -> NeuralODE:
        """A copy with some arguments of the constructor changed."""
        ends = {
            "W": self.lift.W,
            "b": self.lift.b,
            "W_out": self.readout.W,
            "b_out": self.readout.b,
        }
        kept = "field", "time", "T", "domain", "name", "notes"
        rest = {key: getattr(self, key) for key in kept}
        arguments: dict[str, Any] = ends | rest | changes
        return NeuralODE(**arguments)

    def on(self, domain: DomainLike) -> NeuralODE:
        """The same map on another domain; None is all of Rⁿ."""
        return self.replace(domain=domain)

    def then(self, W: MatrixLike, b: MatrixLike = None) -> NeuralODE:
        """x ↦ WΦ(x) + b."""
        readout = Layer(W, b).after(self.readout)
        return self.replace(W_out=readout.W, b_out=readout.b)

    def restricted(
        self, origin: Sequence[Any], directions: Sequence[Sequence[Any]], domain: DomainLike = None
    ) -> NeuralODE:
        """s ↦ Φ(origin + Σ sᵢ directionᵢ): the network on a line or plane."""
        lift = self.lift.after(Layer(Matrix(directions).T, origin))
        return self.replace(W=lift.W, b=lift.b, domain=domain)

    def substitute(self, values: Mapping[Any, Any]) -> NeuralODE:
        """Put numbers or expressions for symbols, which are given by name. A field's may use t."""
        if taken := {"t", *self.state_names} & set(map(str, values)):
            raise InputError(f"{quoted(min(taken))} is a variable of the field, not a weight")
        values = {
            name: Expression.parse(value).to_sympy() if isinstance(value, str) else value
            for name, value in values.items()
        }
        lift, readout = MLP([self.lift, self.readout]).substitute(values).layers
        field: MLP | list[str]
        if isinstance(self.field, MLP):
            field = self.field.substitute(values)
        else:
            exact = {str(k): Matrix([[value]]).to_sympy()[0] for k, value in values.items()}
            parsed = {name: Expression.parse(value) for name, value in exact.items()}
            # Reading the text again folds constants, and refuses a division by zero.
            field = [str(substituted(formula, parsed)) for formula in self.field]
        return self.replace(W=lift.W, b=lift.b, field=field, W_out=readout.W, b_out=readout.b)

    def field_inputs[Value](self, t: Value, h: Iterable[Value]) -> list[Value]:
        """What a field that is a network reads, in order."""
        return [t, *h] if self.time else list(h)

    def field_formula(self, t: Any, h: Sequence[Any]) -> sympy.Matrix:
        """f(t, h) in SymPy."""
        if isinstance(self.field, MLP):
            return self.field.formula(self.field_inputs(t, h))
        values = dict(zip(self.state_names, h, strict=True))
        return sympy.Matrix([formula.to_sympy(t=t, **values) for formula in self.field])

    def __str__(self) -> str:
        return f"{'-'.join(map(str, self.widths))} neural ODE"


def substituted(formula: Expression, values: Mapping[str, Expression]) -> Expression:
    """The formula with other formulas in place of some of its names."""
    if formula.head == "symbol":
        return values.get(formula.value, formula)
    arguments = tuple(substituted(argument, values) for argument in formula.arguments)
    return Expression(formula.head, arguments, formula.value)


def _state_names(states: int) -> list[str]:
    return [f"h{i + 1}" for i in range(states)]


def _field(source: MLP | Graph | Sequence[Any], states: int, time: bool) -> Field:
    from symmorse.networks.graph import Graph  # a graph may hold a neural ODE
    from symmorse.networks.layering import layered

    if isinstance(source, MLP | Graph):
        if (source.inputs, source.outputs) != (states + time, states):
            wanted = f"the time and {states} states to their slopes" if time else f"{states} states"
            reads_time = (source.inputs, source.outputs) == (states + 1, states)
            hint = "; if its first input is t, set time to true" if reads_time else ""
            raise InputError(f"maps {source.inputs} to {source.outputs} values, not {wanted}{hint}")
        return layered(source)
    if isinstance(source, str | Mapping) or not isinstance(source, Sized) or len(source) != states:
        raise InputError(f"expected {states} formulas, one per state, got {quoted(source)}")
    formulas = []
    for number, text in enumerate(source, 1):
        with at(f"formula {number}"):
            formula = Expression.parse(text)
            # Other names are symbolic weights, but h0, h9 or x1 is a slip.
            for name in sorted(formula.symbols - set(_state_names(states))):
                if name[0] in "hx" and (name[1:].lstrip("_").isdigit() or len(name) == 1):
                    raise InputError(f"unknown name {quoted(name)}; the states are h1…h{states}")
            formulas.append(formula)
    return tuple(formulas)
