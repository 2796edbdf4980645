"""Exact real numbers and functions, as polynomials in terms such as tanh(1/3) or softplus(x₁).

Every rewriting is an identity wherever both sides are defined, so the zero polynomial is zero.
A polynomial that is not zero proves nothing. Callers check that what they evaluate is defined.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import starmap
from typing import Any
from weakref import WeakValueDictionary

from flint import arb, fmpz

from symmorse.exact import ball
from symmorse.networks.activations import SOFTPLUS

MAX_PRODUCT_TERMS, MAX_PRODUCT_BITS, MAX_EXPANDED_POWER = 2000, 2**18, 64
"""No limit on time can stop one product, so none may be large."""


class NoClosedForm(Exception):
    """The value may not exist, or its form is too long."""


@dataclass(frozen=True, eq=False)
class Atom:
    """head(argument). Equal atoms are one object, so deep ones compare at once.

    "base" is the argument itself, kept whole under a negative, fractional or high power.
    """

    head: str
    argument: ClosedForm

    def enclose(self, known: dict[Atom, arb]) -> arb:
        if self not in known:
            x = self.argument.enclose(known)
            match self.head:
                case "pi":
                    known[self] = arb.pi()
                case "base":
                    known[self] = x
                case "variable":
                    known[self] = arb.nan()
                case "softplus":
                    known[self] = SOFTPLUS.jet(x, 0)[0]
                case _:
                    known[self] = getattr(x, self.head)()
        return known[self]


Monomial = frozenset[tuple[Atom, Fraction | int]]
_UNIT: Monomial = frozenset()
_ATOMS: WeakValueDictionary[tuple[str, ClosedForm], Atom] = WeakValueDictionary()


class ClosedForm:
    """A sum of rational multiples of products of powers of atoms."""

    def __init__(self, terms: Mapping[Monomial, Fraction]) -> None:
        self.terms = {monomial: c for monomial, c in terms.items() if c}

    @staticmethod
    def of(value: ClosedForm | Fraction | int) -> ClosedForm:
        return value if isinstance(value, ClosedForm) else ClosedForm({_UNIT: Fraction(value)})

    @staticmethod
    def variable(number: int) -> ClosedForm:
        return _atom("variable", ClosedForm.of(number))

    @staticmethod
    def pi() -> ClosedForm:
        return _atom("pi", ZERO)

    @staticmethod
    def combination(terms: Iterable[tuple[Fraction | int, ClosedForm]]) -> ClosedForm:
        total: dict[Monomial, Fraction] = {}
        for weight, form in terms:
            if weight:
                for monomial, c in form.terms.items():
                    total[monomial] = total.get(monomial, 0) + weight * c
        return ClosedForm(total)

    @property
    def rational(self) -> Fraction | None:
        return None if self.terms.keys() - {_UNIT} else self.terms.get(_UNIT, Fraction(0))

    @property
    def _bits(self) -> int:
        return sum(
            c.numerator.bit_length() + c.denominator.bit_length() for c in self.terms.values()
        )

    @property
    def atoms(self) -> list[Atom]:
        return list(dict.fromkeys(atom for monomial in self.terms for atom, _ in monomial))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ClosedForm) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: ClosedForm | Fraction | int) -> ClosedForm:
        return ClosedForm.combination([(1, self), (1, ClosedForm.of(other))])

    def __sub__(self, other: ClosedForm | Fraction | int) -> ClosedForm:
        return ClosedForm.combination([(1, self), (-1, ClosedForm.of(other))])

    def __neg__(self) -> ClosedForm:
        return self * -1

    def __mul__(self, other: ClosedForm | Fraction | int) -> ClosedForm:
        if not isinstance(other, ClosedForm):
            return ClosedForm.combination([(other, self)])
        if len(self.terms) * len(other.terms) > MAX_PRODUCT_TERMS:
            raise NoClosedForm
        if self._bits * len(other.terms) + other._bits * len(self.terms) > MAX_PRODUCT_BITS:
            raise NoClosedForm
        total: dict[Monomial, Fraction] = {}
        for left, c in self.terms.items():
            for right, d in other.terms.items():
                monomial = _product(left, right)
                total[monomial] = total.get(monomial, 0) + c * d
        return ClosedForm(total)

    def __pow__(self, exponent: Fraction | int) -> ClosedForm:
        value = self.rational
        if value is not None:
            if (value == 0 and exponent < 0) or self._bits * abs(
                exponent.numerator
            ) > MAX_PRODUCT_BITS:
                raise NoClosedForm
            if (root := _root(value, exponent.denominator)) is not None:
                return ClosedForm.of(root ** int(exponent.numerator))
        if exponent.denominator == 1 and 0 <= exponent <= MAX_EXPANDED_POWER:
            return math.prod([self] * int(exponent), start=ONE)
        return _atom("base", self, exponent)

    def apply(self, head: str) -> ClosedForm:
        """A function that a formula may name, of this form."""
        match head:
            case "sqrt":
                return self ** Fraction(1, 2)
            case "sigmoid":
                return ((self * _HALF).apply("tanh") + 1) * _HALF
            case "sinh" | "cosh":
                sign = 1 if head == "cosh" else -1
                return (self.apply("exp") + (-self).apply("exp") * sign) * _HALF
            case "exp":
                return math.prod(starmap(_exponential, self.terms.items()), start=ONE)
            case "log":
                return ZERO if self == ONE else _atom(head, self)
            case "sin" | "cos" if (turns := self._quarter_turns()) is not None:
                return ClosedForm.of((0, 1, 0, -1)[(turns + (head == "cos")) % 4])
            case "tanh" | "atan" | "erf" if self == ZERO:
                return ZERO
        if (head, self) in _ATOMS or (head, -self) not in _ATOMS:
            return _atom(head, self)
        mirror = _atom(head, -self)
        return mirror + self if head == "softplus" else mirror if head == "cos" else -mirror

    def _quarter_turns(self) -> int | None:
        turns = 2 * next(iter(self.terms.values()), Fraction(0))
        is_multiple = turns.denominator == 1 and self == ClosedForm.pi() * (turns / 2)
        return int(turns) if is_multiple else None

    def enclose(self, known: dict[Atom, arb] | None = None) -> arb:
        """A ball at the working precision; NaN if the form holds a variable."""
        known = {} if known is None else known
        total = arb(0)
        for monomial, c in self.terms.items():
            powers = (atom.enclose(known) ** ball(power) for atom, power in monomial)
            total += math.prod(powers, start=ball(c))
        return total

    def vanishes(self) -> bool:
        """Whether it is shown to be zero, if need be after writing each tanh in exponentials.

        At rational arguments this decides, since e^(1/N) is transcendental (Lindemann).
        """
        form = self
        try:
            for atom in self.atoms:
                if atom.head == "tanh":
                    square = (atom.argument * 2).apply("exp")
                    form = form._numerator(atom, square - 1, square + 1)
            return ClosedForm.combination(map(_with_proper_roots, form.terms.items())) == ZERO
        except NoClosedForm:
            return False

    def _numerator(self, atom: Atom, top: ClosedForm, bottom: ClosedForm) -> ClosedForm:
        """Put top/bottom for the atom, and clear the denominator."""
        by_power: dict[Any, dict[Monomial, Fraction]] = {}
        for monomial, c in self.terms.items():
            power = dict(monomial).get(atom, 0)
            by_power.setdefault(power, {})[monomial - {(atom, power)}] = c
        degree = max(by_power, default=0)
        return ClosedForm.combination(
            (1, ClosedForm(rest) * (top**power * bottom ** (degree - power)))
            for power, rest in by_power.items()
        )


_ONE, _HALF = Fraction(1), Fraction(1, 2)
ZERO, ONE = ClosedForm.of(0), ClosedForm.of(1)


def _atom(head: str, argument: ClosedForm, power: Fraction | int = 1) -> ClosedForm:
    atom = _ATOMS.setdefault((head, argument), Atom(head, argument))
    return ClosedForm({frozenset([(atom, power)]): _ONE})


def _with_proper_roots(term: tuple[Monomial, Fraction]) -> tuple[Fraction, ClosedForm]:
    """Whole powers of a positive rational leave its roots, so that (√2)³ is 2√2."""
    (monomial, c), form = term, ONE
    for atom, power in monomial:
        is_root = atom.head == "base" and (atom.argument.rational or 0) > 0
        whole = math.floor(power) * is_root
        form *= atom.argument**whole
        form *= _atom(atom.head, atom.argument, power - whole) if power != whole else ONE
    return c, form


def _exponential(monomial: Monomial, factor: Fraction) -> ClosedForm:
    """exp(factor · monomial). For a rational r > 0, exp(c log r) is rᶜ."""
    match tuple(monomial):
        case ((Atom("log", argument), 1),) if (argument.rational or 0) > 0:
            return argument**factor
    return _atom("exp", ClosedForm({monomial: _ONE}), factor)


def _product(left: Monomial, right: Monomial) -> Monomial:
    if not left or not right:
        return left or right
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    return frozenset((atom, power) for atom, power in powers.items() if power)


def _root(value: Fraction, degree: int) -> Fraction | None:
    if degree == 1:
        return value
    if value < 0:
        raise NoClosedForm
    root = Fraction(*(int(fmpz(part).root(degree)) for part in value.as_integer_ratio()))
    return root if root**degree == value else None
