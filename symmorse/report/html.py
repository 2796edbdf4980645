"""A result as one self-contained page: the answer, the picture, the grounds and the derivation."""

import base64
import io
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


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("symmorse.report"), autoescape=True, trim_blocks=True
    )
    for kind in (Table, Marked, Formula, Prose):
        environment.tests[kind.__name__] = kind.__instancecheck__
    environment.filters |= {"typeset": typeset.formula, "prose": typeset.prose}
    return environment


def fragment(result: Any) -> str:
    """The report alone, for a notebook or a page of the manual."""
    return _templates().get_template("fragment.html").render(outline=outline_of(result))


def _picture(result: Any) -> str | None:
    from symmorse.report.plots import write_picture
    from symmorse.report.plots.panels import panels

    if not panels(result):
        return None
    picture = io.BytesIO()
    write_picture(result, picture, "png")
    return base64.b64encode(picture.getvalue()).decode()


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
            picture=_picture(result),
            derivation=_derivation(result),
            details=details,
        )
    )


def save_html(result: Any, path: PathLike) -> None:
    write_text(path, page(result))
