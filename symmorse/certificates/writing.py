"""Turning a result into claims and evidence.

An engine's answer is written as it was given, so that the checker would expose a wrong one.
What has no evidence, or none in time, is written as an `unchecked` claim.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain

from symmorse import regions
from symmorse.analysis import Analysis
from symmorse.analysis.shape import Shape
from symmorse.budget import Budget, OutOfReach, Timeout
from symmorse.certificates.checker.claim import Known, Subject
from symmorse.certificates.checker.critical import Isolated
from symmorse.certificates.checker.outcomes import Clock, Outcome, UndecidedError
from symmorse.certificates.checker.reading import MAX_FILE_BYTES, record
from symmorse.certificates.checker.statements import STATEMENTS
from symmorse.certificates.checker.verification import (
    FORMAT,
    VERSION,
    read_claim,
    read_subject,
    recheck,
)
from symmorse.certificates.cover import Cover
from symmorse.certificates.data import (
    Data,
    case_data,
    laid_out,
    network_data,
    number_data,
    unchecked,
    vector_data,
)
from symmorse.certificates.points import point_evidence
from symmorse.certificates.words import cells_in_words, counts_in_words, in_words, shape_in_words
from symmorse.errors import InputError
from symmorse.exact.blocks import monotone_block
from symmorse.files import PathLike, write_text
from symmorse.morse.result import CriticalPoint, CriticalPoints
from symmorse.networks import (
    MLP,
    Architecture,
    Graph,
    Layer,
    Network,
    NormalForm,
    architecture,
    has_flow,
    layered,
    to_data,
)
from symmorse.networks.layering import as_written
from symmorse.regions.images import folded_layers
from symmorse.regions.result import DecisionPath, DecisionRegions
from symmorse.runtime import isolated
from symmorse.statements import Check, SearchResult, ledger
from symmorse.topology import BettiNumbers, Extremum

Result = Analysis | Shape | SearchResult | DecisionPath

DEFAULT_SECONDS = 300.0
MOST_FACTORED_WEIGHTS = 10_000
NO_METHOD = "the checker has no method for it"
NO_FLOWS = "the checker does not integrate neural ODEs"


@isolated()
def certificate(result: Result, timeout: Timeout = DEFAULT_SECONDS) -> Data:
    """The certificate of an analysis, a shape, a counterexample or a path, as JSON data.

    `timeout` bounds the work on evidence. A claim whose evidence is not ready by then is kept, and
    marked as unchecked.
    """
    budget = Budget.of(timeout)
    claims: Iterator[Data]
    match result:
        case Analysis():
            writer = _Writer(result.network, budget, result.output, result.level)
            claims = chain(writer.analysis(result), _on_the_window(result))
        case Shape():
            writer = _Writer(result.network, budget, result.output, result.level)
            claims = writer.shape(result)
        case SearchResult(counterexample=case) if case is not None:
            writer = _Writer(case.get("network"), budget)
            claims = writer.counterexample(result)
        case DecisionPath():
            writer = _Writer(result.network, budget)
            claims = writer.path(result)
        case _:
            raise InputError(
                "a certificate needs the analysis or the shape of one network, a counterexample "
                "or a path; a family of networks has none"
            )
    distinct = {json.dumps(claim): claim for claim in claims}
    if not distinct:
        raise InputError("nothing was decided, so there is nothing to certify")
    return {"format": FORMAT, "version": VERSION, **writer.header, "claims": [*distinct.values()]}


@isolated()
def save_certificate(
    result: Result, path: PathLike, timeout: Timeout = DEFAULT_SECONDS
) -> list[str]:
    """Write the certificate atomically. Returns the claims left without evidence, with why."""
    data = certificate(result, timeout)
    text = laid_out(data) + "\n"
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{path}: the certificate would be over {MAX_FILE_BYTES >> 20} MiB")
    write_text(path, text)
    return [f"{c['claim']}: {c['reason']}" for c in data["claims"] if c["kind"] == "unchecked"]


class _BudgetClock(Clock):
    """Lets the checker's own routines stop on a budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def tick(self) -> None:
        try:
            self._budget.charge()
        except OutOfReach as error:
            raise UndecidedError(str(error)) from None


