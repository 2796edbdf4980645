"""The activations that `library/networks.v` defines."""

from typing import NamedTuple

from symmorse.certificates.checker.activations import IDENTITY, Activation
from symmorse.certificates.checker.outcomes import UndecidedError


class _Names(NamedTuple):
    in_coq: str
    in_files: str
    has_alpha: bool = False


_NAMES = {
    "tanh": _Names("Tanh", "tanh"),
    "sigmoid": _Names("Sigmoid", "sigmoid"),
    "softplus": _Names("Softplus", "softplus"),
    "linear": _Names("Leaky", "leaky_relu", has_alpha=True),
    "elu": _Names("Elu", "elu", has_alpha=True),
}


def is_in_coq(sigma: Activation) -> bool:
    return sigma.name in _NAMES


def _names(sigma: Activation) -> _Names:
    if not is_in_coq(sigma):
        raise UndecidedError("Coq has only tanh, sigmoid, softplus, ELU and (leaky) ReLU here")
    return _NAMES[sigma.name]


def in_coq(sigma: Activation) -> str:
    if sigma == IDENTITY:
        return "Identity"
    name, _, has_alpha = _names(sigma)
    return f"({name} ({sigma.alpha.p} # {sigma.alpha.q}))" if has_alpha else name


def derivatives_in_coq(sigma: Activation) -> int:
    """How many the library proves that it has. Those with an alpha change their formula at 0."""
    return int(sigma.alpha == 1) if _names(sigma).has_alpha and sigma != IDENTITY else 2


def in_files(sigma: Activation) -> object:
    """As a network file names it, so that the engines can guide a search."""
    _, name, has_alpha = _names(sigma)
    return {"name": name, "alpha": sigma.alpha} if has_alpha else name
