"""Critical points: beside IBEX, by activation, on branched networks, and on the hard cases.

    python3.11 -m venv ibex && ibex/bin/pip install --no-deps codac==1.5.7 numpy
    python -m tests.benchmarks.critical_points --ibex ibex/bin/python [--only PART] [NAME ...]

Times are CPU seconds on one thread. IBEX has no build for a current Python, so it runs in an
interpreter of its own. It gets the back-propagated gradient, HC4 and interval Newton; its set-up
is not counted, and it only excludes boxes, where symmorse proves points too.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from symmorse.morse import critical_points
from symmorse.networks import MLP, Layer, load
from symmorse.networks.operations import Node
from tests.oracles.box_search import residual_network

CASES = Path(__file__).parents[1] / "cases"
HEADLINE = [
    "camel-2-32-sigmoid",
    "camel-2-32-32-tanh",
    "mueller-2-32-32-softplus",
    "styblinski-4-32-softplus",
]
ACTIVATIONS = ["tanh", "gelu", "gelu_tanh", "silu", "mish", "sin"]
BRANCHED = {
    "12 tanh blocks of width 8": (8, 12),
    "12 tanh blocks of width 32": (32, 12),
    "30 tanh blocks of width 16": (16, 30),
    "4 LayerNorm GELU blocks of width 16": (16, 4, "gelu", Node.layer_norm),
    "4 RMSNorm SiLU blocks of width 16": (16, 4, "silu", Node.rms_norm),
}
# The value and the slope of a neuron in IBEX's language; `value` names the former.
FORMULAS = {
    "tanh": ("tanh({z})", "1-{value}^2"),
    "sigmoid": ("0.5+0.5*tanh(0.5*{z})", "0.25-({value}-0.5)^2"),
    "softplus": ("ln(1+exp({z}))", "0.5+0.5*tanh(0.5*{z})"),
}


def ibex_gradient(network):
    def combination(weights, names):
        return "+".join(f"({w!r})*{name}" for w, name in zip(weights.tolist(), names, strict=True))

    *hidden, last = network.layers
    names = [f"x{i}" for i in range(network.inputs)]
    lines = [f"function gradient({','.join(names)})"]
    for k, layer in enumerate(hidden):
        for j, sigma in enumerate(layer.sigmas):
            z, value = f"z{k}_{j}", f"h{k}_{j}"
            formulas = [text.format(z=z, value=value) for text in FORMULAS[sigma.name]]
            lines.append(f"{z}={combination(layer.W.floats[j], names)}+({layer.b.floats[j, 0]});")
            lines.append(f"{value}={formulas[0]}; s{k}_{j}={formulas[1]};")
        names = [f"h{k}_{j}" for j in range(layer.outputs)]
    pulled = [f"({w})" for w in last.W.floats[0]]
    for k, layer in reversed(list(enumerate(hidden))):
        lines += [f"d{k}_{j}={u}*s{k}_{j};" for j, u in enumerate(pulled)]
        names = [f"d{k}_{j}" for j in range(layer.outputs)]
        pulled = [f"u{k}_{i}" for i in range(layer.inputs)]
        columns = zip(pulled, layer.W.floats.T, strict=True)
        lines += [f"{u}={combination(column, names)};" for u, column in columns]
    return "\n".join([*lines, f"return ({';'.join(pulled)});", "end", ""])


def time_ibex(python, network, seconds):
    """The CPU time, the number of points, and whether the search ended."""
    sides = np.array(network.domain.sides, dtype=float).tolist()
    task = json.dumps([ibex_gradient(network), sides, seconds])
    script = Path(__file__).with_name("ibex.py")
    printed = subprocess.check_output([python, script], input=task, text=True)
    return json.loads(printed.splitlines()[-1])


def time_symmorse(make, seconds):
    network = make()  # afresh, so that nothing about it is cached
    start = time.process_time()
    found = critical_points(network, timeout=seconds)
    return time.process_time() - start, len(found.points), found.complete


def median_of_three(make, seconds):
    return sorted(time_symmorse(make, seconds) for _ in range(3))[1]


def with_peak_memory(make, seconds):
    return *time_symmorse(make, seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def cases(folder, names):
    paths = sorted((CASES / folder).glob("*.json"))
    chosen = (
        path for path in paths if path.stem != "expected" and path.stem in (names or [path.stem])
    )
    return {path.stem: partial(load, path) for path in chosen if isinstance(load(path), MLP)}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def peer(options):
    print("| Case | Points | symmorse (s) | IBEX (s) | Ratio |\n|---|---|---|---|---|")
    ratios = {}
    for name, make in cases("morse", options.names).items():
        ours, count, complete = median_of_three(make, options.seconds)
        theirs, their_count, ended = time_ibex(options.ibex, make(), options.seconds)
        if not complete or (ended and their_count != count):
            raise SystemExit(f"{name}: {count} points, but IBEX has {their_count}")
        ratios[name], over = theirs / ours, "" if ended else "over "
        row(name, count, f"{ours:.3f}", f"{over}{theirs:.2f}", f"{over}{theirs / ours:.0f}")
    if set(HEADLINE) <= set(ratios):
        mean = statistics.geometric_mean(ratios[name] for name in HEADLINE)
        print(f"\nGeometric mean on {', '.join(HEADLINE)}: {mean:.0f}")


def with_activation(sigma):
    network = load(CASES / "morse" / "camel-2-32-32-tanh.json")
    *hidden, last = network.layers
    return network.with_layers([*(Layer(layer.W, layer.b, sigma) for layer in hidden), last])


def activations(options):
    print("| Activation | Points | First search (s) | Later ones (s) |\n|---|---|---|---|")
    for sigma in ACTIVATIONS:
        make = partial(with_activation, sigma)
        first, count, _ = in_own_process(time_symmorse, make, options.seconds)
        row(sigma, count, f"{first:.3f}", f"{median_of_three(make, options.seconds)[0]:.3f}")


def with_memory(makers, seconds):
    print("| Case | Points | Complete | Time (s) | Peak memory (MB) |\n|---|---|---|---|---|")
    for name, make in makers.items():
        spent, count, complete, memory = in_own_process(with_peak_memory, make, seconds)
        row(name, count, "yes" if complete else "no", f"{spent:.2f}", round(memory))


def branched(options):
    makers = {name: partial(residual_network, 0, *shape) for name, shape in BRANCHED.items()}
    with_memory(makers, options.seconds)


def stretch(options):
    with_memory(cases("stretch", options.names), options.seconds)


def main():
    parts = {part.__name__: part for part in (peer, activations, branched, stretch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="saved cases to run; by default all")
    parser.add_argument("--seconds", type=float, default=30, help="limit for each run")
    parser.add_argument("--ibex", metavar="PYTHON", help="an interpreter that has codac 1.5.7")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    if options.only in (None, "peer") and not options.ibex:
        parser.error("give --ibex, or choose another part with --only")
    for name in [options.only] if options.only else parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
