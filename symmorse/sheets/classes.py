"""Problems on decision regions."""

from random import Random

from symmorse.analysis import betti_numbers
from symmorse.exact import Matrix
from symmorse.networks import MLP, Layer
from symmorse.regions import decision_regions
from symmorse.sheets.problem import Problem, combination, coordinates, number, unimodular

_ABSOLUTE_VALUES = "Since $relu(t) + relu(−t) = |t|$"


def _folding(W: Matrix) -> Layer:
    return Layer([[side * w for w in row] for row in W.rows for side in (1, -1)], None, "relu")


def regions(random: Random) -> Problem:
    W, p, q = unimodular(random), random.choice([1, 2]), random.choice([-2, -1, -1, 0, 1])
    level = random.choice([-1, 0, 1, 2] if q < 0 else [0, 1, 2])
    network = MLP([_folding(W), Layer([[p, p, q, q], [0] * 4], [0, level])])
    lead = combination([p, q], ["|u|", "|v|"])
    if q < 0 and level >= 0:
        counts = [2, 1 if level else 2]
        why = "Class 0 misses the line $u = 0$, and is convex on each side of it. " + (
            "Class 1 holds that line, and each of its points can slide to it along $u$."
            if level
            else "Class 1 misses the line $v = 0$ in the same way: the tie at the origin cuts it."
        )
    elif q < 0:
        counts = [1, 2]
        why = (
            "Class 1 misses the line $v = 0$, and is convex on each side of it. Class 0 holds that "
            "line, and each of its points can slide to it along $v$."
        )
    else:
        counts = [1 if q else 2, int(level > 0)]
        why = (
            "Class 1 is convex, as a sublevel set of a convex function"
            + ("" if level else ", and is empty")
            + ". "
        )
        why += (
            "Class 0 is the outside of a bounded convex set."
            if q
            else "Class 0 is two half-planes."
        )
    solution = (
        f"Put {coordinates(W)}, which is a homeomorphism of the plane.",
        f"{_ABSOLUTE_VALUES}, class 0 is where ${lead} > {number(level)}$, and class 1 where it is "
        "less.",
        why,
        "The hidden layer is wider than the input, so Le and Phung's theorems on pyramids say "
        "nothing.",
    )
    return Problem(
        network,
        "A point is in class $k$ if output $k$ alone is largest. Sketch both classes in $ℝ²$, and "
        "count the connected components of each.",
        solution,
        f"Class 0 has {counts[0]} and class 1 has {counts[1]}.",
        decision_regions(network).counts == counts,
    )


def shape(random: Random) -> Problem:
    W, middle, reach = unimodular(random), random.choice([1, 2, 3]), random.choice([1, 1, 2])
    second = Layer([[1] * 4, [-1] * 4], [-middle, middle], "relu")
    network = MLP([_folding(W), second, Layer([[0, 0], [1, 1]], [reach, 0])])
    inner, outer = middle - reach, middle + reach
    betti = [[1, int(inner >= 0)], [1 + (inner > 0), 1]]
    inside = {
        1: f"a ring. Class 1 is the square $r < {inner}$ together with the outside $r > {outer}$",
        0: f"a square without its centre, which is a tie. Class 1 is the outside $r > {outer}$",
        -1: f"a whole square. Class 1 is the outside $r > {outer}$",
    }[(inner > 0) - (inner < 0)]
    solution = (
        f"Put {coordinates(W)}, and $r = |u| + |v|$.",
        f"{_ABSOLUTE_VALUES}, the outputs are ${reach}$ and $|r − {middle}|$.",
        f"Class 0 is where ${number(inner)} < r < {outer}$: {inside}.",
        "A ring, a punctured square and the outside of a square each shrink onto a loop.",
    )
    return Problem(
        network,
        "Find the Betti numbers $b₀$ (pieces) and $b₁$ (holes) of each class in $ℝ²$.",
        solution,
        f"$(b₀, b₁)$ is $({betti[0][0]}, {betti[0][1]})$ for class 0 and $({betti[1][0]}, "
        f"{betti[1][1]})$ for class 1.",
        [*map(list, betti_numbers(network).betti or [])] == betti,
    )
