"""Random branched networks, each with a NumPy function that is written beside it."""

import numpy as np

from symmorse import Graph, Input, concatenate

FUNCTIONS = {
    "tanh": np.tanh,
    "relu": lambda t: np.maximum(t, 0),
    "sin": np.sin,
    "silu": lambda t: t / (1 + np.exp(-t)),
}
SMOOTH_STEPS = ("dense", "dense", "add", "multiply", "join", "pick", "norm", "tanh", "sin", "silu")
LINEAR_STEPS = ("dense", "dense", "add", "join", "pick", "relu", "relu", "clip")


def random_graph(random, kinds=SMOOTH_STEPS + LINEAR_STEPS, steps=9, inputs=None, outputs=None):
    pool = [(Input(inputs or random.randint(1, 3)), lambda x: x)]
    for _ in range(steps):
        pool.append(_step(random, random.choice(kinds), pool[-1], random.choice(pool)))
    node, function = _dense(random, *pool[-1], outputs or random.randint(1, 2))
    return Graph(node), function


def _dense(random, u, f, size):
    W = np.array([[random.randint(-4, 4) / 4 for _ in range(u.size)] for _ in range(size)])
    b = np.array([random.randint(-4, 4) / 4 for _ in range(size)])
    return u.dense(W, b), lambda x: W @ f(x) + b


def _step(random, kind, first, second):
    (u, f), (v, g) = first, second
    if kind in ("add", "multiply") and v.size not in (1, u.size):
        v, g = _dense(random, v, g, u.size)
    match kind:
        case "dense":
            return _dense(random, u, f, random.randint(1, 4))
        case "add":
            return u - v / 2, lambda x: f(x) - g(x) / 2
        case "multiply":
            return u * v, lambda x: f(x) * g(x)
        case "join":
            return concatenate([u, v]), lambda x: np.concatenate([f(x), g(x)])
        case "pick":
            return u[::-2], lambda x: f(x)[::-2]
        case "clip":
            return u.clip(-1, "1/2"), lambda x: np.clip(f(x), -1, 0.5)
        case "norm":
            return u.layer_norm("1/8"), lambda x: (f(x) - f(x).mean()) / np.sqrt(f(x).var() + 1 / 8)
    return u.apply(kind), lambda x: FUNCTIONS[kind](f(x))
