"""Witnesses for the statements on residual networks, flows and bounded components."""

from symmorse import MLP, Case, Graph, Input, NeuralODE, ledger

LEDGER = ledger()


@LEDGER["SM-1a"].witness(without="contractions")
def steep_branch() -> Case:
    """The branch is twice as steep as the skip, and folds the line."""
    x = Input(1)
    return {"network": Graph(x - x.dense([[2]], activation="tanh"))}


@LEDGER["SM-1b"].witness(without="contractions")
def folding_branch() -> Case:
    """$x − 2 relu(x) = −|x|$, so both ends of the line fall into class 0."""
    x = Input(1)
    return {"network": Graph((x - x.dense([[2]], activation="relu")).dense([[0], [1]], [-1, 0]))}


@LEDGER["SM-2"].witness(without="non_augmented")
def parabola() -> Case:
    """One extra state computes $x²$, and $x² > 1$ is two half-lines."""
    return {"network": NeuralODE([[1], [0]], ["0", "h1**2"], [[0, 1], [0, 0]], b_out=[0, 1])}


@LEDGER["SM-2"].witness(without="whole_space")
def bent_half_plane() -> Case:
    """The flow bends a half-plane, and a flat box meets it twice."""
    flat = [(-2, 2), ("-1/4", "1/4")]
    readout = [[0, 1], [0, 0]]
    bend = NeuralODE([[1, 0], [0, 1]], ["0", "h1**2"], readout, b_out=[0, 1], domain=flat)
    return {"network": bend}


@LEDGER["SM-4"].witness(without="few_classes")
def triangle() -> Case:
    """Three affine outputs beat a fourth everywhere but in a triangle."""
    return {"network": MLP.of([[[0, 0], [1, 0], [0, 1], [-1, -1]]], [[1, 0, 0, 0]])}
