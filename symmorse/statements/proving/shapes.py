"""The family of networks that a statement is to be proved for."""

from __future__ import annotations

import re
from fractions import Fraction

from symmorse.exact.intervals import LINE, POSITIVE
from symmorse.networks import Activation, ActivationLike, activation
from symmorse.statements.proving.unknowns import AnyActivation

_MEMBERS = ("tanh", "sigmoid", *({"expr": f} for f in ("-tanh(t)", "t**3", "t**2", "t + t**3")))
_ABSTRACT = {
    ("", "any"): ("any σ", LINE, False),
    (">0", "increasing"): ("any σ with σ′ > 0", POSITIVE, True),
    ("<0", "decreasing"): ("any σ with σ′ < 0", -POSITIVE, True),
    ("≠0", "!=0", "regular"): ("any σ with σ′ ≠ 0", LINE, True),
}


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
