"""The Betti numbers of each class of a classifier, and of each component."""

from __future__ import annotations

from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.enclosure.rounding import quiet
from symmorse.networks import MLP, Network, has_flow, layered
from symmorse.regions.linear.subdivision import Subdivision
from symmorse.regions.points import class_points, require_classifier
from symmorse.regions.smooth.counting import counted_classes
from symmorse.regions.smooth.margins import with_plain_outputs
from symmorse.topology.linear.classes import linear_pieces
from symmorse.topology.result import BettiNumbers, Piece
from symmorse.topology.smooth.classes import may_fill_a_cavity, smooth_pieces
from symmorse.verdict import Evidence, Verdict, proved, undecided

Classes = dict[int, list[Piece]]


@quiet
def betti_numbers(network: Network, timeout: Timeout = DEFAULT_SECONDS) -> BettiNumbers:
    """The Betti numbers, modulo 2, of the open sets where one output alone is largest.

    >>> diamond = MLP.of([[[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 1, 1, 1], [0, 0, 0, 0]]],
    ...                  [[0, 0, 0, 0], [0, 1]], "relu")  # |x₁| + |x₂| against 1
    >>> betti_numbers(diamond).betti
    [[1, 1], [1, 0]]
    """
    require_classifier(network)
    budget = Budget.of(timeout)
    plain = network if has_flow(network) else with_plain_outputs(layered(network))
    if isinstance(plain, MLP) and plain.is_piecewise_linear:
        decided, others, verdict = _of_linear(plain, budget)
    else:
        decided, others, verdict = _of_smooth(plain, budget)
    totals = {
        label: tuple(sum(p.betti[k] for p in pieces if p.betti) for k in range(network.inputs))
        for label, pieces in decided.items()
    }
    if totals:
        budget.note("components", max(betti[0] for betti in totals.values()))
        budget.note("holes", max(sum(betti[1:]) for betti in totals.values()))
    pieces = (piece for _, own in sorted((others | decided).items()) for piece in own)
    classes = tuple(map(totals.get, range(network.outputs)))
    return BettiNumbers(network, classes, verdict, tuple(pieces))


def _of_linear(network: MLP, budget: Budget) -> tuple[Classes, Classes, Verdict]:
    """The classes that were decided, pieces of the others, and the verdict."""
    decided: Classes = {}
    try:
        with budget.stopping():
            # The rest of the budget is kept for the hunt.
            subdivision = Subdivision(network, budget.share(0.9))
            for label in range(network.outputs):
                budget.report("finding the homology of each class", label / network.outputs)
                decided[label] = linear_pieces(subdivision, label, network.inputs)
    except OutOfReach as error:
        points = class_points(network, budget).items()
        others = {label: [Piece(label, x, None, None)] for label, x in points}
        return decided, others, undecided(str(error))
    return decided, {}, proved("by Morse theory on the vertices of the linear regions")


def _of_smooth(network: Network, budget: Budget) -> tuple[Classes, Classes, Verdict]:
    counts = counted_classes(network, budget.share(0.6))
    others = {k: [Piece(k, x, None, None) for x in one.points] for k, one in enumerate(counts)}
    decided: Classes = {}
    reasons = []
    for label, count in enumerate(counts):
        if len(count.points) != count.most:
            reasons.append(count.reason)
        elif count.begun is None or not count.points:
            whole = (1, *[0] * (network.inputs - 1))
            decided[label] = [Piece(label, x, whole, False) for x in count.points]
        else:
            budget.report("finding the homology of each class", label / network.outputs)
            try:
                with budget.stopping():
                    share, rivals = budget.share(0.9), (c for c in counts if c is not count)
                    may_be_hollow = any(may_fill_a_cavity(rival, share) for rival in rivals)
                    decided[label] = smooth_pieces(*count.begun, label, may_be_hollow, share)
            except OutOfReach as error:
                reasons.append(str(error))
    how = "each class and its complement are covered by cells on which the margins are monotone"
    return decided, others, undecided(reasons[0]) if reasons else proved(how, Evidence.ENCLOSURE)
