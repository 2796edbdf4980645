"""The main job: everything that can be proved about one network."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from symmorse import morse, regions
from symmorse.analysis.families import Assumptions, FamilyAnalysis, Ranges, analyze_family
from symmorse.analysis.questions import (
    SLICE_NOTE,
    Output,
    chosen_output,
    classifier_of,
    existence_of,
    natural_level,
    output_indices,
    placed,
    point_for,
    prepared,
    required_classifier,
    required_scalar,
)
from symmorse.analysis.shortcuts import (
    MORSE_FACTS,
    critical_points_of,
    decision_regions_of,
    theorems_for,
)
from symmorse.budget import DEFAULT_SECONDS, Budget, Timeout
from symmorse.errors import InputError
from symmorse.exact import Matrix, Number, nearest_float, rational
from symmorse.morse.flows.constant import flow_is_constant
from symmorse.morse.result import CriticalPoints, MorseClass
from symmorse.networks import (
    MLP,
    ActivationLike,
    Architecture,
    DomainLike,
    Graph,
    Network,
    NeuralODE,
    NormalForm,
    architecture,
    has_flow,
    layered,
    load,
    normal_form,
)
from symmorse.networks.architecture import dense_matrices
from symmorse.networks.windows import window_of
from symmorse.overriding import overridable
from symmorse.regions.result import DecisionPath, DecisionRegions
from symmorse.runtime import isolated
from symmorse.statements import Check, Fact
from symmorse.topology import CriticalCells, critical_cells
from symmorse.topology.landscapes import is_piecewise_linear
from symmorse.verdict import Verdict, as_verdict, refuted

_MOST_WINDOW_INPUTS = 6


@dataclass(frozen=True)
class Analysis:
    """What `analyze` proved. None means undecided or not applicable."""

    network: Network
    """As given, on the domain that was asked for; with `through`, the slice."""
    architecture: Architecture | None
    """None for a branched network, which the papers do not classify."""
    ranks: tuple[int, ...]
    scalar: Network | None = field(repr=False)
    """The network itself if it has one output, or the chosen output or difference."""
    classifier: Network | None = field(repr=False)
    """The network itself if it has several outputs, or (level, scalar)."""
    normal_form: NormalForm | None = field(repr=False)
    """Of the scalar network if there is one."""
    constancy: Verdict = field(repr=False)
    existence: Verdict | None = field(repr=False)
    """For a neural ODE, whether the flow reaches T from the whole domain."""
    theorems: tuple[Check, ...] = field(repr=False)
    critical_points: CriticalPoints | None
    regions: DecisionRegions | None
    linear_regions: int | None
    output: tuple[int, ...] | None = None
    """The chosen output, or the two whose difference was taken."""
    level: Fraction | None = None
    notes: tuple[str, ...] = field(default=(), repr=False)
    critical_cells: CriticalCells | None = field(default=None, repr=False)
    """In place of critical points, for a piecewise-linear network with one output."""
    window: Analysis | None = field(default=None, repr=False)
    """Where all of Rⁿ stays undecided, the analysis on a box that is chosen from the weights."""

    @property
    def is_open(self) -> bool:
        """Whether a search for critical points or components has not finished."""
        critical = self.critical_points
        is_listed = critical is None or critical.complete or critical.morse_class == MorseClass.C3
        has_points_left = not is_listed and not has_kinks(self.network)
        return has_points_left or (self.regions is not None and not self.regions.complete)

    @property
    def matrices(self) -> list[Matrix]:
        """The matrices to which `ranks` belong."""
        return dense_matrices(self.network)

    @property
    def constant(self) -> bool | None:
        return self.constancy.answer

    @property
    def morse_class(self) -> MorseClass | None:
        return self.critical_points.morse_class if self.critical_points else None

    @property
    def components(self) -> list[int] | None:
        return self.regions.counts if self.regions else None


@isolated()
def analyze(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    level: Number | None = None,
    through: Sequence[Any] = (),
    activation: ActivationLike = None,
    vary: Ranges = (),
    assume: Assumptions = (),
    radius: Number | None = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> Analysis | FamilyAnalysis:
    """Ranks, normal form, the theorems that apply, critical points and decision regions.

    `network` is anything that `load` takes. `output` chooses one output or a difference, `level`
    reads a scalar network as two classes (by default at 1/2 after a final sigmoid), and `through`
    restricts it to the line or plane through two or three points. `timeout` bounds the searches;
    the ranks always finish.

    With symbolic weights the answer is about every member of the family that meets `assume`, and
    `vary` splits ranges of symbols into cells. `radius` asks about all networks that near.
    """
    loaded = load(network, activation)
    if radius is not None and len(through):
        loaded = Graph.of(loaded)  # an MLP would fold the slice into the weights that may move
    given, budget = placed(loaded, domain, through), Budget.of(timeout)
    if given.is_symbolic or vary or assume not in ((), [], None) or radius is not None:
        return analyze_family(given, output, level, vary, assume, radius, budget)
    level = natural_level(given) if level is None else level
    may_need_window = given.domain is None and given.inputs <= _MOST_WINDOW_INPUTS
    whole = _analysis(given, output, level, budget.share(0.6) if may_need_window else budget)
    if len(through):
        return replace(whole, notes=(*whole.notes, SLICE_NOTE))
    if may_need_window and whole.is_open:
        return replace(whole, window=_on_a_window(whole, output, budget))
    return whole


def _on_a_window(whole: Analysis, output: Output | None, budget: Budget) -> Analysis | None:
    """Far out the neurons saturate, so a smaller window is tried if the first is not finished."""
    points = [point.x for point in whole.critical_points.points] if whole.critical_points else []
    pieces = whole.regions.components if whole.regions else ()
    points += [tuple(map(nearest_float, piece.point)) for piece in pieces]
    boxes = dict.fromkeys([window_of(whole.network, 1.5, points), window_of(whole.network, 0.5)])
    window = None
    for number, box in enumerate(boxes):
        if budget.exhausted or (window and not window.is_open):
            break
        share = budget.share(1 / (len(boxes) - number))
        with suppress(InputError):  # a flow may be proved not to exist there
            window = _analysis(whole.network.on(box), output, whole.level, share)
    return window


def _analysis(
    given: Network, output: Output | None, level: Number | None, budget: Budget
) -> Analysis:
    scalar = chosen_output(given, output)
    subject = scalar or given
    classifier = classifier_of(subject, level)
    ranks = tuple(W.rank() for W in dense_matrices(given))
    form = normal_form(subject) if isinstance(subject, MLP) else None

    existence = existence_of(given, budget)
    on_points = theorems_for(subject, MORSE_FACTS, budget)
    on_regions = theorems_for(classifier, [Fact.CONNECTED_REGIONS], budget) if classifier else list
    checks = (*on_points(), *on_regions())  # first, as a search may use up the time
    critical = found = linear_regions = None
    if classifier is not None:
        found = decision_regions_of(classifier, on_regions, budget.share(0.6) if scalar else budget)
        linear_regions = found.linear_regions
    if scalar is not None:
        # Far from the data the search is slow, and it is not what a classifier's user asked for.
        is_aside = classifier is not None and given.domain is None
        critical = critical_points_of(scalar, on_points, budget.share(0.1) if is_aside else budget)
    if found and len({piece.label for piece in found.components}) > 1:
        constancy = refuted("two classes occur")
    else:
        constancy = _constancy(subject, critical, budget)
    cells = None
    if scalar and is_piecewise_linear(scalar):
        if not classifier:
            linear_regions = regions.count_linear_regions(scalar, budget.share(0.5))
        if linear_regions is not None and has_kinks(scalar):
            cells = critical_cells(scalar, budget)

    return Analysis(
        network=given,
        architecture=None if isinstance(given, Graph) else architecture(given),
        ranks=ranks,
        scalar=scalar,
        classifier=classifier,
        normal_form=form,
        constancy=constancy,
        existence=existence,
        theorems=checks,
        critical_points=critical,
        regions=found,
        linear_regions=linear_regions,
        output=None if output is None else output_indices(given, output),
        level=None if level is None else rational(level),
        notes=given.notes,
        critical_cells=cells,
    )


@overridable
@isolated()
def critical_points(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    through: Sequence[Any] = (),
    timeout: Timeout = DEFAULT_SECONDS,
) -> CriticalPoints:
    """The critical points of a scalar network with their Morse indices, and its class."""
    scalar = required_scalar(prepared(network, domain, through), output)
    budget = Budget.of(timeout)
    existence_of(scalar, budget)
    return critical_points_of(scalar, theorems_for(scalar, MORSE_FACTS, budget), budget)


@overridable
@isolated()
def decision_regions(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    level: Number | None = None,
    through: Sequence[Any] = (),
    timeout: Timeout = DEFAULT_SECONDS,
) -> DecisionRegions:
    """The connected pieces of the set where each output alone is largest."""
    classifier = required_classifier(prepared(network, domain, through), output, level)
    budget = Budget.of(timeout)
    checks = theorems_for(classifier, [Fact.CONNECTED_REGIONS], budget)
    return decision_regions_of(classifier, checks, budget)


@isolated()
def path(
    network: Any,
    start: Any,
    end: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    level: Number | None = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> DecisionPath:
    """A polygonal path that is proved to stay in one class, or proof that there is none."""
    from symmorse.regions.paths import find_path

    classifier = required_classifier(prepared(network, domain, ()), output, level)
    ends = point_for(classifier, start), point_for(classifier, end)
    return find_path(classifier, *ends, Budget.of(timeout))


def has_kinks(network: Network) -> bool:
    """Whether it is not C¹ for a plain reason, so that it has no Morse class."""
    activations = () if isinstance(network, NeuralODE) else network.activations
    is_clipped = isinstance(network, Graph) and any(n.kind == "clip" for n in network.nodes)
    return is_clipped or any(s.has_kink and s.is_smooth(1).is_refuted for s in activations)


def _constancy(network: Network, critical: CriticalPoints | None, budget: Budget) -> Verdict:
    if critical and critical.constant is not None:
        return as_verdict(critical.constant)
    if not has_flow(network):
        return morse.is_constant(layered(network), budget.share(0.25))
    return flow_is_constant(network, budget.share(0.25))
