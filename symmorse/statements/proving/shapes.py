"""The family of networks that a statement is to be proved for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction

from symmorse.errors import InputError, quoted
from symmorse.exact.intervals import LINE, POSITIVE
from symmorse.networks import Activation, ActivationLike, activation
from symmorse.statements.proving.unknowns import AnyActivation

MOST_WEIGHTS = 2000
_MEMBERS = ("tanh", "sigmoid", *({"expr": f} for f in ("-tanh(t)", "t**3", "t**2", "t + t**3")))
_ABSTRACT = {
    ("", "any"): ("any σ", LINE, False),
    (">0", "increasing"): ("any σ with σ′ > 0", POSITIVE, True),
    ("<0", "decreasing"): ("any σ with σ′ < 0", -POSITIVE, True),
    ("≠0", "!=0", "regular"): ("any σ with σ′ ≠ 0", LINE, True),
}


def widths_of(widths: str | Sequence[int]) -> list[int]:
    """Read "3-2-1" or [3, 2, 1]: the input width, then that of each layer."""
    text = widths if isinstance(widths, str) else "-".join(map(str, widths))
    if not re.fullmatch(r"[1-9][0-9]{0,5}([-–, ]+[1-9][0-9]{0,5})+", text.strip()):
        raise InputError(f"widths: expected two or more, as in 3-2-1, got {quoted(text)}")
    sizes = list(map(int, re.findall("[0-9]+", text)))
    if (weights := sum(map(int.__mul__, sizes, sizes[1:], strict=False))) > MOST_WEIGHTS:
        raise InputError(f"widths: {text} has {weights:,} weights; the limit is {MOST_WEIGHTS:,}")
    return sizes


def activation_of(description: ActivationLike) -> Activation:
    """As `activation` does, but also "any", "increasing" or "any σ with σ′ > 0" and the like."""
    if isinstance(description, str):
        words = re.sub(r"^any\b|\bwith\b|σ|sigma|['′\s]", "", description.strip().lower())
        for names, abstract in _ABSTRACT.items():
            if words in names and description.strip():
                return AnyActivation(*abstract)
    return activation(description)


def members_of(sigma: Activation) -> list[Activation]:
    """Activations to look for a counterexample with."""
    if not isinstance(sigma, AnyActivation):
        return [sigma]
    slopes = sigma.bounds(1)
    return [
        member
        for member in map(activation, _MEMBERS)
        if (not sigma.regular or member.is_regular().is_proved)
        and (member.exact(Fraction(0), 1) or 0) in slopes
    ]
