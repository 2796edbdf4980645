"""Results in words, for the claims that have no evidence."""

from collections.abc import Iterator

from symmorse.analysis import Analysis
from symmorse.analysis.shape import Shape
from symmorse.regions.result import DecisionRegions
from symmorse.topology import CriticalCells


def in_words(result: Analysis) -> Iterator[str]:
    found = result.critical_points
    if result.existence is not None and result.existence.is_proved:
        yield "the flow reaches its end from the whole domain"
    if found and (found.points or found.complete):
        amount = f"{'exactly' if found.complete else 'at least'} {len(found.points)}"
        yield f"the number of critical points is {amount}"
    if result.regions and (result.regions.components or result.regions.complete):
        yield counts_in_words(result.regions)
    if result.constant is not None:
        yield f"the map is {'' if result.constant else 'not '}constant"
    if result.morse_class:
        yield f"the class is {result.morse_class}"


def counts_in_words(found: DecisionRegions) -> str:
    bounds = (
        str(least) if least == most else f"{least} to {'any' if most is None else most}"
        for least, most in found.bounds
    )
    return f"the classes have {', '.join(bounds)} components"


def cells_in_words(found: CriticalCells | None) -> Iterator[str]:
    if found and found.complete:
        yield f"the number of critical cells is {len(found.cells)}"


def shape_in_words(result: Shape) -> Iterator[str]:
    """All but the extrema, and the Betti numbers if they are complete."""
    if (betti := result.betti_numbers) and not betti.complete:
        for label, numbers in enumerate(betti.classes):
            if numbers is not None:
                yield f"class {label} has Betti numbers {numbers}"
        if betti.components:
            yield f"the classes have at least {len(betti.components)} components in all"
    if result.barcode and result.barcode.complete:
        yield f"the number of bars in the barcode is {len(result.barcode.bars)}"
    elif result.barcode and result.barcode.connections:
        yield f"the number of saddles shown to join minima is {len(result.barcode.connections)}"
    yield from cells_in_words(result.critical_cells)
    if result.sample_groups:
        yield f"the number of groups of samples is {len(result.sample_groups.groups)}"
