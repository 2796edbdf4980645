"""Networks of a shape that the author of a statement fixes.

Each strategy mixes ordinary weights with those of the default search: weights that are bred for
many critical points or components, and weights that make the centre of the domain critical,
degenerate or a tie.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, cast

from symmorse.errors import InputError, quoted
from symmorse.lazy import st
from symmorse.networks import (
    MLP,
    Activation,
    ActivationLike,
    Architecture,
    Box,
    DomainLike,
    Graph,
    activation,
)
from symmorse.statements.strategies.aims import specimen_of
from symmorse.statements.strategies.basic import SMOOTH, composite, width_lists
from symmorse.statements.strategies.breeding import bred
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.designs import Biases, Design, Form

BREEDING = 0.5


class _AtTheCentre(Choices):
    """The constructions are about the point that `points` draws most often."""

    def point(self, inputs: int, domain: Box | None) -> tuple[Fraction, ...]:
        return domain.centre if domain else (Fraction(0),) * inputs


def at_the_centre(draw: st.DrawFn) -> Choices:
    return _AtTheCentre(Choices.drawn_by(draw).integer)


def as_activations(options: Sequence[ActivationLike]) -> tuple[Activation, ...]:
    """A list of descriptions, or just one."""
    is_list = isinstance(options, Sequence) and not isinstance(options, str)
    return tuple(map(activation, options if is_list else [options]))


def _palette(
    options: Sequence[ActivationLike], count: int, choices: Choices
) -> tuple[Activation, ...]:
    known = as_activations(options)
    return tuple(choices.pick(known) for _ in range(max(1, count)))


def checked_widths(widths: Sequence[int], least: int) -> tuple[int, ...]:
    if len(widths) < least or not all(isinstance(w, int) and w > 0 for w in widths):
        raise InputError(f"expected {least} or more positive widths, got {quoted(widths)}")
    return tuple(widths)


def _network(design: Design, full_rank: bool | None, choices: Choices) -> Any:
    if full_rank is False:  # no construction, which could give the matrix its rank back
        deficient = choices.integer(0, len(design.shapes) - 1)
        return replace(design, deficient=deficient).plain(choices).network
    # Mended ranks keep plain weights from being trivial. Bred ones are not, and do better without.
    if choices.chance(BREEDING):
        random = _AtTheCentre(choices.scrambled().integer)
        return bred(replace(design, full_rank=full_rank or random.chance(0.25)), random).network
    design = replace(design, full_rank=full_rank or not choices.chance(0.25))
    return specimen_of(design, choices, breeding=0).network


@composite
def mlps(
    draw: st.DrawFn,
    widths: Sequence[int] | None = None,
    kind: Architecture | str | None = None,
    activations: Sequence[ActivationLike] = SMOOTH,
    full_rank: bool | None = None,
    outputs: int = 1,
    domain: DomainLike = None,
    zero_biases: bool = False,
) -> MLP:
    """An MLP with these layer widths, as in `MLP.symbolic`, or with widths of this kind.

    Every layer but the last has one of the activations. With `full_rank` True every matrix has it,
    with False at least one does not.
    """
    choices = at_the_centre(draw)
    inputs, *hidden, last = checked_widths(widths or draw(width_lists(kind, outputs=outputs)), 2)
    design = Design(
        inputs,
        tuple(hidden),
        last,
        _palette(activations, len(hidden), choices),
        biases=Biases.ZERO if zero_biases else Biases.ANY,
        box=Box.of(domain, inputs),
    )
    return cast(MLP, _network(design, full_rank, choices))


@composite
def residual_networks(
    draw: st.DrawFn,
    widths: Sequence[int] | None = None,
    activations: Sequence[ActivationLike] = SMOOTH,
    full_rank: bool | None = None,
    outputs: int = 1,
    domain: DomainLike = None,
) -> Graph:
    """Blocks h ↦ h + Vσ(Wh + b) + c, then a read-out.

    The widths are those of the input, of each block's hidden layer, and of the output.
    """
    choices = at_the_centre(draw)
    drawn = widths or [*(choices.integer(1, 3) for _ in range(choices.integer(2, 3))), outputs]
    inputs, *hidden, last = checked_widths(drawn, 3)
    palette, box = _palette(activations, len(hidden), choices), Box.of(domain, inputs)
    design = Design(inputs, tuple(hidden), last, palette, form=Form.RESIDUAL, box=box)
    return cast(Graph, _network(design, full_rank, choices))
