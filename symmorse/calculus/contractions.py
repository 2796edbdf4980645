"""A branched network as a stack of stages, and whether a residual stage is a contraction."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import arb

from symmorse.budget import Budget
from symmorse.enclosure import ball_matrix, jacobian_at
from symmorse.exact import Matrix, ball, vector
from symmorse.networks import Activation, Graph, Input, Layer, Node
from symmorse.networks.operations import Affine, Apply, Clip, Normalize
from symmorse.runtime import working_precision
from symmorse.verdict import Evidence, Verdict, proved, refuted, undecided

_SQUARINGS, _TRIAL_POINTS, _BITS = 10, 8, 96


class Stage(NamedTuple):
    """One of: an affine map, an activation per entry, or a block with branches."""

    affine: Layer | None = None
    activations: tuple[Activation, ...] = ()
    block: Graph | None = None


def stages_of(graph: Graph) -> list[Stage]:
    """The maps between the nodes that every path crosses. Affine ones in a row are composed."""
    last_read = {source: k for k, node in enumerate(graph.nodes) for source in node.sources}
    crossed, reach = [], 0
    for k, node in enumerate(graph.nodes):
        crossed += [node] * (reach <= k)
        reach = max(reach, last_read.get(node, 0))
    stages: list[Stage] = []
    for start, end in pairwise(crossed):
        if end.sources != (start,) or not isinstance(end, Affine | Apply):
            stages.append(Stage(block=_between(graph, start, end)))
        elif isinstance(end, Apply):
            stages.append(Stage(activations=end.functions))
        elif stages and (before := stages[-1].affine):
            stages[-1] = Stage(end.layer.after(before))
        else:
            stages.append(Stage(end.layer))
    return stages


def _between(graph: Graph, start: Node, end: Node) -> Graph:
    new: dict[Node, Node] = {start: Input(start.size)}
    for node in graph.nodes[graph.nodes.index(start) + 1 : graph.nodes.index(end) + 1]:
        new[node] = node.reading(new[source] for source in node.sources)
    return Graph(new[end])


def spectral_norm_bound(W: Matrix) -> arb:
    """‖W‖ ≤ (tr Gᵏ)^(1/2k) for G = WᵀW, as the trace holds the largest eigenvalue's k-th power."""
    if W.is_zero:
        return arb(0)
    A = ball_matrix(W if W.shape[0] >= W.shape[1] else W.T)
    power = A.transpose() * A
    for _ in range(_SQUARINGS):
        power *= power
    return power.trace().abs_upper().root(2 ** (_SQUARINGS + 1)).upper()


def is_near_identity(block: Graph, budget: Budget) -> Verdict:
    """Whether the block is x + g(x) for a contraction g, in the Euclidean norm."""
    if block.inputs != block.outputs:
        return refuted(f"it maps {block.inputs} values to {block.outputs}")
    branch = Graph(block.output - block.nodes[0])
    with working_precision(_BITS):
        if (bound := _lipschitz_bound(branch, budget)) < 1:
            return proved(
                f"its branch has a Lipschitz constant below {_above(bound)}", Evidence.ENCLOSURE
            )
        if not branch.flows and _stretches(branch, budget):
            return refuted("its branch stretches some distance", Evidence.ENCLOSURE)
    known = f"only below {_above(bound)}" if bound.is_finite() else "not bounded"
    return undecided(f"the Lipschitz constant of its branch is {known}")


def _above(bound: arb) -> str:
    return f"{float(bound.upper()) * 1.001:.4g}"


def _lipschitz_bound(graph: Graph, budget: Budget) -> arb:
    """Each node is kept affine in the input and the nonlinear nodes, so a skip cancels exactly."""
    terms: dict[Node, dict[Node, Matrix]] = {}
    constants: dict[Node, arb] = {}

    def bound(node: Node) -> arb:
        return sum((spectral_norm_bound(W) * constants[n] for n, W in terms[node].items()), arb(0))

    for node in graph.nodes:
        budget.charge(node.size**2)
        if isinstance(node, Affine):
            total = terms.setdefault(node, {})
            for W, source in zip(node.matrices, node.sources, strict=True):
                for leaf, inner in terms[source].items():
                    total[leaf] = total[leaf] + W @ inner if leaf in total else W @ inner
        else:
            terms[node] = {node: Matrix.identity(node.size)}
            constants[node] = _steepness(node) * bound(node.sources[0]) if node.sources else arb(1)
    return bound(graph.output)


def _steepness(node: Node) -> arb:
    match node:
        case Apply():
            slopes = [abs(sigma.bounds(1)).finite_ends[1] for sigma in set(node.functions)]
            return arb.nan() if None in slopes else ball(max(filter(None, slopes), default=0))
        case Clip():
            return arb(1)
        case Normalize():  # the Jacobian is (I − a matrix between 0 and I)/√(variance + ε)
            return 1 / ball(node.epsilon).sqrt()
    return arb.nan()


def _stretches(graph: Graph, budget: Budget) -> bool:
    """Whether the Jacobian at some point is proved to lengthen a vector."""
    for trial, x in enumerate(np.random.default_rng(0).normal(size=(_TRIAL_POINTS, graph.inputs))):
        budget.charge(graph.weight_count)
        J = jacobian_at(graph, vector(x * trial / 4), _BITS)
        guess = np.array(J.mid().tolist(), float)
        if all(entry.is_finite() for entry in J.entries()) and np.isfinite(guess).all():
            v = ball_matrix(Matrix.column(np.linalg.svd(guess)[2][0]))
            if ((J * v).transpose() * (J * v))[0, 0] > (v.transpose() * v)[0, 0]:
                return True
    return False
