"""A result as one self-contained page: the answer, the picture, the grounds and the derivation."""

import base64
import hashlib
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from symmorse.analysis import Analysis, derive
from symmorse.budget import Budget, bounded
from symmorse.errors import InputError
from symmorse.files import PathLike, write_text
from symmorse.networks import NeuralODE
from symmorse.report import typeset
from symmorse.report.outline import Formula, Marked, Prose, Table, outline_of, pages_of
from symmorse.statements import Checks

MOST_DERIVED_WEIGHTS = 300
_NOTEBOOK_DPI = 70
_ON_SLIDING = (
    "[...this.closest('.slider').querySelectorAll('.stop')]"
    ".forEach((stop, k) => stop.hidden = k != this.value)"
)
"""The one script. A page's security policy allows it by its hash, and no other."""


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("symmorse.report"), autoescape=True, trim_blocks=True
    )
    for kind in (Table, Marked, Formula, Prose):
        environment.tests[kind.__name__] = kind.__instancecheck__
    environment.filters |= {"typeset": typeset.formula, "prose": typeset.prose}
    digest = base64.b64encode(hashlib.sha256(_ON_SLIDING.encode()).digest()).decode()
    environment.globals |= {"on_sliding": _ON_SLIDING, "script_hash": digest}
    return environment


def fragment(result: Any, is_illustrated: bool = False) -> str:
    """The report alone, for a notebook or a page of the manual."""
    extras = _illustrations(result, _NOTEBOOK_DPI) if is_illustrated else {}
    return _templates().get_template("fragment.html").render(outline=outline_of(result), **extras)


def _illustrations(result: Any, dpi: int | None = None) -> dict[str, Any]:
    from symmorse.report import plots, sliders  # Matplotlib is slow to load
    from symmorse.report.plots.panels import panels

    if not panels(result):
        return {}
    picture = sliders.encoded(lambda file: plots.write_picture(result, file, "png", dpi))
    return {"picture": picture, "slider": sliders.slider_of(result)}


def _derivation(result: Any) -> Markup | str | None:
    if not isinstance(result, Analysis | Checks):
        return None
    network = result.scalar if isinstance(result, Analysis) else result.network
    if network is None or network.outputs > 1:
        return None
    chain = network.field if isinstance(network, NeuralODE) else network
    is_short = isinstance(chain, tuple) or chain.weight_count <= MOST_DERIVED_WEIGHTS
    try:
        derivation = bounded(lambda: derive(network), Budget(10)) if is_short else None
    except InputError:
        derivation = None
    if derivation is None:
        return "It is too long for this page; `symmorse derive` prints it."
    return typeset.derivation(derivation)


def page(result: Any) -> str:
    details = map(outline_of, result) if isinstance(result, list) else pages_of(result)[1:]
    return (
        _templates()
        .get_template("page.html")
        .render(
            outline=outline_of(result),
            **_illustrations(result),
            derivation=_derivation(result),
            details=details,
        )
    )


def save_html(result: Any, path: PathLike) -> None:
    write_text(path, page(result))
