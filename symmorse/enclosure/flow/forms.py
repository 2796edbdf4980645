"""Formulas reduced to affine forms in a few kinds of node, and their derivatives.

Every field, whether an MLP or a list of expressions, is brought to this one shape. Nothing is
dropped for having a zero coefficient, so a formula stays undefined where it was.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from flint import arb

from symmorse.exact import ball

Scalar = arb | Fraction | int


class Node:
    """A variable, a product of two forms, or a function of one."""

    def __init__(self, kind: str, *operands: Form) -> None:
        self.kind, self.operands = kind, operands
        self.level: int = max((form.level + 1 for form in operands), default=0)
        self.form = Form({self: arb(1)})

    @cached_property
    def partials(self) -> tuple[Form, ...]:
        """The derivatives with respect to the first operands; any others do not count."""
        y = self.form
        match self.kind:
            case "product":
                return self.operands[::-1]
            case "exp":
                return (y,)
            case "sigmoid":
                return (y - y * y,)
            case "reciprocal":
                return (-1 * (y * y),)
            case "sin":
                return (self.operands[0].cos(),)
            case "copy":
                return (Form({}, 1),)
            case "ramp":
                return (self.operands[0].node("jump"),)
            case "log" | "atan" | "erf" | "softplus":
                return (self.operands[1],)
        return ()  # a variable, or a jump: see kinks.py


class Form:
    """constant + Σ coefficient × node, with Arb coefficients."""

    def __init__(self, terms: dict[Node, arb], constant: Scalar = 0) -> None:
        self.terms, self.constant = terms, ball(constant)
        self._nodes: dict[tuple[str | Form, ...], Form] = {}

    @staticmethod
    def variable() -> Form:
        return Node("variable").form

    @staticmethod
    def combination(pairs: Iterable[tuple[Scalar, Form]], constant: Scalar = 0) -> Form:
        terms: dict[Node, arb] = {}
        total = ball(constant)
        for scalar, form in pairs:
            factor = ball(scalar)
            total += factor * form.constant
            for node, coefficient in form.terms.items():
                term = factor * coefficient
                terms[node] = terms[node] + term if node in terms else term
        return Form(terms, total)

    @cached_property
    def level(self) -> int:
        return max((node.level for node in self.terms), default=0)

    @property
    def is_zero(self) -> bool:
        return not self.terms and self.constant.is_zero()

    def node(self, kind: str, *others: Form) -> Form:
        """The node of this kind on these operands, made only once."""
        if (kind, *others) not in self._nodes:
            self._nodes[kind, *others] = Node(kind, self, *others).form
        return self._nodes[kind, *others]

    def cos(self) -> Form:
        if ("cos",) not in self._nodes:
            self._nodes["cos",] = (self + arb.pi() / 2).node("sin")
        return self._nodes["cos",]

    def __add__(self, other: Form | Scalar) -> Form:
        return Form.combination([(1, self), (1, _as_form(other))])

    def __sub__(self, other: Form | Scalar) -> Form:
        return Form.combination([(1, self), (-1, _as_form(other))])

    def __mul__(self, other: Form | Scalar) -> Form:
        other = _as_form(other)
        for scalar, form in ((self, other), (other, self)):
            if not scalar.terms:
                return Form.combination([(scalar.constant, form)])
        if ("product", self) in other._nodes:
            return other.node("product", self)
        return self.node("product", other)

    __rmul__ = __mul__

    def __truediv__(self, other: Form) -> Form:
        return self * (other.node("reciprocal") if other.terms else 1 / other.constant)


def _as_form(value: Form | Scalar) -> Form:
    return value if isinstance(value, Form) else Form({}, value)


def nodes_under(forms: Iterable[Form]) -> list[Node]:
    """The nodes that the forms depend on, by level and then by kind."""
    found: dict[Node, None] = {}
    waiting = list(forms)
    for form in waiting:
        for node in form.terms:
            if node not in found:
                found[node] = None
                waiting.extend(node.operands)
    return sorted(found, key=lambda node: (node.level, node.kind))


def differentiate(forms: Sequence[Form], direction: Mapping[Form, Form]) -> list[Form]:
    """The derivatives of the forms when each variable moves at the rate that `direction` gives."""
    rates: dict[Node, Form] = {}
    known = dict(direction)

    def rate(form: Form) -> Form:
        if form not in known:
            known[form] = Form.combination((c, rates[node]) for node, c in form.terms.items())
        return known[form]

    for node in nodes_under(forms):
        chain = zip(node.partials, map(rate, node.operands), strict=False)
        total = Form.combination((1, outer * inner) for outer, inner in chain if not inner.is_zero)
        rates[node] = direction.get(node.form, total)
    return [rate(form) for form in forms]