class _Writer:
    def __init__(
        self,
        network: Network | None,
        budget: Budget,
        output: tuple[int, ...] | None = None,
        level: Fraction | None = None,
    ) -> None:
        self.budget, self.clock = budget, _BudgetClock(budget)
        self.header = network_data(network)
        self.has_flow = network is not None and has_flow(network)
        if self.header["network"] is None:
            output = level = None
        if output is not None:
            self.header["output"] = list(output)
        if level is not None:
            self.header["level"] = number_data(level)
        self.subject: Subject = record(read_subject)(self.header)

    def _attempt(self, claim: str, build: Callable[[], Data]) -> Data:
        try:
            with self.budget.stopping():
                return build()
        except (UndecidedError, OutOfReach, InputError) as error:  # A number may be too long.
            return unchecked(claim, str(error))

    def analysis(self, result: Analysis) -> Iterator[Data]:
        is_branched = isinstance(as_written(result.network), Graph)
        if not is_branched:
            yield {"kind": "ranks", "ranks": list(result.ranks)}
            yield {"kind": "architecture", "architecture": str(result.architecture)}
        if self.has_flow:
            yield from (unchecked(claim, NO_FLOWS) for claim in in_words(result))
            return
        if not is_branched:
            yield self._normal_form(result.normal_form)
        for check in result.theorems:
            yield from self._hypotheses(check)
        if result.critical_points:
            yield from self._critical_points(result.critical_points, result.normal_form)
        if result.linear_regions is not None:
            yield {"kind": "linear_regions", "count": result.linear_regions}
        if result.regions:
            yield from self._components(result.regions)
        yield from (unchecked(claim, NO_METHOD) for claim in cells_in_words(result.critical_cells))
        if result.constant is not None:
            yield {"kind": "constant", "constant": result.constant}
        if result.morse_class:
            yield {"kind": "morse_class", "class": str(result.morse_class)}

    def _normal_form(self, form: NormalForm | None) -> Data:
        claim: Data = {"kind": "normal_form", "widths": form and list(form.widths)}
        if form is None or form.is_unchanged:
            return claim
        if sum(k.inputs * k.outputs for k in form.source.layers) <= MOST_FACTORED_WEIGHTS:
            factors = [Layer(form.coordinates), *form.network.layers, form.readout]
            # Factors with overlong numbers are left out: the widths need only ranks.
            with suppress(InputError):
                claim["layers"] = to_data(MLP(factors))["layers"]
        return claim

    def _hypotheses(self, check: Check) -> Iterator[Data]:
        """Which theorems apply is not itself an answer, so only recheckable findings are listed."""
        statement, last = STATEMENTS.get(check.theorem.id), check.conditions[-1:]
        if statement is None or statement.source is None or check.applies.is_undecided:
            return
        claim: Data = {"kind": "hypotheses", "theorem": check.theorem.id}
        if check.applies.is_refuted:
            if last[0].name not in statement.hypotheses:
                return
            claim["fails"] = last[0].name
        elif "classifier" in statement.needs and not self._is_decided(claim):
            claim["blocks"] = _monotone_blocks(layered(check.case["network"]))
        if self._is_decided(claim) or (self.budget.exhausted and check.applies.is_proved):
            yield claim

    def _is_decided(self, claim: Data) -> bool:
        finding = recheck(read_claim(claim, self.subject), Known(self.clock))
        return finding.outcome != Outcome.NOT_RECHECKED

    def _critical_points(self, found: CriticalPoints, form: NormalForm | None) -> Iterator[Data]:
        listed: list[Data] = []
        proofs: list[Isolated] = []

        def isolating(point: CriticalPoint) -> Data:
            if point.index is None:
                if point.exact is None:
                    raise UndecidedError("it is degenerate and not known to be rational")
                return {"kind": "degenerate_point", "x": vector_data(point.exact)}
            evidence, proof = point_evidence(self.subject.scalar, point, self.clock)
            listed.append(evidence)
            proofs.append(proof)
            return {}

        for number, point in enumerate(found.points):
            self.budget.report("certifying critical points", number / len(found.points))
            place = ", ".join(f"{t:.7g}" for t in point.x)
            if claim := self._attempt(
                f"there is a critical point near ({place})", partial(isolating, point)
            ):
                yield claim
        if listed:
            yield {"kind": "critical_points", "points": listed}
        if found.complete:
            yield from self._completeness(found, form, proofs)

    def _completeness(
        self, found: CriticalPoints, form: NormalForm | None, proofs: list[Isolated]
    ) -> Iterator[Data]:
        network = self.subject.scalar
        if form and architecture(form.widths) == Architecture.NON_AUGMENTED and not found.points:
            claim = {
                "kind": "hypotheses",
                "theorem": "KK-3.16" if form.is_unchanged else "KK-3.10+3.16",
            }
            if recheck(read_claim(claim, self.subject), Known(Clock())).outcome == Outcome.VERIFIED:
                yield claim
                return

        def covering() -> Data:
            if network.domain is None:
                raise UndecidedError("the checker does not bound a gradient on the whole space")
            if len(proofs) < len(found.points):
                raise UndecidedError("not every point is isolated")
            cover = Cover(network, proofs, self.clock, self.budget.report)
            steps = cover.steps(network.domain)
            return {
                "kind": "no_other_critical_point",
                "count": len(proofs),
                "degree": cover.degree,
                "steps": steps,
            }

        yield self._attempt(
            f"the number of critical points is exactly {len(found.points)}", covering
        )

    def _components(self, found: DecisionRegions) -> Iterator[Data]:
        def listing() -> Data:
            points = [
                {"class": piece.label, "x": vector_data(piece.point)} for piece in found.components
            ]
            return {"kind": "class_points", "points": points}

        if found.components:
            yield self._attempt("the classes have known points", listing)
        if found.complete:
            yield {"kind": "components", "counts": found.counts}
        elif any(least > 1 or most is not None for least, most in found.bounds):
            yield unchecked(counts_in_words(found), "the count is not complete")

    def shape(self, result: Shape) -> Iterator[Data]:
        if (betti := result.betti_numbers) and betti.complete:
            words = f"the classes have Betti numbers {betti.betti}"
            yield self._attempt(words, partial(self._betti_numbers, betti))
        for which in ("minimum", "maximum") if result.extrema else ():
            found = getattr(result.extrema, which)
            words = f"the {which} lies in {list(found.value)}"
            yield self._attempt(words, partial(self._extremum, which, found))
        for claim in shape_in_words(result):
            yield unchecked(claim, NO_METHOD)

    def _require_layers(self) -> None:
        if self.has_flow:
            raise UndecidedError(NO_FLOWS)

    def _betti_numbers(self, found: BettiNumbers) -> Data:
        self._require_layers()
        pieces = [
            {
                "class": piece.label,
                "x": vector_data(piece.point),
                "betti": piece.betti and list(piece.betti),
                "bounded": piece.bounded,
            }
            for piece in found.components
        ]
        return {"kind": "betti_numbers", "classes": found.betti, "components": pieces}

    def _extremum(self, which: str, found: Extremum) -> Data:
        self._require_layers()
        value = vector_data(found.value if found.exact is None else [found.exact] * 2)
        return {"kind": "extremum", "which": which, "x": vector_data(found.point), "value": value}

    def counterexample(self, result: SearchResult) -> Iterator[Data]:
        case, name = dict(result.counterexample or {}), result.theorem.id
        network, statement = case.get("network"), STATEMENTS.get(name)
        if isinstance(network, MLP):
            yield {"kind": "ranks", "ranks": [layer.W.rank() for layer in network.layers]}
            if network.outputs > 1 and network.is_piecewise_linear:
                found = regions.decision_regions(network, self.budget.share(0.5))
                yield from self._components(found)

        def stating() -> Data:
            # A user's conjecture may happen to have the id of a statement in the ledger.
            if statement is None or not any(result.theorem is known for known in ledger()):
                raise UndecidedError("the checker has no wording of this statement")
            values = {"block": 1, **case}
            keys = [
                key for key in statement.needs if key not in ("scalar", "classifier", "network")
            ]
            self._require_layers()
            if missing := set(keys) - set(values):
                raise UndecidedError(f"the case has no {min(missing)}")
            return {
                "kind": "counterexample",
                "theorem": name,
                "without": result.without,
                "case": {key: case_data(values[key]) for key in keys},
            }

        dropped = f" without {result.without}" if result.without else ""
        yield self._attempt(f"the search found a counterexample to {name}{dropped}", stating)

    def path(self, result: DecisionPath) -> Iterator[Data]:
        def stating() -> Data:
            self._require_layers()
            if result.vertices:
                return {
                    "kind": "path",
                    "class": result.label,
                    "vertices": list(map(vector_data, result.vertices)),
                }
            if result.verdict.is_refuted and result.ends:
                return {"kind": "no_path", "ends": list(map(vector_data, result.ends))}
            raise UndecidedError("it was not decided")

        yield self._attempt(f"a path between two points: {result.verdict}", stating)


def _on_the_window(result: Analysis) -> Iterator[Data]:
    """A certificate has one domain, which is that of the question."""
    if window := result.window:
        for claim in in_words(window):
            reason = "it is about another domain: ask for that one to have it rechecked"
            yield unchecked(f"on {window.network.domain}, {claim}", reason)


def _monotone_blocks(network: MLP) -> list[list[int]]:
    """Blocks of columns with a non-negative inverse, for matrices too wide to try them all."""
    layers = folded_layers(network).values()
    verdicts = (monotone_block(k.W, b) for k in layers for b in (None, k.b.entries))
    return list(map(list, dict.fromkeys(tuple(v.witness) for v in verdicts if v.is_proved)))
