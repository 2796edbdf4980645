"""A statement as a pytest test."""

import warnings

from symmorse.files import PathLike
from symmorse.statements.search import search
from symmorse.statements.theorem import Standing, Theorem


def assert_standing(theorem: Theorem, seed: int, cases: int | None, plot: PathLike | None) -> None:
    """Fails with the report that the command line gives."""
    __tracebackhide__ = True
    # The one import against the layers: a test's message is a report, yet `as_test` is a method.
    from symmorse.report.of_search import failure_message

    result = search(theorem, seed=seed, cases=cases)
    is_refuted = result.counterexample is not None
    if theorem.standing == Standing.FALSE:
        if not is_refuted:
            raise AssertionError(f"{theorem.id} is recorded as false, but was not refuted")
    elif is_refuted or result.is_empty:
        raise AssertionError(failure_message(result, plot))
    for text in result.warnings:
        warnings.warn(f"{theorem.id}: {text}", stacklevel=2)
