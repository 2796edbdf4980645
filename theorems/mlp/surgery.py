"""Loading, cutting, extending and classifying MLPs, for Kuehn and Kuntz's statements."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from symmorse import (
    MLP,
    Box,
    Budget,
    CriticalPoints,
    Diagram,
    Layer,
    Matrix,
    Vector,
    Verdict,
    conditions,
    example,
    families,
    morse,
)
from symmorse.lazy import sympy
from symmorse.networks import IDENTITY, layered

STEPS_PER_CASE = 20_000
STEPS_PER_DIAGRAM = 2_000_000


def mlp_example(name: str) -> MLP:
    return layered(example(name))


def classified(network: MLP, budget: Budget | None = None) -> CriticalPoints:
    """By the raw engine, which knows no theorem."""
    return morse.critical_points(network, budget or Budget(steps=STEPS_PER_CASE))


def is_of_class(network: MLP, *classes: str, budget: Budget | None = None) -> Verdict:
    return conditions.has_class(classified(network, budget), *classes)


def classes_along(family: MLP, symbol: str, low: int, high: int) -> Diagram:
    return families.diagram(family, [symbol], Box([(low, high)]), Budget(steps=STEPS_PER_DIAGRAM))


def intervals_text(diagram: Diagram) -> str:
    """The class and the number of critical points on each proved interval, to seven digits."""
    lines = []
    for cell in diagram.cells:
        low, high = (f"{float(end):.7g}".replace("-", "−") for end in diagram.interval(cell))
        count = f", {sum(cell.indices)} critical point{'s' * (sum(cell.indices) != 1)}"
        lines.append(f"from {low} to {high}: {cell.morse_class}{count * any(cell.indices)}")
    return "; ".join(lines)


def centre(network: MLP) -> Vector:
    return network.domain.centre if network.domain else (Fraction(0),) * network.inputs


def around(network: MLP, x: Vector, reach: Fraction) -> Box:
    """The part of the domain within this distance of x in each coordinate."""
    cube = [(t - reach, t + reach) for t in x]
    walls = network.domain.sides if network.domain else cube
    return Box((max(a, low), min(b, high)) for (a, b), (low, high) in zip(cube, walls, strict=True))


def chain(network: MLP) -> list[Layer]:
    """The layers V₁…V₂L of the paper, so that layer l has width dₗ."""
    return [layer for block in network.blocks for layer in block]


def with_shortcut(layers: Iterable[Layer], shortcut: Matrix) -> list[Layer]:
    """Layers that compute x ↦ Φ(x) + Sx, by carrying Sx along in identity neurons."""
    extra, carried = shortcut.shape[0], list[Layer]()
    for layer in layers:
        if carried:
            lower = Matrix.zeros(extra, layer.inputs).beside(Matrix.identity(extra))
            W = layer.W.beside(Matrix.zeros(layer.outputs, extra)).above(lower)
        else:
            W = layer.W.above(shortcut)
        bias = layer.b.above(Matrix.zeros(extra, 1))
        carried.append(Layer(W, bias, [*layer.sigmas, *[IDENTITY] * extra]))
    return [*carried, Layer(Matrix.identity(extra).beside(Matrix.identity(extra)))]


def one_block(
    weights: Sequence[int], biases: Sequence[int], outer: Sequence[int], activation: object
) -> list[Layer]:
    """u ↦ Σ outerᵢ σ(weightᵢ u + biasᵢ), for one input."""
    return [Layer([[w] for w in weights], biases, activation), Layer([outer])]


def with_outer_symbols(network: MLP) -> MLP:
    """The paper's w̃₁ and w̃₂, for the v1 and v2 that are easier to type in a file."""
    first, second = sympy.symbols("w̃1 w̃2", real=True)
    return network.substitute({"v1": first, "v2": second})
