"""What the weights of a design are chosen for, and how often each aim is taken."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from symmorse.statements.strategies import coincidences, vector_fields
from symmorse.statements.strategies.breeding import bred
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.designs import Biases, Design, Form
from symmorse.statements.strategies.specimens import Specimen

Construction = Callable[[Specimen, Choices], Specimen]


def as_drawn(specimen: Specimen, choices: Choices) -> Specimen:
    return specimen


OF_ANY: tuple[Construction, ...] = (
    as_drawn,
    as_drawn,
    coincidences.levelled,
    coincidences.cancelling,
)
OF_FUNCTIONS = (
    *OF_ANY,
    *(coincidences.critical, coincidences.critical, coincidences.degenerate),
    *(coincidences.mirrored, coincidences.repeated, coincidences.tied),
)
OF_CLASSIFIERS = (
    *OF_ANY,
    *(coincidences.tied, coincidences.tied, coincidences.tied),
    *(coincidences.mirrored, coincidences.repeated, coincidences.critical),
)
OF_PRODUCTS = (coincidences.cancelling,) * 6
"""For designs in which two matrices meet with no activation between them."""
OF_FLOWS: tuple[Construction, ...] = (as_drawn, vector_fields.critical)


def specimen_of(design: Design, choices: Choices, breeding: float) -> Specimen:
    """A network of this design. `breeding` is the chance that it is bred for a large count."""
    if design.form == Form.FLOW:
        specimen, aims = vector_fields.flowing(design, choices), OF_FLOWS
    elif choices.chance(breeding):
        return bred(design, choices)
    else:
        specimen = design.plain(choices)
        aims = OF_FUNCTIONS if design.outputs == 1 else OF_CLASSIFIERS
        aims += OF_PRODUCTS if design.form == Form.BLOCKS else ()
    aim, origin = choices.pick(aims), tuple(0 * t for t in specimen.points[0])
    is_pinned = design.biases == Biases.ZERO and aim is not as_drawn  # only biases move a point
    if is_pinned and (design.domain is None or origin in design.domain):
        specimen = replace(specimen, points=(origin, *specimen.points[1:]))
    built = aim(specimen, choices)
    return replace(built, layers=design.mended(built.layers))
