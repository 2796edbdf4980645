"""Problems on ranks and on the chain rule."""

from fractions import Fraction
from itertools import combinations
from random import Random

from symmorse import morse
from symmorse.enclosure import jacobian_at
from symmorse.exact import Matrix, ball
from symmorse.networks import MLP
from symmorse.sheets.problem import Problem, number


def _row(random: Random, size: int) -> list[int]:
    return [random.choice([-2, -1, 1, 2, 3]) for _ in range(size)]


def _listed(entries: tuple[Fraction, ...] | list[int]) -> str:
    return f"({', '.join(map(number, entries))})"


def ranks(random: Random) -> Problem:
    first, v, factor = _row(random, 3), _row(random, 2), random.choice([-2, -1, 2])
    W = Matrix([first, random.choice([_row(random, 3), [factor * w for w in first]])])
    network = MLP.of([W, [v]], activation="tanh")
    minors = {pair: W.select(columns=pair).det() for pair in combinations(range(3), 2)}
    if (pair := next((pair for pair, minor in minors.items() if minor), None)) is not None:
        answer, expected = "It applies, so $Φ$ is of class C1.", "C1"
        solution = [
            f"Columns {pair[0] + 1} and {pair[1] + 1} of $W₁$ have the determinant "
            f"${number(minors[pair])}$, so $rank W₁ = 2$. The row $W̃₁$ is not zero.",
            "The widths 3-2-1 never increase, both matrices have full rank, and $tanh′ > 0$.",
        ]
    else:
        ratio = W[1, 0] / W[0, 0]
        p, q = v[0], v[1] * ratio
        # p sech²(s) + q sech²(ratio·s) runs from p + q at 0 to the sign of its slower term.
        has_zero = p + q == 0 or (abs(ratio) != 1 and (p + q) * (p if abs(ratio) > 1 else q) < 0)
        expected = "C3" if has_zero else "C1"
        answer = f"It does not apply. The class is {expected}."
        solution = [
            f"Row 2 of $W₁$ is ${number(ratio)}$ times row 1, so $rank W₁ = 1$, which is not full.",
            f"So $Φ(x) = g(s)$ for $s = {_listed(W.rows[0])}·x$, and "
            f"$g′(s)/tanh′(s) = {number(p)} + ({number(q)})·r(s)$, where "
            f"$r(s) = tanh′({number(ratio)}s)/tanh′(s)$.",
            _range_of_ratio(ratio),
            "So $g′$ has a zero, and the whole plane on which $s$ has that value is critical. A "
            "critical point that is not isolated is degenerate."
            if has_zero
            else "So $g′$ has no zero, although the theorem does not say so.",
        ]
    question = (
        "Find the ranks of the weight matrices. Does Kuehn and Kuntz's Theorem 3.16 apply? Is $Φ$ "
        "of class C1, C2 or C3 on $ℝ³$?"
    )
    is_confirmed = morse.critical_points(network).morse_class == expected
    return Problem(network, question, tuple(solution), answer, is_confirmed)


def _range_of_ratio(ratio: Fraction) -> str:
    if abs(ratio) == 1:
        return "Here $r = 1$ throughout, since $tanh′$ is even."
    values = "(0, 1]" if abs(ratio) > 1 else "[1, ∞)"
    return f"The function $r$ is even and monotone in $|s|$, and takes every value in ${values}$."


def gradients(random: Random) -> Problem:
    name, slope = random.choice([("tanh", Fraction(1)), ("sigmoid", Fraction(1, 4))])
    W, v, x = Matrix([_row(random, 2) for _ in range(3)]), _row(random, 3), _row(random, 2)
    network = MLP.of([W, [v]], [[-a for a in W @ x], [0]], name)
    gradient = (Matrix([v]) @ W * slope).entries
    solution = (
        "By the chain rule $∇Φ(x)ᵀ = W̃₁ Ψ W₁$, where $Ψ$ is the diagonal matrix of the slopes "
        "$σ′(aᵢ)$ at $a = W₁x + b₁$.",
        f"At this point $a = 0$, and ${name}′(0) = {slope}$. So $Ψ$ is ${slope}$ times the "
        "identity.",
        f"The product $W̃₁W₁$ is ${_listed((Matrix([v]) @ W).entries)}$.",
    )
    verdict = "not critical" if any(gradient) else "critical"
    enclosed = zip(jacobian_at(network, x).entries(), gradient, strict=True)
    return Problem(
        network,
        f"Compute $∇Φ$ at $x = {_listed(x)}$ as a product of matrices. Is the point critical?",
        solution,
        f"$∇Φ(x) = {_listed(gradient)}$, so the point is {verdict}.",
        all(found.contains(ball(entry)) for found, entry in enclosed),
    )
