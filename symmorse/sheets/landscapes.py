"""Problems on critical points: of MLPs, of families, of residual blocks and of flows."""

from fractions import Fraction
from random import Random

from symmorse import morse
from symmorse.networks import MLP, Graph, Input, Layer, Network, NeuralODE
from symmorse.sheets.problem import Problem, combination, coordinates, number, unimodular

_KINDS = ("a minimum", "a saddle", "a maximum")


def _indices(network: Network) -> list[int | None] | None:
    found = morse.critical_points(network)
    return [point.index for point in found.points] if found.complete else None


def _holds(network: Network, place: Fraction) -> bool:
    ((low, high),) = morse.critical_points(network).points[0].box
    return low <= place <= high


def critical_points(random: Random) -> Problem:
    W, signs = unimodular(random), random.choices([1, -1], k=2)
    (a, b), (c, d) = ([sign * size for size in random.sample([1, 2, 3], 2)] for sign in signs)
    rows = [[side * w for w in row] for row in W.rows for side in (1, -1)]
    network, index = MLP.of([rows, [[a, b, c, d]]], activation="softplus"), signs.count(-1)
    u, v = f"log({Fraction(b, a)})", f"log({Fraction(d, c)})"
    x = ", ".join(combination(row, [u, v]) for row in W.inverse().rows)
    f = combination([a, b], ["softplus(u)", "softplus(−u)"])
    g = combination([c, d], ["softplus(v)", "softplus(−v)"])
    bends = " and ".join(
        f"${name} {'>' if s > 0 else '<'} 0$" for name, s in zip(("f″", "g″"), signs, strict=True)
    )
    solution = (
        f"Put {coordinates(W)}. This is invertible, and $Φ = f(u) + g(v)$ with $f(u) = {f}$ and "
        f"$g(v) = {g}$.",
        "Since $softplus′(u) = e^u/(1 + e^u)$, we get $f′(u) = "
        f"({combination([a, -b], ['e^u', ''])})/(1 + e^u)$. "
        f"It vanishes only at $u = {u}$. Likewise $g′$ vanishes only at $v = {v}$.",
        f"The Hessian in $(u, v)$ is diagonal, with {bends}, as $softplus″ > 0$. A linear change "
        "of "
        "coordinates keeps the number of negative eigenvalues.",
    )
    return Problem(
        network,
        "Find every critical point of $Φ$ on $ℝ²$, in closed form, with its Morse index.",
        solution,
        f"There is one, at $x = ({x})$. It has index {index}, so it is {_KINDS[index]}, and $Φ$ is "
        "of class C2.",
        _indices(network) == [index],
    )


def families(random: Random) -> Problem:
    w, v, b = random.choice([1, 2, 3]), random.choice([1, 2, 3]), random.choice([-1, 0, 1, 2])
    network = MLP([Layer([[w], [1]], [b, 0], ["tanh", "identity"]), Layer([[v, "alpha"]])])
    a, end = combination([w, b], ["x", ""]), -v * w
    expected = {end - 1: [], end: [None], Fraction(end, 2): [0, 1], 0: [], 1: []}
    solution = (
        f"$Φ′(x) = {combination([v * w], [f'tanh′({a})'])} + α$, and $tanh′ = 1 − tanh²$ takes the "
        "value 1 once, at 0, "
        "and each value in $(0, 1)$ twice.",
        f"So $Φ′$ has two zeros for ${number(end)} < α < 0$, one for $α = {number(end)}$, and none "
        "otherwise.",
        f"$Φ″$ is a multiple of $tanh({a})·tanh′({a})$, which vanishes only where ${a} = 0$. That "
        "is "
        f"the critical point for $α = {number(end)}$: a fold, in which a minimum and a maximum "
        "meet. As $α$ "
        "rises to 0 they leave for infinity.",
    )
    return Problem(
        network,
        "For which real $α$ is $Φ$ of class C1, C2 and C3? What happens to the critical points at "
        "each change of class?",
        solution,
        f"C2 for ${number(end)} < α < 0$, C3 for $α = {number(end)}$, and C1 for all other $α$.",
        all(_indices(network.substitute({"alpha": t})) == expected[t] for t in expected),
    )


def residual(random: Random) -> Problem:
    w = random.choice([1, 2, 4])
    product = Fraction(random.choice(["-4", "-4/3", "-9/8", "-1/2", "1/2", "3"]))
    x = Input(1)
    network = Graph(x + x.dense([[w]], activation="tanh").dense([[product / w]]))
    a = combination([w], ["x"])
    contraction = "so $g$ is a contraction" if abs(product) < 1 else "so $g$ is no contraction"
    solution = [
        f"$g′(x) = {combination([product], [f'tanh′({a})'])}$, and $0 < tanh′ ≤ 1$. The largest "
        "$|g′|$ is "
        f"${abs(product)}$, {contraction}."
    ]
    if product > -1:
        solution.append(
            f"$Φ′ = 1 + g′ ≥ {min(1, 1 + product)}$. So $Φ$ increases strictly, and since $g$ is "
            "bounded it is onto."
        )
        answer = "$Φ$ is invertible and has no critical point."
        answer += " A contraction is sufficient, but not necessary." * (product > 1)
    else:
        root = f"artanh(√({1 + 1 / product}))" + (f"/{w}" if w > 1 else "")
        solution.append(
            f"$Φ′ = 0$ means $1 − tanh²({a}) = {-1 / product}$. Between the two roots $Φ′ < 0$, "
            "and outside $Φ′ > 0$."
        )
        answer = f"$Φ$ is not invertible. It has a maximum at $−{root}$ and a minimum at ${root}$."
    return Problem(
        network,
        "This is a residual block $Φ(x) = x + g(x)$. Is $g$ a contraction? Is $Φ$ invertible? Find "
        "its critical points.",
        tuple(solution),
        answer,
        _indices(network) == ([] if product > -1 else [1, 0]),
    )


def flows(random: Random) -> Problem:
    c, T, k = random.choice([-3, -1, 1, 2]), random.choice([1, 2]), random.choice([-4, -2, 1, 6])
    rate = random.choice([-1, 1, 2])
    network = NeuralODE([[1], [0], [1]], ["0", f"{c}*h1**2", f"{rate}*h3"], [[k, 1, 0]], T=T)
    index, place = int(c < 0), Fraction(-k, 2 * c * T)
    solution = (
        f"The states solve one after another: $h₁ = x$, $h₂ = {combination([c], ['t x²'])}$ and "
        f"$h₃ = x e^{{{combination([rate], ['t'])}}}$. So $Φ(x) = "
        f"{combination([c * T, k], ['x²', 'x'])}$.",
        f"$∂f/∂h$ has the trace ${number(rate)}$, so Liouville's formula gives $det Y(T) = "
        f"e^{{{number(rate * T)}}}$.",
        "The flow is invertible, but it bends the line of inputs in $ℝ³$, and the read-out sees "
        "the "
        "bend as a fold. With as many states as inputs and full rank that could not happen.",
    )
    return Problem(
        network,
        "Solve the equation and find the critical points of $Φ$. Compute $det Y(T)$, where "
        "$Y = ∂h(t)/∂h(0)$. Why does an invertible flow allow a critical point here?",
        solution,
        f"The one critical point is $x = {number(place)}$, {_KINDS[2 * index]}, and $det Y(T) = "
        f"e^{{{number(rate * T)}}}$.",
        _indices(network) == [index] and _holds(network, place),
    )
