"""A wide last hidden layer as a chain of ever narrower stages.

Most vertices come from the last cuts, and each would carry the whole layer. A neuron that has been
cut matters only through its share of the outputs, so it can be summed into them and dropped.
"""

from flint import fmpz_mat

from symmorse.regions.linear.stages import IntegerStage, Ray, identity
from symmorse.regions.linear.zonotopes import direction

NARROW = 24
"""With no more neurons than this left to cut, another stage would cost more than it saves."""


def tapered(wide: IntegerStage, outputs: IntegerStage) -> list[IntegerStage]:
    """Stages with the same kinks, whose result is a positive multiple of that of these two.

    The columns of a link are the neurons that it cuts, those still to come, and the sums so far.
    """
    if len(wide.kinked) <= 2 * max(NARROW, outputs.width):
        return [wide, outputs]
    # Multiples of one neuron make one cut, but only if they are in the same stage.
    parallel: dict[Ray, list[int]] = {}
    for neuron, row in enumerate(wide.rows):
        parallel.setdefault(direction(row), []).append(neuron)
    groups, links = list(parallel.values()), []
    rows, count = dict(enumerate(wide.rows)), outputs.width
    sums = [[0] * wide.matrix.ncols()] * count
    # What is carried must grow like the sums, or it would underflow in the table.
    growth = max(sum(map(abs, row)) for row in outputs.rows) or 1
    while groups:
        half = len(groups) // 2 if len(groups) > NARROW else len(groups)
        now, later = (
            [i for group in part for i in group] for part in (groups[:half], groups[half:])
        )
        falls = (*(wide.falls[i] for i in now), *[wide.rise] * (len(later) + count))
        links.append(
            IntegerStage(fmpz_mat([*(rows[i] for i in (*now, *later)), *sums]), wide.rise, falls)
        )
        carried = [[growth * t for t in unit] for unit in identity(len(falls))[len(now) :]]
        rows, groups = dict(zip(later, carried, strict=False)), groups[half:]
        sums = [
            [*(weights[i] for i in now), *unit[len(now) :]]
            for weights, unit in zip(outputs.rows, carried[-count:], strict=True)
        ]
    return [*links, IntegerStage.plain(fmpz_mat(sums))]
