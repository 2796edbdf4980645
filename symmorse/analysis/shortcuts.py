"""The engines, with the theorems where they settle or sharpen the answer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache

from symmorse import morse, regions
from symmorse.budget import Budget
from symmorse.exact import Vector
from symmorse.morse.result import CriticalPoints, MorseClass
from symmorse.networks import (
    MLP,
    Architecture,
    Graph,
    Network,
    NormalForm,
    architecture,
    has_flow,
    layered,
    normal_form,
)
from symmorse.regions.result import Component, Count, DecisionRegions
from symmorse.statements import Check, Fact, apply, ledger
from symmorse.verdict import Evidence, Verdict, proved, undecided

MORSE_FACTS = frozenset(Fact) - {Fact.CONNECTED_REGIONS}

Checks = Callable[[], list[Check]]


def theorems_for(network: Network, facts: Collection[Fact], budget: Budget) -> Checks:
    """The hypotheses of each theorem that could certify one of these facts.

    They are checked on first use: loading the ledger takes longer than most small searches.
    """

    @cache
    def checks() -> list[Check]:
        fitting = (t for t in ledger() if t.certifies in facts and isinstance(network, t.about))
        with budget.governing():
            return [apply(theorem, {"network": network, "budget": budget}) for theorem in fitting]

    return checks


def _certified(checks: Sequence[Check], fact: Fact) -> str:
    """The ids of the theorems that prove the fact; empty if none does."""
    proofs = (c for c in checks if c.theorem.certifies == fact and c.applies.is_proved)
    return ", ".join(proof.theorem.id for proof in proofs)


def _no_critical_point(form: NormalForm | None, checks: Checks, budget: Budget) -> Verdict:
    if ids := _certified(checks(), Fact.NO_CRITICAL_POINT):
        return proved(f"by {ids}, whose hypotheses hold", Evidence.THEOREM)
    if form and not form.is_unchanged:
        # The change of coordinates is onto, so it keeps a gradient non-zero.
        reduced = theorems_for(form.network, [Fact.NO_CRITICAL_POINT], budget)()
        if ids := _certified(reduced, Fact.NO_CRITICAL_POINT):
            return proved(f"by {ids}, whose hypotheses hold for the normal form", Evidence.THEOREM)
    return undecided("no theorem applies")


def critical_points_of(network: Network, checks: Checks, budget: Budget) -> CriticalPoints:
    """The papers' theorems are about narrowing networks; for others the engine goes first."""
    found = None
    form = normal_form(network) if isinstance(network, MLP) else None
    is_branched = isinstance(network, Graph)
    if is_branched or architecture(form.widths if form else network) != Architecture.NON_AUGMENTED:
        found = morse.critical_points(network, budget)
        if found.morse_class or found.points:
            return found
    verdict = _no_critical_point(form, checks, budget)
    if verdict.is_proved:
        return CriticalPoints(network, MorseClass.C1, verdict, complete=True, constant=False)
    return found or morse.critical_points(network, budget)


def decision_regions_of(classifier: Network, checks: Checks, budget: Budget) -> DecisionRegions:
    """The exact engine goes first, as it also gives the linear regions and the borders."""
    network, found = classifier if has_flow(classifier) else layered(classifier), None
    if isinstance(network, MLP) and network.is_piecewise_linear:
        found = regions.decision_regions(network, budget.share(0.9))
        if found.complete:
            return found
    ids = _certified(checks(), Fact.CONNECTED_REGIONS)
    if not ids:
        return found or regions.decision_regions(network, budget)
    points = _points_of(found) if found else regions.class_points(network, budget.share(0.5))
    if len(points) < network.outputs:
        if found:
            points = regions.class_points(network, budget) | points
        else:
            found = regions.decision_regions(network, budget)
            points |= _points_of(found)
    bounds = found.bounds if found else ()
    empty = {label for label, count in enumerate(bounds) if count.most == 0}
    return replace(
        _one_piece_each(network, ids, points, empty),
        linear_regions=found.linear_regions if found else None,
    )


def _points_of(found: DecisionRegions) -> dict[int, Vector]:
    return {component.label: component.point for component in found.components}


def _one_piece_each(
    network: Network, ids: str, points: dict[int, Vector], empty: set[int]
) -> DecisionRegions:
    """A theorem gives at most one piece per class; a point of the class makes that exactly one."""
    labels = range(network.outputs)
    bounds = tuple(Count(int(label in points), int(label not in empty)) for label in labels)
    components = tuple(Component(label, points[label]) for label in sorted(points))
    connected = f"every class is connected by {ids}"
    shown = "each is proved empty or has a point" if empty else "each has a proved point"
    verdict = proved(f"{connected}, and {shown}", Evidence.THEOREM)
    if missing := ", ".join(str(label) for label in labels if label not in {*points, *empty}):
        verdict = undecided(f"{connected}, but no point of class {missing} was found")
    return DecisionRegions(network, bounds, verdict, components)
