"""The shape of a network's classes and of its landscape, with the options of `analyze`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from symmorse import topology
from symmorse.analysis.questions import (
    SLICE_NOTE,
    Output,
    chosen_output,
    classifier_of,
    existence_of,
    natural_level,
    output_indices,
    point_for,
    prepared,
    required_classifier,
    required_scalar,
)
from symmorse.budget import DEFAULT_SECONDS, Budget, Timeout
from symmorse.errors import InputError, at
from symmorse.exact import Number, Vector, rational
from symmorse.networks import ActivationLike, DomainLike, Network
from symmorse.runtime import isolated
from symmorse.topology import Barcode, BettiNumbers, CriticalCells, Extrema, SampleGroups
from symmorse.topology.landscapes import is_piecewise_linear


@dataclass(frozen=True)
class Shape:
    """What `shape` proved. None means not applicable."""

    network: Network
    """As given, on the domain that was asked for; with `through`, the slice."""
    betti_numbers: BettiNumbers | None = None
    """If there are classes."""
    extrema: Extrema | None = None
    barcode: Barcode | None = None
    """These two if there is one output and a box."""
    critical_cells: CriticalCells | None = None
    """If there is one output and it is piecewise linear."""
    sample_groups: SampleGroups | None = None
    output: tuple[int, ...] | None = None
    level: Fraction | None = None
    notes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def complete(self) -> bool:
        parts = self.betti_numbers, self.extrema, self.barcode, self.critical_cells
        return all(part.complete for part in (*parts, self.sample_groups) if part)


@isolated()
def shape(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    level: Number | None = None,
    through: Sequence[Any] = (),
    activation: ActivationLike = None,
    samples: Iterable[Any] | None = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> Shape:
    """All that applies of `betti_numbers`, `extrema`, `barcode` and `sample_groups`."""
    given = prepared(network, domain, through, activation)
    level = natural_level(given) if level is None else level
    scalar = chosen_output(given, output)
    classifier = classifier_of(scalar or given, level)
    jobs: dict[str, Any] = {}
    if samples is not None:
        subject = required_classifier(given, output, level)
        points = _points(subject, samples)
        jobs["sample_groups"] = lambda share: topology.sample_groups(subject, points, share)
    if classifier:
        jobs["betti_numbers"] = lambda share: topology.betti_numbers(classifier, share)
    if scalar and scalar.domain:
        jobs["extrema"] = lambda share: topology.extrema(scalar, share)
        jobs["barcode"] = lambda share: topology.barcode(scalar, share)
    if scalar and is_piecewise_linear(scalar):
        jobs["critical_cells"] = lambda share: topology.critical_cells(scalar, share)
    if not jobs:
        raise InputError(
            "one output has no classes, and its extrema and barcode are taken on a box; "
            "give --domain or --level"
        )
    budget = Budget.of(timeout)
    existence_of(given, budget)
    parts = {
        name: job(budget.share(1 if done + 1 == len(jobs) else 0.6))
        for done, (name, job) in enumerate(jobs.items())
    }
    return Shape(
        given,
        **parts,
        output=None if output is None else output_indices(given, output),
        level=None if level is None else rational(level),
        notes=(*given.notes, *([SLICE_NOTE] if len(through) else [])),
    )


@isolated()
def betti_numbers(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    level: Number | None = None,
    through: Sequence[Any] = (),
    activation: ActivationLike = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> BettiNumbers:
    """The Betti numbers, modulo 2, of each class and of each of its components.

    With `level`, class 0 is the sublevel set of a scalar network and class 1 the superlevel set.
    """
    classifier = required_classifier(prepared(network, domain, through, activation), output, level)
    existence_of(classifier, budget := Budget.of(timeout))
    return topology.betti_numbers(classifier, budget)


@isolated()
def extrema(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    through: Sequence[Any] = (),
    activation: ActivationLike = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> Extrema:
    """The least and the greatest value on the closed box, walls and corners included."""
    scalar = required_scalar(prepared(network, domain, through, activation), output)
    existence_of(scalar, budget := Budget.of(timeout))
    return topology.extrema(scalar, budget)


@isolated()
def barcode(
    network: Any,
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    through: Sequence[Any] = (),
    activation: ActivationLike = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> Barcode:
    """Each minimum on the closed box, the saddle at which it joins another, and the barrier."""
    scalar = required_scalar(prepared(network, domain, through, activation), output)
    existence_of(scalar, budget := Budget.of(timeout))
    return topology.barcode(scalar, budget)


@isolated()
def sample_groups(
    network: Any,
    samples: Iterable[Any],
    *,
    domain: DomainLike = None,
    output: Output | None = None,
    level: Number | None = None,
    activation: ActivationLike = None,
    timeout: Timeout = DEFAULT_SECONDS,
) -> SampleGroups:
    """Which samples are proved to share a component of their class. They may lie on the walls."""
    classifier = required_classifier(prepared(network, domain, (), activation), output, level)
    return topology.sample_groups(classifier, _points(classifier, samples), timeout)


def _points(network: Network, samples: Iterable[Any]) -> list[Vector]:
    """An array, a tensor or a data frame has a sample per row; an image is flattened."""
    if hasattr(samples, "__array__"):
        table = np.atleast_1d(samples.detach().cpu() if hasattr(samples, "detach") else samples)
        samples = (row.ravel() for row in table.reshape(len(table), -1)) if table.size else ()
    points = []
    for number, x in enumerate(samples):
        with at(f"sample {number}"):
            points.append(point_for(network, x))
    if not points:
        raise InputError("samples: there are none")
    return points
