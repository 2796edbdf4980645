"""Witnesses for the statements on residual networks, flows and bounded components."""

from symmorse import MLP, Case, Graph, Input, NeuralODE
from theorems.cases import witness


@witness("SM-1a", without="contractions")
def steep_branch() -> Case:
    """The branch cancels the skip in its first entry, and is twice as steep in its second."""
    x = Input(2)
    return {"network": Graph((x - x.dense([[1, 0], [0, 2]], activation="tanh"))[0]), "x": (0, 0)}


@witness("SM-1b", without="contractions")
def folding_branch() -> Case:
    """$x − 2 relu(x) = −|x|$, so both ends of the line fall into class 0."""
    x = Input(1)
    return {"network": Graph((x - x.dense([[2]], activation="relu")).dense([[0], [1]], [-1, 0]))}


@witness("SM-2", without="non_augmented")
def parabola() -> Case:
    """One extra state computes $x²$, and $x² > 1$ is two half-lines."""
    return {"network": NeuralODE([[1], [0]], ["0", "h1**2"], [[0, 1], [0, 0]], b_out=[0, 1])}


@witness("SM-2", without="whole_space")
def bent_half_plane() -> Case:
    """The flow bends a half-plane, and a flat box meets it twice."""
    flat = [(-2, 2), ("-1/4", "1/4")]
    readout = [[0, 1], [0, 0]]
    bend = NeuralODE([[1, 0], [0, 1]], ["0", "h1**2"], readout, b_out=[0, 1], domain=flat)
    return {"network": bend}


@witness("SM-4", without="few_classes")
def triangle() -> Case:
    """Three affine outputs beat a fourth everywhere but in a triangle."""
    return {"network": MLP.of([[[0, 0], [1, 0], [0, 1], [-1, -1]]], [[1, 0, 0, 0]])}
