"""One timing of a peer: `PYTHON THIS affinitree|relucent|maingo FILE`.

It runs in the peer's own interpreter, which has no symmorse, and prints JSON on its last line. The
peers work in floats. With several outputs they take output 0 less output 1.
"""

import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np


def of_peer(python, peer, file):
    """The peer's answer and its CPU seconds."""
    done = subprocess.run(
        [python, "-P", __file__, peer, file], capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def cpu_seconds():
    return sum(os.times()[:4])


def scalar_layers(description):
    layers = [
        (np.array(layer["W"], float), np.array(layer["b"], float), layer.get("activation"))
        for layer in description["layers"]
    ]
    W, b, _ = layers.pop()
    signs = np.array([[1, -1, *[0] * len(b)]])[:, : len(b)]
    return [*layers, (signs @ W, signs @ b, None)]


def affinitree_count(description):
    """Of the linear regions."""
    from affinitree import AffFunc, AffTree, Architecture, Polytope, builder

    layers, start = scalar_layers(description)[:-1], cpu_seconds()
    inputs = layers[0][0].shape[1]
    steps = Architecture(inputs)
    for W, b, activation in layers:
        steps.linear(AffFunc.from_mats(W, b))
        if activation == "relu":
            steps.relu()
        else:
            steps.leaky_relu(float(Fraction(activation["alpha"])))
    tree = None
    if sides := description.get("domain"):
        box = Polytope.hyperrectangle(inputs, [(float(low), float(high)) for low, high in sides])
        tree = AffTree.from_poly(box, AffFunc.identity(inputs), None)
    return builder.from_layers(steps, tree, None).num_terminals(), cpu_seconds() - start


def relucent_betti(description):
    """Of the decision boundary, on all of Rⁿ."""
    import relucent

    layers = scalar_layers(description)
    model = relucent.mlp(widths=[layers[0][0].shape[1], *(len(b) for _, b, _ in layers)])
    linear = (part for part in model.layers.values() if hasattr(part, "weight"))
    for part, (W, b, _) in zip(linear, layers, strict=True):
        part.weight[...] = W
        part.bias[...] = b.reshape(part.bias.shape)
    start = cpu_seconds()
    regions = relucent.Complex(relucent.add_output_relu(model))
    regions.bfs(nworkers=1, verbose=0)
    boundary = regions.boundary_complex(regions.n - 1, verbose=0)
    return boundary.betti_numbers(verbose=0, nworkers=1), cpu_seconds() - start


def maingo_minimum(description):
    """On the box, to a gap of 10⁻⁶."""
    import maingopy

    layers = scalar_layers(description)
    functions = {"tanh": maingopy.tanh, "relu": lambda t: maingopy.max(t, 0.0), None: lambda t: t}

    class Network(maingopy.MAiNGOmodel):
        def get_variables(self):
            sides = (maingopy.Bounds(*side) for side in description["domain"])
            return [maingopy.OptimizationVariable(side, maingopy.VT_CONTINUOUS) for side in sides]

        def evaluate(self, h):
            for W, b, name in layers:
                sums = (
                    sum((w * t for w, t in zip(row, h, strict=True)), bias)
                    for row, bias in zip(W.tolist(), b.tolist(), strict=True)
                )
                h = list(map(functions[name], sums))
            answer = maingopy.EvaluationContainer()
            (answer.objective,) = h
            return answer

    network, start = Network(), cpu_seconds()
    solver = maingopy.MAiNGO(network)
    solver.set_option("epsilonA", 1e-6)
    solver.set_option("epsilonR", 1e-9)
    solver.set_option("LBP_solver", maingopy.LBP_SOLVER_CLP)
    solver.set_option("loggingDestination", maingopy.LOGGING_NONE)
    solver.set_option("writeResultFile", False)
    solver.solve()
    return solver.get_objective_value(), cpu_seconds() - start


if __name__ == "__main__":
    peers = {"affinitree": affinitree_count, "relucent": relucent_betti, "maingo": maingo_minimum}
    print(json.dumps(peers[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text()))))
