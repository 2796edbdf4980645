"""One timing of a peer, for `tests.benchmarks.topology`: `PYTHON THIS relucent|maingo FILE`.

It runs in the peers' own interpreter, which has no symmorse, and prints JSON on its last line. Both
peers work in floats. With several outputs they take output 0 less output 1.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np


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
    peer = {"relucent": relucent_betti, "maingo": maingo_minimum}[sys.argv[1]]
    print(json.dumps(peer(json.loads(Path(sys.argv[2]).read_text()))))
