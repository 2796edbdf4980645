"""Questions about many networks at once: symbolic weights, ranges of them, and a radius."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from symmorse.analysis.questions import Output, chosen_output, classifier_of, required_scalar
from symmorse.analysis.shortcuts import MORSE_FACTS, decision_regions_of
from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, Number, rational
from symmorse.exact.conditions import (
    ConditionLike,
    read_assumptions,
    require_consistent,
    require_known,
)
from symmorse.exact.formulas import formula_text, holds_at
from symmorse.exact.rank_conditions import rank_under
from symmorse.exact.reals import implies
from symmorse.families.classes import class_of_diagram, common_class, in_box
from symmorse.families.diagrams import diagram, without_cells, without_critical_points
from symmorse.families.members import critical_points_of_member, with_rational_weights
from symmorse.families.result import Cell, CommonClass, Counts, Diagram, Stability, counts_of
from symmorse.families.robustness import largest_stability, stability
from symmorse.families.symbols import formulas_of, member, require_no_symbols, symbols_of
from symmorse.lazy import sympy
from symmorse.morse import CriticalPoints, MorseClass, critical_points
from symmorse.networks import (
    Architecture,
    Box,
    DomainLike,
    Graph,
    Network,
    NeuralODE,
    architecture,
    load,
)
from symmorse.networks.architecture import dense_matrices
from symmorse.regions.result import DecisionRegions
from symmorse.runtime import isolated
from symmorse.statements import Check, Fact, apply, ledger
from symmorse.verdict import Evidence, proved

Ranges = Mapping[Any, Any] | str | Iterable[str]
"""{"alpha": (-10, 2)}, or text such as "alpha=-10:2"."""
Assumptions = ConditionLike | Iterable[ConditionLike]


class Rank(NamedTuple):
    """Of one matrix, under the assumptions."""

    value: int | None
    full_if: Any = None
    """Where the rank varies, the SymPy condition under which it is full, if that is short."""


@dataclass(frozen=True)
class FamilyAnalysis:
    """What `analyze` proved of all members of a family. None means undecided or not asked."""

    network: Network
    symbols: tuple[str, ...]
    assumptions: tuple[Any, ...]
    architecture: Architecture | None
    matrix_ranks: tuple[Rank, ...] = field(repr=False)
    theorems: tuple[Check, ...] = field(repr=False)
    common: CommonClass | None = field(default=None, repr=False)
    diagram: Diagram | None = None
    stability: Stability | None = None
    critical_points: CriticalPoints | None = None
    """Where there is just one network: the centre of a radius, or one with irrational weights."""
    regions: DecisionRegions | None = None

    @property
    def ranks(self) -> tuple[int | None, ...]:
        return tuple(rank.value for rank in self.matrix_ranks)

    @property
    def matrices(self) -> list[Matrix]:
        return dense_matrices(self.network)

    @property
    def morse_class(self) -> MorseClass | None:
        """The class that every member has. With a radius, that of the network itself."""
        found = self.critical_points or self.common
        return found.morse_class if found else None

    @property
    def cells(self) -> tuple[Cell, ...] | None:
        return self.diagram.cells if self.diagram else None

    @property
    def stable(self) -> bool | None:
        return self.stability.verdict.answer if self.stability else None

    @property
    def indices(self) -> Counts | None:
        return counts_of(self.critical_points) if self.critical_points else None

    @property
    def components(self) -> list[int] | None:
        return self.regions.counts if self.regions else None


def analyze_family(
    network: Network,
    output: Output | None,
    level: Number | None,
    vary: Ranges,
    assume: Assumptions,
    radius: Number | None,
    budget: Budget,
) -> FamilyAnalysis:
    """`analyze`, where the weights hold formulas or one of the last three options is given."""
    symbols = symbols_of(network)
    ranges = _ranges(vary, symbols)
    given = read_assumptions(assume, symbols, budget)
    assumptions = (*given, *in_box(list(ranges), ranges.values()))
    if given and ranges:
        require_consistent(assumptions, budget)
    _require_defined(network, assumptions, budget)
    scalar = required_scalar(network, output) if ranges else chosen_output(network, output)
    if radius is not None:
        scalar = _with_the_same_weights(network, output)
    if level is not None:
        require_no_symbols(network, "decision regions are counted for numbers only")
    distance = None if radius is None else _radius(radius, network)

    ranks = tuple(_rank(W, assumptions, budget) for W in dense_matrices(network))
    checks = _theorems(scalar, assumptions, budget) if scalar else ()
    result = FamilyAnalysis(network, symbols, given, _architecture(network, ranks), ranks, checks)
    if not symbols:
        return _of_one(result, scalar, level, distance, budget)
    if scalar is None:
        return result
    fixed = _fixed_values(given, ranges)
    rest = [part for part in (c.xreplace(fixed) for c in given) if not holds_at(part, {})]
    return _of_many(result, member(scalar, fixed) if fixed else scalar, ranges, rest, budget)


def _fixed_values(assumptions: Sequence[Any], ranges: Mapping[str, Any]) -> dict[Any, Any]:
    """Those that an assumption such as b = 1 gives to symbols that do not vary."""
    parts = (part for assumption in assumptions for part in sympy.And.make_args(assumption))
    equations = (part.args for part in parts if isinstance(part, sympy.Eq))
    return {
        x: value
        for x, value in equations
        if x.is_Symbol and x.name not in ranges and value.is_Rational
    }


@isolated()
def stable_radius(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> Stability:
    """The largest radius of weights, to within a tenth, for which `analyze` proves `stable`."""
    given = load(network)
    scalar = _with_the_same_weights(given if domain is None else given.on(domain), output)
    _require_rational(scalar)
    budget = Budget.of(timeout)
    return largest_stability(critical_points(scalar, budget.share(1 / 2)), budget)


def _with_the_same_weights(network: Network, output: Output | None) -> Network:
    """One output. An MLP would fold a difference into its last layer, and so halve the radius."""
    return required_scalar(Graph.of(network) if network.outputs > 1 else network, output)


def _of_one(
    result: FamilyAnalysis,
    scalar: Network | None,
    level: Number | None,
    radius: Fraction | None,
    budget: Budget,
) -> FamilyAnalysis:
    found = regions = None
    if classifier := classifier_of(scalar or result.network, level):
        share = budget.share(1 / 2) if scalar else budget
        regions = decision_regions_of(with_rational_weights(classifier), list, share)
    if scalar and (common := _by_theorem(result.theorems)):
        found = CriticalPoints(scalar, MorseClass.C1, common.verdict, complete=True, constant=False)
    elif scalar:
        found = critical_points_of_member(scalar, budget if radius is None else budget.share(1 / 2))
    stable = stability(found, radius, budget) if found and radius is not None else None
    return replace(result, critical_points=found, regions=regions, stability=stable)


def _of_many(
    result: FamilyAnalysis,
    scalar: Network,
    ranges: dict[str, Any],
    given: Sequence[Any],
    budget: Budget,
) -> FamilyAnalysis:
    """Cells hold whatever is `given`; the common class is that of the members that meet it."""
    common, found, names = _by_theorem(result.theorems), None, list(ranges)
    free = [name for name in symbols_of(scalar) if name not in ranges]
    if ranges and not free and (scalar.domain or scalar.inputs == 1) and (given or not common):
        found = diagram(
            scalar, names, Box(ranges.values()), budget.share(2 / 3) if given else budget
        )
        if found.cells and not given:
            common = class_of_diagram(found)
    common = common or common_class(
        scalar, [*given, *in_box(names, ranges.values())], budget, found
    )
    if ranges and not (found and found.cells):
        box = Box(ranges.values())
        if common.morse_class == MorseClass.C1 and not given:
            found = without_critical_points(scalar, names, box, common.verdict)
        lack = f"a range for {quoted(free[0])}" if free else "a box; give one with --domain"
        found = found or without_cells(scalar, names, box, f"a diagram needs {lack}")
    return replace(result, common=common, diagram=found)


def _ranges(vary: Ranges, symbols: Sequence[str]) -> dict[str, tuple[Fraction, Fraction]]:
    if isinstance(vary, Mapping):
        pairs = [(str(name), ends) for name, ends in vary.items()]
    else:
        texts = [vary] if isinstance(vary, str) else list(vary)
        for text in texts:
            if not isinstance(text, str) or "=" not in text:
                raise InputError(f"vary: expected NAME=LOW:HIGH, got {quoted(text)}")
        pairs = [(name.strip(), ends) for name, ends in (text.split("=", 1) for text in texts)]
    ranges: dict[str, tuple[Fraction, Fraction]] = {}
    for name, ends in pairs:
        with at(f"vary {quoted(name)}"):
            require_known([name], symbols)
            if name in ranges:
                raise InputError("has two ranges")
            ranges[name] = _range(ends.split(":") if isinstance(ends, str) else ends)
    return ranges


def _range(ends: Any) -> tuple[Fraction, Fraction]:
    pair = list(ends) if isinstance(ends, Iterable) else [ends]
    if len(pair) != 2:
        raise InputError(f"expected a lower and an upper end, got {quoted(ends)}")
    low, high = map(rational, pair)
    if low >= high:
        raise InputError(f"the range from {pair[0]} to {pair[1]} is empty or reversed")
    return low, high


def _radius(radius: Number, network: Network) -> Fraction:
    with at("radius"):
        _require_rational(network)
        if not 0 <= rational(radius) <= 10**100:
            raise InputError(f"expected a distance from 0 to 1e100, got {quoted(radius)}")
    return rational(radius)


def _require_rational(network: Network) -> None:
    for place, formula in formulas_of(network):
        raise InputError(f"needs rational weights, but {place} is {quoted(formula_text(formula))}")


def _require_defined(network: Network, assumptions: Sequence[Any], budget: Budget) -> None:
    """A relation is false where a side is undefined, so f < f + 1 says that f is defined."""
    for place, formula in formulas_of(network):
        if formula.free_symbols and not formula.is_polynomial():
            is_defined = sympy.Lt(formula, formula + 1, evaluate=False)
            if not (verdict := implies(assumptions, is_defined, budget.share(1 / 4))).is_proved:
                where = (
                    f"is undefined at {verdict.reason}"
                    if verdict.is_refuted
                    else "may be undefined"
                )
                raise InputError(
                    f"{place}: {quoted(formula_text(formula))} {where}; exclude that with --assume"
                )


def _rank(W: Matrix, assumptions: Sequence[Any], budget: Budget) -> Rank:
    try:
        return Rank(*rank_under(W, assumptions, budget.share(1 / 8)))
    except OutOfReach:
        return Rank(None)


def _architecture(network: Network, ranks: Sequence[Rank]) -> Architecture | None:
    """That of a neural ODE depends on its ranks."""
    if not isinstance(network, NeuralODE):
        return None if isinstance(network, Graph) else architecture(network)
    pairs = list(zip(ranks, network.weights, strict=True))
    if any(rank.value is not None and rank.value < min(W.shape) for rank, W in pairs):
        return Architecture.DEGENERATE
    return None if any(rank.value is None for rank in ranks) else architecture(network.widths[:2])


def _theorems(network: Network, assumptions: Sequence[Any], budget: Budget) -> tuple[Check, ...]:
    case = {"network": network, "budget": budget.share(1 / 4), "assumptions": assumptions}
    fitting = (t for t in ledger() if t.certifies in MORSE_FACTS and isinstance(network, t.about))
    with budget.governing():
        return tuple(apply(theorem, case) for theorem in fitting)


def _by_theorem(checks: Sequence[Check]) -> CommonClass | None:
    for check in checks:
        if check.theorem.certifies == Fact.NO_CRITICAL_POINT and check.applies.is_proved:
            reason = f"by {check.theorem.id}, whose hypotheses hold"
            return CommonClass(MorseClass.C1, proved(reason, Evidence.THEOREM))
    return None
